//! The controls that edit the scenario: its topics, consumers, group and records.

use groupscope_sim::{BROKERS, Scenario};
use yew::prelude::*;

use super::consumers::Consumers;
use super::edit::Edit;
use super::rollouts::RolloutProps;
use super::state::Action;
use super::{editing, examples, settings};
use crate::controls::{Select, add_button, flag, send, send_if, topic_row, with_code};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::shared::Shared;
use crate::views::Moment;

const MAX_TOPIC_ROWS: usize = 20;

#[derive(Properties, PartialEq)]
pub(super) struct SetupProps {
    pub moment: Moment,
    pub scenario: Shared<Scenario>,
    /// The example that is open and unchanged, if one is.
    pub example: Option<&'static str>,
    pub about: String,
    pub locked: bool,
    pub act: Callback<Action>,
    pub on_edit: Callback<Edit>,
}

#[component]
pub(super) fn Setup(
    SetupProps { moment, scenario, example, about, locked, act, on_edit }: &SetupProps,
) -> Html {
    let (topics, defaults) = (&moment.now.topics, scenario.0.defaults());
    let topic_rows = topics.iter().take(MAX_TOPIC_ROWS).map(|(name, &partitions)| {
        let topic = name.clone();
        topic_row(
            name,
            partitions,
            topics.len() > 1,
            &on_edit.reform(move |count| Edit::SetPartitions(topic.clone(), count)),
        )
    });
    let open = send_if(act, |title: String| {
        examples::titles().position(|it| it == title).map(Action::Open)
    });
    let shows_rollout = use_state(|| false);
    let is_open = *shows_rollout;
    let form = RolloutProps { moment: moment.clone(), on_edit: on_edit.clone() };
    html! {
        <aside class="setup" aria-label="Set-up" onpointerenter={|_| fetch_editing()} onfocusin={|_| fetch_editing()}>
            if *locked {
                <p class="problem">{"The scenario text has an error, so the controls are off. "}
                    <button class="link" onclick={send(act, Action::RevertText)}>{"Revert the text"}</button></p>
            }
            <fieldset disabled={*locked}>
                <Select label="Scenario" value={example.unwrap_or("Your own").to_owned()} on_change={open}
                    options={Vec::new()} groups={examples::GROUPS} />
                if !about.is_empty() { <p class="about muted">{with_code(about)}</p> }
                <div class="section-head">
                    <h2 class="eyebrow">{"Topics"}</h2>
                    {add_button("quiet", "Add topic", send(on_edit, Edit::AddTopic))}
                </div>
                <ul>{for topic_rows}</ul>
                if topics.len() > MAX_TOPIC_ROWS {
                    <p class="muted">{format!("{} more are in the scenario text.", topics.len() - MAX_TOPIC_ROWS)}</p>
                }
                <div class="section-head">
                    <h2 class="eyebrow">{"Consumers"}</h2>
                    <button class="primary small" aria-keyshortcuts="a" onclick={send(on_edit, Edit::AddConsumer)}>
                        {Icon::Plus}{"Add consumer"}
                    </button>
                </div>
                <Consumers moment={moment.clone()} {on_edit} />
                <button class="disclosure" aria-expanded={flag(is_open)} onclick={move |_| shows_rollout.set(!is_open)}>
                    {Icon::Chevron}{"Restart, scale or crash"}
                </button>
                <div class="rollout" role="group" aria-label="Rollout" hidden={!is_open}>
                    <Lazy part={Part::Editing} visible={is_open} view={move |()| editing::rollout_form(form.clone())} />
                </div>
                <div class="section-head"><h2 class="eyebrow">{"Group"}</h2><code class="name">{scenario.0.group()}</code></div>
                <div class="settings">
                    {settings::library(None, defaults.client(), &|key| defaults.get(key), on_edit)}
                    {settings::typed(&scenario.0, "session.timeout.ms", on_edit)}
                    {settings::typed(&scenario.0, "max.poll.interval.ms", on_edit)}
                    <Select label="coordinator" value={moment.now.coordinator.map(broker_name).unwrap_or_default()}
                        options={BROKERS.map(broker_name).to_vec()}
                        on_change={on_edit.reform(|name: String| Edit::MoveCoordinator(name.replace("broker ", "")))} />
                </div>
                <div class="section-head"><h2 class="eyebrow">{"Records"}</h2></div>
                {settings::records(&scenario.0, on_edit)}
                <div class="section-head"><h2 class="eyebrow">{"Costs"}</h2></div>
                {settings::costs(&scenario.0, on_edit)}
            </fieldset>
        </aside>
    }
}

/// A head start for the click that is likely to follow. That click reports a failure, if any.
fn fetch_editing() {
    Part::Editing.load(Callback::noop());
}

fn broker_name(id: i32) -> String {
    format!("broker {id}")
}
