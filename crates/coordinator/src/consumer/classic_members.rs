//! Classic members inside a KIP-848 group. Each takes its epoch for a generation, and rebalances
//! alone: there is no barrier and no leader.

use groupscope_events::{Millis, Removal, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::consumer::{PROTOCOL_TYPE, Subscription};
use groupscope_wire::messages::{
    HeartbeatRequest, HeartbeatResponse, JoinGroupRequest, JoinGroupResponse, LeaveGroupResponse,
    LeavingMember, SyncGroupRequest, SyncGroupResponse,
};

use super::ConsumerGroup;
use super::admission::Admission;
use super::group::Deadline;
use super::holdings::Holdings;
use super::member::{ClassicTerms, Member, Profile, Stage};
use super::migration::Downgrade;
use crate::classic::{Client, MEMBER_ID_REQUIRED_SINCE, outcome_of};
use crate::context::{Caller, Context};

pub(super) fn classic_join(
    cx: &mut Context,
    group: &mut ConsumerGroup,
    caller: Caller,
    request: JoinGroupRequest,
    client: Client,
    entropy: u128,
) -> Result<(), ErrorCode> {
    let (id, instance_id) = (&request.member_id, request.group_instance_id.as_deref());
    if !cx.config.consumer.migration.lets_classic_members_in() {
        return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    }
    group.check_room(cx, id, instance_id)?;
    group.check_protocols(&request)?;
    let member_id = group.id_or_new(id, entropy);
    if id.is_empty() && instance_id.is_none() && caller.version >= MEMBER_ID_REQUIRED_SINCE {
        // The id is not remembered: any id at all lets a dynamic member in.
        let error_code = ErrorCode::MEMBER_ID_REQUIRED;
        cx.reply(caller, JoinGroupResponse { error_code, member_id, ..Default::default() }.into());
        return Ok(());
    }
    if !id.is_empty() && instance_id.is_some() {
        group.identify(id, instance_id)?;
    }
    let holder = instance_id.and_then(|it| group.members.id_of_instance(it));
    let replaces = holder.filter(|_| id.is_empty()).map(str::to_owned);
    let is_known_static = holder.is_some();
    let mut admission = Admission { member_id: member_id.clone(), replaces, profile: None };
    let before = group.profile_before(&admission).cloned().unwrap_or_default();
    let may_end_migration = is_known_static && before.classic.is_none();
    let (profile, owned) = read_join(cx, before, request, client, caller.version)?;
    let protocol_name = profile.protocols().first().map(|(name, _)| name.clone());
    let sync_timeout_ms = profile.rebalance_timeout_ms;
    group.admit_profile(cx, &mut admission, profile)?;

    let (change, owned) = (group.take_in(cx, admission), owned.by_id());
    if may_end_migration && group.may_downgrade(cx) {
        let is_stale = change.trigger.is_some() || group.members.target_epoch() < group.epoch;
        if !is_stale {
            group.reconcile(cx, &member_id, false, Some(&owned));
        }
        let trigger = is_stale.then_some(Trigger::StaticMemberReplaced);
        group.downgrade = Some(Downgrade { member_id: member_id.clone(), trigger });
    } else {
        group.advance(cx, &member_id, &change, Some(&owned));
        cx.timers.cancel(group.slot(&member_id, Deadline::Join));
        group.renew_classic_session(cx, &member_id);
        group.start(cx, &member_id, Deadline::Sync, sync_timeout_ms);
    }
    let reply = JoinGroupResponse {
        generation_id: group.identify(&member_id, None)?.position.epoch,
        protocol_type: Some(PROTOCOL_TYPE.to_owned()),
        protocol_name,
        member_id,
        ..Default::default()
    };
    group.answer(caller, reply.into());
    Ok(())
}

/// Only the first protocol's subscription counts. Returns the new profile, and what the member holds.
fn read_join(
    cx: &Context,
    before: Profile,
    request: JoinGroupRequest,
    client: Client,
    version: i16,
) -> Result<(Profile, Holdings), ErrorCode> {
    let subscription =
        request.protocols.first().and_then(|it| Subscription::decode(&it.metadata).ok());
    let subscription = subscription.ok_or(ErrorCode::INCONSISTENT_GROUP_PROTOCOL)?.body;
    let terms = ClassicTerms {
        session_timeout_ms: Millis::try_from(request.session_timeout_ms).unwrap_or(0),
        protocols: request.protocols.into_iter().map(|it| (it.name, it.metadata)).collect(),
    };
    let mut profile = Profile {
        instance_id: request.group_instance_id.or(before.instance_id),
        rack: subscription.rack_id.filter(|rack| !rack.is_empty()).or(before.rack),
        client_id: client.id,
        client_host: client.host,
        pattern: None,
        classic: Some(terms),
        ..before
    };
    profile.set_topics(&subscription.topics);
    profile.set_rebalance_timeout(match version {
        0 => request.session_timeout_ms,
        _ => request.rebalance_timeout_ms,
    });
    let mut owned = Holdings::default();
    for topic in &subscription.owned_partitions {
        owned.insert_named(cx.cluster, &topic.topic, &topic.partitions);
    }
    Ok((profile, owned))
}

pub(super) fn classic_sync(
    cx: &mut Context,
    group: &mut ConsumerGroup,
    caller: Caller,
    request: SyncGroupRequest,
) -> Result<(), ErrorCode> {
    let (id, instance_id) = (&request.member_id, request.group_instance_id.as_deref());
    let member = group.classic_sender(id, instance_id, request.generation_id)?;
    let Some((protocol, subscription)) = member.profile.protocols().first() else {
        return Err(ErrorCode::UNKNOWN_MEMBER_ID);
    };
    if request.protocol_type.as_ref().is_some_and(|it| it != PROTOCOL_TYPE)
        || request.protocol_name.as_ref().is_some_and(|it| it != protocol)
    {
        return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    }
    let position = &member.position;
    if position.epoch < group.members.target_epoch() && position.stage != Stage::Revoking {
        return Err(group.ask_to_rejoin(cx, id));
    }
    let assignment = position.assigned.embedded(Some(cx.cluster), subscription);
    cx.timers.cancel(group.slot(id, Deadline::Sync));
    group.renew_classic_session(cx, id);
    let SyncGroupRequest { protocol_type, protocol_name, .. } = request;
    let reply =
        SyncGroupResponse { protocol_type, protocol_name, assignment, ..Default::default() };
    group.answer(caller, reply.into());
    Ok(())
}

/// As in Kafka, it computes no target: a classic member hears of a change only once that is done.
pub(super) fn classic_heartbeat(
    cx: &mut Context,
    group: &mut ConsumerGroup,
    caller: Caller,
    request: &HeartbeatRequest,
) -> Result<(), ErrorCode> {
    let (id, instance_id) = (&request.member_id, request.group_instance_id.as_deref());
    let member = group.classic_sender(id, instance_id, request.generation_id)?;
    let has_a_step_to_take = match member.position.stage {
        _ if member.position.epoch < group.members.target_epoch() => true,
        Stage::Settled => false,
        Stage::Revoking => true,
        Stage::Waiting => group.is_target_free(member),
    };
    group.renew_classic_session(cx, id);
    let error_code = if has_a_step_to_take { group.ask_to_rejoin(cx, id) } else { ErrorCode::NONE };
    group.answer(caller, HeartbeatResponse { error_code, ..Default::default() }.into());
    Ok(())
}

/// LeaveGroup removes members of either protocol, which is how tools remove them.
pub(super) fn classic_leave(
    cx: &mut Context,
    group: &mut ConsumerGroup,
    caller: Caller,
    leavers: Vec<LeavingMember>,
) {
    let (mut reply, mut ids) = (LeaveGroupResponse::default(), Vec::new());
    for leaver in leavers {
        let instance_id = leaver.group_instance_id.as_deref();
        let holder = instance_id.and_then(|it| group.members.id_of_instance(it));
        let id = holder.filter(|_| leaver.member_id.is_empty()).unwrap_or(&leaver.member_id);
        let outcome = group.identify(id, instance_id).map(|_| ids.push(id.to_owned()));
        reply.members.push(outcome_of(leaver, outcome.err().map_or(ErrorCode::NONE, |it| it.code)));
    }
    if ids.is_empty() {
        return cx.reply(caller, reply.into());
    }
    group.remove(cx, &ids, Removal::Left);
    group.answer(caller, reply.into());
}

impl ConsumerGroup {
    /// The classic members must share an assignor, so that the group can turn classic again.
    fn check_protocols(&self, request: &JoinGroupRequest) -> Result<(), ErrorCode> {
        let is_shared = |name| self.members.protocols.of(name) == self.members.classic_count();
        let fits = request.protocol_type == PROTOCOL_TYPE
            && request.protocols.iter().any(|protocol| is_shared(&protocol.name));
        fits.then_some(()).ok_or(ErrorCode::INCONSISTENT_GROUP_PROTOCOL)
    }

    fn classic_sender(
        &self,
        id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<&Member, ErrorCode> {
        let member = self.identify(id, instance_id)?;
        match member.profile.classic {
            None => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            Some(_) if member.position.epoch != generation => Err(ErrorCode::ILLEGAL_GENERATION),
            Some(_) => Ok(member),
        }
    }

    fn is_target_free(&self, member: &Member) -> bool {
        let mut is_free = true;
        member.target.for_each(&mut |topic, partition, _| {
            is_free &= member.position.assigned.contains(&topic.id, partition)
                || !self.members.is_held(topic.id, partition);
        });
        is_free
    }

    /// The deadline runs from the first time that the member is told.
    fn ask_to_rejoin(&mut self, cx: &mut Context, id: &str) -> ErrorCode {
        if !cx.timers.is_running(self.slot(id, Deadline::Join))
            && let Some(member) = self.members.get(id)
        {
            self.start(cx, id, Deadline::Join, member.profile.rebalance_timeout_ms);
        }
        ErrorCode::REBALANCE_IN_PROGRESS
    }

    pub(super) fn renew_classic_session(&mut self, cx: &mut Context, id: &str) {
        if let Some(terms) = self.members.get(id).and_then(|it| it.profile.classic.as_ref()) {
            self.start(cx, id, Deadline::Session, terms.session_timeout_ms);
        }
    }
}
