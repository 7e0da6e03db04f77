//! The selected step: what it does and why, and its frame if it has one.

use groupscope_trace::{CommitOutcome, Flow, Step, Stimulus, Trace, narrate, words};
use groupscope_wire::{Direction, ErrorCode};
use yew::prelude::*;

use super::{Recording, name_tag};
use crate::controls::send;
use crate::inspector::{Frame, Inspector};

#[derive(Properties, PartialEq)]
pub(crate) struct DetailsProps {
    pub recording: Recording,
    pub step: usize,
    /// Given when the cursor is somewhere else.
    pub on_jump: Option<Callback<usize>>,
    /// What shows the step if it has no frame, such as a log's line.
    #[prop_or_default]
    pub evidence: Option<Html>,
    /// While steps pass too quickly to be read out.
    #[prop_or_default]
    pub is_quiet: bool,
    /// As for the inspector.
    #[prop_or_default]
    pub field: Option<String>,
    #[prop_or_default]
    pub on_field: Callback<String>,
}

#[component]
pub(crate) fn Details(props: &DetailsProps) -> Html {
    let DetailsProps { recording, step: index, on_jump, evidence, is_quiet, field, on_field } =
        props;
    let source = recording.read();
    let trace = source.trace();
    let Some(step) = trace.steps.get(*index) else { return Html::default() };
    let narration = narrate(trace, *index, &mut source.analysis().before(trace, *index));
    let frame =
        step.message().and_then(|sent| Some(Frame::new(sent.bytes.clone()?, sent.inspect()?)));
    // A reply stands for its request's commit.
    let request = step.message().and_then(|sent| sent.request).unwrap_or(*index);
    let commits = source.flow().map_or(&[][..], Flow::commits);
    let commit = commits.get(commits.partition_point(|it| it.step < request));
    // Live follows no commits, and leaves their code out.
    let commit = commit.filter(|it| cfg!(feature = "site") && it.step == request);
    // At the wrong broker, the generations have no bearing, and the narration has said the rest.
    let commit =
        commit.filter(|it| it.outcome != CommitOutcome::Refused(ErrorCode::NOT_COORDINATOR));
    let sentences = narration.sentences.into_iter().map(|sentence| {
        let pieces = sentence.pieces.into_iter().map(|(text, client)| {
            client.map_or_else(|| text.into(), |client| name_tag(trace, client))
        });
        html! { <><@{if sentence.is_key { "strong" } else { "span" }}>{for pieces}</@>{" "}</> }
    });
    html! {
        <>
            <header class="story" aria-live={if *is_quiet { "off" } else { "polite" }} aria-atomic="true" tabindex="0">
                <p class="route">
                    <span>{route(trace, step)}</span>
                    if !trace.is_untimed { <span class="time">{words::time(step.at_ms)}</span> }
                    if let Some(on_jump) = on_jump {
                        <button class="link" onclick={send(on_jump, *index)}>{"Go back to here"}</button>
                    }
                </p>
                <h2>{narration.title}</h2>
                <p>{for sentences}</p>
                if let Some(commit) = commit {
                    <p class={classes!("commit-fate", (commit.outcome != CommitOutcome::Accepted).then_some("problem"))}>
                        <b>{"This commit"}</b>{" "}{commit.describe()}
                    </p>
                }
            </header>
            if let Some(frame) = frame {
                <Inspector {frame} field={field.clone()} {on_field} />
            } else if let Some(evidence) = evidence {
                {evidence.clone()}
            } else {
                <p class="no-bytes muted">{"No bytes cross the network in this step."}</p>
            }
        </>
    }
}

fn route(trace: &Trace, step: &Step) -> Html {
    match (&step.stimulus, step.client()) {
        (Stimulus::Message(sent), _) if sent.direction == Direction::Request => {
            html! { <>{name_tag(trace, sent.client)}{format!(" → {}", broker(sent.broker))}</> }
        }
        (Stimulus::Message(sent), _) => {
            html! { <>{format!("{} → ", broker(sent.broker))}{name_tag(trace, sent.client)}</> }
        }
        (Stimulus::Broker(id), _) => format!("inside {}", broker(*id)).into(),
        (_, Some(client)) => html! { <>{"inside "}{name_tag(trace, client)}</> },
        _ => "the cluster".into(),
    }
}

/// An import may not show which broker it is.
fn broker(id: i32) -> String {
    if id < 0 { "the broker".to_owned() } else { format!("broker {id}") }
}
