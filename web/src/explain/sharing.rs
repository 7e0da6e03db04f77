//! What the tab can explain without: replacing names, rehearsing and saving.

use groupscope_explain::Incident;
use yew::prelude::*;

use super::Action;
use super::account::Account;
use super::answer::AnswerProps;
use crate::controls::{send, with_code};
use crate::icons::Icon;
use crate::saving;
use crate::shared::Shared;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    Trace,
    Pcapng,
    Scenario,
}

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn anonymise(incident: &Incident) -> Incident { groupscope_explain::anonymise(incident) }
    pub(super) fn save(account: &Account, format: Format) -> Result<(), String> { write(account, format) }
    pub(super) fn rehearsal(account: Shared<Account>, act: Callback<Action>) -> Html {
        html! { <Rehearsal {account} {act} /> }
    }
}

fn write(account: &Account, format: Format) -> Result<(), String> {
    let Some((group, _)) = &account.group else { return Ok(()) };
    let (incident, name) = (&account.incident, account.group_name());
    match format {
        Format::Json => {
            let json = serde_json::to_string_pretty(&incident.report(*group));
            let json = json.map_err(saving::refusal)?;
            saving::save(name, "explained.json", json.as_bytes())
        }
        Format::Trace => {
            let text = incident.only(*group).trace_file().map_err(saving::refusal)?;
            saving::save(name, "trace.json", text.as_bytes())
        }
        Format::Pcapng => {
            saving::pcapng(name, &incident.only(*group).trace, incident.began_unix_ms)
        }
        Format::Scenario => {
            let rehearsal = groupscope_explain::rehearse(incident, *group);
            saving::save(name, "toml", rehearsal.map_err(saving::refusal)?.scenario.as_bytes())
        }
    }
}

#[component]
fn Rehearsal(AnswerProps { account, act }: &AnswerProps) -> Html {
    let Some((group, _)) = account.group else { return Html::default() };
    let rehearsal = match groupscope_explain::rehearse(&account.incident, group) {
        Ok(rehearsal) => rehearsal,
        Err(error) => {
            let sentence = format!("This cannot be rehearsed: {error}.");
            return html! { <div class="answer"><p class="problem" role="alert">{with_code(&sentence)}</p></div> };
        }
    };
    let scenario = AttrValue::from(rehearsal.scenario);
    html! {
        <div class="answer rehearsal">
            <header>
                <div>
                    <h2>{format!("Rehearse {}", account.group_name())}</h2>
                    <p class="muted">{"Play the same story in the simulator, then try other settings, or every strategy in Compare. \
                        It takes the place of the Playground's scenario, which Undo there brings back."}</p>
                </div>
                <p class="actions">
                    <button onclick={send(act, Action::Save(Format::Scenario))}>{Icon::Download}{"Save scenario"}</button>
                    <button class="primary" onclick={send(act, Action::Rehearse(scenario.clone()))}>
                        {Icon::Play}{"Open in the Playground"}</button>
                </p>
            </header>
            <section aria-label="Assumptions">
                <div class="section-head"><h2 class="eyebrow">{"What had to be assumed"}</h2></div>
                if rehearsal.assumptions.is_empty() { <p class="muted">{"Nothing."}</p> }
                <ul class="bullets">{for rehearsal.assumptions.iter().map(|it| html! { <li>{with_code(it)}</li> })}</ul>
            </section>
            <section aria-label="The scenario">
                <div class="section-head"><h2 class="eyebrow">{"The scenario"}</h2></div>
                <pre class="card">{scenario}</pre>
            </section>
        </div>
    }
}
