//! The routes that read and steer groups.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use groupscope_coordinator::GroupView;
use groupscope_events::GroupState;
use groupscope_trace::words::count;
use serde::Deserialize;

use super::MAX_WAITS;
use super::exchange::{Answer, Body, Query, Refused};
use super::views::{Group, Overview};
use crate::groups::Groups;
use crate::server::Server;

const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
/// How long a move waits for the new coordinator to load the group.
const LOAD_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) type Shared = State<Arc<Server>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OfGroup {
    group: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Export {
    group: String,
    #[serde(default)]
    format: Format,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Pcapng,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Since {
    group: String,
    cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Awaited {
    group: String,
    members: Option<usize>,
    timeout_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Eviction {
    group: String,
    member: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Move {
    group: String,
    broker: i32,
}

pub(super) async fn identity() -> impl IntoResponse {
    Json(serde_json::json!({ "version": env!("CARGO_PKG_VERSION") }))
}

pub(super) async fn overview(State(server): Shared) -> Json<Overview> {
    Json(Overview::of(&server))
}

pub(super) async fn trace(
    State(server): Shared,
    Query(Export { group, format }): Query<Export>,
) -> Answer<Response> {
    let saved = server.groups().trace(&group);
    let saved = saved.ok_or_else(|| no_trace(&server, &group))?;
    if let Format::Json = format {
        return Ok(json_text(server.unblock(true, move |_| saved.write()).await).into_response());
    }
    let write = move |_: &_| groupscope_explain::pcapng(&saved.trace, saved.began_unix_ms);
    let file = server.unblock(true, write).await.map_err(|error| {
        Refused::new(StatusCode::CONFLICT, format!("group `{group}`: {}", error.cause))
    })?;
    Ok(([(header::CONTENT_TYPE, "application/x-pcapng")], file).into_response())
}

pub(super) async fn updates(
    State(server): Shared,
    Query(Since { group, cursor }): Query<Since>,
) -> Answer<impl IntoResponse> {
    let update = server.groups().update(&group, cursor.as_deref());
    let update = update.ok_or_else(|| no_trace(&server, &group))?;
    Ok(json_text(server.unblock(true, move |_| update.write()).await))
}

/// The group need not exist yet, so a test can start its consumers and ask at once.
pub(super) async fn stable(
    State(server): Shared,
    Query(Awaited { group, members, timeout_ms }): Query<Awaited>,
) -> Answer<Json<Group>> {
    let timeout_ms = timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
    if timeout_ms > MAX_TIMEOUT_MS {
        return Err(Refused::bad_request(format!("`timeout_ms` is {MAX_TIMEOUT_MS} at most")));
    }
    let _permit = server.http_waits.try_acquire().map_err(|_| {
        Refused::new(StatusCode::TOO_MANY_REQUESTS, format!("{MAX_WAITS} requests wait already"))
    })?;
    let is_settled = |group: &GroupView| match members {
        Some(0) => group.state == GroupState::Empty,
        _ => {
            group.state == GroupState::Stable
                && members.is_none_or(|wanted| group.members.len() == wanted)
                && group.members.iter().all(|member| member.has_synced)
        }
    };
    let settled = wait_for(&server, &group, Duration::from_millis(timeout_ms), is_settled).await;
    settled.ok_or_else(|| {
        let now = server.groups().find(&group).map_or("does not exist".to_owned(), |it| {
            format!("is {} with {}", it.state.name(), count(it.members.len(), "member"))
        });
        let cause = format!("after {timeout_ms} ms, group `{group}` {now}");
        Refused::new(StatusCode::CONFLICT, cause)
    })
}

pub(super) async fn evict(
    State(server): Shared,
    Body(Eviction { group, member }): Body<Eviction>,
) -> Answer<Json<Group>> {
    let mut groups = server.groups();
    let member_id = find_member(&groups, &group, &member)?;
    groups.evict(&group, &member_id);
    show(&groups, &group)
}

pub(super) async fn rebalance(
    State(server): Shared,
    Body(OfGroup { group }): Body<OfGroup>,
) -> Answer<Json<Group>> {
    let mut groups = server.groups();
    if find_group(&groups, &group)?.members.is_empty() {
        let cause = format!("group `{group}` has no members to rebalance");
        return Err(Refused::new(StatusCode::CONFLICT, cause));
    }
    groups.force_rebalance(&group);
    show(&groups, &group)
}

pub(super) async fn move_coordinator(
    State(server): Shared,
    Body(Move { group, broker }): Body<Move>,
) -> Answer<Json<Group>> {
    let brokers = server.addresses.brokers.len();
    if !(1..=brokers as i32).contains(&broker) {
        return Err(Refused::bad_request(match brokers {
            1 => "there is only broker 1; start the server with `--brokers 3` for more".to_owned(),
            _ => format!("there is no broker {broker}; choose from 1 to {brokers}"),
        }));
    }
    find_group(&server.groups(), &group)?;
    server.groups().move_coordinator(&group, broker);
    wait_for(&server, &group, LOAD_TIMEOUT, |_| true).await.ok_or_else(|| {
        let cause = format!("broker {broker} has not loaded group `{group}`");
        Refused::new(StatusCode::CONFLICT, cause)
    })
}

/// The id of the member that has this id or name.
pub(super) fn find_member(groups: &Groups, group: &str, member: &str) -> Answer<String> {
    let members = find_group(groups, group)?.members;
    let ids = || members.iter().map(|it| it.member_id.as_str());
    let by_name = || ids().find(|id| groups.name_of(group, id) == Some(member));
    ids().find(|id| *id == member).or_else(by_name).map(str::to_owned).ok_or_else(|| {
        Refused::not_found(format!("group `{group}` has no member with the id or name `{member}`"))
    })
}

async fn wait_for(
    server: &Server,
    group: &str,
    timeout: Duration,
    is_ready: impl Fn(&GroupView) -> bool + Sync,
) -> Option<Json<Group>> {
    let mut changes = server.groups().changes();
    let look = || {
        let groups = server.groups();
        groups.find(group).filter(&is_ready).map(|view| Json(Group::of(&groups, view)))
    };
    let watch = async {
        loop {
            if let Some(ready) = look() {
                return Some(ready);
            }
            changes.changed().await.ok()?;
        }
    };
    tokio::time::timeout(timeout, watch).await.ok()?
}

fn show(groups: &Groups, group: &str) -> Answer<Json<Group>> {
    Ok(Json(Group::of(groups, find_group(groups, group)?)))
}

fn find_group(groups: &Groups, group: &str) -> Answer<GroupView> {
    groups.find(group).ok_or_else(|| no_such_group(group))
}

fn no_such_group(group: &str) -> Refused {
    Refused::not_found(format!("there is no group `{group}`"))
}

fn no_trace(server: &Server, group: &str) -> Refused {
    match server.groups().find(group) {
        Some(_) => Refused::not_found(format!(
            "the trace of group `{group}` has made way for busier groups"
        )),
        None => no_such_group(group),
    }
}

fn json_text(text: String) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], text)
}
