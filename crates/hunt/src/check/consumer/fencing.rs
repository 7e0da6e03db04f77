//! A request passes only from a member at its own epoch, and no such heartbeat is fenced.
//!
//! There are two exceptions. A heartbeat may have the epoch before, if it reports nothing beyond the
//! member's assignment. A commit may have an older epoch, for partitions held ever since (KIP-1251).

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{ConsumerGroupEvent, GroupEvent, Standing};
use groupscope_wire::messages::ConsumerGroupHeartbeatRequest;
use groupscope_wire::{ErrorCode, Request};

use crate::call::Call;
use crate::judgement::Reporter;
use crate::ledger::{AWAY, JOINING, Ledger, holdings};
use crate::replay::{each, group_events};
use crate::run::Run;

const FENCES: [ErrorCode; 3] =
    [ErrorCode::FENCED_MEMBER_EPOCH, ErrorCode::UNKNOWN_MEMBER_ID, ErrorCode::STALE_MEMBER_EPOCH];

/// It outlives a removal, which a move can undo.
#[derive(Default)]
struct Past {
    epochs: BTreeSet<i32>,
    /// The epoch in which it was last given each partition.
    given: BTreeMap<(String, i32), i32>,
}

enum Claim {
    Current,
    Excepted(&'static str),
    Stale(&'static str),
}

pub(crate) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut ledger, mut pasts) = (None, BTreeMap::<String, Past>::new());
    for (step, call) in run.steps() {
        if let Some((call, ledger)) = call.zip(ledger.as_ref())
            && let Some((id, epoch, claim)) = judge(run, call, ledger, &pasts)
        {
            let error = call.reply().map(|it| it.error);
            let outcome = match claim {
                Claim::Current => error.filter(|it| FENCES.contains(it)).map(|_| "fenced"),
                Claim::Excepted(what) => {
                    report.count(what);
                    None
                }
                Claim::Stale(what) => {
                    report.count(what);
                    call.succeeded().then_some("accepted")
                }
            };
            if let Some(outcome) = outcome {
                let (name, api, known) = (run.sender(call), call.asked.api, ledger.epoch_of(&id));
                let message = format!(
                    "{name}'s {api} as {id:?} at epoch {epoch} was {outcome}, \
                     though the coordinator has {known:?}"
                );
                return report.fail(call.at_ms, message);
            }
        }
        for event in group_events(step) {
            remember(&mut pasts, ledger.as_ref(), event);
            Ledger::follow(&mut ledger, event);
        }
    }
}

fn remember(pasts: &mut BTreeMap<String, Past>, before: Option<&Ledger>, event: &GroupEvent) {
    match event {
        GroupEvent::Consumer(ConsumerGroupEvent::Reconciled { member_id, progress }) => {
            let Some(member) = before.and_then(|it| it.members.get(member_id)) else { return };
            let (past, held) = (pasts.entry(member_id.clone()).or_default(), holdings(member));
            past.epochs.insert(member.progress.epoch);
            for (topic, number) in each(&progress.assigned).filter(|it| !held.contains(it)) {
                past.given.insert((topic.to_owned(), number), progress.epoch);
            }
            if progress.epoch == AWAY {
                past.given.clear();
            }
        }
        GroupEvent::Consumer(ConsumerGroupEvent::Adopted { members, .. }) => {
            for member in members {
                let past = pasts.entry(member.member_id.clone()).or_default();
                past.epochs.retain(|it| *it < member.progress.epoch);
                past.given.retain(|_, it| *it <= member.progress.epoch);
            }
        }
        GroupEvent::MemberAdded { member_id, .. }
        | GroupEvent::MemberReplaced { member_id, .. } => {
            pasts.remove(member_id);
        }
        _ => {}
    }
}

/// The member id and epoch that a request claims, if it claims any.
fn judge(
    run: &Run<'_>,
    call: &Call<'_>,
    ledger: &Ledger,
    pasts: &BTreeMap<String, Past>,
) -> Option<(String, i32, Claim)> {
    let request = call.request();
    let (id, epoch) = match &request {
        Request::ConsumerGroupHeartbeat(it) if it.member_epoch > JOINING => {
            (&it.member_id, it.member_epoch)
        }
        Request::Heartbeat(it) => (&it.member_id, it.generation_id),
        Request::SyncGroup(it) => (&it.member_id, it.generation_id),
        Request::OffsetCommit(it) => (&it.member_id, it.generation_id_or_member_epoch),
        Request::OffsetFetch(it) => {
            let group = it.groups.first()?;
            (group.member_id.as_ref()?, group.member_epoch)
        }
        _ => return None,
    };
    let (no_past, member) = (Past::default(), ledger.members.get(id));
    let past = pasts.get(id).unwrap_or(&no_past);
    let claim = match (&request, member) {
        (_, Some(member)) if member.progress.epoch == epoch => Claim::Current,
        (Request::OffsetCommit(_), None) if epoch < 0 && ledger.members.is_empty() => return None,
        (_, None) => Claim::Stale("KIP-848: requests from outside the group"),
        (Request::ConsumerGroupHeartbeat(it), Some(member))
            if missed_reply(run, it, member, past) =>
        {
            Claim::Excepted("KIP-848: heartbeats after a lost reply")
        }
        (Request::OffsetCommit(it), Some(member)) if epoch < member.progress.epoch => {
            let held = holdings(member);
            let was_held = |(topic, number, _): (String, i32, i64)| {
                held.contains(&(&topic, number))
                    && past.given.get(&(topic, number)).is_none_or(|it| *it <= epoch)
            };
            match run.committed(it).all(was_held) {
                true => Claim::Excepted("KIP-848: older commits of partitions held since"),
                false => Claim::Stale("KIP-848: commits at a stale epoch"),
            }
        }
        _ => Claim::Stale("KIP-848: other requests at a wrong epoch"),
    };
    Some((id.clone(), epoch, claim))
}

fn missed_reply(
    run: &Run<'_>,
    request: &ConsumerGroupHeartbeatRequest,
    member: &Standing,
    past: &Past,
) -> bool {
    let is_assigned = |partition| each(&member.progress.assigned).any(|it| it == partition);
    past.epochs.range(..member.progress.epoch).next_back() == Some(&request.member_epoch)
        && request.topic_partitions.as_ref().is_some_and(|it| run.named(it).all(is_assigned))
}
