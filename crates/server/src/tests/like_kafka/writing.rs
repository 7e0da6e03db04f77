//! Produce and InitProducerId.

use groupscope_testkit::records::{Sequence, batch, produce_request, sequenced_batch};
use groupscope_testkit::{Client, ask};
use groupscope_wire::Uuid;
use groupscope_wire::broker::{CreatableTopicConfig, InitProducerIdRequest, ProduceRequest};

use super::{Probe, code};

pub(super) fn ask(probe: &mut Probe) {
    let (topic, id) = probe.create(probe.new_topic("writing"));
    let plain = || produce_request(&topic, 0, batch(&["a", "b"]));
    let by_id = |topic_id| {
        let mut request = plain();
        request.topic_data[0].topic_id = topic_id;
        request
    };
    let mut damaged = batch(&["a"]);
    *damaged.last_mut().unwrap() ^= 1;
    for (question, version, request) in [
        ("produce v3", 3, plain()),
        ("produce v12, acks 1", 12, ProduceRequest { acks: 1, ..plain() }),
        ("produce by id", 13, by_id(id)),
        ("produce to an unknown id", 13, by_id(Uuid([7; 16]))),
        ("produce with acks 2", 9, ProduceRequest { acks: 2, ..plain() }),
        ("produce to an unknown topic", 9, produce_request(&probe.name("none"), 0, batch(&["a"]))),
        ("produce to partition 2 of 2", 9, produce_request(&topic, 2, batch(&["a"]))),
        ("produce to partition -1", 9, produce_request(&topic, -1, batch(&["a"]))),
        (
            "produce to the offsets topic",
            9,
            produce_request("__consumer_offsets", 0, batch(&["a"])),
        ),
        ("produce a damaged batch", 9, produce_request(&topic, 0, damaged)),
        ("produce two batches", 9, produce_request(&topic, 0, batch(&["a"]).repeat(2))),
        ("produce no batch", 9, produce_request(&topic, 0, Vec::new())),
        ("produce over 1 MiB", 9, produce_request(&topic, 0, batch(&[&"x".repeat(1_048_600)]))),
    ] {
        produce(probe, question, version, request);
    }
    without_acks(probe, &topic);
    with_a_topic_limit(probe);
    idempotently(probe, &topic);
}

fn without_acks(probe: &mut Probe, topic: &str) {
    for partition in [0, 2] {
        let mut client = Client::connect(&probe.address, "probe").unwrap();
        let request =
            ProduceRequest { acks: 0, ..produce_request(topic, partition, batch(&["a"])) };
        client.send_broker(9, request.into()).unwrap();
        let next = client.produce(topic, 0, batch(&["b"])).ok().map(|reply| reply.base_offset);
        probe.note(&format!("the next offset after acks 0 to partition {partition}"), next);
    }
}

fn with_a_topic_limit(probe: &mut Probe) {
    let mut limited = probe.new_topic("limited");
    let (name, value) = ("max.message.bytes".into(), Some("200".into()));
    limited.configs.push(CreatableTopicConfig { name, value, ..Default::default() });
    let (topic, _) = probe.create(limited);
    for length in [130, 131] {
        let records = batch(&[&"x".repeat(length)]);
        let question = format!("produce {} bytes where 200 fit", records.len());
        produce(probe, &question, 9, produce_request(&topic, 0, records));
    }
}

fn idempotently(probe: &mut Probe, topic: &str) {
    let mut init = |request| {
        loop {
            let reply =
                ask!(probe.client, broker InitProducerId 4, InitProducerIdRequest::clone(request));
            // Kafka fetches its first block of ids on demand.
            match reply.unwrap() {
                reply if code(reply.error_code) == "COORDINATOR_LOAD_IN_PROGRESS" => {}
                reply => return (code(reply.error_code), reply.producer_id, reply.producer_epoch),
            }
        }
    };
    let blank = InitProducerIdRequest::default();
    let (_, id, epoch) = init(&blank);
    let again = InitProducerIdRequest { producer_id: id, producer_epoch: 0, ..blank.clone() };
    let half = InitProducerIdRequest { producer_id: id, ..blank.clone() };
    let unnamed = InitProducerIdRequest { transactional_id: Some(String::new()), ..blank.clone() };
    let (again, half, unnamed) = (init(&again), init(&half), init(&unnamed));
    probe.note("a new producer's epoch", epoch);
    probe.note("a second id is new, and its epoch", (again.0, again.1 != id, again.2));
    probe.note("a producer id without its epoch", half);
    probe.note("an empty transactional id", unnamed);
    for (question, epoch, sequence) in [
        ("the first batch", 0, 0),
        ("the next batch", 0, 2),
        ("the first batch again", 0, 0),
        ("a batch after a gap", 0, 6),
        ("a new epoch that does not start at 0", 1, 4),
        ("a new epoch", 1, 0),
        ("the old epoch", 0, 4),
    ] {
        let records = sequenced_batch(&["a", "b"], Sequence(id, epoch, sequence));
        produce(probe, question, 9, produce_request(topic, 1, records));
    }
}

fn produce(probe: &mut Probe, question: &str, version: i16, request: ProduceRequest) {
    let reply = ask!(probe.client, broker Produce version, request).unwrap();
    let partition = &reply.responses[0].partition_responses[0];
    probe.note(question, (code(partition.error_code), partition.base_offset));
}
