//! A figure, and the text and the questions that drive it.

use groupscope_lesson::{Block, Cue, Figure, Lesson, View};
use yew::prelude::*;

use super::progress::Answers;
use super::prose;
use super::question::QuestionCard;
use crate::dom;
use crate::lab::{Lab, News};
use crate::place::Place;
use crate::playground::Opening;
use crate::shared::Shared;

#[derive(Properties, PartialEq)]
pub(super) struct SceneProps {
    pub lesson: Shared<Lesson>,
    pub index: usize,
    pub answers: Answers,
    pub on_solved: Callback<(String, Vec<String>)>,
    pub on_open: Callback<(View, Place)>,
}

/// Where the figure is to go.
pub(super) struct Showing {
    /// In place of the figure's own scenario.
    pub text: Option<String>,
    pub cue: Option<Cue>,
    /// Whether the reader asked to see it, so that the page may scroll to it.
    pub is_asked: bool,
}

pub(super) enum Message {
    Show(Showing),
    Heard(News),
    Open,
}

pub(super) struct SceneView {
    opening: Shared<Opening>,
    /// Where the reader has taken the figure.
    place: Place,
    on_news: Callback<News>,
    on_show: Callback<Showing>,
    root: NodeRef,
}

impl Component for SceneView {
    type Message = Message;
    type Properties = SceneProps;

    fn create(context: &Context<Self>) -> Self {
        let place = place(figure(context), None, None);
        Self {
            opening: Opening::at(place.clone()),
            place,
            on_news: context.link().callback(Message::Heard),
            on_show: context.link().callback(Message::Show),
            root: NodeRef::default(),
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Show(Showing { text, cue, is_asked }) => {
                self.place = place(figure(context), text, cue);
                self.opening = Opening::at(self.place.clone());
                if is_asked {
                    dom::bring_into_view(&self.root, ".figure");
                }
                return true;
            }
            Message::Heard(News::Moved(standing)) => self.place = standing.place,
            Message::Heard(News::Placed { place, .. }) => self.place = place,
            Message::Heard(_) => {}
            Message::Open if figure(context).view == View::Compare => {
                context
                    .props()
                    .on_open
                    .emit((View::Compare, Place { step: String::new(), ..self.place.clone() }));
            }
            Message::Open => {
                context.props().on_open.emit((figure(context).view, self.place.clone()))
            }
        }
        false
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let SceneProps { lesson, index, answers, on_solved, .. } = context.props();
        let (blocks, figure) = (&lesson.scenes[*index].blocks, figure(context));
        let on_cue =
            self.on_show.reform(|cue| Showing { text: None, cue: Some(cue), is_asked: true });
        let block = |at: usize| match &blocks[at] {
            Block::Prose(node) => prose::node(node, Some(&on_cue)),
            Block::Question(question) => html! {
                <QuestionCard question={(**question).clone()} figure={figure.clone()}
                    kept={answers.get(&question.name())} {on_solved} on_show={&self.on_show} />
            },
            Block::Figure => Html::default(),
        };
        let middle = blocks.iter().position(|it| *it == Block::Figure).unwrap_or(0);
        let is_changed = self.opening.place.scenario != figure.text;
        html! {
            <div class="scene" ref={self.root.clone()}>
                <div class="prose">{for (0..middle).map(block)}</div>
                <div class="figure framed" role="group" aria-label={format!("Figure {}", index + 1)}>
                    <Lab view={figure.view} is_read_only=true opening={self.opening.clone()} on_news={&self.on_news} />
                    if !figure.is_paste() {
                        <p class="credit">
                            <span>if is_changed { <span class="note busy">{"with your settings"}</span> }</span>
                            <button class="link" onclick={context.link().callback(|_| Message::Open)}>
                                {if figure.view == View::Schemes { "Open in Schemes" } else { "Open in playground" }}
                            </button>
                        </p>
                    }
                </div>
                <div class="prose">{for (middle..blocks.len()).map(block)}</div>
            </div>
        }
    }
}

fn figure(context: &Context<SceneView>) -> &Figure {
    &context.props().lesson.scenes[context.props().index].figure
}

fn place(figure: &Figure, text: Option<String>, cue: Option<Cue>) -> Place {
    let (step, field) = cue.or_else(|| figure.start.clone()).map(|it| (it.step, it.field)).unzip();
    let (step, field) = (step.unwrap_or_default(), field.flatten().unwrap_or_default());
    let panel = if field.is_empty() { "" } else { "bytes" }.to_owned();
    Place {
        scenario: text.unwrap_or_else(|| figure.text.clone()),
        step,
        field,
        panel,
        ..Place::default()
    }
}
