//! A set of APIs that share one pair of body enums, and the macro that declares one.

use std::ops::RangeInclusive;

use crate::reader::{Failure, Read};
use crate::schema::FieldSchema;
use crate::{ApiKey, Direction, Flaw};

/// Declares, in the calling module: each API's [`ApiKey`] constant, `TABLE`, the `Request` and
/// `Response` enums, and their frames.
macro_rules! apis {
    ($($variant:ident: $constant:ident = $key:literal, $min:literal to $max:literal,
        flexible from $flexible:expr, $request:ident, $response:ident;)*) => {
        impl $crate::ApiKey {
            $(pub const $constant: Self = Self($key);)*
        }

        const KEYS: &[$crate::ApiKey] = &[$($crate::ApiKey::$constant),*];

        pub(crate) static TABLE: $crate::table::Table = $crate::table::Table(&[$(
            $crate::table::Row {
                api: $crate::ApiKey::$constant,
                oldest: $min,
                newest: $max,
                flexible_since: $flexible,
                request: $request::FIELDS,
                response: $response::FIELDS,
            },
        )*]);

        apis!(@bodies /** The body of a request. */ Request read_request write_request: $($variant $constant $request)*);
        apis!(@bodies /** The body of a reply. */ Response read_response write_response: $($variant $constant $response)*);
        frames!();

        groupscope_deferred::deferred! {
            pub(crate) fn link_deferred;

            fn read_request(api: $crate::ApiKey, reader: &mut $crate::reader::Reader<'_>) -> $crate::reader::Read<Request> {
                Request::read_if::<true>(api, reader)
            }
            fn read_response(api: $crate::ApiKey, reader: &mut $crate::reader::Reader<'_>) -> $crate::reader::Read<Response> {
                Response::read_if::<true>(api, reader)
            }
            fn write_request(body: &Request, writer: &mut $crate::writer::Writer) { body.write_if::<true>(writer) }
            fn write_response(body: &Response, writer: &mut $crate::writer::Writer) { body.write_if::<true>(writer) }
        }
    };
    (@bodies $(#[$meta:meta])* $name:ident $read_deferred:ident $write_deferred:ident: $($variant:ident $constant:ident $body:ident)*) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($variant($body),)*
        }

        impl $name {
            pub fn api(&self) -> $crate::ApiKey {
                match self {
                    $(Self::$variant(_) => $crate::ApiKey::$constant,)*
                }
            }

            fn read(
                api: $crate::ApiKey,
                reader: &mut $crate::reader::Reader<'_>,
            ) -> $crate::reader::Read<Self> {
                if api.is_deferred() { $read_deferred(api, reader) } else { Self::read_if::<false>(api, reader) }
            }

            fn write(&self, writer: &mut $crate::writer::Writer) {
                if self.api().is_deferred() { $write_deferred(self, writer) } else { self.write_if::<false>(writer) }
            }

            fn read_if<const DEFERRED_ONES: bool>(
                api: $crate::ApiKey,
                reader: &mut $crate::reader::Reader<'_>,
            ) -> $crate::reader::Read<Self> {
                match api {
                    $($crate::ApiKey::$constant if const { $crate::ApiKey::$constant.is_deferred() == DEFERRED_ONES } => {
                        $crate::codec::Wire::read(reader).map(Self::$variant)
                    })*
                    _ => Err($crate::reader::Failure {
                        offset: reader.offset,
                        flaw: $crate::Flaw::UnsupportedApi(api),
                    }),
                }
            }

            fn write_if<const DEFERRED_ONES: bool>(&self, writer: &mut $crate::writer::Writer) {
                match self {
                    $(Self::$variant(body) => if const { $crate::ApiKey::$constant.is_deferred() == DEFERRED_ONES } {
                        $crate::codec::Wire::write(body, writer)
                    })*
                }
            }
        }

        $(impl From<$body> for $name {
            fn from(body: $body) -> Self {
                Self::$variant(body)
            }
        })*
    };
}

pub(crate) struct Table(pub &'static [Row]);

pub(crate) struct Row {
    pub api: ApiKey,
    pub oldest: i16,
    pub newest: i16,
    pub flexible_since: i16,
    pub request: &'static [FieldSchema],
    pub response: &'static [FieldSchema],
}

impl Table {
    pub(crate) fn versions(&self, api: ApiKey) -> Option<RangeInclusive<i16>> {
        self.row(api).map(|row| row.oldest..=row.newest)
    }

    pub(crate) fn is_flexible(&self, api: ApiKey, version: i16) -> bool {
        self.row(api).is_some_and(|row| version >= row.flexible_since)
    }

    pub(crate) fn schema(
        &self,
        api: ApiKey,
        direction: Direction,
    ) -> Option<&'static [FieldSchema]> {
        self.row(api).map(|row| match direction {
            Direction::Request => row.request,
            Direction::Response => row.response,
        })
    }

    pub(crate) fn has_version(&self, api: ApiKey, version: i16) -> bool {
        self.check_version(api, version).is_ok()
    }

    pub(crate) fn check_version(&self, api: ApiKey, version: i16) -> Read<()> {
        match self.versions(api) {
            Some(versions) if versions.contains(&version) => Ok(()),
            Some(_) => Err(Failure { offset: 6, flaw: Flaw::UnsupportedVersion { api, version } }),
            None => Err(Failure { offset: 4, flaw: Flaw::UnsupportedApi(api) }),
        }
    }

    /// ApiVersions replies keep the old header, so that a client of any age can read them.
    pub(crate) fn has_response_header_tags(&self, api: ApiKey, version: i16) -> bool {
        api != ApiKey::API_VERSIONS && self.is_flexible(api, version)
    }

    fn row(&self, api: ApiKey) -> Option<&'static Row> {
        self.0.iter().find(|row| row.api == api)
    }
}
