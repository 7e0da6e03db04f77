//! One client's connection: a request in, its reply out, and only then the next.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use groupscope_wire::{ApiKey, RequestHead};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::dispatch::{self, Hangup};
use super::gaps::Gaps;
use crate::listen;
use crate::server::Server;

/// Only a Produce has reason to be larger, and a decoded request takes many times its size.
const MAX_OTHER_REQUEST_BYTES: usize = 8 << 20;
/// The API key, the version and the correlation id.
const HEAD_BYTES: usize = 8;
/// A size prefix is only a claim, so memory past this is taken as the bytes arrive.
const MAX_RESERVED_BYTES: usize = 64 << 10;

const CLOSE_CHECK_PAUSE: Duration = Duration::from_millis(50);

/// The two ends of a connection.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Peer {
    pub(crate) connection: u64,
    pub(crate) broker: i32,
    pub(crate) address: SocketAddr,
}

pub(super) struct Connection {
    stream: BufReader<TcpStream>,
    pub(super) gaps: Gaps,
}

/// Serves one broker's port.
pub(crate) async fn accept(server: Arc<Server>, broker: i32, listener: TcpListener) {
    static NEXT_CONNECTION: AtomicU64 = AtomicU64::new(0);
    let warn = |cause| server.events.warn(format!("cannot accept a connection: {cause}"));
    loop {
        let (stream, address) = listen::accept(&listener, warn).await;
        let Ok(permit) = Arc::clone(&server.connections).try_acquire_owned() else {
            let limit = server.settings.max_connections;
            server.events.warn(format!("refused a connection: `max.connections` is {limit}"));
            continue;
        };
        let connection = NEXT_CONNECTION.fetch_add(1, Ordering::Relaxed);
        let (server, peer) = (Arc::clone(&server), Peer { connection, broker, address });
        tokio::spawn(async move {
            let mut open = Connection { stream: BufReader::new(stream), gaps: Gaps::default() };
            let Err(hangup) = open.converse(&server, &peer).await;
            if let Hangup::Because(cause) = hangup {
                let client = address.ip().to_canonical();
                server.events.warn(format!("closed a connection from {client}: {cause}"));
            }
            server.groups().hang_up(connection);
            drop(permit);
        });
    }
}

impl Connection {
    /// Nothing is read ahead, so a connection holds one request and one reply at most, and a
    /// client that does not read is held back by its own socket.
    async fn converse(
        &mut self,
        server: &Server,
        peer: &Peer,
    ) -> Result<std::convert::Infallible, Hangup> {
        let max_idle = server.settings.max_idle();
        loop {
            let read = timeout(max_idle, self.read_frame(server)).await;
            let (head, frame) = read.map_err(io::Error::from)??;
            if let Some(reply) = dispatch::answer(server, peer, self, head, frame).await? {
                server.unsent_bytes.fetch_add(reply.len(), Ordering::Relaxed);
                let written = timeout(max_idle, self.stream.write_all(&reply)).await;
                server.unsent_bytes.fetch_sub(reply.len(), Ordering::Relaxed);
                written.map_err(io::Error::from)??;
            }
            // A client that sends requests ahead would otherwise keep the thread.
            tokio::task::yield_now().await;
        }
    }

    /// Waits for something that may take long, unless the client leaves first.
    pub(super) async fn unless_closed<T>(
        &mut self,
        wait: impl Future<Output = T>,
    ) -> Result<T, Hangup> {
        let closed = async {
            // A request that waits its turn keeps the socket ready, so there is no event to await.
            while self.stream.fill_buf().await.is_ok_and(|next| !next.is_empty())
                && self
                    .stream
                    .get_ref()
                    .ready(Interest::READABLE)
                    .await
                    .is_ok_and(|it| !it.is_read_closed())
            {
                tokio::time::sleep(CLOSE_CHECK_PAUSE).await;
            }
        };
        tokio::select! {
            biased;
            outcome = wait => Ok(outcome),
            () = closed => Err(Hangup::Quietly),
        }
    }

    /// The frame has its size prefix.
    async fn read_frame(&mut self, server: &Server) -> Result<(RequestHead, Vec<u8>), Hangup> {
        let prefix = self.stream.read_i32().await?;
        let size = check_size(server, prefix).map_err(Hangup::Because)?;
        let mut frame = Vec::with_capacity(4 + size.min(MAX_RESERVED_BYTES));
        frame.extend(prefix.to_be_bytes());
        self.read_onto(&mut frame, HEAD_BYTES).await?;
        let head = RequestHead::peek(&frame).ok_or(Hangup::Quietly)?;
        if head.api != ApiKey::PRODUCE && size > MAX_OTHER_REQUEST_BYTES {
            let api = head.api;
            let cause = format!("a {api} request of {size} bytes is over the limit of 8 MiB");
            return Err(Hangup::Because(cause));
        }
        self.read_onto(&mut frame, size - HEAD_BYTES).await?;
        Ok((head, frame))
    }

    async fn read_onto(&mut self, frame: &mut Vec<u8>, count: usize) -> io::Result<()> {
        let read = (&mut self.stream).take(count as u64).read_to_end(frame).await?;
        if read == count { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

fn check_size(server: &Server, prefix: i32) -> Result<usize, String> {
    let limit = server.settings.max_request_bytes;
    match (usize::try_from(prefix), &prefix.to_be_bytes()) {
        (Ok(size), _) if (HEAD_BYTES..=limit).contains(&size) => Ok(size),
        (_, [0x16, 0x03, ..]) => {
            Err("it began a TLS handshake; set `security.protocol` to PLAINTEXT".into())
        }
        (_, b"GET " | b"POST" | b"HEAD") => {
            Err(format!("it sent HTTP to a Kafka port; the page is at {}", server.addresses.page))
        }
        (Ok(size), _) if size > limit => {
            Err(format!("a request of {size} bytes is over `socket.request.max.bytes`, {limit}"))
        }
        _ => Err(format!("no request has a size of {prefix} bytes")),
    }
}
