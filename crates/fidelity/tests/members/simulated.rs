//! A simulated member on real sockets and a real clock.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use groupscope_events::{MemberEvent, Millis, Partitions, Phase};
use groupscope_member::{Action, ConnectionId, Input, Log, Member, MemberConfig};
use groupscope_wire::ErrorCode;

use crate::proxy::read_frame;
use crate::timeline::{Callback, Entry, Timeline};

/// How many records each partition holds.
#[derive(Clone, Default)]
pub(crate) struct EndOffset(pub(crate) Arc<AtomicI64>);

impl Log for EndOffset {
    fn end_offset(&self, _: &str, _: i32, _: Millis) -> i64 {
        self.0.load(Ordering::SeqCst)
    }
}

/// Runs it until it closes, and returns the way to tell it to. A stall is timed from its arrival.
pub(crate) fn start(
    config: MemberConfig,
    reorder: fn(&mut [Action]),
    proxy: SocketAddr,
    log: EndOffset,
    timeline: Timeline,
) -> Sender<Input> {
    let (sender, inputs) = mpsc::channel();
    let mut sockets = Sockets {
        proxy,
        open: BTreeMap::new(),
        last_sent: BTreeMap::new(),
        inputs: sender.clone(),
    };
    thread::spawn(move || {
        let began = Instant::now();
        let now_ms = || began.elapsed().as_millis() as Millis;
        // A second life draws other member ids.
        let seed = 7 + timeline.entries().len() as u64;
        let (mut member, mut effects) = Member::start(0, config, vec![1], seed);
        loop {
            reorder(&mut effects.actions);
            for action in effects.actions {
                match action {
                    Action::Send { connection, frame, .. } => sockets.send(connection, &frame),
                    Action::Disconnect(connection) => sockets.close(connection),
                    Action::Event(MemberEvent::PhaseChanged(Phase::Closed)) => {
                        return timeline.push(Entry::Closed);
                    }
                    Action::Event(event) => {
                        if let Some(entry) = entry(event) {
                            sockets.wait_until_recorded(&timeline);
                            timeline.push(entry);
                        }
                    }
                    other => panic!("unexpected {other:?}"),
                }
            }
            let wait_ms = effects.next_deadline_ms.map_or(1_000, |it| it.saturating_sub(now_ms()));
            let input = inputs.recv_timeout(Duration::from_millis(wait_ms)).unwrap_or(Input::Timer);
            let input = match input {
                Input::Stall { until_ms } => Input::Stall { until_ms: now_ms() + until_ms },
                other => other,
            };
            effects = member.handle(now_ms(), input, &log);
        }
    });
    sender
}

struct Sockets {
    proxy: SocketAddr,
    open: BTreeMap<ConnectionId, TcpStream>,
    last_sent: BTreeMap<ConnectionId, Vec<u8>>,
    inputs: Sender<Input>,
}

impl Sockets {
    fn send(&mut self, connection: ConnectionId, frame: &[u8]) {
        let connect = || {
            let stream = TcpStream::connect(self.proxy).unwrap();
            stream.set_nodelay(true).unwrap();
            let (mut reader, inputs) = (stream.try_clone().unwrap(), self.inputs.clone());
            thread::spawn(move || {
                while let Ok(bytes) = read_frame(&mut reader) {
                    inputs.send(Input::Frame { connection, bytes })?;
                }
                inputs.send(Input::ConnectionLost(connection))
            });
            stream
        };
        self.open.entry(connection).or_insert_with(connect).write_all(frame).unwrap();
        self.last_sent.insert(connection, frame.to_vec());
    }

    /// Keeps a callback from overtaking the requests that the member sent before it.
    fn wait_until_recorded(&self, timeline: &Timeline) {
        let is_recorded = timeline.wait_until(|entries| {
            let requests = || entries.iter().filter_map(Entry::exchange).map(|it| &it.request);
            self.last_sent.values().all(|frame| requests().any(|it| it == frame))
        });
        assert!(is_recorded, "a request that came before a callback was never answered");
    }

    fn close(&mut self, connection: ConnectionId) {
        self.last_sent.remove(&connection);
        self.open.remove(&connection).unwrap().shutdown(Shutdown::Both).unwrap();
    }
}

fn entry(event: MemberEvent) -> Option<Entry> {
    let callback = |kind, partitions: Partitions| {
        let each = partitions.iter().flat_map(|(topic, numbers)| {
            numbers.iter().map(move |number| format!("{topic}:{number}"))
        });
        Some(Entry::Callback(kind, each.collect()))
    };
    match event {
        MemberEvent::Assigned { partitions, .. } => callback(Callback::Assigned, partitions),
        MemberEvent::Revoked(partitions) => callback(Callback::Revoked, partitions),
        MemberEvent::Lost(partitions) => callback(Callback::Lost, partitions),
        MemberEvent::Failed { code, message } => {
            Some(Entry::Failed { cause: code.map(ErrorCode), text: message })
        }
        _ => None,
    }
}
