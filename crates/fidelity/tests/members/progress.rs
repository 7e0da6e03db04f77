//! How far a consumer has got, going by its timeline.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_wire::{ApiKey, Request, RequestFrame};

use crate::offsets::topic_name;
use crate::timeline::{Callback, Entry, since};

/// It has taken on its last assignment, and sent nothing but good heartbeats for a while since.
pub(crate) fn is_at_rest(entries: &[Entry]) -> bool {
    let is_assigned = |it: &&Entry| matches!(it, Entry::Callback(Callback::Assigned, _));
    let syncs = successes(entries, ApiKey::SYNC_GROUP);
    let calm = since(entries, |entry| match entry {
        Entry::Exchange(it) => it.reply.error().is_error() || it.reply.api() == ApiKey::JOIN_GROUP,
        other => matches!(other, Entry::Callback(..)),
    });
    entries.iter().filter(is_assigned).count() == syncs
        && !owned(entries).is_empty()
        && successes(calm, ApiKey::HEARTBEAT) >= 2
}

pub(crate) fn owned(entries: &[Entry]) -> BTreeSet<String> {
    entries.iter().fold(BTreeSet::new(), |owned, entry| match entry {
        Entry::Callback(Callback::Assigned, partitions) => &owned | partitions,
        Entry::Callback(_, partitions) => &owned - partitions,
        _ => owned,
    })
}

pub(crate) fn has_read(entries: &[Entry], last: i64) -> bool {
    let read = entries.iter().filter_map(|entry| match entry {
        Entry::Read { partition, offset } if *offset == last => Some(partition.clone()),
        _ => None,
    });
    owned(entries).is_subset(&read.collect())
}

/// A simulated member fetches nothing. It is at the end of a partition once it has a position.
pub(crate) fn knows_where_to_read(entries: &[Entry]) -> bool {
    let gains =
        |it: &Entry| matches!(it, Entry::Callback(Callback::Assigned, new) if !new.is_empty());
    since(entries, gains).iter().any(|it| it.is_success(ApiKey::OFFSET_FETCH))
}

pub(crate) fn has_committed(entries: &[Entry], end: i64) -> bool {
    let stored = committed(entries);
    owned(entries).iter().all(|partition| stored.get(partition).is_some_and(|it| it.0 == end))
}

/// The offset and leader epoch that the consumer has stored for each partition.
pub(crate) fn committed(entries: &[Entry]) -> BTreeMap<String, (i64, i32)> {
    let mut stored = BTreeMap::new();
    for entry in entries.iter().filter(|it| it.is_success(ApiKey::OFFSET_COMMIT)) {
        let request = RequestFrame::decode_lenient(&entry.exchange().unwrap().request).unwrap();
        let Request::OffsetCommit(commit) = request.body else { unreachable!() };
        for topic in commit.topics {
            let name = topic_name(entries, &topic.name, topic.topic_id);
            stored.extend(topic.partitions.iter().map(|it| {
                let position = (it.committed_offset, it.committed_leader_epoch);
                (format!("{name}:{}", it.partition_index), position)
            }));
        }
    }
    stored
}

pub(crate) fn successes(entries: &[Entry], api: ApiKey) -> usize {
    entries.iter().filter(|it| it.is_success(api)).count()
}
