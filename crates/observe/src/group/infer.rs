//! What a member's frames show of its phase, its partitions and its reasons.

use groupscope_events::{LeaveReason, MemberEvent, Partitions, Phase, RejoinReason};
use groupscope_sorted::SortedMap;
use groupscope_trace::file::MAX_PARTITIONS;
use groupscope_trace::{ClientId, Consumer};
use groupscope_wire::consumer::{Assignment, PROTOCOL_TYPE, Subscription, TopicPartitions};
use groupscope_wire::messages::{JoinGroupRequest, LeaveGroupRequest};
use groupscope_wire::{ErrorCode, Response};

use super::{Caller, Recording, epochs};
use crate::Surroundings;

/// What is kept of a subscription or an assignment. Kafka allows no longer topic name.
const MAX_TOPICS: usize = 10_000;
const MAX_TOPIC_BYTES: usize = 249;
const MAX_ASSIGNORS: usize = 16;

/// Words in the reasons that the Java client and franz-go give.
const REJOIN_REASONS: [(&str, RejoinReason); 6] = [
    ("does not match the current subscription", RejoinReason::AssignmentRefused),
    ("revoke partitions", RejoinReason::RevokedCooperatively),
    ("after revoking", RejoinReason::RevokedCooperatively),
    ("metadata has changed", RejoinReason::PartitionsChanged),
    ("new partitions", RejoinReason::PartitionsChanged),
    ("detected that partitions", RejoinReason::PartitionsChanged),
];
const LEAVE_REASONS: [(&str, LeaveReason); 3] = [
    ("poll timeout", LeaveReason::PollIntervalExceeded),
    ("being closed", LeaveReason::Closed),
    ("unsubscribed", LeaveReason::Unsubscribed),
];

/// What a JoinGroup or a ConsumerGroupHeartbeat says of its sender.
pub(super) struct Offer {
    pub topics: Vec<String>,
    pub settings: SortedMap<String, String>,
    /// What it still holds. An eager member holds nothing.
    kept: Partitions,
    reason: Option<RejoinReason>,
}

impl Offer {
    pub(super) fn new(mut topics: Vec<String>, settings: SortedMap<String, String>) -> Self {
        topics.retain(|topic| topic.len() <= MAX_TOPIC_BYTES);
        groupscope_sorted::sort(&mut topics);
        topics.dedup();
        topics.truncate(MAX_TOPICS);
        Self { topics, settings, kept: Partitions::new(), reason: None }
    }

    pub(super) fn read(
        join: &JoinGroupRequest,
        caller: &Caller<'_>,
        in_force: Option<&str>,
    ) -> Self {
        let protocol = join.protocols.iter().find(|it| Some(it.name.as_str()) == in_force);
        let protocol =
            protocol.or(join.protocols.first()).filter(|_| join.protocol_type == PROTOCOL_TYPE);
        let subscription = protocol.and_then(|it| Subscription::decode(&it.metadata).ok());
        let Subscription { topics, owned_partitions, .. } = subscription.unwrap_or_default().body;

        let assignors: Vec<&str> =
            join.protocols.iter().take(MAX_ASSIGNORS).map(|it| &*it.name).collect();
        let mut settings = bare_settings(&join.protocol_type, caller.claim.instance_id);
        let told = [
            ("client.id", caller.client_id.to_owned()),
            ("partition.assignment.strategy", assignors.join(",")),
            ("session.timeout.ms", join.session_timeout_ms.to_string()),
        ];
        settings.extend(told.map(|(key, value)| (key.to_owned(), value)));
        let reason = meaning(join.reason.as_deref(), &REJOIN_REASONS);
        Self { kept: tidy(owned_partitions), reason, ..Self::new(topics, settings) }
    }
}

pub(super) fn bare_settings(
    protocol_type: &str,
    instance_id: Option<&str>,
) -> SortedMap<String, String> {
    let mut settings =
        SortedMap::from([(Consumer::PROTOCOL_TYPE.to_owned(), protocol_type.to_owned())]);
    settings.extend(instance_id.map(|id| ("group.instance.id".to_owned(), id.to_owned())));
    settings
}

/// An `evident` reason is one that the server saw for itself.
pub(super) fn from_join(
    consumer: &Consumer,
    offer: &Offer,
    evident: Option<RejoinReason>,
) -> Vec<MemberEvent> {
    let reason = evident.or(offer.reason);
    let revoked = unless_empty(without(&consumer.owned, &offer.kept)).map(MemberEvent::Revoked);
    let events = reason.map(MemberEvent::Rejoining).into_iter().chain(revoked);
    events.chain(entering(consumer, Phase::Joining)).collect()
}

pub(super) fn from_leave(consumer: &Consumer, leave: &LeaveGroupRequest) -> Vec<MemberEvent> {
    let reason = meaning(leave.members.first().and_then(|it| it.reason.as_deref()), &LEAVE_REASONS);
    let revoked = unless_empty(consumer.owned.clone()).map(MemberEvent::Revoked);
    let events = reason.map(MemberEvent::Leaving).into_iter().chain(revoked);
    events.chain(entering(consumer, Phase::Unjoined)).collect()
}

/// The member is out of the group, and whatever it held is no longer its own.
pub(super) fn ousted(consumer: &Consumer) -> Vec<MemberEvent> {
    let lost = unless_empty(consumer.owned.clone()).map(MemberEvent::Lost);
    lost.into_iter().chain(entering(consumer, Phase::Unjoined)).collect()
}

/// The partitions in an assignment; none if it cannot be read.
pub fn assigned(bytes: &[u8]) -> Partitions {
    tidy(Assignment::decode(bytes).unwrap_or_default().body.assigned_partitions)
}

impl Recording {
    pub(super) fn infer_from_reply(
        &mut self,
        around: &dyn Surroundings,
        client: ClientId,
        reply: &Response,
        error: ErrorCode,
    ) -> Vec<MemberEvent> {
        let is_of_round = matches!(reply, Response::JoinGroup(_) | Response::SyncGroup(_));
        let is_heartbeat = matches!(reply, Response::Heartbeat(_));
        let is_rebalancing = error == ErrorCode::REBALANCE_IN_PROGRESS;
        let is_spurned = epochs::is_spurning(error);
        let person = &mut self.roster.people[client.0];
        person.is_spurned = is_spurned;
        person.is_redirected =
            matches!(error, ErrorCode::NOT_COORDINATOR | ErrorCode::COORDINATOR_NOT_AVAILABLE);
        let is_news = is_heartbeat
            && is_rebalancing
            && !std::mem::replace(&mut person.has_heard_of_rebalance, true);
        if let (Response::SyncGroup(sync), ErrorCode::NONE) = (reply, error) {
            return self.infer_from_assignment(around, client, &sync.assignment);
        }
        if let Response::ConsumerGroupHeartbeat(reply) = reply {
            return self.infer_from_heartbeat_reply(client, reply);
        }
        let Some(consumer) = self.running(client) else { return Vec::new() };
        let phase = match error {
            // Libraries differ on whether a refused commit ends a membership that still stands.
            _ if is_spurned && (is_of_round || is_heartbeat || !self.now().is_member(client)) => {
                return ousted(consumer);
            }
            _ if is_news && consumer.phase == Phase::Stable => {
                return vec![MemberEvent::Rejoining(RejoinReason::Error { code: error.0 })];
            }
            _ if !is_of_round => return Vec::new(),
            ErrorCode::NONE => Phase::Syncing,
            ErrorCode::MEMBER_ID_REQUIRED | ErrorCode::REBALANCE_IN_PROGRESS => Phase::Joining,
            _ => Phase::Unjoined,
        };
        entering(consumer, phase).into_iter().collect()
    }

    fn infer_from_assignment(
        &mut self,
        around: &dyn Surroundings,
        client: ClientId,
        bytes: &[u8],
    ) -> Vec<MemberEvent> {
        let is_readable = self.running(client).is_some_and(Consumer::shows_partitions);
        let share = if is_readable { assigned(bytes) } else { Partitions::new() };
        self.notice_topics(around, self.now_ms, share.keys());
        let Some(consumer) = self.running(client) else { return Vec::new() };
        let mut events = Vec::new();
        if let Some(revoked) = unless_empty(without(&consumer.owned, &share)) {
            events.push(MemberEvent::Revoked(revoked));
            // Only the cooperative protocol obliges a member to join again after revoking.
            let assignor = match self.now().is_kip848() {
                true => consumer.settings.get("partition.assignment.strategy"),
                false => self.now().protocol.as_ref(),
            };
            if assignor.is_some_and(|name| name.contains("cooperative")) {
                events.push(MemberEvent::Rejoining(RejoinReason::RevokedCooperatively));
            }
        }
        let partitions = without(&share, &consumer.owned);
        let own_epoch = self.now().standing_of(client).map(|it| it.progress.epoch);
        let generation = own_epoch.unwrap_or(self.now().generation);
        events.push(MemberEvent::Assigned { generation, partitions });
        events.extend(entering(consumer, Phase::Stable));
        events
    }
}

pub(super) fn entering(consumer: &Consumer, phase: Phase) -> Option<MemberEvent> {
    (consumer.phase != phase).then_some(MemberEvent::PhaseChanged(phase))
}

fn meaning<T: Copy>(reason: Option<&str>, meanings: &[(&str, T)]) -> Option<T> {
    let reason = reason?;
    meanings.iter().find(|(words, _)| reason.contains(words)).map(|(_, meaning)| *meaning)
}

/// In order and without repeats, and without what no cluster that a trace can show would have.
pub fn tidy(listed: Vec<TopicPartitions>) -> Partitions {
    let (mut partitions, mut room) = (Partitions::new(), MAX_PARTITIONS);
    for TopicPartitions { topic, partitions: mut numbers, .. } in
        listed.into_iter().take(MAX_TOPICS)
    {
        numbers.retain(|number| *number >= 0);
        numbers.truncate(room);
        room -= numbers.len();
        if topic.len() <= MAX_TOPIC_BYTES && !numbers.is_empty() {
            partitions.entry(topic).or_default().extend(numbers);
        }
    }
    for numbers in partitions.values_mut() {
        groupscope_sorted::sort(numbers);
        numbers.dedup();
    }
    partitions
}

pub fn without(all: &Partitions, some: &Partitions) -> Partitions {
    let rest = all.iter().map(|(topic, numbers)| {
        let is_left =
            |number: &&i32| some.get(topic).is_none_or(|it| it.binary_search(number).is_err());
        (topic.clone(), numbers.iter().filter(is_left).copied().collect::<Vec<_>>())
    });
    rest.filter(|(_, numbers)| !numbers.is_empty()).collect()
}

pub(super) fn unless_empty(partitions: Partitions) -> Option<Partitions> {
    Some(partitions).filter(|partitions| !partitions.is_empty())
}
