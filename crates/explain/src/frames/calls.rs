//! A group's exchanges, cut down to what says something of the group.

use groupscope_events::{GroupState, LoadedMember, Millis, Partitions};
use groupscope_observe::Acquaintance;
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;
use groupscope_wire::consumer::PROTOCOL_TYPE;

/// A position in [`Group::people`].
pub(super) type Who = usize;

/// The sender of a request that is no member's.
pub(super) const NOBODY: Who = 0;

#[derive(Debug, Default)]
pub(super) struct Group {
    pub name: String,
    pub people: Vec<Person>,
    pub ids: SortedMap<String, Who>,
    /// In the order in which they were handled.
    pub calls: Vec<Call>,
    /// The first host that a member spoke from.
    pub host: Option<String>,
    /// Whether members spoke from several hosts, so that the capture is not one client's.
    pub is_wide: bool,
    /// Those whose JoinGroup got no reply, and so no id that the capture shows.
    pub nameless: Vec<Who>,
}

/// One member id.
#[derive(Debug, Default)]
pub(super) struct Person {
    pub id: String,
    pub instance_id: Option<String>,
    /// `None` if it never speaks.
    pub client_id: Option<String>,
    /// The first generation in which it committed, and the partitions that it did so for.
    pub claim: Option<(i32, Partitions)>,
}

/// A request and its reply, of which one may be missing.
#[derive(Debug)]
pub(super) struct Call {
    pub who: Who,
    /// The tick of the request or, without one, of the reply.
    pub tick: usize,
    pub is_asked: bool,
    pub reply: Option<(usize, ErrorCode)>,
    /// The generation or the epoch that the request gave.
    pub generation: i32,
    /// The address that it went to, and the id of the broker there.
    pub endpoint: (usize, i32),
    /// How many times the group had been loaded by then.
    pub life: usize,
    pub body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    Heartbeat,
    Commit,
    Join(Box<Join>),
    Sync(Box<Sync>),
    Leave(Vec<Leaver>),
    /// A ConsumerGroupHeartbeat.
    Beat(Beat),
    Described(Box<Description>),
    Deleted,
}

#[derive(Debug, Default)]
pub(super) struct Join {
    /// Whether it came without a member id.
    pub is_first: bool,
    /// Whether such a join is answered with an id to come back with.
    pub needs_id: bool,
    pub session_ms: Option<Millis>,
    pub rebalance_ms: Option<Millis>,
    /// Digests of the protocols' names, and of the names with their metadata.
    pub names: u64,
    pub terms: u64,
    pub is_consumer: bool,
    pub topics: Vec<String>,
    pub owned: Partitions,
    /// Whether its subscription says that it has been in a generation.
    pub has_past: bool,
    pub reason: Option<String>,
    pub outcome: Option<Joined>,
}

#[derive(Debug)]
pub(super) struct Joined {
    pub generation: i32,
    pub protocol: Option<String>,
    /// A KIP-848 group has none.
    pub leader: Option<Who>,
    pub members: Vec<Who>,
    pub skips_assignment: bool,
}

#[derive(Debug, Default)]
pub(super) struct Sync {
    /// What the leader deals. `None` for bytes that are no consumer's assignment.
    pub shares: Vec<(Who, Option<Partitions>)>,
    pub given: Option<Partitions>,
}

#[derive(Debug)]
pub(super) struct Leaver {
    /// [`NOBODY`] if only the instance id is given.
    pub who: Who,
    pub instance_id: Option<String>,
    pub reason: Option<String>,
    /// Whether another client is taking the member out.
    pub is_evicted: bool,
    pub is_refused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Beat {
    /// The member's epoch, and how often it is to heartbeat, if the reply is a success.
    pub outcome: Option<(i32, Millis)>,
    /// Most heartbeats have none.
    pub news: Option<Box<News>>,
}

/// `None` stands for what is unchanged.
#[derive(Debug, Default, PartialEq)]
pub(super) struct News {
    pub rebalance_ms: Option<Millis>,
    pub topics: Option<Vec<String>>,
    pub pattern: Option<String>,
    pub assignor: Option<String>,
    pub owned: Option<Partitions>,
    pub given: Option<Partitions>,
}

/// A reply to DescribeGroups or ConsumerGroupDescribe.
#[derive(Debug)]
pub(super) struct Description {
    pub state: GroupState,
    /// The group's epoch and its targets'. A classic group's generation is not given.
    pub epochs: Option<(i32, i32)>,
    pub protocol: Option<String>,
    pub members: Vec<Described>,
}

#[derive(Debug, Default)]
pub(super) struct Described {
    pub who: Who,
    pub epoch: i32,
    pub is_classic: bool,
    pub topics: Option<Vec<String>>,
    pub pattern: Option<String>,
    pub held: Option<Partitions>,
}

impl Group {
    pub(super) fn new(name: &str) -> Self {
        let ids = SortedMap::from([(String::new(), NOBODY)]);
        Self { name: name.to_owned(), people: vec![Person::default()], ids, ..Self::default() }
    }

    pub(super) fn who(&mut self, id: &str, instance_id: Option<&str>) -> Who {
        let who = self.ids.get(id).copied().unwrap_or_else(|| {
            self.ids.insert(id.to_owned(), self.people.len());
            self.people.push(Person { id: id.to_owned(), ..Person::default() });
            self.people.len() - 1
        });
        if who != NOBODY && self.people[who].instance_id.is_none() {
            self.people[who].instance_id = instance_id.map(str::to_owned);
        }
        who
    }

    pub(super) fn id(&self, who: Who) -> String {
        self.people[who].id.clone()
    }

    pub(super) fn instance(&self, who: Who) -> Option<&str> {
        self.people[who].instance_id.as_deref()
    }

    pub(super) fn loaded(&self, who: Who) -> LoadedMember {
        LoadedMember { member_id: self.id(who), instance_id: self.people[who].instance_id.clone() }
    }

    pub(super) fn acquaintance(
        &self,
        who: Who,
        topics: Option<Vec<String>>,
        held: Option<Partitions>,
    ) -> Acquaintance {
        let LoadedMember { member_id, instance_id } = self.loaded(who);
        let protocol_type = if held.is_some() { PROTOCOL_TYPE } else { "" }.to_owned();
        let client_id = self.people[who].client_id.clone();
        Acquaintance { member_id, instance_id, client_id, protocol_type, topics, held }
    }
}

impl Call {
    pub(super) fn error(&self) -> Option<ErrorCode> {
        self.reply.map(|(_, error)| error)
    }

    pub(super) fn is_granted(&self) -> bool {
        self.error() == Some(ErrorCode::NONE)
    }

    /// The generation that the reply shows a classic member and its group to be in.
    pub(super) fn proven_generation(&self) -> Option<i32> {
        let is_checked = matches!(self.body, Body::Heartbeat | Body::Commit | Body::Sync(_));
        let has_passed =
            self.is_granted() || self.error() == Some(ErrorCode::REBALANCE_IN_PROGRESS);
        (is_checked && has_passed && self.who != NOBODY && self.generation >= 0)
            .then_some(self.generation)
    }

    /// Whether it shows that a classic group was not in a join phase.
    pub(super) fn is_calm(&self) -> bool {
        matches!(self.body, Body::Heartbeat | Body::Sync(_)) && self.is_granted()
    }

    pub(super) fn joined(&self) -> Option<&Joined> {
        match &self.body {
            Body::Join(join) => join.outcome.as_ref(),
            _ => None,
        }
    }
}
