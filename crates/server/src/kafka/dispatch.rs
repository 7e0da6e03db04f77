//! Takes each request to the code that answers it.

use std::io;
use std::time::Duration;

use groupscope_coordinator::Cluster;
use groupscope_wire::{
    ApiKey, DecodeError, EncodeError, Request, RequestFrame, RequestHead, ResponseFrame, broker,
};

use super::connection::{Connection, Peer};
use super::{
    Call, create_topics, delete, describe, fetch, grow_topics, list_offsets, produce, producer_id,
};
use crate::faults::{Effect, Subject};
use crate::server::Server;

/// Why a connection ends.
pub(super) enum Hangup {
    /// The client left or went idle, which is no news.
    Quietly,
    Because(String),
}

/// The reply's frame. A Produce with `acks=0` has none.
pub(super) async fn answer(
    server: &Server,
    peer: &Peer,
    connection: &mut Connection,
    head: RequestHead,
    frame: Vec<u8>,
) -> Result<Option<Vec<u8>>, Hangup> {
    let RequestHead { api, version, correlation_id, .. } = head;
    let offered = server.groups().cluster().offered(api);
    match offered {
        Some(versions) if versions.contains(&version) => {}
        Some(_) if api == ApiKey::API_VERSIONS => {
            let body = Cluster::unsupported_api_versions();
            return Ok(Some(ResponseFrame::new(0, correlation_id, body).encode()?));
        }
        Some(versions) => {
            let (min, max) = versions.into_inner();
            let cause = format!("it sent {api} v{version}, and only v{min} to v{max} are offered");
            return Err(Hangup::Because(cause));
        }
        None => return Err(Hangup::Because(format!("it sent {api}, which is not offered"))),
    }
    let malformed = |cause: DecodeError| {
        Hangup::Because(format!("its {api} v{version} request is malformed {cause}"))
    };
    if broker::APIS.contains(&api) {
        let request = broker::RequestFrame::decode_lenient(&frame).map_err(malformed)?.body;
        drop(frame);
        let Some(body) = ask_broker(server, peer, connection, version, request).await? else {
            return Ok(None);
        };
        Ok(Some(broker::ResponseFrame::new(version, correlation_id, body).encode()?))
    } else {
        let request = RequestFrame::decode_lenient(&frame).map_err(malformed)?;
        ask_coordinator(server, peer, connection, request, frame).await.map(Some)
    }
}

async fn ask_coordinator(
    server: &Server,
    peer: &Peer,
    connection: &mut Connection,
    request: RequestFrame,
    bytes: Vec<u8>,
) -> Result<Vec<u8>, Hangup> {
    let fault = take_fault(server, &request.body);
    if let Some(delay_ms) = fault.and_then(|fault| fault.delay_ms) {
        server.groups().see_held(peer, &request, &bytes, delay_ms);
    }
    hold(connection, fault).await?;
    if let (Request::Metadata(metadata), None) = (&request.body, fault.and_then(|it| it.error)) {
        create_topics::on_first_use(server, metadata).await;
    }
    let may_park = matches!(request.body, Request::JoinGroup(_) | Request::SyncGroup(_));
    let reply = server.groups().ask(peer, request, &bytes, fault);
    drop(bytes);
    let reply = if may_park { connection.unless_closed(reply).await? } else { reply.await };
    Ok(reply.map_err(|_| Hangup::Quietly)??)
}

async fn ask_broker(
    server: &Server,
    peer: &Peer,
    connection: &mut Connection,
    version: i16,
    request: broker::Request,
) -> Result<Option<broker::Response>, Hangup> {
    use broker::Request;

    let fault = server.faults().take(request.api(), &Subject::default());
    hold(connection, fault).await?;
    let injected = fault.and_then(|fault| fault.error);
    let call = Call { server, broker: peer.broker, version, injected };
    Ok(Some(match request {
        Request::Produce(it) => {
            return Ok(produce::answer(call, &mut connection.gaps, it).await?.map(Into::into));
        }
        Request::Fetch(it) => connection.unless_closed(fetch::answer(call, it)).await?.into(),
        Request::ListOffsets(it) => list_offsets::answer(call, it).await.into(),
        Request::OffsetForLeaderEpoch(it) => list_offsets::ends_of_epochs(call, it).into(),
        Request::InitProducerId(it) => producer_id::answer(call, it).await.into(),
        Request::CreateTopics(it) => create_topics::answer(call, it).await.into(),
        Request::CreatePartitions(it) => grow_topics::answer(call, it).await.into(),
        Request::DeleteTopics(it) => delete::topics(call, it).await.into(),
        Request::DeleteRecords(it) => delete::records(call, it).await.into(),
        Request::DescribeConfigs(it) => describe::configs(call, it).into(),
        Request::DescribeCluster(it) => describe::cluster(call, &it).into(),
        other => return Err(Hangup::Because(format!("{} has no handler", other.api()))),
    }))
}

fn take_fault(server: &Server, request: &Request) -> Option<Effect> {
    let mut faults = server.faults();
    if faults.pending().is_empty() {
        return None;
    }
    let groups = server.groups();
    let mut subject = Subject::of(request);
    if let [group] = subject.groups[..] {
        let names = subject.members.iter().filter_map(|member| groups.name_of(group, member));
        subject.members.extend(names.collect::<Vec<_>>());
    }
    faults.take(request.api(), &subject)
}

/// A request whose client gives up during the delay is lost, as if the network had dropped it.
async fn hold(connection: &mut Connection, fault: Option<Effect>) -> Result<(), Hangup> {
    match fault.and_then(|fault| fault.delay_ms).map(Duration::from_millis) {
        Some(delay) => connection.unless_closed(tokio::time::sleep(delay)).await,
        None => Ok(()),
    }
}

impl From<io::Error> for Hangup {
    fn from(_: io::Error) -> Self {
        Self::Quietly
    }
}

impl From<EncodeError> for Hangup {
    fn from(cause: EncodeError) -> Self {
        Self::Because(format!("its reply cannot be sent: {cause}"))
    }
}
