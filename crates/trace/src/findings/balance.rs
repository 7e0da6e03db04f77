//! A resting group whose members do not share the work evenly.

use groupscope_events::Rate;

use super::assignors::advise_switch;
use super::facts::{Facts, Rest};
use super::library::Library;
use super::unowned::orphans;
use super::{Finding, FindingKind, Severity};
use crate::{ClientId, Consumer, words};

/// A load is uneven if the busiest member's partitions are this many tenths of the average one.
const UNEVEN_TENTHS: u128 = 14;
const MAX_TOPIC_COLUMNS: usize = 5;

fn held(consumer: &Consumer) -> usize {
    consumer.owned.values().map(Vec::len).sum()
}

fn held_of(consumer: &Consumer, topic: &String) -> usize {
    consumer.owned.get(topic).map_or(0, Vec::len)
}

/// Whether the shares are final: a rollout changes them, and unowned partitions are the graver news.
fn is_dealt(facts: &Facts, rest: &Rest) -> bool {
    !rest.is_rolling_out && orphans(facts, rest).is_empty()
}

pub(super) fn idle(facts: &Facts, rest: &Rest) -> Option<Finding> {
    let has_topics =
        |it: &Consumer| !it.topics.is_empty() || it.settings.contains_key(Consumer::PATTERN);
    let idle: Vec<_> =
        rest.members.iter().filter(|it| held(it.1) == 0 && has_topics(it.1)).collect();
    let &&(client, first) = idle.first().filter(|_| is_dealt(facts, rest))?;
    let names = facts.names(&mut idle.iter().map(|it| it.0));
    let title =
        format!("{} of {} idle: {names}", idle.len(), words::count(rest.members.len(), "member"));
    let mut finding = Finding::new(FindingKind::IdleMembers, Severity::Warning, title);
    facts.cite(
        &mut finding,
        rest.step,
        &format!("the group came to rest with nothing for {names}."),
    );
    let could_spare = |donor: &&(ClientId, &Consumer)| {
        held(donor.1) > 1
            && donor.1.owned.keys().any(|topic| idle.iter().any(|it| facts.wants(it.1, topic)))
    };
    let wanted = facts.end.topics.iter().filter(|(topic, _)| facts.wants(first, topic));
    let (partitions, largest) = wanted.fold((0usize, 0), |(sum, most), (_, &it)| {
        (sum.saturating_add(it.max(0) as usize), most.max(it))
    });
    let assignor = facts.end.protocol.as_deref().unwrap_or("the assignor");
    if let Some(&(donor, it)) = rest.members.iter().find(could_spare) {
        let (donor, count) = (facts.name(donor), held(it));
        if assignor == "range" {
            finding.say(format!(
                "{donor} owns {count} partitions. range splits each topic alone, from the same first \
                 member, and the largest topic has {largest}. More members will not help."
            ));
            advise_switch(facts, rest, &mut finding, "roundrobin", "uniform");
        } else {
            finding.say(format!(
                "{donor} owns {count} partitions, but {assignor} did not share them out."
            ));
            finding.advise(
                "Subscribe every member to the same topics, so that any can take any partition.",
            );
        }
    } else if partitions == 0 {
        finding
            .say(format!("No topic that {} subscribes to is known to exist.", facts.name(client)));
        finding.advise("Check the names in its subscription, or create the topics.");
    } else {
        finding.severity = Severity::Note;
        finding.say(format!(
            "{}'s topics have {}, and each has an owner that holds no other.",
            facts.name(client),
            words::count(partitions, "partition")
        ));
        finding.advise("No assignor can use more members than partitions. Add partitions, run fewer consumers, or keep these as spares.");
    }
    Some(finding)
}

/// Only a trace with rates shows load.
pub(super) fn uneven(facts: &Facts, rest: &Rest) -> Option<Finding> {
    let rates = facts.rates?;
    let load = |it: &Consumer| {
        let each = it.owned.iter().map(|(topic, at)| {
            rates.get(topic).map_or(0, |it| it.0).saturating_mul(at.len() as u64)
        });
        each.fold(0, u64::saturating_add)
    };
    let mut members = rest.members.clone();
    groupscope_sorted::sort_by(&mut members, |a, b| load(b.1).cmp(&load(a.1)));
    let (busiest, lightest) = (*members.first()?, *members.last()?);
    let counts = || members.iter().map(|it| held(it.1));
    let (fewest, most) = (counts().min()?, counts().max()?);
    let total: u128 = members.iter().map(|it| u128::from(load(it.1))).sum();
    let (top, all) = (u128::from(load(busiest.1)), counts().sum::<usize>() as u128);
    let is_uneven = top > 0 && top * all * 10 >= UNEVEN_TENTHS * total * held(busiest.1) as u128;
    (fewest > 0 && most - fewest <= 1 && is_uneven && is_dealt(facts, rest)).then_some(())?;

    let (high, low) = (Rate(load(busiest.1)), Rate(load(lightest.1)));
    let (heavy, light) = (facts.name(busiest.0), facts.name(lightest.0));
    let title = format!(
        "Even counts, uneven load: {heavy} gets {high} records a second, and {light} {low}"
    );
    let mut finding = Finding::new(FindingKind::UnevenLoad, Severity::Warning, title);
    let share = if most == fewest {
        words::count(most, "partition")
    } else {
        format!("{fewest} or {most} partitions")
    };
    facts.cite(
        &mut finding,
        rest.step,
        &format!("the group came to rest with {share} for each member."),
    );
    let mut topics: Vec<&String> =
        facts.end.topics.keys().filter(|it| members.iter().any(|m| held_of(m.1, it) > 0)).collect();
    let rate = |topic: &String| rates.get(topic).copied().unwrap_or_default();
    groupscope_sorted::sort_by(&mut topics, |a, b| rate(b).cmp(&rate(a)));
    let subscribers = |topic| members.iter().filter(move |it| facts.wants(it.1, topic));
    let spread = |topic| {
        let counts = || subscribers(topic).map(|it| held_of(it.1, topic));
        (counts().min().unwrap_or(0), counts().max().unwrap_or(0))
    };
    let bunched =
        topics.iter().map(|&it| (it, spread(it))).find(|(_, (least, most))| most - least > 1);
    if let Some((topic, (least, most))) =
        bunched.filter(|_| Library::of(busiest.1) != Library::KafkaJs)
    {
        finding.say(format!(
            "Members hold from {least} to {most} partitions of {topic}, each with {} records a second. {} evens out only the totals.",
            rate(topic),
            facts.end.protocol.as_deref().unwrap_or("The assignor")
        ));
        let divides = topics
            .iter()
            .all(|it| (facts.end.topics[*it] as usize).is_multiple_of(subscribers(it).count()));
        advise_switch(
            facts,
            rest,
            &mut finding,
            if divides { "range" } else { "roundrobin" },
            "range",
        );
    } else if members.iter().any(|it| it.1.topics != busiest.1.topics) {
        finding.say("The members subscribe to different topics, which fill at different rates.");
        finding.advise(
            "Subscribe every member to the same topics, or run more members on the busy ones.",
        );
    } else {
        finding.say("Each topic is spread as evenly as its partitions allow, but they fill at different rates.");
        finding.advise(&format!(
            "Give {} a number of partitions that divides among the members.",
            topics.first()?
        ));
    }
    topics.truncate(MAX_TOPIC_COLUMNS);
    let mut headings = vec!["consumer", "records a second"];
    headings.extend(topics.iter().map(|it| it.as_str()));
    let row = |&(client, it): &(ClientId, &Consumer)| {
        let mut cells = vec![facts.name(client).to_owned(), Rate(load(it)).to_string()];
        cells.extend(topics.iter().map(|topic| held_of(it, topic).to_string()));
        cells
    };
    finding.tabulate(&headings, members.iter().map(row).collect());
    Some(finding)
}
