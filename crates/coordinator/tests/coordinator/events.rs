//! Events come in causal order and name their causes.

use groupscope_events::GroupEvent::{self, *};
use groupscope_events::{Removal, Trigger};

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

fn started(trigger: Trigger, client: &Client) -> GroupEvent {
    let client_reason = client.reason.map(str::to_owned);
    RebalanceStarted { trigger, member_id: Some(client.id.clone()), client_reason }
}

#[test]
fn a_first_member_is_reported_from_creation_to_stable() {
    let (mut broker, [a]) = Broker::stable([Client { reason: Some("starting"), ..dynamic("a") }]);
    let id = || a.id.clone();
    let expected = [
        Created,
        MemberIdIssued { member_id: id() },
        MemberAdded { member_id: id(), instance_id: None },
        JoinParked { member_id: id() },
        started(Trigger::MemberAdded, &a),
        JoinDeadlineSet { until_ms: 3_000, initial_delay: true },
        JoinCompleted {
            generation: 1,
            protocol: Some("range".to_owned()),
            leader: Some(id()),
            members: vec![id()],
            votes: vec![("range".to_owned(), 1)],
        },
        SyncParked { member_id: id() },
        Stabilized { generation: 1 },
    ];
    assert_eq!(broker.take_events(), expected);
    broker.heartbeat(&a);
    assert_eq!(broker.take_events(), []);
}

#[test]
fn a_leave_is_reported_before_its_rebalance_which_carries_the_reason() {
    let b = Client { reason: Some("closing"), ..dynamic("b") };
    let (mut broker, [_, b]) = Broker::stable([dynamic("a"), b]);
    broker.take_events();
    broker.leave(&b);
    let expected = [
        MemberRemoved { member_id: b.id.clone(), why: Removal::Left },
        started(Trigger::MemberRemoved(Removal::Left), &b),
        JoinDeadlineSet { until_ms: broker.now_ms + 20_000, initial_delay: false },
    ];
    assert_eq!(broker.take_events(), expected);
}

#[test]
fn each_kind_of_rejoin_names_its_trigger() {
    let (stable, [a, b]) = Broker::stable([
        dynamic("a").offering(&["range", "sticky"]),
        fixed("b").offering(&["range", "sticky"]),
    ]);
    for (client, trigger) in [
        (a.clone(), Trigger::LeaderRejoined),
        (a.offering(&["range"]), Trigger::ProtocolsChanged),
        (b.offering(&["range"]), Trigger::ProtocolsChanged),
        (b.restarted().offering(&["sticky"]), Trigger::StaticMemberReplaced),
    ] {
        let mut broker = stable.clone();
        broker.join(&client);
        let last = broker.take_events().into_iter().rev().nth(1);
        assert!(
            matches!(last, Some(RebalanceStarted { trigger: t, .. }) if t == trigger),
            "{last:?}"
        );
    }
}

#[test]
fn each_timeout_names_itself_as_the_reason_for_a_removal() {
    let removal = |mut broker: Broker| {
        broker.jump();
        broker.take_events().into_iter().find_map(|event| match event {
            MemberRemoved { why, .. } => Some(why),
            _ => None,
        })
    };
    assert_eq!(removal(Broker::completing([dynamic("a")]).0), Some(Removal::MissedSync));
    let (mut broker, _) = Broker::stable([dynamic("a")]);
    assert_eq!(removal(broker.clone()), Some(Removal::SessionExpired));
    broker.enter(&mut dynamic("b"));
    assert_eq!(removal(broker), Some(Removal::MissedJoin));
}
