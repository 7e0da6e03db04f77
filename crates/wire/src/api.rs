//! The APIs that groupscope reads, and their versions.

use std::ops::RangeInclusive;

use crate::codec::Wire;
use crate::messages::*;
use crate::reader::{Read, Reader};
use crate::schema::FieldSchema;
use crate::writer::Writer;
use crate::{Direction, ErrorCode};

/// The number in a request's header that says what kind of request it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiKey(pub i16);

macro_rules! apis {
    ($($variant:ident: $constant:ident = $key:literal, up to $max:literal, flexible from $flexible:literal,
        $request:ident, $response:ident;)*) => {
        impl ApiKey {
            $(pub const $constant: Self = Self($key);)*

            /// Every API whose body groupscope reads.
            pub const SUPPORTED: &[Self] = &[$(Self::$constant),*];

            /// The versions that groupscope reads, including those that Kafka has since dropped.
            pub fn versions(self) -> Option<RangeInclusive<i16>> {
                match self {
                    $(Self::$constant => Some(0..=$max),)*
                    _ => None,
                }
            }

            /// Whether this version uses compact lengths and tagged fields.
            pub fn is_flexible(self, version: i16) -> bool {
                match self {
                    $(Self::$constant => version >= $flexible,)*
                    _ => false,
                }
            }

            /// The fields of the body, over all its versions.
            pub fn schema(self, direction: Direction) -> Option<&'static [FieldSchema]> {
                match (self, direction) {
                    $(
                        (Self::$constant, Direction::Request) => Some($request::FIELDS),
                        (Self::$constant, Direction::Response) => Some($response::FIELDS),
                    )*
                    _ => None,
                }
            }
        }

        apis!(@bodies /** The body of a request. */ Request: $($variant $constant $request)*);
        apis!(@bodies /** The body of a reply. */ Response: $($variant $constant $response)*);
    };
    (@bodies $(#[$meta:meta])* $name:ident: $($variant:ident $constant:ident $body:ident)*) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($variant($body),)*
        }

        impl $name {
            pub fn api(&self) -> ApiKey {
                match self {
                    $(Self::$variant(_) => ApiKey::$constant,)*
                }
            }

            pub(crate) fn read(api: ApiKey, reader: &mut Reader<'_>) -> Read<Self> {
                match api {
                    $(ApiKey::$constant => $body::read(reader).map(Self::$variant),)*
                    _ => Err(crate::reader::Failure {
                        offset: reader.offset,
                        flaw: crate::Flaw::UnsupportedApi(api),
                    }),
                }
            }

            pub(crate) fn write(&self, writer: &mut Writer) {
                match self {
                    $(Self::$variant(body) => body.write(writer),)*
                }
            }
        }

        $(impl From<$body> for $name {
            fn from(body: $body) -> Self {
                Self::$variant(body)
            }
        })*
    };
}

apis! {
    Metadata: METADATA = 3, up to 13, flexible from 9, MetadataRequest, MetadataResponse;
    OffsetCommit: OFFSET_COMMIT = 8, up to 10, flexible from 8, OffsetCommitRequest, OffsetCommitResponse;
    OffsetFetch: OFFSET_FETCH = 9, up to 10, flexible from 6, OffsetFetchRequest, OffsetFetchResponse;
    FindCoordinator: FIND_COORDINATOR = 10, up to 6, flexible from 3, FindCoordinatorRequest, FindCoordinatorResponse;
    JoinGroup: JOIN_GROUP = 11, up to 9, flexible from 6, JoinGroupRequest, JoinGroupResponse;
    Heartbeat: HEARTBEAT = 12, up to 4, flexible from 4, HeartbeatRequest, HeartbeatResponse;
    LeaveGroup: LEAVE_GROUP = 13, up to 5, flexible from 4, LeaveGroupRequest, LeaveGroupResponse;
    SyncGroup: SYNC_GROUP = 14, up to 5, flexible from 4, SyncGroupRequest, SyncGroupResponse;
    DescribeGroups: DESCRIBE_GROUPS = 15, up to 6, flexible from 5, DescribeGroupsRequest, DescribeGroupsResponse;
    ListGroups: LIST_GROUPS = 16, up to 5, flexible from 3, ListGroupsRequest, ListGroupsResponse;
    ApiVersions: API_VERSIONS = 18, up to 5, flexible from 3, ApiVersionsRequest, ApiVersionsResponse;
}

impl ApiKey {
    /// The name of any API that Kafka 4.4 defines, read or not.
    pub fn name(self) -> Option<&'static str> {
        NAMES.split(' ').nth(usize::try_from(self.0).ok()?)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.split(' ').position(|known| known == name).map(|key| Self(key as i16))
    }

    pub(crate) fn has_version(self, version: i16) -> bool {
        self.versions().is_some_and(|versions| versions.contains(&version))
    }

    /// ApiVersions replies keep the old header, so that a client of any age can read them.
    pub(crate) fn has_response_header_tags(self, version: i16) -> bool {
        self != Self::API_VERSIONS && self.is_flexible(version)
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
            Self::Metadata(reply) => first(reply.error_code, &reply.topics, |t| t.error_code),
            Self::LeaveGroup(reply) => first(reply.error_code, &reply.members, |m| m.error_code),
            Self::DescribeGroups(reply) => first(ErrorCode::NONE, &reply.groups, |g| g.error_code),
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
