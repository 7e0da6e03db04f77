//! The bytes that members pass one another through the coordinator: subscriptions and assignments.

use groupscope_assign::{Assignor, Layout, LayoutMember};
use groupscope_events::Partitions;
use groupscope_sorted::{SortedMap, sort, sort_by};
use groupscope_wire::EncodeError;
use groupscope_wire::consumer::{
    Assignment, CooperativeUserData, StickyUserData, Subscription, TopicPartitions, Versioned,
};
use groupscope_wire::messages::{JoinGroupMember, JoinGroupProtocol, SyncGroupAssignment};

use super::{Group, Memory, NO_GENERATION};
use crate::MemberConfig;
use crate::client::{AssignmentData, Claims, Dealing, Preset};
use crate::discovery::PartitionCounts;

/// A member of the group as its leader sees it.
#[derive(Debug, Clone)]
pub(super) struct Subscriber {
    pub(super) layout: LayoutMember,
    user_data: Option<Vec<u8>>,
}

/// One subscription for each of the member's assignors, in its order of preference.
pub(super) fn offer(
    config: &MemberConfig,
    group: &Group,
    owned: &Partitions,
) -> Result<Vec<JoinGroupProtocol>, EncodeError> {
    let preset = config.preset();
    let encoding = &preset.encoding;
    let held = write_partitions(owned, owned.keys().map(String::as_str).collect());
    let offer_one = |&assignor: &Assignor| {
        let is_sticky = matches!(assignor, Assignor::Sticky | Assignor::CooperativeSticky);
        let present =
            Memory { assignor, generation: group.last_generation, partitions: held.clone() };
        let memory = match encoding.claims {
            Claims::Held => Some(&present),
            _ => group.memories.iter().find(|it| it.assignor == assignor),
        };
        let memory = memory.filter(|_| is_sticky);
        let lists_owned = encoding.claims != Claims::Held || assignor.supports_cooperative();
        let remembered = memory.map_or(NO_GENERATION, |memory| memory.generation);
        let user_data = match assignor {
            Assignor::CooperativeSticky if encoding.bare_cooperative_user_data => {
                Some(CooperativeUserData { generation: remembered }.encode())
            }
            _ => memory.map(|memory| sticky_user_data(preset, memory)).transpose()?,
        };
        let subscription = Subscription {
            topics: config.topics.clone(),
            user_data: user_data.or(encoding.empty_for_absent.then(Vec::new)),
            owned_partitions: if lists_owned { held.clone() } else { Vec::new() },
            generation_id: match encoding.claims {
                Claims::Own => group.generation,
                Claims::Remembered => remembered,
                Claims::Held => group.last_generation,
            },
            rack_id: config.rack.clone().or(encoding.empty_for_absent.then(String::new)),
        };
        let metadata = Versioned::new(encoding.subscription_version, subscription).encode()?;
        let name = preset.protocol_name(assignor).to_owned();
        Ok(JoinGroupProtocol { name, metadata, ..Default::default() })
    };
    config.assignors.iter().map(offer_one).collect()
}

pub(super) fn read_subscribers(
    preset: &Preset,
    assignor: Assignor,
    members: Vec<JoinGroupMember>,
) -> Result<Vec<Subscriber>, String> {
    let mut subscribers = Vec::new();
    for member in members {
        let subscription = match Subscription::decode(&member.metadata) {
            Ok(versioned) => versioned.body,
            Err(error) if preset.habits.strict => {
                let id = member.member_id;
                return Err(format!("cannot read the subscription of {id:?}: {error}"));
            }
            Err(_) => continue,
        };
        let (owned, generation) = claim(preset, assignor, &subscription);
        let mut layout = LayoutMember::new(member.member_id, subscription.topics);
        layout.instance_id = member.group_instance_id;
        layout.rack = subscription.rack_id.filter(|rack| !rack.is_empty());
        layout.owned = owned;
        layout.generation = Some(generation);
        subscribers.push(Subscriber { layout, user_data: subscription.user_data });
    }
    Ok(subscribers)
}

pub(super) fn assign(
    preset: &Preset,
    assignor: Assignor,
    generation: i32,
    counts: PartitionCounts,
    subscribers: &[Subscriber],
) -> Result<Vec<SyncGroupAssignment>, EncodeError> {
    let members = subscribers.iter().map(|it| it.layout.clone()).collect();
    let layout = Layout::new(counts, members);
    let shares = preset.dealing.assign(assignor, &layout);
    let topic_order = match assignor {
        Assignor::Range => preset.list(layout.topics.keys()),
        _ => layout.topics.keys().map(String::as_str).collect(),
    };
    let by_id: SortedMap<_, _> = subscribers.iter().map(|it| (it.layout.id.as_str(), it)).collect();
    let encoding = &preset.encoding;
    let write_one = |id: &str| {
        let assigned_partitions = write_partitions(&shares[id], topic_order.clone());
        let user_data = match encoding.assignment_data {
            AssignmentData::Echo => by_id[id].user_data.clone(),
            AssignmentData::Empty => Some(Vec::new()),
            AssignmentData::StickyShare if assignor == Assignor::Sticky => {
                let previous_assignment = assigned_partitions.clone();
                Some(StickyUserData { previous_assignment, generation }.encode(1)?)
            }
            _ => None,
        };
        let assignment = Assignment { assigned_partitions, user_data };
        let assignment = Versioned::new(encoding.assignment_version, assignment).encode()?;
        Ok(SyncGroupAssignment { member_id: id.to_owned(), assignment, ..Default::default() })
    };
    let is_listed = |id: &&String| preset.dealing != Dealing::OwnTopics || !shares[*id].is_empty();
    let ids = subscribers.iter().map(|it| &it.layout.id).filter(is_listed);
    preset.list(ids).into_iter().map(write_one).collect()
}

pub(super) fn read_assignment(
    preset: &Preset,
    bytes: &[u8],
) -> Result<Vec<TopicPartitions>, String> {
    match Assignment::decode(bytes) {
        Ok(assignment) => Ok(assignment.body.assigned_partitions),
        Err(_) if !preset.habits.strict => Ok(Vec::new()),
        Err(_) if bytes.is_empty() => Err("the leader gave it an assignment of no bytes".into()),
        Err(error) => Err(format!("cannot read its assignment: {error}")),
    }
}

/// What a member says it had, and in which generation.
fn claim(preset: &Preset, assignor: Assignor, subscription: &Subscription) -> (Partitions, i32) {
    let user_data = subscription.user_data.as_deref().unwrap_or_default();
    if assignor == Assignor::Sticky {
        let (data, _) = StickyUserData::decode(user_data).unwrap_or_default();
        return (read_partitions(&data.previous_assignment), data.generation);
    }
    let generation = match user_data.first_chunk() {
        // Java takes the first four bytes for a generation even when another client wrote them.
        Some(&bytes)
            if subscription.generation_id < 0 && preset.encoding.bare_cooperative_user_data =>
        {
            i32::from_be_bytes(bytes)
        }
        _ => subscription.generation_id,
    };
    (read_partitions(&subscription.owned_partitions), generation)
}

fn sticky_user_data(preset: &Preset, memory: &Memory) -> Result<Vec<u8>, EncodeError> {
    let mut previous_assignment = memory.partitions.clone();
    if preset.encoding.hash_order {
        let order = preset.list(memory.partitions.iter().map(|it| &it.topic));
        let mut places = SortedMap::new();
        for (place, topic) in order.into_iter().enumerate() {
            places.entry(topic).or_insert(place);
        }
        let place = |it: &TopicPartitions| places.get(it.topic.as_str());
        sort_by(&mut previous_assignment, |a, b| place(a).cmp(&place(b)));
    }
    let version = (memory.generation != NO_GENERATION).into();
    StickyUserData { previous_assignment, generation: memory.generation }.encode(version)
}

fn write_partitions(partitions: &Partitions, topic_order: Vec<&str>) -> Vec<TopicPartitions> {
    let listed = topic_order.into_iter().filter_map(|topic| partitions.get_key_value(topic));
    let write = |(topic, numbers): (&String, &Vec<i32>)| TopicPartitions {
        topic: topic.clone(),
        partitions: numbers.clone(),
    };
    listed.map(write).collect()
}

/// Other clients list a topic twice, and numbers in any order.
pub(super) fn read_partitions(listed: &[TopicPartitions]) -> Partitions {
    let mut partitions = Partitions::new();
    for topic in listed.iter().filter(|topic| !topic.partitions.is_empty()) {
        partitions.entry(topic.topic.clone()).or_default().extend(&topic.partitions);
    }
    for numbers in partitions.values_mut() {
        sort(numbers);
        numbers.dedup();
    }
    partitions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Client;

    #[test]
    fn an_empty_rack_is_read_as_none() {
        let members = ["", "east"].map(|rack| {
            let subscription =
                Subscription { rack_id: Some(rack.to_owned()), ..Default::default() };
            let metadata = Versioned::new(3, subscription).encode().unwrap();
            JoinGroupMember { metadata, ..Default::default() }
        });
        let read =
            read_subscribers(Client::Java.preset(), Assignor::Range, members.into()).unwrap();
        let racks: Vec<_> = read.iter().map(|it| it.layout.rack.as_deref()).collect();
        assert_eq!(racks, [None, Some("east")]);
    }
}
