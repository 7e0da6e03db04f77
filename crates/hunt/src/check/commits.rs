//! No acknowledged commit is lost.
//!
//! An OffsetFetch gives the last commit that was acknowledged before it, or one that came after
//! that. Age is the order of arrival, since Kafka lets a commit go backwards. A commit that a move
//! answered with NOT_COORDINATOR may have been written all the same. No other refused one may show.

use std::collections::BTreeMap;

use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::{ApiKey, ErrorCode, Request, Response};

use super::Run;
use crate::Verdict;
use crate::replay::group_events;

const NO_OFFSET: i64 = -1;

struct Commit {
    step: usize,
    offset: i64,
    acknowledged_ms: Option<Millis>,
}

pub(super) fn check(run: &Run<'_>, verdict: &mut Verdict) {
    let commits = commits_by_partition(run);
    let is_load = |step: &usize| {
        group_events(&run.trace.steps[*step]).any(|it| matches!(it, GroupEvent::Loaded { .. }))
    };
    let loads: Vec<usize> = (0..run.trace.steps.len()).filter(is_load).collect();
    for fetch in run.exchanges_of(ApiKey::OFFSET_FETCH).filter(|it| it.succeeded()) {
        for (partition, found) in offsets_in(fetch.response()) {
            let all = commits.get(&partition).map_or(&[][..], Vec::as_slice);
            let earlier = &all[..all.partition_point(|it| it.step < fetch.replies[0].0)];
            let is_owed = |it: &Commit| it.acknowledged_ms.is_some_and(|ms| ms < fetch.at_ms);
            let owed = earlier.iter().rposition(is_owed);
            let owed_offset = owed.map_or(NO_OFFSET, |index| earlier[index].offset);
            let newer = &earlier[owed.unwrap_or(0)..];
            if found != owed_offset && !newer.iter().any(|it| it.offset == found) {
                let (name, (topic, number)) = (run.sender(fetch), partition);
                let message = format!(
                    "{name} fetches offset {found} for {topic}-{number}, \
                     but the last acknowledged commit is {owed_offset}"
                );
                return verdict.fail(fetch.at_ms, message);
            }
            if let Some(index) = owed {
                verdict.count("commits read back");
                if loads.iter().any(|load| (earlier[index].step..fetch.step).contains(load)) {
                    verdict.count("commits read back after a move");
                }
            }
        }
    }
}

/// Those that were written or may have been, in order of arrival.
fn commits_by_partition(run: &Run<'_>) -> BTreeMap<(String, i32), Vec<Commit>> {
    let mut commits = BTreeMap::<_, Vec<_>>::new();
    for exchange in run.exchanges_of(ApiKey::OFFSET_COMMIT) {
        let Request::OffsetCommit(request) = exchange.request() else { continue };
        let acknowledged_ms = match exchange.reply() {
            Some(reply) if !reply.error.is_error() => Some(reply.sent_ms),
            Some(reply) if reply.error != ErrorCode::NOT_COORDINATOR => continue,
            _ => None,
        };
        for topic in request.topics {
            for partition in topic.partitions {
                let offset = partition.committed_offset;
                let of_partition = commits.entry((topic.name.clone(), partition.partition_index));
                of_partition.or_default().push(Commit {
                    step: exchange.step,
                    offset,
                    acknowledged_ms,
                });
            }
        }
    }
    commits
}

fn offsets_in(response: Option<Response>) -> Vec<((String, i32), i64)> {
    let Some(Response::OffsetFetch(reply)) = response else { return Vec::new() };
    let topics = reply.topics.iter().chain(reply.groups.iter().flat_map(|group| &group.topics));
    let offsets = topics.flat_map(|topic| {
        let partitions = topic.partitions.iter();
        partitions.map(|it| ((topic.name.clone(), it.partition_index), it.committed_offset))
    });
    offsets.collect()
}
