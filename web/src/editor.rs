//! A scenario's text, with line numbers and what is wrong with it.

use groupscope_sim::Problem;
use yew::prelude::*;

use crate::controls::{send, with_code};
use crate::dom;

#[derive(Clone)]
pub(crate) enum Typing {
    Type(String),
    /// Back to the text that runs.
    Revert,
    Undo,
}

#[derive(Clone, Properties, PartialEq)]
pub(crate) struct ScenarioTextProps {
    pub text: AttrValue,
    pub problem: Option<Problem>,
    pub warnings: Vec<Problem>,
    /// Whether this text is the one that the views show.
    pub is_running: bool,
    pub can_undo: bool,
    pub act: Callback<Typing>,
}

#[component]
pub(crate) fn ScenarioText(props: &ScenarioTextProps) -> Html {
    const MAX_WARNINGS: usize = 3;
    let ScenarioTextProps { text, problem, warnings, is_running, can_undo, act } = props;
    let scroller = use_node_ref();
    let lines = text.split('\n').count();
    let numbers =
        |range: std::ops::Range<usize>| range.map(|line| format!("{line}\n")).collect::<String>();
    let at_fault = problem.as_ref().map_or(lines + 1, |problem| problem.line.min(lines));
    let show_line = {
        let scroller = scroller.clone();
        move |_| dom::reveal(&scroller, "mark")
    };
    html! {
        <div class="scenario-text">
            <div class="editor" ref={scroller}>
                <pre class="gutter" aria-hidden="true">
                    {numbers(1..at_fault)}
                    if problem.is_some() { <mark>{at_fault}</mark> }
                    {numbers(at_fault + 1..lines + 1)}
                </pre>
                <textarea aria-label="Scenario text" spellcheck="false" autocapitalize="off" wrap="off"
                    rows={(lines + 1).to_string()} value={text} aria-invalid={problem.is_some().then_some("true")}
                    oninput={act.reform(|event: InputEvent| Typing::Type(dom::value_of(&event)))} />
            </div>
            if let Some(problem) = problem {
                <p class="problem" role="alert">
                    <button class="link" onclick={show_line}>{format!("Line {}", problem.line)}</button>
                    {": "}{with_code(&problem.message)}
                    {problem.help.as_ref().map(|help| with_code(&format!("; {help}")))}
                </p>
            } else {
                {for warnings.iter().take(MAX_WARNINGS).map(|warning| html! { <p class="warning">{with_code(&warning.to_string())}</p> })}
            }
            <footer>
                if problem.is_some() && !is_running {
                    <span class="muted">{"The views still show the last good run."}</span>
                    <button onclick={send(act, Typing::Revert)}>{"Revert"}</button>
                } else {
                    <span class="muted">{"It runs as you type, and the controls write here."}</span>
                    <button disabled={!can_undo} onclick={send(act, Typing::Undo)}>{"Undo"}</button>
                }
            </footer>
        </div>
    }
}
