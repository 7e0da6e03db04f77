//! Serves the files of the page.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;

use crate::site::Site;

const NO_PAGE: &str = "This binary was built without the page: run `cargo xtask serve` for it.\n\
    Kafka and the HTTP API work all the same.\n";

pub(super) async fn file(State(site): State<Site>, uri: Uri, headers: HeaderMap) -> Response {
    let Ok(path) = percent_decode_str(uri.path()).decode_utf8() else {
        return (StatusCode::BAD_REQUEST, "the path is not UTF-8\n").into_response();
    };
    let Some(file) = path.strip_prefix('/').and_then(|path| site.find(path)) else {
        let cause = if site.is_empty() { NO_PAGE } else { "no such file\n" };
        return (StatusCode::NOT_FOUND, cause).into_response();
    };
    let etag = [(header::ETAG, file.etag)];
    if has_current_copy(&headers, file.etag) {
        return (StatusCode::NOT_MODIFIED, etag).into_response();
    }
    (etag, [(header::CONTENT_TYPE, file.content_type())], file.body).into_response()
}

fn has_current_copy(headers: &HeaderMap, etag: &str) -> bool {
    let held = headers.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    held.is_some_and(|tags| tags.split(',').any(|tag| tag.trim().trim_start_matches("W/") == etag))
}
