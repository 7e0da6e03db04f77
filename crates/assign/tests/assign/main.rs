mod against_java;
mod behaviour;
mod comparing;
mod fewest_moves;
mod measuring;
mod racks;
mod reading;

use groupscope_assign::{Assignment, Layout, LayoutMember, Partitions};

/// Members on every topic, from their ids.
fn group(topics: &[(&str, i32)], ids: &[&str]) -> Layout {
    let names = topics.iter().map(|&(name, _)| name);
    layout(topics, ids.iter().map(|&id| LayoutMember::new(id, names.clone())).collect())
}

fn layout(topics: &[(&str, i32)], members: Vec<LayoutMember>) -> Layout {
    Layout::new(topics.iter().map(|&(name, count)| (name.into(), count)).collect(), members)
}

/// `owned` is written like `x0 x1 y0`, with one letter for the topic.
fn claim(member: &mut LayoutMember, generation: i32, owned: &str) {
    member.generation = Some(generation);
    member.owned = Partitions::new();
    for (topic, number) in owned.split_whitespace().map(|word| word.split_at(1)) {
        member.owned.entry(topic.into()).or_default().push(number.parse().unwrap());
    }
}

/// Writes an assignment like `a: x0 x1 | b: y0 | c:`.
fn show(assignment: &Assignment) -> String {
    let shares = assignment.iter().map(|(member, share)| {
        let words = share.iter().flat_map(|(topic, numbers)| {
            numbers.iter().map(move |number| format!(" {topic}{number}"))
        });
        format!("{member}:{}", words.collect::<String>())
    });
    shares.collect::<Vec<_>>().join(" | ")
}
