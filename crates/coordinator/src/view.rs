//! A group as an operator sees it.

use groupscope_events::{GroupState, Standing};

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupView {
    pub id: String,
    pub state: GroupState,
    /// Under KIP-848, the group epoch.
    pub generation: i32,
    /// The group epoch for which the targets were computed. None for a classic group.
    pub target_epoch: Option<i32>,
    /// None for a group that has never had a member.
    pub protocol_type: Option<String>,
    /// The assignor of the current generation. Under KIP-848, the one that the members favour.
    pub protocol: Option<String>,
    /// The leader's member id. A KIP-848 group has none.
    pub leader: Option<String>,
    /// In the order of DescribeGroups or ConsumerGroupDescribe.
    pub members: Vec<MemberView>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberView {
    pub member_id: String,
    pub instance_id: Option<String>,
    pub client_id: String,
    pub client_host: String,
    /// As the leader sent it. It stays until the next one is stored, or is given up on.
    /// Under KIP-848, what the member may hold, in the same layout.
    pub assignment: Vec<u8>,
    /// Whether it has sent this generation's SyncGroup. Nobody has during a join phase.
    /// Under KIP-848, whether it holds its target.
    pub has_synced: bool,
    /// Its epoch, partitions and target. None in a classic group.
    pub standing: Option<Standing>,
}
