//! OffsetFetch.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchResponse,
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponseTopic,
};

use super::Offsets;
use crate::context::{Caller, Context};
use crate::record::StoredOffset;
use crate::shape::TOPIC_IDS_SINCE;
use crate::shard::Shards;
use crate::{Cluster, WriteId};

const GROUP_ERROR_SINCE: i16 = 2;
const BATCHES_SINCE: i16 = 8;

/// Fetches with `require_stable` that wait for writes which were under way when they came.
#[derive(Debug, Clone, Default)]
pub(crate) struct StableFetches(Vec<Fetch>);

#[derive(Debug, Clone)]
struct Fetch {
    caller: Caller,
    groups: Vec<OffsetFetchRequestGroup>,
    awaited: Vec<WriteId>,
}

pub(crate) fn fetch(
    cx: &mut Context,
    shards: &Shards,
    waiting: &mut StableFetches,
    caller: Caller,
    request: OffsetFetchRequest,
) {
    let OffsetFetchRequest { group_id, topics, groups, require_stable, .. } = request;
    let groups = match caller.version {
        BATCHES_SINCE.. => groups,
        _ => vec![OffsetFetchRequestGroup { group_id, topics, ..Default::default() }],
    };
    let last_write = |group: &OffsetFetchRequestGroup| {
        let partition = cx.cluster.offsets_partition(&group.group_id);
        cx.writes.of_partition(partition).next_back().map(|(id, _)| id)
    };
    let awaited = groups.iter().filter(|_| require_stable).filter_map(last_write).collect();
    let fetch = Fetch { caller, groups, awaited };
    if fetch.awaited.is_empty() {
        fetch.answer(cx, shards);
    } else {
        waiting.0.push(fetch);
    }
}

impl StableFetches {
    pub(crate) fn answer_ready(&mut self, cx: &mut Context, shards: &Shards) {
        for fetch in std::mem::take(&mut self.0) {
            if fetch.awaited.iter().any(|&id| cx.writes.contains(id)) {
                self.0.push(fetch);
            } else {
                fetch.answer(cx, shards);
            }
        }
    }
}

impl Fetch {
    fn answer(self, cx: &mut Context, shards: &Shards) {
        let version = self.caller.version;
        let groups = self.groups.into_iter().map(|g| read_group(cx.cluster, shards, g, version));
        let mut reply = OffsetFetchResponse { groups: groups.collect(), ..Default::default() };
        if let Some(only) = reply.groups.pop_if(|_| version < BATCHES_SINCE) {
            (reply.topics, reply.error_code) = (only.topics, only.error_code);
        }
        cx.reply(self.caller, reply.into());
    }
}

fn read_group(
    cluster: &Cluster,
    shards: &Shards,
    request: OffsetFetchRequestGroup,
    version: i16,
) -> OffsetFetchResponseGroup {
    let mut reply = OffsetFetchResponseGroup { group_id: request.group_id, ..Default::default() };
    let none = Offsets::default();
    let group = shards.find(cluster, &reply.group_id);
    match (group.map(|group| group.map_or(&none, |group| &group.offsets)), request.topics) {
        (Ok(offsets), None) => reply.topics = read_all(cluster, offsets, version),
        (Ok(offsets), Some(topics)) => {
            reply.topics = read_listed(cluster, offsets, topics, version);
        }
        (Err(error), _) if version >= GROUP_ERROR_SINCE => reply.error_code = error,
        (Err(error), topics) => {
            let topics = topics.into_iter().flatten();
            reply.topics = topics.map(|topic| read_topic(topic, Err(error))).collect();
        }
    }
    reply
}

fn read_all(cluster: &Cluster, offsets: &Offsets, version: i16) -> Vec<OffsetFetchResponseTopic> {
    let topics = offsets.by_topic.iter().filter_map(|(name, partitions)| {
        let topic_id = match version {
            TOPIC_IDS_SINCE.. => cluster.topic(name)?.id,
            _ => Default::default(),
        };
        let partitions = partitions.iter().map(|(&index, offset)| entry(index, Ok(Some(offset))));
        let partitions = partitions.collect();
        Some(OffsetFetchResponseTopic {
            name: name.clone(),
            topic_id,
            partitions,
            ..Default::default()
        })
    });
    topics.collect()
}

/// Topics with an unknown id come last, as in Kafka.
fn read_listed(
    cluster: &Cluster,
    offsets: &Offsets,
    topics: Vec<OffsetFetchRequestTopic>,
    version: i16,
) -> Vec<OffsetFetchResponseTopic> {
    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for mut topic in topics {
        if version >= TOPIC_IDS_SINCE {
            let Some(name) = cluster.topic_name(topic.topic_id) else {
                unknown.push(read_topic(topic, Err(ErrorCode::UNKNOWN_TOPIC_ID)));
                continue;
            };
            topic.name = name.to_owned();
        }
        known.push(read_topic(topic, Ok(offsets)));
    }
    known.append(&mut unknown);
    known
}

fn read_topic(
    topic: OffsetFetchRequestTopic,
    offsets: Result<&Offsets, ErrorCode>,
) -> OffsetFetchResponseTopic {
    let OffsetFetchRequestTopic { name, topic_id, partition_indexes, .. } = topic;
    let read = |index| entry(index, offsets.map(|offsets| offsets.get(&name, index)));
    let partitions = partition_indexes.into_iter().map(read).collect();
    OffsetFetchResponseTopic { name, topic_id, partitions, ..Default::default() }
}

fn entry(
    partition_index: i32,
    found: Result<Option<&StoredOffset>, ErrorCode>,
) -> OffsetFetchResponsePartition {
    let stored = found.unwrap_or(None);
    OffsetFetchResponsePartition {
        partition_index,
        committed_offset: stored.map_or(-1, |stored| stored.offset),
        committed_leader_epoch: stored.map_or(-1, |stored| stored.leader_epoch),
        metadata: Some(stored.map(|stored| stored.metadata.clone()).unwrap_or_default()),
        error_code: found.err().unwrap_or_default(),
        ..Default::default()
    }
}
