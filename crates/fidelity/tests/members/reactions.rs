//! What a member does when one request is refused.

use groupscope_member::Client;
use groupscope_wire::{ApiKey, ErrorCode};

use crate::scene::{Actor, FAITHFUL, Halt, Scene, Setup};
use crate::side_by_side;
use crate::timeline::{Entry, since};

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

/// Each case that differs, with part of how. docs/clients.md gives the reasons.
const KNOWN: &[(&str, &str)] = &[
    ("librdkafka Cooperative JoinGroup 25", "metadata.owned_partitions.length = 0]"),
    ("librdkafka Eager SyncGroup 14", "real has SyncGroup v3, simulated has JoinGroup"),
    ("librdkafka Cooperative SyncGroup 14", "real has SyncGroup v3, simulated has JoinGroup"),
    ("librdkafka Eager OffsetFetch 15", "real has an error for the application"),
    ("librdkafka Eager OffsetFetch 16", "real has an error for the application"),
    ("librdkafka Eager OffsetFetch 30", "real has an error for the application"),
];

#[derive(Debug, Clone, Copy)]
struct Case {
    client: Client,
    api: ApiKey,
    mode: Mode,
    code: i16,
}

#[test]
fn simulated_members_react_to_errors_as_real_clients_do() {
    let is_full = std::env::var_os("GROUPSCOPE_FULL").is_some();
    let mut cases = all_cases();
    cases.retain(|it| is_full || QUICK.contains(&(it.api, it.mode, it.code)));
    // Parts of names, such as `java Timed,SyncGroup 27`.
    if let Ok(only) = std::env::var("GROUPSCOPE_CASES") {
        cases = all_cases();
        cases.retain(|it| only.split(',').any(|part| it.name().contains(part)));
    }
    assert!(!cases.is_empty(), "no case is selected");
    let plays: Vec<_> = cases.iter().flat_map(|&it| [(it, Actor::Real), (it, FAITHFUL)]).collect();
    let transcripts = side_by_side(&plays, |&(case, actor)| {
        Scene::play(case.setup(), actor, |scene, actor| case.story(scene, actor))
    });
    let mut surprises = Vec::new();
    for (case, pair) in cases.iter().zip(transcripts.chunks(2)) {
        let (name, real, simulated) = (case.name(), &pair[0], &pair[1]);
        let found = real.difference(simulated);
        let known = KNOWN.iter().find(|(case, _)| *case == name).map(|(_, text)| *text);
        let is_expected = match (&found, known) {
            (Some(found), Some(known)) => found.contains(known),
            (found, known) => found.is_none() && known.is_none(),
        };
        if !is_expected {
            println!("{name}\n  real\n{real}  simulated\n{simulated}");
            surprises.push(format!("{name}: expected {known:?}, found {found:?}"));
        }
    }
    let known = cases.iter().filter(|it| KNOWN.iter().any(|(name, _)| *name == it.name()));
    println!("{} refusals, {} with a listed difference", cases.len(), known.count());
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

fn all_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &client in Client::ALL {
        for &(api, modes, codes) in REFUSALS {
            for &mode in modes {
                cases.extend(codes.iter().map(|&code| Case { client, api, mode, code }));
            }
        }
    }
    cases
}

impl Case {
    fn name(self) -> String {
        format!("{} {:?} {} {}", self.client.name(), self.mode, self.api, self.code)
    }

    fn setup(self) -> Setup {
        Setup {
            client: self.client,
            is_cooperative: self.mode == Mode::Cooperative,
            has_timed_commits: self.mode == Mode::Timed,
        }
    }

    fn story(self, scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
        let mut refusals = vec![(self.api, ErrorCode(self.code))];
        if self.api == FIND {
            scene.proxy.refuse(&refusals);
            scene.start(actor);
        } else {
            scene.start(actor);
            scene.settle()?;
            if self.api != HEARTBEAT && self.mode != Mode::Timed {
                // Only a rebalance makes it send the request.
                refusals.insert(0, (HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS));
            }
            scene.proxy.refuse(&refusals);
            if self.mode == Mode::Timed {
                scene.produce();
            }
        }
        scene.wait_for("the request to refuse", |entries| {
            entries.iter().filter(|it| it.is_injected()).count() == refusals.len()
        })?;
        if matches!((self.api, self.code), (_, 15 | 16) | (COMMIT, 7)) {
            // A search in the background might otherwise lose a race with the close.
            scene.wait_for("a search for the coordinator", |entries| {
                since(entries, Entry::is_injected).iter().any(|it| it.is_success(FIND))
            })?;
        }
        if refusals.len() > 1 || self.starts_a_rebalance() {
            // Heartbeats that were already on their way would look like rest.
            scene.wait_for("the rebalance", |entries| {
                entries.iter().filter(|it| it.is_success(SYNC)).count() > 1
            })?;
        }
        scene.settle()?;
        scene.close()
    }

    fn starts_a_rebalance(self) -> bool {
        let is_dropped = (self.client, self.api, self.code) == (Client::Librdkafka, COMMIT, 27);
        matches!(self.code, 22 | 25 | 27) && !is_dropped
    }
}
