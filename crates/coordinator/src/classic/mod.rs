//! The classic protocol: members meet at a barrier, and their leader computes the assignment.

mod describe;
mod group;
mod heartbeat;
mod join;
mod leave;
mod member;
mod migration;
mod operator;
mod rebalance;
mod static_member;
mod stored;
mod sync;

pub(crate) use describe::{ALL_GROUP_OPERATIONS, describe};
pub(crate) use group::{ClassicGroup, ClassicTimer};
pub(crate) use heartbeat::heartbeat;
pub(crate) use join::{MEMBER_ID_REQUIRED_SINCE, join};
pub(crate) use leave::{leave, outcome_of};
pub(crate) use member::{Client, Terms};
pub(crate) use migration::Migrant;
pub(crate) use stored::ClassicWrite;
pub(crate) use sync::sync;

use groupscope_wire::ErrorCode;

use crate::Cluster;
use crate::membership::Membership;
use crate::shard::Shards;

/// The group that a member's request names. To a member, no such group means no such member.
fn group_of_member<'a>(
    shards: &'a mut Shards,
    cluster: &Cluster,
    group_id: &str,
) -> Result<&'a mut Membership, ErrorCode> {
    shards.check_running()?;
    if group_id.is_empty() {
        return Err(ErrorCode::INVALID_GROUP_ID);
    }
    let shard = shards.active_mut(cluster.offsets_partition(group_id))?;
    let group = shard.groups.get_mut(group_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
    Ok(&mut group.membership)
}
