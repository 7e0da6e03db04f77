//! What a capture or a log shows. It may have missed anything, so nothing is told from absence.

use groupscope_events::{
    Adoption, ConsumerGroupEvent, CoordinatorLoss, Detail, GroupEvent, LeaveReason, MemberEvent,
    Phase, RejoinReason, Removal, Trigger,
};
use groupscope_wire::ErrorCode;

use super::mention::mention;
use super::{Teller, Tone};
use crate::{Cause, Change, ClientId, Happening, Origin, Stimulus, words};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn tell_change(teller: &mut Teller<'_>, change: &Change) {
        match change {
            Change::Group(group, event) if *group == teller.now.group => teller.shown_of_group(event),
            Change::Member(client, event) => teller.shown_of_member(*client, event),
            _ => {}
        }
    }

    /// `false` if the usual words fit.
    pub(super) fn tell_happening(teller: &mut Teller<'_>, client: Option<ClientId>, happening: &Happening) -> bool {
        let Some((title, sentence)) = teller.shown_happening(client, happening) else { return false };
        teller.headline(title);
        teller.say(sentence);
        true
    }
}

/// Such as `generation 4`, where a negative one is unknown.
fn numbered(noun: &str, number: i32) -> String {
    if number < 0 { format!("a new {noun}") } else { format!("{noun} {number}") }
}

impl Teller<'_> {
    fn is_from_logs(&self) -> bool {
        self.trace.origin == Some(Origin::Logs)
    }

    fn source(&self) -> &'static str {
        if self.is_from_logs() { "log" } else { "capture" }
    }

    /// What this step adds about the rebalance of one generation.
    fn details(&self, of: i32) -> impl Iterator<Item = &Detail> {
        self.step.group_events(self.now.group).filter_map(move |event| match event {
            GroupEvent::Shown { generation, detail } if *generation == of => Some(detail),
            _ => None,
        })
    }

    fn shown_happening(
        &self,
        client: Option<ClientId>,
        happening: &Happening,
    ) -> Option<(String, String)> {
        let (who, source) = (client.map(mention).unwrap_or_default(), self.source());
        Some(match happening {
            Happening::Began { coordinator, .. } => (
                format!("The {source} begins"),
                match coordinator {
                    0.. => format!("Broker {coordinator} coordinates the group."),
                    _ => "It does not say which broker coordinates the group.".to_owned(),
                },
            ),
            Happening::Resumed { .. } => (
                "The group is under way".to_owned(),
                format!(
                    "The {source} does not show what came before, and may not show every member."
                ),
            ),
            Happening::Started { library, .. } | Happening::Recognized { library, .. }
                if library.is_empty() =>
            {
                (format!("{who} appears"), format!("The {source} shows {who} from here on."))
            }
            Happening::CoordinatorMoved { broker, .. } => (
                "The coordinator moves".to_owned(),
                match broker {
                    0.. => format!("Broker {broker} coordinates the group from here on."),
                    _ => "Another broker coordinates the group from here on.".to_owned(),
                },
            ),
            Happening::TopicsNoticed { topics } => (
                format!("The {source} shows {}", words::list(&topics.keys().collect::<Vec<_>>())),
                "A topic is left out until something says which partitions it has.".to_owned(),
            ),
            Happening::Disconnected => (
                format!("{who} hangs up"),
                format!(
                    "{who}'s last connection in the {source} has closed. Unless it comes back, the \
                     coordinator goes on counting it for {}.",
                    self.session(client)
                ),
            ),
            _ => return None,
        })
    }

    fn shown_of_group(&mut self, event: &GroupEvent) {
        let source = self.source();
        match event {
            GroupEvent::Created => {
                self.headline("The group is empty");
                self.say("The group has no members so far.");
            }
            GroupEvent::MemberIdIssued { .. } if self.is_from_logs() => {
                self.headline("A member id is handed out");
                self.group_event(event);
            }
            GroupEvent::MemberAdded { member_id, .. } if self.step.message().is_none() => {
                let who = self.step.client().map_or_else(|| self.name_of(member_id), mention);
                self.headline(format!("{who} joins"));
                self.say(format!("The group has {who} as a member."));
            }
            GroupEvent::MemberReplaced { instance_id, .. } => {
                self.headline(format!("{instance_id} is back"));
                self.group_event(event);
            }
            GroupEvent::MemberRemoved { member_id, why: Removal::Left } => {
                if self.step.message().is_none() {
                    let who = self.name_of(member_id);
                    self.headline(format!("{who} leaves"));
                    self.say(format!("{who} has left the group."));
                }
            }
            GroupEvent::MemberRemoved { member_id, why: Removal::Unknown } => {
                let who = self.name_of(member_id);
                self.headline(format!("{who} is gone"));
                self.note(None, Tone::Bad, format!("{who} gone"));
                self.say(format!("{who} is no longer a member. The {source} does not show why."));
            }
            GroupEvent::RebalanceStarted { trigger: Trigger::Unknown, .. } => {
                self.headline("The group is rebalancing");
                self.note(None, Tone::Busy, "PreparingRebalance".to_owned());
                self.stress(format!("A rebalance has begun. The {source} does not show why."));
            }
            GroupEvent::RebalanceStarted { client_reason, .. } => {
                self.group_event(event);
                if self.step.message().is_none() {
                    self.quote_reason(client_reason.as_deref());
                }
            }
            GroupEvent::JoinCompleted { generation, protocol, leader, members, .. }
                if self.step.leaves_members(*generation, members) =>
            {
                if self.details(*generation).any(|it| *it == Detail::JoinUnknown) {
                    self.headline("A join phase has ended");
                    return self
                        .say(format!("The {source} does not show how the last rebalance ended."));
                }
                self.shown_generation(*generation, members.len());
                if let Some(protocol) = protocol {
                    self.say(format!("Its assignor is {protocol}."));
                }
                if let Some(leader) = leader {
                    self.say(format!("{} is the leader.", self.name_of(leader)));
                }
            }
            GroupEvent::JoinCompleted { generation: ..0, .. } => {
                self.headline("The group is empty");
                self.stress("Nobody is left, so the group is Empty.");
            }
            GroupEvent::JoinDeadlineSet { .. } => {}
            GroupEvent::Stabilized { generation } => {
                self.headline("The group is Stable");
                self.note(None, Tone::Good, "Stable".to_owned());
                let generation = numbered("generation", *generation);
                self.stress(format!(
                    "The assignment is in, and the group is Stable in {generation}."
                ));
            }
            GroupEvent::Loaded { state, generation, .. } => {
                self.shown_standing(state.name(), numbered("generation", *generation));
            }
            GroupEvent::Shown { detail, .. } => self.shown_detail(detail),
            GroupEvent::Consumer(event) if self.shown_of_epochs(event) => {}
            _ => self.group_event(event),
        }
    }

    fn shown_standing(&mut self, state: &str, number: String) {
        self.headline(format!("The group is {state}"));
        self.note(None, Tone::Good, state.to_owned());
        self.say(format!("The group is {state}, in {number}."));
    }

    fn shown_generation(&mut self, generation: i32, listed: usize) {
        let stated = self.details(generation).filter_map(|detail| match detail {
            Detail::SomeMembers { count } => Some(count.map(|it| it as usize)),
            _ => None,
        });
        let count = stated.last().unwrap_or(Some(listed));
        let named = numbered("generation", generation);
        self.headline("The join phase ends");
        self.note(None, Tone::Busy, format!("CompletingRebalance · {named}"));
        self.stress(match count {
            Some(count) => {
                format!("The group is in {named}, with {}.", words::count(count, "member"))
            }
            None => format!("The group is in {named}."),
        });
    }

    fn shown_detail(&mut self, detail: &Detail) {
        const MAX_SHARES: usize = 5;
        let source = self.source();
        match detail {
            Detail::StartUnknown => self.say(format!("The {source} does not show when it began.")),
            Detail::SomeMembers { count: None } => {
                self.say(format!("The {source} may not show all its members."));
            }
            Detail::WaitedFor { member_id: Some(id) } => {
                self.say(format!("It waited longest for {}.", self.name_of(id)));
            }
            // A frame that carries the assignment has told it.
            Detail::Assignment(shares) if self.step.message().is_none() && self.is_from_logs() => {
                self.headline("The partitions are assigned");
                for (id, partitions) in shares.iter().take(MAX_SHARES) {
                    self.say(format!(
                        "{} gets {}.",
                        self.name_of(id),
                        words::partitions(partitions)
                    ));
                }
                if let more @ 1.. = shares.len().saturating_sub(MAX_SHARES) {
                    self.say(format!("And so on for {more} more."));
                }
            }
            _ => {}
        }
    }

    /// `false` if the usual words fit.
    fn shown_of_epochs(&mut self, event: &ConsumerGroupEvent) -> bool {
        match event {
            ConsumerGroupEvent::Adopted { why: Adoption::Loaded, state, epoch, .. } => {
                self.shown_standing(state.name(), numbered("epoch", *epoch));
            }
            ConsumerGroupEvent::EpochRaised { epoch, trigger, member_id }
                if Cause::of(*trigger, member_id.as_deref(), None, self.now) == Cause::Unknown =>
            {
                self.headline("The group epoch has risen");
                self.note(None, Tone::Busy, format!("group epoch {epoch}"));
                let source = self.source();
                self.stress(format!(
                    "The group epoch has reached {epoch}. The {source} does not show why."
                ));
            }
            // Targets that are not listed may have changed too.
            ConsumerGroupEvent::TargetComputed { epoch, assignor, targets }
                if assignor.is_empty() || targets.is_empty() =>
            {
                self.headline("New targets are computed");
                self.note(None, Tone::Busy, format!("targets for epoch {epoch}"));
                let with =
                    if assignor.is_empty() { String::new() } else { format!(" with {assignor}") };
                self.say(format!("The coordinator has computed targets for epoch {epoch}{with}."));
            }
            _ => return false,
        }
        true
    }

    fn shown_of_member(&mut self, client: ClientId, event: &MemberEvent) {
        let is_own_line = matches!(self.step.stimulus, Stimulus::Client(_))
            && matches!(
                event,
                MemberEvent::Leaving(_)
                    | MemberEvent::Failed { .. }
                    | MemberEvent::CommitWithheld { .. }
            );
        if !(self.is_from_logs() || is_own_line) {
            return self.inference(client, event);
        }
        let who = mention(client);
        let Some((tone, deed, more)) = self.logged(client, event) else { return };
        self.headline(format!("{who} {deed}"));
        self.note(Some(client), tone, deed.clone());
        self.say(format!("{who} {deed}{more}."));
    }

    /// What a member's line says: a few words that follow its name, and the rest of the sentence.
    fn logged(&self, client: ClientId, event: &MemberEvent) -> Option<(Tone, String, String)> {
        let listed = |verb: &str, partitions| format!("{verb} {}", words::partitions(partitions));
        let (tone, deed, more): (Tone, &str, &str) = match event {
            MemberEvent::PhaseChanged(Phase::Joining) => (Tone::Busy, "asks to join", ""),
            MemberEvent::PhaseChanged(Phase::Syncing) => {
                (Tone::Busy, "has joined", ", and waits for its assignment")
            }
            MemberEvent::PhaseChanged(Phase::Closed) => (Tone::Plain, "has ended", ""),
            MemberEvent::CoordinatorFound { .. } => (Tone::Plain, "finds its coordinator", ""),
            MemberEvent::CoordinatorLost(why) => (
                Tone::Bad,
                "loses its coordinator",
                match why {
                    CoordinatorLoss::SessionTimedOut => ": no heartbeat was answered for a session",
                    CoordinatorLoss::RequestTimedOut => ": a request timed out",
                    _ => "",
                },
            ),
            MemberEvent::Rejoining(reason) => {
                (Tone::Busy, "will join again", &*rejoin_reason(*reason))
            }
            MemberEvent::Leaving(LeaveReason::PollIntervalExceeded) => (
                Tone::Bad,
                "misses its poll",
                &*format!(
                    ": the application has not polled for max.poll.interval.ms{}, so it gives up \
                     its place",
                    self.aside(Some(client), "max.poll.interval.ms")
                ),
            ),
            MemberEvent::Leaving(LeaveReason::Unsubscribed) => (Tone::Plain, "unsubscribes", ""),
            MemberEvent::Leaving(_) => (Tone::Plain, "closes", " in good order"),
            MemberEvent::Revoked(it) if !it.is_empty() => {
                (Tone::Busy, &*listed("gives up", it), "")
            }
            MemberEvent::Lost(it) if !it.is_empty() => (Tone::Bad, &*listed("has lost", it), ""),
            MemberEvent::Assigned { partitions, .. } => {
                (Tone::Good, &*listed("gains", partitions), "")
            }
            MemberEvent::Failed { code: Some(code), .. } => {
                (Tone::Bad, "fails", &*format!(" on {}", ErrorCode(*code)))
            }
            MemberEvent::Failed { message, .. } => (Tone::Bad, "fails", &*format!(": {message}")),
            MemberEvent::CommitWithheld { is_rebalancing } => (
                Tone::Bad,
                "cannot commit",
                if *is_rebalancing {
                    " during the rebalance"
                } else {
                    ", as it is not in the group"
                },
            ),
            _ => return None,
        };
        Some((tone, deed.to_owned(), more.to_owned()))
    }
}

fn rejoin_reason(reason: RejoinReason) -> String {
    let why = match reason {
        RejoinReason::Error { code } => return format!(", as a reply had {}", ErrorCode(code)),
        RejoinReason::SubscriptionChanged => "its subscription has changed",
        RejoinReason::PartitionsChanged => "its topics' partitions have changed",
        RejoinReason::RevokedCooperatively => "it has freed partitions for others",
        RejoinReason::PollResumed => "the application polls again",
        RejoinReason::SessionTimedOut => "its session has timed out",
        RejoinReason::RequestFailed => "its last try failed",
        RejoinReason::AssignmentRefused => "it was given a topic that it does not subscribe to",
        _ => return String::new(),
    };
    format!(", as {why}")
}
