//! A consumer's own view of itself, which can lag the coordinator's.

use std::sync::Arc;

use groupscope_events::{LeaveReason, MemberEvent, Millis, Partitions, Phase, RejoinReason};
use groupscope_sorted::SortedMap;
use groupscope_wire::{ApiKey, ErrorCode, consumer};

use crate::{Happening, Message};

const GROUP_PROTOCOL: &str = "group.protocol";

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Consumer {
    pub library: String,
    pub topics: Vec<String>,
    pub settings: Arc<SortedMap<String, String>>,
    pub process: Process,
    pub phase: Phase,
    pub stalled: bool,
    pub cut_off: bool,
    /// Whether the server has no connection from it.
    pub disconnected: bool,
    /// What it believes it owns.
    pub owned: Partitions,
    /// The last id that this process was given.
    pub member_id: Option<String>,
    /// The request that the coordinator is holding for it.
    pub parked: Option<ApiKey>,
    /// Why it failed, or why its last attempt to join was refused.
    pub trouble: Option<String>,
    pub(crate) was_asked_to_stop: bool,
    pub(crate) rejoining: Option<RejoinReason>,
    pub(crate) leaving: Option<LeaveReason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Process {
    Running,
    Stopped,
    Killed,
    Failed,
}

impl Consumer {
    /// The setting that holds a real client's protocol type. It is empty until that is known.
    pub const PROTOCOL_TYPE: &str = "protocol.type";
    /// The setting that holds its regex subscription.
    #[doc(hidden)]
    pub const PATTERN: &str = "pattern";

    pub(crate) fn new(
        library: &str,
        topics: &[String],
        settings: &SortedMap<String, String>,
    ) -> Self {
        Self {
            library: library.to_owned(),
            topics: topics.to_vec(),
            settings: Arc::new(settings.clone()),
            process: Process::Running,
            phase: Phase::Discovering,
            stalled: false,
            cut_off: false,
            disconnected: false,
            owned: Partitions::new(),
            member_id: None,
            parked: None,
            trouble: None,
            was_asked_to_stop: false,
            rejoining: None,
            leaving: None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.process == Process::Running
    }

    /// Whether it is running and has not been asked to stop.
    pub fn takes_orders(&self) -> bool {
        self.is_running() && !self.was_asked_to_stop
    }

    /// Whether it can make progress on the partitions that it owns.
    pub fn is_reading(&self) -> bool {
        self.is_running() && !self.stalled && !self.cut_off && !self.disconnected
    }

    /// Whether its subscription and assignment are known to be topics and partitions.
    pub fn shows_partitions(&self) -> bool {
        self.settings.get(Self::PROTOCOL_TYPE).is_none_or(|kind| kind == consumer::PROTOCOL_TYPE)
    }

    /// Whether it sends ConsumerGroupHeartbeat. A KIP-848 group may have classic members too.
    pub fn speaks_kip848(&self) -> bool {
        self.settings.get(GROUP_PROTOCOL).is_some_and(|it| it.eq_ignore_ascii_case("consumer"))
    }

    pub fn setting_ms(&self, key: &str) -> Option<Millis> {
        const MAX_DIGITS: usize = 20;
        self.settings.get(key).filter(|value| value.len() <= MAX_DIGITS)?.parse().ok()
    }

    /// How long it may go without noticing new partitions.
    pub fn metadata_refresh_ms(&self) -> Option<Millis> {
        self.setting_ms("topic.metadata.refresh.interval.ms")
            .or_else(|| self.setting_ms("metadata.max.age.ms"))
    }

    pub fn instance_id(&self) -> Option<&str> {
        self.settings.get("group.instance.id").map(String::as_str).filter(|id| !id.is_empty())
    }

    /// One or two words for what it is doing.
    pub fn status(&self) -> &'static str {
        match (self.process, self.phase) {
            (Process::Killed, _) => "killed",
            (Process::Failed, _) => "failed",
            (Process::Stopped, _) => "stopped",
            _ if self.cut_off => "cut off",
            _ if self.disconnected => "disconnected",
            _ if self.stalled => "stalled",
            _ if self.trouble.is_some() => "refused",
            (_, Phase::Discovering) => "starting",
            (_, Phase::Revoking) => "revoking",
            (_, Phase::Joining) => "joining",
            (_, Phase::Syncing) => "syncing",
            (_, Phase::Stable) if !self.shows_partitions() => "active",
            (_, Phase::Stable) if self.owned.is_empty() => "idle",
            (_, Phase::Stable) => "reading",
            (_, Phase::Closing) => "closing",
            _ => "outside",
        }
    }

    pub(crate) fn unset(&mut self, key: &str) {
        if self.settings.contains_key(key) {
            Arc::make_mut(&mut self.settings).remove(key);
        }
    }

    pub(crate) fn receive(&mut self, reply: &Message) {
        // franz-go falls back to the classic protocol by itself.
        if reply.api == ApiKey::JOIN_GROUP && self.speaks_kip848() {
            self.unset(GROUP_PROTOCOL);
        }
        let was_parked = self.parked.take_if(|api| *api == reply.api).is_some();
        let may_join = matches!(reply.api, ApiKey::JOIN_GROUP | ApiKey::CONSUMER_GROUP_HEARTBEAT);
        if may_join && self.is_running() {
            let is_lasting = matches!(
                reply.error,
                ErrorCode::INCONSISTENT_GROUP_PROTOCOL
                    | ErrorCode::INVALID_SESSION_TIMEOUT
                    | ErrorCode::GROUP_MAX_SIZE_REACHED
                    | ErrorCode::FENCED_INSTANCE_ID
                    | ErrorCode::UNRELEASED_INSTANCE_ID
                    | ErrorCode::UNSUPPORTED_ASSIGNOR
                    | ErrorCode::GROUP_ID_NOT_FOUND
            );
            self.trouble = is_lasting.then(|| reply.error.to_string());
        }
        // A join that was answered on the spot started nothing, and must not be blamed for later.
        if reply.api == ApiKey::JOIN_GROUP && !was_parked && !reply.error.is_error() {
            self.rejoining = None;
        }
    }

    pub(crate) fn undergo(&mut self, happening: &Happening) {
        match happening {
            Happening::AskedToStop => self.was_asked_to_stop = true,
            Happening::Killed => self.end(Process::Killed),
            Happening::Stalled { .. } => self.stalled = true,
            Happening::PollResumed => self.stalled = false,
            Happening::CutOff { .. } => self.cut_off = true,
            Happening::Disconnected => self.disconnected = true,
            Happening::Reconnected => (self.cut_off, self.disconnected) = (false, false),
            Happening::Subscribed { topics } => self.topics.clone_from(topics),
            _ => {}
        }
    }

    fn end(&mut self, process: Process) {
        if self.is_running() {
            self.process = process;
        }
        self.owned.clear();
        self.stalled = false;
    }

    pub(crate) fn apply(&mut self, event: &MemberEvent) {
        match event {
            MemberEvent::PhaseChanged(phase) => {
                self.phase = *phase;
                if *phase == Phase::Closed {
                    self.end(Process::Stopped);
                }
            }
            MemberEvent::Failed { code, message } => {
                self.trouble =
                    Some(code.map_or_else(|| message.clone(), |code| ErrorCode(code).to_string()));
                self.end(Process::Failed);
            }
            // A reason of its own says more than the error that happened to prompt the join.
            MemberEvent::Rejoining(reason) if !self.rejoining.is_some_and(is_own_choice) => {
                self.rejoining = Some(*reason);
            }
            MemberEvent::Leaving(reason) => self.leaving = Some(*reason),
            MemberEvent::Revoked(gone) | MemberEvent::Lost(gone) => remove(&mut self.owned, gone),
            MemberEvent::Assigned { partitions, .. } => {
                self.rejoining.take_if(|reason| !is_own_choice(*reason));
                for (topic, added) in partitions.iter().filter(|(_, added)| !added.is_empty()) {
                    let owned = self.owned.entry(topic.clone()).or_default();
                    owned.extend(added);
                    groupscope_sorted::sort(owned);
                    owned.dedup();
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn remove(partitions: &mut Partitions, gone: &Partitions) {
    partitions.retain(|topic, kept| {
        if let Some(gone) = gone.get(topic) {
            kept.retain(|partition| gone.binary_search(partition).is_err());
        }
        !kept.is_empty()
    });
}

fn is_own_choice(reason: RejoinReason) -> bool {
    use RejoinReason::{
        AssignmentRefused, PartitionsChanged, RevokedCooperatively, SubscriptionChanged,
    };
    matches!(
        reason,
        SubscriptionChanged | PartitionsChanged | RevokedCooperatively | AssignmentRefused
    )
}
