//! A timeline without what chance and timing put into it, so that two can be compared.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use groupscope_member::Client;
use groupscope_wire::consumer::{Assignment, StickyUserData, Subscription, TopicPartitions};
use groupscope_wire::inspect::{self, Context, Value};
use groupscope_wire::{ApiKey, ErrorCode, Request, RequestFrame, RequestHead, Response};

use crate::scene::Setup;
use crate::timeline::{Callback, Entry, Exchange, since};

pub(crate) struct Transcript {
    /// The requests in order, then the application's callbacks in order.
    pub(crate) lines: Vec<Line>,
    /// What the story waited for in vain.
    stuck: Option<&'static str>,
    /// The client's own words for its errors. They are shown, but not compared.
    remarks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Line {
    /// Such as `JoinGroup v9: MEMBER_ID_REQUIRED`.
    pub(crate) title: String,
    fields: Vec<String>,
}

impl Transcript {
    pub(crate) fn new(
        entries: &[Entry],
        prefix: &str,
        setup: Setup,
        stuck: Option<&'static str>,
    ) -> Self {
        let remarks = entries.iter().filter_map(|entry| match entry {
            Entry::Warned(text) | Entry::Failed(text) => Some(text.replace(prefix, "")),
            _ => None,
        });
        // What follows a fatal error is up to the application.
        let breakdown = entries.iter().find_map(Entry::breakdown);
        let cut = entries.iter().rposition(Entry::is_injected).filter(|_| breakdown.is_some());
        let compared = cut.map_or(entries, |place| &entries[..=place]);

        let mut lines = handshake(entries);
        lines.extend(requests(compared, setup));
        match breakdown {
            Some(what) => lines.push(Line::bare(what.into())),
            None => lines.extend(entries.iter().filter_map(callback)),
        }
        let mut names = member_names(entries);
        names.push((prefix.to_owned(), String::new()));
        let texts = lines.iter_mut().flat_map(|it| it.fields.iter_mut().chain([&mut it.title]));
        for text in texts {
            names.iter().for_each(|(random, name)| *text = text.replace(random, name));
        }
        Self { lines, stuck, remarks: remarks.collect() }
    }

    /// Where a simulated member first departs from this real client, if it does.
    pub(crate) fn difference(&self, simulated: &Self) -> Option<String> {
        let count = self.lines.len().max(simulated.lines.len());
        let pairs = (0..count).map(|place| (self.lines.get(place), simulated.lines.get(place)));
        match pairs.into_iter().find(|(real, ours)| real != ours) {
            Some((Some(real), Some(ours))) if real.title == ours.title => {
                let [only_real, only_ours] = [real.without(ours), ours.without(real)];
                Some(format!("{}: real has {only_real}, simulated has {only_ours}", real.title))
            }
            Some((real, ours)) => {
                let [real, ours] = [real, ours].map(|it| it.map_or("nothing", |it| &it.title));
                Some(format!("real has {real}, simulated has {ours}"))
            }
            None => self.stuck.or(simulated.stuck).map(|what| format!("waited in vain for {what}")),
        }
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "    {}", line.title))?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "    (said: {remark})"))?;
        self.stuck.iter().try_for_each(|what| writeln!(f, "    (waited in vain for {what})"))
    }
}

impl Line {
    fn bare(title: String) -> Self {
        Self { title, fields: Vec::new() }
    }

    fn without(&self, other: &Self) -> String {
        let own = self.fields.iter().filter(|field| !other.fields.contains(field));
        format!("[{}]", own.cloned().collect::<Vec<_>>().join(", "))
    }
}

/// The offset and leader epoch that the consumer has stored for each partition.
pub(crate) fn committed(entries: &[Entry]) -> BTreeMap<String, (i64, i32)> {
    let mut stored = BTreeMap::new();
    for entry in entries.iter().filter(|it| it.is_success(ApiKey::OFFSET_COMMIT)) {
        let request = RequestFrame::decode_lenient(&entry.exchange().unwrap().request).unwrap();
        let Request::OffsetCommit(commit) = request.body else { unreachable!() };
        for topic in commit.topics {
            stored.extend(topic.partitions.iter().map(|it| {
                let position = (it.committed_offset, it.committed_leader_epoch);
                (format!("{}:{}", topic.name, it.partition_index), position)
            }));
        }
    }
    stored
}

/// How often a client sends these two depends on its fetching, which is not simulated.
fn handshake(entries: &[Entry]) -> Vec<Line> {
    let first = |api| entries.iter().find(|it| it.is_success(api)).and_then(Entry::exchange);
    let metadata = first(ApiKey::METADATA).map(|it| Line::bare(line(it).title));
    first(ApiKey::API_VERSIONS).map(line).into_iter().chain(metadata).collect()
}

fn requests(entries: &[Entry], setup: Setup) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut after_injection = None;
    for (place, entry) in entries.iter().enumerate() {
        let before = &entries[..place];
        match entry {
            Entry::Exchange(exchange) if !is_routine(exchange, before, setup) => {
                let mut line = line(exchange);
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
        ApiKey::FIND_COORDINATOR => {
            since(before, is_refusal).iter().any(|it| it.is_success(ApiKey::FIND_COORDINATOR))
        }
        ApiKey::HEARTBEAT => is_no_news(),
        ApiKey::OFFSET_COMMIT => setup.has_timed_commits && is_no_news(),
        _ => false,
    }
}

fn line(exchange: &Exchange) -> Line {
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

fn callback(entry: &Entry) -> Option<Line> {
    match entry {
        Entry::Callback(kind, partitions)
            if *kind == Callback::Assigned || !partitions.is_empty() =>
        {
            Some(Line::bare(format!("{kind:?} {partitions:?}")))
        }
        _ => None,
    }
}

/// Each member id with its name: its client id, and its place in order of appearance.
fn member_names(entries: &[Entry]) -> Vec<(String, String)> {
    let mut names: Vec<(String, String)> = Vec::new();
    for exchange in entries.iter().filter_map(Entry::exchange) {
        let Response::JoinGroup(reply) = &exchange.reply else { continue };
        for id in [&reply.member_id].into_iter().chain(reply.members.iter().map(|it| &it.member_id))
        {
            if !id.is_empty() && names.iter().all(|(known, _)| known != id) {
                names.push((id.clone(), format!("{}#{}", &id[..1], names.len() + 1)));
            }
        }
    }
    names
}
