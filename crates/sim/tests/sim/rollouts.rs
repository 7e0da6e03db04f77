use groupscope_sim::{Draft, Scenario, Simulation, Verb};
use groupscope_trace::{Analysis, Cause, Happening, Process, narrate};

use crate::support::{Run, run, scenario};

const STATIC: &str = "group.instance.id = '{name}'";

/// `w-1` to `w-3`, and then the events.
fn text(consumer: &str, events: &[&str]) -> String {
    scenario("3m", consumer, &[&["at = '0s', scale = 'w', to = 3"], events].concat())
}

#[track_caller]
fn fleet(consumer: &str, events: &[&str]) -> Run {
    run(&text(consumer, events))
}

/// `+a` for a start, `-a` for a stop and `!a` for a kill, with their times, after the first moment.
fn lives(run: &Run) -> Vec<(u64, String)> {
    let trace = run.simulation.trace();
    let steps = trace.steps.iter().filter(|step| step.at_ms > 0).filter_map(|step| {
        let sign = match step.happening()? {
            Happening::Started { .. } => '+',
            Happening::AskedToStop => '-',
            Happening::Killed => '!',
            _ => return None,
        };
        Some((step.at_ms, format!("{sign}{}", trace.name(step.client()?))))
    });
    steps.collect()
}

fn order(run: &Run) -> String {
    lives(run).into_iter().map(|(_, what)| what).collect::<Vec<_>>().join(" ")
}

fn story(run: &Run) -> String {
    let trace = run.simulation.trace();
    let mut now = Analysis::new(trace, Simulation::GROUP).before(trace, 0);
    let told = (0..trace.steps.len()).map(|index| narrate(trace, index, &mut now));
    told.map(|it| format!("{}. {}\n", it.title, it.paragraph())).collect()
}

#[test]
fn one_event_starts_forty_consumers_and_one_setting_names_them() {
    let run = run(&scenario("20s", STATIC, &["at = '0s', scale = 'w', to = 40"]));
    assert_eq!(run.simulation.scenario().warnings(), []);
    assert_eq!(run.summary.rebalances.len(), 1);
    let ids = run.analysis.latest().consumers.values().map(|it| it.instance_id().unwrap());
    assert!(ids.eq((1..=40).map(|number| format!("w-{number}"))));
}

#[test]
fn a_restart_takes_each_in_turn_once_the_group_is_stable() {
    let run = fleet("", &["at = '20s', restart = 'w', down = '5s', pause = '2s'"]);
    assert_eq!(order(&run), "-w-1 +w-1 -w-2 +w-2 -w-3 +w-3");
    let causes = run.causes().into_iter().map(|(cause, _)| cause);
    assert!(causes.eq([Cause::MemberLeft, Cause::MemberJoined].repeat(3)));
    let (lives, stable_ms) = (lives(&run), run.summary.rebalances[2].completed_ms.unwrap());
    assert!((5000..5020).contains(&(lives[1].0 - lives[0].0)));
    assert!((2000..2020).contains(&(lives[2].0 - stable_ms)));
    assert!(story(&run).contains("A rolling restart of 3 consumers begins"));
}

#[test]
fn stable_waits_for_the_second_cooperative_round_and_assigned_does_not() {
    let second_stop_ms = |wait_for: &str| {
        let event = format!("at = '20s', restart = 'w', down = '5s', wait_for = '{wait_for}'");
        let run = fleet("partition.assignment.strategy = 'cooperative-sticky'", &[&event]);
        (lives(&run)[2].0, run.summary.rebalances)
    };
    let (at_ms, rows) = second_stop_ms("stable");
    assert_eq!(rows[3].cause, Cause::CooperativeSecondRound);
    assert!(at_ms >= rows[3].completed_ms.unwrap());
    let (at_ms, rows) = second_stop_ms("assigned");
    assert!(at_ms < rows[3].joined_ms.unwrap());
    assert!(second_stop_ms("nothing").0 < 25_020);
}

#[test]
fn static_members_restart_without_a_rebalance() {
    let run = fleet(STATIC, &["at = '20s', restart = '*', how = 'kill', down = '2s', batch = 2"]);
    assert_eq!(order(&run), "!w-1 !w-2 +w-1 +w-2 !w-3 +w-3");
    assert_eq!((run.summary.rebalances.len(), run.summary.totals.moved), (1, Some(0)));
    // Each of the six partitions waits 2 s, and then for a handshake.
    assert!((12_000..13_500).contains(&run.summary.totals.unread_partition_ms.unwrap()));
}

#[test]
fn a_surge_starts_the_new_process_first_and_later_events_follow_the_new_names() {
    let run =
        fleet("", &["at = '20s', restart = 'w', surge = true", "at = '2m', scale = 'w', to = 2"]);
    assert_eq!(order(&run), "+w-1.2 -w-1 +w-2.2 -w-2 +w-3.2 -w-3 -w-3.2");
    assert_eq!(run.summary.rebalances[1].members.len(), 4);
    assert_eq!(run.owners(), "w-1.2: orders 0–2 | w-2.2: orders 3–5");
}

#[test]
fn a_surge_beside_a_static_member_fences_it() {
    let run = fleet(STATIC, &["at = '20s', restart = 'w', surge = true, wait_for = 'assigned'"]);
    assert!(story(&run).contains("both have the instance id w-1"));
    let slow = fleet(
        STATIC,
        &["at = '19s', stall = 'w-1', for = '8s'", "at = '20s', restart = 'w-1', surge = true"],
    );
    assert!(slow.error_codes("w-1").contains(&82));
    assert_eq!(slow.analysis.latest().consumers.values().next().unwrap().process, Process::Failed);
}

#[test]
fn new_settings_reach_restarted_consumers_and_those_that_the_fleet_gains() {
    let events =
        ["at = '20s', restart = 'w', client = 'librdkafka'", "at = '2m', scale = 'w', to = 4"];
    let run = fleet("", &events);
    let libraries = run.analysis.latest().consumers.values().map(|it| it.library.as_str());
    assert!(libraries.eq(["librdkafka"; 4]));
}

#[test]
fn a_refused_consumer_halts_the_rollout_until_another_takes_over() {
    let upgrade = "at = '20s', restart = 'w', partition.assignment.strategy = 'roundrobin'";
    let halted = fleet("partition.assignment.strategy = 'range'", &[upgrade]);
    assert_eq!(order(&halted), "-w-1 +w-1");
    let sentence = halted.simulation.rollouts()[1].sentence();
    assert_eq!(sentence, "The `restart` at 20 s is still waiting for w-1: 0 of 3 done.");

    let back = "at = '1m', restart = 'w', partition.assignment.strategy = 'range'";
    let undone = fleet("partition.assignment.strategy = 'range'", &[upgrade, back]);
    assert_eq!(undone.summary.assignment.values().filter(|it| !it.is_empty()).count(), 3);
    assert!(story(&undone).contains("Later events took over 3 consumers"));
}

#[test]
fn a_rollout_does_not_bring_back_what_was_stopped_meanwhile() {
    let run = fleet("", &["at = '20s', restart = 'w', pause = '9s'", "at = '21s', stop = 'w-2'"]);
    assert_eq!(order(&run), "-w-1 +w-1 -w-2 -w-3 +w-3");
}

#[test]
fn scaling_ends_the_highest_and_refills_gaps() {
    let events = [
        "at = '20s', scale = 'w', to = 1",
        "at = '30s', kill = 'w-1'",
        "at = '50s', scale = 'w', to = 2, batch = 1, pause = '7s'",
    ];
    let run = fleet("", &events);
    assert_eq!(order(&run), "-w-3 -w-2 !w-1 +w-1 +w-2");
    assert_eq!(lives(&run)[4].0, 57_000);
}

#[test]
fn a_crash_loop_backs_off_up_to_its_limit() {
    let event =
        "at = '20s', crash_loop = 'w-2', times = 4, up = '10s', down = '2s', max_down = '5s'";
    let run = fleet("", &[event]);
    assert_eq!(order(&run), ["!w-2 +w-2"; 4].join(" "));
    assert!(lives(&run).iter().map(|it| it.0 / 1000).eq([20, 22, 32, 36, 46, 51, 61, 66]));
}

#[test]
fn the_default_duration_outlasts_a_rollout() {
    for keys in ["how = 'kill'", "surge = true, pause = '1m'", "down = '50s', revoke_time = '20s'"]
    {
        let run = run(&format!(
            "version = 1\ntopics.t = 8\nconsumer.partition.assignment.strategy = 'cooperative-sticky'\n\
             events = [{{ at = 0, scale = 'w', to = 5 }}, {{ at = '9s', restart = 'w', {keys} }}]"
        ));
        assert!(run.simulation.rollouts()[1].finished_ms.is_some(), "{keys}");
    }
}

#[test]
fn a_drafted_rollout_forks_and_rewinds_to_the_same_trace() {
    let before = text("", &["at = '20s', restart = 'w', surge = true"]);
    let mut draft = Draft::new(&before).unwrap();
    let position = draft.add_event(27_000, Verb::Restart, "*");
    draft.set(Some(position), "surge", "true");
    draft.set(Some(position), "batch", "2");
    let fresh = run(&draft.to_string());
    assert_eq!(fresh.summary.assignment.keys().collect::<Vec<_>>(), ["w-1.3", "w-2.3", "w-3.3"]);

    let mut simulation = run(&before).simulation;
    simulation.fork(fresh.simulation.scenario().clone());
    assert!(simulation.trace().end_ms > 0);
    simulation.advance(usize::MAX).unwrap();
    assert_eq!(simulation.trace().hash(), fresh.simulation.trace().hash());
    simulation.rewind(29_000).unwrap();
    simulation.advance(usize::MAX).unwrap();
    assert_eq!(simulation.trace().hash(), fresh.simulation.trace().hash());
}

#[test]
fn a_wrong_rollout_is_refused_at_its_line() {
    for (event, cause) in [
        ("scale = 'w'", "`scale` needs `to`"),
        ("scale = 'v', to = 10000", "at most 10000 consumers"),
        ("restart = 'ww'", "no consumer or fleet `ww`"),
        ("restart = 'w', surge = 2", "`batch` says how many"),
        ("restart = 'w', surge = true, down = '1s'", "no time `down`"),
        ("restart = 'w', wait_for = 'ready'", "one of `stable`, `assigned`, `nothing`"),
        ("restart = 'w', puase = '1s'", "did you mean `pause`?"),
        ("restart = 'w', batch = 0", "from 1 to 10000"),
        ("crash_loop = 'w', times = 2", "needs `up`"),
        ("crash_loop = 'w', times = 2, up = 0, max_down = '1s'", "at least `down`"),
        ("crash_loop = 'w', times = 4000, up = 0", "10000 processes in all"),
        ("kill = 'w'", "is a fleet"),
    ] {
        let problem = Scenario::parse(&text("", &[&format!("at = '9s', {event}")])).unwrap_err();
        assert!(problem.line == 6 && problem.to_string().contains(cause), "{event}: {problem}");
    }
}

#[test]
fn a_restart_migrates_to_kip_848_and_back_and_each_protocol_keeps_its_own_keys() {
    let there =
        "at = '20s', restart = 'w', group.protocol = 'consumer', group.remote.assignor = 'range'";
    let run = fleet("", &[there, "at = '100s', restart = 'w', group.protocol = 'classic'"]);
    assert!(run.simulation.rollouts().iter().all(|it| it.done == 3));
    assert!(run.summary.rebalances.iter().any(|row| row.is_kip848));
    let end = run.analysis.latest();
    assert!(!end.is_kip848() && end.unread().is_empty());
    assert!(end.consumers.values().all(|it| it.setting_ms("session.timeout.ms") == Some(10_000)));

    let both = Scenario::parse(&text("group.protocol = 'consumer'", &[])).unwrap_err();
    assert!(both.message.contains("refuses `session.timeout.ms`"));
}

#[test]
fn a_pattern_and_a_topic_list_replace_each_other() {
    let by_pattern = "at = 0, start = 'a', group.protocol = 'consumer', pattern = 'ord.*'";
    let events = [by_pattern, "at = '30s', restart = 'a', topics = ['orders']"];
    let parsed = Scenario::parse(&scenario("1m", "", &events)).unwrap();
    let starts = parsed.events().iter().flat_map(|event| event.action.starts());
    let subscriptions = starts.map(|(_, it)| (it.topics().len(), it.get("pattern").is_some()));
    assert!(subscriptions.eq([(0, true), (1, false)]));
}

const SURGE: &str = "at = '20s', restart = 'w', surge = true";

#[test]
fn after_a_surge_an_old_name_means_its_successor() {
    for (fault, expected) in [
        ("kill = 'w-3'", Happening::Killed),
        ("stop = 'w-3'", Happening::AskedToStop),
        ("stall = 'w-3', for = '1s'", Happening::Stalled { until_ms: 121_000 }),
    ] {
        let run = fleet("", &[SURGE, &format!("at = '2m', {fault}")]);
        let trace = run.simulation.trace();
        let step = trace.steps.iter().find(|it| it.at_ms == 120_000 && it.happening().is_some());
        let found = step.map(|it| (trace.name(it.client().unwrap()), it.happening().unwrap()));
        assert_eq!(found, Some(("w-3.2", &expected)));
    }
    let ended = [SURGE, "at = '2m', kill = 'w-3'", "at = '150s', stop = 'w-3.2'"];
    assert!(Scenario::parse(&text("", &ended)).unwrap_err().message.contains("already ended"));
}

#[test]
fn a_kill_before_its_turn_in_a_surge_empties_the_seat_under_either_name() {
    for name in ["w-3", "w-3.2"] {
        let run = fleet("", &[SURGE, &format!("at = '20001ms', kill = '{name}'")]);
        assert_eq!(order(&run), "+w-1.2 !w-3 -w-1 +w-2.2 -w-2");
    }
}

#[test]
fn a_restart_under_way_keeps_a_later_subscription() {
    let events =
        ["at = '20s', restart = 'w'", "at = '20001ms', subscribe = 'w-3', topics = 'audit'"];
    let run = fleet("topics = 'orders'\n[topics.audit]\npartitions = 1", &events);
    assert_eq!(run.simulation.rollouts()[1].done, 3);
    assert!(run.owners().ends_with("w-3: audit 0"), "{}", run.owners());
}

#[test]
fn a_classic_key_that_was_only_inherited_does_not_stop_a_move_to_kip_848() {
    let classic = "heartbeat.interval.ms = 1000, partition.assignment.strategy = 'range'";
    let ways: [&[&str]; 4] = [
        &["restart = 'w', NEW", "restart = 'w-1'", "scale = 'w', to = 3"],
        &["restart = '*', surge = true, NEW", "crash_loop = 'w', times = 1, up = '1s'"],
        &["stop = 'w-1'", "start = 'w-1', NEW"],
        &["scale = 'w', to = 3, NEW"],
    ];
    for (client, way) in ["java", "librdkafka"].iter().flat_map(|it| ways.map(|way| (it, way))) {
        let mut events =
            vec![format!("at = 0, scale = 'w', to = 2, client = '{client}', {classic}")];
        let later = way.iter().map(|it| it.replace("NEW", "group.protocol = 'consumer'"));
        events.extend((1..).zip(later).map(|(nth, it)| format!("at = '{nth}m', {it}")));
        let parsed = Scenario::parse(&scenario("5m", "", &events)).unwrap();
        let starts = parsed.events().last().unwrap().action.starts();
        assert_eq!(starts[0].1.get("group.protocol").unwrap(), "consumer");
    }
}
