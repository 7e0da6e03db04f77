//! What a layout's racks did to its assignments, or why they did nothing.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};
use groupscope_trace::words::list;

use super::{Answer, Choice};
use crate::output::count;

pub(super) fn of_member(member: &LayoutMember) -> Option<&str> {
    member.rack.as_deref().filter(|rack| !rack.is_empty())
}

pub(super) fn by_member(layout: &Layout) -> BTreeMap<&str, &str> {
    layout.members.iter().filter_map(|it| Some((it.id.as_str(), of_member(it)?))).collect()
}

/// Whether some replica's rack is known, and none is this one.
pub(super) fn is_remote(layout: &Layout, rack: Option<&str>, topic: &str, number: i32) -> bool {
    let replicas = replicas(layout, topic, number);
    !replicas.is_empty() && replicas.iter().all(|it| Some(it.as_str()) != rack)
}

fn replicas<'a>(layout: &'a Layout, topic: &str, number: i32) -> &'a [String] {
    let listed = layout.replica_racks.get(topic).zip(usize::try_from(number).ok());
    listed.and_then(|(partitions, index)| partitions.get(index)).map_or(&[], Vec::as_slice)
}

/// `assign` gives the same assignors' answers for another layout.
pub(super) fn notes(
    layout: &Layout,
    answers: &[Answer],
    assign: impl FnOnce(&Layout) -> Vec<Assignment>,
) -> Vec<String> {
    if layout.replica_racks.is_empty() && by_member(layout).is_empty() {
        return Vec::new();
    }
    let mut notes = match why_no_effect(layout, answers) {
        Some(why) => vec![format!("Racks had no effect: {why}.")],
        None => {
            let mut blind = layout.clone();
            blind.replica_racks.clear();
            let changes = changes(answers, &assign(&blind));
            [changes].into_iter().chain(remote_claims(layout, answers)).collect()
        }
    };
    let localities = answers.iter().filter_map(|answer| answer.measures.rack_locality);
    if let Some(unknown @ 1..) = localities.map(|it| it.assigned - it.known).max() {
        let unknown = count(unknown, "partition");
        notes.push(format!("rack-local leaves out {unknown} with no known replica rack."));
    }
    notes
}

fn why_no_effect(layout: &Layout, answers: &[Answer]) -> Option<String> {
    let member_racks: BTreeSet<&str> = layout.members.iter().filter_map(of_member).collect();
    let topics: BTreeSet<&String> = layout.members.iter().flat_map(|it| &it.topics).collect();
    let partitions = || {
        topics.iter().flat_map(|&topic| {
            let count = layout.topics.get(topic).copied().unwrap_or(0);
            (0..count).map(move |number| replicas(layout, topic, number))
        })
    };
    let in_use: BTreeSet<&str> = partitions().flatten().map(String::as_str).collect();
    let has_all = |racks: &[String]| racks.iter().collect::<BTreeSet<_>>().len() == in_use.len();
    let why = if layout.replica_racks.is_empty() {
        "the layout has no replica_racks"
    } else if member_racks.is_empty() {
        "no member has a rack"
    } else if member_racks.is_disjoint(&in_use) {
        let hint = near_miss(&member_racks, &in_use).unwrap_or_default();
        return Some(format!("no member's rack has a replica of a subscribed topic{hint}"));
    } else if partitions().all(has_all) {
        "every partition has replicas in the same racks"
    } else if let [only] = answers
        && only.assignor.ignores_racks()
    {
        return Some(format!("{} ignores them", only.assignor.name()));
    } else {
        return None;
    };
    Some(why.to_owned())
}

fn near_miss(member_racks: &BTreeSet<&str>, in_use: &BTreeSet<&str>) -> Option<String> {
    let loosely = |rack: &str| rack.trim().to_lowercase();
    let alike: BTreeMap<_, _> = in_use.iter().map(|rack| (loosely(rack), rack)).collect();
    let (ours, theirs) = member_racks.iter().find_map(|it| Some((it, alike.get(&loosely(it))?)))?;
    Some(format!(". Names must match exactly, and {ours:?} is not {theirs:?}"))
}

fn changes(answers: &[Answer], without_racks: &[Assignment]) -> String {
    let changed = answers.iter().zip(without_racks).filter(|(it, blind)| it.assignment != **blind);
    let names: Vec<_> = changed.map(|(it, _)| it.assignor.name()).collect();
    match names.is_empty() {
        true => "Racks had no effect: the result is the same without them.".to_owned(),
        false => format!(
            "Racks changed the result of {}: a partition goes first to a member in the rack of one \
             of its replicas.",
            list(&names)
        ),
    }
}

/// Why sticky can move more than the assignors that ignore claims.
fn remote_claims(layout: &Layout, answers: &[Answer]) -> Option<String> {
    let is_sticky = |it: &&Answer| {
        matches!(it.assignor, Choice::Client(Assignor::Sticky | Assignor::CooperativeSticky))
    };
    let sticky = answers.iter().find(is_sticky)?;
    let member_racks = by_member(layout);
    let remote = sticky.measures.moves.iter().filter(|it| {
        let rack = member_racks.get(it.from.as_str()).copied();
        rack.is_some() && is_remote(layout, rack, &it.topic, it.partition)
    });
    let remote = remote.count();
    (remote > 0).then(|| {
        format!(
            "{} gives up {} with no replica in the last owner's rack, to look for a local owner.",
            sticky.assignor.name(),
            count(remote, "partition")
        )
    })
}
