//! What is done to a group from outside.

use groupscope_coordinator::Input;
use groupscope_observe::{Limits, Sight, Surroundings};
use groupscope_trace::{Analysis, GroupId, Holder};
use groupscope_wire::ErrorCode;

use crate::server::{Client, GROUP, Server, with_two_members};

#[test]
fn an_evicted_member_keeps_its_partitions_until_it_is_told() {
    let (mut server, [a, mut b]) = with_two_members(Limits::default());
    let evict = Input::Evict { group: GROUP.to_owned(), member_id: b.member_id.clone() };
    server.drive(Sight::Evicted { group: GROUP, member_id: &b.member_id }, evict);
    server.wait(1500);
    server.rebalance(&mut [a]);
    let text = "1 member (a) settled on range in 1.5 s. The rebalance began because b was evicted, and waited for a.";
    assert_eq!(server.last_report(), text);
    assert_eq!(server.cards(), ["a reading orders 0–3", "b reading orders 1, 3"]);
    server.send(&b, b.heartbeat());
    assert_eq!(server.cards()[1], "b outside nothing");
    server.assert_told("b has lost orders 1, 3.");
    b.member_id.clear();
    server.join(&mut b);
    assert_eq!(server.cards()[1..], ["b joining nothing"]);
}

#[test]
fn a_forced_rebalance_says_so() {
    let (mut server, mut clients) = with_two_members(Limits::default());
    server.drive(Sight::Forced { group: GROUP }, Input::ForceRebalance { group: GROUP.to_owned() });
    server.rebalance(&mut clients);
    let text = "2 members (a and b) settled on range in 0 s. The rebalance began because an operator forced it, and waited for b.";
    assert_eq!(server.last_report(), text);
    server
        .assert_told("A rebalance is forced: No member has asked for one. This starts a rebalance");
}

#[test]
fn a_generation_without_an_assignment_or_without_members_is_reported() {
    let (mut server, mut a) = (Server::new(Limits::default()), Client::new(1, "a"));
    server.join(&mut a);
    server.wait(3000);
    server.send(&a, a.leave(Some("consumer poll timeout has expired.")));
    let reports: Vec<_> =
        server.reports.iter().map(|it| (it.generation, it.text.as_str())).collect();
    let expected = [
        (
            1,
            "1 member (a) chose range, but got no assignment. The rebalance began because a joined.",
        ),
        (2, "No members are left. The rebalance began because a missed its poll interval."),
    ];
    assert_eq!(reports, expected);
}

#[test]
fn a_move_that_is_told_twice_is_one_step() {
    let (mut server, _) = with_two_members(Limits::default());
    let before = server.trace().steps.len();
    let resign = Input::Resigned { partition: server.broker.offsets_partition(GROUP) };
    server.see(Sight::Moved { group: GROUP, broker: 2 });
    server.drive(Sight::Moved { group: GROUP, broker: 2 }, resign);
    assert_eq!(server.trace().steps.len(), before + 1);
    server.assert_told("No consumer is told. The old coordinator forgets the group");
}

#[test]
fn an_injected_error_is_not_blamed_on_the_group() {
    let (mut server, [a, _]) = with_two_members(Limits::default());
    server.fail(&a, a.heartbeat(), ErrorCode::ILLEGAL_GENERATION);
    server.assert_told(
        "A fault hits a's request: The server was told to delay it by 250 ms and fail it with",
    );
    server.assert_told("The injected fault refuses with");
    assert!(!crate::simulated::story(&server.trace()).contains("generation is not the group's"));
}

#[test]
fn a_topics_lanes_last_from_its_creation_to_its_deletion() {
    let mut server = Server::new(Limits::default());
    server.set_topic("orders", 0);
    server.join(&mut Client::new(1, "a"));
    for (name, partitions) in
        [("orders", 2), ("unrelated", 5), ("orders", 3), ("orders", 0), ("orders", 1)]
    {
        server.wait(100);
        server.set_topic(name, partitions);
    }
    let analysis = Analysis::new(&server.trace(), GroupId(0));
    let lanes: Vec<Vec<_>> = (analysis.ownership().lanes())
        .map(|(_, _, stretches)| stretches.iter().map(|it| (it.from_ms, it.holder)).collect())
        .collect();
    let (unread, gone) = (Holder::Nobody, Holder::Unwanted);
    let expected = [
        vec![(100, unread), (400, gone), (500, unread)],
        vec![(100, unread), (400, gone)],
        vec![(300, unread), (400, gone)],
    ];
    assert_eq!(lanes, expected);
    for words in ["orders is created with 2 partitions", "orders grows to 3", "orders is deleted"] {
        server.assert_told(words);
    }
}

#[test]
fn a_topic_too_large_for_a_file_is_left_out() {
    let (mut server, _) = with_two_members(Limits::default());
    server.set_topic("orders", 100_001);
    assert_eq!(Analysis::new(&server.trace(), GroupId(0)).ownership().lanes().count(), 4);
}
