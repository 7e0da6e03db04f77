//! The views beside the inputs, the bar that chooses among them, and the ways to share them.

use groupscope_explain::Spot;
use groupscope_trace::GroupId;
use yew::prelude::*;

use super::account::Account;
use super::answer::Answer;
use super::frames::Frames;
use super::lines::{self, Lines};
use super::sharing::{self, Format};
use super::{Action, Explain, View, blank, replay};
use crate::controls::{Select, checkbox, flag, icon_button, send, send_if, with_code};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::shared::Shared;

impl View {
    /// The positions of the inputs that it can show.
    fn inputs(self, account: &Account) -> Vec<usize> {
        let fits = |nth: &usize| match self {
            Self::Frames => account.inputs[*nth].paste().is_some_and(|it| !it.frames.is_empty()),
            Self::Lines => lines::text_of(&account.inputs[*nth]).is_some(),
            _ => false,
        };
        (0..account.inputs.len()).filter(fits).collect()
    }

    fn is_there(self, account: &Account) -> bool {
        match self {
            Self::Answer => true,
            Self::Replay => account.recording.is_some(),
            Self::Rehearsal => account.group.is_some(),
            Self::Frames | Self::Lines => !self.inputs(account).is_empty(),
        }
    }
}

impl Explain {
    /// Bytes that show no cause of a rebalance were given to be decoded.
    pub(super) fn shown(&self, account: &Account) -> View {
        let are_bytes =
            account.inputs.iter().all(|it| it.kind() == groupscope_explain::Kind::Bytes);
        match self.view.filter(|view| view.is_there(account)) {
            Some(view) => view,
            None if are_bytes && !account.has_a_cause() && View::Frames.is_there(account) => {
                View::Frames
            }
            None => View::Answer,
        }
    }

    pub(super) fn main(&self, is_visible: bool) -> Html {
        let act = &self.act;
        html! {
            <div class="views">
                {self.account.as_ref().map(|account| self.bar(account))}
                if let Some((_, percent @ 1..)) = self.explaining {
                    <p class="progress" role="status">
                        <progress aria-label="Explaining" max="100" value={percent.to_string()} />{"Following the groups…"}
                        <button class="quiet" onclick={send(act, Action::StopExplaining)}>{"Cancel"}</button>
                    </p>
                }
                if let Some(problem) = &self.problem {
                    <div class="notice problem" role="alert">
                        <span>{with_code(problem)}</span>
                        {icon_button(Icon::Close, "Dismiss".to_owned(), Some(send(act, Action::Dismiss)))}
                    </div>
                }
                {match &self.account {
                    Some(account) => self.content(account, is_visible),
                    None => blank::view(self.inputs.entries.is_empty(), act),
                }}
            </div>
        }
    }

    pub(super) fn share(&self) -> Html {
        let (act, is_on) = (&self.act, self.is_anonymous);
        let account = self.account.as_ref().filter(|account| account.group.is_some());
        if account.is_none() && !is_on {
            return Html::default();
        }
        let steps = account.map_or(&[][..], |account| &account.incident.trace.steps);
        let has_frames = steps.iter().any(|it| it.message().is_some_and(|it| it.bytes.is_some()));
        let save = |format: Format, label: &'static str, is_possible: bool| {
            html! {
                <button class="small" aria-label={format!("Save as {label}")} disabled={!is_possible}
                    onclick={send(act, Action::Save(format))}>{Icon::Download}{label}</button>
            }
        };
        html! {
            <section class="share" aria-label="Share">
                <h2 class="eyebrow">{"Share"}</h2>
                {checkbox("Replace names", is_on, act.reform(move |_| Action::Anonymise(!is_on)))}
                <p class="muted">{"Of groups, topics, hosts and clients, on screen and in all that you save or rehearse."}</p>
                <p class="actions">
                    {save(Format::Json, "JSON", account.is_some())}
                    {save(Format::Trace, "trace", !steps.is_empty())}
                    {save(Format::Pcapng, "pcapng", has_frames)}
                </p>
            </section>
        }
    }

    fn bar(&self, account: &Shared<Account>) -> Html {
        let (act, shown) = (&self.act, self.shown(account));
        let tab = |view: View, label: &'static str| {
            html! {
                if view.is_there(account) {
                    <button aria-pressed={flag(view == shown)} onclick={send(act, Action::Show(view))}>{label}</button>
                }
            }
        };
        let groups = &account.incident.trace.groups;
        let known = account.clone();
        let choose = send_if(act, move |name: String| {
            known.incident.group_named(&name).map(|GroupId(nth)| Action::ChooseGroup(nth))
        });
        html! {
            <div class="view-bar">
                <div class="tabs" role="group" aria-label="Views">
                    {tab(View::Answer, "Answer")}{tab(View::Replay, "Replay")}{tab(View::Frames, "Frames")}{tab(View::Lines, "Lines")}
                </div>
                if groups.len() > 1 {
                    <Select label="Group" value={account.group_name().to_owned()} options={groups.clone()} on_change={choose} />
                }
                if View::Rehearsal.is_there(account) {
                    <button class={classes!("small", "rehearse", (shown != View::Rehearsal).then_some("primary"))}
                        aria-pressed={flag(shown == View::Rehearsal)} onclick={send(act, Action::Show(View::Rehearsal))}>
                        {"Rehearse this"}
                    </button>
                }
            </div>
        }
    }

    fn content(&self, account: &Shared<Account>, is_visible: bool) -> Html {
        let (act, shown) = (&self.act, self.shown(account));
        let other = match (shown, &self.viewer) {
            // The page gives the arrow keys to the one playground that is drawn.
            (View::Replay, Some(viewer)) if is_visible => {
                replay::view(account, viewer, self.panel, &self.controls, act)
            }
            (View::Frames | View::Lines, _) => self.input(account, shown),
            (View::Rehearsal, _) => {
                let (account, act) = (account.clone(), act.clone());
                html! { <Lazy part={Part::Sharing} visible=true view={move |()| sharing::rehearsal(account.clone(), act.clone())} /> }
            }
            _ => Html::default(),
        };
        // The answer stays mounted, so that whoever follows a link comes back to the same row.
        html! {
            <>
                <div class="sheet" role="group" aria-label="Answer" tabindex="0" hidden={shown != View::Answer}>
                    <Answer key={self.revision} account={account.clone()} {act} />
                </div>
                if shown == View::Rehearsal {
                    <div class="sheet" role="group" aria-label="Rehearsal" tabindex="0">{other}</div>
                } else {
                    {other}
                }
            </>
        }
    }

    fn input(&self, account: &Shared<Account>, view: View) -> Html {
        let fitting = view.inputs(account);
        let place = self.place.filter(|place| fitting.contains(&place.input));
        let Some(nth) = place.map(|place| place.input).or(fitting.first().copied()) else {
            return Html::default();
        };
        let (input, spot) = (Shared(account.inputs[nth].clone()), place.map(|place| place.spot));
        let frame = if let Some(Spot::Frame(frame)) = spot { frame } else { 0 };
        let line = if let Some(Spot::Line(line)) = spot { Some(line) } else { None };
        let choice = |&other: &usize| {
            let start = groupscope_explain::Place::new(other, Spot::Frame(0));
            html! {
                <button aria-pressed={flag(other == nth)} onclick={send(&self.act, Action::Point(start))}>
                    <span class="name">{account.input_name(other)}</span>
                </button>
            }
        };
        // Each starts afresh on another input or place.
        let key = format!("{} {nth} {frame} {}", self.revision, line.unwrap_or(0));
        html! {
            <div class="input-view">
                if fitting.len() > 1 { <div class="steps" role="group" aria-label="Input to show">{for fitting.iter().map(choice)}</div> }
                if view == View::Frames { <Frames {key} {input} {frame} /> } else { <Lines {key} {input} {line} /> }
            </div>
        }
    }
}
