//! The records inside a batch.

use super::header::RECORDS_AT;
use super::unpack::unpack;
use super::{Header, invalid};
use crate::{Found, Refusal};

/// What is wrong with a record, as the end of a sentence about it.
type Flaw = &'static str;

/// Checks each record's form, and gives its offset and timestamp to `visit`.
pub(crate) fn walk(batch: &[u8], mut visit: impl FnMut(Found)) -> Result<(), Refusal> {
    let header = Header::read(batch)?;
    let records = unpack(header.codec(), &batch[RECORDS_AT..])?;
    let mut rest = Cursor(&records);
    for index in 0..i64::from(header.count) {
        let timestamp_delta = read_record(&mut rest, index)
            .map_err(|flaw| invalid(format!("Record {index} of the batch {flaw}.")))?;
        let timestamp = header.base_timestamp.wrapping_add(timestamp_delta);
        visit(Found { offset: header.base_offset + index, timestamp });
    }
    match rest.0.len() {
        0 => Ok(()),
        left => Err(invalid(format!(
            "{left} bytes follow the {} records that the batch counts.",
            header.count
        ))),
    }
}

/// Returns the record's timestamp delta.
fn read_record(records: &mut Cursor<'_>, index: i64) -> Result<i64, Flaw> {
    let mut record = Cursor(records.sized()?.ok_or("has a negative length")?);
    let _attributes = record.take(1)?;
    let timestamp_delta = record.varlong()?;
    if i64::from(record.varint()?) != index {
        return Err("has an offset that is out of order");
    }
    let (_key, _value) = (record.sized()?, record.sized()?);
    let header_count =
        u32::try_from(record.varint()?).map_err(|_| "has a negative count of headers")?;
    for _ in 0..header_count {
        let _key = record.sized()?.ok_or("has a header without a key")?;
        let _value = record.sized()?;
    }
    if record.0.is_empty() { Ok(timestamp_delta) } else { Err("is longer than its fields") }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// Bytes after their length. Any negative length means null.
    fn sized(&mut self) -> Result<Option<&'a [u8]>, Flaw> {
        usize::try_from(self.varint()?).ok().map(|length| self.take(length)).transpose()
    }

    fn varint(&mut self) -> Result<i32, Flaw> {
        i32::try_from(self.zigzag(5)?).map_err(|_| "has a number that is too large")
    }

    fn varlong(&mut self) -> Result<i64, Flaw> {
        self.zigzag(10)
    }

    fn zigzag(&mut self, max_bytes: u32) -> Result<i64, Flaw> {
        let mut bits = 0_u64;
        for index in 0..max_bytes {
            let byte = self.take(1)?[0];
            bits |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok((bits >> 1) as i64 ^ -((bits & 1) as i64));
            }
        }
        Err("has a number that never ends")
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], Flaw> {
        self.0.split_off(..length).ok_or("is cut short")
    }
}
