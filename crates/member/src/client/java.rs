//! kafka-clients 4.4 with `group.protocol=classic`.

use super::*;

pub(super) static PRESET: Preset = Preset {
    name: "java",
    software_name: "apache-kafka-java",
    software_version: "4.4.0",
    versions: &[
        (ApiKey::API_VERSIONS, 5),
        (ApiKey::METADATA, 13),
        (FIND, 6),
        (JOIN, 9),
        (SYNC, 5),
        (HEARTBEAT, 4),
        (ApiKey::LEAVE_GROUP, 5),
        // The classic consumer names topics, and version 10 of these two takes only ids.
        (COMMIT, 9),
        (FETCH, 9),
    ],
    settings: Settings {
        times: [
            time("session.timeout.ms", 45_000, 1, ANY),
            time("heartbeat.interval.ms", 3_000, 1, ANY),
            time("max.poll.interval.ms", 300_000, 1, ANY),
            time("auto.commit.interval.ms", 5_000, 1, ANY),
            time("metadata.max.age.ms", 300_000, 1, ANY),
            time("request.timeout.ms", 30_000, 1, ANY),
            time("retry.backoff.ms", 100, 0, ANY),
            time("retry.backoff.max.ms", 1_000, 0, ANY),
            time("reconnect.backoff.ms", 50, 0, ANY),
            time("reconnect.backoff.max.ms", 1_000, 0, ANY),
        ],
        default_assignors: &[Assignor::Range, Assignor::CooperativeSticky],
        assignors: Assignor::ALL,
        offset_resets: &[
            ("latest", OffsetReset::Latest),
            ("earliest", OffsetReset::Earliest),
            ("none", OffsetReset::Refuse),
        ],
        rules: &[
            Rule::Below(Time::Heartbeat, Time::Session),
            Rule::InstanceIdLikeTopicName,
            Rule::InstanceIdNeedsJoinV5,
        ],
    },
    dealing: Dealing::AsJava,
    encoding: Encoding {
        first_correlation_id: 0,
        correlates_per_connection: false,
        allows_topic_creation: true,
        hash_order: true,
        empty_for_absent: false,
        roundrobin_name: "roundrobin",
        subscription_version: 3,
        assignment_version: 3,
        assignment_data: AssignmentData::None,
        bare_cooperative_user_data: true,
        claims: Claims::Own,
        signs_offset_fetch: false,
        one_reason_per_round: false,
    },
    habits: Habits {
        works_in_background: false,
        callbacks_wait_for_poll: true,
        heartbeats_while_busy: true,
        has_poll_limit: true,
        watches_session: true,
        cooperates_by_vote: false,
        commits_before_revoking: true,
        commits_before_each_revocation: false,
        commits_unchanged_offsets: true,
        recommits_on_revoking: false,
        commits_after_batch: false,
        fixed_timers: false,
        heartbeats_from_join: true,
        insistent_heartbeats: true,
        session_expiry_loses_partitions: false,
        every_member_watches_metadata: false,
        fresh_metadata_to_join: false,
        strict: true,
        checks_old_share: false,
        static_member_leaves_on_unsubscribe: false,
    },
    waits: Waits {
        replies: &[(ApiKey::API_VERSIONS, None, 10_000), (JOIN, Some(Time::MaxPoll), 5_000)],
        rebalance_commit: Time::MaxPoll,
        closing_commit: Time::Request,
        first_heartbeat_ms: [None, None],
        join_spacing_ms: 0,
        join_retry_ms: 0,
        lookup_spacing_ms: 0,
    },
    reactions: &[
        (&[JOIN, SYNC, HEARTBEAT, COMMIT, FETCH], &[15, 16], Reaction::Rediscover),
        (&[COMMIT], &[7], Reaction::Rediscover),
        (&[JOIN, SYNC, HEARTBEAT, COMMIT], &[27], Reaction::Rejoin),
        (&[JOIN, SYNC, HEARTBEAT, COMMIT], &[25], Reaction::ResetMember),
        (&[SYNC, HEARTBEAT, COMMIT], &[22], Reaction::ResetGeneration),
        (&[FIND, JOIN, COMMIT, FETCH], &[14], Reaction::Retry),
        (&[FIND], &[15, 16], Reaction::Retry),
        (&[COMMIT], &[3], Reaction::Retry),
        (&[FETCH], &[88], Reaction::Retry),
        (&[HEARTBEAT, COMMIT], &[82], Reaction::Fail),
        (&[HEARTBEAT], &[], Reaction::Retry),
        (&[FIND, JOIN, SYNC, FETCH], &[], Reaction::Fail),
    ],
    reason,
    touch_up: |_| {},
};

/// Brokers log these, and operators search for them.
fn reason(occasion: &Occasion) -> Option<String> {
    let text = match occasion {
        Occasion::MemberIdGiven(id) => &format!("need to re-join with the given member-id: {id}"),
        Occasion::Refused(api, error) => &refusal(*api, *error),
        Occasion::UnwantedAssignment => {
            "received assignment does not match the current subscription"
        }
        Occasion::AfterLeaving | Occasion::Rejoin(RejoinReason::PollResumed) => {
            "consumer pro-actively leaving the group"
        }
        Occasion::Rejoin(RejoinReason::SubscriptionChanged) => "subscription has changed",
        Occasion::Rejoin(RejoinReason::PartitionsChanged) => "cached metadata has changed",
        Occasion::Rejoin(RejoinReason::RevokedCooperatively) => {
            "need to revoke partitions and re-join"
        }
        Occasion::Rejoin(RejoinReason::RequestFailed) => {
            "rebalance failed due to DisconnectException"
        }
        Occasion::Leave(LeaveReason::PollIntervalExceeded) => "consumer poll timeout has expired.",
        Occasion::Leave(LeaveReason::Unsubscribed) => "the consumer unsubscribed from all topics",
        Occasion::Leave(_) => "the consumer is being closed",
        Occasion::FirstJoin | Occasion::Rejoin(_) => "",
    };
    Some(text.chars().take(255).collect())
}

fn refusal(api: ApiKey, error: ErrorCode) -> String {
    let name = error.name().unwrap_or_default();
    match (api, error) {
        (HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS) => "group is already rebalancing".into(),
        (COMMIT, ErrorCode::REBALANCE_IN_PROGRESS) => {
            "offset commit failed since group is already rebalancing".into()
        }
        (HEARTBEAT, _) => format!("encountered {name} from HEARTBEAT response"),
        (COMMIT, _) => format!("encountered {name} from OFFSET_COMMIT response"),
        _ => {
            let mut text = String::from("rebalance failed due to ");
            for (initial, rest) in name.split('_').filter_map(|word| word.split_at_checked(1)) {
                text += initial;
                text += &rest.to_ascii_lowercase();
            }
            text + "Exception"
        }
    }
}
