//! Each row from frames must be the true one, or say less.

use groupscope_explain::Incident;
use groupscope_trace::{
    Analysis, Cause, FindingKind, GroupId, Happening, Message, Rebalance, Start, Step, Summary,
    Trace,
};
use groupscope_wire::ApiKey;

use super::strip::ZERO_MS;

/// A real broker's replies to the members of one generation come tens of milliseconds apart.
const TOLERANCE_MS: u64 = 40;
const COLUMNS: [&str; 5] = ["cause", "start", "end", "wait", "moved"];

pub(super) struct Truth<'a> {
    trace: &'a Trace,
    zero_unix_ms: u64,
    analysis: Analysis,
    findings: Vec<FindingKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Equal,
    /// Such as `member_left` for a missed poll.
    Plainer,
    Unknown,
    Wrong,
}

#[derive(Default)]
pub(super) struct Tally {
    title: String,
    rows: usize,
    /// True rows, after the first frame, that the frames gave no row for.
    unseen: usize,
    /// By column and verdict.
    counts: [[usize; 4]; COLUMNS.len()],
    faults: Vec<String>,
}

impl<'a> Truth<'a> {
    pub(super) fn new(trace: &'a Trace, zero_unix_ms: u64) -> Self {
        let analysis = Analysis::new(trace, GroupId(0));
        Self { trace, zero_unix_ms, findings: findings(trace, &analysis), analysis }
    }

    pub(super) fn simulated(trace: &'a Trace) -> Self {
        Self::new(trace, ZERO_MS)
    }

    pub(super) fn rebalances(&self) -> &[Rebalance] {
        self.analysis.rebalances()
    }

    /// The simulator leaves out a symptom whose cause it knows, so the symptom itself is looked for.
    fn bears_out(&self, kind: FindingKind) -> bool {
        let mut steps = self.trace.steps.iter();
        let is_refused_commit =
            |it: &Message| it.api == ApiKey::OFFSET_COMMIT && it.error.is_error();
        self.findings.contains(&kind)
            || match kind {
                FindingKind::CommitRefused => {
                    steps.filter_map(Step::message).any(is_refused_commit)
                }
                FindingKind::HeartbeatsStopped => {
                    steps.any(|it| matches!(it.happening(), Some(Happening::CutOff { .. })))
                }
                FindingKind::ProtocolRefused => {
                    self.findings.contains(&FindingKind::NoCommonAssignor)
                }
                _ => false,
            }
    }

    /// Frames show what was dealt, and the simulator counts what was taken up. The two differ around
    /// a consumer that is dead, stalled or cut off.
    fn is_disturbed(&self, row: &Rebalance) -> bool {
        let from_ms = row.start.as_ref().unwrap().at_ms.saturating_sub(45_000);
        let until_ms = row.end_ms().unwrap_or(self.trace.end_ms) + 100;
        let steps = &self.trace.steps[self.trace.step_at(from_ms)..=self.trace.step_at(until_ms)];
        steps.iter().filter_map(|it| it.happening()).any(|it| {
            matches!(it, Happening::Killed | Happening::Stalled { .. } | Happening::CutOff { .. })
        })
    }
}

fn findings(trace: &Trace, analysis: &Analysis) -> Vec<FindingKind> {
    Summary::new(trace, analysis).findings.iter().map(|it| it.kind).collect()
}

impl Tally {
    pub(super) fn new(title: String) -> Self {
        Self { title, ..Self::default() }
    }

    pub(super) fn compare(&mut self, name: &str, truth: &Truth, incident: &Incident) {
        if incident.trace.groups.is_empty() {
            return;
        }
        let late_ms = incident.began_unix_ms.unwrap() - truth.zero_unix_ms;
        let seen = Analysis::new(&incident.trace, GroupId(0));
        let mut left = truth.analysis.rebalances();
        self.unseen += left.iter().filter(|it| it.joined_ms >= late_ms).count();
        for row in seen.rebalances() {
            let is_it = |it: &Rebalance| {
                (it.generation, it.is_kip848) == (row.generation, row.is_kip848)
                    && (row.is_kip848 || it.joined_ms + 1000 > row.joined_ms + late_ms)
            };
            let Some(at) = left.iter().position(is_it) else {
                // The one thing that a member's epoch cannot show is where the group's count began.
                if cause(row) != Cause::Unknown || !row.is_kip848 {
                    self.counts[0][Verdict::Wrong as usize] += 1;
                    self.faults.push(format!("{name}: there was no {row:?}"));
                }
                continue;
            };
            let real = &left[at];
            left = &left[at + 1..];
            self.rows += 1;
            self.unseen -= usize::from(real.joined_ms >= late_ms);
            let verdicts = verdicts(truth, real, row, late_ms);
            let mut wrong = other_faults(real, row, late_ms);
            for (column, verdict) in verdicts.into_iter().enumerate() {
                let Some(verdict) = verdict else { continue };
                self.counts[column][verdict as usize] += 1;
                wrong.extend((verdict == Verdict::Wrong).then_some(COLUMNS[column]));
            }
            if !wrong.is_empty() {
                let rows = format!("  real {real:?}\n  seen {row:?}");
                self.faults.push(format!("{name} +{late_ms}: {wrong:?}\n{rows}"));
            }
        }
        for start in rowless(&seen).filter(|it| it.cause != Cause::Unknown) {
            let rows = truth.analysis.rebalances().iter().flat_map(|it| &it.start);
            let earlier = rows.chain(rowless(&truth.analysis));
            let near: Vec<_> =
                earlier.filter(|it| it.at_ms <= start.at_ms + late_ms + TOLERANCE_MS).collect();
            let last = near.iter().max_by_key(|it| it.step);
            let is_it = |it: &Start| {
                last.is_some_and(|last| is_near(last.at_ms, it.at_ms))
                    && judge_cause(it, start) != Verdict::Wrong
            };
            if !near.iter().copied().any(is_it) {
                self.counts[0][Verdict::Wrong as usize] += 1;
                self.faults.push(format!("{name} +{late_ms}: rowless {start:?}, not {last:?}"));
            }
        }
        for kind in findings(&incident.trace, &seen).into_iter().filter(|it| !truth.bears_out(*it))
        {
            self.faults.push(format!("{name}: found {kind:?}, and not {:?}", truth.findings));
        }
    }

    /// Prints the counts, and fails on more differences than are known.
    pub(super) fn judge(tallies: &[Self], known_faults: usize) {
        for Self { title, rows, unseen, counts, .. } in tallies {
            let columns: Vec<_> = COLUMNS.iter().zip(counts).collect();
            println!(
                "{title}: {rows} rows, {unseen} unseen; [equal, plainer, unknown, wrong] {columns:?}"
            );
        }
        let faults: Vec<&str> = tallies.iter().flat_map(|it| &it.faults).map(|it| &**it).collect();
        println!("{} faults:\n{}", faults.len(), faults.join("\n"));
        assert!(faults.len() <= known_faults);
    }

    /// The share of rows that have their true cause.
    pub(super) fn named_percent(&self) -> usize {
        self.counts[0][Verdict::Equal as usize] * 100 / self.rows.max(1)
    }
}

fn cause(row: &Rebalance) -> Cause {
    row.start.as_ref().map_or(Cause::Unknown, |it| it.cause)
}

fn is_near(real_ms: u64, ms: u64) -> bool {
    real_ms.abs_diff(ms) <= TOLERANCE_MS
}

/// A member whose JoinGroup was never answered has an id that no frame gives.
fn is_same(real: Option<&String>, id: Option<&String>) -> bool {
    real == id || real.is_some() && id.is_some_and(|it| it.contains("-unanswered-"))
}

fn judge_cause(real: &Start, seen: &Start) -> Verdict {
    let trigger = seen.trigger.as_ref();
    match seen.cause {
        _ if trigger.is_some() && !is_same(real.trigger.as_ref(), trigger) => Verdict::Wrong,
        Cause::Unknown => Verdict::Unknown,
        cause if cause == real.cause => Verdict::Equal,
        cause if is_plainer(cause, real.cause) => Verdict::Plainer,
        _ => Verdict::Wrong,
    }
}

/// The starts of the rebalances that left no members, and of one that is still running.
fn rowless(analysis: &Analysis) -> impl Iterator<Item = &Start> {
    analysis.emptyings().iter().map(|it| &it.1).chain(analysis.open_rebalance())
}

/// One for each column, unless the truth has nothing to compare it with.
fn verdicts(
    truth: &Truth,
    real: &Rebalance,
    row: &Rebalance,
    late_ms: u64,
) -> [Option<Verdict>; 5] {
    let start = real.start.as_ref().unwrap();
    let of_cause = row.start.as_ref().map_or(Verdict::Unknown, |it| judge_cause(start, it));
    let verdict = |has_no_truth: bool, is_unknown: bool, is_equal: bool| match is_unknown {
        true => Some(Verdict::Unknown),
        false if has_no_truth => None,
        false => Some(if is_equal { Verdict::Equal } else { Verdict::Wrong }),
    };
    let has_start = row.start.as_ref().is_some_and(|it| is_near(start.at_ms, it.at_ms + late_ms));
    let has_end = match (real.completed_ms, row.completed_ms) {
        (Some(real_ms), Some(ms)) => is_near(real_ms, ms + late_ms),
        (real, seen) => real == seen,
    };
    let has_wait = is_same(real.waited_for.as_ref(), row.waited_for.as_ref());
    // A group that changes protocol while it is empty counts from the start, as a new one does.
    let is_reborn =
        real.generation <= 2 && real.is_kip848 != truth.rebalances()[0].is_kip848 && row.moved == 0;
    let is_excused =
        real.gaps.moved || row.moved != real.moved && (is_reborn || truth.is_disturbed(real));
    [
        Some(of_cause),
        verdict(real.gaps.start, row.gaps.start, has_start),
        verdict(real.gaps.end, row.gaps.end, has_end),
        verdict(real.gaps.wait, row.gaps.wait, has_wait),
        verdict(is_excused, row.gaps.moved, row.moved == real.moved),
    ]
}

fn other_faults(real: &Rebalance, row: &Rebalance, late_ms: u64) -> Vec<&'static str> {
    let began_ms = real.start.as_ref().unwrap().at_ms;
    let is_listed = |id: &String| real.members.iter().any(|it| is_same(Some(it), Some(id)));
    let first_sign_ms =
        row.start.as_ref().filter(|_| !real.gaps.start).map(|it| it.at_ms + late_ms);
    let checks = [
        ("first sign", first_sign_ms.is_none_or(|ms| began_ms <= ms + TOLERANCE_MS)),
        ("join", row.is_kip848 || is_near(real.joined_ms, row.joined_ms + late_ms)),
        ("protocol", row.protocol.is_none() || row.protocol == real.protocol),
        ("members", row.gaps.members || row.members.len() == real.members.len()),
        ("a member", row.members.iter().all(is_listed) || row.is_kip848 && row.gaps.members),
    ];
    checks.into_iter().filter(|it| !it.1).map(|it| it.0).collect()
}

/// Whether the cause is what the coordinator saw of the real one, where no frame gives a reason.
fn is_plainer(cause: Cause, real: Cause) -> bool {
    use Cause::*;
    matches!(
        (cause, real),
        (MemberLeft, PollIntervalExceeded)
            | (
                MemberRejoined,
                PartitionsChanged
                    | SubscriptionChanged
                    | AssignmentRefused
                    | CooperativeSecondRound
            )
            | (MemberGone, SessionExpired | RevocationTimedOut | JoinTimedOut | SyncTimedOut)
    )
}
