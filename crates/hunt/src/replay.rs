//! The group and its consumers, step by step. It shares no code with the analysis that the page shows.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{
    Adoption, ConsumerGroupEvent, GroupEvent, GroupState, MemberEvent, Partitions, Phase,
};
use groupscope_trace::{Change, Fate, Happening, Step, Trace};
use groupscope_wire::{ApiKey, Direction, Request, Response};
use regex_lite::Regex;

use crate::call::{decode_request, decode_response};
use crate::ledger::Ledger;

pub(crate) type Partition<'a> = (&'a str, i32);

#[derive(Default)]
pub(crate) struct Replay<'a> {
    /// `None` while no broker has the group.
    pub state: Option<GroupState>,
    /// Of a classic group.
    pub generation: i32,
    /// Of a KIP-848 group.
    pub ledger: Option<Ledger>,
    /// Each member's id, and its instance id.
    pub members: BTreeMap<&'a str, Option<&'a str>>,
    /// The processes that run, by name.
    pub consumers: BTreeMap<&'a str, Consumer<'a>>,
    /// Partition counts, now and at the start.
    pub topics: BTreeMap<&'a str, i32>,
    pub first_topics: BTreeMap<&'a str, i32>,
}

#[derive(Default)]
pub(crate) struct Consumer<'a> {
    pub library: &'a str,
    pub instance_id: Option<&'a str>,
    pub topics: &'a [String],
    pub pattern: Option<&'a str>,
    pub held: BTreeSet<Partition<'a>>,
    /// The member id and generation of the last assignment that it took on.
    pub title: Option<(String, i32)>,
    /// The id in its last SyncGroup, or in the last KIP-848 heartbeat that it had answered.
    pub answered_as: Option<String>,
}

impl<'a> Replay<'a> {
    pub(crate) fn apply(&mut self, trace: &'a Trace, step: &'a Step) {
        let name = step.client().map_or("", |client| trace.name(client));
        if let Some(happening) = step.happening() {
            self.happen(name, happening);
        }
        if let Some(message) = step.message()
            && (message.api, message.direction) == (ApiKey::SYNC_GROUP, Direction::Request)
            && message.fate == Fate::Delivered
            && let Request::SyncGroup(request) = decode_request(message)
            && let Some(consumer) = self.consumers.get_mut(name)
        {
            consumer.answered_as = Some(request.member_id);
        }
        if let Some(message) = step.message()
            && message.api == ApiKey::CONSUMER_GROUP_HEARTBEAT
            && (message.direction, message.fate) == (Direction::Response, Fate::Delivered)
            && !message.error.is_error()
            && let Response::ConsumerGroupHeartbeat(reply) = decode_response(message)
            && let Some(consumer) = self.consumers.get_mut(name)
        {
            consumer.answered_as = reply.member_id;
        }
        for change in &step.changes {
            match change {
                Change::Group(_, event) => self.change_group(event),
                Change::Member(client, event) => self.change_member(trace.name(*client), event),
                _ => {}
            }
        }
    }

    fn happen(&mut self, name: &'a str, happening: &'a Happening) {
        match happening {
            Happening::Began { topics, .. } => {
                self.topics.extend(topics.iter().map(|(topic, count)| (topic.as_str(), *count)));
                self.first_topics.clone_from(&self.topics);
            }
            Happening::TopicGrew { topic, partitions } => {
                self.topics.insert(topic, *partitions);
            }
            Happening::Started { library, topics, settings } => {
                let instance_id = settings.get("group.instance.id").map(String::as_str);
                let pattern = settings.get("pattern").map(String::as_str);
                let consumer =
                    Consumer { library, instance_id, topics, pattern, ..Consumer::default() };
                self.consumers.insert(name, consumer);
            }
            Happening::Subscribed { topics } => {
                self.consumers
                    .entry(name)
                    .and_modify(|it| (it.topics, it.pattern) = (topics, None));
            }
            Happening::Killed => {
                self.consumers.remove(name);
            }
            _ => {}
        }
    }

    pub(crate) fn change_group(&mut self, event: &'a GroupEvent) {
        Ledger::follow(&mut self.ledger, event);
        match event {
            GroupEvent::Created => (self.state, self.generation) = (Some(GroupState::Empty), 0),
            GroupEvent::MemberAdded { member_id, instance_id } => {
                self.members.insert(member_id, instance_id.as_deref());
            }
            GroupEvent::MemberReplaced { old_id, member_id, instance_id } => {
                self.members.remove(old_id.as_str());
                self.members.insert(member_id, Some(instance_id));
            }
            GroupEvent::MemberRemoved { member_id, .. } => {
                self.members.remove(member_id.as_str());
            }
            GroupEvent::RebalanceStarted { .. } => {
                self.state = Some(GroupState::PreparingRebalance)
            }
            GroupEvent::JoinCompleted { generation, members, .. } => {
                self.generation = *generation;
                self.state = Some(match members.is_empty() {
                    true => GroupState::Empty,
                    false => GroupState::CompletingRebalance,
                });
            }
            GroupEvent::Stabilized { .. } => self.state = Some(GroupState::Stable),
            GroupEvent::Unloaded | GroupEvent::Deleted => {
                self.state = None;
                self.members.clear();
            }
            GroupEvent::Loaded { state, generation, members, .. } => {
                (self.state, self.generation) = (Some(*state), *generation);
                let members = members.iter().map(|it| (&*it.member_id, it.instance_id.as_deref()));
                self.members = members.collect();
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted { state, members, .. }) => {
                let members = members.iter().map(|it| (&*it.member_id, it.instance_id.as_deref()));
                (self.state, self.members) = (Some(*state), members.collect());
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded {
                generation, members, ..
            }) => {
                let state = if members.is_empty() { GroupState::Empty } else { GroupState::Stable };
                let members = members.iter().map(|it| (&*it.member_id, it.instance_id.as_deref()));
                (self.state, self.generation) = (Some(state), *generation);
                self.members = members.collect();
            }
            GroupEvent::Consumer(ConsumerGroupEvent::StateChanged(state)) => {
                self.state = Some(*state);
            }
            _ => {}
        }
    }

    fn change_member(&mut self, name: &str, event: &'a MemberEvent) {
        let Some(consumer) = self.consumers.get_mut(name) else { return };
        match event {
            MemberEvent::Assigned { generation, partitions } => {
                consumer.held.extend(each(partitions));
                consumer.title = consumer.answered_as.clone().map(|id| (id, *generation));
            }
            MemberEvent::Revoked(partitions) | MemberEvent::Lost(partitions) => {
                for partition in each(partitions) {
                    consumer.held.remove(&partition);
                }
            }
            MemberEvent::PhaseChanged(Phase::Closed) => {
                self.consumers.remove(name);
            }
            _ => {}
        }
    }
}

impl Consumer<'_> {
    pub(crate) fn wants(&self, topic: &str) -> bool {
        // franz-go looks for its pattern anywhere in a name.
        let around = if self.library == "franz-go" { ".*" } else { "" };
        let matches = |pattern| {
            let whole = Regex::new(&format!("^{around}(?:{pattern}){around}$"));
            whole.is_ok_and(|it| it.is_match(topic))
        };
        self.topics.iter().any(|it| it == topic) || self.pattern.is_some_and(matches)
    }

    pub(crate) fn subscribes(&self) -> bool {
        !self.topics.is_empty() || self.pattern.is_some()
    }
}

pub(crate) fn is_load(event: &GroupEvent) -> bool {
    matches!(
        event,
        GroupEvent::Loaded { .. }
            | GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why: Adoption::Loaded, .. })
    )
}

pub(crate) fn group_events(step: &Step) -> impl Iterator<Item = &GroupEvent> {
    step.changes.iter().filter_map(|change| match change {
        Change::Group(_, event) => Some(event),
        _ => None,
    })
}

pub(crate) fn each(partitions: &Partitions) -> impl Iterator<Item = Partition<'_>> {
    partitions.iter().flat_map(|(topic, numbers)| numbers.iter().map(move |it| (&**topic, *it)))
}
