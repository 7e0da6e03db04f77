//! Writes a frame again with stand-ins. Text and bytes that no rule here knows are blanked.

use groupscope_trace::Message;
use groupscope_wire::inspect::{Field, Inspection, Name, Value};
use groupscope_wire::{Direction, RequestFrame, ResponseFrame};

use super::names::{Kind, Names, gist, software};

/// Fixed words of the protocol.
const KEYWORDS: [&str; 4] = ["group_state", "group_type", "states_filter", "types_filter"];

/// `None` if the frame does not decode, so that its names cannot all be found.
pub(super) fn clean(message: &Message, names: &mut Names) -> Option<Vec<u8>> {
    let (bytes, found) = (message.bytes.as_deref()?, message.inspect()?);
    let decodes = || match message.direction {
        Direction::Request => RequestFrame::decode_lenient(bytes).is_ok(),
        Direction::Response => ResponseFrame::decode(bytes, message.api, message.version).is_ok(),
    };
    (found.problems.is_empty() || decodes()).then_some(())?;
    let mut copier = Copier { bytes, found: &found, names, next: 0 };
    let mut frame = copier.copy_until(bytes.len());
    let size = i32::try_from(frame.len().checked_sub(4)?).ok()?;
    frame[..4].copy_from_slice(&size.to_be_bytes());
    Some(frame)
}

struct Copier<'a> {
    bytes: &'a [u8],
    found: &'a Inspection,
    names: &'a mut Names,
    next: usize,
}

impl Copier<'_> {
    fn copy_until(&mut self, end: usize) -> Vec<u8> {
        let (mut out, found) = (Vec::new(), self.found);
        while let Some(field) = found.fields.get(self.next).filter(|it| it.offset < end) {
            self.next += 1;
            let is_compact = field.encoding.starts_with("compact");
            match &field.value {
                Value::Record | Value::Array(_) => {}
                Value::Embedded(_) => self.copy_embedded(field, &mut out),
                Value::Text(text) => {
                    let text = self.text(field, text.clone());
                    write_length(&mut out, text.len(), is_compact, 2);
                    out.extend(text.bytes());
                }
                Value::Uuid(id) => out.extend(self.names.topic_id(id.0)),
                // An unknown tag's size has been written already.
                Value::Bytes(_) if field.name == Name::Field("data") => {
                    out.resize(out.len() + field.length, 0);
                }
                Value::Bytes(_) if field.encoding == "raw bytes" => {}
                Value::Bytes(_) => write_length(&mut out, 0, is_compact, 4),
                _ => out.extend(&self.bytes[field.span()]),
            }
        }
        out
    }

    fn copy_embedded(&mut self, blob: &Field, out: &mut Vec<u8>) {
        let is_compact = self.found.fields.get(self.next).is_some_and(|it| it.encoding == "varint");
        self.next += 1;
        let mut inner = self.copy_until(blob.span().end);
        if self
            .found
            .problems
            .iter()
            .any(|it| (blob.offset + 1..=blob.span().end).contains(&it.offset))
        {
            inner.clear();
        }
        write_length(out, inner.len(), is_compact, 4);
        out.extend(inner);
    }

    fn text(&mut self, field: &Field, mut text: String) -> String {
        let fields = &self.found.fields;
        let lineage = std::iter::successors(Some(field), |it| fields.get(it.parent?));
        let mut labels = lineage.filter_map(|it| match it.name {
            Name::Field(name) => Some(name),
            Name::Item(_) => None,
        });
        let (name, outer) = (labels.next().unwrap_or_default(), labels.next().unwrap_or_default());
        let names = &mut *self.names;
        match (name, outer) {
            ("group_id" | "group_ids" | "groups" | "groups_names", _)
            | ("key" | "coordinator_keys", _) => names.swap(Kind::Group, &mut text),
            ("topic" | "topics" | "topic_name" | "subscribed_topic_names", _)
            | ("name", "topics") => names.swap(Kind::Topic, &mut text),
            ("member_id" | "leader", _) => names.member_id(&mut text),
            ("client_id", _) => names.swap(Kind::Client, &mut text),
            ("instance_id" | "group_instance_id", _) => names.instance_id([&mut text]),
            ("host" | "client_host", _) => names.swap(Kind::Host, &mut text),
            ("rack" | "rack_id", _) => names.swap(Kind::Rack, &mut text),
            ("subscribed_topic_regex", _) => names.swap(Kind::Pattern, &mut text),
            ("protocol_name" | "protocol_data" | "assignor_name" | "server_assignor", _)
            | ("name", "protocols") => names.swap(Kind::Assignor, &mut text),
            ("protocol_type", _) => names.swap(Kind::Protocol, &mut text),
            ("client_software_name" | "client_software_version", _) => text = software(&text),
            ("reason", _) => text = gist(&text),
            ("name", "supported_features" | "finalized_features") => {}
            _ if KEYWORDS.contains(&name) => {}
            _ => text.clear(),
        }
        text
    }
}

fn write_length(out: &mut Vec<u8>, length: usize, is_compact: bool, width: usize) {
    if !is_compact {
        return out.extend(&(length as u32).to_be_bytes()[4 - width..]);
    }
    let mut rest = length + 1;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}
