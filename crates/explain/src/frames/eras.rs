//! Splits a group's life where it changes protocol or starts again, and infers each part.

use groupscope_events::{GroupEvent, Millis, Partitions};
use groupscope_wire::ErrorCode;

use super::calls::{Body, Call, Who};
use super::moves::Shift;
use super::script::{Cue, Script};
use super::{Scene, classic, epochs};

/// The epoch that a new KIP-848 group's first member gets: 1 before Kafka 4.2.
pub(super) const FIRST_EPOCH: i32 = 2;

/// A run of calls under one protocol.
pub(super) struct Era<'a> {
    pub calls: &'a [Call],
    pub shifts: &'a [(usize, Shift)],
    /// The tick at which the next begins.
    pub end: usize,
}

/// How a group stood when it changed its protocol.
#[derive(Debug, Default)]
pub(super) struct Handover {
    pub generation: i32,
    pub is_whole: bool,
    pub members: Vec<Carried>,
}

#[derive(Debug, Default)]
pub(super) struct Carried {
    pub who: Who,
    pub is_in_sight: bool,
    pub topics: Option<Vec<String>>,
    pub held: Option<Partitions>,
    pub session_ms: Option<Millis>,
    pub rebalance_ms: Option<Millis>,
    pub heard: usize,
}

/// What a group's rows lack, for the notes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Doubts {
    pub skipped_generations: u64,
}

pub(super) fn infer(scene: &Scene, shifts: &[(usize, Shift)], doubts: &mut Doubts) -> Vec<Cue> {
    let calls = &scene.group.calls;
    let mut script = Script::new(scene.schedule);
    let mut handover = None;
    let starts = starts(calls);
    for (index, &(first, is_kip848)) in starts.iter().enumerate() {
        let next = starts.get(index + 1).map_or(calls.len(), |it| it.0);
        let Some(opening) = calls[first..next].first() else { continue };
        if matches!(opening.body, Body::Deleted) {
            script.before(opening.tick);
            script.emit(GroupEvent::Deleted);
        }
        if index > 0 && starts[index - 1].1 == is_kip848 || matches!(opening.body, Body::Deleted) {
            handover = None;
        }
        let end = calls.get(next).map_or(scene.schedule.passages.len(), |it| it.tick);
        let from = |tick: usize| shifts.partition_point(|it| it.0 < tick);
        let shifts = &shifts[from(opening.tick)..from(end).max(from(opening.tick))];
        let era = Era { calls: &calls[first..next], shifts, end };
        let infer = if is_kip848 { epochs::infer } else { classic::infer };
        handover = infer(scene, &era, handover, &mut script, doubts);
    }
    script.cues
}

/// The first call of each era, and whether the group is a KIP-848 group in it.
fn starts(calls: &[Call]) -> Vec<(usize, bool)> {
    let mut starts = vec![(0, false)];
    // The last call that showed the era's protocol, and the highest epoch in it.
    let (mut last_shown, mut top_epoch) = (None::<usize>, 0);
    for (index, call) in calls.iter().enumerate() {
        if matches!(call.body, Body::Deleted) {
            starts.push((index, false));
            (last_shown, top_epoch) = (None, 0);
        }
        let Some(is_kip848) = shows_kip848(call) else { continue };
        let current = starts.len() - 1;
        let (first, was_kip848) = starts[current];
        let epoch =
            if let Body::Beat(beat) = &call.body { beat.outcome.map(|it| it.0) } else { None };
        let is_first_join = epoch.is_some() && call.generation == 0;
        match (was_kip848, is_kip848, last_shown) {
            // Until now its classic members could have been those of either kind of group.
            (false, true, None) if !is_first_join || has_veteran(&calls[index..]) => {
                starts[current].1 = true
            }
            (false, true, _) => starts.push((index, true)),
            (true, false, Some(last)) => {
                starts.push((downgrade(calls, last, index).max(first), false));
                top_epoch = 0;
            }
            (true, true, _)
                if is_first_join && epoch <= Some(FIRST_EPOCH) && top_epoch > FIRST_EPOCH + 1 =>
            {
                starts.push((index, true));
                top_epoch = 0;
            }
            _ => {}
        }
        (last_shown, top_epoch) = (Some(index), top_epoch.max(epoch.unwrap_or(0)));
    }
    starts
}

fn shows_kip848(call: &Call) -> Option<bool> {
    match &call.body {
        Body::Beat(beat) => {
            let is_known =
                beat.outcome.is_some() || call.error() == Some(ErrorCode::FENCED_MEMBER_EPOCH);
            is_known.then_some(true)
        }
        Body::Join(join) => join.outcome.as_ref().map(|it| it.leader.is_none()),
        Body::Described(it) => Some(it.epochs.is_some()),
        _ => None,
    }
}

/// Whether a KIP-848 member is heard from that did not join in these calls.
fn has_veteran(calls: &[Call]) -> bool {
    const LOOKAHEAD_CALLS: usize = 2000;
    let mut joiners = groupscope_sorted::SortedSet::new();
    let beats = calls.iter().take(LOOKAHEAD_CALLS).filter(|it| matches!(it.body, Body::Beat(_)));
    beats.into_iter().any(|it| joiners.insert(it.who) && it.generation != 0 && it.is_granted())
}

/// The call at which the group turned classic, between the last that says otherwise and `classic`.
fn downgrade(calls: &[Call], last_kip848: usize, classic: usize) -> usize {
    let was_empty = calls[classic].joined().is_none_or(|it| it.generation == 1);
    let last = &calls[last_kip848];
    if !was_empty && matches!(last.body, Body::Beat(_)) && last.generation == -1 {
        return last_kip848;
    }
    let is_sign = |call: &Call| match call.body {
        Body::Join(_) => true,
        _ => !was_empty && call.error() == Some(ErrorCode::REBALANCE_IN_PROGRESS),
    };
    (last_kip848 + 1..classic).find(|at| is_sign(&calls[*at])).unwrap_or(classic)
}
