//! Whether each number in a trace names something that is there, and each count is within its limit.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, MemberEvent, Millis, Partitions, Progress,
};
use groupscope_wire::Direction;

use super::{
    FileError, MAX_CHANGES_PER_STEP, MAX_CLIENTS, MAX_FRAME_BYTES, MAX_GROUPS,
    MAX_IMPORTED_FRAME_BYTES, MAX_NAME_BYTES, MAX_PARTITIONS, MAX_STEPS, MAX_TIME_MS, Saved,
};
use crate::{Change, ClientId, GroupId, Happening, Message, Step, Trace};

/// The last moment that JavaScript's `Date` can hold, less the longest trace.
pub const MAX_UNIX_MS: u64 = 8_640_000_000_000_000 - MAX_TIME_MS;

type Checked = Result<(), String>;

pub(super) fn whole(saved: &Saved) -> Result<(), FileError> {
    within("began_unix_ms", saved.began_unix_ms.unwrap_or(0), MAX_UNIX_MS).map_err(FileError)?;
    continuation(0, &[], &saved.trace)
}

/// Checks clients and steps that follow others, which have been checked already.
pub(super) fn continuation(
    earlier_clients: usize,
    earlier_steps: &[Step],
    news: &Trace,
) -> Result<(), FileError> {
    let checker = Checker { clients: earlier_clients + news.clients.len(), earlier_steps, news };
    checker.head().map_err(FileError)?;
    let mut last_ms = earlier_steps.last().map_or(0, |step| step.at_ms);
    for (index, step) in (earlier_steps.len()..).zip(&news.steps) {
        checker.step(index, step, last_ms).map_err(|cause| FileError::at_step(index, cause))?;
        last_ms = step.at_ms;
    }
    if news.end_ms < last_ms {
        return Err(FileError(format!(
            "end_ms: {} is before the last step, at {last_ms}",
            news.end_ms
        )));
    }
    Ok(())
}

struct Checker<'a> {
    clients: usize,
    earlier_steps: &'a [Step],
    news: &'a Trace,
}

impl Checker<'_> {
    fn head(&self) -> Checked {
        let Trace { groups, clients, steps, end_ms, .. } = self.news;
        let steps = self.earlier_steps.len() + steps.len();
        if groups.is_empty() || steps == 0 {
            return Err(format!("{}: there are none", if steps == 0 { "steps" } else { "groups" }));
        }
        count_within("groups", groups.len(), MAX_GROUPS)?;
        count_within("clients", self.clients, MAX_CLIENTS)?;
        count_within("steps", steps, MAX_STEPS)?;
        within("end_ms", *end_ms, MAX_TIME_MS)?;
        for (index, client) in clients.iter().enumerate() {
            count_within("bytes in the name", client.name.len(), MAX_NAME_BYTES)
                .and_then(|()| client.group.map_or(Ok(()), |group| self.group(group)))
                .map_err(|cause| format!("clients[{index}]: {cause}"))?;
        }
        Ok(())
    }

    fn step(&self, index: usize, step: &Step, last_ms: Millis) -> Checked {
        if step.at_ms < last_ms {
            return Err(format!("at_ms is {}, and the step before is at {last_ms}", step.at_ms));
        }
        step.client().map_or(Ok(()), |client| self.client(client))?;
        step.message().map_or(Ok(()), |message| self.message(index, message))?;
        step.happening().map_or(Ok(()), |happening| self.happening(happening))?;
        count_within("changes", step.changes.len(), MAX_CHANGES_PER_STEP)?;
        step.changes.iter().try_for_each(|change| self.change(change))
    }

    fn message(&self, index: usize, message: &Message) -> Checked {
        let bytes = message.bytes.as_ref().map_or(0, |bytes| bytes.len());
        let limit = self.news.origin.map_or(MAX_FRAME_BYTES, |_| MAX_IMPORTED_FRAME_BYTES);
        count_within("bytes in the frame", bytes, limit)?;
        let Some(request) = message.request else { return Ok(()) };
        let asked = match request.checked_sub(self.earlier_steps.len()) {
            Some(new) => self.news.steps.get(new),
            None => self.earlier_steps.get(request),
        };
        let is_its_request = |asked: &Message| {
            (asked.direction, message.direction) == (Direction::Request, Direction::Response)
                && (asked.client, asked.api) == (message.client, message.api)
        };
        match request < index && asked.and_then(Step::message).is_some_and(is_its_request) {
            true => Ok(()),
            false => Err(format!("steps[{request}] is not an earlier request that this answers")),
        }
    }

    fn happening(&self, happening: &Happening) -> Checked {
        if let Happening::Began { group, .. } | Happening::CoordinatorMoved { group, .. } =
            happening
        {
            self.group(*group)?;
        }
        match happening {
            Happening::Tabulated { group, unowned, .. } => {
                self.group(*group).and(ascending(unowned))
            }
            Happening::Began { topics, .. } | Happening::TopicsNoticed { topics } => {
                topics.values().try_for_each(|partitions| partition_count(*partitions))
            }
            Happening::TopicGrew { partitions, .. }
            | Happening::TopicCreated { partitions, .. } => partition_count(*partitions),
            _ => Ok(()),
        }
    }

    fn change(&self, change: &Change) -> Checked {
        match change {
            Change::Rates(_) => Ok(()),
            Change::Group(group, event) => {
                self.group(*group)?;
                match event {
                    GroupEvent::JoinCompleted { members, .. } => {
                        count_within("members", members.len(), MAX_CLIENTS)
                    }
                    GroupEvent::Loaded { members, .. } => {
                        count_within("members", members.len(), MAX_CLIENTS)
                    }
                    GroupEvent::Shown { detail: Detail::Assignment(shares), .. } => {
                        count_within("members", shares.len(), MAX_CLIENTS)?;
                        shares.iter().try_for_each(|(_, share)| ascending(share))
                    }
                    GroupEvent::Consumer(event) => epoch_event(event),
                    _ => Ok(()),
                }
            }
            Change::Member(client, event) => {
                self.client(*client)?;
                match event {
                    MemberEvent::Assigned { partitions, .. }
                    | MemberEvent::Revoked(partitions)
                    | MemberEvent::Lost(partitions) => ascending(partitions),
                    _ => Ok(()),
                }
            }
        }
    }

    fn client(&self, client: ClientId) -> Checked {
        listed("client", client.0, self.clients)
    }

    fn group(&self, group: GroupId) -> Checked {
        listed("group", group.0, self.news.groups.len())
    }
}

fn epoch_event(event: &ConsumerGroupEvent) -> Checked {
    let held = |it: &Progress| ascending(&it.assigned).and(ascending(&it.revoking));
    match event {
        ConsumerGroupEvent::Adopted { members, .. } => {
            count_within("members", members.len(), MAX_CLIENTS)?;
            members.iter().try_for_each(|it| held(&it.progress).and(ascending(&it.target)))
        }
        ConsumerGroupEvent::Downgraded { members, .. } => {
            count_within("members", members.len(), MAX_CLIENTS)
        }
        ConsumerGroupEvent::TargetComputed { targets, .. } => {
            count_within("targets", targets.len(), MAX_CLIENTS)?;
            targets.iter().try_for_each(|(_, target)| ascending(target))
        }
        ConsumerGroupEvent::Reconciled { progress, .. } => held(progress),
        _ => Ok(()),
    }
}

fn listed(noun: &str, position: usize, count: usize) -> Checked {
    match position < count {
        true => Ok(()),
        false => Err(format!("there is no {noun} {position}, since {noun}s lists {count}")),
    }
}

fn ascending(partitions: &Partitions) -> Checked {
    let is_sound = |numbers: &Vec<i32>| {
        numbers.first().is_none_or(|first| *first >= 0) && numbers.is_sorted_by(|a, b| a < b)
    };
    match partitions.values().all(is_sound) {
        true => Ok(()),
        false => Err("partition numbers must ascend from 0 or more".to_owned()),
    }
}

fn partition_count(partitions: i32) -> Checked {
    let count =
        u64::try_from(partitions).map_err(|_| format!("partitions: {partitions} is negative"))?;
    within("partitions", count, MAX_PARTITIONS as u64)
}

pub(super) fn count_within(what: &str, count: usize, limit: usize) -> Checked {
    within(what, count as u64, limit as u64)
}

fn within(what: &str, value: u64, limit: u64) -> Checked {
    match value <= limit {
        true => Ok(()),
        false => Err(format!("{what}: {value} is over the limit of {limit}")),
    }
}
