//! Excuses for what KIP-848 and its migrations do, from the group as it stood.

use std::collections::BTreeMap;

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, Trigger};
use groupscope_wire::consumer::Assignment;
use groupscope_wire::{ApiKey, ErrorCode, Request};

use super::Hazard;
use crate::call::Call;
use crate::ledger::{AWAY, JOINING, Ledger};
use crate::replay::{Replay, group_events};
use crate::run::Run;

pub(super) fn excuse_refusal(run: &Run<'_>, refused: &Call<'_>) -> Option<Hazard> {
    let Request::ConsumerGroupHeartbeat(request) = refused.request() else { return None };
    let events = || run.trace.steps[..refused.step].iter().flat_map(group_events);
    let mut then = Replay::default();
    events().for_each(|event| then.change_group(event));
    let is_joining = request.member_epoch == JOINING;
    match (refused.reply()?.error, &then.ledger) {
        (ErrorCode::UNRELEASED_INSTANCE_ID, Some(ledger)) if is_joining => {
            let instance_id = Some(request.instance_id?);
            let holder = ledger.members.values().find(|it| it.instance_id == instance_id)?;
            let hazard = match holder.member_id == request.member_id {
                true => Hazard::StaticJoinsTwice,
                false => Hazard::InstanceNotReleased,
            };
            (!holder.is_classic && holder.progress.epoch != AWAY).then_some(hazard)
        }
        (ErrorCode::GROUP_ID_NOT_FOUND, None) if is_joining => {
            has_user_data(run, refused.step).then_some(Hazard::UpgradeMeetsUserData)
        }
        (ErrorCode::GROUP_ID_NOT_FOUND, None) => {
            let was_removed = events().any(|event| match event {
                GroupEvent::MemberRemoved { member_id: id, .. }
                | GroupEvent::MemberReplaced { old_id: id, .. } => *id == request.member_id,
                _ => false,
            });
            was_removed.then_some(Hazard::ReturnsAfterDowngrade)
        }
        (ErrorCode::UNKNOWN_SERVER_ERROR, None) if is_joining && !then.members.is_empty() => {
            let protocols = events().filter_map(|event| match event {
                GroupEvent::JoinCompleted { protocol, .. }
                | GroupEvent::Loaded { protocol, .. }
                | GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { protocol, .. }) => {
                    Some(protocol.as_ref())
                }
                _ => None,
            });
            protocols.last().flatten().is_none().then_some(Hazard::UpgradeBeforeFirstVote)
        }
        _ => None,
    }
}

pub(super) fn excuse_fetch(run: &Run<'_>, refused: &Call<'_>) -> Option<Hazard> {
    let Request::OffsetFetch(request) = refused.request() else { return None };
    let (id, mut ledger) = (request.groups.first()?.member_id.as_ref()?, None);
    let events = run.trace.steps[..refused.step].iter().flat_map(group_events);
    events.for_each(|event| Ledger::follow(&mut ledger, event));
    ledger?.epoch_of(id).is_none().then_some(Hazard::FetchMeetsRemoval)
}

/// A classic group expects the assignor that it voted for, and a KIP-848 group the member's first.
pub(super) fn excuse_sync(run: &Run<'_>, refused: &Call<'_>) -> Option<Hazard> {
    let Request::SyncGroup(request) = refused.request() else { return None };
    let mut joins = run.calls_of(ApiKey::JOIN_GROUP);
    let join =
        joins.rfind(|it| it.asked.client == refused.asked.client && it.step < refused.step)?;
    let Request::JoinGroup(asked) = join.request() else { return None };
    let first = asked.protocols.first().map(|it| &it.name);
    let mut events = run.trace.steps[join.step..refused.step].iter().flat_map(group_events);
    let is_other = events.any(|event| match event {
        GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { protocol, .. }) => {
            *protocol != request.protocol_name
        }
        GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why: Adoption::Upgraded, .. }) => {
            first != request.protocol_name.as_ref()
        }
        _ => false,
    });
    is_other.then_some(Hazard::MigrationChangesAssignor)
}

/// In the last assignment that the coordinator took from a leader.
fn has_user_data(run: &Run<'_>, by_step: usize) -> bool {
    let syncs = run.calls_of(ApiKey::SYNC_GROUP).rev().filter(|it| it.step < by_step);
    let mut taken = syncs.filter(|sync| {
        let mut events = group_events(&run.trace.steps[sync.step]);
        events.any(|it| matches!(it, GroupEvent::SyncParked { .. }))
    });
    let shares = taken.find_map(|sync| match sync.request() {
        Request::SyncGroup(it) if !it.assignments.is_empty() => Some(it.assignments),
        _ => None,
    });
    let mut shares = shares.iter().flatten().flat_map(|it| Assignment::decode(&it.assignment));
    shares.any(|it| it.body.user_data.is_some_and(|data| !data.is_empty()))
}

/// For a group that has the right members, but does not come to rest.
pub(crate) fn excuse_new_epochs(run: &Run<'_>, end: &Ledger) -> Option<Hazard> {
    let (mut votes, mut last_trigger) = (BTreeMap::new(), None);
    for (step, call) in run.steps() {
        for event in group_events(step) {
            match event {
                GroupEvent::MemberReplaced { old_id, member_id, .. } => {
                    let inherited = votes.get(old_id).cloned();
                    votes.extend(inherited.map(|vote| (member_id.clone(), vote)));
                }
                GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { trigger, .. }) => {
                    last_trigger = Some(*trigger);
                }
                _ => {}
            }
        }
        if let Some(Request::ConsumerGroupHeartbeat(request)) = call.map(Call::request) {
            votes.extend(request.server_assignor.map(|vote| (request.member_id, vote)));
        }
    }
    let votes: Vec<_> = end.members.keys().filter_map(|id| votes.get(id)).collect();
    let is_tied = matches!(votes[..], [one, other] if one != other);
    (is_tied && last_trigger == Some(Trigger::AssignorChanged))
        .then_some(Hazard::TiedVoteNeverSettles)
}
