//! The group picker, and what can be done to the group on screen.

use std::rc::Rc;

use groupscope_trace::{ClientId, words};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::Action;
use super::api::{Group, Order, Overview};
use super::faults::Faults;
use super::state::State;
use crate::controls::{Select, colour, flag, send, send_if, tail, with_code};
use crate::dom;
use crate::viewer::{Reel, Viewer, local_time};
use crate::views::Source;

pub(super) fn view(state: &State, viewer: &Viewer, act: &Callback<Action>) -> Html {
    let reel = viewer.reel();
    let refusal = |is_here: fn(&Order) -> bool| {
        state.refusal.as_ref().filter(|(order, _)| is_here(order)).map(|(_, why)| why.clone())
    };
    let is_fault = |order: &Order| matches!(order, Order::AddFault(_) | Order::CancelFault(_));
    let is_other = |order: &Order| !matches!(order, Order::AddFault(_) | Order::CancelFault(_));
    let controls = |overview: &Rc<Overview>, group: &Group| {
        let clients =
            group.members.iter().map(|it| reel.analysis().latest().client_of(&it.member_id));
        html! {
            <>
                <Controls group={group.clone()} clients={clients.collect::<Vec<_>>()} refusal={refusal(is_other)} {act}
                    brokers={overview.brokers.iter().map(|broker| broker.id).collect::<Vec<_>>()} />
                <Faults group={group.clone()} pending={overview.faults.clone()} refusal={refusal(is_fault)} {act} />
            </>
        }
    };
    html! {
        <aside class="setup" aria-label="Groups and controls">
            if let Some(file) = &state.file { {file_facts(&file.name, &reel, act)} }
            if let Some(overview) = &state.overview {
                <fieldset disabled={state.outage.is_some()}>
                    <Picker overview={overview.clone()} shown={state.group().map(|group| group.id.clone())} {act} />
                    {state.group().map(|group| controls(overview, group))}
                </fieldset>
            }
        </aside>
    }
}

/// On a narrow screen the sidebar is far below the views, so the choice is above them too.
pub(super) fn narrow_picker(state: &State, viewer: &Viewer, act: &Callback<Action>) -> Html {
    let groups = state.overview.iter().filter(|_| state.outage.is_none()).flat_map(|it| &it.groups);
    let options: Vec<_> = groups.map(|group| group.id.clone()).collect();
    let value =
        state.file.as_ref().map_or_else(|| viewer.reel().group().to_owned(), |it| it.name.clone());
    html! { <div class="narrow-picker"><Select label="showing" {value} {options} on_change={act.reform(Action::Choose)} /></div> }
}

pub(super) fn problem(sentence: Option<&String>) -> Html {
    html! { if let Some(sentence) = sentence { <p class="problem" role="alert">{with_code(sentence)}</p> } }
}

/// A click handler for a button that its own order removes: the focus stays in its section.
pub(super) fn give_and_stay(act: &Callback<Action>, order: Order) -> Callback<MouseEvent> {
    act.reform(move |event: MouseEvent| {
        let section = event.target_dyn_into().and_then(|it: Element| it.closest("section").ok()?);
        if let Some(section) = section {
            // Focus fails only on a detached element.
            let _ = section.unchecked_into::<HtmlElement>().focus();
        }
        Action::Give(order.clone())
    })
}

fn file_facts(name: &str, reel: &Reel, act: &Callback<Action>) -> Html {
    let from_ms = reel.at_step(0).at_ms;
    let began =
        reel.saved.began_unix_ms.map(|began_ms| local_time(began_ms.saturating_add(from_ms)));
    let facts = [
        ("file", Some(name.to_owned())),
        ("group", Some(reel.group().to_owned())),
        ("recorded", began.map(|(date, time)| format!("{date} {time}"))),
        ("length", Some(words::span(reel.trace().end_ms.saturating_sub(from_ms)))),
    ];
    let rows = facts.into_iter().filter_map(|(label, value)| {
        Some(html! { <div class="setting"><dt>{label}</dt><dd>{tail("name", &value?)}</dd></div> })
    });
    html! {
        <section aria-label="Saved trace">
            <div class="section-head">
                <h2 class="eyebrow">{"Saved trace"}</h2>
                <button class="quiet" onclick={send(act, Action::CloseFile)}>{"Close"}</button>
            </div>
            <dl class="settings">{for rows}</dl>
        </section>
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct PickerProps {
    pub overview: Rc<Overview>,
    pub shown: Option<String>,
    pub act: Callback<Action>,
}

#[component]
pub(super) fn Picker(PickerProps { overview, shown, act }: &PickerProps) -> Html {
    let rows = overview.groups.iter().enumerate().map(|(nth, group)| {
        let is_shown = shown.as_ref() == Some(&group.id);
        let (tone, state) = match group.state.as_str() {
            "Stable" => ("good", "Stable"),
            "PreparingRebalance" | "CompletingRebalance" | "Assigning" | "Reconciling" => ("busy", "Rebalancing"),
            other => ("plain", other),
        };
        html! {
            <button key={group.id.clone()} data-walk="" aria-pressed={flag(is_shown)}
                tabindex={if is_shown || (shown.is_none() && nth == 0) { "0" } else { "-1" }}
                onclick={send(act, Action::Choose(group.id.clone()))}>
                {tail("name", &group.id)}{" "}
                <span class="muted number size">{words::count(group.members.len(), "member")}</span>{" "}
                <span class={classes!("note", tone)} title={group.state.clone()}>{state}</span>
            </button>
        }
    });
    html! {
        <section aria-label="Groups">
            <div class="section-head">
                <h2 class="eyebrow">{"Groups"}</h2>
                <code class="name muted address" title={format!("bootstrap.servers={}", overview.bootstrap)}>
                    {first_broker(overview)}
                </code>
            </div>
            <div class="groups" onkeydown={dom::walk_with_arrows}>{for rows}</div>
            if overview.groups.is_empty() { <p class="muted">{"The server has none."}</p> }
        </section>
    }
}

pub(super) fn first_broker(overview: &Overview) -> &str {
    overview.bootstrap.split(',').next().unwrap_or_default()
}

#[derive(Properties, PartialEq)]
struct ControlsProps {
    group: Group,
    /// Who each member is in the trace, which gives its colour.
    clients: Vec<Option<ClientId>>,
    brokers: Vec<i32>,
    refusal: Option<String>,
    act: Callback<Action>,
}

#[component]
fn Controls(ControlsProps { group, clients, brokers, refusal, act }: &ControlsProps) -> Html {
    let mut members: Vec<_> = clients.iter().zip(&group.members).collect();
    // The same order as the cards and the lanes.
    groupscope_sorted::sort_by(&mut members, |one, other| one.0.cmp(other.0));
    let rows = members.into_iter().map(|(client, member)| {
        let evict = Order::Evict { group: group.id.clone(), member: member.member_id.clone() };
        html! {
            <li key={member.member_id.clone()} class={classes!("card", client.map(|client| colour(client.0)))}>
                <b class="who dot">{tail("name", &member.name)}</b>
                <button class="small" aria-label={format!("Evict {}", member.name)}
                    title={format!("Remove {} from the group", member.member_id)} onclick={give_and_stay(act, evict)}>
                    {"Evict"}
                </button>
            </li>
        }
    });
    let id = group.id.clone();
    let move_to = send_if(act, move |name: String| {
        let broker = name.strip_prefix("broker ")?.parse().ok()?;
        Some(Action::Give(Order::Move { group: id.clone(), broker }))
    });
    html! {
        <section aria-label="Members now" tabindex="-1">
            <div class="section-head">
                <h2 class="eyebrow">{"Members"}</h2>
                <button class="primary small" disabled={group.members.is_empty()}
                    onclick={send(act, Action::Give(Order::Rebalance { group: group.id.clone() }))}>
                    {"Force rebalance"}
                </button>
            </div>
            {problem(refusal.as_ref())}
            <ul class="roster">{for rows}</ul>
            if group.members.is_empty() { <p class="muted">{"The group is empty."}</p> }
            if brokers.len() > 1 {
                <Select label="coordinator" value={format!("broker {}", group.coordinator)} on_change={move_to}
                    options={brokers.iter().map(|id| format!("broker {id}")).collect::<Vec<_>>()} />
            }
        </section>
    }
}
