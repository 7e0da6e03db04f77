//! Going to a [`Place`], and naming the one that the playground is at.

use groupscope_trace::{Bookmark, Weight};

use super::{Notice, State};
use crate::place::Place;
use crate::playground::run::Target;
use crate::playground::{Opening, examples};
use crate::views::{Cursor, Source};

impl State {
    /// Whether going there takes another run.
    pub(in crate::playground) fn would_change(&self, place: &Place) -> bool {
        examples::or_first(&place.scenario) != self.running_text || !place.draft.is_empty()
    }

    pub(super) fn visit(&mut self, Opening { place, source }: &Opening, fallback: Target) {
        (self.playback, self.notice) = (None, None);
        self.field = Some(place.field.clone()).filter(|it| !it.is_empty());
        self.min_weight = if place.shows_routine { Weight::Routine } else { Weight::Notable };
        self.replace(examples::or_first(&place.scenario), *source);
        (self.target, self.wanted) = (Some(fallback), None);
        match place.step.parse() {
            Ok(step) => self.wanted = Some((step, place.selected.parse().ok())),
            Err(_) if place.step.is_empty() => {}
            Err(cause) => self.notice = Some(Notice::error(format!("{cause}."))),
        }
        self.follow_target();
        if !place.draft.is_empty() {
            self.text.clone_from(&place.draft);
            self.read_text();
        }
    }

    /// Whether the cursor has got there, or the run has turned out not to have the step.
    pub(super) fn reach(&mut self, step: &Bookmark, selected: Option<&Bookmark>) -> bool {
        let run = self.run();
        let find = |it: &Bookmark| it.find(run.trace(), run.analysis());
        let found = find(step).filter(|it| run.is_finished() || it.1 < run.trace().end_ms);
        let (selected, is_finished) = (selected.and_then(find), run.is_finished());
        drop(run);
        match found {
            Some((index, at_ms)) => {
                self.target = None;
                self.move_cursor(Cursor { step: index, at_ms });
                let shown = if step.is_time() { self.selected } else { index };
                self.selected = selected.map_or(shown, |(selected, _)| selected.min(index));
            }
            None if is_finished => {
                self.notice = Some(Notice::error(format!("The run has no step `{step}`.")));
            }
            None => return false,
        }
        true
    }

    /// `None` while the cursor is on its way to somewhere that is not simulated yet.
    pub(in crate::playground) fn place(&self) -> Option<Place> {
        let run = self.run();
        let (trace, cursor) = (run.trace(), self.cursor);
        let step = Bookmark::of(trace, cursor.step, cursor.at_ms);
        let implied = if step.is_time() {
            run.latest_step(cursor.step, self.min_weight)
        } else {
            cursor.step
        };
        let selected = run.at_step(self.selected);
        let selected = Bookmark::of(trace, selected.step, selected.at_ms);
        self.target.is_none().then(|| Place {
            scenario: self.running_text.clone(),
            draft: if self.has_unread_text() { self.text.clone() } else { String::new() },
            step: step.to_string(),
            selected: if self.selected == implied { String::new() } else { selected.to_string() },
            field: self.field.clone().unwrap_or_default(),
            panel: String::new(),
            shows_routine: self.min_weight == Weight::Routine,
        })
    }
}
