//! The playground's ways into the editing part, which is fetched before the scenario first changes.

use yew::prelude::*;

use super::edit::Edit;
use super::state::State;
use super::text::{ScenarioText, ScenarioTextProps};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn edit(state: &mut State, edit: &Edit) { state.edit(edit) }
    pub(super) fn text(props: ScenarioTextProps) -> Html { html! { <ScenarioText ..props /> } }
}
