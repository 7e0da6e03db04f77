//! The server as clients on loopback see it.

mod api;
mod brokers;
mod connections;
mod durability;
mod kip_848;
mod like_kafka;
mod page;
mod records;

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use groupscope_store::Store;
use groupscope_testkit::{Client, Member, http};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::site::{File, Site};
use crate::{Error, Event, Options, Ready, serve_until};

const SITE: Site = Site(&[
    File { path: "index.html", etag: "\"1\"", body: b"<p>home" },
    File { path: "main.js", etag: "\"2\"", body: b"start()" },
    File { path: "page.wasm", etag: "\"3\"", body: b"\0asm" },
    File { path: "css/two words.css", etag: "\"4\"", body: b"p {}" },
    File { path: "learn/index.html", etag: "\"5\"", body: b"<p>learn" },
    File { path: "server.json", etag: "\"6\"", body: b"null" },
]);

const PATIENCE: Duration = Duration::from_secs(60);

/// Free ports, the topic `t` with three partitions, and no initial delay.
fn options(config: &[(&str, &str)]) -> Options {
    let config = [("group.initial.rebalance.delay.ms", "0")].iter().chain(config);
    Options {
        port: 0,
        http_port: 0,
        topics: vec!["t:3".parse().unwrap()],
        config: config.map(|(key, value)| (key.to_string(), value.to_string())).collect(),
        ..Options::default()
    }
}

/// A server that stops when this is dropped.
struct Running {
    ready: Ready,
    events: Receiver<Event>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<Result<(), Error>>,
}

impl Running {
    fn start() -> Self {
        Self::with(options(&[]))
    }

    fn with(options: Options) -> Self {
        let store = Store::in_memory(options.memory_limit);
        Self::try_start(SITE, store, options).unwrap()
    }

    fn try_start(site: Site, store: Store, options: Options) -> Result<Self, Error> {
        let (stop, stopped) = oneshot::channel();
        let (sender, events) = mpsc::channel();
        let thread = thread::spawn(move || {
            let stopped = async { stopped.await.or(Ok(())) };
            serve_until(stopped, site, || Ok(store), &options, move |it| drop(sender.send(it)))
        });
        let ready = |event| if let Event::Ready(ready) = event { Some(ready) } else { None };
        match events.iter().find_map(ready) {
            Some(ready) => Ok(Self { ready, events, stop, thread }),
            None => Err(thread.join().unwrap().unwrap_err()),
        }
    }

    fn stop(self) {
        drop(self.stop);
        self.thread.join().unwrap().unwrap();
    }

    fn address(&self, broker: i32) -> &str {
        self.ready.bootstrap.split(',').nth(broker as usize - 1).unwrap()
    }

    fn client(&self) -> Client {
        self.client_of(1)
    }

    fn client_of(&self, broker: i32) -> Client {
        Client::connect(self.address(broker), "test").unwrap()
    }

    /// Of the group `g`, on the first broker.
    fn member(&self, client_id: &str) -> Member {
        Member::new(Client::connect(self.address(1), client_id).unwrap(), "g", "t")
    }

    /// Two members of `g`, which is Stable in generation 2. The first leads.
    fn pair(&self) -> (Member, Member) {
        let (mut a, mut b) = (self.member("a"), self.member("b"));
        a.settle_alone();
        b.send_join();
        self.await_state("PreparingRebalance");
        a.send_join();
        let errors = [a.receive_join(), b.receive_join(), a.sync(), b.sync()];
        assert!(!errors.iter().any(|error| error.is_error()), "{errors:?}");
        (a, b)
    }

    fn await_state(&self, state: &str) {
        eventually(|| self.get("/api/groups").json()["groups"][0]["state"] == state);
    }

    fn http_address(&self) -> &str {
        self.ready.page.trim_start_matches("http://")
    }

    fn get(&self, path: &str) -> http::Reply {
        http::get(self.http_address(), path)
    }

    fn post(&self, path: &str, body: Value) -> http::Reply {
        http::post(self.http_address(), path, &body)
    }

    fn send(&self, head: &str) -> http::Reply {
        http::send(self.http_address(), head, "")
    }

    fn next_warning(&self) -> String {
        loop {
            if let Event::Warning { text } = self.events.recv_timeout(PATIENCE).unwrap() {
                return text;
            }
        }
    }

    /// The line for this generation's rebalance.
    fn rebalance_line(&self, wanted: i32) -> String {
        loop {
            match self.events.recv_timeout(PATIENCE).unwrap() {
                Event::Rebalance { generation, text, .. } if generation == wanted => return text,
                _ => {}
            }
        }
    }
}

#[track_caller]
fn eventually(mut is_done: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !is_done() {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}
