//! Large captures, and the limits.

use groupscope_import::Paste;
use groupscope_import::capture::{MAX_BYTES, Reader};

use crate::talk::*;
use crate::write::{pcap, records};
use crate::{assert_frames, bytes, read};

/// Feeds what `round` adds to the connections, as often as it takes to reach `total_bytes`.
/// Returns the frames, the rounds, and the most memory that was in use, the test's own included.
fn stream(
    total_bytes: usize,
    talks: &mut [Talk],
    mut round: impl FnMut(u32, &mut [Talk]),
) -> (Paste, u32, u64) {
    let (mut paste, mut rounds) = (None, 0);
    let used = allocation_counter::measure(|| {
        let mut reader = Reader::new(None).unwrap();
        reader.feed(&pcap(&[])).unwrap();
        let mut fed = 0;
        while fed < total_bytes {
            round(rounds, talks);
            rounds += 1;
            for talk in &mut *talks {
                let piece = records(&std::mem::take(&mut talk.packets), usize::MAX);
                piece.chunks(65_536).for_each(|piece| reader.feed(piece).unwrap());
                fed += piece.len();
            }
        }
        paste = Some(reader.finish().unwrap());
    });
    (paste.unwrap(), rounds, used.bytes_max)
}

#[test]
fn memory_follows_the_group_traffic() {
    let is_full = std::env::var("GROUPSCOPE_FULL").is_ok_and(|it| it == "1");
    let total_bytes = if is_full { 200_000_000 } else { 20_000_000 };
    let records = noise(100_000);
    let mut talks =
        [Talk::new(1), Talk::new(2), Talk::unopened(3), Talk::new(4), Talk::unopened(5)];
    talks[3].ends[BROKER].set_port(80);
    talks[4].ends[BROKER].set_port(80);
    talks[3].packets.clear();
    talks[3].open();
    talks.iter_mut().for_each(|talk| talk.segment_bytes = 8948);
    let (paste, rounds, peak_bytes) = stream(total_bytes, &mut talks, |id, talks| {
        talks[0].exchange(&heartbeat(id));
        talks[1].exchange(&[request(0, 7, id, &records), reply(id, &[0; 40])]);
        talks[2].exchange(&[request(1, 11, id, &[0; 60]), reply(id, &records)]);
        // A loss in a body that is skipped holds nothing up.
        talks[2].packets.remove(5);
        talks[3].send(BROKER, &records);
        talks[4].send(BROKER, &records);
    });
    assert_frames(&paste, &(0..rounds).flat_map(heartbeat).collect::<Vec<_>>());
    println!("{} frames of {total_bytes} bytes, in at most {peak_bytes} bytes", paste.frames.len());
    assert!(peak_bytes < 2_000_000, "{peak_bytes}");
}

#[test]
fn metadata_for_other_clients_takes_bounded_memory() {
    let topics = vec![1; 500_000];
    let mut talks = [Talk::new(1), Talk::new(2)];
    talks[1].segment_bytes = 65_000;
    let (mut paste, rounds, peak_bytes) = stream(60_000_000, &mut talks, |id, talks| {
        talks[0].exchange(&heartbeat(id));
        talks[1].exchange(&[request(3, 1, id, &[0xff; 4]), reply(id, &topics)]);
    });
    assert!(peak_bytes < 40_000_000, "{peak_bytes}");
    let [note] = &paste.notes[..] else { panic!("{:?}", paste.notes) };
    assert!(
        note.starts_with("Metadata and ApiVersions frames are left out after packet"),
        "{note}"
    );
    paste.frames.retain(|frame| frame.connection == Some(0));
    assert!(bytes(&paste) == (0..rounds).flat_map(heartbeat).collect::<Vec<_>>());
}

#[test]
fn many_connections_that_never_finish_anything_take_bounded_memory() {
    let data = vec![0x55; 60_000];
    let mut talks = [Talk::new(1), Talk::unopened(2)];
    let (paste, rounds, peak_bytes) = stream(150_000_000, &mut talks, |id, talks| {
        talks[0].exchange(&heartbeat(id));
        // Each lacks the bytes between its handshake and its data.
        talks[1] = Talk::new(2 + id as u16);
        talks[1].next[BROKER] += 100;
        talks[1].segment_bytes = 60_000;
        talks[1].send(BROKER, &data);
    });
    assert_frames(&paste, &(0..rounds).flat_map(heartbeat).collect::<Vec<_>>());
    assert!(peak_bytes < 80_000_000, "{peak_bytes}");
}

#[test]
fn a_flood_of_connections_does_not_push_out_a_group() {
    let mut talk = Talk::new(1);
    let frames = joins();
    let mut packets = std::mem::take(&mut talk.send(CLIENT, &frames[0]).packets);
    packets.extend(
        (2..45_000).map(|port| Talk::unopened(port).add(CLIENT, SYN, &[]).packets[0].clone()),
    );
    packets.append(&mut talk.send(BROKER, &frames[1]).packets);
    assert_frames(&read(&packets), &frames[..2]);
}

#[test]
fn frames_past_the_limit_are_counted() {
    let frames: Vec<_> = (0..10).flat_map(heartbeat).collect();
    let file = pcap(&Talk::new(1).exchange(&frames).add(CLIENT, FIN | ACK, &[]).packets);
    let five = frames[..5].concat().len();
    for (most_frames, most_bytes, limit) in
        [(5, 9999, "5 frames"), (99, five + 13, "256 MiB of frames")]
    {
        let mut reader = Reader::new(None).unwrap().keeping(most_frames, most_bytes);
        reader.feed(&file).unwrap();
        let paste = reader.finish().unwrap();
        assert_frames(&paste, &frames[..5]);
        let note = format!("Left out past the limit of {limit}: 15 more, from packet 9 on.");
        assert!(paste.notes[0].starts_with(&note), "{:?}", paste.notes);
        assert_eq!(paste.closings, []);
    }
}

#[test]
fn a_quiet_connection_is_not_crowded_out_by_later_frames() {
    let mut talk = Talk::unopened(1);
    let mut file = pcap(&talk.exchange(&joins()).packets);
    file.extend(crate::write::LITTLE.record(START_US, 1, &[], 0).repeat(50_000));
    file.extend(records(&Talk::new(2).packets, usize::MAX));
    file.extend(crate::write::LITTLE.record(START_US, 1, &[], 0).repeat(50_000));
    file.extend(records(&Talk::new(3).exchange(&heartbeat(1)).packets, usize::MAX));
    let mut reader = Reader::new(None).unwrap().keeping(4, 9999);
    reader.feed(&file).unwrap();
    assert_frames(&reader.finish().unwrap(), &joins());
}

#[test]
fn a_frame_of_over_16_mebibytes_is_left_out() {
    let mut talk = Talk::new(1);
    talk.segment_bytes = 65_000;
    let huge = [request(3, 1, 1, &[0xff; 4]), reply(1, &vec![1; 16 << 20])];
    let paste = read(&talk.exchange(&huge).exchange(&joins()).packets);
    assert_frames(&paste, &[&huge[..1], &joins()].concat());
    assert_eq!(paste.notes, ["Frames left out because they are over 16 MiB: 1."]);
}

#[test]
fn a_file_past_the_limit_is_refused_at_once() {
    assert!(Reader::new(Some(MAX_BYTES)).is_ok());
    let refusal = Reader::new(Some(MAX_BYTES + 1)).err().unwrap().to_string();
    assert!(refusal.starts_with("the capture is over the limit of 2 GiB; cut out"), "{refusal}");

    // A pipe has no size, so it is refused as it passes the limit.
    let mut reader = Reader::new(None).unwrap();
    let record = crate::write::LITTLE.record(0, 1, &vec![0; (1 << 20) - 16], usize::MAX);
    reader.feed(&pcap(&[])).unwrap();
    let accepted =
        std::iter::repeat_with(|| reader.feed(&record)).take(3000).take_while(Result::is_ok);
    assert_eq!(accepted.count(), 2047);
}
