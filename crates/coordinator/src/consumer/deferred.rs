//! The ways in from code that classic groups run too. The page fetches what lies behind them later.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    HeartbeatRequest, JoinGroupRequest, LeavingMember, OffsetCommitRequest, SyncGroupRequest,
};

use super::{
    ConsumerGroup, ConsumerTimer, ConsumerWrite, StoredConsumer, StoredConsumerGroup,
    classic_members,
};
use crate::Record;
use crate::classic::{ClassicGroup, Client};
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::GroupKey;

type Outcome = Result<(), ErrorCode>;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(crate) fn classic_join(
        cx: &mut Context, group: &mut ConsumerGroup, caller: Caller, request: JoinGroupRequest, client: Client, entropy: u128,
    ) -> Outcome {
        classic_members::classic_join(cx, group, caller, request, client, entropy)
    }
    pub(crate) fn classic_sync(cx: &mut Context, group: &mut ConsumerGroup, caller: Caller, request: SyncGroupRequest) -> Outcome {
        classic_members::classic_sync(cx, group, caller, request)
    }
    pub(crate) fn classic_heartbeat(cx: &mut Context, group: &mut ConsumerGroup, caller: Caller, request: &HeartbeatRequest) -> Outcome {
        classic_members::classic_heartbeat(cx, group, caller, request)
    }
    pub(crate) fn classic_leave(cx: &mut Context, group: &mut ConsumerGroup, caller: Caller, leavers: Vec<LeavingMember>) {
        classic_members::classic_leave(cx, group, caller, leavers)
    }
    pub(crate) fn admit_commit(group: &ConsumerGroup, request: &OffsetCommitRequest, version: i16, records: &[Record]) -> Outcome {
        group.admit_commit(request, version, records)
    }
    pub(crate) fn finish_write(write: ConsumerWrite, cx: &mut Context, membership: Option<&mut Membership>, outcome: Outcome) {
        write.finish(cx, membership, outcome)
    }
    pub(crate) fn on_timer(group: &mut ConsumerGroup, cx: &mut Context, timer: ConsumerTimer) { group.on_timer(cx, timer) }
    pub(crate) fn store_if_idle(group: &mut ConsumerGroup, cx: &mut Context) { group.store_if_idle(cx) }
    pub(crate) fn make_way(group: &mut ConsumerGroup, cx: &mut Context) -> ClassicGroup { group.make_way(cx) }
    pub(crate) fn restore(key: GroupKey, stored: StoredConsumerGroup) -> ConsumerGroup { ConsumerGroup::restore(key, stored) }
    pub(crate) fn restore_member(group: &mut ConsumerGroup, id: &str, stored: StoredConsumer) -> bool { group.restore_member(id, stored) }
    pub(crate) fn resume(group: &mut ConsumerGroup, cx: &mut Context) { group.resume(cx) }
    pub(crate) fn close(group: &mut ConsumerGroup, cx: &mut Context, error: ErrorCode) { group.close(cx, error) }
    pub(super) fn settle(membership: &mut Membership, cx: &mut Context) { membership.settle_consumer_group(cx) }
}
