//! How the client libraries differ under KIP-848, as data.

use groupscope_events::Millis;
use groupscope_wire::{ApiKey, ErrorCode};

use super::HEARTBEAT;
use crate::Client;

const FIND: ApiKey = ApiKey::FIND_COORDINATOR;
const COMMIT: ApiKey = ApiKey::OFFSET_COMMIT;
const FETCH: ApiKey = ApiKey::OFFSET_FETCH;

#[derive(Debug)]
pub(crate) struct Dialect {
    /// Of OffsetCommit and OffsetFetch. Version 10 names topics by id.
    pub(super) offsets_version: i16,
    /// The last two of the 64 digits of a member id, and its padding.
    pub(super) id_digits: [&'static str; 3],
    /// What it writes before and after a pattern.
    pub(super) pattern_frame: [&'static str; 2],
    pub(super) fields: Fields,
    /// It refuses the settings that are now the broker's.
    pub(super) refuses_classic_keys: bool,
    pub(super) refuses_unused_remote_assignor: bool,
    pub(super) mixes_topics_and_pattern: bool,
    /// It asks for the server assignor that is like its first own one. If there is none, or the
    /// broker lacks the protocol, it speaks the classic one.
    pub(super) falls_back: bool,
    /// It neither joins nor fails if the broker's ApiVersions lack the heartbeat.
    pub(super) hangs_without_api: bool,
    /// It commits on hearing of a new assignment, and again just before it revokes.
    pub(super) commits_twice: bool,
    /// Its OffsetFetch gives its member id and epoch.
    pub(super) signs_fetches: bool,
    /// Otherwise it acknowledges the topics that it can name while it asks about the others.
    pub(super) waits_for_names: bool,
    /// It runs the assigned callback and acknowledges even if its first assignment is empty.
    pub(super) takes_on_nothing: bool,
    /// It does not hurry an acknowledgement while it is asking for the new partitions' offsets.
    pub(super) fetches_before_acknowledging: bool,
    pub(super) resubscribes_at_once: bool,
    pub(super) heartbeats_while_leaving: bool,
    /// A heartbeat that takes a whole interval has timed out.
    pub(super) waits_one_interval: bool,
    pub(super) missed_poll: MissedPoll,
    /// The first row that names the API and the code applies. A row without codes takes the rest.
    reactions: &'static [(&'static [ApiKey], &'static [i16], Reaction)],
}

/// What a heartbeat holds when it does not join.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fields {
    /// The instance id, and what has changed, also in leaving. After any failure, all but the rack.
    ChangesAndInstance,
    /// What has changed. Everything for a new coordinator, and until it is first given partitions.
    /// The instance id in leaving.
    Changes,
    /// Everything if anything has changed or failed, or if it holds nothing. Nothing in leaving,
    /// or while it revokes.
    AllOrNothing,
}

/// What it does once `max.poll.interval.ms` has passed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum MissedPoll {
    /// It leaves when its network thread next wakes: for a heartbeat, or after this long.
    Leaves(Millis),
    /// It stops its heartbeats, and leaves only after the lost callback.
    FallsSilent,
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reaction {
    Ignore,
    Retry,
    /// Retry only a commit that a reconciliation waits for.
    RetryIfReconciling,
    Rediscover,
    /// Send a heartbeat at once, to learn where it stands.
    Ask,
    AskAndRetry,
    /// Lose all partitions, and join at epoch 0.
    Rejoin,
    RejoinWithNewId,
    RejoinAfterBackoff,
    Fail,
}

static JAVA: Dialect = Dialect {
    offsets_version: 10,
    id_digits: ["-", "_", ""],
    pattern_frame: ["", ""],
    fields: Fields::ChangesAndInstance,
    refuses_classic_keys: true,
    refuses_unused_remote_assignor: true,
    mixes_topics_and_pattern: false,
    falls_back: false,
    hangs_without_api: false,
    commits_twice: false,
    signs_fetches: true,
    waits_for_names: false,
    takes_on_nothing: true,
    fetches_before_acknowledging: false,
    resubscribes_at_once: false,
    heartbeats_while_leaving: true,
    waits_one_interval: false,
    missed_poll: MissedPoll::Leaves(5_000),
    reactions: &[
        (&[HEARTBEAT, COMMIT, FETCH], &[15, 16], Reaction::Rediscover),
        (&[COMMIT], &[7], Reaction::Rediscover),
        (&[HEARTBEAT], &[25, 110], Reaction::Rejoin),
        (&[FIND, HEARTBEAT, COMMIT, FETCH], &[14], Reaction::Retry),
        (&[FIND], &[15, 16], Reaction::Retry),
        (&[COMMIT], &[100], Reaction::Retry),
        (&[COMMIT], &[113], Reaction::RetryIfReconciling),
        (&[FETCH], &[3, 88, 100, 113], Reaction::Retry),
        (&[FIND, HEARTBEAT, FETCH], &[], Reaction::Fail),
    ],
};

static LIBRDKAFKA: Dialect = Dialect {
    offsets_version: 9,
    id_digits: ["+", "/", ""],
    pattern_frame: ["(^", ")"],
    fields: Fields::Changes,
    refuses_classic_keys: true,
    refuses_unused_remote_assignor: false,
    mixes_topics_and_pattern: true,
    falls_back: false,
    hangs_without_api: true,
    commits_twice: false,
    signs_fetches: false,
    waits_for_names: true,
    takes_on_nothing: false,
    fetches_before_acknowledging: true,
    resubscribes_at_once: true,
    heartbeats_while_leaving: false,
    waits_one_interval: true,
    missed_poll: MissedPoll::FallsSilent,
    reactions: &[
        (&[HEARTBEAT, COMMIT, FETCH], &[15, 16], Reaction::Rediscover),
        (&[COMMIT], &[7], Reaction::Rediscover),
        (&[HEARTBEAT], &[25, 110], Reaction::Rejoin),
        (&[HEARTBEAT], &[7, 14, 29], Reaction::Retry),
        (&[HEARTBEAT], &[], Reaction::Fail),
        (&[COMMIT], &[3, 14], Reaction::Retry),
        (&[COMMIT], &[25], Reaction::Ask),
        (&[COMMIT], &[113], Reaction::AskAndRetry),
        (&[FIND, FETCH], &[], Reaction::Retry),
    ],
};

static FRANZ_GO: Dialect = Dialect {
    offsets_version: 10,
    id_digits: ["-", "_", "=="],
    pattern_frame: [".*(?:(?:", ")).*"],
    fields: Fields::AllOrNothing,
    refuses_classic_keys: false,
    refuses_unused_remote_assignor: false,
    mixes_topics_and_pattern: false,
    falls_back: true,
    hangs_without_api: false,
    commits_twice: true,
    signs_fetches: true,
    waits_for_names: true,
    takes_on_nothing: true,
    fetches_before_acknowledging: false,
    resubscribes_at_once: true,
    heartbeats_while_leaving: false,
    waits_one_interval: false,
    missed_poll: MissedPoll::Nothing,
    reactions: &[
        (&[HEARTBEAT, COMMIT, FETCH], &[14, 15, 16], Reaction::Rediscover),
        (&[HEARTBEAT, FETCH], &[25], Reaction::RejoinWithNewId),
        (&[HEARTBEAT], &[81, 110, 112, 113], Reaction::Rejoin),
        (&[COMMIT], &[113], Reaction::Retry),
        (&[FETCH], &[88], Reaction::Retry),
        (&[FETCH], &[113], Reaction::AskAndRetry),
        (&[HEARTBEAT, FETCH], &[], Reaction::RejoinAfterBackoff),
        (&[FIND], &[], Reaction::Retry),
    ],
};

impl Client {
    /// Whether it takes `group.protocol = consumer`.
    pub fn has_kip848(self) -> bool {
        self.dialect().is_some()
    }

    pub(super) fn dialect(self) -> Option<&'static Dialect> {
        match self {
            Self::Java => Some(&JAVA),
            Self::Librdkafka => Some(&LIBRDKAFKA),
            Self::FranzGo => Some(&FRANZ_GO),
            Self::KafkaJs | Self::Sarama => None,
        }
    }
}

impl Dialect {
    pub(super) fn reaction(&self, api: ApiKey, error: ErrorCode) -> Reaction {
        let row = self.reactions.iter().find(|(apis, codes, _)| {
            apis.contains(&api) && (codes.is_empty() || codes.contains(&error.0))
        });
        row.map_or(Reaction::Ignore, |&(_, _, reaction)| reaction)
    }
}
