//! A bounded trace shows the same group as an unbounded one.

use groupscope_observe::{Limits, Sight};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Happening, Holder, Snapshot, Step, Trace};
use groupscope_wire::ApiKey;

use crate::replay::Replay;
use crate::server::{Client, GROUP, Server, with_two_members};
use crate::simulated::scenarios;

pub(crate) fn limits(steps: usize, bytes: usize, groups: usize) -> Limits {
    let mut limits = Limits::default();
    (limits.steps_per_group, limits.bytes_per_group, limits.groups) = (steps, bytes, groups);
    limits
}

/// All that the views draw of the present, with names for positions and Unix times for offsets.
fn present(saved: &Saved) -> String {
    let (trace, analysis) = (&saved.trace, Analysis::new(&saved.trace, GroupId(0)));
    let now: &Snapshot = analysis.latest();
    let deadline_ms = now.join_deadline_ms.map(|at_ms| at_ms + saved.began_unix_ms.unwrap());
    let members = now.members.iter().chain(&now.pending);
    let members: Vec<_> = members
        .map(|it| (&it.id, it.client.map(|it| trace.name(it)), it.joined, &it.standing))
        .collect();
    let consumers =
        now.consumers.iter().filter(|(client, it)| now.is_member(**client) || !it.owned.is_empty());
    let consumers: Vec<_> = consumers
        .map(|(client, it)| {
            (trace.name(*client), it.status(), &it.owned, &it.topics, &it.member_id)
        })
        .collect();
    let holders = analysis.ownership().lanes().map(|(_, _, stretches)| {
        match stretches.last().unwrap().holder {
            Holder::Reader(client) => trace.name(client).to_owned(),
            Holder::Stuck(client) => format!("stuck with {}", trace.name(client)),
            other => format!("{other:?}"),
        }
    });
    let group = (
        now.state,
        now.generation,
        now.target_epoch,
        &now.protocol,
        &now.leader_id,
        now.coordinator,
        deadline_ms,
    );
    format!(
        "{group:?}\n{members:?}\n{consumers:?}\n{:?}\n{:?}",
        now.unread(),
        holders.collect::<Vec<_>>()
    )
}

fn is_cut(trace: &Trace) -> bool {
    trace.steps.iter().any(|step| matches!(step.happening(), Some(Happening::Resumed { .. })))
}

fn frame_bytes(trace: &Trace) -> usize {
    trace.steps.iter().filter_map(|step| Some(step.message()?.bytes.as_ref()?.len())).sum()
}

#[test]
fn at_every_step_a_trimmed_trace_ends_in_the_same_state() {
    let mut cuts = 0;
    for (name, trace) in scenarios() {
        let mut whole = Replay::new(&trace, Limits::default());
        let tight =
            [limits(8, usize::MAX, 1), limits(24, usize::MAX, 1), limits(usize::MAX, 6000, 1)];
        let mut trimmed = tight.map(|limits| (limits, Replay::new(&trace, limits)));
        for index in 0..trace.steps.len() {
            whole.play(index);
            let expected = whole.saved().as_ref().map(present);
            for (limits, replay) in &mut trimmed {
                replay.play(index);
                assert_eq!(
                    replay.saved().as_ref().map(present),
                    expected,
                    "{name}, step {index}, {limits:?}"
                );
            }
        }
        for (_, replay) in &trimmed {
            let saved = replay.saved().unwrap();
            cuts += usize::from(saved.is_trimmed && is_cut(&saved.trace));
            assert_eq!(Saved::read(&saved.write()), Ok(saved));
            assert_eq!(replay.reports, whole.reports, "{name}");
        }
    }
    // A few examples are too short to be cut under every limit.
    assert!(cuts >= 50, "{cuts}");
}

#[test]
fn routine_requests_go_before_any_history() {
    let (mut server, clients) = with_two_members(limits(200, usize::MAX, 1));
    let history = server.trace().steps;
    for round in 0..1000 {
        let client = &clients[round % 2];
        server.wait(500);
        server.send(client, if round % 3 == 0 { client.commit() } else { client.heartbeat() });
        assert!(server.recorder.saved(GROUP, server.now_ms).unwrap().trace.steps.len() <= 202);
    }
    let trace = server.trace();
    assert_eq!(trace.steps[..history.len()], history);
    assert!(
        trace
            .steps
            .iter()
            .rev()
            .take(24)
            .filter_map(Step::message)
            .any(|it| it.api == ApiKey::HEARTBEAT)
    );
}

#[test]
fn endless_comings_and_goings_stay_within_the_limits() {
    let mut server = Server::new(limits(400, 30_000, 1));
    let mut clients = [Client::new(0, "first"), Client::new(1, "rdkafka")];
    server.rebalance(&mut clients);
    for connection in 2..400 {
        let [staying, leaving] = clients;
        server.send(&leaving, leaving.leave(None));
        server.see(Sight::Closed { connection: leaving.connection });
        clients = [Client::new(connection, &format!("pod-{connection}")), staying];
        server.rebalance(&mut clients);
        clients.reverse();
    }
    let trace = server.trace();
    assert!(trace.clients.len() < 100 && trace.steps.len() < 420 && frame_bytes(&trace) < 30_000);
    let cards = server.cards();
    assert_eq!(
        (&*cards[0], &*cards[cards.len() - 1]),
        ("first reading orders 1, 3", "pod-399 reading orders 0, 2")
    );
    assert!(Analysis::new(&trace, GroupId(0)).rebalances().iter().all(|it| it.start.is_some()));
}

#[test]
fn a_large_frame_is_kept_without_its_bytes_and_still_understood() {
    let mut server = Server::new(limits(1000, 80_000, 1));
    server.rebalance(&mut [Client::new(1, &"a".repeat(5500))]);
    let trace = server.trace();
    assert!(trace.steps.iter().filter_map(Step::message).any(|it| it.bytes.is_none()));
    assert!(server.cards()[0].ends_with("reading orders 0–3"));
}

#[test]
fn the_quietest_group_without_members_makes_way() {
    let (mut server, _) = with_two_members(limits(1000, usize::MAX, 4));
    let stranger = |group: &str| Client { group: group.to_owned(), ..Client::new(9, "admin") };
    for group in ["x", "y", "z", "x", "w"] {
        server.send(&stranger(group), stranger(group).commit());
    }
    assert_eq!(server.recorder.groups(), [GROUP, "w", "x", "z"]);
    for group in ["none-1", "none-2", "none-3"] {
        server.send(&stranger(group), stranger(group).heartbeat());
    }
    assert_eq!(server.recorder.groups(), [GROUP, "none-3", "w", "x"]);
}

#[test]
fn groups_with_members_share_the_room_and_one_that_went_is_picked_up_again() {
    let (mut server, [a, _]) = with_two_members(limits(1000, usize::MAX, 1));
    let add_groups = |server: &mut Server, numbers: std::ops::Range<u64>| {
        for number in numbers {
            let group = format!("group-{number}");
            server.join(&mut Client { group, ..Client::new(100 + number, "other") });
        }
    };
    add_groups(&mut server, 1..10);
    assert_eq!(server.recorder.groups().len(), 10);
    (0..200).for_each(|_| drop(server.send(&a, a.heartbeat())));
    assert!(server.trace().steps.len() <= 110);

    add_groups(&mut server, 10..40);
    assert_eq!(server.recorder.groups().len(), 25);
    assert!(server.recorder.saved(GROUP, server.now_ms).is_none());
    server.send(&a, a.heartbeat());
    assert_eq!(server.cards(), ["a reading orders 0, 2", "b reading orders 1, 3"]);
    assert_eq!(Analysis::new(&server.trace(), GroupId(0)).latest().generation, 1);
}
