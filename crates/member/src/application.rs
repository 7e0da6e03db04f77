//! The application around the client: when it polls, and what it asks for when it next does.

use groupscope_events::Millis;

use crate::io::Turn;

#[derive(Debug, Clone, Default)]
pub(crate) struct Application {
    /// While it is polling this is now, so polls need no timer.
    pub(crate) last_poll_ms: Millis,
    away_until_ms: Option<Millis>,
    /// It is in the middle of a batch.
    pub(crate) is_processing: bool,
    /// While it waits for the reply to a commit, when it will give up.
    pub(crate) commit_wait_ends_ms: Option<Millis>,
    pub(crate) callback_ends_ms: Millis,
    pub(crate) next_topics: Option<Vec<String>>,
    pub(crate) wants_to_close: bool,
}

impl Application {
    pub(crate) fn is_polling(&self) -> bool {
        self.away_until_ms.is_none() && !self.is_processing && self.commit_wait_ends_ms.is_none()
    }

    pub(crate) fn note_poll(&mut self, now_ms: Millis) {
        if self.is_polling() {
            self.last_poll_ms = now_ms;
        }
    }

    pub(crate) fn stall(&mut self, now_ms: Millis, until_ms: Millis) {
        if until_ms > now_ms {
            self.note_poll(now_ms);
            self.away_until_ms = self.away_until_ms.max(Some(until_ms));
        }
    }

    pub(crate) fn run_callback(&mut self, turn: &Turn, takes_ms: Millis, is_in_poll: bool) {
        self.callback_ends_ms = turn.after(takes_ms);
        if is_in_poll {
            self.stall(turn.now_ms, self.callback_ends_ms);
        }
    }

    pub(crate) fn return_if_due(&mut self, turn: &mut Turn) {
        self.away_until_ms.take_if(|until_ms| turn.fires(*until_ms));
    }
}
