//! Steps for a KIP-848 group's epochs. No broker logs when its members have reached their targets.

use groupscope_events::{
    Adoption, ConsumerGroupEvent, Detail, GroupEvent, GroupState, Standing, Trigger,
};
use groupscope_logs::Fact;
use groupscope_sorted::SortedSet;
use groupscope_trace::{Change, Happening};

use super::group::Stage;
use super::hindsight::PROMPT_MS;
use super::lines::{self, Line};
use super::story::{Role, Story};

impl Story<'_> {
    /// From this line on the group is a KIP-848 group.
    pub(super) fn adopt(&mut self, line: &Line) {
        let at = self.group_of(line).0;
        if !self.groups[at].is_kip848 {
            self.abandon(line);
            self.groups[at].is_kip848 = true;
            self.restate_epochs(line);
        }
    }

    fn restate_epochs(&mut self, line: &Line) {
        let group = &self.groups[self.group_of(line).0];
        let epoch = group.generation.unwrap_or(0);
        let members = group.members.iter().map(|id| Standing::new(id, None)).collect();
        let (why, state) = (Adoption::Loaded, GroupState::Reconciling);
        let adopted =
            ConsumerGroupEvent::Adopted { why, state, epoch, target_epoch: epoch, members };
        self.restate(line, GroupEvent::Consumer(adopted));
    }

    /// Says how the group stands, as no news.
    pub(super) fn restate(&mut self, line: &Line, event: GroupEvent) {
        // A happening is every group's, and would break into the others' stories.
        if self.groups.len() > 1 {
            self.broker_step(line, vec![event]);
            return;
        }
        let step = self.happen(line, None, Happening::Resumed { wanted_topics: Vec::new() });
        let change = Change::Group(self.group_of(line), event);
        self.incident.trace.steps[step].changes.push(change);
    }

    pub(super) fn raise(&mut self, line: &Line) {
        self.adopt(line);
        let at = self.group_of(line).0;
        let group = &mut self.groups[at];
        if line.generation.is_some() && line.generation == group.generation {
            return;
        }
        let is_earlier = line.standing == lines::Standing::ImpliedEarlier;
        let prompt = group.prompt.take().filter(|it| line.at_ms - it.2 <= PROMPT_MS && !is_earlier);
        let (trigger, member_id, _) = prompt.unwrap_or((Trigger::Unknown, None, 0));
        let epoch = line.generation.unwrap_or(-1);
        let is_written = line.standing == lines::Standing::Written;
        let is_next = group.generation.and_then(|it| it.checked_add(1)) == Some(epoch);
        let was_written = std::mem::replace(&mut group.is_formed_by_broker, is_written);
        // Where the broker's excerpt begins or ends, members may have gone unseen.
        let follows_a_gap = match is_written {
            true => !was_written && trigger == Trigger::Unknown,
            false => !is_next || is_earlier,
        };
        if follows_a_gap {
            group.fresh.retain(|id| Some(id) == member_id.as_ref());
            group.doubt();
            self.restate_epochs(line);
        }
        let group = &mut self.groups[at];
        match group.generation {
            // From 4.2 a group is born at epoch 1, so its first member raises that to 2.
            None if (1..=2).contains(&epoch) && trigger == Trigger::MemberAdded => {
                group.is_whole = !group.has_strangers && is_written;
            }
            None => {}
            Some(_) if is_next && !is_earlier => {}
            Some(_) => {
                line.member.iter().for_each(|id| _ = group.fresh.insert(id.clone()));
                group.doubt();
                self.abandon(line);
                self.restate_epochs(line);
            }
        }
        if let Some(id) = &member_id {
            self.client_of_id(line, id, Role::Member);
        }
        self.abandon(line);
        let group = &mut self.groups[at];
        (group.generation, group.fresh) = (line.generation, SortedSet::new());
        let (is_whole, is_empty) = (group.is_whole, group.is_whole && group.members.is_empty());
        let state = if is_empty { GroupState::Empty } else { GroupState::Assigning };
        let raised = ConsumerGroupEvent::EpochRaised { epoch, trigger, member_id };
        let events = [raised, ConsumerGroupEvent::StateChanged(state)];
        let step = self.broker_step(line, events.map(GroupEvent::Consumer).into());
        if !is_empty {
            self.groups[at].stage = Stage::Completing(step);
        }
        if !is_whole {
            self.show(at, step, Detail::SomeMembers { count: None });
        }
        if is_earlier {
            self.show(at, step, Detail::StartUnknown);
        }
    }

    pub(super) fn compute(&mut self, line: &Line) {
        let (Some(epoch), Some(assignor)) = (line.generation, line.protocol.clone()) else {
            return;
        };
        let at = self.group_of(line).0;
        match self.groups[at].generation.filter(|_| self.groups[at].is_kip848) {
            Some(known) if epoch <= known => {}
            Some(_) => self
                .raise(&line.imply(Fact::EpochRaised, |it| it.generation = Some(epoch)).earlier()),
            None => self.groups[at].generation = Some(epoch),
        }
        self.adopt(line);
        let mut events =
            vec![ConsumerGroupEvent::TargetComputed { epoch, assignor, targets: Vec::new() }];
        if self.groups[at].stage != Stage::AtRest {
            events.push(ConsumerGroupEvent::StateChanged(GroupState::Reconciling));
        }
        self.broker_step(line, events.into_iter().map(GroupEvent::Consumer).collect());
    }
}
