//! The clients of one script: what each has been told, and the request that a step makes of that.

mod owning;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use groupscope_wire::consumer::PROTOCOL_TYPE;
use groupscope_wire::messages::*;
use groupscope_wire::{ApiKey, Request, RequestFrame, Response};

use crate::script::Ask;
use crate::topics::{Share, Topics};

/// The longest session that Kafka allows. No script lasts as long.
const NEVER_MS: i32 = 1_800_000;

pub(crate) struct Cast {
    group: String,
    pub(crate) topics: Topics,
    /// Multiplies the timeouts that steps give.
    stretch: i32,
    clients: BTreeMap<String, Client>,
    /// Numbers the offsets and assignments, so that a stale one shows.
    request_count: i32,
}

#[derive(Default, Clone)]
struct Client {
    /// Oldest first.
    ids: Vec<String>,
    /// Or its epoch.
    generation: Option<i32>,
    previous_epoch: i32,
    /// Each assignment that it was given, oldest first.
    told: Vec<Vec<Share>>,
    protocol: Option<String>,
}

impl Cast {
    pub(crate) fn new(group: &str, topics: Topics, stretch: i32) -> Self {
        Self { group: group.into(), topics, stretch, clients: BTreeMap::new(), request_count: 0 }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        self.clients.values().flat_map(|client| &client.ids)
    }

    pub(crate) fn owner_of(&self, id: &str) -> Option<&str> {
        let mut clients = self.clients.iter();
        clients.find(|(_, client)| client.ids.iter().any(|it| it == id)).map(|(name, _)| &**name)
    }

    pub(crate) fn give_id(&mut self, who: &str, id: String) {
        self.clients.entry(who.to_owned()).or_default().ids.push(id);
    }

    pub(crate) fn hear(&mut self, who: &str, reply: &Response) {
        let tells = [ApiKey::JOIN_GROUP, ApiKey::SYNC_GROUP, ApiKey::CONSUMER_GROUP_HEARTBEAT];
        if reply.error().is_error() || !tells.contains(&reply.api()) {
            return;
        }
        let told = self.told_by(reply);
        let client = self.clients.entry(who.to_owned()).or_default();
        client.told.extend(told);
        let generation = match reply {
            Response::JoinGroup(reply) => {
                client.protocol.clone_from(&reply.protocol_name);
                reply.generation_id
            }
            Response::ConsumerGroupHeartbeat(reply) => reply.member_epoch,
            _ => return,
        };
        if let Some(previous) = client.generation.replace(generation).filter(|&it| it != generation)
        {
            client.previous_epoch = previous;
        }
    }

    pub(crate) fn request(&mut self, ask: &Ask) -> Result<RequestFrame> {
        self.request_count += 1;
        let group_id = ask.option("group").unwrap_or(&self.group).to_owned();
        let body: Request = match ask.api {
            ApiKey::JOIN_GROUP => self.join(ask, group_id)?.into(),
            ApiKey::SYNC_GROUP => self.sync(ask, group_id)?.into(),
            ApiKey::HEARTBEAT => self.heartbeat(ask, group_id)?.into(),
            ApiKey::CONSUMER_GROUP_HEARTBEAT => self.beat(ask, group_id)?.into(),
            ApiKey::CONSUMER_GROUP_DESCRIBE => inspect(group_id).into(),
            ApiKey::LEAVE_GROUP => self.leave(ask, group_id).into(),
            ApiKey::OFFSET_COMMIT => self.commit(ask, group_id)?.into(),
            ApiKey::OFFSET_FETCH => self.fetch(ask, group_id)?.into(),
            ApiKey::OFFSET_DELETE => self.delete_offsets(ask, group_id)?.into(),
            ApiKey::DESCRIBE_GROUPS => describe(group_id).into(),
            ApiKey::DELETE_GROUPS => {
                DeleteGroupsRequest { groups_names: vec![group_id], ..Default::default() }.into()
            }
            ApiKey::FIND_COORDINATOR => {
                let (key, coordinator_keys) = (group_id.clone(), vec![group_id]);
                FindCoordinatorRequest { key, coordinator_keys, ..Default::default() }.into()
            }
            api => bail!("scripts cannot send {api}"),
        };
        let newest = *ask.api.versions().context("an unknown API")?.end();
        let frame = RequestFrame::new(ask.version.unwrap_or(newest), 0, &ask.who, body);
        // The round trip drops the fields that this version lacks.
        Ok(RequestFrame::decode(&frame.encode()?)?)
    }

    fn join(&self, ask: &Ask, group_id: String) -> Result<JoinGroupRequest> {
        let timeout = |key| ask.number(key).map(|ms| ms.map_or(NEVER_MS, |ms| ms * self.stretch));
        let metadata = self.subscription(ask)?;
        let protocols = ask.list("protocols", "range").into_iter().map(|name| JoinGroupProtocol {
            name: name.to_owned(),
            // The name after the subscription shows which protocol's metadata a reply holds.
            metadata: [&metadata, name.as_bytes()].concat(),
            ..Default::default()
        });
        Ok(JoinGroupRequest {
            group_id,
            session_timeout_ms: timeout("session")?,
            rebalance_timeout_ms: timeout("rebalance")?,
            member_id: self.member_id(ask),
            group_instance_id: instance_id(ask),
            protocol_type: ask.option("type").unwrap_or(PROTOCOL_TYPE).to_owned(),
            protocols: protocols.collect(),
            ..Default::default()
        })
    }

    fn sync(&self, ask: &Ask, group_id: String) -> Result<SyncGroupRequest> {
        let padding = " ".repeat(ask.number("padding")?.unwrap_or(0).try_into()?);
        let everyone = self.clients.keys().cloned().collect::<Vec<_>>().join(",");
        let receivers = ask.list("assign", &everyone);
        let assignments = receivers.iter().enumerate().map(|(place, who)| {
            let assignment = match ask.option("deal") {
                Some(_) => self.dealt(ask, place, receivers.len())?,
                None => format!("{who} {}{padding}", self.request_count).into(),
            };
            Ok(SyncGroupAssignment {
                member_id: self.id_of(who, 0),
                assignment,
                ..Default::default()
            })
        });
        let protocol = self.client(&ask.who).protocol.unwrap_or("range".to_owned());
        Ok(SyncGroupRequest {
            group_id,
            generation_id: self.generation(ask)?,
            member_id: self.member_id(ask),
            group_instance_id: instance_id(ask),
            protocol_type: unless_null(ask.option("type").unwrap_or(PROTOCOL_TYPE)),
            protocol_name: unless_null(ask.option("protocol").unwrap_or(&protocol)),
            assignments: assignments.collect::<Result<_>>()?,
            ..Default::default()
        })
    }

    fn heartbeat(&self, ask: &Ask, group_id: String) -> Result<HeartbeatRequest> {
        Ok(HeartbeatRequest {
            group_id,
            generation_id: self.generation(ask)?,
            member_id: self.member_id(ask),
            group_instance_id: instance_id(ask),
            ..Default::default()
        })
    }

    fn leave(&self, ask: &Ask, group_id: String) -> LeaveGroupRequest {
        let own = (self.member_id(ask), instance_id(ask));
        let others =
            ask.list("with", "").into_iter().map(|it| (self.id_of(it, 0), instance_of(it)));
        let members = [own].into_iter().chain(others).map(|(member_id, group_instance_id)| {
            LeavingMember { member_id, group_instance_id, ..Default::default() }
        });
        let (member_id, members) = (self.member_id(ask), members.collect());
        LeaveGroupRequest { group_id, member_id, members, ..Default::default() }
    }

    fn commit(&self, ask: &Ask, group_id: String) -> Result<OffsetCommitRequest> {
        let partition = OffsetCommitRequestPartition {
            committed_offset: ask.number("offset")?.unwrap_or(self.request_count).into(),
            committed_leader_epoch: self.request_count,
            // Two bytes to the letter, as the limit counts one or the other.
            committed_metadata: ask.number("note")?.map(|length| "é".repeat(length as usize)),
            ..Default::default()
        };
        let topics = self.partitions(ask)?.into_iter().map(|(name, topic_id, indexes)| {
            let partitions = indexes.into_iter().map(|partition_index| {
                OffsetCommitRequestPartition { partition_index, ..partition.clone() }
            });
            let partitions = partitions.collect();
            OffsetCommitRequestTopic { name, topic_id, partitions, ..Default::default() }
        });
        Ok(OffsetCommitRequest {
            group_id,
            generation_id_or_member_epoch: self.generation(ask)?,
            member_id: self.member_id(ask),
            group_instance_id: instance_id(ask),
            topics: topics.collect(),
            ..Default::default()
        })
    }

    fn fetch(&self, ask: &Ask, group_id: String) -> Result<OffsetFetchRequest> {
        if ask.option("partitions") == Some("all") {
            return Ok(fetch(group_id, None));
        }
        let topics =
            self.partitions(ask)?.into_iter().map(|(name, topic_id, partition_indexes)| {
                OffsetFetchRequestTopic { name, topic_id, partition_indexes, ..Default::default() }
            });
        let mut request = fetch(group_id, Some(topics.collect()));
        if ask.option("epoch").or(ask.option("id")).is_some() {
            request.groups[0].member_id = Some(self.member_id(ask));
            request.groups[0].member_epoch = self.epoch(ask)?;
        }
        Ok(request)
    }

    fn delete_offsets(&self, ask: &Ask, group_id: String) -> Result<OffsetDeleteRequest> {
        let partition = |partition_index| OffsetDeleteRequestPartition {
            partition_index,
            ..Default::default()
        };
        let topics = self.partitions(ask)?.into_iter().map(|(name, _, indexes)| {
            let partitions = indexes.into_iter().map(partition).collect();
            OffsetDeleteRequestTopic { name, partitions, ..Default::default() }
        });
        Ok(OffsetDeleteRequest { group_id, topics: topics.collect(), ..Default::default() })
    }

    fn partitions(&self, ask: &Ask) -> Result<Vec<Share>> {
        self.shares(ask, "partitions", "red:0")
    }

    fn member_id(&self, ask: &Ask) -> String {
        match ask.option("id") {
            None | Some("new") => self.id_of(&ask.who, 0),
            Some("old") => self.id_of(&ask.who, 1),
            Some(other) if self.clients.contains_key(other) => self.id_of(other, 0),
            Some(literal) => literal.to_owned(),
        }
    }

    fn generation(&self, ask: &Ask) -> Result<i32> {
        let own = self.client(&ask.who).generation.unwrap_or(-1);
        Ok(match ask.option("gen") {
            Some("old") => own - 1,
            Some("next") => own + 1,
            _ => ask.number("gen")?.unwrap_or(own),
        })
    }

    fn id_of(&self, who: &str, age: usize) -> String {
        self.client(who).ids.into_iter().nth_back(age).unwrap_or_default()
    }

    fn client(&self, who: &str) -> Client {
        self.clients.get(who).cloned().unwrap_or_default()
    }
}

pub(crate) fn describe(group_id: String) -> DescribeGroupsRequest {
    let groups = vec![group_id];
    DescribeGroupsRequest { groups, include_authorized_operations: true, ..Default::default() }
}

pub(crate) fn inspect(group_id: String) -> ConsumerGroupDescribeRequest {
    let blank = ConsumerGroupDescribeRequest::default();
    ConsumerGroupDescribeRequest {
        group_ids: vec![group_id],
        include_authorized_operations: true,
        ..blank
    }
}

pub(crate) fn fetch(
    group_id: String,
    topics: Option<Vec<OffsetFetchRequestTopic>>,
) -> OffsetFetchRequest {
    let blank = OffsetFetchRequestGroup::default();
    let group =
        OffsetFetchRequestGroup { group_id: group_id.clone(), topics: topics.clone(), ..blank };
    let groups = vec![group];
    OffsetFetchRequest { group_id, topics, groups, require_stable: true, ..Default::default() }
}

fn instance_id(ask: &Ask) -> Option<String> {
    ask.option("instance").map_or_else(|| instance_of(&ask.who), unless_null)
}

/// A client with a capital letter is static, and its name is its instance id.
fn instance_of(who: &str) -> Option<String> {
    who.starts_with(char::is_uppercase).then(|| who.to_owned())
}

fn unless_null(text: &str) -> Option<String> {
    (text != "null").then(|| text.to_owned())
}
