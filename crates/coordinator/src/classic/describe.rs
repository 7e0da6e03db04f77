//! DescribeGroups, and a classic group's line in ListGroups.

use groupscope_events::GroupState;
use groupscope_sorted::SortedSet;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    DescribeGroupsRequest, DescribeGroupsResponse, DescribedGroup, DescribedMember, ListedGroup,
};

use super::ClassicGroup;
use crate::context::{Caller, Context};
use crate::limits::Room;
use crate::shard::Shards;

const NOT_FOUND_SINCE: i16 = 6;
/// What a broker without an authorizer reports: a bit for each operation that applies to groups.
pub(crate) const ALL_GROUP_OPERATIONS: i32 = 3400;

pub(crate) fn describe(
    cx: &mut Context,
    shards: &Shards,
    caller: Caller,
    request: &DescribeGroupsRequest,
) {
    let (mut seen, mut room) = (SortedSet::new(), Room::for_reply());
    // Kafka describes a group as often as it is named, which lets a small request cost a lot.
    let groups = request.groups.iter().filter(|id| seen.insert(id.as_str())).map(|group_id| {
        let described = shards.find(cx.cluster, group_id).and_then(|group| {
            let group = group.filter(|group| shards.is_readable(group));
            let flaw = if group.is_some() { "is not a classic group" } else { "not found" };
            let group = group.and_then(|group| group.membership.classic());
            // The message for a missing group repeats its id.
            room.take(2 * group_id.len() + group.map_or(0, ClassicGroup::size_bytes))?;
            Ok(group.map_or_else(
                || describe_missing(group_id, flaw, caller.version),
                ClassicGroup::description,
            ))
        });
        let mut described = described
            .unwrap_or_else(|error_code| DescribedGroup { error_code, ..Default::default() });
        if request.include_authorized_operations && !described.error_code.is_error() {
            described.authorized_operations = ALL_GROUP_OPERATIONS;
        }
        DescribedGroup { group_id: group_id.clone(), ..described }
    });
    let reply = DescribeGroupsResponse { groups: groups.collect(), ..Default::default() };
    cx.reply(caller, reply.into());
}

fn describe_missing(group_id: &str, flaw: &str, version: i16) -> DescribedGroup {
    let group_state = GroupState::Dead.name().to_owned();
    let mut described = DescribedGroup { group_state, ..Default::default() };
    if version >= NOT_FOUND_SINCE {
        described.error_code = ErrorCode::GROUP_ID_NOT_FOUND;
        let message = format!("Group {group_id} {flaw}.");
        described.error_message = i16::try_from(message.len()).is_ok().then_some(message);
    }
    described
}

impl ClassicGroup {
    pub(crate) fn listing(&self) -> ListedGroup {
        ListedGroup {
            group_id: self.key.id.clone(),
            protocol_type: self.protocol_type.clone().unwrap_or_default(),
            group_state: self.state.name().to_owned(),
            group_type: "classic".to_owned(),
            ..Default::default()
        }
    }

    fn size_bytes(&self) -> usize {
        let names =
            [&self.protocol_type, &self.protocol].map(|it| it.as_deref().map_or(0, str::len));
        let assigned: usize = self.members.iter().map(|(_, member)| member.assignment.len()).sum();
        names[0] + names[1] + self.members.size_bytes() + assigned
    }

    fn description(&self) -> DescribedGroup {
        let protocol = self.protocol.as_deref().filter(|_| self.state == GroupState::Stable);
        let members = self.members.iter().map(|(member_id, member)| DescribedMember {
            member_id: member_id.to_owned(),
            group_instance_id: member.instance_id.clone(),
            client_id: member.client.id.clone(),
            client_host: member.client.host.clone(),
            member_metadata: member.metadata(protocol).to_vec(),
            member_assignment: member.assignment.clone(),
            ..Default::default()
        });
        DescribedGroup {
            group_state: self.state.name().to_owned(),
            protocol_type: self.protocol_type.clone().unwrap_or_default(),
            protocol_data: protocol.unwrap_or_default().to_owned(),
            members: members.collect(),
            ..Default::default()
        }
    }
}
