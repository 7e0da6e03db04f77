//! Versions, connections, timeouts, and the promises that the simulator relies on.

use std::collections::BTreeSet;

use groupscope_member::Client::{Java, Librdkafka};
use groupscope_member::{Client, ConnectionId, Input};
use groupscope_wire::ApiKey;

use crate::rig::*;

const SENT: [ApiKey; 9] =
    [ApiKey::API_VERSIONS, ApiKey::METADATA, FIND, JOIN, SYNC, HEARTBEAT, LEAVE, COMMIT, FETCH];

fn whole_life(mut rig: Rig) -> Rig {
    rig.broker.peers = Some(Vec::new());
    rig.run_for(6_000);
    rig.input(Input::Close);
    rig.run_for(100);
    rig
}

#[test]
fn every_pinned_version_carries_a_whole_life() {
    for &client in Client::ALL {
        for (api, version) in
            SENT.into_iter().flat_map(|api| api.versions().unwrap().map(move |it| (api, it)))
        {
            let mut config = config(client, &[]);
            config.pin_version(api, version).unwrap();
            if client == Client::KafkaJs && version == 10 && matches!(api, COMMIT | FETCH) {
                assert_has(&config.validate().unwrap_err().to_string(), "need Metadata version 10");
                continue;
            }
            let mut rig = whole_life(Rig::new(config));
            let (story, case) = (rig.story(), format!("{client:?} {api} {version}"));
            assert_eq!(rig.last(api).request.version, version, "{case}");
            assert_has(&story, "assigned [o0 o1 o2 o3 p0 p1]");
            assert!(
                story.ends_with("LeaveGroup, disconnect, disconnect, (Closed)"),
                "{case}: {story}"
            );
            assert_eq!(rig.last(JOIN).broker, 2, "{case}");
            assert!(rig.last(LEAVE).frame.windows(2).any(|bytes| bytes == b"m1"), "{case}");
            let commit = rig.last_commit();
            let orders = commit
                .topics
                .iter()
                .find(|it| it.name == "orders" || it.topic_id == topic_id("orders"));
            assert_eq!(orders.expect(&case).partitions[0].committed_offset, 6, "{case}");
        }
    }
}

#[test]
fn versions_fall_back_to_what_an_old_broker_has() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.broker.highest_versions.extend([(ApiKey::API_VERSIONS, 2), (JOIN, 3)]);
    let rig = whole_life(rig);
    let versions = |api| rig.sent(api).iter().map(|it| it.request.version).collect::<Vec<_>>();
    assert_eq!(versions(ApiKey::API_VERSIONS), [5, 2, 5, 2]);
    assert_eq!(versions(JOIN), [3]);
}

#[test]
fn broker_without_an_api_is_fatal() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.broker.highest_versions.remove(&JOIN);
    assert_has(&whole_life(rig).story(), "failed: the broker has no usable version of JoinGroup");
}

#[test]
fn refusal_of_an_anonymous_commit_is_not_about_the_member() {
    let mut config = config(Java, &[]);
    config.pin_version(COMMIT, 0).unwrap();
    let mut rig = Rig::new(config).settled();
    rig.refuse(COMMIT, 25);
    rig.run_for(5_000);
    assert_eq!(rig.story(), "Heartbeat, OffsetCommit");
}

#[test]
fn search_for_the_coordinator_backs_off_up_to_the_limit() {
    let mut rig = Rig::new(config(Java, &[]));
    (0..6).for_each(|_| rig.refuse(FIND, 15));
    rig.run_for(10_000);
    let gaps = rig.gaps(FIND);
    assert_eq!(gaps.len(), 6);
    for (gap, nominal) in gaps.into_iter().zip([100, 200, 400, 800, 1_000, 1_000]) {
        assert!((nominal * 8 / 10..=(nominal * 12 / 10).min(1_000)).contains(&(gap - 1)), "{gap}");
    }
}

#[test]
fn silent_broker_is_dropped_for_the_next() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.parked = vec![ApiKey::API_VERSIONS];
    rig.run_for(25_000);
    let tries = rig.sent(ApiKey::API_VERSIONS);
    assert_eq!(tries.iter().map(|it| it.broker).collect::<BTreeSet<_>>(), [1, 2, 3].into());
    assert_eq!(tries.iter().map(|it| it.connection.0).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn unanswered_join_and_sync_time_out_as_each_client_has_it() {
    let cases = [
        (Java, JOIN, 20_000),
        (Java, SYNC, 8_000),
        (Librdkafka, JOIN, 18_000),
        (Librdkafka, SYNC, 13_000),
    ];
    for (client, api, timeout_ms) in cases {
        let mut config = config(client, &SHORT_POLL);
        if client == Java {
            config.set("request.timeout.ms", "8000").unwrap();
        }
        let mut rig = Rig::new(config);
        rig.parked = vec![api];
        rig.run_for(100);
        rig.run_for(rig.last(api).at_ms + timeout_ms - 101);
        assert_lacks(&rig.story(), "disconnect");
        rig.run_for(1);
        assert_has(
            &rig.story(),
            "disconnect, lost coordinator RequestTimedOut, rejoining RequestFailed",
        );
        rig.parked.clear();
        rig.run_for(1_000);
        assert_has(&rig.story(), "(Stable)");
    }
}

#[test]
fn lost_or_garbled_connection_is_replaced_without_a_rebalance() {
    let garbled = |connection| Input::Frame { connection, bytes: vec![0, 0, 0, 1, 9] };
    for fault in [Input::ConnectionLost, garbled] {
        let mut rig = Rig::stable(Java, &[]);
        let old = rig.last(JOIN).connection;
        rig.input(fault(old));
        rig.run_for(3_000);
        let story = rig.story();
        assert_has(&story, "lost coordinator Disconnected");
        assert_lacks(&story, "rejoining");
        assert!(rig.last(HEARTBEAT).connection > old);
    }
}

#[test]
fn spurious_timers_and_frames_of_old_connections_do_nothing() {
    let mut rig = Rig::stable(Java, &[]);
    rig.input(Input::Timer);
    rig.input(Input::ConnectionLost(ConnectionId(99)));
    rig.input(Input::Frame { connection: ConnectionId(99), bytes: vec![1] });
    rig.input(Input::Stall { until_ms: 0 });
    assert_eq!(rig.story(), "");
}

#[test]
fn idle_hour_wakes_it_only_to_send() {
    for client in [Java, Client::Librdkafka] {
        let mut rig = Rig::stable(client, &[]);
        rig.wakes = 0;
        rig.run_for(3_600_000);
        let counts = [HEARTBEAT, COMMIT, ApiKey::METADATA]
            .map(|api| rig.times(api).iter().filter(|&&at_ms| at_ms > 100).count());
        assert_eq!(counts, [1_200, 720, 12]);
        assert!(rig.wakes <= counts.iter().sum(), "{}", rig.wakes);
    }
}

/// Whatever went wrong, a member ends up stable with its partitions, and then closes.
#[test]
fn recovers_from_any_run_of_faults() {
    for seed in 0..600_u64 {
        let mut state = seed;
        let mut pick = |bound: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            ((state >> 33) % bound as u64) as usize
        };
        let client = Client::ALL[pick(Client::ALL.len())];
        let names = if client == Client::KafkaJs {
            ["roundrobin"; 2]
        } else {
            ["range", "cooperative-sticky"]
        };
        let strategy = (STRATEGY, names[pick(2)]);
        let mut config = config(client, &[SHORT_POLL[0], SHORT_POLL[1], strategy]);
        config.set_revoke_time_ms([0, 0, 4_000][pick(3)]);
        let mut rig = Rig::new(config);
        rig.broker.peers = Some(Vec::new());
        for _ in 0..30 {
            match pick(8) {
                0 => rig.stall_for(pick(20_000) as u64),
                1 => rig.parked = vec![SENT[pick(9)]],
                2 => rig.parked.clear(),
                3 => rig.input(Input::ConnectionLost(rig.last(ApiKey::API_VERSIONS).connection)),
                4 => rig.input(Input::Subscribe(topics(&["orders", "payments"][..pick(3)]))),
                5 => rig.broker.peers = Some(vec![peer("z", 3, |_| {}); pick(2)]),
                _ => {
                    rig.refuse([JOIN, SYNC, HEARTBEAT, COMMIT][pick(4)], [15, 16, 25, 27][pick(4)])
                }
            }
            rig.run_for([1, 3, 500, 7_000][pick(4)]);
        }
        rig.parked.clear();
        rig.broker.refusals.clear();
        rig.broker.peers = Some(Vec::new());
        rig.input(Input::Subscribe(topics(&["orders", "refunds"])));
        rig.run_for(60_000);
        let story = rig.story();
        assert_eq!(owned_after(&story), ["o0", "o1", "o2", "o3", "r0"].into(), "{seed}: {story}");
        assert!(story.rsplit('(').next().unwrap().starts_with("Stable"), "{seed}: {story}");
        rig.input(Input::Close);
        rig.run_for(5_000);
        let story = story + ", " + &rig.story();
        assert!(story.ends_with("(Closed)") && owned_after(&story).is_empty(), "{seed}: {story}");
    }
}

/// Also checks that nothing is taken twice, or given up without being owned.
fn owned_after(story: &str) -> BTreeSet<&str> {
    let mut owned = BTreeSet::new();
    for (verb, list) in story.split(", ").filter_map(|line| line.split_once(" [")) {
        for partition in list.trim_end_matches(']').split_whitespace() {
            let changed =
                if verb == "assigned" { owned.insert(partition) } else { owned.remove(partition) };
            assert!(changed, "{verb} {partition} in {story}");
        }
    }
    owned
}
