//! The groupscope page, as two wasm modules: the site with its widgets, and the Live tab that it fetches later.

// Each module leaves out some of the shared pieces. A build of both finds what neither uses.
#![cfg_attr(not(all(feature = "site", feature = "live")), allow(dead_code))]

#[cfg(feature = "site")]
mod app;
#[cfg(feature = "site")]
mod compare;
mod controls;
mod dom;
#[cfg(feature = "site")]
mod editor;
#[cfg(feature = "site")]
mod explain;
mod icons;
mod inspector;
#[cfg(feature = "site")]
mod lab;
#[cfg(feature = "site")]
mod lessons;
#[cfg(feature = "live")]
mod live;
mod parts;
#[cfg(feature = "site")]
mod place;
#[cfg(feature = "site")]
mod playground;
mod saving;
#[cfg(feature = "site")]
mod schemes;
mod shared;
#[cfg(feature = "site")]
mod storage;
#[cfg(all(test, target_arch = "wasm32"))]
mod test_view;
#[cfg(all(test, target_arch = "wasm32", feature = "site"))]
mod tests;
mod viewer;
mod views;

#[cfg(feature = "site")]
pub use app::{Host, Page};
#[cfg(feature = "site")]
pub use lab::{Listener, Widget};
#[cfg(feature = "live")]
pub use live::mount_live;
