//! The application's loop over records. It takes no turn for a poll: the member reports how it
//! reads, and works out where that has got to whenever something else wakes it.

mod commits;
mod habits;
mod settings;

use groupscope_events::{MemberEvent, Millis, Moment, Pace, Phase, Reading};

use crate::Member;
use crate::config::Time;
use crate::io::Turn;
use crate::network::Peer;
use commits::Commits;
use habits::Stored;
use settings::CommitMode;
pub(crate) use settings::ReadingSettings;

#[derive(Debug, Clone, Default)]
pub(crate) struct Reader {
    /// `None` while it reads no partition that gains records.
    pace: Option<Pace>,
    moment: Moment,
    /// How many records it processed before this pace.
    earlier: u64,
    is_fetching: bool,
    /// What following the pace has cost since the simulator last asked.
    work: u64,
    /// No records reach it until then.
    pub(crate) cut_off_until_ms: Millis,
    commits: Commits,
    /// When the timed commit that the last poll asked for is made.
    trailing_commit_ms: Option<Millis>,
}

impl Member {
    /// For the simulator's limits.
    #[doc(hidden)]
    pub fn take_reading_work(&mut self) -> u64 {
        std::mem::take(&mut self.reader.work)
    }

    /// Brings the application up to the time of this turn.
    pub(crate) fn follow_reading(&mut self, turn: &Turn) {
        let reader = &mut self.reader;
        let mut fuel = u64::MAX;
        let moment = reader.pace.as_mut().and_then(|pace| pace.advance(turn.now_ms, &mut fuel));
        reader.work += u64::MAX - fuel;
        reader.moment = moment.unwrap_or_default();
        self.application.is_processing = reader.moment.busy_until_ms.is_some();
        if self.application.is_processing {
            self.application.last_poll_ms = reader.moment.poll_us / 1000;
        }
    }

    /// Settles how it reads from here on. A change waits for the end of the batch in hand.
    pub(crate) fn plan_reading(&mut self, turn: &mut Turn) {
        if self.phase == Phase::Closed {
            return;
        }
        if let Some(poll_ms) = self.reader.moment.busy_until_ms {
            turn.reached(poll_ms);
        } else {
            let is_fetching = turn.reached(self.reader.cut_off_until_ms)
                && self.application.is_polling()
                && self.phase != Phase::Closing;
            if self.offsets.take_change() || is_fetching != self.reader.is_fetching {
                self.change_reading(turn, is_fetching);
            }
            // A batch that begins while nothing wakes the member may outlast the poll interval.
            let (settings, limit_ms) = (&self.config.reading, self.config.ms(Time::MaxPoll));
            let longest_us = settings.process_us.saturating_mul(settings.batch.into());
            if self.reader.pace.is_some() && longest_us / 1000 + 1 >= limit_ms {
                turn.reached(turn.after(limit_ms));
            }
        }
        self.wake_for_commit(turn);
    }

    /// Moves each partition's position to what a commit would hold now.
    pub(crate) fn store_positions(&mut self, turn: &Turn) {
        let count = self.stored_count();
        match &self.reader.pace {
            _ if self.config.reading.process_us == 0 => self.offsets.keep_up(turn),
            Some(pace) => self.offsets.move_to(pace.reading(), &pace.offsets(count, turn.now_ms)),
            None => {}
        }
    }

    /// The application polls again after it missed `max.poll.interval.ms`.
    pub(crate) fn resume_after_missed_poll(&mut self, turn: &mut Turn) {
        if self.config.reading.habits().raises_missed_poll {
            self.raise(turn, None, "poll() reported that max.poll.interval.ms was exceeded");
        }
    }

    /// Returns whether the timed commit that is due at this poll will follow it instead.
    pub(crate) fn defers_auto_commit(&mut self, turn: &Turn) -> bool {
        let settings = &self.config.reading;
        let trails = settings.habits().commit_trails_poll && !self.is_classic();
        let defers = trails && settings.process_us > 0 && self.reader.pace.is_some();
        self.reader.trailing_commit_ms = defers.then(|| turn.after(1));
        defers
    }

    fn send_trailing_commit(&mut self, turn: &mut Turn) {
        if self.reader.trailing_commit_ms.is_some_and(|at_ms| turn.fires(at_ms)) {
            let commit = self.positions(turn, &self.offsets.owned(), false);
            self.reader.trailing_commit_ms = None;
            if !commit.is_empty() && self.network.is_ready(Peer::Coordinator) {
                self.send_commit(turn, commit);
            }
        }
    }

    /// How many records of this pace a commit would cover now.
    fn stored_count(&self) -> u64 {
        let (settings, moment) = (&self.config.reading, &self.reader.moment);
        match (settings.mode, settings.habits().stores) {
            (CommitMode::Before, _) | (CommitMode::Auto, Stored::Taken) => moment.taken,
            _ if self.reader.trailing_commit_ms.is_some() => moment.taken,
            _ => moment.polled,
        }
    }

    fn change_reading(&mut self, turn: &mut Turn, is_fetching: bool) {
        self.store_positions(turn);
        let (reader, settings) = (&mut self.reader, &self.config.reading);
        let from_us = reader.moment.poll_us.max(turn.now_ms.saturating_mul(1000));
        let sources = self.offsets.fetch_anew(turn, is_fetching);
        let reading = Reading::new(from_us, settings.process_us, settings.batch.into(), sources);
        reader.is_fetching = is_fetching;
        reader.earlier = reader.earlier.saturating_add(reader.moment.processed);
        let has_sources = !reading.sources.is_empty();
        if reader.pace.take().is_some() || has_sources {
            reader.pace = has_sources.then(|| Pace::new(reading.clone()));
            turn.report(MemberEvent::Reading(Box::new(reading)));
        }
        self.follow_reading(turn);
    }
}
