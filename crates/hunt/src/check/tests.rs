//! A run is tampered with, to show what a checker or an excuse does not let through.

use groupscope_events::{GroupEvent, Removal};
use groupscope_trace::{Change, Happening, Stimulus, Trace};
use groupscope_wire::{ApiKey, Response};

use super::check;
use crate::Judgement;
use crate::run::{Audit, Run, simulate};

const CRASH: &str = "version = 1
    duration = '2m'
    topics = { orders = { partitions = 2, rate = 10 } }
    events = [{ at = '0s', start = 'a' }, { at = '1s', start = 'b' }, { at = '20s', kill = 'b' }]";
const NEVER_SETTLES: &str = include_str!("../../hazards/sticky-never-settles.toml");

#[track_caller]
fn assert_caught(text: &str, finding: (&str, &str), tamper: impl Fn(&mut Trace, &mut [Audit])) {
    let violations = |trace: &Trace, audits: &[Audit]| {
        let mut judgement = Judgement::default();
        check(&Run::new(trace, audits), &mut judgement);
        judgement.violations
    };
    let (simulation, mut audits) = simulate(text).unwrap();
    let mut trace = simulation.trace().clone();
    assert_eq!(violations(&trace, &audits), []);
    tamper(&mut trace, &mut audits);
    let found = violations(&trace, &audits);
    assert!(
        found.iter().any(|it| it.name == finding.0 && it.message.contains(finding.1)),
        "{found:?}"
    );
}

fn events(trace: &mut Trace) -> impl Iterator<Item = &mut GroupEvent> {
    trace.steps.iter_mut().flat_map(|it| &mut it.changes).filter_map(|change| match change {
        Change::Group(_, event) => Some(event),
        _ => None,
    })
}

fn happenings(trace: &mut Trace) -> impl Iterator<Item = &mut Happening> {
    trace.steps.iter_mut().filter_map(|step| match &mut step.stimulus {
        Stimulus::Happening(_, happening) => Some(&mut **happening),
        _ => None,
    })
}

#[test]
fn partitions_need_a_known_member_id() {
    assert_caught(CRASH, ("owners", "no known member id"), |trace, _| {
        for step in &mut trace.steps {
            if step.message().is_some_and(|it| it.api == ApiKey::SYNC_GROUP) {
                step.stimulus = Stimulus::Broker(1);
            }
        }
    });
}

#[test]
fn a_removal_needs_the_cause_that_it_names() {
    use Removal::{Evicted, FirstJoinExpired, GroupFull, Left, MissedJoin, MissedSync};
    for other in [Left, FirstJoinExpired, MissedJoin, MissedSync, GroupFull, Evicted] {
        assert_caught(CRASH, ("removals", "without that cause"), |trace, _| {
            for event in events(trace) {
                if let GroupEvent::MemberRemoved { why, .. } = event {
                    *why = other;
                }
            }
        });
    }
}

#[test]
fn an_offset_that_no_member_fetches_again_is_missed() {
    assert_caught(CRASH, ("commits", "an audit fetches offset -1"), |_, audits| {
        audits[0].response = Response::OffsetFetch(Default::default());
    });
}

#[test]
fn only_java_may_give_up_on_a_load() {
    let text = include_str!("../../hazards/sync-meets-load.toml");
    assert_caught(text, ("survival", "gives up"), |trace, _| {
        for happening in happenings(trace) {
            if let Happening::Started { library, .. } = happening {
                *library = "librdkafka".to_owned();
            }
        }
    });
}

#[test]
fn a_group_that_never_settles_still_needs_its_members_and_partitions() {
    assert_caught(NEVER_SETTLES, ("healing", ""), |trace, _| {
        let ghost = GroupEvent::MemberAdded { member_id: "ghost".to_owned(), instance_id: None };
        let mut steps = trace.steps.iter_mut();
        let join = steps.rfind(|it| {
            it.message().is_some_and(|it| it.api == ApiKey::JOIN_GROUP && it.request.is_none())
        });
        join.unwrap().changes.push(Change::Group(groupscope_sim::Simulation::GROUP, ghost));
    });
    assert_caught(NEVER_SETTLES, ("healing", "leaves out audit-3"), |trace, _| {
        for happening in happenings(trace) {
            if let Happening::TopicGrew { partitions, .. } = happening {
                *partitions += 1;
            }
        }
    });
}
