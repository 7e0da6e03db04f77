//! The same requests go to this server and went to Apache Kafka 4.4, whose answers are in
//! `answers.txt`. To record them again, start one broker with id 1 and run this test with its
//! address in `GROUPSCOPE_RECORD_FROM`.

mod reading;
mod topics;
mod writing;

use std::fmt::{Debug, Write};

use groupscope_testkit::{Client, ask};
use groupscope_wire::broker::{CreatableTopic, CreateTopicsRequest};
use groupscope_wire::{ErrorCode, Uuid};

use super::{Running, eventually};

const ANSWERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/like_kafka/answers.txt");

#[test]
fn records_and_topics_are_answered_as_kafka_answers_them() {
    if let Ok(address) = std::env::var("GROUPSCOPE_RECORD_FROM") {
        std::fs::write(ANSWERS, ask_everything(&address)).unwrap();
    }
    let kafka = std::fs::read_to_string(ANSWERS).unwrap();
    let ours = ask_everything(Running::start().address(1));
    let differences: Vec<_> = kafka.lines().zip(ours.lines()).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty(), "Kafka's answer, then ours: {differences:#?}");
    assert_eq!(kafka.lines().count(), ours.lines().count());
}

fn ask_everything(address: &str) -> String {
    let mut probe = Probe {
        client: Client::connect(address, "probe").unwrap(),
        address: address.to_owned(),
        prefix: format!("probe{}-", fastrand::u32(..)),
        answers: String::new(),
    };
    writing::ask(&mut probe);
    reading::ask(&mut probe);
    topics::ask(&mut probe);
    probe.answers
}

struct Probe {
    client: Client,
    address: String,
    /// Keeps a recording apart from whatever else the broker has.
    prefix: String,
    answers: String,
}

impl Probe {
    fn note(&mut self, question: &str, answer: impl Debug) {
        let answer = format!("{answer:?}").replace(&self.prefix, "");
        writeln!(self.answers, "{question}: {answer}").unwrap();
    }

    fn name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn new_topic(&self, name: &str) -> CreatableTopic {
        let name = self.name(name);
        CreatableTopic { name, num_partitions: 2, replication_factor: 1, ..Default::default() }
    }

    /// Returns once both partitions can be used, which in Kafka takes a moment.
    fn create(&mut self, topic: CreatableTopic) -> (String, Uuid) {
        let name = topic.name.clone();
        let request = CreateTopicsRequest { topics: vec![topic], ..Default::default() };
        let id = ask!(self.client, broker CreateTopics 7, request).unwrap().topics[0].topic_id;
        eventually(|| {
            (0..2).all(|it| self.client.fetch(&name, it, 0).error_code == ErrorCode::NONE)
        });
        (name, id)
    }
}

fn code(error: ErrorCode) -> &'static str {
    error.name().unwrap()
}
