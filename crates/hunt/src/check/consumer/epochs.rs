//! The group epoch rises by one, the target epoch follows it, and each member's follows that.
//!
//! A migration carries the number over. A move brings the whole group back as it once was, and
//! loses nothing that a member was told or that there was time to write.

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, Millis};
use groupscope_wire::Response;

use crate::call::Call;
use crate::judgement::Reporter;
use crate::ledger::{AWAY, Ledger};
use crate::replay::{Replay, each, group_events};
use crate::run::Run;

/// A change waits for at most one write before its own begins.
const UNWRITTEN_MS: Millis = 1;
const FIRST_EPOCH: i32 = 1;

pub(crate) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let mut now = Replay::default();
    // The states that the store may have, oldest first, each with when it began.
    let mut stored = Vec::<(Millis, Ledger)>::new();
    for (step, call) in run.steps() {
        let mut told = now.ledger.clone().filter(|_| call.is_some());
        let mut has_risen = false;
        for event in group_events(step) {
            let before = now.ledger.clone();
            // Timers that fire together make a write each.
            if has_risen && matches!(event, GroupEvent::MemberRemoved { .. }) {
                stored.extend(before.clone().map(|it| (step.at_ms, it)));
            }
            has_risen |=
                matches!(event, GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { .. }));
            let generation = now.generation;
            now.change_group(event);
            let verdict = match event {
                GroupEvent::Unloaded => {
                    let is_written = |(ms, _): &(Millis, _)| ms + UNWRITTEN_MS < step.at_ms;
                    stored.drain(..stored.iter().rposition(is_written).unwrap_or(0));
                    continue;
                }
                GroupEvent::Loaded { .. }
                | GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
                    why: Adoption::Loaded, ..
                }) => check_load(&std::mem::take(&mut stored), now.ledger.as_ref()),
                GroupEvent::Consumer(event) => {
                    check_change(event, generation, before.as_ref(), now.ledger.as_ref())
                }
                _ => Ok(None),
            };
            match verdict {
                Ok(what) => what.into_iter().for_each(|what| report.count(what)),
                Err(message) => return report.fail(step.at_ms, message),
            }
            match &now.ledger {
                Some(ledger) => told = Some(ledger.clone()),
                None => {
                    stored.clear();
                    // A JoinGroup that finds the group empty is answered by its classic successor.
                    told.take_if(|it| it.members.is_empty());
                }
            }
        }
        if let Some(ledger) = now.ledger.as_ref().filter(|_| group_events(step).next().is_some()) {
            stored.push((step.at_ms, ledger.clone()));
        }
        if let Some((call, ledger)) = call.filter(|it| it.succeeded()).zip(told) {
            match check_reply(call, &ledger) {
                Ok(false) => {}
                Ok(true) => {
                    report.count("KIP-848: epochs told to members");
                    stored.drain(..stored.len().saturating_sub(1));
                }
                Err(message) => {
                    return report.fail(step.at_ms, format!("{} {message}", run.sender(call)));
                }
            }
        }
    }
}

type Verdict = Result<Option<&'static str>, String>;

fn check_load(stored: &[(Millis, Ledger)], loaded: Option<&Ledger>) -> Verdict {
    match (stored.last(), loaded) {
        (None, None) => Ok(None),
        (Some((_, last)), Some(loaded)) if last == loaded => Ok(Some("KIP-848: moves")),
        (_, Some(loaded)) if stored.iter().any(|(_, it)| it == loaded) => {
            Ok(Some("KIP-848: moves that undo a change"))
        }
        (last, _) => {
            let last = last.map(|(_, it)| it);
            Err(format!("the new coordinator loads {loaded:?}, but the old one had {last:?}"))
        }
    }
}

fn check_change(
    event: &ConsumerGroupEvent,
    generation: i32,
    before: Option<&Ledger>,
    after: Option<&Ledger>,
) -> Verdict {
    let expect = |what: &str, found: i32, expected: i32, counted| match found == expected {
        true => Ok(Some(counted)),
        false => Err(format!("{what} {found}, and not {expected}")),
    };
    match (event, before, after) {
        (ConsumerGroupEvent::Adopted { why, .. }, None, Some(after)) => {
            let (first, counted) = match why {
                Adoption::Upgraded => (generation, "KIP-848: upgrades"),
                _ => (FIRST_EPOCH, "KIP-848: groups created"),
            };
            let members = after.members.values().map(|it| it.progress.epoch);
            let mut epochs = members.chain([after.epoch, after.target_epoch]);
            expect(
                "the group starts at",
                epochs.find(|it| *it != first).unwrap_or(first),
                first,
                counted,
            )
        }
        (ConsumerGroupEvent::Downgraded { generation, .. }, Some(before), _) => {
            let (next, counted) = match before.members.is_empty() {
                true => (0, "KIP-848: empty groups turned classic"),
                false => (before.epoch, "KIP-848: downgrades"),
            };
            expect("the group turns classic in generation", *generation, next, counted)
        }
        (ConsumerGroupEvent::EpochRaised { epoch, .. }, Some(before), _) => {
            expect("the group epoch goes to", *epoch, before.epoch + 1, "KIP-848: group epochs")
        }
        (ConsumerGroupEvent::TargetComputed { epoch, .. }, Some(before), _) => {
            if *epoch <= before.target_epoch {
                return Err(format!(
                    "the target epoch goes from {} to {epoch}",
                    before.target_epoch
                ));
            }
            expect("the target epoch goes to", *epoch, before.epoch, "KIP-848: targets")
        }
        (ConsumerGroupEvent::Reconciled { member_id, progress }, Some(before), _) => {
            let Some(member) = before.members.get(member_id) else {
                return Err(format!("{member_id} takes a step, but is no member"));
            };
            let (from, to) = (member.progress.epoch, progress.epoch);
            if to == from || to == AWAY && member.instance_id.is_some() {
                return Ok(None);
            }
            let is_target = |partition| each(&member.target).any(|it| it == partition);
            if to < from
                || !progress.revoking.is_empty()
                || !each(&progress.assigned).all(is_target)
            {
                return Err(format!("{member_id} goes from epoch {from} to {progress:?}"));
            }
            expect("a member's epoch goes to", to, before.target_epoch, "KIP-848: member epochs")
        }
        (ConsumerGroupEvent::Adopted { .. }, ..) | (_, None, _) => {
            Err(format!("the group is of the wrong kind for {event:?}"))
        }
        _ => Ok(None),
    }
}

/// Returns whether the reply tells a member its epoch.
fn check_reply(call: &Call<'_>, ledger: &Ledger) -> Result<bool, String> {
    let (id, told) = match call.response() {
        Some(Response::ConsumerGroupHeartbeat(it)) if it.member_epoch >= 0 => {
            (it.member_id.unwrap_or_default(), it.member_epoch)
        }
        Some(Response::JoinGroup(it)) => (it.member_id, it.generation_id),
        _ => return Ok(false),
    };
    match ledger.epoch_of(&id) {
        Some(epoch) if epoch == told => Ok(true),
        epoch => Err(format!("is told epoch {told}, but the coordinator has {epoch:?}")),
    }
}
