//! One row for each generation or group epoch: what set it off, and whom it waited for.

use groupscope_events::{
    ConsumerGroupEvent, GroupEvent, GroupState, LeaveReason, Millis, RejoinReason, Removal, Trigger,
};
use serde::Serialize;

use crate::{Gaps, Happening, Member, Snapshot, Step};

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rebalance {
    /// Under KIP-848, the group epoch.
    pub generation: i32,
    pub is_kip848: bool,
    /// The assignor. Under KIP-848 there is none for an epoch that never had targets of its own.
    pub protocol: Option<String>,
    /// `None` if the trace begins later.
    pub start: Option<Start>,
    /// When the join phase ended. KIP-848 has none, so there it is the start.
    pub joined_ms: Millis,
    /// When the group became Stable; `None` if another rebalance began first.
    pub completed_ms: Option<Millis>,
    /// Under KIP-848, when the epoch rose again or the group was replaced before it was Stable.
    pub overtaken_ms: Option<Millis>,
    /// The id of the last member that held up the join phase or, under KIP-848, reconciliation.
    pub waited_for: Option<String>,
    /// Whether that id was left behind by a process that had been replaced.
    pub waited_for_old_process: bool,
    pub members: Vec<String>,
    /// Partitions that went to a new owner in this generation.
    pub moved: u64,
    /// What an import does not show of it. The fields above are then not to be relied on.
    pub gaps: Gaps,
    /// How many members it had, where an import says so without listing them all.
    pub member_count: Option<usize>,
}

impl Rebalance {
    /// When the group stopped being busy with it; `None` while it runs.
    pub fn end_ms(&self) -> Option<Millis> {
        self.completed_ms.or(if self.is_kip848 { self.overtaken_ms } else { Some(self.joined_ms) })
    }

    /// Whether members are still on their way to its targets, which is so only under KIP-848.
    pub fn is_running(&self) -> bool {
        self.end_ms().is_none()
    }
}

/// How a rebalance began.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Start {
    pub step: usize,
    pub at_ms: Millis,
    pub cause: Cause,
    /// The id of the member behind the cause.
    pub trigger: Option<String>,
}

/// The first trigger of a rebalance, in the user's terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    MemberJoined,
    MemberLeft,
    SessionExpired,
    PollIntervalExceeded,
    SubscriptionChanged,
    PartitionsChanged,
    CooperativeSecondRound,
    /// A member joined again for a reason of its own, such as a lost reply.
    MemberRejoined,
    SyncTimedOut,
    GroupFull,
    StoreFailed,
    /// An operator or an admin tool took a member out.
    MemberEvicted,
    Forced,
    Unknown,
    /// A member was given a topic that it does not subscribe to.
    AssignmentRefused,
    /// Under KIP-848 it is the coordinator that sees a topic come, grow or go.
    #[serde(rename = "partitions_changed")]
    TopicsChanged,
    PatternsResolved,
    AssignorChanged,
    RevocationTimedOut,
    /// A classic member of a KIP-848 group was told to join again, and did not.
    JoinTimedOut,
    /// An import shows that a member is gone, and not why.
    MemberGone,
}

impl Cause {
    /// A clause such as "b joined", given the name of the member behind it.
    pub fn describe(self, who: &str) -> String {
        match self {
            Self::MemberJoined => format!("{who} joined"),
            Self::MemberLeft => format!("{who} left"),
            Self::SessionExpired => format!("{who}'s session expired"),
            Self::PollIntervalExceeded => format!("{who} missed its poll interval"),
            Self::SubscriptionChanged => format!("{who} changed its subscription"),
            Self::AssignmentRefused => format!("{who} refused its assignment"),
            Self::PartitionsChanged => format!("{who} saw new partitions"),
            Self::CooperativeSecondRound => format!("{who} freed partitions for others"),
            Self::MemberRejoined => format!("{who} joined again"),
            Self::SyncTimedOut => format!("{who} sent no SyncGroup"),
            Self::GroupFull => "the group is over its size limit".to_owned(),
            Self::StoreFailed => "the assignment could not be stored".to_owned(),
            Self::MemberEvicted => format!("{who} was evicted"),
            Self::Forced => "an operator forced it".to_owned(),
            Self::TopicsChanged => "the subscribed topics changed".to_owned(),
            Self::PatternsResolved => "a pattern's matches changed".to_owned(),
            Self::AssignorChanged => "another assignor won the vote".to_owned(),
            Self::RevocationTimedOut => format!("{who} did not revoke in time"),
            Self::JoinTimedOut => format!("{who} did not join again in time"),
            Self::MemberGone => format!("{who} dropped out"),
            Self::Unknown => "the cause is unknown".to_owned(),
        }
    }

    /// The broker sees only that a member left or joined again. Why it did is in the member's own
    /// events or, failing those, in the reason that its request gave.
    pub(crate) fn of(
        trigger: Trigger,
        member_id: Option<&str>,
        client_reason: Option<&str>,
        snapshot: &Snapshot,
    ) -> Self {
        let client = member_id.and_then(|id| snapshot.client_of(id));
        let consumer = client.and_then(|client| snapshot.consumers.get(&client));
        let says = |words| client_reason.is_some_and(|reason| reason.contains(words));
        match trigger {
            Trigger::MemberAdded | Trigger::StaticMemberReplaced => Self::MemberJoined,
            Trigger::MemberRemoved(Removal::Left) => match consumer.and_then(|c| c.leaving) {
                Some(LeaveReason::PollIntervalExceeded) => Self::PollIntervalExceeded,
                None if says("poll timeout") => Self::PollIntervalExceeded,
                None if says("by an admin") => Self::MemberEvicted,
                _ => Self::MemberLeft,
            },
            Trigger::MemberRemoved(Removal::SessionExpired | Removal::FirstJoinExpired) => {
                Self::SessionExpired
            }
            Trigger::MemberRemoved(Removal::MissedSync) => Self::SyncTimedOut,
            Trigger::MemberRemoved(Removal::GroupFull) | Trigger::OverSizeLimit => Self::GroupFull,
            Trigger::MemberRemoved(Removal::Evicted) => Self::MemberEvicted,
            Trigger::MemberRemoved(Removal::MissedRevocation) => Self::RevocationTimedOut,
            Trigger::MemberRemoved(Removal::MissedJoin) => Self::JoinTimedOut,
            Trigger::MemberRemoved(Removal::Unknown) => match consumer.and_then(|c| c.leaving) {
                Some(LeaveReason::PollIntervalExceeded) => Self::PollIntervalExceeded,
                _ => Self::MemberGone,
            },
            Trigger::SubscriptionChanged => Self::SubscriptionChanged,
            Trigger::TopicsChanged => Self::TopicsChanged,
            Trigger::PatternsResolved => Self::PatternsResolved,
            Trigger::AssignorChanged => Self::AssignorChanged,
            Trigger::Forced => Self::Forced,
            Trigger::StoreFailed => Self::StoreFailed,
            Trigger::LeaderRejoined | Trigger::ProtocolsChanged => {
                match consumer.and_then(|consumer| consumer.rejoining) {
                    Some(RejoinReason::SubscriptionChanged) => Self::SubscriptionChanged,
                    Some(RejoinReason::AssignmentRefused) => Self::AssignmentRefused,
                    Some(RejoinReason::PartitionsChanged) => Self::PartitionsChanged,
                    Some(RejoinReason::RevokedCooperatively) => Self::CooperativeSecondRound,
                    None if says("revoke partitions") => Self::CooperativeSecondRound,
                    None if says("subscription has changed") => Self::SubscriptionChanged,
                    None if says("cached metadata has changed") => Self::PartitionsChanged,
                    None if says("does not match the current subscription") => {
                        Self::AssignmentRefused
                    }
                    _ => Self::MemberRejoined,
                }
            }
            _ => Self::Unknown,
        }
    }
}

/// Collects rebalances from a group's events.
#[derive(Debug, Clone, Default)]
pub(crate) struct RebalanceLog {
    pub rebalances: Vec<Rebalance>,
    pub open: Option<Start>,
    pub emptyings: Vec<(i32, Start)>,
    /// Whom the rebalance was waiting for when the current step began.
    awaited: Option<String>,
}

impl RebalanceLog {
    pub(crate) fn begin_step(&mut self, step: &Step, before: &Snapshot) {
        if let Some(Happening::Resumed { .. }) = step.happening() {
            self.open = None;
        }
        let mut events = step.group_events(before.group);
        if before.is_kip848() {
            self.awaited = events.find_map(|event| match event {
                GroupEvent::MemberRemoved { member_id, .. } => {
                    let is_it = |member: &&Member| member.id == *member_id;
                    before.waiting_for().iter().any(is_it).then(|| member_id.clone())
                }
                GroupEvent::Consumer(ConsumerGroupEvent::Reconciled { member_id, .. }) => {
                    Some(member_id.clone())
                }
                _ => None,
            });
        } else if events.any(|event| matches!(event, GroupEvent::JoinCompleted { .. })) {
            let waiting = if self.open.is_some() { before.waiting_for() } else { Vec::new() };
            self.awaited = waiting.last().map(|member| member.id.clone());
        }
    }

    pub(crate) fn record(
        &mut self,
        step: usize,
        at_ms: Millis,
        event: &GroupEvent,
        now: &Snapshot,
    ) {
        match event {
            GroupEvent::RebalanceStarted { trigger, member_id, client_reason } => {
                let cause =
                    Cause::of(*trigger, member_id.as_deref(), client_reason.as_deref(), now);
                self.open.get_or_insert(Start { step, at_ms, cause, trigger: member_id.clone() });
            }
            GroupEvent::JoinCompleted { generation, protocol, members, .. } => {
                let start = self.open.take();
                if now.state == Some(GroupState::Empty) {
                    self.emptyings.extend(start.map(|start| (*generation, start)));
                    return;
                }
                self.rebalances.push(Rebalance {
                    generation: *generation,
                    is_kip848: false,
                    overtaken_ms: None,
                    protocol: protocol.clone(),
                    start,
                    joined_ms: at_ms,
                    completed_ms: None,
                    waited_for_old_process: self
                        .awaited
                        .as_ref()
                        .is_some_and(|id| now.is_superseded(id)),
                    waited_for: self.awaited.take(),
                    members: members.clone(),
                    moved: 0,
                    gaps: Gaps::default(),
                    member_count: None,
                });
            }
            GroupEvent::Stabilized { generation } => {
                if let Some(rebalance) = self.of_generation(*generation) {
                    rebalance.completed_ms = Some(at_ms);
                }
            }
            GroupEvent::Unloaded => self.open = None,
            GroupEvent::Created | GroupEvent::Loaded { .. } => self.overtake(at_ms, now),
            GroupEvent::Deleted => {
                self.open = None;
                self.overtake(at_ms, now);
            }
            GroupEvent::MemberReplaced { old_id, member_id, .. } => {
                let members = self.running().into_iter().flat_map(|it| &mut it.members);
                members.filter(|id| *id == old_id).for_each(|id| id.clone_from(member_id));
            }
            GroupEvent::Consumer(event) => self.record_epoch(step, at_ms, event, now),
            _ => {}
        }
    }

    /// One request can raise the epoch and settle the group, whose state then never changes.
    pub(crate) fn end_step(&mut self, at_ms: Millis, now: &Snapshot) {
        if matches!(now.state, Some(GroupState::Stable | GroupState::Empty))
            && let Some(rebalance) = self.stop_waiting(now)
        {
            rebalance.completed_ms = Some(at_ms);
        }
    }

    fn record_epoch(
        &mut self,
        step: usize,
        at_ms: Millis,
        event: &ConsumerGroupEvent,
        now: &Snapshot,
    ) {
        match event {
            ConsumerGroupEvent::EpochRaised { epoch, trigger, member_id } => {
                self.overtake(at_ms, now);
                let cause = Cause::of(*trigger, member_id.as_deref(), None, now);
                self.rebalances.push(Rebalance {
                    generation: *epoch,
                    is_kip848: true,
                    protocol: None,
                    start: Some(Start { step, at_ms, cause, trigger: member_id.clone() }),
                    joined_ms: at_ms,
                    completed_ms: None,
                    overtaken_ms: None,
                    waited_for: None,
                    waited_for_old_process: false,
                    members: now.members.iter().map(|member| member.id.clone()).collect(),
                    moved: 0,
                    gaps: Gaps::default(),
                    member_count: None,
                });
            }
            ConsumerGroupEvent::TargetComputed { assignor, .. } => {
                if let Some(rebalance) = self.running() {
                    rebalance.protocol = Some(assignor.clone()).filter(|it| !it.is_empty());
                }
            }
            ConsumerGroupEvent::Adopted { epoch, .. } => {
                (self.open, self.awaited) = (None, None);
                // A reload carries on where the group was, unless the rise was never stored.
                if self.running().is_some_and(|it| it.generation != *epoch) {
                    self.overtake(at_ms, now);
                }
            }
            ConsumerGroupEvent::Downgraded { .. } => self.overtake(at_ms, now),
            _ => {}
        }
    }

    /// Only a member's removal shows that an unfinished rebalance had been waiting for it.
    fn overtake(&mut self, at_ms: Millis, now: &Snapshot) {
        self.awaited.take_if(|id| now.members.iter().any(|member| member.id == *id));
        if let Some(rebalance) = self.stop_waiting(now) {
            rebalance.overtaken_ms = Some(at_ms);
        }
    }

    fn stop_waiting(&mut self, now: &Snapshot) -> Option<&mut Rebalance> {
        let awaited = self.awaited.take();
        let rebalance = self.running()?;
        rebalance.waited_for_old_process = awaited.as_ref().is_some_and(|id| now.is_superseded(id));
        rebalance.waited_for = awaited;
        Some(rebalance)
    }

    fn running(&mut self) -> Option<&mut Rebalance> {
        self.rebalances.last_mut().filter(|rebalance| rebalance.is_running())
    }

    pub(crate) fn of_generation(&mut self, generation: i32) -> Option<&mut Rebalance> {
        self.rebalances.iter_mut().rfind(|rebalance| rebalance.generation == generation)
    }
}
