//! What coordinators and operators do to the group, and what follows for its clients.

use groupscope_coordinator::GroupView;
use groupscope_events::{
    Adoption, ConsumerGroupEvent, GroupEvent, LoadedMember, MemberEvent, Phase, Removal,
};
use groupscope_trace::file::MAX_CHANGES_PER_STEP;
use groupscope_trace::{Change, ClientId, Consumer, Happening, RebalanceRow, Step, Stimulus};
use groupscope_wire::consumer::PROTOCOL_TYPE;

use super::{GROUP, Recording, Turn, changes_of, epochs, infer};
use crate::{Acquaintance, Surroundings, names};

impl Recording {
    pub(crate) fn see_eviction(&mut self, member_id: &str) {
        if let Some(client) = self.now().client_of(member_id) {
            self.open_happening(Some(client), Happening::Evicted);
        }
    }

    pub(crate) fn see_forcing(&mut self) {
        self.open_happening(None, Happening::RebalanceForced);
    }

    pub(crate) fn see_move(&mut self, turn: Turn, partition: i32, broker: i32) {
        if partition != self.offsets_partition {
            return;
        }
        let moved = Happening::CoordinatorMoved { group: GROUP, broker };
        // The same move may be told once for each group, and its events come after the last.
        if self.is_step_open && self.trace.steps.last().and_then(Step::happening) == Some(&moved) {
            self.last_sight = turn.number;
            return;
        }
        self.turn_to(turn);
        if self.now().coordinator != Some(broker) {
            self.open_happening(None, moved);
        }
    }

    /// Returns the rebalances that the events ended.
    pub(crate) fn note(
        &mut self,
        around: &dyn Surroundings,
        broker: i32,
        events: Vec<GroupEvent>,
    ) -> Vec<RebalanceRow> {
        let (mut removed, mut loaded, mut ended) = (Vec::new(), None, Vec::new());
        let (mut dropped, mut topics) = (Vec::new(), Vec::new());
        for event in events {
            let mut released = None;
            match &event {
                GroupEvent::MemberRemoved { member_id, why } => {
                    removed.push((member_id.clone(), *why))
                }
                GroupEvent::PendingIdDropped { member_id } => dropped.push(member_id.clone()),
                GroupEvent::Stabilized { .. } => self.forget_growth(),
                GroupEvent::Loaded { members, .. } => loaded = Some(members.clone()),
                GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why, members, .. }) => {
                    if *why == Adoption::Loaded || !self.knows_state {
                        let known =
                            members.iter().map(|it| identity(&it.member_id, &it.instance_id));
                        loaded = Some(known.collect());
                    }
                    self.knows_state = true;
                }
                GroupEvent::Consumer(ConsumerGroupEvent::PatternResolved {
                    topics: found, ..
                }) => {
                    topics.extend(found.iter().cloned());
                }
                GroupEvent::Consumer(ConsumerGroupEvent::Reconciled { member_id, progress }) => {
                    released = self.released_by(member_id, progress);
                    topics.extend(progress.assigned.keys().cloned());
                }
                _ => {}
            }
            self.knows_state |= matches!(event, GroupEvent::Created | GroupEvent::Loaded { .. });
            if self
                .trace
                .steps
                .last()
                .is_some_and(|it| it.changes.len() + 1 >= MAX_CHANGES_PER_STEP)
            {
                ended.extend(self.close_step());
            }
            let released = released.map(|(client, event)| Change::Member(client, event));
            let change = Change::Group(GROUP, event);
            match self.trace.steps.last_mut().filter(|_| self.is_step_open) {
                Some(step) => step.changes.extend([change].into_iter().chain(released)),
                None => drop(self.open_step(self.now_ms, Stimulus::Broker(broker), vec![change])),
            }
        }
        ended.extend(self.close_step());
        self.notice_topics(around, self.now_ms, topics.iter());
        if let Some(members) = loaded {
            let view = around.group(self.group());
            let mut members = acquaintances(members, view.as_ref());
            // A capture has no more to tell of a member than its frames have told already.
            members.retain(|_| !self.is_transcript());
            self.meet_members(around, &members);
        }
        self.learn_state(around);
        for (member_id, why) in removed {
            if let Some(client) = self.now().client_of(&member_id) {
                self.follow_removal(client, why == Removal::SessionExpired);
            }
        }
        dropped.iter().for_each(|member_id| self.follow_drop(member_id));
        ended
    }

    /// Asks how a group stands that was met in mid-life.
    pub(super) fn learn_state(&mut self, around: &dyn Surroundings) {
        let Some(view) = (!self.knows_state).then(|| around.group(self.group())).flatten() else {
            return;
        };
        let members: Vec<LoadedMember> =
            view.members.iter().map(|it| identity(&it.member_id, &it.instance_id)).collect();
        let loaded = match view.target_epoch {
            Some(target_epoch) => GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
                why: Adoption::Loaded,
                state: view.state,
                epoch: view.generation,
                target_epoch,
                members: view.members.iter().filter_map(|it| it.standing.clone()).collect(),
            }),
            None => GroupEvent::Loaded {
                state: view.state,
                generation: view.generation,
                protocol: view.protocol.clone(),
                leader: view.leader.clone(),
                members: members.clone(),
            },
        };
        self.resume(around, loaded, &acquaintances(members, Some(&view)));
    }

    /// Takes the group up in mid-life, as `loaded` restates it.
    pub(crate) fn resume(
        &mut self,
        around: &dyn Surroundings,
        loaded: GroupEvent,
        members: &[Acquaintance],
    ) {
        self.knows_state = true;
        let resumed =
            Stimulus::Happening(None, Box::new(Happening::Resumed { wanted_topics: Vec::new() }));
        self.add_step(self.now_ms, resumed, vec![Change::Group(GROUP, loaded)]);
        self.meet_members(around, members);
    }

    /// Gives a client to each member that has none, and ends those that the group has come back without.
    fn meet_members(&mut self, around: &dyn Surroundings, members: &[Acquaintance]) {
        for member in members {
            let known = self.now().client_of(&member.member_id);
            let consumer = known.and_then(|client| self.running(client));
            let has_joined = consumer.is_some_and(|it| it.settings.contains_key("client.id"));
            if !has_joined {
                self.meet(around, member, known);
            }
        }
        let everyone: Vec<ClientId> = self.now().consumers.keys().copied().collect();
        everyone.into_iter().for_each(|client| self.follow_removal(client, false));
    }

    fn meet(&mut self, around: &dyn Surroundings, member: &Acquaintance, known: Option<ClientId>) {
        let (member_id, instance_id) = (&member.member_id, member.instance_id.as_deref());
        let client_id = member.client_id.as_deref();
        let client =
            known.or_else(|| self.roster.with_instance(instance_id?)).unwrap_or_else(|| {
                let client = self.enlist(client_id.unwrap_or(names::stem(member_id)), instance_id);
                self.roster.people[client.0].client_id.take_if(|_| client_id.is_none());
                client
            });
        let present = self.now().members.iter().find(|it| it.id == *member_id);
        let (topics, partitions, mut settings, generation) =
            match present.and_then(|it| it.standing.as_ref()) {
                Some(it) => (
                    it.topics.clone(),
                    epochs::held(&it.progress),
                    epochs::settings_of(it),
                    it.progress.epoch,
                ),
                None => {
                    let held = member.held.clone().unwrap_or_default();
                    let settings = infer::bare_settings(&member.protocol_type, instance_id);
                    let topics =
                        member.topics.clone().unwrap_or_else(|| held.keys().cloned().collect());
                    (topics, held, settings, self.now().generation)
                }
            };
        // A member whose partitions are not shown must not pass for an idle one.
        if self.is_transcript() && member.held.is_none() {
            settings.insert(Consumer::PROTOCOL_TYPE.to_owned(), String::new());
        }
        let before = self.running(client);
        if known.is_some() && before.is_some_and(|it| *it.settings == settings) {
            return;
        }
        let library = before.map(|it| it.library.clone()).unwrap_or_default();
        self.notice_topics(around, self.now_ms, topics.iter().chain(partitions.keys()));
        let recognized = Happening::Recognized {
            member_id: Some(member_id.clone()),
            earlier_ids: Vec::new(),
            library,
            topics,
            settings,
        };
        let phase = if generation == epochs::AWAY { Phase::Unjoined } else { Phase::Stable };
        let assigned = MemberEvent::Assigned { generation, partitions };
        let assigned = Some(assigned).filter(|_| !self.is_transcript() || member.held.is_some());
        let changes =
            changes_of(client, assigned.into_iter().chain([MemberEvent::PhaseChanged(phase)]));
        self.add_step(
            self.now_ms,
            Stimulus::Happening(Some(client), Box::new(recognized)),
            changes,
        );
    }

    /// A member that is still talking keeps its partitions until it is told that they are lost.
    fn follow_removal(&mut self, client: ClientId, is_silent: bool) {
        let Some(consumer) = self.running(client).filter(|_| !self.now().is_member(client)) else {
            return;
        };
        if !self.is_on_the_line(client) {
            self.bid_farewell(client);
        } else if is_silent && consumer.phase != Phase::Joining {
            let changes = changes_of(client, infer::ousted(consumer));
            self.add_step(self.now_ms, Stimulus::Client(client), changes);
        }
    }

    /// A client that let its new id lapse is not joining, though its connection may seem open.
    fn follow_drop(&mut self, member_id: &str) {
        let client = self.now().client_of(member_id);
        let client =
            client.filter(|it| !(self.now().is_member(*it) || self.now().is_superseded(member_id)));
        let Some((client, consumer)) = client.and_then(|it| Some((it, self.running(it)?))) else {
            return;
        };
        let changes = changes_of(client, infer::ousted(consumer));
        if !changes.is_empty() {
            self.add_step(self.now_ms, Stimulus::Client(client), changes);
        }
    }

    pub(super) fn open_happening(&mut self, client: Option<ClientId>, happening: Happening) {
        self.open_step(self.now_ms, Stimulus::Happening(client, Box::new(happening)), Vec::new());
    }
}

fn acquaintances(members: Vec<LoadedMember>, view: Option<&GroupView>) -> Vec<Acquaintance> {
    let protocol_type = view.and_then(|view| view.protocol_type.as_deref()).unwrap_or_default();
    let acquaint = |LoadedMember { member_id, instance_id }| {
        let stored = view.and_then(|view| view.members.iter().find(|it| it.member_id == member_id));
        let readable = stored.filter(|_| protocol_type == PROTOCOL_TYPE);
        Acquaintance {
            member_id,
            instance_id,
            client_id: stored.map(|it| it.client_id.clone()),
            protocol_type: protocol_type.to_owned(),
            topics: None,
            held: readable.map(|it| infer::assigned(&it.assignment)),
        }
    };
    members.into_iter().map(acquaint).collect()
}

fn identity(member_id: &str, instance_id: &Option<String>) -> LoadedMember {
    LoadedMember { member_id: member_id.to_owned(), instance_id: instance_id.clone() }
}
