//! A comparison as JSON.

use groupscope_sim::{Comparison, Row, Scenario};
use serde_json::{Value, json};

use crate::run::expectations;

pub fn document(scenario: &Scenario, comparison: &Comparison) -> Value {
    json!({
        "group": scenario.group(),
        "duration_ms": scenario.duration_ms(),
        "measure_from_ms": scenario.measure_from_ms(),
        "rows": comparison.rows().iter().map(row).collect::<Vec<_>>(),
    })
}

fn row(row: &Row) -> Value {
    let it = row.outcome.as_ref().ok();
    json!({
        "strategy": row.strategy.id(),
        "assignor": it.map(|it| &it.assignor),
        "static": row.is_static,
        "not_played": row.outcome.as_ref().err(),
        "changes": row.changes,
        "rebalance_count": it.map(|it| it.rebalances),
        "moved": it.map(|it| it.moved),
        "fewest_moves": it.map(|it| it.fewest_moves),
        "unread_partition_ms": it.map(|it| it.unread_partition_ms),
        "rollout_ms": it.and_then(|it| it.rollout_ms),
        "duplicates": it.map(|it| it.duplicates),
        "lost": it.map(|it| it.lost),
        "peak_lag": it.map(|it| it.peak_lag),
        "partition_spread": it.map(|it| it.partition_spread),
        "load_spread": it.map(|it| it.load_spread.0 as f64 / 1e6),
        "findings": it.map(|it| &it.findings),
        "troubles": it.map(|it| &it.troubles),
        "expectations": it.map(|it| expectations(&it.judgements)),
    })
}
