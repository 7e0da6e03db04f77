//! Decides whether opaque bytes can be read, and in which layout.

use super::Value;
use super::walker::{Label, LengthOf, Walk, Walker};
use crate::consumer::{self, Assignment, CooperativeUserData, StickyUserData, Subscription};
use crate::reader::{LengthWidth, Reader};
use crate::schema::{FieldSchema, Kind, Role};

#[derive(Clone, Copy)]
struct Layout {
    name: &'static str,
    fields: &'static [FieldSchema],
    /// `None` if the bytes start with their version.
    version: Option<i16>,
}

impl Walker {
    /// Labels the inside of a bytes field and returns true, or touches nothing and returns false.
    pub(super) fn embedded(&mut self, reader: &mut Reader<'_>, label: Label, role: Role) -> bool {
        let Some((layout, length)) = self.layout_of(reader.clone(), role) else {
            return false;
        };
        let start = reader.offset;
        let fields_before = self.found.fields.len();
        let problems_before = std::mem::take(&mut self.found.problems);
        let walked = self.group(reader, label, &mut |walker, reader| {
            walker.describe_open(Value::Embedded(layout.name), "bytes");
            walker.length(reader, false, LengthOf::Bytes)?;
            let mut inner = reader.split(length).map_err(|failure| walker.report(failure, None))?;
            inner.flexible = false;
            if walker.blob(&mut inner, layout).is_err() {
                walker.unread(&mut inner);
            }
            Ok(())
        });
        let problems = std::mem::replace(&mut self.found.problems, problems_before);
        let was_a_guess = self.protocol_type.is_none();
        if walked.is_err() || (was_a_guess && !problems.is_empty()) {
            self.found.fields.truncate(fields_before);
            reader.offset = start;
            return false;
        }
        self.adopt(problems);
        true
    }

    pub(super) fn bare_blob(
        &mut self,
        reader: &mut Reader<'_>,
        fields: &'static [FieldSchema],
    ) -> Walk<()> {
        let walked = self.blob(reader, Layout { name: "", fields, version: None });
        self.found.version = (!self.found.fields.is_empty()).then_some(reader.version);
        walked
    }

    pub(super) fn bare_user_data(&mut self, reader: &mut Reader<'_>, bytes: &[u8]) -> Walk<()> {
        let (fields, version) = match bytes.len() {
            4 => (CooperativeUserData::FIELDS, 0),
            _ => (StickyUserData::FIELDS, sticky_version(bytes).unwrap_or(1)),
        };
        self.blob(reader, Layout { name: "", fields, version: Some(version) })
    }

    fn layout_of(&self, mut reader: Reader<'_>, role: Role) -> Option<(Layout, usize)> {
        if matches!(role, Role::Plain | Role::ProtocolType | Role::ProtocolName) {
            return None;
        }
        let length = reader.length(LengthWidth::Int32, true).ok()?.filter(|&length| length > 0)?;
        let bytes = reader.take(length).ok()?;
        let is_consumer =
            self.protocol_type.as_deref().is_none_or(|name| name == consumer::PROTOCOL_TYPE);
        let layout = |name, fields, version| Some((Layout { name, fields, version }, length));
        match (role, self.protocol_name.as_deref()) {
            (Role::Subscription, _) if is_consumer => {
                layout("Subscription", Subscription::FIELDS, None)
            }
            (Role::Assignment, _) if is_consumer => layout("Assignment", Assignment::FIELDS, None),
            (Role::UserData, Some("cooperative-sticky")) if length == 4 => {
                layout("cooperative-sticky data", CooperativeUserData::FIELDS, Some(0))
            }
            (Role::UserData, Some("sticky" | "cooperative-sticky")) => {
                layout("sticky data", StickyUserData::FIELDS, Some(sticky_version(bytes)?))
            }
            _ => None,
        }
    }

    fn blob(&mut self, reader: &mut Reader<'_>, layout: Layout) -> Walk<()> {
        reader.version = match layout.version {
            Some(version) => version,
            None => {
                let label =
                    Label::new("version", "The layout of the consumer's bytes that follow.");
                reader.version = self.integer(reader, label, Kind::Int16)? as i16;
                consumer::check_version(reader.version, reader.offset - 2)
                    .map_err(|failure| self.report(failure, Some(label.name)))?
            }
        };
        self.record(reader, layout.fields)?;
        self.raw(reader, Label::new("extra", "Bytes after the known fields. Clients skip them."));
        Ok(())
    }
}

/// `None` unless the bytes are sticky data, or open as it does with a count and a topic's name.
fn sticky_version(bytes: &[u8]) -> Option<i16> {
    match (StickyUserData::decode(bytes), bytes) {
        (Ok((_, version)), _) => Some(version),
        (_, [0, 0, _, 1..=255, 0, 1..=255, letter, ..]) if letter.is_ascii_graphic() => Some(1),
        _ => None,
    }
}
