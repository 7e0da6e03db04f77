//! File formats and link layers.

use groupscope_import::Paste;
use groupscope_import::capture::{Reader, is_capture};

use crate::talk::{Packet, START_US, Talk, joins};
use crate::write::{self, BIG, ETHERNET, LITTLE, ethernet, ip};
use crate::{assert_frames, read, read_file};

fn packets() -> Vec<Packet> {
    Talk::new(40_000).exchange(&joins()).packets.clone()
}

fn times(paste: &Paste) -> Vec<u64> {
    paste.frames.iter().map(|frame| frame.at_us.unwrap() - START_US).collect()
}

/// Two sections that differ in byte order, with three resolutions, an offset and other blocks.
pub(crate) fn mixed_pcapng() -> Vec<u8> {
    let packets = packets();
    let seconds = START_US / 1_000_000;
    let mut file = [LITTLE.section(), LITTLE.interface(1, &[])].concat();
    file.extend(LITTLE.interface(101, &[(2, b"tun0!"), (9, &[9])]));
    for packet in &packets[..4] {
        file.extend(LITTLE.packet(0, packet.at_us, &ethernet(packet)));
    }
    file.extend(LITTLE.block(5, &[0; 12]));
    file.extend(LITTLE.packet(1, packets[4].at_us * 1000 + 999, &ip(&packets[4])));
    file.extend(BIG.section());
    file.extend(BIG.interface(101, &[(9, &[0x80 | 30]), (14, &BIG.number(seconds, 8))]));
    for packet in &packets[5..] {
        let ticks = ((packet.at_us - START_US) << 30).div_ceil(1_000_000);
        file.extend(BIG.packet(0, ticks, &ip(packet)));
    }
    file
}

#[test]
fn a_frame_has_its_packet_time_and_ends() {
    let paste = read(&packets());
    assert_frames(&paste, &joins());
    assert_eq!((paste.form, paste.has_dates, paste.notes.len()), ("pcap", true, 0));
    assert_eq!(times(&paste), [3000, 4000, 5000, 6000]);
    let reply = &paste.frames[1];
    assert_eq!((reply.title().as_str(), reply.line_or_packet), ("JoinGroup response v5", 5));
    assert_eq!(reply.endpoints, Some(("10.0.0.1:61234".into(), "10.0.0.7:40000".into())));
}

#[test]
fn pcap_reads_alike_in_both_byte_orders_and_resolutions() {
    for order in [LITTLE, BIG] {
        for (magic, ticks) in [(0xa1b2_c3d4, 1), (0xa1b2_3c4d, 1000)] {
            let mut file = order.pcap_header(magic, 1);
            for packet in packets() {
                file.extend(order.record(packet.at_us, ticks, &ethernet(&packet), usize::MAX));
            }
            assert!(is_capture(&file[..12]));
            assert_eq!(read_file(&file), read(&packets()));
        }
    }
}

#[test]
fn pcapng_may_have_several_sections_and_interfaces() {
    let paste = read_file(&mixed_pcapng());
    assert_eq!((paste.form, &paste.frames), ("pcapng", &read(&packets()).frames));
    assert!(is_capture(&mixed_pcapng()[..12]) && !is_capture(b"\n\r\r\nsome text"));
}

#[test]
fn pcapng_may_have_old_and_simple_packet_blocks() {
    let mut old = [BIG.section(), BIG.interface(1, &[])].concat();
    let mut simple = old.clone();
    for packet in packets() {
        let (bytes, at_us) = (ethernet(&packet), packet.at_us);
        let length = bytes.len() as u64;
        // Its first word is an interface and a count of drops.
        let head = BIG.words(&[7, at_us >> 32, at_us, length, length]);
        old.extend(BIG.block(2, &[head, bytes.clone()].concat()));
        simple.extend(BIG.block(3, &[BIG.words(&[length]), bytes].concat()));
    }
    assert_eq!(read_file(&old).frames, read(&packets()).frames);
    let paste = read_file(&simple);
    assert_frames(&paste, &joins());
    assert_eq!((paste.has_dates, paste.frames[0].at_us), (false, None));
}

#[test]
fn every_link_layer_carries_both_kinds_of_ip() {
    let mut v6 = Talk::unopened(0);
    v6.ends = ["[2001:db8::7]:40000", "[2001:db8::1]:9092"].map(|end| end.parse().unwrap());
    v6.open().exchange(&joins());
    for (packets, kind, family) in [(packets(), [8, 0], 2), (v6.packets, [0x86, 0xdd], 30)] {
        let addresses = &ETHERNET[..12];
        for (link_type, header) in [
            (1, [addresses, &kind].concat()),
            (1, [addresses, b"\x81\0\0\x05", &kind].concat()),
            (1, [addresses, b"\x88\xa8\0\x09\x81\0\0\x05", &kind].concat()),
            (113, [&[0; 14][..], &kind].concat()),
            (113, [&[0; 14][..], b"\x81\0\0\x05", &kind].concat()),
            (276, [&kind[..], &[0; 18]].concat()),
            (0, vec![family, 0, 0, 0]),
            (108, vec![0, 0, 0, family]),
            (101, vec![]),
            (if family == 2 { 228 } else { 229 }, vec![]),
        ] {
            let mut file = LITTLE.pcap_header(0xa1b2_c3d4, link_type);
            for packet in &packets {
                // A trailer, such as a frame check sequence, is not payload.
                let bytes = [&header[..], &ip(packet), &[0xee; 4]].concat();
                file.extend(LITTLE.record(packet.at_us, 1, &bytes, usize::MAX));
            }
            let paste = read_file(&file);
            assert_frames(&paste, &joins());
            let ends = (packets[0].from.to_string(), packets[0].to.to_string());
            assert_eq!(paste.frames[0].endpoints, Some(ends));
        }
    }
}

#[test]
fn offload_may_leave_a_length_at_zero() {
    let mut file = LITTLE.pcap_header(0xa1b2_c3d4, 101);
    for packet in packets() {
        let mut bytes = ip(&packet);
        bytes[2..4].fill(0);
        file.extend(LITTLE.record(packet.at_us, 1, &bytes, usize::MAX));
    }
    assert_frames(&read_file(&file), &joins());
}

#[test]
fn a_file_may_be_fed_in_pieces_of_any_size() {
    for file in [write::pcap(&packets()), mixed_pcapng()] {
        for size in 1..200 {
            let mut reader = Reader::new(None).unwrap();
            for piece in file.chunks(size) {
                reader.feed(piece).unwrap();
                reader.feed(&[]).unwrap();
            }
            assert_eq!(reader.finish().unwrap(), read_file(&file));
        }
    }
}

#[test]
fn a_file_that_is_cut_short_gives_what_came_before() {
    for file in [write::pcap(&packets()), mixed_pcapng()] {
        for lost in 1..200 {
            let paste = read_file(&file[..file.len() - lost]);
            assert_frames(&paste, &joins()[..3]);
            assert_eq!(paste.notes, ["The file is cut short after packet 6."]);
        }
    }
}
