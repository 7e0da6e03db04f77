//! An input's frames, in the same inspector as the playground's.

use groupscope_explain::Input;
use groupscope_import::PastedFrame;
use groupscope_trace::words;
use groupscope_wire::inspect::{Name, Value};
use yew::prelude::*;

use super::pages;
use crate::controls::{flag, send, with_code};
use crate::dom;
use crate::inspector::{Frame, Inspector};
use crate::shared::Shared;

const FRAMES_PER_PAGE: usize = 100;

#[derive(Properties, PartialEq)]
pub(super) struct FramesProps {
    pub input: Shared<Input>,
    /// A position among its frames.
    pub frame: usize,
}

/// The list, which opens on `frame`, beside the frame that is chosen in it.
#[component]
pub(super) fn Frames(FramesProps { input, frame }: &FramesProps) -> Html {
    let (chosen, scroller) = (use_state(|| *frame), use_node_ref());
    let choose = use_callback(chosen.setter(), |index, chosen| chosen.set(index));
    let node = scroller.clone();
    use_effect_with(*chosen, move |_| dom::reveal(&node, "[aria-pressed=true]"));

    let Some(paste) = input.paste() else { return Html::default() };
    let chosen = (*chosen).min(paste.frames.len().saturating_sub(1));
    let Some(frame) = paste.frames.get(chosen) else { return Html::default() };
    let page = pages::around(chosen, paste.frames.len(), FRAMES_PER_PAGE);
    let rows = page.clone().map(|index| {
        html! {
            <button data-walk="" aria-pressed={flag(index == chosen)} onclick={send(&choose, index)}
                tabindex={if index == chosen { "0" } else { "-1" }}>
                <span class="muted number">{index + 1}</span>
                <span class="name">{paste.frames[index].title()}</span>
                {gist(&paste.frames[index])}
            </button>
        }
    });
    let unit = if input.kind() == groupscope_explain::Kind::Capture { "packet" } else { "line" };
    html! {
        <div class="decode">
            <div class="frame-list">
                <h2 class="eyebrow">{format!("{} in ", words::count(paste.frames.len(), "frame"))}<code>{paste.form}</code></h2>
                {for paste.notes.iter().map(|note| html! { <p class="muted">{with_code(note)}</p> })}
                <div class="frames" role="group" aria-label="Frames" ref={scroller} onkeydown={dom::walk_with_arrows}>
                    {for rows}
                </div>
                {pages::pager("frames", &page, paste.frames.len(), &choose)}
            </div>
            <section class="decoded" aria-label="Decoded frame">
                <header class="story" tabindex="0">
                    <p class="route">
                        <span>{format!("{unit} {}", frame.line_or_packet)}</span>
                        if let Some((from, to)) = &frame.endpoints { <span>{format!("{from} → {to}")}</span> }
                    </p>
                    <h2>{frame.title()}</h2>
                    <p>{frame.note()}</p>
                </header>
                <FrameBytes input={input.clone()} frame={chosen} />
            </section>
        </div>
    }
}

#[component]
pub(super) fn FrameBytes(FramesProps { input, frame }: &FramesProps) -> Html {
    let frame = input.paste().and_then(|paste| paste.frames.get(*frame));
    let Some(frame) = frame else { return Html::default() };
    html! {
        <>
            {for frame.diagnoses().iter().map(|it| html! { <p class="warning diagnosis">{with_code(it)}</p> })}
            <Inspector frame={Frame::new(frame.bytes.as_slice().into(), frame.inspect())} />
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
