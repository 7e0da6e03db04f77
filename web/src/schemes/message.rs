//! One message: who got it under each scheme, and its frames.

use groupscope_aeron::{Fate, Play, Receipt, Report};
use groupscope_trace::words;
use yew::prelude::*;

use super::{Action, outcome};
use crate::controls::{colour, figure, icon_button, send, send_if};
use crate::dom;
use crate::icons::Icon;
use crate::inspector::{Frame, Inspector};
use crate::shared::Shared;

#[derive(Properties, PartialEq)]
pub(super) struct MessageProps {
    pub report: Shared<Report>,
    pub number: usize,
    pub field: String,
    pub act: Callback<Action>,
}

#[component]
pub(super) fn Message(MessageProps { report, number, field, act }: &MessageProps) -> Html {
    let (number, last) = (*number, report.stream.messages.len() - 1);
    let frame = use_memo((report.clone(), number), |(report, number)| {
        let (bytes, inspection) = report.stream.inspect(*number);
        Frame::new(bytes.into(), inspection)
    });
    let message = &report.stream.messages[number];
    let go = |to: Option<usize>| {
        to.filter(|&to| to <= last).map(|to| send(act, Action::Select(to, false)))
    };
    let oninput = send_if(act, |event: InputEvent| {
        Some(Action::Select(dom::value_of(&event).parse().ok()?, false))
    });
    let row = |Play { scheme, outcome }: &Play| {
        let outcome = outcome.as_ref().ok()?;
        let receipt = |Receipt { worker, at_ms }| {
            html! {
                <span>
                    <b class={classes!("who", colour(worker))}>{&report.scenario.workers[worker]}</b>
                    {" at "}{words::time(at_ms.into())}
                </span>
            }
        };
        let fate = outcome.fate(number);
        let tone = if fate == Fate::Lost { "bad" } else { "busy" };
        Some(html! {
            <>
                <dt>{outcome::title(*scheme)}</dt>
                <dd>
                    {for outcome.receipts(number).map(receipt)}
                    if fate != Fate::Once { <span class={classes!("note", tone)}>{fate.name()}</span> }
                </dd>
            </>
        })
    };
    html! {
        <>
            <div class="letter">
                <header>
                    <h2>{format!("Message {}", figure(number as u64))}</h2>
                    {icon_button(Icon::Back, "Previous message".into(), go(number.checked_sub(1)))}
                    <input type="range" aria-label="Message" min="0" max={last.to_string()} value={number.to_string()} {oninput} />
                    {icon_button(Icon::Step, "Next message".into(), go(Some(number + 1)))}
                </header>
                <div aria-live="polite">
                    <p>{report.stream.describe(message)}</p>
                    <dl>{for report.plays.iter().filter_map(row)}</dl>
                </div>
            </div>
            <Inspector frame={(*frame).clone()} field={Some(field.clone()).filter(|it| !it.is_empty())}
                on_field={act.reform(Action::Field)} />
        </>
    }
}
