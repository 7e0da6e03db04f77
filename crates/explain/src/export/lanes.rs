//! Puts each frame on a connection that it could have travelled on.
//!
//! On one connection correlation ids rise, and replies come in the order of their requests.

use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::{ClientId, Message, Trace};
use groupscope_wire::{ApiKey, Direction};

use super::packets::{Connection, File, Sender};

const FIRST_BROKER_ADDRESS: u32 = 0x0a00_0001;
const FIRST_CLIENT_ADDRESS: u32 = 0x0a01_0001;
/// How many of a client's latest connections are tried for a request.
const MAX_TRIED: usize = 16;

pub(super) struct Lanes<'a> {
    trace: &'a Trace,
    file: File,
    lanes: Vec<Lane>,
    /// Each client's lanes that have not closed.
    open: SortedMap<ClientId, Vec<usize>>,
    /// The lanes of the requests whose replies are to come, by step.
    asked: SortedMap<usize, usize>,
    broker_addresses: SortedMap<i32, u32>,
}

struct Lane {
    connection: Connection,
    broker: i32,
    last_id: i32,
    /// The step of the last request's reply, if it has one.
    busy_until: Option<usize>,
    /// Clients keep a connection for their coordinator. `None` until a request shows which this is.
    is_for_group: Option<bool>,
}

impl<'a> Lanes<'a> {
    pub(super) fn new(trace: &'a Trace, comment: &str) -> Self {
        Self {
            trace,
            file: File::new(comment),
            lanes: Vec::new(),
            open: SortedMap::new(),
            asked: SortedMap::new(),
            broker_addresses: SortedMap::new(),
        }
    }

    pub(super) fn set_time(&mut self, unix_ms: Millis) {
        self.file.now_us = unix_ms.saturating_mul(1000);
    }

    /// `answer` is the step of a request's reply.
    pub(super) fn carry(&mut self, step: usize, message: &Message, answer: Option<usize>) {
        let Some(bytes) = &message.bytes else { return };
        let (lane, sender) = match message.direction {
            Direction::Request => {
                let lane = self.lane_for(message, id_at(bytes, 8), answer);
                if answer.is_some() {
                    self.asked.insert(step, lane);
                }
                (lane, Sender::Client)
            }
            Direction::Response => {
                let asked = message.request.and_then(|request| self.asked.remove(&request));
                let lane =
                    asked.unwrap_or_else(|| self.lane_for(message, id_at(bytes, 4), Some(step)));
                (lane, Sender::Broker)
            }
        };
        self.file.send(&mut self.lanes[lane].connection, sender, bytes);
    }

    pub(super) fn close(&mut self, client: ClientId, why: &str) {
        let comment = format!("{} {why}", self.trace.name(client));
        for lane in self.open.get_mut(&client).map(std::mem::take).unwrap_or_default() {
            self.file.close(&mut self.lanes[lane].connection, &comment);
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.file.finish()
    }

    fn lane_for(&mut self, message: &Message, id: i32, answer: Option<usize>) -> usize {
        let is_for_group = match message.api {
            ApiKey::API_VERSIONS => None,
            api => Some(!matches!(api, ApiKey::METADATA | ApiKey::FIND_COORDINATOR)),
        };
        let latest = self.open.get(&message.client).into_iter().flatten().rev().take(MAX_TRIED);
        let fitting = latest.filter_map(|&index| {
            let lane = &self.lanes[index];
            let keeps_order = answer.is_none_or(|at| lane.busy_until.is_some_and(|it| it < at));
            let rank =
                (lane.is_for_group == is_for_group, lane.is_for_group.is_none(), lane.last_id);
            (lane.broker == message.broker && lane.last_id < id && keeps_order)
                .then_some((rank, index))
        });
        // ApiVersions opens a connection.
        let found = fitting.max().filter(|_| is_for_group.is_some());
        let index = found.map_or_else(|| self.connect(message), |(_, index)| index);
        let lane = &mut self.lanes[index];
        (lane.last_id, lane.busy_until) = (id, answer);
        lane.is_for_group = lane.is_for_group.max(is_for_group);
        index
    }

    fn connect(&mut self, &Message { client, broker, .. }: &Message) -> usize {
        let name = self.trace.name(client);
        let client_address = FIRST_CLIENT_ADDRESS.wrapping_add(client.0 as u32);
        if !self.open.contains_key(&client) {
            self.file.name(client_address, name);
        }
        let next_address = FIRST_BROKER_ADDRESS + self.broker_addresses.len() as u32;
        let broker_address = *self.broker_addresses.entry(broker).or_insert(next_address);
        if broker_address == next_address {
            self.file.name(broker_address, &format!("broker-{broker}"));
        }
        let index = self.lanes.len();
        let mut connection = Connection::new(client_address, broker_address, index);
        self.file.open(&mut connection, &format!("{name} connects to broker {broker}"));
        let lane = Lane { connection, broker, last_id: 0, busy_until: None, is_for_group: None };
        self.lanes.push(lane);
        self.open.entry(client).or_default().push(index);
        index
    }
}

fn id_at(frame: &[u8], offset: usize) -> i32 {
    frame.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |id| i32::from_be_bytes(*id))
}
