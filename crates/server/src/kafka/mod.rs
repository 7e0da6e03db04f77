//! Kafka's side: connections, and the requests that are about records and topics.

mod connection;
mod create_topics;
mod delete;
mod describe;
mod dispatch;
mod fetch;
mod gaps;
mod grow_topics;
mod list_offsets;
mod produce;
mod producer_id;
mod topic_configs;
mod waiters;

use std::collections::BTreeSet;

use groupscope_coordinator::Cluster;
use groupscope_store::{Bounds, PartitionId, Refusal, Topic};
use groupscope_wire::{ErrorCode, Uuid, broker};

pub(crate) use self::connection::{Peer, accept};
pub(crate) use self::create_topics::ensure_topics;
pub(crate) use self::waiters::Waiters;
use crate::server::Server;

/// A partition's leader never changes, so neither does this.
const LEADER_EPOCH: i32 = 0;
/// Stands for "none" wherever the protocol has an epoch, an offset or a time.
const NONE: i32 = -1;
/// How many topics or resources one admin request may name.
const MAX_ADMIN_ITEMS: usize = 10_000;

pub(crate) fn offer_apis(cluster: &mut Cluster) {
    for (api, versions) in broker::APIS.iter().filter_map(|it| Some((*it, broker::versions(*it)?)))
    {
        cluster.offer(api, versions);
    }
}

/// One request's circumstances.
#[derive(Clone, Copy)]
struct Call<'a> {
    server: &'a Server,
    broker: i32,
    version: i16,
    /// The error that a fault gives every part of the request.
    injected: Option<ErrorCode>,
}

/// Later versions of Produce and Fetch give a topic's id in place of its name.
#[derive(Clone, Copy)]
enum TopicRef<'a> {
    Name(&'a str),
    Id(Uuid),
}

/// A partition that the broker leads.
#[derive(Clone, Copy)]
struct Log {
    id: PartitionId,
    bounds: Bounds,
    /// Of the offsets topic, which reads as empty: groups are not stored as records.
    is_internal: bool,
}

impl Call<'_> {
    fn admit(self) -> Result<(), Refusal> {
        self.injected.map_or(Ok(()), |code| Err(refuse(code, "groupscope injected this error")))
    }

    fn admit_items(self, count: usize) -> Result<(), Refusal> {
        self.admit()?;
        if count > MAX_ADMIN_ITEMS {
            let cause = format!("the request has {count} items, and {MAX_ADMIN_ITEMS} is the most");
            return Err(refuse(ErrorCode::POLICY_VIOLATION, cause));
        }
        Ok(())
    }

    /// `epoch` is the leader's epoch as the client knows it.
    fn log(self, topic: TopicRef, index: i32, epoch: i32) -> Result<Log, Refusal> {
        self.admit()?;
        let groups = self.server.groups();
        let cluster = groups.cluster();
        let name = match topic {
            TopicRef::Name(name) => name,
            TopicRef::Id(id) => cluster.topic_name(id).ok_or_else(|| unknown_topic_id(id))?,
        };
        let unknown = || {
            let cause = format!("there is no partition {index} of topic `{name}`");
            refuse(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, cause)
        };
        let leader = cluster.leader(name, index).ok_or_else(unknown)?;
        if leader != self.broker {
            let cause = format!("broker {leader} leads partition {index} of topic `{name}`");
            return Err(refuse(ErrorCode::NOT_LEADER_OR_FOLLOWER, cause));
        }
        let stale = |code| Err(refuse(code, format!("the leader's epoch is {LEADER_EPOCH}")));
        match epoch {
            NONE | LEADER_EPOCH => {}
            ..NONE => return stale(ErrorCode::FENCED_LEADER_EPOCH),
            _ => return stale(ErrorCode::UNKNOWN_LEADER_EPOCH),
        }
        let id = PartitionId { topic: cluster.topic(name).unwrap_or_default().id, index };
        let is_internal = name == Cluster::OFFSETS_TOPIC;
        let internal = is_internal.then_some(Bounds { start: 0, end: 0 });
        let bounds = internal.or_else(|| self.server.store.bounds(id)).ok_or_else(unknown)?;
        Ok(Log { id, bounds, is_internal })
    }

    /// A topic that clients may change.
    fn own_topic(self, name: &str) -> Result<Topic, Refusal> {
        check_not_internal(name)?;
        self.server.store.topic(name).ok_or_else(|| {
            refuse(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, format!("there is no topic `{name}`"))
        })
    }
}

impl<'a> TopicRef<'a> {
    fn new(is_by_id: bool, name: &'a str, id: Uuid) -> Self {
        if is_by_id { Self::Id(id) } else { Self::Name(name) }
    }
}

/// The cause is cut short, since it may quote a name that fills a protocol string by itself.
pub(crate) fn refuse(code: ErrorCode, cause: impl AsRef<str>) -> Refusal {
    const MAX_CHARS: usize = 600;
    Refusal { code, message: cause.as_ref().chars().take(MAX_CHARS).collect() }
}

fn unknown_topic_id(id: Uuid) -> Refusal {
    refuse(ErrorCode::UNKNOWN_TOPIC_ID, format!("no topic has the id {id}"))
}

fn check_name(name: &str) -> Result<(), Refusal> {
    Cluster::check_topic_name(name)
        .map_err(|cause| refuse(ErrorCode::INVALID_TOPIC_EXCEPTION, cause))
}

fn check_not_internal(name: &str) -> Result<(), Refusal> {
    if name == Cluster::OFFSETS_TOPIC {
        let cause = format!("only the coordinator changes `{name}`");
        return Err(refuse(ErrorCode::INVALID_TOPIC_EXCEPTION, cause));
    }
    Ok(())
}

/// The `error_code` and `error_message` of a reply's part.
fn verdict<T>(outcome: &Result<T, Refusal>) -> (ErrorCode, Option<String>) {
    match outcome {
        Ok(_) => (ErrorCode::NONE, None),
        Err(refusal) => (refusal.code, Some(refusal.message.clone())),
    }
}

/// Waits for a write, unless it was refused before it could be queued.
async fn settle<T>(
    queued: Result<impl Future<Output = Result<T, Refusal>>, Refusal>,
) -> Result<T, Refusal> {
    queued?.await
}

/// Writes that are all queued before any is awaited share a sync.
async fn settle_all<T>(
    queued: Vec<Result<impl Future<Output = Result<T, Refusal>>, Refusal>>,
) -> Vec<Result<T, Refusal>> {
    let mut outcomes = Vec::new();
    for write in queued {
        outcomes.push(settle(write).await);
    }
    outcomes
}

/// Tells which items of a request are named more than once.
struct Repeats<T>(BTreeSet<T>);

impl<T: Ord + Clone> Repeats<T> {
    fn among(items: impl Iterator<Item = T>) -> Self {
        let mut seen = BTreeSet::new();
        Self(items.filter(|item| !seen.insert(item.clone())).collect())
    }

    fn check(&self, item: &T) -> Result<(), Refusal> {
        match self.0.contains(item) {
            true => Err(refuse(ErrorCode::INVALID_REQUEST, "the request names this twice")),
            false => Ok(()),
        }
    }
}
