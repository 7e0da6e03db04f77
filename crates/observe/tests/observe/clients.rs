//! Telling real clients apart, and naming them.

use groupscope_observe::{Limits, Sight};
use groupscope_trace::{Analysis, Fate, GroupId, Step};
use groupscope_wire::messages::*;
use groupscope_wire::{ApiKey, Request};

use crate::server::{Client, GROUP, Server, with_two_members};

fn names_of(clients: &mut [Client]) -> Vec<String> {
    let mut server = Server::new(Limits::default());
    server.rebalance(clients);
    let name =
        |client: &Client| server.recorder.name_of(GROUP, &client.member_id).unwrap().to_owned();
    let names: Vec<String> = clients.iter().map(name).collect();
    assert_eq!(names, server.names());
    assert!(!server.last_report().contains(char::is_control));
    names
}

fn senders(server: &Server, api: ApiKey) -> Vec<String> {
    let trace = server.trace();
    let sent = trace
        .steps
        .iter()
        .filter_map(Step::message)
        .filter(|it| it.api == api && it.request.is_none());
    sent.map(|it| trace.name(it.client).to_owned()).collect()
}

fn lookup() -> Request {
    FindCoordinatorRequest { coordinator_keys: vec![GROUP.to_owned()], ..Default::default() }.into()
}

fn fetch_offsets() -> Request {
    let groups = vec![OffsetFetchRequestGroup { group_id: GROUP.to_owned(), ..Default::default() }];
    OffsetFetchRequest { groups, ..Default::default() }.into()
}

#[test]
fn names_are_short_distinct_and_printable() {
    let streams = "wordcount-1f0c9f0e-51a3-4a57-9a49-0d6f4c1b7e11-StreamThread-2-consumer";
    let ids = [
        "rdkafka",
        "rdkafka#2",
        "rdkafka",
        "consumer-checkout-1",
        "",
        streams,
        "\x1b[2J\u{202e}\u{f0000}\n<b>é",
    ];
    let mut clients: Vec<Client> = (1..).zip(ids).map(|(at, id)| Client::new(at, id)).collect();
    clients.push(Client { instance_id: Some("pod-0".to_owned()), ..Client::new(9, "rdkafka") });
    let expected = [
        "rdkafka",
        "rdkafka#2",
        "rdkafka#3",
        "consumer-1",
        "client",
        "wordcoun…read-2-consumer",
        "�[2J���<b>é",
        "pod-0",
    ];
    assert_eq!(names_of(&mut clients), expected);
}

#[test]
fn the_longest_client_ids_still_give_distinct_names() {
    let mut clients = ["x", "y"].map(|middle| format!("{0}{middle}{0}", "é".repeat(8000)));
    let mut clients: Vec<Client> =
        (1..).zip(&mut clients).map(|(at, id)| Client::new(at, id)).collect();
    let names = names_of(&mut clients);
    assert_eq!((names[0].chars().count(), &names[1]), (24, &format!("{}#2", names[0])));
}

#[test]
fn a_member_may_use_several_connections() {
    let mut server = Server::new(Limits::default());
    let mut joiners = [Client::new(1, "kgo"), Client::new(2, "kgo")];
    server.rebalance(&mut joiners);
    let others = joiners.clone().map(|it| Client { connection: it.connection + 10, ..it });
    for other in others.iter().rev() {
        server.send(other, fetch_offsets());
    }
    for other in &others {
        server.send(other, other.heartbeat());
    }
    assert_eq!(senders(&server, ApiKey::OFFSET_FETCH), ["kgo", "kgo#2"]);
    server.see(Sight::Closed { connection: 1 });
    assert_eq!(server.cards(), ["kgo reading orders 0, 2", "kgo#2 reading orders 1, 3"]);
    server.see(Sight::Closed { connection: 11 });
    assert_eq!(server.cards()[0], "kgo disconnected orders 0, 2");
    assert_eq!(Analysis::new(&server.trace(), GroupId(0)).latest().unread()["orders"], [0, 2]);
    server.send(&Client { connection: 21, ..others[0].clone() }, others[0].heartbeat());
    assert_eq!(server.cards()[0], "kgo reading orders 0, 2");
}

#[test]
fn a_connection_may_carry_several_members() {
    let mut server = Server::new(Limits::default());
    let mut clients = [Client::new(1, "sarama"), Client::new(2, "sarama")];
    server.rebalance(&mut clients);
    clients[1].connection = 1;
    for client in clients.iter().rev() {
        server.send(client, client.heartbeat());
    }
    server.send(&clients[0], MetadataRequest::default().into());
    assert_eq!(senders(&server, ApiKey::HEARTBEAT), ["sarama#2", "sarama"]);
    server.send(&clients[0], clients[0].commit());
    assert_eq!(senders(&server, ApiKey::METADATA), [""; 0]);

    // A third joins on the same connection, and another group's member does too.
    server.send(&clients[0], Client::new(1, "sarama").join());
    server.rebalance(&mut [Client { group: "audit".to_owned(), ..Client::new(1, "sarama") }]);
    assert_eq!(server.names(), ["sarama", "sarama#2", "sarama#3"]);
    assert_eq!(server.recorder.saved("audit", server.now_ms).unwrap().trace.clients.len(), 1);
}

#[test]
fn a_lookup_on_another_connection_is_attributed_only_if_it_can_be_nobody_elses() {
    let mut server = Server::new(Limits::default());
    let hello = ApiVersionsRequest {
        client_software_name: "librdkafka".to_owned(),
        client_software_version: "2.16.2".to_owned(),
        ..Default::default()
    };
    server.send(&Client::new(1, "one"), hello.into());
    for (connection, client_id) in [(11, "one"), (12, "twin"), (13, "twin")] {
        server.send(&Client::new(connection, client_id), lookup());
    }
    assert_eq!(server.recorder.groups(), [""; 0]);
    server.rebalance(&mut [Client::new(1, "one"), Client::new(2, "twin"), Client::new(3, "twin")]);
    assert_eq!(senders(&server, ApiKey::FIND_COORDINATOR), ["one"]);
    server.assert_told("one runs librdkafka 2.16.2, and is interested in orders.");
}

#[test]
fn a_killed_member_is_disconnected_until_its_session_expires() {
    let (mut server, [a, _]) = with_two_members(Limits::default());
    server.see(Sight::Closed { connection: 2 });
    server.wait(6000);
    server.send(&a, a.heartbeat());
    assert_eq!(server.cards(), ["a reading orders 0, 2", "b disconnected orders 1, 3"]);
    server.wait(4000);
    server.rebalance(&mut [a.clone()]);
    assert_eq!(server.cards(), ["a reading orders 0–3", "b stopped nothing"]);
    let text = "1 member (a) settled on range in 0 s. The rebalance began because b's session expired. It waited for a.";
    assert_eq!(server.last_report(), text);

    server.join(&mut Client::new(3, "b"));
    assert_eq!(server.cards()[1..], ["b joining nothing"]);
}

#[test]
fn a_reply_to_a_closed_connection_is_dropped_and_changes_nothing() {
    let mut server = Server::new(Limits::default());
    server.join(&mut Client::new(1, "a"));
    server.see(Sight::Closed { connection: 1 });
    server.wait(3000);
    let trace = server.trace();
    let last = trace.steps.last().unwrap();
    assert_eq!((last.message().unwrap().fate, last.changes.len()), (Fate::Dropped, 0));
}

#[test]
fn a_fenced_process_does_not_disturb_its_successor() {
    let mut server = Server::new(Limits::default());
    let mut old = [Client { instance_id: Some("pod".to_owned()), ..Client::new(1, "app") }];
    let mut new = [Client { connection: 2, ..old[0].clone() }];
    server.rebalance(&mut old);
    server.rebalance(&mut new);
    assert!(server.send(&old[0], old[0].heartbeat()).unwrap().error().is_error());
    server.see(Sight::Closed { connection: 1 });
    assert_eq!(server.cards(), ["pod reading orders 0–3"]);
}

#[test]
fn another_protocol_type_is_shown_without_partitions() {
    let mut server = Server::new(Limits::default());
    server.rebalance(&mut [Client { protocol_type: "connect", ..Client::new(1, "worker") }]);
    assert_eq!(server.cards(), ["worker active nothing"]);
    let analysis = Analysis::new(&server.trace(), GroupId(0));
    assert_eq!((analysis.settled_steps().len(), analysis.ownership().lanes().count()), (1, 0));
    server.assert_told("worker gets 38 bytes.");
}

#[test]
fn tools_are_clients_and_not_consumers() {
    let (mut server, [_, b]) = with_two_members(Limits::default());
    let groups = ["nobody-knows", GROUP].map(str::to_owned).to_vec();
    let describe = DescribeGroupsRequest { groups, ..Default::default() };
    for connection in [7, 8] {
        server.send(&Client::new(connection, "admin"), describe.clone().into());
    }
    server.send(&Client::new(8, "admin"), fetch_offsets());
    assert_eq!(server.recorder.groups(), [GROUP]);
    assert!(
        server
            .trace()
            .steps
            .iter()
            .filter_map(Step::message)
            .all(|it| it.api != ApiKey::DESCRIBE_GROUPS || !it.error.is_error())
    );

    server.send(&Client::new(8, "admin"), b.leave(Some("member was removed by an admin")));
    assert_eq!(server.names(), ["a", "b", "admin"]);
    assert_eq!(senders(&server, ApiKey::LEAVE_GROUP), ["admin"]);
    assert_eq!(server.cards(), ["a reading orders 0, 2", "b reading orders 1, 3"]);
    let analysis = Analysis::new(&server.trace(), GroupId(0));
    assert_eq!(analysis.open_rebalance().unwrap().cause.describe("b"), "b was evicted");
}

#[test]
fn a_group_that_only_holds_offsets_is_recorded_until_it_is_deleted() {
    let (mut server, tool) = (Server::new(Limits::default()), Client::new(1, "admin"));
    server.send(&tool, tool.commit());
    server.send(
        &tool,
        OffsetDeleteRequest { group_id: GROUP.to_owned(), ..Default::default() }.into(),
    );
    server.send(
        &tool,
        DeleteGroupsRequest { groups_names: vec![GROUP.to_owned()], ..Default::default() }.into(),
    );
    assert_eq!((server.names(), server.cards()), (vec!["admin".to_owned()], Vec::new()));
    for words in
        ["admin commits offsets for 1 partition", "The offsets are gone.", "The group is gone"]
    {
        server.assert_told(words);
    }
    assert_eq!(Analysis::new(&server.trace(), GroupId(0)).latest().state.unwrap().name(), "Dead");
}

#[test]
fn a_loaded_group_has_its_members_and_their_partitions() {
    let (server, mut clients) = with_two_members(Limits::default());
    let mut server = server.restart(true);
    let mut cards = server.cards();
    cards.sort();
    assert_eq!(cards, ["a reading orders 0, 2", "b reading orders 1, 3"]);
    server.send(&clients[1], clients[1].leave(None));
    server.rebalance(&mut clients[..1]);
    assert!(server.cards().contains(&"a reading orders 0–3".to_owned()));
    assert!(server.last_report().contains("because b left"), "{}", server.last_report());
    assert_eq!(server.names().len(), 2);
}

#[test]
fn without_the_stored_assignments_a_loaded_member_shows_none_until_it_rebalances() {
    let (server, mut clients) = with_two_members(Limits::default());
    let mut server = server.restart(false);
    server.send(&clients[0], clients[0].heartbeat());
    assert!(server.cards().contains(&"a active nothing".to_owned()));
    server.rebalance(&mut clients);
    assert!(server.cards().contains(&"a reading orders 0, 2".to_owned()));
}

#[test]
fn a_member_of_a_group_that_the_server_has_lost_keeps_its_name_as_it_joins_afresh() {
    let (_, [mut a, _]) = with_two_members(Limits::default());
    let mut server = Server::new(Limits::default());
    server.send(&a, a.heartbeat());
    assert_eq!(server.cards(), ["a outside nothing"]);
    a.member_id.clear();
    server.rebalance(&mut [a]);
    assert_eq!(server.cards(), ["a reading orders 0–3"]);
}
