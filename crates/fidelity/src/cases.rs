//! Which cases run: the quick share, all of them, or those that `GROUPSCOPE_CASES` picks.
//!
//! That is a list with commas. Each entry is a kind of case, and then a seed or words from a name.

use std::env;

use crate::is_full;

const VARIABLE: &str = "GROUPSCOPE_CASES";

/// At least one test picks the cases of each kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Script,
    Random,
    Random848,
    Layout,
    Story,
    Refusal,
    Member848,
    Incident,
    Export,
}

const KINDS: [(&str, Kind); 9] = [
    ("script", Kind::Script),
    ("random", Kind::Random),
    ("random848", Kind::Random848),
    ("layout", Kind::Layout),
    ("story", Kind::Story),
    ("refusal", Kind::Refusal),
    ("member848", Kind::Member848),
    ("incident", Kind::Incident),
    ("export", Kind::Export),
];

/// While cases are picked, what holds only of many (a count, a share) cannot be required.
pub fn is_picking() -> bool {
    Filter::from_environment().is_some()
}

/// For a test that has no cases to pick from. It says so when it does not run.
pub fn is_left_out() -> bool {
    let is_left_out = is_picking();
    if is_left_out {
        println!("left out by {VARIABLE}");
    }
    is_left_out
}

/// The cases to run, of `all`. There are none only if cases of other kinds are picked.
pub fn pick_named<T>(
    kind: Kind,
    mut all: Vec<T>,
    name: impl Fn(&T) -> String,
    is_quick: impl Fn(&T) -> bool,
) -> Vec<T> {
    let Some(filter) = Filter::from_environment() else {
        all.retain(|case| is_full() || is_quick(case));
        assert!(!all.is_empty(), "there is no case of the kind {kind:?}");
        return all;
    };
    or_refuse(filter.named(kind, all, name))
}

/// The seeds to run. There are none only if cases of other kinds are picked.
pub fn pick_seeds(kind: Kind, quick_count: u64, full_count: u64) -> Vec<u64> {
    match Filter::from_environment() {
        Some(filter) => or_refuse(filter.seeds(kind)),
        None => (0..if is_full() { full_count } else { quick_count }).collect(),
    }
}

fn or_refuse<T>(result: Result<T, String>) -> T {
    result.unwrap_or_else(|cause| panic!("{VARIABLE}: {cause}"))
}

#[derive(Debug)]
struct Filter(Vec<(Kind, String)>);

impl Filter {
    fn from_environment() -> Option<Self> {
        let text = env::var_os(VARIABLE).filter(|text| !text.is_empty())?;
        Some(or_refuse(Self::parse(&text.to_string_lossy())))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let entries = text.split(',').map(str::trim).map(|entry| {
            let (word, rest) = entry.split_once(' ').unwrap_or((entry, ""));
            let Some(&(_, kind)) = KINDS.iter().find(|(name, _)| *name == word) else {
                let kinds = KINDS.map(|(name, _)| name).join(", ");
                return Err(format!("`{entry}` must start with one of {kinds}"));
            };
            Ok((kind, rest.trim().to_owned()))
        });
        entries.collect::<Result<_, _>>().map(Self)
    }

    fn entries(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(it, _)| *it == kind).map(|(_, rest)| rest.as_str())
    }

    fn named<T>(
        &self,
        kind: Kind,
        mut all: Vec<T>,
        name: impl Fn(&T) -> String,
    ) -> Result<Vec<T>, String> {
        let names: Vec<_> = all.iter().map(&name).collect();
        let is_unmatched = |part: &&str| !names.iter().any(|name| has_words(name, part));
        if let Some(part) = self.entries(kind).find(is_unmatched) {
            return Err(format!("`{part}` is in none of these names:\n{}", names.join("\n")));
        }
        all.retain(|case| self.entries(kind).any(|part| has_words(&name(case), part)));
        Ok(all)
    }

    fn seeds(&self, kind: Kind) -> Result<Vec<u64>, String> {
        let parse = |seed: &str| seed.parse().map_err(|_| format!("`{seed}` is not a seed"));
        self.entries(kind).map(parse).collect()
    }
}

/// Whole words in a row, so that `JoinGroup 2` does not pick `JoinGroup 27`.
fn has_words(name: &str, part: &str) -> bool {
    let words = |text: &str| -> Vec<_> {
        text.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (name, part) = (words(name), words(part));
    part.is_empty() || name.windows(part.len()).any(|run| run == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusals(text: &str) -> Result<Vec<&'static str>, String> {
        let all = vec!["java Sync 2", "java Sync 27", "other, Join 27"];
        Filter::parse(text)?.named(Kind::Refusal, all, |name| (*name).to_owned())
    }

    #[test]
    fn entries_pick_by_kind_and_by_whole_words() {
        assert_eq!(refusals("refusal sync 2").unwrap(), ["java Sync 2"]);
        assert_eq!(refusals("refusal 2, refusal other Join").unwrap().len(), 2);
        assert_eq!(refusals("refusal").unwrap().len(), 3);
        assert_eq!(refusals("story java").unwrap().len(), 0);
        let filter = Filter::parse("random 7,layout 8, random 90000").unwrap();
        assert_eq!(filter.seeds(Kind::Random), Ok(vec![7, 90_000]));
    }

    #[test]
    fn an_entry_that_picks_nothing_is_an_error() {
        let error = |text| refusals(text).unwrap_err();
        assert!(error("refusal 27, refusal 3").starts_with("`3` is in none of these names:\njava"));
        assert!(error("java Sync").starts_with("`java Sync` must start with one of script, "));
        let seeds = Filter::parse("random x").unwrap().seeds(Kind::Random);
        assert_eq!(seeds.unwrap_err(), "`x` is not a seed");
    }
}
