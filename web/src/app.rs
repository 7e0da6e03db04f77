//! The frame around the tabs: navigation and theme.

use std::rc::Rc;

use groupscope_sim::Scenario;
use yew::prelude::*;

use crate::compare::Compare;
use crate::decode::Decode;
use crate::icons::Icon;
use crate::playground::Playground;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Playground,
    Compare,
    Decode,
}

/// A scenario that is compared by identity, since one is only ever replaced whole.
#[derive(Clone)]
pub(crate) struct SharedScenario(pub Rc<Scenario>);

impl PartialEq for SharedScenario {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[component]
pub(crate) fn App() -> Html {
    let tab = use_state(|| Tab::Playground);
    let forced_dark = use_state(|| None::<bool>);
    let scenario = use_state(|| None::<SharedScenario>);
    let on_scenario = use_callback(scenario.setter(), |shared, setter| setter.set(Some(shared)));

    let tab_button = |target: Tab, label: &'static str| {
        let setter = tab.setter();
        let current = (*tab == target).then_some("page");
        html! { <button aria-current={current} onclick={move |_| setter.set(target)}>{label}</button> }
    };
    let switch_theme = {
        let forced_dark = forced_dark.clone();
        move |_| forced_dark.set(Some(!forced_dark.unwrap_or_else(prefers_dark)))
    };
    // Every tab stays mounted, so that leaving one loses nothing.
    html! {
        <div class="app" data-theme={forced_dark.map(|dark| if dark { "dark" } else { "light" })}>
            <header class="masthead">
                <h1>{Icon::Logo}<span>{"groupscope"}</span></h1>
                <nav aria-label="Tools">
                    {tab_button(Tab::Playground, "Playground")}
                    {tab_button(Tab::Compare, "Compare")}
                    {tab_button(Tab::Decode, "Decode")}
                </nav>
                <p class="tagline">{"Kafka consumer groups, one message at a time"}</p>
                <button class="icon-button" aria-label="Switch between light and dark" onclick={switch_theme}>
                    {Icon::Theme}
                </button>
            </header>
            <main>
                <Playground visible={*tab == Tab::Playground} {on_scenario} />
                <Compare visible={*tab == Tab::Compare} scenario={(*scenario).clone()} />
                <Decode visible={*tab == Tab::Decode} />
            </main>
        </div>
    }
}

fn prefers_dark() -> bool {
    let query =
        web_sys::window().and_then(|it| it.match_media("(prefers-color-scheme: dark)").ok()?);
    query.is_some_and(|query| query.matches())
}
