//! One consumer, real or simulated, with a group, two topics and a proxy of its own.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::time::{SystemTime, UNIX_EPOCH};

use groupscope_member::{Client, Input, MemberConfig};
use groupscope_wire::ApiKey;

use crate::outsider::Outsider;
use crate::proxy::Proxy;
use crate::real::Host;
use crate::simulated::{self, EndOffset};
use crate::timeline::{Callback, Entry, Timeline, since};
use crate::transcript::{Transcript, committed};

/// What a real consumer and its simulated twin have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) client: Client,
    pub(crate) is_cooperative: bool,
    /// Otherwise the commit timer never fires, so that it cannot race with the story.
    pub(crate) has_timed_commits: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Actor {
    Real,
    /// With a last change to its settings, by which a test can make it wrong.
    Simulated(fn(&mut MemberConfig)),
}

pub(crate) const FAITHFUL: Actor = Actor::Simulated(|_| {});

pub(crate) struct Scene {
    pub(crate) setup: Setup,
    pub(crate) timeline: Timeline,
    pub(crate) proxy: Proxy,
    pub(crate) outsider: Outsider,
    pub(crate) topics: [String; 2],
    group: String,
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
        let (group, timeline) = (unique_name(), Timeline::default());
        let mut scene = Self {
            setup,
            proxy: Proxy::start(&group, timeline.clone()),
            outsider: Outsider::connect(&group),
            // No two of these partitions share a bucket in Java. If they did, fetches would reorder them.
            topics: ["orders", "parcels"].map(|topic| format!("{group}{topic}")),
            end: EndOffset::default(),
            inputs: None,
            timeline,
            group,
        };
        scene.outsider.prepare(&scene.topics);
        scene.produce();
        let stuck = story(&mut scene, actor).err().and_then(|halt| halt.0);
        let transcript = Transcript::new(&scene.timeline.entries(), &scene.group, setup, stuck);
        scene.ask_to_close();
        transcript
    }

    pub(crate) fn start(&mut self, actor: Actor) {
        let commit_ms = if self.setup.has_timed_commits { "300" } else { "3600000" };
        let mut settings = vec![
            ("client.id", "a"),
            ("auto.offset.reset", "earliest"),
            ("heartbeat.interval.ms", "100"),
            ("auto.commit.interval.ms", commit_ms),
        ];
        if self.setup.is_cooperative {
            settings.push(("partition.assignment.strategy", "cooperative-sticky"));
        }
        let (client, group, address) = (self.setup.client, &self.group, self.proxy.address());
        if let Actor::Simulated(change) = actor {
            let mut config = MemberConfig::new(client, group, "", self.topics.to_vec());
            settings.iter().for_each(|(key, value)| config.set(key, value).unwrap());
            change(&mut config);
            let timeline = self.timeline.clone();
            self.inputs = Some(simulated::start(config, address, self.end.clone(), timeline));
        } else {
            let pairs: Vec<_> = settings.iter().map(|(key, it)| format!("{key}={it}")).collect();
            let (topics, pairs) = (self.topics.join(","), pairs.join(" "));
            let host = Host::of(client);
            host.listen(group, self.timeline.clone());
            host.tell(&format!(
                "start {group} {topics} bootstrap.servers={address} group.id={group} {pairs}"
            ));
        }
    }

    /// Waits until the consumer is at rest, and has read a new record from each of its partitions.
    pub(crate) fn settle(&mut self) -> Result<(), Halt> {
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
        self.wait_for("the close", |entries| entries.iter().any(|it| matches!(it, Entry::Closed)))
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
            None => Host::of(self.setup.client).tell(&format!("close {}", self.group)),
        }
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

/// It has taken on its last assignment, and sent nothing but good heartbeats for a while since.
fn is_at_rest(entries: &[Entry]) -> bool {
    let is_assigned = |it: &&Entry| matches!(it, Entry::Callback(Callback::Assigned, _));
    let syncs = entries.iter().filter(|it| it.is_success(ApiKey::SYNC_GROUP)).count();
    let calm = since(entries, |entry| match entry {
        Entry::Exchange(it) => it.reply.error().is_error() || it.reply.api() == ApiKey::JOIN_GROUP,
        other => matches!(other, Entry::Callback(..)),
    });
    entries.iter().filter(is_assigned).count() == syncs
        && !owned(entries).is_empty()
        && calm.iter().filter(|it| it.is_success(ApiKey::HEARTBEAT)).count() >= 2
}

fn owned(entries: &[Entry]) -> BTreeSet<String> {
    entries.iter().fold(BTreeSet::new(), |owned, entry| match entry {
        Entry::Callback(Callback::Assigned, partitions) => &owned | partitions,
        Entry::Callback(_, partitions) => &owned - partitions,
        _ => owned,
    })
}

fn has_read(entries: &[Entry], last: i64) -> bool {
    let read = entries.iter().filter_map(|entry| match entry {
        Entry::Read { partition, offset } if *offset == last => Some(partition.clone()),
        _ => None,
    });
    owned(entries).is_subset(&read.collect())
}

/// A simulated member fetches nothing. It is at the end of a partition once it has a position.
fn knows_where_to_read(entries: &[Entry]) -> bool {
    let gains =
        |it: &Entry| matches!(it, Entry::Callback(Callback::Assigned, new) if !new.is_empty());
    since(entries, gains).iter().any(|it| it.is_success(ApiKey::OFFSET_FETCH))
}

fn has_committed(entries: &[Entry], end: i64) -> bool {
    let stored = committed(entries);
    owned(entries).iter().all(|partition| stored.get(partition).is_some_and(|it| it.0 == end))
}
