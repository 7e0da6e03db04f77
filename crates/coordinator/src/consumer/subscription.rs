//! Takes in what an admitted member says about itself, and decides whether the group epoch rises.

use groupscope_assign::ServerAssignor;
use groupscope_events::{ConsumerGroupEvent, GroupEvent, Removal, Trigger};
use groupscope_sorted::SortedSet;
use groupscope_wire::messages::TopicIdPartitions;

use super::ConsumerGroup;
use super::admission::Admission;
use super::member::{JOINING, Member, Profile};
use crate::Cluster;
use crate::context::Context;

/// What one request has changed for the group.
pub(super) struct Change {
    /// Why the group epoch has to rise, if it does.
    pub(super) trigger: Option<Trigger>,
    /// The member names other topics or another pattern.
    pub(super) is_resubscribed: bool,
    assignor: ServerAssignor,
    /// Whether the members subscribed alike before the request, if Kafka goes on believing that.
    were_alike: Option<bool>,
}

impl ConsumerGroup {
    pub(super) fn take_in(&mut self, cx: &mut Context, admission: Admission) -> Change {
        let Admission { member_id: id, replaces, profile } = admission;
        let seemed_unlike = self.members.seem_unlike;
        if let Some(old_id) = replaces {
            self.replace(cx, old_id, &id);
        }
        let (blank, known) = (Profile::default(), self.members.get(&id));
        let before = known.map_or(&blank, |member| &member.profile);
        let after = profile.as_ref().unwrap_or(before);
        let assignor = self.recount(cx.config, before, after);
        let has_new_topics = profile.is_some() && before.topics != after.topics;
        let new_pattern =
            (profile.is_some() && before.pattern != after.pattern).then_some(&after.pattern);
        // A pattern that is new to the group raises the epoch later, once it has been resolved.
        let is_resolved = |it: &Option<String>| it.as_ref().is_none_or(|it| self.matches.knows(it));
        let mut trigger = if has_new_topics || new_pattern.is_some_and(is_resolved) {
            Some(known.map_or(Trigger::MemberAdded, |_| Trigger::SubscriptionChanged))
        } else if after.classic.is_none() && assignor != self.assignor(cx.config) {
            Some(Trigger::AssignorChanged)
        } else {
            None
        };
        let is_resubscribed = has_new_topics || new_pattern.is_some();
        let is_pattern_new = new_pattern
            .and_then(Option::as_ref)
            .is_some_and(|it| self.members.patterns.of(it) == 0);
        let old_pattern = new_pattern.and_then(|_| before.pattern.clone());
        let is_news = is_resubscribed || before.classic.is_some() != after.classic.is_some();
        let is_reviewed = trigger.is_some() || self.reviews_due > 0;
        self.reviews_due = self.reviews_due.saturating_sub(1);
        let mut were_alike = ((profile.is_some() || seemed_unlike) && !is_reviewed)
            .then(|| !seemed_unlike && self.subscribe_alike());
        if let Some(profile) = profile {
            self.set_profile(cx, &id, profile, is_news);
        }
        self.refresh_patterns_if_due(cx, is_pattern_new);
        self.forget_if_unused(old_pattern.as_deref());
        if trigger.is_none() && self.have_topics_changed(cx.cluster) {
            (trigger, were_alike) = (Some(Trigger::TopicsChanged), None);
        }
        Change { trigger, is_resubscribed, assignor, were_alike }
    }

    /// Brings the epochs and the member up to date. Returns whether its assignment has changed.
    pub(super) fn advance(
        &mut self,
        cx: &mut Context,
        id: &str,
        change: &Change,
        owned: Option<&[TopicIdPartitions]>,
    ) -> bool {
        if let Some(trigger) = change.trigger {
            self.raise_epoch(cx, trigger, (trigger != Trigger::TopicsChanged).then_some(id));
        }
        self.compute_target_if_due(cx, change.assignor, change.were_alike);
        self.reconcile(cx, id, change.is_resubscribed, owned)
    }

    /// By name or by pattern. They need not exist.
    pub(super) fn subscribed_topics(&self) -> SortedSet<String> {
        let mut topics = SortedSet::new();
        for topic in self.members.topics.names().chain(self.matches.all_topics()) {
            topics.insert(topic.clone());
        }
        topics
    }

    /// All name the same topics, or all have one pattern and nothing else.
    pub(super) fn subscribe_alike(&self) -> bool {
        let (patterns, names) = (&self.members.patterns, &self.members.topics);
        match patterns.names().next() {
            // A topic can match twice, or match without a pattern, only through a leaver's pattern.
            Some(pattern) => {
                patterns.of(pattern) == self.members.len()
                    && names.len() == 0
                    && self.matches.all_topics().count() == self.subscribed_topics().len()
            }
            None => (names.names().chain(self.matches.all_topics()))
                .all(|name| names.of(name) == self.members.len()),
        }
    }

    /// FNV-1a over the id and size of each subscribed topic that exists. It is stored.
    pub(super) fn digest_topics(&self, cluster: &Cluster) -> u64 {
        let mut digest = 0;
        for topic in self.subscribed_topics().iter().filter_map(|name| cluster.topic(name)) {
            for byte in topic.id.0.into_iter().chain(topic.partitions.to_be_bytes()) {
                digest = (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
        digest
    }

    fn have_topics_changed(&mut self, cluster: &Cluster) -> bool {
        let revision = Some(cluster.revision());
        std::mem::replace(&mut self.topics_checked, revision) != revision
            && self.digest_topics(cluster) != self.topics_digest
    }

    fn set_profile(&mut self, cx: &mut Context, id: &str, profile: Profile, is_news: bool) {
        let is_new = self.members.get(id).is_none();
        if is_new {
            let instance_id = profile.instance_id.clone();
            cx.emit(&self.key, GroupEvent::MemberAdded { member_id: id.to_owned(), instance_id });
            self.members.add(id, Member::default());
        }
        if is_new || is_news {
            let event = ConsumerGroupEvent::Subscribed {
                member_id: id.to_owned(),
                topics: profile.topics.clone(),
                pattern: profile.pattern.clone(),
                is_classic: profile.classic.is_some(),
            };
            self.emit(cx, event);
        }
        self.members.set_profile(id, profile);
    }

    /// The new id inherits the partitions and the target, and starts at epoch 0.
    fn replace(&mut self, cx: &mut Context, old_id: String, id: &str) {
        if old_id != id {
            // As in Kafka, another member that has the new id is overwritten.
            self.drop_member(cx, id, Removal::Left);
        }
        let Some(mut member) = self.take_member(cx, &old_id) else { return };
        (member.position.epoch, member.position.previous_epoch) = (JOINING, JOINING);
        let instance_id = member.profile.instance_id.clone().unwrap_or_default();
        self.members.add(id, member);
        let member_id = id.to_owned();
        cx.emit(&self.key, GroupEvent::MemberReplaced { old_id, member_id, instance_id });
    }
}
