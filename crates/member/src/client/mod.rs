//! Client libraries as data. The rest of the crate never asks which client it is.

mod dealing;
mod franz_go;
mod java;
mod kafkajs;
mod librdkafka;
mod order;
mod sarama;

use groupscope_assign::Assignor;
use groupscope_events::{LeaveReason, Millis, RejoinReason};
use groupscope_wire::{ApiKey, ErrorCode, Request};

use crate::config::{OffsetReset, Time};
pub(crate) use dealing::Dealing;

/// A client library whose defaults, API versions and habits a member takes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Client {
    /// Apache Kafka's kafka-clients 4.4.
    Java,
    /// librdkafka 2.16, as confluent-kafka for Python uses it.
    Librdkafka,
    /// KafkaJS 2.2.
    KafkaJs,
    /// sarama 1.62.
    Sarama,
    /// franz-go 1.22.
    FranzGo,
}

impl Client {
    pub const ALL: &'static [Self] =
        &[Self::Java, Self::Librdkafka, Self::KafkaJs, Self::Sarama, Self::FranzGo];

    pub fn name(self) -> &'static str {
        self.preset().name
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|client| client.name() == name)
    }

    pub(crate) fn preset(self) -> &'static Preset {
        match self {
            Self::Java => &java::PRESET,
            Self::Librdkafka => &librdkafka::PRESET,
            Self::KafkaJs => &kafkajs::PRESET,
            Self::Sarama => &sarama::PRESET,
            Self::FranzGo => &franz_go::PRESET,
        }
    }
}

pub(crate) struct Preset {
    pub(crate) name: &'static str,
    pub(crate) software_name: &'static str,
    pub(crate) software_version: &'static str,
    /// The highest version that it sends of each API that it uses.
    pub(crate) versions: &'static [(ApiKey, i16)],
    pub(crate) settings: Settings,
    pub(crate) dealing: Dealing,
    pub(crate) encoding: Encoding,
    pub(crate) habits: Habits,
    pub(crate) waits: Waits,
    /// The first row that names the API and the code applies. A row without codes takes the rest.
    pub(crate) reactions: &'static [(&'static [ApiKey], &'static [i16], Reaction)],
    /// The `reason` field of JoinGroup and LeaveGroup.
    pub(crate) reason: fn(&Occasion) -> Option<String>,
    /// Sets the fields in which this client alone differs, just before a request is sent.
    pub(crate) touch_up: fn(&mut Request),
}

pub(crate) struct Settings {
    /// In the order of [`Time`].
    pub(crate) times: [TimeSetting; Time::COUNT],
    pub(crate) default_assignors: &'static [Assignor],
    pub(crate) assignors: &'static [Assignor],
    pub(crate) offset_resets: &'static [(&'static str, OffsetReset)],
    pub(crate) rules: &'static [Rule],
}

pub(crate) struct TimeSetting {
    pub(crate) key: &'static str,
    pub(crate) default_ms: u32,
    pub(crate) min_ms: u32,
    pub(crate) max_ms: u32,
}

const fn time(key: &'static str, default_ms: u32, min_ms: u32, max_ms: u32) -> TimeSetting {
    TimeSetting { key, default_ms, min_ms, max_ms }
}

/// A time that no key changes.
const fn fixed(ms: u32) -> TimeSetting {
    time("", ms, ms, ms)
}

const ANY: u32 = i32::MAX as u32;

/// Something that a client insists on before it starts.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Below(Time, Time),
    AtLeast(Time, Time),
    EagerOrCooperative,
    InstanceIdLikeTopicName,
    InstanceIdNeedsJoinV5,
    NoInstanceId,
}

/// Choices that show only in the bytes.
pub(crate) struct Encoding {
    pub(crate) first_correlation_id: i32,
    pub(crate) correlates_per_connection: bool,
    pub(crate) allows_topic_creation: bool,
    /// Lists topics and members as a Java `HashMap` yields them.
    pub(crate) hash_order: bool,
    /// Writes absent user data and rack as empty rather than null.
    pub(crate) empty_for_absent: bool,
    pub(crate) roundrobin_name: &'static str,
    pub(crate) subscription_version: i16,
    pub(crate) assignment_version: i16,
    pub(crate) assignment_data: AssignmentData,
    /// cooperative-sticky's user data is a generation alone, without the previous assignment.
    pub(crate) bare_cooperative_user_data: bool,
    pub(crate) claims: Claims,
    /// Names itself in an OffsetFetch even under the classic protocol.
    pub(crate) signs_offset_fetch: bool,
    /// A JoinGroup that is repeated gives the reason of the first.
    pub(crate) one_reason_per_round: bool,
}

/// The user data that a leader puts into an assignment.
#[derive(Clone, Copy)]
pub(crate) enum AssignmentData {
    None,
    Empty,
    /// That of the member's subscription.
    Echo,
    /// Under `sticky`, the share and the generation, for the member to send back.
    StickyShare,
}

/// What a subscription says about the member's past.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claims {
    /// The member's own generation. Sticky user data is the assignor's memory.
    Own,
    /// The generation too is the assignor's memory.
    Remembered,
    /// No memory: only what it still holds, and the last generation that it joined.
    Held,
}

pub(crate) struct Habits {
    /// A thread of the library joins, syncs and commits. Only callbacks wait for a poll.
    pub(crate) works_in_background: bool,
    /// Otherwise partitions come and go while the application is busy with their records.
    pub(crate) callbacks_wait_for_poll: bool,
    /// Otherwise it has no thread for heartbeats, and `heartbeat_in_handler` is a key.
    pub(crate) heartbeats_while_busy: bool,
    /// Leaves when it misses `max.poll.interval.ms`. Otherwise that is only the rebalance timeout.
    pub(crate) has_poll_limit: bool,
    /// Notices by its own clock that no heartbeat was answered for a session.
    pub(crate) watches_session: bool,
    /// It is cooperative when the group's choice is, whatever else its list holds.
    pub(crate) cooperates_by_vote: bool,
    /// Commits all it owns before a rebalance, rather than what it revoked after the callback.
    pub(crate) commits_before_revoking: bool,
    /// Also before it gives up what a cooperative rebalance has moved.
    pub(crate) commits_before_each_revocation: bool,
    pub(crate) commits_unchanged_offsets: bool,
    /// The commit for revoked partitions repeats offsets that it has committed already.
    pub(crate) recommits_on_revoking: bool,
    /// Auto-commit follows each batch, not a timer.
    pub(crate) commits_after_batch: bool,
    /// Commit and metadata timers tick from start-up, whatever else happens.
    pub(crate) fixed_timers: bool,
    /// Heartbeats start an interval after the JoinGroup reply, not once it has synced.
    pub(crate) heartbeats_from_join: bool,
    /// Sends the next heartbeat even if the last is unanswered, and repeats a failed one early.
    pub(crate) insistent_heartbeats: bool,
    /// A session that expires on its own clock costs its partitions, not just the coordinator.
    pub(crate) session_expiry_loses_partitions: bool,
    /// Each member watches its own topics for new partitions, rather than the leader all of them.
    pub(crate) every_member_watches_metadata: bool,
    /// Joins only once a subscribed topic exists, and as leader asks the coordinator for metadata.
    pub(crate) fresh_metadata_to_join: bool,
    /// Gives up on a subscription or assignment that it cannot read or a missing offset, and
    /// declines an assignment with topics that it did not ask for.
    pub(crate) strict: bool,
    /// A static leader that returns deals afresh, and rejoins if its old share is not the same.
    pub(crate) checks_old_share: bool,
    pub(crate) static_member_leaves_on_unsubscribe: bool,
}

pub(crate) struct Waits {
    /// Timeouts that differ from the client's request timeout: a setting, plus a margin.
    pub(crate) replies: &'static [(ApiKey, Option<Time>, Millis)],
    /// How long the commit before a rebalance is retried.
    pub(crate) rebalance_commit: Time,
    pub(crate) closing_commit: Time,
    /// How soon after a sync an eager and a cooperative member heartbeat, if that is within an
    /// interval. With `None` the timer runs on from before.
    pub(crate) first_heartbeat_ms: [Option<Millis>; 2],
    /// The least time between two joins. A refused join doubles it.
    pub(crate) join_spacing_ms: Millis,
    /// The least wait before a failed join or sync is tried again.
    pub(crate) join_retry_ms: Millis,
    /// The least time between two searches for the coordinator.
    pub(crate) lookup_spacing_ms: Millis,
}

/// What a client does about an error code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reaction {
    Ignore,
    /// Send it again after a backoff.
    Retry,
    /// Look for the coordinator, then retry.
    Rediscover,
    Rejoin,
    /// Look for the coordinator, and rejoin there.
    RejoinElsewhere,
    /// Lose all partitions and join again with the same member id.
    ResetGeneration,
    /// The same, after a backoff that grows.
    Abandon,
    /// Lose all partitions and join again as a new member.
    ResetMember,
    Fail,
}

/// Why a JoinGroup or LeaveGroup is sent.
#[derive(Debug, Clone)]
pub(crate) enum Occasion {
    FirstJoin,
    MemberIdGiven(String),
    Refused(ApiKey, ErrorCode),
    Rejoin(RejoinReason),
    UnwantedAssignment,
    AfterLeaving,
    Leave(LeaveReason),
}

impl Preset {
    pub(crate) fn reaction(&self, api: ApiKey, error: ErrorCode) -> Reaction {
        let row = self.reactions.iter().find(|(apis, codes, _)| {
            apis.contains(&api) && (codes.is_empty() || codes.contains(&error.0))
        });
        row.map_or(Reaction::Ignore, |&(_, _, reaction)| reaction)
    }

    pub(crate) fn protocol_name(&self, assignor: Assignor) -> &'static str {
        match assignor {
            Assignor::RoundRobin => self.encoding.roundrobin_name,
            _ => assignor.name(),
        }
    }

    pub(crate) fn highest_version(&self, api: ApiKey) -> Option<i16> {
        self.versions.iter().find(|(key, _)| *key == api).map(|&(_, version)| version)
    }
}

fn set_commit_metadata(request: &mut Request, of_member: fn(&str) -> Option<String>) {
    if let Request::OffsetCommit(commit) = request {
        for partition in commit.topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
            partition.committed_metadata = of_member(&commit.member_id);
        }
    }
}

const FIND: ApiKey = ApiKey::FIND_COORDINATOR;
const JOIN: ApiKey = ApiKey::JOIN_GROUP;
const SYNC: ApiKey = ApiKey::SYNC_GROUP;
const HEARTBEAT: ApiKey = ApiKey::HEARTBEAT;
const COMMIT: ApiKey = ApiKey::OFFSET_COMMIT;
const FETCH: ApiKey = ApiKey::OFFSET_FETCH;
