//! The requests that any broker answers, from what the cluster agrees on.

mod api_versions;
mod find_coordinator;
mod metadata;

pub(crate) use api_versions::{ANSWERED, api_versions, refuse_unsupported, version_range};
pub(crate) use find_coordinator::{find_coordinator, find_coordinator_refusal};
pub(crate) use metadata::{metadata, metadata_refusal};
