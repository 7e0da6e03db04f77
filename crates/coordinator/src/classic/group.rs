//! A classic group's state, and the small steps that several requests share.

use groupscope_events::{GroupEvent, GroupState, Millis, Removal};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;
use groupscope_wire::consumer::{self, Subscription};

use super::join::refuse_join;
use super::member::{Member, Members};
use super::rebalance::InitialDelay;
use super::sync::refuse_sync;
use crate::context::Context;
use crate::offsets::Retention;
use crate::shard::GroupKey;
use crate::timers::{Timer, TimerSlot};

/// No group rests in [`GroupState::Dead`]: one that dies is dropped in the same step.
#[derive(Debug, Clone)]
pub(crate) struct ClassicGroup {
    pub(super) key: GroupKey,
    pub(super) state: GroupState,
    pub(super) state_since_ms: Millis,
    pub(super) generation: i32,
    pub(super) protocol_type: Option<String>,
    pub(super) protocol: Option<String>,
    pub(super) leader: Option<String>,
    pub(super) members: Members,
    /// What the consumers read when this generation began, if that is known.
    pub(super) subscribed_topics: Option<SortedSet<String>>,
    /// Ids that went out with MEMBER_ID_REQUIRED and have not come back.
    pub(super) pending_ids: SortedMap<String, TimerSlot>,
    /// Who has sent no SyncGroup in this generation.
    pub(super) unsynced_ids: SortedSet<String>,
    /// The deadline of the join phase, or of the sync phase after it.
    pub(super) phase_timer: TimerSlot,
    /// Present throughout a join phase that began in Empty.
    pub(super) initial_delay: Option<InitialDelay>,
    /// Someone was admitted during an initial delay, and no window has been added for it yet.
    pub(super) has_newcomer: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum ClassicTimer {
    Session { member_id: String },
    PendingId { member_id: String },
    JoinPhase,
    SyncPhase,
}

impl ClassicGroup {
    pub(crate) fn new(key: GroupKey, now_ms: Millis) -> Self {
        Self {
            key,
            state: GroupState::Empty,
            state_since_ms: now_ms,
            generation: 0,
            protocol_type: None,
            protocol: None,
            leader: None,
            members: Members::default(),
            subscribed_topics: None,
            pending_ids: SortedMap::new(),
            unsynced_ids: SortedSet::new(),
            phase_timer: TimerSlot::default(),
            initial_delay: None,
            has_newcomer: false,
        }
    }

    pub(crate) fn key(&self) -> &GroupKey {
        &self.key
    }

    pub(crate) fn generation(&self) -> i32 {
        self.generation
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state == GroupState::Empty
    }

    pub(crate) fn is_of_consumers(&self) -> bool {
        self.protocol_type.as_deref() == Some(consumer::PROTOCOL_TYPE)
    }

    /// Consumers whose subscriptions are not known may read any topic.
    pub(crate) fn may_read(&self, topic: &str) -> bool {
        let topics = self.subscribed_topics.as_ref();
        topics.map_or(self.is_of_consumers(), |topics| topics.contains(topic))
    }

    pub(crate) fn on_timer(&mut self, cx: &mut Context, timer: ClassicTimer) {
        match timer {
            ClassicTimer::Session { member_id } => self.expire_session(cx, &member_id),
            ClassicTimer::PendingId { member_id } => self.expire_pending_id(cx, &member_id),
            ClassicTimer::JoinPhase => self.on_join_deadline(cx),
            ClassicTimer::SyncPhase => self.on_sync_deadline(cx),
        }
    }

    /// Decides whether an OffsetCommit may go ahead. One from a member counts as a heartbeat.
    pub(crate) fn admit_commit(
        &mut self,
        cx: &mut Context,
        member_id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<(), ErrorCode> {
        if generation < 0 && self.is_empty() {
            return Ok(());
        }
        self.check_sender(member_id, instance_id, generation)?;
        if self.state == GroupState::CompletingRebalance {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        self.renew_session(cx, member_id);
        Ok(())
    }

    /// Which of the group's offsets may expire, and from when their age counts.
    pub(crate) fn retention(&self) -> Retention {
        match (self.protocol_type.as_deref(), self.state) {
            (None, _) => Retention::SinceCommit { in_use: SortedSet::new() },
            (_, GroupState::Empty) => Retention::SinceEmpty { empty_ms: self.state_since_ms },
            (Some(consumer::PROTOCOL_TYPE), GroupState::Stable) => self
                .subscribed_topics
                .clone()
                .map_or(Retention::KeepAll, |in_use| Retention::SinceCommit { in_use }),
            _ => Retention::KeepAll,
        }
    }

    /// Ends the group on this broker: stops its timers and answers whoever is parked.
    pub(crate) fn close(&mut self, cx: &mut Context, error: ErrorCode) {
        cx.timers.cancel(&mut self.phase_timer);
        self.pending_ids.values_mut().for_each(|timer| cx.timers.cancel(timer));
        for member_id in self.members.ids() {
            self.take_member(cx, &member_id, error);
        }
    }

    pub(super) fn check_sender(
        &self,
        member_id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<(), ErrorCode> {
        self.members.identify(member_id, instance_id)?;
        if generation != self.generation {
            return Err(ErrorCode::ILLEGAL_GENERATION);
        }
        Ok(())
    }

    pub(super) fn is_leader(&self, member_id: &str) -> bool {
        self.leader.as_deref() == Some(member_id)
    }

    pub(super) fn enter(&mut self, cx: &Context, state: GroupState) {
        self.state = state;
        self.state_since_ms = cx.now_ms;
    }

    pub(super) fn timer(&self, timer: ClassicTimer) -> Timer {
        Timer::Classic(self.key.clone(), timer)
    }

    /// Starts no rebalance: that is the caller's to decide.
    pub(super) fn remove_member(&mut self, cx: &mut Context, member_id: &str, why: Removal) {
        if self.take_member(cx, member_id, ErrorCode::UNKNOWN_MEMBER_ID).is_none() {
            return;
        }
        if self.is_leader(member_id) {
            self.leader = self.members.iter().next().map(|(id, _)| id.to_owned());
        }
        cx.emit(&self.key, GroupEvent::MemberRemoved { member_id: member_id.to_owned(), why });
    }

    /// Takes a member out of the set, stops its timer and refuses its parked requests.
    pub(super) fn take_member(
        &mut self,
        cx: &mut Context,
        member_id: &str,
        error: ErrorCode,
    ) -> Option<Member> {
        if let Some(caller) = self.members.replace_parked_join(member_id, None) {
            let is_forgotten = error == ErrorCode::UNKNOWN_MEMBER_ID;
            refuse_join(cx, caller, error, if is_forgotten { "" } else { member_id });
        }
        let mut member = self.members.remove(member_id)?;
        if let Some(caller) = member.parked_sync.take() {
            refuse_sync(cx, caller, error);
        }
        cx.timers.cancel(&mut member.session);
        Some(member)
    }

    /// Returns whether the id was pending.
    pub(super) fn drop_pending_id(&mut self, cx: &mut Context, member_id: &str) -> bool {
        let Some(mut timer) = self.pending_ids.remove(member_id) else { return false };
        cx.timers.cancel(&mut timer);
        cx.emit(&self.key, GroupEvent::PendingIdDropped { member_id: member_id.to_owned() });
        true
    }

    /// None for other protocol types, or if some member's subscription cannot be read.
    pub(super) fn read_subscriptions(&self) -> Option<SortedSet<String>> {
        let mut topics = self.is_of_consumers().then(SortedSet::new)?;
        for (_, member) in self.members.iter() {
            let mut metadata = member.metadata(self.protocol.as_deref()).to_vec();
            // Kafka reads version 0, whatever the bytes claim to be.
            metadata.get_mut(..2)?.fill(0);
            for topic in Subscription::decode(&metadata).ok()?.body.topics {
                topics.insert(topic);
            }
        }
        Some(topics)
    }
}
