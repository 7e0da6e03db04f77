//! Unix time that never goes back.

use std::time::{Duration, SystemTime};

use groupscope_events::Millis;
use tokio::time::Instant;

/// Stored commit times need the calendar, and timeouts must outlast a change of the system's clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    began: Instant,
    began_ms: Millis,
}

impl Clock {
    pub(crate) fn start() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { began: Instant::now(), began_ms: since_epoch.as_millis() as Millis }
    }

    pub(crate) fn now_ms(self) -> Millis {
        self.began_ms + self.began.elapsed().as_millis() as Millis
    }

    /// Never ends if there is no deadline.
    pub(crate) async fn sleep_until(self, deadline_ms: Option<Millis>) {
        match deadline_ms {
            Some(at_ms) => {
                let left = Duration::from_millis(at_ms.saturating_sub(self.now_ms()));
                tokio::time::sleep(left).await;
            }
            None => std::future::pending().await,
        }
    }
}
