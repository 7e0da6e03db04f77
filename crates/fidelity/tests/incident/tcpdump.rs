//! The real tcpdump, on loopback and on one port.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use groupscope_fidelity::variable;
use groupscope_testkit::Client;
use groupscope_wire::messages::ApiVersionsRequest;

use crate::wait_until;

const LOOPBACK: &str = if cfg!(target_os = "linux") { "lo" } else { "lo0" };
const LAST_CLIENT: &str = "the-end-of-the-capture";

struct Tcpdump {
    process: Child,
    broker: String,
    captured: Arc<Mutex<Vec<u8>>>,
}

pub(crate) fn command() -> Command {
    Command::new(variable("GROUPSCOPE_TCPDUMP"))
}

/// What it says, if this user may not capture. Listing link types opens the interface, and no more.
pub(crate) fn refusal() -> Option<String> {
    let output =
        command().args(["-i", LOOPBACK, "-p", "-L"]).output().expect("cannot start tcpdump");
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// A pcap file of what passes to and from `broker` meanwhile.
pub(crate) fn record(broker: &str, meanwhile: impl FnOnce()) -> Vec<u8> {
    let tcpdump = Tcpdump::start(broker);
    meanwhile();
    tcpdump.stop()
}

impl Tcpdump {
    /// Returns once it is listening.
    fn start(broker: &str) -> Self {
        let (_, port) = broker.rsplit_once(':').unwrap();
        // The buffer, in KiB, lets it fall behind on a loaded machine without losing packets.
        let mut process = (command().args(["-i", LOOPBACK, "-p", "-n", "-B", "32768", "-U"]))
            .args(["-w", "-", "tcp", "port", port])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("cannot start tcpdump");
        let mut output = process.stdout.take().unwrap();
        let mut this = Self { process, broker: broker.to_owned(), captured: Arc::default() };
        let mut said = String::new();
        let mut messages = BufReader::new(this.process.stderr.as_mut().unwrap());
        while !said.contains("listening on") {
            assert!(messages.read_line(&mut said).unwrap() > 0, "{said}");
        }
        let captured = this.captured.clone();
        thread::spawn(move || {
            let mut piece = vec![0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut piece) {
                captured.lock().unwrap().extend_from_slice(&piece[..length]);
            }
        });
        this
    }

    /// The file, with everything that has been sent so far.
    fn stop(self) -> Vec<u8> {
        let mut last = Client::connect(&self.broker, LAST_CLIENT).unwrap();
        last.ask(0, ApiVersionsRequest::default().into()).unwrap();
        wait_until("tcpdump has caught up", || {
            let captured = self.captured.lock().unwrap();
            captured.windows(LAST_CLIENT.len()).rev().any(|it| it == LAST_CLIENT.as_bytes())
        });
        self.captured.lock().unwrap().clone()
    }
}

impl Drop for Tcpdump {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
