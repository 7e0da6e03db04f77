//! A character class of a pattern, cut down to what a topic's name can hold.

/// Each with the first and last letter of its ranges.
const NAMED: [(&str, &str); 14] = [
    ("alnum", "09AZaz"),
    ("alpha", "AZaz"),
    ("ascii", "-z"),
    ("blank", ""),
    ("cntrl", ""),
    ("digit", "09"),
    ("graph", "-z"),
    ("lower", "az"),
    ("print", "-z"),
    ("punct", "-.__"),
    ("space", ""),
    ("upper", "AZ"),
    ("word", "09AZ__az"),
    ("xdigit", "09AFaf"),
];

/// A bit for each ASCII character.
#[derive(Clone, Copy, Default)]
pub(super) struct Letters(u128);

impl Letters {
    pub(super) fn range(low: u32, high: u32) -> Self {
        Self((low..=high.min(127)).fold(0, |bits, code| bits | 1 << code))
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let (_, ranges) = NAMED.iter().find(|(known, _)| *known == name)?;
        let ranges = ranges.as_bytes().chunks(2).map(|it| Self::range(it[0].into(), it[1].into()));
        Some(ranges.fold(Self::default(), Self::with))
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self(!self.0) } else { self }
    }

    pub(super) fn in_both_cases_if(self, ignores_case: bool) -> Self {
        const UPPER: u128 = ((1 << 26) - 1) << b'A';
        let cased = (self.0 | self.0 >> 32) & UPPER;
        if ignores_case { Self(self.0 | cased | cased << 32) } else { self }
    }

    /// A class may not be empty, so it starts with a character that no name has.
    pub(super) fn to_class(self) -> String {
        let legal = (b'.'..=b'z').filter(|it| it.is_ascii_alphanumeric() || b"._".contains(it));
        let letters = legal.chain([b'-']).filter(|code| self.0 >> code & 1 == 1).map(char::from);
        "[!".chars().chain(letters).chain([']']).collect()
    }
}
