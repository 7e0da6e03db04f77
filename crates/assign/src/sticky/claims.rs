use std::cmp::Ordering;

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

        let mut strongest = vec![NOBODY; group.partition_count];
        let mut claims = Self {
            holders: strongest.clone(),
            tied: vec![false; group.partition_count],
            stale_claimants: strongest.clone(),
        };
        for &member in &group.hash_order {
            for partition in group.claims(member) {
                match outranks(member, strongest[partition]) {
                    Ordering::Greater => {
                        strongest[partition] = member;
                        claims.holders[partition] = member;
                    }
                    Ordering::Equal if strongest[partition] != member => {
                        claims.holders[partition] = NOBODY;
                        claims.tied[partition] = true;
                    }
                    _ => {}
                }
                let stale_claimant = &mut claims.stale_claimants[partition];
                if generations[member] < latest && outranks(member, *stale_claimant).is_gt() {
                    *stale_claimant = member;
                }
            }
        }
        claims
    }
}
