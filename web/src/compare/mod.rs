//! The Compare tab: the playground's scenario under each strategy, or one layout under each assignor.

mod columns;
mod layout;
mod outcome;
mod plan;
mod whole;

use yew::prelude::*;

use crate::app::SharedScenario;
use crate::controls::flag;
pub(crate) use layout::Layouts;
use whole::Whole;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(crate) fn tab(visible: bool, scenario: Option<SharedScenario>) -> Html {
        html! { <Compare {visible} {scenario} /> }
    }
}

#[derive(Properties, PartialEq)]
pub(crate) struct CompareProps {
    pub visible: bool,
    pub scenario: Option<SharedScenario>,
}

#[component]
fn Compare(CompareProps { visible, scenario }: &CompareProps) -> Html {
    let is_whole = use_state(|| true);
    let tab = |target: bool, label: &'static str| {
        let setter = is_whole.setter();
        html! { <button aria-pressed={flag(*is_whole == target)} onclick={move |_| setter.set(target)}>{label}</button> }
    };
    html! {
        <div class="comparisons" hidden={!visible}>
            <div class="tabs">{tab(true, "Whole scenario")}{tab(false, "One layout")}</div>
            <Whole visible={*visible && *is_whole} scenario={scenario.clone()} />
            <Layouts visible={*visible && !*is_whole} scenario={scenario.clone()} />
        </div>
    }
}
