//! Each request that a broker reads gets exactly one reply, however long it is parked.
//!
//! This is stricter than Kafka, which never answers a parked request that a later one supersedes.

use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::ApiKey;

use crate::judgement::Reporter;
use crate::replay::group_events;
use crate::run::Run;

/// A write and the way back. The reply to a request this close to the end may not be in the trace.
const UNDER_WAY_MS: Millis = 2;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let open_rebalance = open_rebalance(run);
    for call in &run.calls {
        let replies = call.replies.len();
        let can_park = matches!(call.asked.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP);
        let may_wait = call.at_ms + UNDER_WAY_MS > run.trace.end_ms
            || can_park && open_rebalance.is_some_and(|start| start <= call.step);
        if replies > 1 || replies == 0 && !may_wait {
            let (name, api) = (run.sender(call), call.asked.api);
            return report.fail(call.at_ms, format!("{name}'s {api} gets {replies} replies"));
        }
        if call.asked.api == ApiKey::CONSUMER_GROUP_HEARTBEAT
            && call.reply().is_some_and(|it| it.sent_ms > call.at_ms)
        {
            report.count("KIP-848: heartbeats that wait for a write");
        } else if call.reply().is_some_and(|it| it.sent_ms > call.at_ms + UNDER_WAY_MS) {
            report.count("parked requests");
        }
    }
}

/// The first step of a rebalance that the run ends in. That is for [`super::healing`] to judge.
fn open_rebalance(run: &Run<'_>) -> Option<usize> {
    let mut start = None;
    for (index, step) in run.trace.steps.iter().enumerate() {
        for event in group_events(step) {
            match event {
                GroupEvent::RebalanceStarted { .. } => start = Some(index),
                GroupEvent::JoinCompleted { members, .. } if members.is_empty() => start = None,
                GroupEvent::Stabilized { .. } | GroupEvent::Unloaded | GroupEvent::Consumer(_) => {
                    start = None
                }
                _ => {}
            }
        }
    }
    start
}
