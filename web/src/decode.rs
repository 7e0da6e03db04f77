//! The Decode tab: pasted bytes in the same inspector as the playground's.

use std::rc::Rc;

use groupscope_import::{Paste, PastedFrame, Reading, read_paste};
use groupscope_wire::ApiKey;
use groupscope_wire::inspect::{Name, Value};
use yew::prelude::*;

use crate::controls::{Select, flag, send, with_code};
use crate::dom;
use crate::inspector::{Frame, Inspector};

const EXAMPLE: &str = include_str!("../../static/examples/first-join.tcpdump.txt");
const FRAMES_PER_PAGE: usize = 100;
const AUTOMATIC: &str = "whatever fits";

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(crate) fn tab(visible: bool) -> Html {
        html! { <Decode {visible} /> }
    }
}

#[derive(Properties, PartialEq)]
pub(crate) struct DecodeProps {
    pub visible: bool,
}

#[component]
pub(crate) fn Decode(props: &DecodeProps) -> Html {
    let text = use_state(AttrValue::default);
    let reading = use_state(|| None::<Reading>);
    let chosen = use_state(|| 0);
    let listed = use_state(|| FRAMES_PER_PAGE);
    let paste = use_memo(((*text).clone(), *reading), |(text, reading)| {
        (!text.trim().is_empty()).then(|| read_paste(text, *reading))
    });

    let set_text = {
        let (text, chosen) = (text.setter(), chosen.setter());
        Callback::from(move |new: String| {
            chosen.set(0);
            text.set(new.into());
        })
    };
    let choose = use_callback(chosen.setter(), |index, chosen| chosen.set(index));
    let set_reading = use_callback(reading.setter(), |name: String, reading| {
        reading.set(readings().find(|reading| reading.to_string() == name));
    });
    let list_more = {
        let listed = listed.clone();
        Callback::from(move |_| listed.set(*listed + FRAMES_PER_PAGE))
    };
    let found = Option::as_ref(&paste).and_then(|paste| paste.as_ref().ok());
    let index = found.map_or(0, |paste| (*chosen).min(paste.frames.len().saturating_sub(1)));
    let options = std::iter::once(AUTOMATIC.to_owned()).chain(readings().map(|it| it.to_string()));
    html! {
        <div class="decode" hidden={!props.visible}>
            <section class="paste" aria-label="Paste">
                <h2 class="eyebrow">{"Bytes"}</h2>
                <textarea aria-label="Bytes to decode" spellcheck="false"
                    wrap={if found.is_some_and(|paste| paste.form != "hex") { "off" } else { "soft" }} value={(*text).clone()}
                    placeholder="Paste hex, or the output of tcpdump -X"
                    oninput={set_text.reform(|event: InputEvent| dom::value_of(&event))} />
                <Select label="Read as" options={options.collect::<Vec<_>>()} on_change={set_reading}
                    value={reading.map_or(AUTOMATIC.to_owned(), |reading| reading.to_string())} />
                if let Some(Err(error)) = &*paste {
                    <p class="problem" role="alert">{with_code(&error.to_string())}</p>
                }
                if let Some(paste) = found {
                    {frame_list(paste, index, *listed, &choose, list_more)}
                }
            </section>
            <section class="decoded" aria-label="Decoded frame">
                if let Some(frame) = found.and_then(|paste| paste.frames.get(index)) {
                    <FrameDetails frame={Rc::new(frame.clone())} />
                } else {
                    <div class="blank">
                        <h2>{"What do these bytes say?"}</h2>
                        <p>{"Paste a request, a reply, a subscription or an assignment, and see which \
                             field each byte belongs to. Nothing leaves your browser."}</p>
                        <button class="primary" onclick={send(&set_text, EXAMPLE.to_owned())}>{"Try a real capture"}</button>
                    </div>
                }
            </section>
        </div>
    }
}

fn frame_list(
    paste: &Paste,
    chosen: usize,
    listed: usize,
    choose: &Callback<usize>,
    list_more: Callback<MouseEvent>,
) -> Html {
    let rows = paste.frames.iter().take(listed).enumerate().map(|(index, frame)| {
        html! {
            <button data-walk="" aria-pressed={flag(index == chosen)} onclick={send(choose, index)}
                tabindex={if index == chosen { "0" } else { "-1" }}>
                <span class="muted number">{index + 1}</span>
                <span class="name">{frame.title()}</span>
                {gist(frame)}
            </button>
        }
    });
    let found = groupscope_trace::words::count(paste.frames.len(), "frame");
    html! {
        <>
            <h2 class="eyebrow">{format!("{found} in ")}<code>{paste.form}</code></h2>
            {for paste.notes.iter().map(|note| html! { <p class="muted">{note}</p> })}
            <div class="frames" role="group" aria-label="Frames" onkeydown={dom::walk_with_arrows}>
                {for rows}
            </div>
            if paste.frames.len() > listed {
                <button onclick={list_more}>{"Show more frames"}</button>
            }
        </>
    }
}

/// What tells the frame from its neighbours in the list.
fn gist(frame: &PastedFrame) -> Html {
    const MAX_INSPECTED_BYTES: usize = 16 * 1024;
    let size = html! { <span class="muted">{format!("{} bytes", frame.bytes.len())}</span> };
    if frame.bytes.len() > MAX_INSPECTED_BYTES {
        return size;
    }
    let inspection = frame.inspect();
    let top = |name| {
        inspection
            .fields
            .iter()
            .find(|it| it.depth == 0 && it.name == Name::Field(name))
            .map(|it| &it.value)
    };
    let (tone, text) = match (top("error_code"), top("leader")) {
        _ if inspection.api.is_some_and(|api| api.versions().is_none()) => return size,
        _ if !inspection.problems.is_empty() => ("bad", "damaged".to_owned()),
        (Some(Value::Error(code)), _) if code.is_error() => ("busy", format!("error {}", code.0)),
        (_, Some(leader)) if Some(leader) == top("member_id") => ("good", "leader".to_owned()),
        (_, Some(_)) => ("plain", "follower".to_owned()),
        _ => return size,
    };
    html! { <><span class={classes!("note", tone)}>{text}</span>{size}</> }
}

#[derive(Properties, PartialEq)]
struct FrameDetailsProps {
    frame: Rc<PastedFrame>,
}

#[component]
fn FrameDetails(FrameDetailsProps { frame }: &FrameDetailsProps) -> Html {
    let inspected = Frame::new(frame.bytes.as_slice().into(), frame.inspect());
    html! {
        <>
            <header class="story">
                if let Some((from, to)) = &frame.endpoints {
                    <p class="route">{format!("{from} → {to}")}</p>
                }
                <h2>{frame.title()}</h2>
                <p>{frame.note()}</p>
            </header>
            <Inspector frame={inspected} />
        </>
    }
}

fn readings() -> impl Iterator<Item = Reading> {
    let replies = ApiKey::SUPPORTED.iter().flat_map(|&api| {
        api.versions().into_iter().flatten().map(move |version| Reading::Response { api, version })
    });
    [Reading::Request, Reading::Subscription, Reading::Assignment].into_iter().chain(replies)
}
