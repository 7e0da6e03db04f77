//! Each consumer with the partitions that it believes it owns and, under KIP-848, its target.

use groupscope_events::{Partitions, Standing};
use groupscope_trace::{ClientId, Consumer, Snapshot, Trace, words};
use yew::prelude::*;

use super::Moment;
use crate::controls::{chips, colour, flag, tail};
use crate::icons::Icon;

const CARDS_PER_PAGE: usize = 60;
/// With more consumers than this, each has a tile in place of its card.
const MAX_CARDS: usize = 12;
/// A static member's epoch while it is away.
const AWAY_EPOCH: i32 = -2;

#[derive(Properties, PartialEq)]
pub(crate) struct MembersProps {
    pub moment: Moment,
}

#[component]
pub(crate) fn Members(MembersProps { moment }: &MembersProps) -> Html {
    let (listed, wants_cards) = (use_state(|| CARDS_PER_PAGE), use_state(|| false));
    let (source, now) = (moment.recording.read(), &moment.now);
    // A dead consumer matters for as long as the coordinator has not noticed.
    let matters = |client: ClientId, it: &Consumer| {
        it.is_running() || it.trouble.is_some() || now.is_member(client)
    };
    // In a crowd, one that will be back keeps its place, or every restart would shuffle the rest.
    let end = &source.analysis().latest().consumers;
    let comes_back = |client| {
        now.consumers.len() > MAX_CARDS && end.get(client).is_some_and(Consumer::is_running)
    };
    let present: Vec<_> = now
        .consumers
        .iter()
        .filter(|(client, it)| matters(**client, it) || comes_back(*client))
        .collect();
    let is_whole = source.shows_ownership();
    let unread = if is_whole { now.unread() } else { Partitions::new() };
    let list_more = {
        let listed = listed.clone();
        move |_| listed.set(*listed + CARDS_PER_PAGE)
    };
    let is_crowd = present.len() > MAX_CARDS;
    let has_tiles = is_crowd && !*wants_cards;
    let draw = if has_tiles { tile } else { card };
    let class = classes!(
        "members",
        has_tiles.then_some("tiles"),
        now.is_kip848().then_some("with-targets")
    );
    html! {
        <section {class} role="group" aria-label="Members" tabindex="0">
            if is_crowd {
                <p class="crowd">
                    <span>{census(&present, is_whole)}</span>
                    <button class="link" aria-pressed={flag(!has_tiles)}
                        onclick={move |_| wants_cards.set(has_tiles)}>{"Partitions"}</button>
                </p>
            }
            {for present.iter().take(*listed).map(|(client, consumer)| draw(source.trace(), now, **client, consumer, is_whole))}
            if present.len() > *listed {
                <button onclick={list_more}>{format!("{} more", present.len() - *listed)}</button>
            }
            if !unread.is_empty() {
                <article class="member card unread" aria-label="Unread partitions">
                    <header><b>{"unread"}</b></header>
                    {chips(&unread, now.topics.len() > 1, &|_, _| None)}
                </article>
            } else if present.is_empty() {
                <article class="member card"><p class="muted">{match source.trace().origin {
                    None => "No consumer has started yet.",
                    Some(_) => "No consumer is in sight.",
                }}</p></article>
            }
        </section>
    }
}

/// Unless the trace `is_whole`, a consumer that seems to own nothing may own anything.
fn status(consumer: &Consumer, is_whole: bool) -> &'static str {
    match consumer.status() {
        "idle" | "outside" | "starting" if !is_whole => "in sight",
        status => status,
    }
}

/// Such as "40 consumers: 38 reading, 2 joining".
fn census(present: &[(&ClientId, &Consumer)], is_whole: bool) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for (_, consumer) in present {
        let status = status(consumer, is_whole);
        match counts.iter_mut().find(|(other, _)| *other == status) {
            Some((_, count)) => *count += 1,
            None => counts.push((status, 1)),
        }
    }
    let counts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    format!("{} consumers: {}", present.len(), counts.join(", "))
}

fn size(partitions: &Partitions) -> usize {
    partitions.values().map(Vec::len).sum()
}

fn has(partitions: &Partitions, topic: &str, number: i32) -> bool {
    partitions.get(topic).is_some_and(|numbers| numbers.contains(&number))
}

/// How many of `these` are not among `those`.
fn beyond(these: &Partitions, those: &Partitions) -> usize {
    let count = |(topic, numbers): (&String, &Vec<i32>)| {
        numbers.iter().filter(|&&it| !has(those, topic, it)).count()
    };
    these.iter().map(count).sum()
}

/// The name and how many partitions it holds, or what it does if that is not reading.
fn tile(
    trace: &Trace,
    now: &Snapshot,
    client: ClientId,
    consumer: &Consumer,
    is_whole: bool,
) -> Html {
    let (name, status, owned) = (trace.name(client), status(consumer, is_whole), &consumer.owned);
    let target = now.standing_of(client).map(|it| &it.target).filter(|it| *it != owned);
    let mut title = format!("{name}: {status}");
    for (label, partitions) in [("holds", Some(owned)), ("target", target)] {
        if let Some(partitions) = partitions.filter(|it| !it.is_empty()) {
            title += &format!("; {label} {}", words::partitions(partitions));
        }
    }
    let (tone, state) = match (status, target) {
        _ if !consumer.is_reading() || consumer.trouble.is_some() => {
            (Some("unwell"), status.to_owned())
        }
        ("reading" | "idle", Some(target)) => {
            (Some("moving"), format!("{}→{}", size(owned), size(target)))
        }
        ("reading", None) => (None, size(owned).to_string()),
        _ => (Some("moving"), status.to_owned()),
    };
    html! {
        <article class={classes!("tile", colour(client.0), tone)} aria-label={format!("Member {name}")} {title}>
            {tail("who", name)}<span>{state}</span>
        </article>
    }
}

/// What it holds above its target, with the difference marked in both.
fn against_target(owned: &Partitions, standing: &Standing, now: &Snapshot) -> Html {
    let (name_topics, is_told) =
        (now.topics.len() > 1, Some(standing.progress.epoch) == now.target_epoch);
    let target = &standing.target;
    let row = |label: &'static str, these: &Partitions, those: &Partitions, why: &str| {
        html! {
            <div class={label}>
                <dt>{label}</dt>
                <dd>
                    if these.is_empty() { <span class="muted">{"nothing"}</span> }
                    {chips(these, name_topics, &|topic, number| (!has(those, topic, number)).then(|| why.to_owned()))}
                </dd>
            </div>
        }
    };
    let (leaving, awaited) = (beyond(owned, target), beyond(target, owned));
    let mut facts = vec![match standing.progress.epoch {
        AWAY_EPOCH => "away".to_owned(),
        epoch => format!("epoch {epoch}"),
    }];
    facts.extend((leaving > 0).then(|| format!("{leaving}\u{a0}to\u{a0}give\u{a0}up")));
    facts.extend((awaited > 0).then(|| format!("{awaited}\u{a0}awaited")));
    facts.extend(
        (leaving + awaited == 0)
            .then(|| if is_told { "on target" } else { "nothing to move" }.to_owned()),
    );
    html! {
        <>
            if leaving + awaited == 0 {
                {chips(owned, name_topics, &|_, _| None)}
            } else {
                <dl class="standing">{row("holds", owned, target, "to give up")}{row("target", target, owned, "awaited")}</dl>
            }
            <p class="epoch muted">
                if standing.is_classic { <span class="note"
                    title="It speaks the classic protocol in this KIP-848 group">{"classic"}</span>{" "} }
                {facts.join(" · ")}
            </p>
        </>
    }
}

fn card(
    trace: &Trace,
    now: &Snapshot,
    client: ClientId,
    consumer: &Consumer,
    is_whole: bool,
) -> Html {
    let name = trace.name(client).to_owned();
    let standing = now.standing_of(client);
    let is_evicted = now.state.is_some() && !now.is_member(client) && !consumer.owned.is_empty();
    let remark = match (consumer.is_running(), is_evicted) {
        _ if consumer.trouble.is_some() => consumer.trouble.as_deref(),
        (false, _) => now.is_member(client).then_some("The coordinator still counts it."),
        (true, _) if !is_whole => consumer.owned.is_empty().then_some("partitions unknown"),
        (true, true) => Some("Removed, and has not let go."),
        (true, false) => {
            let expects_none = standing.is_none_or(|it| it.target.is_empty());
            (consumer.shows_partitions() && consumer.owned.is_empty() && expects_none)
                .then_some("owns nothing")
        }
    };
    let class = classes!(
        "member",
        "card",
        colour(client.0),
        (!consumer.is_reading() || consumer.trouble.is_some()).then_some("unwell")
    );
    // An error's name may wrap after its underscores.
    html! {
        <article {class} aria-label={format!("Member {name}")}>
            <header>
                {tail("name", &name)}
                if now.leader() == Some(client) {
                    <span class="crown" role="img" aria-label="leader" title="leader">{Icon::Crown}</span>
                }
                <span class="status">{status(consumer, is_whole)}</span>
            </header>
            if let Some(standing) = standing.filter(|_| is_whole) {
                {against_target(&consumer.owned, standing, now)}
            } else {
                {chips(&consumer.owned, now.topics.len() > 1, &|_, _| None)}
            }
            if let Some(remark) = remark { <p class="muted">{remark.replace('_', "_\u{200b}")}</p> }
        </article>
    }
}
