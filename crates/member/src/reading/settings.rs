//! The keys that describe the application: its batches, its work and its commits.

use super::habits::{EVERYTHING, Habits, habits};
use crate::config::{pick, quote};
use crate::{Client, MemberConfig};

const BATCH: &str = "max.poll.records";
const COMMIT: &str = "commit";
const ON_ERROR: &str = "on_error";

const MODES: [(&str, CommitMode); 4] = [
    ("auto", CommitMode::Auto),
    ("sync", CommitMode::Sync),
    ("async", CommitMode::Async),
    ("before", CommitMode::Before),
];
const REACTIONS: [(&str, bool); 2] = [("continue", false), ("die", true)];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ReadingSettings {
    client: Client,
    pub(super) batch: u32,
    pub(super) process_us: u64,
    pub(crate) mode: CommitMode,
    pub(super) dies_on_error: bool,
}

/// In the order of [`MODES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CommitMode {
    /// The application leaves it to `enable.auto.commit`.
    Auto,
    /// After each batch, waiting for the reply.
    Sync,
    Async,
    /// As soon as it has polled a batch.
    Before,
}

impl ReadingSettings {
    pub(crate) fn new(client: Client) -> Self {
        let batch = habits(client).batch;
        Self { client, batch, process_us: 0, mode: CommitMode::Auto, dies_on_error: false }
    }

    pub(crate) fn takes(key: &str) -> bool {
        matches!(key, BATCH | COMMIT | ON_ERROR)
    }

    pub(crate) fn get(&self, key: &str) -> String {
        match key {
            BATCH => self.batch.to_string(),
            COMMIT => MODES[self.mode as usize].0.to_owned(),
            _ => REACTIONS[usize::from(self.dies_on_error)].0.to_owned(),
        }
    }

    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            BATCH => {
                self.batch =
                    value.parse().ok().filter(|it| (1..=EVERYTHING).contains(it)).ok_or_else(
                        || {
                            format!(
                                "`{key}` takes a whole number from 1 to {EVERYTHING}, not {}",
                                quote(value)
                            )
                        },
                    )?;
            }
            COMMIT => self.mode = pick(key, value, &MODES)?.1,
            _ => self.dies_on_error = pick(key, value, &REACTIONS)?.1,
        }
        Ok(())
    }

    pub(super) fn habits(&self) -> Habits {
        habits(self.client)
    }
}

impl MemberConfig {
    /// How long the application spends on each record, in microseconds.
    pub fn set_process_time_us(&mut self, process_time_us: u64) {
        self.reading.process_us = process_time_us;
    }

    /// An application that commits for itself turns the client's commits off.
    pub(crate) fn commits_automatically(&self) -> bool {
        self.auto_commit && self.reading.mode == CommitMode::Auto
    }
}
