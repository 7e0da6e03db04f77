use groupscope_import::{MAX_FRAMES, MAX_PASTE_BYTES};

use crate::*;

fn each_line(spell: impl Fn(&str) -> String, separator: &str) -> String {
    FRAMES.lines().map(spell).collect::<Vec<_>>().join(separator)
}

#[test]
fn spacing_and_prefixes_do_not_matter() {
    for separator in [" ", "\t", "\u{a0}", ":", "-", ", 0x", "\\x", " 0X", "0x"] {
        check(&each_line(|line| wrap(line, 2, separator), "\n"), 0..7);
    }
    check(&each_line(|line| wrap(&line.to_uppercase(), 8, "  "), "\r\n"), 0..7);
    check(&each_line(|line| format!("0x{line}"), "\r"), 0..7);
    check(&each_line(|line| format!("> `{line}`\u{200b}"), "\n\n"), 0..7);
    check(
        &each_line(|line| format!(" 0x{}", wrap(line, 2, ", 0x")).replace("0x0", "0x"), "\n"),
        0..7,
    );
}

#[test]
fn frames_may_run_together_or_wrap_at_any_width() {
    for width in (1..=81).chain([usize::MAX]) {
        check(&wrap(&FRAMES.replace('\n', ""), width, "\n"), 0..7);
    }
    for width in [2, 16, 32, 60, 76] {
        check(&each_line(|line| wrap(line, width, "\n"), "\n"), 0..7);
    }
}

#[test]
fn a_missing_size_prefix_is_added() {
    check(&each_line(|line| line[8..].to_owned(), "\n"), 0..7);
    check(&each_line(|line| wrap(&line[8..], 32, "\n"), "\n\n"), 0..7);
    let frame = &read(&frame_hex(0)[8..]).frames[0];
    assert!(frame.size_was_added && frame.note().contains("size prefix was missing"));
}

#[test]
fn a_correlation_id_is_not_taken_for_a_size() {
    let heartbeat_replies: Vec<_> = (6..40).map(|id| format!("{id:08x}0000000000001b00")).collect();
    let paste = read(&heartbeat_replies.join("\n\n"));
    assert_eq!(paste.frames.len(), heartbeat_replies.len());
    let paste = read(&format!("{}\n{}", &frame_hex(4)[8..], heartbeat_replies.join("\n")));
    assert_eq!(paste.frames.len(), 1 + heartbeat_replies.len());
}

#[test]
fn a_prompt_and_a_fence_are_skipped() {
    let text = format!("```text\nme@box:~$ cat frames.hex\n{FRAMES}```\n");
    check(&text, 0..7);
    assert_eq!(read(&text).notes, ["Skipped line 2, which is not hex."]);
}

#[test]
fn a_cut_frame_keeps_what_was_read_and_spares_the_next_line() {
    let paste = read(&format!("{}\n{}", &frame_hex(0)[..2 * 56], frame_hex(4)));
    assert_eq!(titles(&paste), [REQUEST, REPLY]);
    assert_eq!(paste.frames[1].bytes, frames()[4]);
    let problem = "at byte 54, in `rebalance_timeout_ms`: needs 4 bytes, but only 2 are left";
    assert_eq!(last_problem(&paste.frames[0]), problem);
}

#[test]
fn a_frame_cut_anywhere_is_one_frame_with_a_problem() {
    // Before these lengths the bytes hold no API key, or no name.
    for (index, shortest, title) in [(0, 8, "JoinGroup request"), (3, 25, "JoinGroup response")] {
        for length in shortest..frames()[index].len() {
            let paste = read(&wrap(&frame_hex(index)[..2 * length], 32, "\n"));
            let [frame] = &paste.frames[..] else { panic!("{length}: {:?}", titles(&paste)) };
            assert!(frame.title().starts_with(title), "{length}: {}", frame.title());
            assert!(!frame.inspect().problems.is_empty() && !frame.size_was_added, "{length}");
        }
    }
}

#[test]
fn text_that_is_not_hex_is_refused_with_its_place() {
    let typo = FRAMES.replacen("0000004e", "0000o04e", 1);
    assert!(refusal(&typo).starts_with("line 2, column 5: 'o' is not a hex digit"));
    let lost_digit = FRAMES.replacen("0000004e", "000004e", 1);
    assert!(refusal(&lost_digit).starts_with("line 2, column 164: this line has an odd number"));
    assert!(refusal("\n hello").starts_with("line 2, column 2: no bytes were found"));
    assert!(refusal(" \n").starts_with("there are no bytes"));
}

#[test]
fn the_limits_are_refused() {
    assert!(refusal(&"0".repeat(MAX_PASTE_BYTES + 1)).contains("limit of 8 MiB"));
    assert!(refusal(&"00000006000000010000\n".repeat(MAX_FRAMES + 1)).contains("50000 frames"));
}
