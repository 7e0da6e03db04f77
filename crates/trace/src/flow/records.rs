//! The account of all records as a trace ends.

use groupscope_events::{Millis, Partitions, Rate};
use serde::{Serialize, Serializer};

use super::{FUEL, Flow, Lag, Partition};
use crate::{Analysis, ClientId, GroupId, Trace, words};

/// A record that was handed out this often, with no commit past it, shows a group that is stuck.
const HOPELESS_DELIVERIES: u64 = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Records {
    /// Repeats included.
    pub processed: u64,
    /// Each time that a record was processed after the first.
    pub duplicates: u64,
    /// Those that the group has moved past, and nobody has processed or has in hand.
    pub lost: u64,
    /// The part of `lost` that `auto.offset.reset` skipped, for want of a commit.
    pub lost_by_reset: u64,
    /// Those from before the group first read their topic. They do not count as lost.
    pub skipped_at_start: u64,
    pub lag: Lag,
    pub peak_lag: Lag,
    /// There were too many pauses to look at each, so the true peak may be higher.
    pub is_peak_sampled: bool,
    pub loads: Vec<Load>,
    /// The highest rate of a running consumer, less the lowest.
    #[serde(serialize_with = "per_second")]
    pub load_spread: Rate,
    pub no_progress: Option<NoProgress>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Load {
    pub consumer: String,
    pub is_running: bool,
    /// How fast records arrive in the partitions that it owns.
    #[serde(serialize_with = "per_second")]
    pub rate: Rate,
    /// How much of its time they take. Over 100, it falls behind.
    pub busy_percent: u64,
    pub processed: u64,
    pub lag: Lag,
}

/// The same records are handed out again and again, and no commit gets past them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NoProgress {
    pub since_ms: Millis,
    /// The most times that one of these partitions' first uncommitted record was handed out again.
    pub redeliveries: u64,
    pub partitions: Partitions,
}

/// One partition's part in a spell.
#[derive(Clone, Copy)]
struct Run {
    from_ms: Millis,
    start: u64,
    processed: u64,
    taken: u64,
    is_under_way: bool,
}

#[derive(Clone, Default)]
struct History {
    runs: Vec<Run>,
    /// The accepted offsets, in order.
    commits: Vec<u64>,
    advanced_ms: Millis,
}

impl Records {
    /// `None` if the trace does not show records.
    pub fn new(trace: &Trace, analysis: &Analysis, flow: &Flow) -> Option<Self> {
        flow.shows_records.then_some(())?;
        let mut records = Self::default();
        let mut by_client = vec![0u64; flow.latest.len()];
        let mut histories = histories(flow, trace.end_ms, &mut by_client)?;
        for (name, topic) in &flow.topics {
            for (number, &place) in (0..).zip(&topic.places) {
                let (history, first) = (&mut histories[place], flow.partitions[place].first);
                records.count(history, first);
                records.judge_progress(name, number, history, &flow.partitions[place]);
            }
        }
        records.weigh_loads(trace, analysis, flow, &by_client)?;
        (records.peak_lag, records.is_peak_sampled) = flow.peak_lag(analysis, 0, trace.end_ms)?;
        Some(records)
    }

    /// A sentence on the running consumers that get more than they can process, if any do.
    pub fn overload(&self) -> Option<String> {
        let behind = self.loads.iter().filter(|it| it.is_running && it.busy_percent > 100);
        let names: Vec<&str> = behind.map(|it| it.consumer.as_str()).collect();
        let why = "records arrive faster than `process_time` allows, so the lag grows without end";
        (!names.is_empty()).then(|| format!("{} cannot keep up: {why}.", words::list(&names)))
    }

    fn count(&mut self, history: &mut History, first: Option<u64>) {
        let (is_begun, first) = (first.is_some(), first.unwrap_or(0));
        groupscope_sorted::sort_by(&mut history.runs, |a, b| a.start.cmp(&b.start));
        let (mut processed_to, mut covered_to, mut claimed_to) = (0, first, first);
        for run in &history.runs {
            add(&mut self.processed, run.processed - run.start);
            add(&mut self.duplicates, run.processed.min(processed_to).saturating_sub(run.start));
            add(&mut self.lost, run.start.saturating_sub(covered_to));
            add(&mut self.lost_by_reset, run.start.saturating_sub(claimed_to));
            // A batch that it died in is a reset's loss too, unless a commit covered it.
            let covers = |&offset: &u64| offset > run.processed && offset <= run.taken;
            let is_claimed = run.taken > run.processed
                && (run.is_under_way || history.commits.iter().any(covers));
            claimed_to = claimed_to.max(if is_claimed { run.taken } else { run.processed });
            processed_to = processed_to.max(run.processed);
            covered_to = covered_to.max(if run.is_under_way { run.taken } else { run.processed });
        }
        let committed = history.commits.last().copied().filter(|_| is_begun).unwrap_or(0);
        add(&mut self.lost, committed.saturating_sub(covered_to));
        add(&mut self.lost_by_reset, committed.saturating_sub(claimed_to));
        add(&mut self.skipped_at_start, history.runs.first().map_or(0, |run| run.start.min(first)));
    }

    fn judge_progress(&mut self, topic: &str, number: i32, history: &History, of: &Partition) {
        let stuck_at = history.commits.last().copied().or(of.first).unwrap_or(0);
        let (mut deliveries, mut since_ms) = (0, Millis::MAX);
        for run in history.runs.iter().filter(|run| (run.start..run.taken).contains(&stuck_at)) {
            deliveries += 1;
            since_ms = since_ms.min(run.from_ms.max(history.advanced_ms));
        }
        if deliveries >= HOPELESS_DELIVERIES {
            // A consumer that waits for the record is not stuck on it yet.
            let since_ms = since_ms.max(of.supply.arrival_ms(stuck_at));
            let blank = NoProgress { since_ms, redeliveries: 0, partitions: Partitions::new() };
            let verdict = self.no_progress.get_or_insert(blank);
            verdict.since_ms = verdict.since_ms.min(since_ms);
            verdict.redeliveries = verdict.redeliveries.max(deliveries - 1);
            verdict.partitions.entry(topic.to_owned()).or_default().push(number);
        }
    }

    fn weigh_loads(
        &mut self,
        trace: &Trace,
        analysis: &Analysis,
        flow: &Flow,
        processed: &[u64],
    ) -> Option<()> {
        const ONE_PERCENT: u64 = Rate::ONE_A_SECOND.0 * 10_000;
        let mut lags = vec![Lag::default(); processed.len()];
        for partition in flow.lag_at(analysis, trace.end_ms)? {
            self.lag.add(partition.lag);
            if let Some(lag) = partition.owner.and_then(|ClientId(owner)| lags.get_mut(owner)) {
                lag.add(partition.lag);
            }
        }
        let (mut least, mut most) = (u128::MAX, 0);
        for (&client, consumer) in &analysis.latest().consumers {
            let mut exact = 0;
            for (topic, numbers) in &consumer.owned {
                let each = flow.topics.get(topic).map_or(0, |topic| topic.rate.0);
                exact += u128::from(each) * numbers.len() as u128;
            }
            if consumer.is_running() {
                (least, most) = (least.min(exact), most.max(exact));
            }
            let rate = u64::try_from(exact).unwrap_or(u64::MAX);
            let process_us = flow
                .latest
                .get(client.0)?
                .map_or(0, |it| flow.spells[it].pace.reading().process_us);
            self.loads.push(Load {
                consumer: trace.name(client).to_owned(),
                is_running: consumer.is_running(),
                rate: Rate(rate),
                busy_percent: rate.saturating_mul(process_us).saturating_add(ONE_PERCENT / 2)
                    / ONE_PERCENT,
                processed: processed[client.0],
                lag: lags[client.0],
            });
        }
        self.load_spread = Rate(most.saturating_sub(least).try_into().unwrap_or(u64::MAX));
        Some(())
    }
}

impl Flow {
    /// The duplicates and the lost records that the trace would have, had it ended at `at_ms`.
    #[doc(hidden)]
    pub fn damage_by(trace: &Trace, group: GroupId, at_ms: Millis) -> Option<(u64, u64)> {
        let flow =
            Self::of_steps(trace, group, trace.steps.partition_point(|it| it.at_ms <= at_ms));
        flow.shows_records.then_some(())?;
        let mut records = Records::default();
        let mut histories = histories(&flow, at_ms, &mut vec![0; flow.latest.len()])?;
        for (history, partition) in histories.iter_mut().zip(&flow.partitions) {
            records.count(history, partition.first);
        }
        Some((records.duplicates, records.lost))
    }
}

impl NoProgress {
    pub fn describe(&self) -> String {
        format!(
            "No progress on {} since {}: the same records were handed out {} more times, and no commit got past them.",
            words::partitions(&self.partitions),
            words::time(self.since_ms),
            self.redeliveries
        )
    }
}

/// By partition. It adds up what each client processed on the way.
fn histories(flow: &Flow, end_ms: Millis, by_client: &mut [u64]) -> Option<Vec<History>> {
    let mut histories = vec![History::default(); flow.partitions.len()];
    let mut fuel = FUEL;
    for spell in &flow.spells {
        let reach = match &spell.end {
            Some(end) => end,
            None => &spell.reach(end_ms, &mut fuel)?,
        };
        let (from_ms, is_under_way) = (spell.from_ms, spell.end.is_none());
        for (lane, (_, _, start)) in spell.pace.reading().starts().enumerate() {
            let (processed, taken) = (reach.processed[lane], reach.taken[lane]);
            add(&mut by_client[spell.client.0], processed - start);
            histories[spell.places[lane]].runs.push(Run {
                from_ms,
                start,
                processed,
                taken,
                is_under_way,
            });
        }
    }
    for &(at_ms, place, offset) in &flow.stored {
        let history = &mut histories[place];
        if history.commits.last().copied().or(flow.partitions[place].first) < Some(offset) {
            history.advanced_ms = at_ms;
        }
        history.commits.push(offset);
    }
    Some(histories)
}

fn add(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}

fn per_second<S: Serializer>(rate: &Rate, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(rate.0 as f64 / Rate::ONE_A_SECOND.0 as f64)
}
