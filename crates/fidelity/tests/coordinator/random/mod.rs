//! Seeded scripts: clients that mostly follow the protocol, so that groups get somewhere, and
//! often do not.

pub(crate) mod kip848;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::script::{Script, Step};

const CLIENTS: [&str; 6] = ["a", "b", "c", "d", "S", "T"];
const PROTOCOLS: [&str; 7] = [
    "range",
    "range,roundrobin",
    "roundrobin,range",
    "sticky,range",
    "cooperative-sticky,sticky,roundrobin,range",
    "range,cooperative-sticky",
    "roundrobin,sticky,range",
];
const PARTITIONS: [&str; 7] = [
    "red:0+1",
    "green:2,red:1",
    "blue:0+1+2,green:0",
    "red:7",
    "red:2+3,none:0,blue:1",
    "none:1",
    "green:-1+1",
];

pub(crate) fn script(seed: u64) -> Script {
    let mut rng = Rng::with_seed(seed);
    let mut names = CLIENTS;
    rng.shuffle(&mut names);
    let clients = names[..rng.usize(1..=5)].to_vec();
    let terms =
        clients.iter().map(|_| format!("protocols={}", pick(&mut rng, &PROTOCOLS))).collect();
    let (length, mistake_percent) = (rng.usize(15..60), rng.u8(2..20));
    let mut writer =
        Writer { rng, clients, terms, joined: BTreeSet::new(), mistake_percent, steps: Vec::new() };
    while writer.steps.len() < length {
        writer.episode();
    }
    Script { name: format!("random {seed}"), broker: Vec::new(), steps: writer.steps }
}

struct Writer {
    rng: Rng,
    clients: Vec<&'static str>,
    /// What each client's joins say.
    terms: Vec<String>,
    /// Those that would be members, but for mistakes.
    joined: BTreeSet<usize>,
    mistake_percent: u8,
    steps: Vec<Step>,
}

impl Writer {
    fn episode(&mut self) {
        let client = self.rng.usize(..self.clients.len());
        match self.rng.u8(..100) {
            0..18 => self.join(client),
            18..38 => self.rebalance(client),
            38..44 => self.restart(client),
            44..48 => self.change_terms(client),
            48..58 => self.sync(client),
            58..68 => self.ask_as_member(client, "heartbeat", 0..=4, ""),
            68..76 => self.leave(client),
            76..88 => self.commit(client),
            88..92 => self.fetch(client),
            92..95 => self.ask(client, "describe", 0..=6, ""),
            95..97 => self.ask(client, "delete", 0..=3, ""),
            _ => {
                let partitions = format!("partitions={}", pick(&mut self.rng, &PARTITIONS));
                self.ask(client, "delete-offsets", 0..=0, &partitions);
            }
        }
    }

    /// Nearly everyone joins, and then nearly everyone syncs.
    fn rebalance(&mut self, first: usize) {
        self.join(first);
        let mut members: Vec<_> = self.joined.iter().copied().collect();
        self.rng.shuffle(&mut members);
        for &client in members.iter().filter(|client| **client != first) {
            if !self.errs() {
                self.join(client);
            }
        }
        self.rng.shuffle(&mut members);
        for client in members {
            if !self.errs() {
                self.sync(client);
            }
        }
    }

    fn restart(&mut self, client: usize) {
        self.joined.remove(&client);
        if !self.is_static(client) && !self.errs() {
            self.ask(client, "leave", 0..=5, "");
        }
        self.join(client);
    }

    fn change_terms(&mut self, client: usize) {
        let protocols = pick(&mut self.rng, &PROTOCOLS);
        let topics = pick(&mut self.rng, &["red", "green", "red,blue", "", "unreadable"]);
        self.terms[client] = format!("protocols={protocols} topics={topics}");
        if self.is_static(client) && self.rng.bool() {
            self.joined.remove(&client);
        }
        self.join(client);
    }

    fn join(&mut self, client: usize) {
        let oldest = if self.is_static(client) && !self.errs() { 5 } else { 0 };
        let terms = self.terms[client].clone();
        if self.joined.insert(client) {
            let version = self.rng.i16(oldest..=9);
            self.ask(client, "join", version..=version, &format!("{terms} id="));
            if version < 4 || self.is_static(client) || self.errs() {
                return;
            }
        }
        let slips = ["type=connect", "type=", "protocols=", "protocols=other", "session=1800001"];
        let options = [terms, self.slip(&slips), self.wrong_identity()].join(" ");
        self.ask(client, "join", oldest..=9, &options);
    }

    fn sync(&mut self, client: usize) {
        let slips =
            ["type=connect", "type=null", "protocol=sticky", "protocol=null", "assign=a,S,a"];
        let slip = self.slip(&slips);
        self.ask_as_member(client, "sync", 0..=5, &slip);
    }

    fn leave(&mut self, client: usize) {
        self.joined.remove(&client);
        let mut options = self.wrong_identity();
        if self.rng.u8(..4) == 0 {
            let other = self.rng.usize(..self.clients.len());
            self.joined.remove(&other);
            options += &format!(" with={}", self.clients[other]);
            self.ask(client, "leave", 3..=5, &options);
        } else {
            self.ask(client, "leave", 0..=5, &options);
        }
    }

    fn commit(&mut self, client: usize) {
        let partitions = pick(&mut self.rng, &PARTITIONS);
        let extra =
            ["", "", "note=0", "note=5", "note=4097", "offset=-1", "id= gen=-1 instance=null"];
        let options = format!("partitions={partitions} {}", pick(&mut self.rng, &extra));
        self.ask_as_member(client, "commit", 2..=10, &options);
    }

    fn fetch(&mut self, client: usize) {
        match pick(&mut self.rng, &[&PARTITIONS[..], &["all", "all"]].concat()) {
            "all" => self.ask(client, "fetch", 2..=10, "partitions=all"),
            some => self.ask(client, "fetch", 1..=10, &format!("partitions={some}")),
        }
    }

    fn ask_as_member(
        &mut self,
        client: usize,
        verb: &str,
        versions: RangeInclusive<i16>,
        more: &str,
    ) {
        let generation = self.slip(&["gen=old", "gen=old", "gen=next", "gen=0", "gen=-1"]);
        let options = [self.wrong_identity(), generation, more.to_owned()].join(" ");
        self.ask(client, verb, versions, &options);
    }

    fn ask(&mut self, client: usize, verb: &str, versions: RangeInclusive<i16>, options: &str) {
        let text = format!("{} {verb} v{} {options}", self.clients[client], self.rng.i16(versions));
        self.steps.push(Step::parse(&text).expect("the generator writes valid steps"));
    }

    fn wrong_identity(&mut self) -> String {
        let other = format!("id={}", pick(&mut self.rng, &self.clients));
        self.slip(&[
            "id=",
            "id=old",
            "id=nobody",
            &other,
            "instance=S",
            "instance=U",
            "instance=null",
        ])
    }

    fn slip(&mut self, options: &[&str]) -> String {
        if self.errs() { pick(&mut self.rng, options).to_owned() } else { String::new() }
    }

    fn errs(&mut self) -> bool {
        self.rng.u8(..100) < self.mistake_percent
    }

    fn is_static(&self, client: usize) -> bool {
        self.clients[client].starts_with(char::is_uppercase)
    }
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}
