//! Counts what a capture holds besides the frames that are kept, and says so.

use groupscope_wire::ApiKey;

use super::file::Packet;
use super::shapes::MAX_API_KEY;
use crate::ImportError;

const MAX_LISTED_PORTS: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    pub tcp_packets: usize,
    /// Those that carried data.
    pub connections: usize,
    pub forgotten_connections: usize,
    pub gaps: usize,
    pub unread_replies: usize,
    pub huge_frames: usize,
    packets: usize,
    cut_packets: usize,
    /// The most that was captured of a packet that was cut.
    snap_length: usize,
    /// How many packets have a link type that is not read, and the last such type.
    unknown_links: Option<(usize, u16)>,
    /// A bit for each API that a request was seen of.
    apis: u128,
    tls_connections: usize,
    tls_ports: Vec<u16>,
}

impl Tally {
    pub(super) fn count_packet(&mut self, packet: &Packet<'_>) {
        self.packets += 1;
        if packet.left_out_bytes > 0 {
            self.cut_packets += 1;
            self.snap_length = self.snap_length.max(packet.bytes.len());
        }
    }

    pub(super) fn count_unknown_link(&mut self, link_type: u16) {
        self.unknown_links = Some((self.unknown_links.unwrap_or_default().0 + 1, link_type));
    }

    pub(super) fn count_request(&mut self, api: ApiKey) {
        self.apis |= 1 << api.0;
    }

    pub(super) fn count_tls(&mut self, port: u16) {
        self.tls_connections += 1;
        if self.tls_ports.len() < MAX_LISTED_PORTS && !self.tls_ports.contains(&port) {
            self.tls_ports.push(port);
        }
    }

    /// For a capture that has group traffic.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.cut_packets > 0 {
            notes
                .push(format!("In this capture {}. Capture with `tcpdump -s 0`.", self.snapping()));
        }
        if self.tls_connections > 0 {
            notes.push(format!("Not read: {}.", self.tls()));
        }
        if let Some((count, link_type)) = self.unknown_links {
            notes.push(format!("Not read: {} of link type {link_type}.", counted(count, "packet")));
        }
        let counts = [
            (self.gaps, "Places where the capture lost packets of Kafka connections"),
            (self.unread_replies, "Replies left out because their requests were not captured"),
            (self.huge_frames, "Frames left out because they are over 16 MiB"),
            (self.forgotten_connections, "Connections set aside because too many were open"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        notes.extend(counts.map(|(count, what)| format!("{what}: {count}.")));
        notes
    }

    /// For a capture that has none. `flaw` is a sentence on how the file ended.
    pub(super) fn why_nothing(&self, flaw: Option<String>) -> ImportError {
        let (mut cause, help) = self.cause_and_help();
        if let Some(flaw) = flaw {
            cause = format!("{cause}. {}", flaw.trim_end_matches('.'));
        }
        ImportError::new(cause).with_help(help)
    }

    fn cause_and_help(&self) -> (String, &'static str) {
        const CHECK_FILTER: &str = "check the interface and the port, as in `-i any tcp port 9092`";
        const WHOLE_PACKETS: &str = "capture whole packets with `tcpdump -s 0`";
        let packets = counted(self.packets, "packet");
        if self.packets == 0 {
            return ("the capture has no packets".to_owned(), CHECK_FILTER);
        }
        if let Some((_, link_type)) = self.unknown_links.filter(|_| self.tcp_packets == 0) {
            let cause = format!("the capture's link type, {link_type}, is not one that is read");
            return (cause, "capture with `-i any`, or on an Ethernet or loopback interface");
        }
        if self.apis != 0 {
            let keys = (0..=MAX_API_KEY).filter(|key| self.apis >> key & 1 == 1);
            let names: Vec<_> = keys.map(|key| ApiKey(key).to_string()).collect();
            let mut cause = format!(
                "there is no group traffic in the capture: its {packets} hold Kafka requests for \
                 {} only",
                names.join(", ")
            );
            if self.tls_connections > 0 {
                cause = format!("{cause}, and {}", self.tls());
            }
            if self.cut_packets > 0 {
                cause = format!("{cause}, and {}", self.snapping());
            }
            let help = "capture on a consumer's host or on the group's coordinator, which may not \
                        be the broker that it fetches from";
            return (cause, help);
        }
        if self.tls_connections > 0 {
            let cause = format!("the capture is encrypted: its {packets} hold {}", self.tls());
            return (
                cause,
                "capture on a PLAINTEXT listener, or use the broker's or clients' logs",
            );
        }
        if self.cut_packets > 0 {
            return (format!("no frame can be read, as {}", self.snapping()), WHOLE_PACKETS);
        }
        let held = match (self.tcp_packets, self.connections) {
            (0, _) => "no TCP".to_owned(),
            (_, 0) => "no TCP data".to_owned(),
            (_, count) => format!("{} with no Kafka request", counted(count, "TCP connection")),
        };
        (
            format!("there is no group traffic in the capture: its {packets} hold {held}"),
            CHECK_FILTER,
        )
    }

    fn snapping(&self) -> String {
        let Self { snap_length, cut_packets, packets, .. } = self;
        format!("a snap length of {snap_length} bytes cut {cut_packets} of {packets} packets")
    }

    fn tls(&self) -> String {
        let ports: Vec<_> = self.tls_ports.iter().map(u16::to_string).collect();
        let noun = if ports.len() == 1 { "port" } else { "ports" };
        format!(
            "{} to {noun} {}",
            counted(self.tls_connections, "TLS connection"),
            ports.join(", ")
        )
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
