//! What a line leaves out, and an earlier or a later one supplies.

use groupscope_events::Removal;
use groupscope_logs::{Fact, is_bare_member_id, member_id_stem};
use groupscope_sorted::SortedMap;

use super::lines::{Line, Log};

/// A consumer may log its leave this long after the broker has.
const FAREWELL_MS: i64 = 3000;
/// A broker logs an epoch this soon after what raised it.
pub(super) const PROMPT_MS: i64 = 2000;

pub(super) fn apply(log: &mut Log) {
    put_reasons_first(log);
    number_plans(log);
    name_successors(&mut log.lines);
    raise_silent_epochs(&mut log.lines);
}

/// A leave's cause is read as the broker acts on it, so the consumer must have spoken by then.
fn put_reasons_first(log: &mut Log) {
    let mut leaves = SortedMap::new();
    let mut is_moved = false;
    for line in &mut log.lines {
        if line.removal() == Some(Removal::Left) {
            for process in line.subjects().filter_map(|id| log.owners.get(id)) {
                let first_ms = leaves.entry(*process).or_insert(line.at_ms);
                if line.at_ms - *first_ms > FAREWELL_MS {
                    *first_ms = line.at_ms;
                }
            }
        } else if let Some(&left_ms) = line.process.and_then(|it| leaves.get(&it))
            && line.is_farewell()
            && line.at_ms - left_ms <= FAREWELL_MS
        {
            (line.at_ms, is_moved) = (left_ms - 1, true);
        } else if matches!(line.fact, Fact::Joined | Fact::Joining) {
            line.process.map(|it| leaves.remove(&it));
        }
    }
    if is_moved {
        groupscope_sorted::sort_by(&mut log.lines, |a, b| a.at_ms.cmp(&b.at_ms));
    }
}

/// Most leaders print an assignment without its generation, right after they have joined it.
fn number_plans(log: &mut Log) {
    let mut generations = vec![None; log.processes.len()];
    for line in &mut log.lines {
        let Some(generation) = line.process.map(|it| &mut generations[it]) else { continue };
        match line.fact {
            Fact::Joined => *generation = line.generation,
            Fact::Plan | Fact::Synced if line.generation.is_none() => {
                line.entry.to_mut().generation = *generation;
            }
            Fact::Holds | Fact::Took if generation.is_some() => {
                line.entry.to_mut().generation = generation.take();
            }
            Fact::Joining => *generation = None,
            _ => {}
        }
    }
}

/// From 3.0 a broker says which id a static member gave up, and not which it got. That one begins
/// with the instance id, so the next such id in the group is it.
fn name_successors(lines: &mut [Line]) {
    let mut next = SortedMap::<(String, String), String>::new();
    if !lines.iter().any(|it| it.fact == Fact::Replaced && it.other.is_none()) {
        return;
    }
    for line in lines.iter_mut().rev() {
        let key = |instance: &str| (line.group_name().to_owned(), instance.to_owned());
        let is_open = line.fact == Fact::Replaced && line.other.is_none();
        let successor = line.instance.as_ref().filter(|_| is_open).map(|instance| {
            let known = next.get(&key(instance)).filter(|it| Some(*it) != line.member.as_ref());
            known.cloned().unwrap_or_else(|| format!("{instance} (id not shown)"))
        });
        // A consumer that has been fenced still speaks under its old id.
        let current = match line.fact {
            Fact::Refused(_) => &line.other,
            _ if line.process.is_some() && line.fact != Fact::Joined => &None,
            _ => &line.member,
        };
        if let Some((id, stem)) = current.as_ref().and_then(|id| Some((id, member_id_stem(id)?))) {
            next.insert(key(stem), id.clone());
        }
        if is_open {
            line.entry.to_mut().other = successor;
        }
    }
}

/// Before 4.1 a removal raises a KIP-848 group's epoch without a line to say so.
fn raise_silent_epochs(lines: &mut Vec<Line>) {
    // By group: its epoch, and the removal that no rise has followed yet.
    let mut groups = SortedMap::<&str, (Option<i32>, Option<usize>)>::new();
    let mut rises = Vec::new();
    let mut raise = |epoch: &mut Option<i32>, at: usize| {
        *epoch = epoch.and_then(|it| it.checked_add(1));
        rises.push((at + 1, lines[at].imply(Fact::EpochRaised, |it| it.generation = *epoch)));
    };
    for (at, line) in lines.iter().enumerate().filter(|it| it.1.process.is_none()) {
        let (epoch, removal) = groups.entry(line.group_name()).or_default();
        if let Some(removal) = removal.take()
            && (line.fact != Fact::EpochRaised || line.at_ms - lines[removal].at_ms > PROMPT_MS)
        {
            raise(epoch, removal);
        }
        match line.fact {
            Fact::EpochRaised => *epoch = line.generation,
            Fact::TargetComputed => *epoch = line.generation.max(*epoch),
            Fact::Preparing | Fact::Stabilized => *epoch = None,
            Fact::Removed(_)
                if epoch.is_some() || line.subjects().any(|it| is_bare_member_id(it)) =>
            {
                *removal = Some(at);
            }
            _ => {}
        }
    }
    for &(mut epoch, removal) in groups.values() {
        removal.into_iter().for_each(|at| raise(&mut epoch, at));
    }
    insert(lines, rises);
}

/// Puts each new line before the one at its position. Those with one position keep their order.
pub(super) fn insert<'a>(lines: &mut Vec<Line<'a>>, mut news: Vec<(usize, Line<'a>)>) {
    if news.is_empty() {
        return;
    }
    groupscope_sorted::sort_by(&mut news, |a, b| a.0.cmp(&b.0));
    let mut news = news.into_iter().peekable();
    for (at, line) in std::mem::take(lines).into_iter().enumerate() {
        while let Some((_, new)) = news.next_if(|it| it.0 == at) {
            lines.push(new);
        }
        lines.push(line);
    }
    lines.extend(news.map(|it| it.1));
}
