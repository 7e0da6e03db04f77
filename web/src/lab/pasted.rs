//! Pasted frames in a widget: one at a time, in the inspector.

use groupscope_import::{Paste, read_paste};
use groupscope_lesson::Cue;
use yew::prelude::*;

use super::{LabProps, News, Refusal};
use crate::controls::{flag, send, send_if, with_code};
use crate::dom;
use crate::icons::Icon;
use crate::inspector::{Frame, Inspector};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn view(props: LabProps) -> Html { html! { <Pasted ..props /> } }
}

#[derive(Clone)]
enum Message {
    Show(usize),
    Select(String),
}

struct Pasted {
    paste: Result<Paste, Refusal>,
    shown: usize,
    frame: Option<Frame>,
    field: Option<String>,
    wrong_step: Option<String>,
}

impl Component for Pasted {
    type Message = Message;
    type Properties = LabProps;

    fn create(context: &Context<Self>) -> Self {
        let paste =
            read_paste(&context.props().opening.place.scenario, None).map_err(|error| Refusal {
                message: error.to_string(),
                position: error.position.map(|it| (it.line, it.column)),
            });
        if let Err(refusal) = &paste {
            context.props().on_news.emit(News::Refused(refusal.clone()));
        }
        let mut pasted = Self { paste, shown: 0, frame: None, field: None, wrong_step: None };
        pasted.open(context);
        pasted
    }

    fn changed(&mut self, context: &Context<Self>, old: &LabProps) -> bool {
        if old.opening != context.props().opening {
            self.open(context);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let Ok(Paste { frames, .. }) = &self.paste else { return false };
        match message {
            Message::Select(field) => self.field = Some(field),
            Message::Show(index) => {
                self.wrong_step = None;
                self.shown = index.min(frames.len() - 1);
                let frame = &frames[self.shown];
                self.frame = Some(Frame::new(frame.bytes.as_slice().into(), frame.inspect()));
            }
        }
        context.props().on_news.emit(News::Showing {
            step: format!("frame {}", self.shown + 1),
            field: self.field.clone().unwrap_or_default(),
            title: frames[self.shown].title(),
        });
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let frames = match &self.paste {
            Ok(paste) => &paste.frames,
            Err(refusal) => {
                let text = &context.props().opening.place.scenario;
                return refusal.view("This is neither a scenario nor Kafka's bytes:", text);
            }
        };
        let (act, shown, frame) =
            (context.link().callback(|it| it), self.shown, &frames[self.shown]);
        let (back, next) = (Message::Show(shown.saturating_sub(1)), Message::Show(shown + 1));
        let onkeydown = send_if(&act, move |event: KeyboardEvent| {
            let to = match event.key().as_str() {
                _ if dom::is_typing(&event) => return None,
                "ArrowLeft" => shown.saturating_sub(1),
                "ArrowRight" => shown + 1,
                _ => return None,
            };
            event.prevent_default();
            Some(Message::Show(to))
        });
        html! {
            <div class="compact pasted" data-panel="bytes" tabindex="-1" {onkeydown}>
                <div class="side">
                    <header class="story" aria-live="polite" tabindex="0">
                        <p class="route">
                            <b>{format!("frame {} of {}", shown + 1, frames.len())}</b>
                            if let Some((from, to)) = &frame.endpoints { <span>{format!("{from} → {to}")}</span> }
                        </p>
                        <h2>{frame.title()}</h2>
                        <p>{frame.note()}</p>
                    </header>
                    {for self.wrong_step.iter().chain(&frame.diagnoses())
                        .map(|it| html! { <p class="warning">{with_code(it)}</p> })}
                    if let Some(frame) = self.frame.clone() {
                        <Inspector {frame} field={self.field.clone()} on_field={act.reform(Message::Select)} />
                    }
                </div>
                if frames.len() > 1 {
                    <div class="controls"><div class="transport" role="group" aria-label="Move through the frames">
                        <button aria-disabled={flag(shown == 0)} onclick={send(&act, back)}>{Icon::Back}{"Back"}</button>
                        <button class="primary" aria-disabled={flag(shown + 1 == frames.len())} onclick={send(&act, next)}>
                            {Icon::Step}{"Step"}
                        </button>
                    </div></div>
                }
            </div>
        }
    }
}

impl Pasted {
    fn open(&mut self, context: &Context<Self>) {
        let place = &context.props().opening.place;
        self.field = Some(place.field.clone()).filter(|it| !it.is_empty());
        let Ok(paste) = &self.paste else { return };
        let position = Cue::frame(&place.step, paste.frames.len());
        Component::update(self, context, Message::Show(*position.as_ref().unwrap_or(&0)));
        self.wrong_step = position.err();
    }
}
