//! Record batches, checked as Kafka checks a Produce.

mod header;
mod records;
mod unpack;

use groupscope_wire::ErrorCode;
pub(crate) use header::Header;
pub(crate) use records::walk;

use crate::Refusal;

/// The offset and length that every format of batch begins with.
const PREFIX_BYTES: usize = 12;
/// What follows the prefix in the smallest message of Kafka's oldest format.
const MIN_LENGTH: usize = 14;

/// One valid record batch of magic 2.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    bytes: Vec<u8>,
    pub(crate) header: Header,
    pub(crate) follows_a_gap: bool,
}

/// Where a batch stands among those of an idempotent producer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sequence {
    pub producer_id: i64,
    pub epoch: i16,
    pub first: i32,
}

impl Sequence {
    /// What a record set claims, unchecked. None unless its producer is idempotent.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let Header { producer_id, producer_epoch, first_sequence, .. } =
            Header::read(bytes).ok()?;
        (producer_id >= 0).then_some(Self {
            producer_id,
            epoch: producer_epoch,
            first: first_sequence,
        })
    }
}

impl Batch {
    /// Checks the record set of one partition in a Produce. It may unpack 64 MiB.
    pub fn check(mut bytes: Vec<u8>, max_bytes: usize) -> Result<Self, Refusal> {
        check_framing(&bytes)?;
        if bytes.len() > max_bytes {
            let message =
                format!("The batch has {} bytes, and the limit is {max_bytes}.", bytes.len());
            return Err(Refusal::new(ErrorCode::MESSAGE_TOO_LARGE, message));
        }
        let mut header = Header::read(&bytes)?;
        if header.crc != header::checksum(&bytes) {
            return Err(corrupt("The batch does not match its checksum."));
        }
        check_header(&header)?;

        let mut max_timestamp = -1;
        walk(&bytes, |record| max_timestamp = record.timestamp.max(max_timestamp))?;
        // Some clients leave the largest timestamp unset, and Kafka fills it in.
        if header.max_timestamp != max_timestamp || header.has_log_append_time() {
            header::set_create_time(&mut bytes, max_timestamp);
            header = Header::read(&bytes)?;
        }
        Ok(Self { bytes, header, follows_a_gap: false })
    }

    /// Whether [`check`](Self::check) has little to read and nothing to unpack.
    pub fn is_quick_to_check(bytes: &[u8]) -> bool {
        const MAX_QUICK_BYTES: usize = 32 << 10;
        bytes.len() <= MAX_QUICK_BYTES && Header::read(bytes).map_or(true, |it| it.codec() == 0)
    }

    /// Marks a batch whose producer had an earlier one refused. It is then stored only if the
    /// partition knows the producer, and so can check its sequence number.
    pub fn after_gap(self) -> Self {
        Self { follows_a_gap: true, ..self }
    }

    pub fn is_zstd(&self) -> bool {
        self.header.is_zstd()
    }

    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes to store, once the batch has a place in a log.
    pub(crate) fn placed_at(mut self, base_offset: i64) -> Vec<u8> {
        header::set_place(&mut self.bytes, base_offset);
        self.bytes
    }
}

fn check_framing(bytes: &[u8]) -> Result<(), Refusal> {
    let Some(size) = whole_batch_size(bytes)? else {
        return Err(invalid(format!(
            "The {} bytes of the record set hold no whole batch.",
            bytes.len()
        )));
    };
    let magic = bytes[header::MAGIC_AT];
    if magic != 2 {
        return Err(invalid(format!("The batch has magic {magic}, and only 2 is accepted.")));
    }
    let rest = &bytes[size..];
    if rest.is_empty() {
        return Ok(());
    }
    Err(invalid(match whole_batch_size(rest)? {
        Some(_) => "A Produce may hold only one batch for each partition.".to_owned(),
        None => format!("{} stray bytes follow the batch.", rest.len()),
    }))
}

fn whole_batch_size(bytes: &[u8]) -> Result<Option<usize>, Refusal> {
    let Some(&[.., a, b, c, d]) = bytes.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
    let length = i32::from_be_bytes([a, b, c, d]);
    if length < MIN_LENGTH as i32 {
        return Err(corrupt(format!("A batch cannot have the length {length}.")));
    }
    if let Some(magic @ 3..) = bytes.get(header::MAGIC_AT) {
        return Err(corrupt(format!("No format of batch has magic {magic}.")));
    }
    Ok(Some(PREFIX_BYTES + length as usize).filter(|size| *size <= bytes.len()))
}

fn check_header(header: &Header) -> Result<(), Refusal> {
    let Header { base_offset, count, last_offset_delta, producer_id, first_sequence, .. } = *header;
    if header.is_transactional() {
        let code = ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
        return Err(Refusal::new(code, "This server has no transactions."));
    }
    Err(invalid(if header.is_control() {
        "Clients may not write control batches.".to_owned()
    } else if base_offset != 0 {
        format!("The batch has the base offset {base_offset}, and a producer must send 0.")
    } else if count < 1 || count - 1 != last_offset_delta {
        format!("The batch counts {count} records, with offsets from 0 to {last_offset_delta}.")
    } else if producer_id >= 0 && first_sequence < 0 {
        format!("Producer {producer_id} sent the negative sequence number {first_sequence}.")
    } else {
        return Ok(());
    }))
}

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorCode::INVALID_RECORD, message)
}

fn corrupt(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorCode::CORRUPT_MESSAGE, message)
}
