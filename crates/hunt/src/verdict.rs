//! What the checkers make of one run.

use std::collections::BTreeMap;
use std::fmt;

use groupscope_events::Millis;
use groupscope_trace::words;

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// Broken rules, each under its checker's name.
    pub violations: Vec<Finding>,
    /// Rules broken just as they are in Kafka, each under its [`Hazard`]'s name.
    pub hazards: Vec<Finding>,
    /// How much the checkers had to judge, which shows that they were not idle.
    pub counts: BTreeMap<&'static str, u64>,
    /// The checker that is at work.
    pub(crate) checker: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub name: &'static str,
    pub at_ms: Millis,
    pub message: String,
}

/// A way in which Kafka and its clients themselves fail to heal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// Two consumers share an instance id, and one is fenced.
    SharedInstanceId,
    /// A move forgets a static member's new id, so it is fenced in favour of its old one.
    MoveForgetsStaticId,
    /// Java gives up when its SyncGroup meets a coordinator that is loading.
    SyncMeetsLoad,
    /// A static member comes back with other topics, which starts no rebalance.
    StaticChangesTopics,
    /// A static member comes back between two cooperative rounds, so the second never starts.
    StaticSkipsRound,
    /// A static leader comes back, and does not know what its predecessor assigned from.
    StaticLeaderMissesGrowth,
    /// A librdkafka leader watches only its own topics.
    LeaderIgnoresGrowth,
    /// `sticky` hands a partition back to a member that has dropped its topic, in every round.
    StickyNeverSettles,
}

impl Hazard {
    pub const ALL: [Self; 8] = [
        Self::SharedInstanceId,
        Self::MoveForgetsStaticId,
        Self::SyncMeetsLoad,
        Self::StaticChangesTopics,
        Self::StaticSkipsRound,
        Self::StaticLeaderMissesGrowth,
        Self::LeaderIgnoresGrowth,
        Self::StickyNeverSettles,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SharedInstanceId => "shared-instance-id",
            Self::MoveForgetsStaticId => "move-forgets-static-id",
            Self::SyncMeetsLoad => "sync-meets-load",
            Self::StaticChangesTopics => "static-changes-topics",
            Self::StaticSkipsRound => "static-skips-round",
            Self::StaticLeaderMissesGrowth => "static-leader-misses-growth",
            Self::LeaderIgnoresGrowth => "leader-ignores-growth",
            Self::StickyNeverSettles => "sticky-never-settles",
        }
    }
}

impl Verdict {
    /// The first finding of that checker or hazard. With no name, the first violation.
    pub fn find(&self, name: Option<&str>) -> Option<&Finding> {
        match name {
            Some(name) => self.violations.iter().chain(&self.hazards).find(|it| it.name == name),
            None => self.violations.first(),
        }
    }

    pub(crate) fn fail(&mut self, at_ms: Millis, message: String) {
        self.violations.push(Finding { name: self.checker, at_ms, message });
    }

    pub(crate) fn fail_unless(&mut self, excuse: Option<Hazard>, at_ms: Millis, message: String) {
        match excuse {
            Some(hazard) => self.hazards.push(Finding { name: hazard.name(), at_ms, message }),
            None => self.fail(at_ms, message),
        }
    }

    pub(crate) fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}: {}", self.name, words::time(self.at_ms), self.message)
    }
}
