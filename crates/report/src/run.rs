//! A finished run as JSON.

use groupscope_sim::{Judgement, RolloutProgress, Simulation};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Analysis, Summary};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    summary: Summary,
    status: SortedMap<String, &'static str>,
    rollouts: Vec<Value>,
    expectations: Vec<Value>,
}

/// Apart, since hashing a trace takes code that the page does without.
#[derive(Serialize)]
pub struct Document {
    #[serde(flatten)]
    outcome: Outcome,
    trace_hash: String,
}

impl Outcome {
    pub fn new(simulation: &Simulation, analysis: &Analysis) -> Self {
        let consumers = analysis.latest().consumers.iter();
        let name = |client| simulation.trace().name(client).to_owned();
        Self {
            summary: simulation.summary(analysis),
            status: consumers.map(|(client, it)| (name(*client), it.status())).collect(),
            rollouts: simulation.rollouts().iter().map(rollout).collect(),
            expectations: expectations(&simulation.judge(analysis)),
        }
    }
}

impl Document {
    pub fn new(simulation: &Simulation, analysis: &Analysis) -> Self {
        Self { outcome: Outcome::new(simulation, analysis), trace_hash: simulation.trace().hash() }
    }
}

pub(crate) fn expectations(judgements: &[Judgement]) -> Vec<Value> {
    let row = |it: &Judgement| {
        json!({
            "key": it.key,
            "wanted": value_json(&it.wanted),
            "measured": it.measured.as_ref().map(value_json),
            "detail": it.detail,
            "passed": it.passed,
        })
    };
    judgements.iter().map(row).collect()
}

fn value_json(value: &groupscope_sim::Value) -> Value {
    use groupscope_sim::Value::{Consumers, Count, Flag, Millis};
    match value {
        Count(number) | Millis(number) => json!(number),
        Flag(flag) => json!(flag),
        Consumers(names) => json!(names),
        other => json!(other.to_string()),
    }
}

fn rollout(rollout: &RolloutProgress) -> Value {
    let RolloutProgress { verb, started_ms, finished_ms, done, total, waiting_for, .. } = rollout;
    json!({
        "event": verb.key(),
        "started_ms": started_ms,
        "finished_ms": finished_ms,
        "done": done,
        "total": total,
        "waiting_for": waiting_for,
    })
}
