//! JoinGroup: who gets in, and whether that calls for a rebalance.

use groupscope_events::{GroupEvent, GroupState, Millis, Removal, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{JoinGroupMember, JoinGroupRequest, JoinGroupResponse};

use super::member::{Client, Member, Terms, member_size_bytes};
use super::{ClassicGroup, ClassicTimer};
use crate::consumer;
use crate::context::{Caller, Context};
use crate::limits::MAX_GROUP_BYTES;
use crate::membership::Membership;
use crate::shard::Shards;
use crate::writes::Sequel;

pub(crate) const MEMBER_ID_REQUIRED_SINCE: i16 = 4;
/// How long a new member's first JoinGroup may stay parked. Kafka has no setting for it.
const FIRST_JOIN_TIMEOUT_MS: Millis = 5 * 60 * 1000;
/// The longest string that the protocol can carry.
const MAX_MEMBER_ID_BYTES: usize = i16::MAX as usize;

/// A JoinGroup that has reached its group.
pub(super) struct Join {
    pub(super) caller: Caller,
    pub(super) member_id: String,
    pub(super) instance_id: Option<String>,
    pub(super) terms: Terms,
    pub(super) reason: Option<String>,
    protocol_type: String,
    client: Client,
}

pub(crate) fn join(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    request: JoinGroupRequest,
    client: Client,
    entropy: u128,
) {
    if let Err(error) = shards.check_running().and_then(|()| check_request(cx, &request)) {
        return refuse_join(cx, caller, error, &request.member_id);
    }
    let shard = match shards.active_mut(cx.cluster.offsets_partition(&request.group_id)) {
        Ok(shard) => shard,
        Err(error) => return refuse_join(cx, caller, error, ""),
    };
    let mut found = shard.groups.get_mut(&request.group_id).map(|group| &mut group.membership);
    if let Some(membership) = &mut found
        && let Membership::Consumer(group) = membership
        && !group.is_empty()
    {
        return match consumer::classic_join(cx, group, caller, request, client, entropy) {
            Ok(()) => membership.settle(cx),
            Err(error) => refuse_join(cx, caller, error, ""),
        };
    }
    // An empty KIP-848 group makes way for a new classic one.
    let is_new_group = found.and_then(Membership::classic_mut).is_none();
    if is_new_group && !request.member_id.is_empty() {
        return refuse_join(cx, caller, ErrorCode::UNKNOWN_MEMBER_ID, &request.member_id);
    }
    let membership = &mut shard.get_or_create(cx, &request.group_id).membership;
    match membership {
        Membership::Classic(group) if is_new_group => group.store(cx, Sequel::GroupCreated),
        Membership::Classic(_) => {}
        Membership::Consumer(group) => {
            *membership = Membership::Classic(consumer::make_way(group, cx))
        }
    }
    let Membership::Classic(group) = membership else { return };
    group.join(cx, Join::new(caller, request, client), entropy);
    if std::mem::take(&mut cx.vote_failed) {
        group.members.mark_answered(caller);
        refuse_join(cx, caller, ErrorCode::UNKNOWN_SERVER_ERROR, "");
    }
}

pub(super) fn refuse_join(cx: &mut Context, caller: Caller, error_code: ErrorCode, id: &str) {
    let reply = JoinGroupResponse { error_code, member_id: id.to_owned(), ..Default::default() };
    cx.reply(caller, reply.into());
}

fn check_request(cx: &Context, request: &JoinGroupRequest) -> Result<(), ErrorCode> {
    if request.group_id.is_empty() {
        return Err(ErrorCode::INVALID_GROUP_ID);
    }
    let allowed_ms = cx.config.min_session_ms..=cx.config.max_session_ms;
    if !Millis::try_from(request.session_timeout_ms).is_ok_and(|ms| allowed_ms.contains(&ms)) {
        return Err(ErrorCode::INVALID_SESSION_TIMEOUT);
    }
    Ok(())
}

impl Join {
    fn new(caller: Caller, request: JoinGroupRequest, client: Client) -> Self {
        let rebalance_timeout_ms = match caller.version {
            0 => request.session_timeout_ms,
            _ => request.rebalance_timeout_ms,
        };
        let terms = Terms {
            session_timeout_ms: request.session_timeout_ms.try_into().unwrap_or(0),
            rebalance_timeout_ms: rebalance_timeout_ms.try_into().unwrap_or(0),
            protocols: request.protocols.into_iter().map(|p| (p.name, p.metadata)).collect(),
        };
        Self {
            caller,
            member_id: request.member_id,
            instance_id: request.group_instance_id,
            terms,
            reason: request.reason,
            protocol_type: request.protocol_type,
            client,
        }
    }
}

impl ClassicGroup {
    fn join(&mut self, cx: &mut Context, join: Join, entropy: u128) {
        if !self.has_room_for(cx, &join.member_id) {
            self.drop_pending_id(cx, &join.member_id);
            self.remove_member(cx, &join.member_id, Removal::GroupFull);
            refuse_join(cx, join.caller, ErrorCode::GROUP_MAX_SIZE_REACHED, "");
        } else if self.would_outgrow_a_frame(&join) {
            refuse_join(cx, join.caller, ErrorCode::GROUP_MAX_SIZE_REACHED, "");
        } else if !self.shares_a_protocol_with(&join) {
            refuse_join(cx, join.caller, ErrorCode::INCONSISTENT_GROUP_PROTOCOL, &join.member_id);
        } else if join.member_id.is_empty() {
            self.join_without_id(cx, join, entropy);
        } else if !self.pending_ids.contains_key(&join.member_id) {
            self.rejoin(cx, join);
        } else if join.instance_id.is_some() {
            // Only dynamic members are given pending ids, and Kafka has no code for this mix.
            refuse_join(cx, join.caller, ErrorCode::UNKNOWN_SERVER_ERROR, "");
        } else {
            self.add_member(cx, join);
        }
    }

    fn has_room_for(&self, cx: &Context, member_id: &str) -> bool {
        let member = self.members.get(member_id);
        let (is_counted, count) = match self.state {
            GroupState::PreparingRebalance => {
                (member.and_then(Member::parked_join).is_some(), self.members.parked_join_count())
            }
            _ => (member.is_some(), self.members.len()),
        };
        is_counted || (count as u64) < cx.config.max_group_size
    }

    fn would_outgrow_a_frame(&self, join: &Join) -> bool {
        let instance_id = join.instance_id.as_deref();
        let holder = instance_id.and_then(|instance_id| self.members.id_of_instance(instance_id));
        let before = self.members.get(holder.unwrap_or(&join.member_id));
        let growth = member_size_bytes(instance_id, &join.client, &join.terms)
            .saturating_sub(before.map_or(0, Member::size_bytes));
        growth > MAX_GROUP_BYTES.saturating_sub(self.members.size_bytes())
    }

    fn shares_a_protocol_with(&self, join: &Join) -> bool {
        let type_fits = match self.state {
            GroupState::Empty => !join.protocol_type.is_empty(),
            _ => self.protocol_type.as_ref() == Some(&join.protocol_type),
        };
        type_fits && self.members.first_shared(&join.terms).is_some()
    }

    fn join_without_id(&mut self, cx: &mut Context, mut join: Join, entropy: u128) {
        let instance_id = join.instance_id.as_deref();
        join.member_id = self.mint_id(instance_id.unwrap_or(&join.client.id), entropy);
        if join.member_id.len() > MAX_MEMBER_ID_BYTES {
            return refuse_join(cx, join.caller, ErrorCode::UNKNOWN_SERVER_ERROR, "");
        }
        match instance_id.map(|instance_id| self.members.id_of_instance(instance_id)) {
            Some(Some(old_id)) => self.replace_static_member(cx, old_id.to_owned(), join),
            None if join.caller.version >= MEMBER_ID_REQUIRED_SINCE => self.issue_id(cx, join),
            _ => self.add_member(cx, join),
        }
    }

    /// Ids stay unique even if the caller repeats its entropy.
    fn mint_id(&self, prefix: &str, mut entropy: u128) -> String {
        loop {
            let id = format!("{prefix}-{}", uuid_v4(entropy));
            if self.members.get(&id).is_none() && !self.pending_ids.contains_key(&id) {
                return id;
            }
            entropy = entropy.wrapping_add(1);
        }
    }

    fn issue_id(&mut self, cx: &mut Context, join: Join) {
        let member_id = join.member_id;
        let timer = self.timer(ClassicTimer::PendingId { member_id: member_id.clone() });
        let due_ms = cx.after_ms(join.terms.session_timeout_ms);
        cx.timers.set(self.pending_ids.entry(member_id.clone()).or_default(), due_ms, timer);
        refuse_join(cx, join.caller, ErrorCode::MEMBER_ID_REQUIRED, &member_id);
        cx.emit(&self.key, GroupEvent::MemberIdIssued { member_id });
    }

    fn add_member(&mut self, cx: &mut Context, join: Join) {
        let Join { caller, member_id, instance_id, terms, reason, protocol_type, client } = join;
        if let Some(mut timer) = self.pending_ids.remove(&member_id) {
            cx.timers.cancel(&mut timer);
        }
        self.protocol_type = Some(protocol_type);
        self.leader.get_or_insert_with(|| member_id.clone());
        self.has_newcomer |= self.initial_delay.is_some();
        let mut member = Member::new(instance_id.clone(), client, terms);
        member.is_new = true;
        self.members.insert(&member_id, member);
        self.expire_member_in(cx, &member_id, FIRST_JOIN_TIMEOUT_MS);
        cx.emit(&self.key, GroupEvent::MemberAdded { member_id: member_id.clone(), instance_id });
        self.park_join(cx, &member_id, caller);
        self.rebalance(cx, Trigger::MemberAdded, Some(member_id), reason);
    }

    fn rejoin(&mut self, cx: &mut Context, join: Join) {
        let Join { caller, member_id, instance_id, terms, reason, .. } = join;
        let is_changed = match self.members.identify(&member_id, instance_id.as_deref()) {
            Ok(member) => member.terms().protocols != terms.protocols,
            Err(error) => return refuse_join(cx, caller, error, &member_id),
        };
        let is_stable_leader = self.state == GroupState::Stable && self.is_leader(&member_id);
        if self.state != GroupState::PreparingRebalance && !is_changed && !is_stable_leader {
            return cx.reply(caller, self.join_reply(&member_id).into());
        }
        self.members.replace_terms(&member_id, terms);
        self.park_join(cx, &member_id, caller);
        // Kafka's log blames the leader's rejoin first, but a change is the more telling cause.
        let trigger = if is_changed { Trigger::ProtocolsChanged } else { Trigger::LeaderRejoined };
        self.rebalance(cx, trigger, Some(member_id), reason);
    }

    pub(super) fn park_join(&mut self, cx: &mut Context, member_id: &str, caller: Caller) {
        // Kafka leaves a superseded request unanswered, but every token is owed a reply.
        if let Some(superseded) = self.members.replace_parked_join(member_id, Some(caller)) {
            refuse_join(cx, superseded, ErrorCode::REBALANCE_IN_PROGRESS, member_id);
        }
        cx.emit(&self.key, GroupEvent::JoinParked { member_id: member_id.to_owned() });
    }

    /// The reply that puts a member in the current generation.
    pub(super) fn join_reply(&self, member_id: &str) -> JoinGroupResponse {
        let listed = self.members.iter().map(|(id, member)| JoinGroupMember {
            member_id: id.to_owned(),
            group_instance_id: member.instance_id.clone(),
            metadata: member.metadata(self.protocol.as_deref()).to_vec(),
            ..Default::default()
        });
        JoinGroupResponse {
            generation_id: self.generation,
            protocol_type: self.protocol_type.clone(),
            protocol_name: self.protocol.clone(),
            leader: self.leader.clone().unwrap_or_default(),
            member_id: member_id.to_owned(),
            members: if self.is_leader(member_id) { listed.collect() } else { Vec::new() },
            ..Default::default()
        }
    }
}

fn uuid_v4(entropy: u128) -> String {
    const FIXED_BITS: u128 = 0xf << 76 | 0b11 << 62;
    const VERSION_AND_VARIANT: u128 = 4 << 76 | 0b10 << 62;
    let mut text = format!("{:032x}", entropy & !FIXED_BITS | VERSION_AND_VARIANT);
    for dash in [20, 16, 12, 8] {
        text.insert(dash, '-');
    }
    text
}
