//! DeleteGroups. A group goes once its tombstones are stored, and takes no members meanwhile.

use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{DeletableGroupResult, DeleteGroupsRequest, DeleteGroupsResponse};

use crate::ReplyToken;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::{GroupKey, Shards};
use crate::writes::Sequel;

/// The requests that wait for one write for each group that they delete.
#[derive(Debug, Clone, Default)]
pub(crate) struct Deletions(SortedMap<ReplyToken, Deletion>);

#[derive(Debug, Clone)]
struct Deletion {
    caller: Caller,
    results: Vec<DeletableGroupResult>,
    unfinished_writes: usize,
}

/// The result that waits for a write.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ResultSlot {
    token: ReplyToken,
    place: usize,
}

impl Deletions {
    pub(crate) fn start(
        &mut self,
        cx: &mut Context,
        shards: &mut Shards,
        caller: Caller,
        request: &DeleteGroupsRequest,
    ) {
        let mut deletion = Deletion { caller, results: Vec::new(), unfinished_writes: 0 };
        let mut seen = SortedSet::new();
        for id in request.groups_names.iter().filter(|id| seen.insert(id.as_str())) {
            let slot = ResultSlot { token: caller.token, place: deletion.results.len() };
            let outcome = write_tombstones(cx, shards, id, slot);
            deletion.unfinished_writes += usize::from(outcome.is_ok());
            deletion.results.push(DeletableGroupResult {
                group_id: id.clone(),
                error_code: outcome.err().unwrap_or_default(),
                ..Default::default()
            });
        }
        self.answer_or_keep(cx, deletion);
    }

    pub(crate) fn finish_write(
        &mut self,
        cx: &mut Context,
        shards: &mut Shards,
        key: &GroupKey,
        slot: ResultSlot,
        outcome: Result<(), ErrorCode>,
    ) {
        let Some(mut deletion) = self.0.remove(&slot.token) else { return };
        let outcome = outcome.and_then(|()| {
            let shard = shards.active_mut(key.partition)?;
            // An earlier request may have got there first.
            let existed = shard.delete(cx, &key.id, ErrorCode::COORDINATOR_NOT_AVAILABLE);
            existed.then_some(()).ok_or(ErrorCode::GROUP_ID_NOT_FOUND)
        });
        deletion.results[slot.place].error_code = outcome.err().unwrap_or_default();
        deletion.unfinished_writes -= 1;
        self.answer_or_keep(cx, deletion);
    }

    fn answer_or_keep(&mut self, cx: &mut Context, deletion: Deletion) {
        if deletion.unfinished_writes == 0 {
            let reply = DeleteGroupsResponse { results: deletion.results, ..Default::default() };
            cx.reply(deletion.caller, reply.into());
        } else {
            self.0.insert(deletion.caller.token, deletion);
        }
    }
}

fn write_tombstones(
    cx: &mut Context,
    shards: &mut Shards,
    id: &str,
    slot: ResultSlot,
) -> Result<(), ErrorCode> {
    let group = shards
        .active_mut(cx.cluster.offsets_partition(id))?
        .groups
        .get_mut(id)
        .ok_or(ErrorCode::GROUP_ID_NOT_FOUND)?;
    if !group.membership.is_empty() {
        return Err(ErrorCode::NON_EMPTY_GROUP);
    }
    if let Membership::Consumer(group) = &mut group.membership {
        // What it has yet to store would bring it back if it came after the tombstones.
        group.store(cx);
    }
    let mut tombstones = group.offsets.tombstones(cx, id, &|_, _| true);
    tombstones.append(&mut group.membership.tombstones());
    cx.write(group.membership.key(), tombstones, Sequel::GroupDeleted(slot));
    Ok(())
}
