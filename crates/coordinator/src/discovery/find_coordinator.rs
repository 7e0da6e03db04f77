//! FindCoordinator.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    FindCoordinatorRequest, FindCoordinatorResponse, FoundCoordinator,
};

use crate::cluster::NO_NODE;
use crate::context::{Caller, Context};
use crate::{BrokerAddress, Cluster};

const GROUP_KEY_TYPE: i8 = 0;
const BATCHES_SINCE: i16 = 4;

pub(crate) fn find_coordinator(cx: &mut Context, caller: Caller, request: FindCoordinatorRequest) {
    let find = |key| find(cx.cluster, request.key_type, key);
    let reply = if caller.version >= BATCHES_SINCE {
        let coordinators = request.coordinator_keys.into_iter().map(find).collect();
        FindCoordinatorResponse { coordinators, ..Default::default() }
    } else {
        let FoundCoordinator { node_id, host, port, error_code, .. } = find(request.key);
        // Kafka fills the message even on success, with the word NONE.
        let error_message = message_of(error_code).or_else(|| Some("NONE".to_owned()));
        let blank = FindCoordinatorResponse::default();
        FindCoordinatorResponse { error_code, error_message, node_id, host, port, ..blank }
    };
    cx.reply(caller, reply.into());
}

fn find(cluster: &Cluster, key_type: i8, key: String) -> FoundCoordinator {
    let broker = coordinator_of(cluster, key_type, &key).cloned();
    let blank = FoundCoordinator { key, error_message: Some(String::new()), ..Default::default() };
    match broker {
        Ok(BrokerAddress { node_id, host, port }) => {
            FoundCoordinator { node_id, host, port, ..blank }
        }
        Err(error_code) => {
            let error_message = message_of(error_code);
            FoundCoordinator { error_code, error_message, node_id: NO_NODE, port: -1, ..blank }
        }
    }
}

fn message_of(code: ErrorCode) -> Option<String> {
    code.meaning().filter(|_| code.is_error()).map(str::to_owned)
}

fn coordinator_of<'a>(
    cluster: &'a Cluster,
    key_type: i8,
    group_id: &str,
) -> Result<&'a BrokerAddress, ErrorCode> {
    if key_type != GROUP_KEY_TYPE {
        return Err(ErrorCode::INVALID_REQUEST);
    }
    let leader = cluster.offsets_leader(cluster.offsets_partition(group_id));
    let broker = cluster.brokers().iter().find(|broker| broker.node_id == leader);
    broker.ok_or(ErrorCode::COORDINATOR_NOT_AVAILABLE)
}
