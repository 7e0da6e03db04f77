//! An assignor's answer, without a copy of a name for each member and topic.

use std::slice;

use crate::Assignment;
use crate::group::{Group, Member, NOBODY};

/// What each member gets. It borrows the layout's names, and so is several times quicker to make
/// than the [`Assignment`] that it converts into.
#[derive(Clone, Debug)]
pub struct Shares<'a> {
    /// Each with where its partitions end.
    members: Vec<(&'a str, usize)>,
    topics: Vec<&'a str>,
    /// An index into `topics`, and a partition's number.
    partitions: Vec<(u32, i32)>,
}

/// One member's partitions, each as its topic and number, topic by topic and ascending.
#[derive(Clone, Debug)]
pub struct Share<'a> {
    topics: &'a [&'a str],
    partitions: slice::Iter<'a, (u32, i32)>,
}

impl<'a> Shares<'a> {
    pub(crate) fn new(group: &Group<'a>, owners: &[Member]) -> Self {
        let mut members: Vec<_> = group.members.iter().map(|it| (it.id.as_str(), 0)).collect();
        let mut ends = vec![0; members.len()];
        owners.iter().filter(|&&owner| owner != NOBODY).for_each(|&owner| ends[owner] += 1);
        let mut total = 0;
        for (end, member) in ends.iter_mut().zip(&mut members) {
            (*end, total) = (total, total + *end);
            member.1 = total;
        }
        let mut partitions = vec![(0, 0); total];
        for (topic, index) in group.topics.iter().zip(0..) {
            for (&owner, number) in owners[topic.partitions.clone()].iter().zip(0..) {
                if let Some(end) = ends.get_mut(owner) {
                    partitions[*end] = (index, number);
                    *end += 1;
                }
            }
        }
        Self { members, topics: group.topics.iter().map(|topic| topic.name).collect(), partitions }
    }

    /// Every member's id with its share, which may be empty.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Share<'_>)> {
        let mut start = 0;
        self.members.iter().map(move |&(id, end)| {
            let partitions = self.partitions[std::mem::replace(&mut start, end)..end].iter();
            (id, Share { topics: &self.topics, partitions })
        })
    }
}

impl<'a> Iterator for Share<'a> {
    type Item = (&'a str, i32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.partitions.next().map(|&(topic, number)| (self.topics[topic as usize], number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.partitions.size_hint()
    }
}

impl From<Shares<'_>> for Assignment {
    fn from(shares: Shares<'_>) -> Self {
        let topic = |run: &[(u32, i32)]| {
            (shares.topics[run[0].0 as usize].to_owned(), run.iter().map(|it| it.1).collect())
        };
        let named = shares.iter().map(|(id, share)| {
            let runs = share.partitions.as_slice().chunk_by(|a, b| a.0 == b.0);
            (id.to_owned(), runs.map(topic).collect())
        });
        named.collect()
    }
}
