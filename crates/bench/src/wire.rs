//! The codec, beside the `kafka-protocol` crate's.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::{Buf, BufMut, Bytes};
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::messages::*;
use groupscope_wire::{ApiKey, Request, RequestFrame, Response, ResponseFrame};
use kafka_protocol::messages as theirs;
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion};

use crate::measure::{self, duration};

const JOIN_VERSION: i16 = 9;
const SYNC_VERSION: i16 = 5;
const TARGET: f64 = 1.5;
const BUDGET: Duration = Duration::from_millis(150);
const TOPICS: [&str; 3] = ["orders", "payments", "shipments"];

pub(crate) fn run() -> Result<()> {
    let columns = ["members", "frames", "bytes", "work", "ours", "kafka-protocol", "ratio"];
    measure::heading("The codec", &columns);
    for members in [3, 1000] {
        let (join, joined, sync, synced) = exchange(members)?;
        compare::<theirs::JoinGroupRequest, theirs::JoinGroupResponse>(
            members,
            JOIN_VERSION,
            join,
            joined,
        )?;
        compare::<theirs::SyncGroupRequest, theirs::SyncGroupResponse>(
            members,
            SYNC_VERSION,
            sync,
            synced,
        )?;
    }
    Ok(())
}

/// The leader's four messages, of which two grow with the group.
pub(crate) fn exchange(members: usize) -> Result<(Request, Response, Request, Response)> {
    let id =
        |member: usize| format!("consumer-checkout-{member}-40c93a5b-b620-46af-9403-41ba6410f4db");
    let subscription =
        Subscription { topics: TOPICS.map(String::from).into(), ..Default::default() };
    let metadata = Versioned::new(3, subscription).encode()?;
    let assigned_partitions =
        TOPICS.map(|topic| TopicPartitions { topic: topic.into(), partitions: vec![4, 5] }).into();
    let assignment =
        Versioned::new(3, Assignment { assigned_partitions, ..Default::default() }).encode()?;
    let (protocol_type, protocol_name) = (Some("consumer".to_owned()), Some("range".to_owned()));
    let protocol = |name: &str| JoinGroupProtocol {
        name: name.into(),
        metadata: metadata.clone(),
        ..Default::default()
    };
    let member = |it| JoinGroupMember {
        member_id: id(it),
        metadata: metadata.clone(),
        ..Default::default()
    };
    let share = |it| SyncGroupAssignment {
        member_id: id(it),
        assignment: assignment.clone(),
        ..Default::default()
    };
    let join = JoinGroupRequest {
        group_id: "checkout".into(),
        member_id: id(0),
        protocol_type: "consumer".into(),
        protocols: ["range", "cooperative-sticky"].map(protocol).into(),
        ..Default::default()
    };
    let joined = JoinGroupResponse {
        protocol_type: protocol_type.clone(),
        protocol_name: protocol_name.clone(),
        leader: id(0),
        member_id: id(0),
        members: (0..members).map(member).collect(),
        ..Default::default()
    };
    let sync = SyncGroupRequest {
        group_id: "checkout".into(),
        member_id: id(0),
        protocol_type: protocol_type.clone(),
        protocol_name: protocol_name.clone(),
        assignments: (0..members).map(share).collect(),
        ..Default::default()
    };
    let synced =
        SyncGroupResponse { protocol_type, protocol_name, assignment, ..Default::default() };
    Ok((join.into(), joined.into(), sync.into(), synced.into()))
}

fn compare<Asked, Answered>(
    members: usize,
    version: i16,
    request: Request,
    reply: Response,
) -> Result<()>
where
    Asked: Decodable + Encodable + HeaderVersion,
    Answered: Decodable + Encodable + HeaderVersion,
{
    let api: ApiKey = request.api();
    let (request, reply) = (
        RequestFrame::new(version, 7, "consumer-checkout-0", request),
        ResponseFrame::new(version, 7, reply),
    );
    let (sent, received) = (Bytes::from(request.encode()?), Bytes::from(reply.encode()?));
    let our_decode =
        || (RequestFrame::decode(&sent), ResponseFrame::decode(&received, api, version));
    let their_decode = || {
        (
            decode::<theirs::RequestHeader, Asked>(&sent, version),
            decode::<theirs::ResponseHeader, Answered>(&received, version),
        )
    };
    let (their_request, their_reply) = their_decode();
    let (their_request, their_reply) = (their_request?, their_reply?);
    let their_encode = || (encode(&their_request, version), encode(&their_reply, version));
    ensure!(
        their_encode().0? == sent && their_encode().1? == received,
        "the peer writes other bytes"
    );
    ensure!(our_decode().0? == request && our_decode().1? == reply, "we read another message");

    let repeats = 3000 / members as u32;
    let decoding = (time(repeats, our_decode), time(repeats, their_decode));
    let encoding =
        (time(repeats, || (request.encode(), reply.encode())), time(repeats, their_encode));
    let both = (decoding.0 + encoding.0, decoding.1 + encoding.1);
    for (work, (ours, theirs), target) in
        [("decode", decoding, 0.0), ("encode", encoding, 0.0), ("both", both, TARGET)]
    {
        let bytes = groupscope_trace::words::figure((sent.len() + received.len()) as u64);
        let ratio = measure::ratio(theirs.div_duration_f64(ours), target);
        measure::row([
            members.to_string(),
            api.to_string(),
            bytes,
            work.into(),
            duration(ours),
            duration(theirs),
            ratio,
        ]);
    }
    Ok(())
}

/// A clock is too coarse for one small frame. Each result is dropped on the clock.
fn time<T>(repeats: u32, work: impl Fn() -> T) -> Duration {
    measure::time(BUDGET, || (0..repeats).for_each(|_| drop(black_box(work())))) / repeats
}

/// From `Bytes`, so that it copies no string.
fn decode<Header: Decodable, Body: Decodable + HeaderVersion>(
    frame: &Bytes,
    version: i16,
) -> Result<(Header, Body)> {
    let mut rest = frame.clone();
    rest.advance(4);
    Ok((
        Header::decode(&mut rest, Body::header_version(version))?,
        Body::decode(&mut rest, version)?,
    ))
}

/// Into a buffer that grows, as ours does.
fn encode<Header: Encodable, Body: Encodable + HeaderVersion>(
    (header, body): &(Header, Body),
    version: i16,
) -> Result<Vec<u8>> {
    let mut frame = Vec::with_capacity(512);
    frame.put_u32(0);
    header.encode(&mut frame, Body::header_version(version))?;
    body.encode(&mut frame, version)?;
    let size = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&size.to_be_bytes());
    Ok(frame)
}
