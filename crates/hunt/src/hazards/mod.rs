//! Every excuse that a checker accepts, and how often it may be needed.

mod fatal;
mod unhealed;

pub(crate) use fatal::excuse_fatal;
pub(crate) use unhealed::{excuse_unowned, excuse_unrest};

/// A way in which Kafka's and its clients' rules, as we model them, lose a consumer or fail to heal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// Two consumers share an instance id, and the later to join fences the earlier.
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

    /// The most seeds in a search of this size that may meet the hazard. More means that a bug
    /// hides behind the excuse. It allows a quarter more than is usual, and four standard deviations.
    pub fn ceiling(self, seeds: u64) -> u64 {
        let usual = self.usual_in_100_000() * seeds as f64 / 100_000.0;
        (1.25 * usual + 4.0 * usual.sqrt()) as u64 + 2
    }

    fn usual_in_100_000(self) -> f64 {
        match self {
            Self::SharedInstanceId => 3400.0,
            Self::MoveForgetsStaticId => 250.0,
            Self::SyncMeetsLoad => 7.0,
            Self::StaticChangesTopics => 160.0,
            Self::StaticSkipsRound => 80.0,
            Self::StaticLeaderMissesGrowth => 280.0,
            Self::LeaderIgnoresGrowth => 75.0,
            Self::StickyNeverSettles => 5.0,
        }
    }
}
