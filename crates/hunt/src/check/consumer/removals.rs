//! A member of a KIP-848 group loses its place by leaving, to a join with its instance id, after a
//! session's silence, or at its rebalance timeout. A migration keeps every member.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, Millis, Removal, Standing};
use groupscope_trace::Happening;
use groupscope_wire::{ErrorCode, Request, Response};

use crate::call::Call;
use crate::judgement::Reporter;
use crate::ledger::{AWAY, JOINING, LEAVING};
use crate::replay::{Replay, group_events};
use crate::run::Run;

const BROKER_SESSION: &str = "group.consumer.session.timeout.ms";

/// Timeouts come from the member's frames. Each wait is from when it began.
#[derive(Default)]
struct Clocks {
    /// Only a classic member has its own.
    session_timeout_ms: Option<Millis>,
    rebalance_timeout_ms: Millis,
    heard_ms: Millis,
    /// As in Kafka, a classic member has the broker's session after a load.
    is_unheard_since_load: bool,
    revoking_ms: Option<Millis>,
    told_to_join_ms: Option<Millis>,
    unsynced_ms: Option<Millis>,
}

#[derive(Default)]
struct Watch<'a> {
    now: Replay<'a>,
    clocks: BTreeMap<String, Clocks>,
    broker_session_ms: Option<Millis>,
}

pub(crate) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let mut watch = Watch::default();
    for (step, call) in run.steps() {
        if let Some(Happening::Started { settings, .. }) = step.happening()
            && let Some(text) = settings.get(BROKER_SESSION)
        {
            watch.broker_session_ms = text.parse().ok();
        }
        for event in group_events(step) {
            match watch.justify(event, step.at_ms, call) {
                Ok(cause) => cause.into_iter().for_each(|cause| report.count(cause)),
                Err(message) => return report.fail(step.at_ms, message),
            }
            watch.apply(event, step.at_ms, call);
        }
        call.into_iter().for_each(|call| watch.hear(call));
    }
}

impl<'a> Watch<'a> {
    fn justify(
        &self,
        event: &GroupEvent,
        now_ms: Millis,
        call: Option<&Call<'_>>,
    ) -> Result<Option<&'static str>, String> {
        let member = |id: &String| self.now.ledger.as_ref()?.members.get(id);
        let keeps_all = |kept: BTreeSet<&str>| match self.now.members.keys().eq(&kept) {
            true => Ok(Some("KIP-848: changes of kind that keep every member")),
            false => Err(format!("{:?} migrate as {kept:?}", self.now.members.keys())),
        };
        match event {
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why, members, .. })
                if *why != Adoption::Loaded =>
            {
                keeps_all(members.iter().map(|it| it.member_id.as_str()).collect())
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { members, .. }) => {
                keeps_all(members.iter().map(|it| it.member_id.as_str()).collect())
            }
            _ if self.now.ledger.is_none() => Ok(None),
            GroupEvent::MemberRemoved { member_id, why } => {
                let cause = member(member_id).and_then(|it| self.cause(it, *why, now_ms, call));
                let problem = || format!("{member_id} is removed as {why:?} without that cause");
                cause.map(Some).ok_or_else(problem)
            }
            GroupEvent::MemberReplaced { old_id, .. } => {
                match member(old_id).zip(call).is_some_and(|(old, call)| may_replace(old, call)) {
                    true => Ok(Some("KIP-848: members replaced")),
                    false => Err(format!("{old_id} is replaced by no join that may do so")),
                }
            }
            GroupEvent::Deleted if !self.now.members.is_empty() => {
                Err("the group is deleted with its members".to_owned())
            }
            _ => Ok(None),
        }
    }

    fn cause(
        &self,
        member: &Standing,
        why: Removal,
        now_ms: Millis,
        call: Option<&Call<'_>>,
    ) -> Option<&'static str> {
        let (id, clocks) = (&member.member_id, self.clocks.get(&member.member_id)?);
        let is_overdue = |since_ms: Option<Millis>| {
            since_ms.is_some_and(|it| it + clocks.rebalance_timeout_ms <= now_ms)
        };
        let (holds, cause) = match (why, call.map(Call::request)) {
            (Removal::Left, Some(Request::ConsumerGroupHeartbeat(it))) => {
                (it.member_id == *id && it.member_epoch == LEAVING, "KIP-848: members that left")
            }
            (Removal::Left, Some(Request::LeaveGroup(it))) => (
                it.member_id == *id || it.members.iter().any(|it| it.member_id == *id),
                "KIP-848: members removed by LeaveGroup",
            ),
            (Removal::SessionExpired, _) => {
                let own_ms = clocks.session_timeout_ms.filter(|_| !clocks.is_unheard_since_load);
                let timeout_ms = own_ms.or(self.broker_session_ms)?;
                (clocks.heard_ms + timeout_ms <= now_ms, "KIP-848: members removed for silence")
            }
            (Removal::MissedRevocation, _) => (
                !member.progress.revoking.is_empty() && is_overdue(clocks.revoking_ms),
                "KIP-848: members removed for a missed revocation",
            ),
            (Removal::MissedJoin, _) => (
                is_overdue(clocks.told_to_join_ms),
                "KIP-848: members removed for a missed JoinGroup",
            ),
            (Removal::MissedSync, _) => {
                (is_overdue(clocks.unsynced_ms), "KIP-848: members removed for a missed SyncGroup")
            }
            _ => return None,
        };
        holds.then_some(cause)
    }

    fn apply(&mut self, event: &'a GroupEvent, now_ms: Millis, call: Option<&Call<'_>>) {
        self.now.change_group(event);
        match event {
            GroupEvent::MemberAdded { member_id, .. }
            | GroupEvent::MemberReplaced { member_id, .. } => {
                let mut clocks = call.map(stated_timeouts).unwrap_or_default();
                // An heir takes over what was still to be given up.
                (clocks.heard_ms, clocks.revoking_ms) = (now_ms, None);
                self.clocks.insert(member_id.clone(), clocks);
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Reconciled { member_id, progress }) => {
                let since_ms = &mut self.clocks.entry(member_id.clone()).or_default().revoking_ms;
                *since_ms = since_ms.or(Some(now_ms)).filter(|_| !progress.revoking.is_empty());
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why, members, .. }) => {
                for member in members {
                    let clocks = self.clocks.entry(member.member_id.clone()).or_default();
                    clocks.heard_ms = now_ms;
                    clocks.is_unheard_since_load = *why == Adoption::Loaded;
                    clocks.revoking_ms = (!member.progress.revoking.is_empty()).then_some(now_ms);
                    (clocks.told_to_join_ms, clocks.unsynced_ms) = (None, None);
                }
            }
            _ => {}
        }
    }

    /// A commit is no sign of life in this kind of group.
    fn hear(&mut self, call: &Call<'_>) {
        let is_told_to_join =
            call.reply().is_some_and(|it| it.error == ErrorCode::REBALANCE_IN_PROGRESS);
        if self.now.ledger.is_none() || !call.succeeded() && !is_told_to_join {
            return;
        }
        let request = call.request();
        let id = match (&request, call.response()) {
            (Request::ConsumerGroupHeartbeat(it), _) if it.member_epoch >= JOINING => {
                it.member_id.clone()
            }
            (Request::Heartbeat(it), _) => it.member_id.clone(),
            (Request::SyncGroup(it), _) => it.member_id.clone(),
            (_, Some(Response::JoinGroup(it))) => it.member_id,
            _ => return,
        };
        let Some(clocks) = self.clocks.get_mut(&id) else { return };
        if is_told_to_join {
            clocks.told_to_join_ms.get_or_insert(call.at_ms);
        }
        match request {
            Request::SyncGroup(_) if is_told_to_join => return,
            Request::SyncGroup(_) => clocks.unsynced_ms = None,
            Request::JoinGroup(_) => {
                (clocks.told_to_join_ms, clocks.unsynced_ms) = (None, Some(call.at_ms));
            }
            _ => {}
        }
        (clocks.heard_ms, clocks.is_unheard_since_load) = (call.at_ms, false);
    }
}

/// A simulated process states the same timeouts in each join.
fn stated_timeouts(call: &Call<'_>) -> Clocks {
    let (session_ms, rebalance_ms) = match call.request() {
        Request::JoinGroup(it) if call.asked.version == 0 => {
            (Some(it.session_timeout_ms), it.session_timeout_ms)
        }
        Request::JoinGroup(it) => (Some(it.session_timeout_ms), it.rebalance_timeout_ms),
        Request::ConsumerGroupHeartbeat(it) => (None, it.rebalance_timeout_ms),
        _ => panic!("a member gets into the group without a join"),
    };
    Clocks {
        session_timeout_ms: session_ms.and_then(|it| it.try_into().ok()),
        rebalance_timeout_ms: rebalance_ms.try_into().unwrap_or(0),
        ..Clocks::default()
    }
}

/// A heartbeat takes only the place of a member that is away or classic. A JoinGroup takes any.
fn may_replace(old: &Standing, call: &Call<'_>) -> bool {
    let claimed = match call.request() {
        Request::JoinGroup(it) if it.member_id.is_empty() => it.group_instance_id,
        Request::ConsumerGroupHeartbeat(it)
            if it.member_epoch == JOINING && (old.is_classic || old.progress.epoch == AWAY) =>
        {
            it.instance_id
        }
        _ => None,
    };
    claimed.is_some() && claimed == old.instance_id
}
