use groupscope_import::Basis;

use crate::*;

const ETHERNET: &str = "0242ac1300030242ac1300070800";

/// An IP packet between a client's port and the broker's 9092.
fn packet(is_v6: bool, ports: (u16, u16), sequence: u32, payload: &[u8]) -> Vec<u8> {
    let (length, (from, to)) = (payload.len() + 20, ports);
    let ip = if is_v6 {
        format!("60000000{length:04x}0640{0:032x}{0:032x}", 1)
    } else {
        format!("4500{:04x}00004000400600007f0000017f000001", length + 20)
    };
    let tcp = format!("{from:04x}{to:04x}{sequence:08x}00000000501801f500000000");
    [&hex::decode(ip + &tcp).unwrap(), payload].concat()
}

fn to_broker(sequence: u32, payload: &[u8]) -> Vec<u8> {
    packet(false, (50000, 9092), sequence, payload)
}

fn dump(packets: &[Vec<u8>], has_ascii: bool) -> String {
    let mut text = String::new();
    for packet in packets {
        for (index, row) in packet.chunks(16).enumerate() {
            let shown = row.iter().map(|&it| if it.is_ascii_graphic() { it as char } else { '.' });
            let ascii: String = shown.filter(|_| has_ascii).collect();
            let groups = wrap(&hex::encode(row), 4, " ");
            text += &format!("\t0x{:04x}:  {groups:39}  {ascii}\n", index * 16);
        }
    }
    text
}

fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_capture_survives_editors_and_web_pages() {
    for text in [
        ONE_CONSUMER_COLLAPSED.to_owned(),
        ONE_CONSUMER.replace('\n', "\r\n"),
        ONE_CONSUMER.replace([' ', '\t'], "\u{a0}"),
        format!("```\n$ sudo tcpdump -X port 9091\n{ONE_CONSUMER}^C\n12 packets captured\n```"),
    ] {
        check(&text, 0..4);
    }
    let paste = read(ONE_CONSUMER);
    assert_eq!(paste.form, "tcpdump -X");
    let ends = ("kafka1.9091".to_owned(), "wizardly_thompson.kafka-net.54392".to_owned());
    assert_eq!(paste.frames[1].endpoints, Some(ends));
}

/// Printed by `tcpdump -XX -v -e` from a Java consumer's first packets: a handshake and ApiVersions.
#[test]
fn verbose_headers_and_empty_packets_are_passed_over() {
    let text = include_str!("verbose.tcpdump.txt");
    for paste in [read(text), read(&collapse(text))] {
        assert_eq!(titles(&paste), ["ApiVersions request v5"]);
        assert_eq!(paste.frames[0].inspect().problems, []);
        assert_eq!(paste.frames[0].endpoints.as_ref().unwrap().1, "localhost.51533");
    }
}

#[test]
fn each_link_layer_carries_ipv4_and_ipv6() {
    let vlan = "0242ac1300030242ac130007810000640800";
    let (sll, sll2) =
        ("00000304000600000000000000000800", "0800000000000001030400060000000000000000");
    for link in ["", "02000000", ETHERNET, vlan, sll, sll2] {
        for (is_v6, sender) in [(false, "127.0.0.1:50000"), (true, "[::1]:50000")] {
            let link =
                hex::decode(link.replace("0800", if is_v6 { "86dd" } else { "0800" })).unwrap();
            let packets = [[link, packet(is_v6, (50000, 9092), 1, &frames()[0])].concat()];
            check(&dump(&packets, true), 0..1);
            assert_eq!(
                read(&dump(&packets, false)).frames[0].endpoints.as_ref().unwrap().0,
                sender
            );
        }
    }
}

#[test]
fn segments_may_split_repeat_reorder_and_wrap_around() {
    let frames = frames();
    let stream = [&frames[0][..], &frames[2]].concat();
    for cut in 1..stream.len() {
        let start = u32::MAX - 100;
        let first = to_broker(start, &stream[..cut]);
        let second = to_broker(start.wrapping_add(cut as u32), &stream[cut..]);
        let paste = read(&dump(&[first.clone(), first.clone(), second.clone()], true));
        assert_eq!(bytes(&paste), [frames[0].clone(), frames[2].clone()], "{cut}");
        let mut reordered = bytes(&read(&dump(&[second, first], false)));
        reordered.sort();
        assert_eq!(reordered, bytes(&paste), "{cut}");
    }
}

#[test]
fn an_ascii_column_that_looks_like_hex_is_not_taken_for_bytes() {
    // After 40 bytes of headers and these 8, the rest is alone on the last row.
    for tail in [&b"ab"[..], b"cafe", b"abcd\xab\xcd", b"0x0000:"] {
        let size = 4 + tail.len() as u32;
        let frame = [&size.to_be_bytes()[..], &[0, 0, 0, 1], tail].concat();
        for has_ascii in [true, false] {
            let text = collapse(&dump(&[to_broker(1, &frame)], has_ascii));
            assert_eq!(bytes(&read(&text)), std::slice::from_ref(&frame), "{text}");
        }
    }
    let mut cut = to_broker(1, b"\0\0\0\x40\0\0\0\x01cafe and more");
    cut.truncate(52);
    let paste = read(&collapse(&dump(&[cut], true)));
    assert!(paste.frames[0].bytes.ends_with(b"cafe"));
    assert!(paste.notes[0].starts_with("Packets that end early: 1 of 1."));
}

#[test]
fn a_reply_is_paired_on_its_own_connection_only() {
    let frames = frames();
    let reply_to = |port| packet(false, (9092, port), 1, &frames[3]);
    let paste = read(&dump(&[to_broker(1, &frames[2]), reply_to(50001), reply_to(50000)], true));
    assert_eq!(paste.frames[1].basis, Basis::Shape);
    assert_eq!(paste.frames[2].basis, Basis::Paired { request: 0 });
}

#[test]
fn a_gap_cuts_one_frame_and_spares_the_next() {
    let frames = frames();
    let paste = read(&dump(&[to_broker(0, &frames[0][..52]), to_broker(167, &frames[2])], true));
    assert!(last_problem(&paste.frames[0]).starts_with("at byte 50, in `session_timeout_ms`"));
    assert_eq!(paste.frames[1].bytes, frames[2]);
}

#[test]
fn dumps_without_usable_bytes_are_refused() {
    let without = |offset: &str| {
        let rows = ONE_CONSUMER.lines().filter(|line| !line.contains(offset));
        refusal(&rows.collect::<Vec<_>>().join("\n"))
    };
    assert!(without("0x0020:").starts_with("line 4, column 2: this row is at byte 48, but 32"));
    assert!(without("0x0").contains("run tcpdump again with -X"));
    assert!(refusal(&dump(&[to_broker(1, &[])], true)).contains("none of these packets"));
}
