//! Finds out which member id Kafka makes for a request, so that ours can make the same. Equal ids
//! give equal hash orders, and so every reply can be compared exactly.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

use crate::cast::Cast;
use crate::compare::decode;
use crate::kafka::Connection;
use crate::ours::Ours;
use crate::probes::Probes;
use crate::script::Step;

const UUID_LEN: usize = 36;

#[derive(Default)]
pub(crate) struct Discovery {
    /// The bits of the id that Kafka has made, or 0 if it made none.
    pub(crate) entropy: u128,
    /// Kafka's reply, if it had to be read for the id in it.
    pub(crate) early_reply: Option<Vec<u8>>,
}

pub(crate) struct IdFinder<'a> {
    pub(crate) probes: &'a mut Probes,
    pub(crate) cast: &'a mut Cast,
    pub(crate) ours: &'a mut Ours,
}

impl IdFinder<'_> {
    /// `who` has just sent the request to Kafka alone, and is given the id.
    pub(crate) fn discover(
        mut self,
        who: &str,
        request: &RequestFrame,
        connection: &mut Connection,
    ) -> Result<Discovery> {
        let wants_id = match &request.body {
            Request::JoinGroup(join) => join.member_id.is_empty(),
            Request::ConsumerGroupHeartbeat(beat) => beat.member_id.is_empty(),
            _ => false,
        };
        if !wants_id {
            return Ok(Discovery::default());
        }
        let mut group = self.probes.settle()?;
        let early_reply = connection.reply_within(Duration::ZERO)?;
        if early_reply.is_none() && group.error_code == ErrorCode::GROUP_ID_NOT_FOUND {
            self.write_beside_group()?;
            group = self.probes.settle()?;
        }
        let mut ids: Vec<_> = group.members.into_iter().map(|member| member.member_id).collect();
        match early_reply.as_ref().map(|reply| decode(request, reply)).transpose()? {
            Some(Response::JoinGroup(reply)) => ids.push(reply.member_id),
            Some(Response::ConsumerGroupHeartbeat(reply)) => {
                ids.extend(reply.member_id);
                // A refusal can name the id that the member would have had.
                ids.extend(
                    reply.error_message.iter().flat_map(|it| it.split(' ')).map(str::to_owned),
                );
            }
            _ => {}
        }
        let mut new_ids = ids.into_iter().filter(|id| self.cast.owner_of(id).is_none());
        let mut entropy = 0;
        if let Some((bits, id)) = new_ids.find_map(|id| Some((bits_of(&id)?, id))) {
            entropy = bits;
            self.cast.give_id(who, id);
        }
        Ok(Discovery { entropy, early_reply })
    }

    /// A group that has stored nothing shows its members only after a write to its partition.
    fn write_beside_group(&mut self) -> Result<()> {
        let (cluster, group) = (&self.ours.cluster, &self.probes.group);
        let partition = cluster.offsets_partition(group);
        let mut names = (0..).map(|number| format!("{group}-{number}"));
        let neighbour = names.find(|name| cluster.offsets_partition(name) == partition);
        let step = format!("neighbour commit group={}", neighbour.context("no neighbour")?);
        let Step::Ask(commit) = Step::parse(&step)? else { bail!("`{step}` is no request") };
        let commit = self.cast.request(&commit)?;
        self.probes.connection.ask(&commit)?;
        self.ours.send(commit, 0).map(drop)
    }
}

/// A classic group's ids end in a UUID, and a KIP-848 group's are one in base64.
fn bits_of(id: &str) -> Option<u128> {
    match id.len().checked_sub(UUID_LEN) {
        Some(start) => u128::from_str_radix(&id.get(start..)?.replace('-', ""), 16).ok(),
        None => Some(u128::from_be_bytes(URL_SAFE_NO_PAD.decode(id).ok()?.try_into().ok()?)),
    }
}
