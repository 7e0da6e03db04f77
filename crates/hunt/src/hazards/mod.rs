//! Every excuse that a checker accepts, and how often it may be needed.

mod fatal;
mod kip848;
mod migrated;
mod overlap;
mod unhealed;

use std::collections::BTreeMap;

use crate::Cast;
pub(crate) use fatal::excuse_fatal;
pub(crate) use kip848::excuse_new_epochs;
pub(crate) use migrated::{excuse_duel, excuse_gap, excuse_stranded, excuse_unwanted_target};
pub(crate) use overlap::excuse_overlap;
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
    /// A static KIP-848 member starts while its predecessor, which never left, has its place.
    InstanceNotReleased,
    /// A static KIP-848 member joins again under its own id, which still has its place.
    StaticJoinsTwice,
    /// With one vote for each server assignor, the group epoch rises for ever.
    TiedVoteNeverSettles,
    /// A KIP-848 member joins a classic group that has not chosen an assignor yet.
    UpgradeBeforeFirstVote,
    /// A KIP-848 member joins a classic group whose assignment has user data.
    UpgradeMeetsUserData,
    /// A KIP-848 member that was removed heartbeats to a group that has turned classic.
    ReturnsAfterDowngrade,
    /// An upgrade overlooks a partition that a cooperative member still has.
    UpgradeForgetsOwner,
    /// A heartbeat sent before an assigned callback passes for the revocation of what it assigns.
    ReportOvertakesGrant,
    /// Java gives up when it asks for offsets under an id that a KIP-848 group has removed.
    FetchMeetsRemoval,
    /// A static KIP-848 member keeps its predecessor's pattern or topics beside its own.
    StaticInheritsSubscription,
    /// A static member upgrades the group without a new target, so what was unassigned stays so.
    UpgradeSkipsRound,
    /// A group turns classic and Stable before its members have their targets.
    DowngradeSkipsRound,
    /// The group migrates between a JoinGroup and its SyncGroup, and then expects another assignor.
    MigrationChangesAssignor,
}

impl Hazard {
    pub const ALL: [Self; 21] = [
        Self::SharedInstanceId,
        Self::MoveForgetsStaticId,
        Self::SyncMeetsLoad,
        Self::StaticChangesTopics,
        Self::StaticSkipsRound,
        Self::StaticLeaderMissesGrowth,
        Self::LeaderIgnoresGrowth,
        Self::StickyNeverSettles,
        Self::InstanceNotReleased,
        Self::StaticJoinsTwice,
        Self::TiedVoteNeverSettles,
        Self::UpgradeBeforeFirstVote,
        Self::UpgradeMeetsUserData,
        Self::ReturnsAfterDowngrade,
        Self::UpgradeForgetsOwner,
        Self::ReportOvertakesGrant,
        Self::FetchMeetsRemoval,
        Self::StaticInheritsSubscription,
        Self::UpgradeSkipsRound,
        Self::DowngradeSkipsRound,
        Self::MigrationChangesAssignor,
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
            Self::InstanceNotReleased => "instance-not-released",
            Self::StaticJoinsTwice => "static-joins-twice",
            Self::TiedVoteNeverSettles => "tied-vote-never-settles",
            Self::UpgradeBeforeFirstVote => "upgrade-before-first-vote",
            Self::UpgradeMeetsUserData => "upgrade-meets-user-data",
            Self::ReturnsAfterDowngrade => "returns-after-downgrade",
            Self::UpgradeForgetsOwner => "upgrade-forgets-owner",
            Self::ReportOvertakesGrant => "report-overtakes-grant",
            Self::FetchMeetsRemoval => "fetch-meets-removal",
            Self::StaticInheritsSubscription => "static-inherits-subscription",
            Self::UpgradeSkipsRound => "upgrade-skips-round",
            Self::DowngradeSkipsRound => "downgrade-skips-round",
            Self::MigrationChangesAssignor => "migration-changes-assignor",
        }
    }

    /// The most seeds in a search of this size that may meet the hazard. More means that a bug
    /// hides behind the excuse. It allows a quarter more than is usual, and four standard deviations.
    pub fn ceiling(self, seeds: &BTreeMap<Cast, u64>) -> u64 {
        let shares =
            seeds.iter().map(|(cast, seeds)| self.usual_in_100_000()[*cast as usize] * seeds);
        let usual = shares.sum::<u64>() as f64 / 100_000.0;
        (1.25 * usual + 4.0 * usual.sqrt()) as u64 + 2
    }

    /// For each [`Cast`].
    fn usual_in_100_000(self) -> [u64; 4] {
        match self {
            Self::SharedInstanceId => [3400, 10, 790, 830],
            Self::MoveForgetsStaticId => [250, 0, 20, 30],
            Self::SyncMeetsLoad => [7, 0, 7, 7],
            Self::StaticChangesTopics => [160, 0, 40, 130],
            Self::StaticSkipsRound => [80, 0, 20, 100],
            Self::StaticLeaderMissesGrowth => [280, 0, 30, 280],
            Self::LeaderIgnoresGrowth => [75, 0, 20, 20],
            Self::StickyNeverSettles => [5, 0, 0, 0],
            Self::InstanceNotReleased => [0, 9800, 2500, 0],
            Self::StaticJoinsTwice => [0, 560, 130, 0],
            Self::TiedVoteNeverSettles => [0, 3300, 1240, 0],
            Self::UpgradeBeforeFirstVote => [0, 0, 8700, 0],
            Self::UpgradeMeetsUserData => [0, 0, 1540, 0],
            Self::ReturnsAfterDowngrade => [0, 0, 1900, 0],
            Self::UpgradeForgetsOwner => [0, 0, 90, 0],
            Self::ReportOvertakesGrant => [0, 20, 20, 0],
            Self::FetchMeetsRemoval => [0, 20, 20, 0],
            Self::StaticInheritsSubscription => [0, 110, 140, 0],
            Self::UpgradeSkipsRound => [0, 0, 110, 0],
            Self::DowngradeSkipsRound => [0, 0, 130, 0],
            Self::MigrationChangesAssignor => [0, 0, 40, 0],
        }
    }
}
