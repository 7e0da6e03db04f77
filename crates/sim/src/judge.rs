//! Holds a run against its scenario's expectations.

use std::fmt;

use groupscope_events::{Millis, Partitions};
use groupscope_trace::{Analysis, Flow, Holder, Summary, words};

use crate::Simulation;
use crate::costs::{Costs, RecordCosts, SAMPLED, UNCOUNTED};
use crate::scenario::{Expectation, Measure, Quality};

/// One expectation, and what the run made of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Judgement {
    /// As under `[expect]`, such as `max_unread` or `owner.orders-0`.
    pub key: String,
    /// A count or a time is the most that passes.
    pub wanted: Value,
    /// `None` if it cannot be judged, which counts as failing.
    pub measured: Option<Value>,
    /// What lies behind the measure, or why there is none.
    pub detail: Option<String>,
    pub passed: bool,
}

/// What an expectation wants, or what the run had. `Display` words it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    Count(u64),
    Millis(Millis),
    Flag(bool),
    Consumers(Vec<String>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Count(count) => count.to_string(),
            // In full, so that a value just over its limit does not read the same.
            Self::Millis(ms) => words::time(*ms),
            Self::Flag(flag) => flag.to_string(),
            Self::Consumers(names) if names.is_empty() => "nobody".to_owned(),
            Self::Consumers(names) => {
                words::list(&names.iter().map(String::as_str).collect::<Vec<_>>())
            }
        })
    }
}

impl Judgement {
    /// Such as `at most 4`.
    pub fn wanted_text(&self) -> String {
        let is_limit = matches!(self.wanted, Value::Count(_) | Value::Millis(_));
        format!("{}{}", if is_limit { "at most " } else { "" }, self.wanted)
    }

    pub fn measured_text(&self) -> Option<String> {
        self.measured.as_ref().map(Value::to_string)
    }

    /// Such as `max_moved is 7; expected at most 4`.
    pub fn sentence(&self) -> String {
        let found =
            self.measured.as_ref().map_or("cannot be judged".into(), |it| format!("is {it}"));
        let detail = self.detail.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("{} {found}{detail}; expected {}", self.key, self.wanted_text())
    }
}

/// Why an expectation cannot be judged.
type Unknown = &'static str;

struct Judge<'a> {
    run: &'a Simulation,
    analysis: &'a Analysis,
    summary: &'a Summary,
    costs: &'a Costs,
}

impl Simulation {
    /// The scenario's expectations, in its order. All fail until the run has reached its end.
    pub fn judge(&self, analysis: &Analysis) -> Vec<Judgement> {
        if self.scenario().expectations.is_empty() {
            return Vec::new();
        }
        let summary = self.summary(analysis);
        self.judge_by(analysis, &summary, &Costs::new(self, analysis, &summary))
    }

    pub(crate) fn judge_by(
        &self,
        analysis: &Analysis,
        summary: &Summary,
        costs: &Costs,
    ) -> Vec<Judgement> {
        let judge = Judge { run: self, analysis, summary, costs };
        self.scenario().expectations.iter().map(|(key, it)| judge.judge(key, it)).collect()
    }
}

impl Judge<'_> {
    fn judge(&self, key: &str, expectation: &Expectation) -> Judgement {
        let (wanted, mut found) = match expectation {
            &Expectation::AtMost(measure, limit) => {
                let value = if measure == Measure::Unread { Value::Millis } else { Value::Count };
                let from_ms = self.run.scenario().measure_from_ms;
                let detail = match measure {
                    Measure::Failed => Some(self.run.failures(self.analysis))
                        .filter(|it| !it.is_empty())
                        .map(|it| words::list(&it)),
                    _ => (from_ms > 0).then(|| format!("from {}", words::span(from_ms))),
                };
                let found = self.measure(measure, limit).map(|it| (value(it), detail, it <= limit));
                (value(limit), found)
            }
            &Expectation::Is(quality, wanted) => {
                let found = self.flaw(quality).map(|flaw| {
                    let holds = flaw.is_none();
                    (Value::Flag(holds), flaw, holds == wanted)
                });
                (Value::Flag(wanted), found)
            }
            &Expectation::Finds(kind, is_wanted) => {
                let all = self.summary.findings.iter();
                let found: Vec<_> =
                    all.filter(|it| kind.is_none_or(|kind| it.kind == kind)).collect();
                let (count, title) = (found.len() as u64, found.first().map(|it| it.title.clone()));
                match is_wanted {
                    true => (Value::Flag(true), Ok((Value::Flag(count > 0), None, count > 0))),
                    false => (Value::Count(0), Ok((Value::Count(count), title, count == 0))),
                }
            }
            Expectation::Owner { topic, partition, consumer } => {
                let owners =
                    self.summary.assignment.iter().filter(|(_, owned)| {
                        owned.get(topic).is_some_and(|it| it.contains(partition))
                    });
                let owners = owners.map(|(name, _)| name.clone());
                let (owners, wanted) = (owners.collect::<Vec<_>>(), vec![consumer.clone()]);
                let passed = owners == wanted;
                (Value::Consumers(wanted), Ok((Value::Consumers(owners), None, passed)))
            }
        };
        let scenario = self.run.scenario();
        if scenario.events.last().is_some_and(|event| event.at_ms > scenario.duration_ms) {
            found = Err("an event comes after the run has ended");
        }
        if !self.run.is_finished() || self.run.trace().end_ms < self.run.scenario().duration_ms {
            found = Err("the run did not reach its end");
        }
        let (measured, detail, passed) = match found {
            Ok((measured, detail, passed)) => (Some(measured), detail, passed),
            Err(why) => (None, Some(why.to_owned()), false),
        };
        Judgement { key: key.to_owned(), wanted, measured, detail, passed }
    }

    fn measure(&self, measure: Measure, limit: u64) -> Result<u64, Unknown> {
        match measure {
            Measure::Rebalances => Ok(self.costs.rebalances as u64),
            Measure::Failed => Ok(self.run.failures(self.analysis).len() as u64),
            Measure::Unread => self.once_read(self.costs.unread_partition_ms),
            Measure::Moved => self.once_read(self.costs.moved),
            Measure::Duplicates => self.records().map(|it| it.duplicates),
            Measure::Lost => self.records().map(|it| it.lost),
            Measure::Lag => self.records().and_then(|it| {
                // A sample can still show that the limit was passed.
                let peak = it.peak_lag.processing;
                (!it.is_peak_sampled || peak > limit).then_some(peak).ok_or(SAMPLED)
            }),
        }
    }

    /// Totals count from the first assignment, so a group that never had one would pass any limit.
    fn once_read<T>(&self, total: T) -> Result<T, Unknown> {
        let mut stretches =
            self.analysis.ownership().lanes().flat_map(|(_, _, stretches)| stretches);
        let was_read = stretches.any(|it| matches!(it.holder, Holder::Reader(_)));
        was_read.then_some(total).ok_or("no partition was ever read")
    }

    fn records(&self) -> Result<RecordCosts, Unknown> {
        self.once_read(self.check_records(self.costs.records)?)
    }

    fn check_records<T>(&self, counted: Option<T>) -> Result<T, Unknown> {
        match self.run.scenario().has_records() {
            true => counted.ok_or(UNCOUNTED),
            false => Err("no topic has a `rate`"),
        }
    }

    /// The partitions that end with records waiting and no reader, in words.
    fn abandoned(&self) -> Result<Option<String>, Unknown> {
        let trace = self.run.trace();
        let lags = Flow::new(trace, Simulation::GROUP).lag_at(self.analysis, trace.end_ms);
        let (unread, mut waiting) = (self.analysis.latest().unread(), Partitions::new());
        for it in lags.ok_or(UNCOUNTED)?.into_iter().filter(|it| it.lag.processing > 0) {
            let is_listed = |numbers: &Vec<i32>| numbers.binary_search(&it.partition).is_ok();
            if it.owner.is_none() || unread.get(&it.topic).is_some_and(is_listed) {
                waiting.entry(it.topic).or_default().push(it.partition);
            }
        }
        let text =
            || format!("records wait in {}, which nobody reads", words::partitions(&waiting));
        Ok((!waiting.is_empty()).then(text))
    }

    /// Why the run lacks the quality, if it does.
    fn flaw(&self, quality: Quality) -> Result<Option<String>, Unknown> {
        Ok(match quality {
            Quality::Stable => {
                self.run.casualties(self.analysis).or_else(|| self.run.unrest(self.analysis))
            }
            Quality::Progress => {
                match self.once_read(self.check_records(self.summary.records.as_ref())?) {
                    Ok(records) => match &records.no_progress {
                        Some(verdict) => Some(verdict.describe()),
                        None => self.abandoned()?,
                    },
                    Err(why) => Some(why.to_owned()),
                }
            }
            Quality::Finished => {
                let events = self.run.scenario().events.iter();
                let planned = events.filter(|it| matches!(it.action, crate::Action::Rollout(_)));
                let begun = self.run.rollouts();
                match (planned.count(), begun.iter().find(|it| it.finished_ms.is_none())) {
                    (0, _) => return Err("the scenario has no rollout"),
                    (_, Some(unfinished)) => Some(unfinished.sentence()),
                    (all, None) => (all > begun.len()).then(|| "a rollout has not begun".into()),
                }
            }
        }
        .map(|flaw| flaw.trim_end_matches('.').to_owned()))
    }
}
