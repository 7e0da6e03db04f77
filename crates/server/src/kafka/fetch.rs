//! Fetch, with long polling. Every request is a full one, since no fetch session is ever opened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::Duration;

use groupscope_store::{Bounds, Refusal, Store};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{FetchRequest, FetchResponse, FetchableTopicResponse, PartitionData};
use tokio::time::{Instant, timeout_at};

use super::{Call, Log, NONE, TopicRef, refuse};
use crate::server::warn_of_storage;

const FIRST_WITH_ZSTD: i16 = 10;
const FIRST_BY_ID: i16 = 13;
/// Past this much in replies that clients have yet to read, a Fetch gets one batch and no more.
const MAX_UNSENT_BYTES: usize = 256 << 20;
const READ_COMMITTED: i8 = 1;
const NO_SUCH_PARTITION: [ErrorCode; 2] =
    [ErrorCode::UNKNOWN_TOPIC_ID, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION];

/// One partition of the request, as its log stands now.
#[derive(Clone, Copy)]
struct Wanted {
    log: Log,
    offset: i64,
    max_bytes: usize,
}

struct Read {
    bytes: Vec<u8>,
    bounds: Bounds,
}

pub(super) async fn answer(call: Call<'_>, mut request: FetchRequest) -> FetchResponse {
    if !matches!(request.session_epoch, NONE | 0) {
        let error_code = ErrorCode::FETCH_SESSION_ID_NOT_FOUND;
        return FetchResponse { error_code, ..Default::default() };
    }
    drop_repeats(&mut request);
    let mut reads = poll(call, &request).await.into_iter();
    let is_committed_only = request.isolation_level == READ_COMMITTED;
    let responses = request.topics.into_iter().map(|topic| FetchableTopicResponse {
        partitions: (topic.partitions.iter().zip(&mut reads))
            .map(|(wanted, read)| partition_data(wanted.partition, read, is_committed_only))
            .collect(),
        topic: topic.topic,
        topic_id: topic.topic_id,
        ..Default::default()
    });
    FetchResponse { responses: responses.collect(), ..Default::default() }
}

/// As in Kafka, a partition that is named twice is answered once, for its last mention.
fn drop_repeats(request: &mut FetchRequest) {
    let mut seen = BTreeMap::<_, BTreeSet<_>>::new();
    for topic in request.topics.iter_mut().rev() {
        let seen = seen.entry((&topic.topic, topic.topic_id)).or_default();
        topic.partitions.reverse();
        topic.partitions.retain(|it| seen.insert(it.partition));
        topic.partitions.reverse();
    }
}

/// Waits until there is enough to read, a partition fails, or the time is up.
async fn poll(call: Call<'_>, request: &FetchRequest) -> Vec<Result<Read, Refusal>> {
    let settings = &call.server.settings;
    let max_wait = Duration::from_millis(request.max_wait_ms.max(0) as u64);
    let deadline = Instant::now() + max_wait.min(settings.max_idle());
    let max_bytes = size(request.max_bytes).min(settings.max_fetch_bytes);
    let min_bytes = size(request.min_bytes).min(max_bytes);
    let mut wanted = locate(call, request);
    let waiter = call.server.fetches.add(wanted.iter().flatten().map(|it| it.log.id).collect());
    loop {
        let seen = extents(&wanted);
        let has_records = wanted.iter().flatten().any(|it| it.offset < it.log.bounds.end);
        let is_slow = has_records && call.server.store.is_on_disk();
        let version = call.version;
        let room =
            MAX_UNSENT_BYTES.saturating_sub(call.server.unsent_bytes.load(Ordering::Relaxed));
        let read = move |store: &Store| read_all(store, wanted, max_bytes.min(room), version);
        let (reads, is_full) = call.server.unblock(is_slow, read).await;
        let failures = || reads.iter().filter_map(|read| read.as_ref().err());
        failures().for_each(|refusal| warn_of_storage(&call.server.events, refusal));
        let total: usize = reads.iter().flatten().map(|read| read.bytes.len()).sum();
        if total >= min_bytes || is_full || reads.is_empty() || failures().next().is_some() {
            return reads;
        }
        wanted = loop {
            if timeout_at(deadline, waiter.woken()).await.is_err() {
                return reads;
            }
            let wanted = locate(call, request);
            if extents(&wanted) != seen {
                break wanted;
            }
        };
    }
}

fn locate(call: Call, request: &FetchRequest) -> Vec<Result<Wanted, Refusal>> {
    let partitions = request.topics.iter().flat_map(|topic| {
        let named = TopicRef::new(call.version >= FIRST_BY_ID, &topic.topic, topic.topic_id);
        topic.partitions.iter().map(move |partition| {
            let log = call.log(named, partition.partition, partition.current_leader_epoch)?;
            let max_bytes = size(partition.partition_max_bytes);
            Ok(Wanted { log, offset: partition.fetch_offset, max_bytes })
        })
    });
    partitions.collect()
}

/// Differs once any of the partitions has changed.
fn extents(wanted: &[Result<Wanted, Refusal>]) -> Vec<Option<Bounds>> {
    wanted.iter().map(|it| it.as_ref().ok().map(|it| it.log.bounds)).collect()
}

/// Also tells whether a limit kept records out, in which case there is no point in waiting.
fn read_all(
    store: &Store,
    wanted: Vec<Result<Wanted, Refusal>>,
    max_bytes: usize,
    version: i16,
) -> (Vec<Result<Read, Refusal>>, bool) {
    let (mut total, mut is_full) = (0, false);
    let read = |wanted: Result<Wanted, Refusal>| {
        let Wanted { log, offset, max_bytes: own_max } = wanted?;
        if offset == log.bounds.end {
            return Ok(Read { bytes: Vec::new(), bounds: log.bounds });
        }
        if log.is_internal {
            return Err(refuse(ErrorCode::OFFSET_OUT_OF_RANGE, "the offsets topic is empty"));
        }
        // The first batch goes out whatever its size, or its reader would be stuck for good.
        let room = own_max.min(max_bytes.saturating_sub(total));
        let fetched = store.read(log.id, offset, room, total == 0)?;
        if fetched.has_zstd && version < FIRST_WITH_ZSTD {
            return Err(refuse(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE, "the client lacks zstd"));
        }
        total += fetched.bytes.len();
        is_full |= fetched.has_more;
        Ok(Read { bytes: fetched.bytes, bounds: fetched.bounds })
    };
    let reads = wanted.into_iter().map(read).collect();
    (reads, is_full)
}

fn partition_data(
    partition_index: i32,
    read: Result<Read, Refusal>,
    is_committed_only: bool,
) -> PartitionData {
    let blank = PartitionData { partition_index, ..Default::default() };
    match read {
        Ok(Read { bytes, bounds }) => PartitionData {
            high_watermark: bounds.end,
            last_stable_offset: bounds.end,
            log_start_offset: bounds.start,
            aborted_transactions: is_committed_only.then(Vec::new),
            records: Some(bytes),
            ..blank
        },
        Err(refusal) => PartitionData {
            error_code: refusal.code,
            high_watermark: NONE.into(),
            // Kafka has an empty list here only for a partition that does not exist.
            aborted_transactions: NO_SUCH_PARTITION.contains(&refusal.code).then(Vec::new),
            // Not null, which some clients cannot read.
            records: Some(Vec::new()),
            ..blank
        },
    }
}

fn size(bytes: i32) -> usize {
    bytes.try_into().unwrap_or(0)
}
