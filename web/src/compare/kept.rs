//! The Compare tab's own choices, which a reload must not lose.

use groupscope_assign::LayoutMember;

use super::plan::{Change, Plan};
use crate::storage::Storage;

const VIEW: &str = "groupscope.compare.view";
const LAYOUT: &str = "groupscope.compare.layout.1";

type Member = (String, Vec<String>, Option<String>);
/// The source's title, the step, the topics, the members, the founders, and each join or leave.
type Layout = (String, usize, Vec<(String, i32)>, Vec<Member>, usize, Vec<(bool, usize)>);

pub(super) fn keep_view(is_whole: bool) {
    Storage::Session.set(VIEW, if is_whole { "whole" } else { "layout" });
}

pub(super) fn was_whole() -> bool {
    Storage::Session.get(VIEW).is_none_or(|view| view == "whole")
}

pub(super) fn keep_layout(source: &str, step: usize, plan: &Plan) {
    let member = |it: &LayoutMember| (it.id.clone(), it.topics.clone(), it.instance_id.clone());
    let change = |change: &Change| match *change {
        Change::Join(member) => (true, member),
        Change::Leave(member) => (false, member),
    };
    let layout: Layout = (
        source.to_owned(),
        step,
        plan.topics.clone().into_iter().collect(),
        plan.members.iter().map(member).collect(),
        plan.founders,
        plan.changes.iter().map(change).collect(),
    );
    Storage::Session.set(LAYOUT, &serde_json::to_string(&layout).unwrap_or_default());
}

pub(super) fn layout() -> Option<(String, usize, Plan)> {
    let (source, step, topics, members, founders, changes): Layout =
        serde_json::from_str(&Storage::Session.get(LAYOUT)?).ok()?;
    let is_sound = founders <= members.len()
        && step <= changes.len()
        && changes.iter().all(|(_, member)| *member < members.len());
    let member = |(id, topics, instance_id): Member| {
        let mut member = LayoutMember::new(id, topics);
        member.instance_id = instance_id;
        member
    };
    let change = |(joins, member)| if joins { Change::Join(member) } else { Change::Leave(member) };
    let plan = Plan {
        topics: topics.into_iter().collect(),
        members: members.into_iter().map(member).collect(),
        founders,
        changes: changes.into_iter().map(change).collect(),
    };
    is_sound.then_some((source, step, plan))
}
