//! Every line that is understood, as data.
//!
//! A template may start anywhere in a line, at the start of a word. The leftmost one that fits wins,
//! and of those the first in the table. A hole runs to the next fixed words; `holes.rs` says what
//! each name means. After ` ; ` come the keys that a structured line must have. A refusal's code
//! comes from [`ERRORS`].

use groupscope_events::LeaveReason::{Closed, PollIntervalExceeded, Unsubscribed};
use groupscope_events::{RejoinReason, Removal, Trigger};

use crate::Fact::*;
use crate::Request::{Commit, ConsumerHeartbeat, Heartbeat, Join, Sync};
use crate::{Fact, Software};

/// Where a template is looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// In any line.
    Line(Software),
    /// In a line that adds to its writer's last entry, if that has the same fact.
    More(Software),
    /// In the `{cause}` of a broker's line.
    Cause,
    /// In a client's `{reason}`, in its own log or as the broker quotes it.
    Reason,
}

const BROKER: Scope = Scope::Line(Software::Broker);
const JAVA: Scope = Scope::Line(Software::Java);
const RDKAFKA: Scope = Scope::Line(Software::Librdkafka);
const KAFKAJS: Scope = Scope::Line(Software::KafkaJs);
const FRANZ: Scope = Scope::Line(Software::FranzGo);
const KAFKAGO: Scope = Scope::Line(Software::KafkaGo);
const PYTHON: Scope = Scope::Line(Software::KafkaPython);
const CAUSE: Scope = Scope::Cause;
const REASON: Scope = Scope::Reason;

const LEFT: Fact = Removed(Removal::Left);
const EXPIRED: Fact = Removed(Removal::SessionExpired);
const HEARD: Fact = Rejoining(RejoinReason::Error { code: 27 });
const FREED: Fact = Rejoining(RejoinReason::RevokedCooperatively);

const fn lost(why: Removal) -> Fact {
    Prompted(Trigger::MemberRemoved(why))
}

#[rustfmt::skip]
pub(crate) const PATTERNS: &[(Scope, Fact, &str)] = &[
    // Brokers, classic protocol.
    (BROKER, Preparing, "Preparing to rebalance group {group} in state {_} with old generation {generation} {_}(reason: {cause}"),
    (BROKER, Preparing, "Preparing to rebalance group {group} in state {_} with old generation {generation}"),
    (BROKER, Preparing, "Preparing to rebalance group {group} with old generation {generation}"),
    (BROKER, Preparing, "Preparing to restabilize group {group} with old generation {generation}"),
    (BROKER, Stabilized, "Stabilized group {group} generation {generation} {_}with {count} members"),
    (BROKER, Stabilized, "Stabilized group {group} generation {generation}"),
    (BROKER, Emptied, "Group {group} with generation {generation} is now empty"),
    (BROKER, AssignmentReceived, "Assignment received from leader for group {group} for generation {generation}"),
    (BROKER, AssignmentReceived, "Assignment received from leader {member} for group {group} for generation {generation}"),
    (BROKER, Added, "with unknown member id joins group {group} in {_} Created a new member id {member} for this member and add"),
    (BROKER, Added, "with unknown member id joins group {group} in {_} Created a new member id {member} and added"),
    (BROKER, IdIssued, "with unknown member id joins group {group} in {_} Created a new member id {member} and request"),
    (BROKER, Added, "Pending dynamic member with id {member} joins group {group} in "),
    (BROKER, Added, "Adding new static member {instance} to group {group} with member id {member}"),
    (BROKER, Added,
        "Static member with groupInstanceId={instance} and unknown member id joins group {group} in {_} Created a new member \
         id {member} for this"),
    (BROKER, Replaced,
        "Static member with groupInstanceId={instance} and unknown member id joins group {group} in {_} Replacing previously \
         mapped member {member} with this"),
    (BROKER, Replaced,
        "Static member {instance} of group {group} with unknown member id rejoins, assigning new member id {other}, while old \
         member id {member} will"),
    (BROKER, Replaced,
        "Static member {instance} with unknown member id rejoins, assigning new member id {other}, while old member {member} will"),
    (BROKER, Refused(Heartbeat),
        "Request memberId={member} for static member with groupInstanceId={instance} is fenced by {_} memberId={other} during \
         operation {request}"),
    (BROKER, Refused(Heartbeat),
        "given member.id {member} is identified as a known static member {instance},{_}not matching the expected member.id {other}"),
    (BROKER, EXPIRED, "Member {member} in group {group} has failed, removing it"),
    (BROKER, LEFT, "Member {member} in group {group} has left, removing it"),
    (BROKER, LEFT, "Member[group.instance.id {instance}, member.id {member}] in group {group} has left"),
    (BROKER, LEFT,
        "Member MemberMetadata(memberId={member}, groupInstanceId={instance}, {_}sessionTimeoutMs={session}, \
         rebalanceTimeoutMs={limit}, {_} has left group {group} through explicit {_}LeaveGroup{quote}"),
    (BROKER, PendingDropped, "[Group {group}] Pending member {member} has left"),
    (BROKER, LEFT, "[Group {group}] {_}ember {member} has left group through explicit {_}LeaveGroup{quote}"),
    (BROKER, LEFT, "[GroupId {group}] {_}ember {member} has left group through explicit {_}LeaveGroup{quote}"),
    (BROKER, Removed(Removal::MissedJoin), "Group {group} remove{_} dynamic members who haven't joined: {names}"),
    (BROKER, PendingDropped, "Pending member {member} in group {group} has been removed"),
    (BROKER, PendingDropped, "Pending member with memberId={member} has left group {group} through"),
    (BROKER, Loaded, "Loading group metadata for {group} with generation {generation}"),
    (BROKER, Unloaded, "Unloading group metadata for {group} with generation {generation}"),
    (BROKER, Unloaded, "[GroupId={group}] Unload"),
    (BROKER, Deleted, "Group {group} transitioned to Dead in generation"),

    (CAUSE, Prompted(Trigger::MemberAdded), "Adding new member {member} with group instance{_}id {instance}"),
    (CAUSE, Prompted(Trigger::MemberAdded), "Adding new member {member}"),
    (CAUSE, lost(Removal::Left), "emoving member {member} on LeaveGroup"),
    (CAUSE, lost(Removal::Left), "explicit {_}LeaveGroup{_} request for ({names}) members"),
    (CAUSE, lost(Removal::SessionExpired), "emoving member {member} on heartbeat expiration"),
    (CAUSE, lost(Removal::MissedSync), "Removing {names} on pending sync request expiration"),
    (CAUSE, Prompted(Trigger::StaticMemberReplaced), "Updating metadata for static member {member} with instance id {instance}"),
    (CAUSE, Prompted(Trigger::StaticMemberReplaced),
        "Group's selectedProtocol will change because static member {member} with instance id {instance} joined"),
    (CAUSE, Prompted(Trigger::ProtocolsChanged), "Updating metadata for member {member}"),
    (CAUSE, Prompted(Trigger::LeaderRejoined), "eader {member} re-joining group during"),
    (CAUSE, Prompted(Trigger::StoreFailed), "when storing group assignment"),
    (CAUSE, Prompted(Trigger::OverSizeLimit), "Freshly-loaded group"),

    // Brokers, KIP-848.
    (BROKER, EpochRaised, "[GroupId {group}] Bumped group epoch to {generation}"),
    (BROKER, TargetComputed, "[GroupId {group}] Computed a new target assignment for epoch {generation} with '{protocol}' assignor"),
    (BROKER, AddedToEpochs, "[GroupId {group}] Member {member} joins the consumer group using"),
    (BROKER, AddedToEpochs, "[GroupId {group}] Static member {member} with instance id {instance} joins the consumer group using"),
    (BROKER, Replaced,
        "[GroupId {group}] Static member with instance id {instance} re-joins {_} Created a new member {other} to replace the \
         existing member {member}"),
    (BROKER, LEFT, "[GroupId {group}] Member {member} left the consumer group"),
    (BROKER, LEFT, "[GroupId {group}] Static {_} {member} with instance id {instance} left the consumer group"),
    (BROKER, EXPIRED, "[GroupId {group}] Member {member} fenced from the group because the member session expired"),
    (BROKER, Removed(Removal::MissedRevocation),
        "[GroupId {group}] Member {member} fenced from the group because it failed to transition"),
    (BROKER, Removed(Removal::MissedJoin),
        "[GroupId {group}] Member {member} fenced from the group because the classic member failed to join"),
    (BROKER, Removed(Removal::MissedSync), "[GroupId {group}] Member {member} fenced from the group because the member failed to sync"),
    (BROKER, Removed(Removal::Unknown), "[GroupId {group}] Member {member} fenced from the group because"),
    (BROKER, Prompted(Trigger::SubscriptionChanged), "[GroupId {group}] Member {member} updated its subscribed "),
    (BROKER, Refused(ConsumerHeartbeat),
        "[GroupId {group}] Static member {member} with instance id {instance} cannot join {_} owned by member {other}"),
    (BROKER, Refused(ConsumerHeartbeat),
        "[GroupId {group}] Static member {member} with instance id {instance} is fenced by existing member {other}"),

    // Why a client joins or leaves.
    (REASON, IdIssued, "need to re-join with the given member-id: {member}"),
    (REASON, HEARD, "group is already rebalancing"),
    (REASON, HEARD, "rebalance in progress"),
    (REASON, HEARD, "Group is rebalancing"),
    (REASON, FREED, "need to revoke partitions"),
    (REASON, FREED, "to redistribute previously owned partitions"),
    (REASON, FREED, "after revoking what we lost"),
    (REASON, Rejoining(RejoinReason::AssignmentRefused), "does not match the current subscription"),
    (REASON, Rejoining(RejoinReason::SubscriptionChanged), "subscription has changed"),
    (REASON, Rejoining(RejoinReason::PartitionsChanged), "cached metadata has changed"),
    (REASON, Rejoining(RejoinReason::PartitionsChanged), "Metadata for subscribed topic(s) has changed"),
    (REASON, Leaving(PollIntervalExceeded), "poll timeout has expired"),
    (REASON, Leaving(PollIntervalExceeded), "max.poll.interval.ms exceeded"),
    (REASON, Leaving(Closed), "consumer is being closed"),
    (REASON, Leaving(Unsubscribed), "unsubscribed from all topics"),

    // Java, both protocols. A `{reason}` that is understood replaces the row's fact.
    (JAVA, Configured, "ConsumerConfig values:"),
    (JAVA, Subscribed, "Subscribed to topic(s): {names}"),
    (PYTHON, Joining, "(Re-)joining group {word}"),
    (JAVA, Joining, "(Re-)joining group"),
    (JAVA, Rejoining(RejoinReason::RequestFailed), "Request joining group due to: {reason}"),
    (JAVA, Joined,
        "Successfully joined group with generation Generation{generationId={generation}, memberId='{member}', protocol='{protocol}'"),
    (JAVA, Joined, "Successfully joined group with generation {generation}"),
    (JAVA, Synced, "Successfully synced group in generation Generation{generationId={generation}, memberId='{member}'"),
    (JAVA, Plan, "Finished assignment for group at generation {generation}: {plan}"),
    (JAVA, Plan, "Finished assignment for group: {plan}"),
    (JAVA, Target, "Notifying assignor about the new Assignment(partitions={partitions}"),
    (JAVA, Target, "Updating assignment with"),
    (JAVA, Target, "Reconciling assignment with local epoch"),
    (Scope::More(Software::Java), Target, "Assigned partitions: {partitions}"),
    (PYTHON, Holds, "Setting newly assigned partitions {set} for group {group}"),
    (PYTHON, Revoked, "Revoking previously assigned partitions {set} for group {group}"),
    (JAVA, Holds, "Setting newly assigned partitions{partitions}"),
    (JAVA, Took, "Adding newly assigned partitions:{partitions}"),
    (JAVA, Revoked, "Revoking previously assigned partitions{partitions}"),
    (JAVA, Revoked, "Revoke previously assigned partitions{partitions}"),
    (JAVA, Lost, "Lost previously assigned partitions{partitions}"),
    (JAVA, Leaving(Closed), "Member {member} sending LeaveGroup request to coordinator {_} due to {reason}"),
    (JAVA, Leaving(Closed), "Member {member} sending LeaveGroup request to coordinator"),
    (PYTHON, PollExpired, "Consumer poll timeout has expired. {_} max_poll_interval_ms"),
    (JAVA, PollExpired, "Consumer poll timeout has expired"),
    (JAVA, PollExpired, "consumer poll timeout has expired"),
    (JAVA, PollOverdue, "Time between subsequent calls to poll() was longer than"),
    (JAVA, Joining, "Member {member} with epoch {generation} transitioned from {_} to JOINING"),
    (JAVA, Leaving(PollIntervalExceeded), "Member {member} with epoch {_} transitioned from LEAVING to STALE"),
    (JAVA, Leaving(Closed), "Member {member} with epoch {_} transitioned from LEAVING to UNSUBSCRIBED"),
    (JAVA, AtEpoch, "Member {member} with epoch {generation} transitioned from"),
    (JAVA, Refused(Heartbeat), "Attempt to heartbeat {_}failed"),
    (JAVA, Refused(Join), "Attempt to join group {_}failed"),
    (JAVA, Refused(Join), "JoinGroup failed"),
    (JAVA, Refused(Join), "InconsistentGroupProtocolException"),
    (JAVA, Refused(Sync), "SyncGroup failed"),
    (JAVA, Refused(Sync), "Unexpected error from SyncGroup"),
    (JAVA, Refused(Commit), "Offset commit failed on partition"),
    (JAVA, Refused(Commit), "OffsetCommit failed"),
    (JAVA, Refused(ConsumerHeartbeat), "ConsumerGroupHeartbeatRequest failed"),
    (JAVA, Refused(ConsumerHeartbeat), "GroupHeartbeatRequest failed"),
    (JAVA, Refused(Heartbeat), "Received fatal exception: group.instance.id"),
    (JAVA, CommitWithheld { is_rebalancing: false }, "Failing OffsetCommit request since the consumer is not part of an active group"),
    (JAVA, CommitWithheld { is_rebalancing: true }, "Offset commit cannot be completed since the consumer is undergoing a rebalance"),
    (JAVA, CommitTooLate, "Commit cannot be completed since the group has already rebalanced"),

    // librdkafka without debug, and kcat -G.
    (RDKAFKA, PollExpired, "Application maximum poll interval ({limit}ms) exceeded by {_}): leaving group"),
    (RDKAFKA, Leaving(PollIntervalExceeded), "Application maximum poll interval ({limit}ms) exceeded"),
    (RDKAFKA, Leaving(PollIntervalExceeded), "Maximum application poll interval (max.poll.interval.ms) exceeded"),
    (RDKAFKA, Rejoining(RejoinReason::SessionTimedOut), "Consumer group session timed out"),
    (RDKAFKA, Refused(Heartbeat), "Fatal error: Broker:"),
    (RDKAFKA, Refused(Commit), "Offset commit ({_}) failed for"),
    (RDKAFKA, Refused(Commit), "Commit failed: Broker:"),
    (RDKAFKA, Holds, "Group {group} rebalanced (memberid {member}): assigned:{partitions}"),
    (RDKAFKA, Revoked, "Group {group} rebalanced (memberid {member}): revoked:{partitions}"),
    (RDKAFKA, Took, "Group {group} rebalanced: incremental assignment of {_} (memberid {member}, {_} protocol):{partitions}"),
    (RDKAFKA, Revoked, "Group {group} rebalanced: incremental revoke of {_} (memberid {member}, {_} protocol):{partitions}"),

    // librdkafka with debug=cgrp. Lines such as `  orders [0]` continue a `{list}`.
    (RDKAFKA, Joining, "Joining group \"{group}\" with {_} subscribed topic(s)"),
    (RDKAFKA, Joining, "ConsumerGroupHeartbeat of member id \"{member}\", group id \"{group}\", generation id 0,"),
    (RDKAFKA, AtEpoch, "ConsumerGroupHeartbeat response received for member id \"{member}\" with epoch {generation}"),
    (RDKAFKA, Joined,
        "JoinGroup response: GenerationId {generation}, Protocol {protocol}, LeaderId {other}, my MemberId {member}, {_}: (no error)"),
    (RDKAFKA, IdIssued, "JoinGroup response: {_} my MemberId {member}, {_} needs a valid member ID"),
    (RDKAFKA, Refused(Join), "JoinGroup response: {_}Broker:"),
    (RDKAFKA, Synced, "SyncGroup response: Success"),
    (RDKAFKA, Refused(Sync), "SyncGroup response:"),
    (Scope::More(Software::Librdkafka), Synced, "List with {list} partition(s):"),
    (RDKAFKA, Holds, "Reconciliation starts with new target assignment \"{partitions}\""),
    (RDKAFKA, Plan, "Group \"{group}\" {protocol} assignment for {count} member(s) finished"),
    (Scope::More(Software::Librdkafka), Plan, "Member \"{sharer}\"{_} assigned {list} partition(s):"),
    (RDKAFKA, Refused(Heartbeat), "Group \"{group}\" heartbeat error response in state"),
    (RDKAFKA, Lost, "Group \"{group}\": current assignment of {_} lost:"),
    (RDKAFKA, Revoked, "Group \"{group}\": clearing group assignment"),
    (RDKAFKA, Leaving(Closed), "Group \"{group}\": leave (in state"),
    (RDKAFKA, Rejoining(RejoinReason::RequestFailed), "Group \"{group}\" is rebalancing {_}in state {_}: {reason}"),
    (RDKAFKA, Rejoining(RejoinReason::RequestFailed), "Group \"{group}\" initiating rebalance {_} assigned partition(s){_}: {reason}"),
    (RDKAFKA, Rejoining(RejoinReason::RequestFailed), "Group \"{group}\": Rejoining group with {_} partition(s): {reason}"),

    (KAFKAJS, Configured, "[Consumer] Starting ; groupId"),
    (KAFKAJS, Joined, "Consumer has joined the group ; memberId"),
    (KAFKAJS, HEARD, "The group is rebalancing, re-joining ; groupId"),
    (KAFKAJS, Refused(Heartbeat), "The coordinator is not aware of this member, re-joining the group ; groupId"),
    (KAFKAJS, Refused(Join), "Response JoinGroup( ; error"),
    (KAFKAJS, Refused(Sync), "Response SyncGroup( ; error"),
    (KAFKAJS, Refused(Commit), "Response OffsetCommit( ; error"),
    (KAFKAJS, Leaving(Closed), "[Consumer] Stopped ; groupId"),

    (FRANZ, Configured, "beginning to manage the group lifecycle ; group"),
    (FRANZ, Joining, "joining group ; group"),
    (FRANZ, IdIssued, "join returned MemberIDRequired ; member_id"),
    (FRANZ, Joined, "joined ; member_id generation"),
    (FRANZ, Plan, "balanced ; plan"),
    (FRANZ, Holds, "synced ; group assigned"),
    (FRANZ, Rejoining(RejoinReason::RequestFailed), "forced rejoin quitting heartbeat loop ; why"),
    (FRANZ, Refused(Heartbeat), "heartbeat errored ; group err"),
    (FRANZ, Refused(Join), "join group failed ; group err"),
    (FRANZ, Leaving(Closed), "leaving group ; group member_id"),

    (KAFKAGO, Configured, "entering loop for consumer group, {group}"),
    (KAFKAGO, Joined, "joined group {group} as member {member} in generation {generation}"),
    (KAFKAGO, Plan, "using '{protocol}' balancer to assign group, {group}"),
    (Scope::More(Software::KafkaGo), Plan, "found member: {sharer}/[]byte"),
    (Scope::More(Software::KafkaGo), Plan, "assigned member/topic/partitions {share}"),
    (Scope::More(Software::KafkaGo), Plan, "Syncing {count} assignments for generation {generation} as"),
    (KAFKAGO, Synced, "sync group finished for group, {group}"),
    (KAFKAGO, Holds, "subscribed to topics and partitions: {partitions}"),
    (KAFKAGO, Refused(Join), "Failed to join group {group}:"),
    (KAFKAGO, Leaving(Closed), "Leaving group {group}, member {member}"),

    (PYTHON, Subscribed, "Updating subscribed topics to: {names}"),
    (PYTHON, IdIssued, "Received member id {member} for group {group}; will retry"),
    (PYTHON, Joined, "Successfully joined group {group} <Generation {generation} (member_id: {member}, protocol: {protocol})"),
    (PYTHON, Joined, "Successfully joined group {group} with generation {generation}"),
    (PYTHON, Joined, "Joined group '{group}' (generation {generation}) with member_id {member}"),
    (PYTHON, HEARD, "Group {group} is rebalancing; rejoining"),
    (PYTHON, HEARD, "Heartbeat failed for group {group} because it is rebalancing"),
    (PYTHON, Lost, "Group {group} lost membership; forcibly revoking {partitions}"),
    (PYTHON, PollExpired, "Heartbeat poll expired, leaving group"),
    (PYTHON, Leaving(Closed), "Leaving consumer group {group} (member {member})"),
    (PYTHON, Leaving(Closed), "Leaving consumer group ({group})"),
];

/// The holes that the keys of structured lines fill.
pub(crate) const FIELDS: &[(&str, &str)] = &[
    ("group", "group"),
    ("groupId", "group"),
    ("member_id", "member"),
    ("memberId", "member"),
    ("leaderId", "other"),
    ("instance_id", "instance"),
    ("generation", "generation"),
    ("balance_protocol", "protocol"),
    ("groupProtocol", "protocol"),
    ("memberAssignment", "partitions"),
    ("assigned", "partitions"),
    ("plan", "plan"),
    ("why", "reason"),
];

/// What precedes a message and names its writer.
pub(crate) const CONTEXTS: &[&str] = &[
    "instanceId={instance}, clientId=",
    "clientId={name}, groupId={group}]",
    "[GroupCoordinator id={name} ",
    "[GroupCoordinator {name}]",
];

/// How libraries word an error, in lower case. The first that a line has gives its code.
pub(crate) const ERRORS: &[(i16, &[&str])] = &[
    (111, &["unreleased", "still used by another member", "instance id is owned", "is is owned"]),
    (110, &["fenced_member_epoch"]),
    (113, &["stale member epoch", "stale_member_epoch"]),
    (82, &["fenced", "is identified as a known static member"]),
    (
        23,
        &[
            "inconsistent group protocol",
            "inconsistent_group",
            "inconsistentgroup",
            "are incompatible",
        ],
    ),
    (25, &["unknown_member_id", "unknown member", "not aware of this member", "since member id"]),
    (22, &["illegal_generation", "generation id is not valid", "not current"]),
    (
        27,
        &["rebalance_in_progress", "rebalance in progress", "is rebalancing", "another rebalance"],
    ),
    (26, &["session timeout is not within", "invalid session timeout", "invalid_session_timeout"]),
    (81, &["reached its max size", "group_max_size_reached", "reached maximum size"]),
    (112, &["unsupported_assignor"]),
    (-1, &["experienced an unexpected error", "unknown broker error"]),
];
