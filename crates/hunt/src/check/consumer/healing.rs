//! A KIP-848 group is at rest when each subscriber holds its target, at the group's epoch.

use groupscope_events::ConsumerGroupEvent::{EpochRaised, Reconciled};
use groupscope_events::{GroupEvent, Millis};

use crate::ledger::Ledger;
use crate::replay::{Replay, each, group_events};
use crate::run::Run;

pub(crate) fn check_rest(
    run: &Run<'_>,
    end: &Replay<'_>,
    ledger: &Ledger,
    quiet_ms: Millis,
) -> Result<(), String> {
    for (name, consumer) in end.consumers.iter().filter(|(_, it)| it.subscribes()) {
        let member = consumer.answered_as.as_ref().and_then(|id| ledger.members.get(id));
        let member = member.ok_or_else(|| format!("{name} is no member"))?;
        let (progress, target) = (&member.progress, &member.target);
        if progress.epoch != ledger.epoch
            || progress.assigned != *target
            || !progress.revoking.is_empty()
        {
            let epoch = ledger.epoch;
            return Err(format!("{name} is at {progress:?}, short of {target:?} in epoch {epoch}"));
        }
        if !consumer.held.iter().copied().eq(each(target)) {
            return Err(format!("{name} owns {:?}, but its target is {target:?}", consumer.held));
        }
    }
    let steps = run.trace.steps.iter().rev();
    let late = steps.take_while(|it| it.at_ms + quiet_ms > run.trace.end_ms);
    let is_change = |it: &&GroupEvent| {
        matches!(it, GroupEvent::Consumer(EpochRaised { .. } | Reconciled { .. }))
    };
    match late.flat_map(group_events).find(is_change) {
        Some(event) => Err(format!("the group is still changing: {event:?}")),
        None => Ok(()),
    }
}
