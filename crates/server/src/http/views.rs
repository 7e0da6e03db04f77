//! The JSON that the API answers with.

use std::collections::BTreeMap;

use groupscope_coordinator::{GroupView, MemberView};
use groupscope_events::{Partitions, Standing};
use groupscope_wire::consumer::{Assignment, PROTOCOL_TYPE};
use serde::Serialize;

use crate::Broker;
use crate::faults;
use crate::groups::Groups;
use crate::server::Server;

#[derive(Serialize)]
pub(super) struct Overview {
    bootstrap: String,
    brokers: Vec<Broker>,
    topics: Vec<Topic>,
    groups: Vec<Group>,
    faults: Vec<Fault>,
}

#[derive(Serialize)]
struct Topic {
    name: String,
    partitions: i32,
}

#[derive(Serialize)]
pub(super) struct Group {
    id: String,
    state: &'static str,
    generation: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_epoch: Option<i32>,
    protocol_type: Option<String>,
    protocol: Option<String>,
    leader: Option<String>,
    coordinator: i32,
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Member {
    member_id: String,
    instance_id: Option<String>,
    client_id: String,
    client_host: String,
    name: String,
    assignment: Option<BTreeMap<String, Vec<i32>>>,
    #[serde(flatten)]
    reconciliation: Option<Reconciliation>,
}

/// What a member of a KIP-848 group has besides.
#[derive(Serialize)]
struct Reconciliation {
    member_epoch: i32,
    target: Partitions,
    revoking: Partitions,
    is_classic: bool,
}

#[derive(Serialize)]
pub(super) struct Fault {
    id: u64,
    api: String,
    group: Option<String>,
    member: Option<String>,
    delay_ms: Option<u64>,
    error: Option<i16>,
    count: u32,
}

impl Overview {
    pub(super) fn of(server: &Server) -> Self {
        let faults = server.faults().pending().iter().map(Fault::of).collect();
        let topics = server.store.topics().into_iter();
        let groups = server.groups();
        Self {
            bootstrap: server.addresses.bootstrap.clone(),
            brokers: server.addresses.brokers.clone(),
            topics: topics.map(|it| Topic { name: it.name, partitions: it.partitions }).collect(),
            groups: groups.all().into_iter().map(|group| Group::of(&groups, group)).collect(),
            faults,
        }
    }
}

impl Group {
    pub(super) fn of(groups: &Groups, group: GroupView) -> Self {
        let is_consumer = group.protocol_type.as_deref() == Some(PROTOCOL_TYPE);
        let member = |member: MemberView| Member {
            name: groups.name_of(&group.id, &member.member_id).unwrap_or(&member.member_id).into(),
            assignment: is_consumer.then(|| partitions(&member.assignment)).flatten(),
            reconciliation: member.standing.map(Reconciliation::of),
            member_id: member.member_id,
            instance_id: member.instance_id,
            client_id: member.client_id,
            client_host: member.client_host,
        };
        let mut members: Vec<_> = group.members.into_iter().map(member).collect();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            coordinator: groups.coordinator(&group.id),
            id: group.id,
            state: group.state.name(),
            generation: group.generation,
            target_epoch: group.target_epoch,
            protocol_type: group.protocol_type,
            protocol: group.protocol,
            leader: group.leader,
            members,
        }
    }
}

impl Reconciliation {
    fn of(Standing { progress, target, is_classic, .. }: Standing) -> Self {
        Self { member_epoch: progress.epoch, target, revoking: progress.revoking, is_classic }
    }
}

impl Fault {
    pub(super) fn of(fault: &faults::Fault) -> Self {
        Self {
            id: fault.id,
            api: fault.api.to_string(),
            group: fault.group.clone(),
            member: fault.member.clone(),
            delay_ms: fault.effect.delay_ms,
            error: fault.effect.error.map(|error| error.0),
            count: fault.count,
        }
    }
}

fn partitions(assignment: &[u8]) -> Option<BTreeMap<String, Vec<i32>>> {
    let mut by_topic = BTreeMap::<_, Vec<_>>::new();
    for part in Assignment::decode(assignment).ok()?.body.assigned_partitions {
        by_topic.entry(part.topic).or_default().extend(part.partitions);
    }
    by_topic.values_mut().for_each(|partitions| partitions.sort_unstable());
    Some(by_topic)
}
