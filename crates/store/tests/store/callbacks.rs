//! The order of callbacks, and closing.

use std::sync::mpsc;

use groupscope_store::{Store, TestDisk};
use groupscope_wire::ErrorCode;

use crate::support::*;

#[test]
fn callbacks_come_in_the_order_of_the_writes_and_see_them() {
    for store in both_kinds() {
        let (partition, (sender, offsets)) = (create(&store, 1, 1), mpsc::channel());
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..100 {
                        let (reader, sender) = (store.clone(), sender.clone());
                        store.append(partition, checked(&plain(b"value")), move |appended| {
                            let offset = appended.unwrap().base_offset;
                            sender
                                .send((
                                    offset,
                                    reader.read(partition, offset, 0, true).unwrap().bytes,
                                ))
                                .unwrap();
                        });
                    }
                });
            }
        });
        for offset in 0..400 {
            assert_eq!(
                offsets.recv_timeout(PATIENCE).unwrap(),
                (offset, placed(&plain(b"value"), offset))
            );
        }
    }
}

#[test]
fn a_load_sees_the_writes_before_it_and_none_after() {
    let store = Store::on_test_disk(&TestDisk::new()).unwrap();
    let hold = hold_writer(&store);
    store.write_group_records(vec![commit("a", 0, Some(1))], drop);
    let loaded = begin(|done| store.load_group_records(done));
    store.write_group_records(vec![commit("a", 0, Some(2))], drop);
    drop(hold);
    assert_eq!(loaded.recv_timeout(PATIENCE).unwrap().unwrap(), [commit("a", 0, Some(1))]);
}

#[test]
fn a_callback_may_panic_write_or_close() {
    for store in both_kinds() {
        store.new_producer_id(|_| panic!("a fault in the caller"));
        let inner = store.clone();
        let nested = wait(|done| {
            store.new_producer_id(move |_| {
                inner.create_topic(topic(1, 1), done);
                inner.close();
            });
        });
        assert_eq!(nested, Ok(()));
        store.close();
        assert_eq!(code(wait(|done| store.new_producer_id(done))), ErrorCode::KAFKA_STORAGE_ERROR);
        assert_eq!(
            code(wait(|done| store.load_group_records(done))),
            ErrorCode::KAFKA_STORAGE_ERROR
        );
    }
}

#[test]
fn closing_or_dropping_finishes_the_queue_and_releases_the_directory() {
    let dir = tempfile::tempdir().unwrap();
    let fill = |store: &Store| {
        (0..50).for_each(|_| store.append(partition(1, 0), checked(&plain(b"value")), drop))
    };
    let closed = Store::open(dir.path()).unwrap();
    let partition = create(&closed, 1, 1);
    fill(&closed);
    closed.close();
    assert_eq!(code(closed.read(partition, 0, 0, true)), ErrorCode::KAFKA_STORAGE_ERROR);
    fill(&Store::open(dir.path()).unwrap());
    assert_eq!(Store::open(dir.path()).unwrap().bounds(partition).unwrap().end, 100);
}
