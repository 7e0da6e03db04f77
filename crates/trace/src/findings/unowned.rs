//! Where a resting group's assignment and its subscriptions disagree, and why it does not rebalance.

use groupscope_events::{GroupEvent, Millis, Partitions};
use groupscope_sorted::SortedSet;
use groupscope_wire::Response;
use groupscope_wire::consumer::Assignment;

use super::facts::{Facts, Rest};
use super::library::{INSTANCE_ID, Library, METADATA_AGE, is_cooperative};
use super::{Finding, FindingKind, Severity};
use crate::{ClientId, Consumer, Happening, Snapshot, words};

/// A KIP-848 coordinator learns of a change with the next heartbeat, at most 15 s apart by default.
const KIP_848_REST_MS: Millis = 20_000;
const SAME_TOPICS: &str =
    "Subscribe every member to the same topics, or give each subscription a group id of its own.";

/// The last generation of a classic group.
struct Generation {
    /// The group as it formed.
    then: Snapshot,
    /// The static members that have come back since, with the step.
    returns: Vec<(usize, ClientId)>,
}

impl Generation {
    fn last(facts: &Facts) -> Option<Self> {
        let formed = facts
            .group_events
            .iter()
            .rposition(|it| matches!(it.1, GroupEvent::JoinCompleted { .. }));
        let events = &facts.group_events[formed.filter(|_| !facts.end.is_kip848())?..];
        let returns = events.iter().filter_map(|&(step, event)| match event {
            GroupEvent::MemberReplaced { member_id, .. } => {
                Some((step, facts.end.client_of(member_id)?))
            }
            _ => None,
        });
        Some(Self { returns: returns.collect(), then: facts.before(events[0].0 + 1) })
    }

    fn has_returned(&self, client: ClientId) -> Option<usize> {
        self.returns.iter().find(|it| it.1 == client).map(|it| it.0)
    }

    /// The member as the generation formed. A successor may have another name, but has its instance id.
    fn forerunner(&self, client: ClientId, now: &Consumer) -> Option<&Consumer> {
        let mut members = self
            .then
            .members
            .iter()
            .filter_map(|it| Some((it.client?, self.then.consumers.get(&it.client?)?)));
        let is_it = |it: &(ClientId, &Consumer)| {
            it.0 == client || now.instance_id().is_some() && it.1.instance_id() == now.instance_id()
        };
        members.find(is_it).map(|it| it.1)
    }

    /// The members whose topics are not the ones that they joined this generation with.
    fn changed<'a>(&self, rest: &Rest<'a>) -> Vec<(ClientId, &'a Consumer)> {
        let differs = |it: &&(ClientId, &Consumer)| {
            self.forerunner(it.0, it.1).is_some_and(|old| old.topics != it.1.topics)
        };
        rest.members.iter().filter(differs).copied().collect()
    }

    /// Whether some member has changed its topics, and has yet to tell the coordinator.
    fn is_outdated(&self, rest: &Rest) -> bool {
        self.changed(rest).iter().any(|it| self.has_returned(it.0).is_none())
    }
}

/// The partitions that a member subscribes to, and that no subscriber owns.
pub(super) fn orphans(facts: &Facts, rest: &Rest) -> Partitions {
    let mut orphans = Partitions::new();
    for (topic, &count) in &facts.end.topics {
        let mut subscribers = rest.members.iter().filter(|it| facts.wants(it.1, topic)).peekable();
        if subscribers.peek().is_none() {
            continue;
        }
        let owned: SortedSet<i32> =
            subscribers.filter_map(|it| it.1.owned.get(topic)).flatten().copied().collect();
        let left: Vec<i32> = (0..count).filter(|it| !owned.contains(it)).collect();
        if !left.is_empty() {
            orphans.insert(topic.clone(), left);
        }
    }
    orphans
}

pub(super) fn unowned(facts: &Facts, rest: &Rest) -> Option<Finding> {
    let orphans = orphans(facts, rest);
    if orphans.is_empty() || facts.end.is_kip848() && rest.for_ms < KIP_848_REST_MS {
        return None;
    }
    let generation = Generation::last(facts);
    generation.as_ref().is_none_or(|it| !it.is_outdated(rest)).then_some(())?;
    let title = format!("Subscribed, but owned by nobody: {}", words::partitions(&orphans));
    let mut finding = Finding::new(FindingKind::UnownedPartitions, Severity::Error, title);
    let clause = format!(
        "the group came to rest. It has been Stable for {} without them.",
        words::span(rest.for_ms)
    );
    facts.cite(&mut finding, rest.step, &clause);
    let row = |(topic, numbers): (&String, &Vec<i32>)| {
        let subscribers = rest.members.iter().filter(|it| facts.wants(it.1, topic));
        vec![topic.clone(), words::ranges(numbers), facts.names(&mut subscribers.map(|it| it.0))]
    };
    finding.tabulate(&["topic", "unowned", "subscribers"], orphans.iter().map(row).collect());
    let is_explained = generation.is_some_and(|generation| {
        blame_new_topics(facts, rest, &generation, &mut finding)
            || blame_growth(facts, &generation, &orphans, &mut finding)
            || blame_kafkajs(facts, &mut finding)
            || blame_skipped_round(facts, &generation, &mut finding)
    });
    if !is_explained {
        finding.say("The assignment leaves them out, and the trace does not show why.");
        finding.advise("Force a rebalance by starting one more member. If they stay unowned, check the assignor.");
    }
    Some(finding)
}

fn advise_forcing(finding: &mut Finding, consumer: &Consumer) {
    finding.advise(&format!(
        "Force a rebalance: start one more member, or keep one down for longer than its session. \
         Without {}, every restart rebalances.",
        Library::of(consumer).key(INSTANCE_ID)
    ));
    finding.unset(INSTANCE_ID);
}

fn blame_new_topics(
    facts: &Facts,
    rest: &Rest,
    generation: &Generation,
    finding: &mut Finding,
) -> bool {
    let Some(&(client, consumer)) = generation.changed(rest).first() else { return false };
    let Some(step) = generation.has_returned(client) else { return false };
    let clause = format!(
        "the static member {} came back subscribed to {}, and got its old partitions. The coordinator \
         compares only the assignor's name, so no rebalance followed.",
        facts.name(client),
        words::list(&consumer.topics)
    );
    facts.cite(finding, step, &clause);
    advise_forcing(finding, consumer);
    true
}

fn blame_growth(
    facts: &Facts,
    generation: &Generation,
    orphans: &Partitions,
    finding: &mut Finding,
) -> bool {
    let growth = facts.happenings.iter().rev().find_map(|&(step, _, happening)| match happening {
        Happening::TopicGrew { topic, partitions }
        | Happening::TopicCreated { topic, partitions } => orphans
            .get(topic)?
            .contains(&partitions.saturating_sub(1))
            .then_some((step, topic, partitions)),
        _ => None,
    });
    let Some(((step, topic, count), client)) = growth.zip(facts.end.leader()) else { return false };
    let Some(leader) = facts.end.consumers.get(&client) else { return false };
    let (who, library) = (facts.name(client), Library::of(leader));
    let is_blind =
        !facts.wants(leader, topic) && matches!(library, Library::Librdkafka | Library::KafkaJs);
    if library == Library::KafkaJs && is_blind {
        return false;
    }
    facts.cite(
        finding,
        step,
        &format!("{topic} reached {}.", words::count(*count as usize, "partition")),
    );
    if let Some(returned) = generation.returns.iter().find(|it| it.1 == client && it.0 > step) {
        let clause = format!(
            "the static leader {who} came back, and took that count for the one that had been assigned."
        );
        facts.cite(finding, returned.0, &clause);
        advise_forcing(finding, leader);
    } else if is_blind {
        finding.say(format!(
            "The leader {who} does not subscribe to it, and librdkafka watches only its own topics."
        ));
        finding.advise(&format!("Force a rebalance by restarting a member. {SAME_TOPICS}"));
    } else {
        let (key, age_ms) =
            (library.key(METADATA_AGE), facts.trace.end_ms.saturating_sub(facts.at_ms(step)));
        let refresh_ms = leader.metadata_refresh_ms();
        let every = refresh_ms.map(|ms| format!(" ({})", words::span(ms))).unwrap_or_default();
        finding.say(format!("A classic group rebalances only once a member sees that, and {who} looks once in each {key}{every}."));
        finding.advise(&format!(
            "Wait for that, or restart a member. A lower {key} shortens the wait."
        ));
        if refresh_ms.is_none_or(|ms| age_ms <= ms) {
            finding.severity = Severity::Warning;
        }
        let scenario_key = if library == Library::Librdkafka { key } else { METADATA_AGE };
        finding.set(scenario_key, &refresh_ms.map_or(10_000, |ms| (ms / 2).clamp(1, 10_000)));
    }
    true
}

fn blame_kafkajs(facts: &Facts, finding: &mut Finding) -> bool {
    let Some(client) = facts.end.leader() else { return false };
    let leader = facts.end.consumers.get(&client).filter(|it| Library::of(it) == Library::KafkaJs);
    let Some(leader) = leader else { return false };
    finding.say(format!(
        "The leader {} runs KafkaJS, which deals only its own topics ({}), and deals them to all members.",
        facts.name(client),
        words::list(&leader.topics)
    ));
    finding.advise(SAME_TOPICS);
    true
}

fn blame_skipped_round(facts: &Facts, generation: &Generation, finding: &mut Finding) -> bool {
    let returned = generation
        .returns
        .first()
        .filter(|_| facts.end.protocol.as_deref().is_some_and(is_cooperative));
    let Some(&(step, client)) = returned else { return false };
    let Some(consumer) = facts.end.consumers.get(&client) else { return false };
    let clause = format!(
        "the static member {} came back between two cooperative rounds. Its old process was to ask for the second.",
        facts.name(client)
    );
    facts.cite(finding, step, &clause);
    advise_forcing(finding, consumer);
    true
}

/// What the member was last sent, which is more than it owns if it drops what it did not ask for.
fn given(facts: &Facts, client: ClientId) -> Option<(usize, Partitions)> {
    let (step, reply) = facts.last_sync(client)?;
    let Response::SyncGroup(reply) = reply.response_body()? else { return None };
    let mut given = Partitions::new();
    for share in Assignment::decode(&reply.assignment).ok()?.body.assigned_partitions {
        let numbers = given.entry(share.topic).or_default();
        numbers.extend(share.partitions);
        groupscope_sorted::sort(numbers);
    }
    Some((step, given))
}

pub(super) fn unsubscribed(facts: &Facts, rest: &Rest) -> Option<Finding> {
    (!facts.end.is_kip848()).then_some(())?;
    let mut strays = Vec::new();
    for &(client, consumer) in rest.members.iter().filter(|it| !it.1.topics.is_empty()) {
        let Some((step, mut given)) = given(facts, client) else { continue };
        given.retain(|topic, numbers| !numbers.is_empty() && !facts.wants(consumer, topic));
        if !given.is_empty() {
            strays.push((client, consumer, step, given));
        }
    }
    let (client, consumer, step, given) = strays.first()?;
    let generation = Generation::last(facts);
    generation.as_ref().is_none_or(|it| !it.is_outdated(rest)).then_some(())?;
    let names = facts.names(&mut strays.iter().map(|it| it.0));
    let title = format!("Assigned, but not subscribed: {names} got other members' topics");
    let mut finding = Finding::new(FindingKind::AssignedNotSubscribed, Severity::Error, title);
    let (who, topics) = (facts.name(*client), words::list(&consumer.topics));
    facts.cite(
        &mut finding,
        *step,
        &format!("{who} was given {}, but subscribes to {topics}.", words::partitions(given)),
    );
    let rows = strays.iter().map(|it| {
        vec![facts.name(it.0).to_owned(), words::list(&it.1.topics), words::partitions(&it.3)]
    });
    finding.tabulate(&["consumer", "subscribes to", "also given"], rows.collect());
    if generation.is_some_and(|it| blame_new_topics(facts, rest, &it, &mut finding)) {
        finding.title =
            format!("Assigned, but not subscribed: {names} kept topics from before a restart");
    } else if !blame_kafkajs(facts, &mut finding) {
        finding.advise(&format!(
            "The leader's assignor ignores what each member asked for. {SAME_TOPICS}"
        ));
    }
    Some(finding)
}
