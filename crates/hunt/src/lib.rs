//! A seeded search for faults that break the simulated group. Nothing that ships depends on it.
//!
//! A seed gives a [`Plot`], whose text is an ordinary scenario. [`judge`] runs that text and has
//! each checker read the trace. [`PLANTS`] are the bugs that show that the checkers fire.

mod call;
mod cast;
mod check;
mod generate;
mod hazards;
mod judgement;
mod last_plan;
mod ledger;
mod plants;
mod plot;
mod replay;
mod run;
mod search;
mod settings;

pub use cast::Cast;
pub use check::{REFUSED, checkers, judge, names};
pub use hazards::Hazard;
pub use judgement::{Finding, Judgement};
pub use plants::{PLANTS, Plant};
pub use plot::{HEALING_MS, Plot};
pub use search::{Survey, search};
