//! The Live tab: it polls the server, carries out orders, and draws one [`State`].

mod api;
mod blank;
mod extras;
mod faults;
mod files;
mod layout;
mod sidebar;
mod state;
#[cfg(all(test, target_arch = "wasm32"))]
mod tests;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use groupscope_trace::file::Update;
use wasm_bindgen::prelude::*;
use web_sys::{Element, File, HtmlElement, HtmlInputElement};
use yew::prelude::*;

use crate::controls::send_if;
use crate::parts::Part;
use crate::viewer::{Controls, Move, Panel, Reel};
use crate::{dom, saving};
use api::{Failure, Order, Overview};
use state::{State, Wanted};

pub(crate) use extras::link_deferred;

const POLL_MS: u32 = 400;
const RETRY_MS: u32 = 2000;

/// Draws the Live tab inside `root`, in place of whatever is there. It polls while `root` shows.
/// It opens on `group` if the server has it, and tells `on_choose` of each that the user picks.
#[wasm_bindgen(js_name = mountLive)]
pub fn mount_live(root: Element, group: Option<String>, on_choose: js_sys::Function) {
    // Any frame and either protocol can come at any time.
    groupscope_trace::link_deferred();
    groupscope_wire::link_deferred();
    let on_choose = Callback::from(move |group: String| {
        on_choose.call1(&JsValue::NULL, &group.into()).unwrap_throw();
    });
    yew::Renderer::<Live>::with_root_and_props(root, LiveProps { group, on_choose }).render();
}

#[derive(Properties, PartialEq)]
struct LiveProps {
    group: Option<String>,
    on_choose: Callback<String>,
}

enum Message {
    Act(Action),
    Poll,
    Overview(Result<Overview, Failure>),
    Update(Wanted, Result<Update, Failure>),
    Answer(Order, Result<(), Failure>),
    FileRead(String, Result<String, String>),
}

#[derive(Clone)]
enum Action {
    Go(Move),
    Choose(String),
    Give(Order),
    Show(Panel),
    Save,
    SavePcapng,
    ReportMissingPart,
    PickFile,
    Open(File),
    CloseFile,
    DismissFileProblem,
}

/// Made once, since a new callback would make every view draw again.
struct Handlers {
    act: Callback<Action>,
    controls: Controls,
}

struct Live {
    state: State,
    panel: Panel,
    handlers: Handlers,
    root: NodeRef,
    file_input: NodeRef,
    /// `None` while a poll is under way, so that there is never more than one.
    next_poll: Option<Timeout>,
    /// Whether the poll under way was overtaken by something that the user did.
    must_poll_again: bool,
    scroll_listener: Option<EventListener>,
}

impl Component for Live {
    type Message = Message;
    type Properties = LiveProps;

    fn create(context: &Context<Self>) -> Self {
        let act = context.link().callback(Message::Act);
        let mut state = State::default();
        if let Some(group) = &context.props().group {
            state.choose(group.clone());
        }
        Self {
            state,
            panel: Panel::Step,
            handlers: Handlers {
                controls: Controls::new(act.reform(Action::Go), act.reform(Action::Show)),
                act,
            },
            root: NodeRef::default(),
            file_input: NodeRef::default(),
            next_poll: None,
            must_poll_again: false,
            scroll_listener: None,
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Act(action) => self.act(context, action),
            Message::Poll => {
                self.poll(context);
                return false;
            }
            Message::Overview(heard) => {
                let has_changed = self.state.hear_overview(heard);
                match self.state.wanted() {
                    Some(wanted) => context.link().send_future(async move {
                        let heard = api::update(&wanted.group, wanted.cursor.as_deref()).await;
                        Message::Update(wanted, heard)
                    }),
                    None => self.schedule_poll(context),
                }
                return has_changed;
            }
            Message::Update(asked, heard) => {
                self.state.hear_update(&asked, heard);
                self.schedule_poll(context);
            }
            Message::Answer(order, heard) => {
                // On a phone the controls are far below what they change.
                if heard.is_ok() && !matches!(order, Order::AddFault(_) | Order::CancelFault(_)) {
                    dom::show(&self.root, ".stage");
                }
                self.state.hear_answer(order, heard);
                self.poll_soon(context);
            }
            Message::FileRead(name, text) => {
                self.state.open(name, text);
                dom::show(&self.root, ".stage");
            }
        }
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let act = &self.handlers.act;
        let onkeydown = self.handlers.controls.keys();
        let ondrop = send_if(act, |event: DragEvent| {
            let file = event.data_transfer()?.files()?.get(0)?;
            event.prevent_default();
            Some(Action::Open(file))
        });
        let onchange = send_if(act, |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            let file = input.files()?.get(0);
            // Or choosing the same file again would not count as a change.
            input.set_value("");
            file.map(Action::Open)
        });
        let viewer = self.state.viewer();
        html! {
            <div class={classes!("live", viewer.map(|_| "playground viewer"))} tabindex="-1" ref={self.root.clone()}
                onkeydown={viewer.map(|_| onkeydown)} ondragover={|event: DragEvent| event.prevent_default()} {ondrop}>
                {match viewer {
                    Some(viewer) => layout::views(&self.state, viewer, self.panel, &self.handlers),
                    None => blank::view(&self.state, act),
                }}
                <input type="file" accept=".json,application/json" hidden=true ref={self.file_input.clone()} {onchange} />
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, is_first: bool) {
        if is_first {
            self.scroll_listener =
                self.root.get().map(|root| hold_on_scroll(&root, &self.handlers.act));
            self.poll(context);
            // Whatever needs the part reports a failure.
            Part::Extras.load(Callback::noop());
        }
    }
}

impl Live {
    fn act(&mut self, context: &Context<Self>, action: Action) {
        match action {
            Action::Go(to) => {
                if matches!(to, Move::Select(_)) {
                    self.panel = Panel::Step;
                }
                self.state.go(to);
            }
            Action::Choose(group) => {
                context.props().on_choose.emit(group.clone());
                self.state.choose(group);
                self.poll_soon(context);
            }
            Action::Give(order) => {
                // Whoever gives an order wants to see what comes of it.
                if !matches!(order, Order::CancelFault(_)) {
                    self.state.go(Move::Now);
                }
                context.link().send_future(async move {
                    let heard = api::give(&order).await;
                    Message::Answer(order, heard)
                });
            }
            Action::Show(panel) => self.panel = panel,
            // A file may hold an imported trace, whose analysis comes with the part.
            Action::Save | Action::SavePcapng | Action::Open(_) if !Part::Extras.is_loaded() => {
                Part::Extras.load(self.handlers.act.reform(move |is_loaded| match is_loaded {
                    true => action.clone(),
                    false => Action::ReportMissingPart,
                }));
            }
            Action::ReportMissingPart => self.state.file_problem = Some(Part::Extras.failure()),
            Action::Save => self.save(extras::save_trace),
            Action::SavePcapng => self.save(|reel| {
                saving::pcapng(reel.group(), &reel.saved.trace, reel.saved.began_unix_ms)
            }),
            Action::PickFile => {
                self.file_input.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
            }
            Action::Open(file) => context.link().send_future(async move {
                Message::FileRead(file.name(), files::read(&file).await)
            }),
            Action::CloseFile => {
                self.state.file = None;
                self.poll_soon(context);
            }
            Action::DismissFileProblem => self.state.file_problem = None,
        }
    }

    fn save(&mut self, write: fn(&Reel) -> Result<(), String>) {
        self.state.file_problem =
            self.state.viewer().and_then(|viewer| write(&viewer.reel()).err());
    }

    fn poll(&mut self, context: &Context<Self>) {
        (self.next_poll, self.must_poll_again) = (None, false);
        let root = self.root.cast::<HtmlElement>().filter(|root| root.offset_parent().is_some());
        if root.and_then(|root| root.owner_document()).is_none_or(|document| document.hidden()) {
            return self.schedule_poll(context);
        }
        let has_server = self.state.overview.is_some();
        context.link().send_future(async move {
            let found = if has_server { Ok(()) } else { api::find_server().await };
            Message::Overview(match found {
                Ok(()) => api::overview().await,
                Err(failure) => Err(failure),
            })
        });
    }

    fn poll_soon(&mut self, context: &Context<Self>) {
        match self.next_poll {
            Some(_) => self.poll(context),
            None => self.must_poll_again = true,
        }
    }

    fn schedule_poll(&mut self, context: &Context<Self>) {
        let delay_ms = match self.state.outage {
            Some(Failure::NoServer) => return,
            Some(_) => RETRY_MS,
            None if self.must_poll_again => 0,
            None => POLL_MS,
        };
        let link = context.link().clone();
        self.next_poll = Some(Timeout::new(delay_ms, move || link.send_message(Message::Poll)));
    }
}

/// Following keeps the diagram at its end, which would fight whoever scrolls back through it.
fn hold_on_scroll(root: &web_sys::Node, act: &Callback<Action>) -> EventListener {
    const SLACK_PX: i32 = 24;
    let (act, mut last_top) = (act.clone(), 0);
    let options = EventListenerOptions::run_in_capture_phase();
    EventListener::new_with_options(root, "scroll", options, move |event| {
        let rows = event.target_dyn_into::<Element>().filter(|it| it.matches(".rows") == Ok(true));
        let Some(rows) = rows else { return };
        let top = rows.scroll_top();
        let is_off_the_end = rows.scroll_height() - rows.client_height() - top > SLACK_PX;
        if top < std::mem::replace(&mut last_top, top) && is_off_the_end {
            act.emit(Action::Go(Move::Hold));
        }
    })
}
