//! What a pasted table says: who owns what, and how far behind they are.

use groupscope_events::Partitions;
use groupscope_explain::{Place, Spot};
use groupscope_logs::{GroupLayout, TableMember};
use groupscope_trace::words;
use yew::prelude::*;

use super::account::Account;
use super::rebalances::unknown;
use super::{Action, evidence, pages};
use crate::controls::{chips, colour, figure, tail};
use crate::shared::Shared;

const MEMBERS_PER_PAGE: usize = 48;
const MAX_TOPICS: usize = 12;

#[derive(Properties, PartialEq)]
pub(super) struct TableProps {
    pub account: Shared<Account>,
    /// A position among the report's layouts.
    pub nth: usize,
    pub act: Callback<Action>,
}

#[component]
pub(super) fn Table(TableProps { account, nth, act }: &TableProps) -> Html {
    let position = use_state(|| 0);
    let Some((input, layout)) = account.report().and_then(|it| it.layouts.get(*nth)) else {
        return Html::default();
    };
    let page = pages::around(*position, layout.members.len(), MEMBERS_PER_PAGE);
    let mut unowned = Partitions::new();
    for row in layout.offsets.iter().filter(|row| row.is_unowned) {
        unowned.entry(row.topic.clone()).or_default().push(row.partition);
    }
    html! {
        <section aria-label={format!("Layout {}", nth + 1)}>
            <div class="section-head">
                <h2 class="eyebrow">{"Layout"}</h2>
                {evidence::link(account, Place::new(*input, Spot::Line(layout.line)), act)}
            </div>
            <p class="muted">{facts(layout)}</p>
            <div class="owners-grid">
                {for page.clone().map(|nth| member(account, layout, nth))}
                if !unowned.is_empty() {
                    <article class="member card unread" aria-label="Unowned partitions">
                        <header><b>{"no owner"}</b></header>
                        {chips(&unowned, true, &|_, _| None)}
                    </article>
                }
            </div>
            {pages::pager("members", &page, layout.members.len(), &Callback::from(move |to| position.set(to)))}
        </section>
    }
}

/// Such as `Stable · range · 2 members · orders has at least 6 partitions`.
fn facts(layout: &GroupLayout) -> String {
    let mut facts: Vec<String> = layout.state.iter().chain(&layout.assignor).cloned().collect();
    facts.extend((layout.is_rebalancing && facts.is_empty()).then(|| "rebalancing".to_owned()));
    facts.extend(layout.group_epoch.map(|epoch| format!("group epoch {epoch}")));
    facts.extend(layout.target_epoch.map(|epoch| format!("target epoch {epoch}")));
    facts.extend(layout.coordinator.map(|broker| format!("coordinator on broker {broker}")));
    facts.extend(layout.member_count.map(|count| words::count(count, "member")));
    facts.extend(layout.topics.iter().take(MAX_TOPICS).map(|(topic, &count)| {
        let bound = if layout.counted_topics.contains(topic) { "" } else { "at least " };
        format!("{topic} has {bound}{}", words::count(count.max(0) as usize, "partition"))
    }));
    let more = layout.topics.len().saturating_sub(MAX_TOPICS);
    facts.extend((more > 0).then(|| words::count(more, "more topic")));
    facts.join(" · ")
}

fn member(account: &Account, layout: &GroupLayout, nth: usize) -> Html {
    let member = &layout.members[nth];
    let name =
        member.instance_id.as_ref().or(member.client_id.as_ref()).unwrap_or(&member.member_id);
    let target = member.target.as_ref().filter(|it| Some(*it) != member.assignment.as_ref());
    let mut facts: Vec<String> = member.host.iter().cloned().collect();
    facts.extend(member.epoch.map(|epoch| format!("epoch {epoch}")));
    facts.extend(lag(layout, member).map(|lag| format!("lag {}", figure(lag))));
    html! {
        <article class={classes!("member", "card", account.colour_of(name).unwrap_or(colour(nth)))} aria-label={format!("Member {name}")}>
            <header><b class="who dot">{tail("name", name)}</b></header>
            <p class="muted name" title={member.member_id.clone()}>{&member.member_id}</p>
            {match (&member.assignment, member.partition_count) {
                (Some(owned), _) if owned.values().any(|it| !it.is_empty()) => chips(owned, true, &|_, _| None),
                (Some(_), _) => html! { <p>{"no partitions"}</p> },
                (None, Some(count)) => html! { <p>{words::count(count, "partition")}</p> },
                (None, None) => html! { <p>{"partitions "}{unknown()}</p> },
            }}
            if let Some(target) = target { <p>{"target: "}{words::partitions(target)}</p> }
            <p class="muted">{facts.join(" · ")}</p>
        </article>
    }
}

/// `None` unless the table gives it for each of the member's partitions.
fn lag(layout: &GroupLayout, member: &TableMember) -> Option<u64> {
    let is_its = |owner: &Option<String>| owner.as_ref() == Some(&member.member_id);
    let mut rows = layout.offsets.iter().filter(|row| is_its(&row.owner)).peekable();
    rows.peek()?;
    rows.try_fold(0, |sum: u64, row| sum.checked_add(u64::try_from(row.lag?).ok()?))
}
