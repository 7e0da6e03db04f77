//! A seeded search for faults that break the simulated group. Nothing that ships depends on it.
//!
//! A seed gives a [`Story`], whose text is an ordinary scenario. [`judge`] runs that text and has
//! each checker read the trace. [`PLANTS`] are the bugs that show that the checkers fire.

mod check;
mod exchange;
mod generate;
mod plants;
mod replay;
mod search;
mod story;
mod verdict;

pub use check::{judge, names};
pub use plants::{PLANTS, Plant};
pub use search::{Tally, search};
pub use story::Story;
pub use verdict::{Finding, Hazard, Verdict};
