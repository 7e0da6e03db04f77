//! Captures, bytes, logs and tables into an account of a group's rebalances.
//!
//! An [`Intake`] works out what a file or a paste is, and makes an [`Input`] of it. [`explain`]
//! joins inputs into one [`Incident`], which holds a trace and says where each step came from.
//! [`Incident::report`] gives one row for each rebalance of a group.

mod anonymise;
mod error;
mod export;
mod frames;
mod incident;
mod input;
mod intake;
mod join;
mod layouts;
mod logs;
mod merge;
mod rehearse;
mod report;
mod save;
mod sniff;

pub use anonymise::anonymise;
pub use error::Error;
pub use export::pcapng;
pub use incident::{Incident, Location, Place, Source, Spot};
pub use input::{Content, Input, Kind, Options};
pub use intake::Intake;
pub use join::{Explainer, MAX_INPUTS, explain};
pub use rehearse::{Rehearsal, rehearse};
pub use report::{Emptying, Report, Row};
