use groupscope_sorted::{SortedMap, SortedSet};

/// The most members that [`Layout::check`] accepts.
pub const MAX_MEMBERS: usize = 10_000;
/// The most partitions, over all topics, that [`Layout::check`] accepts.
pub const MAX_PARTITIONS: usize = 2_000_000;

/// Partition numbers by topic.
pub type Partitions = SortedMap<String, Vec<i32>>;

/// Partitions by member id. In an assignor's answer every member has an entry, a topic is listed
/// only if the member gets some of it, and numbers ascend.
pub type Assignment = SortedMap<String, Partitions>;

/// What the leader or the coordinator knows when it assigns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Partition counts. A topic that is missing here or has no partitions is skipped.
    pub topics: SortedMap<String, i32>,
    /// In the order of the leader's JoinGroup reply, which can settle a tie for sticky.
    /// For `uniform`, in the order of the coordinator's table of members.
    pub members: Vec<LayoutMember>,
    /// The ids by whose hash codes `uniform` orders topics. A topic that is missing here gets an
    /// id made from its name.
    pub topic_ids: SortedMap<String, [u8; 16]>,
    /// Makes `uniform` treat the subscriptions as unequal even if they come to the same topics, as
    /// Kafka does unless all members use names alone or all use one pattern alone.
    #[doc(hidden)]
    pub subscribed_in_different_ways: bool,
    /// A topic that is missing here is on brokers without a rack.
    #[cfg(feature = "racks")]
    pub replica_racks: crate::ReplicaRacks,
}

/// One member's subscription.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutMember {
    pub id: String,
    pub topics: Vec<String>,
    /// A static member's `group.instance.id`.
    pub instance_id: Option<String>,
    /// Its `client.rack`, which counts only if the layout has replica racks. Empty means none.
    pub rack: Option<String>,
    /// The generation in which it got `owned`. `None` and -1 both mean unknown.
    pub generation: Option<i32>,
    /// What it claims from before, or under KIP-848 its previous target. The partitions need not exist any more.
    pub owned: Partitions,
}

/// Why a layout describes no group that could exist, or one too large to assign.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    #[error("topic {0:?} has a negative number of partitions")]
    NegativeCount(String),
    #[error("the topics have more than {MAX_PARTITIONS} partitions in all, which is the limit")]
    TooManyPartitions,
    #[error("there are more than {MAX_MEMBERS} members, which is the limit")]
    TooManyMembers,
    #[error("two members have the id {0:?}")]
    DuplicateId(String),
    #[error("two members have the instance id {0:?}; Kafka would fence the older one")]
    DuplicateInstanceId(String),
    #[cfg(feature = "racks")]
    #[error("there are replica racks for {0:?}, which is not one of the layout's topics")]
    RacksOfUnknownTopic(String),
    #[cfg(feature = "racks")]
    #[error(
        "topic {topic:?} needs one list of racks for each partition: expected {count}, found {listed}"
    )]
    RackListCount { topic: String, count: i32, listed: usize },
}

impl Layout {
    pub fn new(topics: SortedMap<String, i32>, members: Vec<LayoutMember>) -> Self {
        Self { topics, members, ..Self::default() }
    }

    /// Refuses repeated ids, negative counts, racks that fit no topic and sizes past the limits.
    pub fn check(&self) -> Result<(), LayoutError> {
        let mut checker = Checker::default();
        self.topics.iter().try_for_each(|(topic, &count)| checker.add_topic(topic, count))?;
        #[cfg(feature = "racks")]
        self.replica_racks.iter().try_for_each(|(topic, it)| self.check_racks(topic, it.len()))?;
        self.members.iter().try_for_each(|member| checker.add_member(member))
    }

    #[cfg(feature = "racks")]
    pub(crate) fn check_racks(&self, topic: &str, listed: usize) -> Result<(), LayoutError> {
        match self.topics.get(topic) {
            None => Err(LayoutError::RacksOfUnknownTopic(topic.into())),
            Some(&count) if usize::try_from(count) == Ok(listed) => Ok(()),
            Some(&count) => Err(LayoutError::RackListCount { topic: topic.into(), count, listed }),
        }
    }
}

impl LayoutMember {
    /// A dynamic member that owns nothing yet.
    pub fn new(id: impl Into<String>, topics: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let topics = topics.into_iter().map(Into::into).collect();
        Self { id: id.into(), topics, ..Self::default() }
    }

    /// The generation, or Kafka's -1 for an unknown one.
    pub(crate) fn claim_generation(&self) -> i32 {
        self.generation.unwrap_or(-1).max(-1)
    }

    #[cfg(feature = "racks")]
    pub(crate) fn known_rack(&self) -> Option<&str> {
        self.rack.as_deref().filter(|rack| !rack.is_empty())
    }
}

/// Checks a layout piece by piece, so that a reader can say where the fault lies.
#[derive(Default)]
pub(crate) struct Checker {
    partitions: usize,
    ids: SortedSet<String>,
    instance_ids: SortedSet<String>,
}

impl Checker {
    pub(crate) fn add_topic(&mut self, topic: &str, count: i32) -> Result<(), LayoutError> {
        let count = usize::try_from(count).map_err(|_| LayoutError::NegativeCount(topic.into()))?;
        if count > MAX_PARTITIONS - self.partitions {
            return Err(LayoutError::TooManyPartitions);
        }
        self.partitions += count;
        Ok(())
    }

    pub(crate) fn add_member(&mut self, member: &LayoutMember) -> Result<(), LayoutError> {
        if !self.ids.insert(member.id.clone()) {
            return Err(LayoutError::DuplicateId(member.id.clone()));
        }
        if let Some(instance_id) = &member.instance_id
            && !self.instance_ids.insert(instance_id.clone())
        {
            return Err(LayoutError::DuplicateInstanceId(instance_id.clone()));
        }
        if self.ids.len() > MAX_MEMBERS {
            return Err(LayoutError::TooManyMembers);
        }
        Ok(())
    }
}

/// Every topic and number in `partitions`.
pub(crate) fn each_partition(partitions: &Partitions) -> impl Iterator<Item = (&str, i32)> {
    partitions.iter().flat_map(|(topic, numbers)| numbers.iter().map(|&it| (topic.as_str(), it)))
}
