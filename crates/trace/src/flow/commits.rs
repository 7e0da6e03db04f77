//! Each commit: what it claimed, what the coordinator held, and what came of it.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, MemberEvent, Millis};
use groupscope_sorted::SortedMap;
use groupscope_wire::{ApiKey, Direction, ErrorCode, Request, Response, Uuid};
use serde::Serialize;

use super::Flow;
use crate::{Change, ClientId, Fate, Message, Step, Trace};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// Where the coordinator read the request, or the client withheld it.
    pub step: usize,
    pub at_ms: Millis,
    pub client: ClientId,
    /// The generation or member epoch in the request.
    pub sent: Option<i32>,
    /// The coordinator's generation, or under KIP-848 its epoch for that member.
    pub held: Option<i32>,
    pub is_kip848: bool,
    pub outcome: CommitOutcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommitOutcome {
    Accepted,
    Refused(ErrorCode),
    /// The client refused it itself, and sent nothing.
    Withheld,
    Unanswered,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CommitCounts {
    pub accepted: u64,
    pub refused: u64,
    pub withheld: u64,
    pub unanswered: u64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct CommitLog {
    commits: Vec<Commit>,
    generation: Option<i32>,
    /// By member id, while the group is a KIP-848 group.
    epochs: Option<SortedMap<String, i32>>,
    /// The steps of the Metadata replies that have not been searched for topic ids.
    unsearched: Vec<usize>,
    topic_ids: SortedMap<Uuid, String>,
}

impl Commit {
    /// Such as "sent generation 2, the broker held 3: 22 ILLEGAL_GENERATION".
    pub fn describe(&self) -> String {
        let outcome = match self.outcome {
            CommitOutcome::Accepted => "accepted".to_owned(),
            CommitOutcome::Refused(error) => error.to_string(),
            CommitOutcome::Withheld => return "refused by the client, and never sent".to_owned(),
            CommitOutcome::Unanswered => "no reply".to_owned(),
        };
        let Some(sent) = self.sent else { return outcome };
        let noun = if self.is_kip848 { "epoch" } else { "generation" };
        let held = self.held.map(|held| format!(", the broker held {held}")).unwrap_or_default();
        format!("sent {noun} {sent}{held}: {outcome}")
    }
}

impl Flow {
    /// In the order of their steps.
    pub fn commits(&self) -> &[Commit] {
        &self.log.commits
    }

    pub fn commit_counts(&self) -> CommitCounts {
        let mut counts = CommitCounts::default();
        for commit in self.commits() {
            *match commit.outcome {
                CommitOutcome::Accepted => &mut counts.accepted,
                CommitOutcome::Refused(_) => &mut counts.refused,
                CommitOutcome::Withheld => &mut counts.withheld,
                CommitOutcome::Unanswered => &mut counts.unanswered,
            } += 1;
        }
        counts
    }

    pub(super) fn read_commits(&mut self, trace: &Trace, index: usize, step: &Step) {
        if let Some(message) = step.message().filter(|it| self.includes(trace, it.client)) {
            match (message.api, message.direction) {
                (ApiKey::OFFSET_COMMIT, Direction::Request) if message.fate == Fate::Delivered => {
                    self.log.read_request(index, step.at_ms, message);
                }
                (ApiKey::OFFSET_COMMIT, Direction::Response)
                    if trace.origin.is_some() && message.request.is_none() =>
                {
                    let commit = self.log.blank(index, step.at_ms, message.client);
                    self.log.commits.push(Commit { outcome: outcome_of(message), ..commit });
                }
                (ApiKey::OFFSET_COMMIT, Direction::Response) => {
                    self.read_reply(trace, step.at_ms, message);
                }
                (ApiKey::METADATA, Direction::Response) => self.log.unsearched.push(index),
                _ => {}
            }
        }
        for change in &step.changes {
            match change {
                Change::Group(group, event) if *group == self.group => self.log.follow(event),
                Change::Member(client, MemberEvent::CommitWithheld { .. })
                    if self.includes(trace, *client) =>
                {
                    let commit = self.log.blank(index, step.at_ms, *client);
                    self.log.commits.push(Commit { outcome: CommitOutcome::Withheld, ..commit });
                }
                _ => {}
            }
        }
    }

    /// A reply that goes astray still says what the coordinator did.
    fn read_reply(&mut self, trace: &Trace, at_ms: Millis, reply: &Message) -> Option<()> {
        let (step, commits) = (reply.request?, &mut self.log.commits);
        let found = commits.partition_point(|it| it.step < step);
        let commit = commits
            .get_mut(found)
            .filter(|it| it.step == step && it.outcome == CommitOutcome::Unanswered)?;
        commit.outcome = outcome_of(reply);
        // An import may hear of the generation or epoch that refused a commit only afterwards.
        let is_stale =
            matches!(reply.error, ErrorCode::ILLEGAL_GENERATION | ErrorCode::STALE_MEMBER_EPOCH);
        if trace.origin.is_some() && is_stale && commit.held <= commit.sent {
            commit.held = None;
        }
        if reply.error.is_error() || !self.has_records() {
            return None;
        }
        let Request::OffsetCommit(request) = trace.steps[step].message()?.request_body()? else {
            return None;
        };
        for topic in request.topics {
            let name = if topic.name.is_empty() {
                self.log.name_of(trace, topic.topic_id)?
            } else {
                topic.name
            };
            for partition in topic.partitions {
                if let Some(place) = self.place(&name, partition.partition_index) {
                    self.stored.push((at_ms, place, partition.committed_offset.max(0) as u64));
                }
            }
        }
        Some(())
    }
}

fn outcome_of(reply: &Message) -> CommitOutcome {
    if reply.error.is_error() {
        CommitOutcome::Refused(reply.error)
    } else {
        CommitOutcome::Accepted
    }
}

impl CommitLog {
    fn blank(&self, step: usize, at_ms: Millis, client: ClientId) -> Commit {
        let is_kip848 = self.epochs.is_some();
        Commit {
            step,
            at_ms,
            client,
            sent: None,
            held: None,
            is_kip848,
            outcome: CommitOutcome::Unanswered,
        }
    }

    fn read_request(&mut self, step: usize, at_ms: Millis, message: &Message) {
        let mut commit = self.blank(step, at_ms, message.client);
        commit.held = self.generation.filter(|_| !commit.is_kip848);
        if let Some(Request::OffsetCommit(request)) = message.request_body() {
            commit.sent = (message.version > 0).then_some(request.generation_id_or_member_epoch);
            if let Some(epochs) = &self.epochs {
                commit.held = epochs.get(&request.member_id).copied();
            }
        }
        self.commits.push(commit);
    }

    fn follow(&mut self, event: &GroupEvent) {
        use ConsumerGroupEvent::{Adopted, Downgraded, Reconciled};
        match (event, &mut self.epochs) {
            (GroupEvent::Created, _) => (self.generation, self.epochs) = (Some(0), None),
            (GroupEvent::Unloaded | GroupEvent::Deleted, epochs) => {
                self.generation = None;
                epochs.iter_mut().for_each(SortedMap::clear);
            }
            (
                GroupEvent::JoinCompleted { generation, .. }
                | GroupEvent::Loaded { generation, .. }
                | GroupEvent::Consumer(Downgraded { generation, .. }),
                _,
            ) => (self.generation, self.epochs) = (Some(*generation), None),
            (GroupEvent::Consumer(Adopted { members, .. }), epochs) => {
                let epochs = epochs.insert(SortedMap::new());
                for member in members {
                    epochs.insert(member.member_id.clone(), member.progress.epoch);
                }
            }
            (GroupEvent::Consumer(Reconciled { member_id, progress }), Some(epochs)) => {
                epochs.insert(member_id.clone(), progress.epoch);
            }
            (
                GroupEvent::MemberRemoved { member_id, .. }
                | GroupEvent::MemberReplaced { old_id: member_id, .. },
                Some(epochs),
            ) => {
                epochs.remove(member_id);
            }
            _ => {}
        }
    }

    /// From version 10 a commit has only the id that some Metadata reply gave for the topic.
    fn name_of(&mut self, trace: &Trace, id: Uuid) -> Option<String> {
        loop {
            if let Some(name) = self.topic_ids.get(&id) {
                return Some(name.clone());
            }
            let reply =
                trace.steps[self.unsearched.pop()?].message().and_then(Message::response_body);
            let Some(Response::Metadata(reply)) = reply else { continue };
            for topic in reply.topics {
                self.topic_ids.insert(topic.topic_id, topic.name.unwrap_or_default());
            }
        }
    }
}
