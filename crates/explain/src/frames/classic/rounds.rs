//! What hindsight gives a classic group: how each join phase ended, and who was still there.

use groupscope_events::{GroupState, Millis};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use super::PROMPT_MS;
use crate::frames::Scene;
use crate::frames::calls::{Body, Call, Joined, NOBODY, Who};

/// The JoinGroup replies that opened one generation.
#[derive(Debug)]
pub(super) struct Round {
    pub generation: i32,
    pub protocol: Option<String>,
    pub leader: Who,
    /// The tick of the first reply, and that of the last request before it.
    pub tick: usize,
    pub last_request: usize,
    /// All the members, which only the leader is told.
    pub roster: Option<SortedSet<Who>>,
    pub answered: SortedSet<Who>,
    /// Whether one of the requests is from before the capture.
    pub has_lone_reply: bool,
    /// The group was in this generation already, and the replies only say so again.
    pub is_echo: bool,
    /// One static member was answered at once, which needs no rebalance.
    pub may_be_echo: bool,
    life: usize,
    is_stored: bool,
}

#[derive(Debug, Default)]
pub(super) struct Hindsight {
    pub rounds: Vec<Round>,
    /// By the tick of a JoinGroup, the round that answered it.
    pub round_of: SortedMap<usize, usize>,
    /// The last tick at which each id is shown to be a member.
    pub last_present: SortedMap<Who, usize>,
    /// By generation and life, the last request that found the group outside a join phase.
    pub last_calm: SortedMap<(i32, usize), usize>,
    pub session_range_ms: Option<(Millis, Millis)>,
    proven: Option<i32>,
    /// The members of a Stable group, until its generation is known.
    described: Option<SortedSet<Who>>,
}

impl Hindsight {
    /// `replies` has each answered call with the tick of its reply, in that order.
    pub(super) fn new(scene: &Scene, replies: &mut dyn Iterator<Item = (usize, &Call)>) -> Self {
        let mut all = Self::default();
        for (tick, call) in replies {
            let is_stale = call.error() == Some(ErrorCode::ILLEGAL_GENERATION);
            if call.proven_generation().is_some() || is_stale || call.joined().is_some() {
                all.see_present(call.who, call.tick);
            }
            if let Some(generation) = call.proven_generation() {
                all.proven = Some(generation);
                if call.is_calm() {
                    all.last_calm.insert((generation, call.life), call.tick);
                    all.confirm(generation, call);
                }
            }
            match &call.body {
                Body::Join(join) => {
                    if let Some(ms) = join.session_ms {
                        let (least, most) = all.session_range_ms.unwrap_or((ms, ms));
                        all.session_range_ms = Some((least.min(ms), most.max(ms)));
                    }
                    if let Some(joined) = &join.outcome {
                        all.see_joined(scene, tick, call, joined, join.is_first);
                    }
                }
                Body::Leave(leavers) => {
                    let gone = leavers.iter().filter(|it| !it.is_refused);
                    gone.for_each(|it| all.see_present(it.who, call.tick));
                }
                Body::Described(group) => {
                    group.members.iter().for_each(|it| all.see_present(it.who, tick));
                    let members = group.members.iter().map(|it| it.who);
                    all.described = (group.state == GroupState::Stable).then(|| members.collect());
                }
                _ => {}
            }
        }
        all
    }

    fn see_present(&mut self, who: Who, tick: usize) {
        let last = self.last_present.entry(who).or_default();
        *last = tick.max(*last);
    }

    /// The leader's assignment, or a description of the generation, lists its members too.
    fn confirm(&mut self, generation: i32, call: &Call) {
        let described = self.described.take();
        let Some(round) = self.rounds.last_mut().filter(|it| it.generation == generation) else {
            return;
        };
        let mut listed = described;
        if let Body::Sync(sync) = &call.body {
            round.is_stored = true;
            let dealt: SortedSet<Who> = sync.shares.iter().map(|it| it.0).collect();
            // A leader need not deal to a member that gets nothing.
            let is_all = !dealt.is_empty() && round.answered.iter().all(|it| dealt.contains(it));
            listed = listed.or(is_all.then_some(dealt));
        }
        round.roster = round.roster.take().or(listed);
    }

    fn see_joined(
        &mut self,
        scene: &Scene,
        tick: usize,
        call: &Call,
        joined: &Joined,
        is_first: bool,
    ) {
        let is_static = is_first && scene.group.instance(call.who).is_some();
        let is_its = |round: &Round| {
            let is_listed = round.roster.as_ref().is_none_or(|all| all.contains(&call.who));
            round.generation == joined.generation
                && (round.life == call.life || round.is_stored || call.tick < round.tick)
                && (is_listed || is_static || call.tick < round.tick)
        };
        // Replies on different connections may overtake each other.
        let recent = self.rounds.len().saturating_sub(2);
        let known = self.rounds[recent..].iter().rposition(is_its).map(|at| recent + at);
        let at = known.unwrap_or_else(|| {
            let is_prompt = scene.ms(tick) - scene.ms(call.tick) <= PROMPT_MS;
            let is_new_round =
                self.rounds.last().is_some_and(|it| it.generation == joined.generation);
            self.described = None;
            self.rounds.push(Round {
                generation: joined.generation,
                protocol: joined.protocol.clone(),
                leader: joined.leader.unwrap_or(NOBODY),
                tick,
                last_request: 0,
                roster: None,
                answered: SortedSet::new(),
                has_lone_reply: false,
                is_echo: joined.skips_assignment
                    || !is_new_round && self.proven == Some(joined.generation),
                may_be_echo: is_static && is_prompt && joined.members.is_empty(),
                life: call.life,
                is_stored: false,
            });
            self.rounds.len() - 1
        });
        self.round_of.insert(call.tick, at);
        let round = &mut self.rounds[at];
        if call.is_asked && call.tick > round.tick {
            return;
        }
        round.may_be_echo &= round.answered.is_empty();
        round.answered.insert(call.who);
        round.has_lone_reply |= !call.is_asked;
        round.last_request = round.last_request.max(call.tick);
        if !joined.members.is_empty() {
            round.roster = Some(joined.members.iter().copied().collect());
        }
        let ended = round.tick;
        joined.members.iter().chain([&call.who]).for_each(|who| self.see_present(*who, ended));
    }

    /// Whether nothing after this tick shows the member in the group.
    pub(super) fn is_last_seen(&self, who: Who, tick: usize) -> bool {
        self.last_present.get(&who).is_none_or(|last| *last <= tick)
    }
}
