//! What sets KafkaJS, sarama and franz-go apart. The `kafka` suite compares them with the real ones.

use groupscope_assign::Assignor;
use groupscope_member::Client::{FranzGo, Java, KafkaJs, Librdkafka, Sarama};
use groupscope_wire::Request;
use groupscope_wire::consumer::Assignment;

use crate::rig::*;

const EAGER: (&str, &str) = (STRATEGY, "range");

#[test]
fn kafkajs_has_a_name_of_its_own_for_roundrobin() {
    for given in ["roundrobin", "RoundRobinAssigner"] {
        let rig = Rig::stable(KafkaJs, &[(STRATEGY, given)]);
        assert_eq!(rig.last_join().protocols[0].name, "RoundRobinAssigner");
    }
    assert!(config(Java, &[]).set(STRATEGY, "RoundRobinAssigner").is_err());
}

#[test]
fn what_a_client_lacks_is_refused_by_name() {
    let cases = [
        (KafkaJs, STRATEGY, "range", "kafkajs has no `range` assignor; choose roundrobin"),
        (KafkaJs, "auto.commit.interval.ms", "1", "kafkajs has nothing like `auto.commit."),
        (FranzGo, "socket.timeout.ms", "100", "franz-go takes `request.timeout.ms`"),
        (Sarama, "heartbeat_in_handler", "true", "sarama has nothing like `heartbeat_in_handler`"),
        (Sarama, "", "250", "unknown key ``"),
    ];
    for (client, key, value, explanation) in cases {
        assert_has(&config(client, &[]).set(key, value).unwrap_err().to_string(), explanation);
    }
    let refusal = config(KafkaJs, &[STATIC]).validate().unwrap_err();
    assert_eq!(refusal.to_string(), "kafkajs has no static membership");
}

#[test]
fn only_kafkajs_falls_silent_in_a_stall_and_none_of_the_three_leaves() {
    let cases = [
        (KafkaJs, None, 0),
        (KafkaJs, Some(("heartbeat_in_handler", "true")), 30),
        (Sarama, None, 30),
        (FranzGo, Some(EAGER), 30),
    ];
    for (client, setting, heartbeats) in cases {
        let mut rig = Rig::stable(client, setting.as_slice());
        let before = rig.sent(HEARTBEAT).len();
        rig.stall_for(100_000);
        rig.run_for(90_000);
        assert_eq!(rig.sent(HEARTBEAT).len() - before, heartbeats, "{client:?}");
        assert_lacks(&rig.story(), "leaving");
    }
}

#[test]
fn franz_go_rebalances_during_a_stall_and_sarama_after_it() {
    for (client, joins) in [(FranzGo, true), (Sarama, false)] {
        let mut rig = Rig::stable(client, &[EAGER]);
        rig.stall_for(20_000);
        rig.rebalance();
        assert_eq!(rig.story().contains("assigned"), joins, "{client:?}");
        rig.run_for(20_000);
        assert_eq!(rig.story().contains("assigned"), !joins, "{client:?}");
    }
}

#[test]
fn first_heartbeat_follows_the_sync_at_each_clients_own_pace() {
    for (client, strategy, wait_ms) in
        [(Sarama, EAGER, 0), (FranzGo, EAGER, 3_000), (FranzGo, COOPERATIVE, 500)]
    {
        let mut rig = Rig::stable(client, &[strategy]);
        rig.run_for(3_000);
        assert_eq!(rig.times(HEARTBEAT)[0] - (rig.last(SYNC).at_ms + 1), wait_ms, "{client:?}");
    }
}

#[test]
fn sarama_waits_two_seconds_after_a_refused_sync_and_franz_go_not_at_all() {
    for (client, wait_ms) in [(Sarama, 2_000), (FranzGo, 0)] {
        let mut rig = Rig::new(config(client, &[]));
        rig.refuse(SYNC, 27);
        rig.run_for(3_000);
        assert_eq!(rig.last(JOIN).at_ms - (rig.times(SYNC)[0] + 1), wait_ms, "{client:?}");
    }
}

#[test]
fn a_moved_coordinator_makes_only_kafkajs_rejoin() {
    for client in [KafkaJs, Sarama, FranzGo] {
        let mut rig = Rig::stable(client, &[]);
        rig.broker.coordinator = 3;
        rig.refuse(HEARTBEAT, 16);
        rig.run_for(10_000);
        assert_eq!(rig.last(HEARTBEAT).broker, 3, "{client:?}");
        assert_eq!(rig.story().contains("JoinGroup"), client == KafkaJs, "{client:?}");
    }
}

#[test]
fn fenced_go_clients_lose_their_partitions_and_keep_trying_with_the_old_id() {
    for client in [Sarama, FranzGo] {
        let mut rig = Rig::stable(client, &[STATIC]);
        let joins = rig.sent(JOIN).len();
        rig.refuse(HEARTBEAT, 82);
        (0..100).for_each(|_| rig.refuse(JOIN, 82));
        rig.run_for(30_000);
        let story = rig.story();
        assert_has(&story, "lost [o0 o1 p0]");
        assert_lacks(&story, "failed");
        assert!((5..20).contains(&(rig.sent(JOIN).len() - joins)), "{story}");
        assert_eq!(rig.last_join().member_id, "m1");
    }
}

#[test]
fn kafkajs_leader_deals_its_own_topics_to_all_and_a_follower_drops_the_unwanted() {
    let mut leader = Rig::new(config(KafkaJs, &[]));
    leader.broker.peers = Some(vec![peer("z", 0, |it| it.topics = topics(&["refunds"]))]);
    let Request::SyncGroup(sync) = leader.settled().last(SYNC).request.body else { unreachable!() };
    let share = Assignment::decode(&sync.assignments[1].assignment).unwrap();
    assert_eq!(share.body.assigned_partitions, written("o1 o3 p1"));

    let mut follower = Rig::new(config(KafkaJs, &[]));
    follower.broker.assign("o1 r0");
    follower.run_for(100);
    assert_has(&follower.story(), "assigned [o1], (Stable)");
}

#[test]
fn franz_go_commits_what_it_read_during_a_join_before_it_gives_that_up() {
    let mut rig = Rig::stable(FranzGo, &[("auto.commit.interval.ms", "600000")]);
    rig.broker.assign("o0 o1");
    rig.parked = vec![JOIN];
    rig.rebalance();
    rig.parked.clear();
    rig.story();
    rig.run_for(100);
    assert_has(&rig.story(), "OffsetCommit, revoked [p0]");
}

#[test]
fn notes_say_whose_algorithm_is_shown() {
    let note = Sarama.assignor_note(Assignor::Sticky).unwrap();
    assert_eq!(
        note,
        "This is Java's sticky algorithm. A real sarama leader may move other partitions."
    );
    assert_has(&KafkaJs.assignor_note(Assignor::RoundRobin).unwrap(), "kafkajs's own");
    assert_eq!(Librdkafka.assignor_note(Assignor::Sticky), None);
}
