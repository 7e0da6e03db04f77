//! What TCP and a capture can do to a stream.

use groupscope_import::{Basis, Reading};

use crate::talk::*;
use crate::{assert_frames, bytes, read, read_file, write};

/// Joins and heartbeats, among Produce and Fetch frames whose records hold group frames.
fn busy(talk: &mut Talk) -> Vec<Vec<u8>> {
    let decoy = [noise(100), joins().concat(), heartbeat(9).concat(), noise(3000)].concat();
    talk.exchange(&joins()).exchange(&[request(0, 7, 4, &decoy), reply(4, &[0; 40])]);
    talk.exchange(&heartbeat(5)).exchange(&[request(1, 11, 6, &[0; 60]), reply(6, &decoy)]);
    talk.exchange(&heartbeat(7));
    [joins(), heartbeat(5), heartbeat(7)].concat()
}

#[test]
fn segments_may_be_split_repeated_overlapping_and_out_of_order() {
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut talk = Talk::unopened(40_000);
        // The numbers wrap somewhere along the way.
        talk.next = [0, 0].map(|_| u32::MAX - random.u32(..4000));
        talk.segment_bytes = [3, 17, 100, 1460][seed as usize % 4];
        let expected = busy(talk.open());
        let mut packets = talk.packets.clone();
        for pair in talk.packets[3..].windows(2).filter(|pair| pair[0].from == pair[1].from) {
            let mut again = pair[0].clone();
            again.payload.extend(&pair[1].payload[..random.usize(..=pair[1].payload.len())]);
            if random.u8(..4) == 0 {
                packets.insert(random.usize(3..=packets.len()), again);
            }
        }
        random.shuffle(&mut packets[3..]);
        assert_frames(&read(&packets), &expected);
    }
}

#[test]
fn without_a_handshake_the_first_segments_may_be_out_of_order() {
    for seed in 0..100 {
        let mut talk = Talk::unopened(40_000);
        talk.segment_bytes = 50;
        talk.exchange(&joins());
        fastrand::Rng::with_seed(seed).shuffle(&mut talk.packets);
        assert_frames(&read(&talk.packets), &joins());
    }
}

#[test]
fn any_interface_shows_each_packet_twice_and_maybe_translated() {
    let mut talk = Talk::new(40_000);
    let expected = busy(&mut talk);
    talk.add(CLIENT, FIN | ACK, &[]);
    let service = "10.96.0.10:9092".parse().unwrap();
    for is_translated in [false, true] {
        let twice = talk.packets.iter().flat_map(|packet| {
            let stamps = [&[1, 1, 8, 10][..], &packet.at_us.to_be_bytes()].concat();
            let packet = Packet { options: stamps, ..packet.clone() };
            let mut copy = packet.clone();
            for end in [&mut copy.from, &mut copy.to] {
                *end = if is_translated && *end == talk.ends[BROKER] { service } else { *end };
            }
            [packet, copy]
        });
        let paste = read(&twice.collect::<Vec<_>>());
        assert_frames(&paste, &expected);
        assert_eq!((paste.closings.len(), paste.notes.len()), (1, 0));
    }
}

#[test]
fn a_capture_may_start_at_any_byte() {
    let produce = request(0, 7, 1, &noise(300));
    let fetched = reply(0, &noise(300));
    for skipped in 1..300 {
        let mut talk = Talk::unopened(40_000);
        let frames = joins();
        // Each side's first whole frame follows in the same segment.
        talk.send(CLIENT, &[&produce[skipped..], &frames[0]].concat());
        talk.send(BROKER, &[&fetched[skipped..], &frames[1]].concat());
        talk.exchange(&frames[2..]).add(BROKER, RST, &[]);
        let paste = read(&talk.packets);
        assert_frames(&paste, &frames);
        assert!(!paste.closings[0].by_client);
    }
}

#[test]
fn a_capture_may_start_at_any_packet() {
    let mut talk = Talk::new(40_000);
    talk.segment_bytes = 200;
    let fetch = [request(1, 11, 1, &[0; 60]), reply(1, &noise(30_000))];
    talk.exchange(&[request(0, 7, 0, &noise(30_000)), reply(0, &[0; 40])]).exchange(&fetch);
    let before = talk.packets.len();
    talk.exchange(&joins());
    for skipped in 0..=before {
        assert_frames(&read(&talk.packets[skipped..]), &joins());
    }
}

#[test]
fn frames_may_be_a_megabyte() {
    let frames = [large_sync(1), joins()].concat();
    for segment_bytes in [1460, 65_000] {
        let mut talk = Talk::new(40_000);
        talk.segment_bytes = segment_bytes;
        talk.exchange(&frames);
        let paste = read(&talk.packets);
        assert_frames(&paste, &frames);
        let last = &talk.packets[2 + frames[0].len().div_ceil(segment_bytes)];
        assert_eq!((paste.frames[0].line_or_packet, paste.frames[0].at_us), (4, Some(last.at_us)));
        assert_frames(&read(&talk.packets[3..]), &frames);
        talk.packets[3..].reverse();
        assert_frames(&read(&talk.packets), &frames);
    }
}

#[test]
fn a_lost_segment_costs_only_its_own_frame() {
    let mut talk = Talk::new(40_000);
    talk.segment_bytes = 100;
    let mut carried = Vec::new();
    let fetch = vec![request(1, 11, 4, &[0; 60]), reply(4, &noise(1000))];
    let frames = [joins(), fetch, heartbeat(5), heartbeat(6)].concat();
    for (index, frame) in frames.iter().enumerate() {
        talk.send(index % 2, frame);
        carried.resize(talk.packets.len(), index);
    }
    for (lost, &hit) in carried.iter().enumerate().skip(3) {
        let mut packets = talk.packets.clone();
        packets.remove(lost);
        let found = bytes(&read(&packets));
        for (index, frame) in frames.iter().enumerate() {
            // A reply that names nothing cannot be read without its request.
            let is_spared = index != hit && (index != hit + 1 || hit % 2 == 1 || hit < 4);
            assert!(
                found.contains(frame) || !is_spared || matches!(index, 4 | 5),
                "{lost} {index}"
            );
        }
        assert!(found.iter().all(|it| frames.iter().any(|frame| frame.starts_with(it))), "{lost}");
    }
    talk.packets.remove(4);
    let notes = read(&talk.packets).notes;
    assert_eq!(notes[0], "Frames that were captured only in part: 1.");
    assert_eq!(notes[1], "Places where the capture lost packets of Kafka connections: 1.");
}

#[test]
fn a_reused_port_is_a_new_connection() {
    let jumps = [0, 5000, 0x4000_0000, 0xc000_0000_u32];
    for (jump, has_fin, has_syn) in jumps.into_iter().flat_map(|jump| {
        [(jump, true, true), (jump, false, true), (jump, true, false), (jump, false, false)]
    }) {
        // Nothing tells these from a repeat or from a loss.
        if jump == 0 && !(has_fin && has_syn) || jump == 5000 && !has_syn {
            continue;
        }
        let mut talk = Talk::new(40_000);
        talk.exchange(&joins());
        if has_fin {
            talk.add(CLIENT, FIN | ACK, &[]).add(BROKER, FIN | ACK, &[]);
        }
        talk.next = Talk::unopened(0).next.map(|first| first.wrapping_add(jump));
        if has_syn {
            talk.open();
        }
        let paste = read(&talk.exchange(&joins()).packets);
        assert_frames(&paste, &[joins(), joins()].concat());
        assert_ne!(paste.frames[3].connection, paste.frames[4].connection);
        let closings: Vec<_> = (paste.closings.iter())
            .map(|it| (Some(it.connection), it.line_or_packet, it.by_client))
            .collect();
        assert_eq!(closings, [(paste.frames[0].connection, 8, true)][..usize::from(has_fin)]);
    }
}

#[test]
fn connections_are_merged_in_time_order() {
    let (mut parked, mut other) = (Talk::new(40_000), Talk::unopened(40_001));
    let frames = joins();
    parked.send(CLIENT, &frames[2]).now_us += 60_000;
    parked.send(BROKER, &frames[3]);
    other.now_us += 10_000;
    other.exchange(&heartbeat(3));
    let paste = read(&[parked.packets, other.packets].concat());
    assert_frames(&paste, &[&frames[2..3], &heartbeat(3), &frames[3..]].concat());
}

#[test]
fn requests_may_be_pipelined_and_some_never_answered() {
    let mut talk = Talk::new(40_000);
    let unanswered = |from: u32| {
        (from..from + 9999).map(|id| request(0, 7, id, &[0; 30])).collect::<Vec<_>>().concat()
    };
    let (first, second) = (heartbeat(20_000), heartbeat(20_002));
    let fetch = request(1, 11, 20_001, &[0; 60]);
    talk.send(
        CLIENT,
        &[&unanswered(10_000)[..], &first[0], &fetch, &second[0], &unanswered(20_003)].concat(),
    );
    talk.send(BROKER, &[&first[1][..], &reply(20_001, &[0; 9]), &second[1]].concat());
    let paste = read(&talk.packets);
    assert_frames(&paste, &[&first[0], &second[0], &first[1], &second[1]].map(Vec::clone));
    assert_eq!(paste.notes, [""; 0]);
}

#[test]
fn sasl_is_passed_over_and_its_secrets_are_not_kept() {
    let token = b"\0alice\0hunter2";
    let raw = [sized(token), sized(&[])];
    let framed = [request(36, 1, 1, &sized(token)), reply(1, &[0; 16])];
    for (version, tokens) in [(0, raw), (1, framed)] {
        let mut talk = Talk::new(40_000);
        // Java takes its ids from the top of the range while it authenticates.
        let id = i32::MAX as u32 - 7;
        talk.exchange(&[request(17, version, id, b"\0\x05PLAIN"), reply(id, &[0; 6])]);
        let paste = read(&talk.exchange(&tokens).exchange(&joins()).packets);
        assert_frames(&paste, &joins());
        assert_eq!(paste.notes, [""; 0]);
    }
}

#[test]
fn a_proxy_may_speak_first_and_a_client_may_have_no_name() {
    let unnamed = sized(b"\0\x0c\0\x01\0\0\0\x04\xff\xff\0\x01g\0\0\0\x07\0\x02-1");
    let frames = [unnamed, reply(4, &[0; 6])];
    for mut talk in [Talk::new(40_000), Talk::unopened(40_000)] {
        talk.send(CLIENT, b"PROXY TCP4 10.0.0.7 10.0.0.1 40000 9092\r\n").exchange(&frames);
        assert_frames(&read(&talk.packets), &frames);
    }
}

#[test]
fn a_reply_without_its_request_is_kept_if_it_names_something() {
    let mut talk = Talk::unopened(40_000);
    let lone = captured()[4..].to_vec();
    talk.segment_bytes = 120;
    talk.send(BROKER, &lone[0])
        .send(BROKER, &heartbeat(9)[1])
        .send(BROKER, &reply(10, &noise(5000)));
    talk.send(BROKER, &lone[1]).send(BROKER, &lone[2]).add(CLIENT, FIN | ACK, &[]);
    let paste = read(&talk.packets);
    assert_eq!(bytes(&paste), lone);
    for frame in &paste.frames {
        assert_eq!((frame.title().as_str(), frame.basis), ("JoinGroup response v5", Basis::Shape));
    }
    assert_eq!(paste.notes, ["Replies left out because their requests were not captured: 2."]);
    assert!(paste.closings[0].by_client);
}

#[test]
fn a_leaders_long_reply_is_kept_without_its_request() {
    use groupscope_wire::ResponseFrame;
    use groupscope_wire::messages::JoinGroupResponse;
    let api = groupscope_wire::ApiKey::JOIN_GROUP;
    let real = ResponseFrame::decode(&captured()[4], api, 5).unwrap().body;
    let groupscope_wire::Response::JoinGroup(real) = real else { panic!("{real:?}") };

    for version in [5, 9] {
        let body = JoinGroupResponse {
            members: real.members.iter().cycle().take(3000).cloned().collect(),
            ..real.clone()
        };
        let frame = ResponseFrame::new(version, 8, body.into()).encode().unwrap();
        let paste =
            read(&Talk::unopened(40_000).send(BROKER, &frame).exchange(&heartbeat(9)).packets);
        assert_eq!(
            (paste.frames.len(), paste.frames[0].reading),
            (3, Reading::Response { api, version })
        );
    }
}

#[test]
fn a_short_snap_length_leaves_the_starts_of_frames() {
    for mut talk in [Talk::new(40_000), Talk::unopened(40_000)] {
        let frames = [joins(), heartbeat(4)].concat();
        talk.exchange(&frames);
        let file = [write::pcap(&[]), write::records(&talk.packets, 96)].concat();
        let paste = read_file(&file);
        let starts: Vec<_> = frames.iter().map(|it| it[..it.len().min(42)].to_vec()).collect();
        assert_frames(&paste, &starts);
        let total = talk.packets.len();
        let note = format!(
            "In this capture a snap length of 96 bytes cut 4 of {total} packets. Capture with \
             `tcpdump -s 0`."
        );
        assert_eq!(paste.notes, ["Frames that were captured only in part: 4.", &note]);
    }
}
