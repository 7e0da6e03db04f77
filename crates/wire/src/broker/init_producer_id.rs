use crate::ErrorCode;

records! {
    /// Asks for the id with which an idempotent producer marks its batches.
    struct InitProducerIdRequest {
        /// The sender's transactional.id, or null if it is only idempotent.
        transactional_id: Option<String> => nullable(),
        /// How long its transactions may stay open, in milliseconds.
        transaction_timeout_ms: i32,
        /// The id that the sender had until now, or -1.
        producer_id: i64 = -1 => since(3),
        /// The epoch that the sender had until now, or -1.
        producer_epoch: i16 = -1 => since(3),
    }

    struct InitProducerIdResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// Why no id was given, or 0.
        error_code: ErrorCode,
        /// The id to put in each batch.
        producer_id: i64 = -1,
        /// The epoch to put in each batch. A higher one fences the id's earlier holders.
        producer_epoch: i16,
    }
}
