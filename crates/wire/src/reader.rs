//! Reads the protocol's primitives from a byte slice.

use crate::{DecodeError, Flaw, TaggedField};

/// Kafka's own limit. An id within it can be repeated in a reply of any version.
const MAX_REQUEST_STRING_BYTES: usize = i16::MAX as usize;

/// Kafka allows this many in each array. Counting over the whole request bounds its memory.
const MAX_REQUEST_ITEMS: usize = 1_000_000;

pub(crate) type Read<T> = Result<T, Failure>;

/// A [`DecodeError`] before its field is named, which is slow and only done on failure.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Failure {
    pub offset: usize,
    pub flaw: Flaw,
}

impl Failure {
    pub(crate) fn in_field(self, path: String) -> DecodeError {
        DecodeError { offset: self.offset, path, flaw: self.flaw }
    }
}

/// Strings have a narrower length than arrays and bytes, until the encoding turns flexible.
#[derive(Clone, Copy)]
pub(crate) enum LengthWidth {
    Int16,
    Int32,
}

/// What becomes of spellings that would not encode back to the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    Exact,
    /// Read on past those whose meaning is plain, noting the last one.
    Noting,
    /// Accept what a Kafka broker accepts in a request, within the limits on requests.
    Broker,
}

type ReadKnownTag<'a, 'b> = dyn FnMut(u32, &mut Reader<'a>) -> Read<bool> + 'b;

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    /// Always starts at the frame's first byte, so that `offset` is absolute.
    bytes: &'a [u8],
    pub offset: usize,
    pub version: i16,
    pub flexible: bool,
    pub strictness: Strictness,
    pub irregularity: Option<Failure>,
    /// The array items and tagged fields claimed so far, counted only for a broker.
    items: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            offset: 0,
            version: 0,
            flexible: false,
            strictness: Strictness::Exact,
            irregularity: None,
            items: 0,
        }
    }

    pub(crate) fn left(&self) -> usize {
        self.bytes.len() - self.offset
    }

    pub(crate) fn rest(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.offset..];
        self.offset = self.bytes.len();
        rest
    }

    pub(crate) fn expect_end(&self) -> Read<()> {
        match self.left() {
            0 => Ok(()),
            left => Err(Failure { offset: self.offset, flaw: Flaw::TrailingBytes(left) }),
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn take(&mut self, needed: usize) -> Read<&'a [u8]> {
        let left = self.left();
        if needed > left {
            return Err(Failure { offset: self.offset, flaw: Flaw::Truncated { needed, left } });
        }
        self.offset += needed;
        Ok(&self.bytes[self.offset - needed..self.offset])
    }

    /// Skips `length` bytes and returns a reader confined to them.
    pub(crate) fn split(&mut self, length: usize) -> Read<Self> {
        let start = self.offset;
        self.take(length)?;
        Ok(Self { bytes: &self.bytes[..self.offset], offset: start, ..self.clone() })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn fixed<const N: usize>(&mut self) -> Read<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub(crate) fn bool(&mut self) -> Read<bool> {
        let [byte] = self.fixed()?;
        if byte > 1 {
            self.irregular(self.offset - 1, Flaw::InvalidBool(byte))?;
        }
        Ok(byte != 0)
    }

    /// The byte in front of a nullable record. Kafka reads any negative one as null.
    pub(crate) fn presence(&mut self) -> Read<i8> {
        let marker = i8::from_be_bytes(self.fixed()?);
        if marker.unsigned_abs() != 1 {
            self.irregular(self.offset - 1, Flaw::InvalidPresence(marker))?;
        }
        Ok(marker)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn varint(&mut self) -> Read<u32> {
        match self.bytes.get(self.offset) {
            Some(&byte @ ..0x80) => {
                self.offset += 1;
                Ok(byte.into())
            }
            _ => self.long_varint(),
        }
    }

    fn long_varint(&mut self) -> Read<u32> {
        let start = self.offset;
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.fixed()?;
            if shift == 28 && byte > 0x0f {
                break;
            }
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                if byte == 0 && shift > 0 {
                    self.irregular(start, Flaw::VarintPadded)?;
                }
                return Ok(value);
            }
        }
        Err(Failure { offset: start, flaw: Flaw::VarintTooLarge })
    }

    /// The length of a string, array or bytes; `None` stands for null.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn length(&mut self, width: LengthWidth, nullable: bool) -> Read<Option<usize>> {
        let offset = self.offset;
        let length = if self.flexible {
            self.varint()?.checked_sub(1).map(|length| length as usize)
        } else {
            let signed = match width {
                LengthWidth::Int16 => i16::from_be_bytes(self.fixed()?).into(),
                LengthWidth::Int32 => i32::from_be_bytes(self.fixed()?),
            };
            if signed < -1 && !self.is_broker() {
                return Err(Failure { offset, flaw: Flaw::NegativeLength(signed) });
            }
            usize::try_from(signed).ok()
        };
        if length.is_none() && !nullable {
            return Err(Failure { offset, flaw: Flaw::UnexpectedNull });
        }
        Ok(length)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn text(&mut self, length: usize) -> Read<String> {
        let start = self.offset;
        let bytes = self.take(length)?;
        let text = match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(error) => {
                // Before the copy too, since each replaced byte grows to three.
                self.check_string(start, length)?;
                self.irregular(start + error.valid_up_to(), Flaw::InvalidUtf8)?;
                String::from_utf8_lossy(bytes).into_owned()
            }
        };
        self.check_string(start, text.len())?;
        Ok(text)
    }

    /// Adds the count that was read at `offset` to the request's total.
    pub(crate) fn count_items(&mut self, offset: usize, count: usize) -> Read<()> {
        if self.is_broker() {
            self.items = self.items.saturating_add(count);
            if self.items > MAX_REQUEST_ITEMS {
                return Err(Failure { offset, flaw: Flaw::TooManyRequestItems(MAX_REQUEST_ITEMS) });
            }
        }
        Ok(())
    }

    /// Reads a tag number, which must be above the one before it.
    pub(crate) fn tag(&mut self, previous: &mut Option<u32>) -> Read<u32> {
        let start = self.offset;
        let tag = self.varint()?;
        if previous.replace(tag).is_some_and(|previous| previous >= tag) {
            self.irregular(start, Flaw::TagOutOfOrder(tag))?;
        }
        Ok(tag)
    }

    /// Reads the section that ends a flexible record, and returns what `read_known` declined.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn tagged_fields(
        &mut self,
        read_known: &mut ReadKnownTag<'a, '_>,
    ) -> Read<Vec<TaggedField>> {
        if self.flexible && self.bytes.get(self.offset) != Some(&0) {
            return self.some_tagged_fields(read_known);
        }
        self.offset += usize::from(self.flexible);
        Ok(Vec::new())
    }

    #[cold]
    fn some_tagged_fields(
        &mut self,
        read_known: &mut ReadKnownTag<'a, '_>,
    ) -> Read<Vec<TaggedField>> {
        let mut unknown = Vec::new();
        let mut previous = None;
        let offset = self.offset;
        let count = self.varint()?;
        self.count_items(offset, count as usize)?;
        for _ in 0..count {
            let tag = self.tag(&mut previous)?;
            let size = self.varint()?;
            let mut value = self.split(size as usize)?;
            if read_known(tag, &mut value)? {
                value.expect_end()?;
                self.items = value.items;
            } else {
                unknown.push(TaggedField { tag, data: value.rest().to_vec() });
            }
        }
        Ok(unknown)
    }

    pub(crate) fn is_broker(&self) -> bool {
        self.strictness == Strictness::Broker
    }

    fn check_string(&self, offset: usize, length: usize) -> Read<()> {
        if length > MAX_REQUEST_STRING_BYTES && self.is_broker() {
            return Err(Failure { offset, flaw: Flaw::StringTooLong(length) });
        }
        Ok(())
    }

    #[cold]
    fn irregular(&mut self, offset: usize, flaw: Flaw) -> Read<()> {
        let failure = Failure { offset, flaw };
        self.irregularity = Some(failure);
        if self.strictness == Strictness::Exact { Err(failure) } else { Ok(()) }
    }
}
