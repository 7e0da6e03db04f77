//! A bare member on a connection of its own, which checks every reply.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use groupscope_wire::consumer::{
    Assignment, PROTOCOL_TYPE, Subscription, TopicPartitions, Versioned,
};
use groupscope_wire::messages::*;
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response, ResponseFrame, broker};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub(super) const TOPIC: &str = "orders";
const PATIENCE: Duration = Duration::from_secs(60);
/// Finer than tokio's timer, since our start is timed by it.
const RETRY_PAUSE: Duration = Duration::from_micros(100);

pub(super) struct Member {
    stream: BufReader<TcpStream>,
    pub group: String,
    pub session_ms: i32,
    id: String,
    generation: i32,
    /// It goes in the subscription, so that each join starts a rebalance.
    joins: u32,
}

impl Member {
    /// Waits until the server listens, and coordinates the group.
    pub(super) async fn connect(address: SocketAddr, group: &str) -> Result<Self> {
        let began = Instant::now();
        let stream = loop {
            match TcpStream::connect(address).await {
                Err(_) if began.elapsed() < PATIENCE => {
                    std::thread::sleep(RETRY_PAUSE + began.elapsed() / 100)
                }
                outcome => break outcome?,
            }
        };
        stream.set_nodelay(true)?;
        let stream = BufReader::new(stream);
        let mut member = Self {
            stream,
            group: group.into(),
            session_ms: 300_000,
            id: String::new(),
            generation: -1,
            joins: 0,
        };
        let find = FindCoordinatorRequest { key: group.into(), ..Default::default() };
        while member.ask(3, find.clone()).await?.error().is_error() {
            ensure!(began.elapsed() < PATIENCE, "the group has no coordinator");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(member)
    }

    pub(super) async fn create_topic(&mut self, num_partitions: i32) -> Result<()> {
        let topic = broker::CreatableTopic {
            name: TOPIC.into(),
            num_partitions,
            replication_factor: 1,
            ..Default::default()
        };
        let request = broker::CreateTopicsRequest {
            topics: vec![topic],
            timeout_ms: 30_000,
            ..Default::default()
        };
        // A commit to a topic that is missing fails, which checks this.
        self.exchange(broker::RequestFrame::new(5, 0, "bench", request.into()).encode()?)
            .await
            .map(drop)
    }

    pub(super) async fn join(&mut self) -> Result<JoinGroupResponse> {
        self.joins += 1;
        let user_data = Some(self.joins.to_be_bytes().into());
        let subscription =
            Subscription { topics: vec![TOPIC.into()], user_data, ..Default::default() };
        let protocol = JoinGroupProtocol {
            name: "range".into(),
            metadata: Versioned::new(3, subscription).encode()?,
            ..Default::default()
        };
        loop {
            let request = JoinGroupRequest {
                group_id: self.group.clone(),
                session_timeout_ms: self.session_ms,
                rebalance_timeout_ms: self.session_ms,
                member_id: self.id.clone(),
                protocol_type: PROTOCOL_TYPE.into(),
                protocols: vec![protocol.clone()],
                ..Default::default()
            };
            let Response::JoinGroup(reply) = self.ask(9, request).await? else {
                bail!("the wrong reply")
            };
            match reply.error_code {
                ErrorCode::MEMBER_ID_REQUIRED => self.id = reply.member_id,
                ErrorCode::COORDINATOR_LOAD_IN_PROGRESS | ErrorCode::NOT_COORDINATOR => {
                    tokio::time::sleep(Duration::from_millis(10)).await
                }
                ErrorCode::NONE => {
                    (self.id, self.generation) = (reply.member_id.clone(), reply.generation_id);
                    return Ok(reply);
                }
                error => bail!("JoinGroup failed with {error}"),
            }
        }
    }

    /// Joins until it is in a settled group of that size. Returns the generation.
    pub(super) async fn settle(&mut self, size: usize) -> Result<i32> {
        loop {
            let members = self.join().await?.members;
            // A leader that lacks someone joins again, which sends the others back too.
            if !members.is_empty() && members.len() < size {
                continue;
            }
            let share = |JoinGroupMember { member_id, .. }| {
                let assignment = share_of(&member_id)?;
                Ok(SyncGroupAssignment { member_id, assignment, ..Default::default() })
            };
            let request = SyncGroupRequest {
                group_id: self.group.clone(),
                generation_id: self.generation,
                member_id: self.id.clone(),
                protocol_type: Some(PROTOCOL_TYPE.into()),
                protocol_name: Some("range".into()),
                assignments: members.into_iter().map(share).collect::<Result<_>>()?,
                ..Default::default()
            };
            let Response::SyncGroup(reply) = self.ask(5, request).await? else {
                bail!("the wrong reply")
            };
            match reply.error_code {
                ErrorCode::NONE => {
                    ensure!(reply.assignment == share_of(&self.id)?, "it got another's share");
                    return Ok(self.generation);
                }
                ErrorCode::REBALANCE_IN_PROGRESS | ErrorCode::ILLEGAL_GENERATION => {}
                error => bail!("SyncGroup failed with {error}"),
            }
        }
    }

    pub(super) async fn heartbeat(&mut self) -> Result<()> {
        let (group_id, member_id) = (self.group.clone(), self.id.clone());
        self.succeed(
            4,
            HeartbeatRequest {
                group_id,
                generation_id: self.generation,
                member_id,
                ..Default::default()
            },
        )
        .await
    }

    pub(super) async fn commit(
        &mut self,
        partition_index: i32,
        committed_offset: i64,
    ) -> Result<()> {
        let partition = OffsetCommitRequestPartition {
            partition_index,
            committed_offset,
            ..Default::default()
        };
        let topic = OffsetCommitRequestTopic {
            name: TOPIC.into(),
            partitions: vec![partition],
            ..Default::default()
        };
        let request = OffsetCommitRequest {
            group_id: self.group.clone(),
            generation_id_or_member_epoch: self.generation,
            member_id: self.id.clone(),
            topics: vec![topic],
            ..Default::default()
        };
        self.succeed(8, request).await
    }

    pub(super) async fn committed(&mut self, partition: i32) -> Result<i64> {
        let (name, partition_indexes) = (TOPIC.into(), vec![partition]);
        let topics =
            Some(vec![OffsetFetchRequestTopic { name, partition_indexes, ..Default::default() }]);
        let request =
            OffsetFetchRequest { group_id: self.group.clone(), topics, ..Default::default() };
        let Response::OffsetFetch(reply) = self.ask(7, request).await? else {
            bail!("the wrong reply")
        };
        let found = reply.topics.first().and_then(|topic| topic.partitions.first());
        Ok(found.context("the reply has no offset")?.committed_offset)
    }

    pub(super) async fn leave(&mut self) -> Result<()> {
        let (group_id, member_id) = (self.group.clone(), self.id.clone());
        self.succeed(2, LeaveGroupRequest { group_id, member_id, ..Default::default() }).await
    }

    async fn succeed(&mut self, version: i16, request: impl Into<Request>) -> Result<()> {
        let reply = self.ask(version, request).await?;
        ensure!(!reply.error().is_error(), "{} failed with {}", reply.api(), reply.error());
        Ok(())
    }

    async fn ask(&mut self, version: i16, request: impl Into<Request>) -> Result<Response> {
        let frame = RequestFrame::new(version, 0, "bench", request.into());
        let reply = self.exchange(frame.encode()?).await?;
        Ok(ResponseFrame::decode(&reply, frame.body.api(), version)?.body)
    }

    async fn exchange(&mut self, mut frame: Vec<u8>) -> Result<Vec<u8>> {
        self.stream.write_all(&frame).await?;
        let size = self.stream.read_u32().await?;
        frame.resize(4 + size as usize, 0);
        frame[..4].copy_from_slice(&size.to_be_bytes());
        self.stream.read_exact(&mut frame[4..]).await?;
        Ok(frame)
    }
}

/// One partition, whose number each member can work out for itself.
fn share_of(member_id: &str) -> Result<Vec<u8>> {
    let partitions = vec![groupscope_jvm::string_hash(member_id) & i32::MAX];
    let assigned_partitions = vec![TopicPartitions { topic: TOPIC.into(), partitions }];
    Ok(Versioned::new(3, Assignment { assigned_partitions, ..Default::default() }).encode()?)
}
