//! A Kafka consumer's side of the group protocol, without I/O.
//!
//! A [`Member`] takes the time and one [`Input`], and returns everything that follows from it:
//! encoded frames to send, events, and when to wake it next. What differs between client libraries
//! is data, chosen by [`Client`].
//!
//! ```
//! use groupscope_member::{Action, Client, Member, MemberConfig};
//!
//! let mut config = MemberConfig::new(Client::Java, "checkout", "a", vec!["orders".into()]);
//! config.set("partition.assignment.strategy", "cooperative-sticky")?;
//! config.validate()?;
//! let (_member, effects) = Member::start(0, config, vec![1, 2, 3], 7);
//! assert!(matches!(effects.actions.last(), Some(Action::Send { .. })));
//! # Ok::<(), groupscope_member::SettingError>(())
//! ```

mod application;
mod backoff;
mod classic;
mod client;
mod config;
mod consumer;
mod discovery;
mod io;
mod member;
mod network;
mod offsets;
mod reading;

pub use client::Client;
pub use config::{MemberConfig, SettingError};
#[doc(hidden)]
pub use consumer::link_deferred;
pub use io::{Action, ConnectionId, Effects, Input, Log};
pub use member::Member;
