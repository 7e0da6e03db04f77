//! ListGroups.

use groupscope_wire::messages::{ListGroupsRequest, ListGroupsResponse, ListedGroup};

use crate::context::{Caller, Context};
use crate::shard::Shards;

pub(crate) fn list(cx: &mut Context, shards: &Shards, caller: Caller, request: &ListGroupsRequest) {
    let mut reply = ListGroupsResponse::default();
    match shards.all_groups() {
        Ok(groups) => {
            let listed = groups.map(|group| group.classic.listing());
            reply.groups = listed.filter(|group| is_wanted(request, group)).collect();
        }
        Err(error) => reply.error_code = error,
    }
    cx.reply(caller, reply.into());
}

fn is_wanted(request: &ListGroupsRequest, group: &ListedGroup) -> bool {
    let (states, types) = (&request.states_filter, &request.types_filter);
    let is_its_state = |state: &String| state.trim().eq_ignore_ascii_case(&group.group_state);
    let is_its_type = |kind: &String| kind.eq_ignore_ascii_case(&group.group_type);
    (states.is_empty() || states.iter().any(is_its_state))
        && (types.is_empty() || types.iter().any(is_its_type))
}
