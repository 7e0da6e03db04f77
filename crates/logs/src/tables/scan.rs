//! Walks a paste, and gives each row to the table that it belongs to.

use groupscope_sorted::SortedMap;

use super::columns::{Column, USUAL_HEADERS, is_gap};
use super::part::Part;
use super::remarks::{self, Notice, Remark};
use super::row::{Header, Kind, Row};
use super::{MAX_LINE_BYTES, MAX_PARTITION, MAX_ROWS};
use crate::{Line, Problem};

const MAX_STACKED: usize = 8;
const KAFKA: &str = "kafka-consumer-groups table";
const RPK: &str = "rpk table";
const KCAT: &str = "kcat metadata";

enum Item<'a> {
    Header(Header),
    Remark(Remark<'a>),
}

#[derive(Default)]
pub(super) struct Scan {
    pub parts: Vec<Part>,
    /// Each topic's stated partition count, and its line.
    pub counts: SortedMap<String, (i32, usize)>,
    pub forms: Vec<&'static str>,
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
    usual: Vec<Header>,
    rows: usize,
}

/// The output of one command.
#[derive(Default)]
struct Output<'a> {
    group: Option<&'a str>,
    is_filtered: bool,
    /// The headers still to come, the nearest last.
    ahead: Vec<(usize, &'a Header)>,
    header: Option<(usize, &'a Header)>,
    /// The headers right above that one, as `sort` stacks them.
    stacked: Vec<(usize, &'a Header)>,
    /// The line of the last header or row.
    last_line: usize,
    /// The parts of the table at hand, by group.
    open: SortedMap<Option<&'a str>, usize>,
    /// The line of that table's header, or 0 without one, and its kind.
    table: Option<(usize, Kind)>,
    /// What stderr said of groups whose table is yet to come.
    notices: Vec<(usize, Notice, &'a str)>,
    is_rpk: bool,
    summary: Vec<(Column, &'a str)>,
    summary_line: usize,
}

impl Scan {
    pub(super) fn new(lines: &[Line]) -> Self {
        let usual = USUAL_HEADERS.iter().filter_map(|it| Header::read(it)).collect();
        let mut scan = Self { usual, ..Self::default() };
        let mut items = Vec::new();
        let mut start = 0;
        for (index, line) in lines.iter().enumerate().filter(|it| is_short(it.1)) {
            let header = Header::read(line.text).map(Item::Header);
            let item = header.or_else(|| remarks::read(line.text).map(Item::Remark));
            if matches!(item, Some(Item::Remark(Remark::Prompt { .. }))) {
                scan.read_output(&lines[start..index], &items);
                items.clear();
                start = index;
            }
            items.extend(item.map(|item| (line.number, index - start, item)));
        }
        scan.read_output(&lines[start..], &items);
        scan
    }

    fn read_output<'a>(&mut self, lines: &[Line<'a>], items: &'a [(usize, usize, Item<'a>)]) {
        let mut output = Output::default();
        let mut groups = Vec::new();
        for (line, _, item) in items.iter().rev() {
            match item {
                Item::Header(header) => output.ahead.push((*line, header)),
                Item::Remark(Remark::RpkKey(Column::Group, group)) => groups.push(*group),
                Item::Remark(Remark::RpkKey(Column::Assignor, _)) => output.is_rpk = true,
                _ => {}
            }
        }
        // Sorted, rpk's rows may come before the line that names their group.
        let is_lone = output.is_rpk && groups.len() == 1;
        output.group = groups.pop().filter(|_| is_lone);
        let mut items = items.iter().peekable();
        for (index, line) in lines.iter().enumerate() {
            match items.next_if(|it| it.1 == index).map(|it| &it.2) {
                Some(Item::Header(_)) => {
                    match output.header.filter(|it| it.0 + 1 == line.number) {
                        Some(above) if output.stacked.len() < MAX_STACKED => {
                            output.stacked.push(above)
                        }
                        Some(_) => {}
                        None => output.stacked.clear(),
                    }
                    output.header = output.ahead.pop();
                    output.last_line = line.number;
                }
                Some(Item::Remark(remark)) => self.heed(&mut output, line.number, *remark),
                None if is_short(line) => self.try_row(&mut output, line),
                None => {}
            }
        }
        self.close_summary(&mut output);
        for (line, notice, group) in output.notices {
            let mut part = Part::new(line, Some(group));
            apply(notice, &mut part);
            self.parts.push(part);
        }
    }

    fn heed<'a>(&mut self, output: &mut Output<'a>, line: usize, remark: Remark<'a>) {
        match remark {
            Remark::Prompt { group, is_filtered } => {
                (output.group, output.is_filtered) = (output.group.or(group), is_filtered);
            }
            Remark::Said(notice, group) => {
                self.found(KAFKA);
                match notice {
                    Notice::Missing => self.problem(
                        line,
                        format!(
                            "the tool found no group {group}; an old one sees no KIP-848 groups"
                        ),
                    ),
                    Notice::MissingOrRebalancing => self.problem(
                        line,
                        format!(
                            "this old tool cannot tell whether {group} exists or is rebalancing"
                        ),
                    ),
                    _ => output.notices.push((line, notice, group)),
                }
            }
            Remark::RpkKey(column, value) if output.is_rpk && column != Column::Error => {
                self.found(RPK);
                if column != Column::Other && output.summary.iter().any(|it| it.0 == column) {
                    self.close_summary(output);
                }
                if output.summary.is_empty() {
                    output.summary_line = line;
                }
                if column == Column::Group {
                    output.group = Some(value);
                }
                output.summary.push((column, value));
            }
            Remark::TopicCount(topic, count) => {
                self.found(KCAT);
                match count.parse().ok().filter(|it| (0..=MAX_PARTITION + 1).contains(it)) {
                    Some(0) => {
                        self.problem(line, format!("the broker listed no partitions of {topic}"))
                    }
                    Some(count) => drop(self.counts.insert(topic.to_owned(), (count, line))),
                    None => self.problem(
                        line,
                        format!("a topic may have up to {} partitions", MAX_PARTITION + 1),
                    ),
                }
            }
            Remark::Ellipsis if output.last_line + 1 == line => {
                output.last_line = line;
                self.mark_partial(output);
            }
            Remark::Filler if output.header.is_some_and(|it| it.0 + 1 == line) => {
                output.last_line = line;
            }
            _ => {}
        }
    }

    fn close_summary(&mut self, output: &mut Output) {
        if !output.summary.is_empty() {
            let row = Row::of(std::mem::take(&mut output.summary));
            let mut part = Part::new(output.summary_line, row.get(Column::Group).or(output.group));
            part.add_summary(&row);
            self.parts.push(part);
        }
    }

    fn try_row<'a>(&mut self, output: &mut Output<'a>, line: &Line<'a>) {
        let is_adjacent = output.last_line + 1 == line.number;
        let is_candidate = may_be_row(line.text);
        let cut = |(header_line, header): (usize, &'a Header), is_own: bool| {
            let row = header.cut(line.text)?;
            let is_row = is_own || row.is_unmistakable() || row.has_offsets();
            is_row.then_some((header_line, header.kind, header.is_rpk, row))
        };
        let above = output.header.filter(|_| is_adjacent || is_candidate);
        let mut best = above.and_then(|it| cut(it, is_adjacent));
        if is_candidate && best.as_ref().is_none_or(|it| it.3.doubt > 0) {
            // A row with a blank cell fits several stacked headers, so a stack counts as one table.
            let (top, bottom) =
                (output.ahead.last().map_or(0, |it| it.0), above.map_or(0, |it| it.0));
            let stack = output.ahead.iter().rev().zip(top..top + MAX_STACKED);
            let below = stack.take_while(|(it, line)| it.0 == *line);
            let below = below.filter_map(|(it, _)| cut((top, it.1), false));
            // A row that touches its header needs no other.
            let is_placed = is_adjacent && best.is_some();
            let usual = (!is_placed).then(|| self.by_usual_headers(line.text)).flatten();
            let stacked = output.stacked.iter().filter_map(|it| cut((bottom, it.1), false));
            for other in stacked.chain(below).chain(usual) {
                if best.as_ref().is_none_or(|it| other.3.doubt + 2 < it.3.doubt) {
                    best = Some(other);
                }
            }
        }
        let Some((header_line, kind, is_rpk, row)) = best else {
            let header = output.header.filter(|it| is_adjacent && it.1.resembles(line.text));
            if let Some((at, header)) = header {
                let columns = header.columns.len();
                self.refuse(output, line.number, format!(
                    "the row does not fit the {columns} columns on line {at}; it may have been cut \
                     short or wrapped"
                ));
            }
            return;
        };
        self.found(if is_rpk { RPK } else { KAFKA });
        if row.is_ambiguous {
            let cause = match header_line {
                0 => "the row fits more than one table; paste its header too",
                _ => {
                    "a blank cell or an id with spaces makes the row fit in two ways; paste it \
                      with the tool's own spacing"
                }
            };
            return self.refuse(output, line.number, cause.to_owned());
        }
        self.rows += 1;
        if self.rows > MAX_ROWS {
            if self.rows == MAX_ROWS + 1 {
                let cause =
                    format!("tables may have {MAX_ROWS} rows in all; the rest are left out");
                self.refuse(output, line.number, cause);
            }
            return;
        }
        output.last_line = line.number;
        let index = self.part_for(output, line.number, (header_line, kind), &row);
        if let Err(cause) = self.parts[index].add(kind, line.number, &row) {
            self.parts[index].layout.is_partial = true;
            self.problem(line.number, cause);
        }
    }

    fn by_usual_headers<'a>(&self, line: &'a str) -> Option<(usize, Kind, bool, Row<'a>)> {
        let mut best: Option<(usize, Kind, bool, Row)> = None;
        for header in &self.usual {
            let Some(row) = header.cut(line).filter(Row::is_unmistakable) else { continue };
            match &mut best {
                Some((.., old)) if old.doubt < row.doubt => {}
                Some((.., old)) if old.doubt == row.doubt => old.is_ambiguous |= !old.agrees(&row),
                _ => best = Some((0, header.kind, header.is_rpk, row)),
            }
        }
        best
    }

    fn part_for<'a>(
        &mut self,
        output: &mut Output<'a>,
        line: usize,
        table: (usize, Kind),
        row: &Row<'a>,
    ) -> usize {
        let (header_line, kind) = table;
        if output.table.replace(table) != Some(table) {
            output.open.clear();
            if header_line == 0 {
                self.notes.push(format!(
                    "The rows from line {line} have no header. Their columns were told by their \
                     shapes, and rows may be missing."
                ));
            }
        }
        let said = output.notices.last().map(|it| it.2);
        let known = output.open.keys().next().copied().flatten();
        let unprinted = if output.is_rpk { output.group } else { output.group.or(known).or(said) };
        let group = row.get(Column::Group).or(unprinted);
        // Without a header, only a repeat shows that the command was run again.
        let is_same_run = |it: &&usize| {
            header_line > 0 && kind != Kind::State || !self.parts[**it].repeats(kind, row)
        };
        if let Some(&index) = output.open.get(&group).filter(is_same_run) {
            return index;
        }
        let is_whole = header_line > 0 && !output.is_filtered;
        let mut part = Part::new(if header_line > 0 { header_line.min(line) } else { line }, group);
        part.lists_members = is_whole && kind == Kind::Members;
        part.layout.is_partial = !is_whole && kind != Kind::State;
        if let Some(at) = output.notices.iter().rposition(|it| Some(it.2) == group) {
            apply(output.notices.remove(at).1, &mut part);
        }
        if row.cell(Column::Owner).is_some_and(|it| it.contains("_/")) {
            self.notes.push(format!(
                "The table on line {} is too old to have member ids. Consumers that share a client \
                 id and a host count as one.",
                part.layout.line
            ));
        }
        output.open.insert(group, self.parts.len());
        self.parts.push(part);
        self.parts.len() - 1
    }

    fn refuse(&mut self, output: &mut Output, line: usize, cause: String) {
        output.last_line = line;
        self.mark_partial(output);
        self.problem(line, cause);
    }

    fn mark_partial(&mut self, output: &mut Output) {
        output.is_filtered = true;
        for &index in output.open.values().filter(|_| output.table.is_some()) {
            let part = &mut self.parts[index];
            (part.lists_members, part.layout.is_partial) = (false, true);
        }
    }

    fn problem(&mut self, line: usize, cause: String) {
        self.problems.push(Problem { line, cause });
    }

    fn found(&mut self, form: &'static str) {
        if !self.forms.contains(&form) {
            self.forms.push(form);
        }
    }
}

fn apply(notice: Notice, part: &mut Part) {
    if notice == Notice::Empty {
        (part.layout.state, part.layout.member_count) = (Some("Empty".to_owned()), Some(0));
    }
    part.layout.is_rebalancing = notice == Notice::Rebalancing;
}

fn is_short(line: &Line) -> bool {
    line.text.len() <= MAX_LINE_BYTES
}

/// A quick test that spares the lines of a log the search: a row has three numbers in a row, a
/// host or a coordinator's id among its first words.
fn may_be_row(line: &str) -> bool {
    let mut numbers = 0;
    line.split(is_gap).filter(|it| !it.is_empty()).take(8).any(|word| {
        let bare = word.trim_end_matches(',');
        let is_number =
            bare == "unknown" || bare.bytes().all(|it| it.is_ascii_digit() || it == b'-');
        numbers = if is_number { numbers + 1 } else { 0 };
        let is_id = word.starts_with('(') && super::columns::coordinator(word).is_some();
        numbers == 3 || word.starts_with('/') || is_id
    })
}
