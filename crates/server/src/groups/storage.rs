//! Keeps the coordinators and the store in step.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use groupscope_coordinator::{Input, Record, StoreError, Write, WriteId};
use groupscope_observe::Sight;
use groupscope_store::Refusal;

use super::Groups;
use crate::server::warn_of_storage;

const RELOAD_PAUSE: Duration = Duration::from_secs(1);

pub(super) enum Completion {
    Written { broker: i32, id: WriteId, outcome: Result<(), Refusal> },
    Read { partition: i32, election: u64, outcome: Result<Vec<Record>, Refusal> },
    ReadAgain { partition: i32, election: u64 },
}

impl Groups {
    /// Gives every offsets partition to its leader, with what an earlier run stored.
    pub(crate) fn begin(&mut self, records: Vec<Record>) {
        self.follow_topics();
        let mut by_partition = HashMap::<_, Vec<_>>::new();
        for record in records {
            let partition = self.cluster.offsets_partition(record.group_id());
            by_partition.entry(partition).or_default().push(record);
        }
        for partition in 0..self.cluster.offsets_partition_count() {
            let leader = self.cluster.offsets_leader(partition);
            let records = by_partition.remove(&partition).unwrap_or_default();
            self.wake(leader, Input::Elected { partition });
            self.wake(leader, Input::Loaded { partition, records });
        }
    }

    /// Makes the cluster's topics those of the store.
    pub(crate) fn follow_topics(&mut self) {
        let stored: BTreeMap<_, _> =
            self.store.topics().into_iter().map(|topic| (topic.name.clone(), topic)).collect();
        let is_gone = |name: &&str| {
            stored.get(*name).map(|it| it.id) != self.cluster.topic(name).map(|it| it.id)
        };
        let gone: Vec<_> = self.cluster.topic_names().filter(is_gone).map(str::to_owned).collect();
        for name in gone {
            self.cluster.remove_topic(&name);
            self.see(Sight::Topic { name: &name, partitions: 0 });
            for broker in self.broker_ids() {
                self.wake(broker, Input::TopicDeleted { topic: name.clone() });
            }
        }
        for (name, topic) in &stored {
            if self.cluster.topic(name).map(|it| it.partitions) != Some(topic.partitions) {
                self.cluster.set_topic(name, topic.id, topic.partitions);
                self.see(Sight::Topic { name, partitions: topic.partitions });
            }
        }
    }

    pub(super) fn write(&self, broker: i32, Write { id, records, .. }: Write) {
        let completions = self.completions.clone();
        self.store.write_group_records(records, move |outcome| {
            let _ = completions.send(Completion::Written { broker, id, outcome });
        });
    }

    /// Starts to load a partition for its new leader. The store reads after its queued writes, so
    /// the load has all that the old leader wrote.
    pub(super) fn reload(&mut self, partition: i32) {
        let election = self.elections.entry(partition).or_default();
        *election += 1;
        let (election, completions) = (*election, self.completions.clone());
        self.store.load_group_records(move |outcome| {
            let _ = completions.send(Completion::Read { partition, election, outcome });
        });
    }

    pub(super) fn complete(&mut self, completion: Completion) {
        match completion {
            Completion::Written { broker, id, outcome: Ok(()) } => {
                self.wake(broker, Input::Stored(id));
            }
            Completion::Written { broker, id, outcome: Err(refusal) } => {
                warn_of_storage(&self.events, &refusal);
                self.wake(broker, Input::StoreFailed(id, StoreError::NotLeader));
            }
            Completion::Read { partition, election, .. }
            | Completion::ReadAgain { partition, election }
                if self.elections.get(&partition) != Some(&election) => {}
            Completion::Read { partition, outcome: Ok(mut records), .. } => {
                records.retain(|it| self.cluster.offsets_partition(it.group_id()) == partition);
                let leader = self.cluster.offsets_leader(partition);
                self.wake(leader, Input::Loaded { partition, records });
            }
            Completion::Read { partition, election, outcome: Err(refusal) } => {
                warn_of_storage(&self.events, &refusal);
                let completions = self.completions.clone();
                tokio::spawn(async move {
                    tokio::time::sleep(RELOAD_PAUSE).await;
                    let _ = completions.send(Completion::ReadAgain { partition, election });
                });
            }
            Completion::ReadAgain { partition, .. } => self.reload(partition),
        }
    }
}
