//! DescribeGroups and ListGroups, over several groups and protocol types.

use groupscope_wire::messages::{DescribeGroupsRequest, ListGroupsRequest};

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

fn worker(name: &'static str) -> Client {
    Client { group: "workers", protocol_type: "connect", ..dynamic(name).offering(&["sessioned"]) }
}

fn list(broker: &mut Broker, version: i16, states: &[&str], types: &[&str]) -> Vec<String> {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let (states_filter, types_filter) = (owned(states), owned(types));
    let request = ListGroupsRequest { states_filter, types_filter, ..Default::default() };
    let groups = body!(ListGroups, broker.call(version, request)).groups.into_iter();
    let lines =
        groups.map(|g| [g.group_id, g.protocol_type, g.group_state, g.group_type].join("/"));
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

#[test]
fn protocol_and_metadata_are_described_only_in_stable_but_assignments_always() {
    let (mut broker, _) = Broker::stable([fixed("a")]);
    let stable = broker.describe();
    let a = &stable.members[0];
    assert_eq!((&*stable.protocol_data, &*a.member_metadata), ("range", &b"a:range"[..]));
    assert_eq!((a.group_instance_id.as_deref(), &*a.client_host), (Some("a"), "/10.0.0.1"));

    broker.enter(&mut dynamic("b"));
    let preparing = broker.describe();
    let a = &preparing.members[1];
    assert_eq!((&*preparing.protocol_type, &*preparing.protocol_data), ("consumer", ""));
    assert_eq!((&*a.member_metadata, &*a.member_assignment), (&b""[..], &b"a"[..]));
}

#[test]
fn an_unknown_group_is_dead_and_from_version_6_an_error_too() {
    let request = dynamic("tool").describe();
    let request = DescribeGroupsRequest { include_authorized_operations: true, ..request };
    for (version, expected) in [
        (0, (0, None, i32::MIN)),
        (5, (0, None, 3400)),
        (6, (69, Some("Group g not found."), i32::MIN)),
    ] {
        let reply = Broker::new().call(version, request.clone());
        let group = body!(DescribeGroups, reply).groups.remove(0);
        assert_eq!(group.group_state, "Dead");
        let message = group.error_message.as_deref();
        assert_eq!((group.error_code.0, message, group.authorized_operations), expected);
    }
}

#[test]
fn groups_of_different_protocol_types_run_side_by_side() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    let [w1, w2] = broker.form([worker("w1"), worker("w2")]);
    broker.leave(&w2);
    assert_eq!((broker.heartbeat(&w1), broker.heartbeat(&a)), (27, 0));
    let reply = broker.join_now(&w1);
    assert_eq!(
        [reply.protocol_type.unwrap(), reply.protocol_name.unwrap()],
        ["connect", "sessioned"]
    );
}

#[test]
fn an_empty_group_takes_the_protocol_type_of_its_next_member() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.leave(&a);
    broker.form([Client { group: a.group, ..worker("w") }]);
    assert_eq!(broker.describe().protocol_type, "connect");
}

#[test]
fn groups_are_listed_with_filters_that_ignore_case() {
    let (mut broker, _) = Broker::stable([worker("w")]);
    broker.code(9, dynamic("tool").commit(-1, 5));
    let both = ["g//Empty/classic", "workers/connect/Stable/classic"];
    assert_eq!(list(&mut broker, 5, &[], &[]), both);
    assert_eq!(list(&mut broker, 5, &[" empty "], &["CLASSIC"]), both[..1]);
    assert!(list(&mut broker, 5, &[], &["consumer"]).is_empty());
    assert_eq!(list(&mut broker, 4, &["Stable"], &[]), ["workers/connect/Stable/"]);
    assert_eq!(list(&mut broker, 3, &[], &[]), ["g///", "workers/connect//"]);
}
