//! A member's whole life: it joins, shares with a second member, is evicted, returns and closes.

use groupscope_member::{Client, MemberConfig};
use groupscope_wire::{ApiKey, ErrorCode};

use crate::scene::{Actor, FAITHFUL, Halt, Scene, Setup};
use crate::side_by_side;
use crate::timeline::{Entry, since};

#[test]
fn simulated_members_send_what_real_clients_send() {
    let setups = Client::ALL.iter().flat_map(|&client| {
        [false, true].map(|is_cooperative| Setup {
            client,
            is_cooperative,
            has_timed_commits: false,
        })
    });
    let plays: Vec<_> = setups.flat_map(|it| [(it, Actor::Real), (it, FAITHFUL)]).collect();
    let transcripts = side_by_side(&plays, |&(setup, actor)| Scene::play(setup, actor, life));
    let mut differences = Vec::new();
    for (play, pair) in plays.chunks(2).zip(transcripts.chunks(2)) {
        let (setup, real, simulated) = (play[0].0, &pair[0], &pair[1]);
        println!("{setup:?}: {} requests, rests and callbacks", real.lines.len());
        if let Some(difference) = real.difference(simulated) {
            println!("  real\n{real}  simulated\n{simulated}");
            differences.push(format!("{setup:?}: {difference}"));
        }
        for step in ["REBALANCE_IN_PROGRESS", "UNKNOWN_MEMBER_ID", "OffsetCommit", "LeaveGroup"] {
            assert!(real.lines.iter().any(|it| it.title.contains(step)), "{setup:?}: no {step}");
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_wrong_version_field_or_sequence_is_noticed() {
    type Mistake = (fn(&mut MemberConfig), &'static str);
    let mistakes: [Mistake; 4] = [
        (
            |it| it.pin_version(ApiKey::HEARTBEAT, 3).unwrap(),
            "real has Heartbeat v4, simulated has Heartbeat v3",
        ),
        (
            |it| it.set("session.timeout.ms", "44000").unwrap(),
            "simulated has [session_timeout_ms = 44000]",
        ),
        (|it| it.set("client.rack", "east").unwrap(), "metadata.rack_id = \"east\""),
        (
            |it| it.set("enable.auto.commit", "false").unwrap(),
            "real has OffsetCommit v9, simulated has JoinGroup v9",
        ),
    ];
    let setup = Setup { client: Client::Java, is_cooperative: false, has_timed_commits: false };
    let mut actors = vec![Actor::Real];
    actors.extend(mistakes.map(|(change, _)| Actor::Simulated(change)));
    let transcripts = side_by_side(&actors, |&actor| Scene::play(setup, actor, life));
    for (wrong, (_, expected)) in transcripts[1..].iter().zip(mistakes) {
        let found = transcripts[0].difference(wrong).unwrap_or_default();
        assert!(found.contains(expected), "{expected:?} is not in {found:?}");
    }
}

fn life(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    let assignor = if scene.setup.is_cooperative { "cooperative-sticky" } else { "range" };
    scene.start(actor);
    scene.settle()?;

    // The second member wants one of the two topics, which leaves a sticky leader no choice.
    scene.outsider.take_part(assignor, &scene.topics);
    if scene.setup.is_cooperative {
        scene.outsider.heartbeat_until_rebalance();
        scene.outsider.take_part(assignor, &scene.topics);
    }
    let rounds = if scene.setup.is_cooperative { 3 } else { 2 };
    scene.wait_for("the rebalance", |entries| {
        entries.iter().filter(|it| it.is_success(ApiKey::SYNC_GROUP)).count() == rounds
    })?;
    scene.settle()?;

    // The broker waits for a member that has been given an id, so both are in the next round.
    scene.outsider.evict(&scene.timeline);
    scene.wait_for("a new member id", |entries| {
        let recent = since(entries, |it| matches!(it, Entry::Steady));
        recent.iter().any(|it| it.is_answer(ApiKey::JOIN_GROUP, ErrorCode::MEMBER_ID_REQUIRED))
    })?;
    scene.outsider.take_part(assignor, &scene.topics);
    scene.settle()?;
    scene.close()
}
