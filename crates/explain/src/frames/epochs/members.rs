//! Members of a KIP-848 group as they come and go, and who holds each partition.

use groupscope_events::{Millis, Partitions, Progress, Removal, Trigger};
use groupscope_observe::partitions::without;

use super::follow::Follower;
use super::{Absence, Clue, Fact, Member, held};
use crate::frames::calls::{Call, Leaver, NOBODY, Who};
use crate::frames::eras::FIRST_EPOCH;

/// The epoch of a static member that will be back.
pub(super) const AWAY: i32 = -2;
/// The default of `group.consumer.max.session.timeout.ms`.
pub(super) const MAX_SESSION_MS: Millis = 60_000;

/// What a joining member asks for, and what it was given.
pub(super) struct Entry<'a> {
    pub topics: &'a [String],
    pub pattern: Option<&'a String>,
    pub epoch: Option<i32>,
    pub given: Option<&'a Partitions>,
}

impl Follower<'_> {
    /// Lets a member in that has no place yet. Returns false if it takes over a static member's.
    pub(super) fn admit(&mut self, call: &Call, entry: &Entry) -> bool {
        let (who, tick, group) = (call.who, call.tick, self.scene.group);
        let instance_id = group.instance(who);
        let is_holder = |it: &Who| instance_id.is_some() && group.instance(*it) == instance_id;
        let mut holder = self.members.keys().copied().find(is_holder);
        let is_alone = self.members.len() == usize::from(holder.is_some());
        if let Some(old) = holder {
            // A successor gets its partitions back without a rise.
            let has_risen_twice =
                entry.epoch.is_some_and(|it| it >= self.top_epoch.saturating_add(2));
            if self.silence_ms(old, tick) > MAX_SESSION_MS
                || is_alone && has_risen_twice && self.is_whole
            {
                self.prove_gone(old, tick, false);
                holder = None;
            }
        }
        if let Some((old, member)) = holder.and_then(|old| Some((old, self.take(old)?))) {
            self.found.facts.push((tick, Fact::Replaced { old, new: who }));
            self.hold(who, &held(&member.progress), tick);
            self.members.insert(who, member);
            return false;
        }
        self.found.facts.push((tick, Fact::Added(who)));
        let member =
            Member { is_counted: true, topics: Some(Vec::new()), heard: tick, ..Member::default() };
        self.members.insert(who, member);
        // One that is given partitions at once may be the successor of a member that is out of sight.
        let is_first = entry.epoch.is_some_and(|it| it <= FIRST_EPOCH);
        let is_unheld = |(topic, numbers): (&String, &Vec<i32>)| {
            let size = self.scene.cluster.size(topic, self.start).map_or(usize::MAX, |it| it.0);
            numbers.iter().any(|it| {
                (*it as usize) < size
                    && !self.holders.get(topic).is_some_and(|all| all.contains_key(it))
            })
        };
        let is_early = self.scene.ms(tick) <= self.scene.ms(self.start) + MAX_SESSION_MS;
        let may_inherit = is_early && entry.given.into_iter().flatten().any(is_unheld);
        let is_unsure = instance_id.is_some() && may_inherit && !self.is_whole && !is_first;
        let is_rise =
            !is_unsure && (!entry.topics.is_empty() || self.is_resolved(who, entry.pattern, tick));
        if is_rise {
            self.found.clues.push((tick, Clue::Rise(Trigger::MemberAdded, Some(who))));
        }
        true
    }

    /// A pattern raises the epoch at once only if the group has its matches already.
    pub(super) fn is_resolved(&mut self, who: Who, pattern: Option<&String>, tick: usize) -> bool {
        let Some(pattern) = pattern else { return false };
        let mut others = self.members.iter().filter(|it| *it.0 != who).map(|it| it.1);
        let is_resolved = others
            .any(|it| it.pattern.as_ref() == Some(pattern) && !it.progress.assigned.is_empty());
        self.found.new_patterns.extend((!is_resolved).then_some(tick));
        is_resolved
    }

    pub(super) fn leave(&mut self, call: &Call, leavers: &[Leaver]) {
        let mut first = None;
        for leaver in leavers.iter().filter(|it| !it.is_refused) {
            let is_it = |it: &Who| self.scene.group.instance(*it) == leaver.instance_id.as_deref();
            let holder = || {
                self.members.keys().copied().find(is_it).filter(|_| leaver.instance_id.is_some())
            };
            let who = Some(leaver.who).filter(|it| *it != NOBODY).or_else(holder);
            let is_admin = leaver.is_evicted
                || leaver.reason.as_ref().is_some_and(|it| it.contains("by an admin"));
            let why = if is_admin { Removal::Evicted } else { Removal::Left };
            let was_member = who.is_some_and(|who| self.remove(who, why, call.tick));
            if was_member || call.reply.is_some() {
                first.get_or_insert(Clue::Rise(Trigger::MemberRemoved(why), who));
            }
        }
        self.found.clues.extend(first.map(|rise| (call.tick, rise)));
    }

    pub(super) fn remove(&mut self, who: Who, why: Removal, tick: usize) -> bool {
        let was_member = self.take(who).is_some();
        self.found.facts.extend(was_member.then_some((tick, Fact::Removed(who, why))));
        was_member
    }

    pub(super) fn prove_gone(&mut self, who: Who, tick: usize, is_proof_prompt: bool) {
        if let Some(member) = self.take(who) {
            self.found.absences.push(Absence {
                who,
                member,
                proof: Some(tick),
                is_proof_prompt,
                is_presumed: false,
            });
            self.found.facts.push((tick, Fact::Removed(who, Removal::Unknown)));
        }
    }

    fn take(&mut self, who: Who) -> Option<Member> {
        let member = self.members.remove(&who)?;
        self.fading.remove(&who);
        self.release(who, &held(&member.progress));
        Some(member)
    }

    pub(super) fn silence_ms(&self, who: Who, tick: usize) -> Millis {
        let heard = self.members.get(&who).map_or(tick, |it| it.heard).max(self.loaded);
        self.scene.ms(tick).saturating_sub(self.scene.ms(heard))
    }

    pub(super) fn progress(&mut self, who: Who, tick: usize, next: Progress) {
        let Some(member) = self.members.get_mut(&who).filter(|it| it.progress != next) else {
            return;
        };
        let before = std::mem::replace(&mut member.progress, next.clone());
        if !member.is_classic && before.revoking != next.revoking {
            member.told_ms = (!next.revoking.is_empty()).then(|| self.scene.ms(tick));
        }
        let (before, after) = (held(&before), held(&next));
        self.release(who, &without(&before, &after));
        self.hold(who, &without(&after, &before), tick);
        self.found.facts.push((tick, Fact::Progressed(who, next)));
    }

    /// The coordinator hands a partition on only once its holder has let go or has been removed.
    pub(super) fn hold(&mut self, who: Who, partitions: &Partitions, tick: usize) {
        let mut losers = Vec::new();
        for (topic, numbers) in partitions {
            let holders = self.holders.entry(topic.clone()).or_default();
            losers.extend(
                numbers
                    .iter()
                    .filter_map(|number| holders.insert(*number, who).filter(|it| *it != NOBODY)),
            );
        }
        for loser in losers {
            if loser != who && self.fading.contains(&loser) {
                self.prove_gone(loser, tick, true);
            }
        }
    }

    fn release(&mut self, who: Who, partitions: &Partitions) {
        for (topic, numbers) in partitions {
            let Some(holders) = self.holders.get_mut(topic) else { continue };
            for number in numbers {
                if let Some(holder) = holders.get_mut(number).filter(|it| **it == who) {
                    *holder = NOBODY;
                }
            }
        }
    }
}
