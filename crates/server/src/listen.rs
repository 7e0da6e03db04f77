//! The listening sockets.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::{Broker, Error, Options, Ready};

/// How often to ask for a free port in the hope that those after it are free too.
const FREE_RANGE_TRIES: usize = 100;
/// Room for a whole fleet of consumers that starts at once.
const BACKLOG: u32 = 1024;
/// Out of file descriptors, accepting fails at once until some connection closes.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Listeners {
    /// In the order of the brokers' ids.
    pub(crate) kafka: Vec<TcpListener>,
    pub(crate) http: TcpListener,
}

impl Listeners {
    pub(crate) fn bind(options: &Options) -> Result<Self, Error> {
        let http = || bind(options.host, options.http_port, "--http-port");
        // A chosen port goes first, so that a free one never takes its place.
        Ok(match options.port {
            0 => Self { http: http()?, kafka: bind_free_range(options)? },
            _ => Self { kafka: bind_range(options)?, http: http()? },
        })
    }

    pub(crate) fn addresses(&self, options: &Options) -> io::Result<Ready> {
        let local: IpAddr = match options.host {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            host => host,
        };
        let host = options.advertised_host.clone().unwrap_or_else(|| local.to_string());
        let first_port = options.advertised_port.unwrap_or(self.kafka[0].local_addr()?.port());
        let broker = |index| Broker {
            id: i32::from(index) + 1,
            host: host.clone(),
            port: first_port + index,
        };
        let brokers: Vec<_> = (0..options.brokers).map(broker).collect();
        let bracketed = if host.contains(':') { format!("[{host}]") } else { host };
        let bootstrap: Vec<_> =
            brokers.iter().map(|broker| format!("{bracketed}:{}", broker.port)).collect();
        let page = SocketAddr::new(local, self.http.local_addr()?.port());
        Ok(Ready { bootstrap: bootstrap.join(","), page: format!("http://{page}"), brokers })
    }
}

/// The next connection, however many attempts fail first.
pub(crate) async fn accept(
    listener: &TcpListener,
    on_failure: impl Fn(io::Error),
) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                // Replies are written whole, so there is nothing for Nagle's algorithm to gather.
                let _ = stream.set_nodelay(true);
                return (stream, peer);
            }
            Err(cause) if cause.kind() == ErrorKind::ConnectionAborted => {}
            Err(cause) => {
                on_failure(cause);
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

fn bind_free_range(options: &Options) -> Result<Vec<TcpListener>, Error> {
    let mut attempts = (1..FREE_RANGE_TRIES).map(|_| bind_range(options));
    attempts.find(Result::is_ok).unwrap_or_else(|| bind_range(options))
}

fn bind_range(options: &Options) -> Result<Vec<TcpListener>, Error> {
    let first = bind(options.host, options.port, "--port")?;
    let port = first.local_addr()?.port();
    // Past the last port, this asks for that one twice, and so fails.
    let rest = (1..options.brokers).map(|it| bind(options.host, port.saturating_add(it), "--port"));
    std::iter::once(Ok(first)).chain(rest).collect()
}

fn bind(host: IpAddr, port: u16, flag: &'static str) -> Result<TcpListener, Error> {
    let address = SocketAddr::new(host, port);
    let listen = || {
        let socket = if host.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // It lets a restart have the port at once. On Windows it would let a stranger have it too.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|cause| match cause.kind() {
        ErrorKind::AddrInUse => Error::PortInUse { port, flag },
        _ => Error::Listen { address, cause },
    })
}
