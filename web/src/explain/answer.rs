//! The answer: the rebalances, then the findings, the tables and the notes.

use groupscope_trace::words;
use yew::prelude::*;

use super::Action;
use super::account::{Account, Report};
use super::rebalances::{Rebalances, unknown};
use super::tables::Table;
use crate::controls::{figure, with_code};
use crate::shared::Shared;
use crate::viewer::utc_time;
use crate::views;

const MAX_TABLES: usize = 20;

#[derive(Properties, PartialEq)]
pub(super) struct AnswerProps {
    pub account: Shared<Account>,
    pub act: Callback<Action>,
}

#[component]
pub(super) fn Answer(AnswerProps { account, act }: &AnswerProps) -> Html {
    let Some(report) = account.report() else {
        return html! {
            <div class="answer">
                <header><div><h2>{"No group in sight"}</h2></div></header>
                {notes(&account.incident.notes)}
            </div>
        };
    };
    let findings = &report.summary.findings;
    // A table is one moment, which cannot show that all is well.
    let has_findings = !findings.is_empty() || account.has_rebalances();
    let tables = (0..report.layouts.len().min(MAX_TABLES))
        .map(|nth| html! { <Table account={account.clone()} {nth} {act} /> });
    html! {
        <div class="answer">
            <header>
                <div><h2>{account.group_name()}</h2><p class="muted">{subtitle(account, report)}</p></div>
                if account.has_rebalances() { {headline(report)} }
            </header>
            if account.has_rebalances() {
                <Rebalances account={account.clone()} {act} />
            } else {
                <p class="no-rebalance card muted">{"The input shows no rebalance of this group."}</p>
            }
            if has_findings { {views::findings(findings, &act.reform(Action::Replay), None)} }
            {for tables}
            if report.layouts.len() > MAX_TABLES {
                <p class="muted">{format!("and {}", words::count(report.layouts.len() - MAX_TABLES, "more table"))}</p>
            }
            {notes(&report.notes)}
        </div>
    }
}

/// Such as `range · 1 min 50 s from 2026-12-25 09:14:52`.
fn subtitle(account: &Account, report: &Report) -> String {
    let (incident, rows) = (&account.incident, &report.summary.rebalances);
    let mut facts = Vec::new();
    facts.extend(rows.last().map(|it| if it.is_kip848 { "KIP-848" } else { "classic" }.to_owned()));
    facts.extend(rows.iter().rev().find_map(|row| row.protocol.clone()));
    if incident.is_timed() && incident.trace.end_ms > 0 {
        let from =
            incident.began_unix_ms.map(utc_time).map(|(date, time)| format!(" from {date} {time}"));
        facts.push(words::span(incident.trace.end_ms) + &from.unwrap_or_default());
    }
    facts.join(" · ")
}

fn headline(report: &Report) -> Html {
    let summary = &report.summary;
    let count = summary.rebalances.len() + usize::from(summary.in_progress.is_some());
    let fact = |label: &'static str, value: Option<String>| {
        html! { <div><dt>{label}</dt><dd>{value.map_or_else(unknown, Html::from)}</dd></div> }
    };
    html! {
        <dl class="headline">
            {fact(if count == 1 { "rebalance" } else { "rebalances" }, Some(figure(count as u64)))}
            {fact("partitions moved", summary.totals.moved.map(figure))}
            {fact("unread, over all partitions", summary.totals.unread_partition_ms.map(words::span))}
        </dl>
    }
}

fn notes(notes: &[String]) -> Html {
    html! {
        if !notes.is_empty() {
            <section aria-label="Notes">
                <div class="section-head"><h2 class="eyebrow">{"Notes"}</h2></div>
                <ul class="bullets">{for notes.iter().map(|note| html! { <li>{with_code(note)}</li> })}</ul>
            </section>
        }
    }
}
