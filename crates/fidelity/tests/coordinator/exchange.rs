//! One request, from when it is sent to both sides until Kafka answers it.

use std::time::Duration;

use anyhow::{Result, bail};
use groupscope_coordinator::ReplyToken;
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

use crate::compare::{decode, same_reply};
use crate::kafka::Connection;
use crate::script::Ask;

pub(crate) struct Exchange {
    pub(crate) ask: Ask,
    pub(crate) request: RequestFrame,
    pub(crate) connection: Connection,
    pub(crate) token: ReplyToken,
    /// A reply that was read early, for the member id in it.
    pub(crate) early_reply: Option<Vec<u8>>,
    /// Ours has refused it, where Kafka must stay silent for good.
    pub(crate) is_abandoned: bool,
}

impl Exchange {
    /// The one difference that is let pass. Kafka forgets a parked request when its member sends
    /// another like it, and a parked SyncGroup when its member is removed. We answer both.
    pub(crate) fn is_dropped_by_kafka(&self, ours: &Response, latest: Option<&Request>) -> bool {
        use Request::{JoinGroup, SyncGroup};
        match (&self.request.body, latest, ours) {
            (SyncGroup(_), ..) if ours.error() == ErrorCode::UNKNOWN_MEMBER_ID => true,
            _ if ours.error() != ErrorCode::REBALANCE_IN_PROGRESS => false,
            (SyncGroup(old), Some(SyncGroup(new)), _) => old.member_id == new.member_id,
            (_, Some(JoinGroup(new)), Response::JoinGroup(old)) => old.member_id == new.member_id,
            _ => false,
        }
    }

    pub(crate) fn check_reply(&mut self, ours: Response, patience: Duration) -> Result<Response> {
        match self.reply_within(patience)? {
            Some(theirs) => same_reply(&self.request, &theirs, ours),
            None => bail!("Kafka keeps it parked, and we answer {}", ours.error()),
        }
    }

    pub(crate) fn check_parked(&mut self) -> Result<()> {
        let Some(reply) = self.reply_within(Duration::ZERO)? else { return Ok(()) };
        let code = decode(&self.request, &reply)?.error();
        let ours = if self.is_abandoned { "took it for abandoned" } else { "keep it parked" };
        bail!("Kafka answers `{}` with {code}, and we {ours}", self.ask)
    }

    fn reply_within(&mut self, wait: Duration) -> Result<Option<Vec<u8>>> {
        self.early_reply
            .take()
            .map_or_else(|| self.connection.reply_within(wait), |it| Ok(Some(it)))
    }
}
