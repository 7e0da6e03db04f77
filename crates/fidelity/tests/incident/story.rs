//! What is done to a group. Each step waits until the consumers have shared out the topic again.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use groupscope_testkit::{Client, records};

use crate::host::{Host, Library};
use crate::wait_until;

/// As the broker's `num.partitions`. One to four members get equal shares of it.
pub(crate) const PARTITIONS: usize = 12;
/// For the timer that a consumer is meant to miss. Its others are too long to fire by accident.
const SHORT_MS: u32 = 6000;
const LONG_MS: u32 = 120_000;

pub(crate) const NAMES: [&str; 4] = ["a", "b", "c", "d"];

pub(crate) const STORY: [(Deed, &str); 7] = [
    (Deed::Join, "a"),
    (Deed::Join, "b"),
    (Deed::Join, "c"),
    (Deed::Join, "d"),
    (Deed::Close, "b"),
    (Deed::Kill, "c"),
    (Deed::Stall, "d"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Deed {
    Join,
    Close,
    Kill,
    /// It stops polling.
    Stall,
}

#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub library: Library,
    pub is_kip848: bool,
}

/// A group's consumers. The one that is to be killed has a process to itself.
pub(crate) struct Cast {
    group: Group,
    survivors: Host,
    victim: Host,
    /// For the broker, which has no address yet when the hosts warm up.
    _stand_in: TcpListener,
}

impl Group {
    pub(crate) fn title(&self) -> String {
        let protocol = if self.is_kip848 { "kip848" } else { "classic" };
        format!("{:?} {protocol}", self.library).to_lowercase()
    }

    /// Also its topic's name.
    pub(crate) fn id(self) -> String {
        self.title().replace(' ', "-")
    }

    /// Those of the [`Cast`]'s two processes.
    pub(crate) fn logs(self, dir: &Path) -> [PathBuf; 2] {
        ["survivors", "victim"].map(|process| dir.join(format!("{}-{process}.log", self.id())))
    }

    fn settings(self, broker: &str, name: &str) -> String {
        let timer = |deed| if STORY.contains(&(deed, name)) { SHORT_MS } else { LONG_MS };
        let mut settings = format!(
            "bootstrap.servers={broker} group.id={} client.id={name} auto.offset.reset=earliest \
             max.poll.interval.ms={}",
            self.id(),
            timer(Deed::Stall)
        );
        if self.is_kip848 {
            settings += " group.protocol=consumer";
        } else {
            // librdkafka refuses a session that is longer than the poll interval.
            let session_ms = timer(Deed::Kill).min(timer(Deed::Stall));
            settings += &format!(" session.timeout.ms={session_ms} heartbeat.interval.ms=300");
        }
        if self.library == Library::Librdkafka {
            // At its default level, it says nothing of a clean stop.
            let is_verbose = STORY.contains(&(Deed::Close, name));
            settings += if is_verbose { " log_level=7 debug=cgrp" } else { " log_level=6" };
        }
        settings
    }
}

impl Cast {
    pub(crate) fn launch(group: Group, dir: &Path) -> Self {
        let [survivors, victim] = group.logs(dir).map(|log| Host::launch(group.library, &log));
        let stand_in = TcpListener::bind("127.0.0.1:0").unwrap();
        for host in [&survivors, &victim].into_iter().filter(|_| group.library == Library::Java) {
            host.warm_up(stand_in.local_addr().unwrap());
        }
        Self { group, survivors, victim, _stand_in: stand_in }
    }

    pub(crate) fn play(&self, broker: &str) {
        let (topic, mut producer) = (self.group.id(), Client::connect(broker, "producer").unwrap());
        let mut members = Vec::new();
        for (deed, name) in STORY {
            let host = self.host_of(name);
            members.retain(|member| *member != name);
            match deed {
                Deed::Join => {
                    let settings = self.group.settings(broker, name);
                    host.tell(&format!("start {name} {topic} {settings}"));
                    members.push(name);
                }
                Deed::Close => host.tell(&format!("close {name}")),
                Deed::Kill => host.kill(),
                Deed::Stall => host.tell(&format!("stall {name} 3600000")),
            }
            let mut partitions = (0..PARTITIONS as i32).cycle();
            wait_until(&format!("{topic} settles after {deed:?} {name}"), || {
                // A consumer stalls on its next record.
                if deed == Deed::Stall {
                    let batch = records::batch(&["work"]);
                    producer.produce(&topic, partitions.next().unwrap(), batch).unwrap();
                }
                self.is_shared_among(&members)
            });
        }
    }

    fn host_of(&self, name: &str) -> &Host {
        if STORY.contains(&(Deed::Kill, name)) { &self.victim } else { &self.survivors }
    }

    fn is_shared_among(&self, members: &[&str]) -> bool {
        let shares: Vec<_> = members.iter().map(|name| self.host_of(name).share_of(name)).collect();
        shares.iter().all(|share| share.len() == PARTITIONS / members.len())
            && shares.iter().flatten().collect::<BTreeSet<_>>().len() == PARTITIONS
    }
}
