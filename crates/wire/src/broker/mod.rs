//! The APIs that carry records or manage topics, which only the native server answers.
//!
//! They have their own bodies and frames. Nothing outside this module names them, so that they stay
//! out of the page's wasm.

mod create_partitions;
mod create_topics;
mod delete_records;
mod delete_topics;
mod describe_cluster;
mod describe_configs;
mod fetch;
mod init_producer_id;
mod leader;
mod list_offsets;
mod offset_for_leader_epoch;
mod produce;

use std::ops::RangeInclusive;

use crate::schema::FieldSchema;
use crate::{ApiKey, Direction};

pub use create_partitions::*;
pub use create_topics::*;
pub use delete_records::*;
pub use delete_topics::*;
pub use describe_cluster::*;
pub use describe_configs::*;
pub use fetch::*;
pub use init_producer_id::*;
pub use leader::*;
pub use list_offsets::*;
pub use offset_for_leader_epoch::*;
pub use produce::*;

apis! {
    Produce: PRODUCE = 0, 3 to 13, flexible from 9, ProduceRequest, ProduceResponse;
    Fetch: FETCH = 1, 4 to 18, flexible from 12, FetchRequest, FetchResponse;
    ListOffsets: LIST_OFFSETS = 2, 1 to 10, flexible from 6, ListOffsetsRequest, ListOffsetsResponse;
    CreateTopics: CREATE_TOPICS = 19, 2 to 7, flexible from 5, CreateTopicsRequest, CreateTopicsResponse;
    DeleteTopics: DELETE_TOPICS = 20, 1 to 6, flexible from 4, DeleteTopicsRequest, DeleteTopicsResponse;
    DeleteRecords: DELETE_RECORDS = 21, 0 to 2, flexible from 2, DeleteRecordsRequest, DeleteRecordsResponse;
    InitProducerId: INIT_PRODUCER_ID = 22, 0 to 5, flexible from 2, InitProducerIdRequest, InitProducerIdResponse;
    OffsetForLeaderEpoch: OFFSET_FOR_LEADER_EPOCH = 23, 2 to 4, flexible from 4, OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse;
    DescribeConfigs: DESCRIBE_CONFIGS = 32, 1 to 4, flexible from 4, DescribeConfigsRequest, DescribeConfigsResponse;
    CreatePartitions: CREATE_PARTITIONS = 37, 0 to 3, flexible from 2, CreatePartitionsRequest, CreatePartitionsResponse;
    DescribeCluster: DESCRIBE_CLUSTER = 60, 0 to 2, flexible from 0, DescribeClusterRequest, DescribeClusterResponse;
}

/// Every API that this module's [`Request`] holds.
pub const APIS: &[ApiKey] = KEYS;

/// The versions that this module reads. Those that Kafka 4 dropped are not among them.
pub fn versions(api: ApiKey) -> Option<RangeInclusive<i16>> {
    TABLE.versions(api)
}

/// Whether this version uses compact lengths and tagged fields.
pub fn is_flexible(api: ApiKey, version: i16) -> bool {
    TABLE.is_flexible(api, version)
}

/// The fields of the body, over all its versions.
pub fn schema(api: ApiKey, direction: Direction) -> Option<&'static [FieldSchema]> {
    TABLE.schema(api, direction)
}
