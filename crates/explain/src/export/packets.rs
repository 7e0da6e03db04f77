//! Writes TCP over IPv4 over Ethernet, in pcapng's blocks.

use etherparse::{IpNumber, Ipv4Header, TcpHeader};

/// Wireshark reads this port as Kafka.
const BROKER_PORT: u16 = 9092;
const FIRST_CLIENT_PORT: u16 = 49_152;
const SEGMENT_BYTES: usize = 1460;
const WINDOW_BYTES: u16 = u16::MAX;
const TIME_TO_LIVE: u8 = 64;
const MAX_TEXT_CHARS: usize = 400;

const SECTION: u32 = 0x0a0d_0d0a;
const INTERFACE: u32 = 1;
const NAMES: u32 = 4;
const PACKET: u32 = 6;
const COMMENT_OPTION: u16 = 1;
const APPLICATION_OPTION: u16 = 4;
const IPV4_RECORD: u16 = 1;
const END_OF_OPTIONS: [u8; 4] = [0; 4];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sender {
    Client,
    Broker,
}

/// Arrays are indexed by [`Sender`].
pub(super) struct Connection {
    addresses: [[u8; 4]; 2],
    ports: [u16; 2],
    /// The next sequence number of each side, and how far the other has acknowledged it.
    next: [u32; 2],
    acknowledged: [u32; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flag {
    Syn,
    Fin,
    Push,
    None,
}

pub(super) struct File {
    pub now_us: u64,
    /// The blocks that come before any packet, since Wireshark applies names as it meets them.
    head: Vec<u8>,
    packets: Vec<u8>,
}

impl Connection {
    /// `number` gives it a port and sequence numbers of its own.
    pub(super) fn new(client_address: u32, broker_address: u32, number: usize) -> Self {
        let origin = (number as u32 + 1).wrapping_mul(0x9e37_79b9);
        let next = [origin, origin.rotate_left(16)];
        Self {
            addresses: [client_address, broker_address].map(u32::to_be_bytes),
            ports: [FIRST_CLIENT_PORT | number as u16, BROKER_PORT],
            next,
            acknowledged: next,
        }
    }
}

impl File {
    pub(super) fn new(comment: &str) -> Self {
        // The byte order's mark, version 1.0, and a length that is not given.
        let mut section = [[0x4d, 0x3c, 0x2b, 0x1a], [1, 0, 0, 0], [0xff; 4], [0xff; 4]].concat();
        add_option(&mut section, COMMENT_OPTION, comment.as_bytes());
        add_option(&mut section, APPLICATION_OPTION, b"groupscope");
        section.extend(END_OF_OPTIONS);
        let mut head = Vec::new();
        add_block(&mut head, SECTION, &section);
        // Ethernet, with a snap length of 256 KiB.
        add_block(&mut head, INTERFACE, &[1, 0, 0, 0, 0, 0, 4, 0]);
        Self { now_us: 0, head, packets: Vec::new() }
    }

    pub(super) fn name(&mut self, address: u32, name: &str) {
        let record = [&address.to_be_bytes(), printable(name).as_bytes(), &[0]].concat();
        let mut records = Vec::new();
        add_option(&mut records, IPV4_RECORD, &record);
        records.extend(END_OF_OPTIONS);
        add_block(&mut self.head, NAMES, &records);
    }

    pub(super) fn open(&mut self, connection: &mut Connection, comment: &str) {
        self.shake_hands(connection, Flag::Syn, comment);
    }

    pub(super) fn close(&mut self, connection: &mut Connection, comment: &str) {
        self.shake_hands(connection, Flag::Fin, comment);
    }

    pub(super) fn send(&mut self, connection: &mut Connection, sender: Sender, frame: &[u8]) {
        let receiver = if sender == Sender::Client { Sender::Broker } else { Sender::Client };
        let mut segments = frame.chunks(SEGMENT_BYTES).peekable();
        while let Some(segment) = segments.next() {
            let flag = if segments.peek().is_none() { Flag::Push } else { Flag::None };
            self.add_packet(connection, sender, flag, segment, "");
            let Connection { next, acknowledged, .. } = *connection;
            let in_flight = next[sender as usize].wrapping_sub(acknowledged[sender as usize]);
            if in_flight > u32::from(WINDOW_BYTES / 2) {
                self.add_packet(connection, receiver, Flag::None, &[], "");
            }
        }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.packets.splice(..0, self.head);
        self.packets
    }

    fn shake_hands(&mut self, connection: &mut Connection, flag: Flag, comment: &str) {
        self.add_packet(connection, Sender::Client, flag, &[], comment);
        self.add_packet(connection, Sender::Broker, flag, &[], "");
        self.add_packet(connection, Sender::Client, Flag::None, &[], "");
    }

    fn add_packet(
        &mut self,
        connection: &mut Connection,
        sender: Sender,
        flag: Flag,
        payload: &[u8],
        comment: &str,
    ) {
        let (from, to) = (sender as usize, 1 - sender as usize);
        let Connection { addresses, ports, next, acknowledged } = connection;
        let mut tcp = TcpHeader::new(ports[from], ports[to], next[from], WINDOW_BYTES);
        (tcp.syn, tcp.fin, tcp.psh) = (flag == Flag::Syn, flag == Flag::Fin, flag == Flag::Push);
        tcp.ack = (sender, flag) != (Sender::Client, Flag::Syn);
        if tcp.ack {
            (tcp.acknowledgment_number, acknowledged[to]) = (next[to], next[to]);
        }
        next[from] = next[from].wrapping_add(payload.len() as u32 + u32::from(tcp.syn || tcp.fin));
        let mut ip = Ipv4Header {
            total_len: (Ipv4Header::MIN_LEN + TcpHeader::MIN_LEN + payload.len()) as u16,
            time_to_live: TIME_TO_LIVE,
            protocol: IpNumber::TCP,
            source: addresses[from],
            destination: addresses[to],
            ..Ipv4Header::default()
        };
        ip.header_checksum = ip.calc_header_checksum();
        // It fails only for a payload of over 64 KiB.
        tcp.checksum = tcp.calc_checksum_ipv4(&ip, payload).unwrap_or(0);
        // Each host's Ethernet address is a local one that ends in its IP address.
        let ethernet = [&[2, 0][..], &addresses[to], &[2, 0], &addresses[from], &[8, 0]].concat();
        let packet = [&ethernet[..], &ip.to_bytes(), &tcp.to_bytes(), payload].concat();

        let length = packet.len() as u32;
        let words = [0, (self.now_us >> 32) as u32, self.now_us as u32, length, length];
        let mut body = words.map(u32::to_le_bytes).concat();
        add_padded(&mut body, &packet);
        if !comment.is_empty() {
            add_option(&mut body, COMMENT_OPTION, printable(comment).as_bytes());
            body.extend(END_OF_OPTIONS);
        }
        add_block(&mut self.packets, PACKET, &body);
    }
}

fn add_block(file: &mut Vec<u8>, kind: u32, body: &[u8]) {
    let length = (12 + body.len() as u32).to_le_bytes();
    for part in [&kind.to_le_bytes(), &length, body, &length] {
        file.extend_from_slice(part);
    }
}

fn add_option(body: &mut Vec<u8>, code: u16, value: &[u8]) {
    body.extend([code, value.len() as u16].map(u16::to_le_bytes).concat());
    add_padded(body, value);
}

fn add_padded(body: &mut Vec<u8>, bytes: &[u8]) {
    body.extend_from_slice(bytes);
    body.resize(body.len().next_multiple_of(4), 0);
}

/// tshark prints names and comments as they are.
fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).map(|it| if it.is_control() { '?' } else { it }).collect()
}
