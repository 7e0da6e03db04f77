//! Cuts a pcap or pcapng file into packets.
//!
//! `pcap-parser` is not used: it needs each block whole in memory, whatever its kind or size, and
//! misreads a big-endian interface's time offset.

use super::Stamp;
use crate::ImportError;

/// Far above any interface's packets, even with segmentation offload.
const MAX_RECORD_BYTES: usize = 4 << 20;
const MAX_INTERFACES: usize = 4096;
/// Enough to tell what a file is, and the kind and length of a block.
const START_BYTES: usize = 12;
const PCAP_HEADER_BYTES: usize = 24;
const PCAP_RECORD_BYTES: usize = 16;

const PCAP_MICROSECONDS: u32 = 0xa1b2_c3d4;
const PCAP_NANOSECONDS: u32 = 0xa1b2_3c4d;
const BYTE_ORDER_MARK: u32 = 0x1a2b_3c4d;

const SECTION: u32 = 0x0a0d_0d0a;
const INTERFACE: u32 = 1;
const OLD_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
const PACKET: u32 = 6;
/// Blocks that hold no packet, and that Wireshark still gives a number: a journal entry, and the
/// two kinds of custom block.
const NUMBERED: [u32; 3] = [9, 0xbad, 0x4000_0bad];

const RESOLUTION_OPTION: u16 = 9;
const OFFSET_OPTION: u16 = 14;

const COMPRESSIONS: [(&[u8], &str, &str); 4] = [
    (b"\x1f\x8b", "gzip", "unpack it with `gunzip` first"),
    (b"\x28\xb5\x2f\xfd", "zstd", "unpack it with `unzstd` first"),
    (b"\xfd7zXZ", "xz", "unpack it with `unxz` first"),
    (b"\x04\x22\x4d\x18", "lz4", "unpack it with `unlz4` first"),
];

pub(super) struct Packet<'a> {
    pub stamp: Stamp,
    pub link_type: u16,
    pub bytes: &'a [u8],
    pub left_out_bytes: usize,
}

#[derive(Default)]
pub(super) struct File {
    /// The start of a record that the last piece ended in.
    partial: Vec<u8>,
    /// What is left of a block that is passed over.
    skipping: usize,
    records: Records,
    /// Why reading stopped.
    damage: Option<String>,
}

#[derive(Default)]
struct Records {
    format: Option<Format>,
    is_big_endian: bool,
    interfaces: Vec<Interface>,
    /// Of the last packet.
    stamp: Stamp,
    /// Where the next record starts.
    offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Pcap,
    Pcapng,
}

#[derive(Clone, Copy)]
struct Interface {
    link_type: u16,
    snap_length: usize,
    ticks_per_second: u64,
    offset_seconds: i64,
}

enum Progress {
    /// The record was read or passed over, and is this long.
    Took(usize),
    /// Nothing can be done with fewer bytes of it.
    Needs(usize),
}

type Take<'a> = dyn FnMut(Packet<'_>) + 'a;

pub(super) fn is_recognised(start: &[u8]) -> bool {
    format_of(start).is_some() || COMPRESSIONS.iter().any(|(magic, ..)| start.starts_with(magic))
}

impl File {
    pub(super) fn feed(
        &mut self,
        mut bytes: &[u8],
        take: &mut Take<'_>,
    ) -> Result<(), ImportError> {
        while self.damage.is_none() {
            let skipped = self.skipping.min(bytes.len());
            self.skipping -= skipped;
            bytes = &bytes[skipped..];
            let is_partial = !self.partial.is_empty();
            let at_hand = if is_partial { &self.partial[..] } else { bytes };
            if self.records.format.is_none() && at_hand.len() >= START_BYTES {
                self.records.format = Some(format_of(at_hand).ok_or_else(|| refusal(at_hand))?);
            }
            match self.records.read(at_hand, take) {
                Ok(Progress::Took(length)) => {
                    self.records.offset += length as u64;
                    self.skipping = length - self.partial.len();
                    self.partial.clear();
                }
                Ok(Progress::Needs(_)) if bytes.is_empty() => break,
                Ok(Progress::Needs(length)) => {
                    let (more, rest) = bytes.split_at(bytes.len().min(length - self.partial.len()));
                    self.partial.extend_from_slice(more);
                    bytes = rest;
                }
                Err(cause) => self.damage = Some(cause),
            }
        }
        Ok(())
    }

    /// The format's name, and a sentence if the file did not end as it should.
    pub(super) fn finish(self) -> Result<(&'static str, Option<String>), ImportError> {
        let Records { format, stamp: Stamp { packet, .. }, offset, .. } = self.records;
        let format = format.or(format_of(&self.partial)).ok_or_else(|| refusal(&self.partial))?;
        let place = if packet == 0 { "its start".to_owned() } else { format!("packet {packet}") };
        let flaw = match self.damage {
            Some(cause) => Some(format!(
                "The file is damaged at byte {offset}, after {place}: {cause}. The rest was not read."
            )),
            None => (self.skipping > 0 || !self.partial.is_empty())
                .then(|| format!("The file is cut short after {place}.")),
        };
        Ok((if format == Format::Pcap { "pcap" } else { "pcapng" }, flaw))
    }
}

impl Records {
    fn read(&mut self, bytes: &[u8], take: &mut Take<'_>) -> Result<Progress, String> {
        match self.format {
            _ if bytes.len() < START_BYTES => Ok(Progress::Needs(START_BYTES)),
            Some(Format::Pcap) if self.offset == 0 => Ok(self.pcap_header(bytes)),
            Some(Format::Pcap) => self.pcap_record(bytes, take),
            _ => self.block(bytes, take),
        }
    }

    fn pcap_header(&mut self, bytes: &[u8]) -> Progress {
        if bytes.len() < PCAP_HEADER_BYTES {
            return Progress::Needs(PCAP_HEADER_BYTES);
        }
        self.is_big_endian = bytes[0] == 0xa1;
        let is_in_nanoseconds = self.word(bytes, 0) == PCAP_NANOSECONDS;
        self.interfaces.push(Interface {
            // The upper half describes checksums.
            link_type: self.word(bytes, 20) as u16,
            snap_length: 0,
            ticks_per_second: if is_in_nanoseconds { 1_000_000_000 } else { 1_000_000 },
            offset_seconds: 0,
        });
        Progress::Took(PCAP_HEADER_BYTES)
    }

    fn pcap_record(&mut self, bytes: &[u8], take: &mut Take<'_>) -> Result<Progress, String> {
        let length = PCAP_RECORD_BYTES + bounded(self.word(bytes, 8))?;
        let Some(packet) = bytes.get(PCAP_RECORD_BYTES..length) else {
            return Ok(Progress::Needs(length));
        };
        let interface = self.interfaces[0];
        let [seconds, fraction] = [0, 4].map(|at| u64::from(self.word(bytes, at)));
        let ticks = seconds * interface.ticks_per_second + fraction;
        take(self.packet(interface, Some(ticks), packet, self.word(bytes, 12)));
        Ok(Progress::Took(length))
    }

    fn block(&mut self, bytes: &[u8], take: &mut Take<'_>) -> Result<Progress, String> {
        let kind = self.word(bytes, 0);
        if kind == SECTION {
            self.is_big_endian = bytes[8] == 0x1a;
            self.interfaces.clear();
            if self.word(bytes, 8) != BYTE_ORDER_MARK {
                return Err("a section has no byte order".to_owned());
            }
        }
        let length = self.word(bytes, 4) as usize;
        let shortest = match kind {
            PACKET | OLD_PACKET => 32,
            SECTION => 28,
            INTERFACE => 20,
            SIMPLE_PACKET => 16,
            _ => START_BYTES,
        };
        if length < shortest || !length.is_multiple_of(4) {
            return Err(format!("a block cannot be {length} bytes long"));
        }
        if !matches!(kind, INTERFACE | OLD_PACKET | SIMPLE_PACKET | PACKET) {
            self.stamp.packet += usize::from(NUMBERED.contains(&kind));
            return Ok(Progress::Took(length));
        }
        if bytes.len() < bounded(length as u32)? {
            return Ok(Progress::Needs(length));
        }
        if self.word(bytes, length - 4) as usize != length {
            return Err("a block's two lengths differ".to_owned());
        }
        let body = &bytes[8..length - 4];
        match kind {
            INTERFACE => self.interface(body)?,
            _ => take(self.packet_in_block(kind, body)?),
        }
        Ok(Progress::Took(length))
    }

    fn interface(&mut self, body: &[u8]) -> Result<(), String> {
        if self.interfaces.len() == MAX_INTERFACES {
            return Err(format!("a section has more than {MAX_INTERFACES} interfaces"));
        }
        let mut interface = Interface {
            link_type: self.number(&body[..2]) as u16,
            snap_length: self.word(body, 4) as usize,
            ticks_per_second: 1_000_000,
            offset_seconds: 0,
        };
        let mut options = &body[8..];
        while let Some((head, rest)) = options.split_at_checked(4)
            && let Some(value) = rest.get(..self.number(&head[2..]) as usize)
        {
            match (self.number(&head[..2]) as u16, value) {
                (RESOLUTION_OPTION, &[power]) => {
                    let base: u64 = if power < 0x80 { 10 } else { 2 };
                    let ticks = base.checked_pow((power & 0x7f).into());
                    interface.ticks_per_second = ticks.ok_or("a time resolution is too fine")?;
                }
                (OFFSET_OPTION, _) => interface.offset_seconds = self.number(value) as i64,
                _ => {}
            }
            options = rest.get(value.len().next_multiple_of(4)..).unwrap_or_default();
        }
        self.interfaces.push(interface);
        Ok(())
    }

    fn packet_in_block<'a>(&mut self, kind: u32, body: &'a [u8]) -> Result<Packet<'a>, String> {
        let index = match kind {
            PACKET => self.word(body, 0) as usize,
            OLD_PACKET => self.number(&body[..2]) as usize,
            _ => 0,
        };
        let interface = *self.interfaces.get(index).ok_or("a packet is from no known interface")?;
        if kind == SIMPLE_PACKET {
            let (length, held) = (self.word(body, 0), &body[4..]);
            let snap_length = Some(interface.snap_length).filter(|&it| it > 0);
            let end = held.len().min(length as usize).min(snap_length.unwrap_or(usize::MAX));
            return Ok(self.packet(interface, None, &held[..end], length));
        }
        let ticks = u64::from(self.word(body, 4)) << 32 | u64::from(self.word(body, 8));
        let held = body[20..].get(..self.word(body, 12) as usize);
        let held = held.ok_or("a packet is longer than its block")?;
        Ok(self.packet(interface, Some(ticks), held, self.word(body, 16)))
    }

    fn packet<'a>(
        &mut self,
        interface: Interface,
        ticks: Option<u64>,
        bytes: &'a [u8],
        length: u32,
    ) -> Packet<'a> {
        self.stamp.packet += 1;
        self.stamp.at_us = ticks.map(|ticks| {
            let us = u128::from(ticks) * 1_000_000 / u128::from(interface.ticks_per_second);
            let offset_us = interface.offset_seconds.saturating_mul(1_000_000);
            u64::try_from(us).unwrap_or(u64::MAX).saturating_add_signed(offset_us)
        });
        let left_out_bytes = (length as usize).min(MAX_RECORD_BYTES).saturating_sub(bytes.len());
        Packet { stamp: self.stamp, link_type: interface.link_type, bytes, left_out_bytes }
    }

    fn word(&self, bytes: &[u8], at: usize) -> u32 {
        let word = [bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]];
        if self.is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        }
    }
}

fn bounded(length: u32) -> Result<usize, String> {
    let length = Some(length as usize).filter(|&it| it <= MAX_RECORD_BYTES).ok_or(length);
    length.map_err(|length| format!("a packet cannot be {length} bytes long"))
}

fn format_of(start: &[u8]) -> Option<Format> {
    let is_at = |at: usize, magic: u32| {
        let word = start.get(at..at + 4).unwrap_or_default();
        word == magic.to_be_bytes() || word == magic.to_le_bytes()
    };
    if is_at(0, PCAP_MICROSECONDS) || is_at(0, PCAP_NANOSECONDS) {
        return Some(Format::Pcap);
    }
    // The first four bytes alone are line breaks, which a text might start with.
    (is_at(0, SECTION) && is_at(8, BYTE_ORDER_MARK)).then_some(Format::Pcapng)
}

fn refusal(start: &[u8]) -> ImportError {
    match COMPRESSIONS.iter().find(|(magic, ..)| start.starts_with(magic)) {
        Some((_, name, help)) => {
            ImportError::new(format!("the file is compressed with {name}")).with_help(help)
        }
        None => ImportError::new("the file is neither pcap nor pcapng")
            .with_help("convert another format with `editcap -F pcapng`"),
    }
}
