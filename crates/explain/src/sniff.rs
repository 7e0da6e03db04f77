//! What a text is.

use groupscope_import::{self as import, Basis, MAX_PASTE_BYTES, Paste, PastedFrame, holds_bytes};
use groupscope_logs as logs;
use groupscope_trace::file::Saved;

use crate::{Content, Error, Input, Kind, Options};

const ACCEPTED: &str = "give it a pcap or pcapng capture, Kafka bytes (hex, a tcpdump or Wireshark \
    dump, base64, or a byte array as a language prints it), a broker's or a consumer's log, a table \
    from kafka-consumer-groups, rpk or kcat, or a saved trace";

pub(crate) fn read(name: &str, text: &str, options: Options) -> Result<Input, Error> {
    if text.len() > logs::MAX_BYTES {
        return Err(too_much_text());
    }
    let bytes = |text: &str| import::read_paste_as(text, options.form, options.reading);
    let kind = options
        .kind
        .or((options.form.is_some() || options.reading.is_some()).then_some(Kind::Bytes));
    if kind == Some(Kind::Trace) || (kind.is_none() && is_trace(text)) {
        let saved = Saved::read(text).map_err(|cause| Error::new(cause.to_string()))?;
        return Ok(Input::new(name, Content::Trace(saved)));
    }
    let text = import::clean(text);
    if text.trim().is_empty() {
        return Err(Error::new("there is nothing in it").with_help(ACCEPTED).off_topic());
    }
    match kind {
        Some(Kind::Capture) => return Err(not_a_capture()),
        Some(Kind::Bytes) => return Ok(Input::from_paste(name, bytes(&text)?)),
        _ => {}
    }

    let reading = logs::read(&text);
    let may_hold_bytes = kind.is_none() && text.len() <= MAX_PASTE_BYTES;
    if !reading.entries.is_empty() || !reading.layouts.is_empty() {
        let bytes_within = (may_hold_bytes && holds_bytes(&text)).then(|| bytes(&text).ok());
        let content = Content::Text { text: text.into_owned(), reading };
        return Ok(Input { bytes_within: bytes_within.flatten(), ..Input::new(name, content) });
    }
    if let Some(error) = meant_for_another_command(&text) {
        return Err(error);
    }
    if kind.is_none() && holds_bytes(&text) {
        return Ok(Input::from_paste(name, bytes(&text)?));
    }
    Err(match (reading.problems.first(), reading.notes.first()) {
        (Some(problem), _) => Error {
            position: Some(import::Position { line: problem.line, column: 1 }),
            ..Error::new(&problem.cause)
        },
        (None, Some(note)) => {
            Error::new("no line of it says what a group did").with_help(note).off_topic()
        }
        (None, None) if text.to_ascii_lowercase().contains("sarama") => {
            Error::new("sarama's log is not read").with_help("give the broker's log").off_topic()
        }
        (None, None) if ["GroupCoordinator", "groupId="].iter().any(|it| text.contains(it)) => {
            let help = "if its lines were wrapped or cut short, copy them whole";
            Error::new("no line of it says what a group did").with_help(help).off_topic()
        }
        (None, None) => {
            Error::new("nothing in it is about a consumer group").with_help(ACCEPTED).off_topic()
        }
    })
}

/// Any binary file is bytes, and that is no answer unless some of them read as Kafka's.
pub(crate) fn with_a_reading(paste: Paste, options: Options) -> Result<Paste, Error> {
    let fits = |frame: &PastedFrame| frame.basis != Basis::Closest;
    match options.kind.is_some() || paste.frames.iter().any(fits) {
        true => Ok(paste),
        false => Err(Error::new("this is binary data, and neither a capture nor Kafka's frames")
            .with_help(ACCEPTED)),
    }
}

pub(crate) fn too_much_text() -> Error {
    Error::new(format!("the text is over the limit of {} MiB", logs::MAX_BYTES >> 20))
        .with_help("keep the lines that name the group, as with `grep GROUP FILE`")
}

pub(crate) fn not_a_capture() -> Error {
    Error::new("it does not begin as a pcap or pcapng capture does")
}

fn is_trace(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    // A tool that sorts keys puts the label after the clients.
    let is_labelled = || {
        let mut values = text.split("\"format\"").skip(1);
        values.any(|rest| rest.trim_start_matches([':', ' ']).starts_with("\"groupscope-trace"))
    };
    text.starts_with('{') && is_labelled()
}

fn meant_for_another_command(text: &str) -> Option<Error> {
    let is_json = text.lines().any(|line| line.trim_start().starts_with('{'));
    let has_key = |key: &str| is_json && text.contains(&format!("\"{key}\""));
    let is_table = |line: &str| matches!(line.trim(), "[[events]]" | "[topics]" | "[consumer]");
    if text.lines().any(is_table) || (has_key("topics") && has_key("events")) {
        let help = "play it with `groupscope run`, or in the playground";
        return Some(Error::new("this is a scenario, and not a record of one").with_help(help));
    }
    (has_key("topics") && has_key("members") && has_key("id")).then(|| {
        let help = "assign it with `groupscope assign`";
        Error::new("this is a layout, which holds no rebalance").with_help(help)
    })
}
