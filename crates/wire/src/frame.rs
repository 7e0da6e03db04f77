//! Whole frames: the size prefix, the header and the body.

use crate::codec::Wire;
use crate::inspect::{self, Context, Inspection};
use crate::reader::{Failure, Read, Reader};
use crate::writer::Writer;
use crate::{ApiKey, DecodeError, EncodeError, ErrorCode, Flaw, Request, Response, TaggedField};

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RequestFrame {
    pub version: i16,
    pub correlation_id: i32,
    pub client_id: Option<String>,
    pub header_tags: Vec<TaggedField>,
    pub body: Request,
}

impl RequestFrame {
    pub fn new(version: i16, correlation_id: i32, client_id: &str, body: Request) -> Self {
        let client_id = Some(client_id.to_owned());
        Self { version, correlation_id, client_id, header_tags: Vec::new(), body }
    }

    /// Reads exactly one frame, size prefix included.
    pub fn decode(frame: &[u8]) -> Result<Self, DecodeError> {
        Self::read(frame).map_err(|failure| {
            locate(failure, frame, || inspect::request(frame, Context::default()))
        })
    }

    /// Writes the frame, size prefix included. Fields that its version lacks are left out.
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        let api = self.body.api();
        let mut writer = start_frame(api, self.version)?;
        api.write(&mut writer);
        self.version.write(&mut writer);
        self.correlation_id.write(&mut writer);
        // The client id keeps its two-byte length even in flexible versions.
        self.client_id.write_field(&mut writer, true);
        writer.flexible = api.is_flexible(self.version);
        writer.tagged_fields(&[], &self.header_tags);
        self.body.write(&mut writer);
        finish_frame(writer)
    }

    fn read(frame: &[u8]) -> Read<Self> {
        let mut reader = open_frame(frame)?;
        let api = ApiKey::read(&mut reader)?;
        let version = i16::read(&mut reader)?;
        check_version(api, version)?;
        let correlation_id = i32::read(&mut reader)?;
        let client_id = Wire::read_field(&mut reader, true)?;
        reader.version = version;
        reader.flexible = api.is_flexible(version);
        let header_tags = reader.tagged_fields(&mut |_, _| Ok(false))?;
        let body = Request::read(api, &mut reader)?;
        reader.expect_end()?;
        Ok(Self { version, correlation_id, client_id, header_tags, body })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResponseFrame {
    pub version: i16,
    pub correlation_id: i32,
    pub header_tags: Vec<TaggedField>,
    pub body: Response,
}

impl ResponseFrame {
    pub fn new(version: i16, correlation_id: i32, body: Response) -> Self {
        Self { version, correlation_id, header_tags: Vec::new(), body }
    }

    /// Reads exactly one frame, size prefix included. A reply does not say what it answers, so the
    /// API and version are those of its request.
    pub fn decode(frame: &[u8], api: ApiKey, version: i16) -> Result<Self, DecodeError> {
        let version = reply_version(frame, api, version);
        Self::read(frame, api, version).map_err(|failure| {
            locate(failure, frame, || inspect::response(frame, api, version, Context::default()))
        })
    }

    /// Writes the frame, size prefix included. Fields that its version lacks are left out.
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        let api = self.body.api();
        let mut writer = start_frame(api, self.version)?;
        self.correlation_id.write(&mut writer);
        writer.flexible = api.has_response_header_tags(self.version);
        writer.tagged_fields(&[], &self.header_tags);
        writer.flexible = api.is_flexible(self.version);
        self.body.write(&mut writer);
        finish_frame(writer)
    }

    fn read(frame: &[u8], api: ApiKey, version: i16) -> Read<Self> {
        let mut reader = open_frame(frame)?;
        check_version(api, version)?;
        let correlation_id = i32::read(&mut reader)?;
        reader.version = version;
        reader.flexible = api.has_response_header_tags(version);
        let header_tags = reader.tagged_fields(&mut |_, _| Ok(false))?;
        reader.flexible = api.is_flexible(version);
        let body = Response::read(api, &mut reader)?;
        reader.expect_end()?;
        Ok(Self { version, correlation_id, header_tags, body })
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

pub(crate) fn check_version(api: ApiKey, version: i16) -> Read<()> {
    match api.versions() {
        Some(versions) if versions.contains(&version) => Ok(()),
        Some(_) => Err(Failure { offset: 6, flaw: Flaw::UnsupportedVersion { api, version } }),
        None => Err(Failure { offset: 4, flaw: Flaw::UnsupportedApi(api) }),
    }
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

fn open_frame(frame: &[u8]) -> Read<Reader<'_>> {
    let mut reader = Reader::new(frame);
    check_size(i32::read(&mut reader)?, reader.left())?;
    Ok(reader)
}

fn start_frame(api: ApiKey, version: i16) -> Result<Writer, EncodeError> {
    if !api.has_version(version) {
        return Err(EncodeError::UnsupportedVersion { api, version });
    }
    let mut writer = Writer::new(version, false);
    writer.raw(&[0; 4]);
    Ok(writer)
}

fn finish_frame(writer: Writer) -> Result<Vec<u8>, EncodeError> {
    let mut frame = writer.finish()?;
    let size = frame.len() - 4;
    if size > MAX_FRAME_BYTES {
        return Err(EncodeError::FrameTooLarge(size));
    }
    frame[..4].copy_from_slice(&(size as i32).to_be_bytes());
    Ok(frame)
}
