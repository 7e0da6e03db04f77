//! Connections: the ApiVersions handshake, correlation ids and request timeouts.

use std::collections::VecDeque;

use groupscope_events::{CoordinatorLoss, MemberEvent, Millis};
use groupscope_wire::messages::{ApiVersionRange, ApiVersionsRequest, ApiVersionsResponse};
use groupscope_wire::{ApiKey, ErrorCode, Request, RequestFrame, Response, ResponseFrame};

use crate::backoff::{Backoff, Purpose, scramble};
use crate::config::Time;
use crate::consumer::HEARTBEAT;
use crate::io::Turn;
use crate::{Action, ConnectionId, Member, MemberConfig};

/// The coordinator gets a connection of its own, so that a parked JoinGroup blocks nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Peer {
    AnyBroker,
    Coordinator,
}

const PEERS: [Peer; 2] = [Peer::AnyBroker, Peer::Coordinator];

#[derive(Debug, Clone)]
pub(crate) struct Network {
    pub(crate) brokers: Vec<i32>,
    /// Which of the brokers to ask. It moves on when that one fails.
    broker_cursor: u64,
    pub(crate) coordinator: Option<i32>,
    pub(crate) cluster_id: Option<String>,
    connections: [Option<Connection>; 2],
    reconnects: [Backoff; 2],
    opened: u32,
    next_correlation_id: i32,
}

#[derive(Debug, Clone)]
struct Connection {
    id: ConnectionId,
    broker: i32,
    /// `None` until the handshake is done.
    versions: Option<Vec<ApiVersionRange>>,
    next_correlation_id: i32,
    in_flight: VecDeque<Sent>,
}

/// A request that awaits its reply.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sent {
    pub(crate) peer: Peer,
    pub(crate) api: ApiKey,
    pub(crate) version: i16,
    /// The member's round when it was sent.
    pub(crate) round: u64,
    correlation_id: i32,
    deadline_ms: Millis,
}

impl Network {
    pub(crate) fn new(config: &MemberConfig, brokers: Vec<i32>, seed: u64) -> Self {
        let [first_ms, max_ms] =
            [Time::ReconnectBackoff, Time::ReconnectBackoffMax].map(|time| config.ms(time));
        Self {
            brokers,
            broker_cursor: scramble(seed) >> 32,
            coordinator: None,
            cluster_id: None,
            connections: [None, None],
            reconnects: [Purpose::AnyBroker, Purpose::CoordinatorConnection]
                .map(|purpose| Backoff::new(first_ms, max_ms, seed, purpose)),
            opened: 0,
            next_correlation_id: config.preset().encoding.first_correlation_id,
        }
    }

    pub(crate) fn awaits(&self, peer: Peer, api: ApiKey) -> bool {
        self.connections[peer as usize].iter().flat_map(|it| &it.in_flight).any(|it| it.api == api)
    }

    pub(crate) fn is_ready(&self, peer: Peer) -> bool {
        self.connections[peer as usize].as_ref().is_some_and(|it| it.versions.is_some())
    }

    pub(crate) fn close_all(&mut self, turn: &mut Turn) {
        for connection in self.connections.iter_mut().filter_map(Option::take) {
            turn.act(Action::Disconnect(connection.id));
        }
    }

    fn peer_of(&self, id: ConnectionId) -> Option<Peer> {
        let has_id = |peer: &Peer| self.connections[*peer as usize].iter().any(|it| it.id == id);
        PEERS.into_iter().find(has_id)
    }

    fn broker_for(&self, peer: Peer) -> Option<i32> {
        match peer {
            Peer::Coordinator => self.coordinator,
            Peer::AnyBroker => {
                let index = self.broker_cursor.checked_rem(self.brokers.len() as u64)?;
                Some(self.brokers[index as usize])
            }
        }
    }
}

impl Member {
    /// Whether a request can go to that peer now. If not, it sets about connecting.
    pub(crate) fn reach(&mut self, turn: &mut Turn, peer: Peer) -> bool {
        let network = &mut self.network;
        if let Some(connection) = &network.connections[peer as usize] {
            return connection.versions.is_some();
        }
        let Some(broker) = network.broker_for(peer) else { return false };
        if self.failure.is_none() && turn.reached(network.reconnects[peer as usize].until_ms) {
            network.connections[peer as usize] = Some(Connection {
                id: ConnectionId(network.opened),
                broker,
                versions: None,
                next_correlation_id: self.config.preset().encoding.first_correlation_id,
                in_flight: VecDeque::new(),
            });
            network.opened += 1;
            let api = ApiKey::API_VERSIONS;
            let version = self.config.pinned_version(api).or(self.preset().highest_version(api));
            self.shake_hands(turn, peer, broker, version.unwrap_or(0));
        }
        false
    }

    /// Sends on a connection that [`Self::reach`] has found ready.
    pub(crate) fn send(&mut self, turn: &mut Turn, peer: Peer, mut request: Request) {
        self.sign(&mut request);
        (self.preset().touch_up)(&mut request);
        let api = request.api();
        match self.config.pinned_version(api).or_else(|| self.agree_on_version(peer, api)) {
            Some(version) => self.write(turn, peer, version, request),
            None => self.fail(turn, None, format!("the broker has no usable version of {api}")),
        }
    }

    pub(crate) fn read_frame(&mut self, turn: &mut Turn, id: ConnectionId, bytes: &[u8]) {
        let Some(peer) = self.network.peer_of(id) else { return };
        let Some(connection) = &mut self.network.connections[peer as usize] else { return };
        let broker = connection.broker;
        let answered = connection.in_flight.front().and_then(|&sent| {
            let frame = ResponseFrame::decode(bytes, sent.api, sent.version).ok()?;
            (frame.correlation_id == sent.correlation_id).then_some((sent, frame.body))
        });
        // After a reply that makes no sense, nothing else on the connection can be trusted.
        let Some((sent, reply)) = answered else {
            return self.disconnect(turn, peer, CoordinatorLoss::Disconnected);
        };
        connection.in_flight.pop_front();
        match reply {
            Response::ApiVersions(reply) => self.on_api_versions(turn, sent, broker, reply),
            reply => self.on_reply(turn, sent, reply),
        }
    }

    pub(crate) fn on_connection_lost(&mut self, turn: &mut Turn, id: ConnectionId) {
        if let Some(peer) = self.network.peer_of(id) {
            self.forget_connection(turn, peer, CoordinatorLoss::Disconnected);
        }
    }

    pub(crate) fn expire_requests(&mut self, turn: &mut Turn) {
        for peer in PEERS {
            let sent = self.network.connections[peer as usize].iter().flat_map(|it| &it.in_flight);
            if sent.map(|it| it.deadline_ms).min().is_some_and(|at_ms| turn.fires(at_ms)) {
                self.disconnect(turn, peer, CoordinatorLoss::RequestTimedOut);
            }
        }
    }

    pub(crate) fn disconnect(&mut self, turn: &mut Turn, peer: Peer, cause: CoordinatorLoss) {
        if let Some(connection) = &self.network.connections[peer as usize] {
            turn.act(Action::Disconnect(connection.id));
        }
        self.forget_connection(turn, peer, cause);
    }

    fn forget_connection(&mut self, turn: &mut Turn, peer: Peer, cause: CoordinatorLoss) {
        let connection = self.network.connections[peer as usize].take();
        if !matches!(cause, CoordinatorLoss::Refused { .. }) {
            self.network.reconnects[peer as usize].fail(turn.now_ms);
            self.discovery.want_metadata();
        }
        match peer {
            Peer::AnyBroker => self.network.broker_cursor += 1,
            Peer::Coordinator => {
                self.network.coordinator = None;
                turn.report(MemberEvent::CoordinatorLost(cause));
            }
        }
        for sent in connection.into_iter().flat_map(|it| it.in_flight) {
            match sent.api {
                HEARTBEAT => self.on_heartbeat_failed(turn, true),
                _ => self.on_unanswered(turn, sent),
            }
        }
    }

    fn shake_hands(&mut self, turn: &mut Turn, peer: Peer, broker: i32, version: i16) {
        let cluster_id = self.network.cluster_id.clone();
        let request = ApiVersionsRequest {
            client_software_name: self.preset().software_name.to_owned(),
            client_software_version: self.preset().software_version.to_owned(),
            // A bootstrap address says nothing about which broker is behind it.
            node_id: if cluster_id.is_some() { broker } else { -1 },
            cluster_id,
            ..Default::default()
        };
        self.write(turn, peer, version, request.into());
    }

    fn on_api_versions(
        &mut self,
        turn: &mut Turn,
        sent: Sent,
        broker: i32,
        reply: ApiVersionsResponse,
    ) {
        if reply.error_code == ErrorCode::UNSUPPORTED_VERSION && sent.version > 0 {
            let offered = reply.api_keys.iter().find(|range| range.api_key == sent.api);
            let version = offered.map_or(0, |range| range.max_version.clamp(0, sent.version - 1));
            self.shake_hands(turn, sent.peer, broker, version);
        } else if reply.error_code.is_error() {
            self.disconnect(turn, sent.peer, CoordinatorLoss::Disconnected);
        } else if let Some(connection) = &mut self.network.connections[sent.peer as usize] {
            connection.versions = Some(reply.api_keys);
            self.network.reconnects[sent.peer as usize].succeed();
        }
    }

    pub(crate) fn agree_on_version(&self, peer: Peer, api: ApiKey) -> Option<i16> {
        let offered = self.network.connections[peer as usize].as_ref()?.versions.as_ref()?;
        let range = offered.iter().find(|range| range.api_key == api)?;
        let version = self.highest_version(api)?.min(range.max_version);
        (version >= range.min_version).then_some(version)
    }

    fn write(&mut self, turn: &mut Turn, peer: Peer, version: i16, request: Request) {
        let api = request.api();
        let deadline_ms = turn.after(self.reply_timeout_ms(api));
        let Some(connection) = &mut self.network.connections[peer as usize] else { return };
        let counter = if self.config.preset().encoding.correlates_per_connection {
            &mut connection.next_correlation_id
        } else {
            &mut self.network.next_correlation_id
        };
        let correlation_id = *counter;
        *counter = counter.checked_add(1).unwrap_or(0);
        match RequestFrame::new(version, correlation_id, &self.config.client_id, request).encode() {
            Ok(frame) => {
                let round = self.group.round;
                let sent = Sent { peer, api, version, round, correlation_id, deadline_ms };
                connection.in_flight.push_back(sent);
                let broker = connection.broker;
                turn.act(Action::Send { connection: connection.id, broker, frame });
            }
            Err(error) => self.fail(turn, None, format!("cannot write {api}: {error}")),
        }
    }

    fn reply_timeout_ms(&self, api: ApiKey) -> Millis {
        match self.preset().waits.replies.iter().find(|(key, ..)| *key == api) {
            Some(&(_, time, margin_ms)) => time.map_or(0, |it| self.config.ms(it)) + margin_ms,
            None => self.heartbeat_timeout_ms(api).unwrap_or(self.config.ms(Time::Request)),
        }
    }
}
