//! What a coordinator stores in an offsets partition, and is rebuilt from.

use std::sync::Arc;

use groupscope_events::Millis;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::consumer::{StoredConsumer, StoredConsumerGroup};

/// The latest state of a group, an offset or a KIP-848 member. A later record with the same key
/// replaces it, so a store need keep only the last, and may drop that if it is a tombstone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Record(pub(crate) Entry);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordKey {
    group_id: String,
    /// The topic and partition of an offset; none for the group itself.
    offset_of: Option<(String, i32)>,
    /// The id of a KIP-848 group's member. Other keys are written without it, as they always were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member_id: Option<String>,
}

impl Record {
    pub fn key(&self) -> RecordKey {
        let (offset_of, member_id) = match &self.0 {
            Entry::Group { .. } | Entry::ConsumerGroup { .. } => (None, None),
            Entry::Offset { topic, partition, .. } => (Some((topic.to_string(), *partition)), None),
            Entry::Consumer { member_id, .. } => (None, Some(member_id.clone())),
        };
        RecordKey { group_id: self.group_id().to_owned(), offset_of, member_id }
    }

    /// Whether the record says that its key is gone.
    pub fn is_tombstone(&self) -> bool {
        matches!(
            self.0,
            Entry::Group { value: None, .. }
                | Entry::Offset { value: None, .. }
                | Entry::Consumer { value: None, .. }
        )
    }

    pub fn group_id(&self) -> &str {
        match &self.0 {
            Entry::Offset { group_id, .. } => group_id,
            Entry::Group { group_id, .. }
            | Entry::ConsumerGroup { group_id, .. }
            | Entry::Consumer { group_id, .. } => group_id,
        }
    }

    pub(crate) fn group_tombstone(group_id: &str) -> Self {
        Self(Entry::Group { group_id: group_id.to_owned(), value: None })
    }

    pub(crate) fn consumer_tombstone(group_id: &str, member_id: &str) -> Self {
        let (group_id, member_id) = (group_id.to_owned(), member_id.to_owned());
        Self(Entry::Consumer { group_id, member_id, value: None })
    }

    pub(crate) fn offset_tombstone(group_id: &str, topic: &str, partition: i32) -> Self {
        let (group_id, topic) = (group_id.into(), topic.into());
        Self(Entry::Offset { group_id, topic, partition, value: None })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Group {
        group_id: String,
        value: Option<StoredGroup>,
    },
    Offset {
        /// These two are shared, since a commit makes a record for each partition.
        group_id: Arc<str>,
        topic: Arc<str>,
        partition: i32,
        value: Option<StoredOffset>,
    },
    /// It has the key of `Group`, so that one record changes a group's kind.
    ConsumerGroup {
        group_id: String,
        value: StoredConsumerGroup,
    },
    Consumer {
        group_id: String,
        member_id: String,
        value: Option<Box<StoredConsumer>>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredGroup {
    pub(crate) generation: i32,
    pub(crate) protocol_type: Option<String>,
    pub(crate) protocol: Option<String>,
    pub(crate) leader: Option<String>,
    pub(crate) state_since_ms: Millis,
    pub(crate) members: Vec<StoredMember>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredMember {
    pub(crate) member_id: String,
    pub(crate) instance_id: Option<String>,
    pub(crate) client_id: String,
    pub(crate) client_host: String,
    pub(crate) session_timeout_ms: Millis,
    pub(crate) rebalance_timeout_ms: Millis,
    /// For the group's protocol alone.
    pub(crate) metadata: Vec<u8>,
    pub(crate) assignment: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredOffset {
    pub(crate) offset: i64,
    pub(crate) leader_epoch: i32,
    pub(crate) metadata: String,
    pub(crate) committed_ms: Millis,
    /// Set by the versions of OffsetCommit that choose their own retention.
    pub(crate) expires_ms: Option<Millis>,
    /// Tells the topic from a later one of the same name. Older records lack it.
    pub(crate) topic_id: Option<[u8; 16]>,
}

impl StoredOffset {
    /// Whether the topic that it was committed for is gone.
    pub(crate) fn is_orphan(&self, cluster: &Cluster, topic: &str) -> bool {
        cluster.topic(topic).is_none_or(|topic| self.topic_id.is_some_and(|id| id != topic.id.0))
    }
}
