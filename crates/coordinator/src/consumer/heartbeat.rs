//! ConsumerGroupHeartbeat, with which a member joins, stays and leaves.

use groupscope_events::Removal;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse, HeartbeatAssignment,
};

use super::group::Deadline;
use super::holdings::Holdings;
use super::member::{AWAY, JOINING, LEAVING, Position, UNCHANGED};
use super::{ConsumerGroup, Refused};
use crate::BrokerConfig;
use crate::classic::Client;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::{GroupKey, Shards};

const OWN_IDS_SINCE: i16 = 1;

struct Heartbeat<'a> {
    caller: Caller,
    request: &'a ConsumerGroupHeartbeatRequest,
    client: Client,
    entropy: u128,
}

pub(crate) fn heartbeat(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    request: &ConsumerGroupHeartbeatRequest,
    client: Client,
    entropy: u128,
) {
    if let Err(refused) = route(cx, shards, &Heartbeat { caller, request, client, entropy }) {
        let reply = ConsumerGroupHeartbeatResponse {
            error_code: refused.code,
            error_message: refused.message,
            ..Default::default()
        };
        cx.reply(caller, reply.into());
    }
}

fn route(cx: &mut Context, shards: &mut Shards, heartbeat: &Heartbeat) -> Result<(), Refused> {
    let request = heartbeat.request;
    cx.config.consumer.check_enabled()?;
    shards.check_running()?;
    check_form(request, heartbeat.caller.version)
        .map_err(|message| Refused::new(ErrorCode::INVALID_REQUEST, message.to_owned()))?;
    check_assignor(cx.config, request.server_assignor.as_deref())?;
    let id = &request.group_id;
    let shard = shards.active_mut(cx.cluster.offsets_partition(id))?;
    let found = shard.groups.get_mut(id).map(|group| &mut group.membership);
    if request.member_epoch == JOINING && !matches!(found, Some(Membership::Consumer(_))) {
        let key = GroupKey { partition: shard.partition, id: id.clone() };
        let group = ConsumerGroup::succeeding(cx, key, found.and_then(Membership::classic_mut))?;
        // A join that is refused neither makes a group nor converts one.
        group.admit_heartbeat(cx, request, &heartbeat.client, heartbeat.entropy)?;
        shard.get_or_create(cx, id).membership.turn_consumer(cx, group);
    }
    let Some(membership) = shard.groups.get_mut(id).map(|group| &mut group.membership) else {
        return Err(Refused::no_group(id));
    };
    let Membership::Consumer(group) = membership else { return Err(Refused::classic_group(id)) };
    let reply = match request.member_epoch {
        LEAVING | AWAY => group.leave(cx, request)?,
        _ => group.stay(cx, heartbeat)?,
    };
    group.answer(heartbeat.caller, reply.into());
    membership.settle(cx);
    Ok(())
}

fn check_form(request: &ConsumerGroupHeartbeatRequest, version: i16) -> Result<(), &'static str> {
    let is_blank = |text: &str| text.bytes().all(|byte| byte <= b' ');
    let epoch = request.member_epoch;
    let needs_id = version >= OWN_IDS_SINCE || epoch > JOINING || epoch == LEAVING;
    let subscribes =
        request.subscribed_topic_names.is_some() || request.subscribed_topic_regex.is_some();
    Err(match epoch {
        _ if needs_id && is_blank(&request.member_id) => "member_id is blank.",
        _ if is_blank(&request.group_id) => "group_id is blank.",
        _ if request.instance_id.as_deref().is_some_and(is_blank) => "instance_id is blank.",
        _ if request.rack_id.as_deref().is_some_and(is_blank) => "rack_id is blank.",
        JOINING if request.rebalance_timeout_ms == UNCHANGED => {
            "A join needs rebalance_timeout_ms."
        }
        JOINING if !request.topic_partitions.as_ref().is_some_and(Vec::is_empty) => {
            "A join needs an empty list as topic_partitions."
        }
        JOINING if !subscribes => "A join needs topic names or a pattern.",
        AWAY if request.instance_id.is_none() => "Epoch -2 needs an instance_id.",
        ..AWAY => "No epoch is below -2.",
        _ => return Ok(()),
    })
}

fn check_assignor(config: &BrokerConfig, wish: Option<&str>) -> Result<(), Refused> {
    let offered = &config.consumer.assignors;
    let Some(wish) = wish.filter(|wish| offered.iter().all(|it| it.name() != *wish)) else {
        return Ok(());
    };
    let names = offered.iter().map(|it| it.name()).collect::<Vec<_>>().join(" and ");
    let message = format!("This broker has no assignor {wish}, only {names}.");
    Err(Refused::new(ErrorCode::UNSUPPORTED_ASSIGNOR, message))
}

impl ConsumerGroup {
    fn stay(
        &mut self,
        cx: &mut Context,
        heartbeat: &Heartbeat,
    ) -> Result<ConsumerGroupHeartbeatResponse, Refused> {
        let request = heartbeat.request;
        let admission = self.admit_heartbeat(cx, request, &heartbeat.client, heartbeat.entropy)?;
        let id = admission.member_id.clone();
        let change = self.take_in(cx, admission);
        let is_reassigned = self.advance(cx, &id, &change, request.topic_partitions.as_deref());
        self.start(cx, &id, Deadline::Session, cx.config.consumer.session_ms);

        // A member that has lost a reply says everything again, and is told everything again.
        let is_full = request.rebalance_timeout_ms != UNCHANGED
            && request.topic_partitions.is_some()
            && (request.subscribed_topic_names.is_some()
                || request.subscribed_topic_regex.is_some());
        let position = &self.identify(&id, None)?.position;
        let assignment = (is_full || is_reassigned).then(|| HeartbeatAssignment {
            topic_partitions: position.assigned.by_id(),
            ..Default::default()
        });
        Ok(ConsumerGroupHeartbeatResponse {
            member_epoch: position.epoch,
            member_id: Some(id),
            heartbeat_interval_ms: cx.config.consumer.heartbeat_ms as i32,
            assignment,
            ..Default::default()
        })
    }

    fn leave(
        &mut self,
        cx: &mut Context,
        request: &ConsumerGroupHeartbeatRequest,
    ) -> Result<ConsumerGroupHeartbeatResponse, Refused> {
        let id = &request.member_id;
        let position = &self.identify(id, request.instance_id.as_deref())?.position;
        if request.member_epoch == AWAY {
            // Its session runs on. Whoever takes its place may commit these partitions at any epoch.
            let position = Position {
                epoch: AWAY,
                assigned: position.assigned.clone().at_epoch(0),
                revoking: Holdings::default(),
                ..*position
            };
            self.move_to(cx, id, &position);
        } else {
            self.remove(cx, std::slice::from_ref(id), Removal::Left);
        }
        Ok(ConsumerGroupHeartbeatResponse {
            member_id: Some(id.clone()),
            member_epoch: request.member_epoch,
            ..Default::default()
        })
    }
}
