//! A lesson's text as elements. None of it is ever read as HTML.

use groupscope_lesson::{Cue, Node};
use yew::prelude::*;

/// Without `on_cue`, claims are plain words.
pub(super) fn nodes(nodes: &[Node], on_cue: Option<&Callback<Cue>>) -> Html {
    nodes.iter().map(|it| node(it, on_cue)).collect()
}

pub(super) fn node(node: &Node, on_cue: Option<&Callback<Cue>>) -> Html {
    match node {
        Node::Text(text) => text.into(),
        Node::Fence(fence) => html! { <pre tabindex="0"><code>{&fence.text}</code></pre> },
        Node::Image(file, _) => html! { <img src={format!("lessons/{file}")} alt={node.text()} /> },
        Node::Link(address, inside) => {
            html! { <a href={address.clone()}>{nodes(inside, None)}</a> }
        }
        Node::Element(name @ ("br" | "hr"), _) => html! { <@{*name} /> },
        Node::Element("thead", cells) => html! { <tr>{nodes(cells, on_cue)}</tr> },
        Node::Element(name, inside) => html! { <@{below_title(name)}>{nodes(inside, on_cue)}</@> },
        Node::Claim(claim, inside) => match claim.cue().zip(on_cue) {
            Some((cue, on_cue)) => {
                cue_link(on_cue.reform(move |()| cue.clone()), nodes(inside, None))
            }
            None => nodes(inside, None),
        },
    }
}

/// The page has the first level, and the lesson's title the second.
fn below_title(name: &'static str) -> &'static str {
    match name {
        "h1" | "h2" => "h3",
        "h3" | "h5" | "h6" => "h4",
        _ => name,
    }
}

/// A `<button>` would not wrap with the words around it.
fn cue_link(show: Callback<()>, words: Html) -> Html {
    let onclick = show.reform(|_| ());
    let onkeydown = move |event: KeyboardEvent| {
        if matches!(event.key().as_str(), "Enter" | " ") {
            event.prevent_default();
            show.emit(());
        }
    };
    html! { <span class="cue" role="button" tabindex="0" title="Show it in the figure" {onclick} {onkeydown}>{words}</span> }
}
