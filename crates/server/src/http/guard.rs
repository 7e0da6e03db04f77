//! Keeps other sites from reading or driving the server through its user's browser.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::exchange::Refused;

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'";

/// Refuses other names, since a site can point its own DNS at this server. It cannot do that with
/// an IP address. Any port passes, because a forwarded port arrives under its own number.
pub(super) async fn own_names_only(
    State(advertised): State<Option<Arc<str>>>,
    request: Request,
    next: Next,
) -> Response {
    let host = request.headers().get(header::HOST);
    let is_own = host.and_then(|it| Authority::try_from(it.as_bytes()).ok()).is_some_and(|host| {
        let mut names = advertised.as_deref().into_iter().chain(["localhost"]);
        names.any(|name| host.host().eq_ignore_ascii_case(name))
            || host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    });
    let mut response = if is_own {
        next.run(request).await
    } else {
        let cause = "groupscope answers only as localhost, an IP address or its --advertised-host";
        Refused::new(StatusCode::FORBIDDEN, cause).into_response()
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

pub(super) async fn same_origin_only(request: Request, next: Next) -> Response {
    if is_from_another_origin(request.headers()) {
        let cause = "the API takes no requests from other sites' pages";
        return Refused::new(StatusCode::FORBIDDEN, cause).into_response();
    }
    next.run(request).await
}

/// Programs other than browsers send neither header, and pass.
fn is_from_another_origin(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own = |origin: &str| {
        let authority = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
        authority.zip(text("host")).is_some_and(|(from, to)| from.eq_ignore_ascii_case(to))
    };
    text("origin").is_some_and(|origin| !is_own(origin))
        || text("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
}
