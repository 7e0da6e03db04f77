//! The tables that Kafka's consumer-groups tool, `rpk` and `kcat -L` print.

mod columns;
mod layout;
mod part;
mod remarks;
mod row;
mod scan;

pub use columns::{is_bare_member_id, member_id_stem};
use groupscope_sorted::SortedMap;
pub use layout::{GroupLayout, PartitionRow, TableMember};

use self::part::Part;
use self::scan::Scan;
use crate::{Line, Problem, Reading};

const MAX_ROWS: usize = 200_000;
const MAX_PARTITION: i32 = 99_999;
const MAX_LINE_BYTES: usize = 1 << 20;
/// Of notes and of problems. A paste that is wrong in one way is often so on every line.
const MAX_REMARKS: usize = 50;

pub(crate) fn read(lines: &[Line], into: &mut Reading) {
    let Scan { mut parts, counts, forms, mut notes, mut problems, .. } = Scan::new(lines);
    groupscope_sorted::sort_by(&mut parts, |a, b| a.layout.line.cmp(&b.layout.line));
    for moment in moments(parts, &mut notes) {
        let mut layout = moment.finish(&mut problems);
        take_counts(&mut layout, &counts, &mut problems);
        into.layouts.push(layout);
    }
    if let Some(line) = counts.values().map(|it| it.1).min() {
        into.layouts.push(GroupLayout {
            line,
            counted_topics: counts.keys().cloned().collect(),
            topics: counts.into_iter().map(|(topic, it)| (topic, it.0)).collect(),
            ..GroupLayout::default()
        });
    }
    groupscope_sorted::sort_by(&mut problems, |a, b| a.line.cmp(&b.line));
    if problems.len() > MAX_REMARKS {
        let cause =
            format!("{} more problems with tables start here", problems.len() - MAX_REMARKS);
        problems.truncate(MAX_REMARKS + 1);
        problems[MAX_REMARKS].cause = cause;
    }
    notes.truncate(MAX_REMARKS);
    into.forms.extend(forms);
    into.notes.extend(notes);
    into.problems.extend(problems);
}

/// Adds each table to its group's last layout, unless they contradict each other.
fn moments(parts: Vec<Part>, notes: &mut Vec<String>) -> Vec<Part> {
    let mut moments: Vec<Part> = Vec::new();
    let mut latest = SortedMap::<Option<String>, usize>::new();
    for part in parts {
        if let Some(&index) = latest.get(&part.layout.group) {
            let earlier = &mut moments[index];
            let Some(why) = earlier.conflict(&part) else {
                earlier.absorb(part);
                continue;
            };
            notes.push(format!(
                "The table on line {} shows another moment than the one on line {}: {why}.",
                part.layout.line, earlier.layout.line
            ));
        }
        latest.insert(part.layout.group.clone(), moments.len());
        moments.push(part);
    }
    moments
}

fn take_counts(
    layout: &mut GroupLayout,
    counts: &SortedMap<String, (i32, usize)>,
    problems: &mut Vec<Problem>,
) {
    for (topic, shown) in &mut layout.topics {
        let Some(&(stated, line)) = counts.get(topic) else { continue };
        if stated < *shown {
            let cause = format!(
                "{topic} has {stated} partitions here, but the table on line {} shows {shown}; the \
                 larger counts",
                layout.line
            );
            problems.push(Problem { line, cause });
        } else {
            *shown = stated;
            layout.counted_topics.push(topic.clone());
        }
    }
}
