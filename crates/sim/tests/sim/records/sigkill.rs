//! What real consumers repeated and missed after a SIGKILL on Apache Kafka 4.4, as measured by
//! tests/kafka/python/sigkill.py.

use groupscope_events::{MemberEvent, Millis};
use groupscope_trace::Change;

use crate::support::{Run, run};

/// A long backlog, and a first record that comes about as late after start-up as the real one did.
fn play(row: &[&str], kill_ms: Millis) -> Run {
    let [client, protocol, commit, batch, process_ms, interval_ms, _, first_record_ms, ..] = row
    else {
        panic!("a short row")
    };
    run(&format!(
        "version = 1\nduration = '4m'\n\
         events = [{{ at = '10s', start = 'a' }}, {{ at = '{kill_ms}ms', kill = 'a' }},\n\
         {{ at = '2m', start = 'b', process_time = 0 }}]\n\
         [topics]\norders = {{ partitions = 1, rate = 10 }}\n\
         [broker]\ngroup.initial.rebalance.delay.ms = {first_record_ms}\n\
         [consumer]\nclient = '{client}'\ngroup.protocol = '{protocol}'\ncommit = '{commit}'\n\
         max.poll.records = {batch}\nprocess_time = '{process_ms}ms'\n\
         auto.commit.interval.ms = {interval_ms}\nauto.offset.reset = 'earliest'\n"
    ))
}

#[test]
fn duplicates_and_losses_are_those_of_real_consumers() {
    let rows: Vec<Vec<&str>> =
        include_str!("sigkill.txt").lines().skip(1).map(|it| it.split(' ').collect()).collect();
    assert_eq!(rows.len(), 28);
    let mut races_won = 0;
    for row in rows {
        let number = |column: usize| row[column].parse::<u64>().unwrap();
        let rehearsal = play(&row, 100_000);
        let is_reading = |it: &Change| matches!(it, Change::Member(_, MemberEvent::Reading(_)));
        let first =
            rehearsal.simulation.trace().steps.iter().find(|it| it.changes.iter().any(is_reading));
        let totals =
            play(&row, first.unwrap().at_ms + number(6) * number(4) + number(4) / 2).summary.totals;
        let (ours, real) =
            ([totals.duplicates.unwrap(), totals.lost.unwrap()], [number(8), number(9)]);
        // Java's timed commit under KIP-848 races with the poll. When it wins, it holds a batch less.
        let is_race = row[..3] == ["java", "consumer", "auto"];
        if is_race && real[0] + ours[1] == ours[0] + real[1] + number(3) {
            races_won += 1;
        } else {
            assert_eq!(ours, real, "{row:?}");
        }
    }
    assert_eq!(races_won, 1);
}
