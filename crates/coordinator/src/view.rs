//! A group as an operator sees it.

use groupscope_events::GroupState;

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupView {
    pub id: String,
    pub state: GroupState,
    pub generation: i32,
    /// None for a group that has never had a member.
    pub protocol_type: Option<String>,
    /// The assignor of the current generation.
    pub protocol: Option<String>,
    /// The leader's member id.
    pub leader: Option<String>,
    /// In the order of DescribeGroups.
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
    pub assignment: Vec<u8>,
    /// Whether it has sent this generation's SyncGroup. Nobody has during a join phase.
    pub has_synced: bool,
}
