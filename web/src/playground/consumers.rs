//! A card for each consumer, with what can be done to it.

use groupscope_member::Client;
use groupscope_sim::Verb;
use groupscope_trace::{ClientId, Consumer};
use yew::prelude::*;

use super::edit::Edit;
use super::settings::library;
use crate::controls::{checkbox, colour, flag, send, tail, topic_checkboxes};
use crate::icons::Icon;
use crate::views::Moment;

const CARDS_PER_PAGE: usize = 60;
/// With more, the list scrolls by itself and a card shows its buttons only once it is opened.
const MAX_OPEN_CARDS: usize = 6;
const FAULTS: [(Verb, &str, &str); 4] = [
    (Verb::Stop, "Stop", "Close it cleanly"),
    (Verb::Kill, "Kill", "End its process without a word"),
    (Verb::Stall, "Stall", "Stop polling for longer than max.poll.interval.ms"),
    (Verb::Disconnect, "Cut off", "Cut its network for longer than session.timeout.ms"),
];

#[derive(Properties, PartialEq)]
pub(super) struct ConsumersProps {
    pub moment: Moment,
    pub on_edit: Callback<Edit>,
}

#[component]
pub(super) fn Consumers(ConsumersProps { moment, on_edit }: &ConsumersProps) -> Html {
    let (expanded, listed) = (use_state(|| None::<ClientId>), use_state(|| CARDS_PER_PAGE));
    let consumers = &moment.now.consumers;
    let is_long = consumers.len() > MAX_OPEN_CARDS;
    let cards = consumers.iter().take(*listed).map(|(&client, consumer)| {
        let name = moment.name(client);
        let is_expanded = *expanded == Some(client);
        let setter = expanded.setter();
        html! {
            <li class={classes!("consumer", "card", colour(client.0))}>
                <header>
                    <b class="who dot">{tail("name", &name)}</b>
                    <span class="muted">{describe(consumer)}</span>
                    <button class="icon-button" aria-label={format!("Settings of {name}")} title="Subscription and settings"
                        aria-expanded={flag(is_expanded)} onclick={move |_| setter.set((!is_expanded).then_some(client))}>
                        {Icon::More}
                    </button>
                </header>
                if is_expanded || !is_long { <div class="actions">{actions(&name, consumer, on_edit)}</div> }
                if is_expanded { {settings(&name, consumer, moment, on_edit)} }
            </li>
        }
    });
    let (more, shown) = (listed.setter(), *listed);
    html! {
        <>
            <ul class={is_long.then_some("long")}>{for cards}</ul>
            if consumers.is_empty() { <p class="muted">{"None has started yet."}</p> }
            if consumers.len() > shown {
                <button onclick={move |_| more.set(shown + CARDS_PER_PAGE)}>{format!("{} more", consumers.len() - shown)}</button>
            }
        </>
    }
}

fn describe(consumer: &Consumer) -> String {
    let mut traits = vec![consumer.library.as_str()];
    traits.extend(consumer.speaks_kip848().then_some("KIP-848"));
    traits.extend(consumer.instance_id().map(|_| "static"));
    traits.extend((!consumer.is_reading()).then(|| consumer.status()));
    traits.join(" · ")
}

fn actions(name: &str, consumer: &Consumer, on_edit: &Callback<Edit>) -> Html {
    let restart = [(Verb::Start, "Start again", "Start a new process with the same settings")];
    let offered = if consumer.takes_orders() { &FAULTS[..] } else { &restart[..] };
    let buttons = offered.iter().map(|&(verb, label, title)| html! {
        <button {title} aria-label={format!("{label} {name}")} onclick={send(on_edit, Edit::Consumer(verb, name.to_owned()))}>
            {label}
        </button>
    });
    buttons.collect()
}

fn settings(name: &str, consumer: &Consumer, moment: &Moment, on_edit: &Callback<Edit>) -> Html {
    let topics: Vec<String> = moment.now.topics.keys().cloned().collect();
    let subscriber = name.to_owned();
    let subscribe = on_edit.reform(move |topics| Edit::Subscribe(subscriber.clone(), topics));
    let is_static = consumer.instance_id().is_some();
    let instance_id = if is_static { String::new() } else { "{name}-1".to_owned() };
    let toggle_static = Edit::Set(Some(name.to_owned()), "group.instance.id", instance_id);
    let client = Client::from_name(&consumer.library).unwrap_or(Client::Java);
    let get = |key: &str| consumer.settings.get(key).cloned();
    html! {
        <div class="more">
            if consumer.takes_orders() {
                <h3 class="eyebrow">{"Subscribes to"}</h3>
                {topic_checkboxes(&topics, &consumer.topics, &subscribe)}
            }
            <h3 class="eyebrow">{"Since it started"}</h3>
            <div class="settings">{library(Some(name), client, &get, on_edit)}</div>
            if client != Client::KafkaJs { {checkbox("Static member", is_static, on_edit.reform(move |_| toggle_static.clone()))} }
        </div>
    }
}
