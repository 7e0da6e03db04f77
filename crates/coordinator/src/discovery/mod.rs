//! The requests that any broker answers, from what the cluster agrees on.

mod api_versions;
mod find_coordinator;
mod metadata;

pub(crate) use api_versions::{api_versions, refuse_unsupported};
pub(crate) use find_coordinator::find_coordinator;
pub(crate) use metadata::metadata;

/// Kafka's form, 16 bytes in URL-safe base64. These spell `groupscope-local`.
const CLUSTER_ID: &str = "Z3JvdXBzY29wZS1sb2NhbA";
