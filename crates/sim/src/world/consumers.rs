//! The consumers' processes: starting and ending them, and carrying out what their members do.

use groupscope_events::{MemberEvent, Millis, Partitions, Phase};
use groupscope_member::{self as member, Effects, Input, Member, MemberConfig};
use groupscope_trace::{Change, Client, ClientId, Happening, Stimulus};

use super::agenda::{Due, Slot};
use super::network::{LinkId, Packet};
use super::{ENTRY_BYTES, Turn};
use crate::random::Source;
use crate::{Action, BROKERS, Event, Problem, Settings, Simulation};

/// One named consumer, which outlives its processes.
#[derive(Debug, Clone)]
pub(super) struct Consumer {
    /// `None` while no process runs.
    member: Option<Member>,
    incarnation: u32,
    random: Source,
    joins: u32,
    /// How many partitions it holds.
    pub assigned: u64,
    pub is_closing: bool,
    /// Its place in the deployment: its own name, or that of the consumer that it replaced.
    pub seat: String,
    /// Of its latest process.
    pub instance_id: Option<String>,
    pub was_assigned: bool,
    /// It has been assigned, and is now revoking or joining.
    pub is_rebalancing: bool,
    /// A restart waits for the old process to close, and later events wait behind it.
    deferred_events: Vec<usize>,
    timer: Option<Slot>,
    stall: Option<Slot>,
    pub cut: Option<Slot>,
    /// When it last sent folded commits ahead of a cut, which they are older than.
    pub flushed_ms: Option<Millis>,
    pub held: Vec<Packet>,
}

impl Consumer {
    pub(super) fn is_running(&self) -> bool {
        self.member.is_some()
    }

    fn follow(&mut self, event: &MemberEvent) {
        match event {
            MemberEvent::Assigned { .. } => self.was_assigned = true,
            MemberEvent::PhaseChanged(phase) => {
                // Under KIP-848, librdkafka does not report a first assignment that is empty.
                self.was_assigned |= *phase == Phase::Stable;
                self.is_rebalancing = self.was_assigned
                    && matches!(phase, Phase::Revoking | Phase::Joining | Phase::Syncing);
            }
            _ => {}
        }
    }

    pub(super) fn draw_member_id(&mut self) -> u128 {
        self.joins += 1;
        self.random.draw_wide("member id", self.joins)
    }
}

impl Turn<'_> {
    pub(super) fn act_on_consumer(&mut self, index: usize) -> Result<(), Problem> {
        let event = &self.scenario.events[index];
        let name = event.action.consumer().unwrap_or_default();
        let is_start = matches!(event.action, Action::Start { .. });
        if let Some(consumer) = self.find_client(name).map(|it| &mut self.world.consumers[it.0])
            && consumer.is_closing
            && (is_start || !consumer.deferred_events.is_empty())
        {
            consumer.deferred_events.push(index);
            return Ok(());
        }
        if let Action::Start { settings, .. } = &event.action {
            let client = self.client_named(name);
            return self.start(client, name, settings, event);
        }
        self.world.seats.note(name, &event.action);
        let clients = self.processes_meant_by(name);
        if clients.is_empty() {
            let client = self.client_named(name);
            self.happen(Some(client), Happening::Skipped);
        }
        for client in clients {
            match &event.action {
                Action::Stop { .. } => self.stop(client),
                Action::Kill { .. } => self.kill(client),
                Action::Stall { for_ms, .. } => self.stall(client, *for_ms),
                Action::Disconnect { for_ms, .. } => self.cut(client, *for_ms),
                Action::Subscribe { topics, .. } => {
                    self.happen(Some(client), Happening::Subscribed { topics: topics.clone() });
                    self.drive_member(client, Input::Subscribe(topics.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn stop(&mut self, client: ClientId) {
        self.world.consumers[client.0].is_closing = true;
        self.happen(Some(client), Happening::AskedToStop);
        self.drive_member(client, Input::Close);
    }

    pub(super) fn kill(&mut self, client: ClientId) {
        self.happen(Some(client), Happening::Killed);
        self.flush_commits(client);
        self.end_process(client);
    }

    pub(super) fn wake_member(&mut self, client: ClientId) {
        self.world.consumers[client.0].timer = None;
        self.begin_step(Stimulus::Client(client));
        self.drive_member(client, Input::Timer);
        self.drop_step_if_idle();
    }

    pub(super) fn resume_polling(&mut self, client: ClientId) {
        self.world.consumers[client.0].stall = None;
        self.happen(Some(client), Happening::PollResumed);
        self.drive_member(client, Input::Timer);
    }

    /// Lets out the commits that the member had made but folded, and returns whether there were any.
    pub(super) fn flush_commits(&mut self, client: ClientId) -> bool {
        let world = &mut *self.world;
        let consumer = &mut world.consumers[client.0];
        let Some(member) = consumer.member.as_mut().filter(|_| consumer.cut.is_none()) else {
            return false;
        };
        let mut effects = member.handle(world.now_ms, Input::Flush, &world.topics);
        let has_sent = !effects.actions.is_empty();
        if has_sent {
            effects.next_deadline_ms = consumer.timer.map(|slot| slot.at_ms);
            self.carry_out(client, effects);
        }
        has_sent
    }

    pub(super) fn drive_member(&mut self, client: ClientId, input: Input) {
        let world = &mut *self.world;
        if let Some(member) = &mut world.consumers[client.0].member {
            let effects = member.handle(world.now_ms, input, &world.topics);
            self.carry_out(client, effects);
        }
    }

    pub(super) fn find_client(&self, name: &str) -> Option<ClientId> {
        self.world.by_name.get(name).copied()
    }

    pub(super) fn client_named(&mut self, name: &str) -> ClientId {
        self.find_client(name).unwrap_or_else(|| {
            self.world.by_name.insert(name.to_owned(), ClientId(self.world.consumers.len()));
            self.trace.clients.push(Client::new(name, Some(Simulation::GROUP)));
            self.world.consumers.push(Consumer {
                member: None,
                incarnation: 0,
                random: Source::new(self.scenario.seed, name, 0),
                joins: 0,
                assigned: 0,
                is_closing: false,
                seat: self.world.seats.of(name).to_owned(),
                instance_id: None,
                was_assigned: false,
                is_rebalancing: false,
                deferred_events: Vec::new(),
                timer: None,
                stall: None,
                cut: None,
                flushed_ms: None,
                held: Vec::new(),
            });
            ClientId(self.world.consumers.len() - 1)
        })
    }

    pub(super) fn start(
        &mut self,
        client: ClientId,
        name: &str,
        settings: &Settings,
        event: &Event,
    ) -> Result<(), Problem> {
        let consumer = &mut self.world.consumers[client.0];
        if consumer.member.is_some() {
            let problem = event.place.problem(format!("`{name}` is already running"));
            return Err(problem.with_help("`stop` or `kill` it first, or use another name"));
        }
        let config = (settings.member_config(&self.scenario.group, name))
            .map_err(|error| event.place.problem(error.to_string()))?;
        let known =
            MemberConfig::KEYS.iter().filter_map(|key| Some((key.to_string(), config.get(key)?)));
        // Under KIP-848 the broker sets the session, and the narration quotes it.
        const SESSION: &str = "group.consumer.session.timeout.ms";
        let is_kip848 = config.get("group.protocol").as_deref() == Some("consumer");
        let session = self.scenario.broker.get(SESSION).filter(|_| is_kip848);
        let known = known.chain(session.map(|ms| (SESSION.to_owned(), ms.to_string())));
        let started = Happening::Started {
            library: settings.client().name().to_owned(),
            topics: settings.topics().to_vec(),
            settings: known.collect(),
        };
        consumer.incarnation += 1;
        consumer.joins = 0;
        consumer.was_assigned = false;
        self.world.seats.retired.remove(&consumer.seat);
        consumer.instance_id = config.get("group.instance.id");
        consumer.random = Source::new(self.scenario.seed, name, consumer.incarnation);
        let seed = consumer.random.draw("client", 0);
        let (member, effects) = Member::start(self.world.now_ms, config, BROKERS.to_vec(), seed);
        consumer.member = Some(member);
        self.happen(Some(client), started);
        self.carry_out(client, effects);
        Ok(())
    }

    fn stall(&mut self, client: ClientId, for_ms: Millis) {
        let stall = &mut self.world.consumers[client.0].stall;
        let until_ms = (self.world.now_ms + for_ms).max(stall.map_or(0, |slot| slot.at_ms));
        self.world.agenda.reset(stall, Some(until_ms), Due::PollResumes(client));
        self.happen(Some(client), Happening::Stalled { until_ms });
        self.drive_member(client, Input::Stall { until_ms });
    }

    fn carry_out(&mut self, client: ClientId, effects: Effects) {
        let consumer = &mut self.world.consumers[client.0];
        self.world.spent.reading += consumer.member.as_mut().map_or(0, Member::take_reading_work);
        let incarnation = consumer.incarnation;
        let link = |connection: member::ConnectionId| LinkId {
            client,
            incarnation,
            connection: connection.0,
        };
        let deadline_ms = effects.next_deadline_ms.map(|at_ms| at_ms.max(self.world.now_ms + 1));
        self.world.agenda.reset(&mut consumer.timer, deadline_ms, Due::MemberTimer(client));
        for action in effects.actions {
            match action {
                member::Action::Send { connection, broker, frame } => {
                    self.send_request(link(connection), broker, frame);
                }
                member::Action::Disconnect(connection) => {
                    self.world.links.remove(&link(connection));
                }
                member::Action::Event(event) => {
                    self.count_partitions(client, &event);
                    self.world.consumers[client.0].follow(&event);
                    if event == MemberEvent::PhaseChanged(Phase::Closed) {
                        self.end_process(client);
                    }
                    self.note(Change::Member(client, event));
                }
                other => unreachable!("the simulator must learn to carry out {other:?}"),
            }
        }
    }

    fn count_partitions(&mut self, client: ClientId, event: &MemberEvent) {
        let count = |of: &Partitions| of.values().map(|numbers| numbers.len() as u64).sum::<u64>();
        let assigned = &mut self.world.consumers[client.0].assigned;
        let changed = match event {
            MemberEvent::Assigned { partitions, .. } => {
                *assigned += count(partitions);
                count(partitions)
            }
            MemberEvent::Revoked(partitions) | MemberEvent::Lost(partitions) => {
                *assigned = assigned.saturating_sub(count(partitions));
                count(partitions)
            }
            MemberEvent::Reading(reading) => reading.starts().count() as u64 + 2,
            _ => 0,
        };
        self.world.spent.bytes += changed * ENTRY_BYTES;
    }

    fn end_process(&mut self, client: ClientId) {
        let world = &mut *self.world;
        let consumer = &mut world.consumers[client.0];
        consumer.member = None;
        (consumer.is_closing, consumer.is_rebalancing) = (false, false);
        consumer.assigned = 0;
        world.agenda.reset(&mut consumer.timer, None, Due::MemberTimer(client));
        world.agenda.reset(&mut consumer.stall, None, Due::PollResumes(client));
        for index in consumer.deferred_events.drain(..) {
            world.agenda.add(world.now_ms, Due::Event(index));
        }
        world.close_links_of(client);
    }
}
