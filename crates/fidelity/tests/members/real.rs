//! The real clients. One process for each library hosts all its consumers, and exits with its input.
//!
//! | line of input | lines of output, each after `member NAME` |
//! |---|---|
//! | `start NAME TOPIC,… KEY=VALUE…` | `assigned`, `revoked` or `lost`, then `TOPIC:PARTITION…` |
//! | | `read TOPIC:PARTITION OFFSET` |
//! | | `warned TEXT`, or `failed CODE TEXT` with the broker's error that caused it |
//! | `resume NAME` | none: a callback returns only on this, so nothing that follows can overtake its report |
//! | `stall NAME MS` | none: the next record takes that long |
//! | `subscribe NAME TOPIC,…` | none (Java, Python and franz-go, which also take `^PATTERN` as the topics of `start`) |
//! | `close NAME` | `closed` |
//! | `defaults NAME` | `default KEY VALUE` for each setting, then `closed` |
//! | `check NAME TOPIC,… KEY=VALUE…` | `failed -1 TEXT` if the client refuses the settings, then `closed` |
//! | `deal NAME ASSIGNOR TOPIC=COUNT,… ID/INSTANCE/TOPIC,…` | `share ID TOPIC:PARTITION…` for each member, then `closed` (Go and Node) |
//!
//! Keys and assignors have Kafka's names, which each host translates.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use groupscope_fidelity::variable;
use groupscope_member::Client;
use groupscope_wire::ErrorCode;

use crate::timeline::{Callback, Entry, Timeline};

pub(crate) struct Host {
    input: Arc<Mutex<ChildStdin>>,
    timelines: Arc<Mutex<BTreeMap<String, Timeline>>>,
}

static JAVA: LazyLock<Host> = LazyLock::new(|| {
    let mut java = Command::new(variable("GROUPSCOPE_JAVA"));
    java.args(["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dlog4j2.level=OFF"]);
    Host::start(java.args(["-cp", &variable("GROUPSCOPE_CLASS_PATH"), "MemberHost"]))
});

static PYTHON: LazyLock<Host> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/kafka/python/member_host.py");
    Host::start(Command::new(variable("GROUPSCOPE_PYTHON")).arg(script))
});

static NODE: LazyLock<Host> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/clients/kafkajs/host.mjs");
    Host::start(Command::new(variable("GROUPSCOPE_NODE")).arg(script))
});

static SARAMA: LazyLock<Host> = LazyLock::new(|| Host::start_go("sarama"));
static FRANZ_GO: LazyLock<Host> = LazyLock::new(|| Host::start_go("franz-go"));

impl Host {
    pub(crate) fn of(client: Client) -> &'static Self {
        match client {
            Client::Java => &JAVA,
            Client::Librdkafka => &PYTHON,
            Client::KafkaJs => &NODE,
            Client::Sarama => &SARAMA,
            Client::FranzGo => &FRANZ_GO,
            other => panic!("no real client is set up for {other:?}"),
        }
    }

    /// What the host says about `name` goes into the timeline.
    pub(crate) fn listen(&self, name: &str, timeline: Timeline) {
        self.timelines.lock().unwrap().insert(name.to_owned(), timeline);
    }

    pub(crate) fn tell(&self, line: &str) {
        writeln!(self.input.lock().unwrap(), "{line}").expect("the clients' process has ended");
    }

    /// For a command whose answer ends with `closed`.
    pub(crate) fn ask(&self, command: &str, arguments: &str) -> Vec<Entry> {
        static QUESTIONS: AtomicU32 = AtomicU32::new(0);
        let (name, timeline) = (QUESTIONS.fetch_add(1, Ordering::SeqCst), Timeline::default());
        self.listen(&name.to_string(), timeline.clone());
        self.tell(format!("{command} {name} {arguments}").trim_end());
        let is_whole = timeline.wait_until(|entries| matches!(entries.last(), Some(Entry::Closed)));
        assert!(is_whole, "no answer to `{command} {arguments}`");
        timeline.entries()
    }

    fn start_go(library: &str) -> Self {
        Self::start(Command::new(variable("GROUPSCOPE_GO_HOST")).arg(library))
    }

    fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let input = Arc::new(Mutex::new(child.stdin.take().unwrap()));
        let host = Self { input: input.clone(), timelines: Arc::default() };
        let timelines = host.timelines.clone();
        thread::spawn(move || {
            for line in BufReader::new(child.stdout.take().unwrap()).lines() {
                let line = line.unwrap();
                match &line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["member", name, words @ ..] => {
                        let entry = parse(words);
                        let is_waiting = matches!(entry, Entry::Callback(..));
                        timelines.lock().unwrap()[*name].push(entry);
                        if is_waiting {
                            writeln!(input.lock().unwrap(), "resume {name}").unwrap();
                        }
                    }
                    _ => eprintln!("{line}"),
                }
            }
            eprintln!("the clients' process ended early: {:?}", child.wait());
        });
        host
    }
}

fn parse(words: &[&str]) -> Entry {
    let callback =
        |kind, listed: &[&str]| Entry::Callback(kind, listed.iter().map(|&it| it.into()).collect());
    match *words {
        ["assigned", ref listed @ ..] => callback(Callback::Assigned, listed),
        ["revoked", ref listed @ ..] => callback(Callback::Revoked, listed),
        ["lost", ref listed @ ..] => callback(Callback::Lost, listed),
        ["read", partition, offset] => {
            Entry::Read { partition: partition.into(), offset: offset.parse().unwrap() }
        }
        ["default", key, ref value @ ..] => {
            Entry::Default { key: key.into(), value: value.join(" ") }
        }
        ["share", member, ref listed @ ..] => Entry::Share {
            member: member.into(),
            partitions: listed.iter().map(|&it| it.into()).collect(),
        },
        ["warned", ref text @ ..] => Entry::Warned(text.join(" ")),
        ["failed", code, ref text @ ..] => {
            Entry::Failed { cause: Some(ErrorCode(code.parse().unwrap())), text: text.join(" ") }
        }
        ["closed"] => Entry::Closed,
        _ => panic!("cannot read the report {words:?}"),
    }
}
