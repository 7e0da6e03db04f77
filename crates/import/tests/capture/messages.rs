//! What is said of a capture that has no group in it.

use groupscope_import::capture::is_capture;

use crate::talk::*;
use crate::write::{LITTLE, pcap, records};
use crate::{assert_frames, read, try_read};

#[track_caller]
fn assert_refused(file: &[u8], words: &str) {
    let message = try_read(file).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn tls(mut talk: Talk) -> Vec<Packet> {
    let record = |kind: u8, length: u16| {
        [&[kind, 3, 3][..], &length.to_be_bytes(), &noise(length.into())].concat()
    };
    talk.ends[BROKER].set_port(9093);
    if !talk.packets.is_empty() {
        talk.packets.clear();
        talk.open().exchange(&[record(22, 500), record(22, 3000)]);
    }
    talk.exchange(&[record(23, 90), record(23, 16_000)]).packets.clone()
}

#[test]
fn tls_is_named_with_or_without_its_handshake() {
    let packets = [tls(Talk::new(40_000)), tls(Talk::unopened(40_001))].concat();
    let words = "the capture is encrypted: its 31 packets hold 2 TLS connections to port 9093; \
                 capture on a PLAINTEXT listener";
    assert_refused(&pcap(&packets), words);

    let paste = read(&[&packets[..], &Talk::new(40_002).exchange(&joins()).packets].concat());
    assert_frames(&paste, &joins());
    assert_eq!(paste.notes, ["Not read: 2 TLS connections to port 9093."]);
}

#[test]
fn kafka_without_groups_says_what_it_holds() {
    let metadata = [request(3, 1, 1, &[0; 4]), reply(1, &[0; 12])];
    let produce = [request(0, 7, 2, &noise(5000)), reply(2, &[0; 40])];
    for mut talk in [Talk::new(40_000), Talk::unopened(40_000)] {
        let file = pcap(&talk.exchange(&metadata).exchange(&produce).packets);
        assert_refused(&file, "there is no group traffic in the capture: its ");
        assert_refused(
            &file,
            " packets hold Kafka requests for Produce, Metadata only; capture on",
        );
    }
}

#[test]
fn other_protocols_are_not_taken_for_kafka() {
    let http = [b"GET / HTTP/1.1\r\nHost: a\r\n\r\n".to_vec(), b"HTTP/1.1 204 OK\r\n\r\n".to_vec()];
    // PostgreSQL's greeting starts as a Metadata request does.
    let postgres =
        [b"\0\0\0\x17\0\x03\0\0user\0postgres\0\0".to_vec(), b"R\0\0\0\x08\0\0\0\0".to_vec()];
    let prefixed = [sized(&noise(300)), sized(&noise(30_000))];
    let zeros = [vec![0; 5000], vec![0; 5000]];
    for frames in [http, postgres, prefixed, zeros] {
        for mut talk in [Talk::new(40_000), Talk::unopened(40_000)] {
            let file = pcap(&talk.exchange(&frames).exchange(&frames).packets);
            assert_refused(&file, "packets hold 1 TCP connection with no Kafka request; check the");
        }
    }
}

#[test]
fn an_empty_or_unreadable_capture_says_why() {
    let talk = Talk::new(40_000).exchange(&joins()).packets.clone();
    let header = |link_type| LITTLE.pcap_header(0xa1b2_c3d4, link_type);
    assert_refused(&header(1), "the capture has no packets; check the interface and the port");
    assert_refused(&header(1)[..10], "the capture has no packets. The file is cut short");
    assert_refused(&pcap(&talk[..3]), "its 3 packets hold no TCP data");
    assert_refused(&[header(1), LITTLE.record(0, 1, &[0xff; 60], 60)].concat(), "hold no TCP;");
    assert_refused(&[header(127), records(&talk, 9999)].concat(), "link type, 127, is not one");
    let words = "as a snap length of 60 bytes cut 4 of 7 packets; capture whole packets with";
    assert_refused(&[header(1), records(&talk, 60)].concat(), words);
    assert_refused(b"", "the file is neither pcap nor pcapng");
    assert_refused(b"some text that is no capture", "the file is neither pcap nor pcapng");
}

#[test]
fn a_compressed_file_is_named() {
    let start = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xbb\x72\x78\xd3";
    assert!(is_capture(start));
    assert_refused(start, "the file is compressed with gzip; unpack it with `gunzip` first");
}
