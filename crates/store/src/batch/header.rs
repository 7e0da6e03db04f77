//! The fixed fields at the front of a batch.

use super::corrupt;
use super::unpack::ZSTD;
use crate::Refusal;

const BASE_OFFSET_AT: usize = 0;
const LEADER_EPOCH_AT: usize = 12;
pub(super) const MAGIC_AT: usize = 16;
const CRC_AT: usize = 17;
const ATTRIBUTES_AT: usize = 21;
const LAST_OFFSET_DELTA_AT: usize = 23;
const BASE_TIMESTAMP_AT: usize = 27;
const MAX_TIMESTAMP_AT: usize = 35;
const PRODUCER_ID_AT: usize = 43;
const PRODUCER_EPOCH_AT: usize = 51;
const FIRST_SEQUENCE_AT: usize = 53;
const COUNT_AT: usize = 57;
pub(super) const RECORDS_AT: usize = 61;

const CODEC_BITS: u16 = 0x07;
const LOG_APPEND_TIME_BIT: u16 = 0x08;
const TRANSACTIONAL_BIT: u16 = 0x10;
const CONTROL_BIT: u16 = 0x20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) base_offset: i64,
    pub(crate) crc: u32,
    attributes: u16,
    pub(crate) last_offset_delta: i32,
    pub(crate) base_timestamp: i64,
    pub(crate) max_timestamp: i64,
    /// Negative unless the producer is idempotent.
    pub(crate) producer_id: i64,
    pub(crate) producer_epoch: i16,
    pub(crate) first_sequence: i32,
    pub(crate) count: i32,
}

impl Header {
    pub(crate) fn read(batch: &[u8]) -> Result<Self, Refusal> {
        if batch.len() < RECORDS_AT {
            return Err(corrupt(format!(
                "The batch has {} bytes, too few for its header.",
                batch.len()
            )));
        }
        Ok(Self {
            base_offset: i64::from_be_bytes(field(batch, BASE_OFFSET_AT)),
            crc: u32::from_be_bytes(field(batch, CRC_AT)),
            attributes: u16::from_be_bytes(field(batch, ATTRIBUTES_AT)),
            last_offset_delta: i32::from_be_bytes(field(batch, LAST_OFFSET_DELTA_AT)),
            base_timestamp: i64::from_be_bytes(field(batch, BASE_TIMESTAMP_AT)),
            max_timestamp: i64::from_be_bytes(field(batch, MAX_TIMESTAMP_AT)),
            producer_id: i64::from_be_bytes(field(batch, PRODUCER_ID_AT)),
            producer_epoch: i16::from_be_bytes(field(batch, PRODUCER_EPOCH_AT)),
            first_sequence: i32::from_be_bytes(field(batch, FIRST_SEQUENCE_AT)),
            count: i32::from_be_bytes(field(batch, COUNT_AT)),
        })
    }

    pub(crate) fn is_zstd(&self) -> bool {
        self.codec() == ZSTD
    }

    pub(super) fn codec(&self) -> u16 {
        self.attributes & CODEC_BITS
    }

    pub(super) fn has_log_append_time(&self) -> bool {
        self.attributes & LOG_APPEND_TIME_BIT != 0
    }

    pub(super) fn is_transactional(&self) -> bool {
        self.attributes & TRANSACTIONAL_BIT != 0
    }

    pub(super) fn is_control(&self) -> bool {
        self.attributes & CONTROL_BIT != 0
    }
}

pub(super) fn checksum(batch: &[u8]) -> u32 {
    crc32c::crc32c(&batch[ATTRIBUTES_AT..])
}

/// Neither field is under the checksum.
pub(super) fn set_place(batch: &mut [u8], base_offset: i64) {
    set_field(batch, BASE_OFFSET_AT, base_offset.to_be_bytes());
    set_field(batch, LEADER_EPOCH_AT, 0_i32.to_be_bytes());
}

/// Marks the timestamps as the producer's own, and gives the largest.
pub(super) fn set_create_time(batch: &mut [u8], max_timestamp: i64) {
    let attributes = u16::from_be_bytes(field(batch, ATTRIBUTES_AT)) & !LOG_APPEND_TIME_BIT;
    set_field(batch, ATTRIBUTES_AT, attributes.to_be_bytes());
    set_field(batch, MAX_TIMESTAMP_AT, max_timestamp.to_be_bytes());
    set_field(batch, CRC_AT, checksum(batch).to_be_bytes());
}

fn field<const N: usize>(batch: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| batch[at + index])
}

fn set_field<const N: usize>(batch: &mut [u8], at: usize, value: [u8; N]) {
    batch[at..at + N].copy_from_slice(&value);
}
