//! Large groups take short cuts, which must not show.

use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Snapshot;
use groupscope_wire::{ApiKey, Direction};

use crate::support::{run, scenario};

#[test]
fn the_state_between_sparse_checkpoints_is_what_a_replay_gives() {
    let run = run(&scenario("1s", "", &["at = 0, scale = 'w', to = 1100"]));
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

#[test]
fn a_retold_run_can_be_forked_part_of_the_way() {
    let text = |to| {
        scenario("1m", "", &["at = 0, start = 'a'", &format!("at = '50s', scale = 'w', to = {to}")])
    };
    let mut simulation = run(&text(2)).simulation;
    simulation.retell();
    simulation.advance(10).unwrap();
    assert_eq!((simulation.trace().steps.len(), simulation.is_finished()), (11, false));
    simulation.fork(Scenario::parse(&text(3)).unwrap());
    simulation.advance(usize::MAX).unwrap();
    assert_eq!(simulation.trace(), run(&text(3)).simulation.trace());
}

#[test]
fn subscriptions_that_would_not_fit_are_refused_before_the_run() {
    let topics: String = (0..1000).map(|it| format!("topic-{it} = 1\n")).collect();
    let text = |to| {
        format!(
            "version = 1\nevents = [\n{{ at = 0, scale = 'w', to = {to} }}]\n[topics]\n{topics}"
        )
    };
    Scenario::parse(&text(4000)).unwrap();
    let problem = Scenario::parse(&text(5000)).unwrap_err();
    assert!(problem.line == 3 && problem.message.contains("256 MiB"), "{problem}");
}
