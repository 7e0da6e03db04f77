//! Whole lives of a member: it shares, is evicted, restarts, and sees a topic grow.

use groupscope_events::MemberEvent;
use groupscope_fidelity::{Kind, is_left_out, pick_named, side_by_side};
use groupscope_member::{Action, Client, MemberConfig};
use groupscope_wire::{ApiKey, ErrorCode};

use crate::AT_ONCE;
use crate::progress::successes;
use crate::scene::{Actor, FAITHFUL, Halt, Scene, Setup};
use crate::timeline::{Entry, since};

struct Story {
    name: &'static str,
    play: fn(&mut Scene, Actor) -> Result<(), Halt>,
    is_for: fn(Setup) -> bool,
    /// What the real client's transcript must mention, and must not.
    shows: &'static [&'static str],
    lacks: &'static [&'static str],
}

const STRATEGY: &str = "partition.assignment.strategy";
const STALL_MS: u64 = 7_000;
const SHORT_LIMITS: &[(&str, &str)] = &[
    ("session.timeout.ms", "4000"),
    ("max.poll.interval.ms", "4000"),
    ("heartbeat_in_handler", "true"),
];

const STORIES: &[Story] = &[
    Story {
        name: "life",
        play: life,
        is_for: |_| true,
        shows: &["REBALANCE_IN_PROGRESS", "UNKNOWN_MEMBER_ID", "committed {\"", "LeaveGroup"],
        lacks: &[],
    },
    Story {
        name: "static-restart",
        play: static_restart,
        is_for: |it| it.client != Client::KafkaJs,
        shows: &["REBALANCE_IN_PROGRESS", "committed {\""],
        lacks: &["MEMBER_ID_REQUIRED", "LeaveGroup"],
    },
    Story { name: "growth", play: growth, is_for: |_| true, shows: &["parcels:2"], lacks: &[] },
    // Two hazards of the fault search. In each, a subscribed partition is left without an owner.
    Story {
        name: "static-changes-topics",
        play: static_changes_topics,
        is_for: |it| !it.is_cooperative && !matches!(it.client, Client::KafkaJs | Client::FranzGo),
        shows: &["orders:0"],
        lacks: &["parcels:"],
    },
    Story {
        name: "leader-ignores-growth",
        play: leader_ignores_growth,
        is_for: |it| !it.is_cooperative && it.client == Client::Librdkafka,
        shows: &["parcels:1"],
        lacks: &["parcels:2"],
    },
    Story {
        name: "static-leader-rejoins-for-topics",
        play: static_changes_topics,
        is_for: |it| !it.is_cooperative && it.client == Client::FranzGo,
        shows: &["parcels:0"],
        lacks: &[],
    },
    Story {
        name: "sticky",
        play: |scene, actor| with(&[(STRATEGY, "sticky")], life, scene, actor),
        is_for: |it| !it.is_cooperative && is_go(it),
        shows: &["REBALANCE_IN_PROGRESS"],
        lacks: &[],
    },
    Story {
        name: "outvoted",
        play: |scene, actor| {
            with(&[(STRATEGY, "cooperative-sticky,range")], outvoted, scene, actor)
        },
        is_for: |it| !it.is_cooperative && is_go(it),
        shows: &["REBALANCE_IN_PROGRESS"],
        lacks: &[],
    },
    Story {
        name: "stall-costs-session",
        play: |scene, actor| with(&SHORT_LIMITS[..2], stall, scene, actor),
        is_for: |it| it.client == Client::KafkaJs,
        shows: &["UNKNOWN_MEMBER_ID"],
        lacks: &[],
    },
    Story {
        name: "stall-costs-nothing",
        play: |scene, actor| {
            let count = if is_go(scene.setup) { 2 } else { 3 };
            with(&SHORT_LIMITS[..count], stall, scene, actor)
        },
        is_for: |it| !it.is_cooperative && (is_go(it) || it.client == Client::KafkaJs),
        shows: &["LeaveGroup"],
        lacks: &["UNKNOWN_MEMBER_ID"],
    },
    Story {
        name: "stall-misses-poll",
        play: |scene, actor| with(&SHORT_LIMITS[..2], stall, scene, actor),
        is_for: |it| !it.is_cooperative && matches!(it.client, Client::Java | Client::Librdkafka),
        shows: &["Lost"],
        lacks: &["UNKNOWN_MEMBER_ID"],
    },
    Story {
        name: "shared-instance-id",
        play: shared_instance_id,
        is_for: |it| !it.is_cooperative && is_go(it),
        shows: &["FENCED_INSTANCE_ID"],
        lacks: &[],
    },
    Story {
        name: "leader-deals-own-topics",
        play: leader_deals_own_topics,
        is_for: |it| it.client == Client::KafkaJs,
        shows: &["Assigned {\"orders:0\"}", "Assigned {}"],
        lacks: &["parcels:"],
    },
];

#[test]
fn simulated_members_send_what_real_clients_send() {
    let mut cases = Vec::new();
    for story in STORIES {
        for &client in Client::ALL {
            let cooperative =
                (client != Client::KafkaJs).then(|| ("Cooperative", Setup::cooperative(client)));
            for (mode, setup) in [("Eager", Setup::plain(client))].into_iter().chain(cooperative) {
                let name = format!("{} {mode} {}", client.name(), story.name);
                cases.extend((story.is_for)(setup).then_some((name, story, setup)));
            }
        }
    }
    let cases = pick_named(Kind::Story, cases, |it| it.0.clone(), |_| true);
    let plays: Vec<_> = cases.iter().flat_map(|it| [(it, Actor::Real), (it, FAITHFUL)]).collect();
    let transcripts = side_by_side(AT_ONCE, &plays, |_, &((_, story, setup), actor)| {
        Scene::play(*setup, actor, story.play)
    });
    let mut surprises = Vec::new();
    for ((name, story, setup), pair) in cases.iter().zip(crate::in_pairs(transcripts)) {
        let are_alike = |real: &crate::Transcript, ours: &_| real.difference(ours).is_none();
        let play = |actor| Scene::play(*setup, actor, story.play);
        let [real, simulated] = &crate::replayed_if_different(name, pair, are_alike, play);
        println!("{name}: {} requests, rests and callbacks", real.lines.len());
        let missing = story.shows.iter().find(|it| !real.mentions(it));
        let unwanted = story.lacks.iter().chain(&["a fatal error"]).find(|it| real.mentions(it));
        let surprise = (real.difference(simulated))
            .or(missing.map(|it| format!("real has no {it}")))
            .or(unwanted.map(|it| format!("real has {it}")));
        if let Some(surprise) = surprise {
            println!("  real\n{real}  simulated\n{simulated}");
            surprises.push(format!("{name}: {surprise}"));
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn a_wrong_version_field_or_sequence_is_noticed() {
    if is_left_out() {
        return;
    }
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
            "real has OffsetCommit v9, simulated has Revoked",
        ),
    ];
    let mut wrong =
        mistakes.map(|(change, said)| (Actor::Simulated(change, |_| {}), said)).to_vec();
    let revokes_last = |turn: &mut [Action]| {
        turn.sort_by_key(|it| matches!(it, Action::Event(MemberEvent::Revoked(_))))
    };
    wrong.push((
        Actor::Simulated(|_| {}, revokes_last),
        "\"parcels:1\"}, simulated has JoinGroup v9",
    ));
    let actors: Vec<_> = [Actor::Real].into_iter().chain(wrong.iter().map(|it| it.0)).collect();
    let setup = Setup::plain(Client::Java);
    let transcripts = side_by_side(AT_ONCE, &actors, |_, &actor| Scene::play(setup, actor, life));
    for (wrong, (_, expected)) in transcripts[1..].iter().zip(wrong) {
        let found = transcripts[0].difference(wrong).unwrap_or_default();
        assert!(found.contains(expected), "{expected:?} is not in {found:?}");
    }
}

fn is_go(setup: Setup) -> bool {
    matches!(setup.client, Client::Sarama | Client::FranzGo)
}

fn with(
    settings: &'static [(&str, &str)],
    story: fn(&mut Scene, Actor) -> Result<(), Halt>,
    scene: &mut Scene,
    actor: Actor,
) -> Result<(), Halt> {
    scene.setup.more = settings;
    story(scene, actor)
}

fn life(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    // Once evicted, sarama still tries to commit. The refusals cover that.
    scene.setup.has_timed_commits |= scene.setup.client == Client::Sarama;
    scene.start(actor);
    scene.settle()?;
    share(scene, 1)?;

    // The broker waits for a member that has been given an id, so both are in the next round.
    scene.outsider.evict(&scene.timeline);
    scene.wait_for("a new member id", |entries| {
        let recent = since(entries, |it| matches!(it, Entry::Steady));
        recent.iter().any(|it| it.is_answer(ApiKey::JOIN_GROUP, ErrorCode::MEMBER_ID_REQUIRED))
    })?;
    scene.outsider.take_part(assignor(scene), &scene.topics);
    scene.settle()?;
    scene.close()
}

/// It comes back to its partitions without a rebalance, and still leads the next one.
fn static_restart(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.is_static = true;
    scene.start(actor);
    scene.settle()?;
    scene.close()?;
    scene.start(actor);
    scene.settle()?;
    share(scene, 2)?;
    scene.close()
}

fn growth(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.refreshes_metadata = true;
    scene.start(actor);
    scene.settle()?;
    scene.grow();
    scene.wait_for_round(2)?;
    scene.settle()?;
    scene.close()
}

fn static_changes_topics(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    (scene.setup.is_static, scene.setup.refreshes_metadata) = (true, true);
    scene.start_reading(actor, &[0]);
    scene.settle()?;
    scene.close()?;
    scene.start(actor);
    scene.wait_for_refreshes()?;
    scene.settle()?;
    scene.close()
}

/// The topic that grows is read only by a Java follower.
fn leader_ignores_growth(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.refreshes_metadata = true;
    scene.start_reading(actor, &[0]);
    scene.settle()?;
    let follower = scene.add_neighbour(Setup { client: Client::Java, ..scene.setup });
    follower.start_reading(actor, &[1]);
    follower.settle()?;
    scene.settle()?;
    scene.grow();
    scene.wait_for_refreshes()?;
    let follower = scene.neighbour.as_mut().unwrap();
    follower.wait_for_refreshes()?;
    follower.settle()?;
    scene.settle()
}

/// The second member offers only range, so the group turns from cooperative-sticky to that.
fn outvoted(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.start(actor);
    scene.settle()?;
    scene.outsider.take_part("range", &scene.topics);
    scene.wait_for_round(2)?;
    scene.settle()?;
    scene.close()
}

fn stall(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.has_timed_commits = true;
    scene.start(actor);
    scene.settle()?;
    scene.stall(STALL_MS);
    if !is_go(scene.setup) && scene.setup.more.len() < SHORT_LIMITS.len() {
        scene.wait_for_round(2)?;
    }
    scene.settle()?;
    scene.close()
}

/// The first process keeps trying under its old member id, and never wins its place back.
fn shared_instance_id(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    (scene.setup.more, scene.setup.has_timed_commits) = (&[("group.instance.id", "a")], true);
    scene.start(actor);
    scene.settle()?;
    scene.add_neighbour(scene.setup).start(actor);
    scene.wait_for("two fenced joins", |entries| {
        let is_fenced =
            |it: &&Entry| it.is_answer(ApiKey::JOIN_GROUP, ErrorCode::FENCED_INSTANCE_ID);
        entries.iter().filter(is_fenced).count() >= 2
    })?;
    scene.neighbour.as_mut().unwrap().settle()
}

/// The follower is dealt half of the leader's topic and drops it. Its own topic is dealt to nobody.
fn leader_deals_own_topics(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.start_reading(actor, &[0]);
    scene.settle()?;
    let follower = scene.add_neighbour(scene.setup);
    follower.start_reading(actor, &[1]);
    follower.wait_for("heartbeats", |entries| successes(entries, ApiKey::HEARTBEAT) >= 2)?;
    scene.wait_for_round(2)?;
    scene.settle()
}

/// A second member wants one of the two topics, which leaves a sticky leader no choice.
fn share(scene: &mut Scene, past_rounds: usize) -> Result<(), Halt> {
    scene.outsider.take_part(assignor(scene), &scene.topics);
    if scene.setup.is_cooperative {
        scene.outsider.heartbeat_until_rebalance();
        scene.outsider.take_part(assignor(scene), &scene.topics);
    }
    scene.wait_for_round(past_rounds + 1 + usize::from(scene.setup.is_cooperative))?;
    scene.settle()
}

fn assignor(scene: &Scene) -> &'static str {
    match scene.setup {
        Setup { more: [(STRATEGY, chosen)], .. } => chosen,
        Setup { client: Client::KafkaJs, .. } => "RoundRobinAssigner",
        Setup { is_cooperative: true, .. } => "cooperative-sticky",
        _ => "range",
    }
}
