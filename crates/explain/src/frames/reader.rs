//! Sorts frames into each group's calls.

use groupscope_events::{Millis, Partitions};
use groupscope_import::PastedFrame;
use groupscope_observe::partitions::tidy;
use groupscope_sorted::SortedMap;
use groupscope_trace::file::MAX_GROUPS;
use groupscope_wire::consumer::{Assignment, PROTOCOL_TYPE, Subscription};
use groupscope_wire::messages::{JoinGroupRequest, LeaveGroupRequest, LeavingMember};
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

use super::calls::{Beat, Body, Call, Group, Join, Leaver, NOBODY, News, Person, Sync, Who};
use super::cluster::{Cluster, UNKNOWN_BROKER, share, split_address};
use super::schedule::{Fate, Kind, Passage};
use super::{decode, replies};
use crate::incident::UNNAMED_GROUP;

const MEMBER_ID_REQUIRED_SINCE: i16 = 4;

#[derive(Default)]
pub(super) struct Reader {
    pub groups: Vec<Group>,
    pub positions: SortedMap<String, usize>,
    /// By the frame of a request that awaits its reply: its group, its call, and what it commits.
    open: SortedMap<usize, (usize, usize, Option<Partitions>)>,
    /// The first member to use each connection.
    users: SortedMap<u64, (usize, Who)>,
    /// Replies without a request, until it is known whose they are.
    strays: Vec<(usize, Passage, Response)>,
    /// By tick, the group and the member of each of those.
    pub addressees: SortedMap<usize, (usize, Who)>,
    pub unreadable: usize,
    pub has_too_many_groups: bool,
}

impl Reader {
    pub(super) fn read(
        &mut self,
        cluster: &mut Cluster,
        tick: usize,
        passage: Passage,
        frame: &PastedFrame,
    ) {
        let is_read = match passage.kind {
            Kind::Request { fate, .. } => decode::request(frame)
                .map(|it| self.request(cluster, tick, passage, fate, frame, it)),
            Kind::Reply { request } => {
                decode::reply(frame).map(|it| self.reply(cluster, tick, passage, request, it.body))
            }
            Kind::Closing => return,
        };
        self.unreadable += usize::from(is_read.is_none() && decode::is_relevant(frame));
    }

    pub(super) fn group(&mut self, name: &str) -> Option<usize> {
        if !self.positions.contains_key(name) {
            if self.groups.len() == MAX_GROUPS {
                self.has_too_many_groups = true;
                return None;
            }
            self.positions.insert(name.to_owned(), self.groups.len());
            self.groups.push(Group::new(name));
        }
        self.positions.get(name).copied()
    }

    /// False for a request of a group that is over the limit.
    pub(super) fn follows(&self, request: &Request) -> bool {
        sender(request).is_none_or(|(group, ..)| self.positions.contains_key(group))
    }

    fn request(
        &mut self,
        cluster: &mut Cluster,
        tick: usize,
        passage: Passage,
        fate: Fate,
        pasted: &PastedFrame,
        frame: RequestFrame,
    ) {
        let Some((name, id, instance_id, generation)) = sender(&frame.body) else { return };
        let Some(position) = self.group(name).filter(|_| fate != Fate::Stuck) else { return };
        let (group, client_id) = (&mut self.groups[position], frame.client_id.unwrap_or_default());
        let mut who = group.who(id, instance_id);
        let mut committed = None;
        let body = match frame.body {
            Request::JoinGroup(request) => {
                let instance_id = request.group_instance_id.clone();
                let join = read_join(request, frame.version);
                if join.is_first {
                    who = group.newcomer(&client_id, instance_id);
                    let is_in = fate == Fate::Unanswered && !join.needs_id;
                    group.nameless.extend(is_in.then_some(who));
                }
                Body::Join(Box::new(join))
            }
            Request::SyncGroup(request) => {
                let shares = request.assignments.iter();
                let shares =
                    shares.map(|it| (group.who(&it.member_id, None), given(&it.assignment)));
                Body::Sync(Box::new(Sync { shares: shares.collect(), given: None }))
            }
            Request::LeaveGroup(request) => Body::Leave(read_leave(group, request, &client_id)),
            Request::ConsumerGroupHeartbeat(request) => {
                if who == NOBODY {
                    who = group.newcomer(&client_id, request.instance_id);
                }
                let news = News {
                    rebalance_ms: Millis::try_from(request.rebalance_timeout_ms).ok(),
                    topics: request.subscribed_topic_names.map(in_order),
                    pattern: request.subscribed_topic_regex,
                    assignor: request.server_assignor,
                    owned: request.topic_partitions.map(|it| cluster.named(it)),
                    given: None,
                };
                let news = (news != News::default()).then(|| Box::new(news));
                Body::Beat(Beat { outcome: None, news })
            }
            Request::OffsetCommit(request) => {
                if group.people[who].claim.as_ref().is_none_or(|it| it.0 == generation) {
                    let topics = request.topics.into_iter().map(|it| {
                        let name =
                            if it.name.is_empty() { cluster.name_of(it.topic_id) } else { it.name };
                        share(name, it.partitions.iter().map(|it| it.partition_index).collect())
                    });
                    committed = Some(tidy(topics.collect()));
                }
                Body::Commit
            }
            _ => Body::Heartbeat,
        };
        if who != NOBODY {
            group.people[who].client_id.get_or_insert(client_id);
            group.hear_from(pasted);
            self.users.entry(passage.connection).or_insert((position, who));
        }
        if fate == Fate::Answered {
            self.open.insert(passage.frame, (position, group.calls.len(), committed));
        }
        let endpoint = cluster.endpoint(pasted);
        let call =
            Call { who, tick, is_asked: true, reply: None, generation, endpoint, life: 0, body };
        group.calls.push(call);
    }

    fn reply(
        &mut self,
        cluster: &mut Cluster,
        tick: usize,
        passage: Passage,
        request: Option<usize>,
        reply: Response,
    ) {
        match request.and_then(|frame| self.open.remove(&frame)) {
            Some((group, call, committed)) => {
                let group = &mut self.groups[group];
                replies::answer(group, cluster, call, tick, reply);
                let Call { who, generation, .. } = group.calls[call];
                if let Some(committed) = committed.filter(|_| group.calls[call].is_granted()) {
                    let claim = group.people[who].claim.get_or_insert((generation, [].into()));
                    super::shares::add(&mut claim.1, &committed);
                }
            }
            None if request.is_none() && blank_body(&reply).is_some() => {
                self.strays.push((tick, passage, reply));
            }
            None => replies::describe(self, cluster, tick, reply),
        }
    }

    /// Gives each reply without a request to the group that has its member or its connection.
    pub(super) fn finish(&mut self, cluster: &mut Cluster, shows_connections: bool) {
        let is_sole = self.groups.len() == 1 && !shows_connections;
        for (tick, passage, reply) in std::mem::take(&mut self.strays) {
            let id = match &reply {
                Response::JoinGroup(it) => it.member_id.as_str(),
                Response::ConsumerGroupHeartbeat(it) => it.member_id.as_deref().unwrap_or_default(),
                _ => "",
            };
            let leader = if let Response::JoinGroup(it) = &reply { it.leader.as_str() } else { "" };
            let has = |id: &str| {
                self.groups.iter().position(|it| !id.is_empty() && it.ids.contains_key(id))
            };
            let user = self.users.get(&passage.connection).copied();
            let known = has(id).or(has(leader)).or(user.map(|it| it.0)).or(is_sole.then_some(0));
            let Some(position) = known.or_else(|| self.group(UNNAMED_GROUP)) else { continue };
            let (group, Some(body)) = (&mut self.groups[position], blank_body(&reply)) else {
                continue;
            };
            let who = match user {
                Some((_, user)) if id.is_empty() => user,
                _ => group.who(id, None),
            };
            let endpoint = (usize::MAX, UNKNOWN_BROKER);
            let call = Call {
                who,
                tick,
                is_asked: false,
                reply: None,
                generation: -1,
                endpoint,
                life: 0,
                body,
            };
            group.calls.push(call);
            replies::answer(group, cluster, group.calls.len() - 1, tick, reply);
            self.addressees.insert(tick, (position, who));
        }
        for group in self.groups.iter_mut().filter(|it| !it.calls.is_sorted_by_key(|it| it.tick)) {
            groupscope_sorted::sort_by(&mut group.calls, |a, b| a.tick.cmp(&b.tick));
        }
    }

    /// What an onlooker was told about a group as a whole.
    pub(super) fn overhear(&mut self, group: usize, tick: usize, body: Body) {
        let (reply, endpoint) = (Some((tick, ErrorCode::NONE)), (usize::MAX, UNKNOWN_BROKER));
        let call = Call {
            who: NOBODY,
            tick,
            is_asked: false,
            reply,
            generation: -1,
            endpoint,
            life: 0,
            body,
        };
        self.groups[group].calls.push(call);
    }
}

impl Group {
    /// A member that has no id yet. It keeps this one if no frame gives its own.
    fn newcomer(&mut self, client_id: &str, instance_id: Option<String>) -> Who {
        let who = self.people.len();
        let id = format!("{}-unanswered-{who}", instance_id.as_deref().unwrap_or(client_id));
        self.people.push(Person { id, instance_id, ..Person::default() });
        who
    }

    fn hear_from(&mut self, request: &PastedFrame) {
        if let Some((sender, _)) = &request.endpoints {
            let host = split_address(sender).0;
            self.is_wide |= self.host.get_or_insert_with(|| host.to_owned()) != host;
        }
    }
}

/// The group, the member id, the instance id and the generation of a member's request.
fn sender(request: &Request) -> Option<(&str, &str, Option<&str>, i32)> {
    let (group, id, instance_id, generation) = match request {
        Request::JoinGroup(it) => (&it.group_id, &it.member_id, &it.group_instance_id, -1),
        Request::SyncGroup(it) => {
            (&it.group_id, &it.member_id, &it.group_instance_id, it.generation_id)
        }
        Request::Heartbeat(it) => {
            (&it.group_id, &it.member_id, &it.group_instance_id, it.generation_id)
        }
        Request::OffsetCommit(it) => {
            (&it.group_id, &it.member_id, &it.group_instance_id, it.generation_id_or_member_epoch)
        }
        Request::ConsumerGroupHeartbeat(it) => {
            (&it.group_id, &it.member_id, &it.instance_id, it.member_epoch)
        }
        Request::LeaveGroup(it) => return Some((&it.group_id, "", None, -1)),
        _ => return None,
    };
    Some((group, id, instance_id.as_deref(), generation))
}

fn blank_body(reply: &Response) -> Option<Body> {
    Some(match reply {
        Response::JoinGroup(_) => Body::Join(Box::default()),
        Response::SyncGroup(_) => Body::Sync(Box::default()),
        Response::Heartbeat(_) => Body::Heartbeat,
        Response::OffsetCommit(_) => Body::Commit,
        Response::LeaveGroup(_) => Body::Leave(Vec::new()),
        Response::ConsumerGroupHeartbeat(_) => Body::Beat(Beat::default()),
        _ => return None,
    })
}

fn read_join(request: JoinGroupRequest, version: i16) -> Join {
    let is_consumer = request.protocol_type == PROTOCOL_TYPE;
    let first = request.protocols.first().filter(|_| is_consumer);
    let subscription = first.and_then(|it| Subscription::decode(&it.metadata).ok());
    let subscription = subscription.unwrap_or_default().body;
    let names = request.protocols.iter().fold(0, |sum, it| digest(sum, it.name.as_bytes()));
    let session_ms = Millis::try_from(request.session_timeout_ms).ok();
    let owned = tidy(subscription.owned_partitions);
    Join {
        is_first: request.member_id.is_empty(),
        needs_id: request.group_instance_id.is_none() && version >= MEMBER_ID_REQUIRED_SINCE,
        session_ms,
        rebalance_ms: Millis::try_from(request.rebalance_timeout_ms).ok().or(session_ms),
        names,
        terms: request.protocols.iter().fold(names, |sum, it| digest(sum, &it.metadata)),
        is_consumer,
        topics: in_order(subscription.topics),
        has_past: !request.member_id.is_empty() && !owned.is_empty(),
        owned,
        reason: request.reason,
        outcome: None,
    }
}

fn read_leave(group: &mut Group, request: LeaveGroupRequest, client_id: &str) -> Vec<Leaver> {
    let LeaveGroupRequest { member_id, mut members, .. } = request;
    if members.is_empty() {
        members.push(LeavingMember { member_id, ..LeavingMember::default() });
    }
    let read = |LeavingMember { member_id, group_instance_id: instance_id, reason, .. }| {
        let who = group.who(&member_id, instance_id.as_deref());
        let is_other = group.people[who].client_id.as_ref().is_some_and(|own| own != client_id);
        Leaver {
            who,
            instance_id,
            reason,
            is_evicted: who == NOBODY || is_other,
            is_refused: false,
        }
    };
    members.into_iter().map(read).collect()
}

/// The partitions in an assignment. A member that is given nothing may be sent no bytes.
pub(super) fn given(bytes: &[u8]) -> Option<Partitions> {
    match bytes {
        [] => Some([].into()),
        _ => Assignment::decode(bytes).ok().map(|it| tidy(it.body.assigned_partitions)),
    }
}

pub(super) fn in_order(mut topics: Vec<String>) -> Vec<String> {
    groupscope_sorted::sort(&mut topics);
    topics.dedup();
    topics
}

/// FNV-1a, over the bytes and their number.
fn digest(sum: u64, bytes: &[u8]) -> u64 {
    let mix = |sum: u64, byte: &u8| (sum ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    (bytes.len() as u32).to_be_bytes().iter().chain(bytes).fold(sum, mix)
}
