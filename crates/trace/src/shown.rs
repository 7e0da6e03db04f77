//! How much of each rebalance a capture or a log shows, and at which steps.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, GroupState, MemberEvent, Millis, Removal,
};
use groupscope_wire::ApiKey;

use crate::moves::{self, Gains, Holding, Move, Owner};
use crate::{Change, Happening, Origin, Rebalance, Snapshot, Step, Stimulus, Trace};

/// A join phase that ends this soon after a removal was waiting for that member.
const PROMPT_MS: Millis = 500;

/// What a trace does not show of a rebalance. A simulated or recorded one has no gaps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gaps {
    /// When it began.
    pub start: bool,
    /// When its join phase ended.
    pub join: bool,
    /// Whether and when the group became Stable.
    pub end: bool,
    /// Whom it waited for, if anyone.
    pub wait: bool,
    /// Whether it had members beside those that are listed.
    pub members: bool,
    pub moved: bool,
}

/// The steps that show one rebalance, and the partitions that changed hands in it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// Where its generation or epoch first appears.
    pub joined_step: usize,
    pub completed_step: Option<usize>,
    /// Where the member that it waited for arrived or was removed.
    pub waited_step: Option<usize>,
    /// `None` unless the trace shows every new owner and every last one.
    pub moves: Option<Vec<Move>>,
    /// What the members in sight were given, with no `from`. It is for when `moves` is unknown.
    pub given: Vec<Move>,
}

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    /// Corrects what an import's rebalances would otherwise take for granted. `end` is the state
    /// after the last step.
    pub(crate) fn review(
        trace: &Trace,
        end: &Snapshot,
        rebalances: &mut [Rebalance],
    ) -> Vec<Sighting> {
        let mut review = Review::new(trace, end, rebalances);
        for (index, step) in trace.steps.iter().enumerate() {
            review.step(index, step);
        }
        review.finish()
    }
}

/// One rebalance, as far as the steps have been read.
#[derive(Default)]
struct Seen {
    sighting: Sighting,
    gains: Gains,
    is_wait_stated: bool,
    /// The member whose removal ended the join phase.
    removed_last: Option<String>,
    is_told_by_broker: bool,
}

struct Review<'a> {
    trace: &'a Trace,
    end: &'a Snapshot,
    rebalances: &'a mut [Rebalance],
    seen: Vec<Seen>,
    /// The last generation that appeared, with or without members.
    generation: Option<i32>,
    held: Vec<Holding<'a>>,
    /// The latest timeout, if nothing has happened in the group since.
    expiry: Option<(usize, &'a String)>,
}

impl<'a> Review<'a> {
    fn new(trace: &'a Trace, end: &'a Snapshot, rebalances: &'a mut [Rebalance]) -> Self {
        let (seen, held) = (Vec::new(), Vec::new());
        Self { trace, end, rebalances, seen, generation: None, held, expiry: None }
    }

    fn step(&mut self, index: usize, step: &'a Step) {
        let is_restated = matches!(
            step.happening(),
            Some(Happening::Resumed { .. } | Happening::Recognized { .. })
        );
        for change in &step.changes {
            match change {
                Change::Group(group, event) if *group == self.end.group => {
                    self.group_event(index, step, event);
                }
                Change::Member(client, event) if self.end.consumers.contains_key(client) => {
                    let owner = Owner::Client(*client);
                    let is_lost = matches!(event, MemberEvent::Lost(_));
                    let holding =
                        |owner, partitions| Holding { step: index, owner, partitions, is_lost };
                    match event {
                        MemberEvent::Assigned { generation, partitions } if !is_restated => {
                            match self.position(*generation) {
                                Some(at) => self.seen[at].gains.add(index, owner, partitions),
                                None => self.held.push(holding(owner, partitions)),
                            }
                        }
                        MemberEvent::Assigned { partitions, .. }
                        | MemberEvent::Revoked(partitions)
                        | MemberEvent::Lost(partitions) => {
                            self.held.push(holding(owner, partitions));
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn group_event(&mut self, index: usize, step: &Step, event: &'a GroupEvent) {
        let expiry = self.expiry.take();
        match event {
            GroupEvent::MemberRemoved {
                member_id,
                why: Removal::MissedJoin | Removal::SessionExpired,
            } => self.expiry = Some((index, member_id)),
            GroupEvent::JoinCompleted { generation, members, .. } => {
                if step.leaves_members(*generation, members) {
                    let is_prompt = |&(at, _): &(usize, &String)| {
                        step.at_ms.saturating_sub(self.trace.steps[at].at_ms) <= PROMPT_MS
                    };
                    let expiry = expiry.filter(is_prompt);
                    self.begin(index, step, *generation, expiry);
                } else if self
                    .generation
                    .is_none_or(|last| last.checked_add(1) == Some(*generation))
                {
                    // After a jump the count stays behind, so that the next one shows the gap.
                    self.generation = Some(*generation);
                }
            }
            GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { epoch, .. }) => {
                self.begin(index, step, *epoch, None);
            }
            GroupEvent::Stabilized { generation } => {
                if let Some(at) = self.position(*generation) {
                    self.seen[at].sighting.completed_step = Some(index);
                }
            }
            GroupEvent::Consumer(ConsumerGroupEvent::StateChanged(
                GroupState::Stable | GroupState::Empty,
            )) => {
                if let Some(last) = self.seen.last_mut() {
                    last.sighting.completed_step.get_or_insert(index);
                }
            }
            GroupEvent::Shown { generation, detail } => {
                if let Some(at) = self.position(*generation) {
                    self.detail(at, index, detail);
                }
            }
            _ => {}
        }
    }

    fn begin(
        &mut self,
        index: usize,
        step: &Step,
        generation: i32,
        expiry: Option<(usize, &String)>,
    ) {
        let Some(rebalance) = self.rebalances.get(self.seen.len()) else { return };
        let mut seen = Seen::default();
        seen.sighting.joined_step = index;
        seen.sighting.waited_step = expiry.map(|(at, _)| at);
        seen.removed_last = expiry.map(|(_, id)| id.clone());
        seen.is_told_by_broker = matches!(step.stimulus, Stimulus::Broker(_));
        // Kafka 4.2 and later give a new KIP-848 group epoch 1, so its first rise is to 2.
        let is_birth = generation == 1
            || (rebalance.is_kip848 && generation == 2 && rebalance.members.len() == 1);
        let last = self.generation.replace(generation);
        seen.gains.is_first = self.seen.is_empty() && is_birth && !self.follows_a_member(last);
        seen.gains.follows_a_gap = last.and_then(|it| it.checked_add(1)) != Some(generation);
        self.seen.push(seen);
    }

    fn follows_a_member(&self, last_generation: Option<i32>) -> bool {
        let was_a_join = |it: &Rebalance| {
            it.generation == 1
                || it.start.as_ref().is_some_and(|it| it.cause == crate::Cause::MemberJoined)
        };
        last_generation.is_some() || !self.rebalances.first().is_some_and(was_a_join)
    }

    fn detail(&mut self, at: usize, index: usize, detail: &Detail) {
        let (rebalance, seen) = (&mut self.rebalances[at], &mut self.seen[at]);
        match detail {
            Detail::StartUnknown => rebalance.gaps.start = true,
            Detail::JoinUnknown => rebalance.gaps.join = true,
            Detail::EndUnknown => rebalance.gaps.end = true,
            Detail::SomeMembers { count } => {
                rebalance.member_count = count.map(|count| count as usize);
                rebalance.gaps.members = rebalance.member_count != Some(rebalance.members.len());
            }
            Detail::WaitedFor { member_id } => {
                rebalance.waited_for.clone_from(member_id);
                (rebalance.gaps.wait, seen.is_wait_stated) = (false, true);
                // Under KIP-848 the wait ends as the group comes to rest.
                if !rebalance.is_kip848 {
                    seen.sighting.waited_step.get_or_insert(index);
                }
            }
            Detail::WaitUnknown => (rebalance.gaps.wait, seen.is_wait_stated) = (true, true),
            Detail::MovesUnknown => seen.gains.is_doubted = true,
            Detail::Assignment(shares) => seen.gains.state(index, shares, self.end),
            _ => {}
        }
    }

    fn position(&self, generation: i32) -> Option<usize> {
        self.rebalances[..self.seen.len()].iter().rposition(|it| it.generation == generation)
    }

    fn finish(mut self) -> Vec<Sighting> {
        let count = self.seen.len();
        let mut messages = self.trace.steps.iter().filter_map(Step::message);
        // As in a paste of JoinGroups alone.
        let hides_syncs = self.trace.origin == Some(Origin::Frames)
            && !messages.any(|it| it.api == ApiKey::SYNC_GROUP);
        for (at, (rebalance, seen)) in self.rebalances.iter_mut().zip(&mut self.seen).enumerate() {
            rebalance.gaps.end |= hides_syncs && !rebalance.is_kip848 && at + 1 < count;
            if let Some(origin) = self.trace.origin {
                find_gaps(origin, rebalance, seen);
            }
            let Sighting { joined_step, completed_step, waited_step, .. } = &mut seen.sighting;
            if rebalance.completed_ms == Some(rebalance.joined_ms) {
                completed_step.get_or_insert(*joined_step);
            }
            let arrival = if rebalance.is_kip848 { *completed_step } else { Some(*joined_step) };
            *waited_step = rebalance.waited_for.as_ref().and(waited_step.or(arrival));
            let is_overtaken = at + 1 < count && rebalance.completed_ms.is_none();
            seen.gains.weigh(self.trace.origin, rebalance, is_overtaken, self.end);
            seen.gains.until_step(completed_step.unwrap_or(*joined_step));
        }
        let gains: Vec<&Gains> = self.seen.iter().map(|it| &it.gains).collect();
        let moves = moves::follow(self.trace, self.end, self.rebalances, &gains, &self.held);
        let mut sightings = Vec::new();
        for ((rebalance, seen), (moves, given)) in
            self.rebalances.iter_mut().zip(self.seen).zip(moves)
        {
            if self.trace.origin.is_some() {
                rebalance.gaps.moved = moves.is_none();
                rebalance.moved = moves.iter().flatten().map(Move::count).sum();
            }
            sightings.push(Sighting { moves, given, ..seen.sighting });
        }
        sightings
    }
}

fn find_gaps(origin: Origin, rebalance: &mut Rebalance, seen: &mut Seen) {
    let Rebalance { gaps, waited_for, is_kip848, .. } = rebalance;
    gaps.start |= rebalance.start.is_none();
    // A client's log may leave out the end of a rebalance that did end.
    gaps.end |=
        origin == Origin::Logs && rebalance.completed_ms.is_none() && !seen.is_told_by_broker;
    if !seen.is_wait_stated {
        let removed = seen.removed_last.take();
        gaps.wait = removed.is_none()
            && (origin == Origin::Logs || gaps.members || gaps.start || (*is_kip848 && gaps.end));
        *waited_for = removed.or(waited_for.take());
    }
    if gaps.wait {
        *waited_for = None;
    }
    rebalance.waited_for_old_process = false;
}
