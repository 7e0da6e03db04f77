//! Stands between one consumer and the broker: records requests, and refuses those it is told to.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use groupscope_fidelity::variable;
use groupscope_wire::messages::{
    ConsumerGroupHeartbeatResponse, FindCoordinatorResponse, FoundCoordinator, HeartbeatResponse,
    JoinGroupResponse, OffsetCommitResponse, OffsetCommitResponsePartition,
    OffsetCommitResponseTopic, OffsetFetchRequestTopic, OffsetFetchResponse,
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponseTopic,
    SyncGroupResponse,
};
use groupscope_wire::{
    ApiKey, ErrorCode, Request, RequestFrame, RequestHead, Response, ResponseFrame,
};

use crate::outsider::Outsider;
use crate::timeline::{Entry, Exchange, Timeline};

pub(crate) struct Proxy(Arc<Shared>);

struct Shared {
    address: SocketAddr,
    group: String,
    timeline: Timeline,
    refusals: Mutex<VecDeque<(ApiKey, ErrorCode)>>,
    edit: Mutex<fn(&mut Response)>,
    is_stopped: AtomicBool,
}

impl Proxy {
    pub(crate) fn start(group: &str, timeline: Timeline) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            address: listener.local_addr().unwrap(),
            group: group.to_owned(),
            timeline,
            refusals: Mutex::default(),
            edit: Mutex::new(|_| {}),
            is_stopped: AtomicBool::new(false),
        });
        let proxy = Self(shared.clone());
        thread::spawn(move || {
            for client in listener.incoming() {
                if shared.is_stopped.load(Ordering::SeqCst) {
                    break;
                }
                let shared = shared.clone();
                // An error is either side hanging up, which the other then sees.
                thread::spawn(move || shared.relay(client?));
            }
        });
        proxy
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// Changes each recorded reply on its way to the consumer.
    pub(crate) fn edit_replies(&self, edit: fn(&mut Response)) {
        *self.0.edit.lock().unwrap() = edit;
    }

    /// Each in turn answers the next request of its API, which the broker never sees.
    pub(crate) fn refuse(&self, refusals: &[(ApiKey, ErrorCode)]) {
        self.0.refusals.lock().unwrap().extend(refusals);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        drop(TcpStream::connect(self.0.address));
    }
}

impl Shared {
    /// One request at a time, which is how a broker treats a connection too.
    fn relay(&self, mut client: TcpStream) -> io::Result<()> {
        let mut broker = TcpStream::connect(variable("GROUPSCOPE_KAFKA"))?;
        client.set_nodelay(true)?;
        broker.set_nodelay(true)?;
        loop {
            let request = read_frame(&mut client)?;
            let head = RequestHead::peek(&request).unwrap();
            let injected = self.take_refusal(head.api);
            let mut frame = match injected {
                Some(error) => self.refusal(&request, error),
                None => {
                    broker.write_all(&request)?;
                    let bytes = read_frame(&mut broker)?;
                    if !is_recorded(head.api) {
                        client.write_all(&bytes)?;
                        continue;
                    }
                    ResponseFrame::decode(&bytes, head.api, head.version).unwrap()
                }
            };
            advertise(&mut frame.body, self.address);
            self.edit.lock().unwrap()(&mut frame.body);
            let exchange =
                Exchange { request, reply: frame.body.clone(), is_injected: injected.is_some() };
            self.timeline.push(Entry::Exchange(exchange.into()));
            client.write_all(&frame.encode().unwrap())?;
        }
    }

    fn take_refusal(&self, api: ApiKey) -> Option<ErrorCode> {
        let mut refusals = self.refusals.lock().unwrap();
        refusals.front().filter(|(next, _)| *next == api)?;
        refusals.pop_front().map(|(_, error)| error)
    }

    fn refusal(&self, request: &[u8], error: ErrorCode) -> ResponseFrame {
        if error == ErrorCode::UNKNOWN_MEMBER_ID {
            // Make it true, or the next rebalance would wait a session for the old id.
            Outsider::connect(&self.group).evict(&self.timeline);
        }
        let request = RequestFrame::decode_lenient(request).unwrap();
        ResponseFrame::new(request.version, request.correlation_id, refuse(request.body, error))
    }
}

pub(crate) fn read_frame(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut prefix = [0; 4];
    stream.read_exact(&mut prefix)?;
    let mut frame = prefix.to_vec();
    frame.resize(4 + u32::from_be_bytes(prefix) as usize, 0);
    stream.read_exact(&mut frame[4..])?;
    Ok(frame)
}

/// OffsetCommit to SyncGroup are the keys 8 to 14.
fn is_recorded(api: ApiKey) -> bool {
    matches!(
        api,
        ApiKey::API_VERSIONS | ApiKey::METADATA | ApiKey(8..=14) | ApiKey::CONSUMER_GROUP_HEARTBEAT
    )
}

/// Keeps the client from going to the broker's own address.
fn advertise(reply: &mut Response, address: SocketAddr) {
    let ours = || (address.ip().to_string(), i32::from(address.port()));
    match reply {
        Response::Metadata(reply) => {
            reply.brokers.iter_mut().for_each(|it| (it.host, it.port) = ours());
        }
        Response::FindCoordinator(reply) => {
            (reply.host, reply.port) = ours();
            reply.coordinators.iter_mut().for_each(|it| (it.host, it.port) = ours());
        }
        _ => {}
    }
}

fn refuse(request: Request, error_code: ErrorCode) -> Response {
    match request {
        Request::FindCoordinator(request) => {
            let one = |key| FoundCoordinator { key, node_id: -1, error_code, ..Default::default() };
            let coordinators = request.coordinator_keys.into_iter().map(one).collect();
            FindCoordinatorResponse { error_code, node_id: -1, coordinators, ..Default::default() }
                .into()
        }
        Request::JoinGroup(request) => {
            let (member_id, protocol_name) = (request.member_id, Some(String::new()));
            JoinGroupResponse { error_code, member_id, protocol_name, ..Default::default() }.into()
        }
        Request::SyncGroup(_) => SyncGroupResponse { error_code, ..Default::default() }.into(),
        Request::Heartbeat(_) => HeartbeatResponse { error_code, ..Default::default() }.into(),
        Request::ConsumerGroupHeartbeat(_) => {
            ConsumerGroupHeartbeatResponse { error_code, ..Default::default() }.into()
        }
        Request::OffsetCommit(request) => {
            let topics = request.topics.into_iter().map(|topic| {
                let partitions = topic.partitions.iter().map(|it| OffsetCommitResponsePartition {
                    partition_index: it.partition_index,
                    error_code,
                    ..Default::default()
                });
                let partitions = partitions.collect();
                OffsetCommitResponseTopic {
                    name: topic.name,
                    topic_id: topic.topic_id,
                    partitions,
                    ..Default::default()
                }
            });
            OffsetCommitResponse { topics: topics.collect(), ..Default::default() }.into()
        }
        // A broker gives this one for each partition, and the others for the group.
        Request::OffsetFetch(request) if error_code == ErrorCode::UNSTABLE_OFFSET_COMMIT => {
            let groups = request.groups.into_iter().map(|group| {
                let topics = group.topics.into_iter().flatten().map(|it| unstable(it, error_code));
                let (group_id, topics) = (group.group_id, topics.collect());
                OffsetFetchResponseGroup { group_id, topics, ..Default::default() }
            });
            let topics = request.topics.into_iter().flatten().map(|it| unstable(it, error_code));
            OffsetFetchResponse {
                groups: groups.collect(),
                topics: topics.collect(),
                ..Default::default()
            }
            .into()
        }
        Request::OffsetFetch(request) => {
            let groups = request.groups.into_iter().map(|it| OffsetFetchResponseGroup {
                group_id: it.group_id,
                error_code,
                ..Default::default()
            });
            OffsetFetchResponse { groups: groups.collect(), error_code, ..Default::default() }
                .into()
        }
        other => panic!("cannot refuse {}", other.api()),
    }
}

fn unstable(topic: OffsetFetchRequestTopic, error_code: ErrorCode) -> OffsetFetchResponseTopic {
    let partitions =
        topic.partition_indexes.iter().map(|&partition_index| OffsetFetchResponsePartition {
            partition_index,
            committed_offset: -1,
            error_code,
            ..Default::default()
        });
    OffsetFetchResponseTopic {
        name: topic.name,
        topic_id: topic.topic_id,
        partitions: partitions.collect(),
        ..Default::default()
    }
}
