use std::cmp::Reverse;
use std::fmt;

use groupscope_sorted::{SortedMap, sort};

use crate::group::Group;
use crate::layout::each_partition;
use crate::{Assignment, Layout, LayoutMember, Partitions};

/// How even an assignment is, and what it changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Measures {
    /// Of the members' totals.
    pub spread: Spread,
    /// Of each assignable topic, among its subscribers.
    pub spread_by_topic: SortedMap<String, Spread>,
    /// The ids of the members that get nothing, in order.
    pub idle: Vec<String>,
    /// One for each partition that a member owned and no longer does, by topic and number.
    pub moves: Vec<Move>,
    /// Partitions that have a subscriber but no owner, as between cooperative rounds.
    pub unowned: Partitions,
    /// Only for a layout with replica racks.
    #[cfg(feature = "racks")]
    #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
    pub rack_locality: Option<crate::RackLocality>,
}

/// The fewest and the most partitions that a member has. Displays as `2 to 4`, or `3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct Spread {
    pub min: usize,
    pub max: usize,
}

/// A partition that its owner lost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Move {
    pub topic: String,
    pub partition: i32,
    /// If several claimants lost it, the one of the highest generation.
    pub from: String,
    /// `None` if nobody has it now.
    pub to: Option<String>,
}

impl Measures {
    /// Measures `assignment` against what the layout's members subscribe to and owned.
    pub fn of(layout: &Layout, assignment: &Assignment) -> Self {
        Self::since(&layout.members, layout, assignment)
    }

    /// How many partitions moved.
    pub fn moved(&self) -> usize {
        self.moves.len()
    }

    /// Counts moves from what `former_members` owned, who need not be in the layout any more.
    pub(crate) fn since(
        former_members: &[LayoutMember],
        layout: &Layout,
        assignment: &Assignment,
    ) -> Self {
        let group = Group::new(layout);
        let nothing = Partitions::new();
        let shares: Vec<&Partitions> =
            group.members.iter().map(|it| assignment.get(&it.id).unwrap_or(&nothing)).collect();
        let totals: Vec<usize> = shares.iter().map(|it| it.values().map(Vec::len).sum()).collect();
        let idle = group.members.iter().zip(&totals).filter(|&(_, &total)| total == 0);
        let owners = OwnerIndex::new(assignment);

        let mut measures = Self {
            spread: Spread::of(totals.iter().copied()),
            idle: idle.map(|(member, _)| member.id.clone()).collect(),
            moves: moves(former_members, &owners),
            #[cfg(feature = "racks")]
            rack_locality: crate::RackLocality::of(layout, assignment),
            ..Self::default()
        };
        for topic in &group.topics {
            let count = |&member: &usize| shares[member].get(topic.name).map_or(0, Vec::len);
            let spread = Spread::of(topic.subscribers.iter().map(count));
            measures.spread_by_topic.insert(topic.name.to_owned(), spread);

            let numbers = (0..).take(topic.partitions.len());
            let unowned: Vec<i32> =
                numbers.filter(|&it| owners.of(topic.name, it).is_empty()).collect();
            if !unowned.is_empty() {
                measures.unowned.insert(topic.name.to_owned(), unowned);
            }
        }
        measures
    }
}

impl Spread {
    /// `max - min`. Up to 1 is as even as whole partitions allow.
    pub fn gap(self) -> usize {
        self.max.saturating_sub(self.min)
    }

    fn of(counts: impl Iterator<Item = usize>) -> Self {
        let spreads = counts.map(|count| Self { min: count, max: count });
        spreads
            .reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })
            .unwrap_or_default()
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gap() {
            0 => write!(f, "{}", self.min),
            _ => write!(f, "{} to {}", self.min, self.max),
        }
    }
}

fn moves(former_members: &[LayoutMember], owners: &OwnerIndex) -> Vec<Move> {
    let mut losses = Vec::new();
    for member in former_members {
        for (topic, number) in each_partition(&member.owned) {
            if !owners.of(topic, number).iter().any(|&(_, owner)| owner == member.id) {
                losses.push((topic, number, Reverse(member.claim_generation()), &member.id));
            }
        }
    }
    sort(&mut losses);
    losses.dedup_by_key(|&mut (topic, number, ..)| (topic, number));
    let describe = |(topic, partition, _, from): (&str, i32, _, &String)| Move {
        topic: topic.to_owned(),
        partition,
        from: from.clone(),
        to: owners.of(topic, partition).first().map(|&(_, owner)| owner.to_owned()),
    };
    losses.into_iter().map(describe).collect()
}

/// An assignment turned round: for each topic, its partition numbers in order with their owners.
struct OwnerIndex<'a>(SortedMap<&'a str, Vec<(i32, &'a str)>>);

impl<'a> OwnerIndex<'a> {
    fn new(assignment: &'a Assignment) -> Self {
        let mut topics = SortedMap::<&str, Vec<_>>::new();
        for (member, share) in assignment {
            for (topic, numbers) in share {
                let entries = numbers.iter().map(|&number| (number, member.as_str()));
                topics.entry(topic).or_default().extend(entries);
            }
        }
        topics.values_mut().for_each(|entries| sort(entries));
        Self(topics)
    }

    /// An assignment from elsewhere may give a partition to several members.
    fn of(&self, topic: &str, number: i32) -> &[(i32, &'a str)] {
        let entries = self.0.get(topic).map_or(&[][..], Vec::as_slice);
        let rest = &entries[entries.partition_point(|entry| entry.0 < number)..];
        &rest[..rest.iter().take_while(|entry| entry.0 == number).count()]
    }
}
