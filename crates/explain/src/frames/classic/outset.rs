//! Taking a classic group up: at its birth, in mid-life, after a move, or from KIP-848.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, GroupState, Millis, Partitions};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use super::rounds::Round;
use super::{Classic, JITTER_MS, Record};
use crate::frames::calls::{Body, Call, Description, NOBODY, Who};
use crate::frames::eras::Handover;
use crate::frames::moves::Shift;
use crate::frames::script::Act;
use crate::frames::shares;

/// The default of `group.initial.rebalance.delay.ms`, and how late a broker may be to end it.
const INITIAL_DELAY_MS: Millis = 3000;
const LATENESS_MS: Millis = 150;
/// A description does not give a classic group's generation.
const UNKNOWN_GENERATION: i32 = -1;

/// What the calls of one generation show of the members that it had at their start.
#[derive(Default)]
struct Survey<'a> {
    generation: Option<i32>,
    is_preparing: Option<bool>,
    /// With what each claims to hold.
    veterans: SortedMap<Who, Partitions>,
    newcomers: SortedSet<Who>,
    topics: Vec<&'a String>,
    description: Option<&'a Description>,
}

impl<'a> Classic<'a, '_> {
    /// Restates the group if this call is the first to show it, or shows that it is not as thought.
    pub(super) fn take_up(&mut self, index: usize) {
        let call = &self.calls[index];
        let is_late =
            self.hindsight.rounds[..self.next_round].last().is_some_and(|it| call.tick < it.tick);
        let has_slipped =
            call.proven_generation().is_some_and(|it| it != self.now.generation) && !is_late;
        if self.state.is_some() && !has_slipped {
            return;
        }
        let is_telling = call.proven_generation().is_some()
            || matches!(call.body, Body::Described(_))
            || call.is_asked && matches!(call.body, Body::Join(_)) && is_let_in(call);
        if !is_telling {
            return;
        }
        self.script.before(call.tick);
        self.lose_sight();
        let survey = self.survey(index);
        let round = self.upcoming();
        let before = round.map(|it| it.generation.saturating_sub(1));
        if survey.generation.is_some()
            || survey.description.is_some()
            || !survey.veterans.is_empty()
        {
            self.resume(
                call.tick,
                survey.generation.or(before).unwrap_or(UNKNOWN_GENERATION),
                &survey,
            );
        } else if let Some(round) = round.filter(|it| self.was_empty(it, index)) {
            self.now =
                Record { generation: round.generation - 1, is_whole: true, ..Record::default() };
            (self.state, self.stored) = (Some(GroupState::Empty), Some(self.now.clone()));
            match round.generation {
                1 => _ = self.script.emit(GroupEvent::Created),
                _ => self.restate(),
            }
        } else if let Some(generation) = before
            .filter(|_| round.is_some_and(|it| !it.may_be_echo && it.answered.contains(&call.who)))
        {
            // The state is unknown, so nothing is restated, and the next generation has no cause.
            (self.now.generation, self.state) = (generation, Some(GroupState::Stable));
        }
    }

    fn lose_sight(&mut self) {
        self.abandon_generation();
        if let Some(opening) = self.opening.take() {
            self.script.retract(opening.started);
        }
        (self.state, self.now, self.stored, self.joined_ms) = (None, Record::default(), None, None);
        self.pending.clear();
        self.fading.clear();
    }

    fn survey(&self, from: usize) -> Survey<'a> {
        let end = self.upcoming().map_or(usize::MAX, |it| it.tick);
        let mut survey = Survey::default();
        let mut has_changed = false;
        for call in self.calls[from..].iter().take_while(|it| it.tick < end) {
            if let Some(generation) = call.proven_generation() {
                if *survey.generation.get_or_insert(generation) != generation {
                    break;
                }
                survey.meet(call.who);
                if !matches!(call.body, Body::Commit) {
                    survey
                        .is_preparing
                        .get_or_insert(!call.is_calm() && call.tick == self.calls[from].tick);
                }
            }
            match &call.body {
                Body::Join(join) if call.is_asked && is_let_in(call) => {
                    has_changed = true;
                    survey.topics.extend(&join.topics);
                    if join.is_first {
                        survey.newcomers.insert(call.who);
                    } else if (join.has_past || survey.veterans.contains_key(&call.who))
                        && let Some(claim) = survey.meet(call.who)
                    {
                        shares::add(claim, &join.owned);
                    }
                }
                Body::Sync(sync) if call.is_granted() => {
                    survey
                        .meet(call.who)
                        .into_iter()
                        .zip(&sync.given)
                        .for_each(|(all, it)| shares::add(all, it));
                }
                Body::Leave(leavers) => {
                    has_changed = true;
                    let gone = leavers.iter().filter(|it| call.reply.is_some() && !it.is_refused);
                    gone.for_each(|it| _ = survey.meet(it.who));
                }
                Body::Described(group) if !has_changed && survey.description.is_none() => {
                    let is_at_rest = matches!(group.state, GroupState::Stable | GroupState::Empty);
                    survey.description =
                        Some(&**group).filter(|_| is_at_rest || call.tick == self.calls[from].tick);
                }
                _ => {}
            }
        }
        survey
    }

    /// A first generation, or a wait that is just the initial delay, shows that nobody was there.
    fn was_empty(&self, round: &Round, from: usize) -> bool {
        let is_admitted = |it: &&Call| {
            matches!(it.body, Body::Join(_))
                && it.error() != Some(ErrorCode::MEMBER_ID_REQUIRED)
                && is_let_in(it)
        };
        let first = self.calls[from..].iter().find(is_admitted).map_or(round.tick, |it| it.tick);
        let is_delay = self.is_initial_delay(round, self.scene.ms(first));
        let is_all_new = round.roster.as_ref().is_some_and(|all| all.iter().eq(&round.answered));
        round.generation == 1 || round.generation > 1 && is_delay && is_all_new
    }

    /// Whether the round came a whole number of initial delays after this time, at most one a member.
    pub(super) fn is_initial_delay(&self, round: &Round, since_ms: Millis) -> bool {
        let wait_ms = self.scene.ms(round.tick).saturating_sub(since_ms) + JITTER_MS;
        let windows = wait_ms / INITIAL_DELAY_MS;
        (1..=round.answered.len() as u64).contains(&windows)
            && wait_ms % INITIAL_DELAY_MS <= LATENESS_MS
    }

    fn resume(&mut self, tick: usize, generation: i32, survey: &Survey) {
        let group = self.scene.group;
        self.now.generation = generation;
        let mut claims = Vec::new();
        for (&who, claim) in &survey.veterans {
            let mut claim = claim.clone();
            let committed = group.people[who].claim.iter().filter(|it| it.0 == generation);
            committed.for_each(|it| shares::add(&mut claim, &it.1));
            claims.push(claim);
            // It may have been silent for any time before the capture began.
            self.admit(who, tick).is_undated = true;
            self.hear(who, tick, false);
        }
        let shares: Vec<&Partitions> = claims.iter().collect();
        if shares::cover(self.scene, tick, &shares, &survey.topics) {
            self.now.is_whole = shares::leave_no_room(&shares);
            for (who, claim) in survey.veterans.keys().zip(claims) {
                self.admit(*who, tick).held = Some(claim);
            }
        }
        self.state = Some(match survey.is_preparing {
            Some(true) => GroupState::PreparingRebalance,
            _ => GroupState::Stable,
        });
        self.resumed_ms = Some(self.scene.ms(tick));
        if let Some(description) = survey.description {
            self.adopt(tick, description);
        }
        self.stored = (!self.is_preparing()).then(|| self.now.clone());
        self.restate();
    }

    fn adopt(&mut self, tick: usize, description: &Description) {
        for listed in &description.members {
            let member = self.admit(listed.who, tick);
            member.topics = listed.topics.clone().or(member.topics.take());
            member.held = listed.held.clone().or(member.held.take());
        }
        self.now.protocol.clone_from(&description.protocol);
        self.now.is_whole = self.now.members.values().all(|it| it.is_in_sight);
        (self.state, self.resumed_ms) = (Some(description.state), None);
    }

    pub(super) fn see_description(&mut self, tick: usize, description: &Description) {
        let listed: SortedSet<Who> = description.members.iter().map(|it| it.who).collect();
        let is_alike = listed.iter().eq(self.now.members.keys());
        match description.state {
            GroupState::PreparingRebalance => self.see_sign(tick),
            GroupState::Stable
                if is_alike
                    && self.state == Some(GroupState::CompletingRebalance)
                    && self.deal.is_none_or(|it| it.0.reply.is_none()) =>
            {
                self.stabilize(false);
            }
            GroupState::Stable | GroupState::Empty if !is_alike && !self.is_preparing() => {
                self.abandon_generation();
                self.now.members.retain(|who, _| listed.contains(who));
                self.fading.retain(|who| listed.contains(who));
                self.adopt(tick, description);
                self.restate();
            }
            _ => {}
        }
    }

    /// A request has found the group outside a join phase.
    pub(super) fn see_calm(&mut self, tick: usize) {
        self.calm_ms = self.scene.ms(tick);
        if self.is_preparing() && self.opening.is_none_or(|it| it.at_ms + JITTER_MS < self.calm_ms)
        {
            if let Some(opening) = self.opening.take() {
                self.script.retract(opening.started);
            }
            (self.state, self.now.is_whole) = (Some(GroupState::Stable), false);
            self.now.members.values_mut().for_each(|it| it.has_joined = false);
            self.script.before(tick);
            self.restate();
            self.script.with(tick);
        }
    }

    fn restate(&mut self) {
        let known =
            self.now.members.iter().filter(|it| self.scene.group.people[*it.0].client_id.is_some());
        let members = known.map(|(who, it)| {
            self.scene.group.acquaintance(*who, it.topics.clone(), it.held.clone())
        });
        self.script.act(Act::Resume(self.loaded(), members.collect()));
    }

    fn loaded(&self) -> GroupEvent {
        GroupEvent::Loaded {
            state: self.state.unwrap_or(GroupState::Stable),
            generation: self.now.generation,
            protocol: self.now.protocol.clone(),
            leader: self.now.leader.map(|it| self.scene.group.id(it)),
            members: self.now.members.keys().map(|it| self.scene.group.loaded(*it)).collect(),
        }
    }

    pub(super) fn shift(&mut self, tick: usize, shift: Shift) {
        self.script.before(tick);
        let Shift::Loaded { by } = shift else {
            // Whether a write that was under way went through, only the next coordinator shows.
            self.deal = self.deal.filter(|it| it.0.is_granted());
            let was_whole = std::mem::replace(&mut self.now.is_whole, false);
            self.abandon_generation();
            self.now.is_whole = was_whole;
            if self.opening.is_some_and(|it| it.assumes_roster) {
                self.doubt_cause();
            }
            (self.is_unloaded, self.opening, self.joined_ms) = (true, None, None);
            self.pending.clear();
            self.script.emit(GroupEvent::Unloaded);
            return;
        };
        by.into_iter().for_each(|broker| self.script.act(Act::Move(broker)));
        (self.is_unloaded, self.life, self.state) = (false, self.life + 1, None);
        let Some(stored) = self.stored.clone() else { return self.lose_sight() };
        let heard = std::mem::replace(&mut self.now, stored).members;
        self.fading.clear();
        for (who, member) in &mut self.now.members {
            member.answered = heard.get(who).map_or(member.answered, |it| it.answered);
            // Only the chosen protocol is stored, so any JoinGroup may count as a change.
            (member.is_undated, member.terms, member.has_synced) = (true, None, true);
            self.fading.extend(self.hindsight.is_last_seen(*who, tick).then_some(*who));
        }
        self.state =
            Some(if self.now.members.is_empty() { GroupState::Empty } else { GroupState::Stable });
        self.script.emit(self.loaded());
    }

    pub(super) fn downgrade(&mut self, handover: Handover, tick: usize) {
        self.script.before(tick);
        let is_new = self.upcoming().is_some_and(|it| it.generation == 1);
        let members = if is_new { Vec::new() } else { handover.members };
        self.now.generation = if is_new { 0 } else { handover.generation };
        self.now.is_whole = handover.is_whole || is_new;
        self.state = Some(if is_new { GroupState::Empty } else { GroupState::Stable });
        for carried in members {
            let member = self.admit(carried.who, carried.heard);
            (member.topics, member.held, member.has_synced) = (carried.topics, carried.held, true);
            (member.session_ms, member.rebalance_ms) = (carried.session_ms, carried.rebalance_ms);
            if carried.is_in_sight {
                self.hear(carried.who, carried.heard, true);
            }
        }
        self.script.emit_848(ConsumerGroupEvent::Downgraded {
            generation: self.now.generation,
            protocol: None,
            leader: None,
            members: self.now.members.keys().map(|it| self.scene.group.loaded(*it)).collect(),
        });
    }
}

impl Survey<'_> {
    /// Returns the member's claim, unless it came later.
    fn meet(&mut self, who: Who) -> Option<&mut Partitions> {
        (who != NOBODY && !self.newcomers.contains(&who))
            .then(|| self.veterans.entry(who).or_default())
    }
}

/// Whether a JoinGroup was not turned away.
fn is_let_in(call: &Call) -> bool {
    let error = call.error().unwrap_or_default();
    matches!(
        error,
        ErrorCode::NONE | ErrorCode::MEMBER_ID_REQUIRED | ErrorCode::REBALANCE_IN_PROGRESS
    )
}
