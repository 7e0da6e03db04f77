//! Follows a schema through bytes, recording a span for each field.

use super::{Context, Field, Inspection, MAX_FIELDS, Name, Value};
use crate::codec::Wire;
use crate::reader::{Failure, LengthWidth, Read, Reader, Strictness};
use crate::schema::{FieldSchema, Kind, Role};
use crate::{DecodeError, Flaw, Uuid};

/// Enough to see a pattern; each one costs a path.
const MAX_PROBLEMS: usize = 16;

/// The walk cannot go on. The reason is already among the problems.
pub(super) struct Stopped;

pub(super) type Walk<T> = Result<T, Stopped>;

type Contents<'a, 'b, T> = dyn FnMut(&mut Walker, &mut Reader<'a>) -> Walk<T> + 'b;

#[derive(Clone, Copy)]
pub(super) struct Label {
    pub name: Name,
    pub explanation: &'static str,
}

impl Label {
    pub(super) const fn new(name: &'static str, explanation: &'static str) -> Self {
        Self { name: Name::Field(name), explanation }
    }
}

pub(super) struct Walker {
    pub found: Inspection,
    pub protocol_type: Option<String>,
    pub protocol_name: Option<String>,
    /// The container being filled.
    pub open: Option<usize>,
}

impl Walker {
    pub(super) fn run<'a>(
        bytes: &'a [u8],
        context: Context<'_>,
        walk: impl FnOnce(&mut Self, &mut Reader<'a>) -> Walk<()>,
    ) -> Inspection {
        let mut walker = Self {
            found: Inspection::default(),
            protocol_type: context.protocol_type.map(str::to_owned),
            protocol_name: context.protocol_name.map(str::to_owned),
            open: None,
        };
        let mut reader = Reader::new(bytes);
        reader.strictness = Strictness::Noting;
        if walk(&mut walker, &mut reader).is_err() {
            walker.unread(&mut reader);
        }
        walker.found
    }

    pub(super) fn record(&mut self, reader: &mut Reader<'_>, fields: &[FieldSchema]) -> Walk<()> {
        let version = reader.version;
        for field in fields.iter().filter(|field| field.rules.is_inline(version)) {
            self.field(reader, field)?;
        }
        self.tags(reader, fields)
    }

    pub(super) fn tags(&mut self, reader: &mut Reader<'_>, fields: &[FieldSchema]) -> Walk<()> {
        if !reader.flexible {
            return Ok(());
        }
        let label = Label::new("tags", "How many optional, tagged fields follow.");
        let count = self.varint(reader, label, &mut Reader::varint)?;
        let tags = self.found.fields.len() - 1;
        let mut previous = None;
        for index in 0..count as usize {
            // Entries hang from the count in name only, so that their paths read `tags[0].tag`.
            let outer = self.open.replace(tags);
            let entry = self.tag_entry(reader, index, &mut previous, fields);
            self.open = outer;
            if let Some((field, mut value)) = entry? {
                let walked = self.field(&mut value, field).and_then(|()| {
                    value.expect_end().map_err(|failure| self.report(failure, None))
                });
                if walked.is_err() {
                    self.unread(&mut value);
                }
            }
        }
        Ok(())
    }

    /// Labels a tag and its size. A known field's bytes are returned, to be labelled by its name.
    fn tag_entry<'a, 'f>(
        &mut self,
        reader: &mut Reader<'a>,
        index: usize,
        previous: &mut Option<u32>,
        fields: &'f [FieldSchema],
    ) -> Walk<Option<(&'f FieldSchema, Reader<'a>)>> {
        let label = Label { name: Name::Item(index), explanation: "One tagged field." };
        self.group(reader, label, &mut |walker, reader| {
            let label = Label::new("tag", "The number that says which optional field this is.");
            let tag = walker.varint(reader, label, &mut |reader| reader.tag(previous))?;
            let label = Label::new("size", "The field's size, so that any reader can skip it.");
            let size = walker.varint(reader, label, &mut Reader::varint)? as usize;
            let label = Label::new("data", "A tagged field that Kafka 4.4 does not define here.");
            let mut value = reader.split(size).map_err(|e| walker.report(e, Some(label.name)))?;
            let known = fields.iter().find(|field| field.rules.tag_in(value.version) == Some(tag));
            if known.is_none() {
                walker.raw(&mut value, label);
            }
            Ok(known.map(|field| (field, value)))
        })
    }

    fn field(&mut self, reader: &mut Reader<'_>, field: &FieldSchema) -> Walk<()> {
        let label = Label::new(field.name, field.explanation());
        let role = field.rules.role;
        if self.embedded(reader, label, role) {
            return Ok(());
        }
        self.value(reader, label, field.kind, field.rules.is_nullable(reader.version))?;
        let slot = match role {
            Role::ProtocolType => &mut self.protocol_type,
            Role::ProtocolName => &mut self.protocol_name,
            _ => return Ok(()),
        };
        if let Some(Field { value: Value::Text(text), .. }) = self.found.fields.last() {
            *slot = Some(text.clone());
        }
        Ok(())
    }

    fn value(
        &mut self,
        reader: &mut Reader<'_>,
        label: Label,
        kind: Kind,
        nullable: bool,
    ) -> Walk<()> {
        match kind {
            Kind::Record(fields) => self.group(reader, label, &mut |walker, reader| {
                if nullable && !walker.is_present(reader)? {
                    return Ok(());
                }
                walker.record(reader, fields)
            }),
            Kind::Array(item) => self.group(reader, label, &mut |walker, reader| {
                let count = walker.length(reader, nullable, LengthOf::Array)?;
                walker.describe_open(Value::Array(count), "array");
                (0..count.unwrap_or(0)).try_for_each(|index| {
                    walker.value(reader, Label { name: Name::Item(index), ..label }, *item, false)
                })
            }),
            _ => self.scalar(reader, label, kind, nullable).map(drop),
        }
    }

    pub(super) fn scalar(
        &mut self,
        reader: &mut Reader<'_>,
        label: Label,
        kind: Kind,
        nullable: bool,
    ) -> Walk<&Value> {
        let encoding = encoding_name(kind, reader.flexible);
        self.leaf(reader, label, encoding, &mut |reader| read_scalar(reader, kind, nullable))
    }

    pub(super) fn integer(
        &mut self,
        reader: &mut Reader<'_>,
        label: Label,
        kind: Kind,
    ) -> Walk<i64> {
        self.scalar(reader, label, kind, false).map(as_integer)
    }

    pub(super) fn length(
        &mut self,
        reader: &mut Reader<'_>,
        nullable: bool,
        of: LengthOf,
    ) -> Walk<Option<usize>> {
        let explanation = match (of, reader.flexible) {
            (LengthOf::Array, false) => "How many items follow; -1 for null.",
            (LengthOf::Array, true) => "How many items follow. It is written plus one; 0 is null.",
            (LengthOf::Bytes, false) => "How many bytes follow.",
            (LengthOf::Bytes, true) => "How many bytes follow. It is written plus one.",
        };
        let encoding = if reader.flexible { "varint" } else { "int32" };
        let value =
            self.leaf(reader, Label::new("length", explanation), encoding, &mut |reader| {
                let length = reader.length(LengthWidth::Int32, nullable)?;
                Ok(Value::Integer(length.map_or(-1, |length| length as i64)))
            })?;
        Ok(usize::try_from(as_integer(value)).ok())
    }

    fn is_present(&mut self, reader: &mut Reader<'_>) -> Walk<bool> {
        let label = Label::new("present", "1 if the record follows, -1 if it is null.");
        let read = &mut |reader: &mut Reader<'_>| Ok(Value::Integer(reader.presence()?.into()));
        self.leaf(reader, label, "int8", read).map(|marker| as_integer(marker) >= 0)
    }

    fn varint<'a>(
        &mut self,
        reader: &mut Reader<'a>,
        label: Label,
        read: &mut dyn FnMut(&mut Reader<'a>) -> Read<u32>,
    ) -> Walk<u32> {
        let read = &mut |reader: &mut Reader<'a>| Ok(Value::Integer(read(reader)?.into()));
        self.leaf(reader, label, "varint", read).map(|value| as_integer(value) as u32)
    }

    /// Opens a container around whatever `contents` reads, even if it stops part of the way.
    pub(super) fn group<'a, T>(
        &mut self,
        reader: &mut Reader<'a>,
        label: Label,
        contents: &mut Contents<'a, '_, T>,
    ) -> Walk<T> {
        let index = self.found.fields.len();
        self.push(label, reader.offset, 0, Value::Record, "record");
        let outer = self.open.replace(index);
        let result = contents(self, reader);
        self.open = outer;
        let end = self.found.fields.last().map_or(0, |last| last.span().end);
        let group = &mut self.found.fields[index];
        group.length = end - group.offset;
        if group.length == 0 {
            self.found.fields.truncate(index);
        }
        result
    }

    pub(super) fn describe_open(&mut self, value: Value, encoding: &'static str) {
        if let Some(group) = self.open.map(|index| &mut self.found.fields[index]) {
            group.value = value;
            group.encoding = encoding;
        }
    }

    /// Reads one leaf, or leaves the reader where it was.
    fn leaf<'a>(
        &mut self,
        reader: &mut Reader<'a>,
        label: Label,
        encoding: &'static str,
        read: &mut dyn FnMut(&mut Reader<'a>) -> Read<Value>,
    ) -> Walk<&Value> {
        let offset = reader.offset;
        let value = if self.found.fields.len() < MAX_FIELDS {
            read(reader)
        } else {
            Err(Failure { offset, flaw: Flaw::TooManyFields(MAX_FIELDS) })
        };
        if let Some(irregularity) = reader.irregularity.take() {
            self.report(irregularity, Some(label.name));
        }
        let value = value.map_err(|failure| {
            reader.offset = offset;
            self.report(failure, Some(label.name))
        })?;
        Ok(self.push(label, offset, reader.offset - offset, value, encoding))
    }

    pub(super) fn unread(&mut self, reader: &mut Reader<'_>) {
        self.raw(reader, Label::new("unread", "Bytes that could not be read as fields."));
    }

    /// Labels whatever is left, if anything is.
    pub(super) fn raw(&mut self, reader: &mut Reader<'_>, label: Label) {
        let offset = reader.offset;
        let rest = reader.rest();
        if !rest.is_empty() {
            self.push(label, offset, rest.len(), Value::Bytes(rest.to_vec()), "raw bytes");
        }
    }

    pub(super) fn report(&mut self, failure: Failure, name: Option<Name>) -> Stopped {
        let path = match name {
            Some(name) => self.found.join(self.open, name),
            None => self.open.map(|open| self.found.path(open)).unwrap_or_default(),
        };
        self.adopt([failure.in_field(path)]);
        Stopped
    }

    pub(super) fn adopt(&mut self, problems: impl IntoIterator<Item = DecodeError>) {
        for problem in problems {
            // The last problem is the one that stopped the walk, so it always gets a place.
            self.found.problems.truncate(MAX_PROBLEMS - 1);
            self.found.problems.push(problem);
        }
    }

    fn push(
        &mut self,
        label: Label,
        offset: usize,
        length: usize,
        value: Value,
        encoding: &'static str,
    ) -> &Value {
        let Label { name, explanation } = label;
        let fields = &mut self.found.fields;
        let parent = self.open;
        let depth = parent.map_or(0, |parent| fields[parent].depth + 1);
        fields.push(Field { name, parent, depth, offset, length, value, encoding, explanation });
        &fields[fields.len() - 1].value
    }
}

#[derive(Clone, Copy)]
pub(super) enum LengthOf {
    Array,
    Bytes,
}

fn read_scalar(reader: &mut Reader<'_>, kind: Kind, nullable: bool) -> Read<Value> {
    Ok(match kind {
        Kind::Bool => Value::Bool(reader.bool()?),
        Kind::Int8 => Value::Integer(i8::read(reader)?.into()),
        Kind::Int16 => Value::Integer(i16::read(reader)?.into()),
        Kind::Int32 => Value::Integer(i32::read(reader)?.into()),
        Kind::Int64 => Value::Integer(i64::read(reader)?),
        Kind::ErrorCode => Value::Error(Wire::read(reader)?),
        Kind::ApiKey => Value::Api(Wire::read(reader)?),
        Kind::Uuid => Value::Uuid(Uuid::read(reader)?),
        Kind::String => Option::read_field(reader, nullable)?.map_or(Value::Null, Value::Text),
        Kind::Bytes | Kind::Array(_) | Kind::Record(_) => {
            Option::read_field(reader, nullable)?.map_or(Value::Null, Value::Bytes)
        }
    })
}

fn as_integer(value: &Value) -> i64 {
    match *value {
        Value::Integer(value) => value,
        Value::Api(api) => api.0.into(),
        _ => 0,
    }
}

fn encoding_name(kind: Kind, flexible: bool) -> &'static str {
    match kind {
        Kind::Bool => "boolean",
        Kind::Int8 => "int8",
        Kind::Int16 | Kind::ErrorCode | Kind::ApiKey => "int16",
        Kind::Int32 => "int32",
        Kind::Int64 => "int64",
        Kind::Uuid => "uuid",
        Kind::String if flexible => "compact string",
        Kind::String => "string",
        _ if flexible => "compact bytes",
        _ => "bytes",
    }
}
