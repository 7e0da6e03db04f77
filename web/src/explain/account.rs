//! One group of an incident, as the views show it.

use std::ops::Deref;
use std::rc::Rc;

use groupscope_explain::{Incident, Input, Place, Row};
use groupscope_logs::GroupLayout;
use groupscope_trace::file::Saved;
use groupscope_trace::{GroupId, Summary};
use yew::prelude::*;

use crate::controls::colour;
use crate::viewer::{Reel, Viewer};
use crate::views::Recording;

/// A value that is compared by identity, since it is only ever replaced whole.
pub(super) struct Shared<T>(pub Rc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A [`groupscope_explain::Report`] that can be kept, with short names for member ids.
pub(super) struct Report {
    pub summary: Summary,
    pub rows: Vec<Row>,
    pub layouts: Vec<(usize, GroupLayout)>,
    pub notes: Vec<String>,
}

impl Report {
    fn of(mut report: groupscope_explain::Report<'_>) -> Self {
        let mut rows = std::mem::take(&mut report.rows);
        for row in &mut rows {
            for moved in row.moves.iter_mut().flatten().chain(&mut row.given) {
                moved.from = moved.from.as_deref().map(|id| report.name(id));
                moved.to = report.name(&moved.to);
            }
        }
        let layouts = report.layouts.iter().map(|&(input, layout)| (input, layout.clone()));
        Self { layouts: layouts.collect(), rows, summary: report.summary, notes: report.notes }
    }
}

pub(super) struct Account {
    pub incident: Rc<Incident>,
    /// Empty while names are replaced, so that no view can show the real ones.
    pub inputs: Vec<Rc<Input>>,
    /// `None` if the inputs name no group.
    pub group: Option<(GroupId, Report)>,
    /// `None` if there are no steps to show.
    pub recording: Option<Recording>,
}

impl Account {
    pub(super) fn new(
        incident: Rc<Incident>,
        inputs: Vec<Rc<Input>>,
        group: Option<GroupId>,
    ) -> (Self, Option<Viewer>) {
        let playable = group.filter(|_| !incident.trace.steps.is_empty());
        // `Incident::saved` may drop steps, and the places count them all.
        let whole = || Saved {
            trace: incident.trace.clone(),
            began_unix_ms: incident.began_unix_ms,
            is_trimmed: false,
        };
        let viewer = playable.map(|group| Viewer::new(Reel::of_group(whole(), group)));
        let group = group.map(|group| (group, Report::of(incident.report(group))));
        let recording = viewer.as_ref().map(Viewer::recording);
        (Self { incident, inputs, group, recording }, viewer)
    }

    pub(super) fn report(&self) -> Option<&Report> {
        self.group.as_ref().map(|(_, report)| report)
    }

    pub(super) fn group_name(&self) -> &str {
        self.report().map_or("", |report| &report.summary.group)
    }

    pub(super) fn has_rebalances(&self) -> bool {
        let summary = self.report().map(|report| &report.summary);
        summary.is_some_and(|it| !it.rebalances.is_empty() || it.in_progress.is_some())
    }

    pub(super) fn input_name(&self, input: usize) -> &str {
        self.incident.sources.get(input).map_or("", |source| &source.name)
    }

    /// Such as `packet 12`.
    pub(super) fn location(&self, place: Place) -> Option<String> {
        self.incident.locate(place).map(|location| location.to_string())
    }

    /// The class that gives a consumer its colour.
    pub(super) fn colour_of(&self, name: &str) -> Option<&'static str> {
        let group = self.group.as_ref().map(|(group, _)| *group);
        let mut clients = self.incident.trace.clients.iter();
        clients.position(|client| client.group == group && client.name == name).map(colour)
    }

    pub(super) fn name_tag(&self, name: &str) -> Html {
        html! { <b class={classes!("who", self.colour_of(name))}>{name}</b> }
    }
}
