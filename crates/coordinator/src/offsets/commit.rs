//! OffsetCommit.

use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_wire::messages::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
    OffsetCommitResponse, OffsetCommitResponsePartition, OffsetCommitResponseTopic,
};
use groupscope_wire::{ErrorCode, Uuid};

use crate::context::{Caller, Context};
use crate::record::{Entry, StoredOffset};
use crate::shape::TOPIC_IDS_SINCE;
use crate::shard::{GroupKey, Shards};
use crate::writes::Sequel;
use crate::{Cluster, Record};

const NOT_FOUND_SINCE: i16 = 9;
/// In `retention_time_ms` and `commit_timestamp`: the broker decides.
const UNSET: i64 = -1;

/// A commit whose reply waits for its records to be stored.
#[derive(Debug, Clone)]
pub(crate) struct PendingCommit {
    caller: Caller,
    /// Partitions that the cluster does not have. They never reach the group, and lead the reply.
    unknown: Vec<Outcome>,
    known: Vec<Outcome>,
    records: Vec<Record>,
}

/// A topic's name and id, with an error code for some of its partitions.
type Outcome = ((String, Uuid), Vec<(i32, ErrorCode)>);

pub(crate) fn commit(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    mut request: OffsetCommitRequest,
) {
    let mut commit =
        PendingCommit { caller, unknown: Vec::new(), known: Vec::new(), records: Vec::new() };
    for mut topic in std::mem::take(&mut request.topics) {
        commit.set_aside_unknown(cx.cluster, &mut topic);
        commit.add(cx, &request, topic);
    }
    if commit.known.is_empty() {
        return commit.answer(cx, Ok(()));
    }
    match admit(cx, shards, &request, caller.version) {
        Ok(key) if !commit.records.is_empty() => {
            cx.write(&key, commit.records.clone(), Sequel::Commit(commit));
        }
        outcome => commit.answer(cx, outcome.map(drop)),
    }
}

fn admit(
    cx: &mut Context,
    shards: &mut Shards,
    request: &OffsetCommitRequest,
    version: i16,
) -> Result<GroupKey, ErrorCode> {
    let shard = shards.active_mut(cx.cluster.offsets_partition(&request.group_id))?;
    let generation = request.generation_id_or_member_epoch;
    if generation >= 0 && !shard.groups.contains_key(&request.group_id) {
        return Err(match version {
            NOT_FOUND_SINCE.. => ErrorCode::GROUP_ID_NOT_FOUND,
            _ => ErrorCode::ILLEGAL_GENERATION,
        });
    }
    let group = &mut shard.get_or_create(cx, &request.group_id).classic;
    group.admit_commit(cx, &request.member_id, request.group_instance_id.as_deref(), generation)?;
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
        if let (Ok(()), Ok(shard)) = (outcome, shards.active_mut(key.partition)) {
            shard.get_or_create(cx, &key.id);
            self.records.drain(..).for_each(|record| shard.replay(record, cx.now_ms));
        }
        self.answer(cx, outcome);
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
            self.unknown.push(((topic.name.clone(), topic.topic_id), codes));
        }
    }

    fn add(
        &mut self,
        cx: &Context,
        request: &OffsetCommitRequest,
        topic: OffsetCommitRequestTopic,
    ) {
        let mut codes = Vec::new();
        for committed in topic.partitions {
            let partition = committed.partition_index;
            let offset = stored_offset(cx.now_ms, request.retention_time_ms, committed);
            // The setting says bytes, but Kafka counts Java's characters.
            if offset.metadata.encode_utf16().count() as u64 > cx.config.max_offset_metadata_len {
                codes.push((partition, ErrorCode::OFFSET_METADATA_TOO_LARGE));
                continue;
            }
            codes.push((partition, ErrorCode::NONE));
            let (group_id, topic) = (request.group_id.clone(), topic.name.clone());
            let entry = Entry::Offset { group_id, topic, partition, value: Some(offset) };
            self.records.push(Record(entry));
        }
        if !codes.is_empty() {
            self.known.push(((topic.name, topic.topic_id), codes));
        }
    }

    /// An error of the group's replaces the code of every partition that exists.
    fn answer(mut self, cx: &mut Context, outcome: Result<(), ErrorCode>) {
        if let Err(error) = outcome {
            self.known.iter_mut().flat_map(|(_, codes)| codes).for_each(|code| code.1 = error);
        }
        let mut topics: Vec<OffsetCommitResponseTopic> = Vec::new();
        let mut places = SortedMap::new();
        for (topic, codes) in self.unknown.into_iter().chain(self.known) {
            let place = *places.entry(topic).or_insert_with_key(|(name, id)| {
                let blank = OffsetCommitResponseTopic::default();
                topics.push(OffsetCommitResponseTopic {
                    name: name.clone(),
                    topic_id: *id,
                    ..blank
                });
                topics.len() - 1
            });
            topics[place].partitions.extend(codes.into_iter().map(
                |(partition_index, error_code)| OffsetCommitResponsePartition {
                    partition_index,
                    error_code,
                    ..Default::default()
                },
            ));
        }
        cx.reply(self.caller, OffsetCommitResponse { topics, ..Default::default() }.into());
    }
}

fn stored_offset(
    now_ms: Millis,
    retention_ms: i64,
    committed: OffsetCommitRequestPartition,
) -> StoredOffset {
    StoredOffset {
        offset: committed.committed_offset,
        leader_epoch: committed.committed_leader_epoch,
        metadata: committed.committed_metadata.unwrap_or_default(),
        committed_ms: committed.commit_timestamp.try_into().unwrap_or(now_ms),
        expires_ms: (retention_ms != UNSET).then(|| now_ms.saturating_add_signed(retention_ms)),
    }
}
