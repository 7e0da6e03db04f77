//! Sticky for unequal subscriptions: keep what is held, give the rest to the least loaded, and
//! then move partitions for as long as a single move brings two members closer.

use super::claims::Claims;
use super::loads::{LightestFirst, Loads};
use super::routes::Routes;
use crate::group::{Group, Member, NOBODY, Owners, Partition, Topic};

/// Added to the number of partitions to give [`Leveller::detours_left`].
const SPARE_DETOURS: usize = 10_000;

pub(super) fn assign(group: &Group, claims: &Claims) -> Owners {
    assign_after(group, claims, false, |_, _| {})
}

/// `first_deal` has its pick of the free partitions. `some_revoked` says that `claims` lacks
/// partitions that were taken from their holders.
pub(super) fn assign_after(
    group: &Group,
    claims: &Claims,
    some_revoked: bool,
    first_deal: impl FnOnce(&[&Topic], &mut Loads),
) -> Owners {
    // Topics with few subscribers leave the least choice, so they go first.
    let mut topics: Vec<&Topic> = group.topics.iter().collect();
    groupscope_sorted::sort_by(&mut topics, |a, b| a.subscribers.len().cmp(&b.subscribers.len()));

    let (mut loads, some_unsubscribed) = keep_held(group, claims);
    let was_free: Vec<bool> = loads.owners.iter().map(|&owner| owner == NOBODY).collect();
    first_deal(&topics, &mut loads);
    for topic in &topics {
        deal_free(topic, &mut loads);
    }
    let dealt = loads;

    topics.retain(|topic| topic.subscribers.len() > 1);
    let mut mode = Mode::AsJava;
    let (leveller, moved_any) = loop {
        let mut leveller = Leveller::new(group, claims, &topics, dealt.clone(), mode);
        if !some_unsubscribed && !some_revoked {
            leveller.level(&|partition| was_free[partition]);
        }
        let moved_any = leveller.level(&|_| true);
        if mode == Mode::SubscribersOnly || !(leveller.java_throws || leveller.detours_left == 0) {
            break (leveller, moved_any);
        }
        mode = Mode::SubscribersOnly;
    };

    let sharers = || (0..group.members.len()).filter(|&member| leveller.shares_a_topic[member]);
    let in_vain = moved_any
        && was_free.contains(&false)
        && leveller.loads.unevenness(sharers()) >= dealt.unevenness(sharers());
    if in_vain { dealt.owners } else { leveller.loads.owners }
}

/// Also says whether a holder had to let go because it no longer subscribes.
fn keep_held(group: &Group, claims: &Claims) -> (Loads, bool) {
    let mut loads = Loads::empty(group.members.len(), group.partition_count);
    let mut some_unsubscribed = false;
    let mut last_topics = vec![None; group.members.len()];
    for topic in &group.topics {
        let mark = Some(topic.partitions.start);
        topic.subscribers.iter().for_each(|&member| last_topics[member] = mark);
        for partition in topic.partitions.clone() {
            match claims.holders[partition] {
                NOBODY => {}
                holder if last_topics[holder] == mark => loads.give(partition, holder),
                _ => some_unsubscribed = true,
            }
        }
    }
    (loads, some_unsubscribed)
}

/// Each goes to the lightest subscriber, and the first of those. So they take turns, and one more
/// joins in whenever the load has risen to its own.
fn deal_free(topic: &Topic, loads: &mut Loads) {
    let mut free = topic.partitions.clone();
    let mut next_free = |loads: &Loads| free.find(|&it| loads.owners[it] == NOBODY);
    let Some(mut partition) = next_free(loads) else { return };
    let mut takers = Vec::new();
    loop {
        let counts = topic.subscribers.iter().map(|&it| loads.counts[it]);
        let lightest = counts.clone().min().unwrap_or(0);
        let rounds =
            counts.filter(|&it| it > lightest).min().map_or(usize::MAX, |it| it - lightest);
        takers.clear();
        takers.extend(topic.subscribers.iter().filter(|&&it| loads.counts[it] == lightest));
        for &taker in (0..rounds).flat_map(|_| &takers) {
            loads.give(partition, taker);
            let Some(next) = next_free(loads) else { return };
            partition = next;
        }
    }
}

/// Which stale claims count.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Java does not ask whether the claimant still subscribes.
    AsJava,
    /// For layouts on which Java throws or loops, so that there is no answer of its own to match.
    SubscribersOnly,
}

struct Leveller<'a> {
    mode: Mode,
    java_throws: bool,
    /// Those with two or more subscribers.
    topics: &'a [&'a Topic<'a>],
    stale_claimants: &'a [Member],
    shares_a_topic: Vec<bool>,
    /// How many partitions each member subscribes to.
    capacities: Vec<usize>,
    loads: Loads,
    routes: Routes,
    /// Sending a partition home in place of the chosen one may even out nothing, and Java can go
    /// round in circles on that. Every other move makes progress, so a limit on these ends the run.
    detours_left: usize,
    /// The latest proof that the group is not level: a partition and who should have it.
    imbalance: Option<(Partition, Member)>,
}

impl<'a> Leveller<'a> {
    fn new(
        group: &Group,
        claims: &'a Claims,
        topics: &'a [&'a Topic<'a>],
        loads: Loads,
        mode: Mode,
    ) -> Self {
        let mut shares_a_topic = vec![false; group.members.len()];
        let mut capacities = vec![0; group.members.len()];
        for topic in &group.topics {
            for &member in &*topic.subscribers {
                shares_a_topic[member] |= topic.subscribers.len() > 1;
                capacities[member] += topic.partitions.len();
            }
        }
        Self {
            mode,
            java_throws: false,
            topics,
            stale_claimants: &claims.stale_claimants,
            shares_a_topic,
            capacities,
            loads,
            routes: Routes::new(group.partition_count),
            detours_left: group.partition_count + SPARE_DETOURS,
            imbalance: None,
        }
    }

    /// Sweeps over the `eligible` partitions until none moves, and says whether any did.
    fn level(&mut self, eligible: &dyn Fn(Partition) -> bool) -> bool {
        let mut moved_any = false;
        loop {
            let mut moved = false;
            for topic in self.topics {
                if self.is_at_rest(topic) {
                    continue;
                }
                let mut queue = LightestFirst::new(topic, &self.loads);
                for partition in topic.partitions.clone().filter(|&it| eligible(it)) {
                    if self.mode == Mode::AsJava && self.has_lone_claimant(partition) {
                        self.java_throws |= !self.is_level();
                        return moved_any;
                    }
                    let Some(taker) = self.taker(topic, partition, &mut queue) else { continue };
                    let proves_imbalance = topic.has_subscriber(taker) && self.has_room(taker);
                    if !proves_imbalance && self.is_level() {
                        return moved_any;
                    }
                    self.hand_over(topic, partition, taker, &mut queue);
                    (moved, moved_any) = (true, true);
                }
            }
            if !moved {
                return moved_any;
            }
        }
    }

    /// Whether a sweep would find nothing to do, which spares lining the subscribers up.
    fn is_at_rest(&self, topic: &Topic) -> bool {
        let lightest = topic.subscribers.iter().map(|&it| self.loads.counts[it]).min().unwrap_or(0);
        topic.partitions.clone().all(|it| {
            self.loads.counts[self.loads.owners[it]] <= lightest + 1
                && self.stale_claimants[it] == NOBODY
        })
    }

    /// Java has set aside the members that share no topic, and fails to look up their load.
    fn has_lone_claimant(&self, partition: Partition) -> bool {
        let claimant = self.stale_claimants[partition];
        claimant != NOBODY && !self.shares_a_topic[claimant]
    }

    /// A stale claimant comes first.
    fn taker(
        &self,
        topic: &Topic,
        partition: Partition,
        queue: &mut LightestFirst,
    ) -> Option<Member> {
        let claimant = self.stale_claimants[partition];
        if claimant != NOBODY
            && (self.mode == Mode::AsJava || topic.has_subscriber(claimant))
            && self.loads.evens_out(partition, claimant)
        {
            return Some(claimant);
        }
        Some(queue.lightest(&self.loads)).filter(|&it| self.loads.evens_out(partition, it))
    }

    fn hand_over(
        &mut self,
        topic: &Topic,
        chosen: Partition,
        to: Member,
        queue: &mut LightestFirst,
    ) {
        let partition = match self.routes.opposite(topic, chosen, self.loads.owners[chosen], to) {
            Some(opposite) if self.loads.evens_out(opposite, to) => opposite,
            Some(opposite) if self.detours_left > 0 => {
                self.detours_left -= 1;
                opposite
            }
            _ => chosen,
        };
        let from = self.loads.owners[partition];
        self.routes.record(topic, partition, from, to);
        self.loads.give(partition, to);
        for member in [from, to].into_iter().filter(|&it| topic.has_subscriber(it)) {
            queue.update(member, &self.loads);
        }
    }

    fn is_level(&mut self) -> bool {
        let still_proves = |&(partition, member): &(Partition, Member)| {
            self.has_room(member) && self.loads.evens_out(partition, member)
        };
        // The sweep reaches the last partitions last, so a proof found there serves longest.
        self.imbalance = self.imbalance.filter(still_proves).or_else(|| {
            self.topics.iter().rev().find_map(|topic| {
                let with_room = topic.subscribers.iter().copied().filter(|&it| self.has_room(it));
                let lightest = with_room.min_by_key(|&it| self.loads.counts[it])?;
                topic.partitions.clone().rev().map(|it| (it, lightest)).find(still_proves)
            })
        });
        self.imbalance.is_none()
    }

    fn has_room(&self, member: Member) -> bool {
        self.loads.counts[member] != self.capacities[member]
    }
}
