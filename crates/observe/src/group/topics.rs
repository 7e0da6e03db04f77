//! The topics that a group's members name. A server's other topics stay out of its trace.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::Millis;
use groupscope_trace::Happening;
use groupscope_trace::file::MAX_PARTITIONS;

use super::Recording;
use crate::Surroundings;

impl Recording {
    pub(crate) fn see_topic(&mut self, now_ms: Millis, name: &str, partitions: i32) {
        let known = self.now().topics.get(name).copied();
        let mut running = self.now().consumers.values().filter(|it| it.is_running());
        let is_wanted =
            known.is_some() || running.any(|it| it.topics.iter().any(|topic| topic == name));
        let (before, partitions) = (known.unwrap_or(0), partitions.max(0));
        if !is_wanted || before == partitions || !self.make_room_for(name, partitions) {
            return;
        }
        let topic = name.to_owned();
        let happening = match (before, partitions) {
            (_, 0) => Happening::TopicDeleted { topic },
            (0, _) => Happening::TopicCreated { topic, partitions },
            _ => Happening::TopicGrew { topic, partitions },
        };
        self.close_step();
        self.trim_if_full();
        self.happen(now_ms, None, happening);
    }

    /// Adds those of the named topics that exist and that the trace lacks.
    pub(super) fn notice_topics<'a>(
        &mut self,
        around: &dyn Surroundings,
        at_ms: Millis,
        names: impl Iterator<Item = &'a String>,
    ) {
        let missing: BTreeSet<&String> =
            names.filter(|it| !self.now().topics.contains_key(*it)).collect();
        if missing.is_empty() {
            return;
        }
        let mut topics = BTreeMap::from_iter(around.topics());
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
