//! The native server: a tokio shell around the coordinator, a record store, and the page.
//!
//! Everything runs on one thread, but for the store's writer, large batch checks, disk reads and
//! the caller's event handler.

mod clock;
mod error;
mod events;
mod faults;
mod groups;
mod http;
mod kafka;
mod listen;
mod options;
mod server;
mod settings;
mod site;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use groupscope_store::Store;
use tokio::task::JoinSet;

pub use crate::error::Error;
use crate::events::Events;
pub use crate::events::{Broker, Event, Ready};
use crate::listen::Listeners;
pub use crate::options::{Options, TopicSpec};
use crate::server::Server;
use crate::site::Site;

/// Each may unpack a batch or read a Fetch reply, so this bounds the memory that they take.
const MAX_WORKERS: usize = 4;
/// How long a stopping server waits for them. They only read, so nothing is lost with them.
const WORKERS_WAIT: Duration = Duration::from_secs(1);

/// Serves until SIGINT or SIGTERM, blocking the calling thread.
///
/// `on_event` runs on a thread of its own. If it falls far behind, it misses events.
pub fn serve(options: &Options, on_event: impl FnMut(Event) + Send + 'static) -> Result<(), Error> {
    let open_store = || match &options.data_dir {
        Some(directory) => Store::open(directory).map_err(|cause| Error::Store(cause.to_string())),
        None => Ok(Store::in_memory(options.memory_limit)),
    };
    serve_until(stop_signal(), Site::EMBEDDED, open_store, options, on_event)
}

/// The page's files by path, or none in a build without it.
#[doc(hidden)]
pub fn site_files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    Site::EMBEDDED.0.iter().map(|file| (file.path, file.body))
}

fn serve_until(
    stop: impl Future<Output = io::Result<()>>,
    site: Site,
    open_store: impl FnOnce() -> Result<Store, Error>,
    options: &Options,
    on_event: impl FnMut(Event) + Send + 'static,
) -> Result<(), Error> {
    let settings = options.check()?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(MAX_WORKERS).enable_all().build()?;
    let store = open_store()?;
    let (events, delivery) = Events::start(on_event)?;
    let serving = async {
        let listeners = Listeners::bind(options)?;
        let ready = listeners.addresses(options)?;
        let (server, completions) = Server::start(settings, store.clone(), &ready, events).await?;
        kafka::ensure_topics(&server, &options.topics).await?;
        let router = http::router(Arc::clone(&server), site, options);
        let mut tasks = JoinSet::new();
        tasks.spawn(http::accept(listeners.http, router));
        for (broker, listener) in (1..).zip(listeners.kafka) {
            tasks.spawn(kafka::accept(Arc::clone(&server), broker, listener));
        }
        server.events.send(Event::Ready(ready));
        if !options.host.is_loopback() {
            let reach =
                format!("whoever can reach {} can read and change everything", options.host);
            server.events.warn(format!("there is no authentication: {reach}"));
        }
        groups::drive(&server, completions).await;
        Ok(())
    };
    // `stop` is polled first, so a signal is caught from before the server says that it is ready.
    let outcome = runtime.block_on(async {
        tokio::select! {
            biased;
            outcome = stop => outcome.map_err(Error::Io),
            outcome = serving => outcome,
        }
    });
    // Connections are dropped, not drained: an idle tab or a parked join must not hold the process.
    runtime.shutdown_timeout(WORKERS_WAIT);
    store.close();
    delivery.finish();
    outcome
}

#[cfg(unix)]
async fn stop_signal() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
