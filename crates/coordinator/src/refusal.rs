//! The reply to a request that fails as a whole.

use groupscope_wire::messages::*;
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

use crate::{Cluster, discovery, offsets, shape};

/// The reply that Kafka gives when all of `frame` fails with `error_code`. It holds only what the
/// request's version can carry.
pub fn refusal(frame: &RequestFrame, error_code: ErrorCode) -> Response {
    let version = frame.version;
    let mut reply = match &frame.body {
        Request::ApiVersions(_) if error_code == ErrorCode::UNSUPPORTED_VERSION => {
            Cluster::unsupported_api_versions()
        }
        Request::Metadata(request) => discovery::metadata_refusal(request, error_code).into(),
        Request::FindCoordinator(request) => {
            discovery::find_coordinator_refusal(request.clone(), version, error_code).into()
        }
        Request::JoinGroup(_) => JoinGroupResponse { error_code, ..Default::default() }.into(),
        Request::SyncGroup(_) => SyncGroupResponse { error_code, ..Default::default() }.into(),
        Request::Heartbeat(_) => HeartbeatResponse { error_code, ..Default::default() }.into(),
        Request::LeaveGroup(_) => LeaveGroupResponse { error_code, ..Default::default() }.into(),
        Request::ListGroups(_) => ListGroupsResponse { error_code, ..Default::default() }.into(),
        Request::DescribeGroups(request) => describe_groups(request, error_code).into(),
        Request::DeleteGroups(request) => delete_groups(request, error_code).into(),
        Request::OffsetCommit(request) => offset_commit(request, error_code).into(),
        Request::OffsetFetch(request) => {
            offsets::fetch_refusal(request.clone(), version, error_code).into()
        }
        Request::OffsetDelete(_) => {
            OffsetDeleteResponse { error_code, ..Default::default() }.into()
        }
        Request::ConsumerGroupHeartbeat(_) => {
            ConsumerGroupHeartbeatResponse { error_code, ..Default::default() }.into()
        }
        Request::ConsumerGroupDescribe(request) => describe_consumers(request, error_code).into(),
        _ => ApiVersionsResponse { error_code, ..Default::default() }.into(),
    };
    shape::fit_to_version(&mut reply, version);
    reply
}

fn describe_groups(
    request: &DescribeGroupsRequest,
    error_code: ErrorCode,
) -> DescribeGroupsResponse {
    let groups = request.groups.iter().cloned();
    let groups =
        groups.map(|group_id| DescribedGroup { group_id, error_code, ..Default::default() });
    DescribeGroupsResponse { groups: groups.collect(), ..Default::default() }
}

fn describe_consumers(
    request: &ConsumerGroupDescribeRequest,
    error_code: ErrorCode,
) -> ConsumerGroupDescribeResponse {
    let groups = request.group_ids.iter().cloned();
    let groups = groups.map(|group_id| DescribedConsumerGroup {
        group_id,
        error_code,
        ..Default::default()
    });
    ConsumerGroupDescribeResponse { groups: groups.collect(), ..Default::default() }
}

fn delete_groups(request: &DeleteGroupsRequest, error_code: ErrorCode) -> DeleteGroupsResponse {
    let groups = request.groups_names.iter().cloned();
    let results =
        groups.map(|group_id| DeletableGroupResult { group_id, error_code, ..Default::default() });
    DeleteGroupsResponse { results: results.collect(), ..Default::default() }
}

fn offset_commit(request: &OffsetCommitRequest, error_code: ErrorCode) -> OffsetCommitResponse {
    let partition = |partition: &OffsetCommitRequestPartition| OffsetCommitResponsePartition {
        partition_index: partition.partition_index,
        error_code,
        ..Default::default()
    };
    let topics = request.topics.iter().map(|topic| OffsetCommitResponseTopic {
        name: topic.name.clone(),
        topic_id: topic.topic_id,
        partitions: topic.partitions.iter().map(partition).collect(),
        ..Default::default()
    });
    OffsetCommitResponse { topics: topics.collect(), ..Default::default() }
}
