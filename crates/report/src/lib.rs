//! The JSON and the diagrams that the command line, the JavaScript API and lessons share.
//!
//! What it writes is a stable interface. Its Rust items are not.

#![doc(hidden)]

#[cfg(feature = "assign")]
pub mod assign;
#[cfg(feature = "assign")]
mod choice;
pub mod compare;
pub mod decode;
pub mod diagram;
pub mod run;
pub mod step;
