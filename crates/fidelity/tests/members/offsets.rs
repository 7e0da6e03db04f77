//! Makes offset requests comparable: Go lists them in random order, and version 10 by topic id.

use groupscope_wire::{Request, RequestFrame, Response, Uuid};

use crate::timeline::{Entry, Exchange};
use crate::transcript::Line;

/// The ids that the consumer has been told, with their topics' names.
pub(crate) fn topic_ids(entries: &[Entry]) -> impl Iterator<Item = (Uuid, &str)> {
    let replies = entries.iter().filter_map(|entry| match &entry.exchange()?.reply {
        Response::Metadata(reply) => Some(&reply.topics),
        _ => None,
    });
    let named =
        replies.flatten().filter_map(|topic| Some((topic.topic_id, topic.name.as_deref()?)));
    named.filter(|(id, _)| *id != Uuid::default())
}

pub(crate) fn topic_name(entries: &[Entry], name: &str, id: Uuid) -> String {
    topic_ids(entries).find(|(known, _)| *known == id).map_or(name, |(_, name)| name).to_owned()
}

pub(crate) fn in_order(exchange: &Exchange, entries: &[Entry]) -> Exchange {
    let mut frame = RequestFrame::decode(&exchange.request).unwrap();
    match &mut frame.body {
        Request::OffsetCommit(commit) => {
            commit.topics.sort_by_key(|it| topic_name(entries, &it.name, it.topic_id));
            for topic in &mut commit.topics {
                topic.partitions.sort_by_key(|it| it.partition_index);
            }
        }
        Request::OffsetFetch(fetch) => {
            for topics in fetch.groups.iter_mut().filter_map(|group| group.topics.as_mut()) {
                topics.sort_by_key(|it| topic_name(entries, &it.name, it.topic_id));
                topics.iter_mut().for_each(|it| it.partition_indexes.sort_unstable());
            }
        }
        _ => {}
    }
    Exchange { request: frame.encode().unwrap(), ..exchange.clone() }
}

/// sarama asks for one partition at a time, in any order. A run of such requests becomes one line.
pub(crate) fn add_to_fetch(lines: &mut Vec<Line>, mut line: Line, exchange: &Exchange) {
    let request = RequestFrame::decode(&exchange.request).unwrap();
    let Request::OffsetFetch(fetch) = request.body else { unreachable!() };
    line.fields.retain(|field| !field.starts_with("topics"));
    for topic in fetch.topics.iter().flatten().filter(|_| !exchange.is_injected) {
        line.fields.extend(topic.partition_indexes.iter().map(|it| format!("{}:{it}", topic.name)));
    }
    line.fields
        .extend(lines.pop_if(|last| last.title == line.title).into_iter().flat_map(|it| it.fields));
    line.fields.sort();
    line.fields.dedup();
    lines.push(line);
}
