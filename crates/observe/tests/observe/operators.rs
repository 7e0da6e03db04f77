//! What is done to a group from outside.

use groupscope_coordinator::Input;
use groupscope_observe::{Limits, Sight, Surroundings};
use groupscope_trace::{Analysis, Cause, Fate, GroupId, Holder};
use groupscope_wire::messages::MetadataRequest;
use groupscope_wire::{ApiKey, ErrorCode};

use crate::server::{Client, GROUP, Server, with_two_members};

#[test]
fn an_evicted_member_keeps_its_partitions_until_it_is_told() {
    let (mut server, [a, mut b]) = with_two_members(Limits::default());
    let evict = Input::Evict { group: GROUP.to_owned(), member_id: b.member_id.clone() };
    server.drive(Sight::Evicted { group: GROUP, member_id: &b.member_id }, evict);
    server.wait(1500);
    server.rebalance(&mut [a]);
    let text = "1 member (a) settled on range in 1.5 s. The rebalance began because b was evicted. It waited for a.";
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
    let text = "2 members (a and b) settled on range in 0 s. The rebalance began because an operator forced it. It waited for b.";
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
    server.hold(&a, a.heartbeat(), 250);
    server.wait(250);
    server.fail(&a, a.heartbeat(), ErrorCode::ILLEGAL_GENERATION);
    server.assert_told("A fault fails a's request: The server was told to fail it with");
    server.assert_told("The injected fault refuses with");
    assert!(!crate::simulated::story(&server.trace()).contains("generation is not the group's"));
}

#[test]
fn a_delay_shows_from_when_its_request_came() {
    let (mut server, [a, b]) = with_two_members(Limits::default());
    let came_ms = server.trace().end_ms;
    server.hold(&b, b.heartbeat(), 12_000);
    server.assert_told("A fault holds b's request for 12 s");
    for _ in 0..4 {
        server.wait(3000);
        server.send(&a, a.heartbeat());
    }
    assert_eq!(server.cards()[1], "b outside nothing");
    server.send(&b, b.heartbeat());
    let trace = server.trace();
    let beats = trace.steps.iter().filter_map(|step| {
        let sent = step.message().filter(|it| it.api == ApiKey::HEARTBEAT && it.client.0 == 1)?;
        Some((step.at_ms - came_ms, sent.sent_ms - came_ms, sent.fate))
    });
    let expected =
        [(0, 0, Fate::Held), (12_000, 0, Fate::Delivered), (12_000, 12_000, Fate::Delivered)];
    assert_eq!(beats.collect::<Vec<_>>(), expected);
    server.assert_told("It was sent 12 s ago. The injected fault has held it until now.");
}

#[test]
fn a_held_join_is_one_clients_whether_or_not_it_waits() {
    let (mut server, _) = with_two_members(Limits::default());
    let (mut patient, hasty) = (Client::new(3, "c"), Client::new(4, "c"));
    server.hold(&patient, patient.join(), 500);
    server.hold(&hasty, hasty.join(), 9000);
    server.wait(500);
    server.see(Sight::Closed { connection: hasty.connection });
    server.join(&mut patient);
    assert_eq!(server.cards()[2..], ["c joining nothing", "c#2 stopped nothing"]);
    server.assert_told("A fault holds c#2's request for 9 s");
}

#[test]
fn a_held_join_keeps_its_cause() {
    let (mut server, mut clients) = with_two_members(Limits::default());
    clients[0].topic = "other";
    server.hold(&clients[0], clients[0].join(), 500);
    server.wait(500);
    server.rebalance(&mut clients);
    assert_eq!(server.reports.last().unwrap().cause, Cause::SubscriptionChanged);
}

#[test]
fn growth_is_the_cause_only_of_a_join_that_follows_word_of_it() {
    let (mut server, mut clients) = with_two_members(Limits::default());
    let mut cause = |asks_before: bool, partitions: i32, asks_after: bool| {
        let leader = clients[0].clone();
        let ask = |server: &mut Server, asks: bool| {
            let every_topic = MetadataRequest { topics: None, ..Default::default() };
            asks.then(|| server.send(&leader, every_topic.into()));
        };
        ask(&mut server, asks_before);
        server.set_topic("orders", partitions);
        ask(&mut server, asks_after);
        server.rebalance(&mut clients);
        server.reports.last().unwrap().cause
    };
    assert_eq!(cause(true, 5, false), Cause::MemberRejoined);
    assert_eq!(cause(false, 6, true), Cause::PartitionsChanged);
    assert_eq!(cause(true, 6, true), Cause::MemberRejoined);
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
