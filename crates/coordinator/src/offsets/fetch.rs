//! OffsetFetch.

use groupscope_sorted::SortedSet;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchResponse,
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponseTopic,
};

use super::Offsets;
use crate::context::{Caller, Context};
use crate::limits::Room;
use crate::membership::Membership;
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
    let require_stable = request.require_stable;
    let groups = groups_of(request, caller.version);
    let mut seen = SortedSet::new();
    let partitions = groups.iter().map(|group| cx.cluster.offsets_partition(&group.group_id));
    let partitions = partitions.filter(|&partition| require_stable && seen.insert(partition));
    let awaited = partitions.filter_map(|it| cx.writes.of_partition(it).next_back()).collect();
    let fetch = Fetch { caller, groups, awaited };
    if fetch.awaited.is_empty() {
        fetch.answer(cx, shards);
    } else {
        waiting.0.push(fetch);
    }
}

pub(crate) fn fetch_refusal(
    request: OffsetFetchRequest,
    version: i16,
    error: ErrorCode,
) -> OffsetFetchResponse {
    let groups = groups_of(request, version).into_iter();
    reply_of(groups.map(|group| refuse_group(group, version, error)).collect(), version)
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
        let mut reading = Reading { cluster: cx.cluster, version, room: Room::for_reply() };
        let groups = self.groups.into_iter().map(|group| reading.group(shards, group));
        cx.reply(self.caller, reply_of(groups.collect(), version).into());
    }
}

/// One reply while it is put together.
struct Reading<'a> {
    cluster: &'a Cluster,
    version: i16,
    room: Room,
}

impl Reading<'_> {
    fn group(
        &mut self,
        shards: &Shards,
        request: OffsetFetchRequestGroup,
    ) -> OffsetFetchResponseGroup {
        match self.topics(shards, &request) {
            Ok(topics) => OffsetFetchResponseGroup {
                group_id: request.group_id,
                topics,
                ..Default::default()
            },
            Err(error) => refuse_group(request, self.version, error),
        }
    }

    fn topics(
        &mut self,
        shards: &Shards,
        request: &OffsetFetchRequestGroup,
    ) -> Result<Vec<OffsetFetchResponseTopic>, ErrorCode> {
        let none = Offsets::default();
        let group = shards.find(self.cluster, &request.group_id)?;
        if let Some(Membership::Consumer(group)) = group.map(|group| &group.membership) {
            group.admit_fetch(request.member_id.as_deref(), request.member_epoch)?;
        }
        let offsets = group.map_or(&none, |group| &group.offsets);
        match &request.topics {
            Some(topics) => self.listed(offsets, topics),
            None => self.all(offsets),
        }
    }

    fn all(&mut self, offsets: &Offsets) -> Result<Vec<OffsetFetchResponseTopic>, ErrorCode> {
        let mut topics = Vec::new();
        for (name, partitions) in &offsets.by_topic {
            self.room.take(name.len())?;
            let topic = OffsetFetchRequestTopic {
                topic_id: self.cluster.topic(name).unwrap_or_default().id,
                partition_indexes: partitions.keys().copied().collect(),
                ..Default::default()
            };
            topics.push(self.topic(offsets, name, &topic)?);
        }
        Ok(topics)
    }

    /// Topics with an unknown id come last, as in Kafka.
    fn listed(
        &mut self,
        offsets: &Offsets,
        topics: &[OffsetFetchRequestTopic],
    ) -> Result<Vec<OffsetFetchResponseTopic>, ErrorCode> {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for topic in topics {
            let name = match self.version {
                TOPIC_IDS_SINCE.. => self.cluster.topic_name(topic.topic_id),
                _ => Some(topic.name.as_str()),
            };
            match name {
                Some(name) => known.push(self.topic(offsets, name, topic)?),
                None => unknown.push(refuse_topic(topic, ErrorCode::UNKNOWN_TOPIC_ID)),
            }
        }
        known.append(&mut unknown);
        Ok(known)
    }

    fn topic(
        &mut self,
        offsets: &Offsets,
        name: &str,
        topic: &OffsetFetchRequestTopic,
    ) -> Result<OffsetFetchResponseTopic, ErrorCode> {
        let mut partitions = Vec::new();
        for &index in &topic.partition_indexes {
            let offset = offsets.get(name, index);
            self.room.take(offset.map_or(0, |offset| offset.metadata.len()))?;
            partitions.push(entry(index, Ok(offset)));
        }
        let (name, topic_id) = (name.to_owned(), topic.topic_id);
        Ok(OffsetFetchResponseTopic { name, topic_id, partitions, ..Default::default() })
    }
}

fn groups_of(request: OffsetFetchRequest, version: i16) -> Vec<OffsetFetchRequestGroup> {
    let OffsetFetchRequest { group_id, topics, groups, .. } = request;
    match version {
        BATCHES_SINCE.. => groups,
        _ => vec![OffsetFetchRequestGroup { group_id, topics, ..Default::default() }],
    }
}

fn reply_of(groups: Vec<OffsetFetchResponseGroup>, version: i16) -> OffsetFetchResponse {
    let mut reply = OffsetFetchResponse { groups, ..Default::default() };
    if let Some(only) = reply.groups.pop_if(|_| version < BATCHES_SINCE) {
        (reply.topics, reply.error_code) = (only.topics, only.error_code);
    }
    reply
}

fn refuse_group(
    request: OffsetFetchRequestGroup,
    version: i16,
    error: ErrorCode,
) -> OffsetFetchResponseGroup {
    let mut reply = OffsetFetchResponseGroup { group_id: request.group_id, ..Default::default() };
    if version >= GROUP_ERROR_SINCE {
        reply.error_code = error;
    } else {
        let topics = request.topics.unwrap_or_default();
        reply.topics = topics.iter().map(|topic| refuse_topic(topic, error)).collect();
    }
    reply
}

fn refuse_topic(topic: &OffsetFetchRequestTopic, error: ErrorCode) -> OffsetFetchResponseTopic {
    OffsetFetchResponseTopic {
        name: topic.name.clone(),
        topic_id: topic.topic_id,
        partitions: topic.partition_indexes.iter().map(|&index| entry(index, Err(error))).collect(),
        ..Default::default()
    }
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
