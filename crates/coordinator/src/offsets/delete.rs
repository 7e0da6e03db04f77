//! OffsetDelete.

use groupscope_sorted::SortedSet;
use groupscope_wire::messages::{
    OffsetDeleteRequest, OffsetDeleteRequestTopic, OffsetDeleteResponse,
    OffsetDeleteResponsePartition, OffsetDeleteResponseTopic,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::outcomes::Outcomes;
use crate::context::{Caller, Context};
use crate::shard::{Group, GroupKey, Shards};
use crate::writes::Sequel;
use crate::{Cluster, Record};

/// A deletion whose reply waits for its tombstones to be stored. The offsets show until then.
#[derive(Debug, Clone)]
pub(crate) struct PendingDelete {
    caller: Caller,
    outcomes: Outcomes,
    tombstones: Vec<Record>,
}

pub(crate) fn delete(
    cx: &mut Context,
    shards: &Shards,
    caller: Caller,
    request: &OffsetDeleteRequest,
) {
    let mut delete =
        PendingDelete { caller, outcomes: Outcomes::default(), tombstones: Vec::new() };
    let group = match admit(shards, cx.cluster, &request.group_id) {
        Ok(group) => group,
        Err(error) => return delete.answer(cx, Err(error)),
    };
    let mut chosen = SortedSet::new();
    for topic in &request.topics {
        delete.add(cx.cluster, group, topic, &mut chosen);
    }
    let is_chosen = |topic: &str, partition| chosen.contains(&(topic, partition));
    delete.tombstones = group.offsets.tombstones(cx, &request.group_id, &is_chosen);
    if delete.tombstones.is_empty() {
        delete.answer(cx, Ok(()));
    } else {
        cx.write(group.membership.key(), delete.tombstones.clone(), Sequel::OffsetsDeleted(delete));
    }
}

fn admit<'a>(shards: &'a Shards, cluster: &Cluster, id: &str) -> Result<&'a Group, ErrorCode> {
    shards.check_running()?;
    if id.is_empty() {
        return Err(ErrorCode::INVALID_GROUP_ID);
    }
    let group = shards.find(cluster, id)?.ok_or(ErrorCode::GROUP_ID_NOT_FOUND)?;
    // Only a consumer's metadata says which topics it reads.
    if group.membership.classic().is_some_and(|it| !it.is_empty() && !it.is_of_consumers()) {
        return Err(ErrorCode::NON_EMPTY_GROUP);
    }
    Ok(group)
}

impl PendingDelete {
    pub(crate) fn finish(
        mut self,
        cx: &mut Context,
        shards: &mut Shards,
        key: &GroupKey,
        outcome: Result<(), ErrorCode>,
    ) {
        if let (Ok(()), Ok(shard)) = (outcome, shards.active_mut(key.partition)) {
            self.tombstones.drain(..).for_each(|record| shard.replay(record, cx.now_ms));
        }
        self.answer(cx, outcome);
    }

    fn add<'a>(
        &mut self,
        cluster: &Cluster,
        group: &Group,
        topic: &'a OffsetDeleteRequestTopic,
        chosen: &mut SortedSet<(&'a str, i32)>,
    ) {
        let name = topic.name.as_str();
        let existing = cluster.topic(name).map(|topic| 0..topic.partitions);
        let is_in_use = group.membership.may_read(name);
        let (mut unknown, mut known) = (Vec::new(), Vec::new());
        for index in topic.partitions.iter().map(|partition| partition.partition_index) {
            if !existing.as_ref().is_some_and(|existing| existing.contains(&index)) {
                unknown.push((index, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
            } else if is_in_use {
                known.push((index, ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC));
            } else {
                known.push((index, ErrorCode::NONE));
                chosen.insert((name, index));
            }
        }
        if existing.is_none() || !unknown.is_empty() {
            self.outcomes.unknown.push(((name.to_owned(), Uuid::default()), unknown));
        }
        if !known.is_empty() {
            self.outcomes.known.push(((name.to_owned(), Uuid::default()), known));
        }
    }

    fn answer(self, cx: &mut Context, outcome: Result<(), ErrorCode>) {
        let mut reply = OffsetDeleteResponse::default();
        let partition = |(partition_index, error_code)| OffsetDeleteResponsePartition {
            partition_index,
            error_code,
            ..Default::default()
        };
        match outcome {
            Ok(()) => {
                for ((name, _), codes) in self.outcomes.merged() {
                    let partitions = codes.into_iter().map(partition).collect();
                    let blank = OffsetDeleteResponseTopic::default();
                    reply.topics.push(OffsetDeleteResponseTopic { name, partitions, ..blank });
                }
            }
            Err(error) => reply.error_code = error,
        }
        cx.reply(self.caller, reply.into());
    }
}
