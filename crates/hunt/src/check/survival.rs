//! No consumer ends on a fatal error, so that a group cannot heal by losing its members.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{GroupEvent, MemberEvent};
use groupscope_trace::{Change, ClientId};
use groupscope_wire::{ApiKey, ErrorCode, Request};

use super::Run;
use crate::exchange::Exchange;
use crate::replay::group_events;
use crate::{Hazard, Verdict};

pub(super) fn check(run: &Run<'_>, verdict: &mut Verdict) {
    for (index, step) in run.trace.steps.iter().enumerate() {
        for change in &step.changes {
            if let Change::Member(client, MemberEvent::Failed { code, message }) = change {
                let refused = code.and_then(|code| last_refusal(run, *client, code, index));
                let excuse = refused.and_then(|refused| excuse(run, refused));
                let message = format!("{} gives up: {message}", run.trace.name(*client));
                verdict.fail_unless(excuse, step.at_ms, message);
            }
        }
    }
}

fn last_refusal<'a>(
    run: &'a Run<'_>,
    client: ClientId,
    code: i16,
    by_step: usize,
) -> Option<&'a Exchange<'a>> {
    run.exchanges.iter().rfind(|exchange| {
        let has_code = exchange.replies.iter().any(|(at, it)| *at <= by_step && it.error.0 == code);
        has_code && exchange.asked.client == client
    })
}

fn excuse(run: &Run<'_>, refused: &Exchange<'_>) -> Option<Hazard> {
    match refused.reply()?.error {
        ErrorCode::COORDINATOR_LOAD_IN_PROGRESS if refused.asked.api == ApiKey::SYNC_GROUP => {
            Some(Hazard::SyncMeetsLoad)
        }
        ErrorCode::FENCED_INSTANCE_ID => excuse_fencing(run, refused),
        _ => None,
    }
}

/// By who held the instance id when the request was refused.
fn excuse_fencing(run: &Run<'_>, refused: &Exchange<'_>) -> Option<Hazard> {
    let (own_id, instance) = match refused.request() {
        Request::JoinGroup(it) => (it.member_id, it.group_instance_id?),
        Request::SyncGroup(it) => (it.member_id, it.group_instance_id?),
        Request::Heartbeat(it) => (it.member_id, it.group_instance_id?),
        Request::OffsetCommit(it) => (it.member_id, it.group_instance_id?),
        _ => return None,
    };
    let (mut joiners, mut holder, mut loaded) = (BTreeMap::new(), None, BTreeSet::new());
    for step in &run.trace.steps[..refused.replies[0].0] {
        for event in group_events(step) {
            match event {
                GroupEvent::MemberAdded { member_id, instance_id: Some(instance_id) }
                | GroupEvent::MemberReplaced { member_id, instance_id, .. }
                    if *instance_id == instance =>
                {
                    joiners.insert(member_id, step.client());
                    holder = Some(member_id);
                }
                GroupEvent::Loaded { members, .. } => {
                    let stored =
                        members.iter().find(|it| it.instance_id.as_ref() == Some(&instance));
                    holder = stored.map(|it| &it.member_id);
                    loaded.extend(holder);
                }
                _ => {}
            }
        }
    }
    let holder = holder.filter(|holder| **holder != own_id)?;
    if *joiners.get(holder)? != Some(refused.asked.client) {
        return Some(Hazard::SharedInstanceId);
    }
    // Had its id ever been answered with an assignment, it would have been stored.
    let was_stored = run.exchanges_of(ApiKey::SYNC_GROUP).any(|sync| {
        sync.succeeded()
            && matches!(sync.request(), Request::SyncGroup(it) if it.member_id == own_id)
    });
    (loaded.contains(holder) && !was_stored).then_some(Hazard::MoveForgetsStaticId)
}
