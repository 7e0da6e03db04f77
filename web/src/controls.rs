//! Small pieces that every tab uses.

use groupscope_events::Partitions;
use groupscope_trace::words;
#[cfg(feature = "site")]
pub(crate) use groupscope_trace::words::figure;
use yew::prelude::*;

use crate::dom;
use crate::icons::Icon;

const COLOURS: [&str; 8] = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];

/// More partitions of one topic than this are written as ranges.
const MAX_CHIPS: usize = 24;
const MAX_CHIP_TOPICS: usize = 8;
/// A slip of the finger should not set off a run that takes minutes. The text takes more.
const MAX_TYPED_PARTITIONS: i32 = 9999;

/// The class that gives the consumer at `index` its colour, in every panel.
pub(crate) fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

/// The first of `a`, `b`, … `z`, `c27`, … that is not taken.
pub(crate) fn free_name(is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = ('a'..='z').map(String::from).chain((27..).map(|n| format!("c{n}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub(crate) fn free_topic(is_taken: impl Fn(&str) -> bool) -> String {
    let familiar = ["orders", "payments", "shipments", "refunds", "audit"].map(String::from);
    let mut names = familiar.into_iter().chain((6..).map(|n| format!("topic-{n}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub(crate) fn flag(is_on: bool) -> &'static str {
    if is_on { "true" } else { "false" }
}

/// A message whose `quoted` parts are set as code.
pub(crate) fn with_code(message: &str) -> Html {
    let parts = message.split('`').enumerate();
    parts
        .map(|(nth, part)| {
            if nth % 2 == 1 {
                html! { <code>{part}</code> }
            } else {
                part.into()
            }
        })
        .collect()
}

/// A name that loses its start when it does not fit, since pods and topics differ at the end.
pub(crate) fn tail(class: &'static str, name: &str) -> Html {
    html! { <span class={classes!("tail", class)} title={name.to_owned()}><bdi>{name}</bdi></span> }
}

/// A click handler that sends one message.
pub(crate) fn send<M: Clone + 'static>(to: &Callback<M>, message: M) -> Callback<MouseEvent> {
    to.reform(move |_| message.clone())
}

/// A handler that sends a message only for the events that `read` makes one of.
pub(crate) fn send_if<E: 'static, M: 'static>(
    to: &Callback<M>,
    read: impl Fn(E) -> Option<M> + 'static,
) -> Callback<E> {
    let to = to.clone();
    Callback::from(move |event| read(event).into_iter().for_each(|message| to.emit(message)))
}

pub(crate) fn icon_button(
    icon: Icon,
    label: String,
    onclick: Option<Callback<MouseEvent>>,
) -> Html {
    html! {
        <button class="icon-button" title={label.clone()} aria-label={label}
            disabled={onclick.is_none()} {onclick}>{icon}</button>
    }
}

pub(crate) fn add_button(
    class: &'static str,
    label: &'static str,
    onclick: Callback<MouseEvent>,
) -> Html {
    html! { <button {class} {onclick}>{Icon::Plus}{label}</button> }
}

/// A topic with its partition count between a minus and a plus. A change to 0 removes it.
pub(crate) fn topic_row(
    name: &str,
    partitions: i32,
    removable: bool,
    on_count: &Callback<i32>,
) -> Html {
    let typed = send_if(on_count, move |event: Event| {
        let input = event.target_unchecked_into::<web_sys::HtmlInputElement>();
        // The browser says what is wrong with it. Otherwise it is put back until the change is taken.
        let count = input.report_validity().then(|| input.value_as_number() as i32)?;
        input.set_value(&partitions.to_string());
        Some(count)
    });
    html! {
        <li class="topic">
            {tail("name", name)}
            {icon_button(Icon::Minus, format!("Fewer partitions in {name}"),
                (partitions > 1).then(|| send(on_count, partitions - 1)))}
            <input class="number" type="number" required=true min="1" max={partitions.max(MAX_TYPED_PARTITIONS).to_string()}
                aria-label={format!("Partitions in {name}")} value={partitions.to_string()} onchange={typed} />
            {icon_button(Icon::Plus, format!("More partitions in {name}"), Some(send(on_count, partitions + 1)))}
            if removable {
                {icon_button(Icon::Close, format!("Remove {name}"), Some(send(on_count, 0)))}
            }
        </li>
    }
}

/// A checkbox for each topic. A change sends the whole new subscription.
pub(crate) fn topic_checkboxes(
    all: &[String],
    chosen: &[String],
    on_change: &Callback<Vec<String>>,
) -> Html {
    let boxes = all.iter().map(|topic| {
        let is_on = chosen.contains(topic);
        let toggled = all.iter().filter(|other| chosen.contains(other) != (*other == topic));
        let toggled: Vec<String> = toggled.cloned().collect();
        checkbox(topic, is_on, on_change.reform(move |_| toggled.clone()))
    });
    html! { <div class="checks">{for boxes}</div> }
}

pub(crate) fn checkbox(label: &str, checked: bool, onchange: Callback<Event>) -> Html {
    // A refused change renders nothing new, so the tick is put back before it is sent.
    let onchange = onchange.reform(move |event: Event| {
        event.target_unchecked_into::<web_sys::HtmlInputElement>().set_checked(checked);
        event
    });
    html! { <label class="check"><input type="checkbox" {checked} {onchange} />{label}</label> }
}

/// A setting that is typed. It shows `value` again unless the change is taken.
pub(crate) fn typed_setting(label: &str, value: String, on_change: Callback<String>) -> Html {
    let inputmode = if label.ends_with(".ms") { "numeric" } else { "text" };
    let shown = value.clone();
    let onchange = on_change.reform(move |event: Event| {
        let typed = dom::value_of(&event).trim().to_owned();
        event.target_unchecked_into::<web_sys::HtmlInputElement>().set_value(&shown);
        typed
    });
    html! {
        <label class="setting">
            <span>{label}</span>
            <input type="text" {inputmode} autocapitalize="off" spellcheck="false" {value} {onchange} />
        </label>
    }
}

#[derive(Properties, PartialEq)]
pub(crate) struct SelectProps {
    pub label: AttrValue,
    /// Shown as it is if it is not among the options.
    pub value: String,
    pub options: Vec<String>,
    pub on_change: Callback<String>,
    /// More options, under headings.
    #[prop_or_default]
    pub groups: &'static [(&'static str, &'static [&'static str])],
}

#[component]
pub(crate) fn Select(
    SelectProps { label, value, options, on_change, groups }: &SelectProps,
) -> Html {
    let node = use_node_ref();
    let (select, wanted) = (node.clone(), value.clone());
    let show_value =
        move || select.cast::<web_sys::HtmlSelectElement>().map(|it| it.set_value(&wanted));
    let onchange = {
        let show_value = show_value.clone();
        // A refused change renders nothing new, so the choice is put back before it is sent.
        on_change.reform(move |event: Event| (dom::value_of(&event), show_value()).0)
    };
    use_effect(move || _ = show_value());
    let is_grouped = groups.iter().any(|(_, options)| options.contains(&value.as_str()));
    let other = Some(value).filter(|value| !options.contains(value) && !is_grouped);
    let option = |text: &str| html! { <option value={text.to_owned()}>{text}</option> };
    html! {
        <label class="setting">
            <span>{label}</span>
            <select ref={node} {onchange}>
                {for other.into_iter().chain(options).map(|text| option(text))}
                {for groups.iter().map(|&(label, options)| html! {
                    <optgroup {label}>{for options.iter().map(|text| option(text))}</optgroup>
                })}
            </select>
        </label>
    }
}

pub(crate) fn select(
    label: &'static str,
    value: &str,
    options: &[&str],
    on_change: Callback<String>,
) -> Html {
    let options: Vec<String> = options.iter().map(|&option| option.to_owned()).collect();
    html! { <Select {label} value={value.to_owned()} {options} {on_change} /> }
}

/// Partitions as numbered chips. `mark` can single one out, and gives the reason.
pub(crate) fn chips(
    partitions: &Partitions,
    name_topics: bool,
    mark: &dyn Fn(&str, i32) -> Option<String>,
) -> Html {
    let rows = partitions.iter().take(MAX_CHIP_TOPICS).map(|(topic, numbers)| {
        let chip = |&number: &i32| match mark(topic, number) {
            None => html! { <span class="chip">{number}</span> },
            Some(why) => html! { <span class="chip marked" title={why}>{number}</span> },
        };
        html! {
            <div class="chips">
                if name_topics { {tail("topic-name", topic)} }
                if numbers.len() <= MAX_CHIPS {
                    {for numbers.iter().map(chip)}
                } else {
                    <span class="chip" title={words::ranges(numbers)}>{words::count(numbers.len(), "partition")}</span>
                }
            </div>
        }
    });
    html! {
        <>
            {for rows}
            if partitions.len() > MAX_CHIP_TOPICS {
                <p class="muted">{format!("and {}", words::count(partitions.len() - MAX_CHIP_TOPICS, "more topic"))}</p>
            }
        </>
    }
}
