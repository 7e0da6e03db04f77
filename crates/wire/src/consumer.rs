//! What consumers put inside the bytes that the coordinator passes on unread.

use crate::codec::Wire;
use crate::frame::locate;
use crate::inspect::{self, Context};
use crate::reader::{Failure, Read, Reader};
use crate::schema::Role;
use crate::writer::Writer;
use crate::{DecodeError, EncodeError, Flaw};

/// The `protocol_type` of groups whose members use these layouts.
pub const PROTOCOL_TYPE: &str = "consumer";

/// Later versions only append fields, so they are read as this one.
pub const LATEST_VERSION: i16 = 3;

records! {
    /// What a member wants to read, sent in JoinGroup and handed to the leader.
    embedded struct Subscription {
        /// The topics that this member wants to read.
        topics: Vec<String>,
        /// The assignor's own notes. The sticky assignors keep their history here.
        user_data: Option<Vec<u8>> => nullable() role(Role::UserData),
        /// What the member still holds as it joins. An eager member has given up everything.
        owned_partitions: Vec<TopicPartitions> => since(1),
        /// The generation in which it got those partitions, or -1. The newer of two claims wins.
        generation_id: i32 = -1 => since(2),
        /// The member's client.rack, so that it can be given partitions with a replica nearby.
        rack_id: Option<String> => since(3) nullable(),
    }

    /// What the leader gives one member, sent and received in SyncGroup.
    embedded struct Assignment {
        /// Everything that the member is to own in this generation.
        assigned_partitions: Vec<TopicPartitions>,
        /// The assignor's own notes for this member.
        user_data: Option<Vec<u8>> => nullable(),
    }

    embedded struct TopicPartitions {
        /// The topic's name.
        topic: String,
        /// Partition numbers in that topic.
        partitions: Vec<i32>,
    }

    /// The user data of `sticky`, and of `cooperative-sticky` as librdkafka and franz-go write it.
    embedded struct StickyUserData {
        /// What the member was last assigned, so that the leader can leave it in place.
        previous_assignment: Vec<TopicPartitions>,
        /// The generation of that assignment. The newer of two claims wins.
        generation: i32 = -1 => since(1),
    }

    /// The user data of `cooperative-sticky` as the Java client writes it.
    embedded struct CooperativeUserData {
        /// The generation of the member's owned partitions, for subscriptions too old to hold it.
        generation: i32 = -1,
    }
}

/// A [`Subscription`] or an [`Assignment`] behind its two-byte version.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Versioned<T> {
    pub version: i16,
    pub body: T,
    /// Bytes after the last known field. Kafka's clients ignore them.
    pub extra: Vec<u8>,
}

impl<T> Versioned<T> {
    pub fn new(version: i16, body: T) -> Self {
        Self { version, body, extra: Vec::new() }
    }
}

impl Subscription {
    pub fn decode(bytes: &[u8]) -> Result<Versioned<Self>, DecodeError> {
        read_versioned(bytes).map_err(|failure| {
            locate(failure, bytes, || inspect::subscription(bytes, Context::default()))
        })
    }
}

impl Versioned<Subscription> {
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        write_versioned(self)
    }
}

impl Assignment {
    /// Zero bytes, which the coordinator sends a member that the leader left out, are an error.
    pub fn decode(bytes: &[u8]) -> Result<Versioned<Self>, DecodeError> {
        read_versioned(bytes)
            .map_err(|failure| locate(failure, bytes, || inspect::assignment(bytes)))
    }
}

impl Versioned<Assignment> {
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        write_versioned(self)
    }
}

impl StickyUserData {
    /// Returns the data and its version, which is not written: 1 if a generation ends it, else 0.
    pub fn decode(bytes: &[u8]) -> Result<(Self, i16), DecodeError> {
        let read = |version| read_bare(bytes, version).map(|data| (data, version));
        read(1).or_else(|_| read(0))
    }

    pub fn encode(&self, version: i16) -> Result<Vec<u8>, EncodeError> {
        let mut writer = Writer::new(version, false);
        self.write(&mut writer);
        writer.finish()
    }
}

impl CooperativeUserData {
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        read_bare(bytes, 0)
    }

    pub fn encode(&self) -> Vec<u8> {
        self.generation.to_be_bytes().to_vec()
    }
}

pub(crate) fn check_version(version: i16, offset: usize) -> Read<i16> {
    if version < 0 {
        return Err(Failure { offset, flaw: Flaw::NegativeVersion(version) });
    }
    Ok(version)
}

fn read_versioned<T: Wire>(bytes: &[u8]) -> Read<Versioned<T>> {
    let mut reader = Reader::new(bytes);
    reader.version = check_version(i16::read(&mut reader)?, 0)?;
    let body = T::read(&mut reader)?;
    Ok(Versioned { version: reader.version, body, extra: reader.rest().to_vec() })
}

fn write_versioned<T: Wire>(blob: &Versioned<T>) -> Result<Vec<u8>, EncodeError> {
    let mut writer = Writer::new(blob.version, false);
    blob.version.write(&mut writer);
    blob.body.write(&mut writer);
    writer.raw(&blob.extra);
    writer.finish()
}

fn read_bare<T: Wire>(bytes: &[u8], version: i16) -> Result<T, DecodeError> {
    let mut reader = Reader::new(bytes);
    reader.version = version;
    let data = T::read(&mut reader).and_then(|data| reader.expect_end().map(|()| data));
    data.map_err(|failure| failure.in_field("user_data".to_owned()))
}
