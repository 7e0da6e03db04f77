//! Frames, and TCP connections that carry them.

use std::net::SocketAddr;

use groupscope_wire::RequestFrame;
use groupscope_wire::messages::{SyncGroupAssignment, SyncGroupRequest};

pub(crate) const FIN: u8 = 1;
pub(crate) const SYN: u8 = 2;
pub(crate) const RST: u8 = 4;
pub(crate) const ACK: u8 = 16;
pub(crate) const CLIENT: usize = 0;
pub(crate) const BROKER: usize = 1;
pub(crate) const START_US: u64 = 1_700_000_000_000_000;

#[derive(Debug, Clone)]
pub(crate) struct Packet {
    pub at_us: u64,
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub sequence: u32,
    pub acknowledged: u32,
    pub flags: u8,
    pub options: Vec<u8>,
    pub payload: Vec<u8>,
}

/// A connection. Its packets are a millisecond apart.
pub(crate) struct Talk {
    pub ends: [SocketAddr; 2],
    pub next: [u32; 2],
    pub segment_bytes: usize,
    pub now_us: u64,
    pub packets: Vec<Packet>,
}

impl Talk {
    /// The broker has the higher port, so that nothing can be told from ports.
    pub(crate) fn unopened(client_port: u16) -> Self {
        let ends = [([10, 0, 0, 7], client_port).into(), ([10, 0, 0, 1], 61_234).into()];
        let next = [0x1234_5678, 0x9abc_def0];
        Self { ends, next, segment_bytes: 1460, now_us: START_US, packets: Vec::new() }
    }

    pub(crate) fn new(client_port: u16) -> Self {
        let mut talk = Self::unopened(client_port);
        talk.open();
        talk
    }

    pub(crate) fn open(&mut self) -> &mut Self {
        self.add(CLIENT, SYN, &[]).add(BROKER, SYN | ACK, &[]).add(CLIENT, ACK, &[])
    }

    pub(crate) fn send(&mut self, side: usize, bytes: &[u8]) -> &mut Self {
        for segment in bytes.chunks(self.segment_bytes) {
            self.add(side, ACK, segment);
        }
        self
    }

    /// Requests and their replies, by turns.
    pub(crate) fn exchange(&mut self, frames: &[Vec<u8>]) -> &mut Self {
        for (index, frame) in frames.iter().enumerate() {
            self.send(index % 2, frame);
        }
        self
    }

    pub(crate) fn add(&mut self, side: usize, flags: u8, payload: &[u8]) -> &mut Self {
        self.packets.push(Packet {
            at_us: self.now_us,
            from: self.ends[side],
            to: self.ends[1 - side],
            sequence: self.next[side],
            acknowledged: self.next[1 - side],
            flags,
            options: Vec::new(),
            payload: payload.to_vec(),
        });
        let length = payload.len() as u32 + u32::from(flags & (SYN | FIN) != 0);
        self.next[side] = self.next[side].wrapping_add(length);
        self.now_us += 1000;
        self
    }
}

/// Four JoinGroup frames of librdkafka and Kafka, by turns, and then three replies to others.
pub(crate) fn captured() -> Vec<Vec<u8>> {
    let lines = include_str!("../../../../tests/fixtures/join-capture/frames.hex").lines();
    lines.map(|line| hex::decode(line).unwrap()).collect()
}

/// Their correlation ids are 2 and 3.
pub(crate) fn joins() -> Vec<Vec<u8>> {
    captured()[..4].to_vec()
}

pub(crate) fn sized(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes(), body].concat()
}

pub(crate) fn request(api: u16, version: u16, id: u32, body: &[u8]) -> Vec<u8> {
    let kind = [api, version].map(u16::to_be_bytes).concat();
    sized(&[&kind[..], &id.to_be_bytes(), b"\0\x03app", body].concat())
}

pub(crate) fn reply(id: u32, body: &[u8]) -> Vec<u8> {
    sized(&[&id.to_be_bytes(), body].concat())
}

/// Heartbeat v1 and its reply.
pub(crate) fn heartbeat(id: u32) -> Vec<Vec<u8>> {
    vec![request(12, 1, id, b"\0\x01g\0\0\0\x07\0\x05app-1"), reply(id, &[0; 6])]
}

/// A SyncGroup v1 of over a megabyte, and a reply that is as long.
pub(crate) fn large_sync(id: u32) -> Vec<Vec<u8>> {
    let assignment = noise(1 << 20);
    let share = SyncGroupAssignment {
        member_id: "app-1".into(),
        assignment: assignment.clone(),
        ..Default::default()
    };
    let sync = SyncGroupRequest {
        group_id: "g".into(),
        member_id: "app-1".into(),
        assignments: vec![share],
        ..Default::default()
    };
    let request = RequestFrame::new(1, id as i32, "app", sync.into()).encode().unwrap();
    vec![request, reply(id, &[&[0; 6][..], &sized(&assignment)].concat())]
}

/// What compressed records look like.
pub(crate) fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    let mut bytes = vec![0; length];
    random.fill(&mut bytes);
    bytes
}
