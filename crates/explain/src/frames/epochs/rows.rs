//! What is known of each epoch's members, end and wait, once all the epochs have been told.
//!
//! All members are in sight in an epoch whose members hold every partition between them. That
//! carries over to the epochs on either side, as far as each rise is explained.

use groupscope_events::{ConsumerGroupEvent, Detail, GroupEvent, Millis, Trigger};

use super::{Absence, Findings, Rise};
use crate::frames::Scene;
use crate::frames::calls::Who;
use crate::frames::script::{Handle, Script};

pub(super) struct Row<'a> {
    rise: &'a Rise,
    raised: Handle,
    /// How many members it has in sight, and how many in all if a description says.
    members: usize,
    count: Option<usize>,
    is_whole: bool,
    /// Whether a member has come or gone in it without a rise to match.
    is_doubted: bool,
    /// Whether its rise may be that of a join that was not known to raise the epoch.
    is_muddled: bool,
    rest: Option<Rest>,
    /// The member that was removed before it came to rest, and whether it was behind.
    pub removed: Option<(Who, bool)>,
}

/// The members in sight have all reached their targets.
struct Rest {
    tick: usize,
    at_ms: Millis,
    last: Option<Who>,
    /// How many partitions they hold, if that is all that there are.
    dealt: Option<usize>,
}

pub(super) struct Rows<'a> {
    rows: Vec<Row<'a>>,
    /// Whether all members were in sight before the first.
    was_whole: bool,
}

impl<'a> Row<'a> {
    pub(super) fn new(rise: &'a Rise, raised: Handle, members: usize) -> Self {
        let (count, rest, removed) = (None, None, None);
        Self {
            rise,
            raised,
            members,
            count,
            is_whole: false,
            is_doubted: false,
            is_muddled: false,
            rest,
            removed,
        }
    }

    /// Whether its members follow from those of the epoch before.
    fn is_explained(&self) -> bool {
        self.rise.is_numbered && self.rise.trigger != Trigger::Unknown
    }

    fn dealt(&self) -> Option<usize> {
        self.rest.as_ref()?.dealt
    }
}

impl<'a> Rows<'a> {
    pub(super) fn new(was_whole: bool) -> Self {
        Self { rows: Vec::new(), was_whole }
    }

    pub(super) fn begin(&mut self, row: Row<'a>) {
        self.rows.push(row);
    }

    pub(super) fn running(&mut self) -> Option<&mut Row<'a>> {
        self.rows.last_mut().filter(|it| it.rest.is_none())
    }

    pub(super) fn doubt_members(&mut self) {
        match self.rows.last_mut() {
            Some(row) => row.is_doubted = true,
            None => self.was_whole = false,
        }
    }

    /// A member has come at this tick without a rise of its own.
    pub(super) fn see_quiet_entry(&mut self, tick: usize) {
        if let Some(row) =
            self.rows.last_mut().filter(|it| it.rise.tick == tick && it.rise.who.is_none())
        {
            row.is_muddled = true;
        }
    }

    pub(super) fn see_count(&mut self, count: usize, are_all_in_sight: bool) {
        if let Some(row) = self.rows.last_mut() {
            (row.count, row.is_whole) = (Some(count), are_all_in_sight && count == row.members);
        }
    }

    pub(super) fn settle(
        &mut self,
        tick: usize,
        at_ms: Millis,
        last: Option<Who>,
        dealt: Option<usize>,
        is_whole: bool,
    ) {
        if let Some(row) = self.running() {
            row.rest = Some(Rest { tick, at_ms, last, dealt });
            row.is_whole |= is_whole && row.rise.is_numbered && row.rise.missing.is_empty();
        }
    }

    /// Returns whether all members are in sight at the end.
    pub(super) fn finish(
        &mut self,
        scene: &Scene,
        findings: &Findings,
        end: usize,
        script: &mut Script,
    ) -> bool {
        self.spread_sight();
        let is_quiet = |it: &Absence| {
            it.proof.is_some()
                || scene.ms(it.member.heard) + 2 * findings.heartbeat_ms > scene.ms(end)
        };
        let can_trust_tail =
            findings.absences.iter().all(is_quiet) && self.rows.iter().any(|it| it.members > 1);
        let tail = self
            .rows
            .iter()
            .rposition(|it| it.rise.is_numbered || it.rise.is_hidden)
            .map_or(0, |at| at + 1);
        let mut was_whole = self.was_whole;
        let mut is_told = Vec::new();
        for at in 0..self.rows.len() {
            // No reply follows the last rises, but nothing else can have happened in a group in sight.
            let is_trusted = at >= tail && can_trust_tail && was_whole;
            self.rows[at].is_whole |= is_trusted;
            let row = &self.rows[at];
            is_told.push(row.rise.is_numbered || is_trusted);
            let trigger = match is_told[at] {
                true => self.cause_of_hidden(at, was_whole, findings),
                false => Some(Trigger::Unknown),
            };
            if let Some(trigger) = trigger {
                let raised = ConsumerGroupEvent::EpochRaised {
                    epoch: row.rise.epoch,
                    trigger,
                    member_id: None,
                };
                script.replace(row.raised, GroupEvent::Consumer(raised));
            }
            was_whole = row.is_whole && !row.is_doubted;
        }
        for (at, row) in self.rows.iter().enumerate() {
            let next = self.rows.get(at + 1).map(|it| (it.rise, is_told[at + 1]));
            for detail in
                row.details(scene, is_told[at], next, end == scene.schedule.passages.len())
            {
                script.append(row.raised, GroupEvent::Shown { generation: row.rise.epoch, detail });
            }
        }
        was_whole
    }

    fn spread_sight(&mut self) {
        let mut was_whole = self.was_whole;
        for row in &mut self.rows {
            row.is_whole |= was_whole && row.is_explained();
            was_whole = row.is_whole && !row.is_doubted;
        }
        let mut is_next_whole = false;
        for row in self.rows.iter_mut().rev() {
            row.is_whole |= is_next_whole && !row.is_doubted && row.rise.is_numbered;
            is_next_whole = row.is_whole && row.is_explained();
        }
        self.was_whole |= is_next_whole;
    }

    /// A rise between two epochs with the same members was for their topics.
    fn cause_of_hidden(&self, at: usize, was_whole: bool, findings: &Findings) -> Option<Trigger> {
        let row = &self.rows[at];
        (row.rise.trigger == Trigger::Unknown && !row.is_muddled && was_whole && row.is_whole)
            .then_some(())?;
        let before = at.checked_sub(1).map(|it| &self.rows[it]);
        let since = before.map_or(0, |it| it.rise.tick);
        let patterns = &findings.new_patterns;
        if patterns
            .get(patterns.partition_point(|it| *it < since))
            .is_some_and(|it| *it <= row.rise.tick)
        {
            return (findings.new_patterns.len() == 1).then_some(Trigger::PatternsResolved);
        }
        let is_named = patterns.is_empty() && before?.members == row.members;
        (is_named && before?.dealt()? != row.dealt()?).then_some(Trigger::TopicsChanged)
    }
}

impl Row<'_> {
    /// `next` is the rise after it, with whether that has its number for certain.
    fn details(
        &self,
        scene: &Scene,
        is_numbered: bool,
        next: Option<(&Rise, bool)>,
        is_last: bool,
    ) -> Vec<Detail> {
        let rise = self.rise;
        let is_dated = is_numbered && (!rise.is_hidden || rise.at_ms.is_some());
        let is_clear = self.is_whole && is_numbered && next.map_or(is_last, |it| it.1);
        let (is_end_known, wait) = match &self.rest {
            Some(rest) => {
                // The next rise may have come just before the last member arrived.
                let is_raced = next.is_some_and(|(it, _)| {
                    it.is_hidden && it.at_ms.unwrap_or(it.after_ms) < rest.at_ms
                });
                let is_at_once = rest.tick == rise.tick;
                let is_known = match self.members {
                    0 => self.is_whole && is_dated,
                    _ => self.is_whole && is_numbered && rest.dealt.is_some() && !is_raced,
                };
                let wait = if is_at_once { is_dated.then_some(None) } else { Some(rest.last) };
                (is_known, wait.filter(|_| is_known || self.members == 0 && self.is_whole))
            }
            None => {
                let wait = match (next, self.removed) {
                    (Some((it, _)), _) if it.trigger == Trigger::Unknown => None,
                    (_, Some((who, is_behind))) => is_behind.then_some(Some(who)),
                    _ => Some(None),
                };
                (is_clear, wait.filter(|_| is_clear))
            }
        };
        let count = self.count.and_then(|it| u32::try_from(it).ok());
        let waited_for =
            |who: Option<Who>| Detail::WaitedFor { member_id: who.map(|it| scene.group.id(it)) };
        let details = [
            (!is_dated).then_some(Detail::StartUnknown),
            (!is_end_known).then_some(Detail::EndUnknown),
            (!self.is_whole || self.is_muddled).then_some(Detail::SomeMembers { count }),
            (!is_clear && !is_end_known).then_some(Detail::MovesUnknown),
            Some(wait.map_or(Detail::WaitUnknown, waited_for)),
        ];
        details.into_iter().flatten().collect()
    }
}
