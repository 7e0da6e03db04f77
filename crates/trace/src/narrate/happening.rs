//! What was done to a consumer or to the cluster from outside.

use super::Teller;
use super::mention::mention;
use crate::{ClientId, Consumer, Happening, words};

pub(super) const WATCHES_TOPICS: &str = "Under KIP-848 the coordinator watches the subscribed \
                                         topics, and acts on a change at the next \
                                         ConsumerGroupHeartbeat or JoinGroup.";

impl Teller<'_> {
    pub(super) fn happening(&mut self, client: Option<ClientId>, happening: &Happening) {
        if let Some((title, sentence)) = self.sighting(client, happening) {
            self.headline(title);
            return self.say(sentence);
        }
        let who = client.map(mention).unwrap_or_default();
        let session = self.session(client);
        let speaks_kip848 = client.is_some_and(|client| self.speaks_kip848(client));
        let (title, sentence) = match happening {
            Happening::Began { group, offsets_partition, coordinator, .. } => (
                "The cluster is up".to_owned(),
                format!(
                    "The group id {} hashes to partition {offsets_partition} of \
                     __consumer_offsets. Broker {coordinator} leads that partition, which makes it \
                     the group's coordinator. The group itself comes into being at the first join.",
                    self.trace.groups.get(group.0).map_or("", String::as_str)
                ),
            ),
            Happening::Started { library, topics, settings } => (
                format!("{who} starts"),
                format!(
                    "{who} is a {library} consumer that subscribes to {}. It knows only the \
                     brokers' addresses, so it must first find its group's coordinator.",
                    match settings.get(Consumer::PATTERN).filter(|it| !it.is_empty()) {
                        Some(pattern) if topics.is_empty() => format!("the pattern {pattern}"),
                        _ => words::list(topics),
                    }
                ),
            ),
            Happening::AskedToStop
                if client.and_then(|it| self.consumer(it)).is_some_and(|it| it.stalled) =>
            {
                (
                    format!("{who} is told to stop"),
                    "The application is stalled, so it closes only once the stall ends.".to_owned(),
                )
            }
            Happening::AskedToStop => (
                format!("{who} is stopped"),
                format!("The application closes {who} in good order."),
            ),
            Happening::Killed => (
                format!("{who} is killed"),
                format!(
                    "{who} dies without a word. A closed connection means nothing to the \
                     coordinator, which goes on counting {who} for as long as \
                     {session}. Meanwhile nobody reads its partitions."
                ),
            ),
            Happening::Stalled { until_ms } => (
                format!("{who} stalls for {}", self.span_until(*until_ms)),
                format!(
                    "The application stops calling poll(). Heartbeats go on from another thread, \
                     but only until max.poll.interval.ms{} has passed. Meanwhile a rebalance \
                     may have to wait for {who}.",
                    self.aside(client, "max.poll.interval.ms")
                ),
            ),
            Happening::PollResumed => {
                (format!("{who} polls again"), "The application is back in poll().".to_owned())
            }
            Happening::CutOff { until_ms } => (
                format!("{who} is cut off for {}", self.span_until(*until_ms)),
                format!(
                    "No packet gets to or from {who}, and neither side is told. If this outlasts \
                     {session}, the group carries on without it."
                ),
            ),
            Happening::Reconnected => (
                format!("{who}'s network heals"),
                "Whatever was stuck on a connection that is still open now arrives.".to_owned(),
            ),
            Happening::Subscribed { topics } => (
                format!("{who} subscribes to {}", words::list(topics)),
                format!(
                    "The group hears of a subscription only in a {}.",
                    if speaks_kip848 { "heartbeat" } else { "JoinGroup" }
                ),
            ),
            Happening::Rollout(stage) => super::rollout::tell(stage, &who),
            Happening::Skipped => (
                format!("{who} has already ended"),
                format!("The scenario has an event for {who} here, which is skipped."),
            ),
            Happening::TopicGrew { topic, partitions } if self.now.is_kip848() => {
                (format!("{topic} grows to {partitions} partitions"), WATCHES_TOPICS.to_owned())
            }
            Happening::TopicGrew { topic, partitions } => {
                let leader = self.now.leader().and_then(|leader| self.consumer(leader));
                let age = leader.and_then(Consumer::metadata_refresh_ms).map(words::span);
                (
                    format!("{topic} grows to {partitions} partitions"),
                    format!(
                        "The coordinator does not watch topics. The new partitions go unread unless \
                         a consumer sees the count change{} and asks for a rebalance. Java asks only \
                         as leader, and librdkafka only for its own topics.",
                        age.map(|age| format!(", which can take {age},")).unwrap_or_default()
                    ),
                )
            }
            Happening::CoordinatorMoved { broker, .. } if self.now.coordinator == Some(*broker) => {
                (
                    format!("The coordinator stays on broker {broker}"),
                    "It was there already.".to_owned(),
                )
            }
            Happening::CoordinatorMoved { broker, .. } => (
                format!("The coordinator moves to broker {broker}"),
                format!(
                    "Broker {broker} now leads the group's partition of __consumer_offsets, and \
                     starts to load the group from it. No consumer is told."
                ),
            ),
            _ => return,
        };
        self.headline(title);
        self.say(sentence);
    }
}
