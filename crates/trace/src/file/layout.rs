//! The JSON itself. Events and happenings are written as their own types declare.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use groupscope_events::{MemberEvent, Millis};
use groupscope_wire::{ApiKey, Direction, ErrorCode};
use serde::{Deserialize, Serialize};

use super::{Extent, FileError, MAX_FILE_BYTES, Saved};
use crate::trace::DirectionDef;
use crate::{Change, Client, ClientId, Fate, Happening, Message, Origin, Step, Stimulus, Trace};

const VERSION: u64 = 1;

/// A file or an update. They share one type so that the page needs one reader.
#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    format: String,
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// How many of the receiver's clients and steps come before these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Extent>,
    began_unix_ms: Option<u64>,
    is_trimmed: bool,
    is_observed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_untimed: bool,
    end_ms: Millis,
    groups: Vec<String>,
    clients: Vec<Client>,
    #[serde(skip_serializing)]
    steps: Vec<StoredStep>,
}

/// What every version begins with.
#[derive(Deserialize)]
struct Label {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredStep {
    at_ms: Millis,
    stimulus: StoredStimulus,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredStimulus {
    Message(StoredMessage),
    Broker(i32),
    Client(ClientId),
    Happening(Option<ClientId>, Box<Happening>),
}

/// Each `None` stands for the usual: no error, delivered, and sent at the step's own time.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMessage {
    client: ClientId,
    broker: i32,
    #[serde(with = "DirectionDef")]
    direction: Direction,
    api: i16,
    version: i16,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<i16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fate: Option<Fate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_ms: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl Document {
    pub(super) fn of(format: &str, Saved { trace, began_unix_ms, is_trimmed }: &Saved) -> Self {
        Self {
            format: format.to_owned(),
            version: VERSION,
            cursor: None,
            after: None,
            began_unix_ms: *began_unix_ms,
            is_trimmed: *is_trimmed,
            is_observed: trace.is_observed,
            origin: trace.origin,
            is_untimed: trace.is_untimed,
            end_ms: trace.end_ms,
            groups: trace.groups.clone(),
            clients: trace.clients.clone(),
            steps: trace.steps.iter().map(StoredStep::of).collect(),
        }
    }

    pub(super) fn write(&self) -> String {
        const HAS_STRING_KEYS: &str = "a trace has only string keys";
        let mut text = serde_json::to_string(self).expect(HAS_STRING_KEYS);
        // The steps go inside the closing brace, each on a line, so that errors and diffs name one.
        text.pop();
        text += ",\"steps\":[";
        for (index, step) in self.steps.iter().enumerate() {
            text += if index == 0 { "\n" } else { ",\n" };
            text += &serde_json::to_string(step).expect(HAS_STRING_KEYS);
        }
        text + "\n]}\n"
    }

    pub(super) fn read(format: &str, text: &str) -> Result<Self, FileError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(FileError(format!(
                "the file is over the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if !text.trim_start().starts_with('{') {
            return Err(FileError(
                "line 1: this is not a groupscope trace, which is JSON in UTF-8 and begins with `{`".to_owned(),
            ));
        }
        match serde_json::from_str::<Self>(text) {
            Ok(document) => {
                check_label(format, Some(&document.format), Some(document.version))?;
                Ok(document)
            }
            Err(error) => {
                // Another format or version is the better explanation of whatever did not fit.
                if let Ok(label) = serde_json::from_str::<Label>(text) {
                    check_label(format, label.format.as_deref(), label.version)?;
                }
                Err(explain(&error))
            }
        }
    }

    pub(super) fn into_saved(self) -> Result<Saved, FileError> {
        let Self { began_unix_ms, is_trimmed, is_observed, end_ms, groups, clients, .. } = self;
        let mut steps = Vec::with_capacity(self.steps.len());
        for stored in self.steps {
            steps.push(stored.into_step().map_err(|cause| FileError::at_step(steps.len(), cause))?);
        }
        let (origin, is_untimed) = (self.origin, self.is_untimed);
        let trace = Trace { groups, clients, steps, end_ms, is_observed, origin, is_untimed };
        Ok(Saved { trace, began_unix_ms, is_trimmed })
    }
}

fn check_label(
    expected: &str,
    format: Option<&str>,
    version: Option<u64>,
) -> Result<(), FileError> {
    Err(FileError(match version {
        _ if format != Some(expected) => {
            format!("format: this is not a groupscope trace, which has \"format\": \"{expected}\"")
        }
        Some(VERSION) => return Ok(()),
        Some(newer) if newer > VERSION => format!(
            "version: the trace is version {newer} and this groupscope reads version {VERSION}, so \
             it needs a newer groupscope"
        ),
        _ => format!("version: expected {VERSION}"),
    }))
}

fn explain(error: &serde_json::Error) -> FileError {
    // serde quotes what it found, which may be megabytes.
    const MAX_CHARS: usize = 300;
    let told = error.to_string();
    let cause = match error.is_eof() {
        true => "the file ends too soon",
        false => told.rsplit_once(" at line ").map_or(told.as_str(), |(cause, _)| cause),
    };
    let cause: String = cause.chars().filter(|it| !it.is_control()).take(MAX_CHARS).collect();
    FileError(format!("line {}, column {}: {cause}", error.line(), error.column()))
}

impl StoredStep {
    fn of(Step { at_ms, stimulus, changes }: &Step) -> Self {
        let stimulus = match stimulus {
            Stimulus::Message(message) => StoredStimulus::Message(StoredMessage {
                client: message.client,
                broker: message.broker,
                direction: message.direction,
                api: message.api.0,
                version: message.version,
                error: message.error.is_error().then_some(message.error.0),
                request: message.request,
                fate: Some(message.fate).filter(|fate| *fate != Fate::Delivered),
                sent_ms: Some(message.sent_ms).filter(|sent_ms| sent_ms != at_ms),
                base64: message.bytes.as_ref().map(|bytes| STANDARD.encode(bytes)),
            }),
            Stimulus::Broker(broker) => StoredStimulus::Broker(*broker),
            Stimulus::Client(client) => StoredStimulus::Client(*client),
            Stimulus::Happening(client, what) => StoredStimulus::Happening(*client, what.clone()),
        };
        // The simulator's model of reading is no part of the format.
        let is_kept = |it: &&Change| {
            !matches!(it, Change::Rates(_) | Change::Member(_, MemberEvent::Reading(_)))
        };
        Self { at_ms: *at_ms, stimulus, changes: changes.iter().filter(is_kept).cloned().collect() }
    }

    fn into_step(self) -> Result<Step, &'static str> {
        let stimulus = match self.stimulus {
            StoredStimulus::Message(stored) => {
                let bytes = stored.base64.map(|text| STANDARD.decode(text)).transpose();
                Stimulus::Message(Message {
                    client: stored.client,
                    broker: stored.broker,
                    direction: stored.direction,
                    api: ApiKey(stored.api),
                    version: stored.version,
                    error: stored.error.map_or(ErrorCode::NONE, ErrorCode),
                    request: stored.request,
                    fate: stored.fate.unwrap_or(Fate::Delivered),
                    sent_ms: stored.sent_ms.unwrap_or(self.at_ms),
                    bytes: bytes.map_err(|_| "the frame is not valid base64")?.map(Into::into),
                })
            }
            StoredStimulus::Broker(broker) => Stimulus::Broker(broker),
            StoredStimulus::Client(client) => Stimulus::Client(client),
            StoredStimulus::Happening(client, what) => Stimulus::Happening(client, what),
        };
        Ok(Step { at_ms: self.at_ms, stimulus, changes: self.changes })
    }
}
