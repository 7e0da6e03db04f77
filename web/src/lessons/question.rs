//! A question, its controls, and what the simulation says of the answer.

use groupscope_lesson::{Choice, Figure, Question, Setting, Task, Verdict, View};
use yew::prelude::*;

use super::prose;
use super::scene::Showing;
use crate::controls::{Select, flag, send, with_code};
use crate::dom;
use crate::icons::Icon;
use crate::parts::Part;

#[derive(Properties, PartialEq)]
pub(super) struct QuestionProps {
    pub question: Question,
    pub figure: Figure,
    /// The right answer, if it was given before.
    pub kept: Option<Vec<String>>,
    pub on_solved: Callback<(String, Vec<String>)>,
    pub on_show: Callback<Showing>,
}

#[derive(Clone)]
pub(super) enum Message {
    Set(usize, String),
    Choose(String),
    Check,
    /// Whether the code that judges it could be fetched.
    Judge(Part, bool),
    GiveUp,
}

pub(super) struct QuestionCard {
    given: Vec<String>,
    verdict: Option<Result<Verdict, String>>,
    root: NodeRef,
}

impl Component for QuestionCard {
    type Message = Message;
    type Properties = QuestionProps;

    fn create(context: &Context<Self>) -> Self {
        let blank: Vec<String> = match &context.props().question.task {
            Task::Predict { .. } => vec![String::new()],
            Task::Fix { settings, .. } => settings.iter().map(|it| it.values[0].clone()).collect(),
        };
        let kept = context.props().kept.clone().filter(|kept| kept.len() == blank.len());
        Self { given: kept.unwrap_or(blank), verdict: None, root: NodeRef::default() }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let QuestionProps { question, figure, on_solved, on_show, .. } = context.props();
        match message {
            Message::Set(at, value) => {
                self.given[at] = value;
                return true;
            }
            Message::Choose(value) => self.given = vec![value],
            Message::Check if self.given.iter().all(|it| it.trim().is_empty()) => return false,
            Message::Check => {}
            Message::GiveUp => {
                self.given = question.solution();
                dom::focus(&self.root, ".feedback");
            }
            Message::Judge(part, is_loaded) => {
                let verdict = if is_loaded {
                    question.judge(figure, &self.given)
                } else {
                    Err(part.failure())
                };
                if let Some(Verdict { is_right, text, .. }) = verdict.as_ref().ok().cloned() {
                    if is_right {
                        on_solved.emit((question.name(), self.given.clone()));
                    }
                    // A wrong prediction leaves the figure alone, which would give the answer away.
                    if text.is_some() || (is_right && question.show.is_some()) {
                        on_show.emit(Showing { text, cue: question.show.clone(), is_asked: false });
                    }
                }
                self.verdict = Some(verdict);
                return true;
            }
        }
        let part = match (figure.is_paste(), question.compares()) {
            _ if figure.view == View::Schemes => Part::Schemes,
            (true, _) => Part::Frames,
            (_, true) => Part::Compare,
            _ => Part::Simulator,
        };
        part.load(context.link().callback(move |is_loaded| Message::Judge(part, is_loaded)));
        false
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let QuestionProps { question, kept, .. } = context.props();
        let act = context.link().callback(|it| it);
        let is_right = match &self.verdict {
            Some(verdict) => verdict.as_ref().is_ok_and(|it| it.is_right),
            None => kept.is_some(),
        };
        let check =
            |label: &'static str| html! { <button class="primary" type="submit">{label}</button> };
        let (kind, controls) = match &question.task {
            Task::Predict { choices, .. } if choices.is_empty() => (
                "Predict",
                html! { <div class="typed">{self.typed(0, "Your answer", &act)}{check("Check")}</div> },
            ),
            Task::Predict { choices, .. } => ("Predict", self.choices(choices, &act)),
            Task::Fix { settings, goals } => {
                let goal = |(label, _): &(String, _)| {
                    html! { <li><span class="note">{"goal"}</span><span>{with_code(label)}</span></li> }
                };
                let is_unjudged = !matches!(self.verdict, Some(Ok(_)));
                let controls = html! {
                    <>
                        if is_unjudged { <ul class="goals">{for goals.iter().map(goal)}</ul> }
                        {self.settings(settings, &act)}
                        {check("Run it")}
                    </>
                };
                ("Fix", controls)
            }
        };
        let onsubmit = act.reform(|event: SubmitEvent| {
            event.prevent_default();
            Message::Check
        });
        html! {
            <div class={classes!("question", "card", is_right.then_some("solved"))} ref={self.root.clone()}>
                <p class="eyebrow">if kept.is_some() { {Icon::Tick} }{kind}</p>
                <div class="ask">{prose::nodes(&question.ask, None)}</div>
                <form {onsubmit}>{controls}</form>
                <div class="feedback" aria-live="polite" tabindex="-1">{self.outcome(context, is_right, &act)}</div>
            </div>
        }
    }
}

impl QuestionCard {
    fn typed(&self, at: usize, label: &str, act: &Callback<Message>) -> Html {
        let oninput = act.reform(move |event: InputEvent| Message::Set(at, dom::value_of(&event)));
        html! {
            <label class="setting">
                <span>{label}</span>
                <input type="text" autocapitalize="off" autocomplete="off" spellcheck="false" value={self.given[at].clone()} {oninput} />
            </label>
        }
    }

    fn choices(&self, choices: &[Choice], act: &Callback<Message>) -> Html {
        let choice = |Choice { value, label }: &Choice| {
            html! {
                <button type="button" aria-pressed={flag(*value == self.given[0])} onclick={send(act, Message::Choose(value.clone()))}>
                    <span>{with_code(label)}</span>
                </button>
            }
        };
        html! { <div class="choices">{for choices.iter().map(choice)}</div> }
    }

    fn settings(&self, settings: &[Setting], act: &Callback<Message>) -> Html {
        let setting = |(at, Setting { key, values, .. }): (usize, &Setting)| {
            let label = key.trim_start_matches("broker.").to_owned();
            match values.len() {
                1 => self.typed(at, &label, act),
                _ => html! {
                    <Select {label} value={self.given[at].clone()} options={values.clone()}
                        on_change={act.reform(move |value| Message::Set(at, value))} />
                },
            }
        };
        html! { <div class="settings">{for settings.iter().enumerate().map(setting)}</div> }
    }

    fn outcome(&self, context: &Context<Self>, is_right: bool, act: &Callback<Message>) -> Html {
        let QuestionProps { question, figure, on_show, .. } = context.props();
        let is_fix = matches!(question.task, Task::Fix { .. });
        let is_typed =
            matches!(&question.task, Task::Predict { choices, .. } if choices.is_empty());
        let lines = match &self.verdict {
            None if !is_right => return Html::default(),
            None => &[][..],
            Some(Ok(verdict)) => &verdict.lines,
            Some(Err(problem)) => return html! { <p class="problem">{with_code(problem)}</p> },
        };
        let goal = |(is_met, text): &(bool, String)| {
            let (tone, icon, word) =
                if *is_met { ("good", Icon::Tick, "met") } else { ("bad", Icon::Close, "missed") };
            html! { <li><span class={classes!("note", tone)}>{icon}{word}</span><span>{with_code(text)}</span></li> }
        };
        // What a fix's explanation points at is in the run with the lesson's own solution.
        let (solved, figure) = (question.clone(), figure.clone());
        let on_cue = on_show.reform(move |cue| Showing {
            text: solved.solved_text(&figure),
            cue: Some(cue),
            is_asked: true,
        });
        let source = if context.props().figure.is_paste() {
            "The bytes say"
        } else {
            "The simulation gives"
        };
        html! {
            <>
                if is_fix { <ul class="goals">{for lines.iter().map(goal)}</ul> }
                if is_right {
                    <p class="right">
                        <b>{if is_fix { "Fixed." } else { "Right." }}</b>
                        {lines.first().filter(|_| is_typed).map(|(_, fact)| format!(" {source} {fact}."))}
                    </p>
                    {prose::nodes(&question.why, Some(&on_cue))}
                } else {
                    <p class="wrong">
                        <b>{if is_fix { "Not yet." } else { "That is not what happens." }}</b>{" "}
                        <button class="link" onclick={send(act, Message::GiveUp)}>{"Show the answer"}</button>
                    </p>
                    {prose::nodes(&question.hint, None)}
                }
            </>
        }
    }
}
