//! The fence that [`super::owners`] relies on holds: only a member of the current generation gets
//! a Heartbeat, a SyncGroup or an OffsetCommit accepted.

use groupscope_wire::{ApiKey, Request};

use crate::judgement::Reporter;
use crate::replay::Replay;
use crate::run::Run;

const FENCED_APIS: [ApiKey; 3] = [ApiKey::HEARTBEAT, ApiKey::SYNC_GROUP, ApiKey::OFFSET_COMMIT];

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut now, mut replayed) = (Replay::default(), 0);
    for call in run.calls.iter().filter(|it| FENCED_APIS.contains(&it.asked.api)) {
        for step in &run.trace.steps[replayed..call.step] {
            now.apply(run.trace, step);
        }
        replayed = call.step;
        if now.ledger.is_some() {
            continue;
        }
        let (id, generation) = match call.request() {
            // A coordinator that is loading accepts every heartbeat, as Kafka's does.
            Request::Heartbeat(_) if now.state.is_none() => continue,
            Request::Heartbeat(it) => (it.member_id, it.generation_id),
            Request::SyncGroup(it) => (it.member_id, it.generation_id),
            // Anyone may commit to an empty group, by naming no generation.
            Request::OffsetCommit(it)
                if it.generation_id_or_member_epoch < 0 && now.members.is_empty() =>
            {
                continue;
            }
            Request::OffsetCommit(it) => (it.member_id, it.generation_id_or_member_epoch),
            _ => continue,
        };
        if now.members.contains_key(id.as_str()) && generation == now.generation {
            continue;
        }
        report.count("requests from outside the generation");
        if call.succeeded() {
            let (name, api, current) = (run.sender(call), call.asked.api, now.generation);
            let message = format!(
                "{name}'s {api} as {id:?} of generation {generation} was accepted, \
                 though that is no member of generation {current}"
            );
            return report.fail(call.at_ms, message);
        }
    }
}
