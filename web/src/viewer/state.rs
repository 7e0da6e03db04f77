//! A cursor and a selection over a trace that may grow, and be replaced by a trimmed one.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use groupscope_events::Millis;
use groupscope_trace::Weight;
use groupscope_trace::file::{Applied, FileError, Update};

use super::reel::{Bookmark, Reel};
use crate::views::{Cursor, Moment, Recording, Source};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Move {
    Start,
    Back,
    Step,
    RunToStable,
    Hold,
    Now,
    Seek(Millis),
    Jump(usize),
    Select(usize),
    ShowRoutine(bool),
}

pub(crate) struct Viewer {
    shown: Rc<RefCell<Reel>>,
    /// The same as `shown`, unless the server has dropped the selected step. Then the old trace
    /// stays on screen until the viewer moves past its end.
    latest: Rc<RefCell<Reel>>,
    revision: u64,
    pub is_following: bool,
    pub cursor: Cursor,
    pub moment: Moment,
    pub selected: usize,
    pub min_weight: Weight,
    /// Whether the moment is the one before it, found again in a new trace.
    pub is_same_place: bool,
}

struct Place {
    cursor: Bookmark,
    cursor_unix_ms: u64,
    selected: Bookmark,
}

impl Viewer {
    /// Starts at the end.
    pub(crate) fn new(reel: Reel) -> Self {
        let reel = Rc::new(RefCell::new(reel));
        let mut viewer = Self {
            moment: Moment::new(Recording::new(reel.clone(), 0), 0),
            shown: reel.clone(),
            latest: reel,
            revision: 0,
            is_following: true,
            cursor: Cursor::default(),
            selected: 0,
            min_weight: Weight::Notable,
            is_same_place: false,
        };
        viewer.go(Move::Now);
        viewer
    }

    pub(crate) fn reel(&self) -> Ref<'_, Reel> {
        self.shown.borrow()
    }

    /// Changes whenever a step arrives, where the moment's own changes only if the cursor moves.
    pub(crate) fn recording(&self) -> Recording {
        Recording::new(self.shown.clone(), self.revision)
    }

    /// Changes as time passes, too.
    pub(crate) fn recording_with_time(&self) -> Recording {
        Recording::new(self.shown.clone(), self.revision.wrapping_add(self.reel().trace().end_ms))
    }

    pub(crate) fn is_outdated(&self) -> bool {
        !Rc::ptr_eq(&self.shown, &self.latest)
    }

    pub(crate) fn behind_ms(&self) -> Millis {
        let latest = self.latest.borrow();
        let now_ms = latest.unix_ms(latest.trace().end_ms);
        now_ms.saturating_sub(self.reel().unix_ms(self.cursor.at_ms))
    }

    pub(crate) fn take(&mut self, update: &Update) -> Result<(), FileError> {
        let place = (!self.is_following && !self.is_outdated()).then(|| self.place());
        let known_steps = self.latest.borrow().trace().steps.len();
        let applied = match Reel::of_whole(update) {
            Ok(reel) => {
                self.latest = Rc::new(RefCell::new(reel));
                Applied::Replaced
            }
            Err(_) => self.latest.borrow_mut().take(update)?,
        };
        let has_grown = self.latest.borrow().trace().steps.len() > known_steps;
        self.revision += u64::from(has_grown || applied == Applied::Replaced);
        match place {
            Some(place) if applied == Applied::Replaced => self.return_to(&place),
            None if self.is_following => self.go(Move::Now),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn go(&mut self, to: Move) {
        match to {
            Move::Start => self.hold_at_step(0),
            Move::Back => self.hold_at_step(self.previous_step()),
            Move::Step => self.advance(|reel, step, weight| reel.next_step(step, weight)),
            Move::RunToStable => self.advance(|reel, step, _| reel.next_rest(step)),
            Move::Hold => self.is_following = false,
            Move::Now => {
                (self.shown, self.is_following) = (self.latest.clone(), true);
                let end = self.reel().at_time(Millis::MAX);
                self.move_cursor(end);
            }
            Move::Seek(at_ms) if at_ms >= self.reel().trace().end_ms && !self.is_outdated() => {
                self.go(Move::Now);
            }
            Move::Seek(at_ms) => {
                let cursor = self.reel().at_time(at_ms);
                self.is_following = false;
                self.move_cursor(cursor);
            }
            Move::Jump(step) => self.hold_at_step(step),
            Move::Select(step) => (self.selected, self.is_following) = (step, false),
            Move::ShowRoutine(is_on) => {
                self.is_same_place = false;
                self.min_weight = if is_on { Weight::Routine } else { Weight::Notable };
                if self.is_following {
                    self.go(Move::Now);
                }
            }
        }
    }

    fn place(&self) -> Place {
        let reel = self.reel();
        Place {
            cursor: reel.bookmark(self.cursor.step),
            cursor_unix_ms: reel.unix_ms(self.cursor.at_ms),
            selected: reel.bookmark(self.selected),
        }
    }

    fn return_to(&mut self, place: &Place) {
        let selected = self.latest.borrow().find(&place.selected);
        if selected.is_none() && self.is_outdated() {
            return;
        }
        self.shown = self.latest.clone();
        let mut cursor = self.reel().at_time(self.reel().at_ms(place.cursor_unix_ms));
        cursor.step = self.reel().find(&place.cursor).unwrap_or(cursor.step);
        self.move_cursor(cursor);
        (self.selected, self.is_same_place) = (selected.unwrap_or(self.selected), true);
    }

    fn previous_step(&self) -> usize {
        let (reel, Cursor { step, at_ms }) = (self.reel(), self.cursor);
        let is_on_step = at_ms == reel.at_step(step).at_ms;
        reel.latest_step(step.saturating_sub(usize::from(is_on_step)), self.min_weight)
    }

    /// Goes to the step that `find` gives. Past the last comes the trace that replaced this one,
    /// and then the present.
    fn advance(&mut self, find: fn(&Reel, usize, Weight) -> Option<usize>) {
        let mut next = find(&self.reel(), self.cursor.step, self.min_weight);
        if next.is_none() && self.is_outdated() {
            let latest = self.latest.borrow();
            let seen_until = self.reel().unix_ms(self.reel().trace().end_ms);
            let seen = latest.trace().step_at(latest.at_ms(seen_until));
            next = find(&latest, seen, self.min_weight);
            self.shown = self.latest.clone();
        }
        match next {
            Some(step) => self.hold_at_step(step),
            None => self.go(Move::Now),
        }
    }

    fn hold_at_step(&mut self, step: usize) {
        let cursor = self.reel().at_step(step);
        self.move_cursor(cursor);
        (self.selected, self.is_following) = (cursor.step, false);
    }

    fn move_cursor(&mut self, cursor: Cursor) {
        let recording = self.recording();
        if (&recording, cursor.step) != (&self.moment.recording, self.moment.step) {
            self.moment = Moment::new(recording, cursor.step);
        }
        (self.cursor, self.is_same_place) = (cursor, false);
        self.selected = self.shown.borrow().latest_step(cursor.step, self.min_weight);
    }
}
