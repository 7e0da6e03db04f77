//! Large groups take short cuts, which must not show.

use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Snapshot;
use groupscope_wire::{ApiKey, Direction};

use crate::support::{run, scenario};

#[test]
fn the_state_between_sparse_checkpoints_is_what_a_replay_gives() {
    let run = run(&scenario("20s", "", &["at = 0, scale = 'w', to = 300"]));
    let (trace, mut replayed) = (run.simulation.trace(), Snapshot::default());
    assert!(trace.steps.len() > 3 * 2048, "the run must pass places without a checkpoint");
    for (index, step) in trace.steps.iter().enumerate() {
        if index % 1024 == 0 {
            assert_eq!(run.analysis.before(trace, index), replayed);
        }
        replayed.apply(trace, step);
    }
}

#[test]
fn each_of_those_who_start_in_a_row_adds_its_topics() {
    let starts =
        ["a", "b", "c"].map(|it| format!("{{ at = 0, start = '{it}', topics = ['{it}'] }}"));
    let topics = "{ a = 1, b = 1, c = 1, d = 1 }";
    let run = run(&format!("version = 1\ntopics = {topics}\nevents = [{}]", starts.join(", ")));
    let unread = |step| {
        run.analysis.before(run.simulation.trace(), step).unread().into_keys().collect::<String>()
    };
    assert_eq!([1, 2, 3, 4].map(unread), ["", "a", "ab", "abc"]);
}

#[test]
fn a_slice_ends_amid_many_large_replies() {
    let text = scenario("1s", "", &["at = 0, scale = 'w', to = 20"]);
    let mut simulation =
        Simulation::new(Scenario::parse(&text.replace("= 6\n", "= 2000\n")).unwrap());
    let mut most = 0;
    while !simulation.is_finished() {
        let from = simulation.trace().steps.len();
        simulation.advance(100).unwrap();
        let messages = simulation.trace().steps[from..].iter().filter_map(|it| it.message());
        let replies = messages.filter(|it| it.direction == Direction::Response);
        most = most.max(replies.filter(|it| it.api == ApiKey::METADATA).count());
    }
    assert_eq!(most, 1);
}
