//! Whatever is done to a group, it recovers once the faults end.

use groupscope_events::{GroupEvent, GroupState};
use groupscope_trace::{Change, Process, Trace, narrate};
use proptest::prelude::*;

use crate::support::{run, scenario, seeded, stories};

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn after_healing_each_partition_has_one_reader((consumer, events) in stories()) {
        let text = scenario("4m", &consumer, &events);
        let run = run(&text);
        let end = run.analysis.latest();
        // A move can be fatal in Kafka too: a static member whose new id was not yet stored is
        // fenced, and Java does not expect a SyncGroup to meet a coordinator that is still loading.
        for failed in end.consumers.values().filter(|consumer| consumer.process == Process::Failed) {
            let is_known = matches!(failed.trouble.as_deref(), Some("82 FENCED_INSTANCE_ID" | "14 COORDINATOR_LOAD_IN_PROGRESS"));
            prop_assert!(is_known && text.contains("move_coordinator"), "{text}");
        }
        prop_assert_eq!(end.members.len(), run.summary.assignment.len(), "{}", text);
        if !run.summary.assignment.is_empty() {
            let mut owned: Vec<i32> = run.summary.assignment.values().filter_map(|owned| owned.get("orders")).flatten().copied().collect();
            owned.sort_unstable();
            prop_assert_eq!(end.state, Some(GroupState::Stable), "{}", text);
            prop_assert!(owned.is_sorted_by(|a, b| a < b), "{text}");
            let is_whole = owned.len() == end.topics["orders"] as usize;
            prop_assert!(is_whole || ends_with_a_quiet_replacement(run.simulation.trace()), "{text}");
        }
    }

    #[test]
    fn every_step_that_can_be_shown_has_words((consumer, events) in stories()) {
        let run = run(&scenario("100s", &consumer, &events));
        let trace = run.simulation.trace();
        let mut now = run.analysis.before(trace, 0);
        for (index, weight) in run.analysis.weights().iter().enumerate() {
            let told = narrate(trace, index, &mut now);
            let is_told = !told.title.is_empty() && told.paragraph().ends_with('.');
            prop_assert!(is_told || *weight == groupscope_trace::Weight::Silent, "{:?}", trace.steps[index]);
            prop_assert!(!format!("{told:?}").contains("\\u{f"), "a name was left unspelled: {told:?}");
        }
        prop_assert_eq!(run.analysis.latest(), &now);
    }
}

/// A static member that comes back to a Stable group starts no rebalance, even if its predecessor
/// owed one.
fn ends_with_a_quiet_replacement(trace: &Trace) -> bool {
    let changes = trace.steps.iter().flat_map(|step| &step.changes).rev();
    let mut recent =
        changes.take_while(|it| !matches!(it, Change::Group(_, GroupEvent::JoinCompleted { .. })));
    recent.any(|it| matches!(it, Change::Group(_, GroupEvent::MemberReplaced { .. })))
}
