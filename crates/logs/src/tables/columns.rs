//! Every tool's column names, and what their cells look like.

use groupscope_events::Partitions;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    Group,
    Topic,
    Partition,
    Committed,
    End,
    Lag,
    /// A number that says nothing about the group.
    OtherNumber,
    Member,
    /// A client id and a host in one cell, before Kafka 0.10.2.
    Owner,
    Instance,
    Host,
    Client,
    PartitionCount,
    /// `a(0,1), b(2)`, or the same without topics.
    OldAssignment,
    Assignment,
    Target,
    Epoch,
    Upgraded,
    Coordinator,
    Assignor,
    State,
    GroupEpoch,
    TargetEpoch,
    MemberCount,
    Error,
    /// A column of a later version.
    Other,
}

use Column as C;

/// Where one name begins another, the longer comes first.
const NAMES: [(&str, Column); 42] = [
    ("GROUP", C::Group),
    ("TOPIC", C::Topic),
    ("PARTITION", C::Partition),
    ("LEADER-EPOCH", C::OtherNumber),
    ("CURRENT-OFFSET", C::Committed),
    ("CURRENT OFFSET", C::Committed),
    ("LOG-START-OFFSET", C::OtherNumber),
    ("LOG-END-OFFSET", C::End),
    ("LOG END OFFSET", C::End),
    ("LAG", C::Lag),
    ("OWNER", C::Owner),
    ("CONSUMER-ID", C::Member),
    ("MEMBER-ID", C::Member),
    ("GROUP-INSTANCE-ID", C::Instance),
    ("INSTANCE-ID", C::Instance),
    ("HOST", C::Host),
    ("CLIENT-ID", C::Client),
    ("#PARTITIONS", C::PartitionCount),
    ("ASSIGNMENT", C::OldAssignment),
    ("CURRENT-EPOCH", C::Epoch),
    ("CURRENT-ASSIGNMENT", C::Assignment),
    ("TARGET-EPOCH", C::TargetEpoch),
    ("TARGET-ASSIGNMENT", C::Target),
    ("UPGRADED", C::Upgraded),
    ("COORDINATOR (ID)", C::Coordinator),
    ("COORDINATOR", C::Coordinator),
    ("ASSIGNMENT-STRATEGY", C::Assignor),
    ("STATE", C::State),
    ("GROUP-EPOCH", C::GroupEpoch),
    ("TARGET-ASSIGNMENT-EPOCH", C::TargetEpoch),
    ("#MEMBERS", C::MemberCount),
    ("ERROR", C::Error),
    // ConsumerOffsetChecker, which the consumer-groups tool replaced.
    ("Group", C::Group),
    ("Topic", C::Topic),
    ("Pid", C::Partition),
    ("Offset", C::Committed),
    ("logSize", C::End),
    ("Lag", C::Lag),
    ("Owner", C::Owner),
    // Other spellings in tables that were typed up.
    ("GROUP-ID", C::Group),
    ("CONSUMER ID", C::Member),
    ("CLIENT ID", C::Client),
];

/// The keys of the lines that `rpk` prints above its table.
pub(super) const RPK_KEYS: [(&str, Column); 9] = [
    ("GROUP", C::Group),
    ("COORDINATOR", C::Coordinator),
    ("COORDINATOR-NODE", C::Coordinator),
    ("COORDINATOR-PARTITION", C::Other),
    ("STATE", C::State),
    ("BALANCER", C::Assignor),
    ("MEMBERS", C::MemberCount),
    ("TOTAL-LAG", C::OtherNumber),
    ("ERROR", C::Error),
];

/// The headers to try on a row that has lost its own, as after `grep`.
pub(super) const USUAL_HEADERS: [&str; 19] = [
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID",
    "TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID",
    "GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST \
     CLIENT-ID",
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG OWNER",
    "TOPIC PARTITION CURRENT-OFFSET LOG-START-OFFSET LOG-END-OFFSET LAG MEMBER-ID INSTANCE-ID \
     CLIENT-ID HOST",
    "TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG MEMBER-ID INSTANCE-ID CLIENT-ID HOST",
    "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS",
    "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS",
    "CONSUMER-ID HOST CLIENT-ID #PARTITIONS",
    "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS ASSIGNMENT",
    "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS ASSIGNMENT",
    "CONSUMER-ID HOST CLIENT-ID #PARTITIONS ASSIGNMENT",
    "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH \
     TARGET-ASSIGNMENT",
    "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH \
     CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT",
    "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH CURRENT-ASSIGNMENT TARGET-EPOCH \
     TARGET-ASSIGNMENT UPGRADED",
    "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS CURRENT-EPOCH \
     CURRENT-ASSIGNMENT TARGET-EPOCH TARGET-ASSIGNMENT UPGRADED",
    "GROUP COORDINATOR ASSIGNMENT-STRATEGY STATE #MEMBERS",
    "COORDINATOR ASSIGNMENT-STRATEGY STATE #MEMBERS",
    "GROUP COORDINATOR ASSIGNMENT-STRATEGY STATE GROUP-EPOCH TARGET-ASSIGNMENT-EPOCH #MEMBERS",
];

const STATES: [&str; 9] = [
    "Stable",
    "Empty",
    "PreparingRebalance",
    "CompletingRebalance",
    "AwaitingSync",
    "Assigning",
    "Reconciling",
    "Dead",
    "Unknown",
];

impl Column {
    /// The column whose name starts the text, and that name's length.
    pub(super) fn named_at(text: &str) -> Option<(Self, usize)> {
        let ends = |rest: &str| rest.chars().next().is_none_or(|it| is_gap(it) || it == ',');
        let (name, column) = NAMES.iter().find(|it| text.strip_prefix(it.0).is_some_and(ends))?;
        Some((*column, name.len()))
    }

    /// Whether a tool prints nothing at all where it has no value.
    pub(super) fn may_be_blank(self) -> bool {
        matches!(
            self,
            C::Member | C::Instance | C::Host | C::Client | C::Assignor | C::Error | C::Other
        ) || matches!(self, C::OldAssignment | C::Assignment | C::Target)
    }

    pub(super) fn max_words(self) -> usize {
        match self {
            C::OldAssignment | C::Error => usize::MAX,
            C::Group | C::Member | C::Owner | C::Instance | C::Client => 6,
            C::Coordinator => 2,
            _ => 1,
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, C::Partition | C::Committed | C::End | C::Lag | C::OtherNumber)
            || matches!(self, C::Epoch | C::GroupEpoch | C::TargetEpoch)
    }

    pub(super) fn takes(self, cell: &str) -> bool {
        match self {
            _ if cell.is_empty() => self.may_be_blank(),
            _ if self.is_number() => value(cell).is_none_or(|it| it.parse::<i64>().is_ok()),
            C::PartitionCount | C::MemberCount => cell.parse::<u32>().is_ok(),
            C::OldAssignment | C::Assignment | C::Target => assignment(cell).is_some(),
            C::Upgraded => matches!(cell, "true" | "false" | "-"),
            C::State => state(cell).is_some(),
            C::Coordinator => !cell.contains(is_gap) || coordinator(cell).is_some(),
            _ => self.max_words() > 1 || !cell.contains(is_gap),
        }
    }
}

/// What parts cells. A bar does so in a table that was made over into Markdown.
pub(super) fn is_gap(character: char) -> bool {
    character.is_whitespace() || character == '|'
}

/// `None` for the ways in which tools print a missing value.
pub(super) fn value(cell: &str) -> Option<&str> {
    Some(cell).filter(|it| !matches!(*it, "" | "-" | "unknown"))
}

pub(super) fn state(cell: &str) -> Option<&'static str> {
    let state = STATES.iter().find(|it| it.eq_ignore_ascii_case(cell))?;
    Some(if *state == "AwaitingSync" { "CompletingRebalance" } else { state })
}

/// The broker's id in `host:9092 (1)`, or alone.
pub(super) fn coordinator(cell: &str) -> Option<i32> {
    let id = cell.strip_suffix(')').and_then(|it| it.rsplit_once('(')).map_or(cell, |it| it.1);
    id.parse().ok()
}

/// Reads `a(0,1), b(2)` and `a:0,1;b:2`. Kafka 3.8 and 3.9 leave the names out, and those
/// partitions come under the topic "".
pub(super) fn assignment(cell: &str) -> Option<Partitions> {
    let mut partitions = Partitions::new();
    let Some(cell) = value(cell) else { return Some(partitions) };
    let (shares, opener, closer) = match cell.strip_suffix(')') {
        Some(shares) => (shares, '(', ')'),
        None => (cell, ':', ';'),
    };
    for share in shares.split(closer) {
        let (topic, numbers) = share.trim_start_matches([',', ' ']).rsplit_once(opener)?;
        (!topic.contains(is_gap)).then_some(())?;
        let listed = partitions.entry(topic.to_owned()).or_default();
        for number in numbers.split(',') {
            listed.push(number.trim().parse().ok().filter(|it| *it >= 0)?);
        }
    }
    for numbers in partitions.values_mut() {
        groupscope_sorted::sort(numbers);
    }
    Some(partitions)
}

/// What precedes the UUID in a classic member id: the instance id, or else the client id.
pub fn member_id_stem(id: &str) -> Option<&str> {
    let (stem, uuid) = id.split_at_checked(id.len().checked_sub(37)?)?;
    let fits = |(at, byte): (usize, u8)| match at {
        0 | 9 | 14 | 19 | 24 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(stem)
}

/// Whether it has the form of a KIP-848 member id, a UUID in base64.
pub fn is_bare_member_id(id: &str) -> bool {
    id.len() == 22 && id.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_+/".contains(&it))
}

/// An address as Java or `rpk` prints it.
pub(super) fn is_address(cell: &str) -> bool {
    let address = cell.rsplit('/').next().unwrap_or(cell);
    let is_numeric = address.bytes().all(|it| it.is_ascii_hexdigit() || b".:[]%".contains(&it));
    let marks = address.bytes().filter(|it| b".:".contains(it)).count();
    is_numeric && marks >= 2 || cell.len() > 1 && cell.rfind('/') == Some(0)
}
