//! What tables say of one group at one moment.

use groupscope_events::Partitions;
use groupscope_sorted::SortedMap;
use serde::Serialize;

/// `None` stands for what the tables do not show. No table lists subscriptions.
///
/// It serializes as `explain --json` prints it, so a field that is renamed must keep its key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GroupLayout {
    /// Where its first table starts, from 1.
    pub line: usize,
    /// Older tools print none, and `kcat -L` knows no groups.
    pub group: Option<String>,
    /// As printed, such as `Stable`.
    pub state: Option<String>,
    /// The tool said that the group was rebalancing, when a classic group shows no owners.
    #[serde(rename = "rebalancing")]
    pub is_rebalancing: bool,
    /// Rows are or may be missing, as after `grep`.
    #[serde(rename = "partial")]
    pub is_partial: bool,
    pub assignor: Option<String>,
    #[serde(rename = "kip848")]
    pub is_kip848: Option<bool>,
    pub coordinator: Option<i32>,
    pub group_epoch: Option<i32>,
    pub target_epoch: Option<i32>,
    /// Idle members included, so it may exceed the length of `members`.
    pub member_count: Option<usize>,
    /// Partition counts: one more than the highest partition shown, or what `kcat -L` says.
    pub topics: SortedMap<String, i32>,
    /// The topics whose count is stated. The others may have more partitions.
    pub counted_topics: Vec<String>,
    /// In the order of their ids.
    pub members: Vec<TableMember>,
    /// By topic and partition.
    pub offsets: Vec<PartitionRow>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TableMember {
    pub line: usize,
    pub member_id: String,
    pub instance_id: Option<String>,
    pub client_id: Option<String>,
    /// Without Java's leading slash.
    pub host: Option<String>,
    pub partition_count: Option<usize>,
    /// `None` if it has partitions and no table says which.
    pub assignment: Option<Partitions>,
    /// Its member epoch, under KIP-848.
    pub epoch: Option<i32>,
    pub target: Option<Partitions>,
    /// Whether it speaks KIP-848, in a group that has both kinds of member.
    #[serde(rename = "upgraded")]
    pub is_upgraded: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PartitionRow {
    pub line: usize,
    pub topic: String,
    pub partition: i32,
    pub committed: Option<i64>,
    pub end: Option<i64>,
    pub lag: Option<i64>,
    /// A member's id.
    pub owner: Option<String>,
    /// The row says that nobody owns it, which a table without that column does not.
    #[serde(rename = "unowned")]
    pub is_unowned: bool,
}

impl GroupLayout {
    /// Whether it has only partition counts, as from `kcat -L`.
    pub fn is_topics_only(&self) -> bool {
        self.group.is_none()
            && self.state.is_none()
            && self.member_count.is_none()
            && self.members.is_empty()
            && self.offsets.is_empty()
    }
}
