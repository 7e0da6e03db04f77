//! Fetching and seeking, for both kinds of store.

use std::ops::ControlFlow;

use groupscope_wire::ErrorCode;

use crate::batch::{Header, walk};
use crate::catalog::Catalog;
use crate::error::Fault;
use crate::{Bounds, Fetched, Found, PartitionId, Refusal, Seek};

/// Is given a batch's last offset and something of the batch, and says whether it wants the next.
pub(crate) type Visit<'a, T> = &'a mut dyn FnMut(i64, &T) -> ControlFlow<()>;

/// Every partition at one moment. A scan begins with the batch that holds the offset `from`.
pub(crate) trait Logs {
    fn catalog(&self) -> &Catalog;

    fn scan_batches(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, [u8]>,
    ) -> Result<(), Fault>;

    fn scan_max_timestamps(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, i64>,
    ) -> Result<(), Fault>;
}

pub(crate) fn read(
    logs: &dyn Logs,
    partition: PartitionId,
    offset: i64,
    max_bytes: usize,
    at_least_one: bool,
) -> Result<Fetched, Refusal> {
    let bounds @ Bounds { start, end } = logs.catalog().bounds(partition)?;
    if !(start..=end).contains(&offset) {
        let message =
            format!("Offset {offset} is outside the partition, which runs from {start} to {end}.");
        return Err(Refusal::new(ErrorCode::OFFSET_OUT_OF_RANGE, message));
    }
    let mut fetched = Fetched { bytes: Vec::new(), bounds, has_zstd: false, has_more: false };
    if offset < end {
        logs.scan_batches(partition, offset, &mut |_, batch| {
            let is_owed = at_least_one && fetched.bytes.is_empty();
            if !is_owed && fetched.bytes.len() + batch.len() > max_bytes {
                fetched.has_more = true;
                return ControlFlow::Break(());
            }
            fetched.bytes.extend_from_slice(batch);
            fetched.has_zstd |= Header::read(batch).is_ok_and(|header| header.is_zstd());
            ControlFlow::Continue(())
        })?;
    }
    Ok(fetched)
}

/// The records of a partition that a seek must look at: at most two batches.
pub(crate) struct Candidates {
    start: i64,
    seek: Seek,
    batches: Vec<Vec<u8>>,
}

impl Candidates {
    pub(crate) fn gather(
        logs: &dyn Logs,
        partition: PartitionId,
        seek: Seek,
    ) -> Result<Self, Refusal> {
        let start = logs.catalog().bounds(partition)?.start;
        // The first batch's largest timestamp may be a deleted record's, so the best of the rest is taken too.
        let (mut first, mut best) = (None, None);
        let mut to_beat = match seek {
            Seek::AtOrAfter(timestamp) => timestamp,
            Seek::MaxTimestamp => 0,
        };
        logs.scan_max_timestamps(partition, start, &mut |last_offset, &max_timestamp| {
            if first.is_none() {
                first = Some(last_offset);
            } else if max_timestamp > to_beat || (max_timestamp == to_beat && best.is_none()) {
                (best, to_beat) = (Some(last_offset), max_timestamp);
                if seek != Seek::MaxTimestamp {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        })?;
        let mut batches = Vec::new();
        for last_offset in first.into_iter().chain(best) {
            logs.scan_batches(partition, last_offset, &mut |_, batch| {
                batches.push(batch.to_vec());
                ControlFlow::Break(())
            })?;
        }
        Ok(Self { start, seek, batches })
    }

    /// Unpacks the batches, which is slow enough to be done with no lock held.
    pub(crate) fn find(&self) -> Result<Option<Found>, Refusal> {
        let mut found: Option<Found> = None;
        for batch in &self.batches {
            walk(batch, |record| {
                let is_better = match self.seek {
                    Seek::AtOrAfter(timestamp) => found.is_none() && record.timestamp >= timestamp,
                    Seek::MaxTimestamp => {
                        record.timestamp > found.map_or(-1, |best| best.timestamp)
                    }
                };
                if is_better && record.offset >= self.start {
                    found = Some(record);
                }
            })?;
        }
        Ok(found)
    }
}
