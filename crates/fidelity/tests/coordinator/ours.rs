//! Our coordinator's side, in virtual time, with a log whose writes end at once.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result, ensure};
use groupscope_coordinator::{
    BrokerAddress, BrokerConfig, Cluster, Coordinator, Input, Record, ReplyToken,
};
use groupscope_wire::{RequestFrame, Response};

use crate::kafka::Kafka;
use crate::topics::Topic;

const NODE_ID: i32 = 1;

pub(crate) struct Ours {
    pub(crate) now_ms: u64,
    pub(crate) next_deadline_ms: Option<u64>,
    pub(crate) cluster: Cluster,
    coordinator: Coordinator,
    log: Vec<Record>,
    replies: BTreeMap<ReplyToken, Response>,
    request_count: u64,
}

impl Ours {
    pub(crate) fn like(kafka: &Kafka, config: BrokerConfig) -> Result<Self> {
        let (host, port) = kafka.address.rsplit_once(':').context("an address without a port")?;
        let broker = BrokerAddress { node_id: NODE_ID, host: host.to_owned(), port: port.parse()? };
        let mut cluster = Cluster::new(vec![broker], &config);
        for topic in kafka.topics.all() {
            cluster.set_topic(&topic.name, topic.id, topic.partitions);
        }
        let mut ours = Self {
            now_ms: 0,
            next_deadline_ms: None,
            cluster,
            coordinator: Coordinator::new(NODE_ID, config),
            log: Vec::new(),
            replies: BTreeMap::new(),
            request_count: 0,
        };
        for partition in 0..ours.cluster.offsets_partition_count() {
            ours.handle(Input::Elected { partition })?;
            ours.load(partition)?;
        }
        Ok(ours)
    }

    pub(crate) fn send(&mut self, frame: RequestFrame, entropy: u128) -> Result<ReplyToken> {
        self.request_count += 1;
        let (token, client_host) = (ReplyToken(self.request_count), "/127.0.0.1".to_owned());
        self.handle(Input::Request { token, frame, client_host, entropy })?;
        Ok(token)
    }

    /// `None` deletes the topic.
    pub(crate) fn set_topic(&mut self, name: String, topic: Option<&Topic>) -> Result<()> {
        match topic {
            Some(topic) => self.cluster.set_topic(&name, topic.id, topic.partitions),
            None => {
                self.cluster.remove_topic(&name);
                self.handle(Input::TopicDeleted { topic: name })?;
            }
        }
        Ok(())
    }

    pub(crate) fn take_reply(&mut self, token: ReplyToken) -> Option<Response> {
        self.replies.remove(&token)
    }

    pub(crate) fn advance_to(&mut self, now_ms: u64) -> Result<()> {
        self.now_ms = now_ms;
        self.handle(Input::Timer)
    }

    pub(crate) fn load(&mut self, partition: i32) -> Result<()> {
        self.handle(Input::Loaded { partition, records: self.log.clone() })
    }

    /// Goes on to whatever follows in the same instant.
    pub(crate) fn handle(&mut self, input: Input) -> Result<()> {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            let effects = self.coordinator.handle(self.now_ms, &self.cluster, input);
            for reply in effects.replies {
                ensure!(self.replies.insert(reply.token, reply.body).is_none(), "a second reply");
            }
            for write in effects.writes {
                self.log.extend(write.records);
                inputs.push_back(Input::Stored(write.id));
            }
            self.next_deadline_ms = effects.next_deadline_ms;
            if inputs.is_empty() && self.next_deadline_ms.is_some_and(|due| due <= self.now_ms) {
                inputs.push_back(Input::Timer);
            }
        }
        Ok(())
    }
}
