//! The layout of each message as data.

/// One field of a message or of a record inside it.
#[derive(Debug)]
#[non_exhaustive]
pub struct FieldSchema {
    /// The name in Kafka's protocol guide.
    pub name: &'static str,
    pub kind: Kind,
    pub rules: Rules,
    pub(crate) doc: &'static str,
}

impl FieldSchema {
    /// What the field is for, in one line.
    pub fn explanation(&self) -> &'static str {
        self.doc.trim()
    }
}

/// How a value is laid out in bytes.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Kind {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    ErrorCode,
    ApiKey,
    Uuid,
    String,
    Bytes,
    Array(&'static Kind),
    Record(&'static [FieldSchema]),
}

/// The versions that carry a field, and how they carry it.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    since: i16,
    until: i16,
    nullable_since: i16,
    tag: Option<u32>,
    pub(crate) role: Role,
}

/// What a field says about the opaque bytes in its message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    ProtocolType,
    ProtocolName,
    Subscription,
    Assignment,
    UserData,
}

// The codec asks constant rules, so the inlined queries fold to one comparison or none.
impl Rules {
    pub(crate) const ALWAYS: Self =
        Self { since: 0, until: i16::MAX, nullable_since: i16::MAX, tag: None, role: Role::Plain };

    /// Whether `version` has the field in its fixed place, as opposed to among the tags.
    #[inline(always)]
    pub const fn is_inline(self, version: i16) -> bool {
        self.tag.is_none() && self.since <= version && version <= self.until
    }

    #[inline(always)]
    pub const fn is_nullable(self, version: i16) -> bool {
        self.nullable_since <= version
    }

    /// The field's tag, if `version` carries it as a tagged field.
    #[inline(always)]
    pub const fn tag_in(self, version: i16) -> Option<u32> {
        if self.since <= version && version <= self.until { self.tag } else { None }
    }

    pub(crate) const fn since(self, since: i16) -> Self {
        Self { since, ..self }
    }

    pub(crate) const fn until(self, until: i16) -> Self {
        Self { until, ..self }
    }

    pub(crate) const fn nullable(self) -> Self {
        self.nullable_since(0)
    }

    pub(crate) const fn nullable_since(self, nullable_since: i16) -> Self {
        Self { nullable_since, ..self }
    }

    pub(crate) const fn tag(self, tag: u32) -> Self {
        Self { tag: Some(tag), ..self }
    }

    pub(crate) const fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}
