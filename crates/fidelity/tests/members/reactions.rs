//! What a member does when one request is refused.

use groupscope_fidelity::{Kind, pick_named, side_by_side};
use groupscope_member::Client;
use groupscope_wire::{ApiKey, ErrorCode};

use crate::AT_ONCE;
use crate::known::Known;
use crate::progress::successes;
use crate::scene::{Actor, FAITHFUL, Halt, Scene, Setup};
use crate::timeline::{Entry, since};
use crate::transcript::Transcript;

const FIND: ApiKey = ApiKey::FIND_COORDINATOR;
const JOIN: ApiKey = ApiKey::JOIN_GROUP;
const SYNC: ApiKey = ApiKey::SYNC_GROUP;
const HEARTBEAT: ApiKey = ApiKey::HEARTBEAT;
const COMMIT: ApiKey = ApiKey::OFFSET_COMMIT;
const FETCH: ApiKey = ApiKey::OFFSET_FETCH;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    Eager,
    Cooperative,
    /// Eager, with a commit timer that fires.
    Timed,
}

/// Each code that a preset names for the API, and some that fall to its last row.
const REFUSALS: &[(ApiKey, &[Mode], &[i16])] = &[
    (FIND, &[Mode::Eager], &[14, 15, 16, 30]),
    (JOIN, &[Mode::Eager, Mode::Cooperative], &[14, 15, 16, 22, 23, 24, 25, 26, 27, 30, 81, 82]),
    (SYNC, &[Mode::Eager, Mode::Cooperative], &[14, 15, 16, 22, 25, 27, 30, 82]),
    (HEARTBEAT, &[Mode::Eager, Mode::Cooperative], &[14, 15, 16, 22, 25, 27, 30, 82]),
    (COMMIT, &[Mode::Eager, Mode::Timed], &[3, 7, 12, 14, 15, 16, 22, 25, 27, 30, 82]),
    (FETCH, &[Mode::Eager], &[14, 15, 16, 30, 88]),
];

/// The cases that run without `GROUPSCOPE_FULL`.
const QUICK: &[(ApiKey, Mode, i16)] =
    &[(COMMIT, Mode::Timed, 27), (HEARTBEAT, Mode::Cooperative, 22), (FETCH, Mode::Eager, 30)];

#[derive(Debug, Clone, Copy)]
struct Case {
    client: Client,
    api: ApiKey,
    mode: Mode,
    code: i16,
}

#[test]
fn simulated_members_react_to_errors_as_real_clients_do() {
    let is_quick = |it: &Case| QUICK.contains(&(it.api, it.mode, it.code));
    let cases = pick_named(Kind::Refusal, all_cases(), |it| it.name(), is_quick);
    let plays: Vec<_> = cases.iter().flat_map(|&it| [(it, Actor::Real), (it, FAITHFUL)]).collect();
    let play = |case: Case, actor| {
        Scene::play(case.setup(), actor, |scene, actor| case.story(scene, actor))
    };
    let transcripts = side_by_side(AT_ONCE, &plays, |_, &(case, actor)| play(case, actor));
    let mut surprises = Vec::new();
    for (case, pair) in cases.iter().zip(crate::in_pairs(transcripts)) {
        let name = case.name();
        let are_alike = |real: &_, simulated: &_| case.judge(real, simulated).is_ok();
        let [real, simulated] =
            &crate::replayed_if_different(&name, pair, are_alike, |it| play(*case, it));
        if let Err(why) = case.judge(real, simulated) {
            println!("{name}\n  real\n{real}  simulated\n{simulated}");
            surprises.push(format!("{name}: {why}"));
        }
    }
    let known = cases.iter().filter(|it| Known::of(&it.name()).is_some());
    println!("{} refusals, {} with a listed difference", cases.len(), known.count());
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

fn all_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &client in Client::ALL {
        for &(api, modes, codes) in REFUSALS {
            for &mode in modes.iter().filter(|mode| mode.is_for(client, api)) {
                cases.extend(codes.iter().map(|&code| Case { client, api, mode, code }));
            }
        }
    }
    cases
}

impl Mode {
    /// KafkaJS is never cooperative, and has nothing left to commit when a rebalance begins.
    fn is_for(self, client: Client, api: ApiKey) -> bool {
        client != Client::KafkaJs
            || self != Self::Cooperative && (self, api) != (Self::Eager, COMMIT)
    }
}

impl Case {
    fn name(self) -> String {
        format!("{} {:?} {} {}", self.client.name(), self.mode, self.api, self.code)
    }

    fn judge(self, real: &Transcript, simulated: &Transcript) -> Result<(), String> {
        for (side, transcript) in [("real", real), ("simulated", simulated)] {
            if let Some(what) = transcript.stuck {
                return Err(format!("{side} waited in vain for {what}"));
            }
            if transcript.refusals != self.refusals().len() {
                return Err(format!("{side} ended before its request was refused"));
            }
        }
        match (Known::of(&self.name()), real.difference(simulated)) {
            (None, None) => Ok(()),
            (Some(known), Some(_)) if known.is_all_between(real, simulated) => Ok(()),
            (Some(_), None) => Err("the listed difference is gone".into()),
            (_, Some(found)) => Err(format!("{found}\n  in all: {:?}", real.detours(simulated))),
        }
    }

    fn setup(self) -> Setup {
        match self.mode {
            Mode::Eager => Setup::plain(self.client),
            Mode::Cooperative => Setup::cooperative(self.client),
            Mode::Timed => Setup { has_timed_commits: true, ..Setup::plain(self.client) },
        }
    }

    fn refusals(self) -> Vec<(ApiKey, ErrorCode)> {
        let needs_rebalance = !matches!(self.api, FIND | HEARTBEAT) && self.mode != Mode::Timed;
        let rebalance = needs_rebalance.then_some((HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS));
        rebalance.into_iter().chain([(self.api, ErrorCode(self.code))]).collect()
    }

    fn story(self, scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
        let refusals = self.refusals();
        if self.api == FIND {
            scene.proxy.refuse(&refusals);
            scene.start(actor);
        } else {
            scene.start(actor);
            scene.settle()?;
            scene.proxy.refuse(&refusals);
            if self.mode == Mode::Timed {
                scene.produce();
            }
        }
        scene.wait_for("the request to refuse", |entries| {
            entries.iter().filter(|it| it.is_injected()).count() == refusals.len()
        })?;
        if matches!(self.client, Client::Java | Client::Librdkafka) {
            self.wait_for_reaction(scene)?;
        } else {
            // Not all of these finish a rebalance that they have begun.
            scene.wait_for("a rebalance or a calm", |entries| {
                let recent = since(entries, Entry::is_injected);
                successes(recent, SYNC) > 0 || successes(recent, HEARTBEAT) >= 20
            })?;
        }
        scene.settle()?;
        scene.close()
    }

    fn wait_for_reaction(self, scene: &Scene) -> Result<(), Halt> {
        if matches!((self.api, self.code), (_, 15 | 16) | (COMMIT, 7)) {
            // A search in the background might otherwise lose a race with the close.
            scene.wait_for("a search for the coordinator", |entries| {
                since(entries, Entry::is_injected).iter().any(|it| it.is_success(FIND))
            })?;
        }
        if self.refusals().len() > 1 || self.starts_a_rebalance() {
            // Heartbeats that were already on their way would look like rest.
            scene.wait_for_round(2)?;
        }
        Ok(())
    }

    fn starts_a_rebalance(self) -> bool {
        let is_dropped = (self.client, self.api, self.code) == (Client::Librdkafka, COMMIT, 27);
        matches!(self.code, 22 | 25 | 27) && !is_dropped
    }
}
