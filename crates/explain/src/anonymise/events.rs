//! The names in a trace's events. Each function returns false for a kind of event that it does not
//! know, which is then left out. Patterns list every field, so that a new one has to be judged.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, LoadedMember, MemberEvent, Progress,
};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Consumer, Happening, RolloutStage};

use super::names::{Kind, Names, gist, software};
use crate::layouts::HOST;

/// The values that settings other than numbers and names can have.
const CHOICES: &str =
    "true false classic consumer auto sync async before continue die earliest latest none error";

pub(super) fn happening(happening: &mut Happening, names: &mut Names) -> bool {
    use Happening as H;
    match happening {
        H::Began { topics, group: _, offsets_partition: _, coordinator: _ }
        | H::TopicsNoticed { topics } => names.topic_keys(topics),
        H::Started { library, topics, settings } => consumer(library, topics, settings, names),
        H::Recognized { member_id, earlier_ids, library, topics, settings } => {
            names.member_ids(earlier_ids.iter_mut().chain(member_id));
            consumer(library, topics, settings, names);
        }
        H::Subscribed { topics } | H::Resumed { wanted_topics: topics } => {
            names.each(Kind::Topic, topics);
        }
        H::TopicGrew { topic, partitions: _ }
        | H::TopicCreated { topic, partitions: _ }
        | H::TopicDeleted { topic } => names.swap(Kind::Topic, topic),
        H::Tabulated {
            assignor,
            holdings,
            unowned,
            group: _,
            is_settled: _,
            unnamed_idle: _,
            member_count: _,
        } => {
            names.each(Kind::Assignor, assignor);
            names.member_ids(holdings.iter_mut().map(|it| &mut it.0));
            names.topic_keys(unowned);
        }
        H::Rollout(RolloutStage::Scaling { fleet, from: _, to: _ }) => "fleet".clone_into(fleet),
        H::Rollout(RolloutStage::Surging { old, shared_instance_id }) => {
            "the old process".clone_into(old);
            names.instance_id(shared_instance_id);
        }
        H::Rollout(
            RolloutStage::Restarting { consumers: _, batch: _, surge: _, wait_for: _ }
            | RolloutStage::CrashLooping { consumers: _, times: _, up_ms: _ }
            | RolloutStage::Finished { took_ms: _, left: _ },
        )
        | H::Stalled { until_ms: _ }
        | H::CutOff { until_ms: _ }
        | H::CoordinatorMoved { group: _, broker: _ }
        | H::Tampered { delay_ms: _, error: _ }
        | H::AskedToStop
        | H::Killed
        | H::PollResumed
        | H::Reconnected
        | H::Skipped
        | H::Disconnected
        | H::Evicted
        | H::RebalanceForced => {}
        _ => return false,
    }
    true
}

fn consumer(
    library: &mut String,
    topics: &mut [String],
    settings: &mut SortedMap<String, String>,
    names: &mut Names,
) {
    *library = software(library);
    names.each(Kind::Topic, topics);
    settings.retain(|key, value| {
        match key.as_str() {
            "client.id" => names.swap(Kind::Client, value),
            "group.instance.id" => names.instance_id([value]),
            "client.rack" => names.swap(Kind::Rack, value),
            HOST => names.swap(Kind::Host, value),
            Consumer::PATTERN => names.swap(Kind::Pattern, value),
            Consumer::PROTOCOL_TYPE => names.swap(Kind::Protocol, value),
            "partition.assignment.strategy" | "group.remote.assignor" => {
                let mut assignors: Vec<String> = value.split(',').map(str::to_owned).collect();
                names.each(Kind::Assignor, &mut assignors);
                *value = assignors.join(",");
            }
            _ => {
                return value.parse::<i64>().is_ok()
                    || CHOICES.split(' ').any(|it| it.eq_ignore_ascii_case(value));
            }
        }
        true
    });
}

pub(super) fn member(event: &mut MemberEvent, names: &mut Names) -> bool {
    use MemberEvent as E;
    match event {
        E::Revoked(partitions)
        | E::Lost(partitions)
        | E::Assigned { partitions, generation: _ } => {
            names.topic_keys(partitions);
        }
        E::Failed { message, code: _ } => {
            *message = Some(gist(message)).filter(|it| !it.is_empty()).unwrap_or("an error".into());
        }
        E::Reading(reading) => {
            names.each(Kind::Topic, reading.sources.iter_mut().map(|it| &mut it.topic));
        }
        E::PhaseChanged(_)
        | E::CoordinatorFound { broker: _ }
        | E::CoordinatorLost(_)
        | E::Rejoining(_)
        | E::Leaving(_)
        | E::CommitWithheld { is_rebalancing: _ } => {}
        _ => return false,
    }
    true
}

pub(super) fn group(event: &mut GroupEvent, names: &mut Names) -> bool {
    use GroupEvent as E;
    match event {
        E::MemberIdIssued { member_id }
        | E::PendingIdDropped { member_id }
        | E::JoinParked { member_id }
        | E::SyncParked { member_id }
        | E::MemberRemoved { member_id, why: _ } => names.member_id(member_id),
        E::MemberAdded { member_id, instance_id } => {
            names.member_id(member_id);
            names.instance_id(instance_id);
        }
        E::MemberReplaced { old_id, member_id, instance_id } => {
            names.member_ids([old_id, member_id]);
            names.instance_id([instance_id]);
        }
        E::RebalanceStarted { member_id, client_reason, trigger: _ } => {
            names.member_ids(member_id);
            *client_reason = client_reason.as_deref().map(gist).filter(|it| !it.is_empty());
        }
        E::JoinCompleted { protocol, leader, members, votes, generation: _ } => {
            names.member_ids(members.iter_mut().chain(leader));
            names.each(Kind::Assignor, votes.iter_mut().map(|it| &mut it.0).chain(protocol));
        }
        E::Loaded { protocol, leader, members, state: _, generation: _ } => {
            loaded(protocol, leader, members, names);
        }
        E::Shown { detail, generation: _ } => match detail {
            Detail::WaitedFor { member_id } => names.member_ids(member_id),
            Detail::Assignment(shares) => names.shares(shares),
            Detail::StartUnknown
            | Detail::JoinUnknown
            | Detail::EndUnknown
            | Detail::SomeMembers { count: _ }
            | Detail::WaitUnknown
            | Detail::MovesUnknown => {}
            _ => return false,
        },
        E::Consumer(event) => return epochs(event, names),
        E::JoinDeadlineSet { until_ms: _, initial_delay: _ }
        | E::Stabilized { generation: _ }
        | E::Created
        | E::Unloaded
        | E::Deleted => {}
        _ => return false,
    }
    true
}

fn epochs(event: &mut ConsumerGroupEvent, names: &mut Names) -> bool {
    use ConsumerGroupEvent as E;
    match event {
        E::Adopted { members, why: _, state: _, epoch: _, target_epoch: _ } => {
            for member in members {
                names.member_id(&mut member.member_id);
                names.instance_id(&mut member.instance_id);
                names.each(Kind::Topic, &mut member.topics);
                names.each(Kind::Pattern, &mut member.pattern);
                names.topic_keys(&mut member.target);
                held(&mut member.progress, names);
            }
        }
        E::Downgraded { protocol, leader, members, generation: _ } => {
            loaded(protocol, leader, members, names);
        }
        E::Subscribed { member_id, topics, pattern, is_classic: _ } => {
            names.member_id(member_id);
            names.each(Kind::Topic, topics);
            names.each(Kind::Pattern, pattern);
        }
        E::PatternResolved { pattern, topics } => {
            names.swap(Kind::Pattern, pattern);
            names.each(Kind::Topic, topics);
        }
        E::EpochRaised { member_id, epoch: _, trigger: _ } => names.member_ids(member_id),
        E::TargetComputed { assignor, targets, epoch: _ } => {
            names.swap(Kind::Assignor, assignor);
            names.shares(targets);
        }
        E::Reconciled { member_id, progress } => {
            names.member_id(member_id);
            held(progress, names);
        }
        E::StateChanged(_) => {}
        _ => return false,
    }
    true
}

fn held(progress: &mut Progress, names: &mut Names) {
    names.topic_keys(&mut progress.assigned);
    names.topic_keys(&mut progress.revoking);
}

fn loaded(
    protocol: &mut Option<String>,
    leader: &mut Option<String>,
    members: &mut [LoadedMember],
    names: &mut Names,
) {
    names.each(Kind::Assignor, protocol);
    names.member_ids(leader);
    for LoadedMember { member_id, instance_id } in members {
        names.member_id(member_id);
        names.instance_id(instance_id);
    }
}
