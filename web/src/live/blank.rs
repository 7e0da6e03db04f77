//! What the tab says when it has no trace to show.

use gloo_timers::callback::Timeout;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

use super::api::{Failure, Overview};
use super::sidebar::{Picker, first_broker};
use super::state::State;
use super::{Action, layout};
use crate::controls::send;

const OUTCOME_SHOWN_MS: u32 = 2000;

pub(super) fn view(state: &State, act: &Callback<Action>) -> Html {
    let advice = match (&state.outage, &state.overview) {
        (Some(Failure::NoServer), _) => html! {
            <>
                <h2>{"Watch your own consumers"}</h2>
                <p>{"This copy of the page has no server behind it. Start one, point any Kafka client at it, \
                     and open the address that it prints."}</p>
                <Command text="groupscope serve" />
            </>
        },
        (Some(_), _) => html! {
            <>
                <h2>{"The server is not answering"}</h2>
                <p>{"The page carries on when it is back. To start it again:"}</p>
                <Command text="groupscope serve" />
            </>
        },
        (None, Some(overview)) if overview.groups.is_empty() => html! {
            <>
                <h2>{"No groups yet"}</h2>
                <p>{"Point any Kafka consumer at "}<code class="address">{first_broker(overview)}</code>
                    {", and its group appears here as it joins. To get one going:"}</p>
                <Command text={kcat(overview)} />
            </>
        },
        (None, Some(overview)) if state.trace_problem.is_some() => {
            html! { <Picker overview={overview.clone()} shown={None::<String>} {act} /> }
        }
        (None, _) => html! { <p>{"Asking the server…"}</p> },
    };
    html! {
        <div class="blank">
            {advice}
            <p class="or">
                <button onclick={send(act, Action::PickFile)}>{"Open a trace"}</button>
                {"or drop a saved one here"}
            </p>
            {layout::notices(state, act)}
        </div>
    }
}

/// A command that joins a group. The topic's name needs no quotes, or it is not used.
fn kcat(overview: &Overview) -> String {
    let is_plain = |name: &&str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
    };
    let topic = overview.topics.iter().map(|topic| topic.name.as_str()).find(is_plain);
    let broker = first_broker(overview);
    match topic {
        Some(topic) => format!("kcat -b {broker} -G demo {topic}"),
        // kcat gives up on a topic that is not there yet.
        None => format!(
            "echo hello | kcat -b {broker} -P -t orders &&\nkcat -b {broker} -G demo orders"
        ),
    }
}

#[derive(Properties, PartialEq)]
struct CommandProps {
    text: AttrValue,
}

#[component]
fn Command(CommandProps { text }: &CommandProps) -> Html {
    let label = use_state(|| "Copy");
    // The clipboard exists only on HTTPS and loopback. Elsewhere one click selects the command.
    let window = web_sys::window().filter(web_sys::Window::is_secure_context);
    let copy = window.map(|window| {
        let (text, label) = (text.clone(), label.setter());
        move |_| {
            let written = JsFuture::from(window.navigator().clipboard().write_text(&text));
            let label = label.clone();
            spawn_local(async move {
                label.set(if written.await.is_ok() { "Copied" } else { "Not allowed" });
                Timeout::new(OUTCOME_SHOWN_MS, move || label.set("Copy")).forget();
            });
        }
    });
    html! {
        <div class="command card">
            <code>{text}</code>
            if let Some(onclick) = copy { <button class="primary small" aria-live="polite" {onclick}>{*label}</button> }
        </div>
    }
}
