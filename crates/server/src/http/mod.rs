//! The page and the HTTP API.

mod api;
mod exchange;
mod faults;
mod files;
mod guard;
mod views;

use std::sync::Arc;
use std::time::Duration;

use axum::routing::{delete, get, post};
use axum::{Router, middleware};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

use crate::server::Server;
use crate::site::Site;
use crate::{Options, listen};

/// More than this wait to be accepted.
const MAX_CONNECTIONS: usize = 256;
/// Leaves the other connections to the page.
pub(crate) const MAX_WAITS: usize = MAX_CONNECTIONS / 2;
const MAX_HEAD_BYTES: usize = 128 << 10;
/// How long a connection may sit idle, take over a request's head or body, or leave a reply unread.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub(crate) fn router(server: Arc<Server>, site: Site, options: &Options) -> Router {
    let api = Router::new()
        .route("/groups", get(api::overview))
        .route("/stable", get(api::stable))
        .route("/trace", get(api::trace))
        .route("/updates", get(api::updates))
        .route("/evict", post(api::evict))
        .route("/rebalance", post(api::rebalance))
        .route("/move", post(api::move_coordinator))
        .route("/faults", post(faults::add))
        .route("/faults/{id}", delete(faults::cancel))
        .fallback(exchange::no_such_route)
        .method_not_allowed_fallback(exchange::wrong_method)
        .layer(middleware::from_fn(guard::same_origin_only))
        .with_state(server);
    let advertised_host: Option<Arc<str>> = options.advertised_host.as_deref().map(Into::into);
    Router::new()
        .route("/server.json", get(api::identity))
        .nest_service("/api", api)
        .fallback_service(get(files::file).with_state(site))
        .layer(middleware::from_fn_with_state(advertised_host, guard::own_names_only))
}

pub(crate) async fn accept(listener: TcpListener, router: Router) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
        // The Kafka side runs out of file descriptors at the same time, and reports it.
        let (stream, _) = listen::accept(&listener, drop).await;
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(MAX_WAIT));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(MAX_WAIT)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(
                TokioIo::new(Box::pin(stream)),
                TowerToHyperService::new(router.clone()),
            );
        tokio::spawn(async move {
            let _ = connection.await;
            drop(permit);
        });
    }
}
