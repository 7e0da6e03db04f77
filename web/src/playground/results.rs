//! What the whole run comes to: its expectations, findings, rollouts, records and commits.

use std::cell::RefCell;
use std::rc::Rc;

use groupscope_sim::{Costs, Judgement, RolloutProgress};
use groupscope_trace::{Finding, Load, Records, Severity, words};
use yew::prelude::*;

use super::edit::Edit;
use super::run::Run;
use crate::controls::{figure, tail, with_code};
use crate::icons::Icon;
use crate::views::{Commits, Recording, Source, findings};

const MAX_LOADS: usize = 60;

pub(super) struct Results {
    pub records: Option<Records>,
    costs: Costs,
    findings: Vec<Finding>,
    judgements: Vec<Judgement>,
    rollouts: Vec<RolloutProgress>,
}

impl Results {
    pub(super) fn of(run: &Run) -> Self {
        let summary = run.simulation.summary(run.analysis());
        Self {
            costs: Costs::new(&run.simulation, run.analysis(), &summary),
            records: summary.records,
            findings: summary.findings,
            judgements: run.simulation.judge(run.analysis()),
            rollouts: run.simulation.rollouts(),
        }
    }

    /// The failed expectations, and the findings that are more than a note.
    pub(super) fn alarms(&self) -> usize {
        let failed = self.judgements.iter().filter(|it| !it.passed).count();
        failed + self.findings.iter().filter(|it| it.severity != Severity::Note).count()
    }
}

#[derive(Clone)]
pub(super) struct SharedRun(pub Rc<RefCell<Run>>);

impl PartialEq for SharedRun {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, Properties, PartialEq)]
pub(super) struct ResultsProps {
    pub run: SharedRun,
    /// Of that run. It says when to draw again.
    pub recording: Recording,
    pub on_jump: Callback<usize>,
    pub on_edit: Callback<Edit>,
}

#[component]
pub(super) fn ResultsPanel(
    ResultsProps { run, recording, on_jump, on_edit }: &ResultsProps,
) -> Html {
    let run = run.0.borrow();
    let Some(results) = run.results() else {
        return html! { <p class="report muted">{"The run is still being simulated…"}</p> };
    };
    let rollout = |it: &RolloutProgress| {
        verdict(it.finished_ms.is_some(), ["finished", "unfinished"], &it.sentence())
    };
    let judgement = |it: &Judgement| {
        let sentence = it.sentence().replacen(&it.key, &format!("`{}`", it.key), 1);
        verdict(it.passed, ["met", "failed"], &sentence)
    };
    let flow = results.records.as_ref().filter(|_| run.flow.has_records());
    html! {
        <div class="report" role="group" aria-label="Results" tabindex="0">
            if !results.judgements.is_empty() {
                {section("Expectations", html! { <ul>{for results.judgements.iter().map(judgement)}</ul> })}
            }
            {findings(&results.findings, on_jump, Some(&on_edit.reform(Edit::Try)))}
            if !results.rollouts.is_empty() {
                {section("Rollouts", html! { <ul>{for results.rollouts.iter().map(rollout)}</ul> })}
            }
            {section("Costs", costs(&results.costs, flow, run.scenario().measure_from_ms()))}
            <Commits recording={recording.clone()} {on_jump} />
            {flow.map(|it| section("Load at the end", loads(it)))}
            if results.judgements.is_empty() {
                <p class="tip muted">
                    {with_code("To hold the run to limits, add `[expect]` to the scenario text, with such keys as `max_unread`.")}
                </p>
            }
        </div>
    }
}

fn section(title: &'static str, content: Html) -> Html {
    html! { <section aria-label={title}><div class="section-head"><h2 class="eyebrow">{title}</h2></div>{content}</section> }
}

fn verdict(is_good: bool, [good, bad]: [&str; 2], sentence: &str) -> Html {
    let (tone, icon, word) =
        if is_good { ("good", Icon::Tick, good) } else { ("bad", Icon::Close, bad) };
    html! { <li class="verdict"><span class={classes!("note", tone)}>{icon}{word}</span><span>{with_code(sentence)}</span></li> }
}

/// The figures that expectations are held against, and that Compare shows.
fn costs(costs: &Costs, records: Option<&Records>, from_ms: u64) -> Html {
    let fact = |name: &'static str, value: String, is_alarm: bool| {
        html! { <div><dt>{name}</dt><dd class={is_alarm.then_some("alarm")}>{value}</dd></div> }
    };
    let mut period = match from_ms {
        0 => "Over the whole run, with its start-up.".to_owned(),
        _ => format!("From {} on.", words::span(from_ms)),
    };
    period
        .extend(records.map(|it| format!(" Records processed in all: {}.", figure(it.processed))));
    html! {
        <>
            <dl class="headline">
                {fact("rebalances", figure(costs.rebalances as u64), false)}
                {fact("moved", figure(costs.moved), false)}
                {fact("unread", words::span(costs.unread_partition_ms), false)}
                if let Some(it) = records.and(costs.records) {
                    {fact("duplicated", figure(it.duplicates), it.duplicates > 0)}
                    {fact("lost", figure(it.lost), it.lost > 0)}
                    {fact("peak lag", figure(it.peak_lag.processing), false)}
                }
            </dl>
            <p class="period muted">{period}</p>
            if let Some(verdict) = records.and_then(|it| it.no_progress.as_ref()) { <p class="problem">{verdict.describe()}</p> }
        </>
    }
}

fn loads(records: &Records) -> Html {
    let load = |load: &Load| {
        html! {
            <tr>
                <th scope="row">{tail("name", &load.consumer)}</th>
                <td>{load.rate.to_string()}</td>
                <td class={(load.busy_percent > 100).then_some("alarm")}>{format!("{}%", load.busy_percent)}</td>
                <td>{figure(load.lag.processing)}</td>
            </tr>
        }
    };
    let running = records.loads.iter().filter(|it| it.is_running);
    let hidden = running.clone().count().saturating_sub(MAX_LOADS);
    let headings = ["consumer", "records/s", "busy", "lag"];
    html! {
        <>
            <table class="figures loads">
                <thead><tr>{for headings.iter().map(|&heading| html! { <th scope="col">{heading}</th> })}</tr></thead>
                <tbody>{for running.take(MAX_LOADS).map(load)}</tbody>
            </table>
            if hidden > 0 { <p class="muted">{format!("and {hidden} more")}</p> }
        </>
    }
}
