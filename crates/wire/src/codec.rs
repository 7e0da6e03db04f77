//! How each Rust type that a message may hold maps to bytes.

use crate::reader::{Failure, LengthWidth, Read, Reader};
use crate::schema::Kind;
use crate::writer::Writer;
use crate::{ApiKey, ErrorCode, Flaw};

/// A tagged field whose meaning is not known.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaggedField {
    pub tag: u32,
    pub data: Vec<u8>,
}

/// A topic id. It displays as Kafka's tools print it, in URL-safe base64.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub [u8; 16]);

impl std::fmt::Display for Uuid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
        let bits = u128::from_be_bytes(self.0);
        (0..22).try_for_each(|digit| {
            let six_bits = (bits << (6 * digit)) >> 122;
            write!(f, "{}", char::from(DIGITS[six_bits as usize]))
        })
    }
}

pub(crate) trait Wire: Sized {
    const KIND: Kind;

    fn read(reader: &mut Reader<'_>) -> Read<Self>;

    fn write(&self, writer: &mut Writer);

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read_field(reader: &mut Reader<'_>, _nullable: bool) -> Read<Self> {
        Self::read(reader)
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write_field(&self, writer: &mut Writer, _nullable: bool) {
        self.write(writer);
    }

    fn is_absent(&self) -> bool {
        false
    }

    /// The width of the length in front of the value, if it has one. It can stand for null.
    const LENGTH: Option<LengthWidth> = None;
}

macro_rules! integers {
    ($($ty:ty => $kind:ident),*) => {$(
        impl Wire for $ty {
            const KIND: Kind = Kind::$kind;

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn read(reader: &mut Reader<'_>) -> Read<Self> {
                reader.fixed().map(Self::from_be_bytes)
            }

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn write(&self, writer: &mut Writer) {
                writer.raw(&self.to_be_bytes());
            }
        }
    )*};
}
integers!(i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64);

macro_rules! int16_newtypes {
    ($($name:ident),*) => {$(
        impl Wire for $name {
            const KIND: Kind = Kind::$name;

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn read(reader: &mut Reader<'_>) -> Read<Self> {
                i16::read(reader).map(Self)
            }

            #[cfg_attr(not(target_family = "wasm"), inline)]
            fn write(&self, writer: &mut Writer) {
                self.0.write(writer);
            }
        }
    )*};
}
int16_newtypes!(ErrorCode, ApiKey);

impl Wire for bool {
    const KIND: Kind = Kind::Bool;

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        reader.bool()
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        writer.raw(&[u8::from(*self)]);
    }
}

impl Wire for Uuid {
    const KIND: Kind = Kind::Uuid;

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        reader.fixed().map(Self)
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        writer.raw(&self.0);
    }
}

impl Wire for String {
    const KIND: Kind = Kind::String;
    const LENGTH: Option<LengthWidth> = Some(LengthWidth::Int16);

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        let length = reader.length(LengthWidth::Int16, false)?;
        reader.text(length.unwrap_or(0))
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        writer.length(LengthWidth::Int16, Some(self.len()));
        writer.raw(self.as_bytes());
    }
}

impl Wire for Vec<u8> {
    const KIND: Kind = Kind::Bytes;
    const LENGTH: Option<LengthWidth> = Some(LengthWidth::Int32);

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        let length = reader.length(LengthWidth::Int32, false)?;
        Ok(reader.take(length.unwrap_or(0))?.to_vec())
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        writer.length(LengthWidth::Int32, Some(self.len()));
        writer.raw(self);
    }
}

impl<T: Wire> Wire for Vec<T> {
    const KIND: Kind = Kind::Array(&T::KIND);
    const LENGTH: Option<LengthWidth> = Some(LengthWidth::Int32);

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        let offset = reader.offset;
        let claimed = reader.length(LengthWidth::Int32, false)?.unwrap_or(0);
        let left = reader.left();
        if claimed > left {
            return Err(Failure { offset, flaw: Flaw::TooManyItems { claimed, left } });
        }
        reader.count_items(offset, claimed)?;
        // The count is only a claim, so reserve no more memory than the input could justify.
        let mut items = Vec::with_capacity(claimed.min(4 * left / size_of::<T>() + 1));
        for _ in 0..claimed {
            items.push(T::read(reader)?);
        }
        Ok(items)
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        writer.length(LengthWidth::Int32, Some(self.len()));
        for item in self {
            item.write(writer);
        }
    }
}

/// A nullable or tagged field. In a version that allows no null, `None` is written as empty.
impl<T: Wire + Default> Wire for Option<T> {
    const KIND: Kind = T::KIND;

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read(reader: &mut Reader<'_>) -> Read<Self> {
        T::read(reader).map(Some)
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write(&self, writer: &mut Writer) {
        self.write_field(writer, false);
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn read_field(reader: &mut Reader<'_>, nullable: bool) -> Read<Self> {
        if let Some(width) = T::LENGTH {
            let start = reader.offset;
            if reader.length(width, nullable)?.is_none() {
                return Ok(None);
            }
            reader.offset = start;
        } else if nullable && reader.presence()? < 0 {
            return Ok(None);
        }
        Self::read(reader)
    }

    #[cfg_attr(not(target_family = "wasm"), inline)]
    fn write_field(&self, writer: &mut Writer, nullable: bool) {
        match (self, T::LENGTH) {
            (None, None) if nullable => (-1i8).write(writer),
            (Some(value), None) if nullable => {
                1i8.write(writer);
                value.write(writer);
            }
            (Some(value), _) => value.write(writer),
            (None, Some(width)) if nullable => writer.length(width, None),
            (None, _) => T::default().write(writer),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}
