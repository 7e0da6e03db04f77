//! How many bytes records take in Kafka's offsets topic, where one write has to fit one batch.

use crate::Record;
use crate::record::{Entry, StoredGroup, StoredMember, StoredOffset};

const BATCH_HEADER: usize = 61;
/// A record's attributes, time and count of headers.
const RECORD_FIXED: usize = 3;
const VERSION: usize = 2;
const INT: usize = 4;
const LONG: usize = 8;
/// The count of tags, then the tag, size and bytes of a topic id.
const TOPIC_ID_TAG: usize = 19;

pub(crate) fn batch_bytes(records: &[Record]) -> usize {
    let sizes = records.iter().enumerate().map(|(place, record)| record_bytes(place, record));
    BATCH_HEADER + sizes.sum::<usize>()
}

pub(crate) fn record_bytes(place: usize, record: &Record) -> usize {
    let (key, value) = match &record.0 {
        Entry::Group { group_id, value } => (text(group_id), value.as_ref().map(group)),
        Entry::Offset { group_id, topic, value, .. } => {
            (text(group_id) + text(topic) + INT, value.as_ref().map(offset))
        }
        Entry::ConsumerGroup { group_id, .. } => (text(group_id), Some(INT + LONG)),
        Entry::Consumer { group_id, member_id, value } => {
            (text(group_id) + text(member_id), value.as_ref().map(|it| it.size_bytes()))
        }
    };
    let value = value.map_or(1, |value| with_length(VERSION + value));
    with_length(RECORD_FIXED + varint(2 * place) + with_length(VERSION + key) + value)
}

fn group(group: &StoredGroup) -> usize {
    let names = [&group.protocol_type, &group.protocol, &group.leader].map(optional_text);
    let members = group.members.iter().map(member);
    names.iter().sum::<usize>() + INT + LONG + INT + members.sum::<usize>()
}

fn member(member: &StoredMember) -> usize {
    let ids = text(&member.member_id) + optional_text(&member.instance_id);
    let client = text(&member.client_id) + text(&member.client_host);
    ids + client + 4 * INT + member.metadata.len() + member.assignment.len()
}

/// An offset with its own expiry is written in an older layout.
fn offset(offset: &StoredOffset) -> usize {
    let note = &offset.metadata;
    match offset.expires_ms {
        Some(_) => 3 * LONG + text(note),
        None => 2 * LONG + INT + varint(note.len() + 1) + note.len() + TOPIC_ID_TAG,
    }
}

fn text(text: &str) -> usize {
    2 + text.len()
}

fn optional_text(optional: &Option<String>) -> usize {
    text(optional.as_deref().unwrap_or_default())
}

/// A record's lengths are signed varints, which spend one bit on the sign.
fn with_length(length: usize) -> usize {
    varint(2 * length) + length
}

fn varint(value: usize) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}
