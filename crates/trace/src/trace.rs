//! The log itself: what happened, in order, with nothing derived.

use std::hash::Hasher;
use std::sync::Arc;

use groupscope_events::{ConsumerGroupEvent, Detail, GroupEvent, MemberEvent, Millis, Phase, Rate};
use groupscope_sorted::SortedMap;
use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::{
    ApiKey, Direction, ErrorCode, Request, RequestFrame, Response, ResponseFrame,
};
use serde::{Deserialize, Serialize};

use crate::Happening;

/// Any number of groups, their clients, and the steps that they took.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    pub groups: Vec<String>,
    pub clients: Vec<Client>,
    /// In time order.
    pub steps: Vec<Step>,
    /// How far the trace reaches, which may be past its last step.
    pub end_ms: Millis,
    /// Whether this is a server's view of real clients, in which all that is said of a client was
    /// worked out from its frames.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_observed: bool,
    /// What it was read from, if it shows only what that happened to hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Whether its source has no clock, so that its times give the order of steps and no more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_untimed: bool,
}

/// What an imported trace was read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// A capture or pasted bytes. What the coordinator did is worked out from its replies.
    Frames,
    /// Log lines. A step from a broker's line is a [`Stimulus::Broker`], and one from a client's a
    /// [`Stimulus::Client`], or a [`Message`] without bytes where it reports an error in a reply.
    Logs,
}

impl Trace {
    /// An empty trace, for an importer to fill.
    pub fn imported(origin: Origin) -> Self {
        Self { is_observed: true, origin: Some(origin), ..Self::default() }
    }

    pub fn name(&self, client: ClientId) -> &str {
        self.clients.get(client.0).map_or("an unknown client", |client| &client.name)
    }

    /// The last step at or before `at_ms`.
    pub fn step_at(&self, at_ms: Millis) -> usize {
        self.steps.partition_point(|step| step.at_ms <= at_ms).saturating_sub(1)
    }

    /// Sixteen hex digits that cover every step and byte, and are the same on every platform.
    pub fn hash(&self) -> String {
        let mut sink = HashSink(fnv::FnvHasher::default());
        serde_json::to_writer(&mut sink, self).expect("a trace has only string keys");
        format!("{:016x}", sink.0.finish())
    }
}

/// A position in [`Trace::groups`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupId(pub usize);

/// A position in [`Trace::clients`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClientId(pub usize);

/// A consumer, across all its restarts and member ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Client {
    pub name: String,
    /// `None` for a client that never names a group, such as an admin tool.
    pub group: Option<GroupId>,
}

impl Client {
    pub fn new(name: impl Into<String>, group: Option<GroupId>) -> Self {
        Self { name: name.into(), group }
    }
}

/// One stimulus and the changes that it caused.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub at_ms: Millis,
    pub stimulus: Stimulus,
    pub changes: Vec<Change>,
}

impl Step {
    pub fn new(at_ms: Millis, stimulus: Stimulus) -> Self {
        Self { at_ms, stimulus, changes: Vec::new() }
    }

    pub fn message(&self) -> Option<&Message> {
        match &self.stimulus {
            Stimulus::Message(message) => Some(message),
            _ => None,
        }
    }

    /// The client that the step is about, if it is about one.
    pub fn client(&self) -> Option<ClientId> {
        match &self.stimulus {
            Stimulus::Message(message) => Some(message.client),
            Stimulus::Client(client) | Stimulus::Happening(Some(client), _) => Some(*client),
            Stimulus::Broker(_) | Stimulus::Happening(None, _) => None,
        }
    }

    pub fn happening(&self) -> Option<&Happening> {
        match &self.stimulus {
            Stimulus::Happening(_, happening) => Some(happening),
            _ => None,
        }
    }

    pub(crate) fn may_change_wanted_topics(&self) -> bool {
        matches!(self.stimulus, Stimulus::Happening(..))
            || self.changes.iter().any(|change| {
                matches!(
                    change,
                    Change::Group(_, GroupEvent::MemberRemoved { .. } | GroupEvent::Loaded { .. })
                        | Change::Group(
                            _,
                            GroupEvent::Consumer(
                                ConsumerGroupEvent::Adopted { .. }
                                    | ConsumerGroupEvent::PatternResolved { .. }
                                    | ConsumerGroupEvent::Subscribed { pattern: Some(_), .. }
                            )
                        )
                        | Change::Member(_, MemberEvent::PhaseChanged(Phase::Closed))
                )
            })
    }

    /// Whether this event of the step gives its group a generation with members, or a new epoch.
    #[doc(hidden)]
    pub fn makes_a_rebalance(&self, event: &GroupEvent) -> bool {
        match event {
            GroupEvent::JoinCompleted { generation, members, .. } => {
                self.leaves_members(*generation, members)
            }
            _ => matches!(event, GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { .. })),
        }
    }

    /// Whether a join phase that ends in this step leaves members, which a log may not name.
    pub(crate) fn leaves_members(&self, of: i32, listed: &[String]) -> bool {
        let has_others = |change: &Change| {
            matches!(
                change,
                Change::Group(_, GroupEvent::Shown { generation, detail: Detail::SomeMembers { count } })
                    if *generation == of && *count != Some(0)
            )
        };
        !listed.is_empty() || self.changes.iter().any(has_others)
    }

    pub(crate) fn group_events(&self, of: GroupId) -> impl Iterator<Item = &GroupEvent> {
        self.changes.iter().filter_map(move |change| match change {
            Change::Group(group, event) if *group == of => Some(event),
            _ => None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stimulus {
    /// A frame, at the moment when its receiver handled it or it went astray.
    Message(Message),
    /// A broker acted on its own: a timer fired, or a write or a load finished.
    Broker(i32),
    /// A client acted on its own.
    Client(ClientId),
    /// Something from outside the protocol happened to a client, or to the cluster.
    Happening(Option<ClientId>, Box<Happening>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    Group(GroupId, GroupEvent),
    Member(ClientId, MemberEvent),
    /// How fast each partition of these topics fills. Only a trace that has this follows records.
    /// Trace files leave it out.
    #[serde(skip_deserializing)]
    Rates(SortedMap<String, Rate>),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Message {
    pub client: ClientId,
    pub broker: i32,
    #[serde(with = "DirectionDef")]
    pub direction: Direction,
    #[serde(with = "ApiKeyDef")]
    pub api: ApiKey,
    pub version: i16,
    /// A reply's first error.
    #[serde(with = "ErrorCodeDef")]
    pub error: ErrorCode,
    /// For a reply, the step of its request, if the trace has it.
    pub request: Option<usize>,
    pub fate: Fate,
    /// Earlier than its step, by however long it travelled and queued.
    pub sent_ms: Millis,
    /// The whole frame. A trace read from a log has none.
    pub bytes: Option<Arc<[u8]>>,
}

impl Message {
    /// A request that was delivered, without its bytes.
    pub fn new(client: ClientId, broker: i32, api: ApiKey, version: i16, sent_ms: Millis) -> Self {
        Self {
            client,
            broker,
            direction: Direction::Request,
            api,
            version,
            error: ErrorCode::NONE,
            request: None,
            fate: Fate::Delivered,
            sent_ms,
            bytes: None,
        }
    }

    /// The reply to this request, which is the trace's step `step`.
    pub fn reply(&self, step: usize, error: ErrorCode, sent_ms: Millis) -> Self {
        let blank = Self::new(self.client, self.broker, self.api, self.version, sent_ms);
        Self { direction: Direction::Response, error, request: Some(step), ..blank }
    }

    pub fn inspect(&self) -> Option<Inspection> {
        let bytes = self.bytes.as_deref()?;
        Some(match self.direction {
            Direction::Request => inspect::request(bytes, Context::default()),
            Direction::Response => {
                inspect::response(bytes, self.api, self.version, Context::default())
            }
        })
    }

    pub(crate) fn request_body(&self) -> Option<Request> {
        let bytes = self.bytes.as_deref().filter(|_| self.direction == Direction::Request)?;
        RequestFrame::decode(bytes).ok().map(|frame| frame.body)
    }

    pub(crate) fn response_body(&self) -> Option<Response> {
        let bytes = self.bytes.as_deref().filter(|_| self.direction == Direction::Response)?;
        ResponseFrame::decode(bytes, self.api, self.version).ok().map(|frame| frame.body)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    Delivered,
    /// Stuck behind a cut network. It appears again if it is ever delivered.
    Held,
    /// Its connection had closed.
    Dropped,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Direction", rename_all = "snake_case")]
pub(crate) enum DirectionDef {
    Request,
    Response,
}

#[derive(Serialize)]
#[serde(remote = "ApiKey")]
struct ApiKeyDef(i16);

#[derive(Serialize)]
#[serde(remote = "ErrorCode")]
struct ErrorCodeDef(i16);

struct HashSink(fnv::FnvHasher);

impl std::io::Write for HashSink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
