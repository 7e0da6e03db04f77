//! The controls for consumers' settings. Each shows only where the client and the protocol take it.

use groupscope_assign::ServerAssignor;
use groupscope_events::{Millis, Rate};
use groupscope_member::Client;
use groupscope_sim::Scenario;
use yew::prelude::*;

use super::edit::Edit;
use crate::controls::{select, typed_setting};

pub(super) const PROTOCOL: &str = "group.protocol";
pub(super) const STRATEGY: &str = "partition.assignment.strategy";
pub(super) const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
const BROKERS_CHOICE: &str = "broker's choice";
const MAX_RATE_ROWS: usize = 8;

/// The value in force for a key, if the client takes it.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

fn setter(name: Option<&str>, key: &'static str, on_edit: &Callback<Edit>) -> Callback<String> {
    let name = name.map(str::to_owned);
    on_edit.reform(move |value: String| {
        Edit::Set(name.clone(), key, if value == BROKERS_CHOICE { String::new() } else { value })
    })
}

/// The client, the protocol and the assignor, of one consumer or of all.
pub(super) fn library(
    name: Option<&str>,
    client: Client,
    get: Lookup<'_>,
    on_edit: &Callback<Edit>,
) -> Html {
    let set = |key| setter(name, key, on_edit);
    let clients: Vec<&str> = Client::ALL.iter().map(|client| client.name()).collect();
    let protocol = get(PROTOCOL).unwrap_or_else(|| "classic".to_owned());
    let (label, key, options, note): (_, _, Vec<&str>, _) = if protocol == "consumer" {
        let known = ServerAssignor::ALL.iter().map(|it| it.name());
        let note = "KIP-848: the broker assigns, and sets the session timeout.".to_owned();
        (
            "server assignor",
            REMOTE_ASSIGNOR,
            [BROKERS_CHOICE].into_iter().chain(known).collect(),
            Some(note),
        )
    } else {
        let first = get(STRATEGY).and_then(|list| list.split(',').next()?.parse().ok());
        let known = client.assignors().iter().map(|it| it.name());
        ("assignor", STRATEGY, known.collect(), first.and_then(|it| client.assignor_note(it)))
    };
    html! {
        <>
            {select("client", client.name(), &clients, set("client"))}
            if client.has_kip848() { {select("protocol", &protocol, &["classic", "consumer"], set(PROTOCOL))} }
            {select(label, get(key).as_deref().unwrap_or(BROKERS_CHOICE), &options, set(key))}
            if let Some(note) = note { <p class="aside muted">{note}</p> }
        </>
    }
}

/// A default that is typed, or nothing if the client does not take it.
pub(super) fn typed(scenario: &Scenario, key: &'static str, on_edit: &Callback<Edit>) -> Html {
    let value = scenario.defaults().get(key);
    value.map(|value| typed_setting(key, value, setter(None, key, on_edit))).unwrap_or_default()
}

pub(super) fn records(scenario: &Scenario, on_edit: &Callback<Edit>) -> Html {
    let defaults = scenario.defaults();
    let rates = scenario.topics().iter().take(MAX_RATE_ROWS).map(|(name, topic)| {
        let (rate, owned) =
            (Rate((topic.rate * Rate::ONE_A_SECOND.0 as f64 + 0.5) as u64), name.clone());
        let set = on_edit.reform(move |rate| Edit::SetRate(owned.clone(), rate));
        typed_setting(&format!("rate of {name}"), rate.to_string(), set)
    });
    let process_time = match defaults.process_time_us() {
        us if us % 1000 == 0 => format!("{}ms", us / 1000),
        us => format!("{us}us"),
    };
    let mode = defaults.get("commit").unwrap_or_default();
    html! {
        <div class="settings">
            {for rates}
            <p class="aside muted">{"Records a second, in each partition."}</p>
            {typed_setting("time for a record", process_time, setter(None, "process_time", on_edit))}
            {typed(scenario, "max.poll.records", on_edit)}
            {select("commit", &mode, &["auto", "sync", "async", "before"], setter(None, "commit", on_edit))}
        </div>
    }
}

pub(super) fn costs(scenario: &Scenario, on_edit: &Callback<Edit>) -> Html {
    let revoke_time = typed_time(scenario.defaults().revoke_time_ms());
    html! {
        <div class="settings">
            {typed_setting("time to revoke", revoke_time, setter(None, "revoke_time", on_edit))}
            <p class="aside muted">{"To flush and close, whenever a consumer gives partitions up."}</p>
            {typed_setting("measure from", typed_time(scenario.measure_from_ms()), on_edit.reform(Edit::MeasureFrom))}
            <p class="aside muted">{"Results and Compare leave out what came before."}</p>
        </div>
    }
}

/// As a scenario takes it.
pub(super) fn typed_time(ms: Millis) -> String {
    match ms % 1000 {
        0 => format!("{}s", ms / 1000),
        _ => format!("{ms}ms"),
    }
}
