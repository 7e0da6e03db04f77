//! Ordered connections that carry encoded frames, and what a cut does to them.

use std::collections::VecDeque;
use std::sync::Arc;

use groupscope_events::Millis;
use groupscope_member::{ConnectionId, Input};
use groupscope_trace::{ClientId, Fate, Happening, Message, Stimulus};
use groupscope_wire::{ApiKey, Direction};

use super::agenda::Due;
use super::{Turn, World};

/// One way, between any client and any broker.
const LATENCY_MS: Millis = 1;

/// A connection of one process of one consumer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LinkId {
    pub client: ClientId,
    pub incarnation: u32,
    pub connection: u32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Link {
    /// A broker reads no further request from a connection until it has answered the last.
    pub is_busy: bool,
    pub unread: VecDeque<Packet>,
}

#[derive(Debug, Clone)]
pub(super) struct Packet {
    pub link: LinkId,
    pub message: Message,
    pub bytes: Arc<[u8]>,
}

impl World {
    pub(super) fn close_links_of(&mut self, client: ClientId) {
        let first_of = |client| LinkId { client, incarnation: 0, connection: 0 };
        let own = first_of(client)..first_of(ClientId(client.0 + 1));
        let ids: Vec<LinkId> = self.links.range(own).map(|(id, _)| *id).collect();
        for id in ids {
            self.links.remove(&id);
        }
    }
}

impl Turn<'_> {
    pub(super) fn send_request(&mut self, link: LinkId, broker: i32, frame: Vec<u8>) {
        let int16_at =
            |at: usize| frame.get(at..at + 2).map_or(0, |b| i16::from_be_bytes([b[0], b[1]]));
        let message =
            Message::new(link.client, broker, ApiKey(int16_at(4)), int16_at(6), self.world.now_ms);
        self.world.links.entry(link).or_default();
        self.send(Packet { link, message, bytes: frame.into() });
    }

    pub(super) fn send(&mut self, packet: Packet) {
        self.world.spent.bytes += packet.bytes.len() as u64;
        self.world.agenda.add_packet(self.world.now_ms + LATENCY_MS, packet);
    }

    pub(super) fn arrive(&mut self, packet: Packet) {
        let id = packet.link;
        let consumer = &mut self.world.consumers[id.client.0];
        let link = self.world.links.get_mut(&id);
        let is_ahead = packet.message.direction == Direction::Request
            && Some(packet.message.sent_ms) <= consumer.flushed_ms;
        match (packet.message.direction, link) {
            (_, Some(_)) if consumer.cut.is_some() && !is_ahead => {
                consumer.held.push(packet.clone());
                self.log(packet, Fate::Held);
            }
            (Direction::Request, Some(link)) => {
                link.unread.push_back(packet);
                self.serve(id);
            }
            // What was written just before the socket closed still gets there.
            (Direction::Request, None) if consumer.cut.is_none() => self.handle_request(packet),
            (Direction::Response, Some(_)) => {
                let input = Input::Frame {
                    connection: ConnectionId(id.connection),
                    bytes: packet.bytes.to_vec(),
                };
                self.log(packet, Fate::Delivered);
                self.drive_member(id.client, input);
            }
            (_, None) => {
                self.log(packet, Fate::Dropped);
            }
        }
    }

    /// Lets the broker read the connection's next request, if it is free to.
    pub(super) fn serve(&mut self, id: LinkId) {
        let Some(link) = self.world.links.get_mut(&id).filter(|link| !link.is_busy) else {
            return;
        };
        if let Some(packet) = link.unread.pop_front() {
            link.is_busy = true;
            self.handle_request(packet);
        }
    }

    pub(super) fn release(&mut self, id: LinkId) {
        if let Some(link) = self.world.links.get_mut(&id) {
            link.is_busy = false;
            if !link.unread.is_empty() {
                self.world.agenda.add(self.world.now_ms, Due::ReadNext(id));
            }
        }
    }

    /// The broker hangs up, as Kafka does on a frame that it cannot read or write.
    pub(super) fn hang_up(&mut self, id: LinkId) {
        self.world.agenda.add(self.world.now_ms + LATENCY_MS, Due::ConnectionLost(id));
    }

    pub(super) fn lose_connection(&mut self, id: LinkId) {
        if self.world.links.remove(&id).is_some() {
            self.begin_step(Stimulus::Client(id.client));
            self.drive_member(id.client, Input::ConnectionLost(ConnectionId(id.connection)));
        }
    }

    pub(super) fn cut(&mut self, client: ClientId, for_ms: Millis) {
        if self.flush_commits(client) {
            self.world.consumers[client.0].flushed_ms = Some(self.world.now_ms);
        }
        let cut = &mut self.world.consumers[client.0].cut;
        let until_ms = (self.world.now_ms + for_ms).max(cut.map_or(0, |slot| slot.at_ms));
        self.world.agenda.reset(cut, Some(until_ms), Due::NetworkHeals(client));
        self.happen(Some(client), Happening::CutOff { until_ms });
        self.drive_member(client, Input::CutOff { until_ms });
    }

    pub(super) fn heal(&mut self, client: ClientId) {
        let consumer = &mut self.world.consumers[client.0];
        consumer.cut = None;
        let held = std::mem::take(&mut consumer.held);
        self.happen(Some(client), Happening::Reconnected);
        // At once, or a frame that is already on its way could overtake them.
        for packet in held {
            if self.world.links.contains_key(&packet.link) {
                self.arrive(packet);
            }
        }
    }

    pub(super) fn log(&mut self, Packet { mut message, bytes, .. }: Packet, fate: Fate) -> usize {
        if fate == Fate::Delivered {
            self.world.spent.delivered_bytes += bytes.len() as u64;
        }
        (message.fate, message.bytes) = (fate, Some(bytes));
        self.begin_step(Stimulus::Message(message))
    }
}
