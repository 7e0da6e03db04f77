//! The settings of a group member, and the requests that it would send.

use groupscope_wire::Uuid;
use groupscope_wire::messages::*;

pub(crate) const GROUP: &str = "g";
/// It has two partitions.
pub(crate) const TOPIC: &str = "orders";
pub(crate) const TOPIC_ID: Uuid = Uuid([7; 16]);

#[derive(Debug, Clone)]
pub(crate) struct Client {
    pub(crate) name: &'static str,
    pub(crate) group: &'static str,
    pub(crate) id: String,
    pub(crate) instance: Option<&'static str>,
    pub(crate) entropy: u128,
    pub(crate) join_version: i16,
    pub(crate) session_ms: i32,
    pub(crate) rebalance_ms: i32,
    pub(crate) protocol_type: &'static str,
    pub(crate) protocols: &'static [&'static str],
    /// Sent for every protocol. By default each gets `name:protocol`.
    pub(crate) metadata: Option<Vec<u8>>,
    pub(crate) reason: Option<&'static str>,
}

/// A dynamic member with a session of 45 s and a rebalance timeout of 20 s.
pub(crate) fn dynamic(name: &'static str) -> Client {
    Client {
        name,
        group: GROUP,
        id: String::new(),
        instance: None,
        entropy: 0,
        join_version: 9,
        session_ms: 45_000,
        rebalance_ms: 20_000,
        protocol_type: "consumer",
        protocols: &["range"],
        metadata: None,
        reason: None,
    }
}

/// A static member, whose instance id is its name.
pub(crate) fn fixed(name: &'static str) -> Client {
    Client { instance: Some(name), ..dynamic(name) }
}

impl Client {
    pub(crate) fn offering(&self, protocols: &'static [&'static str]) -> Self {
        Self { protocols, ..self.clone() }
    }

    pub(crate) fn with_id(&self, id: &str) -> Self {
        Self { id: id.to_owned(), ..self.clone() }
    }

    /// The same process after a restart: it has forgotten its member id.
    pub(crate) fn restarted(&self) -> Self {
        Self { entropy: self.entropy + 1, ..self.with_id("") }
    }

    pub(crate) fn join(&self) -> JoinGroupRequest {
        let protocols = self.protocols.iter().map(|&name| JoinGroupProtocol {
            name: name.to_owned(),
            metadata: self.metadata.clone().unwrap_or(format!("{}:{name}", self.name).into()),
            ..Default::default()
        });
        JoinGroupRequest {
            group_id: self.group.to_owned(),
            session_timeout_ms: self.session_ms,
            rebalance_timeout_ms: self.rebalance_ms,
            member_id: self.id.clone(),
            group_instance_id: self.instance.map(str::to_owned),
            protocol_type: self.protocol_type.to_owned(),
            protocols: protocols.collect(),
            reason: self.reason.map(str::to_owned),
            ..Default::default()
        }
    }

    /// Gives each of `assignees` its own name as its assignment.
    pub(crate) fn sync(&self, generation_id: i32, assignees: &[&Client]) -> SyncGroupRequest {
        let assignments = assignees.iter().map(|client| SyncGroupAssignment {
            member_id: client.id.clone(),
            assignment: client.name.into(),
            ..Default::default()
        });
        SyncGroupRequest {
            group_id: self.group.to_owned(),
            generation_id,
            member_id: self.id.clone(),
            group_instance_id: self.instance.map(str::to_owned),
            protocol_type: Some(self.protocol_type.to_owned()),
            protocol_name: self.protocols.first().map(|&name| name.to_owned()),
            assignments: assignments.collect(),
            ..Default::default()
        }
    }

    pub(crate) fn heartbeat(&self, generation_id: i32) -> HeartbeatRequest {
        let SyncGroupRequest { group_id, member_id, group_instance_id, .. } = self.sync(0, &[]);
        let blank = HeartbeatRequest::default();
        HeartbeatRequest { group_id, generation_id, member_id, group_instance_id, ..blank }
    }

    /// Valid in every version. From version 3 it lists `others` too.
    pub(crate) fn leave(&self, others: &[&Client]) -> LeaveGroupRequest {
        let members =
            [self].into_iter().chain(others.iter().copied()).map(|client| LeavingMember {
                member_id: client.id.clone(),
                group_instance_id: client.instance.map(str::to_owned),
                reason: client.reason.map(str::to_owned),
                ..Default::default()
            });
        LeaveGroupRequest {
            group_id: self.group.to_owned(),
            member_id: self.id.clone(),
            members: members.collect(),
            ..Default::default()
        }
    }

    /// Commits partition 0 of [`TOPIC`].
    pub(crate) fn commit(&self, generation: i32, offset: i64) -> OffsetCommitRequest {
        OffsetCommitRequest {
            group_id: self.group.to_owned(),
            generation_id_or_member_epoch: generation,
            member_id: self.id.clone(),
            group_instance_id: self.instance.map(str::to_owned),
            topics: vec![committed_topic(TOPIC, TOPIC_ID, &[0], offset)],
            ..Default::default()
        }
    }

    /// Asks for both partitions of [`TOPIC`], in every version.
    pub(crate) fn fetch(&self) -> OffsetFetchRequest {
        self.fetch_of(Some(vec![wanted_topic(TOPIC, TOPIC_ID)]))
    }

    pub(crate) fn fetch_of(
        &self,
        topics: Option<Vec<OffsetFetchRequestTopic>>,
    ) -> OffsetFetchRequest {
        let group = OffsetFetchRequestGroup {
            group_id: self.group.to_owned(),
            topics: topics.clone(),
            ..Default::default()
        };
        let group_id = self.group.to_owned();
        OffsetFetchRequest { group_id, topics, groups: vec![group], ..Default::default() }
    }

    pub(crate) fn delete_group(&self) -> DeleteGroupsRequest {
        DeleteGroupsRequest { groups_names: vec![self.group.to_owned()], ..Default::default() }
    }

    pub(crate) fn delete_offsets(&self, topics: &[(&str, &[i32])]) -> OffsetDeleteRequest {
        let partition = |&partition_index| OffsetDeleteRequestPartition {
            partition_index,
            ..Default::default()
        };
        let topics = topics.iter().map(|&(name, partitions)| OffsetDeleteRequestTopic {
            name: name.to_owned(),
            partitions: partitions.iter().map(partition).collect(),
            ..Default::default()
        });
        let group_id = self.group.to_owned();
        OffsetDeleteRequest { group_id, topics: topics.collect(), ..Default::default() }
    }

    pub(crate) fn describe(&self) -> DescribeGroupsRequest {
        DescribeGroupsRequest { groups: vec![self.group.to_owned()], ..Default::default() }
    }
}

pub(crate) fn committed_topic(
    name: &str,
    topic_id: Uuid,
    partitions: &[i32],
    committed_offset: i64,
) -> OffsetCommitRequestTopic {
    let partitions = partitions.iter().map(|&partition_index| OffsetCommitRequestPartition {
        partition_index,
        committed_offset,
        ..Default::default()
    });
    let blank = OffsetCommitRequestTopic::default();
    OffsetCommitRequestTopic {
        name: name.to_owned(),
        topic_id,
        partitions: partitions.collect(),
        ..blank
    }
}

pub(crate) fn wanted_topic(name: &str, topic_id: Uuid) -> OffsetFetchRequestTopic {
    let blank = OffsetFetchRequestTopic::default();
    OffsetFetchRequestTopic {
        name: name.to_owned(),
        topic_id,
        partition_indexes: vec![0, 1],
        ..blank
    }
}
