//! A layout with its names turned into dense integers, which is all the algorithms work on.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use groupscope_jvm::{DEFAULT_CAPACITY, compare_strings, order_of_distinct, string_hash};
use groupscope_sorted::sort_by;
use rustc_hash::FxHashMap;

use crate::{Layout, LayoutMember};

/// An index into [`Group::members`]. Comparing two compares their ids as Java does.
pub(crate) type Member = usize;
/// A partition's place among all of them, by topic name and then number.
pub(crate) type Partition = usize;
/// The owner of each [`Partition`].
pub(crate) type Owners = Vec<Member>;

pub(crate) const NOBODY: Member = Member::MAX;

pub(crate) struct Group<'a> {
    pub(crate) members: Vec<&'a LayoutMember>,
    /// The members as the Java leader's `HashMap` of subscriptions yields them.
    pub(crate) hash_order: Vec<Member>,
    /// The topics that have both partitions and subscribers, by name.
    pub(crate) topics: Vec<Topic<'a>>,
    pub(crate) partition_count: usize,
    /// Whether every member lists the same topics in the same order, as they nearly always do.
    pub(crate) lists_alike: bool,
    topic_indexes: FxHashMap<&'a str, usize>,
}

pub(crate) struct Topic<'a> {
    pub(crate) name: &'a str,
    pub(crate) partitions: Range<Partition>,
    /// Ascending.
    pub(crate) subscribers: Rc<[Member]>,
}

impl<'a> Group<'a> {
    pub(crate) fn new(layout: &'a Layout) -> Self {
        let (members, hash_order) = number_members(&layout.members);
        let lists_alike = layout.members.iter().all(|it| it.topics == layout.members[0].topics);
        let topics = number_partitions(layout, &members, lists_alike);
        let partition_count = topics.last().map_or(0, |topic| topic.partitions.end);
        let topic_indexes = topics.iter().map(|topic| topic.name).zip(0..).collect();
        Self { members, hash_order, topics, partition_count, lists_alike, topic_indexes }
    }

    /// Where in `topics` a topic is, if it is being assigned.
    pub(crate) fn topic_index(&self, name: &str) -> Option<usize> {
        self.topic_indexes.get(name).copied()
    }

    /// The partitions that `member` says it owns, less those that are not being assigned.
    pub(crate) fn claims(&self, member: Member) -> impl Iterator<Item = Partition> {
        let known = self.members[member]
            .owned
            .iter()
            .filter_map(|(name, numbers)| Some((&self.topics[self.topic_index(name)?], numbers)));
        known.flat_map(|(topic, numbers)| numbers.iter().filter_map(|&it| topic.partition(it)))
    }

    /// Each member's turn under range and roundrobin: static members come first, by instance id.
    pub(crate) fn turns(&self) -> Vec<usize> {
        if self.members.iter().all(|it| it.instance_id.is_none()) {
            return (0..self.members.len()).collect();
        }
        let mut queue = self.hash_order.clone();
        sort_by(&mut queue, |&a, &b| {
            match (&self.members[a].instance_id, &self.members[b].instance_id) {
                (Some(a), Some(b)) => compare_strings(a, b),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => a.cmp(&b),
            }
        });
        positions(&queue)
    }
}

impl Topic<'_> {
    pub(crate) fn has_subscriber(&self, member: Member) -> bool {
        self.subscribers.binary_search(&member).is_ok()
    }

    pub(crate) fn subscribers_in_turn(&self, turns: &[usize]) -> Vec<Member> {
        let mut subscribers = self.subscribers.to_vec();
        sort_by(&mut subscribers, |&a, &b| turns[a].cmp(&turns[b]));
        subscribers
    }

    pub(crate) fn partition(&self, number: i32) -> Option<Partition> {
        usize::try_from(number)
            .ok()
            .filter(|&it| it < self.partitions.len())
            .map(|it| self.partitions.start + it)
    }
}

fn number_members(listed: &[LayoutMember]) -> (Vec<&LayoutMember>, Vec<Member>) {
    // As in a Java map, a repeated id keeps its first place and its last member.
    let mut by_id: Vec<usize> = (0..listed.len()).collect();
    sort_by(&mut by_id, |&a, &b| compare_strings(&listed[a].id, &listed[b].id));
    let namesakes = || by_id.chunk_by(|&a, &b| listed[a].id == listed[b].id);
    let mut arrivals = vec![NOBODY; listed.len()];
    namesakes().enumerate().for_each(|(member, places)| arrivals[places[0]] = member);
    arrivals.retain(|&member| member != NOBODY);
    let members: Vec<_> = namesakes().map(|places| &listed[places[places.len() - 1]]).collect();
    let codes: Vec<i32> = arrivals.iter().map(|&member| string_hash(&members[member].id)).collect();
    let hash_order =
        order_of_distinct(&codes, DEFAULT_CAPACITY).into_iter().map(|it| arrivals[it]).collect();
    (members, hash_order)
}

fn number_partitions<'a>(
    layout: &'a Layout,
    members: &[&LayoutMember],
    lists_alike: bool,
) -> Vec<Topic<'a>> {
    let mut counts: Vec<(&str, usize)> = (layout.topics.iter())
        .map(|(name, &count)| (name.as_str(), usize::try_from(count).unwrap_or(0)))
        .collect();
    sort_by(&mut counts, |a, b| compare_strings(a.0, b.0));
    let indexes: FxHashMap<&str, usize> = counts.iter().map(|&(name, _)| name).zip(0..).collect();

    let mut subscribers = vec![Vec::new(); counts.len()];
    for (member, listed) in
        members.iter().enumerate().take(if lists_alike { 1 } else { usize::MAX })
    {
        for &index in listed.topics.iter().filter_map(|name| indexes.get(name.as_str())) {
            if subscribers[index].last() != Some(&member) {
                subscribers[index].push(member);
            }
        }
    }

    let mut topics = Vec::new();
    let (mut first, everyone) = (0, Rc::from_iter(0..members.len()));
    for ((name, count), subscribers) in counts.into_iter().zip(subscribers) {
        if count > 0 && !subscribers.is_empty() {
            let subscribers = if lists_alike { Rc::clone(&everyone) } else { subscribers.into() };
            topics.push(Topic { name, partitions: first..first + count, subscribers });
            first += count;
        }
    }
    topics
}

/// Inverts a permutation.
pub(crate) fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    for (position, &item) in order.iter().enumerate() {
        positions[item] = position;
    }
    positions
}
