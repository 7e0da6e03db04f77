//! A broker that agrees to everything, unless a test tells it otherwise.

use std::collections::BTreeMap;

use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::*;
use groupscope_wire::{ApiKey, ErrorCode, Request, RequestFrame, Response, Uuid};

pub(crate) struct Broker {
    pub(crate) coordinator: i32,
    pub(crate) topics: BTreeMap<String, i32>,
    pub(crate) refusals: Vec<(ApiKey, ErrorCode)>,
    pub(crate) highest_versions: BTreeMap<ApiKey, i16>,
    /// With these peers the member leads. Without, it follows and gets `assignment`.
    pub(crate) peers: Option<Vec<JoinGroupMember>>,
    pub(crate) assignment: Vec<u8>,
    /// Which of the member's protocols wins the vote.
    pub(crate) winner: usize,
    pub(crate) skip_assignment: bool,
    pub(crate) committed_offset: i64,
    generation: i32,
    ids_given: u32,
}

impl Default for Broker {
    fn default() -> Self {
        let highest = |&api: &ApiKey| (api, *api.versions().unwrap().end());
        let mut broker = Self {
            coordinator: 2,
            topics: [("orders".into(), 4), ("payments".into(), 2), ("refunds".into(), 1)].into(),
            refusals: Vec::new(),
            highest_versions: ApiKey::SUPPORTED.iter().map(highest).collect(),
            peers: None,
            assignment: Vec::new(),
            winner: 0,
            skip_assignment: false,
            committed_offset: -1,
            generation: 0,
            ids_given: 0,
        };
        broker.assign("o0 o1 p0");
        broker
    }
}

impl Broker {
    pub(crate) fn assign(&mut self, partitions: &str) {
        let assignment = Assignment { assigned_partitions: written(partitions), user_data: None };
        self.assignment = Versioned::new(3, assignment).encode().unwrap();
    }

    pub(super) fn answer(&mut self, frame: &RequestFrame) -> (i16, Response) {
        let api = frame.body.api();
        let place = self.refusals.iter().position(|(refused, _)| *refused == api);
        let error_code = place.map(|place| self.refusals.remove(place).1).unwrap_or_default();
        let reply = match &frame.body {
            Request::ApiVersions(_) => return self.api_versions(frame.version),
            Request::Metadata(request) => self.metadata(request).into(),
            Request::FindCoordinator(_) => {
                let node_id = self.coordinator;
                let coordinators =
                    vec![FoundCoordinator { node_id, error_code, ..Default::default() }];
                FindCoordinatorResponse { node_id, error_code, coordinators, ..Default::default() }
                    .into()
            }
            Request::JoinGroup(request) => self.join(request, frame.version, error_code).into(),
            Request::SyncGroup(request) => {
                let own = request.assignments.iter().find(|it| it.member_id == request.member_id);
                let assignment = own.map_or(&self.assignment, |it| &it.assignment).clone();
                SyncGroupResponse { error_code, assignment, ..Default::default() }.into()
            }
            Request::Heartbeat(_) => HeartbeatResponse { error_code, ..Default::default() }.into(),
            Request::LeaveGroup(_) => {
                LeaveGroupResponse { error_code, ..Default::default() }.into()
            }
            Request::OffsetCommit(_) => {
                let partitions =
                    vec![OffsetCommitResponsePartition { error_code, ..Default::default() }];
                let topics = vec![OffsetCommitResponseTopic { partitions, ..Default::default() }];
                OffsetCommitResponse { topics, ..Default::default() }.into()
            }
            Request::OffsetFetch(request) => self.offsets(request, error_code).into(),
            other => panic!("a consumer does not send {}", other.api()),
        };
        (frame.version, reply)
    }

    fn api_versions(&self, version: i16) -> (i16, Response) {
        let ranges = self.highest_versions.iter().map(|(&api_key, &max_version)| ApiVersionRange {
            api_key,
            max_version,
            ..Default::default()
        });
        let too_new = version > self.highest_versions[&ApiKey::API_VERSIONS];
        let (version, error_code) =
            if too_new { (0, ErrorCode::UNSUPPORTED_VERSION) } else { (version, ErrorCode::NONE) };
        let api_keys = ranges.collect();
        (version, ApiVersionsResponse { error_code, api_keys, ..Default::default() }.into())
    }

    fn metadata(&self, request: &MetadataRequest) -> MetadataResponse {
        let topics = request.topics.iter().flatten().map(|asked| {
            let name = asked.name.as_deref().unwrap();
            let count = self.topics.get(name).copied();
            let partitions = (0..count.unwrap_or(0)).map(|partition_index| MetadataPartition {
                partition_index,
                leader_epoch: 4,
                ..Default::default()
            });
            MetadataTopic {
                error_code: ErrorCode(if count.is_some() { 0 } else { 3 }),
                name: asked.name.clone(),
                topic_id: topic_id(name),
                partitions: partitions.collect(),
                ..Default::default()
            }
        });
        MetadataResponse {
            brokers: [1, 2, 3]
                .map(|node_id| MetadataBroker { node_id, ..Default::default() })
                .into(),
            cluster_id: Some("cluster".into()),
            topics: topics.collect(),
            ..Default::default()
        }
    }

    fn join(
        &mut self,
        request: &JoinGroupRequest,
        version: i16,
        error_code: ErrorCode,
    ) -> JoinGroupResponse {
        let mut reply = JoinGroupResponse {
            error_code,
            member_id: request.member_id.clone(),
            protocol_name: Some(String::new()),
            ..Default::default()
        };
        if !error_code.is_error() && request.member_id.is_empty() {
            self.ids_given += 1;
            reply.member_id = format!("m{}", self.ids_given);
            if version >= 4 && request.group_instance_id.is_none() {
                reply.error_code = ErrorCode::MEMBER_ID_REQUIRED;
            }
        }
        if reply.error_code.is_error() {
            return reply;
        }
        self.generation += 1;
        let protocol = &request.protocols[self.winner];
        reply.generation_id = self.generation;
        reply.protocol_name = Some(protocol.name.clone());
        reply.leader = "someone-else".into();
        if let Some(peers) = &self.peers {
            let own = JoinGroupMember {
                member_id: reply.member_id.clone(),
                group_instance_id: request.group_instance_id.clone(),
                metadata: protocol.metadata.clone(),
                ..Default::default()
            };
            reply.leader = reply.member_id.clone();
            reply.members = [&[own], &peers[..]].concat();
            reply.skip_assignment = self.skip_assignment;
        }
        reply
    }

    fn offsets(&self, request: &OffsetFetchRequest, error_code: ErrorCode) -> OffsetFetchResponse {
        let asked = request.groups.first().map_or(&request.topics, |group| &group.topics);
        let topics = asked.iter().flatten().map(|topic| {
            let partitions = topic.partition_indexes.iter().map(|&partition_index| {
                let committed_offset = self.committed_offset;
                OffsetFetchResponsePartition {
                    partition_index,
                    committed_offset,
                    ..Default::default()
                }
            });
            OffsetFetchResponseTopic {
                name: topic.name.clone(),
                topic_id: topic.topic_id,
                partitions: partitions.collect(),
                ..Default::default()
            }
        });
        let topics: Vec<_> = topics.collect();
        let group =
            OffsetFetchResponseGroup { topics: topics.clone(), error_code, ..Default::default() };
        OffsetFetchResponse { topics, error_code, groups: vec![group], ..Default::default() }
    }
}

/// Another member, with a subscription of that version to orders and payments unless `edit` says
/// otherwise.
pub(crate) fn peer(
    id: &str,
    version: i16,
    edit: impl FnOnce(&mut Subscription),
) -> JoinGroupMember {
    let topics = super::topics(&["orders", "payments"]);
    let mut subscription = Subscription { topics, ..Default::default() };
    edit(&mut subscription);
    let metadata = Versioned::new(version, subscription).encode().unwrap();
    JoinGroupMember { member_id: id.into(), metadata, ..Default::default() }
}

pub(crate) fn topic_id(name: &str) -> Uuid {
    Uuid([name.as_bytes()[0]; 16])
}

/// Reads the form that [`super::short`] writes, and keeps its order.
pub(crate) fn written(partitions: &str) -> Vec<TopicPartitions> {
    let mut listed: Vec<TopicPartitions> = Vec::new();
    for (initial, number) in partitions.split_whitespace().map(|word| word.split_at(1)) {
        let topic =
            ["orders", "payments", "refunds"].into_iter().find(|it| it.starts_with(initial));
        if listed.last().is_none_or(|last| !last.topic.starts_with(initial)) {
            listed.push(TopicPartitions { topic: topic.unwrap().into(), partitions: Vec::new() });
        }
        listed.last_mut().unwrap().partitions.push(number.parse().unwrap());
    }
    listed
}
