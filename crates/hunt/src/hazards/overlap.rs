//! Excuses for a partition with two unfenced owners. The classic protocol alone has none.

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, MemberEvent};
use groupscope_trace::Change;
use groupscope_wire::{ApiKey, Request, Response};

use super::Hazard;
use crate::last_plan::{Plan, lists};
use crate::replay::{Consumer, Partition, each, group_events};
use crate::run::Run;

/// Why the coordinator does not know at `step` that this consumer has the partition.
pub(crate) fn excuse_overlap(
    run: &Run<'_>,
    step: usize,
    owner: &Consumer<'_>,
    partition: Partition<'_>,
) -> Option<Hazard> {
    let (id, generation) = owner.title.as_ref()?;
    if was_forgotten(run, step, id, *generation, partition) == Some(true) {
        return Some(Hazard::UpgradeForgetsOwner);
    }
    let reports_late = matches!(owner.library, "java" | "librdkafka");
    (reports_late && was_overtaken(run, step, id, partition)?)
        .then_some(Hazard::ReportOvertakesGrant)
}

/// An upgrade goes by the last assignment, which an abandoned generation wipes, and which leaves out
/// what a cooperative member has yet to revoke.
fn was_forgotten(
    run: &Run<'_>,
    by_step: usize,
    id: &str,
    generation: i32,
    partition: Partition<'_>,
) -> Option<bool> {
    let (mut is_syncing, mut is_wiped, mut upgrade) = (false, false, None);
    for (index, step) in run.trace.steps[..=by_step].iter().enumerate() {
        for event in group_events(step) {
            match event {
                GroupEvent::JoinCompleted { .. } => is_syncing = true,
                GroupEvent::RebalanceStarted { .. } => is_wiped |= std::mem::take(&mut is_syncing),
                GroupEvent::Stabilized { .. } | GroupEvent::Loaded { .. } => {
                    (is_syncing, is_wiped) = (false, false);
                }
                GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
                    why: Adoption::Upgraded,
                    epoch,
                    members,
                    ..
                }) => upgrade = Some((index, *epoch, members, is_wiped)),
                _ => {}
            }
        }
    }
    let (step, epoch, members, is_wiped) = upgrade?;
    let migrant = members.iter().find(|it| it.member_id == id)?;
    if generation > epoch || each(&migrant.progress.assigned).any(|it| it == partition) {
        return Some(false);
    }
    let is_given =
        |plan: Plan| plan.members.iter().any(|it| it.id == id && lists(&it.given, partition));
    Some(is_wiped || !is_given(Plan::before(run, step)?))
}

/// A member that has not yet run its assigned callback reports what it had before. The coordinator
/// takes that for a revocation of the new partition, which the member then takes on all the same.
fn was_overtaken(
    run: &Run<'_>,
    by_step: usize,
    id: &str,
    partition: Partition<'_>,
) -> Option<bool> {
    let (mut is_granted, mut overtaken_at) = (false, None);
    for call in run.calls_of(ApiKey::CONSUMER_GROUP_HEARTBEAT).filter(|it| it.step <= by_step) {
        let (
            Request::ConsumerGroupHeartbeat(request),
            Some(Response::ConsumerGroupHeartbeat(reply)),
        ) = (call.request(), call.response())
        else {
            continue;
        };
        if request.member_id != id {
            continue;
        }
        let has = |topics: &[_]| run.named(topics).any(|it| it == partition);
        let denies = request.topic_partitions.as_ref().is_some_and(|it| !has(it));
        if is_granted && denies {
            overtaken_at = Some(call.step);
        }
        if let Some(assignment) = reply.assignment {
            is_granted = has(&assignment.topic_partitions) || is_granted && !denies;
        }
    }
    // The report was true when it was sent: the callback came later.
    let sent_ms = run.trace.steps[overtaken_at?].message()?.sent_ms;
    let client = run.trace.steps[overtaken_at?].client()?;
    let later = run.trace.steps[..=by_step].iter().filter(|it| it.at_ms >= sent_ms);
    Some(later.flat_map(|it| &it.changes).any(|change| {
        matches!(change, Change::Member(who, MemberEvent::Assigned { partitions, .. })
            if *who == client && each(partitions).any(|it| it == partition))
    }))
}
