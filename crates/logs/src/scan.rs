//! One pass over bare lines, which makes entries of those that fit a pattern.

use groupscope_events::Partitions;
use groupscope_sorted::{SortedMap, SortedSet};

use crate::envelope::{Bare, head};
use crate::holes::{self, Filler, Misfit};
use crate::patterns::{CONTEXTS, PATTERNS, Scope};
use crate::template::{Match, Table, Template};
use crate::{Entry, Fact, MAX_ENTRIES, Problem, Request, Software, Stamp, lists, stamp};

const MAX_PROBLEMS: usize = 20;
/// The settings that bear on groups. The rest of a dump may hold secrets, and is not kept.
const SETTINGS: [&str; 14] = [
    "auto.commit.interval.ms",
    "auto.offset.reset",
    "client.id",
    "client.rack",
    "enable.auto.commit",
    "group.id",
    "group.instance.id",
    "group.protocol",
    "group.remote.assignor",
    "heartbeat.interval.ms",
    "max.poll.interval.ms",
    "max.poll.records",
    "partition.assignment.strategy",
    "session.timeout.ms",
];
const ASSIGNORS: [(&str, &str); 5] = [
    ("RangeAssignor", "range"),
    ("RoundRobinAssignor", "roundrobin"),
    ("StickyAssignor", "sticky"),
    ("CooperativeStickyAssignor", "cooperative-sticky"),
    ("StreamsPartitionAssignor", "stream"),
];

const JAVA_LOGGERS: [&str; 2] = ["AbstractCoordinator", "ConsumerCoordinator"];

/// A source, and a librdkafka handle in it.
type Stream = (String, String);

pub(crate) struct Scan {
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
    /// How many lines continued an entry.
    pub continued: usize,
    /// By position in the table, whether a line fitted the row.
    pub rows: Vec<bool>,
    table: Table,
    contexts: Vec<Template>,
    /// Each stream's last entry, and how many lines of its list are still to come.
    open: SortedMap<Stream, (usize, usize)>,
    /// The streams with such lines to come. Mostly there are none, and no line needs a closer look.
    lists_open: SortedSet<Stream>,
}

impl Scan {
    pub(crate) fn of(lines: &mut dyn Iterator<Item = &Bare>) -> Self {
        let mut scan = Self {
            entries: Vec::new(),
            problems: Vec::new(),
            continued: 0,
            rows: vec![false; PATTERNS.len()],
            table: Table::new(),
            contexts: CONTEXTS.iter().map(|it| Template::new(it)).collect(),
            open: SortedMap::new(),
            lists_open: SortedSet::new(),
        };
        for line in lines {
            if scan.entries.len() == MAX_ENTRIES {
                let cause = format!(
                    "reading stopped here, at the limit of {MAX_ENTRIES} lines about groups. \
                     Keep one group's lines or a shorter time"
                );
                scan.problems.push(Problem { line: line.number, cause });
                break;
            }
            if !scan.continue_list(line) {
                scan.read(line);
            }
        }
        scan.entries.iter_mut().for_each(finish);
        scan
    }

    /// Takes a setting of a dump, or a partition of one of librdkafka's lists.
    fn continue_list(&mut self, line: &Bare) -> bool {
        if self.lists_open.is_empty() {
            return false;
        }
        let stream = stream_of(line);
        let Some((at, left)) = self.open.get_mut(&stream).filter(|it| it.1 > 0) else {
            return false;
        };
        let entry = &mut self.entries[*at];
        let is_more = match entry.fact {
            Fact::Configured => add_setting(entry, &line.text),
            _ => add_partition(entry, &line.text),
        };
        *left = if is_more { *left - 1 } else { 0 };
        if *left == 0 {
            self.lists_open.remove(&stream);
        }
        if !is_more && entry.fact != Fact::Configured {
            // The list was cut, so what there is of it would pass for the whole.
            (entry.partitions, entry.count) = (None, None);
            entry.shares.pop();
        }
        self.continued += usize::from(is_more);
        is_more
    }

    fn read(&mut self, line: &Bare) {
        let Self { table, contexts, rows, .. } = self;
        let found = table.search(&line.text, &mut |found| {
            let row = found.row;
            let made = make(table, contexts, rows, line, found);
            let is_this_row = !matches!(made, Err(Misfit::OtherLine));
            is_this_row.then_some((row, made))
        });
        let Some((row, made)) = found else { return };
        self.rows[row] = true;
        match made {
            Ok((entry, list)) => self.keep(PATTERNS[row], stream_of(line), entry, list),
            Err(Misfit::Unreadable(what)) if self.problems.len() < MAX_PROBLEMS => {
                let cause = format!("its {what} is cut short or garbled");
                self.problems.push(Problem { line: line.number, cause });
            }
            Err(_) => {}
        }
    }

    fn keep(&mut self, row: (Scope, Fact, &str), stream: Stream, mut new: Entry, mut list: usize) {
        let last = self.open.get(&stream).map(|it| it.0);
        let continued = last.filter(|at| self.entries[*at].fact == new.fact);
        let at = match (row.0, continued) {
            (Scope::More(_), Some(at)) => {
                let entry = &mut self.entries[at];
                if new.fact == Fact::Synced {
                    // Later lists are of other things.
                    (entry.fact, new.partitions) = (Fact::Holds, Some(Partitions::new()));
                }
                entry.shares.append(&mut new.shares);
                entry.partitions = new.partitions.or(entry.partitions.take());
                entry.count = new.count.or(entry.count);
                entry.generation = new.generation.or(entry.generation);
                self.continued += 1;
                at
            }
            // Members' shares say something even without the line that introduces them.
            (Scope::More(_), None) if new.shares.is_empty() => return,
            _ => {
                if (new.fact, new.writer.software) == (Fact::Configured, Software::Java) {
                    list = usize::MAX;
                }
                self.entries.push(new);
                self.entries.len() - 1
            }
        };
        if list > 0 {
            self.lists_open.insert(stream.clone());
        }
        self.open.insert(stream, (at, list));
    }
}

fn make(
    table: &Table,
    contexts: &[Template],
    rows: &mut [bool],
    line: &Bare,
    found: Match,
) -> Result<(Entry, usize), Misfit> {
    let (Scope::Line(software) | Scope::More(software), fact, _) = PATTERNS[found.row] else {
        return Err(Misfit::OtherLine);
    };
    let (prefix, message) = line.text.split_at(found.start);
    // A broker quotes its clients' words.
    if software != Software::Broker && prefix.contains("[GroupCoordinator") {
        return Err(Misfit::OtherLine);
    }
    let mut entry = Entry::new(line.number, software, fact);
    let mut filler = Filler { table, entry: &mut entry, list: 0, rows };
    for filled in contexts.iter().filter_map(|it| it.find(prefix)) {
        filler.fill(&filled)?;
    }
    filler.fill(&found.filled)?;
    if found.has_fields {
        filler.fill_fields(message)?;
    }
    let list = filler.list;
    if let Fact::Refused(request) = entry.fact {
        entry.error = Some(holes::error(message).ok_or(Misfit::Idle)?);
        if request == Request::Heartbeat && entry.error == Some(111) {
            entry.fact = Fact::Refused(Request::ConsumerHeartbeat);
        }
    }
    // Bindings repeat librdkafka's errors in words that Java also uses.
    if software == Software::Java && message.contains(": Broker: ") {
        entry.writer.software = Software::Librdkafka;
    }
    // kafka-python took its wording from the Java client of 0.10.
    if software == Software::KafkaPython && JAVA_LOGGERS.iter().any(|it| line.text.contains(it)) {
        entry.writer.software = Software::Java;
    }
    if entry.writer.software == Software::Librdkafka {
        entry.writer.name = handle(prefix).map(str::to_owned);
    }
    entry.writer.source = line.source.as_deref().map(str::to_owned);
    entry.stamp = Stamp::best(stamp::find(prefix).map(|it| it.0), line.stamp);
    entry.digest = digest(&entry, message);
    Ok((entry, list))
}

/// FNV-1a. A broker's line is the same line whichever file it was found in.
fn digest(entry: &Entry, message: &str) -> u64 {
    let writer = &entry.writer;
    let source = writer.source.as_deref().filter(|_| writer.software != Software::Broker);
    let time = entry.stamp.map_or(0, |it| it.ms).to_le_bytes();
    let words = [source, writer.name.as_deref(), entry.group.as_deref(), Some(message.trim_end())];
    let bytes = words.into_iter().flat_map(|it| it.unwrap_or_default().bytes().chain([0]));
    bytes.chain(time).fold(0xcbf2_9ce4_8422_2325, |sum, byte| {
        (sum ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

fn stream_of(line: &Bare) -> Stream {
    let source = line.source.as_deref().unwrap_or_default();
    (source.to_owned(), handle(&line.text).unwrap_or_default().to_owned())
}

/// Such as `rdkafka#consumer-1`.
fn handle(text: &str) -> Option<&str> {
    const MARK: &str = "#consumer-";
    let text = head(text, 400);
    let at = text.find(MARK)?;
    let start = text[..at].rfind(['|', ' ', '[', '"', '\t', '=']).map_or(0, |at| at + 1);
    let number = at + MARK.len();
    Some(&text[start..number + stamp::count_digits(&text.as_bytes()[number..])])
}

fn add_partition(entry: &mut Entry, text: &str) -> bool {
    let item = text.rsplit_once("]: ").map_or(text, |it| it.1);
    let item = item.split_inclusive(']').next().filter(|it| it.ends_with(']'));
    let Some(one) = item.and_then(lists::partitions).filter(|it| it.len() == 1) else {
        return false;
    };
    let share = entry.shares.last_mut().map(|it| &mut it.1);
    let Some(list) = share.or(entry.partitions.as_mut()) else { return false };
    merge(list, &one);
    true
}

fn merge(into: &mut Partitions, more: &Partitions) {
    for (topic, numbers) in more {
        into.entry(topic.clone()).or_default().extend(numbers);
    }
}

fn add_setting(entry: &mut Entry, text: &str) -> bool {
    let is_key = |it: &str| it.bytes().all(|it| it.is_ascii_alphanumeric() || b"._".contains(&it));
    let Some((key, value)) = text.trim().split_once(" =").filter(|it| is_key(it.0)) else {
        return text.trim().is_empty();
    };
    let value = head(value.trim(), 512).replace(char::is_control, " ");
    if !SETTINGS.contains(&key) || matches!(value.as_str(), "" | "null") {
        return true;
    }
    match key {
        "group.id" => entry.group = Some(value),
        "client.id" => entry.writer.name = Some(value),
        "group.instance.id" => entry.instance = Some(value),
        "partition.assignment.strategy" => {
            let classes = lists::names(&value);
            let names: Vec<&str> = classes.iter().map(|it| assignor(it)).collect();
            entry.settings.insert(key.to_owned(), names.join(","));
        }
        _ => drop(entry.settings.insert(key.to_owned(), value)),
    }
    true
}

fn assignor(class: &str) -> &str {
    let class = class.rsplit('.').next().unwrap_or(class);
    ASSIGNORS.iter().find(|it| it.0 == class).map_or(class, |it| it.1)
}

fn finish(entry: &mut Entry) {
    entry.partitions.iter_mut().for_each(lists::tidy);
    let mut shares = SortedMap::<String, Partitions>::new();
    for (member, partitions) in std::mem::take(&mut entry.shares) {
        merge(shares.entry(member).or_default(), &partitions);
    }
    for (member, partitions) in &shares {
        let mut partitions = partitions.clone();
        lists::tidy(&mut partitions);
        entry.shares.push((member.clone(), partitions));
    }
    // Under KIP-848 the broker sets these, though the dump still prints their defaults.
    if entry.settings.get("group.protocol").is_some_and(|it| it.eq_ignore_ascii_case("consumer")) {
        let ignored =
            ["session.timeout.ms", "heartbeat.interval.ms", "partition.assignment.strategy"];
        entry.settings.retain(|key, _| !ignored.contains(&key.as_str()));
    }
}
