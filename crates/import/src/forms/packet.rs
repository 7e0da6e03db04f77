//! Finds the TCP segment in a packet whose link layer is not known.

use std::net::{IpAddr, SocketAddr};

const TCP: u8 = 6;

/// Where IP starts, and where the link header names it: Ethernet, Ethernet with a VLAN tag, SLL,
/// SLL2, no link header, and BSD loopback.
const LINK_LAYERS: [(usize, Option<usize>); 6] =
    [(14, Some(12)), (18, Some(16)), (16, Some(14)), (20, Some(0)), (0, None), (4, None)];

pub(super) struct Segment<'a> {
    pub sender: Endpoint<'a>,
    pub receiver: Endpoint<'a>,
    /// The sequence number of the payload's first byte.
    pub sequence: u32,
    pub payload: &'a [u8],
    /// Whether the packet holds less than its IP header says.
    pub is_cut: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Endpoint<'a> {
    address: &'a [u8],
    port: u16,
}

impl<'a> Segment<'a> {
    /// The last `doubtful_bytes` count only if the IP header's length needs just them.
    pub(super) fn find(packet: &'a [u8], doubtful_bytes: usize) -> Option<Self> {
        LINK_LAYERS.iter().find_map(|&(start, ether_type_at)| {
            let is_ip = |at| matches!(u16_at(packet, at), Some(0x0800 | 0x86dd));
            let ip = packet.get(start..).filter(|_| ether_type_at.is_none_or(is_ip))?;
            Self::in_ip(ip, doubtful_bytes)
        })
    }

    fn in_ip(ip: &'a [u8], doubtful_bytes: usize) -> Option<Self> {
        let (header_bytes, total_bytes, addresses) = match *ip.first()? {
            // A later fragment has no TCP header.
            first @ 0x45..=0x4f if *ip.get(9)? == TCP && u16_at(ip, 6)? & 0x1fff == 0 => {
                (usize::from(first & 0xf) * 4, usize::from(u16_at(ip, 2)?), ip.get(12..20)?)
            }
            0x60..=0x6f if *ip.get(6)? == TCP => {
                (40, 40 + usize::from(u16_at(ip, 4)?), ip.get(8..40)?)
            }
            _ => return None,
        };
        // With segmentation offload, the length is left at zero for the network card to fill in.
        let whole = ip.get(..total_bytes).filter(|_| total_bytes > header_bytes);
        let tcp = whole.or(ip.get(..ip.len() - doubtful_bytes))?.get(header_bytes..)?;
        let payload_start = usize::from(tcp.get(12)? >> 4) * 4;
        let is_syn = tcp.get(13)? & 2 != 0;
        let (sender, receiver) = addresses.split_at(addresses.len() / 2);
        let sequence = u32::from_be_bytes(*tcp[4..].first_chunk()?);
        (payload_start >= 20).then_some(Self {
            sender: Endpoint { address: sender, port: u16_at(tcp, 0)? },
            receiver: Endpoint { address: receiver, port: u16_at(tcp, 2)? },
            sequence: sequence.wrapping_add(is_syn.into()),
            payload: tcp.get(payload_start..).unwrap_or_default(),
            is_cut: ip.len() < total_bytes,
        })
    }
}

impl Endpoint<'_> {
    pub(super) fn name(self) -> String {
        let v6 = <[u8; 16]>::try_from(self.address).map(IpAddr::from);
        let address = v6.unwrap_or(IpAddr::from(*self.address.first_chunk().unwrap_or(&[0; 4])));
        SocketAddr::new(address, self.port).to_string()
    }
}

fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}
