//! sticky with racks. A member gives up what has no replica in its rack, and free partitions go to
//! members in their replicas' racks before anyone else. Balance still comes first.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use groupscope_sorted::{SortedMap, SortedSet};

use super::claims::Claims;
use super::loads::Loads;
use super::quota::Dealer;
use super::{
    level, quota, subscribe_alike, withhold_from_all_but_claimants, withhold_from_all_but_holders,
};
use crate::group::{Group, Member, NOBODY, Owners, Partition, Topic};
use crate::racks::{Rack, Racks};

pub(crate) fn assign(group: &Group, racks: &Racks) -> Owners {
    let mut claims = Claims::settle(group);
    let some_revoked = release_remote(&mut claims, racks);
    if subscribe_alike(group) {
        return fill_quotas(group, &claims, racks);
    }
    level::assign_after(group, &claims, some_revoked, |topics, loads| {
        topics.iter().for_each(|topic| deal_to_lightest_nearby(topic, racks, loads));
    })
}

pub(crate) fn assign_first_round(group: &Group, racks: &Racks) -> Owners {
    let owners = assign(group, racks);
    if subscribe_alike(group) {
        withhold_from_all_but_holders(owners, &Claims::settle(group))
    } else {
        withhold_from_all_but_claimants(owners, group)
    }
}

/// Says whether anything was released. A member without a rack keeps all it holds.
fn release_remote(claims: &mut Claims, racks: &Racks) -> bool {
    let mut released = false;
    for (partition, holder) in claims.holders.iter_mut().enumerate() {
        if *holder != NOBODY
            && racks.of_member[*holder].is_some_and(|rack| !racks.has_replica(rack, partition))
        {
            (*holder, released) = (NOBODY, true);
        }
    }
    released
}

fn fill_quotas(group: &Group, claims: &Claims, racks: &Racks) -> Owners {
    let (mut owners, dealer) = quota::keep_held(group, claims);
    let mut members_in = vec![0; racks.count];
    racks.of_member.iter().flatten().for_each(|&rack| members_in[rack] += 1);

    // Partitions with few members nearby leave the least choice, so they go first.
    let mut free: Vec<Partition> = (0..owners.len()).filter(|&it| owners[it] == NOBODY).collect();
    free.sort_by_cached_key(|&partition| {
        racks.of_partition[partition].iter().map(|&rack| members_in[rack]).sum::<usize>()
    });

    let mut nearby = NearbyDealer::new(dealer, free.len(), racks);
    free.retain(|&partition| {
        owners[partition] = nearby.next(partition).unwrap_or(NOBODY);
        owners[partition] == NOBODY
    });
    for (partition, member) in free.into_iter().zip(nearby.into_dealer()) {
        owners[partition] = member;
    }
    owners
}

/// A [`Dealer`] that passes over all but the members in a partition's racks.
struct NearbyDealer<'a> {
    racks: &'a Racks,
    /// Its queues keep the members that have moved on, until [`Self::into_dealer`].
    dealer: Dealer,
    under: Vec<SortedSet<Member>>,
    /// Places in the dealer's queue of the same name.
    full: Vec<VecDeque<usize>>,
    /// Where the round of the members under the quota goes on.
    turn: Member,
    extras: usize,
}

impl<'a> NearbyDealer<'a> {
    fn new(dealer: Dealer, free_count: usize, racks: &'a Racks) -> Self {
        let mut under = vec![SortedSet::new(); racks.count];
        let mut full = vec![VecDeque::new(); racks.count];
        let mut extras = free_count;
        for &member in &dealer.under {
            extras -= dealer.quota - dealer.loads[member];
            if let Some(rack) = racks.of_member[member] {
                under[rack].insert(member);
            }
        }
        for (place, &member) in dealer.full.iter().enumerate() {
            if let Some(rack) = racks.of_member[member] {
                full[rack].push_back(place);
            }
        }
        Self { racks, dealer, under, full, turn: 0, extras }
    }

    fn next(&mut self, partition: Partition) -> Option<Member> {
        let replicas = &self.racks.of_partition[partition];
        self.next_under_quota(replicas).or_else(|| self.next_at_quota(replicas))
    }

    fn next_under_quota(&mut self, replicas: &[Rack]) -> Option<Member> {
        let first_from = |turn: Member| {
            let first = |&rack: &Rack| Some((*self.under[rack].range(turn..).next()?, rack));
            replicas.iter().filter_map(first).min()
        };
        let (member, rack) = first_from(self.turn).or_else(|| first_from(0))?;
        self.turn = member + 1;
        self.dealer.loads[member] += 1;
        if self.dealer.loads[member] == self.dealer.quota {
            self.under[rack].remove(&member);
            self.full[rack].push_back(self.dealer.full.len());
            self.dealer.full.push_back(member);
        }
        Some(member)
    }

    fn next_at_quota(&mut self, replicas: &[Rack]) -> Option<Member> {
        let firsts = replicas.iter().filter_map(|&rack| Some((*self.full[rack].front()?, rack)));
        let (place, rack) = firsts.min()?;
        self.extras = self.extras.checked_sub(1)?;
        self.full[rack].pop_front();
        let member = self.dealer.full[place];
        self.dealer.loads[member] += 1;
        Some(member)
    }

    fn into_dealer(self) -> Dealer {
        let mut dealer = self.dealer;
        dealer.under.retain(|&member| dealer.loads[member] < dealer.quota);
        dealer.full.retain(|&member| dealer.loads[member] == dealer.quota);
        dealer
    }
}

/// Here, unlike with equal subscriptions, a member without a rack is near every partition.
fn deal_to_lightest_nearby(topic: &Topic, racks: &Racks, loads: &mut Loads) {
    let mut queues = SortedMap::<Option<Rack>, BinaryHeap<_>>::new();
    for &member in &*topic.subscribers {
        let queue = queues.entry(racks.of_member[member]).or_default();
        queue.push(Reverse((loads.counts[member], member)));
    }
    for partition in topic.partitions.clone() {
        if loads.owners[partition] != NOBODY {
            continue;
        }
        let nearby = racks.of_partition[partition].iter().copied().map(Some).chain([None]);
        let lightest = nearby.filter_map(|rack| Some(queues.get(&rack)?.peek()?.0)).min();
        if let Some((count, member)) = lightest {
            loads.give(partition, member);
            let queue = queues.entry(racks.of_member[member]).or_default();
            queue.pop();
            queue.push(Reverse((count + 1, member)));
        }
    }
}
