//! The Explain tab: it reads whatever it is given, and says why the group rebalanced.

mod account;
mod answer;
mod blank;
mod evidence;
mod frames;
pub(crate) mod inference;
mod inputs;
mod kept;
mod layout;
mod lines;
mod pages;
pub(crate) mod reading;
mod rebalances;
mod replay;
pub(crate) mod sharing;
mod sidebar;
mod tables;
mod update;
mod work;

use std::rc::Rc;

use groupscope_explain::{Incident, Input, Options, Place};
use web_sys::{DataTransfer, File, FileList, HtmlInputElement};
use yew::prelude::*;

use crate::app::Host;
use crate::controls::send_if;
use crate::dom;
use crate::parts::Part;
use crate::shared::Shared;
use crate::viewer::{Controls, Move, Panel, Viewer};
use account::Account;
use inputs::{Inputs, Origin};
use work::{News, Task};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    /// `on_rehearse` gets the text of a scenario to open.
    pub(crate) fn tab(visible: bool, host: Host, on_rehearse: Callback<AttrValue>) -> Html {
        html! { <Explain {visible} {host} {on_rehearse} /> }
    }
}

#[derive(Properties, PartialEq)]
struct ExplainProps {
    visible: bool,
    host: Host,
    on_rehearse: Callback<AttrValue>,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Answer,
    Replay,
    Frames,
    Lines,
    Rehearsal,
}

#[derive(Clone)]
enum Action {
    Type(String),
    KeepText,
    PickFiles,
    /// Whether files are being dragged over the tab.
    Hover(bool),
    Add(Vec<File>),
    Try(&'static blank::Example),
    Remove(usize),
    ToggleChoice(usize),
    Choose(usize, Options),
    StopExplaining,
    ChooseGroup(usize),
    Show(View),
    /// Shows a frame or a line in its whole input.
    Visit(Place),
    /// The same, but in the view that is showing.
    Point(Place),
    Replay(usize),
    Go(Move),
    ShowPanel(Panel),
    Anonymise(bool),
    Save(sharing::Format),
    Rehearse(AttrValue),
    Report(String),
    Dismiss,
}

enum Message {
    Act(Action),
    Read(usize, News<Input>),
    Fetched(&'static blank::Example, News<Origin>),
    Explained(News<Incident>),
    /// What the tab held before a reload, and whether the code that it takes is there.
    Kept(wasm_bindgen::JsValue, bool),
}

struct Explain {
    inputs: Inputs,
    /// What `incident` was made from, or is being made from.
    joined: Vec<Rc<Input>>,
    /// With how far it has come, in percent.
    explaining: Option<(Task, u8)>,
    fetching: Option<Task>,
    /// With the real names.
    incident: Option<Rc<Incident>>,
    /// The real name of the group that the user picked.
    group: Option<String>,
    is_anonymous: bool,
    is_hovered: bool,
    account: Option<Shared<Account>>,
    /// Counts accounts. Views forget their pages and open rows when it changes.
    revision: usize,
    viewer: Option<Viewer>,
    /// `None` until the user picks one.
    view: Option<View>,
    panel: Panel,
    place: Option<Place>,
    problem: Option<String>,
    /// What to focus once it is drawn.
    focus: Option<&'static str>,
    act: Callback<Action>,
    controls: Controls,
    root: NodeRef,
    file_input: NodeRef,
}

impl Component for Explain {
    type Message = Message;
    type Properties = ExplainProps;

    fn create(context: &Context<Self>) -> Self {
        let act = context.link().callback(Message::Act);
        // Before any input, so that what is fetched says nothing about it. Work that finds its part
        // missing tries again, and reports a failure.
        Part::Readers.load(Callback::noop());
        Part::Inference.load(Callback::noop());
        let kept = context.props().host.kept_inputs();
        match kept::is_anonymous(&kept) {
            true => Part::Sharing
                .load(context.link().callback(move |it| Message::Kept(kept.clone(), it))),
            false => context.link().send_message(Message::Kept(kept, true)),
        }
        Self {
            inputs: Inputs::new(context.link().callback(|(id, news)| Message::Read(id, news))),
            joined: Vec::new(),
            explaining: None,
            fetching: None,
            incident: None,
            group: None,
            is_anonymous: false,
            is_hovered: false,
            account: None,
            revision: 0,
            viewer: None,
            view: None,
            panel: Panel::Step,
            place: None,
            problem: None,
            focus: None,
            controls: Controls::new(act.reform(Action::Go), act.reform(Action::ShowPanel)),
            act,
            root: NodeRef::default(),
            file_input: NodeRef::default(),
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let is_the_users = matches!(message, Message::Act(_) | Message::Fetched(..));
        self.hear(context, message);
        if is_the_users {
            context.props().host.keep_inputs(self.to_keep());
        }
        self.explain_if_due(context);
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (act, is_visible) = (&self.act, context.props().visible);
        // Anything but files, such as text that is dragged into the box, is left to the browser.
        let take = |event: &Event, transfer: Option<DataTransfer>| {
            let files = Some(files_of(transfer?.files()?)).filter(|files| !files.is_empty())?;
            event.prevent_default();
            Some(Action::Add(files))
        };
        let ondrop = send_if(act, move |event: DragEvent| take(&event, event.data_transfer()));
        let ondragenter = send_if(act, |event: DragEvent| {
            event
                .data_transfer()?
                .types()
                .includes(&"Files".into(), 0)
                .then_some(Action::Hover(true))
        });
        let onpaste = send_if(act, move |event: Event| {
            let clipboard = js_sys::Reflect::get(&event, &"clipboardData".into()).ok()?;
            let transfer: DataTransfer = wasm_bindgen::JsCast::dyn_into(clipboard).ok()?;
            // Copying from some programs brings a picture of the text along with it.
            transfer.get_data("text/plain").ok().filter(String::is_empty)?;
            take(&event, Some(transfer))
        });
        let onchange = send_if(act, |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            let files = files_of(input.files()?);
            // Or choosing the same file again would not count as a change.
            input.set_value("");
            Some(Action::Add(files))
        });
        let is_busy =
            self.inputs.is_reading() || self.explaining.is_some() || self.fetching.is_some();
        let is_replaying = self.account.as_ref().is_some_and(|it| self.shown(it) == View::Replay);
        html! {
            <div class={classes!("explain", is_busy.then_some("working"), is_replaying.then_some("replaying"))}
                hidden={!is_visible} ref={self.root.clone()}
                ondragover={|event: DragEvent| event.prevent_default()} {ondragenter} {ondrop} {onpaste}>
                {sidebar::view(&self.inputs, self.is_anonymous, act)}
                {self.main(is_visible)}
                {self.share()}
                // It covers the tab, so that the pointer leaves it only by leaving the tab.
                if self.is_hovered {
                    <div class="drop-here" ondragleave={act.reform(|_| Action::Hover(false))}
                        onpointermove={act.reform(|_| Action::Hover(false))}>
                        <b>{"Drop to explain"}</b>{"Nothing leaves your browser."}
                    </div>
                }
                <input type="file" multiple=true hidden=true ref={self.file_input.clone()} {onchange} />
            </div>
        }
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if let Some(selector) = self.focus.take() {
            dom::focus(&self.root, selector);
        }
    }
}

fn files_of(list: FileList) -> Vec<File> {
    (0..list.length()).filter_map(|nth| list.get(nth)).collect()
}
