//! The vote for an assignor, and the targets that it computes.

use groupscope_assign::{Layout, LayoutMember, ServerAssignor};
use groupscope_events::{ConsumerGroupEvent, Partitions};
use groupscope_jvm::{DEFAULT_CAPACITY, compare_strings, hash_map_order};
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

    /// The winner once a member's vote is taken out and put in again. A name that nobody else votes
    /// for then moves to the front of Kafka's tally, where it wins a tie.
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
            ((1, _), (1, 0)) => ServerAssignor::Range,
            ((uniform, _), (range, _)) if uniform < range => ServerAssignor::Range,
            _ => ServerAssignor::Uniform,
        }
    }

    pub(super) fn compute_target_if_due(
        &mut self,
        cx: &mut Context,
        assignor: ServerAssignor,
        were_alike: Option<bool>,
    ) {
        let interval_ms = cx.config.consumer.assignment_interval_ms;
        // A stored time may be ahead of this broker's clock, which must not hold the group up.
        let is_recent = |at_ms| cx.now_ms.checked_sub(at_ms).is_some_and(|ago| ago < interval_ms);
        if self.members.target_epoch() >= self.epoch || self.target_ms.is_some_and(is_recent) {
            return;
        }
        let (mut layout, are_alike) = (self.layout(cx.cluster), self.subscribe_alike());
        layout.subscribed_in_different_ways = !were_alike.unwrap_or(are_alike);
        if were_alike == Some(true) && !are_alike {
            copy_first_subscription(&mut layout.members, assignor);
        }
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
        layout
    }
}

/// An assignor that is told that all subscribe alike reads the topics of its first member alone.
fn copy_first_subscription(members: &mut [LayoutMember], assignor: ServerAssignor) {
    let first = if assignor == ServerAssignor::Range {
        members.iter().min_by(|left, right| match (&left.instance_id, &right.instance_id) {
            (Some(left), Some(right)) => compare_strings(left, right),
            (None, None) => compare_strings(&left.id, &right.id),
            (left, right) => left.is_none().cmp(&right.is_none()),
        })
    } else {
        let ids = hash_map_order(members.iter().map(|member| member.id.as_str()), DEFAULT_CAPACITY);
        members.iter().find(|member| ids.first() == Some(&member.id.as_str()))
    };
    let topics = first.map(|member| member.topics.clone()).unwrap_or_default();
    members.iter_mut().for_each(|member| member.topics.clone_from(&topics));
}
