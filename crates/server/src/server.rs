//! What every connection shares.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use groupscope_coordinator::{BrokerAddress, Cluster};
use groupscope_store::{Refusal, Store};
use groupscope_wire::ErrorCode;
use tokio::sync::{Semaphore, oneshot};

use crate::events::Events;
use crate::faults::Faults;
use crate::groups::{Completions, Groups};
use crate::kafka::Waiters;
use crate::settings::Settings;
use crate::{Error, Ready, http, kafka};

pub(crate) struct Server {
    pub(crate) settings: Settings,
    pub(crate) addresses: Ready,
    pub(crate) store: Store,
    pub(crate) events: Events,
    /// A permit for each Kafka connection that may still open.
    pub(crate) connections: Arc<Semaphore>,
    /// And one for each HTTP request that may still wait for a group.
    pub(crate) http_waits: Semaphore,
    pub(crate) fetches: Waiters,
    /// The size of the replies that are being written, over all connections.
    pub(crate) unsent_bytes: AtomicUsize,
    groups: Mutex<Groups>,
    faults: Mutex<Faults>,
    warned_of_drops: Once,
}

impl Server {
    pub(crate) async fn start(
        settings: Settings,
        store: Store,
        addresses: &Ready,
        events: Events,
    ) -> Result<(Arc<Self>, Completions), Error> {
        let brokers = addresses.brokers.iter().map(|broker| BrokerAddress {
            node_id: broker.id,
            host: broker.host.clone(),
            port: broker.port.into(),
        });
        let mut cluster = Cluster::new(brokers.collect(), &settings.groups);
        kafka::offer_apis(&mut cluster);
        let (groups, completions) =
            Groups::new(cluster, &settings.groups, store.clone(), events.clone());
        let server = Arc::new(Self {
            connections: Arc::new(Semaphore::new(settings.max_connections)),
            http_waits: Semaphore::new(http::MAX_WAITS),
            fetches: Waiters::default(),
            unsent_bytes: AtomicUsize::new(0),
            groups: Mutex::new(groups),
            faults: Mutex::default(),
            warned_of_drops: Once::new(),
            addresses: addresses.clone(),
            settings,
            store,
            events,
        });
        let records = server.queue(Store::load_group_records).await;
        server.groups().begin(records.map_err(|refusal| Error::Store(refusal.message))?);
        Ok((server, completions))
    }

    /// The lock is never held across an `await`, so nobody waits for it.
    pub(crate) fn groups(&self) -> MutexGuard<'_, Groups> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it after each change to the store's topics.
    pub(crate) fn follow_topics(&self) {
        self.groups().follow_topics();
        self.fetches.wake_all();
    }

    pub(crate) fn warn_of_dropped_records(&self) {
        self.warned_of_drops.call_once(|| {
            let cause = "the records have reached --memory-limit, so the oldest are being dropped";
            self.events.warn(format!("{cause}; raise it, or use --data-dir"));
        });
    }

    /// Starts a store operation now, and returns its outcome to wait for. Several that are started
    /// before any is awaited can share a sync.
    pub(crate) fn queue<T: Send + 'static, F: FnOnce(&Store, Done<T>)>(
        &self,
        start: F,
    ) -> impl Future<Output = Result<T, Refusal>> + use<T, F> {
        let (sender, outcome) = oneshot::channel();
        let events = self.events.clone();
        start(
            &self.store,
            Box::new(move |outcome| {
                if let Err(refusal) = &outcome {
                    warn_of_storage(&events, refusal);
                }
                let _ = sender.send(outcome);
            }),
        );
        async { outcome.await.unwrap_or_else(|_| Err(store_stopped())) }
    }

    /// Runs work that may be slow where it holds up no other connection.
    pub(crate) async fn unblock<T: Send + 'static>(
        &self,
        is_slow: bool,
        work: impl FnOnce(&Store) -> T + Send + 'static,
    ) -> T {
        if !is_slow {
            return work(&self.store);
        }
        let store = self.store.clone();
        match tokio::task::spawn_blocking(move || work(&store))
            .await
            .map_err(|it| it.try_into_panic())
        {
            Ok(result) => result,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // Only a runtime that is shutting down cancels the work, and it drops this task next.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}

pub(crate) type Done<T> = Box<dyn FnOnce(Result<T, Refusal>) + Send>;

/// Clients retry a storage error in silence, so the terminal is where its user learns of it.
pub(crate) fn warn_of_storage(events: &Events, refusal: &Refusal) {
    if refusal.code == ErrorCode::KAFKA_STORAGE_ERROR {
        events.warn(refusal.message.clone());
    }
}

fn store_stopped() -> Refusal {
    kafka::refuse(ErrorCode::KAFKA_STORAGE_ERROR, "the store has stopped")
}
