//! Takes off what collectors, tools and editors put around a log's lines.

use std::borrow::Cow;
use std::rc::Rc;

use serde_json::Value;

use crate::MAX_LINES;
use crate::stamp::{self, Clock, Stamp, count_digits};

/// More envelopes than this around one line are left on.
const MAX_DEPTH: usize = 8;
/// No envelope's prefix is longer.
const MAX_PREFIX_BYTES: usize = 300;
const LEVELS: [&str; 7] = ["TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL"];

const MESSAGE_KEYS: [&str; 8] =
    ["log", "message", "msg", "MESSAGE", "@message", "textPayload", "line", "body"];
const TIME_KEYS: [&str; 7] =
    ["@timestamp", "timestamp", "time", "ts", "timeMillis", "__REALTIME_TIMESTAMP", "date"];
const SOURCE_KEYS: [&str; 10] = [
    "/kubernetes/pod_name",
    "/kubernetes/pod/name",
    "/container_name",
    "/CONTAINER_NAME",
    "/host/name",
    "/host.name",
    "/_HOSTNAME",
    "/hostname",
    "/HOSTNAME",
    "/service.name",
];
/// A JSON line with one of these says part of its news in its fields.
const FIELD_KEYS: [&str; 4] = ["groupId", "group", "plan", "correlationId"];

/// A line as its writer wrote it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bare<'a> {
    pub number: usize,
    pub text: Cow<'a, str>,
    pub source: Option<Rc<str>>,
    /// When a collector saw it.
    pub stamp: Option<Stamp>,
}

/// What is inside one prefix.
#[derive(Default)]
struct Peeled<'a> {
    rest: &'a str,
    source: Option<&'a str>,
    stamp: Option<Stamp>,
    /// The runtime split a long line, and the next one has more of it.
    is_partial: bool,
    /// Syslog writes a line break as `#012`.
    is_escaped: bool,
}

type Peel = for<'a> fn(&'a str) -> Option<Peeled<'a>>;
const PREFIXES: [Peel; 6] = [markdown, kubectl, compose, stamped, rfc_5424, grep];

/// Stops once it has more than [`MAX_LINES`], as an envelope may hold any number.
pub(crate) fn open(text: &str) -> Vec<Bare<'_>> {
    let mut lines = Vec::new();
    let mut is_split = false;
    for (number, text) in (1..).zip(text.lines()) {
        let first = lines.len();
        let blank = Bare { number, ..Bare::default() };
        let is_partial = unwrap(text, blank, MAX_DEPTH, &mut lines);
        if is_split && lines.len() == first + 1 && lines[first - 1].source == lines[first].source {
            let more = lines.pop().unwrap_or_default().text;
            lines[first - 1].text.to_mut().push_str(&more);
        }
        is_split = is_partial;
        if lines.len() > MAX_LINES {
            break;
        }
    }
    lines
}

/// Adds at least one line, and says whether the last is only the start of one.
fn unwrap<'a>(text: &'a str, mut line: Bare<'a>, depth: usize, lines: &mut Vec<Bare<'a>>) -> bool {
    if let Some(depth) = depth.checked_sub(1) {
        if let Some(entries) = json_array(text).or_else(|| run_together(text)) {
            return unwrap_owned(&entries, &line, depth, lines);
        }
        if let Some((inner, is_partial)) = json(text, &mut line) {
            return unwrap_owned(&inner, &line, depth, lines) || is_partial;
        }
        if let Some(peeled) = PREFIXES.iter().find_map(|peel| peel(text)) {
            line.wrapped_in(peeled.source, peeled.stamp);
            if peeled.is_escaped && peeled.rest.contains("#01") {
                let inner = peeled.rest.replace("#012", "\n").replace("#011", "\t");
                return unwrap_owned(&inner, &line, depth, lines);
            }
            return unwrap(peeled.rest, line, depth, lines) || peeled.is_partial;
        }
    }
    lines.push(Bare { text: Cow::Borrowed(text), ..line });
    false
}

fn unwrap_owned<'a>(text: &str, line: &Bare<'a>, depth: usize, lines: &mut Vec<Bare<'a>>) -> bool {
    let (mut inner, mut is_partial) = (Vec::new(), false);
    for text in text.strip_suffix('\n').unwrap_or(text).split('\n') {
        is_partial = unwrap(text.trim_end_matches('\r'), line.clone(), depth, &mut inner);
        if inner.len() > MAX_LINES {
            break;
        }
    }
    lines.extend(inner.into_iter().map(|it| Bare {
        number: it.number,
        text: Cow::Owned(it.text.into_owned()),
        source: it.source,
        stamp: it.stamp,
    }));
    is_partial
}

impl Bare<'_> {
    fn wrapped_in(&mut self, source: Option<&str>, stamp: Option<Stamp>) {
        self.stamp = Stamp::best(stamp, self.stamp);
        self.source = match (self.source.take(), source.filter(|it| it.len() <= MAX_PREFIX_BYTES)) {
            (Some(outer), Some(inner)) => Some(format!("{outer} {inner}").into()),
            (outer, inner) => outer.or(inner.map(Rc::from)),
        };
    }
}

/// The objects of an array that is on one line, each on its own.
fn json_array(text: &str) -> Option<String> {
    let text = text.trim();
    (text.starts_with("[{") && text.ends_with("}]")).then_some(())?;
    let objects: Vec<Value> = serde_json::from_str(text).ok()?;
    Some(objects.iter().map(|it| format!("{it}\n")).collect())
}

/// Puts back the line breaks between entries in Kafka's usual layout, which a web form has lost.
fn run_together(text: &str) -> Option<String> {
    let opens_entry = |text: &str| {
        let is_dated = matches!(text.as_bytes(), [b'[', b'2', _, _, _, b'-', _, _, b'-', ..]);
        is_dated && head(text, 40).split_once("] ").is_some_and(|it| LEVELS.contains(&word(it.1).0))
    };
    opens_entry(text).then_some(())?;
    let breaks = text.match_indices(" [2").map(|it| it.0).filter(|at| opens_entry(&text[at + 1..]));
    let mut breaks = breaks.peekable();
    breaks.peek()?;
    let mut entries = text.to_owned();
    breaks.for_each(|at| entries.replace_range(at..=at, "\n"));
    Some(entries)
}

/// The message of a JSON line, and whether it is only the start of one.
fn json(text: &str, line: &mut Bare) -> Option<(String, bool)> {
    let text = text.trim().trim_end_matches(',');
    if !text.starts_with('{') || !text.ends_with('}') {
        return None;
    }
    let object: Value = serde_json::from_str(text).ok()?;
    let mut message = MESSAGE_KEYS.iter().find_map(|key| object.get(key)?.as_str())?.to_owned();
    let stamp = TIME_KEYS.iter().find_map(|key| match object.get(key)? {
        Value::String(time) => Some(stamp::find(time)?.0),
        number => Stamp::from_epoch(&number.to_string()),
    });
    let instant = || {
        let part = |key| object.get("instant")?.get(key)?.as_u64();
        let (seconds, nanos) = (part("epochSecond")?, part("nanoOfSecond")?);
        Stamp::from_epoch(&format!("{seconds}.{nanos:09}"))
    };
    let source = SOURCE_KEYS.iter().find_map(|path| object.pointer(path)?.as_str());
    line.wrapped_in(source, stamp.or_else(instant));
    // Docker splits at 16 KiB, and ends only the last piece with a line break.
    let is_partial =
        object.get("stream").is_some() && message.len() >= 16 << 10 && !message.ends_with('\n');
    if FIELD_KEYS.iter().any(|key| object.get(key).is_some()) && !message.contains('\n') {
        message = format!("{message}\t{text}");
    }
    Some((message, is_partial))
}

fn bare(rest: &str) -> Option<Peeled<'_>> {
    Some(Peeled { rest, ..Peeled::default() })
}

fn after_space(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text)
}

/// The first word, and what follows the one space after it.
fn word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn markdown(text: &str) -> Option<Peeled<'_>> {
    let trimmed = text.trim();
    if let Some(rest) = text.trim_start().strip_prefix('>') {
        return bare(after_space(rest));
    }
    let is_fence = trimmed.starts_with("```") || trimmed.starts_with("~~~");
    if is_fence && !trimmed.contains(' ') {
        return bare("");
    }
    let marks = ["**", "```", "`"];
    bare(marks.iter().find_map(|mark| trimmed.strip_prefix(mark)?.strip_suffix(mark))?)
}

/// `[pod/name/container] `
fn kubectl(text: &str) -> Option<Peeled<'_>> {
    let (source, rest) = text.strip_prefix("[pod/")?.split_once(']')?;
    Some(Peeled { source: Some(source), ..bare(after_space(rest))? })
}

/// `kafka-1  | `
fn compose(text: &str) -> Option<Peeled<'_>> {
    let is_name = |it: &u8| it.is_ascii_alphanumeric() || b"_.-@".contains(it);
    let (name, rest) = text.split_at(text.bytes().take_while(is_name).count());
    let rest = rest.strip_prefix(' ')?.trim_start_matches(' ').strip_prefix('|')?;
    let is_service = name.contains(|it: char| it.is_ascii_alphabetic()) && !LEVELS.contains(&name);
    is_service.then_some(Peeled { source: Some(name), ..bare(after_space(rest))? })
}

/// A collector's stamp: of `docker logs -t`, a container runtime, syslog or journald.
fn stamped(text: &str) -> Option<Peeled<'_>> {
    let bytes = text.as_bytes();
    let is_iso = bytes.get(10) == Some(&b'T') && count_digits(bytes) == 4;
    let is_bsd = bytes.get(3) == Some(&b' ') && bytes.get(9) == Some(&b':');
    (is_iso || is_bsd).then_some(())?;
    let (stamp, end) = stamp::find(head(text, 40))?;
    (stamp.clock == if is_iso { Clock::Utc } else { Clock::NoYear }).then_some(())?;
    let rest = after_space(&text[end..]);
    let peeled = Peeled { stamp: Some(stamp), ..bare(rest)? };
    let (first, more) = word(rest);
    let (second, message) = word(more);
    if matches!((first, second), ("stdout" | "stderr", "F" | "P")) {
        return Some(Peeled { rest: message, is_partial: second == "P", ..peeled });
    }
    if second.ends_with(if is_iso { "]:" } else { ":" }) && !LEVELS.contains(&first) {
        let source = Some(&rest[..first.len() + second.len()]);
        return Some(Peeled { rest: message, source, is_escaped: true, ..peeled });
    }
    Some(peeled)
}

/// `<14>1 TIME HOST APP PID ID - `, or the bare priority of the older form.
fn rfc_5424(text: &str) -> Option<Peeled<'_>> {
    let rest = text.strip_prefix('<')?;
    let digits = Some(count_digits(rest.as_bytes())).filter(|it| *it > 0)?;
    let rest = rest[digits..].strip_prefix('>')?;
    let Some(header) = rest.strip_prefix("1 ") else { return bare(rest) };
    let (time, named) = word(header);
    let after_pid = word(word(word(named).1).1).1;
    let source = named[..named.len() - after_pid.len()].trim_end();
    let data = word(after_pid).1;
    let rest = data.strip_prefix('-').or_else(|| Some(data.split_once("] ")?.1))?;
    let stamp = stamp::find(time).map(|it| it.0);
    Some(Peeled { source: Some(source), stamp, is_escaped: true, ..bare(after_space(rest))? })
}

/// `file:`, `file:12:` or `12:`, with hyphens on lines of context.
fn grep(text: &str) -> Option<Peeled<'_>> {
    let first = word(head(text, MAX_PREFIX_BYTES)).0;
    let numbered = |text: &str, mark: u8| {
        let digits = count_digits(text.as_bytes());
        (digits > 0 && text.as_bytes().get(digits) == Some(&mark)).then_some(digits + 1)
    };
    let is_file = |name: &str| {
        let is_path = |it: char| it.is_alphanumeric() || "_.-/~@+\\".contains(it);
        let endings = [".log", ".txt", ".out", ".json", "/syslog", "/messages"];
        endings.iter().any(|it| name.contains(it)) && name.chars().all(is_path)
    };
    let context = first.match_indices('-').find_map(|(at, _)| {
        let name = &first[..at];
        let length = numbered(&first[at + 1..], b'-')?;
        (name.ends_with(char::is_alphabetic) && is_file(name)).then_some((name, at + 1 + length))
    });
    let hit = first.split_once(':').filter(|it| is_file(it.0)).and_then(|(name, rest)| {
        let is_time = rest.find(':') == Some(2) && starts_with_time(rest);
        let length = numbered(rest, b':').filter(|_| !is_time);
        (length.is_some() || context.is_none())
            .then(|| (name, name.len() + 1 + length.unwrap_or(0)))
    });
    if let Some((name, length)) = context.or(hit) {
        return Some(Peeled { source: Some(name), ..bare(&text[length..])? });
    }
    let context = || numbered(text, b'-').filter(|at| count_digits(&text.as_bytes()[*at..]) != 2);
    bare(&text[numbered(text, b':').filter(|_| !starts_with_time(first)).or_else(context)?..])
}

/// Whether it starts with `9:14:52` and not with `12:09:14:52`.
fn starts_with_time(text: &str) -> bool {
    let mut parts = text.split(':').map(|it| (count_digits(it.as_bytes()), it.len()));
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some((1 | 2, ..=2)), Some((2, 2)), Some((2, 2)), Some((2, _))] => false,
        [Some((1 | 2, ..=2)), Some((2, 2)), Some((2, _)), _] => true,
        _ => false,
    }
}

/// At most this many bytes from the start.
pub(crate) fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|at| text.is_char_boundary(*at));
    &text[..end.unwrap_or(0)]
}
