//! What a member learns from any broker: topic metadata, and where its coordinator is.

use std::sync::Arc;

use groupscope_events::{MemberEvent, Millis};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::messages::{
    FindCoordinatorRequest, FindCoordinatorResponse, MetadataRequest, MetadataRequestTopic,
    MetadataResponse, MetadataTopic,
};
use groupscope_wire::{ApiKey, Request, Uuid};

use crate::backoff::{Backoff, Purpose};
use crate::config::Time;
use crate::io::Turn;
use crate::network::Peer;
use crate::{Member, MemberConfig};

pub(crate) type PartitionCounts = SortedMap<String, i32>;

#[derive(Debug, Clone)]
pub(crate) struct Discovery {
    pub(crate) topics: SortedMap<String, Topic>,
    metadata_wanted: bool,
    /// The last reply left a topic of its KIP-848 assignment without a name.
    pub(crate) lacked_names: bool,
    next_refresh_ms: Millis,
    metadata_retry: Backoff,
    pub(crate) lookup_retry: Backoff,
}

#[derive(Debug, Clone)]
pub(crate) struct Topic {
    pub(crate) id: Uuid,
    /// Each partition's number and epoch, in order. Checkpoints of a run share them.
    leader_epochs: Arc<[(i32, i32)]>,
}

impl Topic {
    fn new(listed: &MetadataTopic) -> Self {
        let epochs = listed.partitions.iter().map(|it| (it.partition_index, it.leader_epoch));
        let leader_epochs =
            match listed.partitions.is_sorted_by(|a, b| a.partition_index < b.partition_index) {
                true => epochs.collect(),
                false => epochs.collect::<SortedMap<_, _>>().into_iter().collect(),
            };
        Self { id: listed.topic_id, leader_epochs }
    }

    pub(crate) fn leader_epoch(&self, partition: i32) -> Option<i32> {
        let epochs = &self.leader_epochs;
        // Numbers nearly always count up from zero.
        let direct = epochs.get(partition as usize).filter(|it| it.0 == partition);
        let search = || Some(&epochs[epochs.binary_search_by_key(&partition, |it| it.0).ok()?]);
        direct.or_else(search).map(|it| it.1)
    }
}

impl Discovery {
    pub(crate) fn new(config: &MemberConfig, now_ms: Millis, seed: u64) -> Self {
        Self {
            topics: SortedMap::new(),
            metadata_wanted: true,
            lacked_names: false,
            next_refresh_ms: now_ms.saturating_add(config.ms(Time::MetadataRefresh)),
            metadata_retry: config.retry_backoff(seed, Purpose::Metadata),
            lookup_retry: config.retry_backoff(seed, Purpose::Lookup),
        }
    }

    pub(crate) fn want_metadata(&mut self) {
        self.metadata_wanted = true;
    }

    pub(crate) fn topic_named_by(&self, id: Uuid) -> Option<&String> {
        self.topics.iter().find(|(_, topic)| topic.id == id).map(|(name, _)| name)
    }

    /// Zero for a topic that does not exist.
    pub(crate) fn partition_count(&self, topic: &str) -> i32 {
        self.topics.get(topic).map_or(0, |topic| topic.leader_epochs.len() as i32)
    }

    pub(crate) fn partition_counts<'a>(
        &self,
        topics: impl IntoIterator<Item = &'a String>,
    ) -> PartitionCounts {
        topics.into_iter().map(|topic| (topic.clone(), self.partition_count(topic))).collect()
    }
}

impl Member {
    pub(crate) fn refresh_metadata(&mut self, turn: &mut Turn) {
        let discovery = &mut self.discovery;
        if turn.fires(discovery.next_refresh_ms) {
            let period_ms = self.config.ms(Time::MetadataRefresh);
            discovery.next_refresh_ms = turn.next_tick(discovery.next_refresh_ms, period_ms);
            discovery.metadata_wanted = true;
        }
        if discovery.metadata_wanted
            && !self.network.awaits(Peer::AnyBroker, ApiKey::METADATA)
            && turn.reached(discovery.metadata_retry.until_ms)
            && self.reach(turn, Peer::AnyBroker)
        {
            self.discovery.metadata_wanted = false;
            let topics = self.config.topics.iter().chain(&self.group.led_topics);
            let mut request = self.metadata_request(topics.cloned().collect());
            let by_id = self.topics_by_id();
            // A broker ignores names that stand beside ids.
            if let Request::Metadata(request) = &mut request
                && !by_id.is_empty()
            {
                request.topics = Some(by_id);
            }
            self.send(turn, Peer::AnyBroker, request);
        }
    }

    pub(crate) fn has_fresh_metadata(&self) -> bool {
        !self.discovery.metadata_wanted && !self.network.awaits(Peer::AnyBroker, ApiKey::METADATA)
    }

    pub(crate) fn metadata_request(&self, topics: SortedSet<String>) -> Request {
        let topics = self
            .preset()
            .list(topics.iter())
            .into_iter()
            .map(|name| MetadataRequestTopic { name: Some(name.to_owned()), ..Default::default() });
        let request = MetadataRequest {
            topics: Some(topics.collect()),
            allow_auto_topic_creation: self.preset().encoding.allows_topic_creation,
            ..Default::default()
        };
        request.into()
    }

    pub(crate) fn on_metadata(&mut self, turn: &mut Turn, reply: MetadataResponse) {
        let discovery = &mut self.discovery;
        if reply.error_code.is_error() || reply.brokers.is_empty() {
            discovery.metadata_wanted = true;
            return discovery.metadata_retry.fail(turn.now_ms);
        }
        if !self.config.preset().habits.fixed_timers {
            discovery.next_refresh_ms = turn.after(self.config.ms(Time::MetadataRefresh));
        }
        self.network.brokers = reply.brokers.iter().map(|broker| broker.node_id).collect();
        self.network.cluster_id = reply.cluster_id;
        for topic in reply.topics {
            let known = Topic::new(&topic);
            if let Some(name) = topic.name.filter(|name| !name.is_empty()) {
                discovery.topics.insert(name, known);
            }
        }
        self.discovery.lacked_names = self.has_unnamed_topics();
        if self.discovery.lacked_names {
            self.discovery.metadata_wanted = true;
            self.discovery.metadata_retry.fail(turn.now_ms);
        } else {
            self.discovery.metadata_retry.succeed();
        }
    }

    pub(crate) fn find_coordinator(&mut self, turn: &mut Turn) {
        if self.network.coordinator.is_some() {
            self.reach(turn, Peer::Coordinator);
        } else if !self.network.awaits(Peer::AnyBroker, ApiKey::FIND_COORDINATOR)
            && turn.reached(self.discovery.lookup_retry.until_ms)
            && self.reach(turn, Peer::AnyBroker)
        {
            self.discovery.lookup_retry.until_ms =
                turn.after(self.preset().waits.lookup_spacing_ms);
            let key = self.config.group_id.clone();
            let coordinator_keys = vec![key.clone()];
            let request = FindCoordinatorRequest { key, coordinator_keys, ..Default::default() };
            self.send(turn, Peer::AnyBroker, request.into());
        }
    }

    pub(crate) fn on_coordinator(&mut self, turn: &mut Turn, reply: &FindCoordinatorResponse) {
        let broker = reply.coordinators.first().map_or(reply.node_id, |found| found.node_id);
        self.discovery.lookup_retry.succeed();
        self.network.coordinator = Some(broker);
        turn.report(MemberEvent::CoordinatorFound { broker });
        if !self.preset().habits.session_expiry_loses_partitions {
            self.renew_session(turn);
        }
    }
}
