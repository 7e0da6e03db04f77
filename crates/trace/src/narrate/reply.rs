//! What each reply tells its receiver.

use groupscope_events::Phase;
use groupscope_wire::messages::JoinGroupResponse;
use groupscope_wire::{ApiKey, ErrorCode, Response};

use super::mention::mention;
use super::{NOTICEABLE_MS, Teller, broker_name, epochs, heartbeat};
use crate::{ClientId, Message, words};

impl Teller<'_> {
    pub(super) fn reply(&mut self, message: &Message) {
        let who = &mention(message.client);
        let broker = broker_name(message.broker, true);
        if message.error.is_error() {
            self.told.gist = message.error.to_string();
            if self.is_injected(message) {
                return self.stress(format!("The injected fault refuses with {}.", message.error));
            }
            return self.refusal(who, message);
        }
        self.told.gist = "ok".to_owned();
        let is_simulated = !self.trace.is_observed;
        match message.response_body() {
            Some(Response::ApiVersions(_)) => {
                self.say(format!("{broker} lists the versions that it speaks."));
                if is_simulated {
                    self.say(format!(
                        "For each request, {who} will use the highest that both know, unless a \
                         version is pinned."
                    ));
                }
            }
            Some(Response::Metadata(reply)) => {
                let topics: Vec<String> = (reply.topics.iter())
                    .map(|topic| {
                        let partitions = words::count(topic.partitions.len(), "partition");
                        format!("{} has {partitions}", topic.name.as_deref().unwrap_or("a topic"))
                    })
                    .collect();
                let brokers = words::count(reply.brokers.len(), "broker");
                self.say(format!("The cluster has {brokers}."));
                if !topics.is_empty() {
                    self.say(format!("{}.", words::list(&topics)));
                }
            }
            Some(Response::FindCoordinator(reply)) => {
                let node = reply.coordinators.first().map_or(reply.node_id, |found| found.node_id);
                self.told.gist = format!("broker {node}");
                self.stress(format!("Broker {node} coordinates this group."));
                if is_simulated {
                    self.say(format!(
                        "{who} sends it all group requests, on a connection of their own."
                    ));
                }
            }
            Some(Response::JoinGroup(reply)) => self.join_reply(who, message, &reply),
            Some(Response::SyncGroup(reply)) => {
                let share = self.share(message.client, &reply.assignment);
                let how = match self.now.is_kip848() {
                    true => "which it has worked out itself",
                    false => "byte for byte as the leader wrote it",
                };
                self.say(format!("The coordinator hands {who} its share, {how}: {share}."));
                self.told.gist = share;
            }
            Some(Response::ConsumerGroupHeartbeat(reply)) => {
                epochs::tell_reply(self, message.client, &reply);
            }
            Some(Response::Heartbeat(_)) => {
                let timeout = self.aside(Some(message.client), "session.timeout.ms");
                self.say(format!(
                    "Nothing calls for a new join. {who}'s session is good for another \
                     session.timeout.ms{timeout}."
                ));
            }
            Some(Response::LeaveGroup(_)) => match is_simulated {
                true => self.say(format!("{who} is out of the group.")),
                false => self.say("Whoever the request named is out of the group."),
            },
            Some(Response::OffsetCommit(_)) => {
                let place = self.hedged(" in __consumer_offsets", "");
                self.say(format!("The offsets are stored{place}."));
            }
            Some(Response::OffsetFetch(_)) if !is_simulated => {
                self.say("These are the committed offsets, with -1 where there is none.");
            }
            Some(Response::DeleteGroups(_)) => self.say("The group is gone, with its offsets."),
            Some(Response::OffsetDelete(_)) => self.say("The offsets are gone."),
            Some(Response::OffsetFetch(_)) => self.say(format!(
                "{who} starts reading at these offsets. Where there is none (-1), \
                 auto.offset.reset decides."
            )),
            _ => self.say(format!("{broker} answers {who}.")),
        }
    }

    fn join_reply(&mut self, who: &str, message: &Message, reply: &JoinGroupResponse) {
        let generation = reply.generation_id;
        let assignor = reply.protocol_name.as_deref().unwrap_or("the chosen assignor");
        let leads = reply.leader == reply.member_id;
        let role = match reply.leader.as_str() {
            "" => "no leader",
            _ if leads => "leader",
            _ => "follower",
        };
        self.told.gist = format!("gen {generation} · {role}");
        let waited_ms =
            self.request_of(message).map(|sent| self.step.at_ms.saturating_sub(sent.at_ms));
        self.say(match waited_ms {
            Some(ms @ NOTICEABLE_MS..) if !self.trace.is_untimed => {
                format!(
                    "After {} of waiting, {who} is in generation {generation}.",
                    words::span(ms)
                )
            }
            _ => format!("{who} is in generation {generation}."),
        });
        if reply.leader.is_empty() {
            self.say(format!(
                "A KIP-848 group has no leader, and that generation is {who}'s own member epoch. It \
                 asks for its partitions with SyncGroup."
            ));
        } else if reply.skip_assignment {
            self.stress(format!("{who} still leads, but is told to keep the assignment in force."));
        } else if leads {
            self.stress(format!("{who} is the leader, so it alone is sent the list of members."));
            self.say(format!(
                "It runs {assignor} on their subscriptions. The broker never computes an assignment \
                 in this protocol."
            ));
        } else {
            let leader = self.name_of(&reply.leader);
            self.say(format!(
                "The leader is {leader}, so the list of members here is empty. {who} asks for its \
                 {} with SyncGroup.",
                self.share_noun(message.client)
            ));
        }
    }

    /// The assignors of a refused consumer and of the first few members.
    fn offers(&self, refused: ClientId) -> String {
        let members = self.now.members.iter().filter_map(|member| member.client).take(3);
        let offers = std::iter::once(refused).chain(members).filter_map(|client| {
            let names = self.consumer(client)?.settings.get("partition.assignment.strategy")?;
            Some(format!("{} offers {}.", mention(client), names.replace(',', " and ")))
        });
        offers.collect::<Vec<_>>().join(" ")
    }

    /// Whose id has the instance id of a fenced consumer. It is not always a newer one.
    fn instance_holder(&self, fenced: ClientId) -> String {
        let instance_id = |client| self.consumer(client)?.instance_id();
        let mut holder =
            "Either a newer consumer took it, or a reload brought an older id back.".to_owned();
        for member in &self.now.members {
            let Some(client) = member.client else { continue };
            if instance_id(client).is_none() || instance_id(client) != instance_id(fenced) {
                continue;
            }
            let name = self.name_of(&member.id);
            if client != fenced {
                return format!("It is held by {name}, and two consumers cannot share one.");
            }
            if !self.trace.is_observed && self.now.is_superseded(&member.id) {
                holder = format!(
                    "It is held by {name}: the group was loaded without the new id, which was never stored."
                );
            }
        }
        holder
    }

    fn refusal(&mut self, who: &str, message: &Message) {
        let broker = broker_name(message.broker, true);
        if let Some((point, detail)) = heartbeat::refusal(who, message.error) {
            self.stress(point);
            return self.say(detail);
        }
        let (point, detail) = match (message.error, message.api) {
            (ErrorCode::MEMBER_ID_REQUIRED, _) => (
                "This is not a failure.".to_owned(),
                format!(
                    "The reply carries a new member id, and {who} joins again with it. The extra \
                     round keeps a client that retries its first join from filling the group with \
                     members that will never answer."
                ),
            ),
            (ErrorCode::REBALANCE_IN_PROGRESS, ApiKey::HEARTBEAT) if self.step.changes.is_empty() => (
                "The group is still rebalancing.".to_owned(),
                format!("That is no news to {who}, and only renews its session."),
            ),
            (ErrorCode::REBALANCE_IN_PROGRESS, ApiKey::HEARTBEAT) => (
                format!("This is how {who} learns of the rebalance."),
                "Its session is renewed, but it must join again to stay in the group.".to_owned(),
            ),
            (ErrorCode::REBALANCE_IN_PROGRESS, ApiKey::SYNC_GROUP) => (
                "Another rebalance began before this one finished.".to_owned(),
                format!("{who} gets no assignment from this generation."),
            ),
            (ErrorCode::REBALANCE_IN_PROGRESS, ApiKey::OFFSET_COMMIT) => (
                "The offsets were not stored.".to_owned(),
                "Commits are refused while the group waits for its new assignment.".to_owned(),
            ),
            (ErrorCode::UNKNOWN_MEMBER_ID, _) => (
                format!("The coordinator has no member with {who}'s id."),
                "Either it was removed, or the id was never stored. Any partitions that it had may have \
                 gone to others.".to_owned(),
            ),
            (ErrorCode::FENCED_INSTANCE_ID, _) => (
                "The coordinator has this group.instance.id under another member id.".to_owned(),
                self.instance_holder(message.client),
            ),
            (ErrorCode::ILLEGAL_GENERATION, ApiKey::OFFSET_COMMIT)
                if self.consumer(message.client).is_some_and(|it| it.phase == Phase::Syncing) =>
            (
                format!("The rebalance overtook this commit, which has {who}'s old generation."),
                match self.consumer(message.client).and_then(|it| it.settings.get("stale_commit_bug")) {
                    Some(has_bug) if has_bug == "true" => {
                        "Before 2.10, librdkafka now forgets the new one, so its next request is refused too."
                    }
                    _ => "It can be made again once the member has its assignment.",
                }
                .to_owned(),
            ),
            (ErrorCode::ILLEGAL_GENERATION, _) => (
                format!(
                    "{who}'s generation is not {}.",
                    if self.now.is_kip848() { "its member epoch" } else { "the group's" }
                ),
                "The coordinator refuses it, so that a member which missed a rebalance cannot act \
                 on an old assignment."
                    .to_owned(),
            ),
            (ErrorCode::NOT_COORDINATOR, _) => (
                format!("{broker} does not coordinate this group{}.", self.hedged(" any more", "")),
                "The reply does not say who does; that takes another FindCoordinator.".to_owned(),
            ),
            (ErrorCode::INCONSISTENT_GROUP_PROTOCOL, ApiKey::JOIN_GROUP) if self.now.is_kip848() => (
                format!("This KIP-848 group does not take {who} as a classic member."),
                "It must be a consumer, offer an assignor that the other classic members offer, and \
                 be allowed by group.consumer.migration.policy."
                    .to_owned(),
            ),
            (ErrorCode::INCONSISTENT_GROUP_PROTOCOL, ApiKey::JOIN_GROUP) => (
                format!(
                    "{who} offers no assignor that every member also offers{}.",
                    self.hedged("", ", or has another protocol type")
                ),
                format!("{} The group is left undisturbed.", self.offers(message.client)),
            ),
            (ErrorCode::INVALID_SESSION_TIMEOUT, _) => (
                format!("The broker does not allow {who}'s session.timeout.ms{}.", self.aside(Some(message.client), "session.timeout.ms")),
                "It must lie between group.min.session.timeout.ms and group.max.session.timeout.ms, \
                 which by default are 6 s and 30 min."
                    .to_owned(),
            ),
            (code, _) => (
                format!("{broker} refuses with {code}."),
                code.meaning().unwrap_or("Kafka 4.4 does not define this code.").to_owned(),
            ),
        };
        self.stress(point);
        self.say(detail);
    }
}
