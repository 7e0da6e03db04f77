//! Asking where to start reading, and committing how far it has come.

mod owned;

use groupscope_events::Partitions;
use groupscope_sorted::SortedMap;
use groupscope_wire::messages::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchResponse,
    OffsetFetchResponsePartition,
};
use groupscope_wire::{ApiKey, Uuid};

use crate::Member;
use crate::classic::Stage;
use crate::config::{OffsetReset, Time};
use crate::io::Turn;
use crate::network::Peer;
pub(crate) use owned::{Commit, Offsets};
use owned::{Cursor, Position, Progress};

impl Member {
    /// Asks where to start reading the partitions that are new to it.
    pub(crate) fn fetch_offsets(&mut self, turn: &mut Turn) {
        if !self.offsets.needs_fetch
            || self.network.awaits(Peer::Coordinator, ApiKey::OFFSET_FETCH)
            || !turn.reached(self.offsets.retry.until_ms)
        {
            return;
        }
        let unfetched = self.offsets.select(&|_, _, progress| progress == Progress::Unfetched);
        self.offsets.needs_fetch = !unfetched.is_empty();
        if unfetched.is_empty() || !self.can_name(&unfetched) {
            return;
        }
        if self.reach(turn, Peer::Coordinator) {
            let request = self.fetch_request(unfetched);
            self.send(turn, Peer::Coordinator, request.into());
        }
    }

    pub(crate) fn on_offsets(&mut self, turn: &mut Turn, reply: OffsetFetchResponse) {
        let grouped = reply.groups.into_iter().flat_map(|group| group.topics);
        for topic in reply.topics.into_iter().chain(grouped) {
            let by_id = self.discovery.topics.iter().find(|(_, known)| known.id == topic.topic_id);
            let name = match by_id {
                Some((name, _)) if topic.name.is_empty() => name.clone(),
                _ => topic.name,
            };
            for partition in &topic.partitions {
                self.start_reading(turn, &name, partition);
            }
        }
        // A reply that leaves a partition out must not be asked for again at once.
        if self.offsets.select(&|_, _, progress| progress == Progress::Unfetched).is_empty() {
            self.offsets.retry.succeed();
        } else {
            self.offsets.retry.fail(turn.now_ms);
        }
    }

    pub(crate) fn auto_commit(&mut self, turn: &mut Turn, is_steady: bool) {
        let period_ms = self.config.ms(Time::AutoCommit);
        let fixed_timers = self.preset().habits.fixed_timers;
        let due_ms = self.offsets.next_auto_commit_ms;
        if !self.config.commits_automatically() || self.commits_each_batch() {
            return;
        }
        let can_send = is_steady && self.reach(turn, Peer::Coordinator);
        if !(can_send || fixed_timers) || !turn.fires(due_ms) {
            return;
        }
        self.offsets.next_auto_commit_ms =
            if fixed_timers { turn.next_tick(due_ms, period_ms) } else { turn.after(period_ms) };
        if !can_send || self.group.stage == Stage::Stable && self.defers_auto_commit(turn) {
            return;
        }
        let commit = self.positions(turn, &self.offsets.owned(), false);
        if !commit.is_empty() {
            self.send_commit(turn, commit);
        }
    }

    /// What auto-commit would store for these partitions now. The last commit before giving
    /// them up covers all that were read from, even those that have not advanced since.
    pub(crate) fn positions(
        &mut self,
        turn: &Turn,
        partitions: &Partitions,
        is_last: bool,
    ) -> Commit {
        match self.config.commits_automatically() {
            true => self.stored_positions(turn, partitions, is_last),
            false => Commit::new(),
        }
    }

    pub(crate) fn stored_positions(
        &mut self,
        turn: &Turn,
        partitions: &Partitions,
        is_last: bool,
    ) -> Commit {
        self.store_positions(turn);
        let topics = partitions.iter().map(|(topic, numbers)| {
            let (owned, known) = (self.offsets.owned.get(topic), self.discovery.topics.get(topic));
            let at = |number: &i32| {
                let epoch = || known.and_then(|it| it.leader_epoch(*number));
                Some((*number, self.position(*owned?.get(number)?, &epoch, is_last)?))
            };
            (topic.clone(), numbers.iter().filter_map(at).collect::<SortedMap<_, _>>())
        });
        topics.filter(|(_, positions)| !positions.is_empty()).collect()
    }

    pub(crate) fn send_commit(&mut self, turn: &mut Turn, commit: Commit) {
        let partitions =
            commit.iter().map(|(topic, it)| (topic.clone(), it.keys().copied().collect()));
        let listed = self.preset().list_partitions(partitions.collect(), false);
        let topics = listed.into_iter().map(|(name, numbers)| {
            let positions = &commit[&name];
            let partitions = numbers.into_iter().map(|number| OffsetCommitRequestPartition {
                partition_index: number,
                committed_offset: positions[&number].offset,
                committed_leader_epoch: positions[&number].leader_epoch,
                committed_metadata: Some(String::new()),
                ..Default::default()
            });
            let (topic_id, partitions) = (self.topic_id(&name), partitions.collect());
            OffsetCommitRequestTopic { name, topic_id, partitions, ..Default::default() }
        });
        let request = OffsetCommitRequest {
            group_id: self.config.group_id.clone(),
            generation_id_or_member_epoch: self.group.generation,
            member_id: self.group.member_id.clone(),
            group_instance_id: self.config.instance_id.clone(),
            topics: topics.collect(),
            ..Default::default()
        };
        self.offsets.unconfirmed = commit;
        self.send(turn, Peer::Coordinator, request.into());
    }

    fn position(
        &self,
        progress: Progress,
        epoch: &dyn Fn() -> Option<i32>,
        is_last: bool,
    ) -> Option<Position> {
        let Progress::Reading(Cursor { next: offset, from, has_committed, .. }) = progress else {
            return None;
        };
        if offset <= from.offset {
            let habits = &self.preset().habits;
            let recommits = habits.recommits_on_revoking && is_last && has_committed;
            return (habits.commits_unchanged_offsets || recommits).then_some(from);
        }
        Some(Position { offset, leader_epoch: epoch().unwrap_or(-1) })
    }

    fn start_reading(
        &mut self,
        turn: &mut Turn,
        topic: &str,
        found: &OffsetFetchResponsePartition,
    ) {
        let number = found.partition_index;
        let Some(progress @ Progress::Unfetched) = self.offsets.progress(topic, number) else {
            return;
        };
        let (offset, leader_epoch) = match self.config.offset_reset() {
            _ if found.committed_offset >= 0 => {
                (found.committed_offset, found.committed_leader_epoch)
            }
            OffsetReset::Latest => (turn.log.end_offset(topic, number, turn.now_ms), -1),
            OffsetReset::Earliest => (0, -1),
            OffsetReset::Refuse => {
                *progress = Progress::Stuck;
                if self.preset().habits.strict {
                    let message = format!(
                        "{topic}-{number} has no committed offset, and auto.offset.reset is none"
                    );
                    self.fail(turn, None, message);
                }
                return;
            }
        };
        *progress = Progress::Reading(Cursor::new(Position { offset, leader_epoch }));
        self.offsets.has_changed = true;
    }

    fn fetch_request(&self, partitions: Partitions) -> OffsetFetchRequest {
        let listed = self.preset().list_partitions(partitions, true);
        let topics = listed.into_iter().map(|(name, partition_indexes)| {
            let topic_id = self.topic_id(&name);
            OffsetFetchRequestTopic { name, topic_id, partition_indexes, ..Default::default() }
        });
        let (group_id, topics) = (self.config.group_id.clone(), Some(topics.collect::<Vec<_>>()));
        let group = OffsetFetchRequestGroup {
            group_id: group_id.clone(),
            topics: topics.clone(),
            ..Default::default()
        };
        OffsetFetchRequest {
            group_id,
            topics,
            groups: vec![group],
            require_stable: true,
            ..Default::default()
        }
    }

    /// Version 10 names topics by id, so it waits for their metadata.
    fn can_name(&self, partitions: &Partitions) -> bool {
        let api = ApiKey::OFFSET_FETCH;
        self.config.pinned_version(api).or(self.preset().highest_version(api)) < Some(10)
            || partitions.keys().all(|topic| self.discovery.topics.contains_key(topic))
    }

    fn topic_id(&self, name: &str) -> Uuid {
        self.discovery.topics.get(name).map(|topic| topic.id).unwrap_or_default()
    }
}
