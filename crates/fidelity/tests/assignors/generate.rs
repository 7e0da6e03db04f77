//! Seeded groups, and what happens to them from one round to the next.

use fastrand::Rng;
use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember, Partitions};

/// Java orders the last two differently from Rust.
const ID_PREFIXES: [&str; 6] = ["c", "c", "consumer-billing-", "Pod", "\u{ff5e}", "\u{1f600}"];
const TOPIC_PREFIXES: [&str; 4] = ["t", "orders.", "Audit-", "z_"];
const RACKS: [&str; 5] = ["east-a", "east-b", "east-c", "west-a", "west-b"];

/// The low three bits of a seed choose the kind of story, so that any run has as many of each.
pub(crate) struct Story {
    rng: Rng,
    equal_subscriptions: bool,
    /// Whether claims are drawn at random, or come from the round before.
    random_claims: bool,
    /// Empty for a story without racks.
    racks: &'static [&'static str],
    /// Whether some members and brokers lack a rack, or are in one of their own.
    patchy_racks: bool,
    static_percent: u32,
    assignor: Assignor,
    /// With those that have no metadata.
    topic_names: Vec<String>,
    deleted: Vec<String>,
    layout: Layout,
    /// With what they owned when they left.
    departed: Vec<LayoutMember>,
    members_made: usize,
    generation: i32,
}

impl Story {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let assignors = [Assignor::Range, Assignor::Sticky, Assignor::CooperativeSticky];
        let mut story = Self {
            equal_subscriptions: seed & 1 == 0,
            random_claims: seed & 2 == 0,
            racks: if seed & 4 == 0 { &[] } else { &RACKS[..rng.u32(2..=5) as usize] },
            patchy_racks: rng.bool(),
            static_percent: rng.choice([0, 0, 50, 100]).unwrap(),
            assignor: rng.choice(assignors).unwrap(),
            topic_names: Vec::new(),
            deleted: Vec::new(),
            layout: Layout::default(),
            departed: Vec::new(),
            members_made: 0,
            generation: 0,
            rng,
        };
        let sizes = [(4, 3, 4), (8, 4, 12), (8, 4, 12), (12, 2, 3), (16, 6, 30), (50, 10, 40)];
        let (members, topics, partitions) = story.rng.choice(sizes).unwrap();
        let common_size = story.rng.i32(1..=partitions);
        let fewest = if story.equal_subscriptions { 1 } else { 2 };
        for number in 0..story.rng.u32(fewest..=topics) {
            let size = if story.chance(50) { common_size } else { story.rng.i32(1..=partitions) };
            story.add_topic(number, size);
        }
        (0..story.rng.u32(fewest..=members)).for_each(|_| story.join());
        if story.random_claims {
            story.draw_claims();
        }
        story
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The one whose result the members own in the next round.
    pub(crate) fn assignor(&self) -> Assignor {
        self.assignor
    }

    pub(crate) fn advance(&mut self, result: &Assignment) {
        self.generation += 1;
        for member in &mut self.layout.members {
            let missed_its_sync = self.rng.u32(..100) < 8;
            if !missed_its_sync {
                member.owned = result[&member.id].clone();
                member.generation = Some(self.generation);
            }
        }
        // With no change, this is a second cooperative round.
        (0..self.rng.u32(0..=3)).for_each(|_| self.change());
        if self.random_claims {
            self.draw_claims();
        }
    }

    fn change(&mut self) {
        let member = self.rng.usize(..self.layout.members.len());
        let topic = self.rng.choice(&self.topic_names).unwrap().clone();
        match self.rng.u32(..20) {
            0..5 if self.layout.members.len() > 1 => {
                self.departed.push(self.layout.members.remove(member));
            }
            5..9 if !self.departed.is_empty() => self.layout.members.extend(self.departed.pop()),
            // A deleted topic stays away: if it came back smaller, claims would lie past its end.
            9..11 if !self.deleted.contains(&topic) => {
                let size = self.layout.topics.get(&topic).unwrap_or(&0) + self.rng.i32(1..=4);
                self.resize(&topic, size);
            }
            11 if self.layout.topics.len() > 1 => {
                self.layout.topics.remove(&topic);
                self.layout.replica_racks.remove(&topic);
                self.deleted.push(topic);
            }
            12..15 if !self.equal_subscriptions => {
                self.layout.members[member].topics = self.subscription();
            }
            15..17 if !self.racks.is_empty() => self.layout.members[member].rack = self.rack(),
            _ => self.join(),
        }
    }

    fn add_topic(&mut self, number: u32, size: i32) {
        let name = format!("{}{}", self.rng.choice(TOPIC_PREFIXES).unwrap(), number * 3);
        match self.rng.u32(..30) {
            0 => {}
            1 => self.resize(&name, 0),
            _ => self.resize(&name, size),
        }
        self.topic_names.push(name);
    }

    fn resize(&mut self, topic: &str, size: i32) {
        self.layout.topics.insert(topic.into(), size);
        if self.racks.is_empty() {
            return;
        }
        let mut partitions = self.layout.replica_racks.remove(topic).unwrap_or_default();
        let replica_count = self.rng.usize(1..=3);
        let in_turn = self.chance(50);
        for number in partitions.len()..size as usize {
            let replicas = (number..number + replica_count).filter_map(|turn| match in_turn {
                true => Some(self.racks[turn % self.racks.len()].into()),
                false => self.rack(),
            });
            partitions.push(replicas.collect());
        }
        self.layout.replica_racks.insert(topic.into(), partitions);
    }

    fn join(&mut self) {
        self.members_made += 1;
        let mut id = format!("{}{}", self.rng.choice(ID_PREFIXES).unwrap(), self.members_made);
        if self.chance(50) {
            id += &format!("-{:08x}", self.rng.u32(..));
        }
        let mut member = LayoutMember::new(id, self.subscription());
        if self.chance(self.static_percent) {
            member.instance_id = Some(format!("pod{}-{}", self.rng.u32(..20), self.members_made));
        }
        member.rack = self.rack();
        let place = self.rng.usize(..=self.layout.members.len());
        self.layout.members.insert(place, member);
    }

    fn subscription(&mut self) -> Vec<String> {
        let mut topics = self.topic_names.clone();
        self.rng.shuffle(&mut topics);
        if !self.equal_subscriptions {
            let fewest = usize::from(!self.chance(3));
            topics.truncate(self.rng.usize(fewest..=topics.len()));
        }
        topics
    }

    fn rack(&mut self) -> Option<String> {
        if self.patchy_racks && !self.racks.is_empty() && self.chance(25) {
            return self.rng.choice([None, None, Some(""), Some("far")]).unwrap().map(Into::into);
        }
        self.rng.choice(self.racks).map(|&rack| rack.into())
    }

    /// From a few claims that never meet to many that conflict, in up to four generations.
    fn draw_claims(&mut self) {
        let mut members = std::mem::take(&mut self.layout.members);
        let oldest = self.rng.choice([7, 6, 4]).unwrap();
        for member in &mut members {
            member.owned = Partitions::new();
            member.generation = Some(self.rng.i32(oldest..=7)).filter(|_| self.chance(90));
        }
        let claimants = self.rng.usize(1..=members.len());
        let most_claims = self.rng.u32(1..=3);
        let stray_percent = self.rng.choice([0, 0, 30]).unwrap();
        for (topic, size) in self.layout.topics.clone() {
            for number in 0..size {
                for _ in 0..self.rng.u32(0..=most_claims) {
                    let member = &mut members[self.rng.usize(..claimants)];
                    if member.topics.contains(&topic) || self.chance(stray_percent) {
                        let numbers = member.owned.entry(topic.clone()).or_default();
                        numbers.push(number);
                        numbers.dedup();
                    }
                }
            }
        }
        self.layout.members = members;
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }
}
