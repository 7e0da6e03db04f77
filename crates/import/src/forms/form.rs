//! The forms that a user can name.

use std::fmt;

pub(super) const HELP: &str =
    "give hex, base64, a dump from tcpdump, Wireshark or xxd, or bytes as a program prints them";

/// The name and the description of each.
const FORMS: [(&str, &str); 9] = [
    ("hex", "hex digits, plain or in a list, or Node's <Buffer …>"),
    ("decimal", "a list of numbers, as Go, Java, Python and Node print bytes"),
    ("base64", "standard or URL-safe, wrapped or not"),
    ("string", "a string with escapes, as Python's b'…' and Go's %q"),
    ("dump", "rows with offsets, from xxd, hexdump -C or od -tx1"),
    ("swapped-dump", "rows of little-endian words, from plain hexdump, od -x or xxd -e"),
    ("tcpdump", "packets from tcpdump -X, -XX or -x"),
    ("wireshark", "packets from Wireshark's hex dump or tshark -x"),
    ("follow", "a stream that Wireshark followed, as a hex dump, raw, C arrays or YAML"),
];

/// A way of writing bytes as text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form(usize);

impl Form {
    pub(super) const HEX: Self = Self(0);
    pub(super) const DECIMAL: Self = Self(1);
    pub(super) const BASE64: Self = Self(2);
    pub(super) const STRING: Self = Self(3);
    pub(super) const DUMP: Self = Self(4);
    pub(super) const SWAPPED_DUMP: Self = Self(5);
    pub(super) const TCPDUMP: Self = Self(6);
    pub(super) const WIRESHARK: Self = Self(7);
    pub(super) const FOLLOW: Self = Self(8);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FORMS.len()).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|form| form.name().eq_ignore_ascii_case(name))
    }

    /// Such as `base64`.
    pub fn name(self) -> &'static str {
        FORMS[self.0].0
    }

    /// What it looks like and which tools write it, in a few words.
    pub fn description(self) -> &'static str {
        FORMS[self.0].1
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
