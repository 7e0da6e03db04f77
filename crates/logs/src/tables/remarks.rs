//! The lines of a paste that are neither headers nor rows.

use super::columns::{Column, RPK_KEYS, is_gap};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remark<'a> {
    /// A command line. A filter after it may have taken rows out.
    Prompt {
        group: Option<&'a str>,
        is_filtered: bool,
    },
    Said(Notice, &'a str),
    RpkKey(Column, &'a str),
    TopicCount(&'a str, &'a str),
    /// Dots that stand for rows.
    Ellipsis,
    /// A blank line, a rule, or a part of the output that says nothing about groups.
    Filler,
}

/// What the tools say about a group outside their tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Notice {
    Empty,
    Rebalancing,
    Missing,
    MissingOrRebalancing,
}

const NOTICES: [(&str, Notice); 4] = [
    (" has no active members", Notice::Empty),
    (" is rebalancing", Notice::Rebalancing),
    (" does not exist or is rebalancing", Notice::MissingOrRebalancing),
    (" does not exist", Notice::Missing),
];
const COMMANDS: [&str; 7] = [
    "kafka-consumer-groups",
    "ConsumerGroupCommand",
    "rpk group ",
    "rpk cluster offsets",
    "kcat -",
    "kafkacat -",
    " --describe",
];
const FILTERS: [&str; 7] = ["grep", "head", "tail", "sed", "awk", "findstr", "Select-"];
const FILLERS: [&str; 4] =
    ["Note: This will ", "Metadata for ", "```", "WARNING: ConsumerOffsetChecker"];

pub(super) fn read(line: &str) -> Option<Remark<'_>> {
    let line = line.trim();
    if matches!(line.trim_matches(['[', ']', '(', ')']), "..." | "...." | "....." | "......" | "…")
    {
        return Some(Remark::Ellipsis);
    }
    let is_rule = line.chars().all(|it| is_gap(it) || "-=:+".contains(it));
    if is_rule || FILLERS.iter().any(|it| line.starts_with(it)) {
        return Some(Remark::Filler);
    }
    notice(line).or_else(|| kcat(line)).or_else(|| rpk_key(line)).or_else(|| prompt(line))
}

fn notice(line: &str) -> Option<Remark<'_>> {
    let line = ["Warning: ", "Error: "].iter().find_map(|it| line.strip_prefix(it)).unwrap_or(line);
    let quoted = line.strip_prefix("Consumer group ")?.strip_prefix(['\'', '`'])?;
    let (group, said) = quoted.rsplit_once(['\'', '`'])?;
    NOTICES.iter().find(|it| said.starts_with(it.0)).map(|it| Remark::Said(it.1, group))
}

fn kcat(line: &str) -> Option<Remark<'_>> {
    let (topic, rest) =
        line.strip_prefix("topic")?.trim_start().strip_prefix('"')?.split_once('"')?;
    let mut words = rest.split_whitespace();
    let (with, count, unit) = (words.next()?, words.next()?, words.next()?);
    (with == "with" && unit.starts_with("partitions")).then_some(Remark::TopicCount(topic, count))
}

fn rpk_key(line: &str) -> Option<Remark<'_>> {
    let (key, value) = line.split_once(is_gap).unwrap_or((line, ""));
    let (column, value) = (RPK_KEYS.iter().find(|it| it.0 == key)?.1, value.trim());
    column.takes(value).then_some(Remark::RpkKey(column, value))
}

fn prompt(line: &str) -> Option<Remark<'_>> {
    COMMANDS.iter().any(|it| line.contains(it)).then_some(())?;
    let mut stages = line.split('|');
    let command = stages.find(|stage| COMMANDS.iter().any(|it| stage.contains(it)))?;
    let words: Vec<&str> = command.split([' ', '\t', '=']).filter(|it| !it.is_empty()).collect();
    // A client may be named after the tool, and its rows are no prompts.
    let is_option = |word: &&str| word.len() > 1 && word.starts_with('-');
    (words.iter().any(is_option) || command.contains("rpk ")).then_some(())?;
    let before_group = |it: &&[&str]| {
        matches!(it[0], "--group" | "-group") || it[0] == "describe" && command.contains("rpk ")
    };
    let mut groups = words.windows(2).filter(before_group).map(|it| it[1]);
    let group = groups.next().filter(|_| groups.next().is_none());
    // A variable or a name with spaces cannot be read off the command.
    let is_literal = |it: &&str| !it.contains(['$', '<', '"', '\'', '\\']) && !is_option(it);
    let group = group.map(unquoted).filter(is_literal);
    let is_filtered = stages.any(|stage| FILTERS.iter().any(|it| stage.contains(it)));
    Some(Remark::Prompt { group, is_filtered })
}

fn unquoted(word: &str) -> &str {
    let inside = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(word)
}
