//! Seeded scripts for KIP-848, in which clients change protocol and topics change size.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{CLIENTS, pick};
use crate::script::{Script, Step};

const TOPICS: [&str; 9] =
    ["red", "red", "red,green", "green,blue,red", "blue", "red,mine", "mine", "red,none", ""];
const PATTERNS: [&str; 5] = ["red", "red|green", ".*e.*", "b.+|mine", "none"];
const PROTOCOLS: [&str; 4] = ["range", "range", "range,roundrobin", "roundrobin,range"];
/// From 17 on, two partitions share a bucket (docs/assignors.md).
const MOST_PARTITIONS: i32 = 16;

pub(crate) fn script(seed: u64) -> Script {
    let mut rng = Rng::with_seed(seed);
    let mut names = CLIENTS;
    rng.shuffle(&mut names);
    let length = rng.usize(15..70);
    let mut writer = Writer {
        clients: names[..rng.usize(1..=5)].to_vec(),
        joined: BTreeMap::new(),
        usual_topics: pick(&mut rng, &TOPICS[..7]),
        classic_percent: rng.choice([0, 30, 60]).unwrap_or(0),
        pattern_percent: rng.choice([0, 0, 20, 90]).unwrap_or(0),
        odd_percent: rng.choice([0, 15, 50]).unwrap_or(0),
        mistake_percent: rng.u8(2..20),
        own_size: 0,
        steps: Vec::new(),
        rng,
    };
    if writer.usual_topics.contains("mine") && writer.rng.bool() {
        writer.resize();
    }
    while writer.steps.len() < length {
        writer.episode();
    }
    Script { name: format!("random848 {seed}"), broker: Vec::new(), steps: writer.steps }
}

#[derive(Clone)]
enum Role {
    Kip848,
    /// With what its joins say.
    Classic(String),
}

struct Writer {
    rng: Rng,
    clients: Vec<&'static str>,
    /// Those that would be members, but for mistakes.
    joined: BTreeMap<&'static str, Role>,
    usual_topics: &'static str,
    classic_percent: u8,
    pattern_percent: u8,
    /// How often a subscription is not the usual one.
    odd_percent: u8,
    mistake_percent: u8,
    /// The partitions of the topic `mine`.
    own_size: i32,
    steps: Vec<Step>,
}

impl Writer {
    fn episode(&mut self) {
        let who = pick(&mut self.rng, &self.clients);
        let role = self.joined.get(who).cloned();
        match (self.rng.u8(..100), role) {
            (0..60, None) => self.start(who),
            (0..22, Some(_)) => self.take_turn(who),
            (22..42, Some(_)) => self.round(),
            (42..50, Some(role)) => self.change(who, &role),
            (50..60, Some(_)) => {
                self.stop(who);
                self.start(who);
            }
            (60..68, _) => self.stop(who),
            (68..72, _) => self.rejoin_without_leaving(who),
            (72..76, _) => self.stray_request(who),
            (76..80, _) if self.usual_topics.contains("mine") => self.resize(),
            (76..90, _) => self.commit(who),
            (90..94, _) => {
                let epoch = pick(&mut self.rng, &["epoch=own", "epoch=old", "epoch=next", ""]);
                let (version, id) = (self.rng.i16(8..=10), self.wrong_identity(false));
                self.ask(format!("{who} fetch v{version} partitions=red:0+1 {epoch} {id}"));
            }
            _ => {
                let looks =
                    ["inspect v0", "describe v4", "describe v5", "delete", "delete-offsets"];
                let mut look = pick(&mut self.rng, &looks).to_owned();
                if look == "delete-offsets" {
                    look += " partitions=red:0,blue:1";
                }
                self.ask(format!("{who} {look}"));
            }
        }
    }

    /// A new process, of either protocol.
    fn start(&mut self, who: &'static str) {
        if self.chance(self.classic_percent) {
            let protocols = pick(&mut self.rng, &PROTOCOLS);
            let terms = format!("protocols={protocols} topics={}", self.topics());
            let version = self.rng.i16(if is_static(who) { 5 } else { 2 }..=9);
            self.ask(format!("{who} join v{version} id= {terms}"));
            self.joined.insert(who, Role::Classic(terms.clone()));
            if version >= 4 && !is_static(who) && !self.errs() {
                self.ask(format!("{who} join v{version} {terms}"));
            }
            self.sync(who);
        } else {
            let id = pick(&mut self.rng, &["id=new", "id=new", "id=new v0", "id= v0"]);
            self.join(who, id);
        }
    }

    fn join(&mut self, who: &'static str, id: &str) {
        let subscription = match id.contains("v0") {
            true => format!("topics={}", self.topics()),
            false => self.subscription(),
        };
        let extras = ["", "", "", "", "rack=east", "assignor=range", "assignor=uniform"];
        let extra = pick(&mut self.rng, &extras);
        let slips =
            ["rebalance=-1", "owned=null", "owned=red:0", "assignor=sticky", "rack=", "id="];
        let slip = self.slip(&slips);
        self.ask(format!("{who} beat epoch=0 {id} {subscription} {extra} {slip}"));
        self.joined.insert(who, Role::Kip848);
    }

    /// As a fenced member does.
    fn rejoin_without_leaving(&mut self, who: &'static str) {
        let identity = self.wrong_identity(true);
        self.join(who, &identity);
    }

    fn round(&mut self) {
        for _ in 0..self.rng.u8(1..=2) {
            let mut members: Vec<_> = self.joined.keys().copied().collect();
            self.rng.shuffle(&mut members);
            members.into_iter().for_each(|who| self.take_turn(who));
        }
    }

    fn take_turn(&mut self, who: &'static str) {
        match self.joined.get(who).cloned() {
            Some(Role::Classic(terms)) => self.classic_turn(who, &terms),
            _ => self.beat(who, ""),
        }
    }

    fn beat(&mut self, who: &str, change: &str) {
        let epoch = self.slip(&["epoch=old", "epoch=old", "epoch=next", "epoch=1", "epoch=-3"]);
        let usual = ["", "", "", "", "", "owned=null", "owned=old", "owned="];
        let owned = pick(&mut self.rng, &usual);
        let slip =
            self.slip(&["owned=red:0+1+2,none:0", "regex=(", "assignor=", "rebalance=900000"]);
        let (version, identity) = (self.rng.i16(0..=3).min(1), self.wrong_identity(true));
        self.ask(format!("{who} beat v{version} {owned} {epoch} {identity} {slip} {change}"));
    }

    fn classic_turn(&mut self, who: &str, terms: &str) {
        let (generation, identity) = (self.wrong_generation(), self.wrong_identity(true));
        self.ask(format!("{who} heartbeat {generation} {identity}"));
        if self.chance(70) {
            let owned =
                pick(&mut self.rng, &["", "owned=told", "owned=told", "owned=old", "rack=r"]);
            let slips = ["type=connect", "protocols=other", "protocols=", "topics=unreadable"];
            let (slip, identity) = (self.slip(&slips), self.wrong_identity(true));
            self.ask(format!("{who} join {terms} {owned} {slip} {identity}"));
            self.sync(who);
        }
    }

    fn sync(&mut self, who: &str) {
        if self.errs() {
            return;
        }
        let classic = self.joined.iter().filter(|(_, role)| matches!(role, Role::Classic(_)));
        let members = classic.map(|(name, _)| *name).collect::<Vec<_>>().join(",");
        let slip = self.slip(&["data=x", "data=", "type=connect", "protocol=sticky", "deal=none"]);
        let (generation, topics) = (self.wrong_generation(), self.usual_topics);
        self.ask(format!("{who} sync assign={members} deal={topics} {generation} {slip}"));
    }

    fn change(&mut self, who: &'static str, role: &Role) {
        if let Role::Classic(_) = role {
            let terms = format!("topics={}", pick(&mut self.rng, &TOPICS));
            self.classic_turn(who, &terms);
            self.joined.insert(who, Role::Classic(terms));
            return;
        }
        let change = match self.rng.u8(..8) {
            0 | 1 => format!("topics={}", pick(&mut self.rng, &TOPICS)),
            2 => self.subscription(),
            3 => format!("rebalance=1700000 {}", self.subscription()),
            4 => format!("regex= topics={}", self.topics()),
            _ => pick(&mut self.rng, &["assignor=range", "assignor=uniform", "rack=west"]).into(),
        };
        self.beat(who, &change);
    }

    fn stop(&mut self, who: &'static str) {
        let identity = self.wrong_identity(true);
        let request = match (self.joined.remove(who), is_static(who) && self.chance(70)) {
            (Some(Role::Classic(_)), true) => return,
            (Some(Role::Classic(_)), false) => "leave",
            (_, true) => "beat epoch=-2",
            (_, false) => "beat epoch=-1",
        };
        self.ask(format!("{who} {request} {identity}"));
    }

    /// One that does not fit the client's protocol or state.
    fn stray_request(&mut self, who: &str) {
        let batch = format!("leave with={}", pick(&mut self.rng, &self.clients));
        let strays = ["heartbeat", "sync deal=red", "join", "leave", "leave id=", &batch, "beat"];
        let request = pick(&mut self.rng, &[&strays[..], &["beat epoch=-2"]].concat());
        self.ask(format!("{who} {request}"));
    }

    fn commit(&mut self, who: &str) {
        let lists = ["told", "told", "old", "red:0+1+2", "green:1,none:0", "red:2,blue:0"];
        let partitions = pick(&mut self.rng, &lists);
        let usual = ["", "", "", "gen=old", "gen=old", "id= gen=-1 instance=null"];
        let (generation, slip) = (pick(&mut self.rng, &usual), self.wrong_generation());
        let (version, identity) = (self.rng.i16(8..=11).min(10), self.wrong_identity(true));
        let options = format!("partitions={partitions} {generation} {slip} {identity}");
        self.ask(format!("{who} commit v{version} {options}"));
    }

    fn resize(&mut self) {
        let grown = (self.own_size + self.rng.i32(1..=4)).min(MOST_PARTITIONS);
        self.own_size = if self.own_size > 0 && self.chance(30) { 0 } else { grown };
        self.steps.push(Step::Topic("mine".into(), self.own_size));
    }

    fn subscription(&mut self) -> String {
        if !self.chance(self.pattern_percent) {
            return format!("topics={}", self.topics());
        }
        let patterns = if self.chance(self.odd_percent) { &PATTERNS[..] } else { &PATTERNS[2..3] };
        let names = pick(&mut self.rng, &["", "", "topics=", "topics=red"]);
        format!("pattern={} {names}", pick(&mut self.rng, patterns))
    }

    fn topics(&mut self) -> &'static str {
        if self.chance(self.odd_percent) { pick(&mut self.rng, &TOPICS) } else { self.usual_topics }
    }

    fn wrong_generation(&mut self) -> String {
        self.slip(&["gen=old", "gen=next", "gen=0", "gen=-1"])
    }

    fn wrong_identity(&mut self, has_instance: bool) -> String {
        let other = format!("id={}", pick(&mut self.rng, &self.clients));
        let slips =
            ["id=", "id=old", "id=nobody", &other, "instance=S", "instance=U", "instance=null"];
        self.slip(&slips[..if has_instance { 7 } else { 4 }])
    }

    fn slip(&mut self, options: &[&str]) -> String {
        if self.errs() { pick(&mut self.rng, options).to_owned() } else { String::new() }
    }

    fn errs(&mut self) -> bool {
        self.chance(self.mistake_percent)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn ask(&mut self, text: String) {
        self.steps.push(Step::parse(&text).expect("the generator writes valid steps"));
    }
}

fn is_static(who: &str) -> bool {
    who.starts_with(char::is_uppercase)
}
