//! Producers and a committing member that remember what was acknowledged, across crashes.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use groupscope_wire::ErrorCode;
use groupscope_wire::broker::InitProducerIdRequest;

use crate::client::PATIENCE;
use crate::records::{Sequence, sequenced_batch};
use crate::{Client, Member, ask};

const TOPIC: &str = "ledger";

pub struct Workload {
    producers: Vec<Producer>,
    member: Member,
    /// The last offset whose commit was acknowledged.
    committed: i64,
}

/// It alone writes its partition, a record a batch, so its sequence numbers are the offsets.
struct Producer {
    partition: i32,
    id: i64,
    acknowledged: i32,
    /// How far an earlier check read.
    checked: i32,
}

impl Workload {
    /// What the server must be started with.
    pub const TOPIC_SPEC: &str = "ledger:3";

    pub fn begin(address: &str) -> Self {
        let mut member = Member::new(connect(address), "auditors", TOPIC);
        member.settle_alone();
        let producer = |partition| {
            let request = InitProducerIdRequest::default();
            let id = ask!(member.client, broker InitProducerId 4, request).unwrap().producer_id;
            Producer { partition, id, acknowledged: 0, checked: 0 }
        };
        Self { producers: (0..3).map(producer).collect(), member, committed: -1 }
    }

    /// Writes on four connections until `crash` has stopped them all. It is called in mid-flight,
    /// once each has had a write acknowledged and `writes` have been in all.
    pub fn run_into(&mut self, address: &str, writes: usize, crash: impl FnOnce()) {
        let counts: [AtomicUsize; 4] = Default::default();
        let Self { producers, member, committed } = self;
        thread::scope(|scope| {
            for (producer, count) in producers.iter_mut().zip(&counts) {
                let mut client = connect(address);
                scope.spawn(move || {
                    while producer.send_next(&mut client) {
                        count.fetch_add(1, SeqCst);
                    }
                });
            }
            scope.spawn(|| {
                while member.commit(*committed + 1).is_ok_and(|error| !error.is_error()) {
                    *committed += 1;
                    counts[3].fetch_add(1, SeqCst);
                }
            });
            let began = Instant::now();
            let done = || counts.iter().map(|count| count.load(SeqCst));
            let is_busy = || done().all(|count| count > 0) && done().sum::<usize>() >= writes;
            while !is_busy() && began.elapsed() < PATIENCE {
                thread::sleep(Duration::from_micros(200));
            }
            crash();
            assert!(is_busy(), "the writes stopped before the crash: {counts:?}");
        });
    }

    /// Holds a restarted server to everything that was acknowledged since the last check. The
    /// write that was in flight may have landed or not.
    pub fn check(&mut self, address: &str) -> Result<(), String> {
        self.member.client = connect(address);
        let heartbeat = self.member.heartbeat();
        if heartbeat != ErrorCode::NONE {
            return Err(format!("the group did not carry on: {heartbeat}"));
        }
        let (found, acknowledged) = (self.member.committed(), self.committed);
        if !(acknowledged..=acknowledged + 1).contains(&found) {
            return Err(format!(
                "the commit of {acknowledged} was acknowledged, but {found} is stored"
            ));
        }
        self.producers.iter_mut().try_for_each(|producer| producer.check(&mut self.member.client))
    }

    /// As [`check`](Self::check), from the first record on. Returns how many writes it vouches for.
    pub fn check_all(&mut self, address: &str) -> Result<i64, String> {
        self.producers.iter_mut().for_each(|producer| producer.checked = 0);
        self.check(address)?;
        let records = self.producers.iter().map(|producer| i64::from(producer.acknowledged));
        Ok(records.sum::<i64>() + self.committed + 1)
    }
}

impl Producer {
    /// After a crash this repeats the batch that was in flight, which must not be stored twice.
    fn send_next(&mut self, client: &mut Client) -> bool {
        let next = self.acknowledged;
        let batch = sequenced_batch(&[&self.value(next)], Sequence(self.id, 0, next));
        match client.produce(TOPIC, self.partition, batch) {
            Ok(reply) if !reply.error_code.is_error() => {
                assert_eq!(reply.base_offset, i64::from(next));
                self.acknowledged += 1;
                true
            }
            Ok(reply) => {
                assert_eq!(reply.error_code, ErrorCode::KAFKA_STORAGE_ERROR);
                false
            }
            Err(_) => false,
        }
    }

    fn check(&mut self, client: &mut Client) -> Result<(), String> {
        let stored = client.read_from(TOPIC, self.partition, self.checked.into());
        let (end, acknowledged) = (self.checked + stored.len() as i32, self.acknowledged);
        let is_as_sent = (self.checked..).zip(&stored).all(|(at, value)| *value == self.value(at));
        if !(is_as_sent && (acknowledged..=acknowledged + 1).contains(&end)) {
            return Err(format!("{acknowledged} records were acknowledged, but {end} are stored"));
        }
        self.checked = acknowledged;
        Ok(())
    }

    fn value(&self, sequence: i32) -> String {
        format!("{}:{sequence}:{}", self.partition, "x".repeat(sequence as usize * 37 % 900))
    }
}

fn connect(address: &str) -> Client {
    Client::connect(address, "workload").unwrap()
}
