//! What the heartbeats of a KIP-848 member show of it.
//!
//! Its frames name topics by id, so what it holds is read from the coordinator's events.

use groupscope_events::{MemberEvent, Partitions, Phase, Progress, Standing};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, ClientId, Consumer};
use groupscope_wire::consumer::PROTOCOL_TYPE;
use groupscope_wire::messages::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};
use groupscope_wire::{ErrorCode, Request};

use super::infer::{self, Offer, entering, unless_empty, without};
use super::{Caller, Recording};
use crate::address::Claim;

/// The epoch of a static member that will be back.
pub(super) const AWAY: i32 = -2;
const ASSIGNOR: &str = "group.remote.assignor";

impl Recording {
    /// A KIP-848 member makes its own id, and a new one says no more than a classic member's empty id.
    pub(crate) fn vet<'a>(&self, request: &Request, claim: Claim<'a>) -> Claim<'a> {
        let is_join =
            matches!(request, Request::ConsumerGroupHeartbeat(it) if it.member_epoch == 0);
        if !is_join || self.now().client_of(claim.member_id).is_some() {
            return claim;
        }
        // A live holder keeps its instance id, so whoever else names it is another process.
        let is_taken = |instance_id: &str| {
            self.roster.with_instance(instance_id).is_some_and(|holder| {
                let standing = self.now().standing_of(holder);
                self.is_on_the_line(holder)
                    && standing.is_some_and(|it| !it.is_classic && it.progress.epoch != AWAY)
            })
        };
        Claim { member_id: "", instance_id: claim.instance_id.filter(|id| !is_taken(id)) }
    }

    /// What a heartbeat says of its sender, if it says anything. A null field is an unchanged one.
    pub(super) fn offer_in(
        &self,
        beat: &ConsumerGroupHeartbeatRequest,
        caller: &Caller<'_>,
        client: ClientId,
    ) -> Option<Offer> {
        let (names, pattern) = (&beat.subscribed_topic_names, &beat.subscribed_topic_regex);
        let (topics, mut settings) = match (beat.member_epoch, self.running(client)) {
            (..=-1, _) => return None,
            (1.., _) if names.is_none() && pattern.is_none() => return None,
            (1.., Some(known)) => (known.topics.clone(), (*known.settings).clone()),
            _ => {
                let mut settings = bare_settings(beat.instance_id.as_deref());
                settings.insert("client.id".to_owned(), caller.client_id.to_owned());
                (Vec::new(), settings)
            }
        };
        for (key, value) in [(Consumer::PATTERN, pattern), (ASSIGNOR, &beat.server_assignor)] {
            match value.as_deref() {
                Some("") => drop(settings.remove(key)),
                Some(value) => drop(settings.insert(key.to_owned(), value.to_owned())),
                None => {}
            }
        }
        Some(Offer::new(names.clone().unwrap_or(topics), settings))
    }

    pub(super) fn infer_from_heartbeat_reply(
        &self,
        client: ClientId,
        reply: &ConsumerGroupHeartbeatResponse,
    ) -> Vec<MemberEvent> {
        let Some(consumer) = self.running(client) else { return Vec::new() };
        let progress = match (reply.error_code, self.now().standing_of(client)) {
            (ErrorCode::NONE, Some(standing)) if reply.member_epoch >= 0 => &standing.progress,
            (ErrorCode::NONE, _) => return Vec::new(),
            (code, _) if is_spurning(code) || consumer.phase == Phase::Joining => {
                return infer::ousted(consumer);
            }
            _ => return Vec::new(),
        };
        let mut events = Vec::new();
        if reply.assignment.is_some() {
            let partitions = without(&progress.assigned, &consumer.owned);
            if !partitions.is_empty() || consumer.phase == Phase::Joining {
                events.push(MemberEvent::Assigned { generation: reply.member_epoch, partitions });
            }
        }
        let phase = if progress.revoking.is_empty() { Phase::Stable } else { Phase::Revoking };
        events.extend(entering(consumer, phase));
        events
    }

    /// What the sender of the open step has let go of, if this progress is its own.
    pub(super) fn released_by(
        &self,
        member_id: &str,
        progress: &Progress,
    ) -> Option<(ClientId, MemberEvent)> {
        let client = self.trace.steps.last().filter(|_| self.is_step_open)?.client()?;
        let consumer = self.running(client).filter(|it| it.speaks_kip848())?;
        consumer.member_id.as_deref().filter(|id| *id == member_id && progress.epoch != AWAY)?;
        let has_dropped_all = self
            .trace
            .steps
            .last()?
            .changes
            .iter()
            .any(|change| matches!(change, Change::Member(_, MemberEvent::Revoked(_))));
        let released = without(&consumer.owned, &held(progress));
        Some((client, MemberEvent::Revoked(unless_empty(released).filter(|_| !has_dropped_all)?)))
    }
}

/// Joining and leaving both mean that it holds nothing.
pub(super) fn from_heartbeat(consumer: &Consumer, epoch: i32) -> Vec<MemberEvent> {
    let phase = match epoch {
        1.. => return Vec::new(),
        0 => Phase::Joining,
        _ => Phase::Unjoined,
    };
    let revoked = unless_empty(consumer.owned.clone()).map(MemberEvent::Revoked);
    revoked.into_iter().chain(entering(consumer, phase)).collect()
}

/// Whether the code tells a member that its id or its epoch is no good.
pub(super) fn is_spurning(code: ErrorCode) -> bool {
    matches!(
        code,
        ErrorCode::UNKNOWN_MEMBER_ID
            | ErrorCode::FENCED_INSTANCE_ID
            | ErrorCode::FENCED_MEMBER_EPOCH
    )
}

pub(super) fn bare_settings(instance_id: Option<&str>) -> SortedMap<String, String> {
    let mut settings = infer::bare_settings(PROTOCOL_TYPE, instance_id);
    settings.insert("group.protocol".to_owned(), "consumer".to_owned());
    settings
}

/// What is known of a member that has not been heard from.
pub(super) fn settings_of(standing: &Standing) -> SortedMap<String, String> {
    let instance_id = standing.instance_id.as_deref();
    if standing.is_classic {
        return infer::bare_settings(PROTOCOL_TYPE, instance_id);
    }
    let mut settings = bare_settings(instance_id);
    let pattern = standing.pattern.clone().filter(|pattern| !pattern.is_empty());
    settings.extend(pattern.map(|pattern| (Consumer::PATTERN.to_owned(), pattern)));
    settings
}

/// All that the member may still be reading.
pub(super) fn held(progress: &Progress) -> Partitions {
    let mut held = progress.assigned.clone();
    for (topic, numbers) in &progress.revoking {
        let all = held.entry(topic.clone()).or_default();
        all.extend(numbers);
        groupscope_sorted::sort(all);
    }
    if progress.epoch == AWAY { Partitions::new() } else { held }
}
