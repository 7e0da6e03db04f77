//! Finds the TCP segment in a packet.

use std::net::{IpAddr, SocketAddr};

use etherparse::{IpNumber, Ipv6ExtensionSlice, LaxIpSlice};

const FIN: u8 = 1;
const SYN: u8 = 2;
const RST: u8 = 4;
const ACK: u8 = 16;
const TCP_HEADER_BYTES: usize = 20;

/// What comes before IP in a packet.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    header_bytes: usize,
    /// Where the header names what follows it.
    ether_type_at: Option<usize>,
}

pub(crate) struct Segment<'a> {
    pub sender: Endpoint<'a>,
    pub receiver: Endpoint<'a>,
    /// The sequence number of the payload's first byte.
    pub sequence: u32,
    /// The sequence number of the first byte that the sender has yet to receive.
    pub acknowledged: Option<u32>,
    pub options: &'a [u8],
    pub payload: &'a [u8],
    /// Whether the packet holds less than its IP header says.
    pub is_cut: bool,
    /// How much more payload it had than it holds.
    pub missing_bytes: usize,
    flags: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Endpoint<'a> {
    address: &'a [u8],
    port: u16,
}

impl Link {
    const ETHERNET: Self = Self { header_bytes: 14, ether_type_at: Some(12) };
    const SLL: Self = Self { header_bytes: 16, ether_type_at: Some(14) };
    const SLL2: Self = Self { header_bytes: 20, ether_type_at: Some(0) };
    const RAW: Self = Self { header_bytes: 0, ether_type_at: None };
    const LOOPBACK: Self = Self { header_bytes: 4, ether_type_at: None };

    /// By its number in a capture file. Raw IP had others before 101 was agreed on.
    pub(crate) fn numbered(link_type: u16) -> Option<Self> {
        match link_type {
            0 | 108 => Some(Self::LOOPBACK),
            1 => Some(Self::ETHERNET),
            12 | 14 | 101 | 228 | 229 => Some(Self::RAW),
            113 => Some(Self::SLL),
            276 => Some(Self::SLL2),
            _ => None,
        }
    }

    fn ip(self, packet: &[u8]) -> Option<&[u8]> {
        let mut rest = packet.get(self.header_bytes..)?;
        let Some(at) = self.ether_type_at else { return Some(rest) };
        let mut ether_type = u16_at(packet, at)?;
        // VLAN tags, one inside another.
        while matches!(ether_type, 0x8100 | 0x88a8 | 0x9100) {
            ether_type = u16_at(rest, 2)?;
            rest = &rest[4..];
        }
        matches!(ether_type, 0x0800 | 0x86dd).then_some(rest)
    }
}

impl<'a> Segment<'a> {
    /// For a packet whose link layer is not known. The last `doubtful_bytes` count only if the IP
    /// header's length needs just them.
    pub(crate) fn find(packet: &'a [u8], doubtful_bytes: usize) -> Option<Self> {
        [Link::ETHERNET, Link::SLL, Link::SLL2, Link::RAW, Link::LOOPBACK].iter().find_map(|link| {
            let ip = link.ip(packet)?;
            let is_whole = stated_length(ip).is_some_and(|length| length <= ip.len());
            let end = if is_whole { ip.len() } else { ip.len().checked_sub(doubtful_bytes)? };
            Self::in_ip(&ip[..end], 0)
        })
    }

    /// `left_out_bytes` is how much longer the packet was than what was captured of it.
    pub(crate) fn on(link: Link, packet: &'a [u8], left_out_bytes: usize) -> Option<Self> {
        Self::in_ip(link.ip(packet)?, left_out_bytes)
    }

    fn in_ip(ip: &'a [u8], left_out_bytes: usize) -> Option<Self> {
        let (slice, _) = LaxIpSlice::from_slice(ip).ok()?;
        if slice.payload().ip_number != IpNumber::TCP || is_later_fragment(&slice) {
            return None;
        }
        let addresses = if slice.ipv4().is_some() { &ip[12..20] } else { &ip[8..40] };
        let (sender, receiver) = addresses.split_at(addresses.len() / 2);
        let tcp = slice.payload().payload;
        let (payload_start, flags) = (usize::from(tcp.get(12)? >> 4) * 4, *tcp.get(13)?);
        let missing = stated_length(ip).map_or(left_out_bytes, |it| it.saturating_sub(ip.len()));
        let number_at = |at: usize| Some(u32::from_be_bytes(*tcp[at..].first_chunk()?));
        (payload_start >= TCP_HEADER_BYTES).then_some(Self {
            sender: Endpoint { address: sender, port: u16_at(tcp, 0)? },
            receiver: Endpoint { address: receiver, port: u16_at(tcp, 2)? },
            sequence: number_at(4)?.wrapping_add((flags & SYN != 0).into()),
            acknowledged: number_at(8).filter(|_| flags & ACK != 0),
            options: tcp.get(TCP_HEADER_BYTES..payload_start).unwrap_or_default(),
            payload: tcp.get(payload_start..).unwrap_or_default(),
            is_cut: missing > 0,
            missing_bytes: missing.saturating_sub(payload_start.saturating_sub(tcp.len())),
            flags,
        })
    }

    /// Whether it is a SYN, from either side.
    pub(crate) fn opens(&self) -> bool {
        self.flags & SYN != 0
    }

    /// Whether it is a FIN or an RST.
    pub(crate) fn closes(&self) -> bool {
        self.flags & (FIN | RST) != 0
    }

    pub(crate) fn resets(&self) -> bool {
        self.flags & RST != 0
    }
}

impl Endpoint<'_> {
    pub(crate) fn socket(self) -> SocketAddr {
        let v6 = <[u8; 16]>::try_from(self.address).map(IpAddr::from);
        let address = v6.unwrap_or(IpAddr::from(*self.address.first_chunk().unwrap_or(&[0; 4])));
        SocketAddr::new(address, self.port)
    }

    pub(crate) fn name(self) -> String {
        self.socket().to_string()
    }
}

/// With segmentation offload, the length is left at zero for the network card to fill in.
fn stated_length(ip: &[u8]) -> Option<usize> {
    let (length_at, header_bytes) = if ip.first()? >> 4 == 4 { (2, 0) } else { (4, 40) };
    u16_at(ip, length_at).filter(|&it| it > 0).map(|length| header_bytes + usize::from(length))
}

/// Only a packet's first fragment has a TCP header.
fn is_later_fragment(ip: &LaxIpSlice<'_>) -> bool {
    match ip {
        LaxIpSlice::Ipv4(ip) => ip.header().fragments_offset().value() > 0,
        LaxIpSlice::Ipv6(ip) => {
            ip.is_payload_fragmented()
                && ip.extensions().clone().into_iter().any(|extension| {
                    matches!(extension, Ipv6ExtensionSlice::Fragment(header)
                        if header.fragment_offset().value() > 0)
                })
        }
    }
}

fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}
