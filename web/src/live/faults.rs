//! Delaying or failing the next request of a kind.

use groupscope_trace::words;
use groupscope_wire::{ApiKey, ErrorCode};
use yew::prelude::*;

use super::Action;
use super::api::{Fault, FaultPlan, Group, Order};
use super::sidebar::{give_and_stay, problem};
use crate::controls::{Select, icon_button};
use crate::dom;
use crate::icons::Icon;

const ANYONE: &str = "any member";
const NO_ERROR: &str = "none";
const APIS: [ApiKey; 8] = [
    ApiKey::HEARTBEAT,
    ApiKey::CONSUMER_GROUP_HEARTBEAT,
    ApiKey::JOIN_GROUP,
    ApiKey::SYNC_GROUP,
    ApiKey::LEAVE_GROUP,
    ApiKey::OFFSET_COMMIT,
    ApiKey::OFFSET_FETCH,
    ApiKey::FIND_COORDINATOR,
];
/// The errors that a consumer has to cope with. The HTTP API takes any.
const ERRORS: [ErrorCode; 12] = [
    ErrorCode::NOT_COORDINATOR,
    ErrorCode::COORDINATOR_NOT_AVAILABLE,
    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
    ErrorCode::REBALANCE_IN_PROGRESS,
    ErrorCode::ILLEGAL_GENERATION,
    ErrorCode::UNKNOWN_MEMBER_ID,
    ErrorCode::FENCED_INSTANCE_ID,
    ErrorCode::FENCED_MEMBER_EPOCH,
    ErrorCode::STALE_MEMBER_EPOCH,
    ErrorCode::REQUEST_TIMED_OUT,
    ErrorCode::GROUP_AUTHORIZATION_FAILED,
    ErrorCode::UNKNOWN_SERVER_ERROR,
];

#[derive(Properties, PartialEq)]
pub(super) struct FaultsProps {
    pub group: Group,
    pub pending: Vec<Fault>,
    pub refusal: Option<String>,
    pub act: Callback<Action>,
}

#[component]
pub(super) fn Faults(FaultsProps { group, pending, refusal, act }: &FaultsProps) -> Html {
    let api = use_state(|| APIS[0].to_string());
    let sender = use_state(|| ANYONE.to_owned());
    let error = use_state(|| error_name(ERRORS[0]));
    let delay = use_state(String::new);
    let mistake = use_state(|| None::<String>);

    let set = |field: &UseStateHandle<String>| {
        let (field, mistake) = (field.setter(), mistake.setter());
        Callback::from(move |value| {
            field.set(value);
            mistake.set(None);
        })
    };
    let reset_sender = set(&sender);
    use_effect_with(group.id.clone(), move |_| reset_sender.emit(ANYONE.to_owned()));
    let names_a_member =
        !matches!(ApiKey::from_name(&api), Some(ApiKey::OFFSET_FETCH | ApiKey::FIND_COORDINATOR));
    // A member that has left stays chosen, so that a fault never hits another by surprise.
    let member = Some((*sender).clone()).filter(|name| names_a_member && name != ANYONE);
    let code = ERRORS.into_iter().find(|code| error_name(*code) == *error).map(|code| code.0);
    let plan = read_delay(&delay, code.is_some()).map(|delay_ms| FaultPlan {
        api: (*api).clone(),
        group: Some(group.id.clone()),
        member,
        delay_ms,
        error: code,
    });
    let add = {
        let (act, mistake) = (act.clone(), mistake.setter());
        Callback::from(move |event: SubmitEvent| {
            event.prevent_default();
            match &plan {
                Ok(plan) => act.emit(Action::Give(Order::AddFault(plan.clone()))),
                Err(why) => mistake.set(Some((*why).to_owned())),
            }
        })
    };
    let senders =
        [ANYONE].into_iter().chain(group.members.iter().map(|member| member.name.as_str()));
    let errors = [NO_ERROR.to_owned()].into_iter().chain(ERRORS.map(error_name));
    let rows = pending.iter().map(|fault| {
        let text = describe(fault, &group.id);
        html! {
            <li key={fault.id} class="warning">
                <span>{&text}</span>
                {icon_button(Icon::Close, format!("Cancel: {text}"), Some(give_and_stay(act, Order::CancelFault(fault.id))))}
            </li>
        }
    });
    html! {
        <section class="faults" aria-label="Faults" tabindex="-1">
            <div class="section-head"><h2 class="eyebrow">{"Faults"}</h2></div>
            {problem(mistake.as_ref().or(refusal.as_ref()))}
            <ul aria-label="Pending faults" aria-live="polite">{for rows}</ul>
            <form class="settings" onsubmit={add}>
                <Select label="the next" value={(*api).clone()} on_change={set(&api)} options={APIS.map(|api| api.to_string()).to_vec()} />
                if names_a_member {
                    <Select label="from" value={(*sender).clone()} on_change={set(&sender)}
                        options={senders.map(str::to_owned).collect::<Vec<_>>()} />
                }
                <Select label="error" value={(*error).clone()} on_change={set(&error)} options={errors.collect::<Vec<_>>()} />
                <label class="setting">
                    <span>{"delay in ms"}</span>
                    <input type="text" inputmode="numeric" placeholder="0" value={(*delay).clone()}
                        oninput={set(&delay).reform(|event: InputEvent| dom::value_of(&event))} />
                </label>
                <button class="quiet">{Icon::Plus}{"Add fault"}</button>
            </form>
        </section>
    }
}

fn error_name(code: ErrorCode) -> String {
    code.name().map_or_else(|| format!("error {}", code.0), str::to_owned)
}

fn read_delay(typed: &str, has_error: bool) -> Result<Option<u64>, &'static str> {
    let typed = Some(typed.trim()).filter(|typed| !typed.is_empty());
    match typed.map_or(Ok(0), str::parse) {
        Err(_) => Err("The delay must be a whole number of milliseconds."),
        Ok(0) if has_error => Ok(None),
        Ok(0) => Err("Choose an error, a delay or both."),
        Ok(delay_ms) => Ok(Some(delay_ms)),
    }
}

/// Such as "The next Heartbeat from a waits 5 s, then fails with NOT_COORDINATOR".
fn describe(Fault { plan, count, .. }: &Fault, shown_group: &str) -> String {
    let mut text = match count {
        1 => format!("The next {}", plan.api),
        _ => format!("Each of the next {count} {} requests", plan.api),
    };
    text.extend(plan.member.iter().map(|member| format!(" from {member}")));
    match &plan.group {
        Some(group) if group == shown_group => {}
        Some(group) => text += &format!(" in {group}"),
        None => text += " in any group",
    }
    let delay = plan.delay_ms.map(|delay_ms| format!(" waits {}", words::span(delay_ms)));
    let error = plan.error.map(|code| format!(" fails with {}", error_name(ErrorCode(code))));
    text + &delay.into_iter().chain(error).collect::<Vec<_>>().join(", then")
}
