//! Bytes as real tools print them, alone and inside what people paste around them.

use groupscope_import::{Form, Reading, holds_bytes, is_raw, read_paste_as, read_raw};

use crate::*;

const BYTES: &str = include_str!("../../../../tests/fixtures/byte-forms/bytes.hex");
const WHOLE: &str = include_str!("../../../../tests/fixtures/byte-forms/whole.txt");
const CUT: &str = include_str!("../../../../tests/fixtures/byte-forms/cut.txt");

fn frame() -> Vec<u8> {
    hex::decode(BYTES.trim()).unwrap()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn as_json(text: &str) -> String {
    serde_json::json!({"level": "debug", "log": text, "time": 1717286398}).to_string()
}

/// Each way of surrounding a text, and the line on which that leaves its first.
fn surroundings(text: &str) -> Vec<(&'static str, String, usize)> {
    let log = "2024-06-01 12:00:00,123 DEBUG [main] member 6f1c2a9e-0b7d-4e55-9c3a-000000000001";
    vec![
        ("alone", text.to_owned(), 1),
        ("fence", format!("Here is what I got:\n\n```text\n{text}```\nAny idea?"), 4),
        ("quote", each_line(text, |line| format!("> {line}")), 1),
        ("indent", each_line(text, |line| format!("    {line}")), 1),
        ("compose", each_line(text, |line| format!("app-1  | {line}")), 1),
        ("timestamps", each_line(text, |line| format!("2024-06-01T12:00:00.123Z {line}")), 1),
        ("log", format!("{log} owns [0, 1, 2]\n{log} sent 174 bytes: {text}{log} left\n"), 2),
        ("json", as_json(&format!("sent: {text}")), 1),
        ("json twice", format!("\n{}", as_json(&as_json(text))), 2),
        ("crlf and bom", format!("\u{feff}\r\n\r\n{}\r\n", text.replace('\n', "\r\n")), 3),
        ("nbsp", text.replace(' ', "\u{a0}"), 1),
        ("colour", each_line(text, |line| format!("\x1b[32m{line}\x1b[0m")), 1),
        ("bash", format!("me@box:~/app$ cat dump.txt\n{text}me@box:~/app$ "), 2),
        ("zsh", format!("me@mac app % cat dump.txt\n{text}"), 2),
        ("powershell", format!("PS C:\\Users\\me> Get-Content .\\dump.txt\n{text}"), 2),
    ]
}

#[test]
fn every_tool_is_read_in_every_surrounding() {
    let mut wrong = Vec::new();
    assert_eq!(samples(WHOLE).len(), 46);
    for (tool, printed) in samples(WHOLE) {
        for (surrounding, text, first_line) in surroundings(printed) {
            let is_right = read_paste(&text, None).is_ok_and(|paste| {
                // A list may start a few lines below its opening.
                let lines = first_line..first_line + 4;
                bytes(&paste) == [frame()] && lines.contains(&paste.frames[0].line_or_packet)
            });
            if !(is_right && holds_bytes(&text)) {
                wrong.push(format!("{tool}, {surrounding}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn all_of_them_are_read_from_one_paste() {
    let paste = read(WHOLE);
    assert_eq!(bytes(&paste), vec![frame(); samples(WHOLE).len()]);
    assert_eq!(paste.form, "mixed");
    assert!(paste.frames.is_sorted_by(|a, b| a.line_or_packet < b.line_or_packet));
}

#[test]
fn each_is_named_and_can_be_chosen() {
    for (tool, name) in [
        ("xxd -g4", "dump"),
        ("hexdump -C", "dump"),
        ("hexdump", "swapped-dump"),
        ("xxd -e", "swapped-dump"),
        ("base64", "base64"),
        ("go %q", "string"),
        ("go %v", "decimal"),
        ("go %#v", "hex"),
        ("node b", "hex"),
    ] {
        let text = sample(WHOLE, tool);
        assert_eq!(read(text).form, name, "{tool}");
        assert_eq!(bytes(&read_paste_as(text, Form::named(name), None).unwrap()), [frame()]);
    }
    let as_written = read_paste_as(sample(WHOLE, "hexdump"), Form::named("dump"), None).unwrap();
    assert!(bytes(&as_written).concat().starts_with(&[0, 0, 0xaa, 0]));
    let error = read_paste_as(BYTES, Form::named("tcpdump"), None).unwrap_err();
    assert_eq!(error.cause, "no bytes here are written as tcpdump");
}

#[test]
fn tabs_and_collapsed_blanks_leave_a_dump_readable() {
    for tool in ["xxd ", "xxd -g1", "xxd -a", "hexdump -C", "hexdump", "go hex.Dump"] {
        let words: Vec<_> = sample(WHOLE, tool).split_whitespace().collect();
        assert_eq!(bytes(&read(&words.join(" "))), [frame()], "{tool}");
        assert_eq!(bytes(&read(&sample(WHOLE, tool).replace("  ", "\t"))), [frame()], "{tool}");
    }
}

#[test]
fn what_node_leaves_out_is_named() {
    for (tool, shown, left_out) in [("node Buffer", 50, 124), ("node Uint8Array", 100, 74)] {
        let paste = read(sample(CUT, tool));
        assert_eq!(bytes(&paste), [&frame()[..shown]]);
        assert_eq!(titles(&paste), [REQUEST]);
        assert!(paste.notes[0].starts_with(&format!("Node left out the last {left_out} bytes")));
    }
}

#[test]
fn a_literal_may_be_wrapped_cut_or_unquoted() {
    let printed = sample(WHOLE, "python print(b)").trim();
    for width in [79, 80, 81, 82] {
        assert_eq!(bytes(&read(&wrap(printed, width, "\n"))), [frame()], "{width}");
    }
    assert_eq!(bytes(&read(&printed[2..printed.len() - 1])), [frame()]);
    let paste = read(&format!("DEBUG sent {}...\nDEBUG sent {printed}", &printed[..64]));
    assert_eq!(bytes(&paste), [frame()[..17].to_vec(), frame()]);
    assert_eq!(paste.notes, ["The string on line 1 has no closing quote."]);
}

#[test]
fn text_that_fits_two_forms_is_read_as_the_one_that_gives_kafka() {
    let ten_bytes = "0 18 0 0 0 0 0 1 0 0";
    let paste = read(&format!("[0 0 0 10 {ten_bytes}]"));
    assert_eq!((paste.form, titles(&paste)), ("decimal", vec!["ApiVersions request v0".into()]));
    assert!(paste.notes[0].contains("could be hex. They were read as decimal, which fits Kafka"));

    let sixteen_bytes = "0 12 0 0 0 0 0 1 0 6 63 61 62 63 64 65";
    let paste = read(&format!("[0 0 0 10 {sixteen_bytes}]"));
    assert_eq!((paste.form, titles(&paste)), ("hex", vec!["ApiVersions request v0".into()]));
    assert!(paste.notes[0].contains("could be decimal. They were read as hex"));

    let paste = read("AAAACAAAAAEAAAAA");
    assert_eq!(bytes(&paste), [[0, 0, 0, 8, 0, 0, 0, 1, 0, 0, 0, 0]]);
    assert!(paste.notes[0].starts_with("Line 1 could be hex. It was read as base64"));
    let chosen = read_paste_as("AAAACAAAAAEAAAAA", Form::named("hex"), None).unwrap();
    assert!(chosen.frames[0].bytes.starts_with(&[0xaa, 0xaa, 0xca]));
}

#[test]
fn words_that_do_not_show_their_order_are_refused() {
    let text = "0000000 0000 0500 0000\n0000006\n";
    assert!(refusal(text).starts_with("line 1, column 1: plain hexdump swaps the bytes"));
    let paste = read_paste_as(text, Form::named("swapped-dump"), None).unwrap();
    assert!(paste.frames[0].bytes.ends_with(&[0, 0, 0, 5, 0, 0]));
    // hexdump pads an odd length, and its last row gives the true one.
    let paste = read("0000000 0000 0b00 1200 0000 0000 0100 0100 0063\n000000f\n");
    assert_eq!(bytes(&paste), [b"\0\0\0\x0b\0\x12\0\0\0\0\0\x01\0\x01c"]);
}

#[test]
fn a_lost_row_cuts_its_frame_and_spares_the_next() {
    let stream = [frames()[0].clone(), frames()[2].clone()].concat();
    let row = |(index, row)| format!("{:08x}: {}\n", index * 16, wrap(&hex::encode(row), 4, " "));
    let mut rows: Vec<String> = stream.chunks(16).enumerate().map(row).collect();
    rows.remove(3);
    let paste = read(&rows.concat());
    assert_eq!(bytes(&paste), [&frames()[0][..48], &frames()[2]]);
    assert_eq!(paste.notes, ["Bytes are missing from the dump on or after line 3."]);
}

#[test]
fn bad_bytes_are_refused_with_their_place_or_skipped_beside_good_ones() {
    for (text, expected) in [
        ("\n> b'\\x00\\x0g\\x00'", "line 2, column 9: this escape is not one"),
        ("[]byte{0, 0, 300, 1}", "line 1, column 14: 300 does not fit in a byte"),
        ("metadata=[B@1b6d3586", "line 1, column 10: this is the address of a Java array"),
        ("00000000: 0000 0000\n*\n7fffff00: 0000", "line 1, column 1: the `*` rows stand for over"),
    ] {
        assert!(refusal(text).starts_with(expected), "{}", refusal(text));
    }
    let paste = read(&format!("key=b'user\\x01'\n[]byte{{0, 300}}\n{}", sample(WHOLE, "go %v")));
    assert_eq!(bytes(&paste), [frame()]);
    assert!(
        paste.notes.contains(&"Skipped the bytes on line 2: 300 does not fit in a byte.".into())
    );
}

#[test]
fn frames_without_padding_or_size_stay_apart() {
    use base64::Engine;
    for skipped in [0, 4] {
        let encode = |it: &Vec<u8>| base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(&it[skipped..]);
        check(&frames().iter().map(encode).collect::<Vec<_>>().join("\n"), 0..7);
        let escape = |it: &Vec<u8>| format!("b'{}'", it[skipped..].escape_ascii());
        check(&frames().iter().map(escape).collect::<Vec<_>>().join("\n"), 0..7);
    }
}

#[test]
fn logs_tables_and_scenarios_hold_no_bytes() {
    let recorded = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/recorded");
    let runs = std::fs::read_dir(recorded).unwrap().map(|entry| entry.unwrap().path());
    let files = runs.filter(|run| run.is_dir()).flat_map(|run| std::fs::read_dir(run).unwrap());
    let mut texts: Vec<_> =
        files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    assert!(texts.len() >= 18);
    texts.extend(
        [
            "00000000-0000-0000-0000-000000000000\n00cd82bc-319a-4dd1-89b8-dd463528de43\n",
            "topic id AAAAAAAAAAAAAAAAAAAAAA member AB3kTq9ZQ0GxW1u7p2mYdw owns [0, 1, 2, 3]\n",
            "00:00:01.123 INFO lag by partition: [0, 0, 0, 0, 1, 50, 0, 0]\n",
            "Established session 0x100000a2b3c0000: zxid 0x0000000000000012\n",
        ]
        .map(String::from),
    );
    for text in texts {
        assert!(!holds_bytes(&text), "{}", &text[..text.len().min(200)]);
    }
    for faulty in ["0000 00g0", "00000006 00000001 0000", "deadbeef: Flags [P.], length 3"] {
        assert!(holds_bytes(faulty), "{faulty}");
    }
}

#[test]
fn a_file_of_raw_bytes_is_read() {
    for (file, expected) in [(frames().concat(), 0..7), (frames()[0][4..].to_vec(), 0..1)] {
        assert!(is_raw(&file));
        assert_eq!(bytes(&read_raw(&file, None).unwrap()), frames()[expected]);
    }
    let utf16: Vec<u8> = FRAMES.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert!(!is_raw(&utf16) && !is_raw(FRAMES.as_bytes()));
    let picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";
    assert!(read_raw(picture, None).unwrap_err().cause.contains("neither a capture nor Kafka"));
    assert!(read_raw(picture, Some(Reading::Request)).is_ok());
}
