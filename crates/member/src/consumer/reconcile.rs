//! From the partitions that a member holds to those that it may hold.

use groupscope_events::{MemberEvent, Partitions, RejoinReason};
use groupscope_sorted::sort_by;
use groupscope_wire::consumer::TopicPartitions;
use groupscope_wire::messages::MetadataRequestTopic;

use super::dialect::MissedPoll;
use super::{Dialect, News, Share};
use crate::Member;
use crate::classic::{Chore, Scope, Stage};
use crate::io::Turn;

impl Member {
    /// The chores are done, and no callback is running.
    pub(super) fn plan_reconciliation(&mut self, turn: &mut Turn) {
        let Some(dialect) = self.membership.dialect else { return };
        match self.group.stage {
            _ if !self.config.is_subscribed() || self.group.departure.is_some() => {}
            Stage::Outside => self.plan_entry(turn, dialect),
            Stage::Stable => match self.membership.pending.take() {
                Some(share) => {
                    self.membership.held = Some(share);
                    self.membership.unsaid.partitions = true;
                    turn.note_change();
                }
                // One acknowledgement goes out before it starts on the next assignment.
                None if self.membership.unsaid.partitions => {}
                None => self.plan_move(turn, dialect),
            },
            _ => {}
        }
    }

    /// The assigned topics of a member with a pattern. It knows of them only by their ids.
    pub(crate) fn topics_by_id(&self) -> Vec<MetadataRequestTopic> {
        let target = self.membership.target.iter().flatten();
        let topics = target.filter(|_| self.config.consumer.pattern.is_some());
        topics
            .map(|it| MetadataRequestTopic {
                topic_id: it.topic_id,
                name: None,
                ..Default::default()
            })
            .collect()
    }

    pub(crate) fn has_unnamed_topics(&self) -> bool {
        let mut target = self.membership.target.iter().flatten();
        target.any(|it| self.discovery.topic_named_by(it.topic_id).is_none())
    }

    pub(super) fn set_target(&mut self, mut target: Share) {
        target.retain(|it| !it.partitions.is_empty());
        sort_by(&mut target, |a, b| a.topic_id.cmp(&b.topic_id));
        for topic in &mut target {
            sort_by(&mut topic.partitions, i32::cmp);
            topic.partitions.dedup();
            let name = self.discovery.topic_named_by(topic.topic_id);
            let count = name.map_or(0, |name| self.discovery.partition_count(name));
            if topic.partitions.last() >= Some(&count) {
                self.discovery.want_metadata();
            }
        }
        self.membership.is_target_new |= self.membership.target.as_ref() != Some(&target);
        self.membership.target = Some(target);
    }

    /// It joins only once it has given up what it had, and has no heartbeat under way.
    fn plan_entry(&mut self, turn: &mut Turn, dialect: &Dialect) {
        if !self.offsets.owned().is_empty() {
            if matches!(dialect.missed_poll, MissedPoll::Leaves(_)) && self.membership.poll_expired
            {
                // The poll that brings it back sends an overdue commit first, without an epoch.
                self.auto_commit(turn, true);
            }
            return self.group.chores.push_back(Chore::Release(Scope::Everything));
        }
        if self.membership.poll_expired {
            self.say_farewell(turn, false);
            if !self.application.is_polling() {
                return;
            }
            self.membership.poll_expired = false;
            self.resume_after_missed_poll(turn);
            if self.failure.is_some() {
                return;
            }
            turn.report(MemberEvent::Rejoining(RejoinReason::PollResumed));
        }
        if !self.awaits_heartbeat() {
            if self.group.member_id.is_empty() {
                self.draw_member_id(dialect);
            }
            self.drop_out();
            self.group.stage = Stage::Joining;
            self.membership.unsaid = News::default();
            self.membership.next_ms = 0;
            turn.note_change();
        }
    }

    /// Takes on as much of its target as it has names for.
    fn plan_move(&mut self, turn: &mut Turn, dialect: &Dialect) {
        let Some(target) = &self.membership.target else { return };
        if self.membership.held.as_ref() == Some(target)
            || dialect.waits_for_names && self.has_unnamed_topics() && !self.discovery.lacked_names
        {
            return;
        }
        let (mut share, mut kept, mut named) = (Share::new(), Partitions::new(), Vec::new());
        for it in target {
            if let Some(topic) = self.discovery.topic_named_by(it.topic_id) {
                share.push(it.clone());
                kept.insert(topic.clone(), it.partitions.clone());
                let (topic, partitions) = (topic.clone(), it.partitions.clone());
                named.push(TopicPartitions { topic, partitions });
            }
        }
        let is_new = std::mem::take(&mut self.membership.is_target_new);
        let is_held = match &self.membership.held {
            Some(held) => *held == share,
            None => share.is_empty() && !dialect.takes_on_nothing,
        };
        if is_held && is_new && !dialect.waits_for_names {
            self.membership.unsaid.partitions = true;
            turn.note_change();
        } else if !is_held {
            self.membership.pending = Some(share);
            if self.preset().habits.commits_before_revoking {
                self.group.chores.push_back(Chore::CommitOwned);
            }
            let moved = Scope::Outside(kept);
            if dialect.commits_twice && !self.owned_within(&moved).is_empty() {
                self.group.chores.push_back(Chore::CommitOwned);
            }
            self.group.chores.extend([Chore::Release(moved), Chore::Accept(named)]);
        }
    }
}
