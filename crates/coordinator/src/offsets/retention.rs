//! The periodic check that expires offsets, and deletes groups that have nothing left.

use groupscope_events::Millis;
use groupscope_sorted::SortedSet;
use groupscope_wire::ErrorCode;

use crate::Record;
use crate::context::Context;
use crate::record::{Entry, StoredOffset};
use crate::shard::{Group, Shard};
use crate::writes::Sequel;

/// From when the age of a group's offsets counts.
pub(crate) enum Retention {
    KeepAll,
    SinceEmpty {
        empty_ms: Millis,
    },
    /// The offsets of topics in use never expire.
    SinceCommit {
        in_use: SortedSet<String>,
    },
}

pub(crate) fn check_retention(cx: &mut Context, shard: &mut Shard) {
    // A commit that is still being stored may renew what looks expired.
    let mut busy_ids = SortedSet::new();
    busy_ids.extend(cx.writes.of_partition(shard.partition).map(|(_, id)| id.to_owned()));
    let mut dead_ids = Vec::new();
    for (id, group) in shard.groups.iter_mut().filter(|(id, _)| !busy_ids.contains(*id)) {
        let mut tombstones = expire_offsets(cx, group);
        if group.classic.is_empty() && group.offsets.is_empty() {
            tombstones.push(Record(Entry::Group { group_id: id.clone(), value: None }));
            dead_ids.push(id.clone());
        }
        if !tombstones.is_empty() {
            cx.write(group.classic.key(), tombstones, Sequel::Nothing);
        }
    }
    for id in dead_ids {
        shard.delete(cx, &id, ErrorCode::COORDINATOR_NOT_AVAILABLE);
    }
    shard.schedule_retention_check(cx);
}

fn expire_offsets(cx: &Context, group: &mut Group) -> Vec<Record> {
    let retention = group.classic.retention();
    let retention_ms = cx.config.retention_minutes * 60_000;
    let mut tombstones = Vec::new();
    group.offsets.by_topic.retain(|topic, partitions| {
        partitions.retain(|&partition, offset| {
            let expiry_ms = retention.expiry_ms(topic, offset, retention_ms);
            let is_kept = expiry_ms.is_none_or(|expiry_ms| cx.now_ms < expiry_ms);
            if !is_kept {
                let (group_id, topic) = (group.classic.key().id.clone(), topic.clone());
                tombstones.push(Record(Entry::Offset { group_id, topic, partition, value: None }));
            }
            is_kept
        });
        !partitions.is_empty()
    });
    tombstones
}

impl Retention {
    fn expiry_ms(
        &self,
        topic: &str,
        offset: &StoredOffset,
        retention_ms: Millis,
    ) -> Option<Millis> {
        let since_ms = match self {
            Self::SinceEmpty { empty_ms } => *empty_ms,
            Self::SinceCommit { in_use } if !in_use.contains(topic) => offset.committed_ms,
            _ => return None,
        };
        Some(offset.expires_ms.unwrap_or(since_ms.saturating_add(retention_ms)))
    }
}
