//! Replies that wait for the store, failed writes, and loads.

use groupscope_coordinator::{Record, StoreError};

use super::*;
use crate::client::dynamic;

#[test]
fn changes_made_during_a_write_share_the_next_and_every_reply_waits() {
    let mut broker = Broker::with_a(&[]);
    broker.holds_writes = true;
    let tokens = [join("b"), join("c"), join("d"), beat("b", 3)].map(|beat| broker.send(1, beat));
    let errors = |broker: &Broker| tokens.map(|token| broker.error(token));
    assert_eq!((errors(&broker), broker.held_writes.len()), ([None; 4], 1));
    broker.finish_write(Ok(()));
    assert_eq!((errors(&broker), broker.held_writes.len()), ([Some(0), None, None, None], 1));
    broker.resign();
    assert_eq!(errors(&broker), [0, 16, 16, 16].map(Some));
}

#[test]
fn nobody_is_told_what_a_failed_write_held_until_a_later_one_stores_it() {
    let mut broker = Broker::with_a(&[]);
    broker.told(join("b"));
    broker.told(beat("a", 2));
    broker.holds_writes = true;
    let (release, take) = (broker.send(1, holding("a", 2, &[0])), broker.send(1, beat("b", 3)));
    broker.finish_write(Err(StoreError::Unavailable));
    assert_eq!((broker.error(release), broker.error(take)), (Some(15), None));
    broker.finish_write(Ok(()));
    assert_eq!(broker.error(take), Some(0));
    let view = broker.view();
    broker.reload();
    assert_eq!(broker.view(), view);
    assert_eq!(broker.told(holding("a", 2, &[0])), (3, None));
}

#[test]
fn a_load_restarts_the_session_and_the_revocation() {
    let mut broker = Broker::with_a(&[]);
    broker.told(join("b"));
    broker.told(beat("a", 2));
    broker.pass(15_000);
    broker.reload();
    assert_eq!(broker.told(beat("b", 3)), (3, None));
    assert_eq!((broker.jump(), broker.standing("a")), (20_000, None));
}

#[test]
fn a_join_waits_for_a_deletion_and_then_starts_a_new_group() {
    let mut broker = Broker::with_a(&[]);
    broker.told(join("b"));
    broker.holds_writes = true;
    let tokens = [
        broker.send(1, beat("a", -1)),
        broker.send(1, beat("b", -1)),
        broker.send(2, dynamic("tool").delete_group()),
        broker.send(1, join("c")),
    ];
    broker.finish_write(Err(StoreError::Unavailable));
    broker.holds_writes = false;
    broker.finish_write(Ok(()));
    assert_eq!(tokens.map(|token| broker.error(token)), [15, 0, 0, 0].map(Some));
    broker.reload();
    assert_eq!((broker.epochs(), broker.compacted().len()), ((GroupState::Stable, 2, 2), 2));
}

/// The records are written out, so that a change to the stored format fails here.
#[test]
fn stored_records_keep_their_format_and_their_keys() {
    let text = include_str!("../../fixtures/consumer-records.jsonl");
    let records: Vec<Record> = text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let keys: Vec<_> = records.iter().map(|it| serde_json::to_string(&it.key()).unwrap()).collect();
    assert_eq!(keys[0], r#"{"group_id":"g","offset_of":null}"#);
    assert_eq!(keys[1], r#"{"group_id":"g","offset_of":null,"member_id":"a"}"#);
    let mut broker = Broker::new();
    broker.load(records);
    assert_eq!(broker.view(), Broker::with_a_and_b().view());
    assert_eq!(broker.told(beat("b", 3)), (3, None));
    assert_eq!(broker.log.len(), 0);
}
