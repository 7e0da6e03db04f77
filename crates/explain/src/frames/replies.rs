//! What replies add to a group's calls.

use groupscope_events::{GroupState, Millis};
use groupscope_observe::partitions::tidy;
use groupscope_wire::consumer::{PROTOCOL_TYPE, Subscription};
use groupscope_wire::messages::{DescribedConsumerGroup, DescribedGroup, JoinGroupResponse};
use groupscope_wire::{ErrorCode, Response};

use super::calls::{Body, Described, Description, Group, Joined, Who};
use super::cluster::{Cluster, share};
use super::reader::{Reader, given, in_order};

const CLASSIC_MEMBER_TYPE: i8 = 0;
const STATES: [GroupState; 6] = [
    GroupState::Empty,
    GroupState::PreparingRebalance,
    GroupState::CompletingRebalance,
    GroupState::Stable,
    GroupState::Assigning,
    GroupState::Reconciling,
];

pub(super) fn answer(
    group: &mut Group,
    cluster: &mut Cluster,
    call: usize,
    tick: usize,
    reply: Response,
) {
    let mut error = reply.error();
    let mut who = group.calls[call].who;
    let mut body = std::mem::replace(&mut group.calls[call].body, Body::Heartbeat);
    match (&mut body, reply) {
        (Body::Join(join), Response::JoinGroup(reply)) => {
            if join.is_first {
                who = group.christen(who, &reply.member_id);
            }
            join.outcome = (!error.is_error()).then(|| group.joined(reply));
        }
        (Body::Sync(sync), Response::SyncGroup(reply)) if !error.is_error() => {
            sync.given = given(&reply.assignment);
            let dealt = sync.shares.iter().filter_map(|it| it.1.as_ref());
            dealt.chain(&sync.given).for_each(|it| cluster.see_given(tick, it));
        }
        (Body::Leave(leavers), Response::LeaveGroup(reply)) => {
            error = reply.error_code;
            for (index, leaver) in leavers.iter_mut().enumerate() {
                let own = reply.members.get(index).map(|it| it.error_code);
                leaver.is_refused = error.is_error() || own.is_some_and(ErrorCode::is_error);
            }
        }
        (Body::Beat(beat), Response::ConsumerGroupHeartbeat(reply)) if !error.is_error() => {
            who = group.christen(who, reply.member_id.as_deref().unwrap_or_default());
            let interval_ms = Millis::try_from(reply.heartbeat_interval_ms).unwrap_or(0);
            beat.outcome = Some((reply.member_epoch, interval_ms));
            if let Some(assignment) = reply.assignment {
                let given = cluster.named(assignment.topic_partitions);
                cluster.see_given(tick, &given);
                beat.news.get_or_insert_default().given = Some(given);
            }
        }
        _ => {}
    }
    let call = &mut group.calls[call];
    (call.who, call.body, call.reply) = (who, body, Some((tick, error)));
}

impl Group {
    /// Gives a member that came without an id the one that a frame has for it.
    fn christen(&mut self, who: Who, id: &str) -> Who {
        if id.is_empty() || self.ids.get(&self.people[who].id) == Some(&who) {
            return who;
        }
        let Some(&listed) = self.ids.get(id) else {
            self.ids.insert(id.to_owned(), who);
            id.clone_into(&mut self.people[who].id);
            return who;
        };
        // The leader's reply has named it first.
        let own = std::mem::take(&mut self.people[who]);
        let person = &mut self.people[listed];
        person.client_id = person.client_id.take().or(own.client_id);
        person.instance_id = person.instance_id.take().or(own.instance_id);
        listed
    }

    fn joined(&mut self, reply: JoinGroupResponse) -> Joined {
        let mut members = Vec::new();
        for listed in &reply.members {
            let (id, instance_id) = (&listed.member_id, listed.group_instance_id.as_deref());
            let is_it = |who: &Who| {
                let person = &self.people[*who];
                let stem = instance_id.or(person.client_id.as_deref()).unwrap_or_default();
                person.instance_id.as_deref() == instance_id && id.starts_with(stem)
            };
            if !self.ids.contains_key(id)
                && let Some(at) = self.nameless.iter().rposition(is_it)
            {
                let who = self.nameless.remove(at);
                self.christen(who, id);
            }
            members.push(self.who(id, instance_id));
        }
        if !members.is_empty() {
            self.nameless.clear();
        }
        Joined {
            generation: reply.generation_id,
            protocol: reply.protocol_name.filter(|it| !it.is_empty()),
            leader: (!reply.leader.is_empty()).then(|| self.who(&reply.leader, None)),
            members,
            skips_assignment: reply.skip_assignment,
        }
    }

    fn introduce(&mut self, id: &str, instance_id: Option<&str>, client_id: String) -> Who {
        let who = self.who(id, instance_id);
        self.people[who].client_id.get_or_insert(client_id);
        who
    }
}

/// Takes what a reply to a tool says of whole groups.
pub(super) fn describe(reader: &mut Reader, cluster: &mut Cluster, tick: usize, reply: Response) {
    let mut overhear =
        |name: &str,
         error: ErrorCode,
         state: &str,
         read: &dyn Fn(&mut Group, GroupState) -> Description| {
            let state = STATES.into_iter().find(|it| it.name() == state && !error.is_error());
            if let Some((state, group)) = state.and_then(|it| Some((it, reader.group(name)?))) {
                let description = read(&mut reader.groups[group], state);
                let held = description.members.iter().filter_map(|it| it.held.as_ref());
                held.for_each(|it| cluster.see_given(tick, it));
                reader.overhear(group, tick, Body::Described(Box::new(description)));
            }
        };
    match reply {
        Response::DescribeGroups(reply) => {
            for it in &reply.groups {
                overhear(&it.group_id, it.error_code, &it.group_state, &|group, state| {
                    classic(group, state, it)
                });
            }
        }
        Response::ConsumerGroupDescribe(reply) => {
            for it in &reply.groups {
                overhear(&it.group_id, it.error_code, &it.group_state, &|group, state| {
                    kip848(group, state, it)
                });
            }
        }
        Response::DeleteGroups(reply) => {
            for deleted in reply.results.iter().filter(|it| !it.error_code.is_error()) {
                if let Some(&group) = reader.positions.get(&deleted.group_id) {
                    reader.overhear(group, tick, Body::Deleted);
                }
            }
        }
        _ => {}
    }
}

fn classic(group: &mut Group, state: GroupState, listed: &DescribedGroup) -> Description {
    // During a rebalance the assignments are those of the generation before.
    let is_readable = listed.protocol_type == PROTOCOL_TYPE && state == GroupState::Stable;
    let members = listed.members.iter().map(|it| {
        let subscription = is_readable.then(|| Subscription::decode(&it.member_metadata).ok());
        Described {
            who: group.introduce(
                &it.member_id,
                it.group_instance_id.as_deref(),
                it.client_id.clone(),
            ),
            is_classic: true,
            topics: subscription.flatten().map(|it| in_order(it.body.topics)),
            held: is_readable.then(|| given(&it.member_assignment)).flatten(),
            ..Described::default()
        }
    });
    let protocol = Some(listed.protocol_data.clone()).filter(|it| !it.is_empty());
    Description { state, epochs: None, protocol, members: members.collect() }
}

fn kip848(group: &mut Group, state: GroupState, listed: &DescribedConsumerGroup) -> Description {
    let members = listed.members.iter().map(|it| {
        let held = it.assignment.topic_partitions.iter();
        Described {
            who: group.introduce(&it.member_id, it.instance_id.as_deref(), it.client_id.clone()),
            epoch: it.member_epoch,
            is_classic: it.member_type == CLASSIC_MEMBER_TYPE,
            topics: Some(in_order(it.subscribed_topic_names.clone())),
            pattern: it.subscribed_topic_regex.clone().filter(|it| !it.is_empty()),
            held: Some(tidy(
                held.map(|it| share(it.topic_name.clone(), it.partitions.clone())).collect(),
            )),
        }
    });
    let epochs = Some((listed.group_epoch, listed.assignment_epoch));
    let protocol = Some(listed.assignor_name.clone()).filter(|it| !it.is_empty());
    Description { state, epochs, protocol, members: members.collect() }
}
