//! The founders share the shards for good, and each saves its positions in a file.

use super::crew::Crew;
use super::{Player, shard_list};
use crate::record::Record;
use crate::scenario::Change;
use crate::stream::Progress;
use crate::{Millis, Scenario, Stream};

pub(super) struct Static<'a> {
    crew: Crew<'a>,
    /// By shard. They outlive their workers.
    files: Vec<Option<Progress>>,
}

impl<'a> Static<'a> {
    pub(super) fn new(scenario: &'a Scenario, stream: &'a Stream) -> Self {
        let mut scheme =
            Self { crew: Crew::new(scenario, stream), files: vec![None; scenario.shards] };
        (0..scenario.founders).for_each(|worker| scheme.resume(0, worker));
        scheme
    }

    /// A run of neighbours for each founder. The first take what is left over.
    fn shards_of(&self, worker: usize) -> Vec<usize> {
        let Scenario { shards, founders, .. } = *self.crew.scenario;
        let first = |worker: usize| {
            shards.min(worker * (shards / founders) + worker.min(shards % founders))
        };
        (first(worker)..first(worker + 1)).collect()
    }

    fn resume(&mut self, now_ms: Millis, worker: usize) {
        let saved: Vec<_> =
            self.shards_of(worker).into_iter().map(|it| (it, self.files[it])).collect();
        self.crew.resume(now_ms, worker, &saved);
    }

    fn save(&mut self, worker: usize) {
        for (shard, progress) in self.crew.progress(worker) {
            self.files[shard] = Some(progress);
        }
    }
}

impl Player for Static<'_> {
    fn change(&mut self, now_ms: Millis, worker: usize, change: Change) {
        if change == Change::Stop {
            self.save(worker);
        }
        self.crew.change(now_ms, worker, change);
        let (name, shards) = (self.crew.name(worker), self.shards_of(worker));
        match change {
            Change::Start if shards.is_empty() => {
                self.crew.record.tell(now_ms, "idle", format!("No shard is left for {name}."));
            }
            Change::Start => self.resume(now_ms, worker),
            Change::Kill | Change::Stop if !shards.is_empty() => {
                let text = format!("Nobody reads {} until {name} returns.", shard_list(&shards));
                self.crew.record.tell(now_ms, "unread", text);
            }
            _ => {}
        }
    }

    fn tick(&mut self, now_ms: Millis) {
        self.crew.work(now_ms);
        for worker in 0..self.crew.scenario.founders {
            if self.crew.is_time_to_save(now_ms, worker) {
                self.save(worker);
            }
        }
    }

    fn record(&mut self) -> &mut Record {
        &mut self.crew.record
    }

    fn finish(&mut self) {
        self.crew.finish(self.crew.scenario.has_archive);
    }
}
