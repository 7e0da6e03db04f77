//! The places in the deployment. A surge gives a seat to a consumer with a new name, at a time that
//! the scenario cannot know, so events find their process through the seat.

use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::ClientId;

use super::Turn;
use crate::Action;
use crate::scenario::Replacement;

#[derive(Debug, Clone, Default)]
pub(super) struct Seats {
    /// The seat of each consumer that a rollout starts. Any other has the seat of its own name.
    by_name: SortedMap<String, String>,
    /// The consumer that the latest rollout starts in each.
    newest: SortedMap<String, String>,
    /// A `stop` or `kill` emptied these, so no rollout under way fills them again.
    pub retired: SortedSet<String>,
    /// What a `subscribe` has chosen since the seat's latest rollout began.
    pub topics: SortedMap<String, Vec<String>>,
}

impl Seats {
    pub(super) fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.by_name.get(name).map_or(name, String::as_str)
    }

    pub(super) fn plan(&mut self, Replacement { seat, new, .. }: &Replacement) {
        let Some((name, _)) = new else { return };
        self.by_name.insert(name.clone(), seat.clone());
        self.newest.insert(seat.clone(), name.clone());
        self.retired.remove(seat);
        self.topics.remove(seat);
    }

    pub(super) fn note(&mut self, name: &str, action: &Action) {
        let seat = self.of(name).to_owned();
        match action {
            Action::Stop { .. } | Action::Kill { .. } => drop(self.retired.insert(seat)),
            Action::Subscribe { topics, .. } => drop(self.topics.insert(seat, topics.clone())),
            _ => {}
        }
    }
}

impl Turn<'_> {
    /// A seat's newest name means that process if it runs. Otherwise a name means all in its seat.
    pub(super) fn processes_meant_by(&self, name: &str) -> Vec<ClientId> {
        let (seats, consumers) = (&self.world.seats, &self.world.consumers);
        let seat = seats.of(name);
        let is_there = |it: &ClientId| consumers[it.0].seat == seat && consumers[it.0].is_running();
        let is_newest = seats.newest.get(seat).is_none_or(|newest| newest == name);
        match self.find_client(name).filter(|it| is_newest && is_there(it)) {
            Some(client) => vec![client],
            None => (0..consumers.len()).map(ClientId).filter(is_there).collect(),
        }
    }
}
