//! What the tab knows of the server, and which trace it shows. Nothing here does I/O.

use std::rc::Rc;

use groupscope_trace::file::{Saved, Update};

use super::api::{self, Failure, Group, Order, Overview};
use crate::viewer::{Mode, Move, Reel, Viewer};

#[derive(Default)]
pub(super) struct State {
    /// The last that was heard, which stays when the server goes.
    pub overview: Option<Rc<Overview>>,
    /// Why the last request for the overview failed.
    pub outage: Option<Failure>,
    /// Whether the last overview lacked the group on screen.
    was_missing: bool,
    /// The group to poll. It becomes `watched` once its trace has come.
    chosen: Option<String>,
    watched: Option<Watched>,
    /// Why the chosen group's trace does not come.
    pub trace_problem: Option<String>,
    /// Hides the watched group for as long as it is open.
    pub file: Option<OpenFile>,
    pub file_problem: Option<String>,
    /// The last order, if it failed, and why.
    pub refusal: Option<(Order, String)>,
}

struct Watched {
    group: String,
    /// `None` asks for the whole trace again.
    cursor: Option<String>,
    viewer: Viewer,
}

pub(super) struct OpenFile {
    pub name: String,
    viewer: Viewer,
}

/// A request for what is new in a group.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Wanted {
    pub group: String,
    pub cursor: Option<String>,
}

impl State {
    pub(super) fn viewer(&self) -> Option<&Viewer> {
        self.file.as_ref().map(|it| &it.viewer).or(self.watched.as_ref().map(|it| &it.viewer))
    }

    pub(super) fn mode(&self) -> Mode {
        match (&self.file, &self.outage, self.group()) {
            (Some(_), ..) => Mode::File,
            (None, None, Some(_)) => Mode::Live,
            _ => Mode::Ended,
        }
    }

    /// The group on screen, as the server last described it.
    pub(super) fn group(&self) -> Option<&Group> {
        let watched = self.watched.as_ref().filter(|_| self.file.is_none())?;
        self.overview.as_ref()?.group(&watched.group)
    }

    pub(super) fn wanted(&self) -> Option<Wanted> {
        let group = self.chosen.clone().filter(|_| self.file.is_none() && self.outage.is_none())?;
        self.overview.as_ref()?.group(&group)?;
        let watched = self.watched.as_ref().filter(|watched| watched.group == group);
        Some(Wanted { cursor: watched.and_then(|watched| watched.cursor.clone()), group })
    }

    /// Returns whether anything changed.
    pub(super) fn hear_overview(&mut self, heard: Result<Overview, Failure>) -> bool {
        let overview = match heard {
            Ok(overview) => overview,
            Err(failure) => return self.outage.replace(failure.clone()) != Some(failure),
        };
        // A group is left out for a moment as it moves to another broker.
        let is_missing = self.group().is_some_and(|group| overview.group(&group.id).is_none());
        let was_missing = std::mem::replace(&mut self.was_missing, is_missing);
        if is_missing && !was_missing && self.outage.is_none() {
            return false;
        }
        let has_returned = self.outage.take().is_some();
        if has_returned {
            self.refusal = None;
        }
        if self.chosen.as_ref().is_none_or(|chosen| overview.group(chosen).is_none()) {
            let active = overview.groups.iter().find(|group| !group.members.is_empty());
            let first = active.or(overview.groups.first()).map(|group| group.id.clone());
            self.chosen = self.watched.as_ref().map(|watched| watched.group.clone()).or(first);
            self.trace_problem = None;
        }
        let is_new = self.overview.as_deref() != Some(&overview);
        if is_new {
            self.overview = Some(overview.into());
        }
        is_new || has_returned
    }

    pub(super) fn hear_update(&mut self, asked: &Wanted, heard: Result<Update, Failure>) {
        if self.wanted().as_ref() != Some(asked) {
            return;
        }
        self.trace_problem = match heard.and_then(|update| self.take(&asked.group, update)) {
            Err(Failure::Refused(sentence)) => Some(sentence),
            // The next overview tells whether the server is gone.
            _ => None,
        };
    }

    pub(super) fn hear_answer(&mut self, order: Order, heard: Result<(), Failure>) {
        self.refusal = match heard {
            Ok(()) => None,
            Err(Failure::Refused(sentence)) => Some((order, sentence)),
            Err(_) => Some((order, "The server did not answer.".to_owned())),
        };
    }

    pub(super) fn choose(&mut self, group: String) {
        (self.chosen, self.file) = (Some(group), None);
        (self.trace_problem, self.file_problem, self.refusal) = (None, None, None);
    }

    pub(super) fn go(&mut self, to: Move) {
        let file = self.file.as_mut().map(|file| &mut file.viewer);
        if let Some(viewer) = file.or(self.watched.as_mut().map(|watched| &mut watched.viewer)) {
            viewer.go(to);
        }
    }

    pub(super) fn open(&mut self, name: String, text: Result<String, String>) {
        match text.and_then(|text| Saved::read(&text).map_err(|error| error.to_string())) {
            Ok(saved) => {
                self.file = Some(OpenFile { name, viewer: Viewer::new(Reel::new(saved)) });
                self.file_problem = None;
            }
            Err(cause) => self.file_problem = Some(format!("Cannot open {name}: {cause}")),
        }
    }

    fn take(&mut self, group: &str, update: Update) -> Result<(), Failure> {
        let cursor = Some(update.cursor.clone());
        if let Some(watched) = self.watched.as_mut().filter(|watched| watched.group == group) {
            let taken = watched.viewer.take(&update);
            watched.cursor = cursor.filter(|_| taken.is_ok());
            return taken.map_err(api::unreadable);
        }
        let viewer = Viewer::new(Reel::of_whole(&update).map_err(api::unreadable)?);
        self.watched = Some(Watched { group: group.to_owned(), cursor, viewer });
        Ok(())
    }
}
