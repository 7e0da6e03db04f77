//! What the coordinator of a KIP-848 group did, and what it now waits for.

use groupscope_events::{
    Adoption, ConsumerGroupEvent, GroupEvent, GroupState, Partitions, Progress, Standing, Trigger,
};
use groupscope_wire::messages::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};

use super::{Teller, Tone};
use crate::{Cause, ClientId, Member, words};

/// The epoch of a static member that will be back.
pub(super) const AWAY: i32 = -2;
const MAX_TARGETS: usize = 5;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn tell_event(teller: &mut Teller<'_>, event: &ConsumerGroupEvent) {
        teller.epoch_event(event);
    }

    pub(super) fn tell_heartbeat(teller: &mut Teller<'_>, client: ClientId, request: &ConsumerGroupHeartbeatRequest) {
        teller.heartbeat(client, request);
    }

    pub(super) fn tell_reply(teller: &mut Teller<'_>, client: ClientId, reply: &ConsumerGroupHeartbeatResponse) {
        teller.heartbeat_reply(client, reply);
    }
}

impl Teller<'_> {
    fn epoch_event(&mut self, event: &ConsumerGroupEvent) {
        match event {
            ConsumerGroupEvent::Adopted { why, state, epoch, members, .. } => {
                self.adoption(*why, *state, *epoch, members.len());
            }
            ConsumerGroupEvent::Downgraded { generation, members, .. } => {
                self.headline("The group is classic again");
                self.note(None, Tone::Busy, format!("classic · gen {generation}"));
                self.stress("No member speaks KIP-848 now, so the group becomes a classic one.");
                if !members.is_empty() {
                    self.say(format!(
                        "It is in generation {generation}, and from here on a leader assigns."
                    ));
                }
            }
            ConsumerGroupEvent::PatternResolved { pattern, topics } => {
                self.headline("A pattern is matched");
                self.say(format!(
                    "The coordinator tries the pattern {pattern} on every topic, and finds {}.",
                    words::list(topics)
                ));
            }
            ConsumerGroupEvent::EpochRaised { epoch, trigger, member_id } => {
                self.rise(*epoch, *trigger, member_id.as_deref());
            }
            ConsumerGroupEvent::TargetComputed { epoch, assignor, targets }
                if !self.now.members.is_empty() =>
            {
                self.targets(*epoch, assignor, targets);
            }
            ConsumerGroupEvent::Reconciled { member_id, progress } => {
                let before = self.now.standing(member_id).cloned().unwrap_or_default();
                self.progress(&self.name_of(member_id), &before, progress);
            }
            ConsumerGroupEvent::StateChanged(state) => {
                self.headline(format!("The group is {}", state.name()));
                let tone = match state {
                    GroupState::Stable => {
                        self.stress("Every member has been given its target: the group is Stable.");
                        Tone::Good
                    }
                    GroupState::Empty => {
                        self.stress("Nobody is left, so the group is Empty. Offsets are kept.");
                        Tone::Plain
                    }
                    _ => Tone::Busy,
                };
                self.note(None, tone, state.name().to_owned());
            }
            _ => {}
        }
    }

    /// Ends a step that touched an unsettled group by saying what it still needs.
    pub(super) fn epoch_outlook(&mut self) {
        let events = || self.step.group_events(self.now.group);
        if !(self.now.is_kip848() && events().any(|it| matches!(it, GroupEvent::Consumer(_)))) {
            return;
        }
        let is_fresh = events().any(|it| {
            matches!(it, GroupEvent::Consumer(ConsumerGroupEvent::TargetComputed { .. }))
        });
        let waiting = self.now.waiting_for();
        if self.now.state == Some(GroupState::Assigning) {
            self.say(
                "The targets are out of date. The coordinator computes them when it handles a \
                 ConsumerGroupHeartbeat or a JoinGroup, at most once in \
                 group.consumer.assignment.interval.ms.",
            );
        } else if !waiting.is_empty() {
            self.say(format!("The group now waits for {}.", self.names(&waiting)));
            if is_fresh {
                self.say("There is no barrier: each member catches up at its own pace.");
            }
        }
    }

    fn adoption(&mut self, why: Adoption, state: GroupState, epoch: i32, members: usize) {
        let members = words::count(members, "member");
        match why {
            Adoption::Upgraded => {
                self.note(None, Tone::Busy, "upgraded to KIP-848".to_owned());
                self.stress(format!("The group is upgraded to KIP-848, at epoch {epoch}."));
                self.say(format!(
                    "It keeps its {members}. Those go on sending JoinGroup and SyncGroup, but the \
                     coordinator assigns for them."
                ));
            }
            Adoption::Loaded if self.now.state.is_some() => {
                self.headline("A write has failed");
                self.note(None, Tone::Bad, format!("back at epoch {epoch}"));
                self.stress("What could not be stored is undone.");
                self.say(format!(
                    "The group is {} at epoch {epoch}, with {members}.",
                    state.name()
                ));
            }
            Adoption::Loaded => {
                self.headline("The coordinator has loaded the group");
                self.note(None, Tone::Good, format!("{} · epoch {epoch}", state.name()));
                self.stress(format!("It is {} at epoch {epoch}, with {members}.", state.name()));
                self.say(
                    "That is what was last stored, each member's progress included. Every session \
                     starts afresh.",
                );
            }
            _ => self.say("It runs by KIP-848, in which the coordinator assigns and nobody leads."),
        }
    }

    fn rise(&mut self, epoch: i32, trigger: Trigger, member_id: Option<&str>) {
        let who = member_id.map_or_else(|| "a member".to_owned(), |id| self.name_of(id));
        let reason = Cause::of(trigger, member_id, None, self.now).describe(&who);
        self.headline("The group epoch rises");
        self.note(None, Tone::Busy, format!("group epoch {epoch}"));
        self.stress(format!("The group epoch rises to {epoch}, because {reason}."));
    }

    fn targets(&mut self, epoch: i32, assignor: &str, targets: &[(String, Partitions)]) {
        self.headline("New targets are computed");
        self.note(None, Tone::Busy, format!("targets for epoch {epoch}"));
        self.say(format!("The coordinator runs its {assignor} assignor for epoch {epoch}."));
        let mut told = Vec::new();
        for (member_id, target) in targets {
            let target = words::partitions(target);
            told.push(format!("{}'s target is {target}.", self.name_of(member_id)));
        }
        groupscope_sorted::sort(&mut told);
        told.into_iter().take(MAX_TARGETS).for_each(|sentence| self.say(sentence));
        match targets.len() {
            0 => self.say("No target changes."),
            1..=MAX_TARGETS => {}
            all => self.say(format!("And so on for {} more.", all - MAX_TARGETS)),
        }
    }

    fn progress(&mut self, who: &str, before: &Standing, now: &Progress) {
        let Standing { progress: was, target, is_classic, .. } = before;
        let epoch = now.epoch;
        if epoch == AWAY {
            self.note(None, Tone::Plain, format!("{who} is away"));
            return self.stress(format!(
                "{who}'s place and partitions are kept until its session expires."
            ));
        }
        for held in [&was.revoking, &was.assigned] {
            let freed = without(&without(held, &now.assigned), &now.revoking);
            if !freed.is_empty() {
                let freed = words::partitions(&freed);
                self.note(None, Tone::Plain, format!("{freed} free"));
                self.say(format!("{who} no longer holds {freed}."));
            }
        }
        if epoch != was.epoch {
            self.say(format!("{who} moves to member epoch {epoch}."));
        }
        if !now.revoking.is_empty() {
            let listed = words::partitions(&now.revoking);
            let how = if *is_classic { "a JoinGroup" } else { "a heartbeat" };
            self.note(None, Tone::Busy, format!("{who} must give up {listed}"));
            self.stress(format!("{who} must give up {listed}."));
            return self.say(format!(
                "It stays at epoch {epoch} and gains nothing until {how} shows that it has."
            ));
        }
        let gained = without(&now.assigned, &was.assigned);
        if !gained.is_empty() {
            let gained = words::partitions(&gained);
            self.say(format!("Nobody else holds {gained}, so {who} may start there."));
        }
        let missing = without(target, &now.assigned);
        let holds_some = |member: &&Member| {
            member.standing.as_ref().is_some_and(|Standing { member_id, progress, .. }| {
                *member_id != before.member_id
                    && without(&without(&missing, &progress.assigned), &progress.revoking)
                        != missing
            })
        };
        let holders: Vec<&Member> = self.now.members.iter().filter(holds_some).collect();
        if !holders.is_empty() {
            self.say(format!(
                "It must wait for {} until {} let go, so that no partition has two owners.",
                words::partitions(&missing),
                self.names(&holders) + if holders.len() == 1 { " has" } else { " have" }
            ));
        }
    }
}

fn without(all: &Partitions, some: &Partitions) -> Partitions {
    let mut rest = all.clone();
    crate::consumer::remove(&mut rest, some);
    rest
}
