//! The periodic check that expires offsets, and deletes groups that have nothing left.

use groupscope_events::Millis;
use groupscope_sorted::SortedSet;
use groupscope_wire::ErrorCode;

use crate::Record;
use crate::context::Context;
use crate::record::StoredOffset;
use crate::shard::{Group, Shard};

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
    let mut dead_ids = Vec::new();
    for (id, group) in shard.groups.iter_mut() {
        // A commit that is still being stored may renew what looks expired.
        if cx.writes.of_group(id).next().is_some() {
            continue;
        }
        let mut tombstones = expire_offsets(cx, group);
        if group.membership.is_empty() && group.offsets.is_empty() {
            tombstones.append(&mut group.membership.tombstones());
            dead_ids.push(id.clone());
        }
        cx.write_unawaited(group.membership.key(), tombstones);
    }
    for id in dead_ids {
        shard.delete(cx, &id, ErrorCode::COORDINATOR_NOT_AVAILABLE);
    }
    shard.schedule_retention_check(cx);
}

fn expire_offsets(cx: &Context, group: &mut Group) -> Vec<Record> {
    let retention = group.membership.retention();
    let retention_ms = cx.config.retention_minutes * 60_000;
    group.offsets.remove_where(&group.membership.key().id, &|topic, offset| {
        retention.expiry_ms(topic, offset, retention_ms).is_some_and(|at_ms| at_ms <= cx.now_ms)
    })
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
