//! The controls that edit the scenario: its topics, consumers and group.

use groupscope_assign::Assignor;
use groupscope_member::Client;
use groupscope_sim::BROKERS;
use yew::prelude::*;

use super::consumers::Consumers;
use super::edit::Edit;
use super::examples;
use super::state::Action;
use crate::app::SharedScenario;
use crate::controls::{Select, add_button, number_input, send, send_if, topic_row};
use crate::parts::Part;
use crate::views::Moment;

const MAX_TOPIC_ROWS: usize = 20;
const STRATEGY: &str = "partition.assignment.strategy";

#[derive(Properties, PartialEq)]
pub(super) struct SetupProps {
    pub moment: Moment,
    pub scenario: SharedScenario,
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
    let timeout = |key: &'static str| {
        number_input(
            key,
            defaults.get(key).unwrap_or_default(),
            on_edit.reform(move |value| Edit::Set(None, key, value)),
        )
    };
    let open = send_if(act, |title: String| {
        Some(Action::Open(examples::ALL.iter().find(|it| it.title == title)?.text))
    });
    html! {
        <aside class="setup" aria-label="Set-up" onpointerenter={|_| fetch_editing()} onfocusin={|_| fetch_editing()}>
            if *locked {
                <p class="problem">{"The scenario text has an error, so the controls are off. "}
                    <button class="link" onclick={send(act, Action::RevertText)}>{"Revert the text"}</button></p>
            }
            <fieldset disabled={*locked}>
                <Select label="Scenario" value={example.unwrap_or("Your own").to_owned()} on_change={open}
                    options={examples::ALL.iter().map(|example| example.title.to_owned()).collect::<Vec<_>>()} />
                if !about.is_empty() { <p class="about muted">{about}</p> }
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
                    {add_button("primary small", "Add consumer", send(on_edit, Edit::AddConsumer))}
                </div>
                <Consumers moment={moment.clone()} {on_edit} />
                <div class="section-head"><h2 class="eyebrow">{"Group"}</h2><code class="name">{scenario.0.group()}</code></div>
                <div class="settings">
                    {library_settings(None, defaults.client().name(), defaults.get(STRATEGY), on_edit)}
                    {timeout("session.timeout.ms")}
                    {timeout("max.poll.interval.ms")}
                    <Select label="coordinator" value={moment.now.coordinator.map(broker_name).unwrap_or_default()}
                        options={BROKERS.map(broker_name).to_vec()}
                        on_change={on_edit.reform(|name: String| Edit::MoveCoordinator(name.replace("broker ", "")))} />
                </div>
            </fieldset>
        </aside>
    }
}

/// A head start for the click that is likely to follow. That click reports a failure, if any.
fn fetch_editing() {
    Part::Editing.load(Callback::noop());
}

/// The client and the assignor, of one consumer or of all.
pub(super) fn library_settings(
    name: Option<&str>,
    client: &str,
    strategy: Option<String>,
    on_edit: &Callback<Edit>,
) -> Html {
    let set = |key| {
        let name = name.map(str::to_owned);
        on_edit.reform(move |value| Edit::Set(name.clone(), key, value))
    };
    html! {
        <>
            <Select label="client" value={client.to_owned()} on_change={set("client")}
                options={Client::ALL.iter().map(|client| client.name().to_owned()).collect::<Vec<_>>()} />
            <Select label="assignor" value={strategy.unwrap_or_default()} on_change={set(STRATEGY)}
                options={Assignor::ALL.iter().map(|assignor| assignor.name().to_owned()).collect::<Vec<_>>()} />
        </>
    }
}

fn broker_name(id: i32) -> String {
    format!("broker {id}")
}
