//! The driver's own requests, which wait for Kafka and read the group on both sides.

use anyhow::{Context, Result, bail};
use groupscope_wire::messages::{
    DescribedConsumerGroup, DescribedGroup, LeaveGroupRequest, LeavingMember,
};
use groupscope_wire::{RequestFrame, Response};

use crate::cast::{self, Cast};
use crate::compare::{decode, same_reply};
use crate::kafka::{Connection, Kafka};
use crate::ours::Ours;

pub(crate) struct Probes {
    pub(crate) group: String,
    pub(crate) connection: Connection,
}

impl Probes {
    pub(crate) fn open(kafka: &Kafka, group: String) -> Result<Self> {
        Ok(Self { group, connection: Connection::open(kafka)? })
    }

    /// Returns the group once Kafka has done all that it was asked to.
    pub(crate) fn settle(&mut self) -> Result<DescribedGroup> {
        let [first, second, describe] = self.barrier();
        self.connection.ask(&first)?;
        self.connection.ask(&second)?;
        match decode(&describe, &self.connection.ask(&describe)?)? {
            Response::DescribeGroups(mut reply) => reply.groups.pop().context("no group"),
            other => bail!("the wrong reply: {other:?}"),
        }
    }

    /// The group as KIP-848 describes it.
    pub(crate) fn inspect(&mut self) -> Result<DescribedConsumerGroup> {
        let inspection = self.inspection();
        match decode(&inspection, &self.connection.ask(&inspection)?)? {
            Response::ConsumerGroupDescribe(mut reply) => reply.groups.pop().context("no group"),
            other => bail!("the wrong reply: {other:?}"),
        }
    }

    /// Compares the offsets and both descriptions of the group.
    pub(crate) fn compare(&mut self, ours: &mut Ours, is_a_request_open: bool) -> Result<()> {
        let [first, compared @ ..] = self.barrier();
        if is_a_request_open {
            // It may overtake that request, so its reply means nothing.
            self.connection.ask(&first)?;
        }
        for probe in compared.into_iter().chain([self.inspection()]) {
            let theirs = self.connection.ask(&probe)?;
            let token = ours.send(probe.clone(), 0)?;
            let reply = ours.take_reply(token).context("we parked a probe")?;
            same_reply(&probe, &theirs, reply).with_context(|| probe.body.api())?;
        }
        Ok(())
    }

    /// Frees the broker of parked requests and timers.
    pub(crate) fn disband(&mut self, cast: &Cast) -> Result<()> {
        let leaver = |id: &String| LeavingMember { member_id: id.clone(), ..Default::default() };
        let (group_id, members) = (self.group.clone(), cast.ids().map(leaver).collect());
        let leave = LeaveGroupRequest { group_id, members, ..Default::default() };
        self.connection.ask(&RequestFrame::new(5, 0, "probe", leave.into())).map(drop)
    }

    fn inspection(&self) -> RequestFrame {
        RequestFrame::new(1, 0, "probe", cast::inspect(self.group.clone()).into())
    }

    /// A barrier, on a broker with one network thread and one request thread. By the first reply,
    /// Kafka has read what was sent earlier on any connection. The second request queues behind
    /// that, and waits for its writes. By the third reply, the replies that this set off are sent.
    fn barrier(&self) -> [RequestFrame; 3] {
        let offsets =
            RequestFrame::new(9, 0, "probe", cast::fetch(self.group.clone(), None).into());
        let group = RequestFrame::new(6, 0, "probe", cast::describe(self.group.clone()).into());
        [offsets.clone(), offsets, group]
    }
}
