//! franz-go 1.22 with its own revoke callback, which commits, and without `BlockRebalanceOnPoll`.

use super::*;

pub(super) static PRESET: Preset = Preset {
    name: "franz-go",
    software_name: "kgo",
    software_version: "v1.22.3",
    versions: &[
        (ApiKey::API_VERSIONS, 5),
        (ApiKey::METADATA, 13),
        (FIND, 6),
        (JOIN, 9),
        (SYNC, 5),
        (HEARTBEAT, 4),
        (ApiKey::LEAVE_GROUP, 5),
        (COMMIT, 10),
        (FETCH, 10),
    ],
    settings: Settings {
        times: [
            time("session.timeout.ms", 45_000, 100, ANY),
            time("heartbeat.interval.ms", 3_000, 1, ANY),
            time("max.poll.interval.ms", 60_000, 100, ANY),
            time("auto.commit.interval.ms", 5_000, 100, ANY),
            time("metadata.max.age.ms", 300_000, 10, 3_600_000),
            time("request.timeout.ms", 10_000, 100, 900_000),
            fixed(250),
            fixed(5_000),
            fixed(250),
            fixed(5_000),
        ],
        default_assignors: &[Assignor::CooperativeSticky],
        assignors: Assignor::ALL,
        offset_resets: &[("earliest", OffsetReset::Earliest), ("latest", OffsetReset::Latest)],
        rules: &[Rule::AtLeast(Time::Session, Time::Heartbeat)],
    },
    dealing: Dealing::AsJava,
    encoding: Encoding {
        first_correlation_id: 0,
        correlates_per_connection: true,
        allows_topic_creation: false,
        hash_order: false,
        empty_for_absent: false,
        roundrobin_name: "roundrobin",
        subscription_version: 3,
        assignment_version: 0,
        assignment_data: AssignmentData::None,
        bare_cooperative_user_data: false,
        claims: Claims::Held,
        signs_offset_fetch: true,
        one_reason_per_round: true,
    },
    habits: Habits {
        works_in_background: true,
        callbacks_wait_for_poll: false,
        heartbeats_while_busy: true,
        has_poll_limit: false,
        watches_session: false,
        cooperates_by_vote: true,
        commits_before_revoking: true,
        commits_before_each_revocation: true,
        commits_unchanged_offsets: false,
        recommits_on_revoking: false,
        commits_after_batch: false,
        fixed_timers: true,
        heartbeats_from_join: false,
        insistent_heartbeats: false,
        session_expiry_loses_partitions: false,
        every_member_watches_metadata: false,
        fresh_metadata_to_join: false,
        strict: false,
        checks_old_share: true,
        static_member_leaves_on_unsubscribe: false,
    },
    waits: Waits {
        replies: &[(JOIN, Some(Time::MaxPoll), 10_000), (SYNC, Some(Time::MaxPoll), 0)],
        rebalance_commit: Time::Session,
        closing_commit: Time::Session,
        first_heartbeat_ms: [Some(Millis::MAX), Some(500)],
        join_spacing_ms: 0,
        join_retry_ms: 0,
        lookup_spacing_ms: 0,
    },
    reactions: &[
        (&[JOIN, SYNC, HEARTBEAT, COMMIT, FETCH], &[14, 15, 16], Reaction::Rediscover),
        (&[SYNC, HEARTBEAT], &[27], Reaction::Rejoin),
        (&[JOIN], &[25], Reaction::ResetMember),
        (&[COMMIT], &[22, 25], Reaction::Rejoin),
        (&[FETCH], &[88], Reaction::Retry),
        (&[JOIN, SYNC, HEARTBEAT, FETCH], &[], Reaction::Abandon),
        (&[FIND], &[], Reaction::Retry),
    ],
    reason,
    touch_up: |request| set_commit_metadata(request, |member_id| Some(member_id.to_owned())),
};

/// Brokers log these, and operators search for them.
fn reason(occasion: &Occasion) -> Option<String> {
    let text = match occasion {
        Occasion::FirstJoin | Occasion::AfterLeaving => "beginning to manage the group lifecycle",
        Occasion::Refused(HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS) => {
            "rejoining from normal rebalance"
        }
        Occasion::Refused(COMMIT, ErrorCode::ILLEGAL_GENERATION) => {
            "offset commit error: ILLEGAL_GENERATION: Specified group generation id is not valid."
        }
        Occasion::Refused(COMMIT, _) => {
            "offset commit error: UNKNOWN_MEMBER_ID: The coordinator is not aware of this member."
        }
        Occasion::Rejoin(RejoinReason::RevokedCooperatively) => {
            "after revoking what we lost from a rebalance"
        }
        Occasion::Rejoin(RejoinReason::PartitionsChanged) => {
            "rejoining because we are the leader and noticed some topics have new partitions"
        }
        Occasion::Rejoin(RejoinReason::SubscriptionChanged) => {
            "rejoining because there are more topics to consume, our interests have changed"
        }
        Occasion::UnwantedAssignment => {
            "instance group leader restarted and was reassigned old plan, \
             our topic interests changed and we must rejoin to force a rebalance"
        }
        Occasion::Leave(_) => "client leaving group per normal operation",
        _ => "rejoining after we previously errored and backed off",
    };
    Some(text.to_owned())
}
