//! Each stated limit, at the limit and one past it.

use groupscope_store::{Store, TestDisk, Topic};
use groupscope_wire::ErrorCode;

use crate::support::*;

fn refusal(store: &Store, topic: Topic) -> String {
    let foreseen = store.check_new_topic(&topic).unwrap_err();
    assert_eq!(wait(|done| store.create_topic(topic, done)), Err(foreseen.clone()));
    foreseen.to_string()
}

#[test]
fn partitions_are_limited_in_a_topic_and_in_all() {
    for store in both_kinds() {
        let too_wide = r#"37 INVALID_PARTITIONS: Topic "topic-1" cannot have 10001 partitions: the limit is 10000."#;
        assert_eq!(refusal(&store, topic(1, 10_001)), too_wide);
        for number in 1..=11 {
            create(&store, number, if number <= 9 { 10_000 } else { 5_000 });
        }
        let too_many = r#"44 POLICY_VIOLATION: Topic "topic-12" would pass the limit of 100000 partitions in all."#;
        assert_eq!(refusal(&store, topic(12, 1)), too_many);

        let id = topic(11, 1).id;
        assert_eq!(code(store.check_growth(id, i32::MAX)), ErrorCode::INVALID_PARTITIONS);
        assert_eq!(
            code(wait(|done| store.grow_topic(id, 5_001, done))),
            ErrorCode::POLICY_VIOLATION
        );
        wait(|done| store.delete_topic(topic(10, 1).id, done)).unwrap();
        wait(|done| store.grow_topic(id, 10_000, done)).unwrap();
    }
}

#[test]
fn topics_and_their_settings_are_limited() {
    let store = Store::in_memory(0);
    let with_settings = |bytes: usize| Topic {
        configs: [("k".to_owned(), "v".repeat(bytes - 1))].into(),
        ..topic(0, 1)
    };
    assert!(refusal(&store, with_settings(16_385)).starts_with("40 INVALID_CONFIG"));
    wait(|done| store.create_topic(with_settings(16_384), done)).unwrap();
    assert!(
        refusal(&store, Topic { name: "other".to_owned(), ..topic(0, 1) })
            .starts_with("36 TOPIC_ALREADY_EXISTS")
    );
    for number in 1..10_000 {
        create(&store, number, 1);
    }
    assert!(refusal(&store, topic(10_000, 1)).ends_with("would pass the limit of 10000 topics."));
}

#[test]
fn a_batch_larger_than_the_memory_cap_is_refused_and_drops_nothing() {
    let fits = plain(&[0; 100]);
    let store = Store::in_memory(fits.len() as u64 + 128);
    let partition = create(&store, 1, 1);
    append(&store, partition, &fits).unwrap();
    assert_eq!(code(append(&store, partition, &plain(&[0; 101]))), ErrorCode::MESSAGE_TOO_LARGE);
    assert_eq!(
        (read_all(&store, partition), store.has_dropped_records()),
        (placed(&fits, 0), false)
    );
}

#[test]
fn the_idlest_producer_is_forgotten_past_the_limit() {
    let store = Store::in_memory(1 << 20);
    let partition = create(&store, 1, 1);
    let send = |id, sequence| {
        append(&store, partition, &batch((id, 0, sequence), &[0], b"")).unwrap().base_offset
    };
    for id in 0..100_000 {
        send(id, 0);
    }
    assert_eq!([send(0, 0), send(0, 1), send(100_000, 0)], [0, 100_000, 100_001]);
    assert_eq!([send(0, 1), send(2, 0)], [100_000, 2], "these are still known");
    assert_eq!(send(1, 0), 100_002, "this one is not");
}

#[test]
fn a_deleted_topic_takes_its_producers_with_it() {
    let disk = TestDisk::new();
    let on_disk = || Store::on_test_disk(&disk).unwrap();
    let fill_and_delete = |store: &Store| {
        let partition = create(store, 1, 1);
        append(store, partition, &batch((9, 0, 0), &[0], b"value")).unwrap();
        assert_eq!(store.bounds(partition).unwrap().end, 1, "the batch was taken for a retry");
        wait(|done| store.delete_topic(partition.topic, done)).unwrap();
    };
    for store in [Store::in_memory(1000), on_disk()] {
        fill_and_delete(&store);
        fill_and_delete(&store);
    }
    fill_and_delete(&on_disk());
}

#[test]
fn a_later_store_does_not_repeat_an_earlier_ones_producer_ids() {
    let first_id = || {
        let id = wait(|done| Store::in_memory(0).new_producer_id(done)).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        id
    };
    assert!(first_id() + 1000 < first_id());
}
