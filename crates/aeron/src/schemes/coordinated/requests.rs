//! Shards and positions in Kafka's group protocol, as the Java example's client sends them.

use groupscope_assign::{Assignor, Layout, LayoutMember};
use groupscope_wire::Request;
use groupscope_wire::consumer::{
    Assignment, PROTOCOL_TYPE, Subscription, TopicPartitions, Versioned,
};
use groupscope_wire::messages::*;

use crate::stream::Progress;

pub(super) const GROUP: &str = "aeron-workers";
pub(super) const TOPIC: &str = "aeron-workers-shards";
const RECORDING: &str = "recording=";
const REBALANCE_TIMEOUT_MS: i32 = 300_000;

/// Who a worker is to the coordinator.
#[derive(Default)]
pub(super) struct Identity {
    pub member_id: String,
    pub generation: i32,
}

/// The last versions that name a topic, and one group or member at a time.
pub(super) fn version(request: &Request) -> i16 {
    match request {
        Request::LeaveGroup(_) => 2,
        Request::Heartbeat(_) | Request::SyncGroup(_) => 4,
        _ => 7,
    }
}

impl Identity {
    pub(super) fn join(&self, session_ms: u32) -> Request {
        let subscription = Subscription { topics: vec![TOPIC.into()], ..Default::default() };
        let metadata = Versioned::new(0, subscription).encode().unwrap_or_default();
        let name = Assignor::Range.name().into();
        Request::from(JoinGroupRequest {
            group_id: GROUP.into(),
            session_timeout_ms: session_ms as i32,
            rebalance_timeout_ms: REBALANCE_TIMEOUT_MS,
            member_id: self.member_id.clone(),
            protocol_type: PROTOCOL_TYPE.into(),
            protocols: vec![JoinGroupProtocol { name, metadata, ..Default::default() }],
            ..Default::default()
        })
    }

    /// Only the leader is given `members`.
    pub(super) fn sync(&self, members: &[JoinGroupMember], shards: usize) -> Request {
        let members = members.iter().map(|it| LayoutMember::new(&it.member_id, [TOPIC]));
        let layout = Layout::new([(TOPIC.into(), shards as i32)].into(), members.collect());
        let shares = Assignor::Range.assign(&layout).into_iter().map(|(member_id, topics)| {
            let topics =
                topics.into_iter().map(|(topic, partitions)| TopicPartitions { topic, partitions });
            let share = Assignment { assigned_partitions: topics.collect(), ..Default::default() };
            let assignment = Versioned::new(0, share).encode().unwrap_or_default();
            SyncGroupAssignment { member_id, assignment, ..Default::default() }
        });
        Request::from(SyncGroupRequest {
            group_id: GROUP.into(),
            generation_id: self.generation,
            member_id: self.member_id.clone(),
            assignments: shares.collect(),
            ..Default::default()
        })
    }

    pub(super) fn heartbeat(&self) -> Request {
        Request::from(HeartbeatRequest {
            group_id: GROUP.into(),
            generation_id: self.generation,
            member_id: self.member_id.clone(),
            ..Default::default()
        })
    }

    pub(super) fn commit(&self, progress: &[(usize, Progress)]) -> Request {
        let partitions = progress.iter().map(|(shard, progress)| OffsetCommitRequestPartition {
            partition_index: *shard as i32,
            committed_offset: progress.position as i64,
            committed_metadata: Some(format!("{RECORDING}{}", progress.recording)),
            ..Default::default()
        });
        let topic = OffsetCommitRequestTopic {
            name: TOPIC.into(),
            partitions: partitions.collect(),
            ..Default::default()
        };
        Request::from(OffsetCommitRequest {
            group_id: GROUP.into(),
            generation_id_or_member_epoch: self.generation,
            member_id: self.member_id.clone(),
            topics: vec![topic],
            ..Default::default()
        })
    }

    pub(super) fn leave(&self) -> Request {
        let member_id = self.member_id.clone();
        LeaveGroupRequest { group_id: GROUP.into(), member_id, ..Default::default() }.into()
    }
}

/// Asks for the progress of the shards in a SyncGroup reply.
pub(super) fn fetch(reply: &SyncGroupResponse) -> Request {
    let share = Assignment::decode(&reply.assignment).unwrap_or_default().body;
    let partition_indexes =
        share.assigned_partitions.into_iter().flat_map(|it| it.partitions).collect();
    let topic =
        OffsetFetchRequestTopic { name: TOPIC.into(), partition_indexes, ..Default::default() };
    OffsetFetchRequest { group_id: GROUP.into(), topics: Some(vec![topic]), ..Default::default() }
        .into()
}

pub(super) fn fetched(reply: &OffsetFetchResponse) -> Vec<(usize, Option<Progress>)> {
    let progress = |it: &OffsetFetchResponsePartition| {
        let recording = it.metadata.as_ref()?.strip_prefix(RECORDING)?.parse().ok()?;
        Some(Progress { recording, position: it.committed_offset.try_into().ok()? })
    };
    let partitions = reply.topics.iter().flat_map(|topic| &topic.partitions);
    partitions.map(|it| (it.partition_index as usize, progress(it))).collect()
}
