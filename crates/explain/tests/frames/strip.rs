//! A simulated run as a capture would have it: frames, their times and their connections.

use groupscope_explain::{Incident, Input, explain, pcapng};
use groupscope_import::{Basis, Paste, PastedFrame, capture};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{ClientId, Fate, Stimulus, Trace};
use groupscope_wire::Direction;

/// The wall-clock time of the simulation's time 0.
pub(super) const ZERO_MS: u64 = 1_800_000_000_000;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Vantage {
    pub from_ms: u64,
    /// The capture is on this client's host, and otherwise on the brokers.
    pub client: Option<ClientId>,
}

pub(super) fn simulate(text: &str) -> Trace {
    Simulation::run(Scenario::parse(text).unwrap()).unwrap().trace().clone()
}

pub(super) fn until(trace: &Trace, end_ms: u64) -> Trace {
    let mut start = trace.clone();
    start.steps.retain(|step| step.at_ms <= end_ms);
    start.end_ms = end_ms;
    start
}

/// `None` if the capture would have no group traffic.
pub(super) fn strip(trace: &Trace, vantage: Vantage) -> Option<Paste> {
    let mut is_answered = vec![false; trace.steps.len()];
    let mut kept = Vec::new();
    for (index, step) in trace.steps.iter().enumerate() {
        let mut step = step.clone();
        let mut is_reply = false;
        if let Stimulus::Message(message) = &mut step.stimulus {
            is_reply = message.direction == Direction::Response;
            // A broker sends a reply once, whether or not a cut network holds it up.
            let is_sent = is_reply && vantage.client.is_none() && message.fate == Fate::Held;
            let is_repeat = |request: usize| std::mem::replace(&mut is_answered[request], true);
            if !(is_sent || message.fate == Fate::Delivered)
                || message.request.is_some_and(is_repeat)
            {
                continue;
            }
            message.fate = Fate::Delivered;
            if is_reply && vantage.client.is_none() {
                step.at_ms = message.sent_ms;
            }
        }
        if step.at_ms >= vantage.from_ms
            && vantage.client.is_none_or(|it| step.client() == Some(it))
        {
            kept.push((is_reply && vantage.client.is_none(), index, step));
        }
    }
    kept.sort_by_key(|(is_reply, index, step)| (step.at_ms, *is_reply, *index));
    let mut positions = vec![None; trace.steps.len()];
    let mut seen = trace.clone();
    seen.steps.clear();
    for (_, index, mut step) in kept {
        if let Stimulus::Message(message) = &mut step.stimulus {
            message.request = message.request.and_then(|it| positions[it]);
        }
        positions[index] = Some(seen.steps.len());
        seen.steps.push(step);
    }
    read_capture(&pcapng(&seen, Some(ZERO_MS)).ok()?)
}

pub(super) fn read_capture(bytes: &[u8]) -> Option<Paste> {
    let mut reader = capture::Reader::new(None).unwrap();
    reader.feed(bytes).unwrap();
    reader.finish().ok()
}

pub(super) fn trace(paste: &Paste) -> Incident {
    let incident = explain(&[Input::from_paste("frames", paste.clone())]).unwrap();
    assert!((0..incident.trace.steps.len()).all(|step| incident.place(step).is_some()));
    incident
}

/// A paste of these frames of other pastes, each given as a paste's position and a frame's, in this
/// order. A reply goes with the latest copy of its request, if there is one before it.
pub(super) fn splice(pastes: &[&Paste], picks: impl Iterator<Item = (usize, usize)>) -> Paste {
    let mut positions: Vec<_> = pastes.iter().map(|it| vec![None; it.frames.len()]).collect();
    let mut frames = Vec::<PastedFrame>::new();
    for (paste, index) in picks {
        let mut frame = pastes[paste].frames[index].clone();
        if let Basis::Paired { request } = frame.basis {
            frame.basis = positions[paste][request]
                .map_or(Basis::Chosen, |request| Basis::Paired { request });
        }
        frame.connection = frame.connection.map(|it| it * pastes.len() + paste);
        positions[paste][index] = Some(frames.len());
        frames.push(frame);
    }
    let mut spliced = pastes[0].clone();
    (spliced.frames, spliced.closings) = (frames, Vec::new());
    for (paste, own) in pastes.iter().enumerate() {
        for mut closing in own.closings.iter().copied() {
            closing.connection = closing.connection * pastes.len() + paste;
            spliced.closings.push(closing);
        }
    }
    spliced.closings.sort_by_key(|it| it.at_us);
    spliced
}

pub(super) fn keep(paste: &Paste, mut is_kept: impl FnMut(&PastedFrame) -> bool) -> Paste {
    splice(
        &[paste],
        (0..paste.frames.len()).filter(|at| is_kept(&paste.frames[*at])).map(|at| (0, at)),
    )
}
