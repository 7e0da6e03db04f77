//! One round of JoinGroup and SyncGroup.

use groupscope_events::{Phase, RejoinReason};
use groupscope_wire::consumer::PROTOCOL_TYPE;
use groupscope_wire::messages::{
    JoinGroupRequest, JoinGroupResponse, MetadataResponse, SyncGroupAssignment, SyncGroupRequest,
    SyncGroupResponse,
};

use super::poll_loop::{Chore, Scope};
use super::{Stage, embedded};
use crate::Member;
use crate::client::{Dealing, Occasion};
use crate::config::Time;
use crate::discovery::PartitionCounts;
use crate::io::Turn;
use crate::network::Peer;

impl Member {
    /// Whether it keeps its partitions while it joins.
    pub(super) fn is_cooperative(&self) -> bool {
        match self.preset().habits.cooperates_by_vote {
            true => self.group.assignor.is_some_and(|chosen| chosen.supports_cooperative()),
            false => self.config.is_cooperative(),
        }
    }

    pub(super) fn try_join(&mut self, turn: &mut Turn) -> bool {
        let has_topic = self.config.topics.iter().any(|it| self.discovery.partition_count(it) > 0);
        let has_metadata =
            !self.preset().habits.fresh_metadata_to_join || has_topic && self.has_fresh_metadata();
        let is_due = turn.reached(self.group.next_join_ms);
        if !(has_metadata && is_due && self.reach(turn, Peer::Coordinator)) {
            let waits_long = !is_due || !self.network.is_ready(Peer::Coordinator);
            if waits_long && self.phase != Phase::Discovering {
                self.set_phase(turn, Phase::Unjoined);
            }
            return false;
        }
        // Behind a parked JoinGroup, this would wait until the rebalance is over.
        self.fetch_offsets(turn);
        match self.join_request() {
            Ok(request) => {
                self.begin_round(turn);
                self.send(turn, Peer::Coordinator, request.into());
            }
            Err(message) => self.fail(turn, None, message),
        }
        true
    }

    pub(crate) fn on_member_id(&mut self, member_id: String) {
        if !self.preset().encoding.one_reason_per_round {
            self.group.occasion = Occasion::MemberIdGiven(member_id.clone());
        }
        self.group.member_id = member_id;
        self.group.next_join_ms = 0;
        self.group.chores.push_back(Chore::Join);
    }

    pub(crate) fn on_joined(&mut self, turn: &mut Turn, reply: JoinGroupResponse) {
        let name = reply.protocol_name.unwrap_or_default();
        let is_chosen = |&&assignor: &&_| self.preset().protocol_name(assignor) == name;
        let Some(&assignor) = self.config.assignors.iter().find(is_chosen) else {
            let message = format!("the coordinator chose {name:?}, which was not offered");
            return self.fail(turn, None, message);
        };
        let leads = reply.leader == reply.member_id;
        self.group.member_id = reply.member_id;
        self.group.generation = reply.generation_id;
        self.group.last_generation = reply.generation_id;
        self.group.assignor = Some(assignor);
        if self.preset().habits.heartbeats_from_join {
            self.restart_heartbeats(turn);
        }
        self.set_phase(turn, Phase::Syncing);
        if !leads {
            return self.sync(turn, Vec::new());
        }
        let subscribers = match embedded::read_subscribers(self.preset(), assignor, reply.members) {
            Ok(subscribers) => subscribers,
            Err(message) => return self.fail(turn, None, message),
        };
        let topics = match self.preset().dealing {
            Dealing::OwnTopics => self.config.topics.iter().cloned().collect(),
            _ => subscribers.iter().flat_map(|it| &it.layout.topics).cloned().collect(),
        };
        let checks = reply.skip_assignment && self.preset().habits.checks_old_share;
        self.group.expected_share = checks.then(Vec::new);
        self.group.unassigned =
            if reply.skip_assignment && !checks { Vec::new() } else { subscribers };
        self.group.stage = Stage::Assigning;
        if self.preset().habits.fresh_metadata_to_join {
            let request = self.metadata_request(topics);
            return self.send(turn, Peer::Coordinator, request);
        }
        if topics.iter().any(|topic| !self.config.topics.contains(topic)) {
            self.discovery.want_metadata();
        }
        self.group.led_topics = topics;
        self.group.chores.push_back(Chore::Assign);
    }

    /// Assigns from the metadata that it keeps, once that is up to date.
    pub(super) fn try_assign(&mut self, turn: &mut Turn) -> bool {
        if !self.has_fresh_metadata() || !self.reach(turn, Peer::Coordinator) {
            return false;
        }
        self.group.watched = self.discovery.partition_counts(&self.group.led_topics);
        self.assign(turn, self.group.watched.clone());
        true
    }

    pub(crate) fn on_leader_metadata(&mut self, turn: &mut Turn, reply: &MetadataResponse) {
        let named = reply.topics.iter().filter_map(|topic| Some((topic.name.clone()?, topic)));
        self.assign(turn, named.map(|(name, it)| (name, it.partitions.len() as i32)).collect());
    }

    pub(crate) fn on_synced(&mut self, turn: &mut Turn, reply: &SyncGroupResponse) {
        let mut assignment = match embedded::read_assignment(self.preset(), &reply.assignment) {
            Ok(assignment) => assignment,
            Err(message) => return self.fail(turn, None, message),
        };
        self.group.stage = Stage::Stable;
        if !self.preset().habits.heartbeats_from_join {
            self.renew_session(turn);
        }
        self.time_first_heartbeat(turn);
        if self.preset().dealing == Dealing::OwnTopics {
            assignment.retain(|share| self.config.topics.contains(&share.topic));
        }
        let partitions = embedded::read_partitions(&assignment);
        let is_unwanted = partitions.keys().any(|topic| !self.config.topics.contains(topic));
        if is_unwanted && self.preset().habits.strict {
            let reason = match self.group.joined_topics == self.config.topics {
                true => RejoinReason::AssignmentRefused,
                false => RejoinReason::SubscriptionChanged,
            };
            return self.request_rejoin(turn, reason, Occasion::UnwantedAssignment);
        }
        let is_kept =
            |topic: &String, number| partitions.get(topic).is_some_and(|it| it.contains(&number));
        if self.preset().habits.commits_before_each_revocation
            && !self.offsets.owned_where(&|topic, number| !is_kept(topic, number)).is_empty()
        {
            self.group.chores.push_back(Chore::CommitOwned);
        }
        // A member that the vote has just made eager still holds partitions.
        let moved =
            if self.is_cooperative() { Scope::Outside(partitions) } else { Scope::Everything };
        self.group.chores.extend([Chore::Release(moved), Chore::Accept(assignment)]);
        if self.group.expected_share.take().is_some_and(|share| share != reply.assignment) {
            self.request_rejoin(
                turn,
                RejoinReason::SubscriptionChanged,
                Occasion::UnwantedAssignment,
            );
        }
    }

    fn join_request(&self) -> Result<JoinGroupRequest, String> {
        let protocols = embedded::offer(&self.config, &self.group, &self.offsets.owned());
        Ok(JoinGroupRequest {
            group_id: self.config.group_id.clone(),
            session_timeout_ms: self.config.ms(Time::Session) as i32,
            rebalance_timeout_ms: self.config.ms(Time::MaxPoll) as i32,
            member_id: self.group.member_id.clone(),
            group_instance_id: self.config.instance_id.clone(),
            protocol_type: PROTOCOL_TYPE.to_owned(),
            protocols: protocols
                .map_err(|error| format!("cannot write a subscription: {error}"))?,
            reason: (self.preset().reason)(&self.group.occasion),
            ..Default::default()
        })
    }

    fn begin_round(&mut self, turn: &mut Turn) {
        let (preset, topics) = (self.preset(), &self.config.topics);
        let group = &mut self.group;
        group.stage = Stage::Joining;
        group.round += 1;
        group.rejoin = None;
        group.expected_share = None;
        group.joined_topics.clone_from(topics);
        group.led_topics.clear();
        let watched = topics.iter().filter(|_| preset.habits.every_member_watches_metadata);
        group.watched = self.discovery.partition_counts(watched);
        group.last_join_ms = turn.now_ms;
        group.next_join_ms = turn.after(preset.waits.join_spacing_ms);
        self.set_phase(turn, Phase::Joining);
    }

    fn assign(&mut self, turn: &mut Turn, counts: PartitionCounts) {
        let Some(assignor) = self.group.assignor else { return };
        let subscribers = std::mem::take(&mut self.group.unassigned);
        match embedded::assign(self.preset(), assignor, self.group.generation, counts, &subscribers)
        {
            Ok(assignments) if self.group.expected_share.is_some() => {
                let own = assignments.into_iter().find(|it| it.member_id == self.group.member_id);
                self.group.expected_share = own.map(|it| it.assignment);
                self.sync(turn, Vec::new());
            }
            Ok(assignments) => self.sync(turn, assignments),
            Err(error) => self.fail(turn, None, format!("cannot write an assignment: {error}")),
        }
    }

    fn sync(&mut self, turn: &mut Turn, assignments: Vec<SyncGroupAssignment>) {
        self.group.stage = Stage::Syncing;
        let request = SyncGroupRequest {
            group_id: self.config.group_id.clone(),
            generation_id: self.group.generation,
            member_id: self.group.member_id.clone(),
            group_instance_id: self.config.instance_id.clone(),
            protocol_type: Some(PROTOCOL_TYPE.to_owned()),
            protocol_name: self.group.assignor.map(|it| self.preset().protocol_name(it).to_owned()),
            assignments,
            ..Default::default()
        };
        self.send(turn, Peer::Coordinator, request.into());
    }
}
