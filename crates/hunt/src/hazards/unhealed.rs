//! Excuses for a group that does not heal, from the last assignment that a leader made.

use groupscope_wire::consumer::StickyUserData;

use super::Hazard;
use crate::last_plan::{Member, Plan, lists};
use crate::replay::{Consumer, Partition, Replay};

/// For a group that has the right members, but does not come to rest.
pub(crate) fn excuse_unrest(plan: &Plan, end: &Replay<'_>) -> Option<Hazard> {
    let is_handed_back = |member: &Member| {
        let notes = StickyUserData::decode(member.joined.user_data.as_deref().unwrap_or_default());
        let had = notes.unwrap_or_default().0.previous_assignment;
        let mut unwanted = member.given.iter().filter(|it| !member.wanted(&it.topic));
        unwanted.any(|it| it.partitions.iter().any(|number| lists(&had, (&it.topic, *number))))
    };
    let is_recent = plan.generation + 1 >= end.generation;
    (is_recent && plan.assignor == "sticky" && plan.members.iter().any(is_handed_back))
        .then_some(Hazard::StickyNeverSettles)
}

/// For a partition that no subscriber owns in a Stable group.
pub(crate) fn excuse_unowned(
    plan: &Plan,
    end: &Replay<'_>,
    partition: Partition<'_>,
) -> Option<Hazard> {
    let (topic, number) = partition;
    let mut replaced = plan.members.iter().filter_map(|it| Some((it, it.heir(end)?)));
    if plan.gives(partition) {
        let is_dropped =
            replaced.any(|(old, heir)| lists(&old.given, partition) && !heir.wants(topic));
        return is_dropped.then_some(Hazard::StaticChangesTopics);
    }
    if !plan.members.iter().any(|it| it.wanted(topic)) {
        return replaced.any(|(_, heir)| heir.wants(topic)).then_some(Hazard::StaticChangesTopics);
    }
    if plan.members.iter().any(|it| lists(&it.joined.owned_partitions, partition)) {
        let owed_round = replaced.any(|(old, _)| lists(&old.joined.owned_partitions, partition));
        return (owed_round && plan.assignor == "cooperative-sticky")
            .then_some(Hazard::StaticSkipsRound);
    }
    // What is left to excuse is a partition that was added, past all that the leader knew of.
    let is_given = |number| plan.gives((topic, number));
    if number < end.first_topics[topic] || (number..end.topics[topic]).any(is_given) {
        return None;
    }
    if replaced.any(|(old, _)| old.id == plan.leader) {
        return Some(Hazard::StaticLeaderMissesGrowth);
    }
    let leads = |it: &&Consumer<'_>| it.title.as_ref().is_some_and(|(id, _)| *id == plan.leader);
    let leader = end.consumers.values().find(leads)?;
    (leader.library == "librdkafka" && !leader.wants(topic)).then_some(Hazard::LeaderIgnoresGrowth)
}
