use groupscope_sim::{Comparison, Outcome, Row, Scenario};

use crate::support::{run, scenario};

/// Three consumers of six partitions, and then the events.
fn text(consumer: &str, events: &[&str]) -> String {
    scenario("90s", consumer, &[&["at = 0, scale = 'w', to = 3"], events].concat())
}

fn compare(text: &str) -> Comparison {
    Comparison::run(&Scenario::parse(text).unwrap())
}

fn row<'a>(comparison: &'a Comparison, title: &str) -> &'a Row {
    comparison.rows().iter().find(|row| row.title() == title).unwrap()
}

#[track_caller]
fn outcome<'a>(comparison: &'a Comparison, title: &str) -> &'a Outcome {
    row(comparison, title).outcome.as_ref().unwrap()
}

#[test]
fn a_row_is_the_run_of_the_scenario_written_that_way() {
    let events = ["at = '30s', kill = 'w-2'"];
    let comparison = compare(&text("", &events));
    let kip_848 = text("group.protocol = 'consumer'", &events)
        .replace("session.timeout.ms = 10000", "")
        + "[broker]\ngroup.consumer.session.timeout.ms = 10000\ngroup.consumer.min.session.timeout.ms = 10000";
    let fixed = "partition.assignment.strategy = 'roundrobin'\ngroup.instance.id = '{name}'";
    let back = compare(&kip_848);
    for (title, written) in [("roundrobin, static", text(fixed, &events)), ("KIP-848", kip_848)] {
        let summary = run(&written).summary;
        for it in [outcome(&comparison, title), outcome(&back, title)] {
            assert_eq!(
                (it.rebalances, Some(it.moved), Some(it.unread_partition_ms)),
                (
                    summary.rebalances.len(),
                    summary.totals.moved,
                    summary.totals.unread_partition_ms
                ),
                "{title}"
            );
        }
    }
    let moved = "KIP-848, both: `session.timeout.ms` moves to the broker: `group.consumer.session.timeout.ms` \
                 must be 10000, and so must `group.consumer.min.session.timeout.ms`.";
    assert!(comparison.notes().iter().any(|note| note == moved), "{:?}", comparison.notes());
}

#[test]
fn the_fewest_moves_are_those_that_the_changes_force() {
    // The leaver's two must move, and the newcomer needs two.
    let comparison = compare(&text("", &["at = '30s', kill = 'w-1'", "at = '60s', start = 'z'"]));
    for row in comparison.rows().iter().take(8) {
        assert_eq!(row.outcome.as_ref().unwrap().fewest_moves, 4, "{}", row.title());
    }
    assert_eq!(outcome(&comparison, "cooperative-sticky").moved, 4);
    // Range goes from 2, 2, 2 to 3, 3 and back: 0, 1 and 3 move, and then 2, 4 and 5.
    assert_eq!(outcome(&comparison, "range").moved, 6);
}

#[test]
fn an_unbalanced_run_moves_fewer_than_balance_needs() {
    // Range gives every topic's only partition to the first member, so a newcomer moves nothing.
    let text = "version = 1\ntopics = { t = 1, u = 1 }\nevents = [{ at = 0, start = 'a' }, { at = '20s', start = 'b' }]";
    let comparison = compare(text);
    let figures = |title| {
        let it = outcome(&comparison, title);
        (it.moved, it.fewest_moves, it.partition_spread)
    };
    assert_eq!([figures("range"), figures("sticky")], [(0, 1, 2), (1, 1, 0)]);
}

#[test]
fn a_row_says_what_the_client_lacks() {
    let played = |client: &str| {
        let comparison = compare(&text(&format!("client = '{client}'"), &[]));
        assert!(
            comparison
                .rows()
                .iter()
                .filter_map(|row| row.outcome.as_ref().err())
                .all(|why| why.contains(client))
        );
        comparison
            .rows()
            .iter()
            .map(|row| if row.outcome.is_ok() { 'y' } else { '-' })
            .collect::<String>()
    };
    assert_eq!(played("librdkafka"), "yyyy--yyyy");
    assert_eq!(played("kafkajs"), "--y-------");
    assert_eq!(played("sarama"), "yyyyyyyy--");
    assert_eq!(played("franz-go"), "yyyyyyyyyy");
}

#[test]
fn a_surge_that_kip_848_refuses_does_not_pass_for_a_cheap_one() {
    let comparison = compare(&text("", &["at = '20s', restart = 'w', surge = true"]));
    let troubles = outcome(&comparison, "KIP-848, static").troubles.join(" ");
    assert!(troubles.contains("w-1.2 failed") && troubles.contains("0 of 3 done"), "{troubles}");
    for title in ["KIP-848", "range, static"] {
        assert_eq!(outcome(&comparison, title).troubles, [""; 0]);
    }
}

#[test]
fn slices_give_the_same_rows() {
    let scenario =
        Scenario::parse(&text("", &["at = '20s', restart = 'w-1', down = '4s'"])).unwrap();
    let (mut sliced, mut slices) = (Comparison::new(&scenario), 0);
    while !sliced.is_finished() {
        sliced.advance(100);
        slices += 1;
    }
    assert!(slices > 2 * sliced.row_count() && sliced.rows() == Comparison::run(&scenario).rows());
}

#[test]
fn a_run_that_ends_in_a_rebalance_counts_it_and_the_moves_that_it_needs() {
    // `a` holds the join up until the end, and `c` needs two of the six.
    let comparison = compare(
        "version = 1\nduration = '2m'\nmeasure_from = '30s'\ntopics.t = 6\nexpect.max_rebalances = 0\n\
         events = [{ at = 0, start = 'a' }, { at = 0, start = 'b' },\n\
         { at = '60s', stall = 'a', for = '4m' }, { at = '61s', start = 'c' }]",
    );
    for row in comparison.rows() {
        let it = row.outcome.as_ref().unwrap();
        let figures = (it.rebalances, it.fewest_moves, it.judgements[0].passed);
        assert_eq!(figures, (1, 2, false), "{}", row.title());
    }
}

#[test]
fn a_rollout_lasts_at_least_its_consumers_time_down() {
    let rollout_ms = |event| {
        let text = text("", &[event]).replace("version = 1", "version = 1\nmeasure_from = '20s'");
        outcome(&compare(&text), "range").rollout_ms
    };
    // Three are down for 5 s in turn, and each then waits at most a heartbeat of 3 s for the others.
    let restart_ms = rollout_ms("at = '30s', restart = 'w', down = '5s'").unwrap();
    assert!((15_000..25_000).contains(&restart_ms), "{restart_ms}");
    assert_eq!(rollout_ms("at = '80s', restart = 'w', down = '5s'"), None);
    assert_eq!(rollout_ms("at = '30s', kill = 'w-1'"), None);
}

#[test]
fn the_notes_say_what_flatters_a_row() {
    let notes = |consumer, event| {
        compare(
            &text(consumer, &[event])
                .replace("orders = 6", "orders = { partitions = 6, rate = 10 }"),
        )
        .notes()
        .join("\n")
    };
    let change = notes("", "at = '30s', restart = 'w', partition.assignment.strategy = 'sticky'");
    let overloaded = notes(
        "process_time = '60ms'\nrevoke_time = '1ms'",
        "at = '30s', stall = 'w-1', for = '1s'",
    );
    for text in ["No row plays the scenario as written", "flatters the eager strategies"] {
        assert!(change.contains(text) && !overloaded.contains(text), "{text}");
    }
    assert!(overloaded.contains("cannot keep up") && !change.contains("cannot keep up"));
    assert!(change.contains("each rise of the group epoch"));
}
