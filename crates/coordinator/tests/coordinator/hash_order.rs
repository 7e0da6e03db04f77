//! Outcomes that Java's `HashMap` decides. The expected orders were printed by Java 17, which
//! yields the ids of the clients `a` to `e` as e, c, d, b, a.

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

#[test]
fn a_tied_vote_goes_to_the_first_name_in_map_order() {
    let order = ["sticky", "range", "roundrobin", "cooperative-sticky"];
    for (rank, winner) in order.into_iter().enumerate() {
        for &loser in &order[rank + 1..] {
            for [x, y] in [[winner, loser], [loser, winner]] {
                let a = dynamic("a").offering(vec![x, y].leak());
                let b = dynamic("b").offering(vec![y, x].leak());
                assert_eq!(Broker::stable([a, b]).0.describe().protocol_data, winner);
            }
        }
    }
}

#[test]
fn a_removed_leader_is_followed_by_the_first_member_in_map_order() {
    let (mut broker, [a, b, c, d]) = Broker::stable(["a", "b", "c", "d"].map(dynamic));
    broker.leave(&a);
    broker.join(&b);
    broker.join(&d);
    assert_eq!(broker.join_now(&c).leader, c.id);
}

#[test]
fn an_absent_leader_is_followed_by_the_first_parked_member_in_map_order() {
    let (mut broker, [_, b, _, d]) = Broker::stable(["a", "b", "c", "d"].map(fixed));
    broker.join(&b.offering(&["range", "sticky"]));
    let join = broker.join(&d);
    broker.wait_for(join);
    assert_eq!(broker.joined(join).leader, d.id);
}

/// The ids are from a capture of a broker before 4.0, which listed them as af1a, 424d, ca22.
#[test]
fn join_and_describe_list_members_in_java_order_and_not_the_old_coordinators() {
    let clients = [
        0xaf1aa262_fb1e_4130_b488_bb7bb7b30f2f,
        0x424d111e_fd34_451f_904a_f3a18b7b61ef,
        0xca2227be_d3ac_4501_ab11_b64a555c22ea,
    ]
    .map(|entropy| Client { entropy, ..dynamic("this_is_client_id") });
    let (mut broker, [af1a, x424d, ca22]) = Broker::completing(clients);
    let joined: Vec<_> = broker.join_now(&af1a).members.into_iter().map(|m| m.member_id).collect();
    let described: Vec<_> = broker.describe().members.into_iter().map(|m| m.member_id).collect();
    assert_eq!(joined, [af1a.id, ca22.id, x424d.id]);
    assert_eq!(described, joined);
}
