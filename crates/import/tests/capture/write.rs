//! Packets into files, by the formats' specifications.

use std::net::IpAddr;

use crate::talk::Packet;

pub(crate) const ETHERNET: &[u8] = b"\x02\0\0\0\0\x01\x02\0\0\0\0\x02\x08\0";

#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub is_big_endian: bool,
}

pub(crate) const LITTLE: Order = Order { is_big_endian: false };
pub(crate) const BIG: Order = Order { is_big_endian: true };

/// Little-endian, in microseconds, on Ethernet.
pub(crate) fn pcap(packets: &[Packet]) -> Vec<u8> {
    [LITTLE.pcap_header(0xa1b2_c3d4, 1), records(packets, usize::MAX)].concat()
}

pub(crate) fn records(packets: &[Packet], snap_length: usize) -> Vec<u8> {
    let record = |it: &Packet| LITTLE.record(it.at_us, 1, &ethernet(it), snap_length);
    packets.iter().map(record).collect::<Vec<_>>().concat()
}

/// Padded to Ethernet's least length.
pub(crate) fn ethernet(packet: &Packet) -> Vec<u8> {
    let mut frame = [ETHERNET, &ip(packet)].concat();
    frame.resize(frame.len().max(60), 0);
    frame
}

/// IPv6 gets hop-by-hop options and destination options. Checksums are left to the network card.
pub(crate) fn ip(packet: &Packet) -> Vec<u8> {
    let Packet { from, to, sequence, acknowledged, flags, options, payload, .. } = packet;
    let ports = [from.port(), to.port()].map(u16::to_be_bytes).concat();
    let numbers = [*sequence, *acknowledged].map(u32::to_be_bytes).concat();
    let rest = [(5 + options.len() as u8 / 4) << 4, *flags, 0xff, 0xff, 0, 0, 0, 0];
    let tcp = [&ports[..], &numbers, &rest, options, payload].concat();
    let length = |extra: usize| ((extra + tcp.len()) as u16).to_be_bytes();
    match (from.ip(), to.ip()) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            let middle = [0, 0, 0x40, 0, 64, 6, 0, 0];
            [&[0x45, 0][..], &length(20), &middle, &from.octets(), &to.octets(), &tcp].concat()
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => {
            let extensions = [60, 0, 1, 4, 0, 0, 0, 0, 6, 0, 1, 4, 0, 0, 0, 0];
            let start = [&[0x60, 0, 0, 0][..], &length(16), &[0, 64]].concat();
            [&start[..], &from.octets(), &to.octets(), &extensions, &tcp].concat()
        }
        _ => panic!("a packet's addresses are of one kind"),
    }
}

impl Order {
    pub(crate) fn number(self, value: u64, length: usize) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..length].to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }

    pub(crate) fn words(self, values: &[u64]) -> Vec<u8> {
        values.iter().map(|&value| self.number(value, 4)).collect::<Vec<_>>().concat()
    }

    pub(crate) fn pcap_header(self, magic: u64, link_type: u64) -> Vec<u8> {
        let version = [self.number(2, 2), self.number(4, 2)].concat();
        [self.words(&[magic]), version, self.words(&[0, 0, 262_144, link_type])].concat()
    }

    pub(crate) fn record(
        self,
        at_us: u64,
        ticks_per_us: u64,
        bytes: &[u8],
        snap: usize,
    ) -> Vec<u8> {
        let held = &bytes[..bytes.len().min(snap)];
        let (seconds, fraction) = (at_us / 1_000_000, at_us % 1_000_000 * ticks_per_us);
        [&self.words(&[seconds, fraction, held.len() as u64, bytes.len() as u64]), held].concat()
    }

    pub(crate) fn block(self, kind: u64, body: &[u8]) -> Vec<u8> {
        let body = padded(body);
        let length = 12 + body.len() as u64;
        [self.words(&[kind, length]), body, self.words(&[length])].concat()
    }

    pub(crate) fn section(self) -> Vec<u8> {
        let body = [self.words(&[0x1a2b_3c4d]), self.number(1, 2), vec![0; 2], vec![0xff; 8]];
        self.block(0x0a0d_0d0a, &body.concat())
    }

    pub(crate) fn interface(self, link_type: u64, options: &[(u64, &[u8])]) -> Vec<u8> {
        let mut body = [self.number(link_type, 2), vec![0; 6]].concat();
        for (code, value) in options {
            body.extend([self.number(*code, 2), self.number(value.len() as u64, 2)].concat());
            body.extend(padded(value));
        }
        self.block(1, &body)
    }

    pub(crate) fn packet(self, interface: u64, ticks: u64, bytes: &[u8]) -> Vec<u8> {
        let length = bytes.len() as u64;
        let head = self.words(&[interface, ticks >> 32, ticks, length, length]);
        self.block(6, &[&head, bytes].concat())
    }
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()]].concat()
}
