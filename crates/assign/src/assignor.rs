use std::fmt;
use std::str::FromStr;

use crate::group::{Group, Owners};
use crate::{Assignment, Layout, Shares, range, round_robin, sticky};

const JAVA_PACKAGE: &str = "org.apache.kafka.clients.consumer.";

/// A way for the group's leader to share out partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Assignor {
    Range,
    RoundRobin,
    Sticky,
    CooperativeSticky,
}

/// A name that is neither an assignor's short name nor its Java class.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown assignor {0:?}; choose range, roundrobin, sticky or cooperative-sticky")]
pub struct UnknownAssignor(String);

impl Assignor {
    pub const ALL: &'static [Self] =
        &[Self::Range, Self::RoundRobin, Self::Sticky, Self::CooperativeSticky];

    /// Shares out the layout's partitions. For cooperative-sticky this is one round, in which a
    /// partition that changes owner goes to nobody.
    ///
    /// Time and memory grow with the number of partitions, so put a layout that comes from a user
    /// through [`Layout::check`] first.
    pub fn assign(self, layout: &Layout) -> Assignment {
        self.shares(layout).into()
    }

    /// As [`assign`](Self::assign), in a form that is quicker to make for a large group.
    #[doc(hidden)]
    pub fn shares(self, layout: &Layout) -> Shares<'_> {
        let group = Group::new(layout);
        #[cfg(feature = "racks")]
        if let Some(owners) = self.assign_by_rack(layout, &group) {
            return Shares::new(&group, &owners);
        }
        let owners = match self {
            Self::Range => range::assign(&group),
            Self::RoundRobin => by_round_robin(&group),
            Self::Sticky => by_sticky(&group),
            Self::CooperativeSticky => by_cooperative_sticky(&group),
        };
        Shares::new(&group, &owners)
    }

    /// `None` where the assignor pays no attention to this layout's racks.
    #[cfg(feature = "racks")]
    fn assign_by_rack(self, layout: &Layout, group: &Group) -> Option<Owners> {
        let racks = crate::racks::Racks::new(layout, group)?;
        let matter_to_sticky = || racks.matter(0..group.members.len(), 0..group.partition_count);
        match self {
            Self::Range => range::by_rack::assign(group, &racks),
            Self::RoundRobin => None,
            Self::Sticky => matter_to_sticky().then(|| sticky::by_rack::assign(group, &racks)),
            Self::CooperativeSticky => {
                matter_to_sticky().then(|| sticky::by_rack::assign_first_round(group, &racks))
            }
        }
    }

    /// The protocol name in JoinGroup.
    pub fn name(self) -> &'static str {
        match self {
            Self::Range => "range",
            Self::RoundRobin => "roundrobin",
            Self::Sticky => "sticky",
            Self::CooperativeSticky => "cooperative-sticky",
        }
    }

    /// Whether members may go on reading their partitions while the group rebalances.
    pub fn supports_cooperative(self) -> bool {
        self == Self::CooperativeSticky
    }

    /// What it does, in one line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Range => "Cuts each topic into blocks; the first members get the larger ones.",
            Self::RoundRobin => "Deals the partitions of all topics to the members in turn.",
            Self::Sticky => "Evens out the members' totals and leaves in place what it can.",
            Self::CooperativeSticky => "Like sticky, but only the partitions that move are paused.",
        }
    }

    fn java_class(self) -> &'static str {
        match self {
            Self::Range => "RangeAssignor",
            Self::RoundRobin => "RoundRobinAssignor",
            Self::Sticky => "StickyAssignor",
            Self::CooperativeSticky => "CooperativeStickyAssignor",
        }
    }
}

groupscope_deferred::deferred! {
    pub fn link_deferred;

    fn by_round_robin(group: &Group) -> Owners { round_robin::assign(group) }
    fn by_sticky(group: &Group) -> Owners { sticky::assign(group) }
    fn by_cooperative_sticky(group: &Group) -> Owners { sticky::assign_first_round(group) }
}

/// Accepts the short name, or the Java class with or without its package.
impl FromStr for Assignor {
    type Err = UnknownAssignor;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim();
        let class = name.strip_prefix(JAVA_PACKAGE).unwrap_or(name);
        let found = Self::ALL.iter().find(|it| it.name() == name || it.java_class() == class);
        found.copied().ok_or_else(|| UnknownAssignor(name.to_owned()))
    }
}

impl fmt::Display for Assignor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(feature = "json")]
impl serde::Serialize for Assignor {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
