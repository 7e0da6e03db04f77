//! The one feature that a client may look for in ApiVersions.

use groupscope_wire::messages::{ApiVersionsResponse, FinalizedFeature, SupportedFeature};

pub(super) const GROUP_VERSION: &str = "group.version";
/// Earlier clients cannot read a range that starts at 0, so Kafka leaves it out for them.
const FIRST_WITH_LEVEL_0: i16 = 4;

/// Says whether KIP-848 is on. As in Kafka, a feature at level 0 is not among those in force.
pub(super) fn add(reply: &mut ApiVersionsResponse, version: i16, level: i16) {
    if version < 3 || reply.error_code.is_error() {
        return;
    }
    let name = || GROUP_VERSION.to_owned();
    reply.supported_features = (version >= FIRST_WITH_LEVEL_0).then(|| {
        vec![SupportedFeature {
            name: name(),
            min_version: 0,
            max_version: 1,
            ..Default::default()
        }]
    });
    reply.finalized_features_epoch = Some(0);
    reply.finalized_features = (level > 0).then(|| {
        let (min_version_level, max_version_level) = (level, level);
        vec![FinalizedFeature {
            name: name(),
            min_version_level,
            max_version_level,
            ..Default::default()
        }]
    });
}
