//! The simulator, driven through scenario text as its users drive it.

mod bookmarks;
mod comparing;
mod determinism;
mod drafts;
mod expectations;
mod field_cases;
mod kip848_members;
mod large;
mod narration;
mod outcomes;
mod reading;
mod recorded;
mod records;
mod rollouts;
mod support;
