//! Shows a recorder a simulated run as its brokers saw it: frames and their own events, no more.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{GroupEvent, MemberEvent, Phase};
use groupscope_observe::{Limits, Recorder, Report, Sight, Surroundings};
use groupscope_trace::file::Saved;
use groupscope_trace::{Change, ClientId, Fate, Happening, Message, Step, Stimulus, Trace};
use groupscope_wire::{ApiKey, Direction, RequestFrame, ResponseFrame};

/// The wall-clock time of the simulation's time 0.
pub(crate) const EPOCH_MS: u64 = 1_800_000_000_000;

pub(crate) struct Replay<'a> {
    pub recorder: Recorder,
    pub reports: Vec<Report>,
    /// Stands in for every client's own id, as `rdkafka` does in real life.
    pub shared_client_id: Option<&'a str>,
    trace: &'a Trace,
    cluster: Cluster,
    now_ms: u64,
    /// By the step of the request.
    replies: BTreeMap<usize, &'a Message>,
    /// The replies that are owed, by when they were sent, with their connections.
    owed: BTreeMap<(u64, usize), u64>,
    /// A trace does not say which connection a frame took. A simulated client has one to its
    /// coordinator and one for the rest, and begins each with ApiVersions.
    links: BTreeMap<(ClientId, bool), (u64, i32)>,
    greeted: Vec<(ClientId, i32, u64)>,
    ended: BTreeSet<ClientId>,
    connections: u64,
}

#[derive(Default)]
struct Cluster {
    topics: BTreeMap<String, i32>,
    coordinator: i32,
}

impl Surroundings for Cluster {
    fn topics(&self) -> Vec<(String, i32)> {
        self.topics.clone().into_iter().collect()
    }

    fn offsets_partition(&self, _: &str) -> i32 {
        7
    }

    fn coordinator(&self, _: &str) -> i32 {
        self.coordinator
    }

    /// A replay sees each group from its first request.
    fn group(&self, _: &str) -> Option<groupscope_coordinator::GroupView> {
        None
    }
}

impl<'a> Replay<'a> {
    pub(crate) fn new(trace: &'a Trace, limits: Limits) -> Self {
        let messages = trace.steps.iter().filter_map(Step::message);
        Self {
            recorder: Recorder::new(limits),
            reports: Vec::new(),
            shared_client_id: None,
            trace,
            cluster: Cluster::default(),
            now_ms: 0,
            replies: messages.filter_map(|reply| Some((reply.request?, reply))).collect(),
            owed: BTreeMap::new(),
            links: BTreeMap::new(),
            greeted: Vec::new(),
            ended: BTreeSet::new(),
            connections: 0,
        }
    }

    pub(crate) fn play_all(mut self) -> Self {
        (0..self.trace.steps.len()).for_each(|index| self.play(index));
        self.send_replies(&|_, _| true);
        self
    }

    pub(crate) fn unix_ms(&self) -> u64 {
        EPOCH_MS + self.now_ms
    }

    pub(crate) fn saved(&self) -> Option<Saved> {
        self.recorder.saved(&self.trace.groups[0], self.unix_ms())
    }

    pub(crate) fn play(&mut self, index: usize) {
        let trace = self.trace;
        let (step, group) = (&trace.steps[index], &trace.groups[0]);
        self.send_replies(&|sent_ms, _| sent_ms < step.at_ms);
        self.now_ms = step.at_ms;
        match &step.stimulus {
            Stimulus::Message(sent)
                if sent.direction == Direction::Request && sent.fate == Fate::Delivered =>
            {
                self.request(index, sent);
            }
            Stimulus::Broker(broker) => self.see(Sight::Broker(*broker)),
            Stimulus::Happening(client, happening) => self.happen(*client, happening),
            _ => {}
        }
        let events = step.changes.iter().filter_map(|change| match change {
            Change::Group(_, event) => Some((group.clone(), in_unix_time(event.clone()))),
            _ => None,
        });
        self.reports.extend(self.recorder.note(&self.cluster, events.collect()));
        for change in &step.changes {
            if let Change::Member(client, MemberEvent::PhaseChanged(Phase::Closed)) = change {
                self.ended.insert(*client);
            }
        }
        // What was written just before a process ended still arrives.
        if let Some(client) = step.client().filter(|client| self.ended.contains(client)) {
            self.hang_up(client);
        }
    }

    fn happen(&mut self, client: Option<ClientId>, happening: &Happening) {
        match happening {
            Happening::Began { topics, coordinator, .. } => {
                self.cluster = Cluster { topics: topics.clone(), coordinator: *coordinator };
            }
            Happening::TopicGrew { topic, partitions } => {
                self.cluster.topics.insert(topic.clone(), *partitions);
                self.see(Sight::Topic { name: topic, partitions: *partitions });
            }
            Happening::CoordinatorMoved { broker, .. } => {
                self.cluster.coordinator = *broker;
                self.see(Sight::Moved { group: &self.trace.groups[0], broker: *broker });
            }
            Happening::Started { .. } => self.ended.retain(|ended| Some(*ended) != client),
            Happening::Killed => self.ended.extend(client),
            _ => {}
        }
    }

    fn request(&mut self, index: usize, sent: &Message) {
        let connection = self.connection_for(sent);
        let bytes = sent.bytes.as_deref().unwrap();
        let mut frame = RequestFrame::decode(bytes).unwrap();
        frame.client_id = self.shared_client_id.map(str::to_owned).or(frame.client_id);
        self.see(Sight::Request { connection, broker: sent.broker, frame: &frame, bytes });
        if let Some(reply) = self.replies.get(&index) {
            self.owed.insert((reply.sent_ms, index), connection);
        }
    }

    fn connection_for(&mut self, sent: &Message) -> u64 {
        self.connections += 1;
        let (client, broker, fresh) = (sent.client, sent.broker, self.connections);
        if sent.api == ApiKey::API_VERSIONS {
            self.greeted.push((client, broker, fresh));
            return fresh;
        }
        let is_coordinator = !matches!(sent.api, ApiKey::METADATA | ApiKey::FIND_COORDINATOR);
        let link = self
            .links
            .get(&(client, is_coordinator))
            .filter(|link| link.1 == broker)
            .map(|it| it.0);
        let greeted = self.greeted.iter().position(|it| (it.0, it.1) == (client, broker));
        let greeted = greeted
            .filter(|_| is_coordinator || link.is_none())
            .map(|at| self.greeted.remove(at).2);
        let now_ms = self.now_ms;
        let mut connection = greeted.or(link).unwrap_or(fresh);
        self.send_replies(&|sent_ms, on| on == connection && sent_ms <= now_ms);
        if self.owed.values().any(|busy| *busy == connection) {
            connection = fresh;
        }
        match self.links.insert((client, is_coordinator), (connection, broker)) {
            Some((old, _)) if old != connection => self.see(Sight::Closed { connection: old }),
            _ => {}
        }
        connection
    }

    fn hang_up(&mut self, client: ClientId) {
        let linked =
            [true, false].map(|kind| self.links.remove(&(client, kind)).map(|link| link.0));
        let greeted: Vec<u64> =
            self.greeted.extract_if(.., |it| it.0 == client).map(|it| it.2).collect();
        for connection in linked.into_iter().flatten().chain(greeted) {
            self.see(Sight::Closed { connection });
        }
    }

    fn send_replies(&mut self, is_due: &dyn Fn(u64, u64) -> bool) {
        let due: Vec<_> = self
            .owed
            .iter()
            .filter(|(key, on)| is_due(key.0, **on))
            .map(|(key, on)| (*key, *on))
            .collect();
        for ((sent_ms, request), connection) in due {
            self.owed.remove(&(sent_ms, request));
            let reply = self.replies[&request];
            let bytes = reply.bytes.as_deref().unwrap();
            let frame = ResponseFrame::decode(bytes, reply.api, reply.version).unwrap();
            self.now_ms = self.now_ms.max(sent_ms);
            self.see(Sight::Reply { connection, frame: &frame, bytes });
        }
    }

    fn see(&mut self, sight: Sight<'_>) {
        self.recorder.see(self.unix_ms(), &self.cluster, sight);
    }
}

fn in_unix_time(mut event: GroupEvent) -> GroupEvent {
    if let GroupEvent::JoinDeadlineSet { until_ms, .. } = &mut event {
        *until_ms += EPOCH_MS;
    }
    event
}
