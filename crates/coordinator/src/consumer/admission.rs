//! Whether a request may go ahead, and as which member. Nothing here changes the group.

use groupscope_wire::messages::{ConsumerGroupHeartbeatRequest, TopicIdPartitions};
use groupscope_wire::{ErrorCode, Uuid};

use super::member::{AWAY, JOINING, Member, Position, Profile, UNCHANGED};
use super::members::member_size_bytes;
use super::{ConsumerGroup, Refused};
use crate::classic::Client;
use crate::context::Context;
use crate::limits::MAX_GROUP_BYTES;

/// A request that has passed every check.
pub(super) struct Admission {
    pub(super) member_id: String,
    /// The static member whose place it takes.
    pub(super) replaces: Option<String>,
    /// None if the member has said nothing new about itself.
    pub(super) profile: Option<Profile>,
}

impl ConsumerGroup {
    pub(super) fn admit_heartbeat(
        &self,
        cx: &Context,
        request: &ConsumerGroupHeartbeatRequest,
        client: &Client,
        entropy: u128,
    ) -> Result<Admission, Refused> {
        let instance_id = request.instance_id.as_deref();
        self.check_room(cx, &request.member_id, instance_id)?;
        let member_id = self.id_or_new(&request.member_id, entropy);
        let mut replaces = None;
        if request.member_epoch == JOINING {
            replaces = self.released_holder(&member_id, instance_id)?;
        } else {
            let position = &self.identify(&member_id, instance_id)?.position;
            check_epoch(position, request.member_epoch, request.topic_partitions.as_deref())?;
        }
        let mut admission = Admission { member_id, replaces, profile: None };
        let before = self.profile_before(&admission);
        if before.is_none_or(|before| may_change(before, request, client)) {
            let profile = updated(before.cloned().unwrap_or_default(), request, client);
            self.admit_profile(cx, &mut admission, profile)?;
        }
        Ok(admission)
    }

    pub(super) fn profile_before(&self, admission: &Admission) -> Option<&Profile> {
        let id = admission.replaces.as_ref().unwrap_or(&admission.member_id);
        self.members.get(id).map(|member| &member.profile)
    }

    pub(super) fn admit_profile(
        &self,
        cx: &Context,
        admission: &mut Admission,
        profile: Profile,
    ) -> Result<(), Refused> {
        let (id, before) = (&admission.member_id, self.profile_before(admission));
        if before == Some(&profile) {
            return Ok(());
        }
        if let Some(pattern) = &profile.pattern {
            self.check_pattern(pattern)?;
        }
        if (id.len() + profile.size_bytes()) as u64 > cx.config.max_batch_bytes {
            return Err(ErrorCode::UNKNOWN_SERVER_ERROR.into());
        }
        let growth = member_size_bytes(id, &profile)
            .saturating_sub(before.map_or(0, |before| member_size_bytes(id, before)));
        if growth > MAX_GROUP_BYTES.saturating_sub(self.members.size_bytes()) {
            let message = "The members of this group are too many or too large.".to_owned();
            return Err(Refused::new(ErrorCode::GROUP_MAX_SIZE_REACHED, message));
        }
        admission.profile = Some(profile);
        Ok(())
    }

    pub(super) fn check_room(
        &self,
        cx: &Context,
        member_id: &str,
        instance_id: Option<&str>,
    ) -> Result<(), Refused> {
        let max_size = cx.config.consumer.max_size;
        if (self.members.len() as u64) < max_size
            || self.members.get(member_id).is_some()
            || instance_id.is_some_and(|it| self.members.id_of_instance(it).is_some())
        {
            return Ok(());
        }
        let message = format!("The group is full: group.consumer.max.size is {max_size}.");
        Err(Refused::new(ErrorCode::GROUP_MAX_SIZE_REACHED, message))
    }

    /// The member that a request claims to come from.
    pub(super) fn identify(&self, id: &str, instance: Option<&str>) -> Result<&Member, Refused> {
        let unknown = |message| Refused::new(ErrorCode::UNKNOWN_MEMBER_ID, message);
        if let Some(instance) = instance {
            let holder = self.members.id_of_instance(instance);
            let holder =
                holder.ok_or_else(|| unknown(format!("Nobody has the instance id {instance}.")))?;
            if holder != id {
                let message =
                    format!("The instance id {instance} has passed from {id} to {holder}.");
                return Err(Refused::new(ErrorCode::FENCED_INSTANCE_ID, message));
            }
        }
        let group = &self.key.id;
        let missing = || unknown(format!("Group {group} has no member {id}."));
        self.members.get(id).ok_or_else(missing)
    }

    /// A new id has Kafka's form, and is unique even if the caller repeats its entropy.
    pub(super) fn id_or_new(&self, claimed_id: &str, mut entropy: u128) -> String {
        let mut id = claimed_id.to_owned();
        while id.is_empty() {
            id = Uuid(entropy.to_be_bytes()).to_string();
            if id.starts_with('-') || self.members.get(&id).is_some() {
                id.clear();
                entropy = entropy.wrapping_add(1 << 122 | 1);
            }
        }
        id
    }

    /// A classic member cannot say that it is away, so its instance id is anyone's to take.
    fn released_holder(&self, id: &str, instance: Option<&str>) -> Result<Option<String>, Refused> {
        let Some(instance) = instance else { return Ok(None) };
        let Some(holder) = self.members.id_of_instance(instance) else { return Ok(None) };
        let is_present = |it: &Member| it.profile.classic.is_none() && it.position.epoch != AWAY;
        if self.members.get(holder).is_some_and(is_present) {
            let message =
                format!("{holder} has not left, so {id} cannot take the instance id {instance}.");
            return Err(Refused::new(ErrorCode::UNRELEASED_INSTANCE_ID, message));
        }
        Ok(Some(holder.to_owned()))
    }
}

/// A member that missed one reply may carry on, if it shows that it holds nothing of anyone else's.
fn check_epoch(
    position: &Position,
    sent: i32,
    owned: Option<&[TopicIdPartitions]>,
) -> Result<(), Refused> {
    let known = position.epoch;
    let missed_a_reply = || {
        sent < known
            && sent == position.previous_epoch
            && owned.is_some_and(|owned| position.assigned.covers(owned))
    };
    if sent == known || missed_a_reply() {
        return Ok(());
    }
    let message = format!("The member sent epoch {sent}, and is at epoch {known} here.");
    Err(Refused::new(ErrorCode::FENCED_MEMBER_EPOCH, message))
}

/// False for the usual heartbeat, which then costs no copy of the member.
fn may_change(before: &Profile, request: &ConsumerGroupHeartbeatRequest, client: &Client) -> bool {
    let restates = |sent: &Option<String>, known| sent.is_some() && sent != known;
    restates(&request.instance_id, &before.instance_id)
        || restates(&request.rack_id, &before.rack)
        || restates(&request.server_assignor, &before.assignor)
        || request.rebalance_timeout_ms != UNCHANGED
        || request.subscribed_topic_names.is_some()
        || request.subscribed_topic_regex.is_some()
        || before.classic.is_some()
        || (&before.client_id, &before.client_host) != (&client.id, &client.host)
}

fn updated(before: Profile, request: &ConsumerGroupHeartbeatRequest, client: &Client) -> Profile {
    let mut profile = Profile {
        instance_id: request.instance_id.clone().or(before.instance_id),
        rack: request.rack_id.clone().or(before.rack),
        client_id: client.id.clone(),
        client_host: client.host.clone(),
        pattern: request.subscribed_topic_regex.clone().or(before.pattern),
        assignor: request.server_assignor.clone().or(before.assignor),
        classic: None,
        ..before
    };
    profile.pattern.take_if(|pattern| pattern.is_empty());
    profile.set_rebalance_timeout(request.rebalance_timeout_ms);
    if let Some(topics) = &request.subscribed_topic_names {
        profile.set_topics(topics);
    }
    profile
}
