//! What all frames share: the size prefix and the start of the header.

use crate::codec::Wire;
use crate::inspect::Inspection;
use crate::reader::{Failure, Read, Reader};
use crate::table::Table;
use crate::writer::Writer;
use crate::{ApiKey, DecodeError, EncodeError, ErrorCode, Flaw, ResponseFrame};

/// The most that may follow a size prefix: the default of Kafka's `socket.request.max.bytes`.
pub const MAX_FRAME_BYTES: usize = 100 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Request,
    Response,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Response => "response",
        }
    }
}

/// What every request starts with, whatever its API and version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RequestHead {
    pub api: ApiKey,
    pub version: i16,
    pub correlation_id: i32,
}

impl RequestHead {
    /// Reads what follows the size prefix, and checks nothing. `None` if the bytes end too soon.
    pub fn peek(frame: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(frame.get(4..)?);
        Some(Self {
            api: ApiKey::read(&mut reader).ok()?,
            version: i16::read(&mut reader).ok()?,
            correlation_id: i32::read(&mut reader).ok()?,
        })
    }
}

/// A broker that does not know the ApiVersions version it was asked in answers in version 0.
pub(crate) fn reply_version(frame: &[u8], api: ApiKey, version: i16) -> i16 {
    let is_refusal = api == ApiKey::API_VERSIONS
        && frame.get(8..10) == Some(&ErrorCode::UNSUPPORTED_VERSION.0.to_be_bytes());
    if is_refusal && ResponseFrame::read(frame, api, 0).is_ok() { 0 } else { version }
}

pub(crate) fn check_size(declared: i32, actual: usize) -> Read<()> {
    let flaw = match usize::try_from(declared) {
        Err(_) => Flaw::NegativeLength(declared),
        Ok(declared) if declared > MAX_FRAME_BYTES => Flaw::FrameTooLarge(declared),
        Ok(declared) if declared != actual => Flaw::SizeMismatch { declared, actual },
        Ok(_) => return Ok(()),
    };
    Err(Failure { offset: 0, flaw })
}

/// Names the field at which typed decoding failed, by reading the bytes again with spans.
pub(crate) fn locate(
    failure: Failure,
    bytes: &[u8],
    inspect: impl FnOnce() -> Inspection,
) -> DecodeError {
    // Spans take far more memory than bytes, which a server must not spend on a bad frame.
    const MAX_LOCATED_BYTES: usize = 64 * 1024;
    let path = (bytes.len() <= MAX_LOCATED_BYTES).then(|| inspect().path_at(failure.offset));
    failure.in_field(path.unwrap_or_default())
}

pub(crate) fn open_frame(frame: &[u8]) -> Read<Reader<'_>> {
    let mut reader = Reader::new(frame);
    check_size(i32::read(&mut reader)?, reader.left())?;
    Ok(reader)
}

pub(crate) fn start_frame(table: &Table, api: ApiKey, version: i16) -> Result<Writer, EncodeError> {
    if !table.has_version(api, version) {
        return Err(EncodeError::UnsupportedVersion { api, version });
    }
    let mut writer = Writer::new(version, false);
    writer.raw(&[0; 4]);
    Ok(writer)
}

pub(crate) fn finish_frame(writer: Writer) -> Result<Vec<u8>, EncodeError> {
    let mut frame = writer.finish()?;
    let size = frame.len() - 4;
    if size > MAX_FRAME_BYTES {
        return Err(EncodeError::FrameTooLarge(size));
    }
    frame[..4].copy_from_slice(&(size as i32).to_be_bytes());
    Ok(frame)
}
