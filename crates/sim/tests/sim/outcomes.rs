//! What each event leads to. The expected values follow from Kafka's documented timeouts and rules.

use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Cause::*;
use groupscope_trace::{Fate, Weight};
use groupscope_wire::{ApiKey, Direction, Request, RequestFrame};

use crate::support::{run, scenario, two_consumers};

const COOPERATIVE: &str = "partition.assignment.strategy = 'cooperative-sticky'";

#[test]
fn joins_at_0_and_1_seconds_form_one_generation_at_6() {
    let run = two_consumers("20s", "", &[]);
    let [first] = run.summary.rebalances.as_slice() else { panic!("{:?}", run.summary) };
    assert_eq!(first.joined_ms.unwrap() - first.started_ms.unwrap(), 6000);
    assert_eq!(
        (first.cause, first.trigger.as_deref(), &first.waited_for),
        (MemberJoined, Some("a"), &None)
    );
    assert_eq!(run.owners(), "a: orders 0–2 | b: orders 3–5");
    assert_eq!(run.error_codes("a"), [79]);
    assert_eq!(
        (run.summary.totals.moved, run.summary.totals.unread_partition_ms),
        (Some(0), Some(0))
    );
}

#[test]
fn a_killed_consumers_partitions_are_unread_until_its_session_expires() {
    let run = two_consumers("40s", "", &["at = '13s', kill = 'b'"]);
    assert_eq!(run.causes(), [(SessionExpired, "b")]);
    assert_eq!(run.owners(), "a: orders 0–5");
    // Its last heartbeat was at 12 s, and a hears of the expiry at its heartbeat at 24 s.
    let rebalance = &run.summary.rebalances[1];
    assert_eq!(
        (rebalance.started_ms.unwrap() / 100, rebalance.joined_ms.unwrap() / 100),
        (220, 240)
    );
    assert_eq!(run.summary.totals.unread_partition_ms.unwrap() / 1000, 3 * (24 - 13));
    assert_eq!(run.summary.totals.moved, Some(3));
}

#[test]
fn a_stalled_member_holds_up_a_rebalance_and_is_named_for_it() {
    let run = two_consumers(
        "40s",
        "",
        &["at = '10s', stall = 'a', for = '12s'", "at = '11s', start = 'c'"],
    );
    let rebalance = &run.summary.rebalances[1];
    assert_eq!(
        (rebalance.waited_for.as_deref(), rebalance.joined_ms.unwrap() / 100),
        (Some("a"), 220)
    );
}

#[test]
fn a_missed_poll_is_told_from_a_clean_stop_even_without_a_reason_on_the_wire() {
    for client in ["client = 'java'", "client = 'librdkafka'"] {
        let run = two_consumers(
            "60s",
            client,
            &["at = '10s', stall = 'b', for = '25s'", "at = '50s', stop = 'b'"],
        );
        assert_eq!(
            run.causes(),
            [(PollIntervalExceeded, "b"), (MemberJoined, "b"), (MemberLeft, "b")]
        );
    }
}

#[test]
fn a_cooperative_move_takes_two_rounds_and_counts_once() {
    let run = two_consumers("30s", COOPERATIVE, &["at = '10s', start = 'c'"]);
    assert_eq!(run.causes(), [(MemberJoined, "c"), (CooperativeSecondRound, "a")]);
    assert_eq!(run.summary.totals.moved, Some(2));
}

#[test]
fn a_revoke_callback_delays_the_join_by_its_length() {
    let joined_ms = |time| {
        two_consumers("30s", time, &["at = '10s', start = 'c'"]).summary.rebalances[1]
            .joined_ms
            .unwrap()
    };
    assert_eq!(joined_ms("revoke_time = '2s'") - joined_ms(""), 2000);
}

#[test]
fn growth_is_noticed_at_the_next_metadata_refresh() {
    let grow = ["at = '10s', grow = 'orders', partitions = 8"];
    assert_eq!(two_consumers("290s", "", &grow).causes(), []);
    let run = two_consumers("320s", "", &grow);
    assert_eq!(run.causes(), [(PartitionsChanged, "a")]);
    assert_eq!(run.owners(), "a: orders 0–3 | b: orders 4–7");
}

#[test]
fn a_changed_subscription_rebalances_and_is_not_blamed_on_an_earlier_reason() {
    for client in ["java", "librdkafka"] {
        let consumer = format!(
            "client = '{client}'\ntopics = ['orders']\ntopic.metadata.refresh.interval.ms = 5000\nmetadata.max.age.ms = 5000"
        );
        let events = [
            "at = '0s', start = 'a'",
            "at = '1s', start = 'b'",
            "at = '12s', grow = 'orders', partitions = 8",
            "at = '40s', subscribe = 'b', topics = ['audit']",
        ];
        let run = run(
            &scenario("60s", &consumer, &events).replace("orders = 6", "orders = 6\naudit = 1")
        );
        assert_eq!(run.causes().last(), Some(&(SubscriptionChanged, "b")));
        assert_eq!(run.owners(), "a: orders 0–7 | b: audit 0");
    }
}

#[test]
fn a_moved_coordinator_is_found_again_without_a_rebalance() {
    let run = two_consumers("40s", "", &["at = '10s', move_coordinator = 3"]);
    assert_eq!(run.causes(), []);
    assert_eq!(run.error_codes("b"), [79, 16]);
    let last = run.simulation.trace().steps.iter().rev().find_map(|step| step.message()).unwrap();
    assert_eq!((last.broker, run.summary.totals.unread_partition_ms), (3, Some(0)));
}

#[test]
fn a_short_cut_only_delays_frames_and_a_long_one_evicts() {
    let short = two_consumers("60s", "", &["at = '10s', disconnect = 'b', for = '4s'"]);
    assert_eq!(short.causes(), []);
    let messages = short
        .simulation
        .trace()
        .steps
        .iter()
        .filter_map(|step| Some((step.at_ms, step.message()?)));
    let during_cut =
        messages.filter(|(at_ms, sent)| (10_001..14_000).contains(at_ms) && sent.client.0 == 1);
    let fates: Vec<Fate> = during_cut.map(|(_, sent)| sent.fate).collect();
    assert!(!fates.is_empty() && fates.iter().all(|fate| *fate == Fate::Held), "{fates:?}");

    let long = two_consumers("80s", "", &["at = '10s', disconnect = 'b', for = '20s'"]);
    assert_eq!(long.causes(), [(SessionExpired, "b"), (MemberJoined, "b")]);
    assert!(long.error_codes("b").contains(&25));
}

#[test]
fn a_static_member_restarts_with_its_settings_and_without_a_rebalance() {
    let events = [
        "at = '0s', start = 'a'",
        "at = '1s', start = 'b', group.instance.id = 'pod'",
        "at = '13s', stop = 'b'",
        "at = '13s', start = 'b'",
    ];
    let run = run(&scenario("40s", "", &events));
    assert_eq!(run.causes(), []);
    assert_eq!(run.owners(), "a: orders 3–5 | b: orders 0–2");
}

#[test]
fn the_older_holder_of_an_instance_id_is_fenced_and_may_start_again() {
    let events = ["at = '0s', start = 'a'", "at = '10s', start = 'b'", "at = '20s', start = 'a'"];
    let run = run(&scenario("40s", "group.instance.id = 'same'", &events));
    assert!(run.error_codes("a").contains(&82) && run.error_codes("b").contains(&82));
    assert_eq!(run.owners(), "a: orders 0–5");
}

#[test]
fn a_generation_without_members_gets_no_row() {
    let events = ["at = '0s', start = 'a'", "at = '10s', stop = 'a'", "at = '20s', start = 'a'"];
    let run = run(&scenario("30s", "", &events));
    assert_eq!(run.summary.rebalances.iter().map(|row| row.generation).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(run.summary.totals.moved, Some(0));
}

#[test]
fn a_generation_that_another_rebalance_overtakes_never_completes() {
    // The leader dies with its JoinGroup parked, so no assignment ever comes.
    let patient = "at = '1s', start = 'b', session.timeout.ms = 30000";
    let run =
        run(&scenario("40s", "", &["at = '0s', start = 'a'", patient, "at = '2s', kill = 'a'"]));
    assert_eq!(run.summary.rebalances[0].completed_ms, None);
    assert_eq!(run.causes(), [(SessionExpired, "a")]);
    assert!(run.summary.errors.iter().any(|row| (row.api.as_str(), row.code) == ("SyncGroup", 27)));
}

#[test]
fn commits_carry_the_offsets_that_the_rate_gives() {
    let text = scenario(
        "20s",
        "auto.offset.reset = 'earliest'",
        &["at = '0s', start = 'a'", "at = '10s', stop = 'a'"],
    );
    let run = run(&text.replace("orders = 6", "orders = { partitions = 1, rate = 50 }"));
    let mut messages = run.simulation.trace().steps.iter().filter_map(|step| step.message());
    let last = messages
        .rfind(|sent| (sent.api, sent.direction) == (ApiKey::OFFSET_COMMIT, Direction::Request));
    let Request::OffsetCommit(commit) =
        RequestFrame::decode(last.unwrap().bytes.as_ref().unwrap()).unwrap().body
    else {
        panic!()
    };
    assert_eq!(commit.topics[0].partitions[0].committed_offset, 500);
    assert_eq!(run.summary.totals.duplicates, Some(0));
}

#[test]
fn every_version_of_every_api_can_be_pinned() {
    let sent_by_admins = [
        ApiKey::CONSUMER_GROUP_DESCRIBE,
        ApiKey::DESCRIBE_GROUPS,
        ApiKey::LIST_GROUPS,
        ApiKey::DELETE_GROUPS,
        ApiKey::OFFSET_DELETE,
    ];
    let sent_by_consumers = ApiKey::SUPPORTED.iter().filter(|api| !sent_by_admins.contains(api));
    for (api, version) in sent_by_consumers
        .flat_map(|&api| api.versions().unwrap().map(move |version| (api, version)))
    {
        let protocol = if api == ApiKey::CONSUMER_GROUP_HEARTBEAT { "consumer" } else { "classic" };
        let start = |name| format!("at = 0, start = '{name}', group.protocol = '{protocol}'");
        let events = [start("a"), start("b"), "at = '12s', stop = 'b'".to_owned()];
        let run = run(&scenario("20s", &format!("api_versions.{api} = {version}"), &events));
        let messages = run.simulation.trace().steps.iter().filter_map(|step| step.message());
        let mut versions: Vec<i16> =
            messages.filter(|sent| sent.api == api).map(|sent| sent.version).collect();
        versions.dedup();
        assert_eq!((versions, run.owners().as_str()), (vec![version], "a: orders 0–5"), "{api}");
    }
}

#[test]
fn starting_a_running_consumer_is_refused_at_its_line() {
    let text = scenario("20s", "", &["at = '0s', start = 'a'", "at = '5s', start = 'a'"]);
    let problem = Simulation::run(Scenario::parse(&text).unwrap()).unwrap_err();
    assert_eq!((problem.line, problem.message.as_str()), (6, "`a` is already running"));
}

#[test]
fn a_topic_that_the_group_has_moved_off_is_not_unread() {
    let events = [
        "at = '0s', start = 'a'",
        "at = '1s', start = 'b'",
        "at = '10s', stop = 'b'",
        "at = '20s', subscribe = 'a', topics = ['audit']",
        "at = '30s', kill = 'a'",
        "at = '31s', start = 'a'",
    ];
    let text = scenario("10m", "topics = ['orders']", &events);
    let run = run(&text.replace("orders = 6", "orders = 6\naudit = 1"));
    // The restart keeps the subscription.
    assert_eq!(run.owners(), "a: audit 0");
    assert!(run.analysis.latest().unread().is_empty());
    assert!(run.summary.totals.unread_partition_ms < Some(30_000), "{:?}", run.summary.totals);
}

#[test]
fn a_rebalance_that_outlasts_the_run_is_reported_and_its_reminders_fold() {
    let run = two_consumers(
        "24s",
        "",
        &["at = '10s', stall = 'a', for = '1m'", "at = '11s', start = 'c'"],
    );
    let open = run.summary.in_progress.as_ref().unwrap();
    assert_eq!(
        (open.reason().as_str(), open.outlook().as_str()),
        ("c joined", "still waiting for a")
    );
    let steps = run.simulation.trace().steps.iter().zip(run.analysis.weights());
    let told = steps
        .filter(|(step, _)| step.message().is_some_and(|it| it.client.0 == 0 && it.error.0 == 27));
    let weights: Vec<Weight> = told.map(|(_, weight)| *weight).collect();
    assert_eq!(weights, [Weight::Notable, Weight::Routine, Weight::Routine, Weight::Routine]);
}

#[test]
fn a_static_takeover_moves_partitions_outside_any_rebalance() {
    let run = run(&scenario(
        "30s",
        "group.instance.id = 'same'",
        &["at = '0s', start = 'a'", "at = '10s', start = 'b'"],
    ));
    assert_eq!((run.summary.rebalances[0].moved, run.summary.totals.moved), (Some(0), Some(6)));
    assert_eq!(run.analysis.ownership().moved(9000), 0);
}

#[test]
fn a_restart_may_switch_to_a_client_that_lacks_an_earlier_key() {
    let events = [
        "at = '0s', start = 'a', request.timeout.ms = 20000",
        "at = '9s', stop = 'a'",
        "at = '10s', start = 'a', client = 'librdkafka'",
    ];
    assert_eq!(run(&scenario("30s", "", &events)).owners(), "a: orders 0–5");
}

#[test]
fn history_counts_towards_the_limit_of_a_run() {
    let stalls =
        (0..400).map(|nth| format!("at = '{}ms', stall = 'a', for = '1ms'", 3100 + 2 * nth));
    let events: Vec<String> =
        ["at = '0s', start = 'a'".to_owned()].into_iter().chain(stalls).collect();
    let text = scenario("4s", "", &events).replace("orders = 6", "orders = 20000");
    let problem = Simulation::run(Scenario::parse(&text).unwrap()).map(drop).unwrap_err();
    assert!(problem.message.contains("512 MiB"), "{problem}");
}

#[test]
fn without_a_duration_the_run_sees_each_event_play_out() {
    for (event, cause) in [
        ("stall = 'b', for = '10m'", MemberJoined),
        ("grow = 'orders', partitions = 7", PartitionsChanged),
        ("kill = 'b'", SessionExpired),
    ] {
        let events =
            ["at = '0s', start = 'a'", "at = '1s', start = 'b'", &format!("at = '10s', {event}")];
        let text = scenario("", "", &events).replace("duration = ''", "").replace("10000", "90000");
        assert_eq!(run(&text).causes().last().map(|last| last.0), Some(cause), "{event}");
    }
}

#[test]
fn a_consumer_that_cannot_get_in_says_why() {
    for (client, status) in [("java", "failed"), ("librdkafka", "refused")] {
        let start =
            format!("at = '0s', start = 'a', client = '{client}', session.timeout.ms = 4000");
        let run = run(&scenario("9s", "", &[start]));
        let consumer = run.analysis.latest().consumers.values().next().unwrap();
        assert_eq!(
            (consumer.status(), consumer.trouble.as_deref()),
            (status, Some("26 INVALID_SESSION_TIMEOUT"))
        );
    }
}

#[test]
fn a_static_restart_between_cooperative_rounds_strands_what_was_revoked() {
    let events = [
        "at = '0s', start = 'a', group.instance.id = 'pod'",
        "at = '10s', start = 'b'",
        "at = '13s', kill = 'a'",
        "at = '14s', start = 'a'",
    ];
    let run = run(&scenario("2m", &format!("{COOPERATIVE}\nrevoke_time = '2s'"), &events));
    assert_eq!(run.owners(), "a: orders 0–2 | b: nothing");
    assert_eq!(run.analysis.latest().unread()["orders"], [3, 4, 5]);
}
