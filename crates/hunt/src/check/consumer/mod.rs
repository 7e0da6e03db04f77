//! What the checkers ask of a group while it is a KIP-848 group.

pub(super) mod epochs;
pub(super) mod fencing;
pub(super) mod healing;
pub(super) mod removals;
