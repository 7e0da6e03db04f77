//! The routes that order and cancel faults.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use groupscope_wire::{ApiKey, ErrorCode};
use serde::Deserialize;
use serde_json::Value;

use super::api::{Shared, find_member};
use super::exchange::{Answer, Body, Refused};
use super::views;
use crate::faults::{Effect, Fault, MAX_FAULTS, NAME_A_GROUP, NAME_A_MEMBER};
use crate::groups::Groups;

const MAX_DELAY_MS: u64 = 3_600_000;
/// Every key and code that has a name lies within this.
const NAMED_NUMBERS: std::ops::RangeInclusive<i16> = -1..=999;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    api: String,
    group: Option<String>,
    member: Option<String>,
    delay_ms: Option<u64>,
    error: Option<Value>,
    count: Option<u32>,
}

pub(super) async fn add(
    State(server): Shared,
    Body(order): Body<Order>,
) -> Answer<Json<views::Fault>> {
    let fault = order.check(&server.groups())?;
    server.faults().add(fault).map(|added| Json(views::Fault::of(added))).ok_or_else(|| {
        Refused::new(StatusCode::CONFLICT, format!("{MAX_FAULTS} faults are pending already"))
    })
}

pub(super) async fn cancel(State(server): Shared, Path(id): Path<String>) -> Answer<Json<Value>> {
    match id.parse().ok().and_then(|id| server.faults().cancel(id)) {
        Some(_) => Ok(Json(serde_json::json!({}))),
        None => Err(Refused::not_found(format!("no pending fault has the id `{id}`"))),
    }
}

impl Order {
    fn check(self, groups: &Groups) -> Answer<Fault> {
        let Self { api, group, member, delay_ms, error, count } = self;
        let api = offered_api(groups, &api)?;
        let error = error.as_ref().map(error_code).transpose()?;
        let flaw = if delay_ms.is_none() && error.is_none() {
            Some("give `delay_ms`, `error` or both".to_owned())
        } else if delay_ms > Some(MAX_DELAY_MS) {
            Some(format!("`delay_ms` is {MAX_DELAY_MS} at most"))
        } else if count == Some(0) {
            Some("`count` must be at least 1".to_owned())
        } else if group.is_some() && !NAME_A_GROUP.contains(&api) {
            Some(format!("{api} requests name no group, so leave `group` out"))
        } else if member.is_some() && !NAME_A_MEMBER.contains(&api) {
            Some(format!("{api} requests name no member, so leave `member` out"))
        } else if member.is_some() && group.is_none() {
            Some("`member` needs `group`".to_owned())
        } else {
            None
        };
        if let Some(flaw) = flaw {
            return Err(Refused::bad_request(flaw));
        }
        if let (Some(group), Some(member)) = (&group, &member) {
            find_member(groups, group, member)?;
        }
        let effect = Effect { delay_ms, error };
        Ok(Fault { id: 0, api, group, member, effect, count: count.unwrap_or(1) })
    }
}

fn offered_api(groups: &Groups, name: &str) -> Answer<ApiKey> {
    let offered =
        || NAMED_NUMBERS.map(ApiKey).filter(|api| groups.cluster().offered(*api).is_some());
    offered().find(|api| api.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<_> = offered().filter_map(ApiKey::name).collect();
        Refused::bad_request(format!("`api` is `{name}`; choose from {}", names.join(", ")))
    })
}

fn error_code(given: &Value) -> Answer<ErrorCode> {
    let code = match given {
        Value::String(name) => NAMED_NUMBERS
            .map(ErrorCode)
            .find(|code| code.name().is_some_and(|it| it.eq_ignore_ascii_case(name))),
        _ => given.as_i64().and_then(|code| code.try_into().ok()).map(ErrorCode),
    };
    code.filter(|code| code.is_error()).ok_or_else(|| {
        Refused::bad_request(format!(
            "`error` is {given}; give a Kafka error's code or name, such as 16 or \"NOT_COORDINATOR\""
        ))
    })
}
