//! Frames that are mixed with other groups', missing, repeated, out of order or corrupt.

use groupscope_explain::{Explainer, Incident, Input};
use groupscope_import::Paste;
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, narrate};

use super::recorded::{RUNS, captured};
use super::stories::{Dice, Protocols, story};
use super::strip::{Vantage, simulate, splice, strip, trace};

const PROTOCOLS: [Protocols; 3] = [Protocols::Classic, Protocols::Kip848, Protocols::Mixed];

/// Opens each group as the page does, and saves it.
fn open(incident: &Incident) {
    let trace = &incident.trace;
    assert!(trace.steps.is_sorted_by_key(|step| step.at_ms), "time goes back");
    for group in (0..trace.groups.len()).map(GroupId) {
        let mut now = incident.report(group).analysis.before(trace, 0);
        (0..trace.steps.len()).for_each(|step| drop(narrate(trace, step, &mut now)));
    }
    if !trace.steps.is_empty() {
        assert!(Saved::read(&incident.saved().write()).unwrap().trace == *trace);
    }
}

#[test]
fn each_of_several_groups_reads_as_it_does_alone() {
    let pastes = [0, 1, 2].map(|at| {
        let text = story(at as u64, PROTOCOLS[at]).replace("orders", &format!("orders{at}"));
        strip(&simulate(&format!("group = 'g{at}'\n{text}")), Vantage::default()).unwrap()
    });
    let frames_of = |at: usize| (0..pastes[at].frames.len()).map(move |frame| (at, frame));
    let mut picks: Vec<_> = (0..pastes.len()).flat_map(frames_of).collect();
    picks.sort_by_key(|(at, frame)| pastes[*at].frames[*frame].at_us);
    let together = trace(&splice(&pastes.each_ref(), picks.into_iter()));
    assert_eq!(together.trace.groups, ["g0", "g1", "g2"]);
    let rows = |incident: &Incident, group| {
        let mut rows = Analysis::new(&incident.trace, GroupId(group)).rebalances().to_vec();
        rows.iter_mut().flat_map(|it| &mut it.start).for_each(|it| it.step = 0);
        rows
    };
    for (group, paste) in pastes.iter().enumerate() {
        let alone = rows(&trace(paste), 0);
        assert!(alone.len() > 1);
        assert_eq!(rows(&together, group), alone, "g{group}");
    }
}

#[test]
fn the_size_of_the_slices_changes_nothing() {
    let paste = captured(RUNS[2]);
    let inputs = [Input::from_paste("frames", paste.clone())];
    let mut tracer = Explainer::new(&inputs).unwrap();
    let mut progress = vec![tracer.progress()];
    while !tracer.advance(7) {
        progress.push(tracer.progress());
    }
    assert!(progress.is_sorted() && progress.len() > paste.frames.len() / 7);
    assert_eq!(tracer.progress().0, tracer.progress().1);
    assert!(tracer.finish().trace == trace(&paste).trace);
}

fn damage(paste: &Paste, dice: &mut Dice) -> Paste {
    let mut roll = |bound: usize| dice.below(bound as u64) as usize;
    let mut picks: Vec<usize> = (0..paste.frames.len()).collect();
    for _ in 0..roll(12) {
        let (from, to) = (roll(picks.len()), roll(picks.len()));
        let run = from..picks.len().min(from + 1 + roll(30));
        match roll(4) {
            0 if run.len() < picks.len() => drop(picks.drain(run)),
            1 => drop(picks.splice(to..to, picks[run].to_vec())),
            2 => picks[run].reverse(),
            _ => picks.swap(from, to),
        }
    }
    let mut damaged = splice(&[paste], picks.into_iter().map(|at| (0, at)));
    let count = damaged.frames.len();
    for _ in 0..roll(60) {
        let frame = &mut damaged.frames[roll(count)];
        let at = roll(frame.bytes.len());
        match roll(8) {
            0 => frame.at_us = [None, Some(0), Some(u64::MAX)][roll(3)],
            1 => frame.connection = [None, Some(roll(8))][roll(2)],
            2 => frame.bytes.truncate(at + 1),
            3 => frame.bytes[at] = roll(256) as u8,
            // Generations, epochs, timeouts and partitions are small numbers of four bytes.
            _ => {
                let is_small = |it: &[u8]| it[..3] == [0; 3] && it[3] > 0;
                let Some(found) = frame.bytes[at..].windows(4).position(is_small) else { continue };
                let number = [i32::MAX, i32::MAX - 1, i32::MIN, -2, -1, 0, 1, 2, 50][roll(9)];
                frame.bytes[at + found..][..4].copy_from_slice(&number.to_be_bytes());
            }
        }
    }
    if roll(8) == 0 {
        damaged.frames.iter_mut().for_each(|it| (it.at_us, it.connection) = (None, None));
    }
    damaged
}

#[test]
fn damaged_frames_still_give_a_trace_that_opens() {
    let (stories, copies) = if super::is_full() { (60, 20) } else { (3, 2) };
    let mut failed = Vec::new();
    for seed in 0..stories {
        let text = story(seed, PROTOCOLS[seed as usize % 3]).replace("'130s'", "'100s'");
        let paste = strip(&simulate(&text), Vantage::default()).unwrap();
        for copy in 0..copies {
            let damaged = damage(&paste, &mut Dice(seed << 32 | copy));
            let outcome = std::panic::catch_unwind(|| open(&trace(&damaged)));
            failed.extend(outcome.is_err().then_some((seed, copy)));
        }
    }
    assert_eq!(failed, []);
}
