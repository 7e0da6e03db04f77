//! Writes the scenario's TOML.

use std::fmt::Write;

use groupscope_sorted::{SortedMap, SortedSet};

use super::story::{Deed, Life, Ms, Story};
use super::timeline::{Act, Event, Timeline};

const WIDTH: usize = 100;

/// A consumer's keys, each with its value as TOML.
type Keys = SortedMap<String, String>;

pub(super) fn write(
    group: &str,
    story: &Story,
    timeline: &Timeline,
    place: &dyn Fn(usize) -> Option<String>,
) -> String {
    let mut out = String::new();
    if !story.assumptions.is_empty() {
        out += "# What had to be assumed:\n";
        story.assumptions.iter().for_each(|it| comment(&mut out, it));
        out.push('\n');
    }
    let _ = writeln!(out, "version = 1\ngroup = {}", quoted(group));
    let _ = writeln!(out, "duration = {}", time(timeline.duration_ms));
    if timeline.measure_from_ms > 0 && timeline.events.iter().any(|it| it.step.is_some()) {
        let _ = writeln!(out, "measure_from = {}", time(timeline.measure_from_ms));
    }
    let counts = story.counts.iter().map(|(topic, count)| (topic.clone(), count.to_string()));
    table(&mut out, "topics", &counts.collect());
    table(&mut out, "broker", &story.broker);
    let defaults = commonest(&story.lives);
    table(&mut out, "consumer", &defaults);
    // A restart keeps the keys of the start before it.
    let mut kept = SortedMap::<&str, Keys>::new();
    for event in &timeline.events {
        out += "\n[[events]]";
        match event.step.map(place) {
            Some(Some(place)) => drop(write!(out, "  # {}{place}", provenance(event))),
            Some(None) => {}
            None => out += "  # there from the start",
        }
        let _ = writeln!(out, "\nat = {}", time(event.at_ms));
        let mut lines = Vec::new();
        let mut line = |key: &str, value: String| lines.push((key.to_owned(), value));
        match event.act {
            Act::Start(life) => {
                line("start", quoted(&life.name));
                let new = keys(life);
                let old = kept.insert(&life.name, new.clone());
                let old = old.as_ref().unwrap_or(&defaults);
                for (key, value) in new.iter().filter(|it| old.get(it.0) != Some(it.1)) {
                    line(key, value.clone());
                }
                old.keys()
                    .filter(|key| !new.contains_key(*key))
                    .for_each(|key| line(key, quoted("")));
            }
            Act::Do(life, deed) => {
                let name = quoted(&life.name);
                match deed {
                    Deed::Kill | Deed::Expiry { .. } => line("kill", name),
                    Deed::Stop => line("stop", name),
                    Deed::Stall { .. } | Deed::MissedPoll { .. } | Deed::Disconnect { .. } => {
                        line(
                            if matches!(deed, Deed::Disconnect { .. }) {
                                "disconnect"
                            } else {
                                "stall"
                            },
                            name,
                        );
                        line("for", time(event.for_ms));
                    }
                    Deed::Subscribe(topics) => {
                        line("subscribe", name);
                        line("topics", list(topics));
                        let keys = kept.entry(&life.name).or_default();
                        keys.insert("topics".to_owned(), list(topics));
                        keys.remove("pattern");
                    }
                }
            }
            Act::Grow(topic, count) => {
                line("grow", quoted(topic));
                line("partitions", count.to_string());
            }
            Act::MoveCoordinator(broker) => line("move_coordinator", broker.to_string()),
        }
        lines.iter().for_each(|(key, value)| entry(&mut out, key, value));
    }
    out
}

fn provenance(event: &Event) -> &'static str {
    match event.act {
        Act::Do(_, Deed::Kill) => "dated back from the session's expiry at ",
        Act::Do(_, Deed::Stall { .. }) => "dated back from the missed poll at ",
        _ => "",
    }
}

fn keys(life: &Life) -> Keys {
    let value = |text: &String| match text.parse::<i32>() {
        Ok(number) if number.to_string() == *text => text.clone(),
        _ => quoted(text),
    };
    let mut keys: Keys =
        life.settings.iter().map(|(key, text)| (key.clone(), value(text))).collect();
    if life.settings.get("group.instance.id") == Some(&life.name) {
        keys.insert("group.instance.id".to_owned(), quoted("{name}"));
    }
    keys.insert("client".to_owned(), quoted(&life.library));
    keys.insert("topics".to_owned(), list(life.topics.as_deref().unwrap_or_default()));
    keys
}

/// The values that most consumers share, so that one edit changes them all.
fn commonest(lives: &[Life]) -> Keys {
    let mut votes = SortedMap::<(String, String), usize>::new();
    for entry in lives.iter().flat_map(keys) {
        *votes.entry(entry).or_default() += 1;
    }
    // These would hold for consumers that are added by hand too.
    let is_personal =
        |key: &str, value: &str| key == "group.instance.id" && !value.contains("{name}");
    let mut common = Keys::new();
    for ((key, value), count) in votes {
        if count * 2 > lives.len() && !is_personal(&key, &value) {
            common.insert(key, value);
        }
    }
    // A default is checked against the default client.
    if lives.iter().map(|it| &it.library).collect::<SortedSet<_>>().len() > 1 {
        common.retain(|key, _| {
            ["client", "topics", "session.timeout.ms", "max.poll.interval.ms"].contains(&&**key)
        });
    }
    common
}

fn table(out: &mut String, name: &str, keys: &Keys) {
    if !keys.is_empty() {
        let _ = writeln!(out, "\n[{name}]");
        let (own, kafkas): (Vec<_>, Vec<_>) = keys.iter().partition(|it| !it.0.contains('.'));
        own.into_iter().chain(kafkas).for_each(|(key, value)| entry(out, key, value));
    }
}

fn entry(out: &mut String, key: &str, value: &str) {
    let is_bare = key.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
    let _ = writeln!(out, "{} = {value}", if is_bare { key.to_owned() } else { quoted(key) });
}

fn comment(out: &mut String, sentence: &str) {
    let mut line = "# -".to_owned();
    for word in sentence.split_whitespace() {
        if line.chars().count() + word.chars().count() >= WIDTH && line.len() > 3 {
            let _ = writeln!(out, "{line}");
            "#  ".clone_into(&mut line);
        }
        line.push(' ');
        line += word;
    }
    let _ = writeln!(out, "{line}");
}

/// Odd blanks and marks are escaped, since reading a scenario would clean them away.
fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            ' '..='~' => out.push(character),
            _ if character.is_alphanumeric() || character == '…' => out.push(character),
            _ => drop(write!(out, "\\U{:08X}", u32::from(character))),
        }
    }
    out + "\""
}

fn list(names: &[String]) -> String {
    format!("[{}]", names.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", "))
}

/// Such as `"1m5.25s"`.
fn time(ms: Ms) -> String {
    let (minutes, seconds) = (ms / 60_000, format!("{}.{:03}", ms % 60_000 / 1000, ms % 1000));
    let seconds = seconds.trim_end_matches('0').trim_end_matches('.');
    match (minutes, seconds) {
        (0, _) => format!("\"{seconds}s\""),
        (_, "0") => format!("\"{minutes}m\""),
        _ => format!("\"{minutes}m{seconds}s\""),
    }
}
