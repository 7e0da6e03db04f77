//! The playground's scenario, played under each strategy a slice at a time.

use gloo_timers::callback::Timeout;
use groupscope_sim::{Comparison, Outcome, Row, Scenario};
use groupscope_trace::words;
use yew::prelude::*;

use super::{CompareProps, Setting};
use crate::controls::with_code;
use crate::dom;
use crate::icons::Icon;
use crate::shared::Shared;

/// Little enough that the page stays responsive.
const WORK_PER_SLICE: usize = 20_000;

/// Below this, the chart has its names above its lanes.
const NARROW_PX: i32 = 800;

pub(super) enum Message {
    Advance,
    ToggleStopped,
    SaveCsv,
    SaveSvg,
}

#[derive(Default)]
pub(super) struct Whole {
    played: Option<(Shared<Scenario>, Comparison)>,
    /// It is cancelled when it is dropped.
    next_slice: Option<Timeout>,
    is_stopped: bool,
    save_failed: bool,
    root: NodeRef,
}

impl Component for Whole {
    type Message = Message;
    type Properties = CompareProps;

    fn create(context: &Context<Self>) -> Self {
        let mut whole = Self::default();
        whole.carry_on(context);
        whole
    }

    fn changed(&mut self, context: &Context<Self>, _: &CompareProps) -> bool {
        self.carry_on(context);
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let Some((_, comparison)) = &mut self.played else { return false };
        let saved = match message {
            Message::SaveCsv => dom::download("comparison.csv", comparison.csv().as_bytes()),
            Message::SaveSvg => dom::download("comparison.svg", comparison.svg().as_bytes()),
            Message::ToggleStopped => {
                self.is_stopped = !self.is_stopped;
                self.carry_on(context);
                return true;
            }
            Message::Advance => {
                let known = comparison.rows().len();
                comparison.advance(WORK_PER_SLICE);
                let has_grown = comparison.rows().len() > known;
                self.carry_on(context);
                return has_grown;
            }
        };
        self.save_failed = saved.is_err();
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Some((scenario, comparison)) = self.played.as_ref().filter(|_| context.props().visible)
        else {
            return Html::default();
        };
        let (scenario, done, is_finished) =
            (&scenario.0, comparison.rows().len(), comparison.is_finished());
        let save = |label: &'static str, message: fn(MouseEvent) -> Message| {
            html! {
                <button disabled={!is_finished} aria-label={format!("Save {label}")} onclick={context.link().callback(message)}>
                    {Icon::Download}{label}
                </button>
            }
        };
        let heading = match context.props().setting {
            Setting::Page => "The playground's scenario, under each strategy",
            Setting::Lab { .. } => "The scenario under each strategy",
        };
        let mut notes = comparison.notes();
        notes.retain(|note| Some(note.as_str()) != comparison.flattery());
        let is_narrow =
            self.root.cast::<web_sys::Element>().is_some_and(|it| it.client_width() < NARROW_PX);
        let chart = match (is_finished, is_narrow) {
            (false, _) => String::new(),
            (true, true) => comparison.narrow_chart(),
            (true, false) => comparison.chart(),
        };
        html! {
            <div class="whole" ref={self.root.clone()}><div>
                <header>
                    <div>
                        <h2>{heading}</h2>
                        <p class="muted">
                            <code>{scenario.group()}</code>
                            {format!(", {} in {}. ", words::count(scenario.events().len(), "event"), words::span(scenario.duration_ms()))}
                            if !scenario.has_records() { {"Give a topic a rate to compare duplicates, losses and lag."} }
                        </p>
                    </div>
                    {save("CSV", |_| Message::SaveCsv)}
                    {save("SVG", |_| Message::SaveSvg)}
                </header>
                if self.save_failed { <p class="problem" role="alert">{"The browser could not save the file."}</p> }
                if !is_finished {
                    <p class="progress" role="status">
                        <progress aria-label="Runs played" max={comparison.row_count().to_string()} value={done.to_string()} />
                        if self.is_stopped {
                            {format!("Stopped in run {} of {}.", done + 1, comparison.row_count())}
                        } else {
                            {format!("Playing run {} of {}…", done + 1, comparison.row_count())}
                        }
                        <button class="link" onclick={context.link().callback(|_| Message::ToggleStopped)}>
                            {if self.is_stopped { "Carry on" } else { "Stop" }}
                        </button>
                    </p>
                }
                if let Some(text) = comparison.flattery() {
                    <p class="warning">{with_code(text)}</p>
                }
                {table(comparison, context.props().setting != Setting::Page)}
                if is_finished {
                    <p class="key muted">
                        <span><span class="best">{Icon::Tick}</span>{"best among the runs without trouble"}</span>
                        <span>{"Unread time is summed over partitions. In brackets: the fewest moves that the run's changes needed."}</span>
                    </p>
                    <div class="sideways card chart" role="group" aria-label="Timelines" tabindex="0">
                        // The chart escapes users' text.
                        {Html::from_html_unchecked(chart.into())}
                    </div>
                    if !notes.is_empty() {
                        <h3 class="eyebrow">{"Notes"}</h3>
                        <ul class="remarks">{for notes.iter().map(|note| remark(note))}</ul>
                    }
                }
            </div></div>
        }
    }
}

impl Whole {
    /// It works only while it shows, so that the playground does not pay for it.
    fn carry_on(&mut self, context: &Context<Self>) {
        self.next_slice = None;
        let CompareProps { visible: true, scenario: Some(scenario), .. } = context.props() else {
            return;
        };
        self.is_stopped &= self.played.take_if(|(played, _)| played != scenario).is_none();
        let (_, comparison) =
            self.played.get_or_insert_with(|| (scenario.clone(), Comparison::new(&scenario.0)));
        let link = context.link().clone();
        self.next_slice = (!comparison.is_finished() && !self.is_stopped)
            .then(|| Timeout::new(0, move || link.send_message(Message::Advance)));
    }
}

/// Most notes open with the rows that they are about.
fn remark(note: &str) -> Html {
    let (rows, text) =
        note.split_once(": ").filter(|(rows, _)| !rows.contains('`')).unwrap_or(("All", note));
    html! { <li><b>{rows}</b><span>{with_code(text)}</span></li> }
}

/// What a column of [`Comparison::HEADINGS`] is ranked by. Less is better.
fn cost(outcome: &Outcome, column: usize) -> Option<(u64, u64)> {
    let cost = match column {
        1 => outcome.rebalances as u64,
        2 => outcome.moved,
        3 => outcome.unread_partition_ms,
        4 => outcome.rollout_ms?,
        5 => outcome.duplicates,
        6 => outcome.lost,
        7 => outcome.peak_lag.processing,
        8 => return Some((outcome.load_spread.0, outcome.partition_spread as u64)),
        _ => return None,
    };
    Some((cost, 0))
}

/// With `is_tight`, it leaves out the columns that no row has a figure for.
fn table(comparison: &Comparison, is_tight: bool) -> Html {
    let all: Vec<_> = comparison.rows().iter().map(Row::cells).collect();
    let is_shown = |column: usize| {
        !is_tight || all.iter().any(|cells| cells.get(column).is_some_and(|it| it != "-"))
    };
    let headings = Comparison::HEADINGS.iter().enumerate().filter(|it| is_shown(it.0));
    // A run in which consumers failed is cheap for the wrong reason.
    let rival = |row: &Row, column| {
        cost(row.outcome.as_ref().ok().filter(|it| it.troubles.is_empty())?, column)
    };
    let is_best = |row: &Row, column| {
        let costs = || comparison.rows().iter().filter_map(|row| rival(row, column));
        comparison.is_finished()
            && costs().min() != costs().max()
            && costs().min() == rival(row, column)
    };
    let row = |row: &Row| {
        let outcome = row.outcome.as_ref();
        let has_failed = outcome.is_ok_and(|it| it.judgements.iter().any(|it| !it.passed));
        let cells = row.cells().into_iter().enumerate().skip(1).filter(|it| is_shown(it.0));
        let cells = cells.map(|(column, text)| match is_best(row, column) {
            true => html! { <td data-label={Comparison::HEADINGS[column]}>
                <span class="best">{Icon::Tick}<span class="unseen">{"best: "}</span>{text}</span></td> },
            false => html! { <td data-label={Comparison::HEADINGS[column]}
                class={(has_failed && column + 1 == Comparison::HEADINGS.len()).then_some("alarm")}>{text}</td> },
        });
        html! {
            <tr class={row.is_static.then_some("static")}>
                <th scope="row">
                    {row.title()}
                    if let Some(trouble) = outcome.ok().and_then(|it| it.troubles.first()) {
                        {" "}<span class="note bad" title={trouble.clone()}>{Icon::Alert}{"trouble"}</span>
                    }
                </th>
                {for cells}
                if let Err(why) = outcome {
                    <td class="unplayed muted" colspan={(Comparison::HEADINGS.len() - 1).to_string()}>{"Not played: "}{with_code(why)}</td>
                }
            </tr>
        }
    };
    html! {
        <div class="sideways card" role="group" aria-label="Costs of each strategy" tabindex="0">
            <table class="strategies">
                <thead><tr>{for headings.map(|(_, &heading)| html! { <th scope="col">{heading}</th> })}</tr></thead>
                <tbody>{for comparison.rows().iter().map(row)}</tbody>
            </table>
        </div>
    }
}
