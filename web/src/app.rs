//! The frame around the tabs: navigation and theme.

use std::rc::Rc;

use groupscope_sim::Scenario;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::playground::Playground;
use crate::{compare, decode, dom};

/// Draws the page inside `root`, in place of whatever is there. The Live tab is the caller's to
/// draw: `show_live` is told whether it is the chosen one.
#[wasm_bindgen]
pub fn mount(root: web_sys::Element, starts_live: bool, show_live: js_sys::Function) {
    let show_live = Callback::from(move |is_shown: bool| {
        show_live.call1(&JsValue::NULL, &is_shown.into()).unwrap_throw();
    });
    yew::Renderer::<App>::with_root_and_props(root, AppProps { starts_live, show_live }).render();
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Playground,
    Compare,
    Decode,
    Live,
}

/// A scenario that is compared by identity, since one is only ever replaced whole.
#[derive(Clone)]
pub(crate) struct SharedScenario(pub Rc<Scenario>);

impl PartialEq for SharedScenario {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Properties, PartialEq)]
struct AppProps {
    starts_live: bool,
    show_live: Callback<bool>,
}

#[component]
fn App(props: &AppProps) -> Html {
    let tab = use_state(|| if props.starts_live { Tab::Live } else { Tab::Playground });
    let (show_live, is_live) = (props.show_live.clone(), *tab == Tab::Live);
    use_effect(move || show_live.emit(is_live));
    let forced_dark = use_state(|| None::<bool>);
    let scenario = use_state(|| None::<SharedScenario>);
    let on_scenario = use_callback(scenario.setter(), |shared, setter| setter.set(Some(shared)));

    let tab_button = |target: Tab, label: &'static str| {
        let setter = tab.setter();
        let current = (*tab == target).then_some("page");
        html! { <button aria-current={current} onclick={move |_| setter.set(target)}>{label}</button> }
    };
    let switch_theme = {
        let prefers_dark = || dom::matches_media("(prefers-color-scheme: dark)");
        let forced_dark = forced_dark.clone();
        move |_| forced_dark.set(Some(!forced_dark.unwrap_or_else(prefers_dark)))
    };
    let (is_compare, is_decode) = (*tab == Tab::Compare, *tab == Tab::Decode);
    let shared = (*scenario).clone();
    // Every tab stays mounted, so that leaving one loses nothing.
    html! {
        <>
            <header class="masthead" data-theme={forced_dark.map(|dark| if dark { "dark" } else { "light" })}>
                <h1>{Icon::Logo}<span>{"groupscope"}</span></h1>
                <nav aria-label="Tools">
                    {tab_button(Tab::Playground, "Playground")}
                    {tab_button(Tab::Compare, "Compare")}
                    {tab_button(Tab::Decode, "Decode")}
                    {tab_button(Tab::Live, "Live")}
                </nav>
                <p class="tagline">{"Kafka consumer groups, one message at a time"}</p>
                <button class="icon-button" aria-label="Switch between light and dark" onclick={switch_theme}>
                    {Icon::Theme}
                </button>
            </header>
            <main hidden={is_live}>
                <Playground visible={*tab == Tab::Playground} {on_scenario} />
                <Lazy part={Part::Compare} visible={is_compare} view={move |()| compare::tab(is_compare, shared.clone())} />
                <Lazy part={Part::Decode} visible={is_decode} view={move |()| decode::tab(is_decode)} />
            </main>
        </>
    }
}
