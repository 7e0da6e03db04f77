//! A group member that does one thing at a time, when it is told to.

use std::io;

use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::{
    HeartbeatRequest, JoinGroupProtocol, JoinGroupRequest, OffsetCommitRequest,
    OffsetCommitRequestPartition, OffsetCommitRequestTopic, OffsetFetchRequest,
    OffsetFetchRequestTopic, SyncGroupAssignment, SyncGroupRequest,
};
use groupscope_wire::{ApiKey, ErrorCode, Response};

use crate::{Client, ask};

/// The last in which a first join needs no MEMBER_ID_REQUIRED round.
const JOIN_VERSION: i16 = 3;

pub struct Member {
    pub client: Client,
    pub group: String,
    pub topic: String,
    pub id: String,
    pub generation: i32,
    pub session_timeout_ms: i32,
    /// Those to assign to, if this is the leader.
    others: Vec<String>,
}

impl Member {
    pub fn new(client: Client, group: &str, topic: &str) -> Self {
        Self {
            client,
            group: group.to_owned(),
            topic: topic.to_owned(),
            id: String::new(),
            generation: -1,
            session_timeout_ms: 300_000,
            others: Vec::new(),
        }
    }

    /// Forms a group of one.
    pub fn settle_alone(&mut self) {
        self.send_join();
        assert_eq!(self.receive_join(), ErrorCode::NONE);
        assert_eq!(self.sync(), ErrorCode::NONE);
    }

    pub fn send_join(&mut self) {
        let subscription = Subscription { topics: vec![self.topic.clone()], ..Default::default() };
        let metadata = Versioned::new(0, subscription).encode().unwrap();
        let request = JoinGroupRequest {
            group_id: self.group.clone(),
            session_timeout_ms: self.session_timeout_ms,
            rebalance_timeout_ms: 300_000,
            member_id: self.id.clone(),
            protocol_type: "consumer".into(),
            protocols: vec![JoinGroupProtocol {
                name: "range".into(),
                metadata,
                ..Default::default()
            }],
            ..Default::default()
        };
        self.client.send(JOIN_VERSION, request.into()).unwrap();
    }

    pub fn receive_join(&mut self) -> ErrorCode {
        let reply = self.client.receive(ApiKey::JOIN_GROUP, JOIN_VERSION).unwrap();
        let Response::JoinGroup(reply) = reply else { panic!("the wrong reply: {reply:?}") };
        if !reply.error_code.is_error() {
            (self.id, self.generation) = (reply.member_id, reply.generation_id);
            self.others = reply.members.into_iter().map(|member| member.member_id).collect();
            self.others.sort();
        }
        reply.error_code
    }

    /// A leader gives each member one partition, in the order of their ids.
    pub fn sync(&mut self) -> ErrorCode {
        let assign = |(partition, member_id): (i32, &String)| {
            let share = TopicPartitions { topic: self.topic.clone(), partitions: vec![partition] };
            let body = Assignment { assigned_partitions: vec![share], user_data: None };
            let assignment = Versioned::new(0, body).encode().unwrap();
            SyncGroupAssignment { member_id: member_id.clone(), assignment, ..Default::default() }
        };
        let request = SyncGroupRequest {
            group_id: self.group.clone(),
            generation_id: self.generation,
            member_id: self.id.clone(),
            assignments: (0..).zip(&self.others).map(assign).collect(),
            ..Default::default()
        };
        self.client.ask(3, request.into()).unwrap().error()
    }

    pub fn heartbeat_request(&self) -> HeartbeatRequest {
        HeartbeatRequest {
            group_id: self.group.clone(),
            generation_id: self.generation,
            member_id: self.id.clone(),
            ..Default::default()
        }
    }

    pub fn heartbeat(&mut self) -> ErrorCode {
        self.client.ask(4, self.heartbeat_request().into()).unwrap().error()
    }

    /// Commits for partition 0.
    pub fn commit(&mut self, committed_offset: i64) -> io::Result<ErrorCode> {
        let partitions =
            vec![OffsetCommitRequestPartition { committed_offset, ..Default::default() }];
        let name = self.topic.clone();
        let request = OffsetCommitRequest {
            group_id: self.group.clone(),
            generation_id_or_member_epoch: self.generation,
            member_id: self.id.clone(),
            topics: vec![OffsetCommitRequestTopic { name, partitions, ..Default::default() }],
            ..Default::default()
        };
        Ok(self.client.ask(8, request.into())?.error())
    }

    pub fn committed(&mut self) -> i64 {
        let (name, partition_indexes) = (self.topic.clone(), vec![0]);
        let topics =
            Some(vec![OffsetFetchRequestTopic { name, partition_indexes, ..Default::default() }]);
        let request =
            OffsetFetchRequest { group_id: self.group.clone(), topics, ..Default::default() };
        let reply = ask!(self.client, OffsetFetch 7, request).unwrap();
        assert_eq!(reply.error_code, ErrorCode::NONE);
        reply.topics[0].partitions[0].committed_offset
    }
}
