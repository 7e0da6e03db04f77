//! The server's HTTP API. Addresses are relative, so the page works under any path.

use gloo_net::http::{Request, RequestBuilder};
use groupscope_trace::file::Update;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use web_sys::AbortSignal;

/// A server that is suspended keeps its port open, and would never count as gone.
const TIMEOUT_MS: u32 = 10_000;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub(super) struct Overview {
    pub bootstrap: String,
    pub brokers: Vec<Broker>,
    pub topics: Vec<Topic>,
    pub groups: Vec<Group>,
    pub faults: Vec<Fault>,
}

impl Overview {
    pub(super) fn group(&self, id: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct Broker {
    pub id: i32,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct Topic {
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub(super) struct Group {
    pub id: String,
    pub state: String,
    pub coordinator: i32,
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct Member {
    pub member_id: String,
    /// What the trace calls it.
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct Fault {
    pub id: u64,
    pub count: u32,
    #[serde(flatten)]
    pub plan: FaultPlan,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FaultPlan {
    pub api: String,
    pub group: Option<String>,
    pub member: Option<String>,
    pub delay_ms: Option<u64>,
    pub error: Option<i16>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Order {
    Evict { group: String, member: String },
    Rebalance { group: String },
    Move { group: String, broker: i32 },
    AddFault(FaultPlan),
    CancelFault(u64),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Failure {
    /// The page came from a host of static files.
    NoServer,
    Unreachable,
    /// It answered, but not with what was asked for.
    Refused(String),
}

/// Asks for a file that a static host has too, so that having no server is not an error.
pub(super) async fn find_server() -> Result<(), Failure> {
    match ask(Request::get("server.json"), None).await {
        Ok(text) if serde_json::from_str(&text).is_ok_and(|it: Value| it.is_object()) => Ok(()),
        Err(Failure::Unreachable) => Err(Failure::Unreachable),
        _ => Err(Failure::NoServer),
    }
}

pub(super) async fn overview() -> Result<Overview, Failure> {
    serde_json::from_str(&ask(Request::get("api/groups"), None).await?).map_err(unreadable)
}

pub(super) async fn update(group: &str, cursor: Option<&str>) -> Result<Update, Failure> {
    let query = [("group", group)].into_iter().chain(cursor.map(|cursor| ("cursor", cursor)));
    Update::read(&ask(Request::get("api/updates").query(query), None).await?).map_err(unreadable)
}

pub(super) async fn give(order: &Order) -> Result<(), Failure> {
    let post = |path, body| ask(Request::post(path), Some(body));
    let answer = match order {
        Order::Evict { group, member } => {
            post("api/evict", json!({ "group": group, "member": member }))
        }
        Order::Rebalance { group } => post("api/rebalance", json!({ "group": group })),
        Order::Move { group, broker } => {
            post("api/move", json!({ "group": group, "broker": broker }))
        }
        Order::AddFault(plan) => post("api/faults", json!(plan)),
        Order::CancelFault(id) => ask(Request::delete(&format!("api/faults/{id}")), None),
    };
    answer.await.map(drop)
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Failure::Refused(format!("The server's answer cannot be read: {cause}. Reload the page."))
}

async fn ask(request: RequestBuilder, body: Option<Value>) -> Result<String, Failure> {
    let request = request.abort_signal(Some(&AbortSignal::timeout_with_u32(TIMEOUT_MS)));
    let sent = match body {
        None => request.send().await,
        Some(body) => {
            let request = request.header("Content-Type", "application/json").body(body.to_string());
            request.map_err(|_| Failure::Unreachable)?.send().await
        }
    };
    let response = sent.map_err(|_| Failure::Unreachable)?;
    let text = response.text().await.map_err(|_| Failure::Unreachable)?;
    if response.ok() {
        return Ok(text);
    }
    // Without the server's own words, the answer is that of a proxy in front of it.
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    Err(match (body["error"].as_str(), response.status()) {
        (Some(sentence), _) => Failure::Refused(format!("The server refused: {sentence}.")),
        (None, 502..=504) => Failure::Unreachable,
        (None, status) => Failure::Refused(format!("The server answered with status {status}.")),
    })
}
