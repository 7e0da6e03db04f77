//! An incident as a scenario, so that the same events can be played under other settings.

mod dating;
mod names;
mod read;
mod settings;
mod story;
mod text;
mod timeline;
mod watcher;

use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{Analysis, Cause, Consumer, GroupId, Origin, words};
use serde::Serialize;

use self::settings::{Guesses, HEARTBEAT, KIP848_HEARTBEAT};
use self::story::{Deed, Ms, Story};
use self::timeline::{Act, Timeline};
use crate::{Error, Incident};

// The simulator's limits.
const MAX_CONSUMERS: usize = 2000;
const MAX_TOPICS: usize = 1000;
const MAX_PARTITIONS: i64 = 100_000;
const MAX_DURATION_MS: Ms = 24 * 60 * 60 * 1000;
const MAX_TEXT_BYTES: usize = 1 << 20;
/// Two thirds of a run's steps and bytes, since these are estimates.
const MAX_STEPS: i64 = 2_000_000;
const MAX_RUN_BYTES: i64 = 340 << 20;
const MAX_PROCESSES: usize = 10_000;
const SHORTER: &str = "rehearse a shorter part of the input";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rehearsal {
    /// TOML, with the assumptions as comments at its top.
    pub scenario: String,
    /// A sentence or two for each thing that the scenario needs and the incident does not show.
    pub assumptions: Vec<String>,
}

/// Writes a scenario with the group's topics, consumers, settings and events.
///
/// It fails for a group without members, one that is not of consumers, and one past the
/// simulator's limits.
pub fn rehearse(incident: &Incident, group: GroupId) -> Result<Rehearsal, Error> {
    let trace = &incident.trace;
    let name =
        trace.groups.get(group.0).ok_or_else(|| Error::new("there is no group to rehearse"))?;
    let analysis = Analysis::new(trace, group);
    let mut story = read::story(incident, &analysis);
    check_members(&story)?;
    complete(&mut story, incident, &analysis);
    let timeline = Timeline::new(&story, trace.is_observed);
    check_size(&story, &timeline)?;
    let late = timeline.assumptions.clone();
    story.assumptions.extend(late);
    story.assumptions.iter_mut().for_each(|it| *it = names::printable(it));

    let place = |step| {
        let place = incident.locate(incident.place(step)?)?;
        Some(match incident.sources.get(place.input).filter(|_| incident.sources.len() > 1) {
            Some(source) => format!("{place} of {}", names::printable(&source.name)),
            None => place.to_string(),
        })
    };
    let timeline = Timeline::new(&story, trace.is_observed);
    let scenario = text::write(&names::group(name), &story, &timeline, &place);
    within("bytes of text", scenario.len() as i64, MAX_TEXT_BYTES as i64, SHORTER)?;
    Ok(Rehearsal { scenario, assumptions: story.assumptions })
}

/// Decides all that the incident leaves open.
fn complete(story: &mut Story, incident: &Incident, analysis: &Analysis) {
    let trace = &incident.trace;
    let mut guesses = Guesses::default();
    let causes = || analysis.rebalances().iter().filter_map(|it| Some(it.start.as_ref()?.cause));
    let is_cooperative = causes().any(|it| it == Cause::CooperativeSecondRound);
    names::name_consumers(story);
    for life in &mut story.lives {
        settings::choose(life, is_cooperative, &mut guesses);
        if life.start.is_none() {
            guesses.add(
                "Already running as the input begins, and started at 0 s: WHO. The assignor \
                deals afresh, so the partitions may differ from the real ones.",
                life,
            );
        }
        if trace.is_observed && life.settings.remove(Consumer::PATTERN).is_some() {
            guesses.add("A list of topics stands in for the pattern of WHO.", life);
        }
        if trace.is_observed && !story.growths.is_empty() && !life.speaks_kip848() {
            settings::hasten_refresh(life);
            guesses.add("A topic grows when the group was seen to notice, so metadata is refreshed every 2 s for WHO.", life);
        }
    }
    names::settle_topics(story, &mut guesses);
    dating::date_back(story, trace.is_observed && trace.origin != Some(Origin::Logs), &mut guesses);
    story.lives.iter_mut().for_each(|life| settings::admit(life, &mut guesses));
    settings::bound(&mut story.broker, &story.lives);
    guesses.tell(story);
    if trace.is_observed && !std::mem::take(&mut story.coordinator_moves).is_empty() {
        story.assume("The coordinator stays where it is, though the real one moved.");
    }
    story.coordinator_moves.retain(|it| (1..=3).contains(&it.1));
    if trace.is_observed {
        admit_gaps(story, analysis);
    }
    story.assume(
        "No records flow, and callbacks take no time. Give the topics a rate and \
                the consumers a process_time to see lag and duplicates.",
    );
}

/// Names the rebalances that no event brings about.
fn admit_gaps(story: &mut Story, analysis: &Analysis) {
    let subscribes =
        story.lives.iter().flat_map(|it| &it.deeds).any(|it| matches!(it.1, Deed::Subscribe(_)));
    let unplayed =
        analysis.rebalances().iter().filter(|it| match it.start.as_ref().map(|it| it.cause) {
            Some(Cause::MemberJoined | Cause::MemberLeft | Cause::SessionExpired) => false,
            Some(Cause::PollIntervalExceeded | Cause::CooperativeSecondRound) => false,
            Some(Cause::SubscriptionChanged) => !subscribes,
            Some(Cause::PartitionsChanged | Cause::TopicsChanged) => story.growths.is_empty(),
            _ => true,
        });
    let numbers: Vec<String> = unplayed.map(|it| it.generation.to_string()).collect();
    if !numbers.is_empty() {
        let noun = if numbers.len() == 1 { "generation" } else { "generations" };
        story.assume(format!(
            "The cause of {noun} {} is unknown or is no event of a scenario, so the run may rebalance less often.",
            words::list(&numbers)
        ));
    }
}

fn check_members(story: &Story) -> Result<(), Error> {
    let mut kinds = story.lives.iter().filter_map(|it| it.settings.get(Consumer::PROTOCOL_TYPE));
    if let Some(kind) = kinds.find(|it| *it != groupscope_wire::consumer::PROTOCOL_TYPE) {
        let cause = format!("the group's protocol type is {}", names::printable(kind));
        return Err(Error::new(cause).with_help("only groups of consumers are simulated"));
    }
    if story.lives.is_empty() {
        return Err(Error::new("the input shows no member of the group")
            .with_help("add a log, a capture, or a table from while the group was running"));
    }
    within("processes", story.lives.len() as i64, MAX_PROCESSES as i64, SHORTER)
}

fn check_size(story: &Story, timeline: &Timeline) -> Result<(), Error> {
    let consumers = story.lives.iter().map(|it| &it.name).collect::<SortedSet<_>>().len();
    let smaller = "write a smaller group of the same shape by hand";
    within("consumers", consumers as i64, MAX_CONSUMERS as i64, smaller)?;
    within("topics", story.counts.len() as i64, MAX_TOPICS as i64, smaller)?;
    let mut counts: SortedMap<&String, i32> = story.counts.iter().map(|it| (it.0, *it.1)).collect();
    counts.extend(story.growths.iter().map(|it| (&it.1, it.2)));
    let partitions: i64 = counts.values().map(|it| i64::from(*it)).sum();
    within("partitions", partitions, MAX_PARTITIONS, smaller)?;
    let longest_ms = timeline.events.iter().map(|it| it.for_ms).fold(timeline.duration_ms, Ms::max);
    within("minutes", (longest_ms + 59_999) / 60_000, MAX_DURATION_MS / 60_000, SHORTER)?;

    // Each member heartbeats and commits, and rejoins for each event that finds the group at rest.
    let beats_ms = story.lives.iter().filter_map(|it| settings::time_ms(it, HEARTBEAT));
    let beats_ms =
        beats_ms.chain(story.broker.get(KIP848_HEARTBEAT).and_then(|it| it.parse().ok()));
    let beat_ms = beats_ms.min().unwrap_or(3000).clamp(1, 3000);
    let (mut running, mut last_ms, mut member_ms, mut rejoins, mut rounds) = (0, 0, 0, 0, 1);
    for event in &timeline.events {
        member_ms += running * (event.at_ms - last_ms);
        if event.at_ms / beat_ms > last_ms / beat_ms {
            (rejoins, rounds) = (rejoins + running, rounds + 1);
        }
        running += match event.act {
            Act::Start(_) => 1,
            Act::Do(_, Deed::Stop | Deed::Kill) => -1,
            _ => 0,
        };
        last_ms = event.at_ms;
    }
    member_ms += running * (timeline.duration_ms - last_ms);
    rejoins += story.lives.len() as i64;
    let steps = member_ms * 2 / beat_ms + member_ms * 3 / 5000 + rejoins * 20;
    within("steps, by estimate,", steps, MAX_STEPS, SHORTER)?;
    let names: i64 = story.counts.keys().map(|it| it.len() as i64 + 30).sum();
    let commits = timeline.duration_ms / 5000;
    let bytes = steps * 100
        + rejoins * names * 8
        + (rounds * 100 + commits * 30) * partitions
        + story.lives.len() as i64 * partitions * 30;
    within("MiB of frames, by estimate,", bytes >> 20, MAX_RUN_BYTES >> 20, SHORTER)
}

fn within(what: &str, count: i64, limit: i64, help: &str) -> Result<(), Error> {
    let cause = || format!("the rehearsal would have {count} {what} and the limit is {limit}");
    if count <= limit { Ok(()) } else { Err(Error::new(cause()).with_help(help)) }
}
