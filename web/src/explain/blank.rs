//! What the tab offers when it has nothing to show. An example is fetched when it is chosen.

use yew::prelude::*;

use super::Action;
use crate::controls::send;

pub(super) struct Example {
    title: &'static str,
    about: &'static str,
    /// A taste of what it looks like.
    glimpse: &'static str,
    pub path: &'static str,
    /// The name to list it under. Without one it goes into the box.
    pub file_name: Option<&'static str>,
}

static EXAMPLES: [Example; 4] = [
    Example {
        title: "A capture",
        about: "pcap or pcapng, on any port. Replays message by message.",
        glimpse: "tcpdump -w checkout.pcap port 9092",
        path: "examples/incident/checkout.pcap",
        file_name: Some("checkout.pcap"),
    },
    Example {
        title: "A broker's log",
        about: "Either protocol. Add a client's log to learn why it left.",
        glimpse: "Preparing to rebalance group checkout",
        path: "examples/incident/broker.log",
        file_name: None,
    },
    Example {
        title: "A table",
        about: "From kafka-consumer-groups, rpk or kcat -L.",
        glimpse: "GROUP  TOPIC  PARTITION  LAG",
        path: "examples/incident/describe.txt",
        file_name: None,
    },
    Example {
        title: "Bytes",
        about: "Hex, a dump, base64, or what a debugger printed.",
        glimpse: "0x0030:  0000 00a1 000b 0005 0000",
        path: "examples/first-join.tcpdump.txt",
        file_name: None,
    },
];

/// An example takes the place of nothing, so they are offered only if there `is_nothing`.
pub(super) fn view(is_nothing: bool, act: &Callback<Action>) -> Html {
    let card = |example: &'static Example| {
        html! {
            <button class="example card" onclick={send(act, Action::Try(example))}>
                <b>{example.title}</b>
                <span class="muted">{example.about}</span>
                <code aria-hidden="true">{example.glimpse}</code>
            </button>
        }
    };
    html! {
        <div class="blank">
            <h2>{"Why did the group rebalance?"}</h2>
            <p>{"Give it whatever you have. You get one row for each rebalance: what set it off, whom everyone \
                 waited for, and what moved."}</p>
            if is_nothing {
                <h3 class="eyebrow">{"Or try a real one"}</h3>
                <div class="examples">{for EXAMPLES.iter().map(card)}</div>
            }
        </div>
    }
}
