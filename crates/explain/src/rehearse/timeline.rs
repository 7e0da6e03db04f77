//! Puts a story's events on the scenario's clock, which starts at 0 and skips long silences.

use groupscope_sorted::SortedMap;
use groupscope_trace::words;

use super::settings::{KIP848_SESSION, MAX_POLL, SESSION, time_ms};
use super::story::{Deed, Life, Moment, Ms, Story};

/// For the members that were there from the start to settle, before anything happens.
const WARM_UP_MS: Ms = 30_000;
/// For a rebalance to end, after the timeout that began it.
const SETTLE_MS: Ms = 60_000;
const MIN_TAIL_MS: Ms = 15_000;

#[derive(Debug, Clone)]
pub(super) enum Act<'a> {
    Start(&'a Life),
    Do(&'a Life, &'a Deed),
    Grow(&'a str, i32),
    MoveCoordinator(i32),
}

#[derive(Debug, Clone)]
pub(super) struct Event<'a> {
    pub at_ms: Ms,
    /// Of a stall or a cut.
    pub for_ms: Ms,
    pub act: Act<'a>,
    /// `None` for a member that was there from the start.
    pub step: Option<usize>,
}

pub(super) struct Timeline<'a> {
    pub events: Vec<Event<'a>>,
    pub duration_ms: Ms,
    /// When the incident's own events begin, after a warm-up.
    pub measure_from_ms: Ms,
    pub assumptions: Vec<String>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(story: &'a Story, skips_silences: bool) -> Self {
        let mut acts: Vec<(Option<Moment>, Act)> = Vec::new();
        for life in &story.lives {
            acts.push((life.start, Act::Start(life)));
            acts.extend(
                life.deeds.iter().map(|(moment, deed)| (Some(*moment), Act::Do(life, deed))),
            );
        }
        acts.extend(story.growths.iter().map(|it| (Some(it.0), Act::Grow(&it.1, it.2))));
        acts.extend(
            story.coordinator_moves.iter().map(|it| (Some(it.0), Act::MoveCoordinator(it.1))),
        );
        let at_ms = |it: &(Option<Moment>, Act)| it.0.map(|it| it.at_ms);
        groupscope_sorted::sort_by(&mut acts, |a, b| at_ms(a).cmp(&at_ms(b)));

        let (wait_ms, patience_ms) = timeouts(story);
        let longest_ms =
            if skips_silences { wait_ms.max(patience_ms) + SETTLE_MS } else { Ms::MAX };
        let mut marks: Vec<Ms> = acts.iter().filter_map(at_ms).collect();
        let measure_from_ms = if acts.iter().any(|it| it.0.is_none()) { WARM_UP_MS } else { 0 };
        let is_still = marks.is_empty();
        marks.extend(acts.iter().filter_map(|it| until_ms(&it.1)));
        marks.push(story.end_ms);
        groupscope_sorted::sort(&mut marks);
        let mut clock = SortedMap::<Ms, Ms>::new();
        let (mut last, mut skipped_ms) = ((marks[0], measure_from_ms), 0);
        for mark in marks {
            let gap_ms = mark - last.0;
            skipped_ms += gap_ms - gap_ms.min(longest_ms);
            last = (mark, last.1 + gap_ms.min(longest_ms));
            clock.insert(last.0, last.1);
        }
        let tail_ms = |it: &(Option<Moment>, Act)| match it.1 {
            Act::Do(_, Deed::Kill) => wait_ms + MIN_TAIL_MS,
            Act::Do(life, Deed::Stall { until_ms: None }) => {
                time_ms(life, MAX_POLL).unwrap_or(0) + MIN_TAIL_MS
            }
            _ => MIN_TAIL_MS,
        };
        let ends =
            acts.iter().filter_map(|it| Some(clock[&until_ms(&it.1).or(at_ms(it))?] + tail_ms(it)));
        let shown_ms = clock[&story.end_ms];
        let duration_ms = match skips_silences {
            _ if is_still => measure_from_ms + WARM_UP_MS,
            true => (ends.fold(shown_ms, Ms::max) + 999) / 1000 * 1000,
            false => acts.iter().filter_map(at_ms).map(|ms| clock[&ms]).fold(shown_ms, Ms::max),
        };
        let events = acts.into_iter().map(|(moment, act)| {
            let at_ms = moment.map_or(0, |it| clock[&it.at_ms]);
            let for_ms = until_ms(&act).map_or(duration_ms, |ms| clock[&ms]) - at_ms;
            Event { at_ms, for_ms: for_ms.max(1), act, step: moment.map(|it| it.step) }
        });
        let mut assumptions = Vec::new();
        if skipped_ms > 0 && !is_still {
            let [longest, skipped] = [longest_ms, skipped_ms].map(|ms| words::span(ms as u64));
            assumptions
                .push(format!("Quiet stretches are cut to {longest}, which takes {skipped} out."));
        }
        Self {
            events: events.collect(),
            duration_ms: duration_ms.max(1),
            measure_from_ms,
            assumptions,
        }
    }
}

fn until_ms(act: &Act) -> Option<Ms> {
    match act {
        Act::Do(_, Deed::Stall { until_ms }) => *until_ms,
        Act::Do(_, Deed::Disconnect { until_ms }) => Some(*until_ms),
        _ => None,
    }
}

/// The longest session, and the longest poll interval that a stall has to outlast.
fn timeouts(story: &Story) -> (Ms, Ms) {
    let shared_ms =
        story.broker.get(KIP848_SESSION).and_then(|it| it.parse().ok()).unwrap_or(45_000);
    let session_ms =
        |it: &Life| if it.speaks_kip848() { Some(shared_ms) } else { time_ms(it, SESSION) };
    let stalls = |it: &&Life| it.deeds.iter().any(|it| matches!(it.1, Deed::Stall { .. }));
    let poll_limits = story.lives.iter().filter(stalls).filter_map(|it| time_ms(it, MAX_POLL));
    (story.lives.iter().filter_map(session_ms).max().unwrap_or(0), poll_limits.max().unwrap_or(0))
}
