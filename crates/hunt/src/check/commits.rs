//! No acknowledged commit is lost.
//!
//! An OffsetFetch gives the last commit that was acknowledged before it, or one that came after
//! that. Age is the order of arrival, since Kafka lets a commit go backwards. A commit that a move
//! answered with NOT_COORDINATOR may have been written all the same. No other refused one may show.
//! Members fetch seldom, so every offset is also read after each load and at the end.

use std::collections::BTreeMap;
use std::ops::Range;

use groupscope_events::Millis;
use groupscope_wire::{ApiKey, ErrorCode, Request, Response};

use crate::judgement::Reporter;
use crate::replay::{group_events, is_load};
use crate::run::{Audit, Run};

const NO_OFFSET: i64 = -1;

struct Commit {
    step: usize,
    offset: i64,
    acknowledged_ms: Option<Millis>,
}

/// One OffsetFetch, a member's or an audit.
struct Reading<'a> {
    reader: &'a str,
    at_ms: Millis,
    /// From its request to its reply.
    steps: Range<usize>,
    offsets: BTreeMap<(String, i32), i64>,
}

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let commits = commits_by_partition(run);
    let has_load = |step: &usize| group_events(&run.trace.steps[*step]).any(is_load);
    let loads: Vec<usize> = (0..run.trace.steps.len()).filter(has_load).collect();
    let fetches = run.calls_of(ApiKey::OFFSET_FETCH).filter(|it| it.succeeded());
    let fetches = fetches.map(|fetch| Reading {
        reader: run.sender(fetch),
        at_ms: fetch.at_ms,
        steps: fetch.step..fetch.replies[0].0,
        offsets: fetch.response().iter().flat_map(|it| offsets_in(run, it)).collect(),
    });
    // Only a run that ends during a load has an audit that may be refused.
    let is_loading = |it: &Audit| {
        it.at_ms == run.trace.end_ms
            && it.response.error() == ErrorCode::COORDINATOR_LOAD_IN_PROGRESS
    };
    let audits = run.audits.iter().filter(|it| !is_loading(it)).map(|audit| {
        let absent = commits.keys().map(|partition| (partition.clone(), NO_OFFSET));
        let mut offsets: BTreeMap<_, _> = absent.collect();
        offsets.extend(offsets_in(run, &audit.response));
        Reading { reader: "an audit", at_ms: audit.at_ms, steps: audit.step..audit.step, offsets }
    });
    for Reading { reader, at_ms, steps, offsets } in audits.chain(fetches) {
        for (partition, found) in offsets {
            let all = commits.get(&partition).map_or(&[][..], Vec::as_slice);
            let earlier = &all[..all.partition_point(|it| it.step < steps.end)];
            let is_owed = |it: &Commit| it.acknowledged_ms.is_some_and(|ms| ms < at_ms);
            let owed = earlier.iter().rposition(is_owed);
            let owed_offset = owed.map_or(NO_OFFSET, |index| earlier[index].offset);
            let newer = &earlier[owed.unwrap_or(0)..];
            if found != owed_offset && !newer.iter().any(|it| it.offset == found) {
                let (topic, number) = partition;
                let message = format!(
                    "{reader} fetches offset {found} for {topic}-{number}, \
                     but the last acknowledged commit is {owed_offset}"
                );
                return report.fail(at_ms, message);
            }
            if let Some(index) = owed {
                report.count("commits read back");
                if loads.iter().any(|load| (earlier[index].step..steps.start).contains(load)) {
                    report.count("commits read back after a move");
                }
            }
        }
    }
}

/// Those that were written or may have been, in order of arrival.
fn commits_by_partition(run: &Run<'_>) -> BTreeMap<(String, i32), Vec<Commit>> {
    let mut commits = BTreeMap::<_, Vec<_>>::new();
    for call in run.calls_of(ApiKey::OFFSET_COMMIT) {
        let Request::OffsetCommit(request) = call.request() else { continue };
        let acknowledged_ms = match call.reply() {
            Some(reply) if !reply.error.is_error() => Some(reply.sent_ms),
            Some(reply) if reply.error != ErrorCode::NOT_COORDINATOR => continue,
            _ => None,
        };
        for (topic, number, offset) in run.committed(&request) {
            let commit = Commit { step: call.step, offset, acknowledged_ms };
            commits.entry((topic, number)).or_default().push(commit);
        }
    }
    commits
}

fn offsets_in(run: &Run<'_>, response: &Response) -> Vec<((String, i32), i64)> {
    let Response::OffsetFetch(reply) = response else { return Vec::new() };
    let topics = reply.topics.iter().chain(reply.groups.iter().flat_map(|group| &group.topics));
    let offsets = topics.flat_map(|topic| {
        let (name, partitions) = (run.topic(&topic.name, topic.topic_id), topic.partitions.iter());
        partitions.map(move |it| ((name.to_owned(), it.partition_index), it.committed_offset))
    });
    offsets.collect()
}
