//! Routes each input to the code that handles it.

use groupscope_events::Millis;
use groupscope_wire::{ErrorCode, Request, RequestFrame};

use crate::classic::{self, Client};
use crate::context::{Caller, Context};
use crate::delete_groups::Deletions;
use crate::membership::Membership;
use crate::offsets::{self, StableFetches};
use crate::shard::Shards;
use crate::timers::{Timer, Timers};
use crate::writes::{PendingWrites, Sequel};
use crate::{
    BrokerConfig, Cluster, Effects, GroupView, Input, ReplyToken, StoreError, WriteId, consumer,
    discovery, list_groups,
};

/// One broker's group coordinator. It coordinates nothing until it is
/// [`Elected`](Input::Elected) for an offsets partition and that has [`Loaded`](Input::Loaded).
#[derive(Debug, Clone)]
pub struct Coordinator {
    config: BrokerConfig,
    timers: Timers,
    writes: PendingWrites,
    broker: Broker,
}

/// The part of a coordinator that is not lent to handlers through a [`Context`].
#[derive(Debug, Clone)]
struct Broker {
    node_id: i32,
    shards: Shards,
    stable_fetches: StableFetches,
    deletions: Deletions,
    /// Joins that came while their group's tombstone was being stored.
    held_joins: Vec<Input>,
}

impl Coordinator {
    pub fn new(node_id: i32, config: BrokerConfig) -> Self {
        let broker = Broker {
            node_id,
            shards: Shards::default(),
            stable_fetches: StableFetches::default(),
            deletions: Deletions::default(),
            held_joins: Vec::new(),
        };
        Self { config, timers: Timers::default(), writes: PendingWrites::default(), broker }
    }

    pub fn node_id(&self) -> i32 {
        self.broker.node_id
    }

    /// The groups of every partition that this broker has loaded.
    pub fn groups(&self) -> Vec<GroupView> {
        self.broker
            .shards
            .loaded_groups()
            .map(|group| group.membership.view(&self.config))
            .collect()
    }

    /// None also while the group's partition is loading, or is led by another broker.
    pub fn group(&self, cluster: &Cluster, id: &str) -> Option<GroupView> {
        Some(self.broker.shards.find(cluster, id).ok()??.membership.view(&self.config))
    }

    /// `now_ms` must not go back between calls. Only [`Input::Timer`] fires what is due.
    pub fn handle(&mut self, now_ms: Millis, cluster: &Cluster, input: Input) -> Effects {
        let mut cx = Context {
            now_ms,
            config: &self.config,
            cluster,
            timers: &mut self.timers,
            writes: &mut self.writes,
            effects: Effects::default(),
            oversized_writes: Vec::new(),
            vote_failed: false,
        };
        self.broker.handle(&mut cx, input);
        while let Some(id) = cx.oversized_writes.pop() {
            self.broker.handle(&mut cx, Input::StoreFailed(id, StoreError::TooLarge));
        }
        Effects { next_deadline_ms: cx.timers.next_deadline_ms(), ..cx.effects }
    }
}

impl Broker {
    fn handle(&mut self, cx: &mut Context, input: Input) {
        match input {
            Input::Request { ref frame, .. } if joins_dying_group(cx, &frame.body) => {
                self.held_joins.push(input);
            }
            Input::Request { token, frame, client_host, entropy } => {
                self.request(cx, token, frame, client_host, entropy);
            }
            Input::Timer => self.fire_timers(cx),
            Input::Stored(id) => self.finish_write(cx, id, Ok(())),
            Input::StoreFailed(id, error) => self.finish_write(cx, id, Err(error.code())),
            Input::Elected { partition } => self.shards.begin_load(partition),
            Input::Loaded { partition, records } => self.shards.load(cx, partition, records),
            rare => handle_rare(self, cx, rare),
        }
    }

    fn handle_rare(&mut self, cx: &mut Context, input: Input) {
        match input {
            Input::Resigned { partition } => self.resign(cx, partition),
            Input::TopicDeleted { topic } => self.shards.drop_topic(cx, &topic),
            Input::Evict { group, member_id } => {
                if let Some(group) = self.shards.find_mut(cx.cluster, &group) {
                    group.membership.evict(cx, member_id);
                }
            }
            Input::ForceRebalance { group } => {
                if let Some(group) = self.shards.find_mut(cx.cluster, &group) {
                    group.membership.force_rebalance(cx);
                }
            }
            Input::ShutDown => {
                for partition in self.shards.shut_down() {
                    self.resign(cx, partition);
                }
            }
            Input::Request { .. }
            | Input::Timer
            | Input::Stored(_)
            | Input::StoreFailed(..)
            | Input::Elected { .. }
            | Input::Loaded { .. } => self.handle(cx, input),
        }
    }

    fn request(
        &mut self,
        cx: &mut Context,
        token: ReplyToken,
        frame: RequestFrame,
        client_host: String,
        entropy: u128,
    ) {
        let RequestFrame { version, client_id, body, .. } = frame;
        let caller = Caller { token, version, is_answered: false };
        let client = Client { id: client_id.unwrap_or_default(), host: client_host };
        let shards = &mut self.shards;
        match body {
            Request::ApiVersions(request) => {
                discovery::api_versions(cx, caller, &request, self.node_id);
            }
            Request::Metadata(request) => discovery::metadata(cx, caller, &request),
            Request::FindCoordinator(request) => discovery::find_coordinator(cx, caller, request),
            Request::JoinGroup(request) => {
                classic::join(cx, shards, caller, request, client, entropy);
            }
            Request::SyncGroup(request) => classic::sync(cx, shards, caller, request),
            Request::Heartbeat(request) => classic::heartbeat(cx, shards, caller, &request),
            Request::OffsetCommit(request) => offsets::commit(cx, shards, caller, request),
            Request::OffsetFetch(request) => {
                offsets::fetch(cx, shards, &mut self.stable_fetches, caller, request);
            }
            rare => rare_request(self, cx, caller, rare, client, entropy),
        }
    }

    fn rare_request(
        &mut self,
        cx: &mut Context,
        caller: Caller,
        body: Request,
        client: Client,
        entropy: u128,
    ) {
        let shards = &mut self.shards;
        match body {
            Request::LeaveGroup(request) => classic::leave(cx, shards, caller, request),
            Request::DescribeGroups(request) => classic::describe(cx, shards, caller, &request),
            Request::ConsumerGroupHeartbeat(request) => {
                consumer::heartbeat(cx, shards, caller, &request, client, entropy);
            }
            Request::ConsumerGroupDescribe(request) => {
                consumer::describe(cx, shards, caller, &request)
            }
            Request::ListGroups(request) => list_groups::list(cx, shards, caller, &request),
            Request::DeleteGroups(request) => self.deletions.start(cx, shards, caller, &request),
            Request::OffsetDelete(request) => offsets::delete(cx, shards, caller, &request),
            _ => discovery::refuse_unsupported(cx, caller),
        }
    }

    fn fire_timers(&mut self, cx: &mut Context) {
        while let Some(timer) = cx.timers.pop_due(cx.now_ms) {
            match timer {
                Timer::Classic(key, timer) => {
                    if let Some(Membership::Classic(group)) = self.shards.membership_mut(&key) {
                        group.on_timer(cx, timer);
                    }
                }
                Timer::Consumer(key, timer) => {
                    if let Some(membership) = self.shards.membership_mut(&key)
                        && let Membership::Consumer(group) = membership
                    {
                        consumer::on_timer(group, cx, timer);
                        membership.settle(cx);
                    }
                }
                Timer::RetentionCheck { partition } => {
                    if let Ok(shard) = self.shards.active_mut(partition) {
                        offsets::check_retention(cx, shard);
                    }
                }
            }
        }
    }

    fn finish_write(&mut self, cx: &mut Context, id: WriteId, outcome: Result<(), ErrorCode>) {
        let Some((key, sequel)) = cx.writes.finish(id) else { return };
        if let (Ok(()), Ok(shard)) = (outcome, self.shards.active_mut(key.partition)) {
            shard.unwritten_ids.clear();
        }
        match sequel {
            Sequel::Nothing => {}
            Sequel::GroupCreated => {
                if let (Err(error), Ok(shard)) = (outcome, self.shards.active_mut(key.partition)) {
                    shard.undo_creation(cx, &key.id, error);
                }
            }
            Sequel::GroupDeleted(slot) => {
                self.deletions.finish_write(cx, &mut self.shards, &key, slot, outcome);
                for join in std::mem::take(&mut self.held_joins) {
                    self.handle(cx, join);
                }
            }
            Sequel::Classic(write) => {
                let group = self.shards.membership_mut(&key).and_then(Membership::classic_mut);
                write.finish(cx, group, outcome);
            }
            Sequel::Consumer(write) => {
                consumer::finish_write(write, cx, self.shards.membership_mut(&key), outcome)
            }
            Sequel::Commit(commit) => commit.finish(cx, &mut self.shards, &key, outcome),
            Sequel::OffsetsDeleted(delete) => delete.finish(cx, &mut self.shards, &key, outcome),
        }
        self.stable_fetches.answer_ready(cx, &self.shards);
    }

    fn resign(&mut self, cx: &mut Context, partition: i32) {
        self.shards.unload(cx, partition);
        let unfinished: Vec<_> = cx.writes.of_partition(partition).collect();
        for id in unfinished {
            self.finish_write(cx, id, Err(ErrorCode::NOT_COORDINATOR));
        }
    }
}

// Rare is whatever the page's first example does without.
groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    fn handle_rare(broker: &mut Broker, cx: &mut Context, input: Input) { broker.handle_rare(cx, input) }
    fn rare_request(broker: &mut Broker, cx: &mut Context, caller: Caller, body: Request, client: Client, entropy: u128) {
        broker.rare_request(cx, caller, body, client, entropy)
    }
}

/// The tombstone would wipe out a member that got in now. Kafka starts a new group behind it.
fn joins_dying_group(cx: &Context, request: &Request) -> bool {
    let group_id = match request {
        Request::JoinGroup(join) => &join.group_id,
        Request::ConsumerGroupHeartbeat(join) if join.member_epoch == 0 => &join.group_id,
        _ => return false,
    };
    cx.writes.of_group(group_id).any(|it| matches!(it, Sequel::GroupDeleted(_)))
}
