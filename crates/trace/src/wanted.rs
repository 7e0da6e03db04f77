//! The topics that a group wants read.

use groupscope_sorted::SortedSet;

use crate::{ClientId, Snapshot};

impl Snapshot {
    pub(crate) fn note_topics_of(&mut self, client: ClientId) {
        if let Some(consumer) = self.consumers.get(&client) {
            add(&mut self.named_topics, &consumer.topics);
        }
    }

    /// With nobody there, they stay as they were.
    pub(crate) fn refresh_wanted_topics(&mut self) {
        let members = self.members.iter().filter_map(|it| self.consumers.get(&it.client?));
        let (mut wanted, mut last) = (SortedSet::new(), None);
        for consumer in members.chain(self.consumers.values().filter(|it| it.is_running())) {
            let lists = [&consumer.topics[..], self.matches_of(consumer)];
            // Most groups subscribe alike.
            if last.replace(lists) != Some(lists) {
                lists.iter().for_each(|topics| add(&mut wanted, topics));
            }
            // Thousands may come or go in a row, and each would otherwise go through all the others.
            if self.patterns.is_empty() && wanted.len() == self.named_topics.len() {
                break;
            }
        }
        if last.is_some() {
            self.wanted_topics = wanted;
        }
    }
}

fn add(set: &mut SortedSet<String>, topics: &[String]) {
    for topic in topics {
        if !set.contains(topic) {
            set.insert(topic.clone());
        }
    }
}
