//! Generations rise by one with each join phase, and JoinGroup replies carry the current one.
//!
//! A coordinator move goes back to the last generation that was written: one whose leader sent its
//! assignment, or one that left the group Empty. As in Kafka, the later numbers are used again.
//! No member was given partitions in them.

use groupscope_events::{ConsumerGroupEvent, GroupEvent};
use groupscope_wire::{ApiKey, Response};

use crate::judgement::Reporter;
use crate::replay::group_events;
use crate::run::Run;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut current, mut written, mut assigner) = (0, 0, None);
    let mut is_classic = true;
    let mut after_step = Vec::with_capacity(run.trace.steps.len());
    for step in &run.trace.steps {
        let was_classic = is_classic;
        for event in group_events(step) {
            let (found, expected, what) = match event {
                GroupEvent::Created => (0, written, "the group is created in"),
                GroupEvent::JoinCompleted { generation, leader, members, .. } => {
                    report.count("generations");
                    assigner = leader.as_ref();
                    if members.is_empty() {
                        written = *generation;
                    }
                    (*generation, current + 1, "the join phase ends in")
                }
                GroupEvent::SyncParked { member_id } if assigner == Some(member_id) => {
                    written = current;
                    continue;
                }
                GroupEvent::Stabilized { generation } => (*generation, written, "it is Stable in"),
                GroupEvent::Loaded { generation, .. } => {
                    if written < current {
                        report.count("moves that undo a generation");
                    }
                    (*generation, written, "the new coordinator loads")
                }
                // While the group is of the other kind, `epochs` follows it.
                GroupEvent::Consumer(event) => {
                    is_classic = false;
                    if let ConsumerGroupEvent::Downgraded { generation, .. } = event {
                        (is_classic, current, written) = (true, *generation, *generation);
                        assigner = None;
                    }
                    continue;
                }
                _ => continue,
            };
            if found != expected {
                let message = format!("{what} generation {found}, and not {expected}");
                return report.fail(step.at_ms, message);
            }
            current = found;
        }
        after_step.push((was_classic || current == 0 && is_classic).then_some(current));
    }
    for join in run.calls_of(ApiKey::JOIN_GROUP).filter(|it| it.succeeded()) {
        if let Some(Response::JoinGroup(reply)) = join.response()
            && after_step[join.step].is_some()
            && !after_step[join.step..join.replies[0].0].contains(&Some(reply.generation_id))
        {
            let (name, told) = (run.sender(join), reply.generation_id);
            let message = format!("{name} is told generation {told}, which is not the group's");
            return report.fail(join.at_ms, message);
        }
    }
}
