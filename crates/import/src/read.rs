//! From a text, or a file of raw bytes, to its frames.

use groupscope_sorted::SortedMap;
use groupscope_wire::Direction;

use crate::fit::Judge;
use crate::forms::likeness::{CONVINCING, likeness};
use crate::forms::{self, Dump, Form, Mark, Run, Source};
use crate::{
    Closing, ImportError, MAX_PASTE_BYTES, Paste, Reading, capture, identify, split, text,
};

/// How much of a text [`holds_bytes`] looks at.
const SURVEYED_BYTES: usize = 1 << 20;

/// Finds the frames in `text`. With a `reading`, every frame is read that way.
///
/// Cut or malformed bytes are not an error here: [`inspect`](crate::PastedFrame::inspect) reports
/// them.
pub fn read_paste(text: &str, reading: Option<Reading>) -> Result<Paste, ImportError> {
    read_paste_as(text, None, reading)
}

/// As [`read_paste`]. With a `form`, only bytes written that way are read.
pub fn read_paste_as(
    text: &str,
    form: Option<Form>,
    reading: Option<Reading>,
) -> Result<Paste, ImportError> {
    check_size("text", text.len())?;
    let source = Source::new(text);
    frames_in(forms::read(&source, form)?, &|order| source.line_of(order), reading)
}

/// Whether [`read_paste`] is the reader for `text`: its first MiB has bytes that look like Kafka's,
/// or little but bytes. Ids and lists of partitions in a log do not count. Nothing is decoded.
pub fn holds_bytes(text: &str) -> bool {
    let start = (0..=SURVEYED_BYTES.min(text.len())).rev().find_map(|end| text.get(..end));
    forms::holds_bytes(&Source::new(start.unwrap_or_default()))
}

/// Whether a file is binary, and no capture, so that only [`read_raw`] can read it.
pub fn is_raw(bytes: &[u8]) -> bool {
    !capture::is_capture(bytes) && (likeness(bytes) >= CONVINCING || text::is_binary(bytes))
}

/// Finds the frames in a file that holds their very bytes.
pub fn read_raw(bytes: &[u8], reading: Option<Reading>) -> Result<Paste, ImportError> {
    check_size("file", bytes.len())?;
    let marks = vec![Mark { offset: 0, order: 0, is_set_apart: true }];
    let runs = vec![Run { bytes: bytes.to_vec(), marks, flow: None }];
    let paste = frames_in(Dump { form: "raw", runs, ..Dump::default() }, &|_| 1, reading)?;
    if paste.frames.iter().all(|frame| frame.reading == Reading::Unknown) {
        return Err(ImportError::new(
            "this is binary data, but neither a capture nor Kafka frames",
        ));
    }
    Ok(paste)
}

fn check_size(what: &str, bytes: usize) -> Result<(), ImportError> {
    if bytes > MAX_PASTE_BYTES {
        let cause = format!("the {what} is over the limit of {} MiB", MAX_PASTE_BYTES >> 20);
        return Err(ImportError::new(cause).with_help("keep only the packets that matter"));
    }
    Ok(())
}

fn frames_in(
    dump: Dump,
    line_of: &dyn Fn(usize) -> usize,
    reading: Option<Reading>,
) -> Result<Paste, ImportError> {
    let mut judge = Judge::new(reading);
    let pieces = split::pieces(&dump, line_of, &mut judge)?;
    let mut frames = identify::frames(&pieces, &mut judge);

    // For each connection, its number from 0 and whether its forward direction is the client's.
    let mut connections = SortedMap::new();
    for (frame, piece) in frames.iter_mut().zip(&pieces) {
        let Some(flow) = piece.flow else { continue };
        let count = connections.len();
        let (number, client) = connections.entry(flow.connection).or_insert((count, None));
        let direction = frame.reading.direction();
        *client = client.or(direction.map(|it| (it == Direction::Request) == flow.is_forward));
        frame.connection = Some(*number);
    }
    let closings = dump.ends.iter().filter_map(|end| {
        let &(connection, client) = connections.get(&end.flow.connection)?;
        let (at_us, line_or_packet) = (dump.time_of(end.order), line_of(end.order));
        Some(Closing {
            connection,
            at_us,
            line_or_packet,
            by_client: client? == end.flow.is_forward,
        })
    });
    let closings = closings.collect();

    let Dump { form, mut notes, has_dates, .. } = dump;
    if judge.is_spent() {
        let note = "Too many frames had to be recognised by their shape. The later ones were only \
                    tried as what had been seen before.";
        notes.push(note.to_owned());
    }
    if frames.iter().any(|frame| matches!(frame.bytes[..], [0x14..=0x17, 3, 1..=3, _, _, ..])) {
        let note = "Some of these bytes are TLS, which hides the frames. Capture a plaintext \
                    listener, or read the logs.";
        notes.push(note.to_owned());
    }
    Ok(Paste { form, frames, notes, has_dates, closings })
}
