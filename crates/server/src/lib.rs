//! The native server: serves the page on 127.0.0.1, from files embedded in the binary.

mod http;
mod site;
#[cfg(test)]
mod tests;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpListener;

use crate::site::Site;

/// The port that the page is served on unless another is chosen.
pub const DEFAULT_HTTP_PORT: u16 = 8080;

/// Serves until Ctrl-C, blocking the calling thread.
///
/// `on_ready` is called with the page's address once connections are accepted.
pub fn serve(options: Options, on_ready: impl FnOnce(SocketAddr)) -> Result<(), Error> {
    serve_until(tokio::signal::ctrl_c(), Site::EMBEDDED, options, on_ready)
}

/// How to serve. Start from `Options::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The page's port; 0 picks a free one.
    pub http_port: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self { http_port: DEFAULT_HTTP_PORT }
    }
}

/// Why the server could not run. Each message is one line, cause included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("this binary was built without the page: run `cargo xtask serve`")]
    NoPage,
    #[error("port {port} is in use: choose another with --http-port (0 picks a free one)")]
    HttpPortInUse { port: u16 },
    #[error("cannot listen on port {port}: {cause}; choose another with --http-port")]
    HttpListen { port: u16, cause: io::Error },
    #[error("the server failed: {0}")]
    Io(io::Error),
}

fn serve_until(
    stop: impl Future<Output = io::Result<()>>,
    site: Site,
    options: Options,
    on_ready: impl FnOnce(SocketAddr),
) -> Result<(), Error> {
    if site.is_empty() {
        return Err(Error::NoPage);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Error::Io)?.block_on(async {
        let listener = listen(options.http_port).await?;
        let serving = async {
            on_ready(listener.local_addr()?);
            axum::serve(listener, http::router(site)).await
        };
        // `stop` is polled first, so Ctrl-C is caught from before `on_ready`. Open connections
        // are dropped, not drained: an idle browser tab must not hold the process.
        let outcome = tokio::select! {
            biased;
            outcome = stop => outcome,
            outcome = serving => outcome,
        };
        outcome.map_err(Error::Io)
    })
}

async fn listen(port: u16) -> Result<TcpListener, Error> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => Error::HttpPortInUse { port },
        _ => Error::HttpListen { port, cause },
    })
}
