//! The macro that turns one declaration into a type, an encoder, a decoder and a schema.

/// Declares records. A field reads `name: Type = default => rule(..) rule(..),` where the rules are
/// the builders of [`crate::schema::Rules`]. Its doc comment is the explanation that users see.
///
/// `struct` records gain an `unknown_tags` field; `embedded struct` ones are never flexible.
macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident { $($fields:tt)* })*) => {
        $(records!(@one $(#[$meta])* $name [unknown_tags] { $($fields)* });)*
    };
    ($($(#[$meta:meta])* embedded struct $name:ident { $($fields:tt)* })*) => {
        $(records!(@one $(#[$meta])* $name [] { $($fields)* });)*
    };
    (@one $(#[$meta:meta])* $name:ident [$($tags:ident)?] {$(
        #[doc = $doc:literal]
        $field:ident: $ty:ty $(= $default:expr)? $(=> $($rule:ident($($arg:expr)?))+)?,
    )*}) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct $name {
            $(#[doc = $doc] pub $field: $ty,)*
            $(
                /// Tagged fields that this version does not define, kept so that they encode again.
                pub $tags: Vec<$crate::TaggedField>,
            )?
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: records!(@default $($default)?),)* $($tags: Vec::new(),)? }
            }
        }

        impl $name {
            pub(crate) const FIELDS: &'static [$crate::schema::FieldSchema] = &[$(
                $crate::schema::FieldSchema {
                    name: stringify!($field),
                    kind: <$ty as $crate::codec::Wire>::KIND,
                    rules: records!(@rules $($($rule($($arg)?))+)?),
                    doc: $doc,
                },
            )*];
        }

        impl $crate::codec::Wire for $name {
            const KIND: $crate::schema::Kind = $crate::schema::Kind::Record(Self::FIELDS);

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn read(reader: &mut $crate::reader::Reader<'_>) -> $crate::reader::Read<Self> {
                let version = reader.version;
                let mut record = Self::default();
                $(
                    let rules = records!(@rules $($($rule($($arg)?))+)?);
                    if rules.is_inline(version) {
                        record.$field =
                            $crate::codec::Wire::read_field(reader, rules.is_nullable(version))?;
                    }
                )*
                let _unknown = reader.tagged_fields(&mut |tag, reader| {
                    $(
                        let rules = records!(@rules $($($rule($($arg)?))+)?);
                        if rules.tag_in(version) == Some(tag) {
                            // `None` is written by leaving the tag out, so a null is not exact.
                            let nullable = rules.is_nullable(version) && reader.is_broker();
                            record.$field = $crate::codec::Wire::read_field(reader, nullable)?;
                            return Ok(true);
                        }
                    )*
                    Ok(false)
                })?;
                $(record.$tags = _unknown;)?
                Ok(record)
            }

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn write(&self, writer: &mut $crate::writer::Writer) {
                let version = writer.version;
                let mut _known = Vec::<$crate::TaggedField>::new();
                $(
                    let rules = records!(@rules $($($rule($($arg)?))+)?);
                    if rules.is_inline(version) {
                        self.$field.write_field(writer, rules.is_nullable(version));
                    } else if let Some(tag) = rules.tag_in(version) {
                        _known.extend(writer.tagged(tag, &self.$field));
                    }
                )*
                $(writer.tagged_fields(&_known, &self.$tags);)?
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
    (@rules $($rule:ident($($arg:expr)?))*) => {
        const { $crate::schema::Rules::ALWAYS $(.$rule($($arg)?))* }
    };
}
