//! KIP-848 groups.

mod checks;
mod durability;
mod epochs;
mod migration;
mod offsets;
mod patterns;
mod random;
mod static_members;

use groupscope_coordinator::ReplyToken;
use groupscope_events::{GroupState, Standing};
use groupscope_wire::messages::*;

use crate::client::{GROUP, TOPIC, TOPIC_ID};
use crate::harness::Broker;

type Beat = ConsumerGroupHeartbeatRequest;

const AT_ONCE: (&str, &str) = ("group.consumer.assignment.interval.ms", "0");

/// A heartbeat that says nothing new.
fn beat(id: &str, member_epoch: i32) -> Beat {
    Beat { group_id: GROUP.to_owned(), member_id: id.to_owned(), member_epoch, ..Beat::default() }
}

/// Reports these partitions of [`TOPIC`] as held.
fn holding(id: &str, epoch: i32, partitions: &[i32]) -> Beat {
    let partitions = partitions.to_vec();
    let topic = TopicIdPartitions { topic_id: TOPIC_ID, partitions, ..Default::default() };
    let topics = if topic.partitions.is_empty() { Vec::new() } else { vec![topic] };
    Beat { topic_partitions: Some(topics), ..beat(id, epoch) }
}

/// Subscribes to [`TOPIC`], with a rebalance timeout of 20 s.
fn join(id: &str) -> Beat {
    let subscribed_topic_names = Some(vec![TOPIC.to_owned()]);
    Beat { rebalance_timeout_ms: 20_000, subscribed_topic_names, ..holding(id, 0, &[]) }
}

fn as_instance(instance_id: &str, beat: Beat) -> Beat {
    Beat { instance_id: Some(instance_id.to_owned()), ..beat }
}

impl Broker {
    /// It computes each target at once. `a` holds both partitions at epoch 2.
    fn with_a(settings: &[(&str, &str)]) -> Self {
        let mut broker = Self::with(&[&[AT_ONCE], settings].concat());
        assert_eq!(broker.told(join("a")), (2, Some(vec![0, 1])));
        broker
    }

    /// At epoch 3, `a` holds partition 0 and `b` holds partition 1.
    fn with_a_and_b() -> Self {
        let mut broker = Self::with_a(&[]);
        broker.told(join("b"));
        broker.told(beat("a", 2));
        broker.told(holding("a", 2, &[0]));
        assert_eq!(broker.told(beat("b", 3)), (3, Some(vec![1])));
        broker
    }

    fn answer_to(&self, token: ReplyToken) -> ConsumerGroupHeartbeatResponse {
        body!(ConsumerGroupHeartbeat, self.reply(token))
    }

    /// The epoch and the partitions in the reply, which must be no error.
    fn told(&mut self, beat: Beat) -> (i32, Option<Vec<i32>>) {
        let token = self.send(1, beat);
        let reply = self.answer_to(token);
        assert_eq!((reply.error_code.0, reply.error_message), (0, None));
        let topics = reply.assignment.map(|assignment| assignment.topic_partitions.into_iter());
        (reply.member_epoch, topics.map(|topics| topics.flat_map(|it| it.partitions).collect()))
    }

    /// The error code and the message, with a space between.
    fn refused(&mut self, beat: Beat) -> String {
        let token = self.send(1, beat);
        let reply = self.answer_to(token);
        format!("{} {}", reply.error_code.0, reply.error_message.unwrap_or_default())
    }

    /// The state, the group epoch and the target epoch.
    fn epochs(&self) -> (GroupState, i32, i32) {
        let view = self.view().unwrap();
        (view.state, view.generation, view.target_epoch.expect("the group is classic"))
    }

    fn standing(&self, id: &str) -> Option<Standing> {
        self.view()?.members.into_iter().find(|member| member.member_id == id)?.standing
    }

    fn describe_consumers(&mut self, version: i16) -> DescribedConsumerGroup {
        let group_ids = vec![GROUP.to_owned()];
        let request = ConsumerGroupDescribeRequest { group_ids, ..Default::default() };
        body!(ConsumerGroupDescribe, self.call(version, request)).groups.remove(0)
    }
}
