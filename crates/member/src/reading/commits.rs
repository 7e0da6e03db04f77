//! The commit that goes with each batch, and what the application does when one is refused.
//!
//! Commits that follow each other closely are folded: one frame stands for them all. It goes out
//! early when the outcome could differ or could matter, such as before a revocation or a kill.

use groupscope_events::{MemberEvent, Millis, Phase};
use groupscope_wire::{ApiKey, ErrorCode};

use super::CommitMode;
use crate::Member;
use crate::classic::{NO_GENERATION, Stage};
use crate::client::Reaction;
use crate::io::Turn;
use crate::network::Peer;

/// The least time between two commit frames while nothing changes.
const FOLD_MS: Millis = 1000;
/// How long a synchronous commit is retried: Java's `default.api.timeout.ms`.
const PATIENCE_MS: Millis = 60_000;

#[derive(Debug, Clone, Default)]
pub(super) struct Commits {
    /// How many records the application's commits have covered, whatever came of them.
    covered: u64,
    /// A commit has yet to be sent.
    is_owed: bool,
    fold_ends_ms: Millis,
    /// How the member stood at its last commit, and its generation.
    made_in: Option<(Standing, i32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Standing {
    Member,
    Rebalancing,
    Outside,
}

impl Member {
    /// Comes before all else in a pass, as the application commits before it polls.
    pub(crate) fn commit_batches(&mut self, turn: &mut Turn) {
        self.send_trailing_commit(turn);
        if let Some(give_up_ms) = self.application.commit_wait_ends_ms {
            if turn.fires(give_up_ms) {
                self.reader.commits.is_owed = false;
                self.application.commit_wait_ends_ms = None;
                return self.raise(turn, None, "its commit timed out");
            }
            self.reader.commits.is_owed = !self.awaits_commit();
        } else if self.has_uncommitted_batch() && turn.now_ms >= self.next_frame_ms() {
            let made_in = Some((self.standing(), self.group.generation));
            let (covered, fold_ends_ms) = (self.batched_count(), turn.after(FOLD_MS));
            self.reader.commits = Commits { covered, is_owed: true, fold_ends_ms, made_in };
            if self.commit_mode() == CommitMode::Sync && !self.application.is_processing {
                self.application.commit_wait_ends_ms = Some(turn.after(PATIENCE_MS));
            }
            turn.note_change();
        } else if self.withholds_commits() {
            self.reader.commits.covered = self.batched_count();
        }
        if !self.reader.commits.is_owed {
            return;
        }
        if self.withholds_commits() {
            let is_rebalancing = self.standing() == Standing::Rebalancing;
            self.reader.commits.is_owed = false;
            self.application.commit_wait_ends_ms = None;
            turn.report(MemberEvent::CommitWithheld { is_rebalancing });
            let why = match is_rebalancing {
                true => "its commit failed because the group is rebalancing",
                false => "its commit failed because it is no longer a member",
            };
            self.raise(turn, None, why);
        } else if turn.reached(self.offsets.retry.until_ms) && self.reach(turn, Peer::Coordinator) {
            self.send_batch_commit(turn);
        }
    }

    /// Sends the frame for commits that have been folded so far.
    pub(crate) fn flush_commit(&mut self, turn: &mut Turn) {
        if (self.has_uncommitted_batch() || self.reader.commits.is_owed)
            && !self.withholds_commits()
            && self.network.is_ready(Peer::Coordinator)
        {
            self.reader.commits.covered = self.batched_count();
            self.send_batch_commit(turn);
        }
    }

    /// Returns whether the reply needs no more handling.
    pub(crate) fn on_commit_reply(&mut self, turn: &mut Turn, error: ErrorCode) -> bool {
        let reaction = self.preset().reaction(ApiKey::OFFSET_COMMIT, error);
        let is_retried =
            error.is_error() && matches!(reaction, Reaction::Retry | Reaction::Rediscover);
        if self.commit_mode() == CommitMode::Auto || is_retried {
            return false;
        }
        if !self.awaits_commit() {
            self.application.commit_wait_ends_ms = None;
            turn.note_change();
        }
        if error.is_error() {
            self.raise(turn, Some(error), &format!("its commit failed with {error}"));
        }
        // The generation that this commit missed is the one that the member is about to be given.
        let is_overtaken =
            error == ErrorCode::ILLEGAL_GENERATION && self.standing() == Standing::Rebalancing;
        if is_overtaken && self.config.has_stale_commit_bug {
            // The round goes on, and whatever it sends next is refused too.
            self.group.generation = NO_GENERATION;
        }
        is_overtaken
    }

    pub(super) fn wake_for_commit(&mut self, turn: &mut Turn) {
        let reader = &self.reader;
        let soonest_ms = match &reader.pace {
            _ if self.commit_mode() == CommitMode::Auto => return,
            _ if self.application.commit_wait_ends_ms.is_some() => return,
            _ if self.has_uncommitted_batch() => turn.after(1),
            Some(pace) if !self.application.is_processing => {
                pace.next_record_ms(turn.now_ms, reader.moment.taken)
            }
            _ => return,
        };
        turn.reached(soonest_ms.max(self.next_frame_ms()));
    }

    /// The client throws at the application, which may not survive it.
    pub(super) fn raise(&mut self, turn: &mut Turn, error: Option<ErrorCode>, why: &str) {
        let settings = &self.config.reading;
        let is_its_own =
            settings.mode != CommitMode::Auto || self.commit_mode() == CommitMode::Auto;
        if settings.dies_on_error && is_its_own && self.phase != Phase::Closing {
            self.fail(turn, error, format!("{why}, and the application does not carry on"));
        }
    }

    /// Whether batches are committed one by one, which leaves nothing for a timer.
    pub(crate) fn commits_each_batch(&self) -> bool {
        self.reader.pace.is_some() && self.commit_mode() != CommitMode::Auto
    }

    fn commit_mode(&self) -> CommitMode {
        let follows_batches = self.preset().habits.commits_after_batch;
        match follows_batches && self.config.commits_automatically() {
            true => CommitMode::Sync,
            false => self.config.reading.mode,
        }
    }

    fn standing(&self) -> Standing {
        match self.group.stage {
            Stage::Stable => Standing::Member,
            Stage::Outside => Standing::Outside,
            _ => Standing::Rebalancing,
        }
    }

    fn withholds_commits(&self) -> bool {
        match self.standing() {
            Standing::Member => false,
            Standing::Rebalancing => self.config.reading.habits().withholds_while_joining,
            Standing::Outside => true,
        }
    }

    fn batched_count(&self) -> u64 {
        self.reader.earlier.saturating_add(self.stored_count())
    }

    fn has_uncommitted_batch(&self) -> bool {
        self.commit_mode() != CommitMode::Auto && self.batched_count() > self.reader.commits.covered
    }

    fn next_frame_ms(&self) -> Millis {
        let commits = &self.reader.commits;
        let is_unchanged = commits.made_in == Some((self.standing(), self.group.generation));
        if is_unchanged { commits.fold_ends_ms } else { 0 }
    }

    fn awaits_commit(&self) -> bool {
        self.network.awaits(Peer::Coordinator, ApiKey::OFFSET_COMMIT)
    }

    fn send_batch_commit(&mut self, turn: &mut Turn) {
        self.reader.commits.is_owed = false;
        let commit = self.stored_positions(turn, &self.offsets.owned(), false);
        if commit.is_empty() {
            self.application.commit_wait_ends_ms = None;
            turn.note_change();
        } else {
            self.send_commit(turn, commit);
        }
    }
}
