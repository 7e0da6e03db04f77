//! What each request to a KIP-848 group did, going by its reply.

use groupscope_events::{Partitions, Progress, Removal, Trigger};
use groupscope_observe::partitions::without;
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use super::count::ASSIGNMENT_INTERVAL_MS;
use super::members::{AWAY, Entry, MAX_SESSION_MS};
use super::outset::Outset;
use super::{Absence, Clue, Fact, Findings, Member, held};
use crate::frames::Scene;
use crate::frames::calls::{Beat, Body, Call, Description, Join, NOBODY, News, Who};
use crate::frames::eras::{Carried, Era};

const LEAVING: i32 = -1;

pub(super) struct Follower<'a> {
    pub scene: &'a Scene<'a>,
    pub found: Findings<'a>,
    pub members: SortedMap<Who, Member>,
    /// Each partition that has been seen held, with [`NOBODY`] if it is free now.
    pub holders: SortedMap<String, SortedMap<i32, Who>>,
    /// The members whose next request, if they have one, does not show that they stayed.
    pub fading: SortedSet<Who>,
    pub top_epoch: i32,
    /// Whether no member can date from before the frames.
    pub is_whole: bool,
    /// The tick at which a load last started every session again.
    pub loaded: usize,
    /// The first tick.
    pub start: usize,
}

/// What comes next from the sender of a call.
#[derive(Clone, Copy, Default)]
struct Sequel<'a> {
    has_stayed: bool,
    /// The generation and the assignment of a classic member's next SyncGroup.
    synced: Option<(i32, &'a Partitions)>,
}

/// Also returns the members that are left.
pub(super) fn follow<'a>(
    scene: &'a Scene,
    era: &Era<'a>,
    outset: &Outset,
) -> (Findings<'a>, Vec<Carried>) {
    let mut follower = Follower {
        scene,
        found: Findings::default(),
        members: outset.members.clone(),
        holders: SortedMap::new(),
        fading: SortedSet::new(),
        top_epoch: outset.epoch,
        is_whole: outset.is_whole || outset.members.is_empty() && outset.epoch <= 1,
        loaded: 0,
        start: era.calls[0].tick,
    };
    let (sequels, firsts) = sequels(era.calls);
    for (who, member) in &outset.members {
        follower.hold(*who, &held(&member.progress), 0);
    }
    let silent = outset
        .members
        .iter()
        .filter(|(who, it)| it.is_in_sight && !firsts.get(who).is_some_and(|it| it.has_stayed));
    follower.fading.extend(silent.map(|it| *it.0));
    let mut life = era.calls[0].life;
    for (call, sequel) in era.calls.iter().zip(sequels) {
        if std::mem::replace(&mut life, call.life) != call.life {
            follower.loaded = call.tick;
        }
        follower.see(call, sequel);
    }
    follower.finish(era.end)
}

/// Each call's sequel, and what comes first from each member.
fn sequels(calls: &[Call]) -> (Vec<Sequel<'_>>, SortedMap<Who, Sequel<'_>>) {
    let mut next = SortedMap::<Who, Sequel>::new();
    let mut sequels = Vec::with_capacity(calls.len());
    for call in calls.iter().rev() {
        let sequel = next.entry(call.who).or_default();
        sequels.push(*sequel);
        match (&call.body, call.error()) {
            (_, Some(ErrorCode::UNKNOWN_MEMBER_ID | ErrorCode::FENCED_INSTANCE_ID)) => {
                sequel.has_stayed = false
            }
            (Body::Beat(_), Some(ErrorCode::NONE)) => sequel.has_stayed = call.generation != 0,
            (Body::Beat(_), Some(ErrorCode::FENCED_MEMBER_EPOCH)) => sequel.has_stayed = true,
            (Body::Join(_), Some(ErrorCode::NONE)) => *sequel = Sequel::default(),
            (Body::Sync(sync), Some(ErrorCode::NONE)) => {
                *sequel = Sequel {
                    has_stayed: true,
                    synced: sync.given.as_ref().map(|it| (call.generation, it)),
                };
            }
            (Body::Leave(leavers), Some(_)) => {
                let gone = leavers.iter().filter(|it| !it.is_refused);
                gone.for_each(|it| next.entry(it.who).or_default().has_stayed = true);
            }
            _ => sequel.has_stayed |= call.proven_generation().is_some(),
        }
    }
    sequels.reverse();
    (sequels, next)
}

impl<'a> Follower<'a> {
    fn see(&mut self, call: &'a Call, sequel: Sequel<'a>) {
        let is_commit = matches!(call.body, Body::Commit);
        match (&call.body, call.error()) {
            (Body::Described(description), _) => {
                return self.see_description(call.tick, description);
            }
            (Body::Leave(leavers), _) => return self.leave(call, leavers),
            _ if call.who == NOBODY => return,
            (_, Some(ErrorCode::UNKNOWN_MEMBER_ID)) => {
                return self.prove_gone(call.who, call.tick, false);
            }
            (Body::Beat(beat), None | Some(ErrorCode::NONE)) => self.beat(call, beat),
            (Body::Join(join), Some(ErrorCode::NONE)) => self.classic_join(call, join, sequel),
            (Body::Heartbeat | Body::Sync(_), Some(ErrorCode::REBALANCE_IN_PROGRESS)) => {
                if let Some(member) = self.members.get_mut(&call.who) {
                    member.told_ms.get_or_insert(self.scene.ms(call.tick));
                }
            }
            (Body::Heartbeat | Body::Sync(_) | Body::Commit, None | Some(ErrorCode::NONE)) => {}
            (Body::Beat(_), Some(ErrorCode::FENCED_MEMBER_EPOCH)) => {}
            _ => return,
        }
        let silence_ms = self.silence_ms(call.who, call.tick);
        let Some(member) = self.members.get_mut(&call.who) else { return };
        if call.is_granted() && call.generation > 0 && matches!(call.body, Body::Beat(_)) {
            self.found.survived_ms = self.found.survived_ms.max(silence_ms);
        }
        // A commit is no heartbeat, and nor is the one with which a static member goes away.
        if !is_commit && call.generation != AWAY {
            member.heard = call.tick;
        }
        member.is_in_sight = true;
        match sequel.has_stayed {
            true => self.fading.remove(&call.who),
            false => self.fading.insert(call.who),
        };
    }

    fn beat(&mut self, call: &'a Call, beat: &'a Beat) {
        static UNCHANGED: News = News {
            rebalance_ms: None,
            topics: None,
            pattern: None,
            assignor: None,
            owned: None,
            given: None,
        };
        let (who, tick, news) = (call.who, call.tick, beat.news.as_deref().unwrap_or(&UNCHANGED));
        let sent =
            if call.is_asked { call.generation } else { beat.outcome.map_or(LEAVING, |it| it.0) };
        let mut is_new = false;
        match (sent, self.members.get_mut(&who)) {
            (LEAVING, _) => {
                if self.remove(who, Removal::Left, tick) || call.reply.is_some() {
                    self.found
                        .clues
                        .push((tick, Clue::Rise(Trigger::MemberRemoved(Removal::Left), Some(who))));
                }
                return;
            }
            (AWAY, Some(member)) if call.reply.is_some() => {
                let away = Progress::new(AWAY, member.progress.assigned.clone(), Partitions::new());
                return self.progress(who, tick, away);
            }
            (0, None) if call.reply.is_some() || self.scene.group.instance(who).is_none() => {
                let entry = Entry {
                    topics: news.topics.as_deref().unwrap_or_default(),
                    pattern: news.pattern.as_ref().filter(|it| !it.is_empty()),
                    epoch: beat.outcome.map(|it| it.0),
                    given: news.given.as_ref(),
                };
                is_new = self.admit(call, &entry);
            }
            (..0, _) | (_, None) => return,
            _ => {}
        }
        self.subscribe(call, news, is_new, false);
        let Some(member) = self.members.get_mut(&who) else { return };
        member.rebalance_ms = news.rebalance_ms.or(member.rebalance_ms);
        if news.assignor.is_some() && news.assignor != member.assignor || is_new {
            member.assignor.clone_from(&news.assignor);
            let wish = news.assignor.as_deref();
            let is_shared = self.members.values().all(|it| it.assignor.as_deref() == wish);
            self.found.facts.push((tick, Fact::Assignor(wish.filter(|_| is_shared))));
        }
        self.reconcile(call, beat, news);
    }

    fn subscribe(&mut self, call: &Call, news: &News, is_new: bool, is_classic: bool) {
        let (who, tick) = (call.who, call.tick);
        let Some(member) = self.members.get_mut(&who) else { return };
        let is_switch = std::mem::replace(&mut member.is_classic, is_classic) != is_classic;
        let pattern = news
            .pattern
            .as_ref()
            .map_or(member.pattern.as_ref(), |it| Some(it).filter(|it| !it.is_empty()));
        let has_new_pattern = pattern != member.pattern.as_ref();
        let has_new_topics = news.topics.is_some() && news.topics != member.topics;
        if !(is_new || is_switch || has_new_pattern || has_new_topics) {
            return;
        }
        // A heartbeat that gives the timeout says everything again, and the rest say only what is new.
        let is_change = !is_new && (member.topics.is_some() || news.rebalance_ms.is_none());
        let pattern = pattern.cloned();
        member.pattern.clone_from(&pattern);
        member.topics = news.topics.clone().or(member.topics.take());
        let topics = member.topics.clone().unwrap_or_default();
        let is_rise = is_change
            && (has_new_topics
                || has_new_pattern
                    && (pattern.is_none() || self.is_resolved(who, pattern.as_ref(), tick)));
        self.found.facts.push((tick, Fact::Subscribed { who, topics, pattern, is_classic }));
        self.found
            .clues
            .extend(is_rise.then_some((tick, Clue::Rise(Trigger::SubscriptionChanged, Some(who)))));
    }

    fn reconcile(&mut self, call: &Call, beat: &Beat, news: &News) {
        let (who, tick) = (call.who, call.tick);
        let Some(member) = self.members.get_mut(&who) else { return };
        let before = &member.progress;
        let epoch = beat.outcome.map_or(before.epoch, |it| it.0);
        let has_moved_on = epoch != before.epoch;
        if news.owned.is_some() || news.given.is_some() || has_moved_on {
            let assigned = news.given.as_ref().unwrap_or(&before.assigned).clone();
            let mut revoking = without(&held(before), &assigned);
            if let Some(owned) = &news.owned {
                revoking = without(&revoking, &without(&revoking, owned));
            }
            if has_moved_on {
                revoking.clear();
            }
            let is_told = !without(&revoking, &before.revoking).is_empty();
            member.may_be_revoking = news.given.is_some() && !has_moved_on && !member.is_counted;
            member.is_counted |= news.given.is_some();
            // Only a newer target takes partitions away, unless the member has dropped their topic.
            if is_told && news.topics.is_none() && news.pattern.is_none() {
                self.found.clues.push((tick, Clue::AtLeast(epoch.saturating_add(1))));
            }
            self.progress(who, tick, Progress::new(epoch, assigned, revoking));
        }
        let Some((epoch, interval_ms)) = beat.outcome else { return };
        self.see_lag(who, tick, epoch);
        self.found.heartbeat_ms = self.found.heartbeat_ms.max(interval_ms);
        self.top_epoch = self.top_epoch.max(epoch);
        let is_current = |it: &Member| it.progress.revoking.is_empty() && !it.may_be_revoking;
        let is_current = call.is_asked && self.members.get(&who).is_some_and(is_current);
        self.found
            .clues
            .push((tick, if is_current { Clue::Target(epoch) } else { Clue::AtLeast(epoch) }));
    }

    /// A member stays at an old epoch only while it has partitions to give up.
    fn see_lag(&mut self, who: Who, tick: usize, epoch: i32) {
        let Some(member) = self.members.get_mut(&who).filter(|it| it.progress.revoking.is_empty())
        else {
            return;
        };
        member.may_be_revoking |= epoch < self.top_epoch && !member.is_counted;
        let is_behind = member.may_be_revoking || epoch < self.top_epoch;
        // When it was told is not shown, and so neither is its deadline.
        member.told_ms = is_behind.then(|| member.told_ms.unwrap_or(self.scene.ms(tick)));
        member.rebalance_ms.take_if(|_| is_behind);
    }

    /// A classic member's JoinGroup does a heartbeat's work, and its SyncGroup fetches the result.
    fn classic_join(&mut self, call: &Call, join: &Join, sequel: Sequel) {
        let (Some(joined), who, tick) = (&join.outcome, call.who, call.tick) else { return };
        let epoch = joined.generation;
        let given = sequel.synced.filter(|it| it.0 == epoch).map(|it| it.1);
        if !call.is_asked {
            return self.found.clues.push((tick, Clue::AtLeast(epoch)));
        }

        let entry = Entry { topics: &join.topics, pattern: None, epoch: Some(epoch), given };
        let is_new = !self.members.contains_key(&who) && self.admit(call, &entry);
        let news = News {
            topics: Some(join.topics.clone()),
            rebalance_ms: join.rebalance_ms,
            ..News::default()
        };
        self.subscribe(call, &news, is_new, true);
        let Some(member) = self.members.get_mut(&who) else { return };
        (member.session_ms, member.rebalance_ms, member.told_ms) =
            (join.session_ms, join.rebalance_ms, None);
        // Without its SyncGroup, all that is sure is that it keeps what it says that it has.
        let assigned = given.unwrap_or(&join.owned).clone();
        member.is_counted = given.is_some();
        let revoking = without(&join.owned, &assigned);
        self.top_epoch = self.top_epoch.max(epoch);
        let is_current = given.is_some() && revoking.is_empty();
        self.found
            .clues
            .push((tick, if is_current { Clue::Target(epoch) } else { Clue::AtLeast(epoch) }));
        self.progress(who, tick, Progress::new(epoch, assigned, revoking));
    }

    fn see_description(&mut self, tick: usize, description: &'a Description) {
        let Some((epoch, _)) = description.epochs else { return };
        let listed: SortedSet<Who> = description.members.iter().map(|it| it.who).collect();
        let gone: Vec<Who> =
            self.fading.iter().copied().filter(|it| !listed.contains(it)).collect();
        gone.into_iter().for_each(|who| self.prove_gone(who, tick, false));
        self.found.clues.push((tick, Clue::Exactly(epoch)));
        self.found.facts.push((tick, Fact::Described(description)));
    }

    fn finish(mut self, end: usize) -> (Findings<'a>, Vec<Carried>) {
        let mut carried = Vec::new();
        for (who, member) in std::mem::take(&mut self.members) {
            let session_ms = member.session_ms.filter(|_| member.is_classic);
            let since_ms = self.scene.ms(member.heard.max(self.loaded));
            let latest_ms = since_ms + session_ms.unwrap_or(MAX_SESSION_MS);
            let is_fading = self.fading.contains(&who);
            // The first targets after the longest session show the rise at the latest.
            let clues = &self.found.clues;
            let later = &clues[clues
                .partition_point(|it| self.scene.ms(it.0) <= latest_ms + ASSIGNMENT_INTERVAL_MS)..];
            let proof = later
                .iter()
                .find(|it| matches!(it.1, Clue::Target(_)))
                .map(|it| it.0)
                .filter(|_| is_fading);
            if proof.is_none() || end < self.scene.schedule.passages.len() {
                let Member { is_in_sight, rebalance_ms, heard, .. } = member;
                let held = member.is_counted.then(|| member.progress.assigned.clone());
                let topics = member.topics.clone();
                carried.push(Carried {
                    who,
                    is_in_sight,
                    topics,
                    held,
                    session_ms,
                    rebalance_ms,
                    heard,
                });
            }
            if is_fading {
                self.found.absences.push(Absence {
                    who,
                    member,
                    proof,
                    is_proof_prompt: false,
                    is_presumed: true,
                });
            }
        }
        (self.found, carried)
    }
}
