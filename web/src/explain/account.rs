//! One group of an incident, as the views show it.

use std::rc::Rc;

use groupscope_events::Millis;
use groupscope_explain::{Emptying, Incident, Input, Place, Row};
use groupscope_logs::GroupLayout;
use groupscope_trace::file::Saved;
use groupscope_trace::{GroupId, Summary};
use yew::prelude::*;

use crate::controls::colour;
use crate::viewer::{Reel, Viewer};
use crate::views::Recording;

/// A [`groupscope_explain::Report`] that can be kept, with short names for member ids.
pub(super) struct Report {
    pub summary: Summary,
    pub rows: Vec<Row>,
    /// In order, each with the time of its first sign.
    pub history: Vec<(Millis, Episode)>,
    pub layouts: Vec<(usize, GroupLayout)>,
    pub notes: Vec<String>,
}

/// What gets a row in the answer.
pub(super) enum Episode {
    /// A position among the rows, and among the summary's rebalances.
    Rebalance(usize),
    Emptying(Emptying),
    /// The summary's rebalance in progress, with its first step.
    Open(usize),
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
        let mut history = Vec::new();
        let steps = &report.incident.trace.steps;
        let mut add = |step: usize, episode| history.push((steps[step].at_ms, episode));
        let named = |it: &Emptying| {
            let mut named = it.clone();
            named.trigger = it.trigger.as_deref().map(|id| report.name(id));
            named
        };
        let mut emptyings = report.emptyings.iter().map(named).peekable();
        for (nth, row) in rows.iter().enumerate() {
            while let Some(it) = emptyings.next_if(|it| it.step < row.joined_step) {
                add(it.step, Episode::Emptying(it));
            }
            add(row.started_step.unwrap_or(row.joined_step), Episode::Rebalance(nth));
        }
        emptyings.for_each(|it| add(it.step, Episode::Emptying(it)));
        if let Some((_, start)) =
            report.summary.in_progress.as_ref().zip(report.analysis.open_rebalance())
        {
            add(start.step, Episode::Open(start.step));
        }
        let layouts = report.layouts.iter().map(|&(input, layout)| (input, layout.clone()));
        let layouts = layouts.collect();
        Self { layouts, rows, history, summary: report.summary, notes: report.notes }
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
        self.report().is_some_and(|report| !report.history.is_empty())
    }

    pub(super) fn has_a_cause(&self) -> bool {
        let mut rows = self.report().into_iter().flat_map(|it| &it.summary.rebalances);
        rows.any(|row| row.cause != groupscope_trace::Cause::Unknown)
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
