use std::cmp::Ordering;

use groupscope_sorted::SortedMap;

use crate::group::{Group, Member, NOBODY, Owners};

/// What is left of the members' claims once their conflicts are settled.
pub(crate) struct Claims {
    /// The claimant of the highest generation, or nobody if there are two.
    pub(crate) holders: Owners,
    /// Whether two claims of one generation met. As in Java this depends on the order of the
    /// members: a tie goes unnoticed behind a higher claim, and is remembered before one.
    pub(super) tied: Vec<bool>,
    /// The most recent claimant among the members that missed the latest generation.
    pub(super) stale_claimants: Vec<Member>,
}

impl Claims {
    pub(crate) fn settle(group: &Group) -> Self {
        let generations: Vec<i32> = group.members.iter().map(|it| it.claim_generation()).collect();
        let latest = generations.iter().copied().max().unwrap_or(-1);
        let outranks = |member: Member, rival: Member| match rival {
            NOBODY => Ordering::Greater,
            _ => generations[member].cmp(&generations[rival]),
        };

        let nobodies = || vec![NOBODY; group.partition_count];
        let tied = vec![false; group.partition_count];
        let mut claims = Self { holders: nobodies(), tied, stale_claimants: nobodies() };
        // Only while a tie leaves a partition without a holder is its strongest claimant another.
        let mut first_of_tie = SortedMap::new();
        for &member in &group.hash_order {
            for partition in group.claims(member) {
                let strongest = match claims.holders[partition] {
                    NOBODY if claims.tied[partition] => first_of_tie[&partition],
                    holder => holder,
                };
                match outranks(member, strongest) {
                    Ordering::Greater => claims.holders[partition] = member,
                    Ordering::Equal if strongest != member => {
                        first_of_tie.insert(partition, strongest);
                        claims.holders[partition] = NOBODY;
                        claims.tied[partition] = true;
                    }
                    _ => {}
                }
                if generations[member] < latest
                    && outranks(member, claims.stale_claimants[partition]).is_gt()
                {
                    claims.stale_claimants[partition] = member;
                }
            }
        }
        claims
    }
}
