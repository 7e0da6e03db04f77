//! The workers are members of a Kafka group, whose partitions stand for the shards.

mod broker;
mod requests;

use groupscope_coordinator::ReplyToken;
use groupscope_trace::words;
use groupscope_wire::{ErrorCode, Request, Response};

use super::Player;
use super::crew::Crew;
use crate::record::Record;
use crate::scenario::Change;
use crate::{Millis, Scenario, Stream};
use broker::Broker;
use requests::Identity;

/// The founders form their group before the first message. The coordinator's clock is ahead by this.
const WARM_UP_MS: u64 = 7000;
const HEARTBEATS_PER_SESSION: u32 = 6;

pub(super) struct Coordinated<'a> {
    crew: Crew<'a>,
    broker: Broker,
    members: Vec<Member>,
    /// Each id that was handed out, with its worker.
    ids: Vec<(String, usize)>,
    clock_ms: u64,
}

/// It has one request under way at a time.
#[derive(Default)]
struct Member {
    identity: Identity,
    phase: Phase,
    awaited: Option<ReplyToken>,
    /// A paused worker reads it when it wakes.
    reply: Option<Response>,
    heartbeat_ms: u64,
    wants_to_save: bool,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Phase {
    #[default]
    Joining,
    Stable,
    /// It has stopped reading, and commits before it joins again.
    Revoking,
}

impl<'a> Coordinated<'a> {
    pub(super) fn new(scenario: &'a Scenario, stream: &'a Stream) -> Self {
        let mut scheme = Self {
            crew: Crew::new(scenario, stream),
            broker: Broker::new(scenario.shards),
            members: scenario.workers.iter().map(|_| Member::default()).collect(),
            ids: Vec::new(),
            clock_ms: 0,
        };
        (0..WARM_UP_MS).for_each(|_| scheme.converse(0));
        scheme
    }

    fn converse(&mut self, now_ms: Millis) {
        let news = self.broker.tick(self.clock_ms);
        for (token, reply) in news.replies {
            if let Some(member) = self.members.iter_mut().find(|it| it.awaited == Some(token)) {
                member.reply = Some(reply);
            }
        }
        for (_, worker) in self.ids.iter().filter(|(id, _)| news.expired.contains(id)) {
            let text = format!(
                "{}'s session runs out, and the coordinator removes it.",
                self.crew.name(*worker)
            );
            self.crew.record.tell(now_ms, "session_expired", text);
        }
        if let Some(until_ms) = news.delayed_until_ms.filter(|_| now_ms > 0) {
            let wait = words::span(until_ms - self.clock_ms);
            let text =
                format!("The group was empty, so the coordinator waits {wait} for more workers.");
            self.crew.record.tell(now_ms, "initial_delay", text);
        }
        for worker in 0..self.members.len() {
            if self.crew.workers[worker].is_awake {
                self.take_turn(now_ms, worker);
            }
        }
        self.clock_ms += 1;
    }

    fn take_turn(&mut self, now_ms: Millis, worker: usize) {
        let member = &mut self.members[worker];
        member.wants_to_save |= self.crew.is_time_to_save(now_ms, worker);
        let request = match member.reply.take() {
            Some(reply) => self.hear(now_ms, worker, reply),
            None if member.awaited.is_some() => return,
            None => None,
        };
        let request = request.or_else(|| self.next_request(worker));
        self.members[worker].awaited =
            request.map(|it| self.broker.send(self.crew.name(worker), it));
    }

    fn next_request(&mut self, worker: usize) -> Option<Request> {
        let (member, session_ms) = (&mut self.members[worker], self.crew.scenario.session_ms);
        let is_saving = std::mem::take(&mut member.wants_to_save) && member.phase != Phase::Joining;
        let progress = if is_saving { self.crew.progress(worker) } else { Vec::new() };
        if !progress.is_empty() {
            Some(member.identity.commit(&progress))
        } else if member.phase != Phase::Stable {
            member.phase = Phase::Joining;
            Some(member.identity.join(session_ms))
        } else if member.heartbeat_ms <= self.clock_ms {
            member.heartbeat_ms = self.clock_ms + u64::from(session_ms / HEARTBEATS_PER_SESSION);
            Some(member.identity.heartbeat())
        } else {
            None
        }
    }

    /// Returns the request that the reply calls for, if it calls for one.
    fn hear(&mut self, now_ms: Millis, worker: usize, reply: Response) -> Option<Request> {
        let member = &mut self.members[worker];
        match (reply.error(), &reply) {
            (ErrorCode::MEMBER_ID_REQUIRED, Response::JoinGroup(reply)) => {
                member.identity.member_id.clone_from(&reply.member_id);
                self.ids.push((reply.member_id.clone(), worker));
            }
            (ErrorCode::NONE, Response::JoinGroup(reply)) => {
                member.identity.generation = reply.generation_id;
                return Some(member.identity.sync(&reply.members, self.crew.scenario.shards));
            }
            (ErrorCode::NONE, Response::SyncGroup(reply)) => return Some(requests::fetch(reply)),
            (ErrorCode::NONE, Response::OffsetFetch(reply)) => {
                member.phase = Phase::Stable;
                member.heartbeat_ms = self.clock_ms
                    + u64::from(self.crew.scenario.session_ms / HEARTBEATS_PER_SESSION);
                self.crew.resume(now_ms, worker, &requests::fetched(reply));
            }
            (ErrorCode::NONE, _) => {}
            (ErrorCode::REBALANCE_IN_PROGRESS, _) if member.phase == Phase::Stable => {
                (member.phase, member.wants_to_save) = (Phase::Revoking, true);
                self.crew.suspend(worker);
            }
            (ErrorCode::REBALANCE_IN_PROGRESS, _) => {}
            (error, _) => {
                self.lose_shards(now_ms, worker, error, matches!(reply, Response::OffsetCommit(_)))
            }
        }
        None
    }

    fn lose_shards(&mut self, now_ms: Millis, worker: usize, error: ErrorCode, was_commit: bool) {
        let member = &mut self.members[worker];
        member.phase = Phase::Joining;
        if error == ErrorCode::UNKNOWN_MEMBER_ID {
            member.identity = Identity::default();
        }
        self.crew.read(worker, Vec::new());
        let (name, error) = (self.crew.name(worker), error.name().unwrap_or_default());
        let (kind, what) =
            if was_commit { ("fenced", "stale commit") } else { ("removed", "request") };
        let text = format!(
            "The coordinator refuses {name}'s {what} with {error}, so it drops its shards and joins again."
        );
        self.crew.record.tell(now_ms, kind, text);
    }
}

impl Player for Coordinated<'_> {
    fn change(&mut self, now_ms: Millis, worker: usize, change: Change) {
        let (identity, name) = (&self.members[worker].identity, self.crew.name(worker));
        if change == Change::Stop && !identity.member_id.is_empty() {
            self.broker.send(name, identity.commit(&self.crew.progress(worker)));
            self.broker.send(name, identity.leave());
        }
        if matches!(change, Change::Stop | Change::Kill) {
            self.members[worker] = Member::default();
        }
        self.crew.change(now_ms, worker, change);
    }

    fn tick(&mut self, now_ms: Millis) {
        self.crew.work(now_ms);
        self.converse(now_ms);
    }

    fn record(&mut self) -> &mut Record {
        &mut self.crew.record
    }

    fn finish(&mut self) {
        self.crew.finish(self.crew.scenario.has_archive);
    }
}
