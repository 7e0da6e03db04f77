//! What is wrong with the group: the evidence, and the setting that would change it.

use groupscope_trace::{Evidence, Finding, FindingTable, SettingChange, Severity, words};
use yew::prelude::*;

use crate::controls::{send, with_code};
use crate::icons::Icon;

/// With `on_try`, each setting has a button that applies it.
pub(crate) fn findings(
    all: &[Finding],
    on_jump: &Callback<usize>,
    on_try: Option<&Callback<SettingChange>>,
) -> Html {
    html! {
        <section aria-label="Findings">
            <div class="section-head"><h2 class="eyebrow">{"Findings"}</h2></div>
            if all.is_empty() { <p class="all-clear">{Icon::Tick}{"None of the known problems shows in this trace."}</p> }
            {for all.iter().map(|finding| card(finding, on_jump, on_try))}
        </section>
    }
}

fn card(
    finding: &Finding,
    on_jump: &Callback<usize>,
    on_try: Option<&Callback<SettingChange>>,
) -> Html {
    let tone = match finding.severity {
        Severity::Error => "bad",
        Severity::Warning => "busy",
        _ => "plain",
    };
    let change = |change: &SettingChange| {
        html! {
            <li>
                <code>{change.to_string()}</code>
                if change.is_broker { <span class="note">{"broker"}</span> }
                if let Some(on_try) = on_try {
                    <button class="small changes" aria-label={format!("Try it: {change}")}
                        onclick={send(on_try, change.clone())}>{"Try it"}</button>
                }
            </li>
        }
    };
    html! {
        <article class={classes!("finding", "card", tone)}>
            <h3><span class={classes!("note", tone)}>{finding.severity.name()}</span>{" "}{with_code(&finding.title)}</h3>
            <ul class="evidence">{for finding.evidence.iter().map(|it| evidence(it, on_jump))}</ul>
            <p class="advice">{with_code(&finding.advice)}</p>
            <ul class="changes">{for finding.changes.iter().map(change)}</ul>
            {finding.table.as_ref().map(table)}
        </article>
    }
}

fn evidence(evidence: &Evidence, on_jump: &Callback<usize>) -> Html {
    // The time is what looks like a link, in the sentence or after it.
    let time = evidence.at_ms.map(words::time).unwrap_or_default();
    let (before, after) = evidence
        .text
        .split_once(&time)
        .filter(|_| !time.is_empty())
        .unwrap_or((&evidence.text, ""));
    let content = html! {
        <span>
            {with_code(before)}
            if after.is_empty() { {" "} }
            <span class="when">{if time.is_empty() && evidence.step.is_some() { "Show" } else { &time }}</span>
            {with_code(after)}
        </span>
    };
    match evidence.step {
        Some(step) => {
            html! { <li><button title="Go to this step" onclick={send(on_jump, step)}>{content}</button></li> }
        }
        None => html! { <li><p>{content}</p></li> },
    }
}

fn table(table: &FindingTable) -> Html {
    let cell = |(text, heading): (&String, &String)| html! { <td data-label={heading.clone()}>{text}</td> };
    let row =
        |cells: &Vec<String>| html! { <tr>{for cells.iter().zip(&table.headings).map(cell)}</tr> };
    html! {
        <div class="sideways" role="group" aria-label="Details of the finding" tabindex="0"><table class="figures">
            <thead><tr>{for table.headings.iter().map(|heading| html! { <th scope="col">{heading}</th> })}</tr></thead>
            <tbody>{for table.rows.iter().map(row)}</tbody>
        </table></div>
    }
}
