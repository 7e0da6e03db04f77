//! Every worker subscribes to every shard, from the moment that it starts.

use super::Player;
use super::crew::{Crew, Subscription};
use crate::record::Record;
use crate::scenario::Change;
use crate::{Millis, Scenario, Stream};

pub(super) struct Broadcast<'a>(Crew<'a>);

impl<'a> Broadcast<'a> {
    pub(super) fn new(scenario: &'a Scenario, stream: &'a Stream) -> Self {
        let mut broadcast = Self(Crew::new(scenario, stream));
        (0..scenario.founders).for_each(|worker| broadcast.subscribe(0, worker));
        broadcast
    }

    fn subscribe(&mut self, now_ms: Millis, worker: usize) {
        let live = |shard| Subscription { shard, cursor: self.0.stream.live_cursor(shard, now_ms) };
        let subscriptions = (0..self.0.scenario.shards).map(live).collect();
        self.0.read(worker, subscriptions);
    }
}

impl Player for Broadcast<'_> {
    fn change(&mut self, now_ms: Millis, worker: usize, change: Change) {
        self.0.change(now_ms, worker, change);
        if change == Change::Start {
            self.subscribe(now_ms, worker);
            let text = format!(
                "{} joins every shard live, and never sees what it missed.",
                self.0.name(worker)
            );
            self.0.record.tell(now_ms, "join_live", text);
        }
    }

    fn tick(&mut self, now_ms: Millis) {
        self.0.work(now_ms);
    }

    fn record(&mut self) -> &mut Record {
        &mut self.0.record
    }

    fn finish(&mut self) {
        self.0.finish(false);
    }
}
