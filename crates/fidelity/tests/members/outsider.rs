//! Everyone else in a story, on a direct connection: administrator, producer and second member.

use std::thread;
use std::time::Duration;

use groupscope_fidelity::variable;
use groupscope_testkit::{Client, ask, records};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{
    CreatableTopic, CreatePartitionsRequest, CreatePartitionsTopic, CreateTopicsRequest,
};
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::{
    FindCoordinatorRequest, HeartbeatRequest, JoinGroupProtocol, JoinGroupRequest,
    LeaveGroupRequest, OffsetFetchRequest, SyncGroupAssignment, SyncGroupRequest,
};

use crate::timeline::{Entry, Timeline};

pub(crate) const PARTITIONS: i32 = 2;

pub(crate) struct Outsider {
    client: Client,
    group: String,
    member_id: String,
    generation: i32,
    grown: Option<String>,
}

impl Outsider {
    pub(crate) fn connect(group: &str) -> Self {
        let client = Client::connect(&variable("GROUPSCOPE_KAFKA"), "b").unwrap();
        Self {
            client,
            group: group.to_owned(),
            member_id: String::new(),
            generation: -1,
            grown: None,
        }
    }

    /// Creates the topics, and waits out the errors of a broker that has just started.
    pub(crate) fn prepare(&mut self, topics: &[String]) {
        let topics = topics.iter().map(|name| CreatableTopic {
            name: name.clone(),
            num_partitions: PARTITIONS,
            replication_factor: 1,
            ..Default::default()
        });
        let create = CreateTopicsRequest { topics: topics.collect(), ..Default::default() };
        for topic in ask!(self.client, broker CreateTopics 7, create).unwrap().topics {
            assert_eq!(topic.error_code, ErrorCode::NONE, "creating {}", topic.name);
        }
        let find = FindCoordinatorRequest { key: self.group.clone(), ..Default::default() };
        repeat_until(ErrorCode::NONE, || self.client.ask(2, find.clone().into()).unwrap().error());
        let fetch = OffsetFetchRequest { group_id: self.group.clone(), ..Default::default() };
        repeat_until(ErrorCode::NONE, || self.client.ask(7, fetch.clone().into()).unwrap().error());
    }

    /// Adds a partition, with as many records as the others have.
    pub(crate) fn grow(&mut self, topic: &str, records: i64) {
        let grown = CreatePartitionsTopic {
            name: topic.to_owned(),
            count: PARTITIONS + 1,
            assignments: None,
            ..Default::default()
        };
        let request = CreatePartitionsRequest {
            topics: vec![grown],
            timeout_ms: 60_000,
            ..Default::default()
        };
        let reply = ask!(self.client, broker CreatePartitions 3, request).unwrap();
        assert_eq!(reply.results[0].error_code, ErrorCode::NONE, "growing {topic}");
        (0..records).for_each(|_| self.append(topic, PARTITIONS));
        self.grown = Some(topic.to_owned());
    }

    /// One record for each partition.
    pub(crate) fn produce(&mut self, topics: &[String]) {
        for topic in topics {
            let count = PARTITIONS + i32::from(self.grown.as_ref() == Some(topic));
            (0..count).for_each(|number| self.append(topic, number));
        }
    }

    fn append(&mut self, topic: &str, number: i32) {
        repeat_until(ErrorCode::NONE, || {
            self.client.produce(topic, number, records::batch(&["x"])).unwrap().error_code
        });
    }

    /// Sends a LeaveGroup in the name of that timeline's consumer.
    pub(crate) fn evict(&mut self, timeline: &Timeline) {
        let member_id = timeline.entries().iter().rev().find_map(Entry::given_id).unwrap().into();
        let leave =
            LeaveGroupRequest { group_id: self.group.clone(), member_id, ..Default::default() };
        assert_eq!(self.client.ask(1, leave.into()).unwrap().error(), ErrorCode::NONE);
    }

    /// Joins for the second topic, and syncs. As leader it gives the other member the first.
    pub(crate) fn take_part(&mut self, assignor: &str, topics: &[String; 2]) {
        let subscription = Subscription { topics: vec![topics[1].clone()], ..Default::default() };
        let protocol = JoinGroupProtocol {
            name: assignor.to_owned(),
            metadata: Versioned::new(3, subscription).encode().unwrap(),
            ..Default::default()
        };
        let join = JoinGroupRequest {
            group_id: self.group.clone(),
            session_timeout_ms: 300_000,
            rebalance_timeout_ms: 300_000,
            member_id: self.member_id.clone(),
            protocol_type: "consumer".into(),
            protocols: vec![protocol],
            ..Default::default()
        };
        let joined = ask!(self.client, JoinGroup 3, join).unwrap();
        assert_eq!(joined.error_code, ErrorCode::NONE);
        (self.member_id, self.generation) = (joined.member_id, joined.generation_id);
        let assignments = joined.members.into_iter().map(|member| {
            let topic = topics[usize::from(member.member_id == self.member_id)].clone();
            let share = TopicPartitions { topic, partitions: (0..PARTITIONS).collect() };
            let body = Assignment { assigned_partitions: vec![share], user_data: None };
            let assignment = Versioned::new(0, body).encode().unwrap();
            SyncGroupAssignment { member_id: member.member_id, assignment, ..Default::default() }
        });
        let sync = SyncGroupRequest {
            group_id: self.group.clone(),
            generation_id: self.generation,
            member_id: self.member_id.clone(),
            assignments: assignments.collect(),
            ..Default::default()
        };
        // A cooperative leader may have begun the next round already.
        let error = self.client.ask(3, sync.into()).unwrap().error();
        assert!(matches!(error, ErrorCode::NONE | ErrorCode::REBALANCE_IN_PROGRESS), "{error}");
    }

    pub(crate) fn heartbeat_until_rebalance(&mut self) {
        let heartbeat = HeartbeatRequest {
            group_id: self.group.clone(),
            generation_id: self.generation,
            member_id: self.member_id.clone(),
            ..Default::default()
        };
        repeat_until(ErrorCode::REBALANCE_IN_PROGRESS, || {
            self.client.ask(3, heartbeat.clone().into()).unwrap().error()
        });
    }
}

#[track_caller]
fn repeat_until(wanted: ErrorCode, mut ask: impl FnMut() -> ErrorCode) {
    for _ in 0..1_200 {
        if ask() == wanted {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(ask(), wanted, "after a minute of asking");
}
