//! sarama 1.62 at its default protocol version, in an application that calls `Consume` in a loop.

use super::*;

pub(super) static PRESET: Preset = Preset {
    name: "sarama",
    software_name: "sarama",
    software_version: "v1.62.0",
    versions: &[
        (ApiKey::API_VERSIONS, 3),
        (ApiKey::METADATA, 11),
        (FIND, 3),
        (JOIN, 7),
        (SYNC, 5),
        (HEARTBEAT, 4),
        (ApiKey::LEAVE_GROUP, 4),
        (COMMIT, 8),
        (FETCH, 7),
    ],
    settings: Settings {
        times: [
            time("session.timeout.ms", 10_000, 3, ANY),
            time("heartbeat.interval.ms", 3_000, 1, ANY),
            time("max.poll.interval.ms", 60_000, 2, ANY),
            time("auto.commit.interval.ms", 1_000, 1, ANY),
            time("metadata.max.age.ms", 600_000, 1, ANY),
            time("request.timeout.ms", 30_000, 1, ANY),
            time("retry.backoff.ms", 250, 0, ANY),
            fixed(250),
            fixed(250),
            fixed(250),
        ],
        default_assignors: &[Assignor::Range],
        assignors: Assignor::ALL,
        offset_resets: &[("latest", OffsetReset::Latest), ("earliest", OffsetReset::Earliest)],
        rules: &[Rule::Below(Time::Heartbeat, Time::Session), Rule::InstanceIdLikeTopicName],
    },
    dealing: Dealing::ByText,
    encoding: Encoding {
        first_correlation_id: 0,
        correlates_per_connection: true,
        allows_topic_creation: true,
        hash_order: false,
        empty_for_absent: false,
        roundrobin_name: "roundrobin",
        subscription_version: 1,
        assignment_version: 0,
        assignment_data: AssignmentData::StickyShare,
        bare_cooperative_user_data: true,
        claims: Claims::Own,
        one_reason_per_round: false,
    },
    habits: Habits {
        works_in_background: true,
        callbacks_wait_for_poll: true,
        heartbeats_while_busy: true,
        has_poll_limit: false,
        watches_session: false,
        cooperates_by_vote: false,
        commits_before_revoking: false,
        commits_unchanged_offsets: false,
        recommits_on_revoking: false,
        commits_after_batch: false,
        fixed_timers: false,
        heartbeats_from_join: false,
        insistent_heartbeats: false,
        session_expiry_loses_partitions: false,
        every_member_watches_metadata: false,
        fresh_metadata_to_join: false,
        strict: false,
        static_member_leaves_on_unsubscribe: false,
    },
    waits: Waits {
        // Not even a JoinGroup gets longer than the read timeout.
        replies: &[],
        rebalance_commit: Time::Request,
        closing_commit: Time::Request,
        first_heartbeat_ms: [Some(0), None],
        join_spacing_ms: 0,
        join_retry_ms: 2_000,
        lookup_spacing_ms: 0,
    },
    reactions: &[
        (&[JOIN, SYNC, HEARTBEAT, COMMIT, FETCH], &[15, 16], Reaction::Rediscover),
        (&[JOIN, SYNC], &[14, 27], Reaction::Rediscover),
        (&[JOIN, SYNC], &[22, 25], Reaction::ResetMember),
        (&[HEARTBEAT], &[27], Reaction::Rejoin),
        (&[COMMIT], &[82], Reaction::ResetGeneration),
        (&[HEARTBEAT], &[], Reaction::ResetGeneration),
        (&[FETCH], &[14, 88], Reaction::Retry),
        (&[JOIN, SYNC, FETCH], &[], Reaction::Abandon),
        (&[FIND], &[], Reaction::Retry),
    ],
    reason: |_| None,
    touch_up: |request| match request {
        Request::OffsetFetch(fetch) => fetch.require_stable = false,
        Request::OffsetCommit(commit) => {
            let partitions = commit.topics.iter_mut().flat_map(|topic| &mut topic.partitions);
            partitions.for_each(|partition| partition.committed_leader_epoch = -1);
        }
        _ => {}
    },
};
