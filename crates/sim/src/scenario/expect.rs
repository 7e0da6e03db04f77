//! The `[expect]` table: what must hold once the run has ended.

use groupscope_document::{Field, Value, quote};
use groupscope_sorted::SortedMap;
use groupscope_trace::FindingKind;

use super::{Action, Event, Problem, Topic};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Expectation {
    AtMost(Measure, u64),
    Is(Quality, bool),
    Owner {
        topic: String,
        partition: i32,
        consumer: String,
    },
    /// Whether the run must have a finding of this kind, or with `None` of any kind.
    Finds(Option<FindingKind>, bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Unread,
    Duplicates,
    Lost,
    Lag,
    Rebalances,
    Moved,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quality {
    Stable,
    Progress,
    Finished,
}

pub(super) const OWNER: &str = "owner";
pub(super) const FINDINGS: &str = "findings";
pub(super) const NO_FINDINGS: &str = "no_findings";
/// Every key but those above, each with an expectation of its kind.
pub(super) const KEYS: [(&str, Expectation); 10] = [
    ("max_unread", Expectation::AtMost(Measure::Unread, 0)),
    ("max_duplicates", Expectation::AtMost(Measure::Duplicates, 0)),
    ("max_lost", Expectation::AtMost(Measure::Lost, 0)),
    ("max_lag", Expectation::AtMost(Measure::Lag, 0)),
    ("max_rebalances", Expectation::AtMost(Measure::Rebalances, 0)),
    ("max_moved", Expectation::AtMost(Measure::Moved, 0)),
    ("max_failed", Expectation::AtMost(Measure::Failed, 0)),
    ("stable", Expectation::Is(Quality::Stable, true)),
    ("progress", Expectation::Is(Quality::Progress, true)),
    ("finished", Expectation::Is(Quality::Finished, true)),
];

/// Each expectation under its key, in the text's order.
pub(super) fn read(
    table: &Field<'_>,
    topics: &SortedMap<String, Topic>,
    events: &[Event],
) -> Result<Vec<(String, Expectation)>, Problem> {
    let mut consumers: Vec<&str> =
        events.iter().flat_map(|event| event.action.starts()).map(|(name, _)| name).collect();
    groupscope_sorted::sort(&mut consumers);
    consumers.dedup();
    let mut expectations = Vec::new();
    for field in table.node.fields("`expect`")? {
        if field.key == FINDINGS || field.key == NO_FINDINGS {
            read_findings(&field, &mut expectations)?;
            continue;
        }
        let expectation = match KEYS.iter().find(|(key, _)| *key == field.key) {
            Some((_, Expectation::AtMost(Measure::Unread, _))) => {
                Expectation::AtMost(Measure::Unread, field.total_ms()?)
            }
            Some(&(_, Expectation::AtMost(measure, _))) => {
                Expectation::AtMost(measure, field.integer(0..=i64::MAX)? as u64)
            }
            Some(&(_, Expectation::Is(quality, _))) => Expectation::Is(quality, field.flag()?),
            _ if field.key == OWNER => return Err(field.expected("like `{ orders-0 = \"a\" }`")),
            _ => match field.key.strip_prefix("owner.") {
                Some(partition) => read_owner(&field, partition, topics, events, &consumers)?,
                None => {
                    return Err(field.unknown(
                        &[&KEYS.map(|it| it.0)[..], &[OWNER, FINDINGS, NO_FINDINGS]].concat(),
                    ));
                }
            },
        };
        expectations.push((field.key, expectation));
    }
    Ok(expectations)
}

/// One expectation for each kind, under a key such as `findings.idle_members`.
fn read_findings(
    field: &Field<'_>,
    expectations: &mut Vec<(String, Expectation)>,
) -> Result<(), Problem> {
    let is_wanted = field.key == FINDINGS;
    let nodes = match &field.node.value {
        Value::Bool(true) if !is_wanted => {
            expectations.push((field.key.clone(), Expectation::Finds(None, false)));
            return Ok(());
        }
        Value::List(nodes) if !nodes.is_empty() => nodes,
        _ if is_wanted => return Err(field.expected("a list like `[\"idle_members\"]`")),
        _ => return Err(field.expected("true, or a list like `[\"rebalance_loop\"]`")),
    };
    for node in nodes {
        let name = field.with(node).name()?;
        let Some(kind) = FindingKind::from_name(&name) else {
            let known: Vec<&str> = FindingKind::ALL.iter().map(|it| it.name()).collect();
            let problem = node.place.problem(format!("unknown finding {}", quote(&name)));
            return Err(problem.suggesting(&name, &known));
        };
        if expectations
            .iter()
            .any(|it| matches!(it.1, Expectation::Finds(Some(other), _) if other == kind))
        {
            return Err(node.place.problem(format!("{} is listed twice", quote(&name))));
        }
        expectations
            .push((format!("{}.{name}", field.key), Expectation::Finds(Some(kind), is_wanted)));
    }
    Ok(())
}

fn read_owner(
    field: &Field<'_>,
    name: &str,
    topics: &SortedMap<String, Topic>,
    events: &[Event],
    consumers: &[&str],
) -> Result<Expectation, Problem> {
    let refuse = |why: &str| field.place.problem(format!("{} {why}", quote(name)));
    let split = name.rsplit_once('-').and_then(|(topic, it)| Some((topic, it.parse().ok()?)));
    let Some((topic, partition)) = split else {
        return Err(refuse("is not a partition").with_help("write it like `orders-0`"));
    };
    let Some(first) = topics.get(topic) else {
        let known: Vec<&str> = topics.keys().map(String::as_str).collect();
        return Err(refuse("is of no topic under `[topics]`").suggesting(topic, &known));
    };
    let count = events.iter().fold(first.partitions, |count, event| match &event.action {
        Action::Grow { topic: grown, partitions } if grown == topic => *partitions,
        _ => count,
    });
    if partition >= count {
        return Err(refuse(&format!("does not exist: the last partition is {}", count - 1)));
    }
    let consumer = field.name()?;
    if consumers.binary_search(&consumer.as_str()).is_err() {
        let problem = field.node.place.problem(format!("no event starts {}", quote(&consumer)));
        return Err(problem.suggesting(&consumer, consumers));
    }
    Ok(Expectation::Owner { topic: topic.to_owned(), partition, consumer })
}
