//! InitProducerId, for idempotent producers.

use groupscope_store::{Refusal, Store};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{InitProducerIdRequest, InitProducerIdResponse};

use super::{Call, NONE, refuse};

pub(super) async fn answer(
    call: Call<'_>,
    request: InitProducerIdRequest,
) -> InitProducerIdResponse {
    match new_id(call, &request).await {
        Ok(producer_id) => InitProducerIdResponse { producer_id, ..Default::default() },
        Err(refusal) => InitProducerIdResponse {
            error_code: refusal.code,
            producer_epoch: NONE as i16,
            ..Default::default()
        },
    }
}

/// Without a transactional id, Kafka gives a new id at epoch 0 even to a producer that has one.
async fn new_id(call: Call<'_>, request: &InitProducerIdRequest) -> Result<i64, Refusal> {
    call.admit()?;
    if let Some(id) = &request.transactional_id {
        // As with FindCoordinator, this is the error on which every client gives up.
        let fatal = ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
        let code = if id.is_empty() { ErrorCode::INVALID_REQUEST } else { fatal };
        return Err(refuse(code, "groupscope has no transactions"));
    }
    if (request.producer_id == i64::from(NONE)) != (i32::from(request.producer_epoch) == NONE) {
        return Err(refuse(ErrorCode::INVALID_REQUEST, "a producer id and its epoch go together"));
    }
    call.server.queue(Store::new_producer_id).await
}
