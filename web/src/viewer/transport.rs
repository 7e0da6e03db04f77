//! The bar that moves the cursor and says how far it is from the present.

use groupscope_trace::{Weight, words};
use yew::prelude::*;

use super::{Move, Viewer};
use crate::controls::{checkbox, flag, send};
use crate::icons::Icon;
use crate::views::{Source, totals};

/// How the trace on screen relates to the present.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Live,
    /// The server does not answer, or no longer has the group.
    Ended,
    File,
    /// Read from captures or logs. A log without a zone is taken as UTC, so times are given in that.
    Imported,
}

/// `actions` go beside the totals.
pub(crate) fn transport(viewer: &Viewer, mode: Mode, go: &Callback<Move>, actions: Html) -> Html {
    // A button that is really disabled would drop the keyboard's focus.
    let button = |icon: Icon, label: &'static str, keys: Option<&str>, to: Move, enabled: bool| {
        let is_primary = to == Move::Now && mode == Mode::Live;
        html! {
            <button class={is_primary.then_some("primary")} aria-disabled={flag(!enabled)}
                title={keys.map(|keys| format!("{label} ({keys})"))} onclick={send(go, to)}>
                {icon}<span>{label}</span>
            </button>
        }
    };
    let (reel, is_held) = (viewer.reel(), !viewer.is_following);
    let has_moved = viewer.cursor != reel.at_step(0);
    let shows_routine = viewer.min_weight == Weight::Routine;
    let (tone, status) = match mode {
        Mode::Live if is_held && viewer.behind_ms() < 1000 => ("busy", "paused".to_owned()),
        Mode::Live if is_held => {
            ("busy", format!("{} ago", words::span(viewer.behind_ms() / 1000 * 1000)))
        }
        Mode::Live => ("good", "live".to_owned()),
        Mode::Ended => ("bad", "ended".to_owned()),
        Mode::File | Mode::Imported => ("plain", "file".to_owned()),
    };
    let time_of_day = if mode == Mode::Imported { utc_time } else { local_time };
    html! {
        <>
            <div class="transport" role="group" aria-label="Move through the trace">
                {button(Icon::Restart, "Start", None, Move::Start, has_moved)}
                {button(Icon::Back, "Back", Some("←"), Move::Back, has_moved)}
                {button(Icon::Step, "Step", Some("→"), Move::Step, is_held)}
                {button(Icon::ToEnd, "Run to stable", Some("Shift →"), Move::RunToStable, is_held)}
                {match (mode, is_held) {
                    (Mode::Live, true) => button(Icon::Play, "Back to now", None, Move::Now, true),
                    (Mode::Live, false) => button(Icon::Pause, "Pause", None, Move::Hold, true),
                    _ => button(Icon::Step, "End", None, Move::Now, is_held),
                }}
            </div>
            <div class="readout">
                if mode != Mode::Imported { <span class={classes!("note", "presence", tone)}>{status}</span> }
                if !reel.trace().is_untimed { <span class="clock" role="timer">{words::time(viewer.cursor.at_ms)}</span> }
                if let Some(began_ms) = reel.saved.began_unix_ms {
                    <span class="muted time-of-day" title="Time of day">
                        {time_of_day(began_ms.saturating_add(viewer.cursor.at_ms)).1}
                    </span>
                }
                {checkbox("Every message", shows_routine, go.reform(move |_| Move::ShowRoutine(!shows_routine)))}
            </div>
            <div class="costs-so-far">
                <span class="totals">
                    {totals(&*reel, viewer.cursor)}
                    if reel.saved.is_trimmed { <span>{"older steps were dropped"}</span> }
                </span>
                <span class="file-actions">{actions}</span>
            </div>
        </>
    }
}

/// The date and the time of day where the browser is, as a client's log would give them.
pub(crate) fn local_time(unix_ms: u64) -> (String, String) {
    let at = js_sys::Date::new(&(unix_ms as f64).into());
    (
        format!("{}-{:02}-{:02}", at.get_full_year(), at.get_month() + 1, at.get_date()),
        format!("{:02}:{:02}:{:02}", at.get_hours(), at.get_minutes(), at.get_seconds()),
    )
}

/// The date and the time of day in UTC.
pub(crate) fn utc_time(unix_ms: u64) -> (String, String) {
    let at = js_sys::Date::new(&(unix_ms as f64).into());
    let (hours, minutes) = (at.get_utc_hours(), at.get_utc_minutes());
    (
        format!(
            "{}-{:02}-{:02}",
            at.get_utc_full_year(),
            at.get_utc_month() + 1,
            at.get_utc_date()
        ),
        format!("{hours:02}:{minutes:02}:{:02}", at.get_utc_seconds()),
    )
}
