//! The states that were last worked out. Views ask for several near one another at each move.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Snapshot;

const KEPT: usize = 4;

/// Each is the state before a step, which appending to the trace cannot change.
#[derive(Debug, Default)]
pub(crate) struct Waypoints(Mutex<Vec<Waypoint>>);

pub(crate) type Waypoint = (usize, Arc<Snapshot>);

impl Waypoints {
    /// The furthest that is not past `step`.
    pub(crate) fn nearest(&self, step: usize) -> Option<Waypoint> {
        self.all().iter().filter(|it| it.0 <= step).max_by_key(|it| it.0).cloned()
    }

    pub(crate) fn keep(&self, waypoint: Waypoint) {
        let mut all = self.all();
        all.truncate(KEPT - 1);
        all.insert(0, waypoint);
    }

    fn all(&self) -> MutexGuard<'_, Vec<Waypoint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Waypoints {
    fn clone(&self) -> Self {
        Self::default()
    }
}
