//! Seeded histories of members that follow the protocol, on a broker that loses writes and replies.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_coordinator::{GroupView, StoreError};
use groupscope_wire::consumer::Assignment;
use groupscope_wire::{Response, Uuid};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::migration::reading;
use super::*;
use crate::client::{Client, dynamic};

const INSTANCES: [Option<&str>; 5] = [None, None, None, Some("s"), Some("t")];

#[derive(Default)]
struct Consumer {
    id: String,
    instance: Option<&'static str>,
    is_classic: bool,
    has_pattern: bool,
    epoch: i32,
    held: Vec<i32>,
    /// What a classic member was last told, which says what it sends next.
    last: Option<Response>,
    waits_for: Option<ReplyToken>,
}

impl Consumer {
    fn client(&self) -> Client {
        reading(&Client { instance: self.instance, ..dynamic("c") }, &self.held).with_id(&self.id)
    }

    fn send(&mut self, broker: &mut Broker) {
        self.waits_for = Some(match &self.last {
            _ if !self.is_classic => {
                let full = Beat { member_epoch: self.epoch, ..join(&self.id) };
                let pattern = self.has_pattern.then(|| "ord.*".to_owned());
                let mut beat =
                    Beat { topic_partitions: holding("", 0, &self.held).topic_partitions, ..full };
                beat.subscribed_topic_names.take_if(|_| self.has_pattern);
                (beat.subscribed_topic_regex, beat.instance_id) =
                    (pattern, self.instance.map(str::to_owned));
                broker.send(1, beat)
            }
            Some(Response::JoinGroup(_)) => broker.send(5, self.client().sync(self.epoch, &[])),
            Some(_) => broker.send(4, self.client().heartbeat(self.epoch)),
            None => broker.join(&self.client()),
        });
    }

    fn receive(&mut self, reply: Response) {
        let code = reply.error().0;
        match &reply {
            _ if [22, 25, 69, 82, 110].contains(&code) => {
                (self.epoch, self.held) = (0, Vec::new());
                self.id.truncate(if self.is_classic { 0 } else { self.id.len() });
            }
            Response::JoinGroup(it) if code == 0 || code == 79 => {
                (self.id, self.epoch) = (it.member_id.clone(), it.generation_id);
            }
            Response::SyncGroup(it) if code == 0 => {
                // A classic leader here gives nobody anything.
                let topics =
                    Assignment::decode(&it.assignment).unwrap_or_default().body.assigned_partitions;
                self.held = topics.into_iter().flat_map(|topic| topic.partitions).collect();
            }
            Response::ConsumerGroupHeartbeat(it) if code == 0 => {
                assert!(it.member_epoch >= self.epoch, "a member's epoch fell");
                self.epoch = it.member_epoch;
                let topics = it.assignment.iter().flat_map(|it| &it.topic_partitions);
                self.held = topics.flat_map(|topic| topic.partitions.clone()).collect();
            }
            _ => {}
        }
        self.last = (code == 0).then_some(reply);
    }
}

struct History {
    random: TestRng,
    broker: Broker,
    consumers: Vec<Consumer>,
    started_count: usize,
    partitions: i32,
    /// The highest group epoch since the last load.
    epoch: i32,
    /// Every state that the group has been in. The store must hold one of them.
    states: Vec<Option<GroupView>>,
}

impl History {
    fn step(&mut self) {
        let place = self.random.random_range(0..INSTANCES.len());
        let outcome =
            if self.random.random_bool(0.15) { Err(StoreError::Unavailable) } else { Ok(()) };
        match self.random.random_range(0..100) {
            0..45 => self.poll(place, 0.1),
            45..80 if !self.broker.held_writes.is_empty() => self.broker.finish_write(outcome),
            80..88 => self.pass(),
            88..93 => self.restart(place),
            93 => self.broker.force_rebalance(),
            94 => self.broker.cluster.set_topic("other", Uuid([1; 16]), 1),
            95 => {
                self.partitions += 1;
                self.broker.cluster.set_topic(TOPIC, TOPIC_ID, self.partitions);
            }
            96..98 => self.reload(),
            _ => self.broker.pass(0),
        }
        self.check();
    }

    fn pass(&mut self) {
        let end_ms = self.broker.now_ms + self.random.random_range(0..8_000);
        self.broker.now_ms = self.broker.deadline_ms.map_or(end_ms, |due_ms| due_ms.min(end_ms));
        self.broker.input(groupscope_coordinator::Input::Timer);
    }

    fn poll(&mut self, place: usize, loss: f64) {
        let consumer = &mut self.consumers[place];
        let Some(token) = consumer.waits_for else { return consumer.send(&mut self.broker) };
        if self.broker.error(token).is_some() {
            consumer.waits_for = None;
            if !self.random.random_bool(loss) {
                consumer.receive(self.broker.reply(token));
            }
        }
    }

    /// The process at this place leaves or dies, and another starts.
    fn restart(&mut self, place: usize) {
        self.started_count += 1;
        // The first speaks KIP-848, so that the group ends as one of that kind.
        let is_classic = place > 0
            && self.broker.view().is_some_and(|it| !it.members.is_empty())
            && self.random.random_bool(0.3);
        let id = if is_classic { String::new() } else { format!("m{}", self.started_count) };
        let (instance, has_pattern) = (INSTANCES[place], self.random.random_bool(0.3));
        let new = Consumer { id, instance, is_classic, has_pattern, ..Consumer::default() };
        let old = std::mem::replace(&mut self.consumers[place], new);
        if self.random.random_bool(0.7) {
            match instance {
                _ if old.is_classic => self.broker.send(5, old.client().leave(&[])),
                Some(instance) => self.broker.send(1, as_instance(instance, beat(&old.id, -2))),
                None => self.broker.send(1, beat(&old.id, -1)),
            };
        }
    }

    fn reload(&mut self) {
        self.broker.held_writes.clear();
        self.broker.reload();
        let loaded = sorted_view(&self.broker);
        assert!(self.states.contains(&loaded), "the store held a state that never was: {loaded:?}");
        self.epoch = 0;
    }

    fn check(&mut self) {
        let view = sorted_view(&self.broker);
        self.states.push(view.clone());
        let Some(view) = view.filter(|view| view.target_epoch.is_some()) else {
            self.epoch = 0;
            return;
        };
        assert!(view.generation >= self.epoch && view.target_epoch <= Some(view.generation));
        self.epoch = view.generation;
        let (mut holders, mut targeted) = (BTreeMap::new(), BTreeSet::new());
        for member in view.members.iter().flat_map(|member| &member.standing) {
            assert!(Some(member.progress.epoch) <= view.target_epoch);
            let held = member.progress.assigned.values().chain(member.progress.revoking.values());
            held.flatten().for_each(|it| assert_eq!(holders.insert(*it, &member.member_id), None));
            member.target.values().flatten().for_each(|it| assert!(targeted.insert(*it)));
        }
        // A consumer that the broker still counts reads nothing that the broker has given away.
        for consumer in self.consumers.iter().filter(|it| !it.is_classic) {
            let is_member = view.members.iter().any(|member| member.member_id == consumer.id);
            for partition in consumer.held.iter().filter(|_| is_member) {
                assert_eq!(holders.get(partition), Some(&&consumer.id));
            }
        }
    }

    /// Without further faults the group settles, and every partition has one reader.
    fn settle(&mut self) {
        self.broker.holds_writes = false;
        self.broker.pass(0);
        self.broker.input(groupscope_coordinator::Input::Timer);
        for _ in 0..80 {
            (0..2 * INSTANCES.len()).for_each(|turn| self.poll(turn / 2, 0.0));
            self.broker.pass(1_000);
        }
        assert_eq!(
            (self.broker.epochs().0, self.broker.unanswered_count()),
            (GroupState::Stable, 0)
        );
        let mut held: Vec<_> = self.consumers.iter().flat_map(|it| it.held.clone()).collect();
        held.sort();
        assert_eq!(held, Vec::from_iter(0..self.partitions));
    }
}

/// A load may list the members in another order.
fn sorted_view(broker: &Broker) -> Option<GroupView> {
    let mut view = broker.view().filter(|view| view.target_epoch.is_some())?;
    view.members.sort_by(|left, right| left.member_id.cmp(&right.member_id));
    Some(view)
}

#[test]
fn no_partition_is_held_twice_and_any_history_settles() {
    for seed in 0..60 {
        println!("seed {seed}");
        let policy =
            ("group.consumer.migration.policy", ["upgrade", "bidirectional"][seed as usize % 2]);
        let mut history = History {
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
            broker: Broker::with(&[policy, ("offsets.retention.check.interval.ms", "1000000000")]),
            consumers: INSTANCES.map(|_| Consumer::default()).into(),
            started_count: 0,
            partitions: 2,
            epoch: 0,
            states: vec![None],
        };
        (0..INSTANCES.len()).for_each(|place| history.restart(place));
        history.broker.holds_writes = true;
        (0..400).for_each(|_| history.step());
        history.settle();
    }
}
