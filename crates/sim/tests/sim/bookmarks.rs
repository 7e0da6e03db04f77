//! Steps by name.

use groupscope_trace::Bookmark;

use crate::support::{Run, run, scenario, two_consumers};

fn find(run: &Run, name: &str) -> Option<(usize, u64)> {
    name.parse::<Bookmark>().unwrap().find(run.simulation.trace(), &run.analysis)
}

#[test]
fn every_steps_name_leads_back_to_it() {
    let names = ["2", "5s", "event", "JoinGroup reply", "a  b", "a b", "end"];
    let odd = scenario("9s", "", &names.map(|name| format!("at = 0, start = '{name}'")));
    for text in [include_str!("../../../../tests/scenarios/every-event.toml"), &odd] {
        let run = run(text);
        let trace = run.simulation.trace();
        for (index, step) in trace.steps.iter().enumerate() {
            let name = Bookmark::of(trace, index, step.at_ms).to_string();
            assert_eq!(find(&run, &name), Some((index, step.at_ms)), "{name}");
        }
    }
}

#[test]
fn a_name_outlives_steps_that_come_before_it() {
    let plain = two_consumers("30s", "", &["at = '20s', stop = 'b'"]);
    let chatty = two_consumers("30s", "heartbeat.interval.ms = 700", &["at = '20s', stop = 'b'"]);
    let (before, at_ms) = find(&plain, "b LeaveGroup request").unwrap();
    let name = Bookmark::of(plain.simulation.trace(), before, at_ms).to_string();
    let (after, _) = find(&chatty, &name).unwrap();
    assert!(after > before);
    assert_eq!(Some(after), find(&chatty, "LeaveGroup").map(|it| it.0));
}

#[test]
fn times_counts_and_ends_are_steps_too() {
    let run = two_consumers("30s", "", &[] as &[&str]);
    assert_eq!(find(&run, "start"), Some((0, 0)));
    assert_eq!(find(&run, "1"), find(&run, "a event"));
    assert_eq!(find(&run, "12.5s").unwrap().1, 12_500);
    assert_eq!(find(&run, "end"), find(&run, "30s"));
    assert_eq!(
        [find(&run, "31s"), find(&run, "999"), find(&run, "a JoinGroup request 3")],
        [None; 3]
    );
    for wrong in ["", "soon", "a", "a Join", "a JoinGroup 0", "a event reply", "5 parsecs", "1x"] {
        assert!(wrong.parse::<Bookmark>().unwrap_err().contains("names no step"), "{wrong}");
    }
}
