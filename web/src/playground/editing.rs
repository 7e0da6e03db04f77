//! The playground's ways into the editing part, which is fetched before the scenario first changes.

use yew::prelude::*;

use super::edit::Edit;
use super::examples::TEXTS;
use super::results::{Results, ResultsPanel, ResultsProps};
use super::rollouts::{RolloutForm, RolloutProps};
use super::run::Run;
use super::state::State;
use crate::editor::{ScenarioText, ScenarioTextProps};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn edit(state: &mut State, edit: &Edit) { state.edit(edit) }
    pub(super) fn example(index: usize) -> &'static str { TEXTS[index] }
    pub(super) fn find_example(text: &str) -> Option<usize> { TEXTS.iter().position(|it| *it == text) }
    pub(super) fn weigh(run: &Run) -> Results { Results::of(run) }
    pub(super) fn results(props: ResultsProps) -> Html { html! { <ResultsPanel ..props /> } }
    pub(super) fn rollout_form(props: RolloutProps) -> Html { html! { <RolloutForm ..props /> } }
    pub(super) fn text(props: ScenarioTextProps) -> Html { html! { <ScenarioText ..props /> } }
}
