//! FindCoordinator.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    FindCoordinatorRequest, FindCoordinatorResponse, FoundCoordinator,
};

use crate::cluster::NO_NODE;
use crate::context::{Caller, Context};
use crate::{BrokerAddress, Cluster};

const GROUP_KEY_TYPE: i8 = 0;
const TRANSACTION_KEY_TYPE: i8 = 1;
const BATCHES_SINCE: i16 = 4;
/// Clients give up at once on this. librdkafka would ask again for ever after most other errors.
const NO_TRANSACTIONS: ErrorCode = ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED;

type Lookup<'a> = &'a dyn Fn(&str) -> Result<BrokerAddress, ErrorCode>;

pub(crate) fn find_coordinator(cx: &mut Context, caller: Caller, request: FindCoordinatorRequest) {
    let key_type = request.key_type;
    let reply = reply_to(request, caller.version, &|key| coordinator_of(cx.cluster, key_type, key));
    cx.reply(caller, reply.into());
}

pub(crate) fn find_coordinator_refusal(
    request: FindCoordinatorRequest,
    version: i16,
    error: ErrorCode,
) -> FindCoordinatorResponse {
    reply_to(request, version, &|_| Err(error))
}

fn reply_to(
    request: FindCoordinatorRequest,
    version: i16,
    lookup: Lookup,
) -> FindCoordinatorResponse {
    let blank = FindCoordinatorResponse::default();
    if version >= BATCHES_SINCE {
        let coordinators = request.coordinator_keys.into_iter().map(|key| find(key, lookup));
        return FindCoordinatorResponse { coordinators: coordinators.collect(), ..blank };
    }
    let FoundCoordinator { node_id, host, port, error_code, .. } = find(request.key, lookup);
    // Kafka fills the message even on success, with the word NONE.
    let error_message = message_of(error_code).or_else(|| Some("NONE".to_owned()));
    FindCoordinatorResponse { error_code, error_message, node_id, host, port, ..blank }
}

fn find(key: String, lookup: Lookup) -> FoundCoordinator {
    let broker = lookup(&key);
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
    let message = match code {
        ErrorCode::NONE => None,
        NO_TRANSACTIONS => Some("groupscope does not support transactions."),
        _ => code.meaning(),
    };
    message.map(str::to_owned)
}

fn coordinator_of(cluster: &Cluster, key_type: i8, key: &str) -> Result<BrokerAddress, ErrorCode> {
    let leader = match key_type {
        GROUP_KEY_TYPE => cluster.offsets_leader(cluster.offsets_partition(key)),
        TRANSACTION_KEY_TYPE => return Err(NO_TRANSACTIONS),
        _ => return Err(ErrorCode::INVALID_REQUEST),
    };
    let broker = cluster.brokers().iter().find(|broker| broker.node_id == leader);
    broker.cloned().ok_or(ErrorCode::COORDINATOR_NOT_AVAILABLE)
}
