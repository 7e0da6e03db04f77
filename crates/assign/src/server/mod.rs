//! The assignors that run in the broker under KIP-848.

mod alike;
mod order;
mod unlike;

use groupscope_sorted::SortedSet;

use crate::group::{Group, NOBODY, Owners};
use crate::sticky::Claims;
use crate::{Assignment, Layout, Shares, range};

/// A way for the coordinator to compute a KIP-848 group's target assignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ServerAssignor {
    Uniform,
    Range,
}

impl ServerAssignor {
    /// In the order of Kafka's `group.consumer.assignors`, so the first is the default.
    pub const ALL: &'static [Self] = &[Self::Uniform, Self::Range];

    /// Computes the next target from the previous one, which is the members' `owned`.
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
        let owners = match self {
            Self::Range => range::assign(&group),
            Self::Uniform if subscribe_alike(layout, &group) => alike::assign(layout, &group),
            Self::Uniform => unlike::assign(layout, &group),
        };
        Shares::new(&group, &owners)
    }

    /// The name in ConsumerGroupHeartbeat and in `group.remote.assignor`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Range => "range",
        }
    }

    /// The opposite of [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }

    /// What it does, in one line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Uniform => "The broker evens out the totals and leaves in place what it can.",
            Self::Range => "The broker cuts each topic into blocks, as range does.",
        }
    }
}

fn subscribe_alike(layout: &Layout, group: &Group) -> bool {
    let Some(first) = layout.members.first() else { return false };
    let model = SortedSet::from_iter(&first.topics);
    let mut subscriptions = layout.members.iter().map(|member| &member.topics);
    !layout.subscribed_in_different_ways
        && (group.lists_alike
            || subscriptions.all(|it| *it == first.topics || SortedSet::from_iter(it) == model))
}

/// The previous target, less what its members no longer subscribe to. A real target gives no
/// partition to two members; in a layout that does, the claims are settled as sticky settles them.
fn previous_owners(group: &Group) -> Owners {
    let mut owners = Claims::settle(group).holders;
    for topic in group.topics.iter().filter(|_| !group.lists_alike) {
        for owner in &mut owners[topic.partitions.clone()] {
            if !topic.has_subscriber(*owner) {
                *owner = NOBODY;
            }
        }
    }
    owners
}
