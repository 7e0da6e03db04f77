//! The classic group protocol: JoinGroup, SyncGroup, Heartbeat and LeaveGroup.

mod embedded;
mod errors;
mod heartbeat;
mod join;
mod poll_loop;

use std::collections::VecDeque;

use groupscope_assign::Assignor;
use groupscope_events::{LeaveReason, MemberEvent, Millis, RejoinReason};
use groupscope_sorted::SortedSet;
use groupscope_wire::consumer::TopicPartitions;

use crate::Member;
use crate::client::Occasion;
use crate::discovery::PartitionCounts;
use crate::io::Turn;
use embedded::Subscriber;
pub(crate) use heartbeat::Heartbeats;
pub(crate) use poll_loop::{Chore, Scope};

pub(crate) const NO_GENERATION: i32 = -1;

/// A member's view of its place in the group.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) stage: Stage,
    pub(crate) member_id: String,
    pub(crate) generation: i32,
    /// The generation of its last JoinGroup reply, even if it has lost that since.
    last_generation: i32,
    /// Rises with each join and reset. A reply from an earlier round says nothing about this one.
    pub(crate) round: u64,
    /// What the poll loop has still to do, in order.
    pub(crate) chores: VecDeque<Chore>,
    pub(crate) departure: Option<LeaveReason>,
    /// As leader, all topics that the members want.
    pub(crate) led_topics: SortedSet<String>,
    rejoin: Option<RejoinReason>,
    occasion: Occasion,
    joined_topics: Vec<String>,
    /// The partition counts whose change makes this member rejoin.
    watched: PartitionCounts,
    assignor: Option<Assignor>,
    /// As leader, the members that it has yet to give partitions.
    unassigned: Vec<Subscriber>,
    /// As a leader that is told not to assign, the bytes that it would have given itself.
    expected_share: Option<Vec<u8>>,
    memories: Vec<Memory>,
    last_join_ms: Millis,
    next_join_ms: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Outside,
    Joining,
    /// Leading, and waiting for the metadata to assign from.
    Assigning,
    Syncing,
    Stable,
}

/// What an assignor recalls of the last assignment that it made for this member. It outlasts the
/// partitions themselves.
#[derive(Debug, Clone)]
struct Memory {
    assignor: Assignor,
    generation: i32,
    /// In the order that the leader wrote them.
    partitions: Vec<TopicPartitions>,
}

impl Default for Group {
    fn default() -> Self {
        Self {
            stage: Stage::Outside,
            member_id: String::new(),
            generation: NO_GENERATION,
            last_generation: NO_GENERATION,
            round: 0,
            chores: VecDeque::new(),
            departure: None,
            led_topics: SortedSet::new(),
            rejoin: None,
            occasion: Occasion::FirstJoin,
            joined_topics: Vec::new(),
            watched: PartitionCounts::new(),
            assignor: None,
            unassigned: Vec::new(),
            expected_share: None,
            memories: Vec::new(),
            last_join_ms: 0,
            next_join_ms: 0,
        }
    }
}

impl Group {
    /// Whatever it still owns counts as lost from here on.
    pub(crate) fn reset_generation(&mut self) {
        self.stage = Stage::Outside;
        self.generation = NO_GENERATION;
        self.round += 1;
        if self.departure.is_none() {
            self.chores.clear();
        }
    }

    fn reset_member(&mut self) {
        self.reset_generation();
        self.member_id.clear();
    }
}

impl Member {
    fn request_rejoin(&mut self, turn: &mut Turn, reason: RejoinReason, occasion: Occasion) {
        if self.is_classic() && self.group.departure.is_none() {
            self.group.occasion = occasion;
            if self.group.rejoin.replace(reason) != Some(reason) {
                turn.report(MemberEvent::Rejoining(reason));
            }
        }
    }

    fn decide_to_rejoin(&mut self, turn: &mut Turn, reason: RejoinReason) {
        self.request_rejoin(turn, reason, Occasion::Rejoin(reason));
    }
}
