//! Holds our answer against Java's, and against the rules where Java has none.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};

use crate::java::Answer;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Identical,
    /// Both give a partition to a member that does not subscribe to its topic.
    IdenticalWithStray,
    /// Java threw this through a known bug, and ours is valid and level.
    JavaFailed(String),
    Wrong(String),
}

type Owners<'a> = BTreeMap<(&'a str, i32), &'a LayoutMember>;

pub(crate) fn verdict(assignor: Assignor, layout: &Layout, java: &Answer) -> Verdict {
    let ours = assignor.assign(layout);
    match java {
        Ok(java) if *java == ours => match owners(layout, &ours) {
            Ok(owners) if stray(&owners).is_some() => Verdict::IdenticalWithStray,
            Ok(_) => Verdict::Identical,
            Err(why) => Verdict::Wrong(format!("in both, {why}")),
        },
        Ok(java) => Verdict::Wrong(format!(
            "the answers differ\njava: {java:?}\nours: {ours:?}\n\
             unevenness: Java's {}, ours {}; the rules say {:?} of ours",
            unevenness(java),
            unevenness(&ours),
            check_rules(assignor, layout, &ours),
        )),
        Err(exception) if !is_known_failure(assignor, layout, exception) => {
            Verdict::Wrong(format!("Java threw {exception}, so nothing was compared"))
        }
        Err(exception) => match check_rules(assignor, layout, &ours) {
            Ok(()) => Verdict::JavaFailed(exception.clone()),
            Err(why) => Verdict::Wrong(format!("Java threw {exception}, and in ours {why}")),
        },
    }
}

/// Java's two known bugs are both in the part of sticky that handles unequal subscriptions.
fn is_known_failure(assignor: Assignor, layout: &Layout, exception: &str) -> bool {
    matches!(assignor, Assignor::Sticky | Assignor::CooperativeSticky)
        && !subscribe_alike(layout)
        && matches!(exception, "NullPointerException" | "EndlessLoop")
}

fn check_rules(assignor: Assignor, layout: &Layout, ours: &Assignment) -> Result<(), String> {
    let owners = owners(layout, ours)?;
    if let Some((topic, number)) = stray(&owners) {
        return Err(format!("{topic}-{number} goes to a member that does not subscribe"));
    }
    if assignor == Assignor::CooperativeSticky {
        return check_first_round(layout, &owners);
    }
    for (topic, number) in subscribed_partitions(layout) {
        let owner = owners.get(&(topic, number)).ok_or(format!("{topic}-{number} has no owner"))?;
        let mut subscribers = layout.members.iter().filter(|it| subscribes(it, topic));
        if assignor == Assignor::Sticky
            && let Some(lighter) =
                subscribers.find(|it| load(ours, &it.id) + 1 < load(ours, &owner.id))
        {
            return Err(format!("{topic}-{number} would even out {} and {}", owner.id, lighter.id));
        }
    }
    Ok(())
}

/// Each partition that has a subscriber goes to exactly one.
pub(crate) fn check_complete(layout: &Layout, ours: &Assignment) -> Result<(), String> {
    check_rules(Assignor::Range, layout, ours)
}

/// It must be sticky's answer, which is judged on its own, less what others have to give up.
fn check_first_round(layout: &Layout, granted: &Owners) -> Result<(), String> {
    let target = Assignor::Sticky.assign(layout);
    for ((topic, number), heir) in owners(layout, &target)? {
        let claims = |it: &LayoutMember| it.owned.get(topic).is_some_and(|it| it.contains(&number));
        let must_wait = !claims(heir) && layout.members.iter().any(claims);
        if granted.get(&(topic, number)).map(|it| &it.id) != (!must_wait).then_some(&heir.id) {
            return Err(format!("{topic}-{number} is wrongly granted or withheld"));
        }
    }
    Ok(())
}

fn owners<'a>(layout: &'a Layout, assignment: &'a Assignment) -> Result<Owners<'a>, String> {
    let mut owners = Owners::new();
    for member in &layout.members {
        for (topic, numbers) in &assignment[&member.id] {
            for &number in numbers {
                if !layout.topics.get(topic).is_some_and(|&count| (0..count).contains(&number)) {
                    return Err(format!("{topic}-{number} does not exist"));
                }
                if owners.insert((topic, number), member).is_some() {
                    return Err(format!("{topic}-{number} has two owners"));
                }
            }
        }
    }
    Ok(owners)
}

fn stray<'a>(owners: &Owners<'a>) -> Option<(&'a str, i32)> {
    owners.iter().find(|((topic, _), owner)| !subscribes(owner, topic)).map(|(&it, _)| it)
}

pub(crate) fn subscribed_partitions(layout: &Layout) -> impl Iterator<Item = (&str, i32)> {
    let topics = layout.topics.iter();
    let wanted = topics.filter(|(topic, _)| layout.members.iter().any(|it| subscribes(it, topic)));
    wanted.flat_map(|(topic, &count)| (0..count).map(move |number| (topic.as_str(), number)))
}

pub(crate) fn subscribe_alike(layout: &Layout) -> bool {
    let subscriptions = layout.members.iter().map(|it| BTreeSet::from_iter(&it.topics));
    BTreeSet::from_iter(subscriptions).len() == 1
}

fn subscribes(member: &LayoutMember, topic: &str) -> bool {
    member.topics.iter().any(|it| it == topic)
}

/// The sum of the differences in load over all pairs of members.
fn unevenness(assignment: &Assignment) -> usize {
    let loads: Vec<usize> = assignment.keys().map(|id| load(assignment, id)).collect();
    loads.iter().flat_map(|a| loads.iter().map(|b| a.saturating_sub(*b))).sum()
}

fn load(assignment: &Assignment, id: &str) -> usize {
    assignment[id].values().map(Vec::len).sum()
}
