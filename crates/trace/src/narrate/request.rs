//! What each request asks for.

use groupscope_events::Partitions;
use groupscope_wire::Request;
use groupscope_wire::consumer::Assignment;
use groupscope_wire::messages::{JoinGroupRequest, OffsetCommitRequest, SyncGroupRequest};

use super::mention::mention;
use super::{Teller, broker_name, epochs};
use crate::{ClientId, Message, words};

const MAX_SHARES: usize = 5;

impl Teller<'_> {
    pub(super) fn request(&mut self, message: &Message) {
        let Message { client, broker, .. } = *message;
        let broker = broker_name(broker, false);
        let who = &mention(client);
        match message.request_body() {
            Some(Request::ApiVersions(_)) => self.say(format!(
                "{who} has opened a connection to {broker}, and asks which versions of each \
                 request it speaks."
            )),
            Some(Request::Metadata(request)) => {
                let topics = request.topics.unwrap_or_default();
                let count = words::count(topics.len(), "topic id");
                let has_ids = !topics.is_empty();
                let names: Vec<String> = topics.into_iter().filter_map(|topic| topic.name).collect();
                self.say(match names.is_empty() {
                    true if has_ids => format!("{who} asks {broker} to look up {count}."),
                    true => format!("{who} asks {broker} for the layout of the cluster."),
                    false => format!(
                        "{who} asks {broker} for the partitions of {}.",
                        words::list(&names)
                    ),
                });
            }
            Some(Request::FindCoordinator(_)) => {
                self.told.gist = "who coordinates?".to_owned();
                self.say(format!(
                    "{who} asks {broker} which broker coordinates its group. Any broker can \
                     tell: the hash of the group id picks a partition of __consumer_offsets, and \
                     that partition's leader is the coordinator."
                ));
            }
            Some(Request::JoinGroup(request)) => self.join_request(who, &request),
            Some(Request::SyncGroup(request)) => self.sync_request(client, &request),
            Some(Request::ConsumerGroupHeartbeat(request)) => epochs::tell_heartbeat(self, client, &request),
            Some(Request::Heartbeat(request)) => {
                self.told.gist = format!("gen {}", request.generation_id);
                let interval = self.aside(Some(client), "heartbeat.interval.ms");
                self.say(format!(
                    "{who} tells the coordinator that it is alive, as it does once in each \
                     heartbeat.interval.ms{interval}. The coordinator never speaks first, so the \
                     reply is also {who}'s chance to hear of a rebalance."
                ));
            }
            Some(Request::LeaveGroup(request)) if self.trace.is_observed => {
                self.leave_request(client, &request);
            }
            Some(Request::LeaveGroup(_)) => self.say(format!(
                "{who} says that it is leaving, so the group need not wait for its session to expire."
            )),
            Some(Request::OffsetCommit(request)) => self.commit_request(client, &request),
            Some(Request::OffsetFetch(_)) => self.say(format!(
                "{who} asks for the committed offsets of {}.",
                self.hedged("its new partitions, to carry on where the last owner stopped", "the group")
            )),
            Some(Request::DeleteGroups(_)) => self.say(format!(
                "{who} asks for the group to be deleted, which is refused while it has members."
            )),
            Some(Request::OffsetDelete(_)) => self.say(format!(
                "{who} asks for committed offsets to be deleted, which is refused for a topic that a \
                 member subscribes to."
            )),
            _ => self.say(format!("{who} sends {} to {broker}.", message.api)),
        }
    }

    fn join_request(&mut self, who: &str, request: &JoinGroupRequest) {
        let offers = words::list(&request.protocols.iter().map(|p| &p.name).collect::<Vec<_>>());
        let id = &request.member_id;
        self.told.gist =
            if id.is_empty() { "no member id".to_owned() } else { words::short_id(id) };
        let is_pending = self.now.pending.iter().any(|pending| pending.id == *id);
        self.say(match &request.group_instance_id {
            Some(instance_id) if id.is_empty() => {
                format!("{who} asks to join as the static member {instance_id}, offering {offers}.")
            }
            None if id.is_empty() => {
                format!("{who} asks to join the group, offering {offers}. It has no member id yet.")
            }
            _ if is_pending => format!("{who} joins again, now with the id that it was given."),
            _ if self.now.is_kip848() => {
                format!("{who} joins again, which is how a classic member reports what it holds.")
            }
            _ => format!("{who} joins the next generation under the id it has, offering {offers}."),
        });
        self.quote_reason(request.reason.as_deref());
    }

    fn sync_request(&mut self, client: ClientId, request: &SyncGroupRequest) {
        let who = &mention(client);
        if request.assignments.is_empty() {
            self.told.gist = "what is mine?".to_owned();
            let noun = self.share_noun(client);
            return self.say(format!("{who} asks for its {noun}, and has none to hand out."));
        }
        self.told.gist = format!("plan for {}", words::count(request.assignments.len(), "member"));
        if self.now.is_kip848() {
            return self.say(format!("{who} sends a plan, which a KIP-848 group ignores."));
        }
        let mut shares: Vec<String> = (request.assignments.iter())
            .map(|share| {
                let partitions = self.share(client, &share.assignment);
                format!("{} gets {partitions}.", self.name_of(&share.member_id))
            })
            .collect();
        groupscope_sorted::sort(&mut shares);
        let assignor = self.now.protocol.clone().unwrap_or_else(|| "chosen".to_owned());
        self.stress(format!(
            "As leader, {who} has run the {assignor} assignor and sends the result."
        ));
        let more = shares.len().saturating_sub(MAX_SHARES);
        shares.into_iter().take(MAX_SHARES).for_each(|share| self.say(share));
        if more > 0 {
            self.say(format!("And so on for {more} more."));
        }
        let withheld = self.left_out_of(request);
        if assignor == "cooperative-sticky" && !withheld.is_empty() {
            self.say(format!(
                "Nobody gets {} yet: a partition moves only after its owner has let it go.",
                words::partitions(&withheld)
            ));
        }
    }

    /// The partitions that some consumer holds and that the plan gives to nobody.
    fn left_out_of(&self, request: &SyncGroupRequest) -> Partitions {
        let mut given = Partitions::new();
        for (topic, numbers) in request.assignments.iter().flat_map(|it| assigned(&it.assignment)) {
            given.entry(topic).or_default().extend(&numbers);
        }
        given.values_mut().for_each(|numbers| groupscope_sorted::sort(numbers));
        let members = self.now.member_clients();
        let mut left_out = Partitions::new();
        for (client, consumer) in &self.now.consumers {
            let held = consumer.owned.iter().filter(|_| members.contains(client));
            for (topic, numbers) in held {
                let is_given = |number: &&i32| {
                    given.get(topic).is_some_and(|given| given.binary_search(number).is_ok())
                };
                for number in numbers.iter().filter(|number| !is_given(number)) {
                    left_out.entry(topic.clone()).or_default().push(*number);
                }
            }
        }
        left_out.values_mut().for_each(|numbers| groupscope_sorted::sort(numbers));
        left_out
    }

    fn commit_request(&mut self, client: ClientId, request: &OffsetCommitRequest) {
        let partitions = request.topics.iter().map(|topic| topic.partitions.len()).sum();
        self.say(format!(
            "{} {} {}, so that any later owner resumes there.",
            mention(client),
            self.hedged("stores how far it has read in", "commits offsets for"),
            words::count(partitions, "partition"),
        ));
        if let generation @ 0.. = request.generation_id_or_member_epoch {
            let (short, noun) = match self.speaks_kip848(client) {
                true => ("epoch", "member epoch"),
                false => ("gen", "generation"),
            };
            self.told.gist = format!("{short} {generation}");
            self.say(format!(
                "It sends {noun} {generation}, which lets the coordinator refuse a member that is \
                 out of date."
            ));
        }
    }
}

/// The partitions in an encoded assignment; none if it cannot be read.
pub(super) fn assigned(bytes: &[u8]) -> Partitions {
    let topics = Assignment::decode(bytes).map(|blob| blob.body.assigned_partitions);
    let mut partitions = Partitions::new();
    for mut topic in topics.unwrap_or_default() {
        groupscope_sorted::sort(&mut topic.partitions);
        partitions.insert(topic.topic, topic.partitions);
    }
    partitions
}
