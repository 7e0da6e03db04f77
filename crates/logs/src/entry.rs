//! What one log line says.

use groupscope_events::{LeaveReason, Partitions, RejoinReason, Removal, Trigger};
use groupscope_sorted::SortedMap;

use crate::Stamp;

/// A log line that says something about a group, with the lines that continue it. Each field is
/// filled only where the line has it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// From 1.
    pub line: usize,
    pub stamp: Option<Stamp>,
    pub writer: Writer,
    pub group: Option<String>,
    pub fact: Fact,
    pub member: Option<String>,
    /// A second member: the leader, or the one that took this one's place.
    pub other: Option<String>,
    pub instance: Option<String>,
    /// A generation or an epoch.
    pub generation: Option<i32>,
    /// How many members there are.
    pub count: Option<u32>,
    /// The assignor.
    pub protocol: Option<String>,
    /// What the broker says set a rebalance off.
    pub trigger: Option<Trigger>,
    /// The client's own words, as the broker quotes them.
    pub quote: Option<String>,
    /// What those words mean.
    pub quoted: Option<Fact>,
    /// A Kafka error code.
    pub error: Option<i16>,
    /// Topics, or member ids.
    pub names: Vec<String>,
    pub partitions: Option<Partitions>,
    /// Partitions by member id. They are all the members' if there are `count` of them.
    pub shares: Vec<(String, Partitions)>,
    /// Under Kafka's key names.
    pub settings: SortedMap<String, String>,
    /// Equal for two copies of one line.
    pub digest: u64,
}

/// Who wrote a line, as far as the text tells writers apart.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Writer {
    pub software: Software,
    /// The container, pod, host or file that a prefix names.
    pub source: Option<String>,
    /// Rises when the source's clock goes back, as where one log is pasted below another.
    pub run: u32,
    /// A broker's id, a client id, or a librdkafka handle such as `rdkafka#consumer-1`.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Software {
    Broker,
    Java,
    /// With kcat and every language's binding.
    Librdkafka,
    KafkaJs,
    FranzGo,
    KafkaGo,
    KafkaPython,
}

impl Software {
    /// The library's name in a trace.
    pub fn name(self) -> &'static str {
        ["", "java", "librdkafka", "kafkajs", "franz-go", "kafka-go", "kafka-python"][self as usize]
    }

    pub(crate) fn form(self) -> &'static str {
        [
            "a broker's log",
            "a Java client's log",
            "a librdkafka or kcat log",
            "a KafkaJS log",
            "a franz-go log",
            "a kafka-go log",
            "a kafka-python log",
        ][self as usize]
    }
}

/// The kind of thing that a line says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fact {
    /// A new member was told its id, and has yet to join with it.
    IdIssued,
    Added,
    /// It joined a KIP-848 group.
    AddedToEpochs,
    /// A static member came back as `other`, if the line says as whom.
    Replaced,
    /// `member` is gone, or all of `names` are.
    Removed(Removal),
    PendingDropped,
    /// A rebalance began, and `generation` is the one that it ends.
    Preparing,
    /// The join phase ended.
    Stabilized,
    Emptied,
    /// The leader's assignment arrived.
    AssignmentReceived,
    Loaded,
    Unloaded,
    Deleted,
    /// The next rise of the epoch has this cause.
    Prompted(Trigger),
    EpochRaised,
    TargetComputed,

    /// A consumer was built.
    Configured,
    Subscribed,
    /// It sent a JoinGroup, or its first heartbeat under KIP-848.
    Joining,
    Joined,
    Synced,
    /// It is at this epoch of a KIP-848 group.
    AtEpoch,
    /// The leader's assignment for everyone.
    Plan,
    /// All that it is to own, once its callbacks have run.
    Target,
    /// All that it owns now.
    Holds,
    /// It took these on beside what it had.
    Took,
    /// Without `partitions`, all that it had.
    Revoked,
    Lost,
    Rejoining(RejoinReason),
    Leaving(LeaveReason),
    /// Its timer for `max.poll.interval.ms` ran out.
    PollExpired,
    /// A poll came late. A consumer that was never in the group says so too, so it proves nothing.
    PollOverdue,
    /// A request of this kind got `error`.
    Refused(Request),
    /// A commit failed because the group had moved on, with a code that the line leaves out.
    CommitTooLate,
    CommitWithheld {
        is_rebalancing: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    Join,
    Sync,
    Heartbeat,
    Commit,
    /// KIP-848's.
    ConsumerHeartbeat,
}

impl Entry {
    pub(crate) fn new(line: usize, software: Software, fact: Fact) -> Self {
        Self {
            line,
            stamp: None,
            writer: Writer { software, source: None, run: 0, name: None },
            group: None,
            fact,
            member: None,
            other: None,
            instance: None,
            generation: None,
            count: None,
            protocol: None,
            trigger: None,
            quote: None,
            quoted: None,
            error: None,
            names: Vec::new(),
            partitions: None,
            shares: Vec::new(),
            settings: SortedMap::new(),
            digest: 0,
        }
    }

    /// An entry for the same line that says `fact` and nothing else, as a broker would have.
    #[doc(hidden)]
    pub fn implying(&self, fact: Fact) -> Self {
        Self::new(self.line, Software::Broker, fact)
    }
}
