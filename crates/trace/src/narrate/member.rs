//! What a consumer did about it.

use groupscope_events::{CoordinatorLoss, LeaveReason, MemberEvent, Phase, RejoinReason};

use super::mention::mention;
use super::{Teller, Tone};
use crate::{ClientId, Consumer, words};

impl Teller<'_> {
    pub(super) fn member_event(&mut self, client: ClientId, event: &MemberEvent) {
        let who = &mention(client);
        let at = Some(client);
        match event {
            MemberEvent::PhaseChanged(Phase::Closed)
                if self.consumer(client).is_some_and(Consumer::is_running) =>
            {
                self.headline(format!("{who} has closed"));
                self.note(at, Tone::Plain, "closed".to_owned());
                self.say(format!("{who}'s process ends."));
            }
            MemberEvent::CoordinatorLost(loss) => {
                self.headline(format!("{who} gives up on its coordinator"));
                self.note(at, Tone::Bad, "looks for the coordinator".to_owned());
                let why = match loss {
                    CoordinatorLoss::SessionTimedOut => {
                        "No heartbeat was answered for a whole session"
                    }
                    CoordinatorLoss::RequestTimedOut => "A request went unanswered for too long",
                    CoordinatorLoss::Disconnected => "The connection is gone",
                    _ => return self.say(format!("{who} looks for the coordinator again.")),
                };
                self.say(format!("{why}, so {who} looks for the coordinator again."));
            }
            MemberEvent::Rejoining(reason) => self.rejoining(client, *reason),
            MemberEvent::Leaving(reason) => self.leaving(client, *reason),
            MemberEvent::Revoked(partitions) if !partitions.is_empty() => {
                let listed = words::partitions(partitions);
                let keeps = self.consumer(client).is_some_and(|now| now.owned != *partitions);
                self.headline(format!("{who} revokes"));
                self.note(at, Tone::Busy, format!("revokes {listed}"));
                self.say(match keeps {
                    true => format!("{who} gives up {listed}, and goes on reading the rest."),
                    false => format!("{who} gives up all it has, {listed}, and stops reading."),
                });
            }
            MemberEvent::Lost(partitions) if !partitions.is_empty() => {
                let listed = words::partitions(partitions);
                self.headline(format!("{who} loses its partitions"));
                self.note(at, Tone::Bad, format!("loses {listed}"));
                self.say(format!(
                    "{who} drops {listed} as lost. It cannot commit them first, so whatever it \
                     read since its last commit is read again."
                ));
            }
            MemberEvent::Assigned { partitions, .. } => {
                self.headline(format!("{who}'s callback returns"));
                if !partitions.is_empty() {
                    let listed = words::partitions(partitions);
                    self.note(at, Tone::Good, format!("reads {listed}"));
                    self.stress(format!("{who} starts reading {listed}."));
                } else if self.consumer(client).is_some_and(|now| now.owned.is_empty()) {
                    let when = if self.now.is_kip848() { "for now" } else { "in this generation" };
                    self.say(format!("{who} has nothing to read {when}."));
                } else {
                    self.say(format!("{who} gains nothing new."));
                }
            }
            MemberEvent::CommitWithheld { is_rebalancing } => {
                self.headline(format!("{who}'s commit fails"));
                self.note(at, Tone::Bad, "commit fails".to_owned());
                let why = match is_rebalancing {
                    true => "it is rebalancing. A commit after the rebalance can succeed",
                    false => "it is no longer a member. The next owner reads those records again",
                };
                self.say(format!("{who}'s client refuses to send the commit, because {why}."));
            }
            MemberEvent::Failed { message, .. } => {
                self.headline(format!("{who} fails"));
                self.note(at, Tone::Bad, "fatal error".to_owned());
                self.stress(format!(
                    "This is fatal, and {who} ends: {}.",
                    message.trim_end_matches('.')
                ));
            }
            _ => {}
        }
    }

    pub(super) fn rejoining(&mut self, client: ClientId, reason: RejoinReason) {
        let who = &mention(client);
        self.headline(format!("{who} decides to join again"));
        let speaks_kip848 = self.speaks_kip848(client);
        let why = match reason {
            RejoinReason::SubscriptionChanged if speaks_kip848 => {
                return self.say(format!("{who} will name its new topics in a heartbeat."));
            }
            RejoinReason::SubscriptionChanged => "its subscription has changed",
            RejoinReason::AssignmentRefused => {
                "it refuses any share with a topic that it does not subscribe to"
            }
            RejoinReason::PartitionsChanged => "the number of partitions has changed",
            RejoinReason::RevokedCooperatively => "what it gives up needs a new owner",
            RejoinReason::PollResumed => "the application is polling once more",
            RejoinReason::SessionTimedOut => "by its own clock its session has expired",
            RejoinReason::RequestFailed => "its last attempt got no reply",
            _ if speaks_kip848 => return self.say(format!("{who} will join again at epoch 0.")),
            _ if self.consumer(client).is_some_and(|now| now.stalled) => {
                return self
                    .stress(format!("But joining happens inside poll(), and {who} is stalled."));
            }
            // The reply that carried the error has said it already.
            _ => return,
        };
        if reason == RejoinReason::PartitionsChanged {
            self.note(Some(client), Tone::Busy, "sees new partitions".to_owned());
        }
        let joins = self.hedged("will join again, because", "has a reason to join again:");
        self.say(format!("{who} {joins} {why}."));
        if reason == RejoinReason::AssignmentRefused
            && self.now.protocol.as_deref() == Some("sticky")
        {
            self.say("Under sticky it still claims whatever it last accepted.");
        }
    }

    fn leaving(&mut self, client: ClientId, reason: LeaveReason) {
        let who = &mention(client);
        let is_static = self.consumer(client).is_some_and(|now| now.instance_id().is_some());
        let speaks_kip848 = self.speaks_kip848(client);
        let is_librdkafka = self.consumer(client).is_some_and(|now| now.library == "librdkafka");
        let goes_silent = match speaks_kip848 {
            true => is_librdkafka && reason == LeaveReason::PollIntervalExceeded,
            false => is_static,
        };
        if reason == LeaveReason::PollIntervalExceeded {
            let limit = self.aside(Some(client), "max.poll.interval.ms");
            let note = if goes_silent { "stops heartbeating" } else { "leaves the group" };
            self.headline(format!("{who} misses its poll interval"));
            self.note(Some(client), Tone::Bad, note.to_owned());
            self.stress(format!("{who} has not polled for max.poll.interval.ms{limit}."));
        }
        let is_own_step = self.told.title.is_empty();
        self.headline(format!("{who} leaves"));
        if goes_silent && speaks_kip848 {
            self.say("Under KIP-848 librdkafka only falls silent, until the application is back.");
        } else if goes_silent {
            self.say(format!(
                "As a static member {who} sends no LeaveGroup. It only stops heartbeating, and its \
                 place is kept until its session expires."
            ));
        } else if is_static {
            self.say(format!("As a static member, {who} may have its place kept for it."));
        } else if reason == LeaveReason::PollIntervalExceeded {
            self.say("Its background thread takes it out of the group, to free its partitions.");
        } else if is_own_step {
            self.say(format!("{who} has let go of its partitions, and now leaves the group."));
        }
    }
}
