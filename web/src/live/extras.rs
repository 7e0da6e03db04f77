//! What the Live tab can start without. It is fetched right after, while the server is still there.

use groupscope_trace::{Flow, GroupId};
use yew::prelude::*;

use crate::saving;
use crate::viewer::Reel;
use crate::views::{self, Rebalances, Recording};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn save_trace(reel: &Reel) -> Result<(), String> {
        saving::save(reel.group(), "trace.json", reel.saved.write().as_bytes())
    }
    pub(super) fn rebalances(recording: Recording, step: usize, on_jump: Callback<usize>) -> Html {
        html! { <Rebalances {recording} {step} {on_jump} /> }
    }
    pub(super) fn findings(recording: Recording, on_jump: Callback<usize>) -> Html {
        html! { <Findings {recording} {on_jump} /> }
    }
}

#[derive(Properties, PartialEq)]
struct FindingsProps {
    recording: Recording,
    on_jump: Callback<usize>,
}

/// A component, so that it looks again only when the trace has changed.
#[component]
fn Findings(FindingsProps { recording, on_jump }: &FindingsProps) -> Html {
    let source = recording.read();
    let flow = Flow::new(source.trace(), GroupId(0));
    let found = groupscope_trace::findings(source.trace(), source.analysis(), &flow);
    html! { <div class="report" role="group" aria-label="Results" tabindex="0">{views::findings(&found, on_jump, None)}</div> }
}
