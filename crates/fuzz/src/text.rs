//! Scenarios, lessons, pasted text, layouts and trace files, and what is done with them once they are read.

use std::collections::BTreeSet;

use groupscope_assign::json::read_layouts;
use groupscope_assign::{Assignment, Assignor, Layout, Measures, ServerAssignor, fewest_moves};
use groupscope_import::{read_paste, text_from_bytes};
use groupscope_lesson::{Course, Lesson};
use groupscope_sim::{Draft, Scenario, Simulation};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Summary, Trace, narrate};

use crate::bytes::assert_covers;

/// Enough for a first rebalance, and little enough to leave the time to parsing.
const SIMULATED_TURNS: usize = 150;
const MAX_SCHEMES_MS: u32 = 30_000;
const MAX_PARTITIONS: i64 = 200;

pub(crate) fn scenario(input: &[u8]) -> bool {
    let Ok(text) = text_from_bytes(input) else { return false };
    let scenario = match Scenario::parse(&text) {
        Ok(scenario) => scenario,
        Err(problem) => {
            assert!(problem.line <= text.split(['\n', '\r']).count(), "{problem} is past the end");
            return false;
        }
    };
    // The page's controls edit a draft, which must mean what its text did.
    let redrafted = Draft::new(&text).map(|draft| draft.to_string()).unwrap();
    assert_eq!(Scenario::parse(&redrafted).unwrap(), scenario);
    if scenario.topics().values().map(|it| i64::from(it.partitions)).sum::<i64>() <= MAX_PARTITIONS
    {
        let mut simulation = Simulation::new(scenario);
        // A run that passes its limits says so, and what it has so far is still shown.
        let _ = simulation.advance(SIMULATED_TURNS);
        show(simulation.trace());
    }
    true
}

pub(crate) fn schemes(input: &[u8]) -> bool {
    let Ok(text) = text_from_bytes(input) else { return false };
    let Ok(scenario) = groupscope_aeron::Scenario::parse(&text) else { return false };
    if scenario.duration_ms <= MAX_SCHEMES_MS {
        let report = groupscope_aeron::Report::run(scenario);
        let (bytes, inspection) = report.stream.inspect(report.stream.messages.len() - 1);
        assert_covers(&inspection, &bytes);
        groupscope_aeron::Document::new(&report, false);
    }
    true
}

pub(crate) fn lesson(input: &[u8]) -> bool {
    let Ok(text) = text_from_bytes(input) else { return false };
    let outcomes = [Lesson::parse(&text).map(drop), Course::parse(&text).map(drop)];
    for flaw in outcomes.iter().filter_map(|it| it.as_ref().err()) {
        assert!(flaw.line <= text.split(['\n', '\r']).count() + 1, "{flaw} is past the end");
    }
    outcomes.iter().any(Result::is_ok)
}

pub(crate) fn paste(input: &[u8]) -> bool {
    let Ok(paste) = text_from_bytes(input).and_then(|text| read_paste(&text, None)) else {
        return false;
    };
    assert!(!paste.frames.is_empty());
    for frame in &paste.frames {
        assert_covers(&frame.inspect(), &frame.bytes);
        assert!(!frame.title().is_empty());
        frame.note();
    }
    true
}

pub(crate) fn layouts(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Ok(layouts) = read_layouts(&text) else { return false };
    for layout in layouts {
        if layout.topics.values().map(|it| i64::from(*it)).sum::<i64>() <= MAX_PARTITIONS {
            for &assignor in Assignor::ALL {
                assert_sound(assignor, &layout, &assignor.assign(&layout));
            }
            let fewest = fewest_moves(&layout);
            for &assignor in ServerAssignor::ALL {
                let target = assignor.assign(&layout);
                // A target keeps range's rules: every partition goes to one of its subscribers.
                assert_sound(Assignor::Range, &layout, &target);
                let measures = Measures::of(&layout, &target);
                assert!(measures.spread.gap() > 1 || fewest <= measures.moved(), "not the fewest");
            }
        }
    }
    true
}

fn assert_sound(assignor: Assignor, layout: &Layout, assignment: &Assignment) {
    let count = |topic: &String| layout.topics.get(topic).copied().unwrap_or(0);
    // As Java's do, the sticky assignors can give a partition to a member that does not subscribe.
    let heeds_subscriptions = matches!(assignor, Assignor::Range | Assignor::RoundRobin);
    assert_eq!(assignment.len(), layout.members.len(), "{assignor}: one share for each member");
    let mut owned = BTreeSet::new();
    for member in &layout.members {
        for (topic, numbers) in &assignment[&member.id] {
            let subscribes = member.topics.contains(topic);
            assert!(subscribes || !heeds_subscriptions, "{assignor}: {topic} is not wanted");
            for &number in numbers {
                assert!((0..count(topic)).contains(&number), "{assignor}: no {topic} {number}");
                assert!(
                    owned.insert((topic, number)),
                    "{assignor}: {topic} {number} is given twice"
                );
            }
        }
    }
    // A first cooperative round withholds what moves.
    if !assignor.supports_cooperative() {
        for topic in layout.members.iter().flat_map(|member| &member.topics) {
            let unowned = (0..count(topic)).find(|&number| !owned.contains(&(topic, number)));
            assert_eq!(unowned, None, "{assignor}: a partition of {topic} has no owner");
        }
    }
}

pub(crate) fn trace(input: &[u8]) -> bool {
    let Ok(saved) = Saved::read(&String::from_utf8_lossy(input)) else { return false };
    assert_eq!(Saved::read(&saved.write()).as_ref(), Ok(&saved));
    show(&saved.trace);
    true
}

/// Does all that a view may do with a trace.
fn show(trace: &Trace) {
    let analysis = Analysis::new(trace, GroupId(0));
    Summary::new(trace, &analysis);
    let mut now = analysis.before(trace, 0);
    (0..trace.steps.len()).for_each(|step| drop(narrate(trace, step, &mut now)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_unsound_assignment_is_caught() {
        let text = r#"{"topics": {"t": 2, "u": 1}, "members": [{"id": "a", "topics": ["t"]}, {"id": "b", "topics": ["t"]}]}"#;
        let layout = read_layouts(text).unwrap().remove(0);
        let is_sound = |topic: &str, numbers: &[i32]| {
            let mut assignment = Assignor::Range.assign(&layout);
            assignment.get_mut("b").unwrap().insert(topic.to_owned(), numbers.to_vec());
            std::panic::catch_unwind(|| assert_sound(Assignor::Range, &layout, &assignment)).is_ok()
        };
        assert!(is_sound("t", &[1]));
        for (topic, numbers) in [("t", &[0, 1][..]), ("t", &[1, 2]), ("t", &[]), ("u", &[0])] {
            assert!(!is_sound(topic, numbers), "{topic} {numbers:?}");
        }
    }
}
