//! One broker with a clock and a store. Every request and reply goes through its encoded form.

use std::collections::{BTreeMap, VecDeque};

use groupscope_coordinator::*;
use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::messages::*;
use groupscope_wire::{Request, RequestFrame, Response, ResponseFrame};

use crate::client::{Client, GROUP, TOPIC, TOPIC_ID, dynamic};

/// The body of a reply of the given API.
macro_rules! body {
    ($api:ident, $reply:expr) => {
        match $reply {
            groupscope_wire::Response::$api(body) => body,
            other => panic!("not a {} reply: {other:?}", stringify!($api)),
        }
    };
}

#[derive(Clone)]
pub(crate) struct Broker {
    pub(crate) cluster: Cluster,
    pub(crate) now_ms: Millis,
    pub(crate) deadline_ms: Option<Millis>,
    pub(crate) events: Vec<(String, GroupEvent)>,
    /// The latest generation of any group. Requests carry it unless a test builds its own.
    pub(crate) generation: i32,
    /// Whether writes wait for [`Broker::finish_write`].
    pub(crate) holds_writes: bool,
    pub(crate) held_writes: VecDeque<Write>,
    pub(crate) log: Vec<Write>,
    pub(crate) coordinator: Coordinator,
    /// By token: the request's version, and its reply once there is one.
    replies: Vec<(i16, Option<Response>)>,
}

impl Broker {
    pub(crate) fn new() -> Self {
        Self::with(&[])
    }

    /// Node 1 of three, which leads every offsets partition.
    pub(crate) fn with(settings: &[(&str, &str)]) -> Self {
        let mut config = BrokerConfig::default();
        settings.iter().for_each(|(key, value)| config.set(key, value).unwrap());
        let address = |node_id| BrokerAddress { node_id, host: format!("k{node_id}"), port: 9092 };
        let mut broker = Self {
            cluster: Cluster::new((1..=3).map(address).collect(), &config),
            now_ms: 0,
            deadline_ms: None,
            events: Vec::new(),
            generation: 0,
            holds_writes: false,
            held_writes: VecDeque::new(),
            log: Vec::new(),
            coordinator: Coordinator::new(1, config),
            replies: Vec::new(),
        };
        broker.cluster.set_topic(TOPIC, TOPIC_ID, 2);
        for partition in 0..broker.cluster.offsets_partition_count() {
            broker.input(Input::Elected { partition });
            broker.input(Input::Loaded { partition, records: Vec::new() });
        }
        broker
    }

    /// A new broker on which these clients are Stable in generation 1. The first leads.
    pub(crate) fn stable<const N: usize>(clients: [Client; N]) -> (Self, [Client; N]) {
        let mut broker = Self::new();
        let clients = broker.form(clients);
        (broker, clients)
    }

    /// Like [`Broker::stable`], but nobody has sent SyncGroup yet.
    pub(crate) fn completing<const N: usize>(clients: [Client; N]) -> (Self, [Client; N]) {
        let mut broker = Self::new();
        let clients = broker.gather(clients);
        (broker, clients)
    }

    pub(crate) fn gather<const N: usize>(&mut self, mut clients: [Client; N]) -> [Client; N] {
        let joins = clients.each_mut().map(|client| self.enter(client));
        assert!(joins.iter().all(|&join| self.wait_for(join) == 0));
        clients
    }

    pub(crate) fn form<const N: usize>(&mut self, clients: [Client; N]) -> [Client; N] {
        let clients = self.gather(clients);
        for client in &clients {
            let sync = self.send(4, client.sync(self.generation, &clients.each_ref()));
            assert_eq!(self.error(sync), Some(0));
        }
        clients
    }

    pub(crate) fn input(&mut self, input: Input) {
        let effects = self.coordinator.handle(self.now_ms, &self.cluster, input);
        self.deadline_ms = effects.next_deadline_ms;
        for Reply { token, body, .. } in effects.replies {
            let (version, slot) = &mut self.replies[token.0 as usize];
            let frame = ResponseFrame::new(*version, 0, body.clone()).encode().unwrap();
            let decoded = ResponseFrame::decode(&frame, body.api(), *version).unwrap().body;
            assert_eq!(body, decoded, "the reply holds what version {version} cannot carry");
            assert_eq!(slot.replace(body), None, "a second reply to {token:?}");
        }
        for (_, event) in &effects.events {
            if let GroupEvent::JoinCompleted { generation, .. } = event {
                self.generation = *generation;
            }
        }
        self.events.extend(effects.events);
        self.held_writes.extend(effects.writes);
        while !self.holds_writes && !self.held_writes.is_empty() {
            self.finish_write(Ok(()));
        }
    }

    pub(crate) fn finish_write(&mut self, outcome: Result<(), StoreError>) {
        let write = self.held_writes.pop_front().expect("no write is under way");
        let id = write.id;
        self.log.extend(outcome.ok().map(|()| write));
        self.input(outcome.map_or_else(|e| Input::StoreFailed(id, e), |()| Input::Stored(id)));
    }

    /// The offsets partition of [`GROUP`].
    pub(crate) fn partition(&self) -> i32 {
        self.cluster.offsets_partition(GROUP)
    }

    pub(crate) fn resign(&mut self) {
        self.input(Input::Resigned { partition: self.partition() });
    }

    /// What a compacting store would hold for [`GROUP`]'s partition.
    pub(crate) fn compacted(&self) -> Vec<Record> {
        let writes = self.log.iter().filter(|write| write.partition == self.partition());
        let records = writes.flat_map(|write| &write.records).map(|r| (r.key(), r.clone()));
        let latest: BTreeMap<_, _> = records.collect();
        latest.into_values().filter(|record| !record.is_tombstone()).collect()
    }

    pub(crate) fn reload(&mut self) {
        self.load(self.compacted());
    }

    pub(crate) fn load(&mut self, records: Vec<Record>) {
        self.resign();
        self.input(Input::Elected { partition: self.partition() });
        self.input(Input::Loaded { partition: self.partition(), records });
    }

    pub(crate) fn delete_topic(&mut self, topic: &str) {
        self.cluster.remove_topic(topic);
        self.input(Input::TopicDeleted { topic: topic.to_owned() });
    }

    pub(crate) fn evict(&mut self, member_id: &str) {
        self.input(Input::Evict { group: GROUP.to_owned(), member_id: member_id.to_owned() });
    }

    pub(crate) fn force_rebalance(&mut self) {
        self.input(Input::ForceRebalance { group: GROUP.to_owned() });
    }

    pub(crate) fn view(&self) -> Option<GroupView> {
        self.coordinator.group(&self.cluster, GROUP)
    }

    /// Lets time pass, stopping at each deadline on the way.
    pub(crate) fn pass(&mut self, duration_ms: Millis) {
        let end_ms = self.now_ms + duration_ms;
        while self.deadline_ms.is_some_and(|deadline_ms| deadline_ms <= end_ms) {
            self.jump();
        }
        self.now_ms = end_ms;
    }

    /// Fires the next deadline, and returns how long it took to come.
    pub(crate) fn jump(&mut self) -> Millis {
        let before_ms = self.now_ms;
        self.now_ms = self.deadline_ms.expect("no deadline is set");
        self.input(Input::Timer);
        self.now_ms - before_ms
    }

    /// Jumps from deadline to deadline until the request is answered, and returns its error.
    pub(crate) fn wait_for(&mut self, token: ReplyToken) -> i16 {
        for _ in 0..1_000 {
            match self.error(token) {
                Some(error) => return error,
                None => self.jump(),
            };
        }
        panic!("{token:?} is never answered");
    }

    pub(crate) fn send_as(&mut self, client: &Client, version: i16, body: Request) -> ReplyToken {
        let frame = RequestFrame::new(version, 0, client.name, body).encode().unwrap();
        let frame = RequestFrame::decode(&frame).unwrap();
        let token = ReplyToken(self.replies.len() as u64);
        self.replies.push((version, None));
        let client_host = "/10.0.0.1".to_owned();
        self.input(Input::Request { token, frame, client_host, entropy: client.entropy });
        token
    }

    pub(crate) fn send(&mut self, version: i16, body: impl Into<Request>) -> ReplyToken {
        self.send_as(&dynamic("anyone"), version, body.into())
    }

    /// For a request that must be answered at once.
    pub(crate) fn call(&mut self, version: i16, body: impl Into<Request>) -> Response {
        let token = self.send(version, body);
        self.reply(token)
    }

    pub(crate) fn code(&mut self, version: i16, body: impl Into<Request>) -> i16 {
        self.call(version, body).error().0
    }

    pub(crate) fn reply(&self, token: ReplyToken) -> Response {
        self.replies[token.0 as usize].1.clone().expect("the request is parked")
    }

    /// None while the request is parked.
    pub(crate) fn error(&self, token: ReplyToken) -> Option<i16> {
        self.replies[token.0 as usize].1.as_ref().map(|reply| reply.error().0)
    }

    pub(crate) fn unanswered_count(&self) -> usize {
        self.replies.iter().filter(|(_, reply)| reply.is_none()).count()
    }

    pub(crate) fn join(&mut self, client: &Client) -> ReplyToken {
        self.send_as(client, client.join_version, client.join().into())
    }

    pub(crate) fn joined(&self, token: ReplyToken) -> JoinGroupResponse {
        body!(JoinGroup, self.reply(token))
    }

    /// For a JoinGroup that must be answered at once.
    pub(crate) fn join_now(&mut self, client: &Client) -> JoinGroupResponse {
        let token = self.join(client);
        self.joined(token)
    }

    pub(crate) fn join_code(&mut self, client: &Client) -> i16 {
        self.join_now(client).error_code.0
    }

    /// The client after its MEMBER_ID_REQUIRED.
    pub(crate) fn pending(&mut self, client: Client) -> Client {
        let reply = self.join_now(&client);
        assert_eq!(reply.error_code.0, 79);
        client.with_id(&reply.member_id)
    }

    /// Joins without an id, again with one if asked to, and tells the client which id it got.
    pub(crate) fn enter(&mut self, client: &mut Client) -> ReplyToken {
        let seen = self.events.len();
        let token = self.join(client);
        let minted = self.events[seen..].iter().find_map(|(_, event)| match event {
            GroupEvent::MemberIdIssued { member_id }
            | GroupEvent::MemberAdded { member_id, .. }
            | GroupEvent::MemberReplaced { member_id, .. } => Some(member_id.clone()),
            _ => None,
        });
        client.id = minted.expect("the client was given no id");
        if self.error(token) == Some(79) { self.join(client) } else { token }
    }

    pub(crate) fn sync(&mut self, client: &Client, assignees: &[&Client]) -> ReplyToken {
        self.send(5, client.sync(self.generation, assignees))
    }

    pub(crate) fn assignment(&self, token: ReplyToken) -> Vec<u8> {
        assert_eq!(self.error(token), Some(0));
        body!(SyncGroup, self.reply(token)).assignment
    }

    pub(crate) fn heartbeat(&mut self, client: &Client) -> i16 {
        self.code(4, client.heartbeat(self.generation))
    }

    pub(crate) fn leave(&mut self, client: &Client) -> i16 {
        self.code(5, client.leave(&[]))
    }

    pub(crate) fn commit(&mut self, client: &Client, offset: i64) -> i16 {
        self.code(9, client.commit(self.generation, offset))
    }

    /// [`GROUP`]'s offsets for the two partitions of [`TOPIC`].
    pub(crate) fn offsets(&mut self) -> Vec<i64> {
        let reply = body!(OffsetFetch, self.call(7, dynamic("tool").fetch()));
        reply.topics[0].partitions.iter().map(|p| p.committed_offset).collect()
    }

    pub(crate) fn describe(&mut self) -> DescribedGroup {
        body!(DescribeGroups, self.call(5, dynamic("tool").describe())).groups.remove(0)
    }

    pub(crate) fn state(&mut self) -> String {
        self.describe().group_state
    }

    /// The client ids of [`GROUP`]'s members, sorted.
    pub(crate) fn names(&mut self) -> Vec<String> {
        let mut names: Vec<_> = self.describe().members.into_iter().map(|m| m.client_id).collect();
        names.sort();
        names
    }

    pub(crate) fn take_events(&mut self) -> Vec<GroupEvent> {
        self.events.drain(..).map(|(_, event)| event).collect()
    }
}
