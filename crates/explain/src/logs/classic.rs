//! Steps for a classic group's generations.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, GroupState, LoadedMember, Removal, Trigger,
};
use groupscope_logs::Fact;
use groupscope_sorted::SortedSet;

use super::group::Stage;
use super::lines::{Line, Standing};
use super::story::{Role, Story};

/// Lines further than this from a generation are about another with the same number.
const WITNESS_MS: i64 = 1_800_000;
/// As above, where the log has no numbers.
const UNNUMBERED_WITNESS_MS: i64 = 2000;
/// A join phase that ends this soon after a member's JoinGroup was waiting for it.
const PROMPT_MS: i64 = 1000;
/// Two members' lines closer than this do not show whose request came last.
const PHOTO_FINISH_MS: i64 = 50;

/// What the other lines say of one generation.
#[derive(Default)]
struct Testimony<'a> {
    members: SortedSet<String>,
    leader: Option<String>,
    protocol: Option<String>,
    /// A leader's line that has every member.
    plan: Option<&'a Line<'a>>,
    is_from_clients: bool,
}

impl<'a> Story<'a> {
    pub(super) fn prepare(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        let (old, group) = (line.generation, &mut self.groups[at]);
        let follows = old.is_some() && old == group.generation;
        match group.stage {
            Stage::Preparing { old: known, .. } if known == old => return,
            Stage::Preparing { old, .. } => self.close_unseen(line, old),
            // It was overtaken, which only a log that has the assignments' lines can show.
            Stage::Completing(_)
                if follows
                    && group.shows_assignments
                    && group.is_formed_by_broker
                    && !group.is_kip848
                    && line.standing == Standing::Written => {}
            _ => self.abandon(line),
        }
        let group = &mut self.groups[at];
        if !follows {
            group.fresh.retain(|_| line.standing == Standing::Written);
            group.doubt();
        }
        group.is_whole |= old == Some(0) && line.standing == Standing::Written;
        if std::mem::take(&mut group.is_kip848) {
            let (generation, members) = (old.unwrap_or(-1), loaded(&group.members));
            let event = ConsumerGroupEvent::Downgraded {
                generation,
                protocol: None,
                leader: None,
                members,
            };
            self.broker_step(line, vec![GroupEvent::Consumer(event)]);
        }
        let trigger = line.trigger.or_else(|| self.untold_trigger(at, line));
        let prompt = self.groups[at].prompt.take().filter(|_| line.trigger.is_none());
        let member_id = line.subjects().next().cloned().or(trigger.and(prompt).and_then(|it| it.1));
        match (trigger, &member_id) {
            (Some(Trigger::MemberAdded), Some(id)) => self.add(line, id),
            (Some(Trigger::MemberRemoved(why)), _) => self.remove(line, why),
            (_, Some(id)) => {
                self.client_of_id(line, id, Role::Member);
                self.groups[at].fresh.insert(id.clone());
            }
            _ => {}
        }
        let group = &mut self.groups[at];
        let quoted = group.last_quote.take().filter(|it| Some(&it.0) == member_id.as_ref());
        let client_reason = line.quote.clone().or(quoted.map(|it| it.1));
        let since_ms = (line.standing != Standing::ImpliedEarlier).then_some(line.at_ms);
        group.stage = Stage::Preparing { old, since_ms };
        let trigger = trigger.unwrap_or(Trigger::Unknown);
        self.broker_step(
            line,
            vec![GroupEvent::RebalanceStarted { trigger, member_id, client_reason }],
        );
    }

    /// Before 2.1 a rebalance has no reason, but an expiry has a line of its own just before it.
    fn untold_trigger(&self, at: usize, line: &Line) -> Option<Trigger> {
        let (trigger, _, at_ms) = self.groups[at].prompt.as_ref()?;
        (line.at_ms - at_ms <= PHOTO_FINISH_MS).then_some(*trigger)
    }

    /// A later line shows that the running rebalance has ended, and nothing shows when or how.
    fn close_unseen(&mut self, line: &Line, old: Option<i32>) {
        let unseen =
            line.imply(Fact::Stabilized, |it| it.generation = old.map(|it| it.saturating_add(1)));
        self.form(&unseen.earlier());
        self.abandon(line);
    }

    pub(super) fn form(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        let old = line.generation.map(|it| it.saturating_sub(1));
        let told = self.testimony(line);
        let group = &mut self.groups[at];
        let start = match group.stage {
            Stage::Preparing { old: known, since_ms } if known == old => Some(since_ms),
            Stage::Preparing { old, .. } => {
                self.close_unseen(line, old);
                None
            }
            _ if line.generation.is_some() && line.generation == group.generation => return,
            // The log begins as this one ends, and shows nothing else of it.
            _ if !group.has_begun
                && line.standing == Standing::Written
                && !told.is_from_clients =>
            {
                let (name, number) = (line.group_name(), line.generation.unwrap_or(-1));
                self.incident.notes.extend((self.groups.len() <= 8).then(|| {
                    format!("The log begins as generation {number} of {name} forms, and does not show the rebalance that led to it.")
                }));
                return self.resume(line, GroupState::CompletingRebalance);
            }
            _ => None,
        };
        if start.is_none() {
            self.abandon(line);
            self.groups[at].fresh.retain(|_| line.standing == Standing::Written);
            self.groups[at].doubt();
        }
        let (members, count) = self.roll_call(at, line, &told);
        for id in &members {
            self.client_of_id(line, id, Role::Member);
        }
        let is_whole = count == Some(members.len() as u32);
        let waited_for = start
            .flatten()
            .filter(|_| is_whole)
            .and_then(|since_ms| self.last_to_join(at, line, &members, since_ms));
        let group = &mut self.groups[at];
        let before = std::mem::replace(&mut group.members, members.clone());
        (group.fresh, group.issued, group.prompt) = (SortedSet::new(), SortedSet::new(), None);
        (group.generation, group.is_whole, group.is_kip848) = (line.generation, is_whole, false);
        for id in before.iter().filter(|it| is_whole && !members.contains(*it)) {
            self.groups[at].gone.insert(id.clone());
            let client = self.known_client(self.group_of(line), id);
            client.into_iter().for_each(|it| self.fall_silent(line, it));
        }
        let formed = GroupEvent::JoinCompleted {
            generation: line.generation.unwrap_or(-1),
            protocol: told.protocol,
            leader: told.leader,
            members: members.iter().cloned().collect(),
            votes: Vec::new(),
        };
        let step = self.broker_step(line, vec![formed]);
        (self.groups[at].stage, self.groups[at].formed_ms) = (Stage::Completing(step), line.at_ms);
        self.groups[at].is_formed_by_broker = line.standing == Standing::Written;
        let plan = told.plan.filter(|it| !it.shares.is_empty());
        let details = [
            (!is_whole).then_some(Detail::SomeMembers { count }),
            (start == Some(None)).then_some(Detail::StartUnknown),
            (line.standing == Standing::ImpliedEarlier).then_some(Detail::JoinUnknown),
            waited_for.map(|id| Detail::WaitedFor { member_id: Some(id) }),
            plan.map(|it| Detail::Assignment(it.shares.clone())),
        ];
        details.into_iter().flatten().for_each(|it| self.show(at, step, it));
        if !self.groups[at].shows_assignments
            && line.standing == Standing::Written
            && !told.is_from_clients
        {
            self.note(
                "The log has no \"Assignment received from leader\" line, so its rebalances are timed \
                 to \"Stabilized group\". If no lines were filtered out, the leader never sent an assignment.",
            );
            self.settle(line);
        }
    }

    fn testimony(&self, line: &Line) -> Testimony<'a> {
        let key = (self.group_of(line).0, line.generation.unwrap_or(-1));
        let reach_ms = if line.generation.is_some() { WITNESS_MS } else { UNNUMBERED_WITNESS_MS };
        let all = self.witnesses.get(&key).map_or(&[][..], |it| it);
        let from_ms = if line.generation.is_some() { line.at_ms - reach_ms } else { line.at_ms };
        let near = &all[all.partition_point(|it| it.at_ms < from_ms)..];
        let mut told =
            Testimony { members: line.names.iter().cloned().collect(), ..Testimony::default() };
        for &it in near.iter().take_while(|it| it.at_ms <= line.at_ms + reach_ms) {
            told.is_from_clients |= it.process.is_some();
            told.protocol = told.protocol.or(it.protocol.clone());
            let leader = if it.fact == Fact::AssignmentReceived { &it.member } else { &it.other };
            told.leader = told.leader.or(leader.clone());
            told.plan = told.plan.or(it.roster().map(|_| it));
            // Without numbers, a member's next line may be of the next generation.
            if line.generation.is_some() || it.fact == Fact::Plan {
                let ids = it.member.iter().chain(it.shares.iter().map(|share| &share.0));
                ids.for_each(|id| _ = told.members.insert(id.clone()));
            }
        }
        told.leader.iter().for_each(|id| _ = told.members.insert(id.clone()));
        told
    }

    /// The members that a generation is known to have had, and how many it had.
    fn roll_call(
        &self,
        at: usize,
        line: &Line,
        told: &Testimony,
    ) -> (SortedSet<String>, Option<u32>) {
        if let Some(ids) = told.plan.and_then(Line::roster) {
            return (ids.iter().copied().cloned().collect(), Some(ids.len() as u32));
        }
        let group = &self.groups[at];
        let union = |sets: &[&SortedSet<String>]| -> SortedSet<String> {
            sets.iter().flat_map(|it| it.iter()).cloned().collect()
        };
        let sure = union(&[&told.members, &group.fresh]);
        // Old brokers give no count, and drop those that miss a rebalance without a line.
        let Some(count) = line.count else { return (sure, None) };
        let known = union(&[&sure, &group.members]);
        let invited = union(&[&known, &group.issued]);
        let members = match count as usize {
            count if group.is_whole && invited.len() == count => invited,
            count if known.len() <= count => known,
            count if sure.len() <= count => sure,
            _ => SortedSet::new(),
        };
        (members, Some(count))
    }

    /// Only every member's own log shows whose JoinGroup came last.
    fn last_to_join(
        &self,
        at: usize,
        line: &Line,
        members: &SortedSet<String>,
        since_ms: i64,
    ) -> Option<String> {
        let mut joins = Vec::new();
        for id in members {
            let person = &self.people[self.known_client(self.group_of(line), id)?.0];
            joins.push((person.joining_ms.filter(|it| *it >= since_ms - PROMPT_MS)?, id));
        }
        groupscope_sorted::sort(&mut joins);
        let (last_ms, id) = joins.pop()?;
        let removal_ms = self.groups[at].last_removal_ms.unwrap_or(since_ms).max(since_ms);
        let rival_ms = joins.last().map_or(removal_ms, |it| it.0.max(removal_ms));
        let is_clear = last_ms - rival_ms >= PHOTO_FINISH_MS && line.at_ms - last_ms <= PROMPT_MS;
        (is_clear && self.incident.is_timed()).then(|| id.clone())
    }

    pub(super) fn settle(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        let old = line.generation.map(|it| it.saturating_sub(1));
        let (group, is_written) = (&self.groups[at], line.standing == Standing::Written);
        if is_written && matches!(group.stage, Stage::Preparing { old: known, .. } if known == old)
        {
            self.close_join(line);
        }
        let group = &mut self.groups[at];
        if group.generation != line.generation || group.is_kip848 {
            if is_written {
                self.abandon(line);
                self.resume(line, GroupState::Stable);
            }
            return;
        }
        match group.stage {
            Stage::Completing(step) if line.standing == Standing::ImpliedEarlier => {
                self.show(at, step, Detail::EndUnknown);
            }
            Stage::Completing(_) => {}
            Stage::AtRest if is_written && line.fact == Fact::AssignmentReceived => {}
            _ => return,
        }
        self.groups[at].stage = Stage::AtRest;
        self.broker_step(
            line,
            vec![GroupEvent::Stabilized { generation: line.generation.unwrap_or(-1) }],
        );
    }

    /// An assignment has arrived, and the line that ended the join phase is missing.
    fn close_join(&mut self, line: &Line) {
        self.form(&line.imply(Fact::Stabilized, |it| it.generation = line.generation).earlier());
    }

    pub(super) fn empty(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        let old = line.generation.map(|it| it.saturating_sub(1));
        match self.groups[at].stage {
            Stage::Preparing { old: known, .. } if known != old => self.close_unseen(line, known),
            _ => self.abandon(line),
        }
        let left = std::mem::take(&mut self.groups[at].members);
        let stragglers = line
            .imply(Fact::Removed(Removal::Unknown), |it| it.names = left.iter().cloned().collect());
        self.remove(&stragglers, Removal::Unknown);
        let group = &mut self.groups[at];
        (group.generation, group.is_whole, group.fresh) = (line.generation, true, SortedSet::new());
        let generation = line.generation.unwrap_or(-1);
        let (members, votes) = (Vec::new(), Vec::new());
        self.broker_step(
            line,
            vec![GroupEvent::JoinCompleted {
                generation,
                protocol: None,
                leader: None,
                members,
                votes,
            }],
        );
    }

    /// The group is at the line's generation, however it came there.
    pub(super) fn resume(&mut self, line: &Line, state: GroupState) {
        let at = self.group_of(line).0;
        if let Stage::Preparing { old, .. } = self.groups[at].stage
            && old < line.generation
        {
            self.close_unseen(line, old);
        }
        self.abandon(line);
        let group = &mut self.groups[at];
        (group.fresh, group.generation, group.is_kip848) =
            (SortedSet::new(), line.generation, false);
        group.doubt();
        let generation = line.generation.unwrap_or(-1);
        let loaded = GroupEvent::Loaded {
            state,
            generation,
            protocol: None,
            leader: None,
            members: Vec::new(),
        };
        match line.fact {
            Fact::Loaded => drop(self.broker_step(line, vec![loaded])),
            _ => self.restate(line, loaded),
        }
    }
}

fn loaded(members: &SortedSet<String>) -> Vec<LoadedMember> {
    members.iter().map(|id| LoadedMember { member_id: id.clone(), instance_id: None }).collect()
}
