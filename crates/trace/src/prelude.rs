//! A few steps that stand in for all that came before.

use groupscope_events::{GroupEvent, GroupState, LoadedMember, MemberEvent, Millis, Phase};
use groupscope_sorted::SortedMap;
use groupscope_wire::ApiKey;

use crate::{Change, ClientId, Consumer, Happening, Snapshot, Step, Stimulus};

impl Snapshot {
    /// Steps at `at_ms` that lead to this state from nothing, for a trace that a server observed.
    /// Of the consumers that the coordinator does not count, only those that `keeps` picks are in it.
    pub fn prelude(
        &self,
        at_ms: Millis,
        offsets_partition: i32,
        keeps: &dyn Fn(ClientId) -> bool,
    ) -> Vec<Step> {
        let step = |client, happening, changes| Step {
            at_ms,
            stimulus: Stimulus::Happening(client, Box::new(happening)),
            changes,
        };
        let began = Happening::Began {
            topics: self.topics.clone(),
            group: self.group,
            offsets_partition,
            coordinator: self.coordinator.unwrap_or(-1),
        };
        let mut steps = vec![step(None, began, Vec::new())];
        let mut counted_ids = SortedMap::<ClientId, Vec<String>>::new();
        for member in self.members.iter().chain(&self.pending) {
            if let Some(client) = member.client {
                counted_ids.entry(client).or_default().push(member.id.clone());
            }
        }
        for (&client, consumer) in &self.consumers {
            let ids = counted_ids.remove(&client);
            if ids.is_none() && !keeps(client) {
                continue;
            }
            let events = restate(consumer, self.generation).into_iter();
            let changes = events.map(|event| Change::Member(client, event)).collect();
            steps.push(step(Some(client), recognize(consumer, ids.unwrap_or_default()), changes));
            if consumer.disconnected {
                steps.push(step(Some(client), Happening::Disconnected, Vec::new()));
            }
        }
        let wanted_topics = self.wanted_topics.iter().cloned().collect();
        let changes = self.restate().into_iter().map(|it| Change::Group(self.group, it)).collect();
        steps.push(step(None, Happening::Resumed { wanted_topics }, changes));
        steps
    }

    fn restate(&self) -> Vec<GroupEvent> {
        if let Some(target_epoch) = self.target_epoch {
            return self.restate_epochs(target_epoch);
        }
        let instance_id = |client| self.consumers.get(&client)?.instance_id().map(str::to_owned);
        let members = self.members.iter().map(|member| LoadedMember {
            member_id: member.id.clone(),
            instance_id: member.client.and_then(instance_id),
        });
        let mut events = vec![GroupEvent::Loaded {
            state: self.state.unwrap_or(GroupState::Empty),
            generation: self.generation,
            protocol: self.protocol.clone(),
            leader: self.leader_id.clone(),
            members: members.collect(),
        }];
        events.extend(self.state.is_none().then_some(GroupEvent::Unloaded));
        events.extend(self.join_deadline_ms.map(|until_ms| GroupEvent::JoinDeadlineSet {
            until_ms,
            initial_delay: self.in_initial_delay,
        }));
        for pending in &self.pending {
            events.push(GroupEvent::MemberIdIssued { member_id: pending.id.clone() });
        }
        for member in &self.members {
            let member_id = member.id.clone();
            let consumer = member.client.and_then(|client| self.consumers.get(&client));
            if member.joined {
                events.push(GroupEvent::JoinParked { member_id });
            } else if consumer.is_some_and(|it| it.parked == Some(ApiKey::SYNC_GROUP)) {
                events.push(GroupEvent::SyncParked { member_id });
            }
        }
        events
    }
}

fn recognize(consumer: &Consumer, mut earlier_ids: Vec<String>) -> Happening {
    earlier_ids.retain(|id| Some(id) != consumer.member_id.as_ref());
    Happening::Recognized {
        member_id: consumer.member_id.clone(),
        earlier_ids,
        library: consumer.library.clone(),
        topics: consumer.topics.clone(),
        settings: SortedMap::clone(&consumer.settings),
    }
}

fn restate(consumer: &Consumer, generation: i32) -> Vec<MemberEvent> {
    let mut events = Vec::new();
    if consumer.phase == Phase::Stable || !consumer.owned.is_empty() {
        events.push(MemberEvent::Assigned { generation, partitions: consumer.owned.clone() });
    }
    events.extend(consumer.rejoining.map(MemberEvent::Rejoining));
    events.extend(consumer.leaving.map(MemberEvent::Leaving));
    events.push(MemberEvent::PhaseChanged(consumer.phase));
    events
}
