//! One consumer process: takes an input, then lets each of its loops do what is due.

use groupscope_events::{LeaveReason, MemberEvent, Millis, Phase};
use groupscope_wire::{ApiKey, ErrorCode, Response};

use crate::application::Application;
use crate::classic::{Group, Heartbeats, Stage};
use crate::client::Preset;
use crate::config::tidy_topics;
use crate::consumer::{self, Membership};
use crate::discovery::Discovery;
use crate::io::Turn;
use crate::network::{Network, Peer, Sent};
use crate::offsets::Offsets;
use crate::reading::Reader;
use crate::{Effects, Input, Log, MemberConfig};

/// A consumer, from start-up until it closes. To kill it, drop it.
#[derive(Debug, Clone)]
pub struct Member {
    pub(crate) config: MemberConfig,
    pub(crate) application: Application,
    pub(crate) network: Network,
    pub(crate) discovery: Discovery,
    pub(crate) group: Group,
    pub(crate) heartbeats: Heartbeats,
    pub(crate) membership: Membership,
    pub(crate) offsets: Offsets,
    pub(crate) reader: Reader,
    pub(crate) phase: Phase,
    /// The fatal error that ends the process before this turn is over.
    pub(crate) failure: Option<MemberEvent>,
    /// What arrived while no thread was reading the sockets.
    unread: Vec<Input>,
}

/// A member owns nothing at start-up, so nothing is read from this.
struct NoRecords;

impl Log for NoRecords {
    fn end_offset(&self, _: &str, _: i32, _: Millis) -> i64 {
        0
    }
}

impl Member {
    /// `bootstrap` holds broker ids. `seed` picks among them and varies the backoffs.
    ///
    /// With a configuration that [`MemberConfig::validate`] refuses, the member fails at once.
    pub fn start(
        now_ms: Millis,
        config: MemberConfig,
        bootstrap: Vec<i32>,
        seed: u64,
    ) -> (Self, Effects) {
        let refusal = match config.validate() {
            Err(error) => Some(error.to_string()),
            Ok(()) => bootstrap.is_empty().then(|| "there is no broker to connect to".to_owned()),
        };
        let mut member = Self {
            application: Application::default(),
            network: Network::new(&config, bootstrap, seed),
            discovery: Discovery::new(&config, now_ms, seed),
            group: Group::default(),
            heartbeats: Heartbeats::new(&config, seed),
            membership: Membership::new(&config, seed),
            offsets: Offsets::new(&config, now_ms, seed),
            reader: Reader::default(),
            phase: Phase::Discovering,
            failure: refusal.map(|message| MemberEvent::Failed { code: None, message }),
            unread: Vec::new(),
            config,
        };
        let mut turn = Turn::new(now_ms, &NoRecords);
        turn.report(MemberEvent::PhaseChanged(member.phase));
        let effects = member.settle(turn);
        (member, effects)
    }

    /// `now_ms` must not go back. A member that has closed does nothing more.
    pub fn handle(&mut self, now_ms: Millis, input: Input, log: &dyn Log) -> Effects {
        if self.phase == Phase::Closed {
            return Effects::default();
        }
        let mut turn = Turn::new(now_ms, log);
        self.follow_reading(&turn);
        self.application.note_poll(now_ms);
        match input {
            Input::Frame { .. } | Input::ConnectionLost(_) => self.unread.push(input),
            Input::Timer => {}
            Input::Stall { until_ms } => self.application.stall(now_ms, until_ms),
            Input::Subscribe(topics) => self.application.next_topics = Some(tidy_topics(topics)),
            Input::Close => self.application.wants_to_close = true,
            Input::CutOff { until_ms } => self.reader.cut_off_until_ms = until_ms,
            Input::Flush => {
                self.flush_commit(&mut turn);
                return turn.effects;
            }
        }
        self.settle(turn)
    }

    pub(crate) fn preset(&self) -> &'static Preset {
        self.config.preset()
    }

    /// Whether the thread that joins and commits is free to.
    pub(crate) fn can_work(&self) -> bool {
        self.application.is_polling() || self.preset().habits.works_in_background
    }

    pub(crate) fn set_phase(&mut self, turn: &mut Turn, phase: Phase) {
        let ending = matches!(self.phase, Phase::Closing | Phase::Closed);
        if phase != self.phase && (!ending || phase == Phase::Closed) {
            self.phase = phase;
            turn.report(MemberEvent::PhaseChanged(phase));
        }
    }

    pub(crate) fn fail(&mut self, turn: &mut Turn, error: Option<ErrorCode>, message: String) {
        let code = error.map(|error| error.0);
        self.failure.get_or_insert(MemberEvent::Failed { code, message });
        turn.note_change();
    }

    pub(crate) fn exit(&mut self, turn: &mut Turn) {
        self.network.close_all(turn);
        self.set_phase(turn, Phase::Closed);
    }

    pub(crate) fn on_reply(&mut self, turn: &mut Turn, sent: Sent, reply: Response) {
        let error = reply.error();
        if sent.api == ApiKey::OFFSET_COMMIT && self.on_commit_reply(turn, error) {
            return;
        }
        let is_current = sent.round == self.group.round;
        match reply {
            Response::Metadata(reply) if sent.peer == Peer::AnyBroker => {
                self.on_metadata(turn, reply);
            }
            Response::Metadata(reply) if is_current => self.on_leader_metadata(turn, &reply),
            Response::JoinGroup(reply) if is_current && error == ErrorCode::MEMBER_ID_REQUIRED => {
                self.on_member_id(reply.member_id);
            }
            Response::ConsumerGroupHeartbeat(reply) => consumer::on_heartbeat(self, turn, reply),
            _ if error.is_error() && self.is_classic() => self.on_error(turn, sent, error),
            _ if error.is_error() => consumer::on_error(self, turn, sent, error),
            Response::FindCoordinator(reply) => self.on_coordinator(turn, &reply),
            Response::JoinGroup(reply) if is_current => self.on_joined(turn, reply),
            Response::SyncGroup(reply) if is_current => self.on_synced(turn, &reply),
            Response::Heartbeat(_) => self.on_heartbeat_answered(turn),
            Response::OffsetFetch(reply) => self.on_offsets(turn, reply),
            // With several commits under way, only the last is remembered.
            Response::OffsetCommit(_) if !self.network.awaits(sent.peer, ApiKey::OFFSET_COMMIT) => {
                self.offsets.confirm_commit();
            }
            _ => {}
        }
    }

    fn settle(&mut self, mut turn: Turn) -> Effects {
        while turn.needs_pass() && self.phase != Phase::Closed {
            match self.failure.take() {
                Some(failure) => self.die(&mut turn, failure),
                None => self.pass(&mut turn),
            }
        }
        // Only now: on its return from a stall it commits before it has read anything more.
        self.plan_reading(&mut turn);
        self.application.note_poll(turn.now_ms);
        turn.effects
    }

    fn pass(&mut self, turn: &mut Turn) {
        const STEPS: [fn(&mut Member, &mut Turn); 9] = [
            Member::read_sockets,
            Member::expire_requests,
            Member::serve_application,
            Member::heartbeat_loop,
            Member::watch_metadata,
            Member::poll_loop,
            Member::consumer_heartbeats,
            Member::keep_offsets,
            Member::find_coordinator,
        ];
        self.application.return_if_due(turn);
        self.commit_batches(turn);
        for step in STEPS {
            let is_committing = self.application.commit_wait_ends_ms.is_some();
            let has_thread =
                self.can_work() || self.sends_heartbeats() || is_committing || !self.is_classic();
            if has_thread && self.failure.is_none() && self.phase != Phase::Closed {
                step(self, turn);
            }
        }
    }

    fn read_sockets(&mut self, turn: &mut Turn) {
        if self.unread.is_empty() {
            return;
        }
        let mut unread = std::mem::take(&mut self.unread);
        for input in unread.drain(..) {
            match input {
                _ if self.failure.is_some() => {}
                Input::Frame { connection, bytes } => self.read_frame(turn, connection, &bytes),
                Input::ConnectionLost(connection) => self.on_connection_lost(turn, connection),
                _ => {}
            }
        }
        self.unread = unread;
    }

    fn serve_application(&mut self, turn: &mut Turn) {
        if !self.application.is_polling() || self.phase == Phase::Closing {
            return;
        }
        if self.application.wants_to_close {
            self.set_phase(turn, Phase::Closing);
            self.plan_departure(LeaveReason::Closed);
        } else if self.group.departure.is_none()
            && let Some(topics) = self.application.next_topics.take()
            && (topics != self.config.topics || self.config.consumer.pattern.is_some())
        {
            self.config.topics = topics;
            self.note_subscription();
            if self.config.topics.is_empty() {
                self.plan_departure(LeaveReason::Unsubscribed);
            } else {
                self.discovery.want_metadata();
            }
        }
    }

    fn consumer_heartbeats(&mut self, turn: &mut Turn) {
        if !self.is_classic() {
            consumer::keep_heartbeats(self, turn);
        }
    }

    fn watch_metadata(&mut self, turn: &mut Turn) {
        if self.phase != Phase::Closing {
            self.refresh_metadata(turn);
        }
    }

    fn keep_offsets(&mut self, turn: &mut Turn) {
        if self.can_work() {
            let in_group = self.group.stage == Stage::Stable && self.group.departure.is_none();
            if in_group {
                self.fetch_offsets(turn);
            }
            self.auto_commit(turn, in_group && self.group.chores.is_empty());
        }
    }

    fn die(&mut self, turn: &mut Turn, failure: MemberEvent) {
        turn.report(failure);
        let owned = self.offsets.owned();
        if !owned.is_empty() {
            turn.report(MemberEvent::Lost(owned));
        }
        self.exit(turn);
    }
}
