//! The layout and the joins and leaves that the Compare tab plays.

use groupscope_assign::compare::{History, Step};
use groupscope_assign::{Layout, LayoutMember};
use groupscope_sim::{Action, Scenario, Settings};
use groupscope_sorted::{SortedMap, SortedSet};

use crate::controls::{free_name, free_topic};

/// The first consumers are there from the start while they follow each other this closely.
const INITIAL_DELAY_MS: u64 = 3000;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Plan {
    pub topics: SortedMap<String, i32>,
    /// Everyone who is ever a member. The position decides the colour.
    pub members: Vec<LayoutMember>,
    /// How many of `members` are there at the start.
    pub founders: usize,
    pub changes: Vec<Change>,
}

/// By position in [`Plan::members`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Change {
    Join(usize),
    Leave(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Edit {
    AddTopic,
    /// A count of 0 removes the topic.
    SetPartitions(String, i32),
    Subscribe(usize, Vec<String>),
    /// Each happens after this many changes, in place of the later ones.
    Join(usize),
    Leave(usize, usize),
}

type Example = (&'static str, fn() -> Plan);

pub(super) const EXAMPLES: [Example; 3] = [
    ("Scale out, then in", || {
        Plan::example(
            &[("orders", 6), ("payments", 4)],
            2,
            &[Edit::Join(0), Edit::Join(1), Edit::Leave(2, 0)],
        )
    }),
    ("Many small topics", || {
        Plan::example(
            &[("audit", 1), ("orders", 2), ("payments", 1), ("refunds", 2)],
            3,
            &[Edit::Join(0)],
        )
    }),
    ("Unequal subscriptions", || {
        let only = |topics: &[&str]| topics.iter().map(|&topic| topic.to_owned()).collect();
        let edits = [
            Edit::Subscribe(0, only(&["orders"])),
            Edit::Subscribe(1, only(&["orders", "payments"])),
            Edit::Leave(0, 0),
        ];
        Plan::example(&[("orders", 2), ("payments", 3), ("refunds", 4)], 3, &edits)
    }),
];

impl Plan {
    /// A scenario's starts, stops and kills, on its topics as they are at the end.
    pub(super) fn of(scenario: &Scenario) -> Self {
        let mut plan = Self::default();
        plan.topics
            .extend(scenario.topics().iter().map(|(name, topic)| (name.clone(), topic.partitions)));
        let mut last_start_ms = None;
        // Each one's position, and whether it is present.
        let mut known = SortedMap::<&str, (usize, bool)>::new();
        for event in scenario.events().iter().filter(|event| event.at_ms <= scenario.duration_ms())
        {
            let (starts, ends) = (event.action.starts(), event.action.ends());
            for &(name, settings) in &starts {
                match known.get_mut(name) {
                    None => {
                        known.insert(name, (plan.members.len(), true));
                        let is_early = last_start_ms
                            .replace(event.at_ms)
                            .is_none_or(|ms| event.at_ms < ms + INITIAL_DELAY_MS);
                        match is_early && plan.changes.is_empty() {
                            true => plan.founders += 1,
                            false => plan.changes.push(Change::Join(plan.members.len())),
                        }
                        plan.members.push(layout_member(name, settings));
                    }
                    Some((member, is_present @ false)) => {
                        *is_present = true;
                        plan.members[*member] = layout_member(name, settings);
                        plan.changes.push(Change::Join(*member));
                    }
                    Some(_) => {}
                }
            }
            // A restart in place leaves the layout as it was.
            let started: SortedSet<&str> = starts.iter().map(|it| it.0).collect();
            for name in ends.into_iter().filter(|name| !started.contains(name)) {
                if let Some((member, is_present @ true)) = known.get_mut(name) {
                    *is_present = false;
                    plan.changes.push(Change::Leave(*member));
                }
            }
            match (&event.action, event.action.consumer().and_then(|name| known.get(name))) {
                (Action::Subscribe { topics, .. }, Some(&(member, _))) => {
                    plan.members[member].topics.clone_from(topics)
                }
                (Action::Grow { topic, partitions }, _) => {
                    _ = plan.topics.insert(topic.clone(), *partitions)
                }
                _ => {}
            }
        }
        plan
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::AddTopic => {
                let topic = free_topic(|name| self.topics.contains_key(name));
                self.members.iter_mut().for_each(|member| member.topics.push(topic.clone()));
                self.topics.insert(topic, 3);
            }
            Edit::SetPartitions(topic, 0) => {
                self.topics.remove(&topic);
                self.members
                    .iter_mut()
                    .for_each(|member| member.topics.retain(|name| *name != topic));
            }
            Edit::SetPartitions(topic, partitions) => _ = self.topics.insert(topic, partitions),
            Edit::Subscribe(member, topics) => self.members[member].topics = topics,
            Edit::Join(after) => {
                self.truncate(after);
                self.changes.push(Change::Join(self.members.len()));
                self.add_member();
            }
            Edit::Leave(after, member) => {
                self.truncate(after);
                self.changes.push(Change::Leave(member));
            }
        }
    }

    /// The members in the group after this many changes.
    pub(super) fn present(&self, after: usize) -> Vec<usize> {
        let mut is_present: Vec<bool> =
            (0..self.members.len()).map(|it| it < self.founders).collect();
        for change in self.changes.iter().take(after) {
            let (Change::Join(member) | Change::Leave(member)) = *change;
            is_present[member] = *change == Change::Join(member);
        }
        (0..is_present.len()).filter(|&it| is_present[it]).collect()
    }

    /// What happens at a step, where 0 is the start.
    pub(super) fn title(&self, step: usize) -> String {
        match step.checked_sub(1).and_then(|change| self.changes.get(change)) {
            Some(Change::Join(member)) => format!("{} joins", self.members[*member].id),
            Some(Change::Leave(member)) => format!("{} leaves", self.members[*member].id),
            None => "At first".to_owned(),
        }
    }

    pub(super) fn history(&self) -> History {
        let steps = self.changes.iter().map(|change| match *change {
            Change::Join(member) => Step::Join(self.members[member].clone()),
            Change::Leave(member) => Step::Leave(self.members[member].id.clone()),
        });
        History::new(
            Layout::new(self.topics.clone(), self.members[..self.founders].to_vec()),
            steps.collect(),
        )
    }

    fn example(topics: &[(&str, i32)], founders: usize, edits: &[Edit]) -> Self {
        let mut plan = Self { founders, ..Self::default() };
        plan.topics.extend(topics.iter().map(|&(name, partitions)| (name.to_owned(), partitions)));
        (0..founders).for_each(|_| plan.add_member());
        edits.iter().for_each(|edit| plan.edit(edit.clone()));
        plan
    }

    fn add_member(&mut self) {
        let taken: SortedSet<&str> = self.members.iter().map(|it| it.id.as_str()).collect();
        let name = free_name(|name| taken.contains(name));
        self.members.push(LayoutMember::new(name, self.topics.keys()));
    }

    fn truncate(&mut self, changes: usize) {
        self.changes.truncate(changes);
        let joined = self.changes.iter().filter_map(|change| match change {
            Change::Join(member) => Some(member + 1),
            Change::Leave(_) => None,
        });
        self.members.truncate(joined.max().unwrap_or(0).max(self.founders));
    }
}

fn layout_member(name: &str, settings: &Settings) -> LayoutMember {
    let mut member = LayoutMember::new(name, settings.topics());
    member.instance_id = settings.get("group.instance.id");
    member
}
