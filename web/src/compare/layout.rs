//! The six assignors side by side, on one layout and through its changes.

use groupscope_assign::compare::MAX_STEPS;
use yew::prelude::*;

use super::columns::{self, Round};
use super::plan::{EXAMPLES, Edit, Plan};
use super::{CompareProps, Setting, kept, outcome};
use crate::controls::{
    Select, add_button, colour, flag, send, tail, topic_checkboxes, topic_row, with_code,
};

const FROM_PLAYGROUND: &str = "The playground's group";
const EDITED: &str = "Your own";
/// Lists stop here, since a side-by-side picture of more is unreadable anyway.
pub(super) const MAX_LISTED: usize = 40;

#[derive(Clone)]
pub(crate) struct Message(Action);

#[derive(Clone)]
enum Action {
    Open(String),
    Show(usize),
    Edit(Edit),
}

pub(crate) struct Layouts {
    source: &'static str,
    plan: Plan,
    /// One for the start and one for each change.
    results: Result<Vec<Round>, String>,
    step: usize,
}

impl Component for Layouts {
    type Message = Message;
    type Properties = CompareProps;

    fn create(context: &Context<Self>) -> Self {
        let mut compare = Self {
            source: FROM_PLAYGROUND,
            plan: Plan::default(),
            results: Ok(Vec::new()),
            step: 0,
        };
        let kept = kept::layout().filter(|_| context.props().setting == Setting::Page);
        if let Some((title, step, plan)) = kept.filter(|(title, ..)| title != FROM_PLAYGROUND) {
            let example = EXAMPLES.iter().find(|(example, _)| *example == title);
            compare.open(example.map_or(EDITED, |it| it.0), plan);
            compare.step = step;
        }
        compare.follow_playground(context.props());
        compare
    }

    fn update(&mut self, context: &Context<Self>, Message(action): Message) -> bool {
        match action {
            Action::Show(step) => self.step = step,
            Action::Open(title) => match EXAMPLES.iter().find(|(example, _)| *example == title) {
                Some(&(title, plan)) => self.open(title, plan()),
                None => {
                    self.source = FROM_PLAYGROUND;
                    self.follow_playground(context.props());
                }
            },
            Action::Edit(edit) => {
                self.step += usize::from(matches!(edit, Edit::Join(_) | Edit::Leave(..)));
                self.plan.edit(edit);
                (self.source, self.results) = (EDITED, columns::play(&self.plan));
            }
        }
        if context.props().setting == Setting::Page {
            kept::keep_layout(self.source, self.step, &self.plan);
        }
        true
    }

    fn changed(&mut self, context: &Context<Self>, _: &CompareProps) -> bool {
        self.follow_playground(context.props());
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let act = context.link().callback(Message);
        let steps = (0..=self.plan.changes.len().min(MAX_STEPS)).map(|step| html! {
            <button aria-pressed={flag(step == self.step)} onclick={send(&act, Action::Show(step))}>{self.plan.title(step)}</button>
        });
        html! {
            <div class="compare" hidden={!context.props().visible}>
                {self.setup(&act)}
                <div class="results" role="group" aria-label="Assignments" tabindex="0">
                    <div class="steps" role="group" aria-label="Step">{for steps}</div>
                    {match &self.results {
                        Ok(results) if results.is_empty() => html! {
                            <p class="muted" role="status">{"Waiting for the playground to open its scenario…"}</p>
                        },
                        Ok(results) => outcome::all(&self.plan, results, self.step),
                        Err(error) => html! { <p class="problem" role="alert">{with_code(error)}</p> },
                    }}
                </div>
            </div>
        }
    }
}

impl Layouts {
    /// Waits until the tab shows, so that the playground does not pay for it.
    fn follow_playground(&mut self, props: &CompareProps) {
        if let Some(scenario) =
            props.scenario.as_ref().filter(|_| props.visible && self.source == FROM_PLAYGROUND)
        {
            let mut plan = Plan::of(&scenario.0);
            // The assignors differ most in what they move, which takes a change to show.
            if plan.changes.is_empty() {
                plan.edit(Edit::Join(0));
            }
            self.open(FROM_PLAYGROUND, plan);
        }
    }

    fn open(&mut self, source: &'static str, plan: Plan) {
        *self = Self { source, results: columns::play(&plan), step: plan.changes.len(), plan };
    }

    fn setup(&self, act: &Callback<Action>) -> Html {
        let (plan, step, edit) = (&self.plan, self.step, act.reform(Action::Edit));
        let names: Vec<String> = plan.topics.keys().take(MAX_LISTED).cloned().collect();
        let topics = plan.topics.iter().take(MAX_LISTED).map(|(name, &partitions)| {
            let topic = name.clone();
            topic_row(
                name,
                partitions,
                names.len() > 1,
                &edit.reform(move |count| Edit::SetPartitions(topic.clone(), count)),
            )
        });
        let members = plan.present(step).into_iter().take(MAX_LISTED).map(|index| {
            let member = &plan.members[index];
            html! {
                <li class={classes!("consumer", "card", colour(index))}>
                    <header>
                        <b class="who dot">{tail("name", &member.id)}</b>
                        <span class="muted">{member.instance_id.as_ref().map(|_| "static")}</span>
                        <button class="small" aria-label={format!("Leave: {}", member.id)}
                            onclick={send(&edit, Edit::Leave(step, index))}>{"Leave"}</button>
                    </header>
                    if names.len() > 1 {
                        {topic_checkboxes(&names, &member.topics, &edit.reform(move |topics| Edit::Subscribe(index, topics)))}
                    }
                </li>
            }
        });
        let sources = std::iter::once(FROM_PLAYGROUND).chain(EXAMPLES.map(|(title, _)| title));
        html! {
            <aside class="setup" aria-label="Layout">
                <Select label="Layout" value={self.source.to_owned()} on_change={act.reform(Action::Open)}
                    options={sources.map(str::to_owned).collect::<Vec<_>>()} />
                <div class="section-head">
                    <h2 class="eyebrow">{"Topics"}</h2>
                    {add_button("quiet", "Add topic", send(&edit, Edit::AddTopic))}
                </div>
                <ul>{for topics}</ul>
                <div class="section-head">
                    <h2 class="eyebrow">{"Members"}</h2>
                    {add_button("primary small", "Add member", send(&edit, Edit::Join(step)))}
                </div>
                <ul>{for members}</ul>
            </aside>
        }
    }
}
