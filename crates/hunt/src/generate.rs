//! From a seed to a plot.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use groupscope_events::Millis;
use groupscope_sim::{Scenario, Simulation};

use crate::Cast;
use crate::plot::{Action, Event, Plot};
use crate::settings::{House, Setup};

pub(crate) const CONSUMERS: [&str; 5] = ["a", "b", "c", "d", "e"];
const TOPICS: [&str; 2] = ["orders", "audit"];
/// One record a millisecond, so that commits made at different times have different values.
const RATE: u32 = 1000;
/// How far ahead to look for a moment to aim an event at.
const AIM_MS: Millis = 7_000;

/// They match the same topics whether or not a client anchors them.
const PATTERNS: [&str; 3] = ["ord.*", "au.+t", "(orders|audit)"];

struct Author {
    random: Rng,
    plot: Plot,
    consumers: Vec<Consumer>,
    partitions: [u32; 2],
    has_equal_topics: bool,
    now_ms: Millis,
    /// The plot so far, run to find moments to aim at.
    preview: Option<Simulation>,
}

struct Consumer {
    name: &'static str,
    setups: Vec<Setup>,
    topics: Vec<&'static str>,
    is_running: bool,
}

impl Plot {
    /// Some events are aimed by running the earlier ones, so a seed's plot may change with the
    /// simulator. Its text is what to keep.
    pub fn from_seed(seed: u64) -> Self {
        let mut author = Author::new(seed);
        for index in 0..author.random.u8(1..=3) {
            author.now_ms += author.random.u64(0..1500);
            author.start(usize::from(index) % author.consumers.len());
        }
        for _ in 0..author.random.u8(1..=12) {
            author.pass_time();
            author.add_event();
        }
        author.plot
    }
}

impl Author {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let partitions = [random.u32(1..=7), random.u32(1..=3)];
        let mut tables = String::from("[topics]\n");
        for (topic, count) in TOPICS.iter().zip(partitions) {
            tables += &format!("{topic} = {{ partitions = {count}, rate = {RATE} }}\n");
        }
        let delay_ms = pick(&mut random, &[0, 500, 3000]);
        tables += &format!("\n[broker]\n\"group.initial.rebalance.delay.ms\" = {delay_ms}\n");
        let mut author = Self {
            plot: Plot { seed, tables, events: Vec::new() },
            consumers: Vec::new(),
            partitions,
            has_equal_topics: random.bool(),
            now_ms: 0,
            preview: None,
            random,
        };
        let house = House::new(&mut author.random, Cast::of(seed));
        author.plot.tables += &house.broker(&mut author.random);
        author.has_equal_topics |= house.is_kafkajs;
        for name in CONSUMERS.into_iter().take(author.random.u8(2..=5).into()) {
            let setups = house.setups(&mut author.random, name);
            let topics = author.topics();
            author.consumers.push(Consumer { name, setups, topics, is_running: false });
        }
        author
    }

    fn topics(&mut self) -> Vec<&'static str> {
        match self.has_equal_topics {
            true => TOPICS.to_vec(),
            false => pick(&mut self.random, &[&TOPICS[..], &TOPICS[..1], &TOPICS[1..]]).to_vec(),
        }
    }

    fn pass_time(&mut self) {
        let aimed_ms = chance(&mut self.random, 35).then(|| self.aim()).flatten();
        let longest_ms = pick(&mut self.random, &[10, 300, 3000, 9000]);
        self.now_ms = aimed_ms.unwrap_or(self.now_ms + self.random.u64(0..longest_ms));
    }

    /// Just around a change to the group or a member. Races are a millisecond wide, and times
    /// drawn blindly would seldom hit them.
    fn aim(&mut self) -> Option<Millis> {
        let scenario = Scenario::parse(&self.plot.text_until(self.now_ms + AIM_MS)).ok()?;
        let mut preview = self.preview.take().unwrap_or_else(|| Simulation::new(scenario.clone()));
        preview.fork(scenario);
        // A run that breaks is for the checkers to report.
        catch_unwind(AssertUnwindSafe(|| preview.advance(usize::MAX))).ok()?.ok()?;
        let steps = &self.preview.insert(preview).trace().steps;
        let ahead = steps.iter().filter(|it| it.at_ms > self.now_ms && !it.changes.is_empty());
        let moments: Vec<Millis> = ahead.map(|step| step.at_ms).collect();
        Some(self.random.choice(moments)? + self.random.u64(0..=2))
    }

    fn add_event(&mut self) {
        let index = usize::from(self.random.u8(..self.consumers.len() as u8));
        let longest_ms = pick(&mut self.random, &[300, 5000, 12_000, 20_000]);
        let for_ms = self.random.u64(1..longest_ms);
        match self.random.u8(..20) {
            0..3 => {
                let broker = self.random.u32(1..=3);
                self.push(None, Action::MoveCoordinator { broker });
            }
            3 => {
                let topic = usize::from(self.random.bool());
                self.partitions[topic] += self.random.u32(1..=2);
                let (topic, partitions) = (TOPICS[topic], self.partitions[topic]);
                self.push(None, Action::Grow { topic, partitions });
            }
            _ if !self.consumers[index].is_running => self.start(index),
            4..7 => self.end(index, Action::Stop),
            7..10 => self.end(index, Action::Kill),
            10..13 => self.push(Some(index), Action::Stall { for_ms }),
            13..18 => self.push(Some(index), Action::Disconnect { for_ms }),
            _ => {
                let topics = if chance(&mut self.random, 25) { Vec::new() } else { self.topics() };
                self.push(Some(index), Action::Subscribe { topics });
            }
        }
    }

    fn start(&mut self, index: usize) {
        if self.consumers[index].is_running {
            return;
        }
        if chance(&mut self.random, 15) {
            self.consumers[index].topics = self.topics();
        }
        let consumer = &mut self.consumers[index];
        consumer.is_running = true;
        let setup = match &consumer.setups[..] {
            [only] => only,
            several => &several[usize::from(self.random.u8(..several.len() as u8))],
        };
        let (mut settings, mut topics) = (setup.text.clone(), consumer.topics.clone());
        if setup.takes_pattern && chance(&mut self.random, 20) {
            settings += &format!("pattern = {:?}\n", pick(&mut self.random, &PATTERNS));
            topics.clear();
        }
        self.push(Some(index), Action::Start { settings, topics });
    }

    fn end(&mut self, index: usize, action: Action) {
        self.consumers[index].is_running = false;
        self.push(Some(index), action);
        if chance(&mut self.random, 40) {
            self.pass_time();
            self.start(index);
        }
    }

    fn push(&mut self, index: Option<usize>, action: Action) {
        let consumer = index.map(|index| self.consumers[index].name);
        self.plot.events.push(Event { at_ms: self.now_ms, consumer, action });
    }
}

pub(crate) fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[usize::from(random.u8(..choices.len() as u8))]
}

pub(crate) fn chance(random: &mut Rng, percent: u8) -> bool {
    random.u8(..100) < percent
}
