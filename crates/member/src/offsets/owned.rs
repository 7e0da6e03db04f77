//! The partitions that a member owns, and how far it has read each.

use groupscope_events::{Millis, Partitions, Reading, Source};
use groupscope_sorted::SortedMap;

use crate::MemberConfig;
use crate::backoff::{Backoff, Purpose};
use crate::config::Time;
use crate::io::Turn;

/// Positions by topic and partition.
pub(crate) type Commit = SortedMap<String, SortedMap<i32, Position>>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Position {
    pub(super) offset: i64,
    pub(super) leader_epoch: i32,
}

#[derive(Debug, Clone)]
pub(crate) struct Offsets {
    pub(super) owned: SortedMap<String, SortedMap<i32, Progress>>,
    pub(crate) needs_fetch: bool,
    /// The partitions to read are no longer those that it is reading.
    pub(super) has_changed: bool,
    /// The commit that was sent last.
    pub(super) unconfirmed: Commit,
    pub(crate) next_auto_commit_ms: Millis,
    pub(crate) retry: Backoff,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Progress {
    /// It does not know yet where to start.
    Unfetched,
    Reading(Cursor),
    /// There is no committed offset, and `auto.offset.reset` forbids a guess.
    Stuck,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cursor {
    /// Where it started, or what it last committed.
    pub(super) from: Position,
    pub(super) has_committed: bool,
    /// What a commit would hold. At a poll, this is the next record to read.
    pub(super) next: i64,
    /// It is part of the reading under way.
    is_fetched: bool,
    is_paused: bool,
}

impl Cursor {
    pub(super) fn new(from: Position) -> Self {
        Self { from, has_committed: false, next: from.offset, is_fetched: false, is_paused: false }
    }
}

impl Offsets {
    pub(crate) fn new(config: &MemberConfig, now_ms: Millis, seed: u64) -> Self {
        Self {
            owned: SortedMap::new(),
            needs_fetch: false,
            has_changed: false,
            unconfirmed: Commit::new(),
            next_auto_commit_ms: now_ms.saturating_add(config.ms(Time::AutoCommit)),
            retry: config.retry_backoff(seed, Purpose::Offsets),
        }
    }

    pub(crate) fn owned(&self) -> Partitions {
        self.select(&|_, _, _| true)
    }

    pub(crate) fn owned_where(&self, wanted: &dyn Fn(&String, i32) -> bool) -> Partitions {
        self.select(&|topic, number, _| wanted(topic, number))
    }

    /// Returns those that it did not own before.
    pub(crate) fn add(&mut self, mut partitions: Partitions) -> Partitions {
        self.set_paused(&partitions, false);
        partitions.retain(|topic, numbers| {
            let owned = self.owned.entry(topic.clone()).or_default();
            numbers.retain(|number| !owned.contains_key(number));
            owned.extend(numbers.iter().map(|&number| (number, Progress::Unfetched)));
            !numbers.is_empty()
        });
        self.needs_fetch |= !partitions.is_empty();
        partitions
    }

    pub(crate) fn remove(&mut self, partitions: &Partitions) {
        self.has_changed |= !partitions.is_empty();
        self.owned.retain(|topic, owned| {
            for number in partitions.get(topic).into_iter().flatten() {
                owned.remove(number);
            }
            !owned.is_empty()
        });
    }

    /// Stops fetching these from the next poll on, until they are assigned again.
    pub(crate) fn pause(&mut self, partitions: &Partitions) {
        self.set_paused(partitions, true);
    }

    pub(crate) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Chooses the partitions to read from now on, and returns those that gain records.
    pub(crate) fn fetch_anew(&mut self, turn: &Turn, is_fetching: bool) -> Vec<Source> {
        let mut sources: Vec<Source> = Vec::new();
        self.each_cursor(&mut |topic, number, cursor| {
            cursor.is_fetched = is_fetching && !cursor.is_paused;
            let supply = turn.log.supply(topic, number).filter(|it| it.rate.0 > 0);
            let Some(supply) = supply.filter(|_| cursor.is_fetched) else { return };
            let start = (number, cursor.next as u64);
            match sources.last_mut().filter(|it| it.topic == topic && it.supply == supply) {
                Some(source) => source.starts.push(start),
                None => sources.push(Source::new(topic, supply, vec![start])),
            }
        });
        sources
    }

    pub(crate) fn keep_up(&mut self, turn: &Turn) {
        self.each_cursor(&mut |topic, number, cursor| {
            if cursor.is_fetched {
                cursor.next = cursor.next.max(turn.log.end_offset(topic, number, turn.now_ms));
            }
        });
    }

    pub(crate) fn move_to(&mut self, reading: &Reading, offsets: &[u64]) {
        for ((source, number, _), &offset) in reading.starts().zip(offsets) {
            if let Some(Progress::Reading(cursor)) = self.progress(&source.topic, number)
                && cursor.is_fetched
            {
                cursor.next = offset as i64;
            }
        }
    }

    pub(crate) fn confirm_commit(&mut self) {
        self.retry.succeed();
        for (topic, partitions) in std::mem::take(&mut self.unconfirmed) {
            let Some(owned) = self.owned.get_mut(&topic) else { continue };
            for (number, committed) in partitions {
                if let Some(Progress::Reading(cursor)) = owned.get_mut(&number) {
                    (cursor.from, cursor.has_committed) = (committed, true);
                }
            }
        }
    }

    pub(super) fn progress(&mut self, topic: &str, number: i32) -> Option<&mut Progress> {
        self.owned.get_mut(topic)?.get_mut(&number)
    }

    pub(super) fn select(&self, wanted: &dyn Fn(&String, i32, Progress) -> bool) -> Partitions {
        let topics = self.owned.iter().map(|(topic, owned)| {
            let chosen = owned.iter().filter(|&(&number, &it)| wanted(topic, number, it));
            (topic.clone(), chosen.map(|(&number, _)| number).collect::<Vec<_>>())
        });
        topics.filter(|(_, numbers)| !numbers.is_empty()).collect()
    }

    fn set_paused(&mut self, partitions: &Partitions, is_paused: bool) {
        for (topic, numbers) in partitions {
            for &number in numbers {
                if let Some(Progress::Reading(cursor)) = self.progress(topic, number) {
                    self.has_changed |=
                        std::mem::replace(&mut cursor.is_paused, is_paused) != is_paused;
                }
            }
        }
    }

    fn each_cursor(&mut self, visit: &mut dyn FnMut(&str, i32, &mut Cursor)) {
        for (topic, owned) in self.owned.iter_mut() {
            for (&number, progress) in owned.iter_mut() {
                if let Progress::Reading(cursor) = progress {
                    visit(topic, number, cursor);
                }
            }
        }
    }
}
