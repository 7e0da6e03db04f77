//! What every command has in common: input, colour, safe output and exit status.

mod common;

use std::io::Write;
use std::net::TcpListener;

use common::{command, finish, groupscope};

const FRAME: &str = "0000000a 0012 0000 00000001 ffff\n";

#[test]
fn bad_usage_is_status_2() {
    for arguments in [&[][..], &["nonsense"], &["decode"], &["assign", "-", "--nonsense"]] {
        groupscope(arguments, "").assert_fails(2, "Usage:");
    }
    groupscope(&["serve", "--http-port", "70000"], "").assert_fails(2, "--http-port");
}

#[test]
fn unreadable_input_is_status_1() {
    groupscope(&["decode", "missing.hex"], "").assert_fails(1, "cannot read missing.hex");
    groupscope(&["assign", "crates"], "").assert_fails(1, "cannot read crates");
    groupscope(&["decode", "-"], "").assert_fails(1, "there are no bytes");
    groupscope(&["assign", "-"], b"\xd4\xc3\xb2\xa1\x02\0").assert_fails(1, "packet capture");
    groupscope(&["decode", "-"], vec![b'0'; 9 << 20]).assert_fails(1, "limit of 8 MiB");
}

#[test]
fn serve_fails_plainly_when_it_cannot_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    groupscope(&["serve", "--port", "0", "--http-port", &port], "").assert_fails(1, "is in use");
}

/// Each way in which a text gets saved or copied, and how many lines that puts above it.
fn copies(text: &str) -> Vec<(Vec<u8>, usize)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let shell = format!("\u{feff}PS C:\\app> cat a\r\n{}PS C:\\app> ", &windows[3..]);
    let texts = [
        (windows, 0),
        (text.replace(' ', "\t"), 0),
        (text.replace(' ', "\u{a0}"), 0),
        (format!("\n \n{text}\n\t\n"), 2),
        (format!("\x1b[32mme@box\x1b[0m:~$ cat a\n{text}me@box:~$ "), 1),
        (format!("me@mac app % cat a\n\n{text}"), 2),
    ];
    let utf16 = shell.encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(|(text, above)| (text.into_bytes(), above)).chain([(utf16, 1)]).collect()
}

#[test]
fn every_input_reads_the_same_however_it_was_copied() {
    let scenario = "version = 1\nduration = \"5s\"\n[topics]\nt = 2\n[[events]]\nat = \"0s\"\n\
                    start = \"a\"\ntopics = [\"t\"]\n";
    let layout =
        "{\"topics\": {\"t\": 2},\n \"members\": [{\"id\": \"a\", \"topics\": [\"t\"]}]}\n";
    let bytes = "0000000a 0012\n0000 00000001 ffff\n";
    for (name, text, result, (right, wrong)) in [
        ("run", scenario, "/trace_hash", ("duration", "duratoin")),
        ("assign", layout, "/outcomes", ("members", "membres")),
        ("decode", bytes, "/frames/0/fields", ("0001", "0o01")),
    ] {
        let read = |input: &[u8]| groupscope(&[name, "-", "--json"], input).json();
        let expected = read(text.as_bytes()).pointer(result).unwrap().clone();
        for (copy, _) in copies(text) {
            assert_eq!(read(&copy).pointer(result), Some(&expected), "{}", copy.escape_ascii());
        }
        for (copy, above) in copies(&text.replace(right, wrong)) {
            let outcome = groupscope(&[name, "-"], copy);
            outcome.assert_fails(1, &format!("<stdin>:{}:", above + 2));
            assert!(outcome.stderr.lines().nth(1).unwrap().contains(wrong), "{}", outcome.stderr);
        }
    }
}

#[test]
fn a_markdown_fence_is_dropped_and_line_numbers_hold() {
    let fenced =
        |members| format!("\n```json\r\n{{\"topics\": {{}},\n\"members\": {members}}}\n```\n");
    assert!(groupscope(&["assign", "-", "--json"], fenced("[]")).json()["outcomes"].is_array());
    groupscope(&["assign", "-"], fenced("7")).assert_fails(1, "<stdin>:4:12: ");
}

#[test]
fn an_error_quotes_its_own_line_whatever_the_line_endings() {
    for (first, second) in [("\r\n", "\r\n"), ("\r", "\r"), ("\r\r\n", "\r\r\n"), ("\r", "\n")] {
        let scenario = format!("version = 1{first}duration = '5s'{second}bogus = 3{second}");
        groupscope(&["run", "-"], scenario).assert_fails(1, "3 │ bogus = 3");
    }
}

#[test]
fn colour_is_off_when_piped_and_under_no_color() {
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        finish(command(&["decode", "-"]).envs(variables), FRAME).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn input_cannot_steer_the_terminal() {
    let name = r"\u001b]0;x\u0007\u009b2J\u202e";
    let layout =
        format!(r#"{{"topics":{{"{name}":1}},"members":[{{"id":"{name}","topics":["{name}"]}}]}}"#);
    for (arguments, input) in [
        (&["assign", "-"][..], layout.as_str()),
        (&["assign", "-", "--json"], &layout),
        (&["assign", "-"], "\x1b]0;x\x07\u{9b}2J\u{202e}"),
        (&["decode", "-"], "00000012 0012 0000 00000001 0008 1b5d303b7807c29b"),
    ] {
        let outcome = finish(command(arguments).env("CLICOLOR_FORCE", "1"), input);
        let shown = outcome.stdout + &outcome.stderr;
        assert!(shown.contains("]0;x"), "{shown:?}");
        assert!(
            !shown.contains("\x1b]") && !shown.contains(['\x07', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for arguments in [&["decode", "-"][..], &["decode", "-", "--json"]] {
        let mut child = command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(FRAME.repeat(200).as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}
