//! The playground's views around a trace that is given, not simulated. Live and Explain share them.

mod reel;
mod state;
mod transport;

use web_sys::Element;
use yew::prelude::*;

use crate::controls::{flag, send, send_if};
use crate::dom;
use crate::views::{Details, GroupBar, Members, Sequence, Source};

pub(crate) use reel::Reel;
pub(crate) use state::{Move, Viewer};
#[cfg(feature = "live")]
pub(crate) use transport::local_time;
#[cfg(feature = "site")]
pub(crate) use transport::utc_time;
pub(crate) use transport::{Mode, transport};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Panel {
    Step,
    Rebalances,
    Findings,
}

/// Made once, since a new callback would make every view draw again.
pub(crate) struct Controls {
    pub go: Callback<Move>,
    pub jump: Callback<usize>,
    select: Callback<usize>,
    show: Callback<Panel>,
}

impl Controls {
    pub(crate) fn new(go: Callback<Move>, show: Callback<Panel>) -> Self {
        Self { jump: go.reform(Move::Jump), select: go.reform(Move::Select), go, show }
    }

    pub(crate) fn keys(&self) -> Callback<KeyboardEvent> {
        send_if(&self.go, |event: KeyboardEvent| {
            let to = shortcut(&event)?;
            event.prevent_default();
            Some(to)
        })
    }
}

/// The coordinator, the members and the diagram.
pub(crate) fn stage(viewer: &Viewer, controls: &Controls) -> Html {
    let (moment, at_ms) = (&viewer.moment, viewer.cursor.at_ms);
    html! {
        <>
            <GroupBar moment={moment.clone()} {at_ms} />
            <Members moment={moment.clone()} />
            <Sequence moment={moment.clone()} selected={viewer.selected} min_weight={viewer.min_weight}
                on_select={&controls.select} hint={None} keeps_scroll={viewer.is_same_place} />
        </>
    }
}

/// `content` is that of the panel that is `shown`.
pub(crate) fn side(shown: Panel, controls: &Controls, content: Html) -> Html {
    let tab = |panel: Panel, label: &'static str| {
        html! { <button aria-pressed={flag(shown == panel)} onclick={send(&controls.show, panel)}>{label}</button> }
    };
    // The message that someone has begun to read must not give way to the next.
    let onclick = send_if(&controls.go, |event: MouseEvent| {
        event.target_dyn_into::<Element>()?.closest(".inspector").ok()??;
        Some(Move::Hold)
    });
    html! {
        <aside class="side" aria-label="Details" {onclick}>
            <div class="tabs">
                {tab(Panel::Step, "This step")}{tab(Panel::Rebalances, "Rebalances")}{tab(Panel::Findings, "Findings")}
            </div>
            {content}
        </aside>
    }
}

/// The selected step. `evidence` stands in for a frame that it lacks.
pub(crate) fn details(viewer: &Viewer, controls: &Controls, evidence: Option<Html>) -> Html {
    let latest = viewer.reel().latest_step(viewer.cursor.step, viewer.min_weight);
    html! {
        <Details recording={viewer.moment.recording.clone()} step={viewer.selected} {evidence}
            on_jump={(viewer.selected < latest).then(|| controls.jump.clone())} />
    }
}

fn shortcut(event: &KeyboardEvent) -> Option<Move> {
    match (event.key().as_str(), event.shift_key()) {
        _ if dom::is_typing(event) => None,
        ("ArrowRight", true) => Some(Move::RunToStable),
        ("ArrowRight", false) => Some(Move::Step),
        ("ArrowLeft", _) => Some(Move::Back),
        _ => None,
    }
}
