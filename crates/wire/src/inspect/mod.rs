//! Labels every byte of a frame with the field that it belongs to.
//!
//! Inspection never fails. It keeps what it could read, reports the rest as [`Inspection::problems`]
//! and labels the bytes left over `unread`, so the leaves always cover the input exactly.

mod blobs;
mod field;
mod walker;

pub use field::{Field, Name, Value};

use crate::api::TABLE;
use crate::consumer::{Assignment, Subscription};
use crate::frame::{check_size, reply_version};
use crate::reader::{Failure, Reader};
use crate::schema::Kind;
use crate::table::Table;
use crate::{ApiKey, DecodeError, Direction, Flaw};
use walker::{Label, Walk, Walker};

/// The most fields that one inspection labels.
pub const MAX_FIELDS: usize = 2_000_000;

/// What is known about a frame's group from elsewhere. Older versions do not repeat it, and it
/// decides how the opaque bytes are read. What the frame itself says takes precedence.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context<'a> {
    /// When unknown, opaque bytes are read as a consumer's only if they fit without a problem.
    pub protocol_type: Option<&'a str>,
    pub protocol_name: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// `None` for a bare blob, or if the bytes end before saying.
    pub api: Option<ApiKey>,
    pub version: Option<i16>,
    pub correlation_id: Option<i32>,
    /// In byte order, each container before its contents.
    pub fields: Vec<Field>,
    pub problems: Vec<DecodeError>,
}

/// Labels a request frame that starts with its size prefix.
pub fn request(frame: &[u8], context: Context<'_>) -> Inspection {
    request_in(&TABLE, frame, context)
}

pub(crate) fn request_in(table: &Table, frame: &[u8], context: Context<'_>) -> Inspection {
    Walker::run(frame, context, |walker, reader| {
        size(walker, reader)?;
        let label = Label::new("header", "Which request this is and who sent it.");
        let (api, version) = walker.group(reader, label, &mut |walker, reader| {
            let label = Label::new("request_api_key", "The kind of request.");
            let api = ApiKey(walker.integer(reader, label, Kind::ApiKey)? as i16);
            walker.found.api = Some(api);
            let label = Label::new("request_api_version", "The layout of the request and reply.");
            let version = walker.integer(reader, label, Kind::Int16)? as i16;
            walker.found.version = Some(version);
            correlation_id(walker, reader, "A number that the reply repeats, to pair the two.")?;
            let label =
                Label::new("client_id", "The sender's client.id. Member ids start with it.");
            walker.scalar(reader, label, Kind::String, true)?;
            reader.flexible = table.has_version(api, version) && table.is_flexible(api, version);
            walker.tags(reader, &[])?;
            Ok((api, version))
        })?;
        body(walker, reader, table, api, version, Direction::Request)
    })
}

/// Labels a reply frame that starts with its size prefix, given its request's API and version.
pub fn response(frame: &[u8], api: ApiKey, version: i16, context: Context<'_>) -> Inspection {
    response_in(&TABLE, frame, api, reply_version(frame, api, version), context)
}

pub(crate) fn response_in(
    table: &Table,
    frame: &[u8],
    api: ApiKey,
    version: i16,
    context: Context<'_>,
) -> Inspection {
    Walker::run(frame, context, |walker, reader| {
        walker.found.api = Some(api);
        walker.found.version = Some(version);
        size(walker, reader)?;
        let label = Label::new("header", "Which request this answers.");
        walker.group(reader, label, &mut |walker, reader| {
            correlation_id(walker, reader, "The number from the request that this answers.")?;
            reader.flexible =
                table.has_version(api, version) && table.has_response_header_tags(api, version);
            walker.tags(reader, &[])
        })?;
        body(walker, reader, table, api, version, Direction::Response)
    })
}

/// Labels a subscription that starts with its version.
pub fn subscription(bytes: &[u8], context: Context<'_>) -> Inspection {
    Walker::run(bytes, context, |walker, reader| walker.bare_blob(reader, Subscription::FIELDS))
}

/// Labels an assignment that starts with its version.
pub fn assignment(bytes: &[u8]) -> Inspection {
    Walker::run(bytes, Context::default(), |walker, reader| {
        walker.bare_blob(reader, Assignment::FIELDS)
    })
}

/// Labels a sticky assignor's user data: a bare generation if it is four bytes, and else a previous
/// assignment, with or without a generation.
pub fn sticky_user_data(bytes: &[u8]) -> Inspection {
    Walker::run(bytes, Context::default(), |walker, reader| walker.bare_user_data(reader, bytes))
}

/// Labels bytes for which no reading is known, as one `unread` field.
pub fn unrecognised(bytes: &[u8]) -> Inspection {
    Walker::run(bytes, Context::default(), |walker, _| {
        Err(walker.report(Failure { offset: 0, flaw: Flaw::Unrecognised }, None))
    })
}

impl Inspection {
    /// The fields that hold bytes of their own, with their indexes. They cover the input exactly.
    pub fn leaves(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.fields.iter().enumerate().filter(|(_, field)| field.is_leaf())
    }

    /// The index of the leaf that holds the byte at `offset`.
    pub fn leaf_at(&self, offset: usize) -> Option<usize> {
        let after = self.fields.partition_point(|field| field.offset <= offset);
        let index = self.fields[..after].iter().rposition(Field::is_leaf)?;
        self.fields[index].span().contains(&offset).then_some(index)
    }

    /// The full name of the field at `index`, such as `protocols[0].metadata.topics[0]`.
    pub fn path(&self, index: usize) -> String {
        self.fields.get(index).map_or_else(String::new, |field| self.join(field.parent, field.name))
    }

    /// The index of the leaf with this path, or else of the container.
    pub fn find(&self, path: &str) -> Option<usize> {
        (0..self.fields.len()).rfind(|&index| self.path(index) == path)
    }

    pub(crate) fn path_at(&self, offset: usize) -> String {
        match self.problems.iter().find(|problem| problem.offset == offset) {
            Some(problem) => problem.path.clone(),
            None => self.leaf_at(offset).map(|index| self.path(index)).unwrap_or_default(),
        }
    }

    fn join(&self, parent: Option<usize>, name: Name) -> String {
        let prefix = parent.map(|parent| self.path(parent)).unwrap_or_default();
        let dot = if prefix.is_empty() || matches!(name, Name::Item(_)) { "" } else { "." };
        format!("{prefix}{dot}{name}")
    }
}

fn size(walker: &mut Walker, reader: &mut Reader<'_>) -> Walk<()> {
    let label = Label::new("size", "How many bytes follow. It is what cuts TCP into messages.");
    let declared = walker.integer(reader, label, Kind::Int32)?;
    if let Err(failure) = check_size(declared as i32, reader.left()) {
        walker.report(failure, Some(label.name));
    }
    Ok(())
}

fn correlation_id(walker: &mut Walker, reader: &mut Reader<'_>, doc: &'static str) -> Walk<()> {
    let id = walker.integer(reader, Label::new("correlation_id", doc), Kind::Int32)?;
    walker.found.correlation_id = Some(id as i32);
    Ok(())
}

fn body(
    walker: &mut Walker,
    reader: &mut Reader<'_>,
    table: &Table,
    api: ApiKey,
    version: i16,
    direction: Direction,
) -> Walk<()> {
    table.check_version(api, version).map_err(|failure| walker.report(failure, None))?;
    reader.version = version;
    reader.flexible = table.is_flexible(api, version);
    walker.record(reader, table.schema(api, direction).unwrap_or_default())?;
    reader.expect_end().map_err(|failure| walker.report(failure, None))
}
