//! `groupscope serve` as a process: its flags, its output, its signals and its data directory.

#![cfg(unix)]

#[allow(dead_code, reason = "a server prints no single JSON value")]
mod common;

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command};

use common::{command, groupscope};
use groupscope_testkit::records::batch;
use groupscope_testkit::{Client, Member, Workload};
use groupscope_wire::ErrorCode;
use serde_json::Value;

const QUICK: [&str; 7] =
    ["serve", "--port", "0", "--http-port", "0", "--config", "group.initial.rebalance.delay.ms=0"];

#[test]
fn a_hundred_kills_lose_nothing_that_was_acknowledged() {
    let directory = tempfile::tempdir().unwrap();
    let (mut server, mut address) = serve_from(directory.path());
    let mut workload = Workload::begin(&address);
    for round in 0..100 {
        workload.run_into(&address, 4 + round % 23, || drop(server));
        (server, address) = serve_from(directory.path());
        assert_eq!(workload.check(&address), Ok(()), "round {round}");
    }
    assert!(workload.check_all(&address).unwrap() >= 1400);
}

#[test]
fn a_full_disk_is_an_error_and_never_an_acknowledgement() {
    let directory = tempfile::tempdir().unwrap();
    let unlimited = on_disk(directory.path());
    let mut limited = Command::new("sh");
    // The limit is 4 or 8 MiB, as the shell counts blocks. Past it, a write fails with EFBIG.
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8192; exec \"$@\"", "sh"]);
    limited.arg(unlimited.get_program()).args(unlimited.get_args());
    limited.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
    let mut server = Running::start(&mut limited);
    let mut client = Client::connect(&server.bootstrap(), "test").unwrap();
    let value = "x".repeat(100_000);
    let errors =
        (0..100).map(|_| client.produce("ledger", 0, batch(&[&value])).unwrap().error_code);
    let errors: Vec<_> = errors.collect();
    let acknowledged = errors.iter().filter(|error| !error.is_error()).count();
    assert!(
        acknowledged > 0 && errors.last() == Some(&ErrorCode::KAFKA_STORAGE_ERROR),
        "{errors:?}"
    );
    assert_eq!(client.read_from("ledger", 0, 0).len(), acknowledged);
    assert!(server.stop("TERM").contains("File too large"));

    let (_server, address) = serve_from(directory.path());
    let mut client = Client::connect(&address, "test").unwrap();
    assert_eq!(client.read_from("ledger", 0, 0).len(), acknowledged);
}

#[test]
fn a_second_server_on_a_directory_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let (_server, address) = serve_from(directory.path());
    common::finish(&mut on_disk(directory.path()), "").assert_fails(1, "another server");
    let mut client = Client::connect(&address, "test").unwrap();
    assert_eq!(client.produce("ledger", 0, batch(&["v"])).unwrap().error_code, ErrorCode::NONE);
}

#[test]
fn the_terminal_gets_the_addresses_and_a_safe_line_for_each_rebalance() {
    let mut server = Running::start(command(&QUICK).args(["--topic", "t:2"]));
    let banner: Vec<_> = (0..5).map(|_| server.line()).collect();
    assert!(banner[1].starts_with("Page   http://127.0.0.1:"), "{banner:?}");
    let client = Client::connect(banner[0].strip_prefix("Kafka  ").unwrap(), "a\x1b[2J").unwrap();
    Member::new(client, "g\n\x07", "t").settle_alone();
    let line = server.line();
    assert!(line.contains(r"  g\n\u{7} generation 1: ") && line.contains("joined"), "{line}");
    assert!(!line.contains(char::is_control), "{line:?}");
    assert_eq!(server.stop("INT"), "");
}

#[test]
fn output_that_nobody_reads_stalls_no_client() {
    let mut server = Running::start(command(&QUICK).arg("--json"));
    let address = server.bootstrap();
    // These lines come to several times what a pipe holds.
    for round in 0..40 {
        let group = format!("{round}{}", "g".repeat(10_000));
        Member::new(Client::connect(&address, "a").unwrap(), &group, "t").settle_alone();
    }
    let line: Value = serde_json::from_str(&server.line()).unwrap();
    assert_eq!((&line["event"], &line["generation"]), (&"rebalance".into(), &1.into()));
    assert_eq!((&line["cause"], &line["members"][0]), (&"member_joined".into(), &"a".into()));
    server.stop("INT");
}

#[test]
fn bad_flags_name_their_cause() {
    for (flags, cause) in [
        ("--topic orders:0", "a whole number above 0"),
        ("--topic a/b:3", "may hold only ASCII letters"),
        ("--topic __consumer_offsets:3", "exists already"),
        ("--topic orders:99999", "the limit is 10000"),
        ("--brokers 0", "from 1 to 16"),
        ("--brokers 3 --advertised-port 65535", "would pass port 65535"),
        ("--advertised-host kafka:9092", "with no port"),
        ("--host kafka", "--advertised-host"),
        ("--memory-limit lots", "`512MiB`"),
        ("--memory-limit 5", "at least 1MiB"),
        ("--memory-limit 1G --data-dir d", "cannot be used with"),
        ("--config num.partitions", "`num.partitions=3`"),
        ("--config num.partition=3", "did you mean `num.partitions`?"),
        ("--config ssl.protocol=TLS", "choose from auto.create.topics.enable"),
        ("--config num.partitions=0", "a whole number from 1"),
        ("--config delete.topic.enable=no", "true or false"),
        ("--config group.max.session.timeout.ms=5", "no consumer could join"),
    ] {
        let arguments: Vec<_> = QUICK.into_iter().chain(flags.split(' ')).collect();
        groupscope(&arguments, "").assert_fails(2, cause);
    }
}

fn on_disk(directory: &Path) -> Command {
    let mut command = command(&QUICK);
    command.args(["--json", "--topic", Workload::TOPIC_SPEC, "--data-dir"]).arg(directory);
    command
}

fn serve_from(directory: &Path) -> (Running, String) {
    let mut server = Running::start(&mut on_disk(directory));
    let address = server.bootstrap();
    (server, address)
}

/// Dropping it is `kill -9`.
struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "the server ended: {}", self.stderr());
        line.trim_end().to_owned()
    }

    fn bootstrap(&mut self) -> String {
        let ready: Value = serde_json::from_str(&self.line()).unwrap();
        ready["bootstrap"].as_str().unwrap().to_owned()
    }

    /// Expects a clean exit, and returns what went to standard error.
    fn stop(mut self, signal: &str) -> String {
        let kill = format!("kill -s {signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
        self.stderr()
    }

    fn stderr(&mut self) -> String {
        let mut text = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        text
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
