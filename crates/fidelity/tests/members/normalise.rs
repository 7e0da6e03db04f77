//! Takes out of a timeline what chance and timing put into it, so that two can be compared.

use std::fmt::Write;

use groupscope_member::Client;
use groupscope_wire::consumer::{Assignment, StickyUserData, Subscription, TopicPartitions};
use groupscope_wire::inspect::{self, Context, Value};
use groupscope_wire::{ApiKey, ErrorCode, Request, RequestFrame, RequestHead, Response};

use crate::offsets;
use crate::progress::committed;
use crate::scene::Setup;
use crate::timeline::{Callback, Entry, Exchange, since};
use crate::transcript::{Line, Transcript};

/// Adds one consumer's lines. `prefix` is the random part of its group's and topics' names.
pub(crate) fn append(transcript: &mut Transcript, entries: &[Entry], prefix: &str, setup: Setup) {
    transcript.remarks.extend(entries.iter().filter_map(|entry| match entry {
        Entry::Warned(text) | Entry::Failed { text, .. } => Some(text.replace(prefix, "")),
        _ => None,
    }));
    let end = entries.iter().position(|it| it.breakdown().is_some());
    let alive = &entries[..end.unwrap_or(entries.len())];
    transcript.refusals += alive.iter().filter(|it| it.is_injected()).count();
    // A real client goes on for a moment after a fatal refusal, until the application hears of it.
    let cut = alive.iter().rposition(Entry::is_injected).filter(|_| end.is_some());

    let mut lines = handshake(entries);
    lines.extend(sequence(cut.map_or(alive, |place| &alive[..=place]), setup));
    lines.extend(entries.iter().find_map(Entry::breakdown).map(Line::bare));
    let mut names = member_names(entries, &lines);
    names.extend(offsets::topic_ids(entries).map(|(id, name)| (id.to_string(), name.to_owned())));
    names.push((prefix.to_owned(), String::new()));
    for text in lines.iter_mut().flat_map(|it| it.fields.iter_mut().chain([&mut it.title])) {
        names.iter().for_each(|(random, name)| *text = text.replace(random, name));
    }
    transcript.lines.extend(lines);
}

/// How often a client sends these two depends on its fetching, which is not simulated.
pub(crate) fn handshake(entries: &[Entry]) -> Vec<Line> {
    let first = |api| entries.iter().find(|it| it.is_success(api)).and_then(Entry::exchange);
    let metadata = first(ApiKey::METADATA).map(|it| Line::bare(line(it).title));
    first(ApiKey::API_VERSIONS).map(line).into_iter().chain(metadata).collect()
}

/// Requests, callbacks and rests, in the order that they happened.
fn sequence(entries: &[Entry], setup: Setup) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut after_injection = None;
    for (place, entry) in entries.iter().enumerate() {
        let before = &entries[..place];
        match entry {
            Entry::Exchange(_)
                if setup.client == Client::FranzGo && is_overtaken(&entries[place..]) => {}
            Entry::Exchange(exchange) if !is_routine(exchange, before, setup) => {
                let mut line = match setup.client {
                    Client::Sarama | Client::FranzGo => line(&offsets::in_order(exchange, entries)),
                    _ => line(exchange),
                };
                if setup.client == Client::Sarama && exchange.reply.api() == ApiKey::OFFSET_FETCH {
                    offsets::add_to_fetch(&mut lines, line, exchange);
                    continue;
                }
                // A fenced member tries until the story ends.
                if exchange.reply.error() == ErrorCode::FENCED_INSTANCE_ID
                    && lines.last().is_some_and(|last: &Line| last.title == line.title)
                {
                    continue;
                }
                // librdkafka starts its join again if new metadata arrives in the middle of it.
                if (setup.client, setup.refreshes_metadata) == (Client::Librdkafka, true)
                    && entry.is_success(ApiKey::JOIN_GROUP)
                {
                    lines.pop_if(|last| last.title == line.title);
                }
                if setup.has_timed_commits && exchange.reply.api() == ApiKey::OFFSET_COMMIT {
                    // The timer may fire between two records. What is stored is compared at rest.
                    line.fields.retain(|field| !field.starts_with("topics"));
                }
                // librdkafka may carry on with its old coordinator while it asks, so the two race.
                let races = setup.client == Client::Librdkafka
                    && entry.is_success(ApiKey::FIND_COORDINATOR);
                lines.insert(after_injection.filter(|_| races).unwrap_or(lines.len()), line);
                if exchange.is_injected {
                    after_injection = Some(lines.len());
                }
            }
            // KafkaJS tells its application nothing of these, and sarama tells it one thing for both.
            Entry::Callback(Callback::Revoked | Callback::Lost, partitions)
                if matches!(setup.client, Client::KafkaJs | Client::Sarama) =>
            {
                let line = Line::bare(format!("Gave up {partitions:?}"));
                lines.extend((setup.client == Client::Sarama).then_some(line));
            }
            Entry::Callback(kind, partitions) => {
                let races = *kind == Callback::Revoked && revoke_races_with_loss(before, setup);
                let kind = if races { Callback::Lost } else { *kind };
                if !(races && partitions.is_empty()) {
                    lines.push(Line::bare(format!("{kind:?} {partitions:?}")));
                }
            }
            Entry::Steady => {
                let last = before.iter().rfind(|it| it.is_success(ApiKey::HEARTBEAT));
                lines.extend(last.and_then(Entry::exchange).map(line));
                lines
                    .push(Line::bare(format!("at rest, having committed {:?}", committed(before))));
            }
            _ => {}
        }
    }
    lines
}

/// When the commit before a join costs Java its generation, it nearly always reports a loss. If the
/// reply is read just as it prepares the join, it revokes instead, and may then revoke nothing.
fn revoke_races_with_loss(before: &[Entry], setup: Setup) -> bool {
    let this_round = since(before, |it| matches!(it, Entry::Callback(Callback::Assigned, _)));
    let is_reset = |entry: &Entry| {
        [ErrorCode::ILLEGAL_GENERATION, ErrorCode::UNKNOWN_MEMBER_ID]
            .into_iter()
            .any(|error| entry.is_answer(ApiKey::OFFSET_COMMIT, error))
    };
    setup.client == Client::Java && !setup.has_timed_commits && this_round.iter().any(is_reset)
}

/// franz-go cancels an OffsetFetch when it is about to rejoin, which may be too late.
fn is_overtaken(rest: &[Entry]) -> bool {
    let mut until_rest = rest.iter().take_while(|it| !matches!(it, Entry::Steady));
    rest[0].is_success(ApiKey::OFFSET_FETCH)
        && until_rest.any(|it| it.is_success(ApiKey::SYNC_GROUP))
}

/// Whether a timer decides how many of these there are, and where they fall.
fn is_routine(exchange: &Exchange, before: &[Entry], setup: Setup) -> bool {
    let is_refusal = |entry: &Entry| {
        let error = entry.exchange().map_or(ErrorCode::NONE, |it| it.reply.error());
        error.is_error() && error != ErrorCode::MEMBER_ID_REQUIRED
    };
    // Until the client has acted on a refusal, its timers earn it more of them.
    let is_no_news = || {
        let this_round = since(before, |it| it.is_success(ApiKey::SYNC_GROUP));
        !exchange.reply.error().is_error() || this_round.iter().any(is_refusal)
    };
    match exchange.reply.api() {
        _ if exchange.is_injected => false,
        ApiKey::API_VERSIONS | ApiKey::METADATA => true,
        // These two ask again in every rebalance.
        ApiKey::FIND_COORDINATOR if matches!(setup.client, Client::KafkaJs | Client::Sarama) => {
            before.iter().any(|it| it.is_success(ApiKey::FIND_COORDINATOR))
        }
        ApiKey::FIND_COORDINATOR => {
            let recent = since(before, |it| is_refusal(it) || matches!(it, Entry::Closed));
            recent.iter().any(|it| it.is_success(ApiKey::FIND_COORDINATOR))
        }
        ApiKey::HEARTBEAT => is_no_news(),
        ApiKey::OFFSET_COMMIT => setup.has_timed_commits && is_no_news(),
        _ => false,
    }
}

pub(crate) fn line(exchange: &Exchange) -> Line {
    let RequestHead { api, version, .. } = RequestHead::peek(&exchange.request).unwrap();
    let mut title = format!("{api} v{version}");
    let error = exchange.reply.error();
    if error.is_error() {
        write!(title, ": {}", error.name().unwrap()).unwrap();
    }
    let frame = match api {
        ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP => with_sorted_shares(&exchange.request),
        _ => exchange.request.clone(),
    };
    let inspection = inspect::request(&frame, Context::default());
    let fields = inspection.leaves().map(|(index, field)| match &field.value {
        Value::Bytes(bytes) => format!("{} = {}", inspection.path(index), bytes.escape_ascii()),
        Value::Text(text) => format!("{} = {text:?}", inspection.path(index)),
        value => format!("{} = {value}", inspection.path(index)),
    });
    let is_compared = |it: &String| !it.starts_with("size") && !it.contains("correlation_id");
    Line { title, fields: fields.filter(is_compared).collect() }
}

/// Random ids decide the order of a leader's assignments, and can decide that of the topics in one.
/// Real leaders list partitions as they dealt them, where ours sort them, and librdkafka repeats
/// that order in its user data.
fn with_sorted_shares(request: &[u8]) -> Vec<u8> {
    let mut frame = RequestFrame::decode(request).unwrap();
    if let Request::SyncGroup(sync) = &mut frame.body {
        sync.assignments.sort_by_key(|it| it.member_id.clone());
        for share in &mut sync.assignments {
            let mut decoded = Assignment::decode(&share.assignment).unwrap();
            sort_share(&mut decoded.body.assigned_partitions);
            decoded.body.user_data.iter_mut().for_each(sort_user_data);
            share.assignment = decoded.encode().unwrap();
        }
    } else if let Request::JoinGroup(join) = &mut frame.body {
        for protocol in &mut join.protocols {
            let mut decoded = Subscription::decode(&protocol.metadata).unwrap();
            decoded.body.user_data.iter_mut().for_each(sort_user_data);
            protocol.metadata = decoded.encode().unwrap();
        }
    }
    frame.encode().unwrap()
}

fn sort_user_data(bytes: &mut Vec<u8>) {
    if let Ok((mut data, version)) = StickyUserData::decode(bytes)
        && !data.previous_assignment.is_empty()
    {
        sort_share(&mut data.previous_assignment);
        *bytes = data.encode(version).unwrap();
    }
}

fn sort_share(share: &mut [TopicPartitions]) {
    share.sort_by_key(|it| it.topic.clone());
    share.iter_mut().for_each(|it| it.partitions.sort_unstable());
}

/// Each member id in these lines, with its name: its client id, and its place in order of issue.
fn member_names(entries: &[Entry], lines: &[Line]) -> Vec<(String, String)> {
    let is_used = |id: &str| lines.iter().flat_map(|it| &it.fields).any(|it| it.contains(id));
    let mut names: Vec<(String, String)> = Vec::new();
    for exchange in entries.iter().filter_map(Entry::exchange) {
        let Response::JoinGroup(reply) = &exchange.reply else { continue };
        for id in [&reply.member_id].into_iter().chain(reply.members.iter().map(|it| &it.member_id))
        {
            if !id.is_empty() && is_used(id) && names.iter().all(|(known, _)| known != id) {
                names.push((id.clone(), format!("{}#{}", &id[..1], names.len() + 1)));
            }
        }
    }
    names
}
