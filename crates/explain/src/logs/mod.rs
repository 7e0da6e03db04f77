//! Log entries into a trace without frames.
//!
//! Each entry gets its process and group (`lines`) and its time on one clock (`clocks`). Where no
//! broker's line tells of a rebalance, `infer` writes the lines that the clients' imply. The lines
//! are then followed in order, and make the steps (`story`).

mod classic;
mod clocks;
mod consumers;
mod enrich;
mod epochs;
mod group;
mod hindsight;
mod infer;
mod lines;
mod story;

use clocks::{Mark, Reference};
pub(crate) use enrich::enrich;
use group::Stage;
use groupscope_events::{Detail, Partitions};
use groupscope_logs::{Clock, Reading};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Happening, file};
use lines::Log;
use story::Story;

use crate::Incident;

pub(crate) fn incident(texts: &[(usize, &Reading)]) -> Incident {
    let mut reference = Reference::default();
    let mut log = prepare(texts, &[], &[], &mut reference);
    infer::apply(&mut log);
    let zero_ms = log.lines.first().map_or(0, |it| it.at_ms);
    let mut incident = follow(&log, zero_ms, reference.kind.is_some());
    if reference.kind >= Some(Clock::NoZone) {
        incident.began_unix_ms = u64::try_from(zero_ms + reference.to_utc_ms.unwrap_or(0)).ok();
    }
    if reference.kind == Some(Clock::NoZone) && reference.to_utc_ms.is_none() {
        incident.caveat("The log names no time zone, so its times are taken as UTC.");
    }
    incident
}

/// All lines in order. `marks` and `members` are a capture's events, and its groups' members.
fn prepare<'a>(
    texts: &[(usize, &'a Reading)],
    marks: &[Mark],
    members: &[(&str, Option<&str>)],
    reference: &mut Reference,
) -> Log<'a> {
    let mut log = Log::gather(texts);
    clocks::match_missed_polls(&mut log, marks);
    log.name_groups(members);
    log.keep_busiest_groups();
    clocks::align(&mut log, reference);
    hindsight::apply(&mut log);
    log
}

fn follow(log: &Log, zero_ms: i64, is_timed: bool) -> Incident {
    let mut story = Story::new(log, zero_ms);
    story.incident.trace.is_untimed = !is_timed;
    log.notes.iter().for_each(|note| story.note(note));
    let topics = partition_counts(log);
    if let Some(first) = log.lines.first().filter(|_| !topics.is_empty()) {
        story.happen(first, None, Happening::TopicsNoticed { topics });
        if !log.lines.iter().any(|it| it.roster().is_some()) {
            story.note(
                "Partition counts are the highest numbers in the log. The topics may have more.",
            );
        }
    }
    for line in &log.lines {
        match line.process {
            Some(process) => story.follow_consumer(line, process),
            None => story.follow_broker(line),
        }
    }
    for at in 0..story.groups.len() {
        // The log may end while partitions are still on their way.
        if let (true, Stage::Completing(step)) =
            (story.groups[at].is_kip848, story.groups[at].stage)
        {
            story.show(at, step, Detail::MovesUnknown);
        }
        story.leave_open(at);
    }
    story.incident
}

/// One more than the highest partition of each topic, as far as a trace has room for them.
fn partition_counts(log: &Log) -> SortedMap<String, i32> {
    let mut counts = SortedMap::<String, i32>::new();
    for line in &log.lines {
        let lists = line.partitions.iter().chain(line.shares.iter().map(|it| &it.1));
        for (topic, numbers) in lists.flat_map(Partitions::iter) {
            let count = counts.entry(topic.clone()).or_default();
            *count = numbers.last().map_or(0, |it| it.saturating_add(1)).max(*count);
        }
    }
    let mut room = file::MAX_PARTITIONS;
    counts.retain(|_, count| room.checked_sub(*count as usize).map(|left| room = left).is_some());
    counts
}
