//! Which groups a request is about, and who it says it is from.

use groupscope_wire::{ErrorCode, Request, Response};

const GROUP_KEY_TYPE: i8 = 0;

/// Who a request claims to be. Both are absent from what an admin tool sends.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Claim<'a> {
    pub member_id: &'a str,
    pub instance_id: Option<&'a str>,
}

pub(crate) enum Address<'a> {
    /// A request that takes part in a group's life, and is reason enough to record that group.
    Participant(&'a str, Claim<'a>),
    /// A request that looks at groups or deletes from them.
    Onlooker(Vec<&'a str>),
    /// A FindCoordinator for these groups.
    Lookup(Vec<&'a str>),
    /// ApiVersions and Metadata, which are a group's business only if their sender turns out to be.
    Handshake,
    Unrelated,
}

impl<'a> Address<'a> {
    pub(crate) fn of(request: &'a Request) -> Self {
        let participant = |group: &'a str, member_id: &'a str, instance_id: &'a Option<String>| {
            Self::Participant(group, Claim { member_id, instance_id: instance_id.as_deref() })
        };
        match request {
            Request::JoinGroup(it) => {
                participant(&it.group_id, &it.member_id, &it.group_instance_id)
            }
            Request::SyncGroup(it) => {
                participant(&it.group_id, &it.member_id, &it.group_instance_id)
            }
            Request::Heartbeat(it) => {
                participant(&it.group_id, &it.member_id, &it.group_instance_id)
            }
            Request::ConsumerGroupHeartbeat(it) => {
                participant(&it.group_id, &it.member_id, &it.instance_id)
            }
            Request::OffsetCommit(it) => {
                participant(&it.group_id, &it.member_id, &it.group_instance_id)
            }
            Request::LeaveGroup(it) => match it.members.as_slice() {
                [] => participant(&it.group_id, &it.member_id, &None),
                [one] => participant(&it.group_id, &one.member_id, &one.group_instance_id),
                _ => Self::Onlooker(vec![&it.group_id]),
            },
            Request::OffsetFetch(it) if it.groups.is_empty() => Self::Onlooker(vec![&it.group_id]),
            Request::OffsetFetch(it) => {
                Self::Onlooker(distinct(it.groups.iter().map(|it| &it.group_id)))
            }
            Request::OffsetDelete(it) => Self::Onlooker(vec![&it.group_id]),
            Request::DescribeGroups(it) => Self::Onlooker(distinct(&it.groups)),
            Request::ConsumerGroupDescribe(it) => Self::Onlooker(distinct(&it.group_ids)),
            Request::DeleteGroups(it) => Self::Onlooker(distinct(&it.groups_names)),
            Request::FindCoordinator(it) if it.key_type != GROUP_KEY_TYPE => Self::Unrelated,
            Request::FindCoordinator(it) if it.coordinator_keys.is_empty() => {
                Self::Lookup(vec![&it.key])
            }
            Request::FindCoordinator(it) => Self::Lookup(distinct(&it.coordinator_keys)),
            Request::ApiVersions(_) | Request::Metadata(_) => Self::Handshake,
            _ => Self::Unrelated,
        }
    }
}

pub(crate) fn is_join(request: &Request) -> bool {
    match request {
        Request::ConsumerGroupHeartbeat(beat) => beat.member_epoch == 0,
        _ => matches!(request, Request::JoinGroup(_)),
    }
}

/// A reply's error for one of the groups that it answers for.
pub(crate) fn error_for(reply: &Response, group: &str) -> ErrorCode {
    let own = match reply {
        Response::DescribeGroups(reply) => {
            reply.groups.iter().find(|it| it.group_id == group).map(|it| it.error_code)
        }
        Response::ConsumerGroupDescribe(reply) => {
            reply.groups.iter().find(|it| it.group_id == group).map(|it| it.error_code)
        }
        Response::DeleteGroups(reply) => {
            reply.results.iter().find(|it| it.group_id == group).map(|it| it.error_code)
        }
        Response::OffsetFetch(reply) if reply.groups.len() > 1 => {
            reply.groups.iter().find(|it| it.group_id == group).map(|it| it.error_code)
        }
        _ => None,
    };
    own.unwrap_or_else(|| reply.error())
}

fn distinct<'a>(groups: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut groups: Vec<&str> = groups.into_iter().map(String::as_str).collect();
    groupscope_sorted::sort(&mut groups);
    groups.dedup();
    groups
}
