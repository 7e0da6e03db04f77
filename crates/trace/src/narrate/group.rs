//! What the coordinator did, and what it now waits for.

use groupscope_events::{GroupEvent, GroupState, Removal, Trigger};

use super::{Teller, Tone, epochs};
use crate::{Cause, words};

impl Teller<'_> {
    pub(super) fn group_event(&mut self, event: &GroupEvent) {
        match event {
            GroupEvent::Created => {
                self.say("The group did not exist, so the coordinator creates it.")
            }
            GroupEvent::MemberIdIssued { member_id } => self.say(format!(
                "The coordinator makes up the id {} and sends it back. That admits nobody, and \
                 starts no rebalance.",
                words::short_id(member_id)
            )),
            GroupEvent::PendingIdDropped { member_id } => {
                self.headline("An unused id is dropped");
                self.note(None, Tone::Plain, "pending id dropped".to_owned());
                self.say(format!("The id {} never joined.", words::short_id(member_id)));
            }
            GroupEvent::MemberReplaced { old_id, member_id, .. } if old_id == member_id => {
                self.say("It takes up the place that was kept for it.");
            }
            GroupEvent::MemberReplaced { instance_id, .. } => {
                self.note(None, Tone::Plain, format!("{instance_id} is back"));
                self.stress(format!("The coordinator knows {instance_id} already."));
                self.say(
                    "The newcomer takes over its place under a new id, and the old id is fenced.",
                );
                if self.now.state == Some(GroupState::Stable) && !self.now.is_kip848() {
                    self.say("Nobody checks that the old assignment still covers every partition.");
                }
            }
            GroupEvent::MemberRemoved { member_id, why } => self.removal(member_id, *why),
            GroupEvent::RebalanceStarted { trigger, member_id, client_reason } => {
                let id = member_id.as_deref();
                let cause = Cause::of(*trigger, id, client_reason.as_deref(), self.now);
                self.rebalance_start(*trigger, cause, id);
            }
            GroupEvent::JoinDeadlineSet { until_ms, initial_delay }
                if self.told.title.is_empty() =>
            {
                let more = self.span_until(*until_ms);
                self.note(None, Tone::Busy, format!("waits {more} more"));
                if *initial_delay {
                    self.headline("The initial delay is extended");
                    self.say("Someone joined during the delay, so more may be on their way.");
                } else {
                    self.headline("The join phase goes on");
                    self.say("No member has joined to lead, so the coordinator waits again.");
                }
            }
            GroupEvent::JoinCompleted { generation, members, .. } if members.is_empty() => {
                self.headline("The group is empty");
                self.note(None, Tone::Plain, format!("Empty · gen {generation}"));
                self.stress("Nobody is left, so the group is Empty.");
                self.say(format!(
                    "That too counts as a generation, {generation}. Offsets are kept."
                ));
            }
            GroupEvent::JoinCompleted { generation, protocol, leader, members, votes } => {
                self.join_end(*generation, members.len());
                self.election(protocol.as_deref(), leader.as_deref(), votes);
            }
            GroupEvent::SyncParked { member_id } => {
                self.say(match self.now.leader_id.as_ref() == Some(member_id) {
                    true => "The coordinator stores the assignment before it answers anyone.",
                    false => "The reply is held until the leader's assignment is stored.",
                });
            }
            GroupEvent::Stabilized { generation } => {
                self.headline("The assignment is stored");
                self.note(None, Tone::Good, "Stable".to_owned());
                self.stress(format!("The group is Stable in generation {generation}."));
                if !self.trace.is_observed {
                    self.say(
                        "The assignment is in __consumer_offsets, where it would outlive this broker.",
                    );
                }
                self.say("Each SyncGroup that was waiting is now answered.");
            }
            GroupEvent::Unloaded => {
                self.headline("The coordinator lets go");
                self.say(
                    "The old coordinator forgets the group, and answers any request that it was \
                 holding with NOT_COORDINATOR.",
                );
            }
            GroupEvent::Loaded { state, generation, members, .. } => {
                let which = self.hedged("new ", "");
                self.headline(format!("The {which}coordinator has loaded the group"));
                self.note(None, Tone::Good, format!("{} · gen {generation}", state.name()));
                let members = words::count(members.len(), "member");
                self.stress(format!(
                    "It is {} in generation {generation}, with {members}.",
                    state.name()
                ));
                self.say(
                    "That is what was last stored: a rebalance that had not finished is forgotten, \
                     and every session starts afresh.",
                );
            }
            GroupEvent::Deleted => {
                self.headline("The group is deleted");
                self.note(None, Tone::Plain, "Dead".to_owned());
                self.say(self.hedged(
                    "It had neither members nor offsets left.",
                    "The coordinator forgets the group, which has no members, and any offsets of it.",
                ));
            }
            GroupEvent::Consumer(event) => epochs::tell_event(self, event),
            _ => {}
        }
    }

    /// Ends a step that touched a running join phase by saying what it still needs.
    pub(super) fn outlook(&mut self) {
        let touched = self
            .step
            .group_events(self.now.group)
            .any(|event| !matches!(event, GroupEvent::MemberIdIssued { .. } | GroupEvent::Created));
        let preparing = self.now.state == Some(GroupState::PreparingRebalance);
        let Some(deadline_ms) = self.now.join_deadline_ms.filter(|_| touched && preparing) else {
            return;
        };
        let left = self.span_until(deadline_ms);
        let waiting = self.now.waiting_for();
        if self.now.in_initial_delay && deadline_ms > self.step.at_ms {
            self.say(format!(
                "A group that was empty sits out group.initial.rebalance.delay.ms, so that \
                 consumers which start together need one rebalance. Replies are held for {left} more."
            ));
        } else if !waiting.is_empty() {
            let names = self.names(&waiting);
            let (has, expires) = match waiting.len() {
                1 => ("has", "its session ends"),
                _ => ("have", "their sessions end"),
            };
            let limit = match self.now.wait_ends_with_sessions(self.step.at_ms) {
                true => format!("or {expires}"),
                false => format!("for at most {left}"),
            };
            self.say(format!("No JoinGroup is answered until {names} {has} joined too, {limit}."));
        }
    }

    fn removal(&mut self, member_id: &str, why: Removal) {
        let who = self.name_of(member_id);
        let client = self.now.client_of(member_id);
        let waited = self
            .now
            .rebalance_started_ms
            .filter(|_| self.trace.origin.is_none())
            .map(|ms| format!(" ({})", words::span(self.step.at_ms - ms)));
        let (title, reason) = match why {
            Removal::Left => return,
            Removal::SessionExpired => (
                format!("{who}'s session expires"),
                format!("Nothing has come from {who} for {}", self.session(client)),
            ),
            Removal::MissedRevocation => (
                format!("{who} does not revoke in time"),
                format!("{who} has not given its partitions up within its rebalance timeout"),
            ),
            Removal::MissedJoin if self.now.is_kip848() => (
                format!("{who} does not join in time"),
                format!("{who} has not joined again within its rebalance timeout"),
            ),
            Removal::MissedJoin => (
                "The rebalance timeout runs out".to_owned(),
                format!(
                    "{who} has not joined again within the longest rebalance timeout in the group{}",
                    waited.unwrap_or_default()
                ),
            ),
            Removal::MissedSync => (
                format!("{who} never synced"),
                format!(
                    "{who} sent no SyncGroup within {} rebalance timeout",
                    if self.now.is_kip848() { "its" } else { "the group's" }
                ),
            ),
            Removal::FirstJoinExpired => (
                format!("{who}'s first join expires"),
                format!("{who}'s first JoinGroup has waited for five minutes"),
            ),
            Removal::Evicted => {
                (format!("{who} is evicted"), format!("An operator wants {who} out"))
            }
            _ => (format!("{who} is removed"), format!("The group has no room for {who}")),
        };
        self.headline(title);
        self.note(None, Tone::Bad, format!("{who} removed"));
        self.say(format!("{reason}, so the coordinator removes it."));
    }

    fn rebalance_start(&mut self, trigger: Trigger, cause: Cause, member_id: Option<&str>) {
        let who = member_id.map_or_else(|| "a member".to_owned(), |id| self.name_of(id));
        self.headline("A rebalance starts");
        self.note(None, Tone::Busy, "PreparingRebalance".to_owned());
        self.stress(match cause {
            Cause::CooperativeSecondRound => {
                format!("This starts the second round, to place what {who} gave up.")
            }
            Cause::MemberJoined => {
                "A new member changes the group, so this starts a rebalance.".to_owned()
            }
            _ => format!("This starts a rebalance, because {}.", cause.describe(&who)),
        });
        match trigger {
            Trigger::LeaderRejoined => self.say("A JoinGroup from the leader always does."),
            Trigger::ProtocolsChanged => {
                self.say("The coordinator sees only that the bytes of its metadata differ, whether or not its topics do.");
            }
            _ => {}
        }
        // A log may only have left the assignment out.
        if self.now.state == Some(GroupState::CompletingRebalance) && !self.now.is_logged {
            self.say(format!("Generation {} ends without an assignment.", self.now.generation));
        }
    }

    fn join_end(&mut self, generation: i32, members: usize) {
        self.headline("The join phase ends");
        self.note(None, Tone::Busy, format!("CompletingRebalance · gen {generation}"));
        let absent: Vec<_> = self.now.members.iter().filter(|member| !member.joined).collect();
        let has_removed = (self.step.group_events(self.now.group))
            .any(|event| matches!(event, GroupEvent::MemberRemoved { .. }));
        let why = match (self.now.in_initial_delay, absent.is_empty()) {
            (true, _) if self.now.rebalance_started_ms == Some(self.step.at_ms) => {
                "There is no initial delay".to_owned()
            }
            (true, _) if !has_removed => "The initial delay is over".to_owned(),
            (_, true) if has_removed => "Everyone who is left has joined".to_owned(),
            (_, true) => "Every member has joined".to_owned(),
            (_, false) => format!(
                "Time is up. Static members keep their place even when absent, as {} does",
                self.names(&absent)
            ),
        };
        let members = words::count(members, "member");
        self.stress(format!("{why}, so generation {generation} begins with {members}."));
    }

    fn election(&mut self, protocol: Option<&str>, leader: Option<&str>, votes: &[(String, u32)]) {
        if let Some(protocol) = protocol {
            let tally: Vec<_> = votes.iter().map(|(name, n)| format!("{n} for {name}")).collect();
            let most = votes.iter().map(|(_, count)| count).max();
            let is_tied = |(name, count): &(String, u32)| name != protocol && Some(count) == most;
            self.say(match votes.len() {
                0 | 1 => format!("The vote for an assignor goes to {protocol}."),
                _ if votes.iter().any(is_tied) => format!(
                    "The vote is {}; the order of a Java HashMap breaks the tie for {protocol}.",
                    words::list(&tally)
                ),
                _ => format!("The vote is {}, so {protocol} wins.", words::list(&tally)),
            });
        }
        if let Some(leader) = leader {
            let who = self.name_of(leader);
            self.say(match self.now.leader_id.as_deref() == Some(leader) {
                true => format!("{who} stays leader."),
                false => format!("{who} becomes leader."),
            });
        }
    }
}
