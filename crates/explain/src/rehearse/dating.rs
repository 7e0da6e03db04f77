//! Dates each kill and stall back from the timeout that gave it away.

use groupscope_member::Client;
use groupscope_trace::words;

use super::settings::{
    Guesses, HEARTBEAT, KIP848_HEARTBEAT, KIP848_SESSION, MAX_POLL, SESSION, client, time_ms,
};
use super::story::{Deed, Life, Ms, Story};

/// The values that people choose, for a timeout that is not shown and cannot be the default.
const USUAL_SESSIONS_MS: [Ms; 5] = [60_000, 45_000, 30_000, 10_000, 6000];
const USUAL_POLL_LIMITS_MS: [Ms; 7] = [300_000, 120_000, 60_000, 30_000, 15_000, 10_000, 5000];
const KIP848_SESSION_MS: Ms = 45_000;
/// Lines and frames are stamped a little early or late.
const SLACK_MS: Ms = 500;
/// A new member waits for the others' next heartbeats, or for the initial delay.
const JOINING_MS: Ms = 5000;
const MIN_TIMEOUT_MS: Ms = 1000;

/// `hears_heartbeats` is whether the input shows a member's last sign of life.
pub(super) fn date_back(story: &mut Story, hears_heartbeats: bool, guesses: &mut Guesses) {
    let modern = || story.lives.iter().filter(|it| it.speaks_kip848());
    let stated = modern().find_map(|it| it.settings.get(KIP848_SESSION)?.parse::<Ms>().ok());
    let silence_ms = modern().filter_map(|it| shortest_silence(it, false)).min();
    let longest_ms =
        if hears_heartbeats && silence_ms.is_some() { Ms::MAX } else { KIP848_SESSION_MS };
    let shared_ms = stated.filter(|ms| (2..=Ms::from(i32::MAX)).contains(ms));
    let shared_ms =
        shared_ms.unwrap_or_else(|| fitting(&USUAL_SESSIONS_MS, longest_ms, silence_ms));
    if modern().next().is_some() {
        story.broker.insert(KIP848_SESSION.to_owned(), shared_ms.to_string());
        if stated.is_none() {
            story.assume(format!(
                "The broker's session timeout is not shown, and is taken to be {}.",
                span(shared_ms)
            ));
        }
    }
    let beat_ms = story.broker.get(KIP848_HEARTBEAT).and_then(|it| it.parse().ok()).unwrap_or(5000);
    for life in &mut story.lives {
        let poll_limit_ms = timeout(life, MAX_POLL, guesses);
        let (session_ms, beat_ms) = match life.speaks_kip848() {
            true => (shared_ms, beat_ms),
            false => (timeout(life, SESSION, guesses), time_ms(life, HEARTBEAT).unwrap_or(0)),
        };
        let mut earliest_ms = life.start.map_or(Ms::MIN, |it| it.at_ms);
        let mut is_dated = false;
        for (moment, deed) in &mut life.deeds {
            match *deed {
                Deed::Expiry { alive_ms, hung_up_ms } => {
                    // It died at some point between its last heartbeat and the one that never came.
                    let last_beat_ms = moment.at_ms - session_ms;
                    let last_beat_ms =
                        alive_ms.filter(|_| hears_heartbeats).unwrap_or(last_beat_ms);
                    let is_near =
                        |ms: &Ms| (last_beat_ms..=last_beat_ms + beat_ms + SLACK_MS).contains(ms);
                    let midway_ms = last_beat_ms + beat_ms.min(session_ms) / 2;
                    moment.at_ms = hung_up_ms
                        .filter(is_near)
                        .unwrap_or(midway_ms)
                        .max(alive_ms.unwrap_or(Ms::MIN))
                        // Its successor may have its name from then on.
                        .min(moment.at_ms);
                    (*deed, is_dated) = (Deed::Kill, true);
                }
                Deed::MissedPoll { until_ms, .. } => {
                    // The stall must outlast the limit, however the two were rounded.
                    let until_ms = until_ms.map(|ms| ms.max(moment.at_ms + SLACK_MS));
                    moment.at_ms -= poll_limit_ms;
                    *deed = Deed::Stall { until_ms };
                }
                _ => {}
            }
            moment.at_ms = moment.at_ms.max(earliest_ms);
            earliest_ms = moment.at_ms;
        }
        if is_dated {
            guesses.add(
                "An expired session is played as a kill of WHO, a session \
                earlier. A long pause or a cut network looks the same.",
                life,
            );
        }
    }
}

/// The least time in which one of the life's timeouts of this kind can have run out.
fn shortest_silence(life: &Life, of_polls: bool) -> Option<Ms> {
    let silences = life.deeds.iter().filter_map(|(moment, deed)| match (deed, of_polls) {
        (Deed::Expiry { alive_ms, .. }, false) | (Deed::MissedPoll { alive_ms, .. }, true) => {
            // A consumer that stalls before it has joined misses no poll.
            let joined_ms = life.start.filter(|_| of_polls).map(|it| it.at_ms + JOINING_MS);
            Some(moment.at_ms - (*alive_ms).max(joined_ms)?)
        }
        _ => None,
    });
    silences.min()
}

fn fitting(usual: &[Ms], longest_ms: Ms, silence_ms: Option<Ms>) -> Ms {
    let Some(silence_ms) = silence_ms.filter(|ms| ms + SLACK_MS < longest_ms) else {
        return longest_ms;
    };
    let fit = usual.iter().copied().find(|ms| *ms <= silence_ms + SLACK_MS);
    fit.unwrap_or(silence_ms.max(MIN_TIMEOUT_MS))
}

/// The timeout as shown, or else the default, or else the longest usual one that fits.
fn timeout(life: &mut Life, key: &str, guesses: &mut Guesses) -> Ms {
    let is_poll = key == MAX_POLL;
    let is_valid = |it: &String| it.parse::<i32>().is_ok_and(|ms| ms > 0);
    let is_shown = life.settings.get(key).is_some_and(is_valid);
    if !is_shown {
        life.settings.remove(key);
    }
    let default_ms = time_ms(life, key).unwrap_or(KIP848_SESSION_MS);
    if is_shown {
        return default_ms;
    }
    let usual: &[Ms] = if is_poll { &USUAL_POLL_LIMITS_MS } else { &USUAL_SESSIONS_MS };
    let mut chosen_ms = fitting(usual, default_ms, shortest_silence(life, is_poll));
    if !is_poll && client(life) == Client::Librdkafka {
        chosen_ms = chosen_ms.min(time_ms(life, MAX_POLL).unwrap_or(Ms::MAX));
    }
    let why =
        if chosen_ms == default_ms { "the default" } else { "since the default would not fit" };
    guesses.add(
        format!("{key} is not shown for WHO, and is taken to be {}, {why}.", span(chosen_ms)),
        life,
    );
    life.settings.insert(key.to_owned(), chosen_ms.to_string());
    chosen_ms
}

fn span(ms: Ms) -> String {
    words::span(ms.unsigned_abs())
}
