//! What a server can tell of real clients. It sees their frames, and never their insides.

use groupscope_events::{MemberEvent, Phase};
use groupscope_wire::messages::LeaveGroupRequest;
use groupscope_wire::{ApiKey, ErrorCode};

use super::happening::WATCHES_TOPICS;
use super::mention::mention;
use super::request::assigned;
use super::{Teller, Tone};
use crate::{Change, ClientId, Consumer, Fate, Happening, Message, words};

impl Teller<'_> {
    /// The title and sentence of a happening that only a server has, or that it knows less about.
    pub(super) fn sighting(
        &self,
        client: Option<ClientId>,
        happening: &Happening,
    ) -> Option<(String, String)> {
        let who = client.map(mention).unwrap_or_default();
        let is_observed = self.trace.is_observed;
        let (title, sentence) = match happening {
            Happening::Began { coordinator, .. } if is_observed => (
                "The recording begins".to_owned(),
                &*format!("Broker {coordinator} coordinates the group."),
            ),
            Happening::Started { library, topics, .. } if is_observed => {
                (format!("{who} appears"), &*introduction(&who, library, topics))
            }
            Happening::Recognized { library, topics, .. } => {
                (format!("{who} is already here"), &*introduction(&who, library, topics))
            }
            Happening::Resumed { .. } => (
                "The group is under way".to_owned(),
                "This is how the group stands. What came before is not in the recording.",
            ),
            Happening::Tabulated { .. } => (
                "A table shows the group".to_owned(),
                "It has no time, and shows neither subscriptions nor how this came about.",
            ),
            Happening::Disconnected => (
                format!("{who} hangs up"),
                &*format!(
                    "{who} has no connection left, so its partitions are shown as unread. The \
                     coordinator goes on counting it for {}.",
                    self.session(client)
                ),
            ),
            Happening::Reconnected if is_observed => {
                (format!("{who} is back"), "It has opened a new connection.")
            }
            Happening::Evicted => (
                format!("{who} is evicted"),
                &*format!("{who} is told only in the reply to a request."),
            ),
            Happening::RebalanceForced => {
                ("A rebalance is forced".to_owned(), "No member has asked for one.")
            }
            Happening::Tampered { delay_ms, error } => {
                let delay = delay_ms.map(|ms| format!("delay it by {}", words::span(ms)));
                let failure = error.map(|code| format!("fail it with {}", ErrorCode(code)));
                let harms: Vec<String> = [delay, failure].into_iter().flatten().collect();
                let sentence = format!("The server was told to {}.", words::list(&harms));
                let title = match delay_ms {
                    Some(ms) => format!("A fault holds {who}'s request for {}", words::span(*ms)),
                    None => format!("A fault fails {who}'s request"),
                };
                return Some((title, sentence));
            }
            Happening::TopicsNoticed { topics } => (
                format!(
                    "The recording now follows {}",
                    words::list(&topics.keys().collect::<Vec<_>>())
                ),
                "It leaves a topic out until a member subscribes to it or is assigned it.",
            ),
            Happening::TopicCreated { topic, partitions } => (
                format!(
                    "{topic} is created with {}",
                    words::count(*partitions as usize, "partition")
                ),
                match self.now.is_kip848() {
                    true => WATCHES_TOPICS,
                    false => {
                        "It goes unread unless a consumer notices it and asks for a rebalance."
                    }
                },
            ),
            Happening::TopicDeleted { topic } => (
                format!("{topic} is deleted"),
                match self.now.is_kip848() {
                    true => WATCHES_TOPICS,
                    false => {
                        "Members keep its partitions until one of them notices and asks for a rebalance."
                    }
                },
            ),
            _ => return None,
        };
        Some((title, sentence.to_owned()))
    }

    /// A member's event that was worked out from frames.
    pub(super) fn inference(&mut self, client: ClientId, event: &MemberEvent) {
        let who = &mention(client);
        let is_told = self.step.message().is_some_and(|it| it.api == ApiKey::SYNC_GROUP);
        let (tone, verb, partitions) = match event {
            MemberEvent::PhaseChanged(Phase::Closed) => {
                self.headline(format!("{who} is gone"));
                return self.say(format!(
                    "{who} is not in the group, and has no connection to its coordinator."
                ));
            }
            MemberEvent::PhaseChanged(Phase::Unjoined) if self.told.title.is_empty() => {
                self.headline(format!("{who} is out of the group"));
                return self.say(format!("The coordinator no longer knows {who}'s member id."));
            }
            MemberEvent::Rejoining(reason)
                if self.consumer(client).is_some_and(|it| it.rejoining != Some(*reason)) =>
            {
                return self.rejoining(client, *reason);
            }
            // It was worked out from the coordinator's event, which has been told.
            MemberEvent::Revoked(partitions)
                if self.speaks_kip848(client)
                    && !matches!(self.step.changes.first(), Some(Change::Member(..))) =>
            {
                let listed = words::partitions(partitions);
                return self.note(Some(client), Tone::Busy, format!("has revoked {listed}"));
            }
            MemberEvent::Revoked(partitions) if is_told => (Tone::Busy, "must give up", partitions),
            MemberEvent::Revoked(partitions) => (Tone::Busy, "no longer claims", partitions),
            MemberEvent::Lost(partitions) => (Tone::Bad, "has lost", partitions),
            MemberEvent::Assigned { partitions, .. } => (Tone::Good, "gains", partitions),
            _ => return,
        };
        if !partitions.is_empty() {
            let listed = words::partitions(partitions);
            self.headline(format!("{who} is out of the group"));
            self.note(Some(client), tone, format!("{verb} {listed}"));
            self.say(format!("{who} {verb} {listed}."));
        }
    }

    /// An admin tool sends LeaveGroup too, in the name of others.
    pub(super) fn leave_request(&mut self, client: ClientId, request: &LeaveGroupRequest) {
        let whom = if self.consumer(client).is_some() { "itself" } else { "others" };
        self.say(format!("{} asks to take {whom} out of the group.", mention(client)));
        self.quote_reason(request.members.first().and_then(|member| member.reason.as_deref()));
    }

    pub(super) fn quote_reason(&mut self, reason: Option<&str>) {
        if let Some(reason) = reason.filter(|it| self.trace.is_observed && !it.is_empty()) {
            self.say(format!("It gives the reason “{reason}”."));
        }
    }

    /// Whether this reply's error came from a fault, and so says nothing about the group.
    pub(super) fn is_injected(&self, reply: &Message) -> bool {
        let before = reply.request.and_then(|step| self.trace.steps.get(step.checked_sub(1)?));
        let happening = before.and_then(|step| step.happening());
        matches!(happening, Some(Happening::Tampered { error: Some(_), .. }))
    }

    /// Whether a fault held this request back when it came.
    pub(super) fn was_delayed(&self, request: &Message) -> bool {
        let steps = &self.trace.steps;
        let since = steps.iter().skip(steps.partition_point(|step| step.at_ms < request.sent_ms));
        let mut between = since.take_while(|step| step.at_ms <= self.step.at_ms);
        between.any(|step| {
            step.message().is_some_and(|it| {
                (it.fate, it.client, it.sent_ms) == (Fate::Held, request.client, request.sent_ms)
            })
        })
    }

    /// An encoded assignment in words, as far as this client's protocol lets it be read.
    pub(super) fn share(&self, client: ClientId, bytes: &[u8]) -> String {
        match self.shows_partitions(client) {
            true => words::partitions(&assigned(bytes)),
            false => words::count(bytes.len(), "byte"),
        }
    }

    pub(super) fn share_noun(&self, client: ClientId) -> &'static str {
        if self.shows_partitions(client) { "partitions" } else { "share" }
    }

    fn shows_partitions(&self, client: ClientId) -> bool {
        self.consumer(client).is_none_or(Consumer::shows_partitions)
    }
}

fn introduction(who: &str, library: &str, topics: &[String]) -> String {
    let software = if library.is_empty() { "has not named its software" } else { "runs " };
    match topics {
        [] => format!("{who} {software}{library}."),
        _ => format!("{who} {software}{library}, and is interested in {}.", words::list(topics)),
    }
}
