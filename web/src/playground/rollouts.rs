//! The form that starts a rolling restart, a change of scale or a crash loop.

use groupscope_assign::ServerAssignor;
use groupscope_member::Client;
use groupscope_sim::Verb;
use groupscope_sorted::SortedMap;
use groupscope_trace::Consumer;
use yew::prelude::*;

use super::edit::Edit;
use super::settings::{PROTOCOL, REMOTE_ASSIGNOR, STRATEGY};
use crate::controls::{select, send, typed_setting};
use crate::views::Moment;

const KINDS: [(&str, Verb); 3] =
    [("rolling restart", Verb::Restart), ("scale", Verb::Scale), ("crash loop", Verb::CrashLoop)];
const UNCHANGED: &str = "unchanged";
const KEEP: &str = "keep as second";
const SURGE: &str = "start, then stop";
const KILL: &str = "kill, then start";
const STOP: &str = "stop, then start";

#[derive(Clone, Properties, PartialEq)]
pub(super) struct RolloutProps {
    pub moment: Moment,
    pub on_edit: Callback<Edit>,
}

/// What has been filled in, by label.
type Answers = SortedMap<String, String>;

struct Form {
    answers: UseStateHandle<Answers>,
    rows: Vec<Html>,
}

impl Form {
    /// Adds a row and returns its answer. Without options, the answer is typed.
    fn ask(&mut self, label: &'static str, default: &str, options: &[&str]) -> String {
        let given = self.answers.get(label).map(String::as_str);
        let answer =
            given.filter(|it| options.is_empty() || options.contains(it)).unwrap_or(default);
        let answers = self.answers.clone();
        let on_change = Callback::from(move |answer| {
            let mut changed = (*answers).clone();
            changed.insert(label.to_owned(), answer);
            answers.set(changed);
        });
        self.rows.push(match options {
            [] => typed_setting(label, answer.to_owned(), on_change),
            _ => select(label, answer, options, on_change),
        });
        answer.to_owned()
    }
}

#[component]
pub(super) fn RolloutForm(RolloutProps { moment, on_edit }: &RolloutProps) -> Html {
    let mut form = Form { answers: use_state(Answers::new), rows: Vec::new() };
    let running = moment.now.consumers.iter().filter(|(_, it)| it.takes_orders());
    let first = running.clone().next().map(|(_, consumer)| consumer);
    let names: Vec<String> = running.map(|(client, _)| moment.name(*client)).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let kind = form.ask("kind", KINDS[0].0, &KINDS.map(|(name, _)| name));
    let verb = KINDS.iter().find(|(name, _)| *name == kind).map_or(Verb::Restart, |it| it.1);
    let (subject, keys) = match verb {
        Verb::Restart => ("*".to_owned(), restart(&mut form, first)),
        Verb::Scale => {
            let fleet = names.iter().find_map(|name| fleet_of(name)).unwrap_or("w");
            let size = names.iter().filter(|name| fleet_of(name) == Some(fleet)).count();
            let fleet = form.ask("fleet", fleet, &[]);
            (fleet, vec![("to", form.ask("to", &(size + 4).to_string(), &[]))])
        }
        _ => (
            form.ask("consumer", names.last().unwrap_or(&""), &names),
            vec![
                ("times", form.ask("times", "3", &[])),
                ("up", form.ask("up for", "10s", &[])),
                ("down", form.ask("down for", "5s", &[])),
            ],
        ),
    };
    let is_possible = verb == Verb::Scale || !names.is_empty();
    html! {
        <>
            <div class="settings">{for form.rows}</div>
            <button class="primary small wide" disabled={!is_possible} onclick={send(on_edit, Edit::Rollout(verb, subject, keys))}>
                {"Start at the cursor"}
            </button>
        </>
    }
}

fn restart(form: &mut Form, running: Option<&Consumer>) -> Vec<(&'static str, String)> {
    let mut keys = vec![("batch", form.ask("at a time", "1", &[]))];
    let order = form.ask("order", STOP, &[STOP, KILL, SURGE]);
    keys.extend((order == KILL).then(|| ("how", "kill".to_owned())));
    keys.push(match order == SURGE {
        true => ("surge", "true".to_owned()),
        false => ("down", form.ask("down for", "5s", &[])),
    });
    keys.push(("wait_for", form.ask("wait for", "stable", &["stable", "assigned", "nothing"])));
    let protocol = form.ask("new protocol", UNCHANGED, &[UNCHANGED, "classic", "consumer"]);
    let is_kip_848 = match protocol.as_str() {
        UNCHANGED => running.is_some_and(Consumer::speaks_kip848),
        chosen => chosen == "consumer",
    };
    keys.extend((protocol != UNCHANGED).then_some((PROTOCOL, protocol)));
    keys.extend(new_assignor(form, running, is_kip_848));
    keys
}

fn new_assignor(
    form: &mut Form,
    running: Option<&Consumer>,
    is_kip_848: bool,
) -> Option<(&'static str, String)> {
    let client = running.and_then(|it| Client::from_name(&it.library)).unwrap_or(Client::Java);
    let mut options = vec![UNCHANGED];
    match is_kip_848 {
        true => options.extend(ServerAssignor::ALL.iter().map(|it| it.name())),
        false => options.extend(client.assignors().iter().map(|it| it.name())),
    }
    let chosen =
        Some(form.ask("new assignor", UNCHANGED, &options)).filter(|it| it != UNCHANGED)?;
    if is_kip_848 {
        return Some((REMOTE_ASSIGNOR, chosen));
    }
    // Members that share no assignor with the group are refused, so a change takes two restarts.
    let old = running.and_then(|it| it.settings.get(STRATEGY)).map_or("", String::as_str);
    let kept: Vec<&str> = old.split(',').filter(|it| !it.is_empty() && *it != chosen).collect();
    let keeps = !kept.is_empty() && form.ask("old assignor", KEEP, &[KEEP, "drop"]) == KEEP;
    Some((STRATEGY, if keeps { format!("{chosen},{}", kept.join(",")) } else { chosen }))
}

/// `w` for `w-12`, and for `w-12.2`, which took its place in a surge.
fn fleet_of(name: &str) -> Option<&str> {
    let (fleet, number) = name.rsplit_once('-')?;
    number.split('.').next()?.parse::<u32>().is_ok().then_some(fleet)
}
