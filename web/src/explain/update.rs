//! What each action and each piece of news does to the tab.

use std::rc::Rc;

use groupscope_explain::{MAX_INPUTS, Spot};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::account::Account;
use super::inputs::Origin;
use super::work::{self, News};
use super::{Action, Explain, Message, View, sharing};
use crate::parts::Part;
use crate::shared::Shared;
use crate::viewer::{Move, Panel};

const THE_BOX: &str = "textarea";
const THE_SHOWN_TAB: &str = ".view-bar [aria-pressed=true]";

impl Explain {
    pub(super) fn hear(&mut self, context: &Context<Self>, message: Message) {
        match message {
            Message::Act(action) => self.carry_out(context, action),
            Message::Kept(kept, true) => self.restore(&kept),
            Message::Kept(_, false) => self.problem = Some(Part::Sharing.failure()),
            Message::Read(id, news) => self.inputs.hear(id, news),
            Message::Fetched(_, News::Percent(_)) => {}
            Message::Fetched(example, News::Done(outcome)) => {
                (self.fetching, self.focus) = (None, Some(THE_BOX));
                match outcome {
                    Ok(Origin::Box(text)) => self.inputs.set_text(text),
                    Ok(file) => self.inputs.add(example.file_name.unwrap_or_default().into(), file),
                    Err(problem) => self.problem = Some(problem),
                }
            }
            Message::Explained(News::Percent(new)) => {
                self.explaining.iter_mut().for_each(|(_, percent)| *percent = new);
            }
            Message::Explained(News::Done(outcome)) => {
                self.explaining = None;
                // A message about the inputs may quote them.
                let told = |problem: &String| match self.is_anonymous {
                    true => {
                        "These inputs cannot be explained. Show the real names to see why.".into()
                    }
                    false => problem.clone(),
                };
                self.problem = outcome.as_ref().err().map(told).or(self.problem.take());
                self.incident = outcome.ok().map(Rc::new);
                self.show_incident();
            }
        }
    }

    /// Waits for every input to be read, so that several files are explained once.
    pub(super) fn explain_if_due(&mut self, context: &Context<Self>) {
        let good = self.inputs.good();
        let is_same = good.iter().map(Rc::as_ptr).eq(self.joined.iter().map(Rc::as_ptr));
        if is_same || self.inputs.is_reading() {
            return;
        }
        (self.joined, self.explaining) = (good.clone(), None);
        if good.is_empty() {
            self.incident = None;
            if self.inputs.entries.is_empty() {
                (self.view, self.group) = (None, None);
            }
            return self.show_incident();
        }
        let tell = context.link().callback(Message::Explained);
        self.explaining = Some((work::explain(good, tell), 0));
    }

    fn carry_out(&mut self, context: &Context<Self>, action: Action) {
        let is_typing_more = matches!(action, Action::Type(_)) && self.inputs.boxed().is_some();
        if matches!(action, Action::Type(_) | Action::Add(_) | Action::Remove(_) | Action::Try(_)) {
            // An example that is still on its way must not overwrite what came after it.
            (self.problem, self.fetching, self.is_hovered) = (None, None, false);
        }
        match action {
            Action::Type(_) if self.inputs.is_full() && !is_typing_more => self.refuse_more(),
            Action::Type(text) => self.inputs.set_text(text.into()),
            Action::KeepText => {
                self.inputs.keep_text();
                self.focus = Some(THE_BOX);
            }
            Action::Hover(is_hovered) => self.is_hovered = is_hovered,
            Action::PickFiles => {
                self.file_input.cast::<HtmlElement>().iter().for_each(HtmlElement::click);
            }
            Action::Add(files) if self.inputs.entries.len() + files.len() > MAX_INPUTS => {
                self.refuse_more();
            }
            Action::Add(files) => {
                files
                    .into_iter()
                    .for_each(|it| self.inputs.add(it.name(), Origin::File(it.into())));
            }
            Action::Try(example) => {
                let tell = context.link().callback(move |news| Message::Fetched(example, news));
                self.fetching = Some(work::fetch(example.path, example.file_name.is_none(), tell));
            }
            Action::Remove(id) => {
                self.inputs.remove(id);
                self.focus = Some(".box-actions button");
            }
            Action::ToggleChoice(id) => self.inputs.toggle_choice(id),
            Action::Choose(id, choice) => self.inputs.choose(id, choice),
            Action::StopExplaining => {
                (self.explaining, self.incident) = (None, None);
                self.problem = Some("Cancelled. Add or remove an input to start again.".to_owned());
                self.show_incident();
            }
            Action::ChooseGroup(nth) => {
                self.group =
                    self.incident.as_ref().and_then(|it| it.trace.groups.get(nth).cloned());
                self.show_incident();
            }
            Action::Show(view) => self.view = Some(view),
            Action::Point(place) => self.place = Some(place),
            Action::Visit(place) => {
                let view =
                    if matches!(place.spot, Spot::Line(_)) { View::Lines } else { View::Frames };
                (self.view, self.place, self.focus) =
                    (Some(view), Some(place), Some(THE_SHOWN_TAB));
            }
            Action::Replay(step) => {
                (self.view, self.panel) = (Some(View::Replay), Panel::Step);
                self.focus = Some(THE_SHOWN_TAB);
                self.viewer.iter_mut().for_each(|viewer| viewer.go(Move::Jump(step)));
            }
            Action::Go(to) => {
                if matches!(to, Move::Select(_)) {
                    self.panel = Panel::Step;
                }
                self.viewer.iter_mut().for_each(|viewer| viewer.go(to));
            }
            Action::ShowPanel(panel) => self.panel = panel,
            Action::Anonymise(true) | Action::Save(_) if !Part::Sharing.is_loaded() => {
                Part::Sharing.load(self.act.reform(move |is_loaded| match is_loaded {
                    true => action.clone(),
                    false => Action::Report(Part::Sharing.failure()),
                }));
            }
            Action::Anonymise(is_on) => {
                (self.is_anonymous, self.problem) = (is_on, None);
                self.show_incident();
            }
            Action::Save(format) => {
                let outcome = self.account.as_ref().map(|account| sharing::save(account, format));
                self.problem = outcome.and_then(Result::err);
            }
            Action::Rehearse(scenario) => context.props().on_rehearse.emit(scenario),
            Action::Report(problem) => self.problem = Some(problem),
            Action::Dismiss => self.problem = None,
        }
    }

    fn refuse_more(&mut self) {
        self.problem = Some(format!("Nothing was added: the limit is {MAX_INPUTS} inputs."));
    }

    fn show_incident(&mut self) {
        (self.account, self.viewer, self.place) = (None, None, None);
        self.revision += 1;
        // Work under way is for other inputs than this incident's, and shows its own when it ends.
        let Some(real) = self.incident.clone().filter(|_| self.explaining.is_none()) else {
            return;
        };
        let group = self.group.as_ref().and_then(|it| real.group_named(it)).or(real.main_group());
        let (account, viewer) = match self.is_anonymous {
            true => Account::new(sharing::anonymise(&real).into(), Vec::new(), group),
            false => Account::new(real, self.joined.clone(), group),
        };
        (self.account, self.viewer) = (Some(Shared(account.into())), viewer);
    }
}
