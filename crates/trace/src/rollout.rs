//! What whoever deploys the consumers does and waits for.

use groupscope_events::Millis;
use serde::{Deserialize, Serialize};

/// A turning point of a rollout. Each process's own start and end is a happening of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum RolloutStage {
    Restarting {
        consumers: u32,
        batch: u32,
        surge: bool,
        wait_for: Readiness,
    },
    Scaling {
        fleet: String,
        from: u32,
        to: u32,
    },
    CrashLooping {
        consumers: u32,
        times: u32,
        up_ms: Millis,
    },
    /// The step's client is about to start beside the process that it replaces.
    Surging {
        old: String,
        shared_instance_id: Option<String>,
    },
    /// `left` counts the consumers that later events took out of its hands.
    Finished {
        took_ms: Millis,
        left: u32,
    },
}

/// What a rollout waits for before it goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Readiness {
    Nothing,
    /// Each new process has had its first assignment, which may be empty.
    Assigned,
    /// As well as that, the group is Stable and no member is about to rejoin.
    Stable,
}
