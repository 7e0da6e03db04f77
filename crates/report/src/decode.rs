//! Decoded frames as JSON.

use groupscope_import::{Basis, Paste, PastedFrame, Reading};
use groupscope_wire::inspect::{Field, Inspection, Value};
use groupscope_wire::{ApiKey, Direction};
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub struct Document<'a> {
    form: &'a str,
    has_dates: bool,
    notes: &'a [String],
    frames: Frames<'a>,
}

/// Inspects each frame as it is written, so that only one frame's fields are held at a time.
struct Frames<'a> {
    paste: &'a Paste,
    explain: bool,
}

#[derive(Serialize)]
struct Frame<'a> {
    api: Option<String>,
    version: Option<i16>,
    direction: Option<&'static str>,
    correlation_id: Option<i32>,
    length: usize,
    line: Option<usize>,
    packet: Option<usize>,
    at_us: Option<u64>,
    connection: Option<usize>,
    source: Option<&'a str>,
    destination: Option<&'a str>,
    basis: &'static str,
    request: Option<usize>,
    alternatives: Vec<Alternative>,
    size_added: bool,
    problems: Vec<Problem<'a>>,
    diagnoses: Vec<String>,
    fields: Vec<Leaf>,
}

#[derive(Serialize)]
struct Alternative {
    api: Option<String>,
    version: Option<i16>,
    direction: Option<&'static str>,
}

#[derive(Serialize)]
struct Problem<'a> {
    offset: usize,
    path: &'a str,
    message: String,
}

#[derive(Serialize)]
pub(crate) struct Leaf {
    path: String,
    offset: usize,
    length: usize,
    value: serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'static str>,
    encoding: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<&'static str>,
}

impl<'a> Document<'a> {
    /// With `explain`, each field says what it is for.
    pub fn new(paste: &'a Paste, explain: bool) -> Self {
        let Paste { form, has_dates, notes, .. } = paste;
        Self { form, has_dates: *has_dates, notes, frames: Frames { paste, explain } }
    }
}

impl Serialize for Frames<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut sequence = serializer.serialize_seq(Some(self.paste.frames.len()))?;
        for frame in &self.paste.frames {
            sequence.serialize_element(&describe(
                self.paste,
                frame,
                &frame.inspect(),
                self.explain,
            ))?;
        }
        sequence.end()
    }
}

fn describe<'a>(
    paste: &Paste,
    frame: &'a PastedFrame,
    inspection: &'a Inspection,
    explain: bool,
) -> Frame<'a> {
    let (basis, request) = match frame.basis {
        Basis::Chosen => ("chosen", None),
        Basis::Header => ("header", None),
        Basis::Paired { request } => ("paired", Some(request)),
        Basis::Shape => ("shape", None),
        _ => ("closest", None),
    };
    let problems = inspection.problems.iter().map(|problem| Problem {
        offset: problem.offset,
        path: &problem.path,
        message: problem.flaw.to_string(),
    });
    let place = |wanted| (unit(paste) == Some(wanted)).then_some(frame.line_or_packet);
    Frame {
        api: inspection.api.map(|api| api.to_string()).or(alternative(frame.reading).api),
        version: inspection.version,
        direction: frame.reading.direction().map(Direction::name),
        correlation_id: inspection.correlation_id,
        length: frame.bytes.len(),
        line: place("line"),
        packet: place("packet"),
        at_us: frame.at_us,
        connection: frame.connection,
        source: frame.endpoints.as_ref().map(|ends| ends.0.as_str()),
        destination: frame.endpoints.as_ref().map(|ends| ends.1.as_str()),
        basis,
        request,
        alternatives: frame.alternatives.iter().copied().map(alternative).collect(),
        size_added: frame.size_was_added,
        problems: problems.collect(),
        diagnoses: frame.diagnoses(),
        fields: leaves(inspection, explain),
    }
}

fn alternative(reading: Reading) -> Alternative {
    let (api, version) = match reading {
        Reading::Response { api, version } => (Some(api.to_string()), Some(version)),
        Reading::Subscription | Reading::Assignment => (Some(reading.to_string()), None),
        Reading::StickyUserData => (Some("StickyUserData".to_owned()), None),
        _ => (None, None),
    };
    Alternative { api, version, direction: reading.direction().map(Direction::name) }
}

pub(crate) fn leaves(inspection: &Inspection, explain: bool) -> Vec<Leaf> {
    inspection.leaves().map(|(index, it)| leaf(inspection.path(index), it, explain)).collect()
}

fn leaf(path: String, field: &Field, explain: bool) -> Leaf {
    let (value, name) = match &field.value {
        Value::Null => (serde_json::Value::Null, None),
        &Value::Bool(value) => (value.into(), None),
        &Value::Integer(value) => (value.into(), None),
        Value::Error(code) => (code.0.into(), code.name()),
        Value::Api(api) => (api.0.into(), api.name()),
        Value::Text(text) => (text.as_str().into(), None),
        Value::Bytes(bytes) => (hex::encode(bytes).into(), None),
        other => (other.to_string().into(), None),
    };
    let Field { offset, length, encoding, .. } = *field;
    let explanation = explain.then_some(field.explanation);
    Leaf { path, offset, length, value, name, encoding, explanation }
}

/// What a frame's `line_or_packet` counts. A file of raw bytes has neither.
pub fn unit(paste: &Paste) -> Option<&'static str> {
    match paste.form {
        "raw" => None,
        "pcap" | "pcapng" => Some("packet"),
        _ => Some("line"),
    }
}

/// As `--as` takes it. The error says what may be written.
pub fn parse_reading(text: &str) -> Result<Reading, String> {
    let lower = text.to_ascii_lowercase();
    let (name, version) = lower.split_once(':').unwrap_or((&lower, ""));
    match (name, version) {
        ("request", "") => return Ok(Reading::Request),
        ("subscription", "") => return Ok(Reading::Subscription),
        ("assignment", "") => return Ok(Reading::Assignment),
        ("user-data", "") => return Ok(Reading::StickyUserData),
        _ => {}
    }
    let named = ApiKey::SUPPORTED.iter().find(|api| api.to_string().eq_ignore_ascii_case(name));
    let Some((api, versions)) = named.and_then(|&api| Some((api, api.versions()?))) else {
        let names: Vec<String> = ApiKey::SUPPORTED.iter().map(ApiKey::to_string).collect();
        return Err(format!(
            "choose request, subscription, assignment, user-data, or API:VERSION for a reply of {}",
            names.join(", ")
        ));
    };
    match version.trim_start_matches('v').parse() {
        Ok(version) if versions.contains(&version) => Ok(Reading::Response { api, version }),
        _ => Err(format!("write {api}:VERSION, with a version from 0 to {}", versions.end())),
    }
}
