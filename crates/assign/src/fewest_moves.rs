//! The least that a balanced assignment has to move, as a flow of minimum cost.
//!
//! Everyone starts with what it owned. Partitions then travel along the cheapest chain of members
//! for as long as a chain makes the load more even, or leaves it as even and undoes a move.

use crate::group::{Group, Member, NOBODY};
use crate::{Assignment, Layout, Measures};

/// What one step towards an even load is worth, in moves. No chain is this long.
const EVENNESS: i64 = 1 << 32;
const NOWHERE: usize = usize::MAX;

/// The fewest partitions that change owner in any balanced assignment, counted as
/// [`Measures::moved`] counts them.
///
/// Balanced means as even as the subscriptions allow: the largest total is as small as it can be,
/// then the second largest, and so on. To count the partitions of a member that has left, list it
/// with what it owned and no topics.
pub fn fewest_moves(layout: &Layout) -> usize {
    let mut flow = Flow::new(&Group::new(layout));
    while flow.improve() {}
    let kept: i64 = flow.stakes.iter().map(|stake| stake.held.min(stake.owned)).sum();
    Measures::of(layout, &Assignment::new()).moved() - kept as usize
}

/// What one member has of one pool. A pool is all the topics that have the same subscribers.
struct Stake {
    member: Member,
    /// The pool's node. The members are the nodes before the first pool.
    pool: usize,
    owned: i64,
    held: i64,
}

impl Stake {
    /// The cost in moves of giving a partition to the pool or taking one from it, and for how many
    /// partitions that cost holds.
    fn price(&self, gives: bool) -> (i64, i64) {
        match (gives, self.held - self.owned) {
            (true, surplus @ 1..) => (0, surplus),
            (true, _) => (1, self.held),
            (false, 0..) => (0, i64::MAX),
            (false, surplus) => (-1, -surplus),
        }
    }
}

struct Flow {
    stakes: Vec<Stake>,
    loads: Vec<i64>,
    node_count: usize,
}

impl Flow {
    fn new(group: &Group) -> Self {
        let owners = sole_claimants(group);
        let mut loads = vec![0; group.members.len()];
        let mut stakes = Vec::new();
        let mut pools: Vec<(&[Member], usize)> = Vec::new();
        for topic in &group.topics {
            let known = pools.iter().find(|pool| *pool.0 == *topic.subscribers).map(|pool| pool.1);
            let first = known.unwrap_or(stakes.len());
            if known.is_none() {
                let pool = loads.len() + pools.len();
                pools.push((&topic.subscribers, first));
                for &member in &*topic.subscribers {
                    stakes.push(Stake { member, pool, owned: 0, held: 0 });
                }
            }
            for partition in topic.partitions.clone() {
                let owner = topic.subscribers.binary_search(&owners[partition]);
                let stake =
                    &mut stakes[first + owner.unwrap_or(partition % topic.subscribers.len())];
                stake.owned += i64::from(owner.is_ok());
                stake.held += 1;
                loads[stake.member] += 1;
            }
        }
        Self { stakes, node_count: loads.len() + pools.len(), loads }
    }

    /// Sends partitions down the best chain, if there is one that gains anything.
    fn improve(&mut self) -> bool {
        let (costs, arrivals) = self.cheapest_chains();
        let mut best = (0, NOBODY);
        for (member, load) in self.loads.iter().enumerate() {
            best = best.min((costs[member] + (load + 1) * EVENNESS, member));
        }
        let (..0, taker) = best else { return false };

        let mut chain = Vec::new();
        let mut giver = taker;
        let mut amount = i64::MAX;
        while let Some(stake) = self.stakes.get(arrivals[giver]) {
            let gives = giver == stake.pool;
            chain.push((arrivals[giver], if gives { -1 } else { 1 }));
            amount = amount.min(stake.price(gives).1);
            giver = if gives { stake.member } else { stake.pool };
        }
        amount = amount.min((self.loads[giver] - self.loads[taker]) / 2).max(1);
        for (index, sign) in chain {
            self.stakes[index].held += sign * amount;
        }
        self.loads[giver] -= amount;
        self.loads[taker] += amount;
        true
    }

    /// Bellman-Ford from all members at once: each node's cost, and the stake it is reached by.
    fn cheapest_chains(&self) -> (Vec<i64>, Vec<usize>) {
        let mut costs: Vec<i64> = self.loads.iter().map(|load| -load * EVENNESS).collect();
        costs.resize(self.node_count, EVENNESS);
        let mut arrivals = vec![NOWHERE; self.node_count];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, stake) in self.stakes.iter().enumerate() {
                for (from, to) in [(stake.member, stake.pool), (stake.pool, stake.member)] {
                    let (cost, room) = stake.price(from == stake.member);
                    if room > 0 && costs[from] + cost < costs[to] {
                        costs[to] = costs[from] + cost;
                        arrivals[to] = index;
                        changed = true;
                    }
                }
            }
        }
        (costs, arrivals)
    }
}

/// A partition with two claimants is lost to one of them whoever gets it, so it is nobody's.
fn sole_claimants(group: &Group) -> Vec<Member> {
    const SEVERAL: Member = NOBODY - 1;
    let mut owners = vec![NOBODY; group.partition_count];
    for member in 0..group.members.len() {
        for partition in group.claims(member) {
            let alone = [NOBODY, member].contains(&owners[partition]);
            owners[partition] = if alone { member } else { SEVERAL };
        }
    }
    owners
}
