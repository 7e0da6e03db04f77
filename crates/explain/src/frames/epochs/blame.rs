//! Puts hidden rises down to the members that vanished, where only one matching fits.

use std::ops::Range;

use groupscope_events::{Millis, Removal, Trigger};

use super::count::ASSIGNMENT_INTERVAL_MS;
use super::{Absence, Findings, Rise};
use crate::frames::Scene;

/// The default of `group.consumer.heartbeat.interval.ms`.
const USUAL_HEARTBEAT_MS: Millis = 5000;
/// How late a broker may fire a timer.
const LATENESS_MS: Millis = 50;

struct Suspect<'a> {
    absence: &'a Absence,
    /// The earliest time at which its session, and at which its rebalance timeout, can have run out.
    expiry_ms: Millis,
    deadline_ms: Option<Millis>,
    /// The hidden rises that may be its removal.
    range: Range<usize>,
}

pub(super) fn blame(scene: &Scene, findings: &Findings, rises: &mut [Rise]) {
    let mut hidden: Vec<&mut Rise> = rises.iter_mut().filter(|it| it.is_hidden).collect();
    let heartbeat_ms =
        Some(findings.heartbeat_ms).filter(|ms| *ms > 0).unwrap_or(USUAL_HEARTBEAT_MS);
    let least_session_ms = findings.survived_ms.max(heartbeat_ms + heartbeat_ms / 4);
    let mut suspects: Vec<Suspect> = findings
        .absences
        .iter()
        .map(|it| Suspect::new(scene, it, least_session_ms, &hidden))
        .collect();
    groupscope_sorted::sort_by(&mut suspects, |a, b| a.expiry_ms.cmp(&b.expiry_ms));
    let mut verdicts = vec![None; suspects.len()];
    match_in_order(&suspects, &mut verdicts);

    let mut is_taken = vec![false; hidden.len()];
    verdicts.iter().flatten().for_each(|at| is_taken[*at] = true);
    let mut claims = vec![0; hidden.len()];
    for (suspect, _) in suspects.iter().zip(&verdicts).filter(|it| it.1.is_none()) {
        claims[suspect.range.clone()].iter_mut().for_each(|it| *it += 1);
    }
    // Partitions that are free go to their new owners within a heartbeat of the next targets.
    let prompt_ms = 2 * heartbeat_ms + ASSIGNMENT_INTERVAL_MS;
    for (suspect, verdict) in suspects.iter().zip(verdicts) {
        let Absence { who, proof, is_proof_prompt, .. } = *suspect.absence;
        let free: Vec<usize> = suspect.range.clone().filter(|at| !is_taken[*at]).collect();
        let is_near = |at: &&usize| {
            !is_proof_prompt
                || proof.is_none_or(|it| scene.ms(hidden[**at].tick) + prompt_ms >= scene.ms(it))
        };
        let near: Vec<usize> = free.iter().filter(is_near).copied().collect();
        let is_alone = free.len() == 1 || free.iter().all(|at| claims[*at] == 1);
        let sole = near.first().copied().filter(|_| proof.is_some() && near.len() == 1 && is_alone);
        match verdict.or(sole).filter(|at| hidden[*at].is_numbered && hidden[*at].who.is_none()) {
            Some(at) => suspect.convict(scene, hidden[at]),
            None => {
                if let Some(first) = verdict.or(free.first().copied()) {
                    hidden[first].missing.push(who);
                }
            }
        }
    }
}

/// Members of one kind have one session timeout, so they expire in the order in which they fell
/// silent. One that is matched with the same rise from either end has no other.
fn match_in_order(suspects: &[Suspect], verdicts: &mut [Option<usize>]) {
    let is_plain = |it: &(usize, &Suspect)| {
        let Absence { member, proof, .. } = it.1.absence;
        proof.is_some() && !member.is_classic && member.told_ms.is_none() && !it.1.range.is_empty()
    };
    let plain: Vec<(usize, &Suspect)> = suspects.iter().enumerate().filter(is_plain).collect();
    let mut next = 0;
    for (at, suspect) in &plain {
        let earliest = Some(next.max(suspect.range.start)).filter(|it| *it < suspect.range.end);
        (verdicts[*at], next) = (earliest, earliest.map_or(next, |it| it + 1));
    }
    let mut end = usize::MAX;
    for (at, suspect) in plain.iter().rev() {
        let latest =
            end.min(suspect.range.end).checked_sub(1).filter(|it| *it >= suspect.range.start);
        end = latest.unwrap_or(end);
        verdicts[*at].take_if(|earliest| Some(*earliest) != latest);
    }
}

impl<'a> Suspect<'a> {
    fn new(
        scene: &Scene,
        absence: &'a Absence,
        least_session_ms: Millis,
        hidden: &[&mut Rise],
    ) -> Self {
        let member = &absence.member;
        let heard_ms = scene.ms(member.heard);
        let session_ms = member.session_ms.filter(|_| member.is_classic);
        let expiry_ms = heard_ms + session_ms.unwrap_or(least_session_ms);
        let deadline_ms = member.told_ms.map(|ms| ms + member.rebalance_ms.unwrap_or(0));
        let earliest_ms = deadline_ms.map_or(expiry_ms, |it| it.min(expiry_ms));
        let end = absence
            .proof
            .map_or(hidden.len(), |proof| hidden.partition_point(|it| it.tick <= proof));
        let after_last = hidden.partition_point(|it| it.tick <= member.heard).min(end);
        let due = hidden.partition_point(|it| scene.ms(it.tick) < earliest_ms).max(after_last);
        // A member that is gone before any timeout was taken out by someone.
        let start = if due < end || absence.is_presumed { due.min(end) } else { after_last };
        Self { absence, expiry_ms, deadline_ms, range: start..end }
    }

    fn convict(&self, scene: &Scene, rise: &mut Rise) {
        let member = &self.absence.member;
        let by_ms = scene.ms(rise.tick);
        let fits = |ms: &Millis| (rise.after_ms.saturating_sub(LATENESS_MS)..=by_ms).contains(ms);
        let is_session_known = member.is_classic && member.session_ms.is_some();
        let may_have_expired = self.expiry_ms <= by_ms && scene.is_timed();
        let deadline_ms = self.deadline_ms.filter(|ms| *ms <= by_ms && scene.is_timed());
        let late = if member.is_classic { Removal::MissedJoin } else { Removal::MissedRevocation };
        let (why, at_ms) = match deadline_ms {
            None if may_have_expired => {
                (Removal::SessionExpired, Some(self.expiry_ms).filter(|_| is_session_known))
            }
            Some(ms) if member.rebalance_ms.is_some() && ms < self.expiry_ms => (late, Some(ms)),
            Some(_) if member.rebalance_ms.is_some() && is_session_known => {
                (Removal::SessionExpired, Some(self.expiry_ms))
            }
            Some(_) if !may_have_expired => (late, None),
            _ => (Removal::Unknown, None),
        };
        (rise.trigger, rise.who, rise.at_ms) =
            (Trigger::MemberRemoved(why), Some(self.absence.who), at_ms.filter(fits));
    }
}
