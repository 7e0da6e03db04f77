//! A KIP-848 group to and from its records: one for the group, and one for each member.
//!
//! A group has one write under way at a time, which holds all that has changed since the last one
//! that succeeded. So the store always has the group as it once was, whichever writes fail.

use groupscope_events::{Adoption, ConsumerGroupEvent, Millis};
use groupscope_sorted::SortedSet;
use groupscope_wire::messages::{
    ConsumerGroupHeartbeatResponse, HeartbeatResponse, JoinGroupResponse, LeaveGroupResponse,
    SyncGroupResponse,
};
use groupscope_wire::{ErrorCode, Response};
use serde::{Deserialize, Serialize};

use super::ConsumerGroup;
use super::group::Deadline;
use super::member::{AWAY, Member, Stage};
use crate::Record;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::record::Entry;
use crate::shard::GroupKey;
use crate::writes::Sequel;

/// Tells a group from earlier ones of its name, whose members' tombstones may not have been stored.
type Incarnation = (Millis, u64);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredConsumerGroup {
    incarnation: Incarnation,
    epoch: i32,
    target_epoch: i32,
    target_ms: Option<Millis>,
    topics_digest: u64,
    patterns: Vec<(String, Vec<String>)>,
    patterns_ms: Millis,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredConsumer {
    incarnation: Incarnation,
    member: Member,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Journal {
    incarnation: Incarnation,
    pub(super) is_header_unstored: bool,
    /// What the last write failed to store. It goes along with the next.
    failed_ids: Option<SortedSet<String>>,
    writes_under_way: usize,
    /// Replies that wait for the next write.
    pub(super) waiting: Vec<(Caller, Response)>,
}

/// A write under way, with the replies that wait for it.
#[derive(Debug, Clone)]
pub(crate) struct ConsumerWrite {
    incarnation: Incarnation,
    member_ids: SortedSet<String>,
    replies: Vec<(Caller, Response)>,
}

impl Journal {
    pub(super) fn new(cx: &Context) -> Self {
        let incarnation = (cx.now_ms, cx.writes.started_count());
        Self { incarnation, is_header_unstored: true, ..Self::default() }
    }

    pub(super) fn refuse_all(&mut self, cx: &mut Context, error: ErrorCode) {
        answer(cx, std::mem::take(&mut self.waiting), Err(error));
    }
}

impl ConsumerWrite {
    pub(super) fn finish(
        self,
        cx: &mut Context,
        membership: Option<&mut Membership>,
        outcome: Result<(), ErrorCode>,
    ) {
        answer(cx, self.replies, outcome);
        let Some(Membership::Consumer(group)) = membership else { return };
        if group.journal.incarnation == self.incarnation {
            group.journal.writes_under_way -= 1;
            if outcome.is_err() {
                group.journal.failed_ids.get_or_insert_default().extend(self.member_ids);
            }
            group.store_if_idle(cx);
        }
    }
}

impl StoredConsumer {
    /// Near what its three records take in Kafka.
    pub(crate) fn size_bytes(&self) -> usize {
        self.member.profile.size_bytes() + self.member.holdings_bytes()
    }
}

impl ConsumerGroup {
    pub(super) fn store_if_idle(&mut self, cx: &mut Context) {
        if self.journal.writes_under_way == 0 {
            self.store(cx);
        }
    }

    /// After a failure, it takes a new change or a waiting reply to try again.
    pub(crate) fn store(&mut self, cx: &mut Context) {
        let journal = &mut self.journal;
        let is_retry = journal.failed_ids.is_some();
        if !journal.is_header_unstored && self.members.unstored_ids.is_empty() {
            if !is_retry {
                return answer(cx, std::mem::take(&mut journal.waiting), Ok(()));
            } else if journal.waiting.is_empty() {
                return;
            }
        }
        let mut records = Vec::new();
        if std::mem::take(&mut journal.is_header_unstored) || is_retry {
            records.push(self.header());
        }
        let member_ids = self.take_unstored_ids();
        records.extend(member_ids.iter().map(|id| self.member_record(id)));
        self.journal.writes_under_way += 1;
        self.write(cx, records, member_ids);
    }

    /// Stores the classic group that takes this one's place. The members must have been removed.
    pub(super) fn store_successor(&mut self, cx: &mut Context, successor: Record) {
        let mut records = self.member_tombstones();
        records.push(successor);
        self.write(cx, records, SortedSet::new());
    }

    /// For the departed whose records may still be in the store.
    pub(crate) fn member_tombstones(&self) -> Vec<Record> {
        let failed = self.journal.failed_ids.iter().flatten();
        let ids = self.members.unstored_ids.iter().chain(failed);
        ids.map(|id| Record::consumer_tombstone(&self.key.id, id)).collect()
    }

    /// Nothing runs until [`resume`](Self::resume).
    pub(super) fn restore(key: GroupKey, stored: StoredConsumerGroup) -> Self {
        let journal = Journal { incarnation: stored.incarnation, ..Journal::default() };
        let mut group = Self::new(key, journal);
        group.epoch = stored.epoch;
        group.members.set_target_epoch(stored.target_epoch);
        group.target_ms = stored.target_ms;
        group.topics_digest = stored.topics_digest;
        group.matches.topics.extend(stored.patterns);
        group.matches.resolved_ms = stored.patterns_ms;
        group
    }

    /// Returns false for a member of an earlier group of this name.
    pub(super) fn restore_member(&mut self, id: &str, stored: StoredConsumer) -> bool {
        let belongs = stored.incarnation == self.journal.incarnation;
        if belongs {
            self.members.restore(id, stored.member);
        }
        belongs
    }

    /// As in Kafka, a classic member has the broker's session timeout until its next request.
    pub(super) fn resume(&mut self, cx: &mut Context) {
        self.members.seat_newcomers();
        self.announce(cx, Adoption::Loaded);
        for (pattern, topics) in &self.matches.topics {
            let (pattern, topics) = (pattern.clone(), topics.clone());
            self.emit(cx, ConsumerGroupEvent::PatternResolved { pattern, topics });
        }
        for id in self.member_ids() {
            self.start(cx, &id, Deadline::Session, cx.config.consumer.session_ms);
            let is_revoking =
                |it: &&Member| it.position.stage == Stage::Revoking && it.position.epoch != AWAY;
            if let Some(member) = self.members.get(&id).filter(is_revoking) {
                self.start(cx, &id, Deadline::Revocation, member.profile.rebalance_timeout_ms);
            }
        }
    }

    fn write(&mut self, cx: &mut Context, records: Vec<Record>, member_ids: SortedSet<String>) {
        let replies = std::mem::take(&mut self.journal.waiting);
        let write = ConsumerWrite { incarnation: self.journal.incarnation, member_ids, replies };
        cx.write_any_size(&self.key, records, Sequel::Consumer(write));
    }

    fn take_unstored_ids(&mut self) -> SortedSet<String> {
        let mut ids = std::mem::take(&mut self.members.unstored_ids);
        ids.extend(self.journal.failed_ids.take().unwrap_or_default());
        ids
    }

    fn header(&self) -> Record {
        let patterns = self.matches.topics.iter();
        let value = StoredConsumerGroup {
            incarnation: self.journal.incarnation,
            epoch: self.epoch,
            target_epoch: self.members.target_epoch(),
            target_ms: self.target_ms,
            topics_digest: self.topics_digest,
            patterns: patterns.map(|(pattern, topics)| (pattern.clone(), topics.clone())).collect(),
            patterns_ms: self.matches.resolved_ms,
        };
        Record(Entry::ConsumerGroup { group_id: self.key.id.clone(), value })
    }

    fn member_record(&self, id: &str) -> Record {
        let incarnation = self.journal.incarnation;
        let stored =
            |member: &Member| Box::new(StoredConsumer { incarnation, member: member.clone() });
        let (group_id, member_id) = (self.key.id.clone(), id.to_owned());
        Record(Entry::Consumer { group_id, member_id, value: self.members.get(id).map(stored) })
    }
}

fn answer(cx: &mut Context, replies: Vec<(Caller, Response)>, outcome: Result<(), ErrorCode>) {
    for (caller, reply) in replies {
        match outcome {
            Ok(()) => cx.reply(caller, reply),
            Err(error) => cx.reply(caller, failed(&reply, error)),
        }
    }
}

fn failed(reply: &Response, error_code: ErrorCode) -> Response {
    match reply {
        Response::JoinGroup(_) => JoinGroupResponse { error_code, ..Default::default() }.into(),
        Response::SyncGroup(_) => SyncGroupResponse { error_code, ..Default::default() }.into(),
        Response::Heartbeat(_) => HeartbeatResponse { error_code, ..Default::default() }.into(),
        Response::LeaveGroup(_) => LeaveGroupResponse { error_code, ..Default::default() }.into(),
        _ => ConsumerGroupHeartbeatResponse { error_code, ..Default::default() }.into(),
    }
}
