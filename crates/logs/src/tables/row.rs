//! Cuts a line into the cells of a header: by position if it lines up, and else by their shapes.

use super::columns::{self, Column, is_address, is_bare_member_id, is_gap, member_id_stem, value};

const MAX_COLUMNS: usize = 16;
/// Bounds the search on a line that is no row. A real row takes a few hundred.
const MAX_TRIES: usize = 3000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Offsets,
    Members,
    State,
}

#[derive(Debug, Clone)]
pub(super) struct Header {
    pub kind: Kind,
    pub is_rpk: bool,
    pub columns: Vec<Column>,
    /// Where each column starts, in characters. Empty if the header is not padded.
    starts: Vec<usize>,
    has_commas: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Row<'a> {
    cells: Vec<(Column, &'a str)>,
    /// How much had to be read into the line; the least wins.
    pub doubt: usize,
    /// Another cut fits as well.
    pub is_ambiguous: bool,
}

impl Header {
    pub(super) fn read(line: &str) -> Option<Self> {
        let line = line.trim_matches(is_gap);
        Column::named_at(line)?;
        let (mut columns, mut starts, mut rest) = (Vec::new(), Vec::new(), line);
        while !rest.is_empty() {
            let (column, length) = Column::named_at(rest).or_else(|| {
                let word = rest.split(is_gap).next()?;
                let is_name = |it: u8| it.is_ascii_uppercase() || b"-#".contains(&it);
                word.bytes().all(is_name).then_some((Column::Other, word.len()))
            })?;
            (columns.len() < MAX_COLUMNS).then_some(())?;
            columns.push(column);
            starts.push(line[..line.len() - rest.len()].chars().count());
            rest = rest[length..].trim_start_matches(|it| is_gap(it) || it == ',');
        }
        let has = |column| columns.contains(&column);
        let kind = if has(Column::Topic) && has(Column::Partition) {
            (has(Column::Lag) || has(Column::Member)).then_some(Kind::Offsets)?
        } else if has(Column::Member) {
            Kind::Members
        } else {
            (has(Column::State) && has(Column::MemberCount)).then_some(Kind::State)?
        };
        if !line.contains("  ") || line.contains('\t') {
            starts.clear();
        }
        let (is_rpk, has_commas) = (line.contains("MEMBER-ID"), line.contains(','));
        Some(Self { kind, is_rpk, columns, starts, has_commas })
    }

    pub(super) fn cut<'a>(&self, line: &'a str) -> Option<Row<'a>> {
        let line = line.trim_matches(is_gap);
        self.by_position(line).or_else(|| self.by_shape(line))
    }

    fn by_position<'a>(&self, line: &'a str) -> Option<Row<'a>> {
        let (mut cells, mut rest) = (Vec::new(), line);
        (!self.starts.is_empty()).then_some(())?;
        for (index, &column) in self.columns.iter().enumerate() {
            let width = self.starts.get(index + 1).map(|next| next - self.starts[index]);
            let end = width.and_then(|width| rest.char_indices().nth(width));
            let (padded, after) = rest.split_at(end.map_or(rest.len(), |it| it.0));
            let cell = padded.trim_end_matches(is_gap);
            let is_aligned = !cell.starts_with(is_gap) && (after.is_empty() || cell != padded);
            // Two spaces in a name are two cells that have slid under one column.
            let is_one_cell = column == Column::Coordinator || !cell.contains("  ");
            (is_aligned && is_one_cell && column.takes(cell)).then_some(())?;
            cells.push((column, cell));
            rest = after;
        }
        let row = Row { cells, doubt: 0, is_ambiguous: false };
        row.weigh().map(|_| row)
    }

    fn by_shape<'a>(&self, line: &'a str) -> Option<Row<'a>> {
        let mut words = Vec::new();
        let mut at = 0;
        for piece in line.split_inclusive(is_gap) {
            let word = piece.trim_end_matches(|it| is_gap(it) || self.has_commas && it == ',');
            if !word.is_empty() {
                words.push((at, at + word.len()));
            }
            at += piece.len();
        }
        let row = Row { cells: Vec::new(), doubt: 0, is_ambiguous: false };
        let mut search = Search { line, row, best: None, tries: 0 };
        search.extend(&self.columns, &words);
        search.best.filter(|_| search.tries <= MAX_TRIES)
    }

    /// Whether a line that does not fit was meant as a row all the same.
    pub(super) fn resembles(&self, line: &str) -> bool {
        let words = || line.split(is_gap).filter(|it| !it.is_empty());
        let place = |column| self.columns.iter().position(|it| *it == column);
        let has = |column, test: &dyn Fn(&str) -> bool| {
            place(column).and_then(|at| words().nth(at)).is_some_and(test)
        };
        match self.kind {
            Kind::Offsets => has(Column::Partition, &|it| {
                it.trim_end_matches(',').parse::<u64>().is_ok() && !line.starts_with('[')
            }),
            Kind::Members => {
                has(Column::Member, &|it| member_id_stem(it).is_some() || is_bare_member_id(it))
                    || has(Column::Host, &|it| it.starts_with('/') && is_address(it))
            }
            Kind::State => has(Column::Coordinator, &|it| {
                it.rsplit_once(':').is_some_and(|it| it.1.parse::<u16>().is_ok())
                    && line.contains(" (")
            }),
        }
    }
}

struct Search<'a> {
    line: &'a str,
    row: Row<'a>,
    best: Option<Row<'a>>,
    tries: usize,
}

impl Search<'_> {
    fn extend(&mut self, columns: &[Column], words: &[(usize, usize)]) {
        let Some((&column, later)) = columns.split_first() else { return self.judge() };
        let needed = later.iter().filter(|it| !it.takes("")).count();
        let most = column.max_words().min(words.len().saturating_sub(needed));
        let least = if later.is_empty() { words.len() } else { 0 };
        for count in least..=most {
            self.tries += 1;
            if self.tries > MAX_TRIES {
                return;
            }
            let cell = if count == 0 { "" } else { &self.line[words[0].0..words[count - 1].1] };
            if column.takes(cell) {
                self.row.cells.push((column, cell));
                self.extend(later, &words[count..]);
                self.row.cells.pop();
            }
        }
    }

    fn judge(&mut self) {
        let Some(doubt) = self.row.weigh() else { return };
        match &mut self.best {
            Some(best) if best.doubt < doubt => {}
            Some(best) if best.doubt == doubt => best.is_ambiguous |= !best.agrees(&self.row),
            _ => self.best = Some(Row { doubt, ..self.row.clone() }),
        }
    }
}

impl<'a> Row<'a> {
    pub(super) fn of(cells: Vec<(Column, &'a str)>) -> Self {
        Self { cells, doubt: 0, is_ambiguous: false }
    }

    /// The cell as printed, if the table has the column.
    pub(super) fn cell(&self, column: Column) -> Option<&'a str> {
        self.cells.iter().find(|it| it.0 == column).map(|it| it.1)
    }

    pub(super) fn get(&self, column: Column) -> Option<&'a str> {
        let cell = self.cell(column)?;
        match column {
            Column::Owner => value(cell).filter(|it| *it != "none"),
            _ if column.is_number() => value(cell),
            _ => Some(cell).filter(|it| !matches!(*it, "" | "-")),
        }
    }

    pub(super) fn number<T: std::str::FromStr>(&self, column: Column) -> Option<T> {
        self.get(column)?.parse().ok()
    }

    pub(super) fn agrees(&self, other: &Self) -> bool {
        let within = |a: &Self, b: &Self| a.cells.iter().all(|it| a.get(it.0) == b.get(it.0));
        within(self, other) && within(other, self)
    }

    fn has_real_id(&self) -> bool {
        let id = self.get(Column::Member);
        id.is_some_and(|it| member_id_stem(it).is_some() || is_bare_member_id(it))
    }

    /// Whether no sentence would fit like this, so that it is a row even apart from its header.
    pub(super) fn is_unmistakable(&self) -> bool {
        let has_address = self.get(Column::Host).is_some_and(is_address)
            || self.get(Column::Owner).is_some_and(|it| it.contains("_/"));
        let is_state = self.cell(Column::State).is_some()
            && self.get(Column::Coordinator).is_some_and(|it| it.ends_with(')'));
        let is_unowned = self.get(Column::Partition).is_some()
            && self.cell(Column::Member) == Some("-")
            && self.cell(Column::Host) == Some("-");
        let is_plain = self.get(Column::Group).is_none_or(|it| !it.contains(is_gap));
        let is_owned = has_address && (self.has_real_id() || self.cell(Column::Lag).is_some());
        is_plain && (is_owned || is_state || is_unowned)
    }

    /// Whether it has enough numbers in a row to pass for one under a header further up.
    pub(super) fn has_offsets(&self) -> bool {
        self.cells.iter().filter(|it| it.0.is_number()).count() >= 4
            && self.get(Column::Partition).is_some()
            && self.doubt == 0
    }

    /// `None` if no tool prints such a row.
    fn weigh(&self) -> Option<usize> {
        use Column::{Client, Host, Instance, Member};
        if self.cell(Member).is_some() && self.get(Member).is_none() {
            let is_bare = [Instance, Host, Client].iter().all(|it| self.get(*it).is_none());
            (is_bare && self.cell(Column::Partition).is_some()).then_some(())?;
        } else if self.cell(Host) == Some("") {
            // Only a ZooKeeper consumer has no host, and its id may have been cut short here.
            return None;
        }
        let stem = self.get(Member).and_then(member_id_stem);
        let mut doubt = 0;
        for &(column, cell) in &self.cells {
            let has_spaces = cell.contains(is_gap);
            let is_stem = stem.is_some_and(|it| it == cell);
            doubt += match column {
                Member if has_spaces => {
                    let is_repeated = [Instance, Client].iter().any(|it| self.get(*it) == stem);
                    match stem {
                        Some(_) if is_repeated => 0,
                        Some(_) => 3,
                        None => 6,
                    }
                }
                Instance if self.get(column).is_some() && !is_stem => {
                    usize::from(stem.is_some()) * 3 + usize::from(has_spaces) * 4
                }
                Client if cell.is_empty() && !is_stem => 3 * usize::from(self.has(Member)),
                Client | Column::Group | Column::Owner if has_spaces && !is_stem => 4,
                Host if self.has(Host) && !is_address(cell) => 2,
                Column::Coordinator if columns::coordinator(cell).is_none() => 1,
                Column::Error if !cell.is_empty() => 1,
                Column::Assignment | Column::Target | Column::Other if cell.is_empty() => 1,
                _ => 0,
            };
        }
        // Without an id or an address to go by, extra words could belong to any cell.
        let is_anchored = self.has_real_id() || self.get(Host).is_some_and(is_address);
        let spreads = |it: &(Column, &str)| {
            matches!(it.0, Member | Instance | Client) && it.1.contains(is_gap)
        };
        (is_anchored || !self.cells.iter().any(spreads)).then_some(doubt)
    }

    fn has(&self, column: Column) -> bool {
        self.get(column).is_some()
    }
}
