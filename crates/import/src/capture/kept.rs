//! Gathers the frames of all connections, and puts them in time order.

use std::net::SocketAddr;

use groupscope_sorted::{sort, sort_by};
use groupscope_wire::ApiKey;

use super::Stamp;
use crate::frame::{Protocol, i32_at, request_kind};
use crate::identify::carry_protocol;
use crate::{Basis, Closing, Paste, PastedFrame, Reading};

/// A clock that says 1970 was never set, or counts from the start of the capture.
const EARLIEST_DATE_US: u64 = 365 * 24 * 3600 * 1_000_000;
/// For the frames that any client sends, so that a cluster's producers cannot crowd out its groups.
const MAX_CONTEXT_BYTES: usize = 32 << 20;
/// What it costs to keep a frame, besides its bytes. It is the same on every platform.
const FRAME_OVERHEAD_BYTES: usize = 256;

/// A frame as its connection found it.
pub(super) struct Frame<'a> {
    pub bytes: &'a [u8],
    pub reading: Reading,
    pub basis: Basis,
    pub alternatives: Vec<Reading>,
    pub packet: usize,
    pub ended: Stamp,
}

pub(super) struct Kept {
    /// In the order in which they were found.
    frames: Vec<PastedFrame>,
    /// When each of them ended.
    ends: Vec<Stamp>,
    closings: Vec<Closing>,
    connections: usize,
    has_group_traffic: bool,
    cut_frames: usize,
    max_frames: usize,
    bytes_left: usize,
    context_bytes: usize,
    /// The packet of the frame that used up [`MAX_CONTEXT_BYTES`].
    context_end: Option<usize>,
    /// How many frames found no room, and the end of the earliest.
    left_out: Option<(usize, Stamp)>,
}

impl Kept {
    pub(super) fn new(max_frames: usize, max_bytes: usize) -> Self {
        Self {
            frames: Vec::new(),
            ends: Vec::new(),
            closings: Vec::new(),
            connections: 0,
            has_group_traffic: false,
            cut_frames: 0,
            max_frames,
            bytes_left: max_bytes,
            context_bytes: 0,
            context_end: None,
            left_out: None,
        }
    }

    pub(super) fn has_group_traffic(&self) -> bool {
        self.has_group_traffic && !self.frames.is_empty()
    }

    pub(super) fn wants(&self, api: ApiKey) -> bool {
        api.versions().is_some() && (self.context_end.is_none() || !is_context(api))
    }

    /// Gives the connection a number if it has none. Returns the frame's index, if there is room.
    pub(super) fn keep(
        &mut self,
        frame: Frame<'_>,
        connection: &mut Option<usize>,
        [client, broker]: [SocketAddr; 2],
    ) -> Option<usize> {
        let Frame { bytes, reading, basis, alternatives, packet, mut ended } = frame;
        let api = api_of(reading, bytes);
        self.has_group_traffic |= api.is_some_and(|api| !is_context(api));
        let is_full = self.frames.len() == self.max_frames || bytes.len() > self.bytes_left;
        if is_full || self.left_out.is_some() {
            let (count, earliest) = self.left_out.unwrap_or((0, ended));
            self.left_out = Some((count + 1, earliest.min(ended)));
            return None;
        }
        self.bytes_left -= bytes.len();
        if api.is_some_and(is_context) {
            self.context_bytes += bytes.len() + FRAME_OVERHEAD_BYTES;
            let has_enough = self.context_bytes > MAX_CONTEXT_BYTES;
            self.context_end = self.context_end.or(has_enough.then_some(ended.packet));
        }
        self.cut_frames += usize::from(i32_at(bytes, 0) != Some(bytes.len() as i32 - 4));
        if let Basis::Paired { request } = basis {
            ended = ended.max(self.ends[request]);
        }
        if connection.is_none() {
            *connection = Some(self.connections);
            self.connections += 1;
        }
        let (from, to) =
            if reading == Reading::Request { (client, broker) } else { (broker, client) };
        self.ends.push(ended);
        self.frames.push(PastedFrame {
            bytes: bytes.to_vec(),
            reading,
            basis,
            alternatives,
            size_was_added: false,
            endpoints: Some((from.to_string(), to.to_string())),
            at_us: ended.at_us,
            connection: *connection,
            line_or_packet: packet,
            protocol: Protocol::default(),
        });
        Some(self.frames.len() - 1)
    }

    pub(super) fn close(&mut self, connection: usize, stamp: Stamp, by_client: bool) {
        let Stamp { at_us, packet: line_or_packet } = stamp;
        self.closings.push(Closing { connection, at_us, line_or_packet, by_client });
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let left_out = self.left_out.map(|(count, Stamp { packet, .. })| {
            let limit = match self.frames.len() {
                frames if frames == self.max_frames => format!("{frames} frames"),
                _ => format!("{} MiB of frames", super::MAX_KEPT_BYTES >> 20),
            };
            format!(
                "Left out past the limit of {limit}: {count} more, from packet {packet} on. To read \
                 them, cut the capture with `editcap -A START -B STOP`."
            )
        });
        let cut = (self.cut_frames > 0)
            .then(|| format!("Frames that were captured only in part: {}.", self.cut_frames));
        let context = self.context_end.map(|packet| {
            format!(
                "Metadata and ApiVersions frames are left out after packet {packet}, past {} MiB \
                 of them. Later changes to topics may not show.",
                MAX_CONTEXT_BYTES >> 20
            )
        });
        left_out.into_iter().chain(context).chain(cut)
    }

    pub(super) fn into_paste(mut self, form: &'static str, notes: Vec<String>) -> Paste {
        self.put_in_order();
        let Self { mut frames, mut closings, connections, left_out, .. } = self;
        // What happened after the frames that are known would pass for their outcome.
        closings.retain(|it| left_out.is_none_or(|(_, end)| it.line_or_packet < end.packet));
        sort_by(&mut closings, |a, b| {
            (a.at_us, a.line_or_packet).cmp(&(b.at_us, b.line_or_packet))
        });
        prefer_shown_readings(&mut frames);
        let mut protocols = vec![Protocol::default(); connections];
        for frame in &mut frames {
            carry_protocol(frame, &mut protocols[frame.connection.unwrap_or(0)]);
        }
        let has_dates = frames.iter().all(|frame| frame.at_us >= Some(EARLIEST_DATE_US));
        Paste { form, frames, notes, has_dates, closings }
    }

    /// In place, since the frames may be most of the memory that there is.
    fn put_in_order(&mut self) {
        let mut order: Vec<_> = std::mem::take(&mut self.ends).into_iter().zip(0_usize..).collect();
        sort(&mut order);
        let mut places = vec![0; order.len()];
        for (place, (_, index)) in order.into_iter().enumerate() {
            places[index] = place;
        }
        for frame in &mut self.frames {
            if let Basis::Paired { request } = &mut frame.basis {
                *request = places[*request];
            }
        }
        for index in 0..places.len() {
            while places[index] != index {
                let place = places[index];
                self.frames.swap(index, place);
                places.swap(index, place);
            }
        }
    }
}

fn is_context(api: ApiKey) -> bool {
    matches!(api, ApiKey::METADATA | ApiKey::API_VERSIONS)
}

fn api_of(reading: Reading, bytes: &[u8]) -> Option<ApiKey> {
    match reading {
        Reading::Response { api, .. } => Some(api),
        _ => request_kind(bytes).map(|(api, _)| api),
    }
}

/// Of the versions that fit a lone reply, takes one that a request in the capture has.
fn prefer_shown_readings(frames: &mut [PastedFrame]) {
    let mut shown = Vec::new();
    for frame in frames.iter().filter(|frame| frame.reading == Reading::Request) {
        let reply =
            request_kind(&frame.bytes).map(|(api, version)| Reading::Response { api, version });
        shown.extend(reply.filter(|reply| !shown.contains(reply)));
    }
    for PastedFrame { reading, alternatives, .. } in frames {
        if let Some(other) = alternatives.iter_mut().find(|it| shown.contains(it))
            && !shown.contains(reading)
        {
            std::mem::swap(reading, other);
        }
    }
}
