//! A trace as a pcapng file.
//!
//! A trace has frames, and no packets or connections. `lanes` makes up connections that the frames
//! could have travelled on, and `packets` writes them as TCP.

mod lanes;
mod packets;

use groupscope_events::{MemberEvent, Phase};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, ClientId, Fate, Happening, Message, Step, Trace};
use groupscope_wire::Direction;

use crate::Error;
use lanes::Lanes;

/// The frames that reached their receivers, each at the time when it did, as TCP to port 9092.
/// Addresses and ports are made up. Without `began_unix_ms`, time 0 is the start of 1970.
///
/// Fails if the trace has no frames, as one that was read from logs has none.
pub fn pcapng(trace: &Trace, began_unix_ms: Option<u64>) -> Result<Vec<u8>, Error> {
    let answers = answers(trace);
    // A request that a fault held up may be answered without ever being delivered.
    let arrived =
        |index: usize, it: &Message| it.fate == Fate::Delivered || answers[index].is_some();
    let (mut frames, mut bare, mut dropped) = (0_usize, 0_usize, 0_usize);
    for (index, message) in messages(trace) {
        match (arrived(index, message), &message.bytes) {
            (true, Some(_)) => frames += 1,
            (true, None) => bare += 1,
            (false, _) => dropped += usize::from(message.fate == Fate::Dropped),
        }
    }
    if frames == 0 {
        return Err(Error::new("there are no frames to export").with_help(
            "a capture, a scenario or a served group has frames; logs and tables do not",
        ));
    }
    let comment = format!(
        "Written from a trace. The Kafka frames are the trace's own; addresses, ports and TCP are \
         made up. Frames left out: {dropped} that found their connection closed, {bare} whose bytes \
         were not kept, and any that a cut network never let through."
    );
    let mut lanes = Lanes::new(trace, &comment);
    let mut closings = closings(trace).into_iter().peekable();
    for (index, step) in trace.steps.iter().enumerate() {
        lanes.set_time(step.at_ms.saturating_add(began_unix_ms.unwrap_or(0)));
        if let Some(message) = step.message().filter(|it| arrived(index, it)) {
            lanes.carry(index, message, answers[index]);
        }
        while let Some((_, client, why)) = closings.next_if(|closing| closing.0 == index) {
            lanes.close(client, why);
        }
    }
    Ok(lanes.finish())
}

fn messages(trace: &Trace) -> impl Iterator<Item = (usize, &Message)> {
    trace.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.message()?)))
}

/// For each request's step, the step at which its reply arrived.
fn answers(trace: &Trace) -> Vec<Option<usize>> {
    let mut answers = vec![None; trace.steps.len()];
    for (index, reply) in messages(trace).filter(|(_, it)| it.fate == Fate::Delivered) {
        if let Some(answer) = reply.request.and_then(|request| answers[..index].get_mut(request)) {
            *answer = Some(index);
        }
    }
    answers
}

/// After which step each client's connections close, and why, in order. What was under way when a
/// client ended comes first.
fn closings(trace: &Trace) -> Vec<(usize, ClientId, &'static str)> {
    let mut closings = Vec::<(usize, ClientId, &str)>::new();
    // For each client that has ended: its place in `closings`, and the step at which it ended.
    let mut ended = SortedMap::<ClientId, (usize, usize)>::new();
    for (index, step) in trace.steps.iter().enumerate() {
        let Some(client) = step.client() else { continue };
        let has_arrived = step.message().is_none_or(|it| it.fate == Fate::Delivered);
        match (ended.get(&client).copied(), step.message()) {
            (Some((place, end)), Some(message)) if has_arrived => {
                let was_under_way = match message.direction {
                    Direction::Request => message.sent_ms <= trace.steps[end].at_ms,
                    Direction::Response => message.request <= Some(closings[place].0),
                };
                if was_under_way {
                    closings[place].0 = index;
                } else {
                    ended.remove(&client);
                }
            }
            _ if matches!(step.happening(), Some(Happening::Started { .. })) => {
                ended.remove(&client);
            }
            _ => {}
        }
        if let Some(why) = ending(step, client).filter(|_| !ended.contains_key(&client)) {
            ended.insert(client, (closings.len(), index));
            closings.push((index, client, why));
        }
    }
    groupscope_sorted::sort(&mut closings);
    closings
}

fn ending(step: &Step, client: ClientId) -> Option<&'static str> {
    let closes = |change: &Change| matches!(change, Change::Member(it, MemberEvent::PhaseChanged(Phase::Closed)) if *it == client);
    match step.happening() {
        Some(Happening::Killed) => Some("is killed"),
        Some(Happening::Disconnected) => Some("disconnects"),
        _ => step.changes.iter().any(closes).then_some("closes"),
    }
}
