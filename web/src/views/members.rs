//! Each consumer with the partitions that it believes it owns.

use groupscope_trace::{ClientId, Consumer, Snapshot, Trace};
use yew::prelude::*;

use super::Moment;
use crate::controls::{chips, colour, tail};
use crate::icons::Icon;

const CARDS_PER_PAGE: usize = 24;

#[derive(Properties, PartialEq)]
pub(crate) struct MembersProps {
    pub moment: Moment,
}

#[component]
pub(crate) fn Members(MembersProps { moment }: &MembersProps) -> Html {
    let listed = use_state(|| CARDS_PER_PAGE);
    let (source, now) = (moment.recording.read(), &moment.now);
    // A dead consumer matters for as long as the coordinator has not noticed.
    let present: Vec<_> = (now.consumers.iter())
        .filter(|(client, consumer)| {
            consumer.is_running() || consumer.trouble.is_some() || now.is_member(**client)
        })
        .collect();
    let unread = now.unread();
    let list_more = {
        let listed = listed.clone();
        move |_| listed.set(*listed + CARDS_PER_PAGE)
    };
    html! {
        <section class="members" aria-label="Members" tabindex="0">
            {for present.iter().take(*listed).map(|(client, consumer)| card(source.trace(), now, **client, consumer))}
            if present.len() > *listed {
                <button onclick={list_more}>{format!("{} more", present.len() - *listed)}</button>
            }
            if !unread.is_empty() {
                <article class="member card unread" aria-label="Unread partitions">
                    <header><b>{"unread"}</b></header>
                    {chips(&unread, now.topics.len() > 1, &|_, _| None)}
                </article>
            } else if present.is_empty() {
                <article class="member card"><p class="muted">{"No consumer has started yet."}</p></article>
            }
        </section>
    }
}

fn card(trace: &Trace, now: &Snapshot, client: ClientId, consumer: &Consumer) -> Html {
    let name = trace.name(client).to_owned();
    let is_evicted = now.state.is_some() && !now.is_member(client) && !consumer.owned.is_empty();
    let remark = match (consumer.is_running(), is_evicted) {
        _ if consumer.trouble.is_some() => consumer.trouble.as_deref(),
        (false, _) => Some("The coordinator still counts it."),
        (true, true) => Some("Removed, and has not let go."),
        (true, false) => {
            (consumer.shows_partitions() && consumer.owned.is_empty()).then_some("owns nothing")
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
                <span class="status">{consumer.status()}</span>
            </header>
            {chips(&consumer.owned, now.topics.len() > 1, &|_, _| None)}
            if let Some(remark) = remark { <p class="muted">{remark.replace('_', "_\u{200b}")}</p> }
        </article>
    }
}
