//! The topics that one script sees: those that all scripts share, and those that it makes itself.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use groupscope_testkit::Client;
use groupscope_wire::broker::*;
use groupscope_wire::{ErrorCode, Uuid};

use crate::kafka::poll;

pub(crate) const SHARED: [&str; 3] = ["red", "green", "blue"];
const SHARED_PARTITIONS: i32 = 3;
/// Other tests share the broker.
const SHARED_PREFIX: &str = "scripts";
const UNKNOWN_TOPIC_ID: Uuid = Uuid(*b"no such topic id");

#[derive(Clone)]
pub(crate) struct Topic {
    pub(crate) name: String,
    pub(crate) id: Uuid,
    pub(crate) partitions: i32,
}

/// Some partitions of one topic: its full name, its id and their numbers.
pub(crate) type Share = (String, Uuid, Vec<i32>);

#[derive(Clone)]
pub(crate) struct Topics {
    own_prefix: String,
    /// By the names that scripts use.
    existing: BTreeMap<String, Topic>,
}

impl Topics {
    pub(crate) fn create_shared(admin: &mut Client) -> Result<Self> {
        let mut topics = Self { own_prefix: String::new(), existing: BTreeMap::new() };
        for name in SHARED {
            topics.resize(admin, name, SHARED_PARTITIONS)?;
        }
        Ok(topics)
    }

    pub(crate) fn for_new_script(&self) -> Self {
        Self { own_prefix: format!("own{:016x}", fastrand::u64(..)), ..self.clone() }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Topic> {
        self.existing.values()
    }

    pub(crate) fn own_names(&self) -> Vec<String> {
        self.existing.keys().filter(|name| !SHARED.contains(&name.as_str())).cloned().collect()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Topic> {
        self.existing.get(name)
    }

    pub(crate) fn full_name(&self, name: &str) -> String {
        format!("{}-{name}", if SHARED.contains(&name) { SHARED_PREFIX } else { &self.own_prefix })
    }

    /// Turns a pattern for the script's names into one that no other script's topics match.
    pub(crate) fn full_pattern(&self, pattern: &str) -> String {
        format!("({SHARED_PREFIX}|{})-({pattern})", self.own_prefix)
    }

    /// Reads `red:0+1` or `blue:2*130`.
    pub(crate) fn share(&self, entry: &str) -> Result<Share> {
        let (name, indexes) = entry.split_once(':').context("write TOPIC:PARTITION")?;
        let indexes = indexes.split('+').map(repeated).collect::<Result<Vec<_>>>()?.concat();
        Ok((self.full_name(name), self.get(name).map_or(UNKNOWN_TOPIC_ID, |it| it.id), indexes))
    }

    /// Creates or grows a topic, or deletes it for a size of 0. Returns once Kafka's metadata has it.
    pub(crate) fn resize(&mut self, admin: &mut Client, name: &str, size: i32) -> Result<()> {
        let full_name = self.full_name(name);
        match self.existing.remove(name) {
            Some(_) if size == 0 => return delete(admin, &full_name),
            None if size == 0 => return Ok(()),
            Some(topic) => {
                ensure!(size >= topic.partitions, "a topic cannot shrink");
                grow(admin, &full_name, size)?;
            }
            None => create(admin, &full_name, size)?,
        }
        let id = poll(&full_name, || {
            let topic = admin.describe_topic(&full_name, false);
            Ok((topic.partitions.len() == usize::try_from(size)?).then_some(topic.topic_id))
        })?;
        // Which of two ids in one bucket `uniform` gives up first depends on a history that we do
        // not keep (docs/assignors.md), so Kafka has to draw again.
        if self.all().any(|other| bucket(other.id) == bucket(id)) {
            delete(admin, &full_name)?;
            return self.resize(admin, name, size);
        }
        self.existing.insert(name.to_owned(), Topic { name: full_name, id, partitions: size });
        Ok(())
    }
}

/// The id's place in a Java `HashMap` of the default size.
fn bucket(id: Uuid) -> u8 {
    id.0.iter().skip(1).step_by(2).fold(0, |bucket, byte| bucket ^ byte) & 15
}

fn create(admin: &mut Client, name: &str, num_partitions: i32) -> Result<()> {
    let topic = CreatableTopic {
        name: name.to_owned(),
        num_partitions,
        replication_factor: 1,
        ..Default::default()
    };
    let request = CreateTopicsRequest { topics: vec![topic], ..Default::default() };
    Ok(admin.ask_broker(7, request.into()).map(drop)?)
}

fn grow(admin: &mut Client, name: &str, count: i32) -> Result<()> {
    let topic = CreatePartitionsTopic { name: name.to_owned(), count, ..Default::default() };
    let topics = vec![CreatePartitionsTopic { assignments: None, ..topic }];
    let request = CreatePartitionsRequest { topics, timeout_ms: 60_000, ..Default::default() };
    Ok(admin.ask_broker(3, request.into()).map(drop)?)
}

fn delete(admin: &mut Client, name: &str) -> Result<()> {
    let topic_names = vec![name.to_owned()];
    let request = DeleteTopicsRequest { topic_names, timeout_ms: 60_000, ..Default::default() };
    admin.ask_broker(5, request.into())?;
    poll(name, || {
        let code = admin.describe_topic(name, false).error_code;
        Ok((code == ErrorCode::UNKNOWN_TOPIC_OR_PARTITION).then_some(()))
    })
}

/// Reads `INDEX` or `INDEX*COUNT`.
fn repeated(text: &str) -> Result<Vec<i32>> {
    let (index, count) = text.split_once('*').unwrap_or((text, "1"));
    let parsed = index.parse().and_then(|index| Ok(vec![index; count.parse()?]));
    parsed.with_context(|| format!("`{text}` is no partition"))
}
