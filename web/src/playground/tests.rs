//! The reducer, which needs no browser.

use groupscope_events::GroupState;
use groupscope_sim::Verb;
use groupscope_trace::{Cause, words};

use super::edit::Edit;
use super::examples;
use super::state::{Action, State};
use crate::views::Source;

fn after(actions: impl IntoIterator<Item = Action>) -> State {
    let mut state = State::new(examples::FIRST).unwrap();
    actions.into_iter().for_each(|action| act(&mut state, action));
    state
}

fn act(state: &mut State, action: Action) {
    state.reduce(action);
    while !state.run().is_finished() {
        state.reduce(Action::Simulate);
    }
}

fn to(verb: Verb, name: &str) -> Action {
    Action::Edit(Edit::Consumer(verb, name.to_owned()))
}

fn partitions(count: i32) -> Action {
    Action::Edit(Edit::SetPartitions("orders".to_owned(), count))
}

const ADD: Action = Action::Edit(Edit::AddConsumer);

fn owners(state: &State) -> String {
    let running = state.moment.now.consumers.iter().filter(|(_, consumer)| consumer.is_running());
    let owners = running.map(|(client, it)| {
        format!("{}: {}", state.moment.name(*client), words::all_partitions(&it.owned))
    });
    owners.collect::<Vec<_>>().join(" | ")
}

fn causes(state: &State) -> Vec<Cause> {
    state
        .run()
        .analysis()
        .rebalances()
        .iter()
        .skip(1)
        .map(|it| it.start.as_ref().unwrap().cause)
        .collect()
}

#[test]
fn every_example_opens_on_a_stable_group_and_does_what_its_comment_says() {
    use Cause::*;
    let expected: [&[Cause]; 7] = [
        &[],
        &[MemberLeft, SessionExpired],
        &[MemberJoined, CooperativeSecondRound, MemberLeft],
        &[],
        &[MemberJoined, MemberJoined],
        &[],
        &[],
    ];
    assert_eq!(examples::GROUPS[0].1.len(), expected.len());
    for (index, (title, expected)) in examples::titles().zip(expected).enumerate() {
        let state = after([Action::Open(index)]);
        assert_eq!((state.moment.now.state, &state.notice), (Some(GroupState::Stable), &None));
        assert_eq!(
            (causes(&state).as_slice(), state.scenario.0.warnings()),
            (expected, &[][..]),
            "{}",
            title
        );
    }
}

#[test]
fn adding_a_consumer_leaves_the_past_alone_and_runs_to_three_owners() {
    let (before, added) = (after([]), after([ADD]));
    let past = ..=before.cursor.step;
    assert_eq!(before.run().trace().steps[past], added.run().trace().steps[past]);
    assert_eq!(owners(&added), "a: orders 0–2 | b: orders 3–5 | c: nothing");
    assert_eq!(
        owners(&after([ADD, Action::RunToStable])),
        "a: orders 0, 1 | b: orders 2, 3 | c: orders 4, 5"
    );
}

#[test]
fn back_retraces_each_step_even_into_the_heartbeats() {
    let mut state = after([ADD]);
    let mut visited = Vec::new();
    for _ in 0..45 {
        visited.push(state.cursor);
        act(&mut state, Action::Step);
    }
    assert_eq!(state.run().next_rest(state.cursor.step), None);
    for cursor in visited.into_iter().rev() {
        act(&mut state, Action::Back);
        assert_eq!(state.cursor, cursor);
    }
}

#[test]
fn run_to_stable_passes_the_first_cooperative_round() {
    let cooperative =
        Edit::Set(None, "partition.assignment.strategy", "cooperative-sticky".to_owned());
    let state = after([Action::Edit(cooperative), ADD, Action::RunToStable]);
    assert_eq!((state.moment.now.generation, state.moment.now.unread().len()), (3, 0));
}

#[test]
fn each_fault_runs_long_enough_to_show_its_timeout() {
    assert_eq!(causes(&after([to(Verb::Stop, "b")])), [Cause::MemberLeft]);
    assert_eq!(causes(&after([to(Verb::Kill, "b")])), [Cause::SessionExpired]);
    assert_eq!(
        causes(&after([to(Verb::Stall, "b")])),
        [Cause::PollIntervalExceeded, Cause::MemberJoined]
    );
    assert_eq!(
        causes(&after([to(Verb::Disconnect, "b")])),
        [Cause::SessionExpired, Cause::MemberJoined]
    );
    assert_eq!(causes(&after([partitions(7)])), [Cause::PartitionsChanged]);
}

#[test]
fn acting_in_the_past_forks_and_can_be_undone_or_merged() {
    let story =
        [ADD, Action::RunToStable, to(Verb::Kill, "a"), Action::Seek(8000), to(Verb::Stop, "b")];
    let forked = after(story.clone());
    assert_eq!(causes(&forked), [Cause::MemberLeft]);
    assert_eq!(
        forked.notice.unwrap().text,
        "The run forks at 8 s, and drops `start c` and `kill a`."
    );

    let undone = after(story.clone().into_iter().chain([Action::Undo]));
    assert_eq!((&undone.text, undone.cursor.at_ms), (&after(story[..3].to_vec()).text, 8000));

    let merged = after(story.into_iter().chain([Action::KeepLaterEvents]));
    assert!(
        ["start = \"c\"", "kill = \"a\"", "stop = \"b\""]
            .iter()
            .all(|event| merged.text.contains(event))
    );
}

#[test]
fn growing_is_one_event_and_shrinking_takes_it_back() {
    assert_eq!(after([partitions(7), partitions(8)]).text.matches("grow = ").count(), 1);
    let shrunk = after([partitions(7), partitions(6), partitions(5)]);
    assert!(!shrunk.text.contains("grow") && shrunk.text.contains("orders = 5"), "{}", shrunk.text);
}

#[test]
fn a_new_topic_is_subscribed_to_by_everyone_and_can_be_removed() {
    let story = [Action::Edit(Edit::AddTopic), Action::RunToStable, ADD, Action::RunToStable];
    assert_eq!(
        owners(&after(story.clone())),
        "a: orders 0, 1; payments 0 | b: orders 2, 3; payments 1 | c: orders 4, 5; payments 2"
    );
    let removed = after(
        story.into_iter().chain([Action::Edit(Edit::SetPartitions("payments".to_owned(), 0))]),
    );
    assert!(!removed.text.contains("payments"), "{}", removed.text);
}

#[test]
fn wrong_text_stays_beside_the_last_good_run() {
    let good = after([ADD, Action::RunToStable]);
    let twice = format!("{}\n[[events]]\nat = \"15s\"\nstart = \"a\"\n", good.text);
    for wrong in [good.text.replace("session", "sesion"), twice] {
        let state =
            after([ADD, Action::RunToStable, Action::Type(wrong.clone()), Action::ReadText, ADD]);
        assert!(state.problem.is_some() && state.text == wrong);
        assert_eq!((state.run().trace(), state.cursor), (good.run().trace(), good.cursor));
    }
}

#[test]
fn a_setting_that_the_client_refuses_changes_nothing() {
    let set = |key, value: &str| Action::Edit(Edit::Set(None, key, value.to_owned()));
    let state =
        after([set("client", "librdkafka"), set("partition.assignment.strategy", "sticky")]);
    assert!(state.notice.as_ref().unwrap().text.contains("librdkafka has no `sticky`"));
    assert!(state.text.contains("\"range\"") && state.text.contains("librdkafka"));
}

#[test]
fn play_lingers_on_messages_and_stops_at_the_end() {
    let mut state = after([ADD, Action::TogglePlay]);
    let start = state.cursor;
    act(&mut state, Action::Tick(400));
    assert_eq!(Some(state.cursor.step), state.run().next_step(start.step, state.min_weight));
    act(&mut state, Action::SetSpeed(100));
    act(&mut state, Action::Tick(1000));
    assert!(state.playback.is_none() && state.cursor.at_ms == state.scenario.0.duration_ms());
}

#[test]
fn a_long_run_is_simulated_in_slices_and_can_be_sought_meanwhile() {
    let mut state = after([]);
    state.reduce(Action::Type(state.text.replace("\"30s\"", "\"3h\"")));
    state.reduce(Action::ReadText);
    assert!(!state.run().is_finished());
    act(&mut state, Action::Seek(10_000_000));
    assert_eq!(state.cursor.at_ms, 10_000_000);
}

#[test]
fn an_edit_late_in_a_long_run_comes_in_slices_too() {
    let text = "version = 1\nduration = '20m'\ntopics.orders = 40\nevents = [{ at = 0, scale = 'w', to = 40 }]";
    let mut state = after([Action::Type(text.into()), Action::ReadText, Action::Seek(1_190_000)]);
    state.reduce(ADD);
    assert!(!state.run().is_finished() && state.run().analysis().weights().len() == 1);
    act(&mut state, Action::Simulate);
    assert_eq!((state.cursor.at_ms / 1000, state.moment.now.consumers.len()), (1190, 41));
    let afresh = groupscope_sim::Simulation::run(state.run().scenario().clone()).unwrap();
    assert!(state.run().trace() == afresh.trace());
    assert_eq!(state.run().analysis().latest().members.len(), 41);
}

#[test]
fn a_run_that_fails_after_its_first_slice_gives_way_to_the_last_good_one() {
    let good = after([]);
    let wrong =
        good.text.replace("\"30s\"", "\"3h\"") + "[[events]]\nat = \"170m\"\nstart = \"a\"\n";
    let state = after([Action::Type(wrong.clone()), Action::ReadText]);
    assert_eq!(
        (&state.text, state.problem.as_ref().unwrap().message.as_str()),
        (&wrong, "`a` is already running")
    );
    assert_eq!(state.run().trace(), good.run().trace());
}

#[test]
fn later_events_are_kept_without_moving_the_edit_in_a_long_run() {
    let long =
        after([]).text.replace("\"30s\"", "\"6h\"") + "[[events]]\nat = \"350m\"\nstop = \"a\"\n";
    let state = after([
        Action::Type(long),
        Action::ReadText,
        Action::Seek(20_000_000),
        to(Verb::Kill, "b"),
        Action::KeepLaterEvents,
    ]);
    assert!(state.text.contains("\"20000.001s\"") && state.text.contains("350m"), "{}", state.text);
    assert_eq!(state.cursor.at_ms, 20_000_001);
}

#[test]
fn at_rest_step_shows_a_heartbeat_and_a_cut_off_story_says_so() {
    let rest = after([Action::Step]);
    assert!(
        rest.run().is_heartbeat(rest.cursor.step) && rest.hint().unwrap().starts_with("At rest")
    );
    let stalled = rest.text.clone() + "[[events]]\nat = \"25s\"\nstall = \"b\"\nfor = \"10m\"\n";
    let cut_off = after([Action::Type(stalled), Action::ReadText, Action::Seek(26_000)]);
    assert!(cut_off.hint().unwrap().starts_with("The run ends"));
}

#[test]
fn run_to_stable_waits_for_consumers_that_are_still_on_their_way() {
    let story = [Action::Edit(Edit::AddTopic), ADD, ADD, ADD, ADD, Action::RunToStable];
    assert_eq!(after(story).moment.now.members.len(), 6);
}

#[test]
fn a_consumer_can_take_a_client_that_lacks_the_groups_protocol() {
    let set = |name: Option<&str>, key, value: &str| {
        Action::Edit(Edit::Set(name.map(str::to_owned), key, value.to_owned()))
    };
    let state = after([
        set(None, "group.protocol", "consumer"),
        set(Some("b"), "client", "sarama"),
        Action::Seek(29_000),
    ]);
    let speaks: Vec<_> =
        state.moment.now.consumers.values().map(|it| (&*it.library, it.speaks_kip848())).collect();
    assert_eq!(speaks, [("java", true), ("sarama", false)]);
    assert!(state.text.contains("\"group.consumer.session.timeout.ms\" = 10000"), "{}", state.text);
}

#[test]
fn a_rate_keeps_the_partitions_and_a_bad_one_changes_nothing() {
    let rate = |text: &str| Action::Edit(Edit::SetRate("orders".to_owned(), text.to_owned()));
    let state = after([rate("7"), rate("0.5"), rate("fast")]);
    assert!(state.text.contains("\norders = { partitions = 6, rate = 0.5 }\n"), "{}", state.text);
    assert!(state.notice.is_some_and(|notice| notice.is_error));
}
