//! Whatever is done to a group, it recovers once the faults end.

use groupscope_events::GroupState;
use groupscope_trace::{Process, narrate};
use proptest::prelude::*;

use crate::support::{run, scenario, seeded, stories};

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn after_healing_each_partition_has_one_reader((consumer, events) in stories()) {
        let text = scenario("4m", &consumer, &events);
        let run = run(&text);
        let end = run.analysis.latest();
        prop_assert!(end.consumers.values().all(|consumer| consumer.process != Process::Failed), "{text}");
        prop_assert_eq!(end.members.len(), run.summary.assignment.len(), "{}", text);
        if !run.summary.assignment.is_empty() {
            let mut owned: Vec<i32> = run.summary.assignment.values().filter_map(|owned| owned.get("orders")).flatten().copied().collect();
            owned.sort_unstable();
            prop_assert_eq!(end.state, Some(GroupState::Stable), "{}", text);
            prop_assert_eq!(owned, (0..end.topics["orders"]).collect::<Vec<_>>(), "{}", text);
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
