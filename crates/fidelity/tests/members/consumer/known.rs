//! The cases that a simulated member takes differently. docs/kip-848.md gives the reasons.

use crate::transcript::{Line, Transcript};

#[derive(Clone, Copy)]
pub(super) enum Known {
    /// The real client reads no more. Up to there the two must be equal.
    GivesUp,
    /// It hurries a heartbeat, which races with its callbacks. All but the heartbeats must be equal.
    HurriedHeartbeat,
}

pub(super) fn of(case: &str) -> Option<Known> {
    match case.strip_prefix("librdkafka ")?.split(' ').collect::<Vec<_>>()[..] {
        ["Starting", "OffsetFetch", "16" | "30"] => Some(Known::GivesUp),
        ["Revoking", "OffsetCommit", "7" | "15" | "16" | "25" | "113"]
        | ["Steady", "OffsetCommit", "16"] => Some(Known::HurriedHeartbeat),
        _ => None,
    }
}

impl Known {
    pub(super) fn is_all_between(self, real: &Transcript, simulated: &Transcript) -> bool {
        match self {
            Self::GivesUp => real.detours(simulated)[0] == "an error for the application",
            Self::HurriedHeartbeat => {
                let is_other = |line: &&Line| !line.title.starts_with("ConsumerGroupHeartbeat");
                real.lines.iter().filter(is_other).eq(simulated.lines.iter().filter(is_other))
            }
        }
    }
}
