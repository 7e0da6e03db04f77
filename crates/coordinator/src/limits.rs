//! Bounds on what requests can make a coordinator hold, store or send.

use groupscope_wire::ErrorCode;

const MIB: usize = 1024 * 1024;

/// The ids and protocol metadata of a group's members. The leader gets them in one frame.
pub(crate) const MAX_GROUP_BYTES: usize = 48 * MIB;
/// What a member counts for beyond its strings and bytes. It keeps a group to about 12,000
/// members, and so bounds the scans for each new leader when they all go at once.
pub(crate) const MEMBER_BYTES: usize = 4096;
/// What one reply may copy out of the groups. The rest of a frame is for what it repeats.
const MAX_REPLY_BYTES: usize = 80 * MIB;
/// More than the fixed fields of any entry in a reply.
pub(crate) const ENTRY_BYTES: usize = 32;

/// The bytes that a reply may still take. Once overdrawn, it stays so.
#[derive(Debug, Clone)]
pub(crate) struct Room(Option<usize>);

impl Room {
    pub(crate) fn for_reply() -> Self {
        Self(Some(MAX_REPLY_BYTES))
    }

    /// Makes room for one entry, whose strings and bytes have this length.
    pub(crate) fn take(&mut self, length: usize) -> Result<(), ErrorCode> {
        self.0 = self.0.and_then(|left| left.checked_sub(ENTRY_BYTES + length));
        self.check()
    }

    pub(crate) fn check(&self) -> Result<(), ErrorCode> {
        self.0.map(drop).ok_or(ErrorCode::UNKNOWN_SERVER_ERROR)
    }
}
