//! ListGroups.

use groupscope_sorted::SortedSet;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{ListGroupsRequest, ListGroupsResponse, ListedGroup};

use crate::context::{Caller, Context};
use crate::limits::Room;
use crate::shard::Shards;

pub(crate) fn list(cx: &mut Context, shards: &Shards, caller: Caller, request: &ListGroupsRequest) {
    let mut reply = ListGroupsResponse::default();
    match wanted_groups(shards, request) {
        Ok(groups) => reply.groups = groups,
        Err(error) => reply.error_code = error,
    }
    cx.reply(caller, reply.into());
}

fn wanted_groups(
    shards: &Shards,
    request: &ListGroupsRequest,
) -> Result<Vec<ListedGroup>, ErrorCode> {
    let states = Filter::new(&request.states_filter, str::trim);
    let types = Filter::new(&request.types_filter, |name| name);
    let (mut wanted, mut room) = (Vec::new(), Room::for_reply());
    for group in shards.all_groups()?.map(|group| group.membership.listing()) {
        if states.passes(&group.group_state) && types.passes(&group.group_type) {
            room.take(group.group_id.len() + group.protocol_type.len())?;
            wanted.push(group);
        }
    }
    Ok(wanted)
}

/// Names in any case. Without any, everything passes.
struct Filter(SortedSet<String>);

impl Filter {
    fn new(names: &[String], tidy: fn(&str) -> &str) -> Self {
        let mut filter = Self(SortedSet::new());
        for name in names {
            filter.0.insert(tidy(name).to_ascii_lowercase());
        }
        filter
    }

    fn passes(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.contains(&name.to_ascii_lowercase())
    }
}
