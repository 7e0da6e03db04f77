//! Each preset's defaults and refusals against those that its client reports.

use std::collections::BTreeMap;

use groupscope_assign::Assignor;
use groupscope_fidelity::{is_left_out, side_by_side, variable};
use groupscope_member::{Client, MemberConfig};

use crate::AT_ONCE;
use crate::real::Host;
use crate::timeline::Entry;

#[test]
fn presets_have_their_clients_defaults() {
    if is_left_out() {
        return;
    }
    for (&client, count) in Client::ALL.iter().zip([18, 17, 12, 12, 12]) {
        let (real, preset) =
            (reported_defaults(client), MemberConfig::new(client, "g", "", vec![]));
        let mut compared = 0;
        for &key in MemberConfig::KEYS.iter().filter(|key| has_default(client, key)) {
            let is_taken = preset.get(key).is_some() || preset.clone().set(key, "").is_ok();
            if is_taken {
                let theirs = match real.get(key).map_or("", String::as_str) {
                    // librdkafka reports the first of a value's synonyms.
                    "largest" => "latest",
                    value => value,
                };
                let ours = preset.get(key).unwrap_or_default();
                assert_eq!(ours, theirs.to_lowercase(), "{key} of {client:?}");
                compared += 1;
            }
        }
        assert_eq!(compared, count, "{client:?}");
    }
}

/// A scenario names each consumer, and keys without a dot describe the application.
fn has_default(client: Client, key: &str) -> bool {
    match key {
        "group.protocol" => client.has_kip848(),
        "group.remote.assignor" => matches!(client, Client::Java | Client::Librdkafka),
        "max.poll.records" => client == Client::Java,
        _ => key != "client.id" && key.contains('.'),
    }
}

/// Every list of one or two assignors, and times at the edges of each client's rules.
#[test]
fn presets_refuse_the_settings_that_their_clients_refuse() {
    if is_left_out() {
        return;
    }
    let names = || Assignor::ALL.iter().map(|it| it.name());
    let pairs =
        names().flat_map(|a| names().filter(move |&b| a != b).map(move |b| format!("{a},{b}")));
    let lists = names().map(String::from).chain(pairs);
    let mut cases: Vec<_> = lists.map(|it| format!("partition.assignment.strategy={it}")).collect();
    let times = [
        "session.timeout.ms=2999",
        "session.timeout.ms=3000",
        "session.timeout.ms=3001",
        "max.poll.interval.ms=99",
        "max.poll.interval.ms=9000",
        "session.timeout.ms=99 heartbeat.interval.ms=10",
    ];
    cases.extend(times.map(String::from));
    let common = format!("t bootstrap.servers={} group.id=g", variable("GROUPSCOPE_KAFKA"));
    let refusals = side_by_side(AT_ONCE, Client::ALL, |_, &client| {
        let is_refused = |case: &&String| {
            let answer = Host::of(client).ask("check", &format!("{common} {case}"));
            let theirs = answer.iter().any(|it| matches!(it, Entry::Failed { .. }));
            let mut config = MemberConfig::new(client, "g", "", vec![]);
            let mut pairs = case.split(' ').filter_map(|pair| pair.split_once('='));
            let ours = pairs.try_for_each(|(key, value)| config.set(key, value));
            let ours = ours.and_then(|()| config.validate());
            assert_eq!(ours.is_err(), theirs, "{client:?} {case}: {ours:?} and {answer:?}");
            theirs
        };
        (client.name(), cases.iter().filter(is_refused).count())
    });
    println!("of {} settings, each client refuses {refusals:?}", cases.len());
    assert!(refusals.iter().all(|&(_, count)| 0 < count && count < cases.len()));
}

fn reported_defaults(client: Client) -> BTreeMap<String, String> {
    let mut defaults = BTreeMap::new();
    for entry in Host::of(client).ask("defaults", "") {
        if let Entry::Default { key, value } = entry {
            // librdkafka lists the consumer's settings, then a topic's, which reuse some keys.
            defaults.entry(key).or_insert(value);
        }
    }
    defaults
}
