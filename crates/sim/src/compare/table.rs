//! The comparison as people read it.

use groupscope_trace::words;

use super::{Comparison, Outcome, Row, Strategy};

impl Row {
    /// Such as `range, static`.
    pub fn title(&self) -> String {
        format!("{}{}", self.strategy.name(), if self.is_static { ", static" } else { "" })
    }

    /// One for each of [`Comparison::HEADINGS`], or only the title if it could not be played.
    /// The title of a row with troubles ends in ` !`.
    pub fn cells(&self) -> Vec<String> {
        let Ok(it) = &self.outcome else { return vec![self.title()] };
        let has_records = it.has_records;
        let records = |count: u64| if has_records { count.to_string() } else { "-".to_owned() };
        let rates = if has_records { format!(" ({}/s)", it.load_spread) } else { String::new() };
        vec![
            self.title() + if it.troubles.is_empty() { "" } else { " !" },
            it.rebalances.to_string(),
            format!("{} ({})", it.moved, it.fewest_moves),
            words::span(it.unread_partition_ms),
            it.rollout_ms.map_or_else(|| "-".to_owned(), words::span),
            records(it.duplicates),
            records(it.lost),
            records(it.peak_lag.processing),
            format!("{}{rates}", it.partition_spread),
            match (it.failures().count(), it.judgements.len()) {
                (_, 0) => "-".to_owned(),
                (0, _) => "met".to_owned(),
                (failed, all) => format!("{failed} of {all} failed"),
            },
        ]
    }

    /// What went wrong: why it could not be played, or its troubles and failed expectations.
    pub(super) fn warnings(&self) -> Vec<String> {
        match &self.outcome {
            Err(why) => vec![format!("Not played: {why}.")],
            Ok(it) => it.troubles.iter().cloned().chain(it.failures()).collect(),
        }
    }
}

impl Outcome {
    pub(super) fn finding_names(&self) -> Vec<&'static str> {
        self.findings.iter().map(|kind| kind.name()).collect()
    }

    /// Its findings, and the figures that look wrong until they are explained.
    fn remarks(&self) -> Vec<String> {
        let mut remarks: Vec<String> =
            self.finding_names().iter().map(|name| format!("Finding {name}.")).collect();
        if self.duplicates > 0 {
            let text = "The duplicates were processed after their partition's last accepted commit, \
                        which is where its next owner began.";
            remarks.push(text.to_owned());
        }
        if self.moved < self.fewest_moves {
            let text = "It moved fewer than a balanced group needed, because it stayed unbalanced \
                        or the run ended first.";
            remarks.push(text.to_owned());
        }
        remarks
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = String> {
        self.judgements.iter().filter(|it| !it.passed).map(|it| it.sentence() + ".")
    }
}

impl Comparison {
    pub const HEADINGS: &[&str] = &[
        "strategy",
        "rebalances",
        "moved (fewest)",
        "unread",
        "rollout",
        "duplicates",
        "lost",
        "peak lag",
        "load spread",
        "expectations",
    ];

    /// What went wrong and then what was changed, each once, after the rows that it is about.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<(String, Vec<&Row>)> = Vec::new();
        let warnings = self.rows.iter().map(|row| (row, row.warnings()));
        let remarks = self
            .rows
            .iter()
            .map(|row| (row, row.outcome.iter().flat_map(Outcome::remarks).collect()));
        for (row, texts) in
            warnings.chain(remarks).chain(self.rows.iter().map(|row| (row, row.changes.clone())))
        {
            for text in texts {
                match notes.iter_mut().find(|(known, _)| *known == text) {
                    Some((_, rows)) => rows.push(row),
                    None => notes.push((text, vec![row])),
                }
            }
        }
        let named = notes.iter().map(|(text, rows)| format!("{}: {text}", self.name_rows(rows)));
        named.chain(self.caveats()).chain([self.period()]).collect()
    }

    /// The one of [`Self::notes`] that can turn the whole ranking around, if it applies.
    pub fn flattery(&self) -> Option<&'static str> {
        let mut starts = self.scenario.events.iter().flat_map(|event| event.action.starts());
        starts.all(|(_, settings)| settings.revoke_time_ms() == 0).then_some(
            "`revoke_time` is 0, so giving up partitions costs almost nothing. That flatters the \
             eager strategies, which give up all of them each time. Set it to what yours take.",
        )
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::from_iter(self.flattery().map(str::to_owned));
        if self
            .rows
            .iter()
            .any(|it| matches!(it.strategy, Strategy::Kip848(_)) && it.outcome.is_ok())
        {
            let text = "Under KIP-848 each rise of the group epoch counts as a rebalance. A classic \
                        rebalance can take in many changes, so the counts do not compare.";
            caveats.push(text.to_owned());
        }
        caveats
    }

    fn period(&self) -> String {
        match self.scenario.measure_from_ms {
            0 => {
                "The figures include the group's start-up; `measure_from` leaves it out.".to_owned()
            }
            from_ms => format!("The figures count from {}.", words::span(from_ms)),
        }
    }

    fn name_rows(&self, rows: &[&Row]) -> String {
        let was_played = rows[0].outcome.is_ok();
        let peers = || self.rows.iter().filter(|it| !was_played || it.outcome.is_ok());
        let is_kind = |is_static| {
            rows.iter().all(|it| it.is_static == is_static)
                && rows.len() == peers().filter(|it| it.is_static == is_static).count()
        };
        match rows.len() {
            2.. if rows.len() == self.rows.len() => return "All".to_owned(),
            2.. if rows.len() == peers().count() => return "All that were played".to_owned(),
            2.. if is_kind(true) => return "Static".to_owned(),
            2.. if is_kind(false) => return "Not static".to_owned(),
            _ => {}
        }
        let names = rows.chunk_by(|a, b| a.strategy == b.strategy).map(|pair| match pair {
            [only] => only.title(),
            _ => format!("{}, both", pair[0].strategy.name()),
        });
        names.collect::<Vec<_>>().join("; ")
    }
}

#[cfg(test)]
mod tests {
    use crate::{Comparison, Scenario};

    #[test]
    fn counts_show_even_if_the_lag_is_too_much_to_draw() {
        let text = "version = 1\ntopics.t = { partitions = 1, rate = 1 }\nevents = [{ at = 0, start = 'a' }]";
        let mut comparison = Comparison::new(&Scenario::parse(text).unwrap());
        comparison.advance(usize::MAX);
        comparison.rows[0].outcome.as_mut().unwrap().plot.lag.clear();
        assert_eq!(comparison.rows[0].cells()[5..7], ["0", "0"]);
    }
}
