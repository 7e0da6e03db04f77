//! When a group's coordinator gave it up, and when one loaded it.

use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;

use super::calls::{Body, Call, NOBODY, Who};
use super::cluster::UNKNOWN_BROKER;

/// How far to look for a sign that a second address is another broker's.
const LOOKAHEAD_CALLS: usize = 2000;
/// The most addresses that one broker is taken to have.
const MAX_LISTENERS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shift {
    Unloaded,
    /// With the id of the broker, if that is another one.
    Loaded {
        by: Option<i32>,
    },
}

/// Returns each shift with the tick that shows it, and numbers the calls' lives.
pub(super) fn find(calls: &mut [Call]) -> Vec<(usize, Shift)> {
    let mut shifts = Vec::new();
    let mut home: Vec<(usize, i32)> = Vec::new();
    let mut last_endpoints = SortedMap::<Who, usize>::new();
    // A loading coordinator answers heartbeats as if it had the group.
    let (mut life, mut is_confirmed, mut lost_at) = (0, true, None);
    for index in 0..calls.len() {
        let call = &calls[index];
        let is_home = home.contains(&call.endpoint);
        if let Some((tick, error)) = call.reply.filter(|_| is_home && is_redirected(call)) {
            if is_confirmed || error != ErrorCode::COORDINATOR_LOAD_IN_PROGRESS {
                lost_at = Some(lost_at.map_or(tick, |known: usize| known.min(tick)));
            }
        } else if is_served(call) {
            let is_lost = lost_at.is_some_and(|tick| tick < call.tick);
            let has_moved = !is_home
                && !home.is_empty()
                && (lost_at.is_some() || is_elsewhere(&home, &calls[index..], &last_endpoints));
            if is_lost || has_moved {
                let by = has_moved.then_some(call.endpoint.1);
                let unloaded = lost_at.take().map_or(call.tick, |tick| tick.min(call.tick));
                shifts.extend([(unloaded, Shift::Unloaded), (call.tick, Shift::Loaded { by })]);
                (life, is_confirmed) = (life + 1, false);
            }
            if has_moved {
                home.clear();
            }
            if !is_home && home.len() < MAX_LISTENERS {
                home.push(call.endpoint);
            }
            is_confirmed |= !(matches!(call.body, Body::Heartbeat) && call.is_granted());
            last_endpoints.insert(call.who, call.endpoint.0);
        }
        calls[index].life = life;
    }
    shifts.extend(lost_at.map(|tick| (tick, Shift::Unloaded)));
    shifts
}

/// Whether the first of these calls went to another broker, and not to another of its listeners.
fn is_elsewhere(
    home: &[(usize, i32)],
    calls: &[Call],
    last_endpoints: &SortedMap<Who, usize>,
) -> bool {
    let (endpoint, broker) = calls[0].endpoint;
    if let Some(known) = home.iter().find(|it| it.1 != UNKNOWN_BROKER && broker != UNKNOWN_BROKER) {
        return known.1 != broker;
    }
    let verdict = |call: &Call| {
        let has_switched = call.who != NOBODY
            && last_endpoints.get(&call.who).is_some_and(|last| *last != endpoint);
        match home.contains(&call.endpoint) {
            true if is_served(call) => Some(false),
            true => is_redirected(call).then_some(true),
            false => (call.endpoint.0 == endpoint && has_switched).then_some(true),
        }
    };
    let lookahead = if home.len() < MAX_LISTENERS { LOOKAHEAD_CALLS } else { 1 };
    calls.iter().take(lookahead).find_map(verdict).unwrap_or(false)
}

/// Whether the reply could come only from a broker that has the group.
pub(super) fn is_served(call: &Call) -> bool {
    const OF_THE_GROUP: [ErrorCode; 8] = [
        ErrorCode::NONE,
        ErrorCode::ILLEGAL_GENERATION,
        ErrorCode::UNKNOWN_MEMBER_ID,
        ErrorCode::REBALANCE_IN_PROGRESS,
        ErrorCode::MEMBER_ID_REQUIRED,
        ErrorCode::FENCED_INSTANCE_ID,
        ErrorCode::FENCED_MEMBER_EPOCH,
        ErrorCode::UNRELEASED_INSTANCE_ID,
    ];
    call.is_asked && call.error().is_some_and(|error| OF_THE_GROUP.contains(&error))
}

fn is_redirected(call: &Call) -> bool {
    match call.error() {
        Some(ErrorCode::NOT_COORDINATOR | ErrorCode::COORDINATOR_LOAD_IN_PROGRESS) => true,
        // A write that fails gets this code too.
        Some(ErrorCode::COORDINATOR_NOT_AVAILABLE) => matches!(call.body, Body::Heartbeat),
        _ => false,
    }
}
