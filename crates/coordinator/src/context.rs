//! What every handler needs besides the group that it works on.

use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::Response;

use crate::batch::batch_bytes;
use crate::shard::GroupKey;
use crate::timers::Timers;
use crate::writes::{PendingWrites, Sequel};
use crate::{BrokerConfig, Cluster, Effects, Record, Reply, ReplyToken, Write, WriteId, shape};

pub(crate) struct Context<'a> {
    pub(crate) now_ms: Millis,
    pub(crate) config: &'a BrokerConfig,
    pub(crate) cluster: &'a Cluster,
    pub(crate) timers: &'a mut Timers,
    pub(crate) writes: &'a mut PendingWrites,
    pub(crate) effects: Effects,
    /// Writes that the store never sees. They fail once their handler has returned.
    pub(crate) oversized_writes: Vec<WriteId>,
    /// The members had no protocol to vote for. Kafka throws there, which fails the request at hand.
    pub(crate) vote_failed: bool,
}

/// A request that is owed a reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Caller {
    pub(crate) token: ReplyToken,
    pub(crate) version: i16,
    /// It has had its reply, and only holds its member's place.
    pub(crate) is_answered: bool,
}

impl Context<'_> {
    pub(crate) fn reply(&mut self, caller: Caller, mut body: Response) {
        if !caller.is_answered {
            shape::fit_to_version(&mut body, caller.version);
            self.effects.replies.push(Reply { token: caller.token, body });
        }
    }

    pub(crate) fn emit(&mut self, group: &GroupKey, event: GroupEvent) {
        self.effects.events.push((group.id.clone(), event));
    }

    pub(crate) fn write(&mut self, group: &GroupKey, records: Vec<Record>, sequel: Sequel) {
        let id = self.writes.start(group.clone(), sequel);
        if batch_bytes(&records) as u64 > self.config.max_batch_bytes {
            self.oversized_writes.push(id);
        } else {
            self.effects.writes.push(Write { id, partition: group.partition, records });
        }
    }

    /// Stores records that nobody waits for, if there are any. They need not fit one batch.
    pub(crate) fn write_unawaited(&mut self, group: &GroupKey, records: Vec<Record>) {
        if !records.is_empty() {
            self.write_any_size(group, records, Sequel::Nothing);
        }
    }

    pub(crate) fn write_any_size(
        &mut self,
        group: &GroupKey,
        records: Vec<Record>,
        sequel: Sequel,
    ) {
        let id = self.writes.start(group.clone(), sequel);
        self.effects.writes.push(Write { id, partition: group.partition, records });
    }

    pub(crate) fn after_ms(&self, delay_ms: Millis) -> Millis {
        self.now_ms.saturating_add(delay_ms)
    }
}
