//! The macro that gives a table of APIs its two frame types.

/// Declares `RequestFrame` and `ResponseFrame` around the calling module's `Request`, `Response`
/// and `TABLE`. It is a macro because a type parameter would have to be named at every call.
macro_rules! frames {
    () => {
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct RequestFrame {
            pub version: i16,
            pub correlation_id: i32,
            pub client_id: Option<String>,
            pub header_tags: Vec<$crate::TaggedField>,
            pub body: Request,
        }

        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct ResponseFrame {
            pub version: i16,
            pub correlation_id: i32,
            pub header_tags: Vec<$crate::TaggedField>,
            pub body: Response,
        }

        // The block keeps these imports out of the calling module.
        const _: () = {
            use $crate::codec::Wire;
            use $crate::frame::{finish_frame, locate, open_frame, reply_version, start_frame};
            use $crate::inspect::{Context, request_in, response_in};
            use $crate::reader::{Read, Strictness};
            use $crate::{ApiKey, DecodeError, EncodeError};

            impl RequestFrame {
                pub fn new(
                    version: i16,
                    correlation_id: i32,
                    client_id: &str,
                    body: Request,
                ) -> Self {
                    let client_id = Some(client_id.to_owned());
                    Self { version, correlation_id, client_id, header_tags: Vec::new(), body }
                }

                /// Reads exactly one frame, size prefix included, that would encode to the same
                /// bytes. Real clients send others: see [`Self::decode_lenient`].
                pub fn decode(frame: &[u8]) -> Result<Self, DecodeError> {
                    Self::decode_with(frame, Strictness::Exact)
                }

                /// Reads a client's frame as a Kafka broker does, past bytes after the last field
                /// and irregular spellings. It bounds strings and the number of items instead.
                pub fn decode_lenient(frame: &[u8]) -> Result<Self, DecodeError> {
                    Self::decode_with(frame, Strictness::Broker)
                }

                /// Writes the frame, size prefix included. Fields that its version lacks are left out.
                pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
                    let api = self.body.api();
                    let mut writer = start_frame(&TABLE, api, self.version)?;
                    api.write(&mut writer);
                    self.version.write(&mut writer);
                    self.correlation_id.write(&mut writer);
                    // The client id keeps its two-byte length even in flexible versions.
                    self.client_id.write_field(&mut writer, true);
                    writer.flexible = TABLE.is_flexible(api, self.version);
                    writer.tagged_fields(&[], &self.header_tags);
                    self.body.write(&mut writer);
                    finish_frame(writer)
                }

                fn decode_with(frame: &[u8], strictness: Strictness) -> Result<Self, DecodeError> {
                    Self::read(frame, strictness).map_err(|failure| {
                        locate(failure, frame, || request_in(&TABLE, frame, Context::default()))
                    })
                }

                fn read(frame: &[u8], strictness: Strictness) -> Read<Self> {
                    let mut reader = open_frame(frame)?;
                    reader.strictness = strictness;
                    let api = ApiKey::read(&mut reader)?;
                    let version = i16::read(&mut reader)?;
                    TABLE.check_version(api, version)?;
                    let correlation_id = i32::read(&mut reader)?;
                    let client_id = Wire::read_field(&mut reader, true)?;
                    reader.version = version;
                    reader.flexible = TABLE.is_flexible(api, version);
                    let header_tags = reader.tagged_fields(&mut |_, _| Ok(false))?;
                    let body = Request::read(api, &mut reader)?;
                    if strictness != Strictness::Broker {
                        reader.expect_end()?;
                    }
                    Ok(Self { version, correlation_id, client_id, header_tags, body })
                }
            }

            impl ResponseFrame {
                pub fn new(version: i16, correlation_id: i32, body: Response) -> Self {
                    Self { version, correlation_id, header_tags: Vec::new(), body }
                }

                /// Reads exactly one frame, size prefix included. A reply does not say what it
                /// answers, so the API and version are those of its request.
                pub fn decode(
                    frame: &[u8],
                    api: ApiKey,
                    version: i16,
                ) -> Result<Self, DecodeError> {
                    let version = reply_version(frame, api, version);
                    let inspect = || response_in(&TABLE, frame, api, version, Context::default());
                    Self::read(frame, api, version)
                        .map_err(|failure| locate(failure, frame, inspect))
                }

                /// Writes the frame, size prefix included. Fields that its version lacks are left out.
                pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
                    let api = self.body.api();
                    let mut writer = start_frame(&TABLE, api, self.version)?;
                    self.correlation_id.write(&mut writer);
                    writer.flexible = TABLE.has_response_header_tags(api, self.version);
                    writer.tagged_fields(&[], &self.header_tags);
                    writer.flexible = TABLE.is_flexible(api, self.version);
                    self.body.write(&mut writer);
                    finish_frame(writer)
                }

                pub(crate) fn read(frame: &[u8], api: ApiKey, version: i16) -> Read<Self> {
                    let mut reader = open_frame(frame)?;
                    TABLE.check_version(api, version)?;
                    let correlation_id = i32::read(&mut reader)?;
                    reader.version = version;
                    reader.flexible = TABLE.has_response_header_tags(api, version);
                    let header_tags = reader.tagged_fields(&mut |_, _| Ok(false))?;
                    reader.flexible = TABLE.is_flexible(api, version);
                    let body = Response::read(api, &mut reader)?;
                    reader.expect_end()?;
                    Ok(Self { version, correlation_id, header_tags, body })
                }
            }
        };
    };
}
