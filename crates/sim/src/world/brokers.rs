//! The shell around each broker's coordinator: frames in and out, its store, and its election.

use groupscope_coordinator::{BrokerConfig, Cluster, Coordinator, Input, Reply, ReplyToken};
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, Fate, Happening, Message, Stimulus};
use groupscope_wire::{ApiKey, RequestFrame, Response, ResponseFrame};

use super::agenda::{Due, Slot};
use super::network::{LinkId, Packet};
use super::{Turn, World};
use crate::Simulation;

/// How long a write to the offsets topic takes to be replicated.
const STORE_MS: Millis = 1;
/// How long a new coordinator takes to read its partition.
const LOAD_MS: Millis = 200;

#[derive(Debug, Clone)]
pub(super) struct Broker {
    coordinator: Coordinator,
    timer: Option<Slot>,
    unanswered: SortedMap<u64, Unanswered>,
    /// Rises whenever the broker gains or loses the group, to tell a stale load from a current one.
    election: u32,
}

#[derive(Debug, Clone)]
struct Unanswered {
    link: LinkId,
    request: Message,
    correlation_id: i32,
}

impl Broker {
    /// Only the group's own partition is loaded, since nothing would ever be asked of the others.
    pub(super) fn new(id: i32, config: &BrokerConfig, cluster: &Cluster, partition: i32) -> Self {
        let mut coordinator = Coordinator::new(id, config.clone());
        if cluster.offsets_leader(partition) == id {
            for input in
                [Input::Elected { partition }, Input::Loaded { partition, records: Vec::new() }]
            {
                // An empty partition has no effects but a deadline, which the next input repeats.
                let _ = coordinator.handle(0, cluster, input);
            }
        }
        Self { coordinator, timer: None, unanswered: SortedMap::new(), election: 0 }
    }
}

impl World {
    pub(crate) fn probe(&self, frame: RequestFrame) -> Option<Response> {
        let broker = self.brokers.get(&self.cluster.offsets_leader(self.offsets_partition))?;
        let token = ReplyToken(u64::MAX);
        let input = Input::Request { token, frame, client_host: String::new(), entropy: 0 };
        let effects = broker.coordinator.clone().handle(self.now_ms, &self.cluster, input);
        effects.replies.into_iter().find(|reply| reply.token == token).map(|reply| reply.body)
    }
}

impl Turn<'_> {
    pub(super) fn handle_request(&mut self, packet: Packet) {
        let (link, request) = (packet.link, packet.message.clone());
        let decoded = RequestFrame::decode(&packet.bytes);
        let step = self.log(packet, Fate::Delivered);
        let (Ok(frame), Some(broker)) = (decoded, self.world.brokers.get_mut(&request.broker))
        else {
            return self.hang_up(link);
        };
        let consumer = &mut self.world.consumers[link.client.0];
        let may_need_id = request.api == ApiKey::JOIN_GROUP
            || (request.api, request.version) == (ApiKey::CONSUMER_GROUP_HEARTBEAT, 0);
        let entropy = if may_need_id { consumer.draw_member_id() } else { 0 };
        let may_join = matches!(request.api, ApiKey::JOIN_GROUP | ApiKey::CONSUMER_GROUP_HEARTBEAT);
        let client_host = match may_join {
            true => format!("/10.0.{}.{}", link.client.0 / 250, link.client.0 % 250 + 1),
            false => String::new(),
        };
        // The request's step doubles as its token, which is how the reply finds it in the trace.
        let (id, token, correlation_id) = (request.broker, step as u64, frame.correlation_id);
        broker.unanswered.insert(token, Unanswered { link, request, correlation_id });
        self.drive_broker(
            id,
            Input::Request { token: ReplyToken(token), frame, client_host, entropy },
        );
    }

    pub(super) fn wake_broker(&mut self, id: i32, input: Input) {
        if let (Input::Timer, Some(broker)) = (&input, self.world.brokers.get_mut(&id)) {
            broker.timer = None;
        }
        self.begin_step(Stimulus::Broker(id));
        self.drive_broker(id, input);
        self.drop_step_if_idle();
    }

    pub(super) fn move_coordinator(&mut self, to: i32) {
        self.happen(None, Happening::CoordinatorMoved { group: Simulation::GROUP, broker: to });
        let partition = self.world.offsets_partition;
        let from = self.world.cluster.offsets_leader(partition);
        if from == to {
            return;
        }
        self.world.cluster.set_offsets_leader(partition, to);
        for (id, input) in
            [(from, Input::Resigned { partition }), (to, Input::Elected { partition })]
        {
            self.world.brokers.entry(id).and_modify(|broker| broker.election += 1);
            self.drive_broker(id, input);
        }
        let election = self.world.brokers[&to].election;
        self.world.agenda.add(self.world.now_ms + LOAD_MS, Due::Loaded { broker: to, election });
    }

    pub(super) fn finish_loading(&mut self, id: i32, election: u32) {
        if self.world.brokers[&id].election == election {
            let records = self.world.stored.iter().flat_map(SortedMap::values).cloned().collect();
            self.wake_broker(
                id,
                Input::Loaded { partition: self.world.offsets_partition, records },
            );
        }
    }

    fn drive_broker(&mut self, id: i32, input: Input) {
        let world = &mut *self.world;
        let Some(broker) = world.brokers.get_mut(&id) else { return };
        let effects = broker.coordinator.handle(world.now_ms, &world.cluster, input);
        let deadline_ms = effects.next_deadline_ms.map(|at_ms| at_ms.max(world.now_ms));
        world.agenda.reset(&mut broker.timer, deadline_ms, Due::BrokerTimer(id));
        for write in effects.writes {
            if let Some(stored) = &mut world.stored {
                for record in write.records {
                    match record.is_tombstone() {
                        true => stored.remove(&record.key()),
                        false => stored.insert(record.key(), record),
                    };
                }
            }
            world.agenda.add(world.now_ms + STORE_MS, Due::Stored(id, write.id));
        }
        for (_, event) in effects.events {
            self.world.rollouts.observe(&event);
            self.world.spent.observe(&event);
            self.note(Change::Group(Simulation::GROUP, event));
        }
        for reply in effects.replies {
            self.answer(id, reply);
        }
    }

    fn answer(&mut self, id: i32, Reply { token, body, .. }: Reply) {
        let asked =
            self.world.brokers.get_mut(&id).and_then(|broker| broker.unanswered.remove(&token.0));
        let asked = asked.or_else(|| self.answered_before(token));
        let Some(Unanswered { link, request, correlation_id }) = asked else { return };
        let error = body.error();
        let Ok(frame) = ResponseFrame::new(request.version, correlation_id, body).encode() else {
            return self.hang_up(link);
        };
        let message = request.reply(token.0 as usize, error, self.world.now_ms);
        self.send(Packet { link, message, bytes: frame.into() });
        self.release(link);
    }

    /// A second reply is a coordinator's bug. It shows in the trace, and reaches no process.
    fn answered_before(&self, token: ReplyToken) -> Option<Unanswered> {
        let request = self.trace.steps.get(token.0 as usize)?.message()?.clone();
        let link = LinkId { client: request.client, incarnation: 0, connection: 0 };
        Some(Unanswered { link, request, correlation_id: -1 })
    }
}
