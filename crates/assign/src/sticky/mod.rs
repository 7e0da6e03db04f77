//! sticky and cooperative-sticky. Both fill quotas when the members subscribe alike, and
//! otherwise level the load one partition at a time.

#[cfg(feature = "racks")]
pub(crate) mod by_rack;
mod claims;
mod level;
mod loads;
mod quota;
mod routes;

use groupscope_sorted::SortedSet;

pub(crate) use self::claims::Claims;
use crate::group::{Group, NOBODY, Owners};

pub(crate) fn assign(group: &Group) -> Owners {
    let claims = Claims::settle(group);
    if subscribe_alike(group) {
        quota::assign(group, &claims)
    } else {
        level::assign(group, &claims)
    }
}

/// Sticky's answer, less each partition that another member has to give up first.
pub(crate) fn assign_first_round(group: &Group) -> Owners {
    let claims = Claims::settle(group);
    if subscribe_alike(group) {
        withhold_from_all_but_holders(quota::assign(group, &claims), &claims)
    } else {
        withhold_from_all_but_claimants(level::assign(group, &claims), group)
    }
}

fn subscribe_alike(group: &Group) -> bool {
    if group.lists_alike {
        return true;
    }
    // Java takes the first subscription that is not empty as its model, and never looks back at
    // the empty ones before it.
    let subscriptions = group.hash_order.iter().map(|&member| &group.members[member].topics);
    let mut subscriptions = subscriptions.skip_while(|topics| topics.is_empty());
    let Some(model) = subscriptions.next() else { return true };
    let model_set = SortedSet::from_iter(model);
    subscriptions.all(|topics| topics == model || SortedSet::from_iter(topics) == model_set)
}

fn withhold_from_all_but_holders(mut owners: Owners, claims: &Claims) -> Owners {
    for (partition, owner) in owners.iter_mut().enumerate() {
        let holder = claims.holders[partition];
        if claims.tied[partition] || (holder != NOBODY && holder != *owner) {
            *owner = NOBODY;
        }
    }
    owners
}

/// With unequal subscriptions Java asks less: any claim of the new owner will do, even a lost one.
fn withhold_from_all_but_claimants(owners: Owners, group: &Group) -> Owners {
    let all_claims = || {
        (0..group.members.len()).flat_map(|member| group.claims(member).map(move |it| (member, it)))
    };
    let mut granted = owners.clone();
    for (_, partition) in all_claims() {
        granted[partition] = NOBODY;
    }
    for (member, partition) in all_claims() {
        if owners[partition] == member {
            granted[partition] = member;
        }
    }
    granted
}
