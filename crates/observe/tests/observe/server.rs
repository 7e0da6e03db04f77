//! A real coordinator and a recorder, wired as the server wires them, with clients played by hand.

use std::collections::BTreeMap;

use groupscope_coordinator::{
    BrokerAddress, BrokerConfig, Cluster, Coordinator, GroupView, Input, Record, ReplyToken,
    refusal,
};
use groupscope_observe::{Limits, Recorder, Report, Sight, Surroundings};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Trace, words};
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::*;
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response, ResponseFrame, Uuid};

use crate::replay::EPOCH_MS;

pub(crate) const GROUP: &str = "checkout";

pub(crate) struct Server {
    pub recorder: Recorder,
    pub reports: Vec<Report>,
    pub broker: Broker,
    pub now_ms: u64,
    records: Vec<Record>,
    versions: BTreeMap<u64, i16>,
    replies: BTreeMap<u64, Response>,
    requests: u128,
}

pub(crate) struct Broker {
    pub shows_groups: bool,
    cluster: Cluster,
    coordinator: Coordinator,
}

impl Surroundings for Broker {
    fn topics(&self) -> Vec<(String, i32)> {
        let count = |name| self.cluster.topic(name).unwrap().partitions;
        self.cluster.topic_names().map(|name| (name.to_owned(), count(name))).collect()
    }

    fn offsets_partition(&self, group: &str) -> i32 {
        self.cluster.offsets_partition(group)
    }

    fn coordinator(&self, _: &str) -> i32 {
        1
    }

    fn group(&self, group: &str) -> Option<GroupView> {
        self.coordinator.group(&self.cluster, group).filter(|_| self.shows_groups)
    }
}

/// A member, as far as its requests show it.
#[derive(Clone)]
pub(crate) struct Client {
    pub connection: u64,
    pub client_id: String,
    pub group: String,
    pub instance_id: Option<String>,
    pub protocol_type: &'static str,
    pub topic: &'static str,
    pub member_id: String,
    pub generation: i32,
}

impl Client {
    pub(crate) fn new(connection: u64, client_id: &str) -> Self {
        Self {
            connection,
            client_id: client_id.to_owned(),
            group: GROUP.to_owned(),
            instance_id: None,
            protocol_type: "consumer",
            topic: "orders",
            member_id: String::new(),
            generation: -1,
        }
    }

    pub(crate) fn heartbeat(&self) -> Request {
        let (group_id, member_id) = (self.group.clone(), self.member_id.clone());
        HeartbeatRequest {
            group_id,
            member_id,
            generation_id: self.generation,
            ..Default::default()
        }
        .into()
    }

    pub(crate) fn commit(&self) -> Request {
        let partitions =
            vec![OffsetCommitRequestPartition { committed_offset: 5, ..Default::default() }];
        let topic = OffsetCommitRequestTopic {
            name: self.topic.to_owned(),
            partitions,
            ..Default::default()
        };
        Request::from(OffsetCommitRequest {
            group_id: self.group.clone(),
            member_id: self.member_id.clone(),
            generation_id_or_member_epoch: self.generation,
            topics: vec![topic],
            ..Default::default()
        })
    }

    pub(crate) fn leave(&self, reason: Option<&str>) -> Request {
        let (member_id, reason) = (self.member_id.clone(), reason.map(str::to_owned));
        let members = vec![LeavingMember { member_id, reason, ..Default::default() }];
        LeaveGroupRequest { group_id: self.group.clone(), members, ..Default::default() }.into()
    }

    pub(crate) fn join(&self) -> Request {
        let subscription =
            Subscription { topics: vec![self.topic.to_owned()], ..Default::default() };
        let metadata = Versioned::new(3, subscription).encode().unwrap();
        Request::from(JoinGroupRequest {
            group_id: self.group.clone(),
            session_timeout_ms: 10_000,
            rebalance_timeout_ms: 60_000,
            member_id: self.member_id.clone(),
            group_instance_id: self.instance_id.clone(),
            protocol_type: self.protocol_type.to_owned(),
            protocols: vec![JoinGroupProtocol {
                name: "range".to_owned(),
                metadata,
                ..Default::default()
            }],
            ..Default::default()
        })
    }

    fn sync(&self, assignments: Vec<SyncGroupAssignment>) -> Request {
        let (group_id, member_id) = (self.group.clone(), self.member_id.clone());
        Request::from(SyncGroupRequest {
            group_id,
            member_id,
            generation_id: self.generation,
            protocol_type: Some(self.protocol_type.to_owned()),
            protocol_name: Some("range".to_owned()),
            assignments,
            ..Default::default()
        })
    }
}

impl Server {
    /// It has the topics `orders`, with four partitions, and `other`.
    pub(crate) fn new(limits: Limits) -> Self {
        Self::start(limits, EPOCH_MS, Vec::new(), true)
    }

    /// The same server after a restart, with only what it had stored.
    pub(crate) fn restart(self, shows_groups: bool) -> Self {
        Self::start(Limits::default(), self.now_ms + 1000, self.records, shows_groups)
    }

    fn start(limits: Limits, now_ms: u64, records: Vec<Record>, shows_groups: bool) -> Self {
        let config = BrokerConfig::default();
        let address = BrokerAddress { node_id: 1, host: "localhost".to_owned(), port: 9092 };
        let cluster = Cluster::new(vec![address], &config);
        let mut server = Self {
            recorder: Recorder::new(limits),
            reports: Vec::new(),
            broker: Broker { shows_groups, cluster, coordinator: Coordinator::new(1, config) },
            now_ms,
            records: records.clone(),
            versions: BTreeMap::new(),
            replies: BTreeMap::new(),
            requests: u128::from(now_ms),
        };
        server.set_topic("orders", 4);
        server.set_topic("other", 9);
        for partition in 0..server.broker.cluster.offsets_partition_count() {
            let is_own = |it: &&Record| server.broker.offsets_partition(it.group_id()) == partition;
            let records = records.iter().filter(is_own).cloned().collect();
            server.drive(Sight::Broker(1), Input::Elected { partition });
            server.drive(Sight::Broker(1), Input::Loaded { partition, records });
        }
        server
    }

    pub(crate) fn set_topic(&mut self, name: &str, partitions: i32) {
        match partitions {
            0 => self.broker.cluster.remove_topic(name),
            _ => self.broker.cluster.set_topic(name, Uuid([name.len() as u8; 16]), partitions),
        }
        self.see(Sight::Topic { name, partitions });
    }

    pub(crate) fn wait(&mut self, ms: u64) {
        self.now_ms += ms;
        self.drive(Sight::Broker(1), Input::Timer);
    }

    /// Returns the reply, unless the request is parked.
    pub(crate) fn send(&mut self, client: &Client, request: Request) -> Option<Response> {
        let (connection, (frame, bytes)) = (client.connection, self.frame(client, request));
        let (token, client_host) = (ReplyToken(connection), "/127.0.0.1".to_owned());
        let input = Input::Request {
            token,
            frame: frame.clone(),
            client_host,
            entropy: self.requests << 64,
        };
        self.drive(Sight::Request { connection, broker: 1, frame: &frame, bytes: &bytes }, input);
        self.replies.remove(&connection)
    }

    pub(crate) fn fail(&mut self, client: &Client, request: Request, error: ErrorCode) {
        let (connection, (frame, bytes)) = (client.connection, self.frame(client, request));
        self.see(Sight::Failed { connection, error });
        self.see(Sight::Request { connection, broker: 1, frame: &frame, bytes: &bytes });
        self.reply(connection, refusal(&frame, error));
    }

    pub(crate) fn hold(&mut self, client: &Client, request: Request, delay_ms: u64) {
        let (connection, (frame, bytes)) = (client.connection, self.frame(client, request));
        self.see(Sight::Held { connection, broker: 1, frame: &frame, bytes: &bytes, delay_ms });
    }

    /// Sends JoinGroup until it has an id and is parked or answered.
    pub(crate) fn join(&mut self, client: &mut Client) {
        match self.send(client, client.join()) {
            Some(Response::JoinGroup(reply))
                if reply.error_code == ErrorCode::MEMBER_ID_REQUIRED =>
            {
                client.member_id = reply.member_id;
                self.join(client);
            }
            reply => self.replies.extend(reply.map(|reply| (client.connection, reply))),
        }
    }

    /// A whole rebalance, in which the partitions of `orders` are dealt out in the order given.
    pub(crate) fn rebalance(&mut self, clients: &mut [Client]) {
        clients.iter_mut().for_each(|client| self.join(client));
        while !self.replies.contains_key(&clients[0].connection) {
            self.wait(1000);
        }
        for client in clients.iter_mut() {
            let Some(Response::JoinGroup(reply)) = self.replies.remove(&client.connection) else {
                panic!("{} has not joined", client.client_id);
            };
            assert_eq!(reply.error_code, ErrorCode::NONE);
            (client.member_id, client.generation) = (reply.member_id, reply.generation_id);
        }
        let share = |(first, client): (i32, &Client)| {
            let partitions = (first..4).step_by(clients.len()).collect();
            let held = TopicPartitions { topic: client.topic.to_owned(), partitions };
            let body = Assignment { assigned_partitions: vec![held], ..Default::default() };
            let assignment = Versioned::new(3, body).encode().unwrap();
            SyncGroupAssignment {
                member_id: client.member_id.clone(),
                assignment,
                ..Default::default()
            }
        };
        let plan: Vec<_> = (0..).zip(clients.iter()).map(share).collect();
        let group = self.broker.coordinator.group(&self.broker.cluster, &clients[0].group).unwrap();
        for client in clients.iter() {
            let leads = group.leader.as_ref() == Some(&client.member_id);
            self.send(client, client.sync(if leads { plan.clone() } else { Vec::new() }));
        }
        self.replies.clear();
    }

    pub(crate) fn see(&mut self, sight: Sight<'_>) {
        self.recorder.see(self.now_ms, &self.broker, sight);
    }

    pub(crate) fn drive(&mut self, sight: Sight<'_>, input: Input) {
        self.see(sight);
        self.handle(input);
    }

    pub(crate) fn handle(&mut self, input: Input) {
        let effects = self.broker.coordinator.handle(self.now_ms, &self.broker.cluster, input);
        self.reports.extend(self.recorder.note(&self.broker, effects.events));
        for reply in effects.replies {
            self.reply(reply.token.0, reply.body.clone());
            self.replies.insert(reply.token.0, reply.body);
        }
        for write in effects.writes {
            self.records.extend(write.records);
            self.drive(Sight::Broker(1), Input::Stored(write.id));
        }
    }

    fn frame(&mut self, client: &Client, request: Request) -> (RequestFrame, Vec<u8>) {
        let version = (*request.api().versions().unwrap().end()).min(9);
        self.versions.insert(client.connection, version);
        self.requests += 1;
        let frame = RequestFrame::new(version, 0, &client.client_id, request);
        let bytes = frame.encode().unwrap();
        (frame, bytes)
    }

    fn reply(&mut self, connection: u64, body: Response) {
        let frame = ResponseFrame::new(self.versions[&connection], 0, body);
        self.see(Sight::Reply { connection, frame: &frame, bytes: &frame.encode().unwrap() });
    }

    /// The trace of [`GROUP`], by way of a file.
    pub(crate) fn trace(&self) -> Trace {
        Saved::read(&self.recorder.saved(GROUP, self.now_ms).unwrap().write()).unwrap().trace
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.trace().clients.into_iter().map(|client| client.name).collect()
    }

    /// What the member cards show, as in `a reading orders 0, 2`.
    pub(crate) fn cards(&self) -> Vec<String> {
        let trace = self.trace();
        let analysis = Analysis::new(&trace, GroupId(0));
        let cards = analysis.latest().consumers.iter().map(|(client, it)| {
            format!("{} {} {}", trace.name(*client), it.status(), words::all_partitions(&it.owned))
        });
        cards.collect()
    }

    pub(crate) fn last_report(&self) -> &str {
        &self.reports.last().unwrap().text
    }

    #[track_caller]
    pub(crate) fn assert_told(&self, words: &str) {
        let story = crate::simulated::story(&self.trace());
        assert!(story.contains(words), "no {words:?} in:\n{story}");
    }
}

/// A server with `a` and `b` in generation 1.
pub(crate) fn with_two_members(limits: Limits) -> (Server, [Client; 2]) {
    let (mut server, mut clients) =
        (Server::new(limits), [Client::new(1, "a"), Client::new(2, "b")]);
    server.rebalance(&mut clients);
    (server, clients)
}
