//! The bytes, sixteen to a row and tinted field by field.

use std::ops::Range;

use groupscope_wire::inspect::Name;
use yew::prelude::*;

use super::{Action, Frame};
use crate::controls::{send, send_if};

const BYTES_PER_ROW: usize = 16;
pub(super) const BYTES_PER_PAGE: usize = 64 * BYTES_PER_ROW;

pub(super) fn rows(
    frame: &Frame,
    selected: Option<Range<usize>>,
    first_byte: usize,
    act: &Callback<Action>,
) -> Html {
    let end = frame.bytes.len().min(first_byte + BYTES_PER_PAGE);
    let tints = tints(frame, first_byte..end);
    let cell = |offset: usize, text: String| {
        let class = tints.get(offset - first_byte).copied();
        let is_selected = selected.as_ref().is_some_and(|span| span.contains(&offset));
        html! {
            <@{if is_selected { "mark" } else { "span" }} {class} data-offset={offset.to_string()}>{text}</@>
        }
    };
    let rows = (first_byte..end).step_by(BYTES_PER_ROW).map(|start| {
        let offsets = start..end.min(start + BYTES_PER_ROW);
        let byte = |offset: usize| frame.bytes[offset];
        html! {
            <div class="hex-row">
                <span class="offset">{format!("{start:04x}")}</span>
                <span class="octets">{for offsets.clone().map(|at| cell(at, format!("{:02x}", byte(at))))}</span>
                <span class="ascii" aria-hidden="true">{for offsets.map(|at| cell(at, printable(byte(at))))}</span>
            </div>
        }
    });
    let select = send_if(act, |event: MouseEvent| {
        let offset = event.target_dyn_into::<web_sys::Element>()?.get_attribute("data-offset")?;
        offset.parse().ok().map(Action::SelectByte)
    });
    let turn = |to: usize, label: &'static str| {
        html! {
            <button class="page" onclick={send(act, Action::ShowBytesFrom(to))}>{label}</button>
        }
    };
    html! {
        <>
            if first_byte > 0 { {turn(first_byte - BYTES_PER_PAGE, "Earlier bytes")} }
            <div onclick={select}>{for rows}</div>
            if end < frame.bytes.len() { {turn(end, "Later bytes")} }
        </>
    }
}

/// A class for each byte, which alternates from one field to the next.
fn tints(frame: &Frame, page: Range<usize>) -> Vec<&'static str> {
    let mut tints = Vec::with_capacity(page.len());
    let leaves = frame.inspection.leaves().skip_while(|(_, leaf)| leaf.span().end <= page.start);
    for (position, (_, leaf)) in leaves.take_while(|(_, leaf)| leaf.offset < page.end).enumerate() {
        let tint = match leaf.name {
            Name::Field("unread") => "wrong",
            _ if position % 2 == 0 => "even",
            _ => "odd",
        };
        tints.resize(leaf.span().end.min(page.end) - page.start, tint);
    }
    tints
}

fn printable(byte: u8) -> String {
    if byte.is_ascii_graphic() { char::from(byte) } else { '·' }.to_string()
}
