//! Layouts from the tables that `kafka-consumer-groups` and `rpk` print.

use std::collections::BTreeSet;

use groupscope_assign::{Layout, LayoutMember};
use groupscope_logs::GroupLayout;
use groupscope_trace::words;

use crate::failure::Failure;
use crate::input::Input;

/// A layout, and what had to be assumed for it.
pub(super) type Assumed = (Layout, Vec<String>);

/// `None` if the input holds no table.
pub(super) fn read(input: &Input) -> Result<Option<Vec<Assumed>>, Failure> {
    // A shell prompt may start with a bracket too.
    if input.text.trim_start().trim_start_matches('[').trim_start().starts_with('{') {
        return Ok(None);
    }
    let reading = groupscope_logs::read(&groupscope_import::clean(&input.text));
    if reading.layouts.is_empty() {
        return match reading.problems.first() {
            Some(problem) => Err(input.failure_at(problem.line, 1, &problem.cause)),
            None => Ok(None),
        };
    }
    let mut layouts = Vec::new();
    for table in reading.layouts.iter().filter(|it| !it.members.is_empty()) {
        layouts.push(convert(table).map_err(|cause| input.failure_at(table.line, 1, cause))?);
    }
    let Some((_, remarks)) = layouts.first_mut() else {
        let failure = input.failure_at(reading.layouts[0].line, 1, "the tables list no members");
        return Err(failure.with_help(Some("add the output of --describe, while the group runs")));
    };
    remarks.extend(reading.notes);
    remarks.extend(reading.problems.iter().map(|it| format!("Line {}: {}.", it.line, it.cause)));
    Ok(Some(layouts))
}

fn convert(table: &GroupLayout) -> Result<Assumed, String> {
    let owned = table.members.iter().flat_map(|it| &it.assignment).flat_map(|it| it.keys());
    let mut read: BTreeSet<&String> = owned.collect();
    if read.is_empty() {
        read.extend(table.topics.keys());
    }
    if read.is_empty() {
        return Err("the table names no topics; add the output of plain --describe".to_owned());
    }
    let list = |topics: &mut dyn Iterator<Item = &String>| words::list(&Vec::from_iter(topics));
    let group = table.group.as_ref().map_or("the group".to_owned(), |it| format!("group {it}"));
    let mut remarks = vec![format!(
        "This is {group}, from line {}. No table lists subscriptions, so every member is taken to \
         subscribe to {}.",
        table.line,
        list(&mut read.iter().copied())
    )];
    let mut uncounted = read.iter().copied().filter(|it| !table.counted_topics.contains(it));
    if uncounted.clone().next().is_some() {
        let topics = list(&mut uncounted);
        remarks.push(format!("The highest partition shown is taken to be the last in {topics}."));
    }
    let mut unread = table.topics.keys().filter(|it| !read.contains(it));
    if unread.clone().next().is_some() {
        remarks.push(format!("Nobody owns any of {}, which is left out.", list(&mut unread)));
    }
    let members = table.members.iter().map(|it| {
        let mut member = LayoutMember::new(&it.member_id, read.iter().copied());
        member.instance_id.clone_from(&it.instance_id);
        // Sticky keeps a claim only if it has a generation.
        member.generation = Some(1);
        member.owned = it.target.as_ref().or(it.assignment.as_ref()).cloned().unwrap_or_default();
        member
    });
    let mut members: Vec<_> = members.collect();
    match table.member_count.map(|all| all.saturating_sub(members.len())) {
        None => remarks.push("Any idle members are left out; --members lists them.".to_owned()),
        Some(0) => {}
        Some(unnamed) => {
            let others = 1..=unnamed.min(groupscope_assign::MAX_MEMBERS);
            let other = |number| LayoutMember::new(format!("other-{number}"), read.iter().copied());
            members.extend(others.map(other));
            remarks.push(format!(
                "It counts {} more than it names. They are other-1 and so on, and own nothing.",
                words::count(unnamed, "member")
            ));
        }
    }
    if table.members.iter().any(|it| it.assignment.is_none()) {
        remarks.push("A member whose partitions are not shown is taken to own none.".to_owned());
    }
    let mut topics = table.topics.clone();
    topics.retain(|topic, _| read.contains(topic));
    let layout = Layout::new(topics, members);
    layout.check().map_err(|error| error.to_string())?;
    Ok((layout, remarks))
}
