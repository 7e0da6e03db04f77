//! The entries of all texts, each with the process that wrote it and the group that it is about.

use std::borrow::Cow;
use std::ops::Deref;

use groupscope_events::{Removal, Trigger};
use groupscope_logs::{Entry, Fact, Reading, Software, member_id_stem};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::file::MAX_GROUPS;
use groupscope_trace::words;

use crate::incident::UNNAMED_GROUP;

/// One process cannot join a generation under two ids this close together.
const AT_ONCE_MS: i64 = 2000;

#[derive(Debug, Clone)]
pub(super) struct Line<'a> {
    pub input: usize,
    pub entry: Cow<'a, Entry>,
    /// Lines with the same number were stamped by one clock.
    pub clock: usize,
    /// The consumer that wrote it. `None` for a broker's line.
    pub process: Option<usize>,
    /// On the clock that all lines share.
    pub at_ms: i64,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Written,
    /// It is what a broker would have written, worked out from another line.
    Implied,
    /// As `Implied`, but it happened at some earlier time.
    ImpliedEarlier,
}

impl Deref for Line<'_> {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}

impl Line<'_> {
    pub(super) fn group_name(&self) -> &str {
        self.group.as_deref().unwrap_or_default()
    }

    /// The broker's line that this one implies.
    pub(super) fn imply(&self, fact: Fact, fill: impl FnOnce(&mut Entry)) -> Self {
        let mut entry = self.implying(fact);
        (entry.group, entry.stamp) = (self.group.clone(), self.stamp);
        fill(&mut entry);
        Self { entry: Cow::Owned(entry), process: None, standing: Standing::Implied, ..*self }
    }

    pub(super) fn earlier(self) -> Self {
        Self { standing: Standing::ImpliedEarlier, ..self }
    }

    /// Why the broker removed the members that this line names, if it says that it did.
    pub(super) fn removal(&self) -> Option<Removal> {
        match (self.fact, self.trigger) {
            (Fact::Removed(why), _) | (_, Some(Trigger::MemberRemoved(why))) => Some(why),
            _ => None,
        }
    }

    /// The members that a broker's line is about.
    pub(super) fn subjects(&self) -> impl Iterator<Item = &String> {
        self.member.iter().chain(&self.names)
    }

    /// Every member, if this is a leader's line that has them all.
    pub(super) fn roster(&self) -> Option<Vec<&String>> {
        (self.fact == Fact::Plan).then_some(())?;
        let ids: Vec<&String> = self.shares.iter().map(|it| &it.0).chain(&self.names).collect();
        (self.count == Some(ids.len() as u32)).then_some(ids)
    }

    /// Whether a consumer says here that it is leaving.
    pub(super) fn is_farewell(&self) -> bool {
        matches!(self.fact, Fact::Leaving(_) | Fact::PollExpired)
    }
}

/// What is known of a consumer's process before its lines are followed.
#[derive(Debug, Clone)]
pub(super) struct Process {
    pub software: Software,
    /// Its client id, or else where its lines came from.
    pub name: Option<String>,
}

#[derive(Default)]
pub(super) struct Log<'a> {
    pub lines: Vec<Line<'a>>,
    pub processes: Vec<Process>,
    /// The process that has each member id in its own lines.
    pub owners: SortedMap<String, usize>,
    pub notes: Vec<String>,
}

/// The lines of one library from one input, source and run.
type Stream<'a> = (usize, Option<&'a str>, u32, Software);

impl<'a> Log<'a> {
    pub(super) fn gather(texts: &[(usize, &'a Reading)]) -> Self {
        let mut streams = SortedMap::<Stream, Vec<&Entry>>::new();
        let mut earlier = SortedSet::new();
        for &(input, reading) in texts {
            let is_copy = |it: &Entry| it.stamp.is_some() && earlier.contains(&it.digest);
            for entry in reading.entries.iter().filter(|it| !is_copy(it)) {
                let by = &entry.writer;
                let stream = (input, by.source.as_deref(), by.run, by.software);
                streams.entry(stream).or_default().push(entry);
            }
            for entry in &reading.entries {
                earlier.insert(entry.digest);
            }
        }
        let (mut log, mut clocks, mut strays) = (Self::default(), 0, 0);
        for (&(input, source, _, software), entries) in &streams {
            let mut groups = entries.iter().filter_map(|it| it.group.as_ref());
            let only_group = groups.next().filter(|first| groups.all(|it| it == *first));
            for (name, entries) in &by_writer(software, entries, &mut strays) {
                clocks += 1;
                let line = |entry| Line {
                    input,
                    entry: Cow::Borrowed(entry),
                    clock: clocks - 1,
                    process: None,
                    at_ms: 0,
                    standing: Standing::Written,
                };
                let lines = entries.iter().copied().map(line).collect();
                let name = name.map(|it| it.split("#consumer-").next().unwrap_or(it)).or(source);
                match software {
                    Software::Broker => log.lines.extend::<Vec<_>>(lines),
                    _ => log.enlist(
                        Process { software, name: name.map(str::to_owned) },
                        lines,
                        only_group,
                        &mut strays,
                    ),
                }
            }
        }
        if strays > 0 {
            log.notes.push(format!(
                "Several consumers' lines are mixed in one text, and {} with no member id had to \
                 be left out. Give each consumer's log as a file of its own.",
                words::count(strays, "line")
            ));
        }
        log
    }

    /// Takes the lines under one client id, which may be of several groups or even processes.
    /// If they name no group, they are of the only one that the lines beside them name.
    fn enlist(
        &mut self,
        process: Process,
        mut lines: Vec<Line<'a>>,
        only_group: Option<&String>,
        strays: &mut usize,
    ) {
        // A consumer that is given its partitions by hand has a dump and no group.
        lines.retain(|it| it.fact != Fact::Configured || it.group.is_some());
        let mut group = lines.iter().find_map(|it| it.group.as_ref()).or(only_group).cloned();
        let mut groups = SortedMap::<Option<String>, Vec<Line>>::new();
        for mut line in lines {
            match &line.group {
                Some(_) => group.clone_from(&line.group),
                None if group.is_some() => line.entry.to_mut().group.clone_from(&group),
                None => {}
            }
            groups.entry(group.clone()).or_default().push(line);
        }
        for lines in groups.values() {
            let is_shared = has_several_writers(lines);
            let ids = || lines.iter().filter_map(|it| it.member.as_ref());
            let mut own = ids().find_map(|id| self.owners.get(id).copied());
            for line in lines {
                if is_shared {
                    let Some(id) = &line.member else {
                        *strays += 1;
                        continue;
                    };
                    own = self.owners.get(id).copied();
                }
                let at = *own.get_or_insert_with(|| {
                    self.processes.push(process.clone());
                    self.processes.len() - 1
                });
                if let Some(id) = line.member.as_ref().filter(|id| !self.owners.contains_key(*id)) {
                    self.owners.insert(id.clone(), at);
                }
                self.lines.push(Line { process: Some(at), ..line.clone() });
            }
        }
    }

    /// Gives a group to each line that names none: its member's, or else the only one there is.
    pub(super) fn name_groups(&mut self, elsewhere: &[(&str, Option<&str>)]) {
        let (mut names, mut by_member) = (SortedSet::new(), SortedMap::new());
        let named =
            self.lines.iter().filter_map(|it| Some((it.group.as_deref()?, it.member.as_deref())));
        for (group, member) in named.chain(elsewhere.iter().copied()) {
            if !names.contains(group) {
                names.insert(group.to_owned());
            }
            if let Some(member) = member.filter(|it| !by_member.contains_key(*it)) {
                by_member.insert(member.to_owned(), group.to_owned());
            }
        }
        let of_member = |line: &Line| by_member.get(line.member.as_ref()?).cloned();
        let mut by_process = vec![None; self.processes.len()];
        for line in &self.lines {
            if let Some(group @ None) = line.process.map(|it| &mut by_process[it]) {
                *group = of_member(line);
            }
        }
        let only = names.iter().next().filter(|_| names.len() == 1);
        for line in self.lines.iter_mut().filter(|it| it.group.is_none()) {
            let known = line.process.map_or_else(|| of_member(line), |it| by_process[it].clone());
            let group = known.or(only.cloned()).unwrap_or_else(|| UNNAMED_GROUP.to_owned());
            line.entry.to_mut().group = Some(group);
        }
    }

    /// Each run of a console consumer is a group of its own, so a long log may have any number.
    pub(super) fn keep_busiest_groups(&mut self) {
        let mut counts = SortedMap::<&str, usize>::new();
        self.lines.iter().for_each(|it| *counts.entry(it.group_name()).or_default() += 1);
        if counts.len() <= MAX_GROUPS {
            return;
        }
        let mut groups: Vec<_> = counts.iter().collect();
        groupscope_sorted::sort_by(&mut groups, |a, b| b.1.cmp(a.1));
        let kept: SortedSet<_> = groups[..MAX_GROUPS].iter().map(|it| it.0.to_string()).collect();
        self.notes.push(format!(
            "Of {} groups, the {MAX_GROUPS} with the most lines are followed. For another, keep \
             only the lines that name it.",
            groups.len()
        ));
        self.lines.retain(|it| kept.contains(it.group_name()));
    }
}

/// Splits a stream by client id. Libraries that print none give it away in their member ids.
fn by_writer<'a>(
    software: Software,
    entries: &[&'a Entry],
    strays: &mut usize,
) -> SortedMap<Option<&'a str>, Vec<&'a Entry>> {
    let has_names = entries.iter().any(|it| it.writer.name.is_some());
    let name = |it: &&'a Entry| match software {
        Software::Broker => None,
        _ if has_names => it.writer.name.as_deref(),
        _ => member_id_stem(it.member.as_ref()?),
    };
    let mut last = entries.iter().find_map(name);
    let is_one = entries.iter().filter_map(name).all(|it| Some(it) == last);
    let mut writers = SortedMap::<_, Vec<_>>::new();
    for (at, entry) in entries.iter().enumerate() {
        match name(entry) {
            Some(named) => last = Some(named),
            // An old dump leaves the client id blank, and is followed by its consumer's lines.
            None if entry.fact == Fact::Configured && !is_one => {
                last = entries[at..].iter().take(16).find_map(name).or(last);
            }
            // An exception or an error value is printed right below the line that it belongs to.
            None if is_one || entry.stamp.is_none() => {}
            None => {
                *strays += 1;
                continue;
            }
        }
        writers.entry(last).or_default().push(*entry);
    }
    writers
}

/// Whether member ids take turns, or join side by side, as one process's never do.
fn has_several_writers(lines: &[Line]) -> bool {
    let (mut seen, mut current) = (SortedSet::new(), None);
    let mut last_join: Option<&Line> = None;
    lines.iter().any(|line| {
        let Some(id) = line.member.as_deref() else { return false };
        let is_back = current.replace(id) != Some(id) && !seen.insert(id);
        let is_beside = |other: &Line| {
            let apart_ms = line.stamp.zip(other.stamp).map(|(a, b)| (a.ms - b.ms).abs());
            other.member != line.member
                && other.generation == line.generation
                && apart_ms.is_some_and(|ms| ms < AT_ONCE_MS)
        };
        is_back || (line.fact == Fact::Joined && last_join.replace(line).is_some_and(is_beside))
    })
}
