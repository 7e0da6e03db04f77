//! Whole lives of a KIP-848 member.

use std::thread;
use std::time::Duration;

use groupscope_fidelity::variable;
use groupscope_member::Client;
use groupscope_wire::messages::ConsumerGroupHeartbeatRequest;
use groupscope_wire::{ApiKey, ErrorCode, Response};

use super::{Case, HEARTBEAT, set_interval};
use crate::progress::{owned, successes};
use crate::scene::{Actor, Halt, Scene};
use crate::timeline::{Callback, Entry};

type Story = fn(&mut Scene, Actor) -> Result<(), Halt>;

/// A name, the story, and what the transcripts of Java, librdkafka and franz-go must each mention.
const STORIES: &[(&str, Story, [&str; 3])] = &[
    ("life", life, ["UNKNOWN_MEMBER_ID"; 3]),
    ("static-restart", static_restart, ["-2 pausing", "-2 pausing", "INVALID_REQUEST at epoch -2"]),
    ("shared-instance-id", shared_instance_id, ["UNRELEASED_INSTANCE_ID"; 3]),
    ("missed-poll", missed_poll, ["Lost", "Lost", "Revoked"]),
    ("pattern", pattern, ["parcels:1"; 3]),
    ("more-topics", more_topics, ["Assigned {\"parcels:0\", \"parcels:1\"}"; 3]),
    ("growth", growth, ["Assigned {\"parcels:2\"}"; 3]),
    ("empty-start", empty_start, ["Assigned {}", "parcels:1", "Assigned {}"]),
    ("no-timer", no_timer, ["with partitions"; 3]),
    ("old-broker", old_broker, ["a fatal error", "FindCoordinator", "JoinGroup"]),
];

const QUICK: &[&str] = &["life", "static-restart", "pattern"];

pub(super) fn cases(client: Client) -> impl Iterator<Item = Case> {
    let column = super::clients().position(|it| it == client).unwrap();
    STORIES.iter().map(move |&(name, story, shows)| Case {
        name: format!("{} {name}", client.name()),
        client,
        play: Box::new(story),
        shows: vec![shows[column]],
        is_quick: QUICK.contains(&name),
    })
}

/// It shares with a second member, inherits from it, is evicted, and closes.
fn life(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.start(actor);
    scene.settle()?;
    rival(scene, JOIN, None);
    hold(scene, 2)?;
    rival(scene, LEAVE, None);
    hold(scene, 4)?;
    scene.outsider.evict(&scene.timeline);
    scene.wait_for("the loss", |entries| {
        entries.iter().any(|it| matches!(it, Entry::Callback(Callback::Lost, _)))
    })?;
    scene.settle()?;
    scene.close()
}

/// With every setting that a heartbeat carries.
fn static_restart(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.is_static = true;
    scene.setup.more = &[
        ("client.rack", "east"),
        ("group.remote.assignor", "range"),
        ("max.poll.interval.ms", "200000"),
    ];
    scene.start(actor);
    scene.settle()?;
    scene.close()?;
    if scene.setup.client == Client::FranzGo {
        // It leaves without its instance id, and is refused. This spares the wait for its session.
        let id = scene.timeline.entries().iter().find_map(Entry::given_id).unwrap().to_owned();
        send_as(scene, &id, PAUSE, Some("a"));
    }
    scene.start(actor);
    scene.settle()?;
    scene.close()
}

fn shared_instance_id(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.is_static = true;
    rival(scene, JOIN, Some("a"));
    scene.start(actor);
    scene.wait_for("a second refusal", |entries| {
        let is_refused = |it: &&Entry| it.is_answer(HEARTBEAT, ErrorCode::UNRELEASED_INSTANCE_ID);
        entries.iter().filter(is_refused).count() >= 2
    })?;
    rival(scene, PAUSE, Some("a"));
    scene.settle()
}

fn missed_poll(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.has_timed_commits = true;
    scene.setup.more = &[("max.poll.interval.ms", "5000")];
    scene.start(actor);
    scene.settle()?;
    scene.stall(8_000);
    if scene.setup.client != Client::FranzGo {
        scene.wait_for("the loss", |entries| {
            entries.iter().any(|it| matches!(it, Entry::Callback(Callback::Lost, _)))
        })?;
    }
    scene.settle()?;
    scene.close()
}

fn pattern(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.has_pattern = true;
    scene.start_reading(actor, &[]);
    scene.settle()?;
    scene.close()
}

fn more_topics(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.start_reading(actor, &[0]);
    scene.settle()?;
    scene.subscribe_to_both();
    hold(scene, 4)?;
    scene.close()
}

fn growth(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.setup.refreshes_metadata = true;
    scene.start(actor);
    scene.settle()?;
    scene.grow();
    hold(scene, 5)?;
    scene.close()
}

/// The second member is there first, and never gives anything up.
fn empty_start(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    rival(scene, JOIN, None);
    scene.start_reading(actor, &[1]);
    scene.wait_for("some heartbeats", |entries| successes(entries, HEARTBEAT) >= 4)?;
    rival(scene, LEAVE, None);
    hold(scene, 2)?;
    scene.close()
}

/// With ten minutes between heartbeats, it sends only those that it hurries.
fn no_timer(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.proxy.edit_replies(|reply| set_interval(reply, 600_000));
    scene.start(actor);
    scene.wait_for("the acknowledgement and the offsets", |entries| {
        successes(entries, HEARTBEAT) >= 2 && successes(entries, ApiKey::OFFSET_FETCH) >= 1
    })
}

fn old_broker(scene: &mut Scene, actor: Actor) -> Result<(), Halt> {
    scene.proxy.edit_replies(|reply| {
        if let Response::ApiVersions(reply) = reply {
            reply.api_keys.retain(|it| it.api_key != HEARTBEAT);
        }
    });
    scene.start(actor);
    if scene.setup.client == Client::Librdkafka {
        // It neither joins nor fails, so there is nothing to wait for.
        scene.wait_for("the coordinator", |it| successes(it, ApiKey::FIND_COORDINATOR) > 0)?;
        thread::sleep(Duration::from_secs(5));
        return Ok(());
    }
    scene.settle()?;
    scene.close()
}

pub(super) const JOIN: i32 = 0;
const LEAVE: i32 = -1;
const PAUSE: i32 = -2;

/// One heartbeat of a second member. It wants only the second topic, which leaves `uniform` no choice.
pub(super) fn rival(scene: &Scene, member_epoch: i32, instance_id: Option<&str>) {
    send_as(scene, "rival", member_epoch, instance_id);
}

fn send_as(scene: &Scene, member_id: &str, member_epoch: i32, instance_id: Option<&str>) {
    let joins = member_epoch == JOIN;
    let request = ConsumerGroupHeartbeatRequest {
        group_id: scene.group.clone(),
        member_id: member_id.into(),
        member_epoch,
        instance_id: instance_id.map(str::to_owned),
        rebalance_timeout_ms: 300_000,
        subscribed_topic_names: joins.then(|| vec![scene.topics[1].clone()]),
        topic_partitions: joins.then(Vec::new),
        ..Default::default()
    };
    let mut client =
        groupscope_testkit::Client::connect(&variable("GROUPSCOPE_KAFKA"), "b").unwrap();
    assert_eq!(client.ask(1, request.into()).unwrap().error(), ErrorCode::NONE);
}

/// Waits until it is at rest with that many partitions.
pub(super) fn hold(scene: &mut Scene, count: usize) -> Result<(), Halt> {
    scene.wait_for("its new share", |entries| owned(entries).len() == count)?;
    scene.settle()
}
