//! Changing the scenario: edits, typed text, forks and undo.

use groupscope_sim::{Draft, Problem, Scenario};
use groupscope_trace::words;

use super::State;
use crate::playground::edit::{Edit, Editor};
use crate::playground::run::Target;
use crate::views::{Cursor, Source};

const MAX_UNDOS: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Notice {
    pub text: String,
    pub is_error: bool,
    /// After a fork, the text as it would be with the later events left in.
    unforked: Option<(String, Target)>,
}

pub(super) struct Undo {
    text: String,
    cursor: Cursor,
    /// What was in the editor, if that had an error and so was not running.
    typed: Option<String>,
}

impl Notice {
    pub(crate) fn is_fork(&self) -> bool {
        self.unforked.is_some()
    }

    fn remark(text: String) -> Self {
        Self { text, is_error: false, unforked: None }
    }

    fn refusal(problem: Problem) -> Self {
        Self::error(format!("Nothing was changed: {}.", problem.message.trim_end_matches('.')))
    }

    pub(crate) fn error(text: String) -> Self {
        Self { text, is_error: true, unforked: None }
    }
}

impl State {
    pub(super) fn open(&mut self, text: &str) {
        (self.playback, self.replacements) = (None, self.replacements + 1);
        self.notice = self.change_to(text.to_owned(), Target::FirstRest).err().map(Notice::refusal);
    }

    /// Whatever it replaces is there to undo to. A text that cannot run is left in the editor.
    pub(super) fn replace(&mut self, text: &str, source: Option<&str>) {
        if text == self.running_text && source.is_none() {
            return (self.text, self.problem) = (text.to_owned(), None);
        }
        self.read_text();
        let typed = self.has_unread_text().then(|| self.text.clone());
        match (self.change_to(text.to_owned(), Target::FirstRest), source) {
            (Ok(()), _) => {
                self.undos.last_mut().into_iter().for_each(|undo| undo.typed.clone_from(&typed));
                let remark = |it| format!("{it} has replaced the scenario that was here.");
                self.notice = source.map(remark).map(Notice::remark);
            }
            (Err(problem), Some(_)) => self.notice = Some(Notice::refusal(problem)),
            (Err(problem), None) => (self.text, self.problem) = (text.to_owned(), Some(problem)),
        }
    }

    pub(in crate::playground) fn edit(&mut self, edit: &Edit) {
        self.read_text();
        if !self.has_unread_text() {
            self.notice = self.try_edit(edit).unwrap_or_else(|it| Some(Notice::refusal(it)));
        }
    }

    pub(super) fn keep_later_events(&mut self) {
        if let Some((text, target)) = self.notice.take().and_then(|notice| notice.unforked) {
            self.notice = self.run_text(text, target).err().map(Notice::refusal);
        }
    }

    pub(super) fn read_text(&mut self) {
        self.problem = None;
        if self.has_unread_text() {
            self.notice = None;
            self.problem = self.change_to(self.text.clone(), Target::Time(self.cursor.at_ms)).err();
        }
    }

    pub(super) fn undo(&mut self) {
        let Some(Undo { text, cursor, typed }) = self.undos.pop() else { return };
        self.notice = self.run_text(text, Target::Time(cursor.at_ms)).err().map(Notice::refusal);
        if self.target.is_none() {
            self.move_cursor(Cursor { step: cursor.step.min(self.cursor.step), ..self.cursor });
        }
        if let Some(typed) = typed {
            self.problem = Scenario::parse(&typed).err();
            self.text = typed;
        }
    }

    /// A long run can fail after it was accepted, and then the one before it comes back.
    pub(super) fn simulate(&mut self) {
        let outcome = self.run.borrow_mut().advance();
        // Drawing takes time in step with the trace, so it waits until that has grown by a share.
        let has_grown = self.run().trace().steps.len() > self.drawn_steps + self.drawn_steps / 4;
        if has_grown || self.run().is_finished() {
            self.trace_changed();
        }
        if let Err(problem) = outcome {
            let (text, earlier_problem) = (self.text.clone(), self.problem.take());
            self.undo();
            (self.text, self.problem) = (text, earlier_problem.or(Some(problem)));
        }
    }

    fn try_edit(&mut self, edit: &Edit) -> Result<Option<Notice>, Problem> {
        let (scenario, at_ms) = (self.scenario.0.clone(), self.cursor.at_ms);
        let draft = Draft::new(&self.running_text)?;
        let run = self.run();
        let editor =
            Editor { scenario: &scenario, trace: run.trace(), now: &self.moment.now, at_ms, draft };
        let mut edited = editor.apply(edit);
        drop(run);

        let is_fork = matches!(edited.target, Target::Happening(_));
        let later = scenario.events().iter().filter(|event| is_fork && event.at_ms > at_ms);
        let dropped: Vec<usize> = later.clone().map(|event| event.position).collect();
        let unforked = Some((edited.draft.to_string(), edited.target));
        edited.draft.remove_events(&dropped);
        self.change_to(edited.draft.to_string(), edited.target)?;
        if dropped.is_empty() {
            return Ok(edited.remark.map(|text| Notice::remark(text.to_owned())));
        }
        let named = later.map(|it| {
            format!(
                "`{}`",
                [it.action.verb().key(), it.action.consumer().unwrap_or("")].join(" ").trim_end()
            )
        });
        let (at, lost) = (words::span(at_ms), words::list(&named.collect::<Vec<_>>()));
        Ok(Some(Notice {
            unforked,
            ..Notice::remark(format!("The run forks at {at}, and drops {lost}."))
        }))
    }

    fn change_to(&mut self, text: String, target: Target) -> Result<(), Problem> {
        let before = Undo { text: self.running_text.clone(), cursor: self.cursor, typed: None };
        self.run_text(text, target)?;
        if self.undos.len() == MAX_UNDOS {
            self.undos.remove(0);
        }
        self.undos.push(before);
        Ok(())
    }

    /// On an error the last good run stays, and so does the cursor.
    fn run_text(&mut self, text: String, target: Target) -> Result<(), Problem> {
        let scenario = Scenario::parse(&text)?;
        (self.wanted, self.is_stopped) = (None, false);
        let outcome = self.run.borrow_mut().switch_to(scenario.clone());
        self.target = Some(if outcome.is_ok() { target } else { Target::Time(self.cursor.at_ms) });
        if outcome.is_ok() {
            self.scenario = scenario.into();
            (self.running_text, self.text, self.problem) = (text.clone(), text, None);
        }
        self.trace_changed();
        outcome
    }
}
