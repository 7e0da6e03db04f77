mod damage;
mod imports;
mod reading;

use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Snapshot, Summary, Trace, narrate};
use serde_json::Value;

/// Written by version 1, and never to be written again.
const SERVED: &str = include_str!("../../../../tests/fixtures/traces/served-v1.json");
const EVERY_NAME: &str = include_str!("../../../../tests/fixtures/traces/every-name-v1.json");
const KIP_848: &str = include_str!("../../../../tests/fixtures/traces/kip-848-names-v1.json");
const IMPORT: &str = include_str!("../../../../tests/fixtures/traces/import-names-v1.json");
const ROLLOUT: &str = include_str!("../../../../tests/fixtures/traces/rollout-names-v1.json");

fn error_of(text: &str) -> String {
    Saved::read(text).map(|_| ()).unwrap_err().to_string()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Does all that the views do, with the arithmetic that they do.
fn view(trace: &Trace) -> Summary {
    let analysis = Analysis::new(trace, GroupId(0));
    let mut now = Snapshot::default();
    for (index, step) in trace.steps.iter().enumerate() {
        narrate(trace, index, &mut now);
        step.message().map(|message| message.inspect());
        now.unread();
    }
    assert_eq!(&now, analysis.latest());
    let summary = Summary::new(trace, &analysis);
    for row in &summary.rebalances {
        assert!(row.completed_ms.or(row.joined_ms).is_none_or(|ms| Some(ms) >= row.started_ms));
    }
    for (_, _, stretches) in analysis.ownership().lanes() {
        assert!(stretches.iter().map(|it| it.from_ms).chain([trace.end_ms]).is_sorted());
    }
    summary
}
