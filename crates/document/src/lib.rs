//! A scenario's TOML or JSON, as values that know their place. Each kind of scenario reads its own keys from them.
//!
//! Only [`Problem`] is a stable interface.

#[doc(hidden)]
pub mod edit;
mod field;
mod plain;
mod problem;
mod syntax;

#[doc(hidden)]
pub use field::Field;
pub use problem::Problem;
#[doc(hidden)]
pub use problem::{Place, quote};
#[doc(hidden)]
pub use syntax::{Entry, Node, Value, parse};

/// The longest scenario text that is read.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// For the page, which fetches the whole parser when a text needs it.
#[doc(hidden)]
pub fn link_deferred() {
    problem::link_deferred();
    syntax::link_deferred();
}
