//! One member. These types are stored as they are, so a field that is added needs a default.

use groupscope_events::{Millis, Progress};
use serde::{Deserialize, Serialize};

use super::holdings::Holdings;
use crate::limits::ENTRY_BYTES;

pub(super) const JOINING: i32 = 0;
pub(super) const LEAVING: i32 = -1;
/// The epoch of a static member that has left and means to come back.
pub(super) const AWAY: i32 = -2;
/// In `rebalance_timeout_ms`.
pub(super) const UNCHANGED: i32 = -1;

/// It is stored as it is, so its names and those of its parts belong to the data directory's format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) profile: Profile,
    pub(super) position: Position,
    pub(super) target: Holdings,
    /// Its turn among all who have joined, which bears on Kafka's order of members.
    pub(super) arrival: u64,
}

/// What a member has said about itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Profile {
    pub(super) instance_id: Option<String>,
    pub(super) rack: Option<String>,
    pub(super) client_id: String,
    pub(super) client_host: String,
    pub(super) rebalance_timeout_ms: Millis,
    /// Sorted, each once.
    pub(super) topics: Vec<String>,
    pub(super) pattern: Option<String>,
    pub(super) assignor: Option<String>,
    /// Present while it speaks the classic protocol.
    pub(super) classic: Option<ClassicTerms>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ClassicTerms {
    pub(super) session_timeout_ms: Millis,
    /// Names and metadata, favourite first. There is at least one.
    pub(super) protocols: Vec<(String, Vec<u8>)>,
}

/// Where a member is on the way to its target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) epoch: i32,
    /// The epoch before its last step, which it still sends if that reply was lost.
    pub(super) previous_epoch: i32,
    pub(super) stage: Stage,
    pub(super) assigned: Holdings,
    pub(super) revoking: Holdings,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// It holds the target of its epoch.
    #[default]
    Settled,
    /// It has to give partitions up before it moves on.
    Revoking,
    /// Others still hold part of its target.
    Waiting,
}

impl Member {
    pub(super) fn holdings_bytes(&self) -> usize {
        let Position { assigned, revoking, .. } = &self.position;
        assigned.size_bytes() + revoking.size_bytes() + self.target.size_bytes()
    }
}

impl Profile {
    pub(super) fn set_topics(&mut self, topics: &[String]) {
        self.topics = topics.to_vec();
        groupscope_sorted::sort(&mut self.topics);
        self.topics.dedup();
    }

    pub(super) fn set_rebalance_timeout(&mut self, timeout_ms: i32) {
        if timeout_ms != UNCHANGED {
            self.rebalance_timeout_ms = timeout_ms.try_into().unwrap_or(0);
        }
    }

    pub(super) fn protocols(&self) -> &[(String, Vec<u8>)] {
        self.classic.as_ref().map_or(&[], |terms| &terms.protocols)
    }

    /// The bytes of its strings and metadata, with their lengths.
    pub(super) fn size_bytes(&self) -> usize {
        let mut bytes = ENTRY_BYTES + self.client_id.len() + self.client_host.len();
        for text in [&self.instance_id, &self.rack, &self.pattern, &self.assignor] {
            bytes += text.as_ref().map_or(0, String::len);
        }
        bytes += self.topics.iter().map(|topic| 2 + topic.len()).sum::<usize>();
        bytes + self.protocols().iter().map(|it| 8 + it.0.len() + it.1.len()).sum::<usize>()
    }
}

impl Position {
    pub(super) fn has_reached(&self, target_epoch: i32) -> bool {
        self.stage == Stage::Settled && self.epoch == target_epoch
    }

    pub(super) fn progress(&self) -> Progress {
        Progress::new(self.epoch, self.assigned.by_name(), self.revoking.by_name())
    }
}
