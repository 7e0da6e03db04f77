//! What is being played, and the switches that change it.

use groupscope_aeron::{Deal, Report};
use yew::prelude::*;

use super::Action;
use crate::controls::{checkbox, select, send_if};

macro_rules! example {
    ($title:literal, $file:literal) => {
        ($title, include_str!(concat!("../../../static/examples/schemes/", $file, ".toml")))
    };
}

pub(super) const EXAMPLES: [(&str, &str); 6] = [
    example!("A crash, and a new worker", "crash"),
    example!("A frozen worker", "frozen"),
    example!("Round robin and order", "round-robin"),
    example!("Two of three die", "two-down"),
    example!("The publisher restarts", "new-session"),
    example!("Frames and positions", "frames"),
];

/// Only the tab has `text`, by which the example is known.
pub(super) fn header(
    report: &Report,
    text: Option<&str>,
    is_read_only: bool,
    act: &Callback<Action>,
) -> Html {
    let has_archive = report.scenario.has_archive;
    let examples = text.map(|text| {
        let title = EXAMPLES.iter().find(|it| it.1 == text).map_or("Your own", |it| it.0);
        let choose = send_if(act, |title: String| {
            Some(Action::Replace(EXAMPLES.iter().find(|it| it.0 == title)?.1))
        });
        select("Example", title, &EXAMPLES.map(|it| it.0), choose)
    });
    let comments = text.unwrap_or_default().lines().map_while(|line| line.strip_prefix("# "));
    let about: String = comments.flat_map(|line| [line, " "]).collect();
    html! {
        <header>
            if text.is_some() {
                <div>
                    <h2>{"One Aeron stream, shared four ways"}</h2>
                    <p>
                        {"Aeron has no consumer groups. These are the schemes that people build instead. "}
                        <a href="#lessons/aeron">{"Take the lesson"}</a>{"."}
                    </p>
                </div>
            }
            <p class="muted">{about}{report.workload()}</p>
            if !is_read_only {
                <div class="switches">
                    {examples}
                    {select("Deal by", report.scenario.deal.name(), &Deal::NAMES, act.reform(|deal| Action::Set("stream.deal", deal)))}
                    {checkbox("Archive", has_archive, act.reform(move |_| Action::Set("archive", (!has_archive).to_string())))}
                </div>
            }
        </header>
    }
}
