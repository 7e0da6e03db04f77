//! The vote for an assignor, and the targets that it computes.

use groupscope_assign::{Layout, LayoutMember, ServerAssignor};
use groupscope_events::{ConsumerGroupEvent, Partitions};
use groupscope_sorted::SortedMap;

use super::ConsumerGroup;
use super::holdings::Holdings;
use super::member::Profile;
use crate::context::Context;
use crate::{BrokerConfig, Cluster};

impl ConsumerGroup {
    /// The members' favourite, `uniform` in a tie, or the broker's first if nobody has a wish.
    pub(super) fn assignor(&self, config: &BrokerConfig) -> ServerAssignor {
        let nobody = Profile::default();
        self.recount(config, &nobody, &nobody)
    }

    /// The winner once a member's vote is taken out and put in again. That moves `uniform` behind
    /// `range` in Kafka's tally if it was the only vote for it, and `range` then wins a tie.
    pub(super) fn recount(
        &self,
        config: &BrokerConfig,
        before: &Profile,
        after: &Profile,
    ) -> ServerAssignor {
        let tally = |assignor: ServerAssignor| {
            let vote = |it: &Profile| usize::from(it.assignor.as_deref() == Some(assignor.name()));
            let others = self.members.assignors.of(assignor.name()).saturating_sub(vote(before));
            (others + vote(after), others)
        };
        match (tally(ServerAssignor::Uniform), tally(ServerAssignor::Range)) {
            ((0, _), (0, _)) => config.consumer.assignors[0],
            ((1, 0), (1, _)) => ServerAssignor::Range,
            ((uniform, _), (range, _)) if uniform < range => ServerAssignor::Range,
            _ => ServerAssignor::Uniform,
        }
    }

    pub(super) fn compute_target_if_due(&mut self, cx: &mut Context, assignor: ServerAssignor) {
        let interval_ms = cx.config.consumer.assignment_interval_ms;
        // A stored time may be ahead of this broker's clock, which must not hold the group up.
        let is_recent = |at_ms| cx.now_ms.checked_sub(at_ms).is_some_and(|ago| ago < interval_ms);
        if self.members.target_epoch() >= self.epoch || self.target_ms.is_some_and(is_recent) {
            return;
        }
        let layout = self.layout(cx.cluster);
        let mut assignment = assignor.assign(&layout);
        let mut ids: Vec<String> = layout.members.into_iter().map(|member| member.id).collect();
        groupscope_sorted::sort(&mut ids);
        let mut changed = Vec::new();
        for id in ids {
            let mut target = Holdings::default();
            for (topic, numbers) in &assignment.remove(&id).unwrap_or_default() {
                target.insert_named(cx.cluster, topic, numbers);
            }
            let named = target.by_name();
            if self.members.set_target(&id, target) {
                changed.push((id, named));
            }
        }
        self.target_ms = Some(cx.now_ms);
        self.finish_target(cx, assignor, changed);
    }

    pub(super) fn finish_target(
        &mut self,
        cx: &mut Context,
        assignor: ServerAssignor,
        targets: Vec<(String, Partitions)>,
    ) {
        self.members.set_target_epoch(self.epoch);
        self.journal.is_header_unstored = true;
        let assignor = assignor.name().to_owned();
        self.emit(cx, ConsumerGroupEvent::TargetComputed { epoch: self.epoch, assignor, targets });
    }

    fn layout(&self, cluster: &Cluster) -> Layout {
        let mut layout = Layout::new(SortedMap::new(), Vec::new());
        for name in self.subscribed_topics() {
            if let Some(topic) = cluster.topic(&name) {
                layout.topic_ids.insert(name.clone(), topic.id.0);
                layout.topics.insert(name, topic.partitions);
            }
        }
        for (id, member) in self.members.in_order() {
            let profile = &member.profile;
            let mut entry = LayoutMember::new(id, profile.topics.clone());
            let is_unnamed = |topic: &&String| profile.topics.binary_search(topic).is_err();
            entry.topics.extend(self.matches.of(profile).iter().filter(is_unnamed).cloned());
            entry.instance_id = profile.instance_id.clone();
            entry.rack = profile.rack.clone();
            for topic in member.target.topics().iter().filter(|topic| topic.exists(cluster)) {
                entry.owned.insert(topic.name.clone(), topic.numbers());
            }
            layout.members.push(entry);
        }
        let (patterns, names) = (&self.members.patterns, &self.members.topics);
        layout.subscribed_in_different_ways = match patterns.names().next() {
            Some(pattern) => patterns.of(pattern) < self.members.len() || names.len() > 0,
            None => names.names().any(|name| names.of(name) < self.members.len()),
        };
        layout
    }
}
