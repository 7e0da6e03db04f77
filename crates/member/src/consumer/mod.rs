//! The consumer protocol of KIP-848, in which one request joins, stays, acknowledges and leaves.
//!
//! The member's id and epoch are those in [`Member::group`], and its commits and callbacks are the
//! chores that the classic protocol has too.

mod dialect;
mod entry;
mod errors;
mod heartbeat;
mod reconcile;
mod request;
mod settings;

use groupscope_events::Millis;
use groupscope_wire::ApiKey;
use groupscope_wire::messages::TopicIdPartitions;

use crate::backoff::{Backoff, Purpose, scramble};
use crate::{Member, MemberConfig};
use dialect::Dialect;
pub use entry::link_deferred;
pub(crate) use entry::{check, keep_heartbeats, leave, on_error, on_heartbeat, plan};
pub(crate) use settings::{ConsumerSettings, PATTERN, PROTOCOL, REMOTE_ASSIGNOR};

pub(crate) const HEARTBEAT: ApiKey = ApiKey::CONSUMER_GROUP_HEARTBEAT;

/// Partitions as the coordinator names them. Topics and numbers are sorted.
type Share = Vec<TopicIdPartitions>;

#[derive(Debug, Clone)]
pub(crate) struct Membership {
    /// `None` under the classic protocol.
    dialect: Option<&'static Dialect>,
    /// What its next member id is drawn from.
    random: u64,
    /// The coordinator's last word on what it may hold.
    target: Option<Share>,
    is_target_new: bool,
    /// What it will hold once the chores are done.
    pending: Option<Share>,
    /// What it says that it holds. `None` until it has taken on an assignment, even an empty one.
    held: Option<Share>,
    unsaid: News,
    unconfirmed: News,
    /// The coordinator may count it as a member, so it should say when it goes.
    is_known: bool,
    /// It is out for missing `max.poll.interval.ms`, until the application polls.
    poll_expired: bool,
    /// A pattern stays in force on the broker until it is replaced by an empty one.
    dropped_pattern: bool,
    /// Zero until the coordinator has said.
    interval_ms: Millis,
    sent_ms: Millis,
    next_ms: Millis,
    retry: Backoff,
}

/// What a heartbeat has to tell, beyond who sends it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct News {
    everything: bool,
    subscription: bool,
    partitions: bool,
}

impl Membership {
    pub(crate) fn new(config: &MemberConfig, seed: u64) -> Self {
        Self {
            dialect: config.dialect_at_start(),
            random: scramble(!seed),
            target: None,
            is_target_new: false,
            pending: None,
            held: None,
            unsaid: News::default(),
            unconfirmed: News::default(),
            is_known: false,
            poll_expired: false,
            dropped_pattern: false,
            interval_ms: 0,
            sent_ms: 0,
            next_ms: 0,
            retry: config.retry_backoff(seed, Purpose::Heartbeat),
        }
    }
}

impl Member {
    pub(crate) fn is_classic(&self) -> bool {
        self.membership.dialect.is_none()
    }

    /// The highest version that it sends under the protocol that it speaks.
    pub(crate) fn highest_version(&self, api: ApiKey) -> Option<i16> {
        match (self.membership.dialect, api) {
            (Some(_), HEARTBEAT) => Some(1),
            (Some(it), ApiKey::OFFSET_COMMIT | ApiKey::OFFSET_FETCH) => Some(it.offsets_version),
            _ => self.preset().highest_version(api),
        }
    }

    /// Whatever it still owns counts as lost from here on.
    fn drop_out(&mut self) {
        self.group.reset_generation();
        let membership = &mut self.membership;
        (membership.target, membership.pending, membership.held) = (None, None, None);
    }
}
