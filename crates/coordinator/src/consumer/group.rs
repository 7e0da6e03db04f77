//! A KIP-848 group's state, its timers, and the small steps that several requests share.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, GroupState, Millis, Removal, Trigger};
use groupscope_sorted::SortedMap;
use groupscope_wire::{ErrorCode, Response};

use super::member::Member;
use super::members::Members;
use super::migration::Downgrade;
use super::patterns::Matches;
use super::stored::Journal;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::GroupKey;
use crate::timers::{Timer, TimerSlot};

/// Both the group epoch and the target epoch start here, so a first join gives epoch 2.
const FIRST_EPOCH: i32 = 1;

/// Whoever changes it calls [`Membership::settle`] afterwards.
#[derive(Debug, Clone)]
pub(crate) struct ConsumerGroup {
    pub(super) key: GroupKey,
    pub(super) epoch: i32,
    /// When the assignor last ran, unless the group has been empty since.
    pub(super) target_ms: Option<Millis>,
    pub(super) members: Members,
    /// Stands for the subscribed topics' ids and sizes, as they were when the epoch last rose.
    pub(super) topics_digest: u64,
    /// The cluster's revision when that digest was last found to hold.
    pub(super) topics_checked: Option<u64>,
    /// For this many more requests Kafka looks at all subscriptions afresh, whatever has changed.
    pub(super) reviews_due: u8,
    pub(super) matches: Matches,
    pub(super) journal: Journal,
    pub(super) downgrade: Option<Downgrade>,
    pub(super) reported_state: GroupState,
    /// By member id, then by [`Deadline`].
    deadlines: SortedMap<String, [TimerSlot; 4]>,
}

#[derive(Debug, Clone)]
pub(crate) enum ConsumerTimer {
    Member(String, Deadline),
    ResolvePatterns,
}

/// What a member is removed for missing. The last two are for classic members.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Deadline {
    Session,
    Revocation,
    Join,
    Sync,
}

impl ConsumerGroup {
    pub(super) fn new(key: GroupKey, journal: Journal) -> Self {
        let mut members = Members::default();
        members.set_target_epoch(FIRST_EPOCH);
        Self {
            key,
            epoch: FIRST_EPOCH,
            target_ms: None,
            members,
            topics_digest: 0,
            topics_checked: None,
            reviews_due: 1,
            matches: Matches::default(),
            journal,
            downgrade: None,
            reported_state: GroupState::Empty,
            deadlines: SortedMap::new(),
        }
    }

    pub(crate) fn key(&self) -> &GroupKey {
        &self.key
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn state(&self) -> GroupState {
        if self.is_empty() {
            GroupState::Empty
        } else if self.epoch > self.members.target_epoch() {
            GroupState::Assigning
        } else if self.members.are_reconciled() {
            GroupState::Stable
        } else {
            GroupState::Reconciling
        }
    }

    pub(super) fn on_timer(&mut self, cx: &mut Context, timer: ConsumerTimer) {
        let ConsumerTimer::Member(member_id, deadline) = timer else {
            return self.resolve_patterns(cx);
        };
        let why = match deadline {
            Deadline::Session => Removal::SessionExpired,
            Deadline::Revocation => Removal::MissedRevocation,
            Deadline::Join => Removal::MissedJoin,
            Deadline::Sync => Removal::MissedSync,
        };
        self.remove(cx, &[member_id], why);
    }

    /// The epoch rises once for all of them. Ids that are no members' are skipped.
    pub(crate) fn remove(&mut self, cx: &mut Context, member_ids: &[String], why: Removal) {
        let mut first_gone = None;
        for member_id in member_ids {
            if self.drop_member(cx, member_id, why) {
                first_gone.get_or_insert(member_id);
            }
        }
        let Some(member_id) = first_gone else { return };
        let trigger = Trigger::MemberRemoved(why);
        if self.may_downgrade(cx) {
            self.downgrade =
                Some(Downgrade { member_id: member_id.clone(), trigger: Some(trigger) });
            return;
        }
        self.raise_epoch(cx, trigger, Some(member_id));
        if self.is_empty() {
            self.finish_target(cx, self.assignor(cx.config), Vec::new());
            self.target_ms = None;
        }
    }

    pub(crate) fn force_rebalance(&mut self, cx: &mut Context) {
        if !self.is_empty() {
            self.raise_epoch(cx, Trigger::Forced, None);
        }
    }

    /// Ends the group on this broker: stops its timers and answers whoever waits for a write.
    pub(super) fn close(&mut self, cx: &mut Context, error: ErrorCode) {
        for slots in self.deadlines.values_mut() {
            slots.iter_mut().for_each(|slot| cx.timers.cancel(slot));
        }
        cx.timers.cancel(&mut self.matches.timer);
        self.journal.refuse_all(cx, error);
    }

    /// Raises no epoch. Returns whether there was such a member.
    pub(super) fn drop_member(&mut self, cx: &mut Context, member_id: &str, why: Removal) -> bool {
        let Some(member) = self.take_member(cx, member_id) else { return false };
        let pattern = member.profile.pattern.as_deref();
        self.members.seem_unlike = pattern.is_some() && !self.subscribe_alike();
        self.forget_if_unused(pattern);
        cx.emit(&self.key, GroupEvent::MemberRemoved { member_id: member_id.to_owned(), why });
        true
    }

    pub(super) fn take_member(&mut self, cx: &mut Context, member_id: &str) -> Option<Member> {
        for mut slot in self.deadlines.remove(member_id).unwrap_or_default() {
            cx.timers.cancel(&mut slot);
        }
        self.members.remove(member_id)
    }

    pub(super) fn raise_epoch(&mut self, cx: &mut Context, trigger: Trigger, member: Option<&str>) {
        self.epoch = self.epoch.saturating_add(1);
        self.topics_digest = self.digest_topics(cx.cluster);
        self.topics_checked = Some(cx.cluster.revision());
        self.journal.is_header_unstored = true;
        let member_id = member.map(str::to_owned);
        self.emit(cx, ConsumerGroupEvent::EpochRaised { epoch: self.epoch, trigger, member_id });
    }

    /// The reply goes out once all that the group has done so far is stored.
    pub(super) fn answer(&mut self, caller: Caller, reply: Response) {
        self.journal.waiting.push((caller, reply));
    }

    pub(super) fn emit(&self, cx: &mut Context, event: ConsumerGroupEvent) {
        cx.emit(&self.key, GroupEvent::Consumer(event));
    }

    pub(super) fn start(&mut self, cx: &mut Context, id: &str, kind: Deadline, wait_ms: Millis) {
        let timer = Timer::Consumer(self.key.clone(), ConsumerTimer::Member(id.to_owned(), kind));
        let due_ms = cx.after_ms(wait_ms);
        cx.timers.set(self.slot(id, kind), due_ms, timer);
    }

    pub(super) fn slot(&mut self, member_id: &str, kind: Deadline) -> &mut TimerSlot {
        &mut self.deadlines.entry(member_id.to_owned()).or_default()[kind as usize]
    }
}

impl Membership {
    /// Ends a change to a KIP-848 group: reports its state and stores it, or turns it classic.
    pub(crate) fn settle(&mut self, cx: &mut Context) {
        if matches!(self, Self::Consumer(_)) {
            super::deferred::settle(self, cx);
        }
    }

    pub(super) fn settle_consumer_group(&mut self, cx: &mut Context) {
        let Self::Consumer(group) = self else { return };
        if let Some(downgrade) = group.downgrade.take() {
            *self = Self::Classic(group.turn_classic(cx, downgrade));
            return;
        }
        group.members.seat_newcomers();
        if group.reported_state != group.state() {
            group.reported_state = group.state();
            group.emit(cx, ConsumerGroupEvent::StateChanged(group.reported_state));
        }
        group.store_if_idle(cx);
    }
}
