//! Why the server could not run.

use std::io;
use std::net::SocketAddr;

/// Each message is one line, cause included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or a broker setting cannot be used.
    #[error("{0}")]
    Usage(String),
    #[error("port {port} is in use: choose another with {flag} (0 picks a free one)")]
    PortInUse { port: u16, flag: &'static str },
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    /// The data directory was refused, or could not be read or written.
    #[error("{0}")]
    Store(String),
    #[error("the server failed: {0}")]
    Io(#[from] io::Error),
}
