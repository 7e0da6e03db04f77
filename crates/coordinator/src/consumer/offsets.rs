//! Who may commit, fetch and delete a KIP-848 group's offsets, and which of them expire.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::OffsetCommitRequest;

use super::ConsumerGroup;
use super::member::Member;
use crate::Record;
use crate::offsets::Retention;
use crate::record::Entry;

const MEMBER_EPOCHS_SINCE: i16 = 9;

impl ConsumerGroup {
    /// An older epoch passes for partitions that the member has held ever since (KIP-1251).
    /// A commit does not count as a heartbeat.
    pub(super) fn admit_commit(
        &self,
        request: &OffsetCommitRequest,
        version: i16,
        records: &[Record],
    ) -> Result<(), ErrorCode> {
        let epoch = request.generation_id_or_member_epoch;
        if epoch < 0 && self.is_empty() {
            return Ok(());
        }
        let member = self.members.get(&request.member_id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if member.profile.classic.is_none() && version < MEMBER_EPOCHS_SINCE {
            return Err(ErrorCode::UNSUPPORTED_VERSION);
        }
        let position = &member.position;
        let was_held_then = |record: &Record| {
            let Entry::Offset { partition, value: Some(offset), .. } = &record.0 else {
                return false;
            };
            let topic = offset.topic_id.unwrap_or_default();
            let since = position.assigned.epoch_of(&topic, *partition);
            since.or(position.revoking.epoch_of(&topic, *partition)).is_some_and(|it| it <= epoch)
        };
        if epoch == position.epoch || (epoch < position.epoch && records.iter().all(was_held_then))
        {
            return Ok(());
        }
        Err(wrong_epoch(member))
    }

    /// A fetch that names no member and no epoch is a tool's, and always passes.
    pub(crate) fn admit_fetch(&self, member_id: Option<&str>, epoch: i32) -> Result<(), ErrorCode> {
        if member_id.is_none() && epoch < 0 {
            return Ok(());
        }
        let member = member_id.and_then(|id| self.members.get(id));
        let member = member.ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if epoch == member.position.epoch { Ok(()) } else { Err(wrong_epoch(member)) }
    }

    pub(crate) fn may_read(&self, topic: &str) -> bool {
        let is_in =
            |names: &Vec<String>| names.binary_search_by(|it| it.as_str().cmp(topic)).is_ok();
        self.members.topics.of(topic) > 0 || self.matches.topics.values().any(is_in)
    }

    /// Unlike a classic group's, offsets age from their commit even when the group is empty.
    pub(crate) fn retention(&self) -> Retention {
        Retention::SinceCommit { in_use: self.subscribed_topics() }
    }
}

fn wrong_epoch(member: &Member) -> ErrorCode {
    match member.profile.classic {
        Some(_) => ErrorCode::ILLEGAL_GENERATION,
        None => ErrorCode::STALE_MEMBER_EPOCH,
    }
}
