//! Every broker's coordinator, with the replies that it owes and the traces of its groups.

mod control;
mod features;
mod joiner;
mod storage;

use std::collections::HashMap;

use groupscope_coordinator::{
    BrokerConfig, Cluster, Coordinator, GroupView, Input, Reply, ReplyToken,
};
use groupscope_events::Millis;
use groupscope_observe::{Limits, Recorder, Report, Sight, Surroundings};
use groupscope_store::Store;
use groupscope_wire::{EncodeError, RequestFrame, Response, ResponseFrame};
use tokio::sync::{mpsc, oneshot, watch};

use self::joiner::Joiner;
use self::storage::Completion;
use crate::Event;
use crate::clock::Clock;
use crate::events::Events;
use crate::faults::Effect;
use crate::kafka::Peer;
use crate::server::Server;

pub(crate) struct Groups {
    cluster: Cluster,
    /// Broker 1 first.
    brokers: Vec<Broker>,
    /// By connection, since each has one request at a time.
    unanswered: HashMap<u64, Unanswered>,
    /// How often each offsets partition has moved, to tell a stale load from the current one.
    elections: HashMap<i32, u64>,
    group_version: i16,
    recorder: Recorder,
    clock: Clock,
    store: Store,
    completions: mpsc::UnboundedSender<Completion>,
    /// Marked whenever a coordinator has run, so a group or a deadline may have changed.
    changes: watch::Sender<()>,
    events: Events,
}

struct Broker {
    coordinator: Coordinator,
    deadline_ms: Option<Millis>,
}

struct Unanswered {
    version: i16,
    correlation_id: i32,
    joiner: Option<Joiner>,
    reply: oneshot::Sender<Encoded>,
}

pub(crate) type Encoded = Result<Vec<u8>, EncodeError>;

/// What the store has finished for the coordinators, in order.
pub(crate) struct Completions(mpsc::UnboundedReceiver<Completion>);

/// Feeds the coordinators their timers and finished writes, for as long as the server runs.
pub(crate) async fn drive(server: &Server, Completions(mut completions): Completions) {
    let (mut changes, clock) = {
        let groups = server.groups();
        (groups.changes(), groups.clock)
    };
    loop {
        let deadline_ms = server.groups().brokers.iter().filter_map(|it| it.deadline_ms).min();
        tokio::select! {
            biased;
            () = clock.sleep_until(deadline_ms) => server.groups().fire_timers(),
            Some(completion) = completions.recv() => server.groups().complete(completion),
            _ = changes.changed() => {}
        }
    }
}

impl Groups {
    pub(crate) fn new(
        cluster: Cluster,
        config: &BrokerConfig,
        store: Store,
        events: Events,
    ) -> (Self, Completions) {
        let brokers = cluster.brokers().iter().map(|broker| Broker {
            coordinator: Coordinator::new(broker.node_id, config.clone()),
            deadline_ms: None,
        });
        let (completions, completed) = mpsc::unbounded_channel();
        let groups = Self {
            brokers: brokers.collect(),
            unanswered: HashMap::new(),
            elections: HashMap::new(),
            group_version: config.get(features::GROUP_VERSION).unwrap_or(0) as i16,
            recorder: Recorder::new(Limits::default()),
            clock: Clock::start(),
            changes: watch::Sender::new(()),
            cluster,
            store,
            completions,
            events,
        };
        (groups, Completions(completed))
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Records a request as it comes, so that its delay shows while it lasts.
    pub(crate) fn see_held(
        &mut self,
        peer: &Peer,
        frame: &RequestFrame,
        bytes: &[u8],
        delay_ms: u64,
    ) {
        let Peer { connection, broker, .. } = *peer;
        self.see(Sight::Held { connection, broker, frame, bytes, delay_ms });
    }

    /// Hands a request to its broker's coordinator, unless a fault fails it first.
    pub(crate) fn ask(
        &mut self,
        peer: &Peer,
        frame: RequestFrame,
        bytes: &[u8],
        fault: Option<Effect>,
    ) -> oneshot::Receiver<Encoded> {
        let Peer { connection, broker, .. } = *peer;
        if let Some(error) = fault.and_then(|fault| fault.error) {
            self.see(Sight::Failed { connection, error });
        }
        self.see(Sight::Request { connection, broker, frame: &frame, bytes });
        let (reply, replied) = oneshot::channel();
        let RequestFrame { version, correlation_id, .. } = frame;
        let joiner = Joiner::of(&frame);
        self.unanswered.insert(connection, Unanswered { version, correlation_id, joiner, reply });
        match fault.and_then(|fault| fault.error) {
            Some(error) => self.answer(connection, groupscope_coordinator::refusal(&frame, error)),
            None => {
                let token = ReplyToken(connection);
                let client_host = format!("/{}", peer.address.ip().to_canonical());
                let entropy = fastrand::u128(..);
                self.run(broker, Input::Request { token, frame, client_host, entropy });
            }
        }
        replied
    }

    /// The coordinator is not told: as in Kafka, only a session's end removes a silent member.
    pub(crate) fn hang_up(&mut self, connection: u64) {
        self.see(Sight::Closed { connection });
    }

    fn fire_timers(&mut self) {
        let now_ms = self.clock.now_ms();
        for id in self.broker_ids() {
            if self.broker(id).deadline_ms.is_some_and(|at_ms| at_ms <= now_ms) {
                self.wake(id, Input::Timer);
            }
        }
    }

    /// Runs an input that no client sent.
    fn wake(&mut self, broker: i32, input: Input) {
        self.see(Sight::Broker(broker));
        self.run(broker, input);
    }

    /// The recorder files what follows under the last thing that it saw.
    fn run(&mut self, id: i32, input: Input) {
        let broker = &mut self.brokers[id as usize - 1];
        let effects = broker.coordinator.handle(self.clock.now_ms(), &self.cluster, input);
        broker.deadline_ms = effects.next_deadline_ms;
        for write in effects.writes {
            self.write(id, write);
        }
        for Report { group, generation, is_kip848, cause, trigger, members, text, .. } in
            self.recorder.note(&Around(&self.cluster, &self.brokers), effects.events)
        {
            let at_unix_ms = self.clock.now_ms();
            self.events.send(Event::Rebalance {
                at_unix_ms,
                group,
                generation,
                is_kip848,
                cause,
                trigger,
                members,
                text,
            });
        }
        for Reply { token, body, .. } in effects.replies {
            self.answer(token.0, body);
        }
        self.changes.send_replace(());
    }

    fn answer(&mut self, connection: u64, mut body: Response) {
        let Some(asked) = self.unanswered.remove(&connection) else { return };
        if let Some(warning) = asked.joiner.and_then(|joiner| joiner.warning(&body)) {
            self.events.warn(warning);
        }
        if let Response::ApiVersions(reply) = &mut body {
            features::add(reply, asked.version, self.group_version);
        }
        let frame = ResponseFrame::new(asked.version, asked.correlation_id, body);
        let encoded = frame.encode();
        if let Ok(bytes) = &encoded {
            self.see(Sight::Reply { connection, frame: &frame, bytes });
        }
        // The connection may have closed while its request was parked.
        let _ = asked.reply.send(encoded);
    }

    fn see(&mut self, sight: Sight) {
        self.recorder.see(self.clock.now_ms(), &Around(&self.cluster, &self.brokers), sight);
    }

    fn broker(&self, id: i32) -> &Broker {
        &self.brokers[id as usize - 1]
    }

    fn broker_ids(&self) -> std::ops::RangeInclusive<i32> {
        1..=self.brokers.len() as i32
    }
}

/// What the recorder may ask, borrowed apart from the recorder itself.
struct Around<'a>(&'a Cluster, &'a [Broker]);

impl Surroundings for Around<'_> {
    fn topics(&self) -> Vec<(String, i32)> {
        let counted = |name: &str| Some((name.to_owned(), self.0.topic(name)?.partitions));
        self.0.topic_names().filter_map(counted).collect()
    }

    fn offsets_partition(&self, group: &str) -> i32 {
        self.0.offsets_partition(group)
    }

    fn coordinator(&self, group: &str) -> i32 {
        self.0.offsets_leader(self.0.offsets_partition(group))
    }

    fn group(&self, group: &str) -> Option<GroupView> {
        self.1[self.coordinator(group) as usize - 1].coordinator.group(self.0, group)
    }
}
