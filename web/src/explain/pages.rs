//! A window on a long list.

use std::ops::Range;

use yew::prelude::*;

use crate::controls::{figure, flag, send};

/// The page of a list of `length` items that holds the one at `position`.
pub(super) fn around(position: usize, length: usize, per_page: usize) -> Range<usize> {
    let first = position.min(length.saturating_sub(1)) / per_page * per_page;
    first..length.min(first + per_page)
}

/// Nothing for a list that fits on one page. `turn` gets a position on the page to show.
pub(super) fn pager(
    noun: &str,
    page: &Range<usize>,
    length: usize,
    turn: &Callback<usize>,
) -> Html {
    if page.len() == length {
        return Html::default();
    }
    // A button that is really disabled would drop the keyboard's focus.
    let button = |label: &'static str, position: usize| {
        let is_here = page.contains(&position);
        html! {
            <button class="quiet" aria-disabled={flag(is_here)} onclick={(!is_here).then(|| send(turn, position))}>{label}</button>
        }
    };
    let [first, last, all] = [page.start + 1, page.end, length].map(|it| figure(it as u64));
    html! {
        <div class="pager" role="group" aria-label={format!("Pages of {noun}")}>
            <span class="muted number">{format!("{first}–{last} of {all}")}</span>
            {button("First", 0)}
            {button("Previous", page.start.saturating_sub(1))}
            {button("Next", page.end.min(length - 1))}
            {button("Last", length - 1)}
        </div>
    }
}

#[cfg(test)]
mod tests {
    use super::around;

    #[test]
    fn a_page_holds_its_position_and_stays_inside_the_list() {
        let pages = [(0, 0), (0, 7), (9, 25), (10, 25), (24, 25), (99, 25), (99, 20)];
        let expected = [0..0, 0..7, 0..10, 10..20, 20..25, 20..25, 10..20];
        assert_eq!(pages.map(|(position, length)| around(position, length, 10)), expected);
    }
}
