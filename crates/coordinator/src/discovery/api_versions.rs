//! ApiVersions.

use std::ops::RangeInclusive;

use groupscope_wire::messages::{ApiVersionRange, ApiVersionsRequest, ApiVersionsResponse};
use groupscope_wire::{ApiKey, ErrorCode};

use crate::Cluster;
use crate::cluster::NO_NODE;
use crate::context::{Caller, Context};

/// In key order. Listed here, since the wire crate may read APIs that no coordinator answers.
pub(crate) const ANSWERED: [ApiKey; 15] = [
    ApiKey::METADATA,
    ApiKey::OFFSET_COMMIT,
    ApiKey::OFFSET_FETCH,
    ApiKey::FIND_COORDINATOR,
    ApiKey::JOIN_GROUP,
    ApiKey::HEARTBEAT,
    ApiKey::LEAVE_GROUP,
    ApiKey::SYNC_GROUP,
    ApiKey::DESCRIBE_GROUPS,
    ApiKey::LIST_GROUPS,
    ApiKey::API_VERSIONS,
    ApiKey::DELETE_GROUPS,
    ApiKey::OFFSET_DELETE,
    ApiKey::CONSUMER_GROUP_HEARTBEAT,
    ApiKey::CONSUMER_GROUP_DESCRIBE,
];

pub(crate) fn api_versions(
    cx: &mut Context,
    caller: Caller,
    request: &ApiVersionsRequest,
    node_id: i32,
) {
    let mut reply = ApiVersionsResponse::default();
    match check(request, caller.version, node_id) {
        Ok(()) => {
            let apis = cx.cluster.apis().iter();
            reply.api_keys = apis.map(|(api, versions)| version_range(*api, versions)).collect();
        }
        Err(error) => reply.error_code = error,
    }
    cx.reply(caller, reply.into());
}

/// Answers a request of an API that ApiVersions did not offer.
pub(crate) fn refuse_unsupported(cx: &mut Context, caller: Caller) {
    let error_code = ErrorCode::UNSUPPORTED_VERSION;
    cx.reply(caller, ApiVersionsResponse { error_code, ..Default::default() }.into());
}

pub(crate) fn version_range(api_key: ApiKey, versions: &RangeInclusive<i16>) -> ApiVersionRange {
    let (min_version, max_version) = (*versions.start(), *versions.end());
    ApiVersionRange { api_key, min_version, max_version, ..Default::default() }
}

fn check(request: &ApiVersionsRequest, version: i16, node_id: i32) -> Result<(), ErrorCode> {
    let software = [&request.client_software_name, &request.client_software_version];
    if version >= 3 && !software.into_iter().all(|label| is_software_label(label)) {
        return Err(ErrorCode::INVALID_REQUEST);
    }
    match (request.cluster_id.as_deref(), request.node_id) {
        (None, NO_NODE) => Ok(()),
        (None, _) | (_, NO_NODE) => Err(ErrorCode::INVALID_REQUEST),
        (Some(Cluster::ID), expected) if expected == node_id => Ok(()),
        _ => Err(ErrorCode::REBOOTSTRAP_REQUIRED),
    }
}

/// Letters and digits, with dots and dashes allowed between them.
fn is_software_label(label: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    label.starts_with(is_plain)
        && label.ends_with(is_plain)
        && label.chars().all(|c| is_plain(c) || c == '.' || c == '-')
}
