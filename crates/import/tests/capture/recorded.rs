//! tcpdump's own files, of Java consumers on Apache Kafka.

use groupscope_import::{Basis, Paste};

use crate::{assert_frames, bytes, read_file};

/// Requests, replies, their bytes, their connections, and how many of those close.
fn counts(paste: &Paste) -> [usize; 5] {
    let requests = paste.frames.iter().filter(|frame| frame.basis == Basis::Header).count();
    let connections = paste.frames.iter().filter_map(|frame| frame.connection).max().unwrap() + 1;
    let replies = paste.frames.len() - requests;
    [requests, replies, bytes(paste).concat().len(), connections, paste.closings.len()]
}

/// The expected values are from tshark's TCP streams, cut at their size prefixes.
#[test]
fn the_recorded_runs_hold_what_tshark_finds() {
    for (run, expected, (first_join_packet, first_join_us)) in [
        ("java-eager", [181, 181, 43622, 12, 6], (21, 1_798_190_092_500_412)),
        ("java-cooperative", [187, 187, 47426, 12, 6], (21, 1_798_190_050_930_272)),
        ("java-kip848", [134, 134, 30325, 8, 4], (11, 1_798_190_135_302_575)),
    ] {
        let dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/recorded");
        let paste = read_file(&std::fs::read(format!("{dir}/{run}/capture.pcap")).unwrap());
        assert_eq!((counts(&paste), &paste.notes[..]), (expected, &[][..]), "{run}");
        assert_frames(&paste, &bytes(&paste));
        for frame in &paste.frames {
            assert_eq!(frame.inspect().problems, [], "{run}: packet {}", frame.line_or_packet);
        }
        let joins =
            |title: String| title.starts_with("Join") || title.starts_with("ConsumerGroupH");
        let join = paste.frames.iter().find(|frame| joins(frame.title())).unwrap();
        assert_eq!((join.line_or_packet, join.at_us), (first_join_packet, Some(first_join_us)));
    }
}
