//! One consumer, real or simulated, with a group, two topics and a proxy of its own.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use groupscope_member::{Action, Client, Input, MemberConfig};
use groupscope_wire::ApiKey;

use crate::outsider::Outsider;
use crate::progress::{has_committed, has_read, is_at_rest, knows_where_to_read, successes};
use crate::proxy::Proxy;
use crate::real::Host;
use crate::simulated::{self, EndOffset};
use crate::timeline::{Entry, Timeline};
use crate::transcript::Transcript;
use crate::{consumer, normalise};

/// What a real consumer and its simulated twin have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) client: Client,
    /// It is set to speak KIP-848.
    pub(crate) is_consumer: bool,
    /// It subscribes to a pattern that matches both topics.
    pub(crate) has_pattern: bool,
    pub(crate) is_cooperative: bool,
    /// Otherwise the commit timer never fires, so that it cannot race with the story.
    pub(crate) has_timed_commits: bool,
    pub(crate) is_static: bool,
    /// Otherwise no story lasts until the next refresh.
    pub(crate) refreshes_metadata: bool,
    /// These replace any of the same keys.
    pub(crate) more: &'static [(&'static str, &'static str)],
}

impl Setup {
    pub(crate) fn plain(client: Client) -> Self {
        Self {
            client,
            is_consumer: false,
            has_pattern: false,
            is_cooperative: false,
            // KafkaJS commits whenever it has read something.
            has_timed_commits: client == Client::KafkaJs,
            is_static: false,
            refreshes_metadata: false,
            more: &[],
        }
    }

    pub(crate) fn cooperative(client: Client) -> Self {
        let plain = Self::plain(client);
        // The sarama host hears of an assignment before the commit that a revocation brings.
        Self { is_cooperative: true, has_timed_commits: client == Client::Sarama, ..plain }
    }

    fn settings(self, client_id: &'static str) -> Vec<(&'static str, &'static str)> {
        let refresh_key = match self.client {
            Client::Librdkafka => "topic.metadata.refresh.interval.ms",
            _ => "metadata.max.age.ms",
        };
        let mut settings = vec![
            ("client.id", client_id),
            ("auto.offset.reset", "earliest"),
            ("heartbeat.interval.ms", "100"),
        ];
        let commit_ms = if self.has_timed_commits { "300" } else { "3600000" };
        settings.extend(
            (self.client != Client::KafkaJs).then_some(("auto.commit.interval.ms", commit_ms)),
        );
        let is_eager_by_choice = self.client == Client::FranzGo && !self.is_cooperative;
        settings.extend(is_eager_by_choice.then_some(("partition.assignment.strategy", "range")));
        settings.extend(
            self.is_cooperative.then_some(("partition.assignment.strategy", "cooperative-sticky")),
        );
        settings.extend(self.is_static.then_some(("group.instance.id", client_id)));
        settings.extend(self.refreshes_metadata.then_some((refresh_key, "500")));
        if self.is_consumer {
            settings.retain(|(key, _)| !MemberConfig::CLASSIC_KEYS.contains(key));
            settings.push(("group.protocol", "consumer"));
        }
        settings.retain(|(key, _)| self.more.iter().all(|(other, _)| other != key));
        settings.extend(self.more);
        settings
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Actor {
    Real,
    /// With a last change to its settings, and one to the order of each turn's actions. By these a
    /// test can make it wrong.
    Simulated(fn(&mut MemberConfig), fn(&mut [Action])),
}

pub(crate) const FAITHFUL: Actor = Actor::Simulated(|_| {}, |_| {});

pub(crate) struct Scene {
    pub(crate) setup: Setup,
    pub(crate) timeline: Timeline,
    pub(crate) proxy: Proxy,
    pub(crate) outsider: Outsider,
    pub(crate) topics: [String; 2],
    /// A second consumer of the group. Its transcript follows this one's.
    pub(crate) neighbour: Option<Box<Self>>,
    client_id: &'static str,
    /// How often the consumer has been started.
    lives: usize,
    pub(crate) group: String,
    end: EndOffset,
    /// `None` for a real consumer.
    inputs: Option<Sender<Input>>,
}

/// The story cannot go on: the consumer has failed, or never did what was awaited.
pub(crate) struct Halt(Option<&'static str>);

impl Scene {
    pub(crate) fn play(
        setup: Setup,
        actor: Actor,
        story: impl Fn(&mut Self, Actor) -> Result<(), Halt>,
    ) -> Transcript {
        let mut scene = Self::new(setup, unique_name(), "a", EndOffset::default());
        scene.outsider.prepare(&scene.topics);
        scene.produce();
        let stuck = story(&mut scene, actor).err().and_then(|halt| halt.0);
        let scenes = || [&scene].into_iter().chain(scene.neighbour.as_deref());
        let mut transcript = Transcript { stuck, ..Transcript::default() };
        for it in scenes() {
            let append = if it.setup.is_consumer { consumer::append } else { normalise::append };
            append(&mut transcript, &it.timeline.entries(), &it.group, it.setup);
        }
        scenes().for_each(Self::ask_to_close);
        transcript
    }

    fn new(setup: Setup, group: String, client_id: &'static str, end: EndOffset) -> Self {
        let timeline = Timeline::default();
        Self {
            setup,
            proxy: Proxy::start(&group, timeline.clone()),
            outsider: Outsider::connect(&group),
            // No two of these partitions share a bucket in Java. If they did, fetches would reorder them.
            topics: ["orders", "parcels"].map(|topic| format!("{group}{topic}")),
            neighbour: None,
            lives: 0,
            inputs: None,
            client_id,
            end,
            timeline,
            group,
        }
    }

    pub(crate) fn add_neighbour(&mut self, setup: Setup) -> &mut Self {
        self.neighbour.insert(Self::new(setup, self.group.clone(), "b", self.end.clone()).into())
    }

    pub(crate) fn start(&mut self, actor: Actor) {
        self.start_reading(actor, &[0, 1]);
    }

    /// Subscribes to the topics in these places.
    pub(crate) fn start_reading(&mut self, actor: Actor, places: &[usize]) {
        self.lives += 1;
        let topics: Vec<_> = places.iter().map(|&place| self.topics[place].clone()).collect();
        let mut settings = self.setup.settings(self.client_id);
        let (client, group, address) = (self.setup.client, &self.group, self.proxy.address());
        let pattern = self.setup.has_pattern.then(|| format!("{group}.*"));
        if let Actor::Simulated(change, reorder) = actor {
            let mut config = MemberConfig::new(client, group, "", topics);
            settings.iter().for_each(|(key, value)| config.set(key, value).unwrap());
            pattern.iter().for_each(|it| config.set("pattern", it).unwrap());
            change(&mut config);
            let (end, timeline) = (self.end.clone(), self.timeline.clone());
            self.inputs = Some(simulated::start(config, reorder, address, end, timeline));
        } else {
            if client == Client::Librdkafka && self.setup.refreshes_metadata {
                // Its cache would last three refreshes, which a busy machine can miss.
                settings.push(("metadata.max.age.ms", "900000"));
            }
            let pairs: Vec<_> = settings.iter().map(|(key, it)| format!("{key}={it}")).collect();
            let topics = pattern.map_or(topics.join(","), |it| format!("^{it}"));
            let (name, pairs) = (self.name_in_host(), pairs.join(" "));
            let host = Host::of(client);
            host.listen(&name, self.timeline.clone());
            host.tell(&format!(
                "start {name} {topics} bootstrap.servers={address} group.id={group} {pairs}"
            ));
        }
    }

    pub(crate) fn subscribe_to_both(&self) {
        let line = format!("subscribe {} {}", self.name_in_host(), self.topics.join(","));
        match &self.inputs {
            Some(inputs) => inputs.send(Input::Subscribe(self.topics.to_vec())).unwrap(),
            None => Host::of(self.setup.client).tell(&line),
        }
    }

    /// The second topic gets one more partition.
    pub(crate) fn grow(&mut self) {
        self.outsider.grow(&self.topics[1], self.end.0.load(Ordering::SeqCst));
    }

    /// The application takes that long over a new record.
    pub(crate) fn stall(&mut self, duration_ms: u64) {
        match &self.inputs {
            Some(inputs) => inputs.send(Input::Stall { until_ms: duration_ms }).unwrap(),
            None => {
                let host = Host::of(self.setup.client);
                host.tell(&format!("stall {} {duration_ms}", self.name_in_host()));
                // Any answer shows that the host has read the line before.
                host.ask("defaults", "");
            }
        }
        self.produce();
        thread::sleep(Duration::from_millis(duration_ms));
    }

    pub(crate) fn wait_for_round(&self, round: usize) -> Result<(), Halt> {
        self.wait_for("the rebalance", |entries| successes(entries, ApiKey::SYNC_GROUP) >= round)
    }

    /// Gives the consumer time to act on the topics as they are now, if it is going to.
    pub(crate) fn wait_for_refreshes(&self) -> Result<(), Halt> {
        let past = self.timeline.entries().len();
        self.wait_for("fresh metadata", |entries| {
            let recent = &entries[past..];
            successes(recent, ApiKey::METADATA) >= 3 && successes(recent, ApiKey::HEARTBEAT) >= 20
        })
    }

    /// Waits until the consumer is at rest, and has read a new record from each of its partitions.
    pub(crate) fn settle(&mut self) -> Result<(), Halt> {
        let is_at_rest = if self.setup.is_consumer { consumer::is_at_rest } else { is_at_rest };
        self.wait_for("rest", is_at_rest)?;
        self.produce();
        let last = self.end.0.load(Ordering::SeqCst) - 1;
        self.wait_for("the new records to be taken in", |entries| {
            let has_caught_up = match self.inputs {
                None => has_read(entries, last),
                Some(_) => knows_where_to_read(entries),
            };
            has_caught_up
                && is_at_rest(entries)
                && (!self.setup.has_timed_commits || has_committed(entries, last + 1))
        })?;
        self.timeline.push(Entry::Steady);
        Ok(())
    }

    pub(crate) fn close(&self) -> Result<(), Halt> {
        self.ask_to_close();
        self.wait_for("the close", |entries| {
            entries.iter().filter(|it| matches!(it, Entry::Closed)).count() == self.lives
        })
    }

    pub(crate) fn wait_for(
        &self,
        what: &'static str,
        is_met: impl Fn(&[Entry]) -> bool,
    ) -> Result<(), Halt> {
        let has_failed = |entries: &[Entry]| entries.iter().any(|it| it.breakdown().is_some());
        if !self.timeline.wait_until(|entries| has_failed(entries) || is_met(entries)) {
            return Err(Halt(Some(what)));
        }
        if has_failed(&self.timeline.entries()) { Err(Halt(None)) } else { Ok(()) }
    }

    pub(crate) fn produce(&mut self) {
        self.outsider.produce(&self.topics);
        self.end.0.fetch_add(1, Ordering::SeqCst);
    }

    fn ask_to_close(&self) {
        match &self.inputs {
            // An error means that it has closed already.
            Some(inputs) => drop(inputs.send(Input::Close)),
            None => Host::of(self.setup.client).tell(&format!("close {}", self.name_in_host())),
        }
    }

    fn name_in_host(&self) -> String {
        format!("{}{}{}", self.group, self.client_id, self.lives)
    }
}

/// Java lists partitions in an order that depends on the hash of the topic's name. `Aa` and `BB`
/// hash alike, so a number spelt with them gives names that differ and have one hash.
fn unique_name() -> String {
    static SCENES: AtomicU32 = AtomicU32::new(0);
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let number = seconds << 12 | u64::from(SCENES.fetch_add(1, Ordering::SeqCst));
    let digits = (0..36).map(|bit| if number >> bit & 1 == 0 { "Aa" } else { "BB" });
    format!("members-{}-", digits.collect::<String>())
}
