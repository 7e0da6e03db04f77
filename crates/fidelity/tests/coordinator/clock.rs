//! Keeps Kafka's real time within a margin of the script's, which is our coordinator's.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::ours::Ours;

/// While no timer is due sooner than this, it does no harm to fall behind the script's time.
const FAR_MS: u64 = 120_000;

/// The run fell further behind the script's time than its margin, so it proves nothing.
#[derive(Debug, thiserror::Error)]
#[error("Kafka is {} ms behind", .0.as_millis())]
pub(crate) struct Late(pub(crate) Duration);

pub(crate) struct Clock {
    /// When the script's time was 0.
    origin: Instant,
    /// Only a script that waits has one.
    margin_ms: Option<u64>,
}

impl Clock {
    pub(crate) fn start(margin_ms: Option<u64>) -> Self {
        Self { origin: Instant::now(), margin_ms }
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.margin_ms.is_some()
    }

    pub(crate) fn forgive_harmless_lag(&mut self, ours: &Ours) {
        if ours.next_deadline_ms.is_none_or(|due_ms| due_ms > ours.now_ms + FAR_MS) {
            self.origin = Instant::now() - Duration::from_millis(ours.now_ms);
        }
    }

    pub(crate) fn check_on_time(&self, ours: &Ours) -> Result<()> {
        let lag = self.origin.elapsed().saturating_sub(Duration::from_millis(ours.now_ms));
        ensure!(self.margin_ms.is_none_or(|ms| lag.as_millis() < ms.into()), Late(lag));
        Ok(())
    }

    pub(crate) fn sleep_until(&self, ms: u64, ours: &mut Ours) -> Result<()> {
        thread::sleep(Duration::from_millis(ms).saturating_sub(self.origin.elapsed()));
        ours.advance_to(ms)
    }

    pub(crate) fn begin_wait(&self, wait_ms: u64, ours: &Ours) -> Result<Wait> {
        let margin_ms = self.margin_ms.context("a wait without a margin")?;
        Ok(Wait { margin_ms, until_ms: ours.now_ms + wait_ms, calm_from_ms: ours.now_ms })
    }
}

/// Says when to compare the sides during a wait: one margin before each of our deadlines and one
/// after, unless that is within a margin of another, where the comparison would race a timer.
pub(crate) struct Wait {
    margin_ms: u64,
    /// It grows, so as to be a margin away from any deadline.
    pub(crate) until_ms: u64,
    /// Kafka has had its margin for every earlier deadline by then.
    calm_from_ms: u64,
}

impl Wait {
    pub(crate) fn reaches(&self, due_ms: u64) -> bool {
        due_ms < self.until_ms + self.margin_ms
    }

    pub(crate) fn check_before(&self, due_ms: u64) -> Option<u64> {
        due_ms.checked_sub(self.margin_ms).filter(|ms| *ms >= self.calm_from_ms)
    }

    /// Takes note that the deadline has passed.
    pub(crate) fn check_after(&mut self, due_ms: u64, next_due_ms: Option<u64>) -> Option<u64> {
        let after_ms = due_ms + self.margin_ms;
        (self.until_ms, self.calm_from_ms) = (self.until_ms.max(after_ms), after_ms);
        next_due_ms.is_none_or(|ms| ms >= after_ms + self.margin_ms).then_some(after_ms)
    }
}

#[test]
fn a_check_is_left_out_only_where_it_would_race_a_timer() {
    let mut wait = Wait { margin_ms: 250, until_ms: 1000, calm_from_ms: 0 };
    assert_eq!((wait.check_before(249), wait.check_before(300)), (None, Some(50)));
    assert_eq!(wait.check_after(300, Some(800)), Some(550));
    assert_eq!(wait.check_before(800), Some(550));
    assert_eq!(wait.check_after(800, Some(1299)), None);
    assert!(wait.reaches(1299) && !wait.reaches(1300));
    assert_eq!(wait.check_before(1299), None);
}
