//! What each scheme cost, worked out from who processed which message when.

mod bands;
mod document;
mod outcome;

use groupscope_trace::words;

use crate::{Scenario, Scheme, Stream};

pub use bands::Band;
pub use document::Document;
pub use outcome::{Fate, Outcome, Receipt};

/// A real driver drops a client that has been silent for this long.
const CLIENT_LIVENESS_MS: u32 = 10_000;

#[derive(Debug)]
pub struct Report {
    pub scenario: Scenario,
    pub stream: Stream,
    /// In the order of [`Scheme::ALL`], as far as they have been played.
    pub plays: Vec<Play>,
}

#[derive(Debug)]
pub struct Play {
    pub scheme: Scheme,
    /// The error says why the scenario does not suit the scheme.
    pub outcome: Result<Outcome, &'static str>,
}

impl Report {
    pub const HEADINGS: [&str; 7] =
        ["scheme", "duplicates", "lost", "waiting", "out of order", "stalled", "longest wait"];

    pub fn run(scenario: Scenario) -> Self {
        let mut report = Self::new(scenario);
        while report.advance() {}
        report
    }

    /// No scheme has been played yet.
    pub fn new(scenario: Scenario) -> Self {
        Self { stream: Stream::publish(&scenario), scenario, plays: Vec::new() }
    }

    /// Plays the next scheme, and says whether there was one.
    pub fn advance(&mut self) -> bool {
        let Some(&scheme) = Scheme::ALL.get(self.plays.len()) else { return false };
        let record = scheme.play(&self.scenario, &self.stream);
        let outcome =
            record.map(|record| Outcome::new(scheme, &self.scenario, &self.stream, record));
        self.plays.push(Play { scheme, outcome });
        true
    }

    pub fn workload(&self) -> String {
        let Scenario { rate, shards, keys, .. } = self.scenario;
        let deal = if self.scenario.deal == crate::Deal::Key { "by key" } else { "round robin" };
        format!(
            "{} with {}, {} a second, dealt {deal} over {}, {} Archive.",
            crate::schemes::messages(self.stream.messages.len()),
            words::count(keys as usize, "key"),
            words::figure(rate.into()),
            words::count(shards, "shard"),
            if self.scenario.has_archive { "with" } else { "without" },
        )
    }

    /// Where this scenario goes beyond what is simulated.
    pub fn caveats(&self) -> Vec<&'static str> {
        let longest_pause_ms = self.scenario.longest_pause_ms();
        let caveats = [
            (
                longest_pause_ms >= CLIENT_LIVENESS_MS,
                "A real driver drops a client that is silent for 10 s. Here a worker survives any pause.",
            ),
            (
                longest_pause_ms >= self.scenario.session_ms,
                "A real worker that wakes processes a whole batch before its commit is refused, and so repeats more than here.",
            ),
            (
                self.can_back_up(longest_pause_ms),
                "A real subscriber that falls half a term behind holds its publisher back. Here the publisher never waits.",
            ),
        ];
        caveats.into_iter().filter(|it| it.0).map(|it| it.1).collect()
    }

    fn can_back_up(&self, pause_ms: u32) -> bool {
        let Scenario { rate, speed, shards, term_length, duration_ms, .. } = self.scenario;
        let mut bytes = vec![0; shards];
        self.stream.messages.iter().for_each(|it| bytes[it.shard] += it.position - it.start);
        let paused = u64::from(rate) * u64::from(pause_ms);
        let behind =
            (paused + u64::from(rate.saturating_sub(speed)) * u64::from(duration_ms)) / 1000;
        let sent = self.stream.messages.len() as u64;
        bytes.into_iter().any(|bytes| bytes * behind.min(sent) / sent > u64::from(term_length / 2))
    }
}

impl Outcome {
    /// Under [`Report::HEADINGS`], from the second on.
    pub fn cells(&self) -> [String; 6] {
        let [duplicates, lost, waiting, out_of_order] =
            [self.duplicates, self.lost, self.waiting, self.out_of_order]
                .map(|it| words::figure(it.into()));
        let [stalled, wait] =
            [self.stalled_ms, self.longest_wait_ms].map(|it| words::span(it.into()));
        [duplicates, lost, waiting, out_of_order, stalled, wait]
    }
}
