//! OffsetCommit.

use std::sync::Arc;

use groupscope_events::Millis;
use groupscope_wire::messages::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
    OffsetCommitResponse, OffsetCommitResponsePartition, OffsetCommitResponseTopic,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::outcomes::Outcomes;
use crate::batch::record_bytes;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::record::{Entry, StoredOffset};
use crate::shape::TOPIC_IDS_SINCE;
use crate::shard::{GroupKey, Shards};
use crate::writes::Sequel;
use crate::{Cluster, Record};

const NOT_FOUND_SINCE: i16 = 9;
/// In `retention_time_ms` and `commit_timestamp`: the broker decides.
const UNSET: i64 = -1;
/// A request may name a million partitions, of which only a batch becomes records.
const MAX_RESERVED_RECORDS: usize = 1024;

/// A commit whose reply waits for its records to be stored.
#[derive(Debug, Clone)]
pub(crate) struct PendingCommit {
    caller: Caller,
    outcomes: Outcomes,
    records: Vec<Record>,
    records_bytes: u64,
    /// The group did not exist before.
    is_first: bool,
}

pub(crate) fn commit(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    mut request: OffsetCommitRequest,
) {
    let mut commit = PendingCommit {
        caller,
        outcomes: Outcomes::default(),
        records: Vec::new(),
        records_bytes: 0,
        is_first: matches!(shards.find(cx.cluster, &request.group_id), Ok(None)),
    };
    let group_id = Arc::from(request.group_id.as_str());
    for mut topic in std::mem::take(&mut request.topics) {
        commit.set_aside_unknown(cx.cluster, &mut topic);
        commit.add(cx, &group_id, request.retention_time_ms, topic);
    }
    if commit.outcomes.known.is_empty() {
        return commit.answer(cx, Ok(()));
    }
    match admit(cx, shards, &request, caller.version, &commit.records) {
        Ok(key) if !commit.records.is_empty() => {
            cx.write(&key, commit.records.clone(), Sequel::Commit(commit));
        }
        Ok(key) => {
            if let (true, Ok(shard)) = (commit.is_first, shards.active_mut(key.partition)) {
                shard.unwritten_ids.insert(key.id);
            }
            commit.answer(cx, Ok(()));
        }
        Err(error) => commit.answer(cx, Err(error)),
    }
}

fn admit(
    cx: &mut Context,
    shards: &mut Shards,
    request: &OffsetCommitRequest,
    version: i16,
    records: &[Record],
) -> Result<GroupKey, ErrorCode> {
    let shard = shards.active_mut(cx.cluster.offsets_partition(&request.group_id))?;
    let generation = request.generation_id_or_member_epoch;
    if generation >= 0 && !shard.groups.contains_key(&request.group_id) {
        return Err(match version {
            NOT_FOUND_SINCE.. => ErrorCode::GROUP_ID_NOT_FOUND,
            _ => ErrorCode::ILLEGAL_GENERATION,
        });
    }
    let group = &mut shard.get_or_create(cx, &request.group_id).membership;
    match group {
        Membership::Classic(group) => {
            let instance_id = request.group_instance_id.as_deref();
            group.admit_commit(cx, &request.member_id, instance_id, generation)?;
        }
        Membership::Consumer(group) => {
            crate::consumer::admit_commit(group, request, version, records)?
        }
    }
    Ok(group.key().clone())
}

impl PendingCommit {
    pub(crate) fn finish(
        mut self,
        cx: &mut Context,
        shards: &mut Shards,
        key: &GroupKey,
        outcome: Result<(), ErrorCode>,
    ) {
        match (outcome, shards.active_mut(key.partition)) {
            (Ok(()), Ok(shard)) => {
                let offsets = &mut shard.get_or_create(cx, &key.id).offsets;
                offsets.store(cx.cluster, std::mem::take(&mut self.records));
            }
            (Err(error), Ok(shard)) if self.is_first => shard.undo_creation(cx, &key.id, error),
            _ => {}
        }
        self.answer(cx, outcome);
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.records
    }

    /// Gives the topic its name, and leaves it only the partitions that exist.
    fn set_aside_unknown(&mut self, cluster: &Cluster, topic: &mut OffsetCommitRequestTopic) {
        let mut error = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;
        if self.caller.version >= TOPIC_IDS_SINCE {
            let name = cluster.topic_name(topic.topic_id);
            topic.name = name.unwrap_or_default().to_owned();
            error = name.map_or(ErrorCode::UNKNOWN_TOPIC_ID, |_| error);
        }
        let existing = 0..cluster.topic(&topic.name).map_or(0, |topic| topic.partitions);
        let unknown = topic.partitions.extract_if(.., |p| !existing.contains(&p.partition_index));
        let codes: Vec<_> = unknown.map(|partition| (partition.partition_index, error)).collect();
        if !codes.is_empty() {
            self.outcomes.unknown.push(((topic.name.clone(), topic.topic_id), codes));
        }
    }

    fn add(
        &mut self,
        cx: &Context,
        group_id: &Arc<str>,
        retention_ms: i64,
        topic: OffsetCommitRequestTopic,
    ) {
        let topic_id = cx.cluster.topic(&topic.name).map(|topic| topic.id);
        let mut codes = Vec::with_capacity(topic.partitions.len());
        let names = (Arc::clone(group_id), Arc::<str>::from(topic.name.as_str()));
        self.records.reserve(topic.partitions.len().min(MAX_RESERVED_RECORDS));
        for committed in topic.partitions {
            let partition = committed.partition_index;
            let offset = stored_offset(cx.now_ms, retention_ms, topic_id, committed);
            // The setting says bytes, but Kafka counts Java's characters.
            if offset.metadata.encode_utf16().count() as u64 > cx.config.max_offset_metadata_len {
                codes.push((partition, ErrorCode::OFFSET_METADATA_TOO_LARGE));
                continue;
            }
            codes.push((partition, ErrorCode::NONE));
            // The write is bound to fail by now.
            if self.records_bytes > cx.config.max_batch_bytes {
                continue;
            }
            let (group_id, topic) = names.clone();
            let record = Record(Entry::Offset { group_id, topic, partition, value: Some(offset) });
            self.records_bytes += record_bytes(self.records.len(), &record) as u64;
            self.records.push(record);
        }
        if !codes.is_empty() {
            self.outcomes.known.push(((topic.name, topic.topic_id), codes));
        }
    }

    /// An error of the group's replaces the code of every partition that exists.
    fn answer(mut self, cx: &mut Context, outcome: Result<(), ErrorCode>) {
        if let Err(error) = outcome {
            let codes = self.outcomes.known.iter_mut().flat_map(|(_, codes)| codes);
            codes.for_each(|code| code.1 = error);
        }
        let partition = |(partition_index, error_code)| OffsetCommitResponsePartition {
            partition_index,
            error_code,
            ..Default::default()
        };
        let topics = self.outcomes.merged().into_iter().map(|((name, topic_id), codes)| {
            let partitions = codes.into_iter().map(partition).collect();
            OffsetCommitResponseTopic { name, topic_id, partitions, ..Default::default() }
        });
        let topics = topics.collect();
        cx.reply(self.caller, OffsetCommitResponse { topics, ..Default::default() }.into());
    }
}

fn stored_offset(
    now_ms: Millis,
    retention_ms: i64,
    topic_id: Option<Uuid>,
    committed: OffsetCommitRequestPartition,
) -> StoredOffset {
    StoredOffset {
        offset: committed.committed_offset,
        leader_epoch: committed.committed_leader_epoch,
        metadata: committed.committed_metadata.unwrap_or_default(),
        committed_ms: committed.commit_timestamp.try_into().unwrap_or(now_ms),
        expires_ms: (retention_ms != UNSET).then(|| now_ms.saturating_add_signed(retention_ms)),
        topic_id: topic_id.map(|id| id.0),
    }
}
