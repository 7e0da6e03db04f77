//! The APIs that groupscope reads, and their versions.

use std::ops::RangeInclusive;

use crate::messages::*;
use crate::schema::FieldSchema;
use crate::{Direction, ErrorCode};

/// The number in a request's header that says what kind of request it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiKey(pub i16);

const NEVER: i16 = i16::MAX;

apis! {
    Metadata: METADATA = 3, 0 to 13, flexible from 9, MetadataRequest, MetadataResponse;
    OffsetCommit: OFFSET_COMMIT = 8, 0 to 10, flexible from 8, OffsetCommitRequest, OffsetCommitResponse;
    OffsetFetch: OFFSET_FETCH = 9, 0 to 10, flexible from 6, OffsetFetchRequest, OffsetFetchResponse;
    FindCoordinator: FIND_COORDINATOR = 10, 0 to 6, flexible from 3, FindCoordinatorRequest, FindCoordinatorResponse;
    JoinGroup: JOIN_GROUP = 11, 0 to 9, flexible from 6, JoinGroupRequest, JoinGroupResponse;
    Heartbeat: HEARTBEAT = 12, 0 to 4, flexible from 4, HeartbeatRequest, HeartbeatResponse;
    LeaveGroup: LEAVE_GROUP = 13, 0 to 5, flexible from 4, LeaveGroupRequest, LeaveGroupResponse;
    SyncGroup: SYNC_GROUP = 14, 0 to 5, flexible from 4, SyncGroupRequest, SyncGroupResponse;
    DescribeGroups: DESCRIBE_GROUPS = 15, 0 to 6, flexible from 5, DescribeGroupsRequest, DescribeGroupsResponse;
    ListGroups: LIST_GROUPS = 16, 0 to 5, flexible from 3, ListGroupsRequest, ListGroupsResponse;
    ApiVersions: API_VERSIONS = 18, 0 to 5, flexible from 3, ApiVersionsRequest, ApiVersionsResponse;
    DeleteGroups: DELETE_GROUPS = 42, 0 to 3, flexible from 2, DeleteGroupsRequest, DeleteGroupsResponse;
    OffsetDelete: OFFSET_DELETE = 47, 0 to 0, flexible from NEVER, OffsetDeleteRequest, OffsetDeleteResponse;
    ConsumerGroupHeartbeat: CONSUMER_GROUP_HEARTBEAT = 68, 0 to 1, flexible from 0,
        ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse;
    ConsumerGroupDescribe: CONSUMER_GROUP_DESCRIBE = 69, 0 to 1, flexible from 0,
        ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse;
}

impl ApiKey {
    /// Every API that [`Request`] holds and the inspector labels. [`crate::broker`] has others.
    pub const SUPPORTED: &[Self] = KEYS;

    /// The versions of a supported API, including those that Kafka has since dropped.
    pub fn versions(self) -> Option<RangeInclusive<i16>> {
        TABLE.versions(self)
    }

    /// Whether this version of a supported API uses compact lengths and tagged fields.
    pub fn is_flexible(self, version: i16) -> bool {
        TABLE.is_flexible(self, version)
    }

    /// The fields of a supported API's body, over all its versions.
    pub fn schema(self, direction: Direction) -> Option<&'static [FieldSchema]> {
        TABLE.schema(self, direction)
    }

    /// The name of any API that Kafka 4.4 defines, read or not.
    pub fn name(self) -> Option<&'static str> {
        NAMES.split(' ').nth(usize::try_from(self.0).ok()?)
    }

    /// Whether the page's first example never sends it, so that its codec can be fetched later.
    pub(crate) const fn is_deferred(self) -> bool {
        matches!(
            self,
            Self::LEAVE_GROUP
                | Self::DESCRIBE_GROUPS
                | Self::LIST_GROUPS
                | Self::DELETE_GROUPS
                | Self::OFFSET_DELETE
                | Self::CONSUMER_GROUP_HEARTBEAT
                | Self::CONSUMER_GROUP_DESCRIBE
        )
    }

    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.split(' ').position(|known| known == name).map(|key| Self(key as i16))
    }
}

impl std::fmt::Display for ApiKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "API {}", self.0),
        }
    }
}

impl Response {
    /// The reply's own error, or else the first one that it reports for any of its parts.
    pub fn error(&self) -> ErrorCode {
        match self {
            Self::ApiVersions(reply) => reply.error_code,
            Self::JoinGroup(reply) => reply.error_code,
            Self::SyncGroup(reply) => reply.error_code,
            Self::Heartbeat(reply) => reply.error_code,
            Self::ListGroups(reply) => reply.error_code,
            Self::ConsumerGroupHeartbeat(reply) => reply.error_code,
            Self::ConsumerGroupDescribe(reply) => {
                first(ErrorCode::NONE, &reply.groups, |g| g.error_code)
            }
            Self::Metadata(reply) => first(reply.error_code, &reply.topics, |t| t.error_code),
            Self::LeaveGroup(reply) => first(reply.error_code, &reply.members, |m| m.error_code),
            Self::DescribeGroups(reply) => first(ErrorCode::NONE, &reply.groups, |g| g.error_code),
            Self::DeleteGroups(reply) => first(ErrorCode::NONE, &reply.results, |r| r.error_code),
            Self::OffsetDelete(reply) => first(reply.error_code, &reply.topics, |topic| {
                first(ErrorCode::NONE, &topic.partitions, |p| p.error_code)
            }),
            Self::FindCoordinator(reply) => {
                first(reply.error_code, &reply.coordinators, |c| c.error_code)
            }
            Self::OffsetCommit(reply) => first(ErrorCode::NONE, &reply.topics, |topic| {
                first(ErrorCode::NONE, &topic.partitions, |p| p.error_code)
            }),
            Self::OffsetFetch(reply) => {
                let of_topic = |topic: &OffsetFetchResponseTopic| {
                    first(ErrorCode::NONE, &topic.partitions, |p| p.error_code)
                };
                let own = first(reply.error_code, &reply.topics, of_topic);
                first(own, &reply.groups, |group| first(group.error_code, &group.topics, of_topic))
            }
        }
    }
}

fn first<T>(own: ErrorCode, parts: &[T], code_of: impl Fn(&T) -> ErrorCode) -> ErrorCode {
    let mut codes = std::iter::once(own).chain(parts.iter().map(code_of));
    codes.find(|code| code.is_error()).unwrap_or_default()
}

/// In key order, from 0.
const NAMES: &str = "\
    Produce Fetch ListOffsets Metadata LeaderAndIsr StopReplica UpdateMetadata \
    ControlledShutdown OffsetCommit OffsetFetch FindCoordinator JoinGroup Heartbeat LeaveGroup \
    SyncGroup DescribeGroups ListGroups SaslHandshake ApiVersions CreateTopics DeleteTopics \
    DeleteRecords InitProducerId OffsetForLeaderEpoch AddPartitionsToTxn AddOffsetsToTxn EndTxn \
    WriteTxnMarkers TxnOffsetCommit DescribeAcls CreateAcls DeleteAcls DescribeConfigs \
    AlterConfigs AlterReplicaLogDirs DescribeLogDirs SaslAuthenticate CreatePartitions \
    CreateDelegationToken RenewDelegationToken ExpireDelegationToken DescribeDelegationToken \
    DeleteGroups ElectLeaders IncrementalAlterConfigs AlterPartitionReassignments \
    ListPartitionReassignments OffsetDelete DescribeClientQuotas AlterClientQuotas \
    DescribeUserScramCredentials AlterUserScramCredentials Vote BeginQuorumEpoch EndQuorumEpoch \
    DescribeQuorum AlterPartition UpdateFeatures Envelope FetchSnapshot DescribeCluster \
    DescribeProducers BrokerRegistration BrokerHeartbeat UnregisterBroker DescribeTransactions \
    ListTransactions AllocateProducerIds ConsumerGroupHeartbeat ConsumerGroupDescribe \
    ControllerRegistration GetTelemetrySubscriptions PushTelemetry AssignReplicasToDirs \
    ListConfigResources DescribeTopicPartitions ShareGroupHeartbeat ShareGroupDescribe \
    ShareFetch ShareAcknowledge AddRaftVoter RemoveRaftVoter UpdateRaftVoter \
    InitializeShareGroupState ReadShareGroupState WriteShareGroupState DeleteShareGroupState \
    ReadShareGroupStateSummary StreamsGroupHeartbeat StreamsGroupDescribe \
    DescribeShareGroupOffsets AlterShareGroupOffsets DeleteShareGroupOffsets \
    StreamsGroupTopologyDescriptionUpdate UnregisterController";
