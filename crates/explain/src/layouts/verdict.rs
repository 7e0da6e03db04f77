//! What a layout proves about idle members and unowned partitions.

use groupscope_events::Partitions;
use groupscope_logs::{GroupLayout, TableMember};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{GroupId, Happening, words};

/// The topics of which some member owns a partition, and so is a subscriber.
pub(crate) fn read_topics(layout: &GroupLayout) -> SortedSet<&String> {
    layout.members.iter().flat_map(|it| &it.assignment).flat_map(|it| it.keys()).collect()
}

fn held(member: &TableMember) -> Option<usize> {
    let listed = || Some(member.assignment.as_ref()?.values().map(Vec::len).sum());
    member.partition_count.or_else(listed)
}

pub(super) fn tabulated(
    layout: &GroupLayout,
    group: GroupId,
    notes: &mut Vec<String>,
) -> Happening {
    let holdings = layout.members.iter();
    let holdings: Vec<_> =
        holdings.filter_map(|it| Some((it.member_id.clone(), held(it)? as u32))).collect();
    let is_on_its_way = |it: &TableMember| {
        it.target.is_some() && (it.target != it.assignment || it.epoch != layout.target_epoch)
    };
    // A classic group shows no owners at all in the middle of a rebalance.
    let is_settled = !layout.is_rebalancing
        && !layout.members.iter().any(is_on_its_way)
        && match layout.state.as_deref() {
            Some(state) => state == "Stable",
            None => holdings.iter().any(|it| it.1 > 0),
        };
    let (mut unowned, rowless) = ownerless(layout);
    // A paste may have been cut unmarked, so a gap counts only if the members' own counts agree.
    let is_tallied = !layout.is_partial
        && layout.member_count == Some(layout.members.len())
        && layout.members.iter().all(|it| it.partition_count.is_some() && it.assignment.is_some());
    if is_tallied {
        for (topic, numbers) in &rowless {
            let all = unowned.entry(topic.clone()).or_default();
            all.extend(numbers);
            groupscope_sorted::sort(all);
        }
    } else if !rowless.is_empty() && !layout.is_partial && is_settled {
        notes.push(format!(
            "The table on line {} has no row for {}. Either the paste is cut or nobody owns them; \
             the output of --members tells which.",
            layout.line,
            words::partitions(&rowless)
        ));
    }
    let lists_owners = !layout.is_partial && rowless.is_empty() && !layout.offsets.is_empty();
    let unnamed = layout.member_count.filter(|_| lists_owners && !layout.members.is_empty());
    Happening::Tabulated {
        group,
        is_settled,
        assignor: layout.assignor.clone(),
        holdings,
        unnamed_idle: unnamed.map_or(0, |all| all.saturating_sub(layout.members.len()) as u32),
        member_count: layout.member_count.map(|it| it as u32),
        unowned,
    }
}

/// In the topics that are read, the partitions whose row has no owner, and those without a row.
fn ownerless(layout: &GroupLayout) -> (Partitions, Partitions) {
    let mut shown = SortedMap::<&String, SortedSet<i32>>::new();
    for (topic, numbers) in layout.members.iter().flat_map(|it| &it.assignment).flatten() {
        shown.entry(topic).or_default().extend(numbers.iter().copied());
    }
    let (mut unowned, mut rowless) = (Partitions::new(), Partitions::new());
    for row in &layout.offsets {
        if shown.get_mut(&row.topic).is_some_and(|it| it.insert(row.partition)) && row.is_unowned {
            unowned.entry(row.topic.clone()).or_default().push(row.partition);
        }
    }
    for (topic, shown) in shown {
        let count = layout.topics.get(topic).copied().unwrap_or(0);
        let rest: Vec<i32> = (0..count).filter(|it| !shown.contains(it)).collect();
        if !rest.is_empty() {
            rowless.insert(topic.clone(), rest);
        }
    }
    (unowned, rowless)
}
