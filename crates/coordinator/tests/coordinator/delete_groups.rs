//! DeleteGroups.

use groupscope_coordinator::{ReplyToken, StoreError};
use groupscope_events::GroupEvent;
use groupscope_wire::messages::DeleteGroupsRequest;

use crate::client::{Client, GROUP, dynamic};
use crate::harness::Broker;

fn delete(broker: &mut Broker, version: i16, groups: &[&str]) -> ReplyToken {
    let groups_names = groups.iter().map(|&id| id.to_owned()).collect();
    broker.send(version, DeleteGroupsRequest { groups_names, ..Default::default() })
}

fn results(broker: &Broker, token: ReplyToken) -> Vec<String> {
    let results = body!(DeleteGroups, broker.reply(token)).results;
    assert!(results.iter().all(|result| result.error_message.is_none()));
    results.iter().map(|result| format!("{} {}", result.group_id, result.error_code.0)).collect()
}

fn with_offsets(groups: &[&'static str]) -> Broker {
    let mut broker = Broker::new();
    for &group in groups {
        assert_eq!(broker.code(9, Client { group, ..dynamic("tool") }.commit(-1, 5)), 0);
    }
    broker
}

#[test]
fn each_group_is_answered_once_and_an_unknown_one_is_69() {
    for version in 0..=3 {
        let mut broker = with_offsets(&["g", ""]);
        let token = delete(&mut broker, version, &["g", "x", "", "g", "x"]);
        assert_eq!(results(&broker, token), ["g 0", "x 69", " 0"]);
        let token = delete(&mut broker, version, &["g", ""]);
        assert_eq!(results(&broker, token), ["g 69", " 69"]);
        let token = delete(&mut broker, version, &[]);
        assert_eq!(results(&broker, token), [""; 0]);
    }
}

#[test]
fn a_group_with_members_is_68_in_every_state() {
    let mut preparing = Broker::new();
    preparing.enter(&mut dynamic("a"));
    let completing = Broker::completing([dynamic("a")]).0;
    let connect = Broker::stable([Client { protocol_type: "connect", ..dynamic("a") }]).0;
    for mut broker in [preparing, completing, Broker::stable([dynamic("a")]).0, connect] {
        assert_eq!(broker.code(2, dynamic("tool").delete_group()), 68);
        assert_eq!(broker.names(), ["a"]);
    }
}

#[test]
fn an_emptied_group_goes_with_its_offsets_and_starts_again_from_generation_1() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.commit(&a, 5);
    broker.leave(&a);
    assert_eq!(broker.code(2, a.delete_group()), 0);
    assert_eq!(broker.take_events().last(), Some(&GroupEvent::Deleted));
    assert_eq!((broker.state().as_str(), broker.offsets()), ("Dead", vec![-1, -1]));
    assert_eq!(broker.compacted(), []);
    broker.gather([dynamic("b")]);
    assert_eq!(broker.generation, 1);
}

#[test]
fn a_pending_id_does_not_save_a_group() {
    let mut broker = Broker::new();
    let a = broker.pending(dynamic("a"));
    assert_eq!((broker.code(2, a.delete_group()), broker.join_code(&a)), (0, 25));
}

#[test]
fn the_reply_waits_for_every_write_and_a_failed_one_keeps_its_group() {
    let mut broker = with_offsets(&["checkout", GROUP]);
    broker.holds_writes = true;
    let token = delete(&mut broker, 2, &["checkout", "x", GROUP]);
    broker.finish_write(Ok(()));
    assert_eq!(broker.error(token), None);
    broker.finish_write(Err(StoreError::Unavailable));
    assert_eq!(results(&broker, token), ["checkout 0", "x 69", "g 15"]);
    assert_eq!(broker.offsets(), [5, -1]);
}

#[test]
fn losing_one_partition_fails_its_groups_alone() {
    let mut broker = with_offsets(&["checkout", GROUP]);
    broker.holds_writes = true;
    let token = delete(&mut broker, 2, &["checkout", GROUP]);
    broker.resign();
    broker.finish_write(Ok(()));
    assert_eq!(results(&broker, token), ["checkout 0", "g 16"]);
}

#[test]
fn a_join_waits_for_its_groups_tombstone_and_starts_a_new_group() {
    let mut broker = with_offsets(&[GROUP]);
    broker.holds_writes = true;
    let tokens = [delete(&mut broker, 2, &[GROUP]), delete(&mut broker, 2, &[GROUP])];
    let join = broker.join(&dynamic("a"));
    for _ in tokens {
        assert_eq!(broker.error(join), None);
        broker.finish_write(Ok(()));
    }
    assert_eq!(tokens.map(|token| broker.error(token)), [Some(0), Some(69)]);
    assert_eq!((broker.error(join), broker.state().as_str()), (Some(79), "Empty"));
}
