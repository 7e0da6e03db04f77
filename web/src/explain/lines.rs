//! An input's text, around a line or a page at a time.

use std::ops::Range;

use groupscope_explain::{Content, Input};
use yew::prelude::*;

use super::pages;
use crate::dom;
use crate::shared::Shared;

const CONTEXT_LINES: usize = 2;
const LINES_PER_PAGE: usize = 200;
const MAX_LINE_CHARS: usize = 4000;

pub(super) fn text_of(input: &Input) -> Option<&str> {
    match &input.content {
        Content::Text { text, .. } => Some(text),
        _ => None,
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct LinesProps {
    pub input: Shared<Input>,
    /// The line to mark, from 1.
    pub line: Option<usize>,
}

/// The line, and those next to it.
#[component]
pub(super) fn Excerpt(LinesProps { input, line }: &LinesProps) -> Html {
    let position = line.unwrap_or(1).saturating_sub(1);
    let shown = position.saturating_sub(CONTEXT_LINES)..position + CONTEXT_LINES + 1;
    html! {
        <div class="lines excerpt" role="group" aria-label="The line in its text" tabindex="0">
            {rows(text_of(input).unwrap_or_default(), shown, *line)}
        </div>
    }
}

/// It opens on the page of the marked line.
#[component]
pub(super) fn Lines(LinesProps { input, line }: &LinesProps) -> Html {
    let text = text_of(input).unwrap_or_default();
    let length = *use_memo(input.clone(), |_| text.lines().count());
    let (position, scroller) = (use_state(|| line.unwrap_or(1).saturating_sub(1)), use_node_ref());
    let page = pages::around(*position, length, LINES_PER_PAGE);
    let is_marked = line.is_some_and(|line| page.contains(&line.saturating_sub(1)));
    let node = scroller.clone();
    use_effect_with(page.start, move |_| {
        dom::reveal(&node, if is_marked { "[aria-current]" } else { "p" });
    });
    let turn = Callback::from(move |to| position.set(to));
    html! {
        <>
            <div class="lines" role="group" aria-label="Lines" tabindex="0" ref={scroller}>{rows(text, page.clone(), *line)}</div>
            {pages::pager("lines", &page, length, &turn)}
        </>
    }
}

fn rows(text: &str, shown: Range<usize>, marked: Option<usize>) -> Html {
    let row = |(number, line): (usize, &str)| {
        let end = line.char_indices().nth(MAX_LINE_CHARS).map_or(line.len(), |(at, _)| at);
        html! {
            <p aria-current={(marked == Some(number)).then_some("true")}>
                <span class="line-number">{number}</span>
                <span>{&line[..end]}if end < line.len() { {"…"} }</span>
            </p>
        }
    };
    (1..).zip(text.lines()).skip(shown.start).take(shown.len()).map(row).collect()
}
