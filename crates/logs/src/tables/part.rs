//! What one table says of one group, and how tables add up to a layout.

use groupscope_events::Partitions;
use groupscope_sorted::SortedMap;

use super::columns::{self, Column, is_bare_member_id, member_id_stem};
use super::row::{Kind, Row};
use super::{GroupLayout, MAX_PARTITION, PartitionRow, TableMember};
use crate::Problem;

type Key = (String, i32);

#[derive(Debug, Default)]
pub(super) struct Part {
    /// Its members, offsets and topics are filled in last.
    pub layout: GroupLayout,
    /// Whether every member is listed, idle ones too.
    pub lists_members: bool,
    members: SortedMap<String, TableMember>,
    rows: SortedMap<Key, PartitionRow>,
    /// From either kind of table. `None` is nobody.
    owners: SortedMap<Key, Option<String>>,
}

impl Part {
    pub(super) fn new(line: usize, group: Option<&str>) -> Self {
        let group = group.map(str::to_owned);
        Self { layout: GroupLayout { line, group, ..GroupLayout::default() }, ..Self::default() }
    }

    /// Whether it has this row's partition or member already.
    pub(super) fn repeats(&self, kind: Kind, row: &Row) -> bool {
        match kind {
            Kind::Offsets => key(row).is_some_and(|it| self.rows.contains_key(&it)),
            Kind::Members => {
                row.get(Column::Member).is_some_and(|it| self.members.contains_key(it))
            }
            Kind::State => self.layout.state.is_some(),
        }
    }

    /// An error says what is wrong with the row. The rest of it has been taken in.
    pub(super) fn add(&mut self, kind: Kind, line: usize, row: &Row) -> Result<(), String> {
        if kind == Kind::State {
            self.add_summary(row);
            return Ok(());
        }
        let (owner, outcome) = match member(line, row) {
            Some(member) => {
                let (id, outcome) = self.add_member(kind, member);
                (Some(id), outcome)
            }
            None => (None, Ok(())),
        };
        match owner {
            Some(id) if kind == Kind::Members => self.add_holdings(&id, row).and(outcome),
            _ => self.add_partition(line, owner, row).and(outcome),
        }
    }

    pub(super) fn add_summary(&mut self, row: &Row) {
        let layout = &mut self.layout;
        let state = row.get(Column::State).and_then(columns::state).filter(|it| *it != "Unknown");
        let assignor = row.get(Column::Assignor);
        let coordinator = row.get(Column::Coordinator).and_then(columns::coordinator);
        fill(&mut layout.state, state.map(str::to_owned));
        fill(&mut layout.assignor, assignor.map(str::to_owned));
        fill(&mut layout.coordinator, coordinator.filter(|id| *id >= 0));
        fill(&mut layout.member_count, row.number(Column::MemberCount));
        fill(&mut layout.group_epoch, row.number(Column::GroupEpoch));
        fill(&mut layout.target_epoch, row.number(Column::TargetEpoch));
        let is_kip848 = match (state, assignor) {
            (Some("Assigning" | "Reconciling"), _) | (_, Some("uniform")) => Some(true),
            (Some("PreparingRebalance" | "CompletingRebalance"), _)
            | (_, Some("roundrobin" | "sticky" | "cooperative-sticky")) => Some(false),
            _ => row.cell(Column::GroupEpoch).map(|_| layout.group_epoch.is_some()),
        };
        fill(&mut layout.is_kip848, is_kip848);
    }

    fn add_member(&mut self, kind: Kind, mut new: TableMember) -> (String, Result<(), String>) {
        let printed = new.member_id.clone();
        let is_real = member_id_stem(&printed).is_some() || is_bare_member_id(&printed);
        let mut outcome = Ok(());
        if let Some(old) = self.members.get(&printed) {
            let is_alike = old.host == new.host && old.client_id == new.client_id;
            if is_alike && (is_real || kind == Kind::Offsets) {
                return (printed, outcome);
            }
            let (client, host) = (new.client_id.as_deref(), new.host.as_deref());
            new.member_id = match is_alike {
                true => format!("{printed} (line {})", new.line),
                false => format!("{printed} ({} {})", client.unwrap_or("-"), host.unwrap_or("-")),
            };
            if !self.members.contains_key(&new.member_id) {
                outcome = Err(format!(
                    "another member has this id on line {}, as when ids are overwritten; they \
                     count as two",
                    old.line
                ));
            }
        }
        let id = new.member_id.clone();
        self.members.entry(id.clone()).or_insert(new);
        (id, outcome)
    }

    fn add_partition(
        &mut self,
        line: usize,
        owner: Option<String>,
        row: &Row,
    ) -> Result<(), String> {
        // Some versions give an idle member a row of dashes.
        if row.get(Column::Partition).is_none_or(|it| it == "-1") {
            if let Some(member) = owner.and_then(|id| self.members.get_mut(&id)) {
                member.partition_count = Some(0);
            }
            return Ok(());
        }
        let key = key(row).ok_or_else(out_of_range)?;
        let shows_owner = row.cell(Column::Member).or(row.cell(Column::Owner)).is_some();
        if shows_owner {
            self.claim(key.clone(), owner.clone())?;
        }
        let offset = |column| row.number::<i64>(column).filter(|it| *it >= 0);
        let partition_row = PartitionRow {
            line,
            topic: key.0.clone(),
            partition: key.1,
            committed: offset(Column::Committed),
            end: offset(Column::End),
            lag: row.number(Column::Lag),
            is_unowned: shows_owner && owner.is_none(),
            owner,
        };
        self.rows.insert(key, partition_row);
        Ok(())
    }

    fn add_holdings(&mut self, id: &str, row: &Row) -> Result<(), String> {
        if row.cell(Column::Epoch).is_some() {
            let has_epoch = row.get(Column::Epoch).is_some();
            self.layout.is_kip848 = Some(has_epoch || self.layout.is_kip848 == Some(true));
            fill(&mut self.layout.target_epoch, row.number(Column::TargetEpoch));
        }
        let cell = row.cell(Column::Assignment).or(row.cell(Column::OldAssignment));
        let Some(held) = cell.and_then(columns::assignment) else { return Ok(()) };
        let mut outcome = Ok(());
        for (topic, numbers) in held.iter().filter(|it| !it.0.is_empty()) {
            for &number in numbers {
                (number <= MAX_PARTITION).then_some(()).ok_or_else(out_of_range)?;
                outcome = outcome.and(self.claim((topic.clone(), number), Some(id.to_owned())));
            }
        }
        if let Some(member) = self.members.get_mut(id).filter(|_| held.contains_key("")) {
            member.assignment = Some(held);
        }
        outcome
    }

    fn claim(&mut self, key: Key, owner: Option<String>) -> Result<(), String> {
        match self.owners.get(&key) {
            Some(first) if *first != owner => Err(format!(
                "{}-{} is listed again with another owner, as when two moments are sorted \
                 together; the first counts",
                key.0, key.1
            )),
            _ => {
                self.owners.insert(key, owner);
                Ok(())
            }
        }
    }

    /// Why the two cannot show the same moment, if they cannot.
    pub(super) fn conflict(&self, later: &Self) -> Option<&'static str> {
        fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        let (a, b) = (&self.layout, &later.layout);
        let lacks = |all: &Self, some: &Self| {
            all.lists_members && some.members.keys().any(|id| !all.members.contains_key(id))
                || all.size().is_some_and(|size| size < some.members.len())
        };
        let holds_otherwise = |(id, new): (&String, &TableMember)| {
            self.members.get(id).is_some_and(|old| {
                differ(&old.partition_count, &new.partition_count) || differ(&old.epoch, &new.epoch)
            })
        };
        let is_stable = |it: &GroupLayout| it.state.as_deref() == Some("Stable");
        if differ(&self.size(), &later.size()) || lacks(self, later) || lacks(later, self) {
            Some("its members differ")
        } else if later.owners.iter().any(|(at, it)| self.owners.get(at).is_some_and(|o| o != it))
            || later.members.iter().any(holds_otherwise)
        {
            Some("its assignment differs")
        } else if differ(&a.state, &b.state)
            || differ(&a.assignor, &b.assignor)
            || differ(&a.is_kip848, &b.is_kip848)
            || differ(&a.group_epoch, &b.group_epoch)
            || a.is_rebalancing && is_stable(b)
            || b.is_rebalancing && is_stable(a)
        {
            Some("its state differs")
        } else {
            None
        }
    }

    fn size(&self) -> Option<usize> {
        self.layout.member_count.or(self.lists_members.then_some(self.members.len()))
    }

    pub(super) fn absorb(&mut self, later: Self) {
        let (layout, new) = (&mut self.layout, later.layout);
        fill(&mut layout.state, new.state);
        fill(&mut layout.assignor, new.assignor);
        fill(&mut layout.is_kip848, new.is_kip848);
        fill(&mut layout.coordinator, new.coordinator);
        fill(&mut layout.group_epoch, new.group_epoch);
        fill(&mut layout.target_epoch, new.target_epoch);
        fill(&mut layout.member_count, new.member_count);
        layout.is_rebalancing |= new.is_rebalancing;
        layout.is_partial |= new.is_partial;
        self.lists_members |= later.lists_members;
        for (id, new) in later.members {
            let member = self.members.entry(id).or_insert_with(|| new.clone());
            fill(&mut member.instance_id, new.instance_id);
            fill(&mut member.client_id, new.client_id);
            fill(&mut member.host, new.host);
            fill(&mut member.partition_count, new.partition_count);
            fill(&mut member.assignment, new.assignment);
            fill(&mut member.epoch, new.epoch);
            fill(&mut member.target, new.target);
            fill(&mut member.is_upgraded, new.is_upgraded);
        }
        self.rows.extend(later.rows);
        self.owners.extend(later.owners);
    }

    pub(super) fn finish(mut self, problems: &mut Vec<Problem>) -> GroupLayout {
        self.layout.member_count = self.size();
        let mut layout = self.layout;
        let mut held = SortedMap::<&str, Partitions>::new();
        for ((topic, number), owner) in &self.owners {
            if let Some(id) = owner {
                held.entry(id).or_default().entry(topic.clone()).or_default().push(*number);
            }
        }
        for (topic, number) in self.owners.keys().chain(self.rows.keys()) {
            let count = layout.topics.entry(topic.clone()).or_default();
            *count = (*count).max(number + 1);
        }
        for mut member in self.members.into_values() {
            let own = held.remove(member.member_id.as_str()).unwrap_or_default();
            let (shown, stated) =
                (own.values().map(Vec::len).sum::<usize>(), member.partition_count);
            let is_nameless = member.assignment.is_some();
            member.assignment = Some(own).filter(|_| shown > 0 || stated == Some(0));
            let cause = match stated {
                _ if shown == 0 && is_nameless => Some(
                    "the assignment names no topics, as the tool of Kafka 3.8 and 3.9 prints it; \
                     add the output of plain --describe"
                        .to_owned(),
                ),
                Some(stated) if shown > 0 && shown != stated => Some(format!(
                    "the member has {stated} partitions, but the tables show {shown}: rows are \
                     missing, or the group changed between the commands"
                )),
                _ => None,
            };
            layout.is_partial |= cause.is_some();
            problems.extend(cause.map(|cause| Problem { line: member.line, cause }));
            layout.members.push(member);
        }
        layout.offsets = self.rows.into_values().collect();
        layout
    }
}

fn fill<T>(slot: &mut Option<T>, value: Option<T>) {
    if value.is_some() {
        *slot = value;
    }
}

fn out_of_range() -> String {
    format!("a partition needs a topic, and a number from 0 to {MAX_PARTITION}")
}

fn key(row: &Row) -> Option<Key> {
    let number = row.number(Column::Partition).filter(|it| (0..=MAX_PARTITION).contains(it))?;
    Some((row.get(Column::Topic)?.to_owned(), number))
}

fn member(line: usize, row: &Row) -> Option<TableMember> {
    let owner = row.get(Column::Owner);
    let (old_client, old_host) = owner.and_then(|it| it.rsplit_once("_/")).unzip();
    let host = row.get(Column::Host).map(|it| it.strip_prefix('/').unwrap_or(it));
    let epoch = row.number(Column::Epoch);
    Some(TableMember {
        line,
        member_id: row.get(Column::Member).or(owner)?.to_owned(),
        instance_id: row.get(Column::Instance).map(str::to_owned),
        client_id: row.get(Column::Client).or(old_client).map(str::to_owned),
        host: host.or(old_host).map(str::to_owned),
        partition_count: row.number(Column::PartitionCount),
        assignment: None,
        epoch,
        target: epoch.and(row.cell(Column::Target)).and_then(columns::assignment),
        is_upgraded: row.number(Column::Upgraded),
    })
}
