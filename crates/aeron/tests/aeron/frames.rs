//! `real_aeron.txt` is the output of `tests/aeron/java/Frames.java`, which the `aeron` suite runs again.

use groupscope_aeron::Publication;
use groupscope_wire::inspect::Value;

use crate::run;

#[test]
fn positions_and_headers_are_real_aerons() {
    let (mut paddings, mut fragmented, mut messages) = (0, 0, 0);
    for stream in include_str!("real_aeron.txt").split("stream ").skip(1) {
        let (head, lines) = stream.split_once('\n').unwrap();
        let head: Vec<i32> = head.split(' ').map(|it| it.parse().unwrap()).collect();
        let [mtu, term_length, session_id, stream_id, initial_term_id] = head[..] else {
            panic!("{head:?}")
        };
        let (mtu, term_length) = (mtu as u32, term_length as u32);
        let publication = Publication { mtu, term_length, session_id, stream_id, initial_term_id };
        let mut position = 0;
        for line in lines.lines() {
            let payload = line.split(' ').next().unwrap().parse().unwrap();
            let frames: Vec<_> = publication.frames(position, payload).collect();
            let headers: Vec<_> =
                frames.iter().map(|it| hex::encode(publication.header(it))).collect();
            position = publication.end_of(position, payload);
            assert_eq!(format!("{payload} {position} {}", headers.join(" ")), line);
            paddings += usize::from(frames[0].is_padding);
            fragmented += usize::from(frames.iter().filter(|it| !it.is_padding).count() > 1);
            messages += 1;
        }
        assert!(position > term_length.into(), "a stream stays in its first term");
    }
    assert!(
        messages == 209 && paddings >= 4 && fragmented >= 50,
        "{messages} {paddings} {fragmented}"
    );
}

#[test]
fn the_labels_cover_each_byte_once_and_give_the_position() {
    let report = run(
        "duration = \"10s\"\n[stream]\nrate = 10\nshards = 1\npayload = [1, 32, 33, 0, 1376, 1377, 8000]\nterm_length = 65536",
        "",
    );
    for (number, message) in report.stream.messages.iter().enumerate() {
        let (bytes, inspection) = report.stream.inspect(number);
        let end = inspection
            .leaves()
            .try_fold(0, |end, (_, it)| (it.offset == end).then_some(it.span().end));
        assert_eq!(end, Some(bytes.len()), "message {number}");
        let last = |name: &str| {
            let field = inspection.fields.iter().rfind(|it| it.name.to_string() == name).unwrap();
            let Value::Integer(number) = field.value else { panic!("{field:?}") };
            number
        };
        let terms = last("term_id") - i64::from(report.stream.publication(0).initial_term_id);
        assert_eq!(
            terms * 65536 + last("term_offset") + (last("frame_length") + 31) / 32 * 32,
            message.position as i64
        );
    }
}

#[test]
fn a_restarted_publisher_starts_new_recordings_at_zero() {
    let report = run("[stream]\nshards = 2\ndeal = \"round-robin\"", "1s restart publisher");
    let places: Vec<_> =
        report.stream.messages[98..102].iter().map(|it| (it.recording, it.position)).collect();
    assert_eq!(places, [(0, 50 * 96), (1, 50 * 96), (2, 96), (3, 96)]);
}
