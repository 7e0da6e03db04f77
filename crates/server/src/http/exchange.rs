//! How the API reads its input, and how it refuses.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use super::MAX_WAIT;

const MAX_BODY_BYTES: usize = 128 << 10;

pub(super) type Answer<T> = Result<T, Refused>;

/// Sent as `{"error": cause}`.
pub(super) struct Refused {
    status: StatusCode,
    cause: String,
}

impl Refused {
    pub(super) fn new(status: StatusCode, cause: impl Into<String>) -> Self {
        Self { status, cause: cause.into() }
    }

    pub(super) fn bad_request(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }

    pub(super) fn not_found(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, cause)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        (self.status, Json(serde_json::json!({ "error": self.cause }))).into_response()
    }
}

pub(super) async fn no_such_route() -> Refused {
    Refused::not_found(
        "no such route; the API has groups, stable, trace, updates, evict, rebalance, move and faults",
    )
}

pub(super) async fn wrong_method(method: Method) -> Refused {
    Refused::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route takes no {method}"))
}

/// The query string.
pub(super) struct Query<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let parsed = axum::extract::Query::try_from_uri(&parts.uri);
        parsed.map(|query| Self(query.0)).map_err(|it| bad_input("the query", &it))
    }
}

/// A JSON body. A form on another site cannot send one without the browser asking first.
pub(super) struct Body<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let content_type = request.headers().get(header::CONTENT_TYPE);
        let media_type = content_type.and_then(|it| it.to_str().ok()?.split(';').next());
        if !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("application/json")) {
            let cause = "send the body as `Content-Type: application/json`";
            return Err(Refused::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause));
        }
        let read = axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES);
        let bytes = match tokio::time::timeout(MAX_WAIT, read).await {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(_)) => {
                let cause = "the body is cut short, or over the limit of 128 KiB";
                return Err(Refused::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
            }
            Err(_) => return Err(Refused::new(StatusCode::REQUEST_TIMEOUT, "the body never came")),
        };
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Json::from_bytes(text).map(|json| Self(json.0)).map_err(|it| bad_input("the body", &it))
    }
}

/// The rejection's source names the field and the cause, without the framework's own preamble.
fn bad_input(place: &str, rejection: &dyn std::error::Error) -> Refused {
    Refused::bad_request(format!("in {place}: {}", rejection.source().unwrap_or(rejection)))
}
