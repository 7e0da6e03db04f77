//! What a broker's lines have shown of a group so far, and the lines that both protocols have.

use groupscope_events::{ConsumerGroupEvent, Detail, GroupEvent, GroupState, Removal, Trigger};
use groupscope_logs::{Fact, is_bare_member_id};
use groupscope_sorted::SortedSet;
use groupscope_trace::Change;

use super::lines::{Line, Standing};
use super::story::{Role, Story};

#[derive(Default)]
pub(super) struct Group {
    pub generation: Option<i32>,
    /// When that generation began.
    pub formed_ms: i64,
    /// Whether a broker's own line says so.
    pub is_formed_by_broker: bool,
    pub stage: Stage,
    pub is_kip848: bool,
    /// Those that are known, which are all of them if `is_whole`.
    pub members: SortedSet<String>,
    pub is_whole: bool,
    /// Those that were seen to join the running rebalance.
    pub fresh: SortedSet<String>,
    /// Ids that were handed out. Before 4.0 a join that starts no rebalance has no other line.
    pub issued: SortedSet<String>,
    pub gone: SortedSet<String>,
    pub last_removal_ms: Option<i64>,
    /// A member that has just left, and the reason that it gave.
    pub last_quote: Option<(String, String)>,
    /// What will explain the next rise of the epoch.
    pub prompt: Option<(Trigger, Option<String>, i64)>,
    /// Whether a line about the group has been followed.
    pub has_begun: bool,
    /// Whether any line of the log says that an assignment arrived.
    pub shows_assignments: bool,
    /// Whether the log ever names a member whose joining it does not show.
    pub has_strangers: bool,
    joined_ever: SortedSet<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    AtRest,
    Preparing {
        old: Option<i32>,
        /// `None` if it began before its line.
        since_ms: Option<i64>,
    },
    /// The step that ended the join phase, or under KIP-848 raised the epoch.
    Completing(usize),
}

impl Group {
    /// Sees each line before any is followed.
    pub(super) fn foresee(&mut self, line: &Line) {
        self.shows_assignments |=
            line.fact == Fact::AssignmentReceived && line.standing == Standing::Written;
        match (line.fact, &line.member) {
            (Fact::AddedToEpochs, Some(id)) => drop(self.joined_ever.insert(id.clone())),
            (Fact::Removed(_), Some(id)) => self.has_strangers |= !self.joined_ever.contains(id),
            _ => {}
        }
    }

    /// Lines are missing, so anyone may have come or gone.
    pub(super) fn doubt(&mut self) {
        self.is_whole = false;
        self.members = self.fresh.clone();
    }
}

impl Story<'_> {
    pub(super) fn follow_broker(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        match (line.fact, line.member.as_deref()) {
            (Fact::IdIssued, Some(id)) => drop(self.groups[at].issued.insert(id.to_owned())),
            (Fact::PendingDropped, Some(id)) => drop(self.groups[at].issued.remove(id)),
            (Fact::Added, Some(id)) => self.add(line, id),
            (Fact::AddedToEpochs, Some(id)) => {
                self.adopt(line);
                self.add(line, id);
                self.groups[at].prompt =
                    Some((Trigger::MemberAdded, line.member.clone(), line.at_ms));
            }
            (Fact::Removed(why), member) => {
                if member.is_some_and(is_bare_member_id) {
                    self.adopt(line);
                }
                self.remove(line, why);
                let trigger = Trigger::MemberRemoved(why);
                self.groups[at].prompt = Some((trigger, line.member.clone(), line.at_ms));
            }
            (Fact::Replaced, Some(id)) => self.replace(line, id),
            (Fact::Prompted(trigger), _) => {
                let prompt = &mut self.groups[at].prompt;
                // A member's first subscription is part of its joining.
                if prompt.as_ref().is_none_or(|it| it.1 != line.member) {
                    *prompt = Some((trigger, line.member.clone(), line.at_ms));
                }
            }
            (Fact::Refused(request), Some(id)) => {
                if let Some(client) = self.client_of_id(line, id, Role::Leaver) {
                    self.learn(line, client);
                    self.refuse(line, client, request);
                }
            }
            (Fact::Preparing, _) => self.prepare(line),
            (Fact::Stabilized, _) => self.form(line),
            (Fact::Emptied, _) => self.empty(line),
            (Fact::AssignmentReceived, _) => self.settle(line),
            (Fact::EpochRaised, _) => self.raise(line),
            (Fact::TargetComputed, _) => self.compute(line),
            (Fact::Loaded, _) => self.resume(line, GroupState::Stable),
            (Fact::Unloaded | Fact::Deleted, _) => self.end(line),
            _ => {}
        }
        self.groups[at].has_begun = true;
    }

    pub(super) fn add(&mut self, line: &Line, id: &str) {
        let client = self.client_of_id(line, id, Role::Newcomer);
        if let Some(client) = client {
            self.learn(line, client);
            let person = &mut self.people[client.0];
            (person.left, person.is_current) = (None, person.is_current && !person.is_closed);
            self.introduce(line, client);
        }
        let at = self.group_of(line).0;
        let group = &mut self.groups[at];
        group.gone.remove(id);
        group.issued.remove(id);
        group.fresh.insert(id.to_owned());
        if group.members.insert(id.to_owned()) {
            let (member_id, instance_id) = (id.to_owned(), line.instance.clone());
            self.broker_step(line, vec![GroupEvent::MemberAdded { member_id, instance_id }]);
        }
    }

    /// A broker has up to three lines for one removal, in an order that depends on its version.
    pub(super) fn remove(&mut self, line: &Line, why: Removal) {
        let at = self.group_of(line).0;
        for id in line.subjects() {
            let client = self.client_of_id(line, id, Role::Leaver);
            client.into_iter().for_each(|it| self.learn(line, it));
            let group = &mut self.groups[at];
            if !group.gone.insert(id.clone()) {
                continue;
            }
            group.members.remove(id);
            group.fresh.remove(id);
            group.last_removal_ms = Some(line.at_ms);
            group.last_quote = line.quote.clone().map(|it| (id.clone(), it));
            let client = client.filter(|it| self.people[it.0].member_id.as_ref() == Some(id));
            if let (Some(client), Some(Fact::Leaving(reason))) = (client, line.quoted) {
                self.leave(line, client, reason);
            }
            self.broker_step(line, vec![GroupEvent::MemberRemoved { member_id: id.clone(), why }]);
            if let Some(client) = client {
                self.fall_silent(line, client);
            }
        }
    }

    fn replace(&mut self, line: &Line, old_id: &str) {
        let (Some(new_id), Some(instance_id)) = (&line.other, &line.instance) else { return };
        let old = self.client_of_id(line, old_id, Role::Leaver);
        // An old id that is still in use shows two processes, and not one that restarted.
        let same = old.filter(|_| !self.fenced.contains(old_id));
        let new = self.client_of_id(line, new_id, same.map_or(Role::Member, Role::Successor));
        for client in old.into_iter().chain(new) {
            self.learn(line, client);
            self.introduce(line, client);
        }
        let at = self.group_of(line).0;
        let group = &mut self.groups[at];
        let (old_id, member_id) = (old_id.to_owned(), new_id.clone());
        let is_known = group.members.remove(&old_id);
        group.fresh.remove(&old_id);
        group.members.insert(member_id.clone());
        let added = GroupEvent::MemberAdded {
            member_id: member_id.clone(),
            instance_id: Some(instance_id.clone()),
        };
        let replaced =
            GroupEvent::MemberReplaced { old_id, member_id, instance_id: instance_id.clone() };
        self.broker_step(
            line,
            [replaced].into_iter().chain((!is_known).then_some(added)).collect(),
        );
    }

    fn end(&mut self, line: &Line) {
        self.abandon(line);
        let at = self.group_of(line).0;
        let group = &mut self.groups[at];
        (group.fresh, group.generation) = (SortedSet::new(), None);
        group.doubt();
        group.is_kip848 = false;
        let event =
            if line.fact == Fact::Deleted { GroupEvent::Deleted } else { GroupEvent::Unloaded };
        self.broker_step(line, vec![event]);
    }

    /// The log does not show how the last rebalance ended.
    pub(super) fn abandon(&mut self, line: &Line) {
        self.leave_open(self.group_of(line).0);
    }

    pub(super) fn leave_open(&mut self, at: usize) {
        if let Stage::Completing(step) = std::mem::take(&mut self.groups[at].stage) {
            self.show(at, step, Detail::EndUnknown);
        }
    }

    /// Adds to what the step that began the group's generation says of it.
    pub(super) fn show(&mut self, at: usize, step: usize, detail: Detail) {
        let changes = &mut self.incident.trace.steps[step].changes;
        let generation = changes.iter().find_map(|change| match change {
            Change::Group(_, GroupEvent::JoinCompleted { generation, .. }) => Some(*generation),
            Change::Group(
                _,
                GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { epoch, .. }),
            ) => Some(*epoch),
            _ => None,
        });
        let shown = generation.map(|generation| GroupEvent::Shown { generation, detail });
        changes.extend(shown.map(|it| Change::Group(groupscope_trace::GroupId(at), it)));
    }
}
