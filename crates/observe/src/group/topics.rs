//! The topics that a group's members name. A server's other topics stay out of its trace.

use groupscope_events::{GroupState, Millis, Phase};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::file::MAX_PARTITIONS;
use groupscope_trace::{ClientId, Happening};
use groupscope_wire::Request;
use groupscope_wire::messages::MetadataResponse;

use super::{Recording, Turn};
use crate::Surroundings;

impl Recording {
    pub(crate) fn see_topic(&mut self, turn: Turn, name: &str, partitions: i32) {
        let known = self.now().topics.get(name).copied();
        let mut running = self.now().consumers.values().filter(|it| it.is_running());
        let is_wanted =
            known.is_some() || running.any(|it| it.topics.iter().any(|topic| topic == name));
        let (before, partitions) = (known.unwrap_or(0), partitions.max(0));
        if !is_wanted || before == partitions || !self.make_room_for(name, partitions) {
            return;
        }
        let topic = name.to_owned();
        if partitions > before {
            self.grown.insert(topic.clone());
        }
        let happening = match (before, partitions) {
            (_, 0) => Happening::TopicDeleted { topic },
            (0, _) => Happening::TopicCreated { topic, partitions },
            _ => Happening::TopicGrew { topic, partitions },
        };
        self.close_step();
        self.trim_if_full();
        self.mark = turn.mark;
        self.happen(turn.now_ms, None, happening);
    }

    pub(super) fn see_metadata(&mut self, client: ClientId, reply: &MetadataResponse) {
        let is_news = |name: &String, partitions: usize| {
            self.grown.contains(name)
                && self
                    .now()
                    .consumers
                    .values()
                    .any(|it| it.is_running() && it.topics.contains(name))
                && partitions > 0
                && self.now().topics.get(name).is_some_and(|now| *now as usize == partitions)
        };
        let mut topics = reply.topics.iter();
        if topics.any(|it| it.name.as_ref().is_some_and(|name| is_news(name, it.partitions.len())))
        {
            self.roster.people[client.0].has_heard_of_growth = true;
        }
    }

    /// Whether a settled leader joins, with no reason given, after being told of unassigned partitions.
    pub(super) fn rejoins_for_growth(&self, client: ClientId, request: &Request) -> bool {
        matches!(request, Request::JoinGroup(join) if join.reason.as_deref().is_none_or(str::is_empty))
            && self.roster.people[client.0].has_heard_of_growth
            && self.now().state == Some(GroupState::Stable)
            && self.now().leader() == Some(client)
            && self.running(client).is_some_and(|it| it.phase == Phase::Stable)
    }

    pub(super) fn forget_growth(&mut self) {
        self.grown.clear();
        self.roster.people.iter_mut().for_each(|person| person.has_heard_of_growth = false);
    }

    /// Adds those of the named topics that exist and that the trace lacks.
    pub(super) fn notice_topics<'a>(
        &mut self,
        around: &dyn Surroundings,
        at_ms: Millis,
        names: impl Iterator<Item = &'a String>,
    ) {
        let missing: SortedSet<&String> =
            names.filter(|it| !self.now().topics.contains_key(*it)).collect();
        if missing.is_empty() {
            return;
        }
        let mut topics = SortedMap::from_iter(around.topics());
        topics.retain(|name, partitions| {
            missing.contains(name) && self.make_room_for(name, *partitions)
        });
        match (self.trace.steps.is_empty(), topics.is_empty()) {
            (true, _) => self.begin(at_ms, topics),
            (false, false) => self.happen(at_ms, None, Happening::TopicsNoticed { topics }),
            (false, true) => {}
        }
    }

    /// Returns false if a trace file could not hold so many. A deleted topic keeps its room.
    fn make_room_for(&mut self, topic: &str, partitions: i32) -> bool {
        let Ok(partitions) = usize::try_from(partitions) else { return false };
        let added = partitions.saturating_sub(self.lanes.get(topic).copied().unwrap_or(0));
        let fits = self.lane_count + added <= MAX_PARTITIONS;
        if fits {
            self.lane_count += added;
            *self.lanes.entry(topic.to_owned()).or_default() += added;
        }
        fits
    }
}
