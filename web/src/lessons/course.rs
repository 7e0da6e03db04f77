//! The list of lessons, with how far the reader has come.

use groupscope_lesson::{Course, Entry};
use yew::prelude::*;

use super::progress::Progress;
use super::prose;
use crate::icons::Icon;

pub(super) fn list(course: &Course, progress: &Progress) -> Html {
    let is_done = |entry: &Entry| progress.counts(&entry.name).is_some_and(|it| it.0 >= it.1);
    let next = course.entries.iter().find(|entry| !is_done(entry));
    let has_begun = course.entries.iter().any(|entry| progress.counts(&entry.name).is_some());
    let item = |(entry, number): (&Entry, usize)| {
        html! {
            <li class={is_done(entry).then_some("done")}>
                <a href={address(entry)}>
                    <span class="ordinal" aria-hidden="true">if is_done(entry) { {Icon::Tick} } else { {number} }</span>
                    <b>{&entry.title}</b>
                    <span class="muted">{&entry.about}</span>
                    {progress.counts(&entry.name).map(|(solved, total)| meter(solved, total))}
                </a>
            </li>
        }
    };
    html! {
        <div class="course">
            <h2 class="title" tabindex="-1">{&course.title}</h2>
            <div class="prose">{prose::nodes(&course.introduction, None)}</div>
            {next.map(|entry| button(entry, if has_begun { "Continue" } else { "Start" }))}
            <ol class="card">{for course.entries.iter().zip(1..).map(item)}</ol>
        </div>
    }
}

pub(super) fn button(entry: &Entry, verb: &str) -> Html {
    html! { <a class="onward" href={address(entry)}>{format!("{verb}: {}", entry.title)}{Icon::Chevron}</a> }
}

pub(super) fn meter(solved: usize, total: usize) -> Html {
    html! { <span class={classes!("note", (solved >= total).then_some("good"))}>{format!("{solved} of {total} answered")}</span> }
}

fn address(entry: &Entry) -> String {
    format!("#lessons/{}", entry.name)
}
