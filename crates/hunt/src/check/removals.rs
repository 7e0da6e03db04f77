//! The coordinator fences nobody without cause, so it cannot excuse itself from [`super::owners`].
//!
//! A member loses its place by its own LeaveGroup, to a JoinGroup with its instance id, after a
//! session's silence, or at the rebalance timeout. A move loses only what was not written.
//! Timeouts come from the JoinGroup frames, and never from the deadlines that the coordinator states.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{ConsumerGroupEvent, GroupEvent, Millis, Removal};
use groupscope_trace::Step;
use groupscope_wire::{ApiKey, ErrorCode, Request};

use crate::call::Call;
use crate::judgement::Reporter;
use crate::replay::group_events;
use crate::run::Run;

const FIRST_JOIN_TIMEOUT_MS: Millis = 5 * 60 * 1000;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let mut roll = Roll::default();
    for (step, call) in run.steps() {
        if let Some(call) = call {
            roll.hear(call);
        }
        for event in group_events(step) {
            match roll.justify(event, step.at_ms, call) {
                Ok(Some(cause)) => report.count(cause),
                Ok(None) => {}
                Err(message) => return report.fail(step.at_ms, message),
            }
            roll.apply(event, step, call);
        }
    }
}

#[derive(Default)]
struct Roll<'a> {
    /// Nothing is judged here while the group is a KIP-848 group.
    is_kip848: bool,
    /// Every id that has been a member, since a move can bring one back.
    records: BTreeMap<&'a str, Record<'a>>,
    members: BTreeSet<&'a str>,
    /// The members as of the group's last write.
    written: BTreeSet<&'a str>,
    leader: Option<&'a str>,
    /// The earliest that the running phase may stop waiting.
    join_deadline_ms: Option<Millis>,
    sync_deadline_ms: Option<Millis>,
}

#[derive(Default)]
struct Record<'a> {
    instance_id: Option<&'a str>,
    added_ms: Millis,
    session_timeout_ms: Millis,
    rebalance_timeout_ms: Millis,
    /// Its last sign of life. A parked request is one until its reply.
    heard_ms: Millis,
    /// As in Kafka, a static member's first session is as long as its predecessor's.
    inherited_session_ms: Option<Millis>,
    /// A replacement's JoinGroup counts for a join phase that ends before it is answered.
    replacing_until_ms: Option<Millis>,
    has_joined: bool,
    has_synced: bool,
    /// An upgrade refuses the parked JoinGroups first, and may then fail.
    is_sent_away: bool,
}

impl<'a> Roll<'a> {
    fn hear(&mut self, call: &Call<'_>) {
        let is_told_to_join = call.asked.api == ApiKey::HEARTBEAT
            && call.reply().is_some_and(|it| it.error == ErrorCode::REBALANCE_IN_PROGRESS);
        if !call.succeeded() && !is_told_to_join {
            return;
        }
        let (id, is_sync) = match call.request() {
            Request::Heartbeat(it) => (it.member_id, false),
            Request::OffsetCommit(it) => (it.member_id, false),
            Request::SyncGroup(it) => (it.member_id, true),
            _ => return,
        };
        match self.records.get_mut(id.as_str()) {
            Some(record) if is_sync => record.has_synced = true,
            Some(record) => record.renew(call.at_ms),
            None => {}
        }
    }

    /// The cause, if the event fences anybody.
    fn justify(
        &self,
        event: &GroupEvent,
        now_ms: Millis,
        call: Option<&Call<'_>>,
    ) -> Result<Option<&'static str>, String> {
        match event {
            _ if self.is_kip848 => Ok(None),
            GroupEvent::MemberRemoved { member_id, why } => {
                let cause = self.cause_of_removal(member_id, *why, now_ms, call);
                cause
                    .map(Some)
                    .ok_or_else(|| format!("{member_id} is removed as {why:?} without that cause"))
            }
            GroupEvent::MemberReplaced { old_id, .. } => {
                let instance_id = self.records.get(old_id.as_str()).and_then(|it| it.instance_id);
                match call.map(Call::request) {
                    Some(Request::JoinGroup(it))
                        if it.member_id.is_empty()
                            && instance_id.is_some()
                            && it.group_instance_id.as_deref() == instance_id =>
                    {
                        Ok(Some("members replaced"))
                    }
                    _ => Err(format!("{old_id} is replaced, but nobody claims its instance id")),
                }
            }
            GroupEvent::JoinCompleted { generation, members, .. } => {
                if let Some(id) = self.members.iter().find(|id| !members.iter().any(|it| it == *id))
                {
                    return Err(format!("{id} is left out of generation {generation}"));
                }
                match self.members.iter().find(|id| self.records[*id].is_absent(now_ms)) {
                    None => Ok(None),
                    Some(id) if self.is_late(&self.records[id], now_ms) => {
                        Ok(Some("generations formed without a static member"))
                    }
                    Some(id) => Err(format!(
                        "generation {generation} forms without {id} before the rebalance timeout"
                    )),
                }
            }
            GroupEvent::Loaded { members, .. } => {
                match self.written.iter().find(|id| !members.iter().any(|it| it.member_id == **id))
                {
                    Some(id) => Err(format!("{id} was written, but is not loaded")),
                    None => Ok(None),
                }
            }
            GroupEvent::Deleted if !self.members.is_empty() => {
                Err("the group is deleted with its members".to_owned())
            }
            _ => Ok(None),
        }
    }

    fn cause_of_removal(
        &self,
        id: &str,
        why: Removal,
        now_ms: Millis,
        call: Option<&Call<'_>>,
    ) -> Option<&'static str> {
        let record = self.records.get(id)?;
        let (holds, cause) = match (why, call.map(Call::request)) {
            (Removal::Left, Some(Request::LeaveGroup(it))) => (
                it.member_id == id || it.members.iter().any(|it| it.member_id == id),
                "members removed by LeaveGroup",
            ),
            (Removal::SessionExpired, _) => {
                let timeout_ms = record.inherited_session_ms.unwrap_or(record.session_timeout_ms);
                (
                    now_ms >= record.heard_ms.saturating_add(timeout_ms),
                    "members removed for silence",
                )
            }
            (Removal::MissedJoin, _) => (
                record.instance_id.is_none()
                    && record.is_absent(now_ms)
                    && self.is_late(record, now_ms),
                "members removed for a missed JoinGroup",
            ),
            (Removal::MissedSync, _) => (
                !record.has_synced && is_due(self.sync_deadline_ms, now_ms),
                "members removed for a missed SyncGroup",
            ),
            (Removal::FirstJoinExpired, _) => (
                record.has_joined && now_ms >= record.added_ms + FIRST_JOIN_TIMEOUT_MS,
                "members removed in their first JoinGroup",
            ),
            (Removal::GroupFull, Some(Request::JoinGroup(it))) => {
                let error = call?.reply()?.error;
                let is_refused = it.member_id == id && error == ErrorCode::GROUP_MAX_SIZE_REACHED;
                (is_refused, "members removed from a full group")
            }
            _ => return None,
        };
        holds.then_some(cause)
    }

    fn apply(&mut self, event: &'a GroupEvent, step: &Step, call: Option<&Call<'_>>) {
        let now_ms = step.at_ms;
        let answered_ms = call.and_then(Call::reply).map_or(Millis::MAX, |reply| reply.sent_ms);
        match event {
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { members, .. }) => {
                (self.is_kip848, self.join_deadline_ms, self.sync_deadline_ms) =
                    (false, None, None);
                self.members = members.iter().map(|it| it.member_id.as_str()).collect();
                self.written.clone_from(&self.members);
                self.begin_afresh(now_ms);
            }
            GroupEvent::Consumer(_) => self.is_kip848 = true,
            _ if self.is_kip848 && call.is_none_or(|it| it.asked.api != ApiKey::JOIN_GROUP) => {}
            GroupEvent::MemberAdded { member_id, instance_id } => {
                self.add(member_id, Record::new(instance_id.as_deref(), now_ms, call));
            }
            GroupEvent::MemberReplaced { old_id, member_id, instance_id } => {
                self.members.remove(old_id.as_str());
                let mut record = Record::new(Some(instance_id), now_ms, call);
                record.inherited_session_ms = Some(self.record(old_id).session_timeout_ms);
                record.replacing_until_ms = Some(answered_ms);
                self.add(member_id, record);
                // One that needs no rebalance is written at once.
                if !group_events(step).any(|it| matches!(it, GroupEvent::JoinParked { .. })) {
                    self.written.clone_from(&self.members);
                }
            }
            GroupEvent::MemberRemoved { member_id, .. } => {
                self.members.remove(member_id.as_str());
            }
            GroupEvent::JoinParked { member_id } => {
                let error = call.and_then(Call::reply).map(|it| it.error);
                let record = self.record(member_id);
                record.is_sent_away = error == Some(ErrorCode::REBALANCE_IN_PROGRESS);
                record.has_joined = !record.is_sent_away;
                if record.has_joined {
                    record.renew(answered_ms);
                }
            }
            GroupEvent::SyncParked { member_id } => {
                self.record(member_id).has_synced = true;
                self.record(member_id).renew(answered_ms);
                if self.leader == Some(member_id) {
                    self.written.clone_from(&self.members);
                }
            }
            GroupEvent::RebalanceStarted { .. } => {
                (self.join_deadline_ms, self.sync_deadline_ms) = (self.deadline_ms(now_ms), None);
            }
            GroupEvent::JoinCompleted { leader, .. } => {
                (self.join_deadline_ms, self.sync_deadline_ms) = (None, self.deadline_ms(now_ms));
                self.leader = leader.as_deref();
                self.begin_afresh(now_ms);
                if self.members.is_empty() {
                    self.written.clear();
                }
            }
            GroupEvent::Unloaded => self.members.clear(),
            GroupEvent::Loaded { members, .. } => {
                (self.join_deadline_ms, self.sync_deadline_ms) = (None, None);
                self.members = members.iter().map(|it| it.member_id.as_str()).collect();
                self.begin_afresh(now_ms);
            }
            _ => {}
        }
    }

    fn add(&mut self, id: &'a str, record: Record<'a>) {
        self.members.insert(id);
        self.records.insert(id, record);
    }

    fn record(&mut self, id: &'a str) -> &mut Record<'a> {
        self.records.entry(id).or_default()
    }

    fn begin_afresh(&mut self, now_ms: Millis) {
        for id in &self.members {
            let record = self.records.entry(id).or_default();
            (record.has_joined, record.has_synced) = (false, false);
            record.renew(now_ms);
        }
    }

    /// A group's first join phase ends with the initial delay, whoever has been sent away.
    fn is_late(&self, record: &Record<'_>, now_ms: Millis) -> bool {
        is_due(self.join_deadline_ms, now_ms) || record.is_sent_away && self.written.is_empty()
    }

    fn deadline_ms(&self, now_ms: Millis) -> Option<Millis> {
        self.members.iter().map(|id| now_ms + self.records[id].rebalance_timeout_ms).max()
    }
}

impl<'a> Record<'a> {
    /// A simulated process states the same timeouts in each JoinGroup.
    fn new(instance_id: Option<&'a str>, now_ms: Millis, call: Option<&Call<'_>>) -> Self {
        let Some((Request::JoinGroup(join), version)) =
            call.map(|it| (it.request(), it.asked.version))
        else {
            panic!("a member gets into the group without a JoinGroup");
        };
        let rebalance_ms =
            if version == 0 { join.session_timeout_ms } else { join.rebalance_timeout_ms };
        Self {
            instance_id,
            added_ms: now_ms,
            heard_ms: now_ms,
            session_timeout_ms: join.session_timeout_ms.try_into().unwrap_or(0),
            rebalance_timeout_ms: rebalance_ms.try_into().unwrap_or(0),
            ..Self::default()
        }
    }

    fn renew(&mut self, at_ms: Millis) {
        (self.heard_ms, self.inherited_session_ms) = (self.heard_ms.max(at_ms), None);
    }

    fn is_absent(&self, now_ms: Millis) -> bool {
        !self.has_joined && self.replacing_until_ms.is_none_or(|until_ms| until_ms < now_ms)
    }
}

fn is_due(deadline_ms: Option<Millis>, now_ms: Millis) -> bool {
    deadline_ms.is_some_and(|deadline_ms| deadline_ms <= now_ms)
}
