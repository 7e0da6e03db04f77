//! A layout with its names turned into dense integers, which is all the algorithms work on.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use groupscope_jvm::{JavaHashMap, compare_strings};
use groupscope_sorted::sort_by;

use crate::{Assignment, Layout, LayoutMember};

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
    topic_indexes: HashMap<&'a str, usize>,
}

pub(crate) struct Topic<'a> {
    pub(crate) name: &'a str,
    pub(crate) partitions: Range<Partition>,
    /// Ascending.
    pub(crate) subscribers: Vec<Member>,
}

impl<'a> Group<'a> {
    pub(crate) fn new(layout: &'a Layout) -> Self {
        let (members, hash_order) = number_members(&layout.members);
        let topics = number_partitions(layout, &members);
        let partition_count = topics.last().map_or(0, |topic| topic.partitions.end);
        let topic_indexes = topics.iter().map(|topic| topic.name).zip(0..).collect();
        Self { members, hash_order, topics, partition_count, topic_indexes }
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

    pub(crate) fn name_owners(&self, owners: &[Member]) -> Assignment {
        let mut shares: Vec<Vec<(String, Vec<i32>)>> = vec![Vec::new(); self.members.len()];
        let mut latest_topics = vec![None; self.members.len()];
        for (index, topic) in self.topics.iter().enumerate() {
            let numbered = owners[topic.partitions.clone()].iter().zip(0..);
            for (&owner, number) in numbered.filter(|&(&owner, _)| owner != NOBODY) {
                let same_topic = latest_topics[owner].replace(index) == Some(index);
                match shares[owner].last_mut() {
                    Some((_, numbers)) if same_topic => numbers.push(number),
                    _ => shares[owner].push((topic.name.to_owned(), vec![number])),
                }
            }
        }
        let named = self.members.iter().zip(shares);
        named.map(|(member, share)| (member.id.clone(), share.into_iter().collect())).collect()
    }
}

impl Topic<'_> {
    pub(crate) fn has_subscriber(&self, member: Member) -> bool {
        self.subscribers.binary_search(&member).is_ok()
    }

    pub(crate) fn subscribers_in_turn(&self, turns: &[usize]) -> Vec<Member> {
        let mut subscribers = self.subscribers.clone();
        sort_by(&mut subscribers, |&a, &b| turns[a].cmp(&turns[b]));
        subscribers
    }

    pub(crate) fn partition(&self, number: i32) -> Option<Partition> {
        self.partitions.clone().nth(usize::try_from(number).ok()?)
    }
}

fn number_members(listed: &[LayoutMember]) -> (Vec<&LayoutMember>, Vec<Member>) {
    let mut by_id = JavaHashMap::new();
    for member in listed {
        by_id.insert(member.id.as_str(), member);
    }
    let hashed: Vec<&LayoutMember> = by_id.values().copied().collect();
    let mut sorted: Vec<usize> = (0..hashed.len()).collect();
    sort_by(&mut sorted, |&a, &b| compare_strings(&hashed[a].id, &hashed[b].id));
    (sorted.iter().map(|&place| hashed[place]).collect(), positions(&sorted))
}

fn number_partitions<'a>(layout: &'a Layout, members: &[&LayoutMember]) -> Vec<Topic<'a>> {
    let mut counts: Vec<(&str, usize)> = (layout.topics.iter())
        .map(|(name, &count)| (name.as_str(), usize::try_from(count).unwrap_or(0)))
        .collect();
    sort_by(&mut counts, |a, b| compare_strings(a.0, b.0));
    let indexes: HashMap<&str, usize> = counts.iter().map(|&(name, _)| name).zip(0..).collect();

    let mut subscribers = vec![Vec::new(); counts.len()];
    for (member, listed) in members.iter().enumerate() {
        for &index in listed.topics.iter().filter_map(|name| indexes.get(name.as_str())) {
            if subscribers[index].last() != Some(&member) {
                subscribers[index].push(member);
            }
        }
    }

    let mut topics = Vec::new();
    let mut first = 0;
    for ((name, count), subscribers) in counts.into_iter().zip(subscribers) {
        if count > 0 && !subscribers.is_empty() {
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
