//! Writes a KIP-848 group's events, and says of each epoch what the frames do not show.

use groupscope_events::{
    Adoption, ConsumerGroupEvent, GroupEvent, GroupState, Partitions, Removal, Standing, Trigger,
};
use groupscope_sorted::SortedMap;

use super::outset::Outset;
use super::rows::{Row, Rows};
use super::{Fact, Findings, Member, Rise};
use crate::frames::calls::{Body, Description, Who};
use crate::frames::eras::Era;
use crate::frames::moves::Shift;
use crate::frames::schedule::Kind;
use crate::frames::script::{Act, Script};
use crate::frames::{Scene, shares};

struct Teller<'a, 'b> {
    scene: &'a Scene<'a>,
    script: &'a mut Script<'b>,
    /// Those that are yet to be told.
    facts: &'a [(usize, Fact<'a>)],
    rises: &'a [Rise],
    members: SortedMap<Who, Standing>,
    epoch: i32,
    target_epoch: i32,
    state: GroupState,
    assignor: Option<&'a str>,
    matches: SortedMap<String, Vec<String>>,
    rows: Rows<'a>,
}

/// Returns the last epoch, and whether all its members are in sight.
pub(super) fn tell(
    scene: &Scene,
    era: &Era,
    outset: Outset,
    findings: &Findings,
    rises: &[Rise],
    script: &mut Script,
) -> (i32, bool) {
    let mut teller = Teller {
        scene,
        script,
        facts: &findings.facts,
        rises,
        members: outset.members.iter().map(|(who, it)| (*who, standing(scene, *who, it))).collect(),
        epoch: outset.epoch,
        target_epoch: outset.epoch,
        state: if outset.why == Adoption::Created { GroupState::Empty } else { GroupState::Stable },
        assignor: None,
        matches: SortedMap::new(),
        rows: Rows::new(outset.is_whole || outset.why == Adoption::Created),
    };
    teller.open(era, &outset);
    let mut shifts = era.shifts.iter().peekable();
    loop {
        let next = [
            teller.facts.first().map(|it| it.0),
            teller.rises.first().map(|it| it.tick),
            shifts.peek().map(|it| it.0),
        ];
        let Some(tick) = next.into_iter().flatten().min() else { break };
        while let Some((_, shift)) = shifts.next_if(|it| it.0 == tick) {
            teller.shift(tick, *shift);
        }
        teller.tell(tick);
    }
    let is_whole = teller.rows.finish(scene, findings, era.end, teller.script);
    (teller.epoch, is_whole)
}

fn standing(scene: &Scene, who: Who, member: &Member) -> Standing {
    let mut standing =
        Standing::new(&scene.group.id(who), scene.group.instance(who).map(str::to_owned));
    standing.progress.epoch = member.progress.epoch;
    if member.is_counted {
        (standing.progress, standing.target) =
            (member.progress.clone(), member.progress.assigned.clone());
    }
    standing.topics =
        member.topics.clone().unwrap_or_else(|| standing.target.keys().cloned().collect());
    (standing.is_classic, standing.pattern) = (member.is_classic, member.pattern.clone());
    standing
}

impl<'a> Teller<'a, '_> {
    fn open(&mut self, era: &Era, outset: &Outset) {
        self.script.before(era.calls[0].tick);
        if let Body::Described(description) = &era.calls[0].body {
            self.state = description.state;
        }
        if outset.why != Adoption::Loaded {
            self.script.emit(self.adopted(outset.why));
            return;
        }
        let acquaint = |(who, it): (&Who, &Member)| {
            self.scene.group.acquaintance(
                *who,
                None,
                it.is_counted.then(|| it.progress.assigned.clone()),
            )
        };
        let members = outset.members.iter().map(acquaint).collect();
        self.script.act(Act::Resume(self.adopted(Adoption::Loaded), members));
    }

    fn adopted(&self, why: Adoption) -> GroupEvent {
        let (state, epoch, target_epoch) = (self.state, self.epoch, self.target_epoch);
        let members = self.members.values().cloned().collect();
        GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
            why,
            state,
            epoch,
            target_epoch,
            members,
        })
    }

    fn shift(&mut self, tick: usize, shift: Shift) {
        self.script.before(tick);
        let Shift::Loaded { by } = shift else {
            self.script.emit(GroupEvent::Unloaded);
            return;
        };
        by.into_iter().for_each(|broker| self.script.act(Act::Move(broker)));
        self.script.emit(self.adopted(Adoption::Loaded));
    }

    /// Tells all that the request at this tick did, after what it shows to have happened before.
    fn tell(&mut self, tick: usize) {
        while let Some(rise) = self.rises.first().filter(|it| it.tick == tick && it.is_hidden) {
            match rise.at_ms {
                Some(at_ms) => self.script.at(at_ms, tick, tick),
                None => self.script.before(tick),
            }
            let why =
                if let Trigger::MemberRemoved(why) = rise.trigger { why } else { Removal::Unknown };
            rise.who.into_iter().for_each(|who| self.remove(who, why));
            rise.missing.iter().for_each(|who| self.remove(*who, Removal::Unknown));
            self.rise(rise);
            self.settle(tick, None);
        }
        let passage = self.scene.schedule.passages[tick];
        match passage.kind {
            Kind::Request { .. } => self.script.with(tick),
            _ => self.script.before(tick),
        }
        let (now, later) = self.facts.split_at(self.facts.partition_point(|it| it.0 <= tick));
        let is_late = |fact: &&Fact| matches!(fact, Fact::Progressed(..) | Fact::Described(_));
        let facts = || now.iter().map(|it| &it.1);
        facts().filter(|it| !is_late(it)).for_each(|it| self.apply(it));
        while let Some(rise) = self.rises.first().filter(|it| it.tick == tick) {
            self.rise(rise);
        }
        facts().filter(is_late).for_each(|it| self.apply(it));
        self.facts = later;
        let mover = facts()
            .find_map(|it| if let Fact::Progressed(who, _) = it { Some(*who) } else { None });
        if !now.is_empty() || self.members.is_empty() {
            self.settle(tick, mover);
        }
    }

    fn apply(&mut self, fact: &'a Fact) {
        let group = self.scene.group;
        match fact {
            Fact::Added(who) => {
                let added = Standing::new(&group.id(*who), group.instance(*who).map(str::to_owned));
                let (member_id, instance_id) = (added.member_id.clone(), added.instance_id.clone());
                self.members.insert(*who, added);
                if self.rises.first().is_none_or(|it| it.tick != self.facts[0].0) {
                    self.rows.see_quiet_entry(self.facts[0].0);
                }
                self.script.emit(GroupEvent::MemberAdded { member_id, instance_id });
            }
            Fact::Replaced { old, new } => {
                let (member_id, instance_id) =
                    (group.id(*new), group.instance(*new).unwrap_or_default().to_owned());
                let Some(mut member) = self.members.remove(old) else { return self.readmit(*new) };
                member.member_id.clone_from(&member_id);
                self.members.insert(*new, member);
                self.script.emit(GroupEvent::MemberReplaced {
                    old_id: group.id(*old),
                    member_id,
                    instance_id,
                });
            }
            Fact::Subscribed { who, topics, pattern, is_classic } => {
                let Some(member) = self.members.get_mut(who) else { return };
                (member.topics, member.pattern, member.is_classic) =
                    (topics.clone(), pattern.clone(), *is_classic);
                let (topics, pattern, is_classic) = (topics.clone(), pattern.clone(), *is_classic);
                self.script.emit_848(ConsumerGroupEvent::Subscribed {
                    member_id: group.id(*who),
                    topics,
                    pattern,
                    is_classic,
                });
            }
            Fact::Removed(who, why) => self.remove(*who, *why),
            Fact::Progressed(who, progress) => {
                self.readmit(*who);
                if progress.epoch == self.epoch
                    || !progress.revoking.is_empty() && self.is_next_reached(*who)
                {
                    self.compute_targets();
                }
                self.members.get_mut(who).into_iter().for_each(|it| it.progress = progress.clone());
                self.match_pattern(*who, &progress.assigned);
                self.script.emit_848(ConsumerGroupEvent::Reconciled {
                    member_id: group.id(*who),
                    progress: progress.clone(),
                });
            }
            Fact::Assignor(wish) => self.assignor = *wish,
            Fact::Described(description) => self.see_description(description),
        }
    }

    /// A member that was taken for missing turns out to have stayed.
    fn readmit(&mut self, who: Who) {
        if !self.members.contains_key(&who) {
            let group = self.scene.group;
            let instance_id = group.instance(who).map(str::to_owned);
            self.members.insert(who, Standing::new(&group.id(who), instance_id.clone()));
            self.script.emit(GroupEvent::MemberAdded { member_id: group.id(who), instance_id });
            self.rows.doubt_members();
        }
    }

    fn remove(&mut self, who: Who, why: Removal) {
        let Some(member) = self.members.remove(&who) else { return };
        let is_behind =
            member.progress.epoch != self.epoch || member.progress.assigned != member.target;
        if let Some(row) = self.rows.running() {
            row.removed = Some((who, is_behind && self.target_epoch == self.epoch));
        }
        if why == Removal::Unknown && self.rises.first().is_none_or(|it| it.who != Some(who)) {
            self.rows.doubt_members();
        }
        self.script.emit(GroupEvent::MemberRemoved { member_id: member.member_id, why });
    }

    fn rise(&mut self, rise: &'a Rise) {
        self.rises = &self.rises[1..];
        self.epoch = rise.epoch;
        let member_id = rise.who.map(|it| self.scene.group.id(it));
        let raised = self.script.emit_848(ConsumerGroupEvent::EpochRaised {
            epoch: rise.epoch,
            trigger: rise.trigger,
            member_id,
        });
        self.rows.begin(Row::new(rise, raised, self.members.len()));
    }

    /// The facts of this epoch that are yet to be told.
    fn ahead(&self) -> impl Iterator<Item = &'a Fact<'a>> + use<'a> {
        let end = self.rises.first().map_or(usize::MAX, |it| it.tick);
        self.facts.iter().take_while(move |it| it.0 < end).map(|it| &it.1)
    }

    /// Whether the member goes on to this very epoch, and so is being steered by its targets.
    fn is_next_reached(&self, who: Who) -> bool {
        let reaches = |it: &Fact| matches!(it, Fact::Progressed(own, to) if *own == who && to.epoch == self.epoch);
        self.target_epoch != self.epoch && self.ahead().any(reaches)
    }

    /// A member's target is where it ends up in this epoch.
    fn compute_targets(&mut self) {
        if std::mem::replace(&mut self.target_epoch, self.epoch) == self.epoch {
            return;
        }
        let mut ends = SortedMap::new();
        let mut first_ids = SortedMap::new();
        for fact in self.ahead() {
            match fact {
                Fact::Progressed(who, progress) => {
                    ends.insert(*who, &progress.assigned);
                    ends.extend(first_ids.get(who).map(|first| (*first, &progress.assigned)));
                }
                Fact::Replaced { old, new } => {
                    _ = first_ids.insert(*new, first_ids.get(old).copied().unwrap_or(*old))
                }
                _ => {}
            }
        }
        let mut targets = Vec::new();
        for (who, member) in &mut self.members {
            let target = ends.get(who).copied().unwrap_or(&member.progress.assigned);
            if *target != member.target {
                member.target = target.clone();
                targets.push((member.member_id.clone(), target.clone()));
            }
        }
        let assignor = self.assignor.unwrap_or_default().to_owned();
        self.script.emit_848(ConsumerGroupEvent::TargetComputed {
            epoch: self.epoch,
            assignor,
            targets,
        });
    }

    /// A pattern matches at least the topics that its member is given and has not named.
    fn match_pattern(&mut self, who: Who, assigned: &Partitions) {
        let Some((pattern, named)) =
            self.members.get(&who).and_then(|it| Some((it.pattern.clone()?, &it.topics)))
        else {
            return;
        };
        let topics = self.matches.entry(pattern.clone()).or_default();
        let news: Vec<String> = assigned
            .keys()
            .filter(|it| !named.contains(it) && !topics.contains(it))
            .cloned()
            .collect();
        if !news.is_empty() {
            topics.extend(news);
            groupscope_sorted::sort(topics);
            self.script
                .emit_848(ConsumerGroupEvent::PatternResolved { pattern, topics: topics.clone() });
        }
    }

    fn see_description(&mut self, description: &'a Description) {
        self.assignor = description.protocol.as_deref().or(self.assignor);
        let Some((epoch, target_epoch)) = description.epochs.filter(|it| it.0 == self.epoch) else {
            return;
        };
        if let Some(assignor) = description.protocol.clone().filter(|_| target_epoch == epoch) {
            self.compute_targets();
            self.script.emit_848(ConsumerGroupEvent::TargetComputed {
                epoch,
                assignor,
                targets: Vec::new(),
            });
        }
        let is_all = description.members.iter().all(|it| self.members.contains_key(&it.who));
        self.rows.see_count(description.members.len(), is_all);
    }

    fn settle(&mut self, tick: usize, mover: Option<Who>) {
        let is_there = |it: &Standing| {
            it.progress.epoch == self.epoch
                && it.progress.revoking.is_empty()
                && it.progress.assigned == it.target
        };
        let state = match self.members.is_empty() {
            true => GroupState::Empty,
            false if self.target_epoch != self.epoch => GroupState::Assigning,
            false if self.members.values().all(is_there) => GroupState::Stable,
            false => GroupState::Reconciling,
        };
        if matches!(state, GroupState::Stable | GroupState::Empty) && self.rows.running().is_some()
        {
            let shares: Vec<&Partitions> =
                self.members.values().map(|it| &it.progress.assigned).collect();
            let exists = |it: &&String| self.scene.cluster.size(it, tick).is_none_or(|it| it.0 > 0);
            let wanted: Vec<&String> =
                self.members.values().flat_map(|it| &it.topics).filter(exists).collect();
            let is_covered = shares::cover(self.scene, tick, &shares, &wanted);
            let dealt = is_covered.then(|| shares.iter().map(|it| shares::count(it)).sum());
            let at_ms = self.script.now_ms();
            // A lone member may be beside others that read other topics.
            let is_shared = shares.len() > 1 || self.scene.group.is_wide;
            self.rows.settle(
                tick,
                at_ms,
                mover,
                dealt,
                is_covered && is_shared && shares::leave_no_room(&shares),
            );
        }
        if std::mem::replace(&mut self.state, state) != state {
            self.script.emit_848(ConsumerGroupEvent::StateChanged(state));
        }
    }
}
