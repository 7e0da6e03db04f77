//! Which settings each client refuses under each protocol.

use groupscope_fidelity::{is_left_out, variable};
use groupscope_member::{Client, MemberConfig};

use crate::real::Host;
use crate::timeline::Entry;

const CASES: &[&str] = &[
    "group.protocol=consumer",
    "group.protocol=consumer session.timeout.ms=45000",
    "group.protocol=consumer heartbeat.interval.ms=3000",
    "group.protocol=consumer partition.assignment.strategy=range",
    "group.protocol=consumer partition.assignment.strategy=roundrobin",
    "group.protocol=consumer max.poll.interval.ms=9000",
    "group.protocol=consumer group.remote.assignor=range",
    "group.protocol=classic group.remote.assignor=range",
];

#[test]
fn dialects_refuse_the_settings_that_their_clients_refuse() {
    if is_left_out() {
        return;
    }
    let common = format!("t bootstrap.servers={} group.id=g", variable("GROUPSCOPE_KAFKA"));
    let refusals = super::clients().map(|client: Client| {
        let is_refused = |case: &&&str| {
            let answer = Host::of(client).ask("check", &format!("{common} {case}"));
            let theirs = answer.iter().any(|it| matches!(it, Entry::Failed { .. }));
            let mut config = MemberConfig::new(client, "g", "", vec![]);
            for (key, value) in case.split(' ').filter_map(|pair| pair.split_once('=')) {
                config.set(key, value).unwrap();
            }
            let ours = config.validate();
            assert_eq!(ours.is_err(), theirs, "{client:?} {case}: {ours:?} and {answer:?}");
            theirs
        };
        CASES.iter().filter(is_refused).count()
    });
    assert_eq!(refusals.collect::<Vec<_>>(), [5, 4, 0]);
}
