//! The Lessons tab. It fetches Markdown from the site, so a new lesson takes no build.

mod course;
mod progress;
mod prose;
mod question;
mod scene;

use groupscope_lesson::{Course, Flaw, Lesson, View};
use yew::prelude::*;

use crate::controls::{send, with_code};
use crate::dom;
use crate::place::Place;
use crate::shared::Shared;
use progress::Progress;
use scene::SceneView;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    /// Without a `name`, it lists the lessons. `on_open` gets a figure for the playground.
    pub(crate) fn tab(visible: bool, name: AttrValue, on_open: Callback<(View, Place)>) -> Html {
        html! { <Lessons {visible} {name} {on_open} /> }
    }
}

#[derive(Properties, PartialEq)]
struct LessonsProps {
    visible: bool,
    name: AttrValue,
    on_open: Callback<(View, Place)>,
}

#[derive(Clone)]
enum Message {
    Fetch,
    Course(Result<Course, String>),
    Lesson(AttrValue, Result<Lesson, String>),
    /// A question's name, and the answer that was right.
    Solved(String, Vec<String>),
    StartOver,
}

struct Lessons {
    /// `None` while they are on their way.
    course: Option<Result<Course, String>>,
    lesson: Option<Result<Shared<Lesson>, String>>,
    progress: Progress,
    /// Counts fresh starts. Questions forget their answers when it changes.
    round: usize,
    must_focus: bool,
    root: NodeRef,
}

impl Component for Lessons {
    type Message = Message;
    type Properties = LessonsProps;

    fn create(context: &Context<Self>) -> Self {
        context.link().send_message(Message::Fetch);
        let progress = Progress::load();
        Self {
            course: None,
            lesson: None,
            progress,
            round: 0,
            must_focus: false,
            root: NodeRef::default(),
        }
    }

    fn changed(&mut self, context: &Context<Self>, old: &LessonsProps) -> bool {
        if old.name != context.props().name {
            (self.lesson, self.must_focus) = (None, true);
            context.link().send_message(Message::Fetch);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let name = context.props().name.clone();
        match message {
            Message::Fetch => {
                if !matches!(self.course, Some(Ok(_))) {
                    context
                        .link()
                        .send_future(async { Message::Course(read("index", Course::parse).await) });
                }
                if !name.is_empty() {
                    context.link().send_future(async move {
                        Message::Lesson(name.clone(), read(&name, Lesson::parse).await)
                    });
                }
            }
            Message::Course(course) => self.course = Some(course),
            Message::Lesson(fetched, _) if fetched != name => return false,
            Message::Lesson(_, lesson) => self.lesson = Some(lesson.map(Shared::from)),
            Message::Solved(question, answer) => {
                if let Some(Ok(lesson)) = &self.lesson {
                    self.progress.solve(&name, lesson, question, answer);
                }
            }
            Message::StartOver => {
                self.progress.forget(&name);
                (self.round, self.must_focus) = (self.round + 1, true);
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let LessonsProps { visible, name, .. } = context.props();
        let content = match (name.is_empty(), &self.course, &self.lesson) {
            (true, Some(Ok(course)), _) => course::list(course, &self.progress),
            (false, _, Some(Ok(lesson))) => self.lesson(context, lesson),
            (true, Some(Err(problem)), _) | (false, _, Some(Err(problem))) => html! {
                <p class="loading" role="alert">
                    {with_code(problem)}{" "}
                    <button class="link" onclick={context.link().callback(|_| Message::Fetch)}>{"Try again"}</button>
                    if !name.is_empty() { {", or see "}<a href="#lessons">{"all lessons"}</a>{"."} }
                </p>
            },
            _ => html! { <p class="loading fetching" role="status">{"Loading…"}</p> },
        };
        html! { <div class="lessons" hidden={!visible} ref={self.root.clone()}>{content}</div> }
    }

    fn rendered(&mut self, context: &Context<Self>, _: bool) {
        let is_there = self.lesson.is_some() || context.props().name.is_empty();
        if is_there && std::mem::take(&mut self.must_focus) {
            dom::scroll_to_top(&self.root);
            dom::focus(&self.root, ".title");
        }
    }
}

impl Lessons {
    fn lesson(&self, context: &Context<Self>, lesson: &Shared<Lesson>) -> Html {
        let LessonsProps { name, on_open, .. } = context.props();
        let (act, answers) = (context.link().callback(|it| it), self.progress.answers(name));
        let on_solved = act.reform(|(question, answer)| Message::Solved(question, answer));
        let scenes = (0..lesson.scenes.len()).map(|index| {
            html! { <SceneView lesson={lesson.clone()} {index} answers={answers.clone()} on_solved={&on_solved} {on_open} /> }
        });
        let entries = self.course.iter().flatten().flat_map(|course| &course.entries);
        let number = entries.clone().position(|entry| entry.name == **name);
        let next = number.and_then(|number| entries.clone().nth(number + 1));
        let (solved, total) = self.progress.of_lesson(name, lesson);
        html! {
            <article class="lesson" key={format!("{name} {}", self.round)}>
                <header>
                    <p class="muted">
                        <a href="#lessons">{"Lessons"}</a>
                        {number.map(|number| format!(" · {} of {}", number + 1, entries.count()))}
                    </p>
                    <h2 class="title" tabindex="-1">{&lesson.title}</h2>
                </header>
                {for scenes}
                <footer>
                    {course::meter(solved, total)}
                    if solved > 0 { <button class="link" onclick={send(&act, Message::StartOver)}>{"Start over"}</button> }
                    {match next {
                        Some(next) => course::button(next, "Next"),
                        None => html! { <a class="onward" href="#lessons">{"All lessons"}</a> },
                    }}
                </footer>
            </article>
        }
    }
}

/// The error is a sentence.
async fn read<T>(name: &str, parse: fn(&str) -> Result<T, Flaw>) -> Result<T, String> {
    let path = format!("lessons/{}.md", String::from(js_sys::encode_uri_component(name)));
    // The build adds `.txt`, and a teacher's own file may be without.
    let body = match dom::fetch(&format!("{path}.txt"), true).await {
        None => dom::fetch(&path, true).await,
        body => body,
    };
    let text = body
        .and_then(|body| body.as_string())
        .ok_or_else(|| format!("`{path}` could not be loaded."))?;
    parse(&text).map_err(|flaw| format!("`{path}`, {flaw}."))
}
