//! The fence that [`super::owners`] relies on holds: only a member of the current generation gets
//! a Heartbeat, a SyncGroup or an OffsetCommit accepted.

use groupscope_wire::{ApiKey, Request};

use super::Run;
use crate::Verdict;
use crate::replay::Replay;

const FENCED_APIS: [ApiKey; 3] = [ApiKey::HEARTBEAT, ApiKey::SYNC_GROUP, ApiKey::OFFSET_COMMIT];

pub(super) fn check(run: &Run<'_>, verdict: &mut Verdict) {
    let (mut now, mut replayed) = (Replay::default(), 0);
    for exchange in run.exchanges.iter().filter(|it| FENCED_APIS.contains(&it.asked.api)) {
        for step in &run.trace.steps[replayed..exchange.step] {
            now.apply(run.trace, step);
        }
        replayed = exchange.step;
        let (id, generation) = match exchange.request() {
            // A coordinator that is loading accepts every heartbeat, as Kafka's does.
            Request::Heartbeat(_) if now.state.is_none() => continue,
            Request::Heartbeat(it) => (it.member_id, it.generation_id),
            Request::SyncGroup(it) => (it.member_id, it.generation_id),
            Request::OffsetCommit(it) => (it.member_id, it.generation_id_or_member_epoch),
            _ => continue,
        };
        if now.members.contains_key(id.as_str()) && generation == now.generation {
            continue;
        }
        verdict.count("requests from outside the generation");
        if exchange.succeeded() {
            let (name, api, current) = (run.sender(exchange), exchange.asked.api, now.generation);
            let message = format!(
                "{name}'s {api} as {id:?} of generation {generation} was accepted, \
                 though that is no member of generation {current}"
            );
            return verdict.fail(exchange.at_ms, message);
        }
    }
}
