//! One group and its consumers at one step, rebuilt by replaying the trace.

use std::sync::Arc;

use groupscope_events::{
    GroupEvent, GroupState, LoadedMember, MemberEvent, Millis, Partitions, Phase, Standing,
};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::{ApiKey, Direction};

use crate::{
    Change, ClientId, Consumer, Fate, GroupId, Happening, Message, Origin, Step, Stimulus, Trace,
};

#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    pub group: GroupId,
    /// `None` while no broker is known to hold the group: before it exists, or as it moves.
    pub state: Option<GroupState>,
    /// Under KIP-848, the group epoch.
    pub generation: i32,
    /// The group epoch that the members' targets were computed for. Only a KIP-848 group has one.
    pub target_epoch: Option<i32>,
    pub protocol: Option<String>,
    pub coordinator: Option<i32>,
    /// The coordinator's view, in the order of admission.
    pub members: Vec<Member>,
    pub leader_id: Option<String>,
    /// Ids that were handed out and have not joined yet.
    pub pending: Vec<Member>,
    /// When the running join phase ends at the latest.
    pub join_deadline_ms: Option<Millis>,
    pub in_initial_delay: bool,
    /// The consumers' own view, which can lag the coordinator's.
    pub consumers: SortedMap<ClientId, Consumer>,
    pub topics: SortedMap<String, i32>,
    /// The topics that each regex subscription matches.
    pub patterns: SortedMap<String, Vec<String>>,
    /// What running consumers and the group's members subscribe to, or what the last of them did.
    pub(crate) wanted_topics: SortedSet<String>,
    /// Every topic that a consumer has subscribed to by name.
    pub(crate) named_topics: SortedSet<String>,
    /// When the running rebalance began.
    pub(crate) rebalance_started_ms: Option<Millis>,
    /// Whether the steps are log lines, which have no frames to say when a reason is spent.
    pub(crate) is_logged: bool,
    /// Outlives membership, since a reload can bring a removed member back.
    pub(crate) clients_by_id: Arc<SortedMap<String, ClientId>>,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Member {
    pub id: String,
    pub client: Option<ClientId>,
    /// Whether it has joined the running rebalance.
    pub joined: bool,
    /// Its target and its progress, in a KIP-848 group.
    pub standing: Option<Standing>,
}

impl Snapshot {
    pub(crate) fn new(group: GroupId) -> Self {
        Self { group, ..Self::default() }
    }

    pub fn client_of(&self, member_id: &str) -> Option<ClientId> {
        self.clients_by_id.get(member_id).copied()
    }

    /// Whether the id belongs to an earlier life of a consumer that has since started again.
    pub fn is_superseded(&self, member_id: &str) -> bool {
        let consumer = self.client_of(member_id).and_then(|client| self.consumers.get(&client));
        consumer.is_some_and(|now| now.member_id.as_deref() != Some(member_id))
    }

    pub fn leader(&self) -> Option<ClientId> {
        self.client_of(self.leader_id.as_deref()?)
    }

    /// Whether the coordinator counts any of this client's ids as a member.
    pub fn is_member(&self, client: ClientId) -> bool {
        self.members.iter().any(|member| member.client == Some(client))
    }

    pub(crate) fn member_clients(&self) -> SortedSet<ClientId> {
        self.members.iter().filter_map(|member| member.client).collect()
    }

    /// Those without whom the running phase of a rebalance cannot end early.
    pub fn waiting_for(&self) -> Vec<&Member> {
        match self.state {
            Some(GroupState::PreparingRebalance) if !self.in_initial_delay => {
                self.members.iter().chain(&self.pending).filter(|member| !member.joined).collect()
            }
            Some(GroupState::CompletingRebalance) => {
                let leader_id = self.leader_id.as_ref();
                self.members.iter().filter(|member| Some(&member.id) == leader_id).collect()
            }
            Some(GroupState::Reconciling) => {
                self.members.iter().filter(|member| self.is_behind(member)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether all who are waited for are dead or out of reach, so that their sessions will end the
    /// wait before its deadline does.
    pub fn wait_ends_with_sessions(&self, at_ms: Millis) -> bool {
        let left_ms = self.join_deadline_ms.map(|deadline_ms| deadline_ms.saturating_sub(at_ms));
        let will_expire = |member: &&Member| {
            member.client.and_then(|client| self.consumers.get(&client)).is_some_and(|it| {
                let is_silent = !it.is_running() || it.disconnected || it.cut_off;
                (is_silent || self.is_superseded(&member.id))
                    && left_ms.is_none_or(|ms| it.setting_ms("session.timeout.ms") <= Some(ms))
            })
        };
        let waiting = self.waiting_for();
        !self.is_kip848() && !waiting.is_empty() && waiting.iter().all(will_expire)
    }

    /// The wanted partitions that no consumer is reading.
    pub fn unread(&self) -> Partitions {
        let mut unread = Partitions::new();
        for topic in &self.wanted_topics {
            let mut is_read = vec![false; self.topics.get(topic).map_or(0, |&n| n as usize)];
            let readers = self.consumers.values().filter(|consumer| consumer.is_reading());
            for &partition in readers.filter_map(|reader| reader.owned.get(topic)).flatten() {
                if let Some(is_read) = is_read.get_mut(partition as usize) {
                    *is_read = true;
                }
            }
            let partitions: Vec<i32> = (0..).zip(is_read).filter(|p| !p.1).map(|p| p.0).collect();
            if !partitions.is_empty() {
                unread.insert(topic.to_owned(), partitions);
            }
        }
        unread
    }

    /// Moves on by one step, which must be the one after the last that was applied.
    pub fn apply(&mut self, trace: &Trace, step: &Step) {
        self.apply_stimulus(trace, step);
        for change in &step.changes {
            self.apply_change(step, change);
        }
        self.finish(step);
    }

    /// A reason to join is spent only after the whole step, since it explains any rebalance in it.
    pub(crate) fn finish(&mut self, step: &Step) {
        if step.may_change_wanted_topics() {
            self.refresh_wanted_topics();
        }
        let is_join = |sent: &&Message| {
            sent.api == ApiKey::JOIN_GROUP
                && sent.direction == Direction::Request
                && sent.fate == Fate::Delivered
        };
        let sender = step.message().filter(is_join).map(|request| request.client);
        if let Some(consumer) = sender.and_then(|sender| self.consumers.get_mut(&sender))
            && step.changes.iter().any(|change| matches!(change, Change::Group(..)))
        {
            consumer.rejoining = None;
        }
    }

    pub(crate) fn apply_stimulus(&mut self, trace: &Trace, step: &Step) {
        self.is_logged = trace.origin == Some(Origin::Logs);
        match &step.stimulus {
            Stimulus::Message(reply) if reply.direction == Direction::Response => {
                if let Some(consumer) = self.consumers.get_mut(&reply.client) {
                    consumer.receive(reply);
                }
            }
            Stimulus::Happening(None, happening) => self.happen_to_cluster(happening),
            Stimulus::Happening(Some(client), happening)
                if trace
                    .clients
                    .get(client.0)
                    .is_some_and(|client| client.group == Some(self.group)) =>
            {
                self.happen_to_client(*client, happening);
                // A simulated consumer's new topics take its pattern's place.
                if let (Happening::Subscribed { .. }, false) = (&**happening, trace.is_observed)
                    && let Some(consumer) = self.consumers.get_mut(client)
                {
                    consumer.unset(Consumer::PATTERN);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn apply_change(&mut self, step: &Step, change: &Change) {
        match change {
            Change::Group(group, event) if *group == self.group => {
                self.apply_group_event(event, step);
            }
            Change::Member(client, event) => {
                if let Some(consumer) = self.consumers.get_mut(client) {
                    consumer.apply(event);
                }
            }
            Change::Group(..) | Change::Rates(_) => {}
        }
        if self.is_logged {
            self.spend_reasons(change);
        }
    }

    /// A reason to leave or to join explains one rebalance, and not the next.
    fn spend_reasons(&mut self, change: &Change) {
        let is_back = match change {
            Change::Group(group, _) if *group != self.group => None,
            Change::Group(_, GroupEvent::JoinCompleted { .. }) => {
                return self.consumers.values_mut().for_each(|it| it.rejoining = None);
            }
            Change::Group(
                _,
                GroupEvent::MemberAdded { member_id, .. }
                | GroupEvent::MemberReplaced { member_id, .. },
            ) => self.client_of(member_id),
            Change::Member(client, MemberEvent::PhaseChanged(Phase::Syncing | Phase::Stable)) => {
                Some(*client)
            }
            _ => None,
        };
        if let Some(consumer) = is_back.and_then(|client| self.consumers.get_mut(&client)) {
            consumer.leaving = None;
        }
    }

    fn happen_to_cluster(&mut self, happening: &Happening) {
        match happening {
            Happening::Began { topics, group, coordinator, .. } if *group == self.group => {
                self.topics.clone_from(topics);
                self.coordinator = Some(*coordinator);
            }
            Happening::TopicGrew { topic, partitions }
            | Happening::TopicCreated { topic, partitions } => {
                self.topics.insert(topic.clone(), *partitions);
            }
            Happening::TopicDeleted { topic } => {
                self.topics.insert(topic.clone(), 0);
            }
            Happening::TopicsNoticed { topics } => {
                for (topic, partitions) in topics {
                    self.topics.insert(topic.clone(), *partitions);
                }
            }
            Happening::Resumed { wanted_topics } => {
                for topic in wanted_topics {
                    self.wanted_topics.insert(topic.clone());
                }
            }
            Happening::CoordinatorMoved { group, broker } if *group == self.group => {
                self.coordinator = Some(*broker);
            }
            _ => {}
        }
    }

    fn happen_to_client(&mut self, client: ClientId, happening: &Happening) {
        if let Happening::Started { library, topics, settings } = happening {
            let mut consumer = Consumer::new(library, topics, settings);
            consumer.cut_off = self.consumers.get(&client).is_some_and(|before| before.cut_off);
            self.consumers.insert(client, consumer);
        } else if let Happening::Recognized { member_id, earlier_ids, library, topics, settings } =
            happening
        {
            let mut consumer = Consumer::new(library, topics, settings);
            if let Some(known) = self.consumers.get(&client).filter(|known| known.is_running()) {
                let Consumer { library, topics, settings, .. } = consumer;
                consumer = Consumer { library, topics, settings, ..known.clone() };
            }
            consumer.member_id.clone_from(member_id);
            self.consumers.insert(client, consumer);
            for id in earlier_ids.iter().chain(member_id) {
                Arc::make_mut(&mut self.clients_by_id).insert(id.clone(), client);
            }
            for member in self.members.iter_mut().filter(|member| member.client.is_none()) {
                member.client = self.clients_by_id.get(&member.id).copied();
            }
        } else if let Some(consumer) = self.consumers.get_mut(&client) {
            consumer.undergo(happening);
        }
        self.note_topics_of(client);
    }

    fn apply_group_event(&mut self, event: &GroupEvent, step: &Step) {
        // A new id is the sender's, which is how ids get their names.
        let sender = step.client().filter(|_| step.happening().is_none());
        match event {
            GroupEvent::Created => self.reset(Some(GroupState::Empty), 0),
            GroupEvent::Unloaded if self.is_kip848() => {
                self.state = None;
                self.members.clear();
            }
            GroupEvent::Unloaded => self.reset(None, self.generation),
            GroupEvent::Deleted => self.reset(Some(GroupState::Dead), 0),
            GroupEvent::MemberIdIssued { member_id } => {
                let member = self.introduce(member_id, sender);
                self.pending.push(member);
            }
            GroupEvent::PendingIdDropped { member_id } => {
                self.pending.retain(|pending| pending.id != *member_id);
            }
            GroupEvent::MemberAdded { member_id, instance_id } => {
                self.pending.retain(|pending| pending.id != *member_id);
                let mut member = self.introduce(member_id, sender);
                member.standing =
                    self.is_kip848().then(|| Standing::new(member_id, instance_id.clone()));
                self.members.push(member);
            }
            GroupEvent::MemberReplaced { old_id, member_id, .. } => {
                let member = self.introduce(member_id, sender);
                if let Some(old) = self.members.iter_mut().find(|old| old.id == *old_id) {
                    *old = Member { standing: old.standing.take(), ..member };
                    if let Some(standing) = &mut old.standing {
                        standing.member_id.clone_from(member_id);
                    }
                }
                if self.leader_id.as_ref() == Some(old_id) {
                    self.leader_id = Some(member_id.clone());
                }
            }
            GroupEvent::MemberRemoved { member_id, .. } => {
                self.members.retain(|member| member.id != *member_id);
                self.leader_id.take_if(|leader_id| leader_id == member_id);
            }
            GroupEvent::RebalanceStarted { .. } => {
                self.state = Some(GroupState::PreparingRebalance);
                self.rebalance_started_ms = Some(step.at_ms);
            }
            GroupEvent::JoinDeadlineSet { until_ms, initial_delay } => {
                self.join_deadline_ms = Some(*until_ms);
                self.in_initial_delay = *initial_delay;
            }
            GroupEvent::JoinParked { member_id } => {
                if let Some(position) = self.position_of(member_id) {
                    self.members[position].joined = true;
                }
                self.park(member_id, ApiKey::JOIN_GROUP);
            }
            GroupEvent::SyncParked { member_id } => self.park(member_id, ApiKey::SYNC_GROUP),
            GroupEvent::JoinCompleted { generation, protocol, leader, members, .. } => {
                let state = match step.leaves_members(*generation, members) {
                    true => GroupState::CompletingRebalance,
                    false => GroupState::Empty,
                };
                let pending = std::mem::take(&mut self.pending);
                let known = std::mem::take(&mut self.members);
                self.reset(Some(state), *generation);
                // A trace that starts part of the way in learns the members here.
                let listed: SortedSet<String> = members.iter().cloned().collect();
                let are_known = known.iter().all(|member| listed.contains(&member.id));
                self.members = match are_known && known.len() == members.len() {
                    true => known.iter().map(|member| self.member(&member.id)).collect(),
                    false => members.iter().map(|id| self.member(id)).collect(),
                };
                self.pending = pending;
                self.protocol.clone_from(protocol);
                self.leader_id.clone_from(leader);
            }
            GroupEvent::Stabilized { .. } => self.state = Some(GroupState::Stable),
            GroupEvent::Loaded { state, generation, protocol, leader, members } => {
                self.load(*state, *generation, protocol, leader, members);
            }
            GroupEvent::Consumer(event) => self.apply_epoch_event(event),
            _ => {}
        }
    }

    pub(crate) fn load(
        &mut self,
        state: GroupState,
        generation: i32,
        protocol: &Option<String>,
        leader: &Option<String>,
        members: &[LoadedMember],
    ) {
        self.reset(Some(state), generation);
        self.members = members.iter().map(|loaded| self.member(&loaded.member_id)).collect();
        self.protocol.clone_from(protocol);
        self.leader_id.clone_from(leader);
    }

    pub(crate) fn reset(&mut self, state: Option<GroupState>, generation: i32) {
        self.state = state;
        self.generation = generation;
        self.target_epoch = None;
        self.protocol = None;
        self.leader_id = None;
        self.join_deadline_ms = None;
        self.rebalance_started_ms = None;
        self.in_initial_delay = false;
        self.members.clear();
        self.pending.clear();
    }

    fn introduce(&mut self, member_id: &str, sender: Option<ClientId>) -> Member {
        if let Some(client) = sender {
            Arc::make_mut(&mut self.clients_by_id).insert(member_id.to_owned(), client);
            if let Some(consumer) = self.consumers.get_mut(&client) {
                consumer.member_id = Some(member_id.to_owned());
                consumer.leaving = None;
            }
        }
        self.member(member_id)
    }

    pub(crate) fn member(&self, id: &str) -> Member {
        Member { id: id.to_owned(), client: self.client_of(id), joined: false, standing: None }
    }

    /// Clients are far quicker to compare than ids, which share a long start.
    pub(crate) fn position_of(&self, member_id: &str) -> Option<usize> {
        let client = self.client_of(member_id);
        let likely = self.members.iter().position(|it| it.client == client && it.id == member_id);
        likely.or_else(|| self.members.iter().position(|it| it.id == member_id))
    }

    fn park(&mut self, member_id: &str, api: ApiKey) {
        if let Some(consumer) = self.client_of(member_id).and_then(|c| self.consumers.get_mut(&c)) {
            consumer.parked = Some(api);
        }
    }
}
