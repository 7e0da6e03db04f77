//! Fetch, ListOffsets, OffsetForLeaderEpoch and DeleteRecords.

use groupscope_testkit::ask;
use groupscope_testkit::records::{FIRST_TIMESTAMP, batch, fetch_request, values};
use groupscope_wire::Uuid;
use groupscope_wire::broker::*;

use super::{Probe, code};

pub(super) fn ask(probe: &mut Probe) {
    let mut kept = probe.new_topic("reading");
    let (name, value) = ("retention.ms".into(), Some("-1".into()));
    kept.configs.push(CreatableTopicConfig { name, value, ..Default::default() });
    let (topic, id) = probe.create(kept);
    for (partition, records) in [(0, &["a", "b", "c"][..]), (0, &["d", "e"]), (1, &["z"])] {
        probe.client.produce(&topic, partition, batch(records)).unwrap();
    }
    fetches(probe, &topic, id);
    offsets(probe, &topic);
    epochs(probe, &topic);
    for before in [9, -2, 1, 0, 4, -1] {
        let wanted = DeleteRecordsPartition { offset: before, ..Default::default() };
        let (name, partitions) = (topic.clone(), vec![wanted]);
        let topics = vec![DeleteRecordsTopic { name, partitions, ..Default::default() }];
        let request = DeleteRecordsRequest { topics, timeout_ms: 30_000, ..Default::default() };
        let reply = ask!(probe.client, broker DeleteRecords 2, request).unwrap();
        let result = &reply.topics[0].partitions[0];
        probe.note(
            &format!("delete before {before}"),
            (code(result.error_code), result.low_watermark),
        );
        fetch(probe, "then fetch from 1", 12, fetch_request(&topic, 0, 1));
        list(probe, &topic, 7, &[(0, -2)]);
        list(probe, &topic, 7, &[(0, 0)]);
    }
}

fn fetches(probe: &mut Probe, topic: &str, id: Uuid) {
    for offset in [0, 1, 3, 5, 6, -1] {
        fetch(probe, &format!("fetch from {offset}"), 12, fetch_request(topic, 0, offset));
    }
    let all = || fetch_request(topic, 0, 0);
    let changed = |change: &dyn Fn(&mut FetchTopic)| {
        let mut request = all();
        change(&mut request.topics[0]);
        request
    };
    let both = changed(&|it| {
        it.partitions.push(FetchPartition { partition: 1, ..it.partitions[0].clone() })
    });
    for (question, version, request) in [
        ("fetch v4", 4, all()),
        ("fetch by id", 18, changed(&|it| it.topic_id = id)),
        ("fetch an unknown id", 13, changed(&|it| it.topic_id = Uuid([7; 16]))),
        ("fetch an unknown topic", 12, fetch_request(&probe.name("none"), 0, 0)),
        ("fetch partition 2 of 2", 12, fetch_request(topic, 2, 0)),
        ("fetch committed records", 12, FetchRequest { isolation_level: 1, ..all() }),
        ("fetch at epoch 0", 12, changed(&|it| it.partitions[0].current_leader_epoch = 0)),
        ("fetch at epoch 1", 12, changed(&|it| it.partitions[0].current_leader_epoch = 1)),
        (
            "fetch 1 byte of the partition",
            12,
            changed(&|it| it.partitions[0].partition_max_bytes = 1),
        ),
        (
            "fetch a partition twice",
            12,
            changed(&|it| {
                it.partitions.push(FetchPartition { fetch_offset: 3, ..it.partitions[0].clone() })
            }),
        ),
        ("fetch two partitions", 12, both.clone()),
        ("fetch 1 byte of two partitions", 12, FetchRequest { max_bytes: 1, ..both }),
        ("wait in vain for more", 12, FetchRequest { min_bytes: 9999, max_wait_ms: 30, ..all() }),
        ("fetch nothing", 12, FetchRequest { topics: Vec::new(), max_wait_ms: i32::MAX, ..all() }),
        (
            "fetch in an unknown session",
            12,
            FetchRequest { session_id: 5, session_epoch: 1, ..all() },
        ),
        ("close an unknown session", 12, FetchRequest { session_id: 5, ..all() }),
    ] {
        fetch(probe, question, version, request);
    }
}

fn offsets(probe: &mut Probe, topic: &str) {
    for timestamp in [-1, -2, -3, -4, -5, -7, 0, FIRST_TIMESTAMP + 1, FIRST_TIMESTAMP + 2001] {
        for version in [1, 10] {
            list(probe, topic, version, &[(0, timestamp)]);
        }
    }
    list(probe, topic, 7, &[(2, -1), (1, -1)]);
    list(probe, topic, 7, &[(0, -1), (0, -2)]);
}

fn epochs(probe: &mut Probe, topic: &str) {
    for (partition, current_leader_epoch, leader_epoch) in
        [(0, -1, 0), (0, 0, 0), (0, 1, 0), (0, -1, 1), (0, -1, -1), (2, -1, 0)]
    {
        let wanted = OffsetForLeaderPartition {
            partition,
            current_leader_epoch,
            leader_epoch,
            ..Default::default()
        };
        let (topic, partitions) = (topic.to_owned(), vec![wanted]);
        let topics = vec![OffsetForLeaderTopic { topic, partitions, ..Default::default() }];
        let request = OffsetForLeaderEpochRequest { topics, replica_id: -1, ..Default::default() };
        let reply = ask!(probe.client, broker OffsetForLeaderEpoch 4, request).unwrap();
        let end = &reply.topics[0].partitions[0];
        probe.note(
            &format!("the end of epoch {leader_epoch} of partition {partition}, at {current_leader_epoch}"),
            (code(end.error_code), end.leader_epoch, end.end_offset),
        );
    }
}

fn fetch(probe: &mut Probe, question: &str, version: i16, request: FetchRequest) {
    let reply = ask!(probe.client, broker Fetch version, request).unwrap();
    let partitions = reply.responses.iter().flat_map(|topic| &topic.partitions).map(|it| {
        let offsets = (it.log_start_offset, it.last_stable_offset, it.high_watermark);
        let records: String = values(it).iter().map(|(at, value)| format!("{at}{value}")).collect();
        (code(it.error_code), offsets, it.aborted_transactions.clone(), records)
    });
    probe.note(question, (code(reply.error_code), partitions.collect::<Vec<_>>()));
}

fn list(probe: &mut Probe, topic: &str, version: i16, wanted: &[(i32, i64)]) {
    let partition = |&(partition_index, timestamp)| ListOffsetsPartition {
        partition_index,
        timestamp,
        ..Default::default()
    };
    let (name, partitions) = (topic.to_owned(), wanted.iter().map(partition).collect());
    let topics = vec![ListOffsetsTopic { name, partitions, ..Default::default() }];
    let request =
        ListOffsetsRequest { replica_id: -1, topics, timeout_ms: 30_000, ..Default::default() };
    let reply = ask!(probe.client, broker ListOffsets version, request).unwrap();
    let mut found: Vec<_> = (reply.topics[0].partitions.iter())
        .map(|it| {
            (it.partition_index, code(it.error_code), it.offset, it.timestamp, it.leader_epoch)
        })
        .collect();
    found.sort_unstable();
    found.dedup();
    probe.note(&format!("list offsets v{version} {wanted:?}"), found);
}
