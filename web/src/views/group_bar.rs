//! The coordinator's state, and whom it waits for.

use groupscope_events::{GroupState, Millis};
use groupscope_trace::{Origin, Snapshot, Trace, words};
use yew::prelude::*;

use super::{Moment, name_tag};
use crate::icons::Icon;

const MAX_NAMED: usize = 4;
const STATES: [(GroupState, &str); 5] = [
    (GroupState::Empty, "The group has no members, though it may still hold offsets."),
    (
        GroupState::PreparingRebalance,
        "The coordinator is collecting a JoinGroup from every member.",
    ),
    (GroupState::CompletingRebalance, "The coordinator is waiting for the leader's assignment."),
    (GroupState::Stable, "Every member can have its assignment."),
    (GroupState::Dead, "The group has been deleted."),
];
const KIP_848_STATES: [(GroupState, &str); 5] = [
    STATES[0],
    (GroupState::Assigning, "The group has changed, and the targets have not been computed anew."),
    (GroupState::Reconciling, "Some member does not hold its target yet."),
    (GroupState::Stable, "Every member holds its target."),
    STATES[4],
];

#[derive(Properties, PartialEq)]
pub(crate) struct GroupBarProps {
    pub moment: Moment,
    pub at_ms: Millis,
}

#[component]
pub(crate) fn GroupBar(GroupBarProps { moment, at_ms }: &GroupBarProps) -> Html {
    let (source, now) = (moment.recording.read(), &moment.now);
    let all = if now.is_kip848() { &KIP_848_STATES } else { &STATES };
    let shown =
        all.iter().filter(|(state, _)| *state != GroupState::Dead || now.state == Some(*state));
    let states = shown.map(|&(state, meaning)| html! {
        <li class={state.name()} aria-current={(now.state == Some(state)).then_some("step")} title={meaning}>
            {Icon::Chevron}<span>{state.name()}</span>
        </li>
    });
    html! {
        <section class="group-bar card" role="group" aria-label="Coordinator">
            <ol class="states">{for states}</ol>
            <p class="outlook">
                if let Some(target_epoch) = now.state.and(now.target_epoch) {
                    <span title="It rises with each change to the members or to what they read">
                        {"group epoch "}<b>{now.generation}</b></span>
                    <span title="The group epoch that the targets were computed for">{"target epoch "}<b>{target_epoch}</b></span>
                } else if now.state.is_some() && now.generation >= 0 {
                    <span>{"generation "}<b>{now.generation}</b></span>
                }
                <span>{outlook(source.trace(), now, *at_ms)}</span>
            </p>
        </section>
    }
}

fn outlook(trace: &Trace, now: &Snapshot, at_ms: Millis) -> Html {
    // An import has no deadlines, and a log does not say who has joined.
    let is_classic_log = trace.origin == Some(Origin::Logs) && !now.is_kip848();
    if trace.origin.is_some() && (is_classic_log || now.waiting_for().is_empty()) {
        let protocol = now.protocol.as_deref().filter(|it| !it.is_empty());
        return now.state.map_or(Some("state unknown"), |_| protocol).unwrap_or_default().into();
    }
    let left =
        now.join_deadline_ms.map(|deadline_ms| words::span(deadline_ms.saturating_sub(at_ms)));
    let waiting = now.waiting_for();
    if waiting.is_empty() {
        return match (now.state, left, &now.protocol) {
            (None, ..) if now.generation > 0 => "moving to another broker".into(),
            (None, ..) => "no group yet".into(),
            (Some(GroupState::Assigning), ..) => "new targets are due".into(),
            (Some(GroupState::Empty), ..) if now.is_kip848() => "no members".into(),
            (_, Some(left), _) => format!("initial delay, {left} left").into(),
            (_, _, Some(protocol)) => protocol.into(),
            _ => "no members".into(),
        };
    }
    let names = waiting.iter().take(MAX_NAMED).enumerate().map(|(position, member)| html! {
        <>
            if position > 0 { {", "} }
            {member.client.map_or_else(|| (&member.id).into(), |client| name_tag(trace, client))}
        </>
    });
    let limit = match (now.wait_ends_with_sessions(at_ms), left) {
        _ if now.is_kip848() || trace.origin.is_some() => String::new(),
        (true, _) if waiting.len() == 1 => ", at most until its session ends".to_owned(),
        (true, _) => ", at most until their sessions end".to_owned(),
        (false, Some(left)) => format!(", at most {left}"),
        (false, None) => " to assign".to_owned(),
    };
    html! {
        <>
            {"waiting for "}{for names}
            if waiting.len() > MAX_NAMED { {format!(" and {} more", waiting.len() - MAX_NAMED)} }
            {limit}
        </>
    }
}
