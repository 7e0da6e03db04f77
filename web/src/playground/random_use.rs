//! Whatever a visitor presses, the run stays the one that the text describes.

use groupscope_sim::{Scenario, Simulation, Verb};
use groupscope_trace::Weight;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::edit::Edit;
use super::examples;
use super::state::{Action, State};
use crate::views::Source;

fn actions() -> impl Strategy<Value = Action> {
    use Action::{
        Back, KeepLaterEvents, Open, Restart, RunToStable, Seek, ShowRoutine, Step, Tick,
        TogglePlay, Undo,
    };
    let name = || select(&["a", "b", "c"]).prop_map(str::to_owned);
    let topic = || select(&["orders", "payments"]).prop_map(str::to_owned);
    let verb = select(&[Verb::Start, Verb::Stop, Verb::Kill, Verb::Stall, Verb::Disconnect]);
    let setting = select(&[
        ("client", "librdkafka"),
        ("client", "kafkajs"),
        ("group.protocol", "consumer"),
        ("group.protocol", "classic"),
        ("commit", "sync"),
        ("partition.assignment.strategy", "cooperative-sticky"),
        ("partition.assignment.strategy", "sticky"),
        ("group.instance.id", "pod"),
        ("session.timeout.ms", "4000"),
    ]);
    let edits = prop_oneof![
        select(vec![Edit::AddConsumer, Edit::AddTopic, Edit::RunLonger]),
        (verb, name()).prop_map(|(verb, name)| Edit::Consumer(verb, name)),
        (name(), prop::collection::vec(topic(), 0..3))
            .prop_map(|(name, topics)| Edit::Subscribe(name, topics)),
        (topic(), 0..9).prop_map(|(topic, count)| Edit::SetPartitions(topic, count)),
        topic().prop_map(|topic| Edit::SetRate(topic, "2.5".to_owned())),
        Just(Edit::MeasureFrom("5s".to_owned())),
        Just(Edit::Rollout(Verb::Restart, "*".to_owned(), vec![("batch", "2".to_owned())])),
        (1..4u8).prop_map(|broker| Edit::MoveCoordinator(broker.to_string())),
        (prop::option::of(name()), setting).prop_map(|(name, (key, value))| Edit::Set(
            name,
            key,
            value.to_owned()
        )),
    ];
    prop_oneof![
        4 => select(vec![
            Step, Back, Restart, RunToStable, TogglePlay, Tick(250), Undo, KeepLaterEvents,
            ShowRoutine(true), ShowRoutine(false),
        ]),
        2 => (0..60_000u64).prop_map(Seek),
        6 => edits.prop_map(Action::Edit),
        1 => (0..examples::GROUPS[0].1.len()).prop_map(Open),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_run_and_the_cursor_always_fit_the_text(actions in prop::collection::vec(actions(), 1..16)) {
        let mut state = State::new(examples::FIRST).unwrap();
        for action in actions {
            state.reduce(action);
            while !state.run().is_finished() {
                state.reduce(Action::Simulate);
            }
            let run = state.run();
            let steps = &run.trace().steps;
            prop_assert!(state.selected <= state.cursor.step && state.moment.step == state.cursor.step);
            prop_assert!(steps[state.cursor.step].at_ms <= state.cursor.at_ms);
            prop_assert!(steps.get(state.cursor.step + 1).is_none_or(|next| next.at_ms >= state.cursor.at_ms));
            prop_assert!(run.analysis().weights()[state.selected] > Weight::Silent);
            prop_assert!(state.hint().is_none() || run.next_step(state.cursor.step, Weight::Notable).is_none());
        }
        let fresh = Simulation::run(Scenario::parse(&state.text).unwrap()).unwrap();
        prop_assert!(fresh.trace() == state.run().trace(), "{}", state.text);
    }
}
