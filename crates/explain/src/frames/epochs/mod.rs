//! A KIP-848 group's events, from its members' heartbeats.
//!
//! No reply gives the group's epoch, only a member's own, which follows it. So `follow` notes what
//! each request did and the bounds that each reply sets, `count` numbers the rises and finds those
//! that no request made, `blame` matches these with the members that vanished, and `tell` writes
//! the events.

mod blame;
mod count;
mod follow;
mod members;
mod outset;
mod rows;
mod tell;

use groupscope_events::{Millis, Partitions, Progress, Removal, Trigger};

use super::Scene;
use super::calls::{Description, Who};
use super::eras::{Doubts, Era, Handover};
use super::script::Script;

/// What the coordinator knows of a member, as far as frames show it.
#[derive(Debug, Clone, Default)]
struct Member {
    progress: Progress,
    /// Whether a frame has given all that it holds.
    is_counted: bool,
    /// Whether it may have partitions to give up that `progress` lacks.
    may_be_revoking: bool,
    is_classic: bool,
    is_in_sight: bool,
    topics: Option<Vec<String>>,
    pattern: Option<String>,
    assignor: Option<String>,
    session_ms: Option<Millis>,
    rebalance_ms: Option<Millis>,
    /// The tick of its last request.
    heard: usize,
    /// When it was told to give partitions up or, as a classic member, to join again.
    told_ms: Option<Millis>,
}

/// What the request at a tick did, or what its reply showed.
#[derive(Debug)]
enum Fact<'a> {
    Added(Who),
    Replaced {
        old: Who,
        new: Who,
    },
    Subscribed {
        who: Who,
        topics: Vec<String>,
        pattern: Option<String>,
        is_classic: bool,
    },
    Removed(Who, Removal),
    Progressed(Who, Progress),
    /// The members all ask for this assignor.
    Assignor(Option<&'a str>),
    Described(&'a Description),
}

/// What a request or its reply says of the group's epoch.
#[derive(Debug, Clone, Copy)]
enum Clue {
    /// The request raised it.
    Rise(Trigger, Option<Who>),
    AtLeast(i32),
    /// The member's targets are of this epoch. They lag the group's by an assignment interval at most.
    Target(i32),
    Exactly(i32),
}

/// A member that stopped being one without a request that said so.
#[derive(Debug)]
struct Absence {
    who: Who,
    member: Member,
    /// The tick by which it was surely gone, if a frame shows that.
    proof: Option<usize>,
    /// Whether that frame would have come soon after its removal.
    is_proof_prompt: bool,
    /// Whether the only proof is that it has outlasted the longest session.
    is_presumed: bool,
}

/// One group epoch.
#[derive(Debug, Clone)]
struct Rise {
    epoch: i32,
    /// The tick of the request that made it or, if it is hidden, of the first that shows it.
    tick: usize,
    is_hidden: bool,
    /// Whether it is this epoch for certain, and not one of its neighbours.
    is_numbered: bool,
    /// The last time at which it is known not to have happened.
    after_ms: Millis,
    /// When it happened, if a timeout gives that.
    at_ms: Option<Millis>,
    trigger: Trigger,
    who: Option<Who>,
    /// Members that may have gone with it, though it cannot be put down to them.
    missing: Vec<Who>,
}

/// All that `follow` finds.
#[derive(Debug, Default)]
struct Findings<'a> {
    facts: Vec<(usize, Fact<'a>)>,
    clues: Vec<(usize, Clue)>,
    absences: Vec<Absence>,
    /// The ticks of joins with a pattern that no member in sight had.
    new_patterns: Vec<usize>,
    heartbeat_ms: Millis,
    /// The longest silence that a member survived.
    survived_ms: Millis,
}

pub(super) fn infer(
    scene: &Scene,
    era: &Era,
    handover: Option<Handover>,
    script: &mut Script,
    doubts: &mut Doubts,
) -> Option<Handover> {
    let outset = outset::find(scene, era, handover);
    let (findings, last_members) = follow::follow(scene, era, &outset);
    let mut rises = count::count(scene, era.calls, &findings.clues, outset.epoch, doubts);
    blame::blame(scene, &findings, &mut rises);
    let (generation, is_whole) = tell::tell(scene, era, outset, &findings, &rises, script);
    Some(Handover { generation, is_whole, members: last_members })
}

fn held(progress: &Progress) -> Partitions {
    let mut held = progress.assigned.clone();
    super::shares::add(&mut held, &progress.revoking);
    held
}
