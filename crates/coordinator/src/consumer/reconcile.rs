//! One member's next step towards its target. It gives up first, and takes only what nobody holds.

use groupscope_events::ConsumerGroupEvent;
use groupscope_wire::messages::TopicIdPartitions;

use super::ConsumerGroup;
use super::group::Deadline;
use super::holdings::{Holdings, TopicShare};
use super::member::{Member, Position, Stage};
use crate::Cluster;
use crate::context::Context;

struct Step<'a> {
    group: &'a ConsumerGroup,
    cluster: &'a Cluster,
    member: &'a Member,
    /// What the member reports that it holds, if it does.
    owned: Option<&'a [TopicIdPartitions]>,
}

impl ConsumerGroup {
    /// Returns whether the member's assignment has changed.
    pub(super) fn reconcile(
        &mut self,
        cx: &mut Context,
        id: &str,
        is_resubscribed: bool,
        owned: Option<&[TopicIdPartitions]>,
    ) -> bool {
        let Some(member) = self.members.get(id) else { return false };
        let (now, step) =
            (&member.position, Step { group: self, cluster: cx.cluster, member, owned });
        let may_move_on = match now.stage {
            Stage::Settled => now.epoch != self.members.target_epoch(),
            Stage::Revoking => !now.revoking.is_still_in(owned),
            Stage::Waiting => true,
        };
        let next = match (may_move_on, is_resubscribed) {
            (true, _) => Some(step.towards_target()),
            (false, true) => step.shed_unsubscribed(),
            (false, false) => None,
        };
        let Some(next) = next.filter(|next| next != now) else { return false };
        let is_reassigned = next.assigned != now.assigned;
        // A classic member has deadlines for its JoinGroup and SyncGroup instead.
        let is_timed = next.stage == Stage::Revoking && member.profile.classic.is_none();
        let timeout_ms = member.profile.rebalance_timeout_ms;
        self.move_to(cx, id, &next);
        if is_timed {
            self.start(cx, id, Deadline::Revocation, timeout_ms);
        }
        is_reassigned
    }

    pub(super) fn move_to(&mut self, cx: &mut Context, id: &str, next: &Position) {
        let shows = |it: &Member| {
            let now = &it.position;
            now.epoch != next.epoch
                || now.assigned != next.assigned
                || now.revoking != next.revoking
        };
        if self.members.get(id).is_some_and(shows) {
            let (member_id, progress) = (id.to_owned(), next.progress());
            self.emit(cx, ConsumerGroupEvent::Reconciled { member_id, progress });
        }
        self.members.set_position(id, next);
        cx.timers.cancel(self.slot(id, Deadline::Revocation));
    }
}

impl Step<'_> {
    fn towards_target(&self) -> Position {
        let (now, target) = (&self.member.position, &self.member.target);
        let mut next = Position { previous_epoch: now.epoch, ..Position::default() };
        now.assigned.for_each(&mut |topic, partition, epoch| {
            let stays = target.contains(&topic.id, partition) && self.is_subscribed(topic);
            let side = if stays { &mut next.assigned } else { &mut next.revoking };
            side.insert(topic.id, &topic.name, partition, epoch);
        });
        if !next.revoking.is_empty() && next.revoking.is_still_in(self.owned) {
            return Position { epoch: now.epoch, stage: Stage::Revoking, ..next };
        }
        next.revoking = Holdings::default();
        next.epoch = self.group.members.target_epoch();
        target.for_each(&mut |topic, partition, _| {
            if now.assigned.contains(&topic.id, partition) || !self.is_subscribed(topic) {
                return;
            }
            let is_own = now.revoking.contains(&topic.id, partition);
            if is_own || !self.group.members.is_held(topic.id, partition) {
                next.assigned.insert(topic.id, &topic.name, partition, next.epoch);
            } else {
                next.stage = Stage::Waiting;
            }
        });
        next
    }

    /// A member gives up the topics that it has dropped without waiting for a new target.
    fn shed_unsubscribed(&self) -> Option<Position> {
        let (now, profile) = (&self.member.position, &self.member.profile);
        let (mut assigned, mut revoking) = (Holdings::default(), now.revoking.clone());
        now.assigned.for_each(&mut |topic, partition, epoch| {
            let side = if self.is_subscribed(topic) { &mut assigned } else { &mut revoking };
            side.insert(topic.id, &topic.name, partition, epoch);
        });
        let wants_nothing = profile.topics.is_empty() && self.group.matches.of(profile).is_empty();
        if assigned == now.assigned && !(wants_nothing && revoking.is_empty()) {
            return None;
        }
        let next = Position { previous_epoch: now.epoch, assigned, revoking, ..*now };
        Some(if !next.revoking.is_empty() && next.revoking.is_still_in(self.owned) {
            Position { stage: Stage::Revoking, ..next }
        } else {
            Position { revoking: now.revoking.clone(), ..next }
        })
    }

    fn is_subscribed(&self, topic: &TopicShare) -> bool {
        let profile = &self.member.profile;
        let is_in = |names: &[String]| names.binary_search(&topic.name).is_ok();
        topic.exists(self.cluster)
            && (is_in(&profile.topics) || is_in(self.group.matches.of(profile)))
    }
}
