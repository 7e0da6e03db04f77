//! The real clients. One process for each library hosts all its consumers, and exits with its input.
//!
//! | line of input | lines of output, each after `member NAME` |
//! |---|---|
//! | `start NAME TOPIC,… KEY=VALUE…` | `assigned`, `revoked` or `lost`, then `TOPIC:PARTITION…` |
//! | | `read TOPIC:PARTITION OFFSET` |
//! | | `warned TEXT`, or `failed CODE TEXT` with the broker's error that caused it |
//! | `resume NAME` | none: a callback returns only on this, so nothing that follows can overtake its report |
//! | `close NAME` | `closed` |
//! | `defaults NAME` | `default KEY VALUE` for each setting, then `closed` |

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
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

impl Host {
    pub(crate) fn of(client: Client) -> &'static Self {
        match client {
            Client::Java => &JAVA,
            Client::Librdkafka => &PYTHON,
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
        ["warned", ref text @ ..] => Entry::Warned(text.join(" ")),
        ["failed", code, ref text @ ..] => {
            Entry::Failed { cause: Some(ErrorCode(code.parse().unwrap())), text: text.join(" ") }
        }
        ["closed"] => Entry::Closed,
        _ => panic!("cannot read the report {words:?}"),
    }
}
