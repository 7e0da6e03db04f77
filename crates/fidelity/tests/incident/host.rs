//! A process that runs real consumers, with its log in a file.
//!
//! The programs and their line protocol are those of `members/real.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use groupscope_fidelity::variable;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Library {
    Java,
    Librdkafka,
}

pub(crate) struct Host {
    process: Mutex<Child>,
    input: Arc<Mutex<ChildStdin>>,
    /// Each consumer's partitions, as its callbacks tell them.
    owned: Arc<Mutex<BTreeMap<String, BTreeSet<String>>>>,
}

impl Host {
    pub(crate) fn launch(library: Library, log: &Path) -> Self {
        let mut process = (command(library).stdin(Stdio::piped()).stdout(Stdio::piped()))
            .stderr(File::create(log).unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {library:?}: {error}"));
        let input = Arc::new(Mutex::new(process.stdin.take().unwrap()));
        let output = BufReader::new(process.stdout.take().unwrap());
        let host = Self { process: Mutex::new(process), input, owned: Arc::default() };
        let (input, owned) = (host.input.clone(), host.owned.clone());
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    [_, name, kind @ ("assigned" | "revoked" | "lost"), ref listed @ ..] => {
                        let mut owned = owned.lock().unwrap();
                        let share = owned.entry(name.to_owned()).or_default();
                        share.retain(|partition| !listed.contains(&partition.as_str()));
                        let gained = listed.iter().filter(|_| kind == "assigned");
                        share.extend(gained.map(|&partition| partition.to_owned()));
                        // It may have been killed since.
                        let _ = writeln!(input.lock().unwrap(), "resume {name}");
                    }
                    [_, _, "closed" | "read", ..] => {}
                    _ => eprintln!("{line}"),
                }
            }
        });
        host
    }

    /// A JVM takes seconds to load the client, which it can do while the broker starts. The
    /// consumer that it makes for this has no group, and is closed before it connects to `address`.
    pub(crate) fn warm_up(&self, address: SocketAddr) {
        self.tell(&format!("check warm-up - client.id=warm-up bootstrap.servers={address}"));
    }

    pub(crate) fn tell(&self, line: &str) {
        writeln!(self.input.lock().unwrap(), "{line}").expect("the consumers' process has ended");
    }

    pub(crate) fn share_of(&self, name: &str) -> BTreeSet<String> {
        self.owned.lock().unwrap().get(name).cloned().unwrap_or_default()
    }

    /// SIGKILL.
    pub(crate) fn kill(&self) {
        let _ = self.process.lock().unwrap().kill();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.kill();
        let _ = self.process.lock().unwrap().wait();
    }
}

fn command(library: Library) -> Command {
    if library == Library::Librdkafka {
        let mut python = Command::new(variable("GROUPSCOPE_PYTHON"));
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/kafka/python/member_host.py"));
        return python;
    }
    let mut java = Command::new(variable("GROUPSCOPE_JAVA"));
    java.args(["-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    let log =
        ["defaultLogLevel=info", "showDateTime=true", "dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS"];
    java.args(log.map(|setting| format!("-Dorg.slf4j.simpleLogger.{setting}")));
    java.args(["-cp", &variable("GROUPSCOPE_CLASS_PATH"), "MemberHost"]);
    java
}
