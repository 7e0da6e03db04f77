//! One connection as tcpdump and Wireshark print it. It crosses midnight and ends in a FIN.

use groupscope_import::Basis;

use crate::*;

const PRINTED: &str = include_str!("../../../../tests/fixtures/byte-forms/packets.txt");
const UNIX_MIDNIGHT_US: u64 = 1_717_200_000_000_000;
const TIMES_US: [u64; 4] = [86_398_250_000, 86_398_254_000, 86_399_000_001, 86_402_500_000];

fn times(paste: &Paste) -> Vec<Option<u64>> {
    paste.frames.iter().map(|frame| frame.at_us).collect()
}

#[test]
fn each_view_gives_the_frames_and_their_connection() {
    for (tool, printed) in samples(PRINTED).into_iter().filter(|it| !it.0.contains("ascii")) {
        let quoted: String = printed.lines().map(|line| format!("> {line}\r\n")).collect();
        for text in [printed, &quoted, &printed.replace('\t', "    ")] {
            check(text, 0..4);
            let frames = read(text).frames;
            let ends = frames[1].endpoints.as_ref().expect(tool);
            assert!(ends.0.starts_with("172.19.0.3") && ends.1.ends_with("54392"), "{tool}");
            assert!(frames.iter().all(|frame| frame.connection == Some(0)), "{tool}");
            assert_eq!(frames[3].basis, Basis::Paired { request: 2 }, "{tool}");
        }
    }
    let ascii = sample(PRINTED, "tshark -q -z follow,tcp,ascii,0");
    assert!(refusal(ascii).contains("the ASCII view shows most bytes as dots"));
}

/// Only Wireshark's window writes these two, so the test does.
#[test]
fn c_arrays_and_older_yaml_keep_the_directions_apart() {
    use base64::Engine;
    let frames = frames();
    // The first reply is split, and the second request passes in between.
    let packets = [
        ("0_0", &frames[0][..]),
        ("1_0", &frames[1][..30]),
        ("0_1", &frames[2]),
        ("1_1", &frames[1][30..]),
        ("1_2", &frames[3]),
    ];
    let arrays = packets.map(|(name, bytes)| {
        let items: String = bytes.iter().map(|byte| format!("0x{byte:02x}, ")).collect();
        let items = wrap(items.trim_end_matches(", "), 48, "\n");
        format!("char peer{name}[] = {{ /* Packet 4 */\n{items} }};\n")
    });
    check(&arrays.concat(), 0..4);
    let yaml = packets.map(|(name, bytes)| {
        let digits = wrap(&base64::prelude::BASE64_STANDARD.encode(bytes), 76, "\n  ");
        format!("# Packet 4\npeer{name}: !!binary |\n  {digits}\n")
    });
    check(&yaml.concat(), 0..4);
}

#[test]
fn times_are_kept_and_only_unix_times_are_dates() {
    for (tool, has_dates) in [
        ("tcpdump -X", false),
        ("tcpdump -x --nano -#", false),
        ("tcpdump -x -tttt", false),
        ("tcpdump -x -tt", true),
        ("tshark -q -z follow,tcp,yaml,0", true),
    ] {
        let paste = read(sample(PRINTED, tool));
        let expected = TIMES_US.map(|us| Some(us + u64::from(has_dates) * UNIX_MIDNIGHT_US));
        assert_eq!((times(&paste), paste.has_dates), (expected.to_vec(), has_dates), "{tool}");
    }
    assert_eq!(times(&read(ONE_CONSUMER)), [None; 4]);
}

#[test]
fn gaps_are_added_up_only_where_they_cannot_be_totals() {
    for tool in ["tcpdump -x -ttt", "tcpdump -x -ttttt"] {
        let paste = read(sample(PRINTED, tool));
        assert_eq!(times(&paste), [None; 4]);
        assert!(paste.notes[0].starts_with("The times are unknown"));
    }
    let gaps = sample(PRINTED, "tcpdump -x -ttt").replace("00:00:03.499999", "00:00:00.000010");
    assert_eq!(times(&read(&gaps)), [0, 4000, 750_001, 750_011].map(Some));
}

#[test]
fn frames_and_the_closing_know_their_lines() {
    let text = sample(PRINTED, "tcpdump -X");
    let summaries = (1..).zip(text.lines()).filter(|(_, line)| line.contains("Flags"));
    let lines: Vec<usize> = summaries.map(|(number, _)| number).collect();
    let paste = read(text);
    assert_eq!(Vec::from_iter(paste.frames.iter().map(|it| it.line_or_packet)), lines);
    let [closing] = paste.closings[..] else { panic!("{:?}", paste.closings) };
    assert_eq!((closing.line_or_packet, closing.at_us), (lines[3], Some(TIMES_US[3])));
    assert!(!closing.by_client);
}

#[test]
fn a_damaged_row_costs_only_its_own_packet() {
    let lines: Vec<&str> = ONE_CONSUMER.lines().collect();
    let second = lines.iter().rposition(|line| line.ends_with("length 82")).unwrap();
    let third = lines.iter().rposition(|line| line.ends_with("length 221")).unwrap();
    for index in second + 1..third - 1 {
        let row = lines[index];
        let lost_group = format!("{}{}", &row[..15], &row[20..]);
        for damaged in ["", &row[..22], &lost_group, &row.replacen("0x", "Ox", 1)] {
            let mut lines = lines.clone();
            lines[index] = damaged;
            let paste = read(&lines.join("\n"));
            let read = bytes(&paste);
            let (whole, cut): (Vec<_>, Vec<_>) = read.iter().partition(|it| frames().contains(it));
            assert_eq!(whole, [0, 2, 3].map(|it| frames()[it].clone()).each_ref(), "{damaged}");
            assert!(cut.iter().all(|it| frames()[1].starts_with(it)), "{damaged}");
            assert!(!paste.notes.is_empty(), "{damaged}");
        }
    }
}
