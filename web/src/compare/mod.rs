//! The Compare tab: the playground's scenario under each strategy, or one layout under each assignor.

mod columns;
mod kept;
mod layout;
mod outcome;
mod plan;
mod whole;

use groupscope_sim::Scenario;
use yew::prelude::*;

use crate::controls::flag;
use crate::shared::Shared;
pub(crate) use layout::Layouts;
use whole::Whole;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(crate) fn tab(visible: bool, scenario: Option<Shared<Scenario>>, setting: Setting) -> Html {
        html! { <Compare {visible} {scenario} {setting} /> }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    /// The page's tab, whose choices outlive a reload.
    Page,
    Lab {
        starts_on_layout: bool,
        is_read_only: bool,
    },
}

#[derive(Properties, PartialEq)]
pub(crate) struct CompareProps {
    pub visible: bool,
    pub scenario: Option<Shared<Scenario>>,
    pub setting: Setting,
}

#[component]
fn Compare(CompareProps { visible, scenario, setting }: &CompareProps) -> Html {
    let is_whole = use_state(|| match setting {
        Setting::Page => kept::was_whole(),
        Setting::Lab { starts_on_layout, .. } => !starts_on_layout,
    });
    if *setting == Setting::Page {
        kept::keep_view(*is_whole);
    }
    let is_read_only = matches!(setting, Setting::Lab { is_read_only: true, .. });
    let tab = |target: bool, label: &'static str| {
        let setter = is_whole.setter();
        html! { <button aria-pressed={flag(*is_whole == target)} onclick={move |_| setter.set(target)}>{label}</button> }
    };
    html! {
        <div class={classes!("comparisons", is_read_only.then_some("read-only"))} hidden={!visible}>
            <div class="tabs">{tab(true, "Whole scenario")}{tab(false, "One layout")}</div>
            <Whole visible={*visible && *is_whole} scenario={scenario.clone()} setting={*setting} />
            <Layouts visible={*visible && !*is_whole} scenario={scenario.clone()} setting={*setting} />
        </div>
    }
}
