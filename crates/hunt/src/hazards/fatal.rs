//! Excuses for a consumer that gives up, from the request that was refused.

use std::collections::BTreeMap;

use groupscope_events::{ConsumerGroupEvent, GroupEvent};
use groupscope_trace::Happening;
use groupscope_wire::{ApiKey, ErrorCode, Request};

use super::Hazard;
use super::kip848::{excuse_fetch, excuse_refusal, excuse_sync};
use crate::call::Call;
use crate::replay::group_events;
use crate::run::Run;

pub(crate) fn excuse_fatal(run: &Run<'_>, refused: &Call<'_>) -> Option<Hazard> {
    match refused.reply()?.error {
        ErrorCode::COORDINATOR_LOAD_IN_PROGRESS if refused.asked.api == ApiKey::SYNC_GROUP => {
            (library(run, refused)? == "java").then_some(Hazard::SyncMeetsLoad)
        }
        ErrorCode::FENCED_INSTANCE_ID => excuse_fencing(run, refused),
        ErrorCode::UNKNOWN_MEMBER_ID if library(run, refused)? == "java" => {
            excuse_fetch(run, refused)
        }
        ErrorCode::INCONSISTENT_GROUP_PROTOCOL => excuse_sync(run, refused),
        _ => excuse_refusal(run, refused),
    }
}

fn library<'a>(run: &Run<'a>, call: &Call<'_>) -> Option<&'a str> {
    let steps = run.trace.steps[..call.step].iter().rev();
    steps.filter(|it| it.client() == Some(call.asked.client)).find_map(|it| {
        match it.happening()? {
            Happening::Started { library, .. } => Some(library.as_str()),
            _ => None,
        }
    })
}

/// A later id fences an earlier one. Only a move can make it the other way round.
fn excuse_fencing(run: &Run<'_>, refused: &Call<'_>) -> Option<Hazard> {
    let (mut own_id, instance) = match refused.request() {
        Request::JoinGroup(it) => (it.member_id, it.group_instance_id?),
        Request::SyncGroup(it) => (it.member_id, it.group_instance_id?),
        Request::Heartbeat(it) => (it.member_id, it.group_instance_id?),
        Request::OffsetCommit(it) => (it.member_id, it.group_instance_id?),
        Request::ConsumerGroupHeartbeat(it) => (it.member_id, it.instance_id?),
        _ => return None,
    };
    let (mut first_steps, mut holder) = (BTreeMap::new(), None);
    for (index, step) in run.trace.steps[..refused.replies[0].0].iter().enumerate() {
        for event in group_events(step) {
            match event {
                GroupEvent::MemberAdded { member_id, instance_id: Some(instance_id) }
                | GroupEvent::MemberReplaced { member_id, instance_id, .. }
                    if *instance_id == instance =>
                {
                    first_steps.insert(member_id, index);
                    holder = Some(member_id);
                    if index == refused.step {
                        own_id.clone_from(member_id);
                    }
                }
                GroupEvent::MemberRemoved { member_id, .. } if holder == Some(member_id) => {
                    holder = None;
                }
                GroupEvent::Consumer(ConsumerGroupEvent::Adopted { members, .. }) => {
                    let stored =
                        members.iter().find(|it| it.instance_id.as_ref() == Some(&instance));
                    holder = stored.map(|it| &it.member_id);
                }
                GroupEvent::Loaded { members, .. } => {
                    let stored =
                        members.iter().find(|it| it.instance_id.as_ref() == Some(&instance));
                    holder = stored.map(|it| &it.member_id);
                }
                _ => {}
            }
        }
        // A parked request is refused only when its id is replaced.
        if index >= refused.step && holder != Some(&own_id) {
            break;
        }
    }
    let (own_step, holder_step) = (*first_steps.get(&own_id)?, *first_steps.get(holder?)?);
    if holder_step >= own_step {
        let is_rival = run.trace.steps[holder_step].client() != Some(refused.asked.client);
        return is_rival.then_some(Hazard::SharedInstanceId);
    }
    // Had its id ever been answered with an assignment, it would have been stored.
    let was_stored = run.calls_of(ApiKey::SYNC_GROUP).any(|sync| {
        sync.succeeded()
            && matches!(sync.request(), Request::SyncGroup(it) if it.member_id == own_id)
    });
    (!was_stored).then_some(Hazard::MoveForgetsStaticId)
}
