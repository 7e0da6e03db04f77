//! DescribeConfigs and DescribeCluster, which admin tools ask on their way.

use std::collections::BTreeMap;

use groupscope_coordinator::Cluster;
use groupscope_store::Refusal;
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{
    DescribeClusterBroker, DescribeClusterRequest, DescribeClusterResponse, DescribeConfigsRequest,
    DescribeConfigsResource, DescribeConfigsResourceResult, DescribeConfigsResponse,
    DescribeConfigsResult, DescribeConfigsSynonym,
};

use super::topic_configs::{self, DEFAULT, Entry, SET_AT_START};
use super::{Call, check_name, refuse, verdict};
use crate::settings::Settings;

const TOPIC: i8 = 2;
const BROKER: i8 = 4;
const BROKER_ENDPOINTS: i8 = 1;
const CONTROLLER_ENDPOINTS: i8 = 2;

pub(super) fn configs(call: Call, request: DescribeConfigsRequest) -> DescribeConfigsResponse {
    let results = request.resources.iter().map(|resource| {
        let entries =
            call.admit_items(request.resources.len()).and_then(|()| entries(call, resource));
        let (error_code, error_message) = verdict(&entries);
        let keys = resource.configuration_keys.as_deref().unwrap_or_default();
        let wanted =
            entries.into_iter().flatten().filter(|it| keys.is_empty() || keys.contains(&it.name));
        DescribeConfigsResult {
            error_code,
            error_message,
            resource_type: resource.resource_type,
            resource_name: resource.resource_name.clone(),
            configs: wanted.map(|entry| described(entry, request.include_synonyms)).collect(),
            ..Default::default()
        }
    });
    DescribeConfigsResponse { results: results.collect(), ..Default::default() }
}

pub(super) fn cluster(call: Call, request: &DescribeClusterRequest) -> DescribeClusterResponse {
    let wrong_kind = |code| Err(refuse(code, "groupscope has only brokers' endpoints"));
    let admission = call.admit().and(match request.endpoint_type {
        BROKER_ENDPOINTS => Ok(()),
        CONTROLLER_ENDPOINTS => wrong_kind(ErrorCode::MISMATCHED_ENDPOINT_TYPE),
        _ => wrong_kind(ErrorCode::UNSUPPORTED_ENDPOINT_TYPE),
    });
    let (error_code, error_message) = verdict(&admission);
    let mut reply = DescribeClusterResponse { error_code, error_message, ..Default::default() };
    if admission.is_ok() {
        let brokers = &call.server.addresses.brokers;
        reply.brokers.extend(brokers.iter().map(|broker| DescribeClusterBroker {
            broker_id: broker.id,
            host: broker.host.clone(),
            port: broker.port.into(),
            ..Default::default()
        }));
        reply.cluster_id = Cluster::ID.to_owned();
        reply.controller_id = brokers[0].id;
        if request.include_cluster_authorized_operations {
            reply.cluster_authorized_operations = Cluster::ALL_OPERATIONS;
        }
    }
    reply
}

fn entries(call: Call, resource: &DescribeConfigsResource) -> Result<Vec<Entry>, Refusal> {
    let settings = &call.server.settings;
    match (resource.resource_type, resource.resource_name.as_str()) {
        (TOPIC, Cluster::OFFSETS_TOPIC) => Ok(topic_configs::describe(settings, &BTreeMap::new())),
        (TOPIC, name) => {
            check_name(name)?;
            Ok(topic_configs::describe(settings, &call.own_topic(name)?.configs))
        }
        // The cluster's dynamic defaults, of which there are none.
        (BROKER, "") => Ok(Vec::new()),
        (BROKER, id) if id.parse() == Ok(call.broker) => Ok(broker_entries(settings)),
        (BROKER, id) => {
            let cause = format!("this is broker {}, not `{id}`", call.broker);
            Err(refuse(ErrorCode::INVALID_REQUEST, cause))
        }
        _ => Err(refuse(ErrorCode::INVALID_REQUEST, "only topics and brokers have settings")),
    }
}

fn broker_entries(settings: &Settings) -> Vec<Entry> {
    let defaults = Settings::default();
    let entry = |key: &str| {
        let value = settings.get(key)?;
        let source =
            if defaults.get(key).as_ref() == Some(&value) { DEFAULT } else { SET_AT_START };
        Some(Entry { name: key.to_owned(), value, source })
    };
    Settings::keys().filter_map(entry).collect()
}

fn described(entry: Entry, with_synonyms: bool) -> DescribeConfigsResourceResult {
    let Entry { name, value, source } = entry;
    let itself = with_synonyms.then(|| DescribeConfigsSynonym {
        name: name.clone(),
        value: Some(value.clone()),
        source,
        ..Default::default()
    });
    DescribeConfigsResourceResult {
        name,
        value: Some(value),
        config_source: source,
        synonyms: itself.into_iter().collect(),
        ..Default::default()
    }
}
