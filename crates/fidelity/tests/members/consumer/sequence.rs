//! What is left of a KIP-848 timeline without its random ids and its timers' repeats.

use groupscope_member::Client;
use groupscope_wire::messages::ConsumerGroupHeartbeatRequest;
use groupscope_wire::{ApiKey, Request, RequestFrame, Response};

use super::HEARTBEAT;
use crate::normalise::{self, handshake, line};
use crate::offsets::{in_order, topic_ids, topic_name};
use crate::progress::{self, committed, owned, successes};
use crate::scene::Setup;
use crate::timeline::{Callback, Entry, Exchange, since};
use crate::transcript::{Line, Transcript};

/// It holds all that it was last told to, and has sent nothing but good heartbeats for a while.
pub(crate) fn is_at_rest(entries: &[Entry]) -> bool {
    if let Some(place) = fallback(entries) {
        return progress::is_at_rest(&entries[place..]);
    }
    let told = entries.iter().rev().find_map(|entry| match &entry.exchange()?.reply {
        Response::ConsumerGroupHeartbeat(reply) => reply.assignment.as_ref(),
        _ => None,
    });
    let count: usize =
        told.iter().flat_map(|it| &it.topic_partitions).map(|it| it.partitions.len()).sum();
    let calm = since(entries, |entry| match entry {
        Entry::Exchange(it) => it.reply.error().is_error() && it.reply.api() != ApiKey::METADATA,
        other => matches!(other, Entry::Callback(..)),
    });
    count > 0 && owned(entries).len() == count && successes(calm, HEARTBEAT) >= 2
}

/// Adds one consumer's lines. `prefix` is the random part of its group's and topics' names.
pub(crate) fn append(transcript: &mut Transcript, entries: &[Entry], prefix: &str, setup: Setup) {
    if fallback(entries).is_some() {
        let is_try = |it: &Entry| it.exchange().is_some_and(|it| it.reply.api() == HEARTBEAT);
        let (tries, others): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(is_try);
        let tries = tries.iter().filter_map(Entry::exchange);
        transcript.lines.extend(tries.map(|it| Line::bare(line(it).title)));
        return normalise::append(transcript, &others, prefix, setup);
    }
    transcript.remarks.extend(entries.iter().filter_map(|entry| match entry {
        Entry::Warned(text) | Entry::Failed { text, .. } => Some(text.replace(prefix, "")),
        _ => None,
    }));
    let end = entries.iter().position(|it| it.breakdown().is_some());
    let alive = &entries[..end.unwrap_or(entries.len())];
    // A real client goes on for a moment after a fatal refusal, until the application hears of it.
    let cut = alive.iter().rposition(is_refusal).filter(|_| end.is_some());

    let mut lines = handshake(entries);
    lines.extend(sequence(cut.map_or(alive, |place| &alive[..=place]), entries, setup));
    // Without a refusal, a fatal error has only the client's own code.
    let breakdown = entries.iter().find_map(Entry::breakdown);
    lines.extend(breakdown.map(|it| Line::bare(cut.map_or("a fatal error".into(), |_| it))));
    let mut names = member_names(entries, setup.client);
    names.extend(topic_ids(entries).map(|(id, name)| (id.to_string(), name.to_owned())));
    names.push((prefix.to_owned(), String::new()));
    for text in lines.iter_mut().flat_map(|it| it.fields.iter_mut().chain([&mut it.title])) {
        names.iter().for_each(|(random, name)| *text = text.replace(random, name));
    }
    transcript.lines.extend(lines);
}

/// Where the client turned to the classic protocol.
fn fallback(entries: &[Entry]) -> Option<usize> {
    entries
        .iter()
        .position(|it| it.exchange().is_some_and(|it| it.reply.api() == ApiKey::JOIN_GROUP))
}

fn sequence(entries: &[Entry], all: &[Entry], setup: Setup) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut after_refusal = None;
    for (place, entry) in entries.iter().enumerate() {
        let before = &entries[..place];
        match entry {
            Entry::Exchange(exchange) if !is_routine(exchange, before, setup) => {
                let mut line = sorted_line(exchange, all, setup.client);
                if setup.has_timed_commits && exchange.reply.api() == ApiKey::OFFSET_COMMIT {
                    // The timer may fire between two records. What is stored is compared at rest.
                    line.fields.retain(|field| !field.starts_with("topics"));
                }
                // librdkafka may carry on with its old coordinator while it asks, so the two race.
                let races = setup.client == Client::Librdkafka
                    && entry.is_success(ApiKey::FIND_COORDINATOR);
                lines.insert(after_refusal.filter(|_| races).unwrap_or(lines.len()), line);
                if exchange.is_injected {
                    after_refusal = Some(lines.len());
                }
            }
            Entry::Callback(kind, partitions) => {
                lines.push(Line::bare(format!("{kind:?} {partitions:?}")));
            }
            Entry::Steady => {
                let last = before.iter().rfind(|it| it.is_success(HEARTBEAT));
                let last = last.and_then(Entry::exchange);
                lines.extend(last.map(|it| sorted_line(it, all, setup.client)));
                let stored = committed(before);
                lines.push(Line::bare(format!("at rest, having committed {stored:?}")));
            }
            _ => {}
        }
    }
    order_threads(&mut lines, setup.client);
    lines
}

/// Java's and franz-go's acknowledgement races with their OffsetFetch, and franz-go's also with its
/// assigned callback. It is moved to between the two.
fn order_threads(lines: &mut [Line], client: Client) {
    let is_assigned = |line: &Line| line.title.starts_with(&format!("{:?}", Callback::Assigned));
    let is_answer = |line: &Line| line.title.ends_with(ACKNOWLEDGING);
    for place in 1..lines.len() {
        if client == Client::FranzGo
            && is_answer(&lines[place - 1])
            && is_assigned(&lines[place])
            && !lines[..place - 1].last().is_some_and(is_assigned)
        {
            lines.swap(place - 1, place);
        }
    }
    for place in (1..lines.len()).rev() {
        if client != Client::Librdkafka
            && is_answer(&lines[place])
            && lines[place - 1].title.starts_with("OffsetFetch")
        {
            lines.swap(place - 1, place);
        }
    }
}

const ACKNOWLEDGING: &str = "with partitions";

/// Random topic ids decide the order of a heartbeat's topics, and Go's maps that of all lists.
fn sorted_line(exchange: &Exchange, entries: &[Entry], client: Client) -> Line {
    let Some(mut beat) = heartbeat(exchange) else {
        return match client {
            Client::FranzGo => line(&in_order(exchange, entries)),
            _ => line(exchange),
        };
    };
    let kind = match beat.member_epoch {
        1.. if beat.topic_partitions.is_some() => ACKNOWLEDGING,
        1.. => "",
        0 => "joining",
        -1 => "leaving",
        _ => "pausing",
    };
    let title = format!("at epoch {} {kind}", beat.member_epoch);
    for topics in &mut beat.topic_partitions.iter_mut() {
        topics.sort_by_key(|it| topic_name(entries, "", it.topic_id));
    }
    let mut frame = RequestFrame::decode(&exchange.request).unwrap();
    frame.body = beat.into();
    let mut line = line(&Exchange { request: frame.encode().unwrap(), ..exchange.clone() });
    line.title = format!("{} {}", line.title, title.trim_end());
    line
}

/// Whether a timer decides how many of these there are, and where they fall.
fn is_routine(exchange: &Exchange, before: &[Entry], setup: Setup) -> bool {
    let is_refused = exchange.reply.error().is_error();
    match exchange.reply.api() {
        _ if exchange.is_injected => false,
        ApiKey::API_VERSIONS | ApiKey::METADATA => true,
        ApiKey::FIND_COORDINATOR => {
            let recent = since(before, |it| is_refusal(it) || matches!(it, Entry::Closed));
            recent.iter().any(|it| it.is_success(ApiKey::FIND_COORDINATOR))
        }
        // Until a heartbeat has brought the same news, the timer earns it more refusals.
        ApiKey::OFFSET_COMMIT => {
            let recent = since(before, |it| matches!(it, Entry::Callback(Callback::Assigned, _)));
            setup.has_timed_commits && (!is_refused || recent.iter().any(Entry::is_injected))
        }
        HEARTBEAT => {
            let beat = heartbeat(exchange).unwrap();
            let is_beat = |it: &&Exchange| it.reply.api() == HEARTBEAT;
            let last = before.iter().filter_map(Entry::exchange).rfind(is_beat);
            let calm = since(before, |it| is_refusal(it) || matches!(it, Entry::Callback(..)));
            let calm = calm.iter().filter_map(Entry::exchange).filter(is_beat);
            let is_repeat = last.into_iter().chain(calm).any(|last| {
                let mut before = heartbeat(last).unwrap();
                // While it waits for topics' names, a timer may repeat the same at a newer epoch.
                if before.member_epoch > 0 && beat.member_epoch > 0 {
                    before.member_epoch = beat.member_epoch;
                }
                last.reply.error() == exchange.reply.error() && before == beat
            });
            // Java names its instance in each one, which the heartbeat at rest shows.
            let bare = ConsumerGroupHeartbeatRequest {
                group_id: beat.group_id.clone(),
                member_id: beat.member_id.clone(),
                member_epoch: beat.member_epoch.max(1),
                instance_id: beat.instance_id.clone(),
                ..Default::default()
            };
            is_repeat || !is_refused && beat == bare
        }
        _ => false,
    }
}

fn is_refusal(entry: &Entry) -> bool {
    let replies = entry.exchange().map(|it| &it.reply);
    replies.is_some_and(|it| it.error().is_error() && it.api() != ApiKey::METADATA)
}

fn heartbeat(exchange: &Exchange) -> Option<ConsumerGroupHeartbeatRequest> {
    match RequestFrame::decode_lenient(&exchange.request).unwrap().body {
        Request::ConsumerGroupHeartbeat(request) => Some(request),
        _ => None,
    }
}

/// Each member id, named by its place in order of use, its length, and whether its digits are the
/// client's.
fn member_names(entries: &[Entry], client: Client) -> Vec<(String, String)> {
    let digits = if client == Client::Librdkafka { "+/" } else { "-_=" };
    let mut names: Vec<(String, String)> = Vec::new();
    for beat in entries.iter().filter_map(Entry::exchange).filter_map(heartbeat) {
        let id = beat.member_id;
        assert!(id.chars().all(|it| it.is_ascii_alphanumeric() || digits.contains(it)), "{id}");
        if names.iter().all(|(known, _)| *known != id) {
            let name = format!("#{} of {} digits", names.len() + 1, id.len());
            names.push((id, name));
        }
    }
    names
}
