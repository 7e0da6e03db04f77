//! How well bytes fit a reading.

use groupscope_wire::ApiKey;
use groupscope_wire::consumer::LATEST_VERSION;
use groupscope_wire::inspect::{Context, Field, Inspection, Name, Value};

use crate::Reading;
use crate::frame::{i16_at, i32_at};

/// The fields that may be labelled in search of readings, which bounds the time for any paste.
const SEARCH_BUDGET_FIELDS: usize = 4_000_000;
/// What starting a trial costs, in fields.
const TRIAL_COST_FIELDS: usize = 8;
/// Above any API's or blob's version for years to come.
const MAX_LIKELY_VERSION: i16 = 32;
const MAX_LIKELY_PAUSE_MS: i64 = 3_600_000;

/// Where replies of several APIs fit, the earlier here is taken.
const LIKELIEST_APIS: [ApiKey; 3] = [ApiKey::JOIN_GROUP, ApiKey::HEARTBEAT, ApiKey::SYNC_GROUP];

/// Tries readings on bytes.
pub(crate) struct Judge {
    /// The only reading to consider, if the user chose one.
    pub chosen: Option<Reading>,
    /// The last reading that a search found, which is all that is tried once the budget is spent.
    latest: Option<Reading>,
    fields_left: usize,
}

/// A reading, and whether a size prefix has to be added for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Candidate {
    pub reading: Reading,
    pub lacks_size: bool,
}

/// Greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fit {
    /// Every byte was read, and every value is one that Kafka might send.
    pub is_whole: bool,
    /// Bytes read as names, which a wrong reading seldom finds.
    pub text_bytes: usize,
    /// Bytes of the input read before the first unlikely value.
    read_bytes: usize,
}

impl Judge {
    pub(crate) fn new(chosen: Option<Reading>) -> Self {
        Self { chosen, latest: None, fields_left: SEARCH_BUDGET_FIELDS }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.fields_left == 0
    }

    /// The candidates that fit best, likeliest first. `lacks_size` lists the cases to try.
    pub(crate) fn search(&mut self, bytes: &[u8], lacks_size: &[bool]) -> (Fit, Vec<Candidate>) {
        let mut best = (Fit::default(), Vec::new());
        for &lacks_size in lacks_size {
            let sized = lacks_size.then(|| with_size(bytes));
            for reading in self.readings() {
                let is_frame = reading.direction().is_some();
                if !is_frame && !lacks_size || self.is_spent() && !self.is_favourite(reading) {
                    continue;
                }
                let sized = sized.as_deref().filter(|_| is_frame);
                let inspection = reading.inspect(sized.unwrap_or(bytes), Context::default());
                let cost = inspection.fields.len() + TRIAL_COST_FIELDS + bytes.len() / 256;
                if self.chosen.is_none() {
                    self.fields_left = self.fields_left.saturating_sub(cost);
                }
                let mut fit = Fit::of(reading, &inspection);
                fit.read_bytes = fit.read_bytes.saturating_sub(sized.map_or(0, |_| 4));
                if fit > best.0 {
                    best = (fit, Vec::new());
                }
                if fit == best.0 {
                    let place =
                        if is_usual_assignment(reading, &inspection) { 0 } else { best.1.len() };
                    best.1.insert(place, Candidate { reading, lacks_size: sized.is_some() });
                }
            }
        }
        if best.0.is_whole {
            self.latest = best.1.first().map(|candidate| candidate.reading);
        }
        best
    }

    fn is_favourite(&self, reading: Reading) -> bool {
        self.chosen.or(self.latest) == Some(reading)
    }

    fn readings(&self) -> Vec<Reading> {
        if self.chosen.is_some() || self.is_spent() {
            return Vec::from_iter(self.chosen.or(self.latest));
        }
        let mut readings = vec![Reading::Request, Reading::Subscription, Reading::Assignment];
        let others = ApiKey::SUPPORTED.iter().filter(|api| !LIKELIEST_APIS.contains(api));
        for &api in LIKELIEST_APIS.iter().chain(others) {
            let newest_first = api.versions().into_iter().flatten().rev();
            readings.extend(newest_first.map(|version| Reading::Response { api, version }));
        }
        readings.push(Reading::StickyUserData);
        readings
    }
}

impl Candidate {
    pub(crate) fn bytes(self, piece: &[u8]) -> Vec<u8> {
        if self.lacks_size { with_size(piece) } else { piece.to_vec() }
    }

    pub(crate) fn fits_whole(self, piece: &[u8]) -> bool {
        let inspection = self.reading.inspect(&self.bytes(piece), Context::default());
        Fit::of(self.reading, &inspection).is_whole
    }
}

impl Fit {
    fn of(reading: Reading, inspection: &Inspection) -> Self {
        // A member's own bytes can be faulty inside a frame that is sound.
        let in_blob = |path: &str| path.contains("metadata.") || path.contains("assignment.");
        let is_whole = inspection.problems.iter().all(|problem| in_blob(&problem.path));
        let is_whole =
            is_whole && (reading != Reading::StickyUserData || is_usual_sticky(inspection));
        let mut fit = Self { is_whole, ..Self::default() };
        // An ApiVersions refusal is read as version 0 whatever is asked for.
        if matches!(reading, Reading::Response { version, .. } if inspection.version != Some(version))
        {
            return Self::default();
        }
        for (_, field) in inspection.leaves() {
            if !is_likely(field, inspection) {
                if let Some(text_bytes) = text_in_cut_field(field) {
                    fit.text_bytes += text_bytes;
                    fit.read_bytes = field.span().end;
                }
                return Self { is_whole: false, ..fit };
            }
            fit.read_bytes = field.span().end;
            if let Value::Text(text) = &field.value {
                fit.text_bytes += text.len();
            }
        }
        fit
    }
}

fn is_likely(field: &Field, inspection: &Inspection) -> bool {
    match (field.name, &field.value) {
        (_, Value::Text(text)) => !text.contains(|it: char| it.is_control() || it == '\u{fffd}'),
        (_, Value::Error(code)) => code.name().is_some(),
        (Name::Field("request_api_key"), Value::Api(api)) => api.versions().is_some(),
        (Name::Field("throttle_time_ms" | "heartbeat_interval_ms"), Value::Integer(ms)) => {
            (0..=MAX_LIKELY_PAUSE_MS).contains(ms)
        }
        (Name::Field("port"), Value::Integer(port)) => (-1..=0xffff).contains(port),
        _ if field.depth > 0 => true,
        (Name::Field("version"), &Value::Integer(version)) => version <= MAX_LIKELY_VERSION.into(),
        (Name::Field("extra"), _) => inspection.version > Some(LATEST_VERSION),
        (name, _) => name != Name::Field("unread"),
    }
}

/// If these unread bytes may be a name or a number that was cut short, how many of them are text.
fn text_in_cut_field(field: &Field) -> Option<usize> {
    match &field.value {
        Value::Bytes(bytes) if bytes.iter().skip(2).all(u8::is_ascii_graphic) => {
            Some(bytes.len().saturating_sub(2))
        }
        Value::Bytes(bytes) if bytes.len() < 4 => Some(0),
        _ => None,
    }
}

/// The same bytes can be a subscription and an assignment. The assignment is the likelier, unless
/// it lists a topic without partitions.
fn is_usual_assignment(reading: Reading, inspection: &Inspection) -> bool {
    let is_empty_list = |field: &Field| field.value == Value::Array(Some(0));
    reading == Reading::Assignment
        && inspection.problems.is_empty()
        && !inspection.fields.iter().any(is_empty_list)
}

/// Without a name in it, sticky data is only zeros and a number, which many short replies are too.
fn is_usual_sticky(inspection: &Inspection) -> bool {
    let has_name = |field: &Field| matches!(&field.value, Value::Text(text) if !text.is_empty());
    matches!(inspection.fields[..], [Field { value: Value::Integer(-1..=0xffff), .. }])
        || inspection.fields.iter().any(has_name)
}

/// Whether `bytes`, which follow any size prefix, open with the header of a request of any API
/// from a client that has a name.
pub(crate) fn has_request_header(bytes: &[u8]) -> bool {
    let check = || {
        let name_length = usize::try_from(i16_at(bytes, 8)?).ok()?;
        let name = &bytes[10..bytes.len().min(10 + name_length)];
        let is_header = (0..=MAX_LIKELY_VERSION).contains(&i16_at(bytes, 2)?)
            && i32_at(bytes, 4)? >= 0
            && (1..=255).contains(&name_length)
            && !name.is_empty()
            && name.iter().all(|byte| (b' '..=b'~').contains(byte));
        ApiKey(i16_at(bytes, 0).filter(|_| is_header)?).name()
    };
    check().is_some()
}

fn with_size(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as i32).to_be_bytes(), bytes].concat()
}
