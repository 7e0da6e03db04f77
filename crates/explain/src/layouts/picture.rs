//! A group that only tables show, as steps that restate each of its moments.

use groupscope_events::{
    Adoption, ConsumerGroupEvent, GroupEvent, GroupState, LoadedMember, MemberEvent, Partitions,
    Phase, Progress, Standing,
};
use groupscope_logs::{GroupLayout, TableMember};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{Change, Client, ClientId, GroupId, Happening};

use super::{Steps, identity, preferred_name, verdict};
use crate::{Place, Spot};

/// Stands for a generation or a broker that no table shows.
const UNKNOWN: i32 = -1;
const STATES: [GroupState; 7] = [
    GroupState::Empty,
    GroupState::PreparingRebalance,
    GroupState::CompletingRebalance,
    GroupState::Stable,
    GroupState::Dead,
    GroupState::Assigning,
    GroupState::Reconciling,
];

#[derive(Default)]
pub(super) struct Picture {
    /// By member id.
    clients: SortedMap<String, ClientId>,
    /// Those that were not seen to go, with what each was last shown to own.
    present: SortedMap<String, (ClientId, Partitions)>,
    /// How many clients wanted each name.
    names: SortedMap<String, usize>,
    topics: Option<SortedMap<String, i32>>,
}

impl Picture {
    pub(super) fn add(
        &mut self,
        steps: &mut Steps,
        group: GroupId,
        input: usize,
        layout: &GroupLayout,
    ) {
        let place = |line| Some(Place::new(input, Spot::Line(line)));
        let mut topics = layout.topics.clone();
        let head = match &mut self.topics {
            Some(known) => {
                topics.retain(|topic, count| known.get(topic) < Some(count));
                known.extend(topics.clone());
                (!topics.is_empty()).then_some(Happening::TopicsNoticed { topics })
            }
            None => {
                self.topics = Some(topics.clone());
                let coordinator = layout.coordinator.unwrap_or(UNKNOWN);
                Some(Happening::Began { topics, group, offsets_partition: UNKNOWN, coordinator })
            }
        };
        if let Some(head) = head {
            steps.push(place(layout.line), None, head, Vec::new());
        }
        let mut changes = self.release(layout);
        for member in &layout.members {
            let client = self.client(steps, group, member);
            let partitions = member.assignment.clone().unwrap_or_default();
            let recognized = Happening::Recognized {
                member_id: Some(member.member_id.clone()),
                earlier_ids: Vec::new(),
                library: String::new(),
                // It subscribes to these at least.
                topics: partitions.keys().cloned().collect(),
                settings: identity(layout, member),
            };
            steps.push(place(member.line), Some(client), recognized, Vec::new());
            self.present.insert(member.member_id.clone(), (client, partitions.clone()));
            if member.assignment.is_some() {
                let generation = member.epoch.unwrap_or(UNKNOWN);
                let is_joining = layout.is_rebalancing && partitions.is_empty();
                let phase = if is_joining { Phase::Joining } else { Phase::Stable };
                let events = [
                    MemberEvent::Assigned { generation, partitions },
                    MemberEvent::PhaseChanged(phase),
                ];
                changes.extend(events.map(|event| Change::Member(client, event)));
            }
        }
        let events = restate(layout).into_iter().map(|event| Change::Group(group, event));
        let changes = events.chain(changes).collect();
        let table = verdict::tabulated(layout, group, &mut steps.incident.notes);
        steps.push(place(layout.line), None, table, changes);
    }

    fn client(&mut self, steps: &mut Steps, group: GroupId, member: &TableMember) -> ClientId {
        if let Some(known) = self.clients.get(&member.member_id) {
            return *known;
        }
        let trace = &mut steps.incident.trace;
        let mut name = preferred_name(&trace.groups[group.0], member);
        let bearers = self.names.entry(name.clone()).or_default();
        *bearers += 1;
        if *bearers > 1 {
            name = format!("{name} #{bearers}");
        }
        let client = ClientId(trace.clients.len());
        trace.clients.push(Client::new(name, Some(group)));
        self.clients.insert(member.member_id.clone(), client);
        client
    }

    /// Takes away what an earlier moment gave and this one does not.
    fn release(&mut self, layout: &GroupLayout) -> Vec<Change> {
        let listed: SortedMap<&String, &TableMember> =
            layout.members.iter().map(|it| (&it.member_id, it)).collect();
        let is_whole = layout.member_count == Some(listed.len());
        let mut changes = Vec::new();
        for (id, (client, owned)) in &mut self.present {
            let kept = listed.get(id).and_then(|it| it.assignment.as_ref());
            let mut gone = std::mem::take(owned);
            gone.retain(|topic, numbers| {
                let kept = kept.and_then(|it| it.get(topic)).map_or(&[][..], Vec::as_slice);
                numbers.retain(|number| kept.binary_search(number).is_err());
                !numbers.is_empty()
            });
            if !gone.is_empty() {
                changes.push(Change::Member(*client, MemberEvent::Revoked(gone)));
            }
            if is_whole && !listed.contains_key(id) {
                changes.push(Change::Member(*client, MemberEvent::PhaseChanged(Phase::Unjoined)));
            }
        }
        self.present.retain(|id, _| !is_whole || listed.contains_key(id));
        changes
    }
}

fn restate(layout: &GroupLayout) -> Vec<GroupEvent> {
    let state = STATES.into_iter().find(|it| Some(it.name()) == layout.state.as_deref());
    let standings: Option<Vec<Standing>> = layout.members.iter().map(standing).collect();
    if let (Some(state), Some(target_epoch), Some(members)) =
        (state, layout.target_epoch, standings)
    {
        let epoch = layout.group_epoch.unwrap_or(target_epoch);
        let assignor = layout.assignor.clone().unwrap_or_default();
        let events = [
            ConsumerGroupEvent::Adopted {
                why: Adoption::Loaded,
                state,
                epoch,
                target_epoch,
                members,
            },
            ConsumerGroupEvent::TargetComputed {
                epoch: target_epoch,
                assignor,
                targets: Vec::new(),
            },
        ];
        return events.map(GroupEvent::Consumer).into();
    }
    let members = layout.members.iter().map(|it| LoadedMember {
        member_id: it.member_id.clone(),
        instance_id: it.instance_id.clone(),
    });
    let loaded = |state, members| GroupEvent::Loaded {
        state,
        generation: layout.group_epoch.unwrap_or(UNKNOWN),
        protocol: layout.assignor.clone(),
        leader: None,
        members,
    };
    if let Some(state) = state {
        return vec![loaded(state, members.collect())];
    }
    // This leaves the state unknown, and the members in.
    let added = members.map(|LoadedMember { member_id, instance_id }| GroupEvent::MemberAdded {
        member_id,
        instance_id,
    });
    [loaded(GroupState::Empty, Vec::new()), GroupEvent::Unloaded].into_iter().chain(added).collect()
}

fn standing(member: &TableMember) -> Option<Standing> {
    let mut standing = Standing::new(&member.member_id, member.instance_id.clone());
    standing.is_classic = member.is_upgraded == Some(false);
    standing.progress = Progress::new(member.epoch?, member.assignment.clone()?, Partitions::new());
    standing.target = member.target.clone()?;
    for numbers in standing.target.values_mut() {
        numbers.dedup();
    }
    let topics: SortedSet<_> = standing.target.keys().cloned().collect();
    standing.topics = topics.into_iter().collect();
    Some(standing)
}
