//! How a KIP-848 group stood when the frames take it up.

use groupscope_events::{Adoption, Partitions, Progress};
use groupscope_sorted::{SortedMap, SortedSet};

use super::Member;
use crate::frames::calls::{Body, Call, Description, NOBODY, News, Who};
use crate::frames::eras::{Era, FIRST_EPOCH, Handover};
use crate::frames::{Scene, shares};

pub(super) struct Outset {
    /// `Loaded` for a group that is met in mid-life.
    pub why: Adoption,
    /// No higher than the group's.
    pub epoch: i32,
    pub members: SortedMap<Who, Member>,
    /// Whether these are all the members.
    pub is_whole: bool,
}

pub(super) fn find(scene: &Scene, era: &Era, handover: Option<Handover>) -> Outset {
    let first = era.calls[0].tick;
    let mut outset =
        Outset { why: Adoption::Loaded, epoch: 0, members: SortedMap::new(), is_whole: false };
    if let Some(handover) = handover.filter(|it| !it.members.is_empty()) {
        (outset.epoch, outset.is_whole) = (handover.generation, handover.is_whole);
        outset.why = if handover.is_whole { Adoption::Upgraded } else { Adoption::Loaded };
        for it in handover.members.into_iter().filter(|it| it.is_in_sight) {
            let member = Member {
                is_counted: it.held.is_some(),
                progress: Progress::new(
                    handover.generation,
                    it.held.unwrap_or_default(),
                    Partitions::new(),
                ),
                is_classic: true,
                is_in_sight: true,
                topics: it.topics,
                session_ms: it.session_ms,
                rebalance_ms: it.rebalance_ms,
                heard: first,
                ..Member::default()
            };
            outset.members.insert(it.who, member);
        }
    }
    let mut newcomers = SortedSet::new();
    let mut first_join = None;
    for call in era.calls {
        if let Some(epoch) = epoch_on_joining(call) {
            newcomers.insert(call.who);
            first_join = first_join.or(epoch);
        } else if let Some(epoch) = veterans_epoch(call).filter(|_| !newcomers.contains(&call.who))
        {
            outset.members.entry(call.who).or_insert_with(|| veteran(scene, call, epoch, first));
        }
    }
    if let Body::Described(description) = &era.calls[0].body {
        outset.adopt(description, first);
    }
    let known = outset.members.values().map(|it| it.progress.epoch).max();
    outset.epoch = outset.epoch.max(known.unwrap_or(0));
    if let (0, None, Some(epoch)) = (outset.epoch, known, first_join) {
        outset.epoch = epoch.saturating_sub(1).max(0);
        let news = first_news(era);
        let has_only_a_pattern =
            news.is_some_and(|it| it.topics.as_ref().is_none_or(Vec::is_empty));
        // A member that gets nothing has come to a group whose partitions others hold.
        let is_alone = has_only_a_pattern
            || news.and_then(|it| it.given.as_ref()).is_some_and(|it| !it.is_empty());
        if epoch <= FIRST_EPOCH && is_alone {
            // A first member that has only a pattern raises no epoch.
            (outset.why, outset.epoch) =
                (Adoption::Created, outset.epoch.max(i32::from(has_only_a_pattern)));
        }
    }
    outset.count_claims(scene, first);
    outset
}

impl Outset {
    fn adopt(&mut self, description: &Description, tick: usize) {
        self.epoch = description.epochs.map_or(0, |it| it.0);
        for listed in &description.members {
            let member = self
                .members
                .entry(listed.who)
                .or_insert(Member { heard: tick, ..Member::default() });
            member.progress = Progress::new(
                listed.epoch,
                listed.held.clone().unwrap_or_default(),
                Partitions::new(),
            );
            (member.is_counted, member.is_classic) = (true, listed.is_classic);
            member.topics.clone_from(&listed.topics);
            member.pattern.clone_from(&listed.pattern);
        }
        self.is_whole = self.members.values().all(|it| it.is_in_sight);
    }

    /// Commits show what members hold if they cover every partition once between them.
    fn count_claims(&mut self, scene: &Scene, tick: usize) {
        let shares: Vec<&Partitions> =
            self.members.values().map(|it| &it.progress.assigned).collect();
        if shares::cover(scene, tick, &shares, &[]) {
            let is_at_rest = self.members.values().all(|it| it.progress.epoch == self.epoch);
            self.is_whole |= is_at_rest
                && (shares.len() > 1 || scene.group.is_wide)
                && shares::leave_no_room(&shares);
            self.members.values_mut().for_each(|it| it.is_counted = true);
        }
    }
}

/// `Some` for a join, with the epoch that it was given if it was let in.
fn epoch_on_joining(call: &Call) -> Option<Option<i32>> {
    match &call.body {
        Body::Beat(beat) if call.generation == 0 => Some(beat.outcome.map(|it| it.0)),
        Body::Join(join) if join.is_first => Some(join.outcome.as_ref().map(|it| it.generation)),
        _ => None,
    }
}

/// The epoch of a member that the call shows to have been there already, or 0.
fn veterans_epoch(call: &Call) -> Option<i32> {
    let epoch = match &call.body {
        Body::Beat(beat) if call.is_asked => beat.outcome.map(|_| call.generation.max(0)),
        Body::Beat(beat) => beat.outcome.map(|it| it.0).filter(|epoch| *epoch > 0),
        _ => call.proven_generation(),
    };
    epoch.filter(|_| call.who != NOBODY)
}

fn veteran(scene: &Scene, call: &Call, epoch: i32, heard: usize) -> Member {
    let claim = scene.group.people[call.who].claim.as_ref().filter(|it| it.0 == epoch);
    let assigned = claim.map(|it| it.1.clone()).unwrap_or_default();
    Member {
        progress: Progress::new(epoch, assigned, Partitions::new()),
        is_classic: matches!(call.body, Body::Heartbeat | Body::Sync(_)),
        is_in_sight: true,
        heard,
        ..Member::default()
    }
}

fn first_news<'a>(era: &Era<'a>) -> Option<&'a News> {
    era.calls.iter().find_map(|call| match &call.body {
        Body::Beat(beat) if beat.outcome.is_some() => beat.news.as_deref(),
        _ => None,
    })
}
