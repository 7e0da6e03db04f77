//! Scenarios, pasted text, layouts and trace files, and what is done with them once they are read.

use groupscope_assign::Assignor;
use groupscope_assign::json::read_layouts;
use groupscope_import::{read_paste, text_from_bytes};
use groupscope_sim::{Draft, Scenario, Simulation};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Summary, Trace, narrate};

use crate::bytes::assert_covers;

/// Enough for a first rebalance, and little enough to leave the time to parsing.
const SIMULATED_TURNS: usize = 150;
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
    assert_eq!(Scenario::parse(&redrafted).unwrap().events().len(), scenario.events().len());
    if scenario.topics().values().map(|it| i64::from(it.partitions)).sum::<i64>() <= MAX_PARTITIONS
    {
        let mut simulation = Simulation::new(scenario);
        // A run that passes its limits says so, and what it has so far is still shown.
        let _ = simulation.advance(SIMULATED_TURNS);
        show(simulation.trace());
    }
    true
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
            Assignor::ALL.iter().for_each(|assignor| drop(assignor.assign(&layout)));
        }
    }
    true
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
