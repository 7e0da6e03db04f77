//! One request, from when it is sent to both sides until Kafka answers it.

use std::time::Duration;

use anyhow::{Result, bail};
use groupscope_coordinator::ReplyToken;
use groupscope_wire::messages::DescribedGroup;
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

/// The one difference that is let pass. Kafka forgets a parked request when its member sends
/// another like it, and a parked SyncGroup when its member is removed. We answer both.
pub(crate) fn is_dropped_by_kafka(
    parked: &Request,
    ours: &Response,
    latest: Option<&Request>,
    kafkas_group: impl FnOnce() -> Result<DescribedGroup>,
) -> Result<bool> {
    use Request::{JoinGroup, SyncGroup};
    Ok(match (parked, latest, ours) {
        (SyncGroup(sync), ..) if ours.error() == ErrorCode::UNKNOWN_MEMBER_ID => {
            kafkas_group()?.members.iter().all(|member| member.member_id != sync.member_id)
        }
        _ if ours.error() != ErrorCode::REBALANCE_IN_PROGRESS => false,
        (SyncGroup(old), Some(SyncGroup(new)), _) => old.member_id == new.member_id,
        (_, Some(JoinGroup(new)), Response::JoinGroup(old)) => old.member_id == new.member_id,
        _ => false,
    })
}

#[test]
fn refusing_a_parked_sync_is_let_pass_only_once_its_member_is_gone() -> Result<()> {
    use groupscope_wire::messages::{SyncGroupRequest, SyncGroupResponse};
    let sync = SyncGroupRequest { member_id: "b".into(), ..Default::default() }.into();
    let error_code = ErrorCode::UNKNOWN_MEMBER_ID;
    let refusal = SyncGroupResponse { error_code, ..Default::default() }.into();
    for (member, is_let_pass) in [("a", true), ("b", false)] {
        let mut group = DescribedGroup { members: vec![Default::default()], ..Default::default() };
        group.members[0].member_id = member.into();
        assert_eq!(is_dropped_by_kafka(&sync, &refusal, None, || Ok(group))?, is_let_pass);
    }
    Ok(())
}
