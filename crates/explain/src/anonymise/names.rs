//! Stand-ins for names. A first pass over an incident collects the names, and a second swaps them.

use groupscope_events::Partitions;
use groupscope_logs::{is_bare_member_id, member_id_stem};
use groupscope_sorted::SortedMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Group,
    Topic,
    /// Client ids and instance ids, since a member id starts with either and they sort together.
    Client,
    /// A member id that does not end in a UUID.
    Member,
    Host,
    Rack,
    Pattern,
    Assignor,
    Protocol,
}

const PREFIXES: [&str; 9] =
    ["group", "topic", "client", "member", "host", "rack", "pattern", "assignor", "protocol"];
const BARE_ID_BYTES: usize = 22;

/// What ships with Kafka and its clients names nobody.
const ASSIGNORS: &str = "range roundrobin sticky cooperative-sticky uniform RoundRobinAssigner stream \
     rack-affinity default compatible sessioned v0";
const PROTOCOLS: &str = "consumer connect sr share streams";
const SOFTWARE: &str = "java apache-kafka-java librdkafka confluent-kafka-python confluent-kafka-go \
    confluent-kafka-dotnet confluent-kafka-javascript kafkajs KafkaJS sarama franz-go kgo kafka-go \
    kafka-python aiokafka rust-rdkafka node-rdkafka kcat Java";
/// Software whose own name for itself is unusual still behaves as the library inside it.
const LIBRARIES: [&str; 5] = ["rdkafka", "kafkajs", "sarama", "kgo", "franz"];
/// The words in a free-text reason from which a cause is read.
const PHRASES: [&str; 14] = [
    "poll timeout",
    "by an admin",
    "being closed",
    "unsubscribed",
    "revoke partitions",
    "after revoking",
    "metadata has changed",
    "new partitions",
    "detected that partitions",
    "does not match the current subscription",
    "subscription has changed",
    "not offer the consumer protocol",
    "already rebalancing",
    "given member-id",
];

#[derive(Default)]
pub(super) struct Names {
    /// By kind. While collecting, each name's value is what it sorts by.
    tables: [SortedMap<String, String>; PREFIXES.len()],
    topic_ids: SortedMap<[u8; 16], u32>,
    is_swapping: bool,
}

impl Names {
    /// Numbers the names in their order, which assignors go by.
    pub(super) fn settle(&mut self) {
        for (table, prefix) in self.tables.iter_mut().zip(PREFIXES) {
            let width = table.len().to_string().len();
            let mut entries: Vec<(&String, &mut String)> = table.iter_mut().collect();
            groupscope_sorted::sort_by(&mut entries, |a, b| a.1.cmp(&b.1));
            for (number, (name, value)) in (1..).zip(entries) {
                *value = format!("{prefix}-{number:0width$}");
                match prefix {
                    "member" if is_bare_member_id(name) => {
                        *value = format!("{:x<BARE_ID_BYTES$}", format!("{value}-"));
                    }
                    "assignor" if name.contains("cooperative") => {
                        value.insert_str(0, "cooperative-")
                    }
                    _ => {}
                }
            }
        }
        self.is_swapping = true;
    }

    pub(super) fn swap(&mut self, kind: Kind, name: &mut String) {
        let is_common = match kind {
            Kind::Assignor => is_among(ASSIGNORS, name),
            Kind::Protocol => is_among(PROTOCOLS, name),
            _ => false,
        };
        if name.is_empty() || is_common {
            return;
        }
        if kind == Kind::Host && name.starts_with('/') {
            let mut bare = name.split_off(1);
            self.swap(kind, &mut bare);
            return name.push_str(&bare);
        }
        let table = &mut self.tables[kind as usize];
        match table.get(name) {
            Some(stand_in) if self.is_swapping => name.clone_from(stand_in),
            None if self.is_swapping => PREFIXES[kind as usize].clone_into(name),
            Some(_) => {}
            None => drop(table.insert(name.clone(), name.clone())),
        }
    }

    pub(super) fn each<'a>(&mut self, kind: Kind, names: impl IntoIterator<Item = &'a mut String>) {
        names.into_iter().for_each(|name| self.swap(kind, name));
    }

    /// The UUID at an id's end is random, and stays.
    pub(super) fn member_id(&mut self, id: &mut String) {
        let Some(mut stem) = member_id_stem(id).map(str::to_owned) else {
            return self.swap(Kind::Member, id);
        };
        let uuid = id[stem.len()..].to_owned();
        // `app` comes after `app-2` if its UUID starts with an `f`.
        if !self.is_swapping && !stem.is_empty() {
            let key = self.tables[Kind::Client as usize].entry(stem.clone()).or_default();
            if key.len() <= stem.len() {
                key.clone_from(id);
            }
        }
        self.swap(Kind::Client, &mut stem);
        *id = stem + &uuid;
    }

    pub(super) fn member_ids<'a>(&mut self, ids: impl IntoIterator<Item = &'a mut String>) {
        ids.into_iter().for_each(|id| self.member_id(id));
    }

    /// Static members sort by their instance ids alone.
    pub(super) fn instance_id<'a>(&mut self, id: impl IntoIterator<Item = &'a mut String>) {
        for id in id {
            if !self.is_swapping && !id.is_empty() {
                let key = format!("{id} ");
                self.tables[Kind::Client as usize].insert(id.clone(), key);
            }
            self.swap(Kind::Client, id);
        }
    }

    pub(super) fn topic_keys<V>(&mut self, map: &mut SortedMap<String, V>) {
        let renamed = std::mem::take(map).into_iter().map(|(mut topic, value)| {
            self.swap(Kind::Topic, &mut topic);
            (topic, value)
        });
        *map = renamed.collect();
    }

    pub(super) fn shares(&mut self, shares: &mut [(String, Partitions)]) {
        for (id, partitions) in shares {
            self.member_id(id);
            self.topic_keys(partitions);
        }
    }

    /// An id may have been made from the topic's name. Zeros mean that there is none.
    pub(super) fn topic_id(&mut self, id: [u8; 16]) -> [u8; 16] {
        if id == [0; 16] {
            return id;
        }
        let next = self.topic_ids.len() as u32 + 1;
        let number = *self.topic_ids.entry(id).or_insert(next);
        let mut stand_in = [0x11; 16];
        stand_in[12..].copy_from_slice(&number.to_be_bytes());
        stand_in
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// Only the fixed words that say what happened.
pub(super) fn gist(reason: &str) -> String {
    let phrases: Vec<&str> = PHRASES.into_iter().filter(|it| reason.contains(it)).collect();
    match reason {
        "" | "not provided" => reason.to_owned(),
        // That there was a reason matters: only a leave without one may be a missed poll.
        _ if phrases.is_empty() => "withheld".to_owned(),
        _ => phrases.join("; "),
    }
}

/// A library's name and version, which an application may have set to its own.
pub(super) fn software(text: &str) -> String {
    let words = text.split_whitespace().map(|word| {
        let is_version = word.trim_start_matches('v').split(['.', '-']).all(|part| {
            !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit())
                || matches!(part, "rdkafka" | "SNAPSHOT" | "ccs" | "ce")
        });
        match is_version || is_among(SOFTWARE, word) {
            true => word,
            false => LIBRARIES.into_iter().find(|it| word.contains(it)).unwrap_or("unnamed"),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}
