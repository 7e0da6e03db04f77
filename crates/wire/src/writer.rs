//! Writes the protocol's primitives.

use crate::codec::Wire;
use crate::reader::LengthWidth;
use crate::{EncodeError, TaggedField};

/// Most frames fit in it.
const FIRST_CAPACITY: usize = 512;

/// Remembers its first error, so that records can write without checking each field.
pub(crate) struct Writer {
    bytes: Vec<u8>,
    pub version: i16,
    pub flexible: bool,
    error: Option<EncodeError>,
}

impl Writer {
    pub(crate) fn new(version: i16, flexible: bool) -> Self {
        Self { bytes: Vec::with_capacity(FIRST_CAPACITY), version, flexible, error: None }
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>, EncodeError> {
        self.error.map_or(Ok(self.bytes), Err)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn length(&mut self, width: LengthWidth, length: Option<usize>) {
        // A length too wide for 32 bits cannot pass the frame's own size check.
        let signed = length.map_or(-1, |length| length as i32);
        match width {
            LengthWidth::Int16 if !self.flexible => {
                if signed > i16::MAX.into() {
                    self.error.get_or_insert(EncodeError::StringTooLong(signed as usize));
                }
                self.raw(&(signed as i16).to_be_bytes());
            }
            LengthWidth::Int32 if !self.flexible => self.raw(&signed.to_be_bytes()),
            _ => self.varint(signed.wrapping_add(1) as u32),
        }
    }

    /// Encodes a tagged field that the schema knows, unless it is absent.
    pub(crate) fn tagged(&mut self, tag: u32, value: &impl Wire) -> Option<TaggedField> {
        if value.is_absent() {
            return None;
        }
        let mut inner = Self::new(self.version, true);
        value.write(&mut inner);
        self.error = self.error.or(inner.error);
        Some(TaggedField { tag, data: inner.bytes })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn tagged_fields(&mut self, known: &[TaggedField], unknown: &[TaggedField]) {
        match (self.flexible, known, unknown) {
            (false, ..) => {}
            (true, [], []) => self.bytes.push(0),
            _ => self.some_tagged_fields(known, unknown),
        }
    }

    #[cold]
    fn some_tagged_fields(&mut self, known: &[TaggedField], unknown: &[TaggedField]) {
        self.varint((known.len() + unknown.len()) as u32);
        let mut fields = groupscope_sorted::SortedMap::new();
        for field in known.iter().chain(unknown) {
            if fields.insert(field.tag, &field.data).is_some() {
                self.error.get_or_insert(EncodeError::DuplicateTag(field.tag));
            }
        }
        for (tag, data) in fields {
            self.varint(tag);
            self.varint(data.len() as u32);
            self.raw(data);
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn varint(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }
}
