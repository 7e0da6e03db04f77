//! The groups that the assignors are given.

use groupscope_assign::{Assignor, Layout, LayoutMember};
use groupscope_trace::words::figure;
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Size {
    pub members: usize,
    pub topics: usize,
    pub partitions_each: i32,
}

pub(crate) const SIZES: [Size; 3] = [
    Size { members: 100, topics: 20, partitions_each: 100 },
    Size { members: 1000, topics: 500, partitions_each: 100 },
    Size { members: 2000, topics: 500, partitions_each: 2000 },
];

impl Size {
    pub(crate) fn name(self) -> String {
        let partitions = self.topics as u64 * self.partitions_each as u64;
        format!("{} × {}", figure(self.members as u64), figure(partitions))
    }

    /// Unless they subscribe alike, each member has a random half of the topics.
    pub(crate) fn fresh(self, is_alike: bool) -> Layout {
        let mut random = fastrand::Rng::with_seed(1);
        let topics: Vec<_> = (0..self.topics).map(|it| format!("topic-{it:03}")).collect();
        let member = |_| {
            let id = format!("consumer-{:032x}", random.u128(..));
            LayoutMember::new(id, topics.iter().filter(|_| is_alike || random.bool()))
        };
        let members = (0..self.members).map(member).collect();
        Layout::new(topics.into_iter().map(|it| (it, self.partitions_each)).collect(), members)
    }
}

/// The members own what sticky gave them, and one has gone.
pub(crate) fn after_a_leave(fresh: &Layout) -> Layout {
    let (mut layout, assignment) = (fresh.clone(), Assignor::Sticky.assign(fresh));
    layout.members.pop();
    for member in &mut layout.members {
        (member.owned, member.generation) = (assignment[&member.id].clone(), Some(1));
    }
    layout
}

pub(crate) fn to_json(layout: &Layout) -> String {
    let member = |it: &LayoutMember| {
        let generation = it.generation.unwrap_or(-1);
        json!({"id": it.id, "topics": it.topics, "owned": it.owned, "generation": generation})
    };
    json!({"topics": layout.topics, "members": layout.members.iter().map(member).collect::<Vec<_>>()}).to_string()
}
