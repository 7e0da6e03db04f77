//! Kafka's error codes, each with its name and meaning.

/// An error code in a reply. Codes newer than Kafka 4.4 are kept, without a name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ErrorCode(pub i16);

impl ErrorCode {
    pub fn is_error(self) -> bool {
        self != Self::NONE
    }

    /// The name that Kafka's logs and documentation use.
    pub fn name(self) -> Option<&'static str> {
        self.entry().map(|(_, name, _)| *name)
    }

    /// What the code tells the client, in one line.
    pub fn meaning(self) -> Option<&'static str> {
        self.entry().map(|(_, _, meaning)| *meaning)
    }

    fn entry(self) -> Option<&'static (i16, &'static str, &'static str)> {
        CODES.iter().find(|(code, _, _)| *code == self.0)
    }
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, self.name().unwrap_or("(unknown code)"))
    }
}

macro_rules! codes {
    ($($code:literal $name:ident $meaning:literal)*) => {
        impl ErrorCode {
            $(#[doc = $meaning] pub const $name: Self = Self($code);)*
        }

        const CODES: &[(i16, &str, &str)] = &[$(($code, stringify!($name), $meaning)),*];
    };
}

codes! {
    -1 UNKNOWN_SERVER_ERROR "The broker hit an error that has no code of its own; its log has the cause."
    0 NONE "No error."
    1 OFFSET_OUT_OF_RANGE "The offset is before the start or past the end of the partition."
    2 CORRUPT_MESSAGE "A record batch failed its checksum or is otherwise damaged."
    3 UNKNOWN_TOPIC_OR_PARTITION "This broker knows no such topic or partition."
    4 INVALID_FETCH_SIZE "The fetch asked for a size that makes no sense."
    5 LEADER_NOT_AVAILABLE "The partition has no leader just now; one is being elected."
    6 NOT_LEADER_OR_FOLLOWER "This broker does not serve that partition; refresh metadata."
    7 REQUEST_TIMED_OUT "The broker ran out of time before it could finish the request."
    8 BROKER_NOT_AVAILABLE "The broker is down or unreachable."
    9 REPLICA_NOT_AVAILABLE "No replica of the partition is at hand on this broker."
    10 MESSAGE_TOO_LARGE "A record batch is larger than the broker allows."
    11 STALE_CONTROLLER_EPOCH "The request came from a controller that has been replaced."
    12 OFFSET_METADATA_TOO_LARGE "The text stored with the offset is longer than offset.metadata.max.bytes."
    13 NETWORK_EXCEPTION "The connection closed before a reply came."
    14 COORDINATOR_LOAD_IN_PROGRESS "The coordinator is still reading its groups from the offsets topic; try again shortly."
    15 COORDINATOR_NOT_AVAILABLE "No broker can coordinate this group just now; look for the coordinator again."
    16 NOT_COORDINATOR "This broker does not coordinate the group; look for the coordinator again."
    17 INVALID_TOPIC_EXCEPTION "The topic name is illegal, or the topic may not be used this way."
    18 RECORD_LIST_TOO_LARGE "The batch is larger than a log segment."
    19 NOT_ENOUGH_REPLICAS "Too few replicas are in sync, so nothing was written."
    20 NOT_ENOUGH_REPLICAS_AFTER_APPEND "The records were written, but to fewer in-sync replicas than required."
    21 INVALID_REQUIRED_ACKS "acks must be 0, 1 or -1."
    22 ILLEGAL_GENERATION "The group has moved to another generation; join again."
    23 INCONSISTENT_GROUP_PROTOCOL "The member shares no assignor or protocol type with the rest of the group."
    24 INVALID_GROUP_ID "The group id is empty or otherwise unusable."
    25 UNKNOWN_MEMBER_ID "The coordinator has no member with this id, usually because it was removed; join as a new member."
    26 INVALID_SESSION_TIMEOUT "The session timeout is outside the range that the broker permits."
    27 REBALANCE_IN_PROGRESS "The group is rebalancing; join again to take part."
    28 INVALID_COMMIT_OFFSET_SIZE "The commit is too large to store."
    29 TOPIC_AUTHORIZATION_FAILED "The client has no permission for this topic."
    30 GROUP_AUTHORIZATION_FAILED "The client has no permission for this group."
    31 CLUSTER_AUTHORIZATION_FAILED "The client has no permission for this cluster operation."
    32 INVALID_TIMESTAMP "A record's timestamp is too far from the broker's clock."
    33 UNSUPPORTED_SASL_MECHANISM "The broker does not offer that SASL mechanism."
    34 ILLEGAL_SASL_STATE "The request does not fit this stage of the SASL exchange."
    35 UNSUPPORTED_VERSION "The broker does not speak this version of the request."
    36 TOPIC_ALREADY_EXISTS "A topic of this name exists already."
    37 INVALID_PARTITIONS "The partition count is not acceptable."
    38 INVALID_REPLICATION_FACTOR "The replication factor is below 1 or above the number of brokers."
    39 INVALID_REPLICA_ASSIGNMENT "The given placement of replicas cannot be used."
    40 INVALID_CONFIG "A setting has an unknown name or a bad value."
    41 NOT_CONTROLLER "This broker is not the controller."
    42 INVALID_REQUEST "The request is malformed or contradicts itself."
    43 UNSUPPORTED_FOR_MESSAGE_FORMAT "The topic's record format is too old for this request."
    44 POLICY_VIOLATION "A policy on the broker forbids the request."
    45 OUT_OF_ORDER_SEQUENCE_NUMBER "The producer skipped a sequence number, so records may be missing."
    46 DUPLICATE_SEQUENCE_NUMBER "The broker already has a batch with this sequence number."
    47 INVALID_PRODUCER_EPOCH "The producer wrote with an epoch that has been superseded."
    48 INVALID_TXN_STATE "The transaction is not in a state that allows this step."
    49 INVALID_PRODUCER_ID_MAPPING "The producer id does not belong to this transactional id."
    50 INVALID_TRANSACTION_TIMEOUT "The transaction timeout is longer than the broker permits."
    51 CONCURRENT_TRANSACTIONS "An earlier transaction of this producer is still finishing; try again."
    52 TRANSACTION_COORDINATOR_FENCED "A newer transaction coordinator has taken over from the sender."
    53 TRANSACTIONAL_ID_AUTHORIZATION_FAILED "The client has no permission for this transactional id."
    54 SECURITY_DISABLED "The broker has no authorizer configured."
    55 OPERATION_NOT_ATTEMPTED "This part was skipped because another part of the request failed."
    56 KAFKA_STORAGE_ERROR "The broker could not read or write the log on its disk."
    57 LOG_DIR_NOT_FOUND "The broker has no such log directory."
    58 SASL_AUTHENTICATION_FAILED "The SASL credentials were refused."
    59 UNKNOWN_PRODUCER_ID "The broker holds no state for this producer id."
    60 REASSIGNMENT_IN_PROGRESS "The partition is being moved between brokers."
    61 DELEGATION_TOKEN_AUTH_DISABLED "Delegation tokens are switched off."
    62 DELEGATION_TOKEN_NOT_FOUND "The broker knows no such delegation token."
    63 DELEGATION_TOKEN_OWNER_MISMATCH "The caller may not renew or expire this token."
    64 DELEGATION_TOKEN_REQUEST_NOT_ALLOWED "Tokens cannot be requested over this kind of connection."
    65 DELEGATION_TOKEN_AUTHORIZATION_FAILED "The caller has no permission for this token."
    66 DELEGATION_TOKEN_EXPIRED "The delegation token has run out."
    67 INVALID_PRINCIPAL_TYPE "The principal is of a type that is not supported."
    68 NON_EMPTY_GROUP "The group still has members, so it cannot be deleted or altered."
    69 GROUP_ID_NOT_FOUND "No group has this id, or it is a group of another type."
    70 FETCH_SESSION_ID_NOT_FOUND "The broker has forgotten this fetch session; start a new one."
    71 INVALID_FETCH_SESSION_EPOCH "The fetch session's epoch is not the expected one."
    72 LISTENER_NOT_FOUND "The partition's leader has no listener matching the one that was asked."
    73 TOPIC_DELETION_DISABLED "Deleting topics is switched off."
    74 FENCED_LEADER_EPOCH "The client's leader epoch is behind the broker's; refresh metadata."
    75 UNKNOWN_LEADER_EPOCH "The client's leader epoch is ahead of the broker's; try again."
    76 UNSUPPORTED_COMPRESSION_TYPE "The client's version cannot handle the partition's compression."
    77 STALE_BROKER_EPOCH "The broker has restarted since this request was made."
    78 OFFSET_NOT_AVAILABLE "A new leader has not yet caught up enough to report offsets."
    79 MEMBER_ID_REQUIRED "Not a failure: the reply carries a new member id, and the client joins again with it."
    80 PREFERRED_LEADER_NOT_AVAILABLE "The preferred replica cannot become leader just now."
    81 GROUP_MAX_SIZE_REACHED "The group already has group.max.size members."
    82 FENCED_INSTANCE_ID "Another member id holds this group.instance.id; this consumer must stop."
    83 ELIGIBLE_LEADERS_NOT_AVAILABLE "No replica is fit to become leader."
    84 ELECTION_NOT_NEEDED "The partition already has the leader that an election would give."
    85 NO_REASSIGNMENT_IN_PROGRESS "The partition is not being moved, so there is nothing to cancel."
    86 GROUP_SUBSCRIBED_TO_TOPIC "Offsets cannot be deleted while the group subscribes to the topic."
    87 INVALID_RECORD "A record failed the broker's validation."
    88 UNSTABLE_OFFSET_COMMIT "An open transaction may still change this offset; try again."
    89 THROTTLING_QUOTA_EXCEEDED "The client is over its quota; wait and try again."
    90 PRODUCER_FENCED "A newer producer has taken this transactional id."
    91 RESOURCE_NOT_FOUND "The named resource does not exist."
    92 DUPLICATE_RESOURCE "The request names one resource twice."
    93 UNACCEPTABLE_CREDENTIAL "The credential is too weak or malformed."
    94 INCONSISTENT_VOTER_SET "The sender or the receiver is not among the quorum's voters."
    95 INVALID_UPDATE_VERSION "The feature cannot be set to this level."
    96 FEATURE_UPDATE_FAILED "The controller could not store the feature change."
    97 PRINCIPAL_DESERIALIZATION_FAILURE "The principal in a forwarded request could not be read."
    98 SNAPSHOT_NOT_FOUND "The metadata snapshot is not there."
    99 POSITION_OUT_OF_RANGE "The position lies outside the snapshot."
    100 UNKNOWN_TOPIC_ID "This broker knows no topic with this id."
    101 DUPLICATE_BROKER_REGISTRATION "Another broker is registered with this id."
    102 BROKER_ID_NOT_REGISTERED "No broker is registered with this id."
    103 INCONSISTENT_TOPIC_ID "The topic id differs from the one in the partition's log."
    104 INCONSISTENT_CLUSTER_ID "The request was meant for another cluster."
    105 TRANSACTIONAL_ID_NOT_FOUND "The broker knows no such transactional id."
    106 FETCH_SESSION_TOPIC_ID_ERROR "The fetch session mixed topic names and topic ids."
    107 INELIGIBLE_REPLICA "A replica proposed as in sync does not qualify."
    108 NEW_LEADER_ELECTED "The change succeeded, and the partition now has another leader."
    109 OFFSET_MOVED_TO_TIERED_STORAGE "The offset now lives in tiered storage."
    110 FENCED_MEMBER_EPOCH "The member's epoch is not the coordinator's; give up all partitions and join again."
    111 UNRELEASED_INSTANCE_ID "Another member still holds this group.instance.id and must leave first."
    112 UNSUPPORTED_ASSIGNOR "The broker has no server-side assignor of this name."
    113 STALE_MEMBER_EPOCH "The member's epoch is out of date; try again after the next heartbeat."
    114 MISMATCHED_ENDPOINT_TYPE "The request went to a broker but was meant for a controller, or the reverse."
    115 UNSUPPORTED_ENDPOINT_TYPE "The request names a kind of endpoint that is not supported."
    116 UNKNOWN_CONTROLLER_ID "No controller has this id."
    117 UNKNOWN_SUBSCRIPTION_ID "The telemetry subscription is out of date; fetch it again."
    118 TELEMETRY_TOO_LARGE "The pushed metrics are larger than the broker accepts."
    119 INVALID_REGISTRATION "The controller refused the broker's registration."
    120 TRANSACTION_ABORTABLE "The transaction failed, but the producer can abort it and carry on."
    121 INVALID_RECORD_STATE "The share-group record is not in a state that can be acknowledged."
    122 SHARE_SESSION_NOT_FOUND "The broker has forgotten this share session."
    123 INVALID_SHARE_SESSION_EPOCH "The share session's epoch is not the expected one."
    124 FENCED_STATE_EPOCH "The share partition's state epoch has been superseded."
    125 INVALID_VOTER_KEY "The voter key is not the receiver's."
    126 DUPLICATE_VOTER "That voter is in the quorum already."
    127 VOTER_NOT_FOUND "That voter is not in the quorum."
    128 INVALID_REGULAR_EXPRESSION "The subscription's pattern is not a valid regular expression."
    129 REBOOTSTRAP_REQUIRED "The client's view of the cluster is stale; start again from the bootstrap servers."
    130 STREAMS_INVALID_TOPOLOGY "The Streams topology is not valid."
    131 STREAMS_INVALID_TOPOLOGY_EPOCH "The Streams topology epoch is not valid."
    132 STREAMS_TOPOLOGY_FENCED "A newer Streams topology has replaced this member's."
    133 SHARE_SESSION_LIMIT_REACHED "The broker has no room for another share session."
    134 GROUP_DELETION_FAILED "The group could not be deleted."
    135 STREAMS_TOPOLOGY_DESCRIPTION_UPDATE_FAILED "The description of the Streams topology could not be stored."
    136 CONTROLLER_ID_NOT_REGISTERED "No controller is registered with this id."
}
