//! The incident in the playground's views.

use yew::prelude::*;

use super::account::Account;
use super::{Action, evidence};
use crate::viewer::{self, Controls, Mode, Move, Panel, Viewer};
use crate::views::{self, Rebalances, Source, Timeline};

pub(super) fn view(
    account: &Account,
    viewer: &Viewer,
    panel: Panel,
    controls: &Controls,
    act: &Callback<Action>,
) -> Html {
    let content = match panel {
        Panel::Step => {
            viewer::details(viewer, controls, evidence::of_step(account, viewer.selected))
        }
        Panel::Rebalances => html! {
            <Rebalances recording={viewer.recording()} step={viewer.cursor.step} on_jump={&controls.jump} />
        },
        Panel::Findings => html! {
            <div class="report" role="group" aria-label="Results" tabindex="0">
                {account.report().map(|it| views::findings(&it.summary.findings, &controls.jump, None))}
            </div>
        },
    };
    let source = account.incident.place(viewer.selected).map(|it| evidence::link(account, it, act));
    html! {
        <div class="playground viewer replay" tabindex="-1" onkeydown={controls.keys()}>
            <div class="stage">{viewer::stage(viewer, controls)}</div>
            {viewer::side(panel, controls, content)}
            {viewer::transport(viewer, Mode::Imported, &controls.go, source.unwrap_or_default())}
            if account.incident.is_timed() {
                <Timeline recording={viewer.recording()} at_ms={viewer.cursor.at_ms}
                    duration_ms={viewer.reel().trace().end_ms} on_seek={controls.go.reform(Move::Seek)} />
            }
        </div>
    }
}
