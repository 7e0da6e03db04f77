//! Routes, and the checks and headers that every one of them gets.

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::site::Site;

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'";

const LOOPBACK_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(crate) fn router(site: Site) -> Router {
    Router::new()
        .route("/", get(file))
        .route("/{*path}", get(file))
        .layer(middleware::from_fn(guard))
        .with_state(site)
}

async fn guard(request: Request, next: Next) -> Response {
    let mut response = if names_loopback(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "groupscope answers only as 127.0.0.1 or localhost\n")
            .into_response()
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // File names carry no version, so the browser must check its copy each time.
        (header::CACHE_CONTROL, "no-cache"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Refuses other names so that a site whose DNS points at 127.0.0.1 cannot read from us.
/// Any port passes, because a forwarded port arrives under its own number.
fn names_loopback(headers: &HeaderMap) -> bool {
    headers
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok())
        .is_some_and(|host| {
            LOOPBACK_HOSTS.iter().any(|name| host.host().eq_ignore_ascii_case(name))
        })
}

async fn file(
    State(site): State<Site>,
    path: Option<Path<String>>,
    headers: HeaderMap,
) -> Response {
    let Some(file) = site.find(path.as_ref().map_or("", |path| path.as_str())) else {
        return (StatusCode::NOT_FOUND, "no such file\n").into_response();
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
