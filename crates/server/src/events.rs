//! What the server tells its caller while it runs.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use groupscope_trace::Cause;
use serde::Serialize;

/// How many events may wait for a slow handler before the next are dropped.
const MAX_QUEUED: usize = 4096;
/// A client that is refused tries again at once, so one warning has to stand for many.
const WARNING_PAUSE: Duration = Duration::from_secs(30);
const MAX_WARNINGS_IN_PAUSE: usize = 20;
/// How long a stopping server waits for its handler.
const FINISH_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// Connections are accepted from now on.
    Ready(Ready),
    /// A rebalance ended. `text` gives its result and its cause.
    #[non_exhaustive]
    Rebalance {
        at_unix_ms: u64,
        group: String,
        /// Under KIP-848, the group epoch.
        generation: i32,
        is_kip848: bool,
        cause: Cause,
        trigger: Option<String>,
        members: Vec<String>,
        text: String,
    },
    /// Something went wrong that a client or its user may not be told clearly.
    #[non_exhaustive]
    Warning { text: String },
}

/// Where the server is reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ready {
    /// A value for `bootstrap.servers`.
    pub bootstrap: String,
    /// The URL of the page and the HTTP API.
    pub page: String,
    pub brokers: Vec<Broker>,
}

/// A broker as it is advertised.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Broker {
    pub id: i32,
    pub host: String,
    pub port: u16,
}

/// Never blocks, so that a terminal or pipe that nobody reads stalls no client.
#[derive(Clone)]
pub(crate) struct Events {
    queue: SyncSender<Event>,
    recent_warnings: Arc<Mutex<HashMap<String, Instant>>>,
}

pub(crate) struct Delivery {
    /// Disconnects when the handler has seen every event.
    finished: Receiver<()>,
}

impl Events {
    pub(crate) fn start(
        handler: impl FnMut(Event) + Send + 'static,
    ) -> io::Result<(Self, Delivery)> {
        let (queue, queued) = mpsc::sync_channel(MAX_QUEUED);
        let (unfinished, finished) = mpsc::channel();
        thread::Builder::new().name("events".into()).spawn(move || {
            queued.into_iter().for_each(handler);
            drop(unfinished);
        })?;
        Ok((Self { queue, recent_warnings: Arc::default() }, Delivery { finished }))
    }

    pub(crate) fn send(&self, event: Event) {
        let _ = self.queue.try_send(event);
    }

    pub(crate) fn warn(&self, text: String) {
        let mut recent = self.recent_warnings.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|_, at| at.elapsed() < WARNING_PAUSE);
        if recent.len() < MAX_WARNINGS_IN_PAUSE && !recent.contains_key(&text) {
            recent.insert(text.clone(), Instant::now());
            self.send(Event::Warning { text });
        }
    }
}

impl Delivery {
    pub(crate) fn finish(self) {
        let _ = self.finished.recv_timeout(FINISH_WAIT);
    }
}
