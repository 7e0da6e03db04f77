//! What any frame, earlier or later, shows of the brokers and the topics.

use groupscope_events::Partitions;
use groupscope_import::{PastedFrame, Reading};
use groupscope_observe::partitions::tidy;
use groupscope_sorted::SortedMap;
use groupscope_trace::file::MAX_PARTITIONS;
use groupscope_wire::consumer::TopicPartitions;
use groupscope_wire::messages::{MetadataResponse, TopicIdPartitions};
use groupscope_wire::{ApiKey, ErrorCode, Response, Uuid};

use super::decode;

/// What a trace has for a broker whose id no frame gives.
pub(super) const UNKNOWN_BROKER: i32 = -1;

#[derive(Debug, Default)]
pub(super) struct Cluster {
    names: SortedMap<[u8; 16], String>,
    topics: SortedMap<String, Topic>,
    /// Each advertised host and port, with its broker's id.
    brokers: SortedMap<(String, i32), i32>,
    /// Each address that requests went to, with a number of its own and its broker's id.
    endpoints: SortedMap<String, (usize, i32)>,
    pub has_nameless_topics: bool,
}

#[derive(Debug, Default)]
struct Topic {
    /// Each tick at which it was first seen with more partitions than before, with their number.
    sizes: Vec<(usize, i32)>,
    /// Whether a frame gave its size, as against some of its partitions.
    is_counted: bool,
    /// The same for the highest partition that anyone was given.
    given: Vec<(usize, i32)>,
}

impl Cluster {
    pub(super) fn read(&mut self, tick: usize, frame: &PastedFrame) {
        let Reading::Response { api, .. } = frame.reading else { return };
        let telling = [ApiKey::METADATA, ApiKey::FIND_COORDINATOR, ApiKey::CONSUMER_GROUP_DESCRIBE];
        match telling.contains(&api).then(|| decode::reply(frame)).flatten().map(|it| it.body) {
            Some(Response::Metadata(reply)) => self.read_metadata(tick, reply),
            Some(Response::FindCoordinator(reply)) => {
                let listed =
                    reply.coordinators.into_iter().map(|it| (it.host, it.port, it.node_id));
                for (host, port, id) in listed.chain([(reply.host, reply.port, reply.node_id)]) {
                    self.meet_broker(host, port, id);
                }
            }
            Some(Response::ConsumerGroupDescribe(reply)) => {
                for member in reply.groups.into_iter().flat_map(|it| it.members) {
                    let held = member.assignment.topic_partitions.into_iter();
                    for topic in held.chain(member.target_assignment.topic_partitions) {
                        self.names.insert(topic.topic_id.0, topic.topic_name);
                    }
                }
            }
            _ => {}
        }
    }

    fn read_metadata(&mut self, tick: usize, reply: MetadataResponse) {
        for broker in reply.brokers {
            self.meet_broker(broker.host, broker.port, broker.node_id);
        }
        for listed in reply.topics {
            let Some(name) = listed.name.filter(|it| !it.is_empty()) else { continue };
            if listed.topic_id != Uuid::default() {
                self.names.insert(listed.topic_id.0, name.clone());
            }
            if matches!(listed.error_code, ErrorCode::NONE | ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
            {
                let topic = self.topics.entry(name).or_default();
                topic.is_counted = true;
                raise(&mut topic.sizes, tick, listed.partitions.len().min(MAX_PARTITIONS) as i32);
            }
        }
    }

    fn meet_broker(&mut self, host: String, port: i32, id: i32) {
        if port > 0 && id >= 0 {
            self.brokers.insert((host, port), id);
        }
    }

    /// A number for the address that a request went to, and the id of the broker there.
    pub(super) fn endpoint(&mut self, request: &PastedFrame) -> (usize, i32) {
        let address = request.endpoints.as_ref().map_or("", |(_, receiver)| receiver);
        if let Some(known) = self.endpoints.get(address) {
            return *known;
        }
        let found = (self.endpoints.len(), self.broker_at(address).unwrap_or(UNKNOWN_BROKER));
        self.endpoints.insert(address.to_owned(), found);
        found
    }

    /// Brokers advertise names and packets have addresses, so a port of its own also tells one.
    fn broker_at(&self, address: &str) -> Option<i32> {
        let (host, port) = split_address(address);
        let port = port.parse::<i32>().ok()?;
        let mut on_port = self.brokers.iter().filter(|it| it.0.1 == port).map(|it| *it.1);
        let sole = on_port.next().filter(|first| on_port.all(|other| other == *first));
        self.brokers.get(&(host.to_owned(), port)).copied().or(sole)
    }

    pub(super) fn name_of(&mut self, id: Uuid) -> String {
        let name = self.names.get(&id.0).cloned();
        self.has_nameless_topics |= name.is_none();
        name.unwrap_or_else(|| id.to_string())
    }

    pub(super) fn named(&mut self, listed: Vec<TopicIdPartitions>) -> Partitions {
        let name = |it: TopicIdPartitions| share(self.name_of(it.topic_id), it.partitions);
        tidy(listed.into_iter().map(name).collect())
    }

    /// An assignment shows that its partitions exist.
    pub(super) fn see_given(&mut self, tick: usize, given: &Partitions) {
        for (name, numbers) in given {
            let count = numbers.last().map_or(0, |last| last.saturating_add(1));
            let topic = self.topics.entry(name.clone()).or_default();
            raise(&mut topic.given, tick, count.min(MAX_PARTITIONS as i32));
        }
    }

    /// Call it once every frame has been read. A size holds from the start until it is seen to grow.
    pub(super) fn settle(&mut self) {
        for topic in self.topics.values_mut() {
            let mut all = std::mem::take(&mut topic.given);
            let Some(&first) = topic.sizes.first() else {
                topic.sizes.extend(all.last());
                continue;
            };
            all.retain(|it| it.0 > first.0);
            all.append(&mut topic.sizes);
            groupscope_sorted::sort(&mut all);
            all.into_iter().for_each(|(tick, count)| raise(&mut topic.sizes, tick, count));
        }
    }

    /// The number of partitions, and whether a frame said that there are no more.
    pub(super) fn size(&self, topic: &str, tick: usize) -> Option<(usize, bool)> {
        let Topic { sizes, is_counted, .. } = self.topics.get(topic)?;
        let reached = sizes.partition_point(|it| it.0 <= tick).saturating_sub(1);
        Some((sizes.get(reached)?.1 as usize, *is_counted))
    }

    pub(super) fn sizes(&self, tick: usize) -> Vec<(String, i32)> {
        let sized = |name: &String| Some((name.clone(), self.size(name, tick)?.0 as i32));
        self.topics.keys().filter_map(sized).filter(|it| it.1 > 0).collect()
    }

    /// Each tick at which a topic is first seen to have come or grown, in order.
    pub(super) fn growths(&self) -> Vec<(usize, String, i32)> {
        let mut growths = Vec::new();
        for (name, topic) in &self.topics {
            growths.extend(topic.sizes.iter().skip(1).map(|it| (it.0, name.clone(), it.1)));
        }
        groupscope_sorted::sort_by(&mut growths, |a, b| a.0.cmp(&b.0));
        growths
    }
}

fn raise(sizes: &mut Vec<(usize, i32)>, tick: usize, count: i32) {
    if sizes.last().is_none_or(|last| last.1 < count) {
        sizes.push((tick, count));
    }
}

pub(super) fn share(topic: String, partitions: Vec<i32>) -> TopicPartitions {
    TopicPartitions { topic, partitions }
}

/// The host and the port of `10.0.0.1:9092`, `[::1]:9092` or, as tcpdump has it, `10.0.0.1.9092`.
pub(super) fn split_address(address: &str) -> (&str, &str) {
    let (host, port) = address.rsplit_once([':', '.']).unwrap_or((address, ""));
    (host.trim_start_matches('[').trim_end_matches(']'), port)
}
