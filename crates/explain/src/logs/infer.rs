//! Works out from clients' lines the broker's lines that the input lacks.

use groupscope_events::{LeaveReason, RejoinReason, Removal, Trigger};
use groupscope_logs::Fact;
use groupscope_sorted::{SortedMap, SortedSet};

use super::hindsight;
use super::lines::{Line, Log};

/// Members that log no generation are in the same one if they are assigned this close together.
const SAME_ROUND_MS: i64 = 2000;
/// A lower generation after this long is a new life of the group, and not a late line.
const LATE_MS: i64 = 600_000;

/// Two of KIP-848's heartbeats, by when a member has caught up with the group's epoch.
const LAG_MS: i64 = 11_000;
/// Members hear of a rebalance with their next heartbeats, and join.
const REJOIN_MS: i64 = 4000;
const MAX_LINES_AHEAD: usize = 10_000;

/// What a consumer's line shows of the rebalance that comes next.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// It is under way already.
    Heard,
    Left,
    Entered,
    Rejoined,
}

#[derive(Clone)]
struct Clue {
    at: usize,
    sign: Sign,
    process: usize,
    /// What the process had as it wrote the line.
    generation: Option<i32>,
    member: Option<String>,
    /// The next generation that a broker's line shows. The clue is to no later one.
    led_to: Option<i32>,
}

#[derive(Clone, Default)]
struct Standing {
    generation: Option<i32>,
    member: Option<String>,
    /// It is known not to be in the group.
    is_outside: bool,
    /// It has asked to join from outside, and has not been answered.
    is_entering: bool,
}

/// A classic generation, as its members saw it.
#[derive(Default)]
struct Round {
    generation: Option<i32>,
    first: usize,
    synced: Option<usize>,
    plan: Option<usize>,
    /// The id of each process that took part.
    members: SortedMap<usize, Option<String>>,
    /// Since the round before.
    clues: Vec<Clue>,
}

struct Inference<'a, 'l> {
    lines: &'l [Line<'a>],
    /// Each generation or epoch that a broker's line begins, and each that one completes.
    begun: SortedSet<i32>,
    formed: SortedSet<i32>,
    standings: SortedMap<usize, Standing>,
    clues: Vec<Clue>,
    rounds: Vec<Round>,
    epoch: Option<i32>,
    news: &'l mut Vec<(usize, Line<'a>)>,
}

pub(super) fn apply(log: &mut Log) {
    let mut groups = SortedMap::<&str, Vec<usize>>::new();
    for (at, line) in log.lines.iter().enumerate() {
        groups.entry(line.group_name()).or_default().push(at);
    }
    let mut news = Vec::new();
    for own in groups.values() {
        let mut inference = Inference {
            lines: &log.lines,
            begun: SortedSet::new(),
            formed: SortedSet::new(),
            standings: SortedMap::new(),
            clues: Vec::new(),
            rounds: Vec::new(),
            epoch: None,
            news: &mut news,
        };
        inference.run(own);
    }
    let is_start = |it: &(usize, Line)| matches!(it.1.fact, Fact::Stabilized | Fact::EpochRaised);
    if news.iter().any(is_start) {
        log.notes.push(
            "Some rebalances are read from consumers' logs alone. Their cause is the first that \
             those logs show: another member may have begun one earlier, and only the broker's log \
             shows an expired session."
                .to_owned(),
        );
    }
    hindsight::insert(&mut log.lines, news);
}

impl Inference<'_, '_> {
    fn run(&mut self, own: &[usize]) {
        let lines = self.lines;
        let mut turns = SortedMap::<usize, usize>::new();
        for line in own.iter().map(|at| &lines[*at]) {
            match (line.fact, line.generation) {
                (Fact::Preparing, Some(old)) => drop(self.begun.insert(old.saturating_add(1))),
                (Fact::Stabilized | Fact::EpochRaised, Some(new)) => drop(self.formed.insert(new)),
                _ => {}
            }
            if let (Some(process), Fact::Holds | Fact::Took) = (line.process, line.fact) {
                *turns.entry(process).or_default() += 1;
            }
        }
        let is_numbered = own.iter().any(|at| lines[*at].generation.is_some());
        // Logs with neither times nor generations cannot be laid side by side, so one has to do.
        let busiest = turns.iter().max_by_key(|it| *it.1).map(|it| *it.0);
        for &at in own {
            let line = &lines[at];
            if line.fact == Fact::Stabilized {
                let open = self.clues.iter_mut().rev().take_while(|it| it.led_to.is_none());
                open.for_each(|it| it.led_to = line.generation);
            }
            let is_news = line.generation > self.epoch;
            if matches!(line.fact, Fact::EpochRaised | Fact::TargetComputed) && is_news {
                (self.epoch, self.clues) = (line.generation, Vec::new());
            }
            let Some(process) = line.process else { continue };
            self.note_clue(at, process);
            let is_assigned = line.partitions.is_some()
                && matches!(line.fact, Fact::Holds | Fact::Took | Fact::Joined);
            let is_counted = line.stamp.is_some() || Some(process) == busiest;
            match (line.fact, line.generation) {
                (Fact::AtEpoch, Some(epoch)) if epoch > 0 => self.reach_epoch(at, process, epoch),
                (Fact::Joined | Fact::Synced | Fact::Plan | Fact::Holds | Fact::Took, Some(_)) => {
                    self.take_part(at, process, is_assigned || line.fact == Fact::Synced);
                }
                (Fact::Plan, None) if !is_numbered => self.take_part(at, process, false),
                _ if is_assigned && !is_numbered && is_counted => self.take_part(at, process, true),
                _ => {}
            }
        }
        let rounds = std::mem::take(&mut self.rounds);
        for (at, round) in rounds.iter().enumerate() {
            self.state(round, at.checked_sub(1).map(|it| &rounds[it]), at + 1 == rounds.len());
        }
    }

    fn note_clue(&mut self, at: usize, process: usize) {
        let line = &self.lines[at];
        let now = self.standings.entry(process).or_default();
        if line.member.is_some() {
            now.member.clone_from(&line.member);
        }
        let is_first_heartbeat = line.fact == Fact::Joining && line.member.is_some();
        let sign = match (line.fact, line.error) {
            (Fact::Configured, _) => {
                return *now = Standing { is_outside: true, ..Standing::default() };
            }
            (Fact::Leaving(_) | Fact::PollExpired, _) if !now.is_outside => {
                now.is_outside = true;
                Sign::Left
            }
            (Fact::Joining | Fact::IdIssued | Fact::Joined, _)
                if !now.is_entering
                    && (now.is_outside || line.fact == Fact::IdIssued || is_first_heartbeat) =>
            {
                now.is_entering = true;
                Sign::Entered
            }
            (Fact::Rejoining(RejoinReason::SessionTimedOut), _) | (Fact::Refused(_), Some(25)) => {
                now.is_outside = true;
                Sign::Heard
            }
            (Fact::Rejoining(RejoinReason::Error { .. }), _) | (Fact::Refused(_), Some(27)) => {
                Sign::Heard
            }
            (Fact::Rejoining(_), _) | (Fact::Refused(_), Some(22))
                if !now.is_outside && now.member.is_some() =>
            {
                Sign::Rejoined
            }
            _ => return,
        };
        let (generation, member) = (now.generation, now.member.clone());
        self.clues.push(Clue { at, sign, process, generation, member, led_to: None });
    }

    fn take_part(&mut self, at: usize, process: usize, is_synced: bool) {
        let line = &self.lines[at];
        let now = self.standings.entry(process).or_default();
        (now.generation, now.is_outside, now.is_entering) = (line.generation, false, false);
        let is_new = self.rounds.last().is_none_or(|last| {
            let after_ms = line.at_ms - self.lines[last.first].at_ms;
            match line.generation {
                Some(_) => {
                    line.generation > last.generation
                        || (line.generation < last.generation && after_ms > LATE_MS)
                }
                None => {
                    after_ms > SAME_ROUND_MS
                        || (last.synced.is_some() && last.members.contains_key(&process))
                }
            }
        });
        if is_new {
            let clues = std::mem::take(&mut self.clues);
            self.rounds.push(Round {
                generation: line.generation,
                first: at,
                clues,
                ..Round::default()
            });
        }
        let Some(round) = self.rounds.last_mut().filter(|it| it.generation == line.generation)
        else {
            return;
        };
        // A member's own word that it has come belongs to the round that it came to.
        self.clues.pop_if(|it| it.at == at);
        round.members.insert(process, now.member.clone());
        round.synced = round.synced.or(is_synced.then_some(at));
        round.plan = round.plan.or((line.fact == Fact::Plan).then_some(at));
    }

    fn state(&mut self, round: &Round, before: Option<&Round>, is_last: bool) {
        let (generation, first) = (round.generation, &self.lines[round.first]);
        let has = |set: &SortedSet<i32>| generation.is_some_and(|it| set.contains(&it));
        if !has(&self.begun) {
            self.state_start(round, before);
        }
        if !has(&self.formed) {
            let formed = first.imply(Fact::Stabilized, |it| {
                it.generation = generation;
                it.names = round.members.values().flatten().cloned().collect();
            });
            self.news.push((round.first, formed));
        }
        let received = |at: usize| {
            self.lines[at].imply(Fact::AssignmentReceived, |it| it.generation = generation)
        };
        match (round.synced, round.plan) {
            (Some(at), _) => self.news.push((at, received(at))),
            (None, Some(at)) if is_last => self.news.push((at + 1, received(at).earlier())),
            _ => {}
        }
    }

    fn state_start(&mut self, round: &Round, before: Option<&Round>) {
        let old = round.generation.map(|it| it.saturating_sub(1));
        let counts = |clue: &&Clue| match clue.sign {
            _ if clue.led_to.is_some() && clue.led_to != round.generation => false,
            Sign::Entered => round.members.contains_key(&clue.process),
            _ if clue.generation.is_some() => clue.generation == old,
            _ if before.is_some_and(|it| it.generation == old) || clue.led_to.is_some() => true,
            // Nothing says of which generation it is, so it must lead straight to this one.
            sign => {
                let is_back = sign == Sign::Left && round.members.contains_key(&clue.process);
                !is_back && self.lines[round.first].at_ms - self.lines[clue.at].at_ms <= REJOIN_MS
            }
        };
        let clue = round.clues.iter().find(counts);
        let told = clue.and_then(|clue| match clue.sign {
            Sign::Heard => None,
            // Members gather for the first generation, and the one that came first leads it.
            Sign::Entered if old == Some(0) && !self.leads(clue.process, round) => {
                Some((Trigger::MemberAdded, None))
            }
            Sign::Entered => {
                Some((Trigger::MemberAdded, round.members.get(&clue.process)?.clone()))
            }
            Sign::Left => Some((Trigger::MemberRemoved(Removal::Left), clue.member.clone())),
            Sign::Rejoined => Some((Trigger::ProtocolsChanged, clue.member.clone())),
        });
        let at = clue.map_or(round.first, |it| it.at);
        let is_timed = at != round.first
            && told.as_ref().is_some_and(|it| it.1.is_some() || it.0 != Trigger::MemberAdded);
        let difference =
            || self.difference(before.filter(|it| it.generation == old && old.is_some())?, round);
        let Some((trigger, member)) =
            told.or_else(difference).or(clue.map(|_| (Trigger::Unknown, None)))
        else {
            return;
        };
        let line = &self.lines[at];
        let start = line.imply(Fact::Preparing, |it| {
            // Without an id, the reason cannot be looked up with its consumer.
            let is_miss = matches!(
                line.fact,
                Fact::PollExpired | Fact::Leaving(LeaveReason::PollIntervalExceeded)
            );
            it.quote = (is_miss && member.is_none()).then(|| "poll timeout".to_owned());
            (it.generation, it.trigger, it.member) = (old, Some(trigger), member);
        });
        let position = at + usize::from(at != round.first);
        self.news.push((position, if is_timed { start } else { start.earlier() }));
    }

    fn leads(&self, process: usize, round: &Round) -> bool {
        round.plan.is_some_and(|at| self.lines[at].process == Some(process))
    }

    /// The one member that came or went between two of a leader's assignments.
    fn difference(&self, before: &Round, after: &Round) -> Option<(Trigger, Option<String>)> {
        let ids = |round: &Round| -> Option<SortedSet<&String>> {
            Some(self.lines[round.plan?].roster()?.into_iter().collect())
        };
        let (before, after) = (ids(before)?, ids(after)?);
        let came = after.iter().filter(|it| !before.contains(**it));
        let went = before.iter().filter(|it| !after.contains(**it));
        let mut changes = (came.map(|it| (Trigger::MemberAdded, it)))
            .chain(went.map(|it| (Trigger::MemberRemoved(Removal::Unknown), it)));
        let (trigger, id) = changes.next().filter(|_| changes.next().is_none())?;
        Some((trigger, Some((*id).clone())))
    }

    fn soon_after(&self, at: usize, process: usize) -> impl Iterator<Item = &Line<'_>> {
        let until_ms = self.lines[at].at_ms + LAG_MS;
        let later = self.lines[at..].iter().take(MAX_LINES_AHEAD);
        later
            .take_while(move |it| it.at_ms <= until_ms)
            .filter(move |it| it.process == Some(process))
    }

    /// A member that joins just after another is first given that one's epoch, and no partitions.
    fn may_lag(&self, at: usize, process: usize, epoch: i32) -> bool {
        let mut verdicts = self.soon_after(at, process).filter_map(|it| match it.fact {
            Fact::AtEpoch if it.generation > Some(epoch) => Some(true),
            Fact::Took | Fact::Holds => {
                it.partitions.as_ref().filter(|it| !it.is_empty()).map(|_| false)
            }
            _ => None,
        });
        verdicts.next().unwrap_or(true)
    }

    /// Each join or leave raises a KIP-848 group's epoch by one. Where as many were seen as the
    /// epoch has risen by, they are its causes.
    fn reach_epoch(&mut self, at: usize, process: usize, epoch: i32) {
        let now = self.standings.entry(process).or_default();
        if now.is_entering {
            (now.is_outside, now.is_entering) = (false, false);
        }
        if self.epoch.is_some_and(|known| epoch <= known) {
            return;
        }
        let rise = self.epoch.replace(epoch).map(|known| (epoch - known) as usize);
        let mut clues = std::mem::take(&mut self.clues);
        clues.retain(|it| matches!(it.sign, Sign::Entered | Sign::Left) && it.member.is_some());
        // A member may log its epoch long after it got there, so a joiner's own must agree.
        let agrees = |(back, clue): (usize, &Clue)| {
            let mut epochs =
                self.soon_after(clue.at, clue.process).filter(|it| it.fact == Fact::AtEpoch);
            let first = epochs.find_map(|it| it.generation.filter(|it| *it > 0));
            clue.sign != Sign::Entered || first.is_some_and(|it| it <= epoch - back as i32)
        };
        if rise != Some(clues.len()) || !clues.iter().rev().enumerate().all(agrees) {
            let own =
                clues.iter().rposition(|it| it.process == process && it.sign == Sign::Entered);
            self.clues = clues.split_off(own.map_or(clues.len(), |at| at + 1));
            let is_its_own = own.is_some() && !self.may_lag(at, process, epoch);
            clues = clues.pop().filter(|_| is_its_own).into_iter().collect();
        }
        for (back, clue) in clues.iter().rev().enumerate().rev() {
            let (epoch, line) = (epoch - back as i32, &self.lines[clue.at]);
            let fact = match clue.sign {
                Sign::Left => Fact::Removed(Removal::Left),
                _ => Fact::AddedToEpochs,
            };
            if !self.formed.contains(&epoch) {
                let cause = line.imply(fact, |it| it.member.clone_from(&clue.member));
                let raised = line.imply(Fact::EpochRaised, |it| it.generation = Some(epoch));
                self.news.extend([(clue.at + 1, cause), (clue.at + 1, raised)]);
            }
        }
        // The epoch that a member is first seen at may be hours old.
        if clues.is_empty() && rise.is_some() && !self.formed.contains(&epoch) {
            let line = &self.lines[at];
            let raised = line.imply(Fact::EpochRaised, |it| {
                (it.generation, it.member) = (Some(epoch), line.member.clone());
            });
            self.news.push((at, raised.earlier()));
        }
    }
}
