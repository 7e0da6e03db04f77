//! Kafka's client and server assignors, and the measures of an assignment.
//!
//! The assignors give the answers of the Java client and the broker of Apache Kafka 4.4.
//!
//! ```
//! use groupscope_assign::{Assignor, Layout, LayoutMember, Measures};
//!
//! let layout = Layout::new(
//!     [("orders".into(), 1), ("payments".into(), 1)].into(),
//!     ["a", "b"].map(|id| LayoutMember::new(id, ["orders", "payments"])).into(),
//! );
//! let assignment = Assignor::Range.assign(&layout);
//! assert_eq!(assignment["a"]["payments"], [0]);
//! assert_eq!(Measures::of(&layout, &assignment).idle, ["b"]);
//! ```

mod assignor;
pub mod compare;
mod fewest_moves;
mod group;
#[cfg(feature = "json")]
pub mod json;
mod layout;
mod measures;
#[cfg(feature = "racks")]
mod racks;
mod range;
mod round_robin;
mod server;
mod shares;
mod sticky;

pub use assignor::{Assignor, UnknownAssignor, link_deferred};
pub use fewest_moves::fewest_moves;
pub use layout::{
    Assignment, Layout, LayoutError, LayoutMember, MAX_MEMBERS, MAX_PARTITIONS, Partitions,
};
pub use measures::{Measures, Move, Spread};
#[cfg(feature = "racks")]
pub use racks::{RackLocality, ReplicaRacks};
pub use server::ServerAssignor;
#[doc(hidden)]
pub use shares::{Share, Shares};
