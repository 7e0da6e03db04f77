//! Works out each process's life from what a capture, a log or a table shows of the group.

mod comings;

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, LeaveReason, MemberEvent, Partitions, Phase,
};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{Cause, ClientId, Happening, Message, Rebalance, Snapshot};
use groupscope_wire::{ApiKey, Direction, Request, RequestFrame, Response, ResponseFrame};

use super::settings::{KIP848_HEARTBEAT, MAX_POLL};
use super::story::{Deed, Moment, Ms, Story};

#[derive(Default)]
pub(super) struct Watcher {
    pub story: Story,
    /// Positions in the story's lives.
    by_id: SortedMap<String, usize>,
    by_client: SortedMap<ClientId, usize>,
    signs: Vec<Signs>,
    /// The lives that the group counts.
    present: SortedSet<usize>,
    /// Whether the whole membership has been shown, so that a new id is a newcomer.
    pub knows_everyone: bool,
    /// When the members were counted without all being named, and the count.
    pub head_counts: Vec<(Ms, usize)>,
    /// What was seen of a client before it had a life.
    poll_limits: SortedMap<ClientId, i32>,
}

#[derive(Default, Clone, Copy)]
struct Signs {
    heard_ms: Option<Ms>,
    polled_ms: Option<Ms>,
    hung_up_ms: Option<Ms>,
    has_subscribed: bool,
}

/// Where the watcher is in the trace.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub moment: Moment,
    /// After the step.
    pub now: &'a Snapshot,
    /// After the trace, when every id that has a client is known.
    pub end: &'a Snapshot,
    /// The step says how things stand, and not what changed.
    pub restates: bool,
    /// The classic rebalance whose join phase the step ends.
    pub rebalance: Option<&'a Rebalance>,
    /// Of the rebalance that the step starts.
    pub cause: Option<Cause>,
}

impl Watcher {
    pub(super) fn message(&mut self, scene: Scene, message: &Message) {
        let life = self.by_client.get(&message.client).copied();
        if let Some(life) = life.filter(|_| message.direction == Direction::Request) {
            self.signs[life].heard_ms = Some(scene.moment.at_ms);
        }
        let is_join = matches!(message.api, ApiKey::JOIN_GROUP | ApiKey::CONSUMER_GROUP_HEARTBEAT);
        let Some(bytes) = message.bytes.as_deref().filter(|_| is_join) else { return };
        if message.direction == Direction::Request {
            let limit_ms = match RequestFrame::decode_lenient(bytes).map(|it| it.body) {
                Ok(Request::JoinGroup(join)) => join.rebalance_timeout_ms,
                Ok(Request::ConsumerGroupHeartbeat(beat)) => beat.rebalance_timeout_ms,
                _ => -1,
            };
            if limit_ms > 0 {
                self.poll_limits.insert(message.client, limit_ms);
            }
        } else if !self.story.broker.contains_key(KIP848_HEARTBEAT)
            && let Ok(frame) = ResponseFrame::decode(bytes, message.api, message.version)
            && let Response::ConsumerGroupHeartbeat(reply) = frame.body
            && reply.heartbeat_interval_ms > 0
        {
            let interval_ms = reply.heartbeat_interval_ms.to_string();
            self.story.broker.insert(KIP848_HEARTBEAT.to_owned(), interval_ms);
        }
    }

    pub(super) fn happening(&mut self, scene: Scene, client: ClientId, happening: &Happening) {
        let Some(&life) = self.by_client.get(&client) else { return };
        match happening {
            Happening::Subscribed { topics } => self.subscribe(scene, life, topics),
            Happening::Disconnected => self.signs[life].hung_up_ms = Some(scene.moment.at_ms),
            Happening::Reconnected => self.signs[life].hung_up_ms = None,
            _ => {}
        }
    }

    pub(super) fn member_event(&mut self, scene: Scene, client: ClientId, event: &MemberEvent) {
        let is_telling = matches!(
            event,
            MemberEvent::Assigned { .. } | MemberEvent::Revoked(_) | MemberEvent::Leaving(_)
        );
        let life = match self.by_client.get(&client) {
            Some(&life) => life,
            None if is_telling => {
                let id = scene.now.consumers.get(&client).and_then(|it| it.member_id.as_deref());
                self.begin(scene, id, Some(client), None)
            }
            None => return,
        };
        match event {
            MemberEvent::Assigned { partitions, .. } => {
                self.see(partitions);
                // An old client never logs an id by which its return could be seen.
                if self.story.lives[life].member_id.is_none() {
                    self.end_stall(life, scene.moment);
                }
                self.poll(life, scene.moment.at_ms);
            }
            MemberEvent::Revoked(partitions) | MemberEvent::Lost(partitions) => {
                self.see(partitions)
            }
            MemberEvent::Leaving(LeaveReason::PollIntervalExceeded) => self.miss_poll(scene, life),
            MemberEvent::Leaving(LeaveReason::Closed)
            | MemberEvent::PhaseChanged(Phase::Closed) => {
                self.end(life, scene.moment, Deed::Stop);
            }
            _ => {}
        }
    }

    /// `since` is when the rebalance that the step completes began.
    pub(super) fn group_event(&mut self, scene: Scene, event: &GroupEvent, since: Moment) {
        match event {
            GroupEvent::Created => self.knows_everyone = true,
            GroupEvent::MemberAdded { member_id, instance_id } if !scene.restates => {
                let life = self.arrive(scene, member_id, scene.moment);
                self.set(life, "group.instance.id", instance_id.as_deref());
            }
            GroupEvent::MemberReplaced { old_id, member_id, instance_id } => {
                let old = self.life_of(scene, old_id);
                self.set(old, "group.instance.id", Some(instance_id));
                if !self.is_stalled(old) {
                    let at_ms = self.signs[old].hung_up_ms.unwrap_or(scene.moment.at_ms);
                    self.end(old, Moment { at_ms, ..scene.moment }, Deed::Stop);
                }
                self.present.remove(&old);
                let life = self.arrive(scene, member_id, scene.moment);
                self.set(life, "group.instance.id", Some(instance_id));
            }
            GroupEvent::MemberRemoved { member_id, why } => self.remove(scene, member_id, *why),
            GroupEvent::RebalanceStarted { member_id: Some(id), .. }
                if !self.by_id.contains_key(id) =>
            {
                match scene.cause {
                    Some(Cause::MemberJoined) => drop(self.arrive(scene, id, scene.moment)),
                    _ => drop(self.life_of(scene, id)),
                }
            }
            GroupEvent::JoinCompleted { members, .. } => {
                let is_whole = scene.rebalance.is_some_and(|it| !it.gaps.members);
                self.call_roll(scene, members, is_whole, since);
            }
            GroupEvent::Shown { detail: Detail::SomeMembers { count: Some(count) }, .. } => {
                self.head_counts.push((scene.moment.at_ms, *count as usize));
            }
            GroupEvent::Shown { detail: Detail::Assignment(shares), .. }
            | GroupEvent::Consumer(ConsumerGroupEvent::TargetComputed {
                targets: shares, ..
            }) => {
                for (id, partitions) in shares {
                    self.life_of(scene, id);
                    self.see(partitions);
                }
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Subscribed {
                member_id,
                topics,
                is_classic,
                ..
            }) => {
                let life = self.life_of(scene, member_id);
                self.set(
                    life,
                    "group.protocol",
                    Some(if *is_classic { "classic" } else { "consumer" }),
                );
                if !topics.is_empty() {
                    self.subscribe(scene, life, topics);
                }
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Reconciled { member_id, progress }) => {
                self.see(&progress.assigned);
                if let Some(&life) = self.by_id.get(member_id) {
                    self.signs[life].heard_ms = Some(scene.moment.at_ms);
                }
            }
            _ => {}
        }
    }

    /// Everyone in `ids` is in the group now. Whoever came or went unseen did so at `moment`.
    pub(super) fn call_roll(
        &mut self,
        scene: Scene,
        ids: &[String],
        is_whole: bool,
        moment: Moment,
    ) {
        let mut listed = SortedSet::new();
        for id in ids {
            let is_new = self.knows_everyone && !self.by_id.contains_key(id);
            let life =
                if is_new { self.arrive(scene, id, moment) } else { self.life_of(scene, id) };
            self.poll(life, scene.moment.at_ms);
            self.story.lives[life].assignor.clone_from(&scene.now.protocol);
            listed.insert(life);
        }
        if is_whole {
            let gone: Vec<usize> =
                self.present.iter().copied().filter(|it| !listed.contains(it)).collect();
            gone.into_iter().for_each(|life| self.vanish(life, moment));
            (self.present, self.knows_everyone) = (listed, true);
        }
    }

    /// Brings what the trace knows of a client to its current life.
    pub(super) fn refresh(&mut self, scene: Scene, client: ClientId) {
        let (Some(&index), Some(consumer)) =
            (self.by_client.get(&client), scene.now.consumers.get(&client))
        else {
            return;
        };
        let life = &mut self.story.lives[index];
        if life.has_ended() {
            return;
        }
        life.learn(consumer);
        if let Some(limit_ms) = self.poll_limits.get(&client) {
            life.settings.insert(MAX_POLL.to_owned(), limit_ms.to_string());
        }
        // Before a member is seen to join, its topics are only those that it is seen to hold.
        let has_joined = ["partition.assignment.strategy", "session.timeout.ms", MAX_POLL]
            .iter()
            .any(|key| life.settings.contains_key(*key));
        if has_joined && life.topics.is_none() && !consumer.topics.is_empty() {
            life.topics = Some(consumer.topics.clone());
            self.signs[index].has_subscribed = true;
        }
        for topic in &consumer.topics {
            self.story.seen.entry(topic.clone()).or_default();
        }
    }

    fn subscribe(&mut self, scene: Scene, life: usize, topics: &[String]) {
        let is_first = !std::mem::replace(&mut self.signs[life].has_subscribed, true);
        let it = &mut self.story.lives[life];
        let last = it.deeds.iter().rev().find_map(|it| match &it.1 {
            Deed::Subscribe(topics) => Some(topics),
            _ => None,
        });
        let is_same = |old: &Vec<String>| {
            old.len() == topics.len() && old.iter().all(|it| topics.contains(it))
        };
        if is_first {
            it.topics = Some(topics.to_vec());
        } else if !last.or(it.topics.as_ref()).is_some_and(is_same) {
            self.end(life, scene.moment, Deed::Subscribe(topics.to_vec()));
        }
    }

    fn is_stalled(&self, life: usize) -> bool {
        matches!(
            self.story.lives[life].deeds.last(),
            Some((_, Deed::MissedPoll { until_ms: None, .. }))
        )
    }

    /// Adds the deed, unless the life is over.
    fn end(&mut self, life: usize, moment: Moment, deed: Deed) {
        let life = &mut self.story.lives[life];
        if !life.has_ended() {
            life.deeds.push((moment, deed));
        }
    }

    fn poll(&mut self, life: usize, at_ms: Ms) {
        (self.signs[life].polled_ms, self.signs[life].heard_ms) = (Some(at_ms), Some(at_ms));
    }

    fn set(&mut self, life: usize, key: &str, value: Option<&str>) {
        let setting = value.map(|value| (key.to_owned(), value.to_owned()));
        self.story.lives[life].settings.extend(setting);
    }

    fn see(&mut self, partitions: &Partitions) {
        for (topic, numbers) in partitions {
            let count = self.story.seen.entry(topic.clone()).or_default();
            *count = numbers.last().map_or(0, |it| it.saturating_add(1)).max(*count);
        }
    }
}
