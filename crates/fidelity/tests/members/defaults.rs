//! Each preset's defaults against those that its client reports.

use std::collections::BTreeMap;

use groupscope_fidelity::is_left_out;
use groupscope_member::{Client, MemberConfig};

use crate::real::Host;
use crate::timeline::{Entry, Timeline};

#[test]
fn presets_have_their_clients_defaults() {
    if is_left_out() {
        return;
    }
    for client in [Client::Java, Client::Librdkafka] {
        let (real, preset) =
            (reported_defaults(client), MemberConfig::new(client, "g", "", vec![]));
        let mut compared = 0;
        // A scenario names each consumer, so `client.id` has no default.
        for &key in MemberConfig::KEYS.iter().filter(|&&key| key != "client.id") {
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
        assert_eq!(compared, 16, "{client:?}");
    }
}

fn reported_defaults(client: Client) -> BTreeMap<String, String> {
    let (host, timeline) = (Host::of(client), Timeline::default());
    host.listen("defaults", timeline.clone());
    host.tell("defaults defaults");
    let is_whole = timeline.wait_until(|entries| matches!(entries.last(), Some(Entry::Closed)));
    assert!(is_whole, "{client:?} did not report its defaults");
    let mut defaults = BTreeMap::new();
    for entry in timeline.entries() {
        if let Entry::Default { key, value } = entry {
            // librdkafka lists the consumer's settings, then a topic's, which reuse some keys.
            defaults.entry(key).or_insert(value);
        }
    }
    defaults
}
