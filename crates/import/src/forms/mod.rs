//! The ways in which bytes are written as text.
//!
//! Each finder takes what it recognises out of the text, and leaves the rest to those after it.

mod base64;
mod dumps;
mod follow;
mod form;
mod hex;
pub(crate) mod likeness;
mod lists;
pub(crate) mod packet;
mod rows;
mod scan;
mod source;
mod stream;
mod strings;
mod tcpdump;
mod times;

pub use form::Form;
use scan::{Find, Scan, Standing};
pub(crate) use source::Source;

use crate::ImportError;

/// The most distinctive come first.
const FINDERS: [fn(&mut Scan<'_>); 7] =
    [tcpdump::find, follow::find, dumps::find, strings::find, lists::find, base64::find, hex::find];

/// Text that stands where bytes were wanted: what gives it away, the cause and the remedy.
const NEAR_MISSES: [(&str, &str, &str); 5] = [
    (": Flags [", "this tcpdump output shows no bytes", "run tcpdump again with -X"),
    (
        "Follow: tcp,ascii",
        "the ASCII view shows most bytes as dots",
        "follow the stream as a hex dump, raw, C arrays or YAML",
    ),
    ("[B@", "this is the address of a Java array", "print it with `Arrays.toString`"),
    ("ByteBuffer[pos=", "this is a Java buffer's size", "print its array with `Arrays.toString`"),
    ("<memory at 0x", "this is the address of a Python memoryview", "print `bytes(view)`"),
];

/// A long log can have something to say about every line.
const MAX_NOTES: usize = 20;
const MAX_NAME_CHARS: usize = 300;

/// The bytes that a text spells out.
#[derive(Default)]
pub(crate) struct Dump {
    pub form: &'static str,
    pub runs: Vec<Run>,
    pub notes: Vec<String>,
    /// The time in microseconds of each [`Mark::order`] that has one.
    pub times: Vec<(usize, u64)>,
    pub has_dates: bool,
    pub ends: Vec<End>,
}

/// Bytes that follow one another without a gap.
#[derive(Default, Clone)]
pub(crate) struct Run {
    pub bytes: Vec<u8>,
    /// Where each line or packet starts, in order from 0. Frames tend to start there too.
    pub marks: Vec<Mark>,
    /// `None` if the text does not show a connection.
    pub flow: Option<Flow>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub offset: usize,
    /// Where the line or packet starts in the [`Source`].
    pub order: usize,
    /// Whether a blank line or other text comes before it.
    pub is_set_apart: bool,
}

/// One direction of one TCP connection.
#[derive(Clone)]
pub(crate) struct Flow {
    /// The same for both directions.
    pub connection: usize,
    /// Tells the two directions apart.
    pub is_forward: bool,
    /// The sender and the receiver.
    pub endpoints: (String, String),
}

/// A connection's first FIN or RST.
pub(crate) struct End {
    pub flow: Flow,
    pub order: usize,
}

impl Flow {
    fn new(connection: usize, is_forward: bool, sender: &str, receiver: &str) -> Self {
        // Every frame keeps a copy, so a name longer than any host's is not kept whole.
        let name = |name: &str| name.chars().take(MAX_NAME_CHARS).collect();
        Self { connection, is_forward, endpoints: (name(sender), name(receiver)) }
    }
}

impl Run {
    fn starting_at(order: usize, bytes: &[u8]) -> Self {
        let mut run = Self::default();
        run.push(order, bytes);
        run
    }

    /// Adds the bytes of one line or packet.
    fn push(&mut self, order: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            let offset = self.bytes.len();
            self.marks.push(Mark { offset, order, is_set_apart: offset == 0 });
            self.bytes.extend_from_slice(bytes);
        }
    }
}

impl Dump {
    pub(crate) fn time_of(&self, order: usize) -> Option<u64> {
        let index = self.times.binary_search_by_key(&order, |&(order, _)| order).ok()?;
        Some(self.times[index].1)
    }
}

/// What the finders made of a text.
#[derive(Default)]
struct Survey {
    finds: Vec<Find>,
    /// Each with its place in the [`Source`].
    faults: Vec<(usize, ImportError)>,
    /// Where lines start that are hex but for a stray character.
    typos: Vec<usize>,
}

impl Survey {
    fn of(source: &Source, chosen: Option<Form>) -> Self {
        let mut survey = Self::default();
        let mut rest = source.text.clone();
        for find in FINDERS {
            let seen = survey.finds.len();
            find(&mut Scan { text: &rest, source, chosen, survey: &mut survey });
            for span in survey.finds[seen..].iter().flat_map(|find| &find.spans) {
                let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
                let blanks: String = rest[span.clone()].bytes().map(blank).collect();
                rest.replace_range(span.clone(), &blanks);
            }
        }
        survey
    }

    fn has_kafka(&self) -> bool {
        self.finds.iter().any(Find::is_like_kafka)
    }
}

pub(crate) fn read(source: &Source, chosen: Option<Form>) -> Result<Dump, ImportError> {
    let survey = Survey::of(source, chosen);
    let has_kafka = survey.has_kafka();
    let Survey { mut finds, mut faults, typos } = survey;
    if !has_kafka && !faults.is_empty() {
        let (order, error) = faults.swap_remove(0);
        return Err(source.place(order, error));
    }
    // Hex that has the text to itself is read strictly, so that no typo is passed over.
    if faults.is_empty() && finds.iter().all(|find| find.standing == Standing::PlainHex) {
        if let Some(error) = near_miss(source).filter(|_| finds.is_empty() && chosen.is_none()) {
            return Err(error);
        }
        return match chosen {
            None | Some(Form::HEX) => hex::read(source)?.ok_or_else(|| nothing_found(source)),
            Some(form) => Err(ImportError::new(format!("no bytes here are written as {form}"))
                .with_help("leave the form to be worked out, or choose another")),
        };
    }

    let typo = |order| (order, ImportError::new("not all of it is hex"));
    faults.extend(typos.into_iter().map(typo));
    groupscope_sorted::sort_by(&mut finds, |a, b| a.spans[0].start.cmp(&b.spans[0].start));
    let mut whole = Dump { has_dates: true, ..Dump::default() };
    let mut forms = Vec::new();
    for find in finds {
        if has_kafka && chosen.is_none() && !find.may_be_kafka() {
            let error = ImportError::new("they do not start as Kafka's do");
            faults.push((find.spans[0].start, error));
            continue;
        }
        let Dump { form, runs, notes, times, has_dates, ends } = find.dump;
        forms.extend((!forms.contains(&form)).then_some(form));
        whole.runs.extend(runs);
        whole.notes.extend(notes);
        whole.has_dates &= has_dates || times.is_empty();
        whole.times.extend(times);
        whole.ends.extend(ends);
    }
    groupscope_sorted::sort(&mut whole.times);
    whole.has_dates &= !whole.times.is_empty();
    whole.notes.extend(faults.iter().map(|(order, error)| {
        format!("Skipped the bytes on line {}: {}.", source.line_of(*order), error.cause)
    }));
    if let more @ 1.. = whole.notes.len().saturating_sub(MAX_NOTES) {
        whole.notes.truncate(MAX_NOTES);
        whole.notes.push(format!("Further notes left out: {more}."));
    }
    whole.form = if let [form] = forms[..] { form } else { "mixed" };
    if forms.len() > 1 {
        whole.notes.push(format!("The bytes come in several forms: {}.", forms.join(", ")));
    }
    Ok(whole)
}

/// Whether any bytes in the text look like Kafka's, or the text is little else than bytes.
pub(crate) fn holds_bytes(source: &Source) -> bool {
    let survey = Survey::of(source, None);
    let written = |text: &str| text.bytes().filter(u8::is_ascii_graphic).count();
    let spans = survey.finds.iter().flat_map(|find| &find.spans);
    let found: usize = spans.map(|span| written(&source.text[span.clone()])).sum();
    let meant_as_hex = source.text.lines().filter(|line| hex::opens_like_kafka(line));
    let is_little_else = |bytes: usize| bytes * 2 > written(&source.text);
    survey.has_kafka()
        || is_little_else(found + meant_as_hex.map(written).sum::<usize>())
        || !survey.faults.is_empty() && source.text.trim().lines().count() == 1
        || !survey.faults.is_empty() && source.text.contains("0x0010:")
        || NEAR_MISSES[..2].iter().any(|(sign, ..)| source.text.contains(sign))
}

fn near_miss(source: &Source) -> Option<ImportError> {
    NEAR_MISSES.iter().find_map(|&(sign, cause, help)| {
        Some(source.place(source.text.find(sign)?, ImportError::new(cause).with_help(help)))
    })
}

fn nothing_found(source: &Source) -> ImportError {
    match source.text.find(|it: char| !it.is_whitespace()) {
        None => ImportError::new("there are no bytes to decode"),
        Some(start) => source.place(start, ImportError::new("no bytes were found in this text")),
    }
    .with_help(form::HELP)
}
