//! Scenarios and the seeded simulator that runs them.
//!
//! A [`Scenario`] is read from text and a [`Simulation`] turns it into a trace, in virtual time.
//! Its members and coordinators exchange encoded frames, so the bytes shown are the bytes that ran.

mod compare;
mod costs;
mod health;
mod judge;
mod random;
mod scenario;
mod simulation;
mod world;

pub use compare::{Comparison, Outcome, Row, Strategy};
#[doc(hidden)]
pub use costs::Costs;
pub use judge::{Judgement, Value};
pub use scenario::{
    Action, Draft, Event, MAX_TEXT_BYTES, Problem, Rollout, Scenario, Settings, Topic, Verb,
};
pub use simulation::Simulation;
pub use world::RolloutProgress;

/// The ids of the simulated cluster's brokers.
pub const BROKERS: [i32; 3] = [1, 2, 3];

/// For the page, which fetches what its first example does not need when another scenario does.
#[doc(hidden)]
pub fn link_deferred() {
    groupscope_trace::link_deferred();
    groupscope_document::link_deferred();
}
