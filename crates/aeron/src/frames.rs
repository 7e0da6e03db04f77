//! Aeron's data frames, and the positions that they take up in a publication's log.

use groupscope_wire::inspect::{Field, Inspection, Name, Value};

pub(crate) const HEADER_BYTES: u32 = 32;
pub(crate) const ALIGNMENT: u32 = 32;
const BEGINS: u8 = 0x80;
const ENDS: u8 = 0x40;

/// One session of one stream, which starts at position 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Publication {
    pub mtu: u32,
    pub term_length: u32,
    pub session_id: i32,
    pub stream_id: i32,
    pub initial_term_id: i32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    pub position: u64,
    /// With its header, and without what aligns it.
    pub length: u32,
    flags: u8,
    pub is_padding: bool,
}

impl Publication {
    pub(crate) fn max_payload(term_length: u32) -> u32 {
        (term_length / 8).min(16 << 20)
    }

    /// Where a message ends that is offered at `position`.
    pub fn end_of(&self, position: u64, payload: u32) -> u64 {
        let length = self.framed_length(payload);
        position + u64::from(self.padding(position, length) + length)
    }

    /// What an offer at `position` adds to the log: any padding, and then the fragments.
    pub fn frames(&self, position: u64, payload: u32) -> impl Iterator<Item = Frame> + use<> {
        let length = self.padding(position, self.framed_length(payload));
        let padding = Frame { position, length, flags: BEGINS | ENDS, is_padding: true };
        let (mtu, fits) = (self.mtu, self.mtu - HEADER_BYTES);
        let count = payload.div_ceil(fits).max(1);
        let fragments = (0..count).map(move |nth| Frame {
            position: position + u64::from(length + nth * mtu),
            length: HEADER_BYTES + fits.min(payload - nth * fits),
            flags: if nth == 0 { BEGINS } else { 0 } | if nth + 1 == count { ENDS } else { 0 },
            is_padding: false,
        });
        (length > 0).then_some(padding).into_iter().chain(fragments)
    }

    pub fn header(&self, frame: &Frame) -> Vec<u8> {
        let term_length = u64::from(self.term_length);
        let term_id = self.initial_term_id.wrapping_add((frame.position / term_length) as i32);
        [
            &frame.length.to_le_bytes()[..],
            &[0, frame.flags],
            &u16::from(!frame.is_padding).to_le_bytes(),
            &((frame.position % term_length) as u32).to_le_bytes(),
            &self.session_id.to_le_bytes(),
            &self.stream_id.to_le_bytes(),
            &term_id.to_le_bytes(),
            &[0; 8],
        ]
        .concat()
    }

    fn framed_length(&self, payload: u32) -> u32 {
        let fits = self.mtu - HEADER_BYTES;
        let whole = payload.saturating_sub(1) / fits;
        whole * self.mtu + (HEADER_BYTES + payload - whole * fits).next_multiple_of(ALIGNMENT)
    }

    /// All of a message's fragments go in one term.
    fn padding(&self, position: u64, framed_length: u32) -> u32 {
        let left = self.term_length - (position % u64::from(self.term_length)) as u32;
        if framed_length > left { left } else { 0 }
    }
}

#[rustfmt::skip]
const HEADER: [(&str, usize, &str, &str); 9] = [
    ("frame_length", 4, "int32, little-endian",
        "The header and the payload, in bytes. The next frame starts at the next multiple of 32."),
    ("version", 1, "uint8", "The version of the frame's layout."),
    ("flags", 1, "uint8", "128 marks a message's first fragment and 64 its last, so 192 is a whole message."),
    ("type", 2, "uint16, little-endian", "1 for data. 0 for padding, which fills a term that the next message does not fit in."),
    ("term_offset", 4, "int32, little-endian",
        "Where this frame starts in its term. Add the length of the terms before, and that is its position."),
    ("session_id", 4, "int32, little-endian",
        "One publication's life. A restarted publisher gets another, whose positions start again at 0."),
    ("stream_id", 4, "int32, little-endian",
        "The stream within the channel. Here each shard has its own. No field names a partition."),
    ("term_id", 4, "int32, little-endian", "The term that holds this frame. The first is random, and each next one is one more."),
    ("reserved_value", 8, "int64, little-endian", "Free for the publisher, such as for a checksum or a time."),
];

/// The frames' bytes as they lie in the log, with labels. `opening` is how the payload starts, and
/// zeros follow. Of padding there is only the header, as on the wire.
pub(crate) fn inspect(
    publication: &Publication,
    frames: &[Frame],
    opening: &[u8],
) -> (Vec<u8>, Inspection) {
    let (mut bytes, mut inspection) = (Vec::new(), Inspection::default());
    let mut payload = opening.iter().copied().chain(std::iter::repeat(0));
    let is_fragmented = frames.iter().filter(|it| !it.is_padding).count() > 1;
    let mut labels = Labels { fields: &mut inspection.fields, parent: None, offset: 0 };
    let mut fragments = 0..;
    for frame in frames {
        let body = if frame.is_padding { 0 } else { (frame.length - HEADER_BYTES) as usize };
        let slack = body.next_multiple_of(ALIGNMENT as usize) - body;
        let length = HEADER_BYTES as usize + body + slack;
        if frame.is_padding {
            labels.open(
                Name::Field("padding"),
                length,
                "It fills the rest of the term. \
                 Its length counts towards the position, and no subscriber sees it.",
            );
        } else if is_fragmented {
            let nth = fragments.next().unwrap_or(0);
            labels.open(
                Name::Item(nth),
                length,
                "A fragment. The message is longer than the MTU allows, \
                 so each piece has a header of its own.",
            );
        } else {
            labels.parent = None;
        }
        let header = publication.header(frame);
        let mut rest = &header[..];
        for (name, length, encoding, explanation) in HEADER {
            let (field, tail) = rest.split_at(length);
            let number = field.iter().rfold(0, |number, &byte| number << 8 | i64::from(byte));
            let number = if length == 4 { i64::from(number as i32) } else { number };
            labels.add(name, length, Value::Integer(number), encoding, explanation);
            rest = tail;
        }
        let content: Vec<u8> = payload.by_ref().take(body).collect();
        bytes.extend([&header[..], &content, &vec![0; slack]].concat());
        labels.add(
            "payload",
            body,
            Value::Bytes(content),
            "bytes",
            "The application's own. Here it is the message's number, its key, and zeros.",
        );
        labels.add(
            "alignment",
            slack,
            Value::Bytes(vec![0; slack]),
            "bytes",
            "Unused, up to the next multiple of 32. It counts towards the position.",
        );
    }
    (bytes, inspection)
}

struct Labels<'a> {
    fields: &'a mut Vec<Field>,
    parent: Option<usize>,
    offset: usize,
}

impl Labels<'_> {
    fn open(&mut self, name: Name, length: usize, explanation: &'static str) {
        let mut field = Field::new(name, self.offset..self.offset + length, Value::Record);
        (field.encoding, field.explanation) = ("frame", explanation);
        self.parent = Some(self.fields.len());
        self.fields.push(field);
    }

    fn add(
        &mut self,
        name: &'static str,
        length: usize,
        value: Value,
        encoding: &'static str,
        explanation: &'static str,
    ) {
        let mut field = Field::new(Name::Field(name), self.offset..self.offset + length, value);
        (field.parent, field.depth) = (self.parent, self.parent.is_some().into());
        (field.encoding, field.explanation) = (encoding, explanation);
        self.offset += length;
        self.fields.extend((length > 0).then_some(field));
    }
}
