//! Delays and errors that an operator has ordered for requests still to come.

use groupscope_wire::{ApiKey, ErrorCode, Request};

pub(crate) const MAX_FAULTS: usize = 100;

/// The APIs whose requests say which group they are about.
pub(crate) const NAME_A_GROUP: [ApiKey; 12] = [
    ApiKey::JOIN_GROUP,
    ApiKey::SYNC_GROUP,
    ApiKey::HEARTBEAT,
    ApiKey::LEAVE_GROUP,
    ApiKey::CONSUMER_GROUP_HEARTBEAT,
    ApiKey::OFFSET_COMMIT,
    ApiKey::OFFSET_FETCH,
    ApiKey::FIND_COORDINATOR,
    ApiKey::DESCRIBE_GROUPS,
    ApiKey::CONSUMER_GROUP_DESCRIBE,
    ApiKey::DELETE_GROUPS,
    ApiKey::OFFSET_DELETE,
];

/// Those that also say which member sent them.
pub(crate) const NAME_A_MEMBER: &[ApiKey] = NAME_A_GROUP.split_at(6).0;

#[derive(Debug, Default)]
pub(crate) struct Faults {
    /// Oldest first.
    pending: Vec<Fault>,
    last_id: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub(crate) id: u64,
    pub(crate) api: ApiKey,
    pub(crate) group: Option<String>,
    /// A member id, or a name in the group's trace, which outlasts the id.
    pub(crate) member: Option<String>,
    pub(crate) effect: Effect,
    /// How many more requests it will hit.
    pub(crate) count: u32,
}

/// The delay comes first. A request that fails has no effect.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effect {
    pub(crate) delay_ms: Option<u64>,
    pub(crate) error: Option<ErrorCode>,
}

/// Whom a request speaks for.
#[derive(Debug, Default)]
pub(crate) struct Subject<'a> {
    pub(crate) groups: Vec<&'a str>,
    pub(crate) members: Vec<&'a str>,
}

impl Faults {
    pub(crate) fn pending(&self) -> &[Fault] {
        &self.pending
    }

    /// Gives the fault its id. `None` if too many are pending.
    pub(crate) fn add(&mut self, fault: Fault) -> Option<&Fault> {
        if self.pending.len() >= MAX_FAULTS {
            return None;
        }
        self.last_id += 1;
        self.pending.push(Fault { id: self.last_id, ..fault });
        self.pending.last()
    }

    pub(crate) fn cancel(&mut self, id: u64) -> Option<Fault> {
        let index = self.pending.iter().position(|fault| fault.id == id)?;
        Some(self.pending.remove(index))
    }

    /// Spends the oldest fault that fits a request.
    pub(crate) fn take(&mut self, api: ApiKey, subject: &Subject) -> Option<Effect> {
        let fits = |wanted: &Option<String>, named: &[&str]| {
            wanted.as_deref().is_none_or(|wanted| named.contains(&wanted))
        };
        let index = self.pending.iter().position(|fault| {
            fault.api == api
                && fits(&fault.group, &subject.groups)
                && fits(&fault.member, &subject.members)
        })?;
        let fault = &mut self.pending[index];
        fault.count -= 1;
        Some(if fault.count == 0 { self.pending.remove(index).effect } else { fault.effect })
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn of(request: &'a Request) -> Self {
        let (groups, members): (Vec<&String>, Vec<&String>) = match request {
            Request::JoinGroup(it) => (vec![&it.group_id], vec![&it.member_id]),
            Request::SyncGroup(it) => (vec![&it.group_id], vec![&it.member_id]),
            Request::Heartbeat(it) => (vec![&it.group_id], vec![&it.member_id]),
            Request::ConsumerGroupHeartbeat(it) => (vec![&it.group_id], vec![&it.member_id]),
            Request::OffsetCommit(it) => (vec![&it.group_id], vec![&it.member_id]),
            Request::LeaveGroup(it) => {
                let batched = it.members.iter().map(|member| &member.member_id);
                (vec![&it.group_id], batched.chain([&it.member_id]).collect())
            }
            Request::OffsetFetch(it) => {
                let batched = it.groups.iter().map(|group| &group.group_id);
                (batched.chain([&it.group_id]).collect(), Vec::new())
            }
            Request::FindCoordinator(it) => {
                (it.coordinator_keys.iter().chain([&it.key]).collect(), Vec::new())
            }
            Request::DescribeGroups(it) => (it.groups.iter().collect(), Vec::new()),
            Request::ConsumerGroupDescribe(it) => (it.group_ids.iter().collect(), Vec::new()),
            Request::DeleteGroups(it) => (it.groups_names.iter().collect(), Vec::new()),
            Request::OffsetDelete(it) => (vec![&it.group_id], Vec::new()),
            _ => return Self::default(),
        };
        let borrowed = |names: Vec<&'a String>| names.into_iter().map(String::as_str).collect();
        Self { groups: borrowed(groups), members: borrowed(members) }
    }
}
