//! The playground in a column of someone's text: one view at a time, its story, and the buttons.

use groupscope_trace::words;
use yew::prelude::*;

use super::edit::Edit;
use super::{Message, Panel, Playground, transport};
use crate::controls::{add_button, flag, send, with_code};
use crate::views::{GroupBar, Members};

impl Playground {
    pub(super) fn compact(&self, context: &Context<Self>) -> Html {
        let (state, panel) = (&self.state, self.panel);
        let show = context.link().callback(Message::Show);
        let tab = |target: Panel, label: &'static str| {
            html! { <button aria-pressed={flag(panel == target)} onclick={send(&show, target)}>{label}</button> }
        };
        html! {
            <div class="compact" data-panel={panel.name()} tabindex="-1" ref={self.root.clone()} onkeydown={self.keys()}>
                <div class="tabs">
                    {tab(Panel::Step, "Sequence")}
                    {tab(Panel::Bytes, "Bytes")}
                    {tab(Panel::Timeline, "Timeline")}
                    {tab(Panel::Text, "Scenario")}
                    <span class="clock" role="timer">{words::time(state.cursor.at_ms)}</span>
                </div>
                <div class="stage">
                    <GroupBar moment={state.moment.clone()} at_ms={state.cursor.at_ms} />
                    <Members moment={state.moment.clone()} />
                    {match panel {
                        Panel::Step => self.sequence(context),
                        Panel::Timeline => html! {
                            <div class="chart card" role="group" aria-label="Timeline" tabindex="0">
                                {self.timeline()}{transport::costs(state)}
                            </div>
                        },
                        _ => Html::default(),
                    }}
                </div>
                <div class="side">
                    {if panel == Panel::Text { self.text_panel(context) } else { self.details(context) }}
                </div>
                <div class="notices">
                    {self.notices()}{transport::progress(state, &self.act)}
                    if let Some(problem) = state.problem.as_ref().filter(|_| panel != Panel::Text) {
                        <p class="problem" role="alert">{with_code(&problem.to_string())}</p>
                    }
                </div>
                <div class="controls">
                    {transport::buttons(state, &self.act)}
                    if !context.props().is_read_only {
                        {add_button("add", "Add consumer", send(&self.on_edit, Edit::AddConsumer))}
                    }
                </div>
                {self.announcement(panel == Panel::Text)}
            </div>
        }
    }
}
