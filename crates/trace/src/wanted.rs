//! The topics that a group wants read.

use std::cell::LazyCell;

use groupscope_sorted::SortedSet;

use crate::{Change, Consumer, Happening, Snapshot, Step};

impl Snapshot {
    pub(crate) fn follow_wanted_topics(&mut self, step: &Step) {
        let were_fresh = std::mem::take(&mut self.has_fresh_wanted_topics);
        if !step.may_change_wanted_topics() {
            return;
        }
        let mut wanted = std::mem::take(&mut self.wanted_topics);
        // Thousands may start in a row, and each would otherwise go through all the others.
        let is_fresh = match self.newcomer(step).filter(|_| were_fresh) {
            Some(newcomer) => {
                add(&mut wanted, (&newcomer.topics, self.matches_of(newcomer)));
                true
            }
            None => self.gather_wanted_topics(&mut wanted),
        };
        (self.wanted_topics, self.has_fresh_wanted_topics) = (wanted, is_fresh);
    }

    /// The consumer that the step brings, if it changes nobody else.
    fn newcomer(&self, step: &Step) -> Option<&Consumer> {
        let client = step.client()?;
        let is_own = |change: &Change| matches!(change, Change::Member(of, _) if *of == client);
        let is_arrival =
            matches!(step.happening()?, Happening::Started { .. } | Happening::Recognized { .. });
        let consumer = self.consumers.get(&client)?;
        (is_arrival && consumer.is_running() && step.changes.iter().all(is_own)).then_some(consumer)
    }

    /// Returns whether anyone is there. If not, `wanted` is left as it was.
    fn gather_wanted_topics(&self, wanted: &mut SortedSet<String>) -> bool {
        let members = LazyCell::new(|| self.member_clients());
        let present = self
            .consumers
            .iter()
            .filter(|(client, it)| it.is_running() || members.contains(client));
        let mut last = None;
        for (_, consumer) in present {
            let lists = (consumer.topics.as_slice(), self.matches_of(consumer));
            if last.is_none() {
                *wanted = SortedSet::new();
            }
            // Most groups subscribe alike.
            if last.replace(lists) != Some(lists) {
                add(wanted, lists);
            }
        }
        last.is_some()
    }
}

fn add(wanted: &mut SortedSet<String>, (named, matched): (&[String], &[String])) {
    for topic in named.iter().chain(matched) {
        if !wanted.contains(topic) {
            wanted.insert(topic.clone());
        }
    }
}
