//! The box, and what each input was taken for.

use groupscope_explain::{Kind, Options};
use groupscope_import::{Form, Reading};
use groupscope_wire::ApiKey;
use yew::prelude::*;

use super::Action;
use super::inputs::{Entry, Inputs, Origin};
use crate::controls::{Select, flag, icon_button, send, with_code};
use crate::dom;
use crate::icons::Icon;

const AUTOMATIC: &str = "whatever fits";

/// With `is_anonymous`, it shows nothing that could hold a name.
pub(super) fn view(inputs: &Inputs, is_anonymous: bool, act: &Callback<Action>) -> Html {
    let is_hidden = is_anonymous && !inputs.text.is_empty();
    let placeholder = match is_hidden {
        true => "Hidden while names are replaced",
        false => "Paste a log, a --describe table or bytes, or drop files here",
    };
    let is_one_run = !inputs.text.trim().contains('\n');
    let cards = inputs.entries.iter().enumerate();
    html! {
        <section class="inputs" aria-label="Inputs">
            <div class="box">
                <textarea aria-label="Text to explain" spellcheck="false" autocapitalize="off" autocomplete="off"
                    wrap={if is_one_run || is_hidden { "soft" } else { "off" }} {placeholder} readonly={is_hidden}
                    value={if is_hidden { AttrValue::default() } else { inputs.text.clone() }}
                    oninput={act.reform(|event: InputEvent| Action::Type(dom::value_of(&event)))} />
                <div class="box-actions">
                    <button class="small" onclick={send(act, Action::PickFiles)}>{Icon::File}{"Choose files"}</button>
                    if inputs.boxed().is_some() {
                        <button class="quiet" title="Keep this text, and empty the box for the next" onclick={send(act, Action::KeepText)}>
                            {Icon::Plus}{"Another paste"}
                        </button>
                    }
                </div>
            </div>
            <p class="private">{Icon::Lock}{"Nothing leaves your browser."}</p>
            <ul class="entries">{for cards.map(|(nth, entry)| card(entry, is_anonymous.then_some(nth + 1), act))}</ul>
        </section>
    }
}

/// With a `number`, that stands for its name.
fn card(entry: &Entry, number: Option<usize>, act: &Callback<Action>) -> Html {
    let name = number.map_or_else(|| entry.name.clone(), |number| format!("Input {number}"));
    let progress = entry.reading.as_ref().filter(|_| matches!(entry.origin, Origin::File(_)));
    let remove = send(act, Action::Remove(entry.id));
    let verdict = match (progress, &entry.outcome) {
        (Some((_, percent)), _) => html! {
            <p class="progress">
                <progress aria-label={format!("Reading {name}")} max="100" value={percent.to_string()} />
                <span class="number">{format!("{percent}%")}</span>
            </p>
        },
        (None, None) => html! { <p class="muted">{"Reading…"}</p> },
        (None, Some(Ok(input))) => html! {
            <p class="muted taken-for">
                {with_code(&input.describe())}
                if entry.choice != Options::default() { {", as you chose"} }
            </p>
        },
        (None, Some(Err(_))) if number.is_some() => {
            html! { <p class="problem" role="alert">{"It could not be read. Show the real names to see why."}</p> }
        }
        (None, Some(Err(problem))) => {
            html! { <p class="problem" role="alert">{with_code(problem)}</p> }
        }
    };
    html! {
        <li class="entry card" key={entry.id}>
            <header>
                <b class="name" title={name.clone()}>{name.clone()}</b>
                if progress.is_some() {
                    <button class="quiet" aria-label={format!("Cancel {name}")} onclick={remove}>{"Cancel"}</button>
                }
                <button class="icon-button" title="Read it as something else" aria-label={format!("Read {name} as something else")}
                    aria-expanded={flag(entry.shows_choice)} onclick={send(act, Action::ToggleChoice(entry.id))}>{Icon::More}</button>
                if progress.is_none() {
                    {icon_button(Icon::Close, format!("Remove {name}"), Some(send(act, Action::Remove(entry.id))))}
                }
            </header>
            <div role="status">{verdict}</div>
            if entry.shows_choice { {choices(entry, act)} }
        </li>
    }
}

fn choices(entry: &Entry, act: &Callback<Action>) -> Html {
    let (id, choice) = (entry.id, entry.choice);
    let choose = act.reform(move |choice| Action::Choose(id, choice));
    let with = |change: &dyn Fn(&mut Options)| {
        let mut changed = choice;
        change(&mut changed);
        changed
    };
    // A form or a reading would make it bytes again.
    let of_kind = |kind| {
        let mut options = if kind == Kind::Bytes { choice } else { Options::default() };
        options.kind = Some(kind);
        options
    };
    let kinds = Kind::ALL.iter().map(|&kind| (kind.description().to_owned(), of_kind(kind)));
    let forms = Form::all().map(|it| (it.name().to_owned(), with(&|all| all.form = Some(it))));
    let readings = readings().map(|it| (it.to_string(), with(&|all| all.reading = Some(it))));
    let kind = choice.kind.or(entry.input().map(|input| input.kind()));
    let is_bytes = kind.is_none_or(|kind| kind == Kind::Bytes)
        || choice.form.is_some()
        || choice.reading.is_some();
    let select = |label: &'static str, automatic: Options, others: Vec<(String, Options)>| {
        let all: Vec<_> = [(AUTOMATIC.to_owned(), automatic)].into_iter().chain(others).collect();
        let options: Vec<String> = all.iter().map(|(name, _)| name.clone()).collect();
        let value = options[all.iter().position(|(_, it)| *it == choice).unwrap_or(0)].clone();
        let on_change = choose.reform(move |name: String| {
            all.iter().find(|(other, _)| *other == name).map_or(automatic, |(_, choice)| *choice)
        });
        html! { <Select {label} {value} {options} {on_change} /> }
    };
    html! {
        <div class="settings">
            {select("Kind", with(&|all| all.kind = None), kinds.collect())}
            if is_bytes {
                {select("Written as", with(&|all| all.form = None), forms.collect())}
                {select("Read as", with(&|all| all.reading = None), readings.collect())}
            }
        </div>
    }
}

/// A kind, a form and a reading, each empty if it is left to the guess.
pub(super) fn names_of(choice: Options) -> [String; 3] {
    let [kind, form] = [choice.kind.map(Kind::name), choice.form.map(|it| it.name())]
        .map(|it| it.map(str::to_owned));
    [kind, form, choice.reading.map(|it| it.to_string())].map(Option::unwrap_or_default)
}

pub(super) fn named(names: &[String]) -> Options {
    let mut choice = Options::default();
    if let [kind, form, reading] = names {
        (choice.kind, choice.form) = (Kind::named(kind), Form::named(form));
        choice.reading = readings().find(|it| it.to_string() == *reading);
    }
    choice
}

fn readings() -> impl Iterator<Item = Reading> {
    let replies = ApiKey::SUPPORTED.iter().flat_map(|&api| {
        api.versions().into_iter().flatten().map(move |version| Reading::Response { api, version })
    });
    let blobs = [Reading::Subscription, Reading::Assignment, Reading::StickyUserData];
    [Reading::Request].into_iter().chain(blobs).chain(replies)
}
