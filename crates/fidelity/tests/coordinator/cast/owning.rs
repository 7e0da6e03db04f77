//! The requests in which a client says what it reads and owns, and the replies that tell it.

use anyhow::{Context, Result};
use groupscope_wire::Response;
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::{ConsumerGroupHeartbeatRequest, TopicIdPartitions};

use super::{Cast, NEVER_MS, instance_id, unless_null};
use crate::script::Ask;
use crate::topics::Share;

impl Cast {
    /// Left to itself, a client joins if it has no epoch, and otherwise sends only what it owns.
    pub(super) fn beat(
        &mut self,
        ask: &Ask,
        group_id: String,
    ) -> Result<ConsumerGroupHeartbeatRequest> {
        let member_epoch = self.epoch(ask)?;
        let joins = member_epoch == 0;
        let needs_id = joins && ask.version != Some(0) && self.id_of(&ask.who, 0).is_empty();
        if ask.option("id").map_or(needs_id, |id| id == "new") {
            self.give_id(&ask.who, format!("{}-{:08x}", ask.who, fastrand::u32(..)));
        }
        let pattern = ask.option("pattern").map(|it| self.topics.full_pattern(it));
        let pattern = pattern.or(ask.option("regex").map(str::to_owned));
        let names = match ask.option("topics") {
            Some("null") => None,
            None if !joins || pattern.is_some() => None,
            _ => Some(self.topic_names(ask)),
        };
        let owned = self.owned(ask, if joins { "" } else { "told" })?.map(|shares| {
            let by_id = |(_, topic_id, partitions)| TopicIdPartitions {
                topic_id,
                partitions,
                ..Default::default()
            };
            shares.into_iter().map(by_id).collect()
        });
        Ok(ConsumerGroupHeartbeatRequest {
            group_id,
            member_id: self.member_id(ask),
            member_epoch,
            instance_id: instance_id(ask),
            rack_id: ask.option("rack").and_then(unless_null),
            rebalance_timeout_ms: match ask.number("rebalance")? {
                Some(ms @ 0..) => ms * self.stretch,
                Some(unset) => unset,
                None if joins => NEVER_MS,
                None => -1,
            },
            subscribed_topic_names: names,
            subscribed_topic_regex: pattern,
            server_assignor: ask.option("assignor").and_then(unless_null),
            topic_partitions: owned,
            ..Default::default()
        })
    }

    pub(super) fn epoch(&self, ask: &Ask) -> Result<i32> {
        let client = self.client(&ask.who);
        let own = client.generation.unwrap_or(0).max(0);
        Ok(match ask.option("epoch") {
            Some("own") => own,
            Some("old") => client.previous_epoch,
            Some("next") => own + 1,
            _ => ask.number("epoch")?.unwrap_or(own),
        })
    }

    /// A JoinGroup's metadata, in the oldest version that holds what the step gives.
    pub(super) fn subscription(&self, ask: &Ask) -> Result<Vec<u8>> {
        if ask.option("topics") == Some("unreadable") {
            return Ok(vec![0xff; 3]);
        }
        let (owned, rack_id) = (self.owned(ask, "null")?, ask.option("rack").map(str::to_owned));
        let version = if rack_id.is_some() { 3 } else { i16::from(owned.is_some()) };
        let owned_partitions = owned.into_iter().flatten().map(by_name).collect();
        let topics = self.topic_names(ask);
        let body = Subscription { topics, owned_partitions, rack_id, ..Default::default() };
        Ok(Versioned::new(version, body).encode()?)
    }

    /// What a leader gives the one at `place` when it deals the topics of `deal` to `count` members.
    pub(super) fn dealt(&self, ask: &Ask, place: usize, count: usize) -> Result<Vec<u8>> {
        let (mut turns, mut assigned_partitions) = ((0..count).cycle(), Vec::new());
        for name in ask.list("deal", "") {
            let size = self.topics.get(name).map_or(1, |topic| topic.partitions);
            let numbers: Vec<_> = (0..size).filter(|_| turns.next() == Some(place)).collect();
            if !numbers.is_empty() {
                let share = (self.topics.full_name(name), Default::default(), numbers);
                assigned_partitions.push(by_name(share));
            }
        }
        let user_data = ask.option("data").map(Vec::from);
        let body = Assignment { assigned_partitions, user_data };
        Ok(Versioned::new(0, body).encode()?)
    }

    /// The partitions that a reply gives its client, if it gives any.
    pub(super) fn told_by(&self, reply: &Response) -> Option<Vec<Share>> {
        match reply {
            Response::ConsumerGroupHeartbeat(reply) => {
                let shares = reply.assignment.as_ref()?.topic_partitions.iter().map(|it| {
                    let topic = self.topics.all().find(|topic| topic.id == it.topic_id);
                    let name = topic.map(|topic| topic.name.clone()).unwrap_or_default();
                    (name, it.topic_id, it.partitions.clone())
                });
                Some(shares.collect())
            }
            Response::SyncGroup(reply) => {
                let assignment = Assignment::decode(&reply.assignment).ok()?.body;
                let shares = assignment.assigned_partitions.into_iter().map(|it| {
                    let topic = self.topics.all().find(|topic| topic.name == it.topic);
                    (it.topic, topic.map(|topic| topic.id).unwrap_or_default(), it.partitions)
                });
                Some(shares.collect())
            }
            _ => None,
        }
    }

    /// Reads a list of partitions, or `told` for those that the client was last given.
    pub(super) fn shares(&self, ask: &Ask, key: &str, default: &str) -> Result<Vec<Share>> {
        let mut told = self.client(&ask.who).told.into_iter().rev();
        match ask.option(key).unwrap_or(default) {
            "told" => Ok(told.next().unwrap_or_default()),
            "old" => Ok(told.nth(1).unwrap_or_default()),
            list => {
                let shares = list.split_terminator(',').map(|entry| self.topics.share(entry));
                shares.collect::<Result<_>>().with_context(|| format!("`{key}`"))
            }
        }
    }

    fn owned(&self, ask: &Ask, default: &str) -> Result<Option<Vec<Share>>> {
        let is_null = ask.option("owned").unwrap_or(default) == "null";
        (!is_null).then(|| self.shares(ask, "owned", default)).transpose()
    }

    fn topic_names(&self, ask: &Ask) -> Vec<String> {
        ask.list("topics", "red").into_iter().map(|name| self.topics.full_name(name)).collect()
    }
}

fn by_name((topic, _, partitions): Share) -> TopicPartitions {
    TopicPartitions { topic, partitions }
}
