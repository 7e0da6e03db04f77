//! The fewest moves that a run needed.
//!
//! The run is cut at `measure_from`, wherever the group came to rest, and at its end. Each piece
//! needs the moves from the owners that the run had as it began to the nearest balanced assignment
//! among the members at its end. A piece in which neither owners nor members changed needs none.

use groupscope_assign::{Layout, LayoutMember};
use groupscope_events::{GroupState, MemberEvent, Millis};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Analysis, Change, ClientId, Snapshot, Trace};

/// The last owner of each partition, by topic. It may have gone since.
type Owners = SortedMap<String, Vec<Option<ClientId>>>;

pub(super) fn fewest_moves(trace: &Trace, analysis: &Analysis, from_ms: Millis) -> u64 {
    let mut now = analysis.before(trace, 0);
    let (mut before, mut owners) = (Owners::new(), Owners::new());
    let (mut total, mut has_moved, mut is_measuring) = (0, false, false);
    let mut subscriptions = Vec::new();
    let mut rests = analysis.settled_steps().iter().peekable();
    for (index, step) in trace.steps.iter().enumerate() {
        if !is_measuring && step.at_ms >= from_ms {
            (is_measuring, has_moved) = (true, false);
            before.clone_from(&owners);
        }
        now.apply(trace, step);
        for change in &step.changes {
            let Change::Member(client, MemberEvent::Assigned { partitions, .. }) = change else {
                continue;
            };
            for (topic, numbers) in partitions {
                let lanes = owners.entry(topic.clone()).or_default();
                for &number in numbers {
                    lanes.resize(lanes.len().max(number as usize + 1), None);
                    let last = lanes[number as usize].replace(*client);
                    has_moved |= last.is_some_and(|last| last != *client);
                }
            }
        }
        let is_cut_short =
            index + 1 == trace.steps.len() && (has_moved || now.state != Some(GroupState::Stable));
        if rests.next_if_eq(&&index).is_some() || is_cut_short {
            let layout = layout(&now, &before, &owners);
            let topics: Vec<_> = layout.members.iter().map(|it| it.topics.clone()).collect();
            if is_measuring && (has_moved || topics != subscriptions) {
                total += groupscope_assign::fewest_moves(&layout);
            }
            (has_moved, subscriptions) = (false, topics);
            before.clone_from(&owners);
        }
    }
    total as u64
}

/// The members as they are `now`, with what each owned `before`.
fn layout(now: &Snapshot, before: &Owners, after: &Owners) -> Layout {
    let mut members = Vec::new();
    for (client, consumer) in &now.consumers {
        let mut topics = Vec::new();
        if now.is_member(*client) {
            topics.clone_from(&consumer.topics);
            let matched = consumer.settings.get("pattern").and_then(|it| now.patterns.get(it));
            topics.extend(matched.into_iter().flatten().cloned());
        }
        members.resize_with(client.0, LayoutMember::default);
        members.push(LayoutMember::new("", topics));
    }
    for (index, member) in members.iter_mut().enumerate() {
        member.id = index.to_string();
    }
    let mut counts = SortedMap::new();
    for (topic, lanes) in after {
        // A partition that the group has not heard of yet is not in `after`, and needs no owner.
        if !members.iter().any(|member| member.topics.contains(topic)) {
            continue;
        }
        counts.insert(topic.clone(), lanes.len() as i32);
        for (number, owner) in (0..).zip(before.get(topic).into_iter().flatten()) {
            if let Some(member) = owner.and_then(|client| members.get_mut(client.0)) {
                member.owned.entry(topic.clone()).or_default().push(number);
            }
        }
    }
    Layout::new(counts, members)
}
