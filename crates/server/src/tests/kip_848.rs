//! KIP-848 groups, as an operator sees and steers them.

use groupscope_store::{Store, TestDisk};
use groupscope_testkit::{Client, ask};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Summary};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    ApiVersionsRequest, ConsumerGroupHeartbeatRequest, TopicIdPartitions,
};
use serde_json::{Value, json};

use super::{Running, SITE, assert_has, options};

const AT_ONCE: [(&str, &str); 1] = [("group.consumer.assignment.interval.ms", "0")];

/// A member of `g` that holds whatever it was last told.
struct Beater {
    client: Client,
    request: ConsumerGroupHeartbeatRequest,
}

impl Beater {
    fn new(server: &Running, name: &str) -> Self {
        let request = ConsumerGroupHeartbeatRequest {
            group_id: "g".into(),
            member_id: format!("{name}-id"),
            rebalance_timeout_ms: 300_000,
            subscribed_topic_names: Some(vec!["t".into()]),
            topic_partitions: Some(Vec::<TopicIdPartitions>::new()),
            ..Default::default()
        };
        Self { client: Client::connect(server.address(1), name).unwrap(), request }
    }

    fn beat(&mut self) -> ErrorCode {
        let reply = ask!(self.client, ConsumerGroupHeartbeat 1, self.request.clone()).unwrap();
        if !reply.error_code.is_error() {
            self.request.member_epoch = reply.member_epoch;
        }
        if let Some(assignment) = reply.assignment {
            self.request.topic_partitions = Some(assignment.topic_partitions);
        }
        reply.error_code
    }
}

/// a has been told to give one of its three partitions to b.
fn half_way(server: &Running) -> [Beater; 2] {
    let [mut a, mut b] = ["a", "b"].map(|name| Beater::new(server, name));
    assert_eq!([a.beat(), b.beat(), a.beat()], [ErrorCode::NONE; 3]);
    [a, b]
}

fn group(server: &Running) -> Value {
    server.get("/api/groups").json()["groups"][0].take()
}

/// How many partitions the trace says that each consumer holds.
fn holdings(server: &Running) -> Value {
    let saved = Saved::read(&server.get("/api/trace?group=g").body).unwrap();
    let summary = Summary::new(&saved.trace, &Analysis::new(&saved.trace, GroupId(0)));
    let counts =
        summary.assignment.into_iter().map(|(name, it)| (name, it.values().flatten().count()));
    counts.collect()
}

#[test]
fn the_overview_has_each_members_target_beside_what_it_holds() {
    let server = Running::with(options(&AT_ONCE));
    let [mut a, mut b] = half_way(&server);
    let now = group(&server);
    let facts = ["state", "generation", "target_epoch", "protocol", "leader"].map(|it| &now[it]);
    assert_eq!(json!(facts), json!(["Reconciling", 3, 3, "uniform", null]));
    let [giver, taker] = [0, 1].map(|at| &now["members"][at]);
    assert_eq!((&giver["member_epoch"], &taker["member_epoch"]), (&json!(2), &json!(3)));
    assert_eq!((&giver["revoking"], &giver["assignment"]), (&taker["target"], &giver["target"]));
    assert_eq!(holdings(&server), json!({"a": 3, "b": 0}));
    server.get("/api/stable?group=g&timeout_ms=0").assert_refused(409, "is Reconciling");

    assert_eq!([a.beat(), b.beat()], [ErrorCode::NONE; 2]);
    assert_eq!(server.get("/api/stable?group=g&members=2").json()["generation"], 3);
    assert_eq!(holdings(&server), json!({"a": 2, "b": 1}));
    assert_has(&server.rebalance_line(3), "because b joined. It waited for b.");
}

#[test]
fn an_operator_can_evict_force_and_fail() {
    let server = Running::with(options(&AT_ONCE));
    let [mut a, mut b] = half_way(&server);
    let order = json!({"api": "ConsumerGroupHeartbeat", "group": "g", "member": "b", "error": 16});
    server.post("/api/faults", order).json();
    assert_eq!([a.beat(), b.beat()], [ErrorCode::NONE, ErrorCode::NOT_COORDINATOR]);

    server.post("/api/evict", json!({"group": "g", "member": "a"})).json();
    assert_eq!([a.beat(), b.beat()], [ErrorCode::UNKNOWN_MEMBER_ID, ErrorCode::NONE]);
    assert_has(&server.rebalance_line(4), "a was evicted");
    assert_eq!(holdings(&server), json!({"a": 0, "b": 3}));

    assert_eq!(server.post("/api/rebalance", json!({"group": "g"})).json()["generation"], 5);
    b.beat();
    assert_has(&server.rebalance_line(5), "an operator forced it");
}

#[test]
fn a_second_holder_of_an_instance_id_is_warned_of_and_kept_apart() {
    let server = Running::with(options(&AT_ONCE));
    let [mut a, mut twin] = ["a", "twin"].map(|name| Beater::new(&server, name));
    for member in [&mut a, &mut twin] {
        member.request.instance_id = Some("pod-0".into());
    }
    assert_eq!([a.beat(), twin.beat()], [ErrorCode::NONE, ErrorCode::UNRELEASED_INSTANCE_ID]);
    assert_has(&server.next_warning(), "`twin` cannot join group `g`: 111 UNRELEASED_INSTANCE_ID");
    assert_eq!(holdings(&server), json!({"pod-0": 3, "twin": 0}));

    a.request.member_epoch = -2;
    assert_eq!([a.beat(), twin.beat()], [ErrorCode::NONE; 2]);
    assert_eq!(
        (&group(&server)["generation"], &holdings(&server)["pod-0"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn a_power_cut_in_mid_reconciliation_loses_nothing() {
    let start_on = |disk: &TestDisk| {
        Running::try_start(SITE, Store::on_test_disk(disk).unwrap(), options(&AT_ONCE)).unwrap()
    };
    let disk = TestDisk::new();
    let first = start_on(&disk);
    let mut members = half_way(&first);
    let (before, survivor) = (group(&first), disk.power_cut(1));
    first.stop();

    let second = start_on(&survivor);
    assert_eq!(group(&second)["members"], before["members"]);
    assert_eq!(holdings(&second), json!({"a": 3, "b": 0}));
    for (member, name) in members.iter_mut().zip(["a", "b"]) {
        member.client = Client::connect(second.address(1), name).unwrap();
        assert_eq!(member.beat(), ErrorCode::NONE);
    }
    assert_eq!(group(&second)["state"], "Stable");
    assert_eq!(holdings(&second), json!({"a": 2, "b": 1}));
}

#[test]
fn api_versions_says_whether_kip_848_is_on() {
    for (level, expected) in [("1", vec![("group.version".to_owned(), 1)]), ("0", vec![])] {
        let server = Running::with(options(&[("group.version", level)]));
        let hello = ApiVersionsRequest {
            client_software_name: "test".into(),
            client_software_version: "1".into(),
            ..Default::default()
        };
        let reply = ask!(server.client(), ApiVersions 4, hello).unwrap();
        let in_force = reply.finalized_features.into_iter().flatten();
        assert_eq!(Vec::from_iter(in_force.map(|it| (it.name, it.max_version_level))), expected);
        assert_eq!(reply.supported_features.unwrap()[0].max_version, 1);
    }
}
