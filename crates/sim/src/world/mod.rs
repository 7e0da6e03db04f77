//! Everything that a run consists of at one moment. Cloning it makes a checkpoint.

mod agenda;
mod brokers;
mod consumers;
mod network;
mod rollouts;
mod seats;
mod spent;
mod topics;

use groupscope_coordinator::{BrokerAddress, Cluster, Input, Record, RecordKey};
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, ClientId, Happening, Step, Stimulus, Trace};

use crate::{Action, BROKERS, Problem, Scenario, Simulation};
use agenda::{Agenda, Due};
use brokers::Broker;
use consumers::Consumer;
use network::{Link, LinkId};
pub use rollouts::RolloutProgress;
use rollouts::Rollouts;
use seats::Seats;
pub(crate) use spent::subscription_bytes;
use spent::{ENTRY_BYTES, Spent};
use topics::Topics;

#[derive(Debug, Clone)]
pub(crate) struct World {
    now_ms: Millis,
    /// The scenario's events are not on the agenda, so that a fork can swap those still to come.
    next_event: usize,
    agenda: Agenda,
    cluster: Cluster,
    topics: Topics,
    brokers: SortedMap<i32, Broker>,
    /// The group's partition of the offsets topic.
    offsets_partition: i32,
    /// Its contents after compaction, which only a scenario that moves the coordinator needs.
    stored: Option<SortedMap<RecordKey, Record>>,
    /// By [`ClientId`].
    consumers: Vec<Consumer>,
    by_name: SortedMap<String, ClientId>,
    links: SortedMap<LinkId, Link>,
    rollouts: Rollouts,
    seats: Seats,
    spent: Spent,
}

/// The world while it handles one input, with what it reads from and writes to.
struct Turn<'a> {
    world: &'a mut World,
    scenario: &'a Scenario,
    trace: &'a mut Trace,
}

impl World {
    pub(crate) fn new(scenario: &Scenario, trace: &mut Trace) -> Self {
        let addresses = BROKERS.map(|node_id| BrokerAddress {
            node_id,
            host: format!("broker-{node_id}"),
            port: 9092,
        });
        let mut cluster = Cluster::new(addresses.to_vec(), &scenario.broker);
        let topics = Topics::new(scenario, &mut cluster);
        let offsets_partition = cluster.offsets_partition(&scenario.group);
        let brokers =
            BROKERS.map(|id| (id, Broker::new(id, &scenario.broker, &cluster, offsets_partition)));
        let began = Happening::Began {
            topics: scenario
                .topics
                .iter()
                .map(|(name, topic)| (name.clone(), topic.partitions))
                .collect(),
            group: Simulation::GROUP,
            offsets_partition,
            coordinator: cluster.offsets_leader(offsets_partition),
        };
        let mut world = Self {
            now_ms: 0,
            next_event: 0,
            agenda: Agenda::default(),
            cluster,
            topics,
            brokers: brokers.into(),
            offsets_partition,
            stored: scenario.moves_coordinator().then(SortedMap::new),
            consumers: Vec::new(),
            by_name: SortedMap::new(),
            links: SortedMap::new(),
            rollouts: Rollouts::default(),
            seats: Seats::default(),
            spent: Spent::default(),
        };
        trace.groups.push(scenario.group.clone());
        let rates = Change::Rates(world.topics.rates());
        let mut turn = Turn { world: &mut world, scenario, trace };
        turn.happen(None, began);
        turn.note(rates);
        world
    }

    pub(crate) fn now_ms(&self) -> Millis {
        self.now_ms
    }

    pub(crate) fn spent(&self) -> Spent {
        self.spent
    }

    /// Handles the next input, and returns false if there is none by `until_ms`.
    pub(crate) fn step(
        &mut self,
        scenario: &Scenario,
        until_ms: Millis,
        trace: &mut Trace,
    ) -> Result<bool, Problem> {
        let horizon_ms = self.agenda.next_ms().map_or(until_ms, |next_ms| next_ms.min(until_ms));
        let event = scenario.events.get(self.next_event).filter(|event| event.at_ms <= horizon_ms);
        let (at_ms, due) = match event {
            Some(event) => {
                self.next_event += 1;
                (event.at_ms, Due::Event(self.next_event - 1))
            }
            None => match self.agenda.pop_by(until_ms) {
                Some(next) => next,
                None => return Ok(false),
            },
        };
        self.now_ms = at_ms;
        self.spent.inputs += 1;
        let mut turn = Turn { world: self, scenario, trace };
        turn.handle(due)?;
        turn.roll_on().map(|()| true)
    }
}

impl Turn<'_> {
    fn handle(&mut self, due: Due) -> Result<(), Problem> {
        match due {
            Due::Event(index) => return self.play(index),
            Due::Arrival => {
                let packet = self.world.agenda.take_packet();
                self.arrive(packet);
            }
            Due::ReadNext(link) => self.serve(link),
            Due::ConnectionLost(link) => self.lose_connection(link),
            Due::BrokerTimer(broker) => self.wake_broker(broker, Input::Timer),
            Due::Stored(broker, write) => self.wake_broker(broker, Input::Stored(write)),
            Due::Loaded { broker, election } => self.finish_loading(broker, election),
            Due::MemberTimer(client) => self.wake_member(client),
            Due::PollResumes(client) => self.resume_polling(client),
            Due::NetworkHeals(client) => self.heal(client),
            Due::RolloutTimer => {}
        }
        Ok(())
    }

    fn play(&mut self, index: usize) -> Result<(), Problem> {
        match &self.scenario.events[index].action {
            Action::Grow { topic, partitions } => {
                let world = &mut *self.world;
                world.topics.grow(topic, *partitions, world.now_ms, &mut world.cluster);
                self.happen(
                    None,
                    Happening::TopicGrew { topic: topic.clone(), partitions: *partitions },
                );
            }
            Action::MoveCoordinator { broker } => self.move_coordinator(*broker),
            Action::Rollout(rollout) => self.begin_rollout(index, rollout),
            _ => return self.act_on_consumer(index),
        }
        Ok(())
    }

    fn happen(&mut self, client: Option<ClientId>, happening: Happening) {
        if let Happening::Started { topics, .. } = &happening {
            self.world.spent.bytes += subscription_bytes(topics);
        }
        // A fault starts a new stretch in the history of each partition that the consumer holds.
        let held = client.map_or(0, |client| self.world.consumers[client.0].assigned);
        self.world.spent.bytes += held * ENTRY_BYTES;
        self.begin_step(Stimulus::Happening(client, Box::new(happening)));
    }

    fn begin_step(&mut self, stimulus: Stimulus) -> usize {
        self.trace.steps.push(Step::new(self.world.now_ms, stimulus));
        self.trace.steps.len() - 1
    }

    fn note(&mut self, change: Change) {
        if let Some(step) = self.trace.steps.last_mut() {
            // Most steps have one change, and a first push would make room for four.
            step.changes.reserve_exact(usize::from(step.changes.is_empty()));
            step.changes.push(change);
        }
    }

    /// Most timers only send a frame or find nothing due, and are not worth a step.
    fn drop_step_if_idle(&mut self) {
        self.trace.steps.pop_if(|step| step.changes.is_empty());
    }
}
