//! Requests that would make a group, a write or a reply too large. The harness encodes each reply.

use groupscope_wire::messages::*;

use crate::client::{Client, TOPIC, TOPIC_ID, committed_topic, dynamic, fixed};
use crate::harness::Broker;

const MIB: usize = 1024 * 1024;

fn heavy(mebibytes: usize, client: Client) -> Client {
    Client { metadata: Some(vec![0xff; mebibytes * MIB]), protocol_type: "connect", ..client }
}

fn with_largest_batches() -> Broker {
    Broker::with(&[("message.max.bytes", "67108864")])
}

fn longest(letter: char) -> &'static str {
    letter.to_string().repeat(32_767).leak()
}

#[test]
fn a_commit_that_repeats_a_long_group_id_past_a_batch_is_refused_whole() {
    let tool = Client { group: longest('g'), ..dynamic("tool") };
    for (count, code, writes) in [(31, 0, 1), (32, -1, 0), (100_000, -1, 0)] {
        let (mut broker, mut commit) = (Broker::new(), tool.commit(-1, 5));
        commit.topics = vec![committed_topic(TOPIC, TOPIC_ID, &vec![0; count], 5)];
        let reply = body!(OffsetCommit, broker.call(9, commit));
        assert!(reply.topics[0].partitions.iter().all(|p| p.error_code.0 == code));
        assert_eq!((broker.log.len(), broker.coordinator.groups().len()), (writes, writes));
    }
}

#[test]
fn an_assignment_over_a_batch_fails_as_a_write_would() {
    let (mut broker, [a]) = Broker::completing([dynamic("a")]);
    let mut sync = a.sync(1, &[&a]);
    sync.assignments[0].assignment = vec![0; MIB];
    assert_eq!((broker.code(5, sync), broker.state().as_str()), (-1, "PreparingRebalance"));
}

#[test]
fn a_group_takes_48_mib_of_metadata_and_a_member_is_counted_once() {
    let mut broker = with_largest_batches();
    let [a, b] = broker.form([heavy(20, dynamic("a")), heavy(20, fixed("b"))]);
    assert_eq!(broker.join_code(&heavy(9, dynamic("c"))), 81);
    assert_eq!(broker.join_code(&heavy(29, a.clone())), 81);
    assert_eq!((broker.join_code(&b.restarted()), broker.heartbeat(&a)), (0, 0));
    broker.leave(&a);
    assert_eq!(broker.join_code(&heavy(27, dynamic("c"))), 79);
}

#[test]
fn a_group_takes_about_12_000_members_who_can_leave_in_one_request() {
    let mut broker = Broker::new();
    let joins = (0..12_300).map(|entropy| Client { entropy, join_version: 3, ..dynamic("a") });
    let joins: Vec<_> = joins.map(|client| broker.join(&client)).collect();
    assert_eq!((broker.error(joins[12_000]), broker.error(joins[12_299])), (None, Some(81)));
    let members = broker.view().unwrap().members.into_iter();
    let members = members.map(|it| LeavingMember { member_id: it.member_id, ..Default::default() });
    let leave = LeaveGroupRequest { members: members.collect(), ..dynamic("a").leave(&[]) };
    assert_eq!((broker.code(5, leave), broker.unanswered_count()), (0, 0));
}

#[test]
fn a_description_stops_at_80_mib_and_shows_a_group_once() {
    let mut broker = with_largest_batches();
    for group in ["g", "h"] {
        broker.form([heavy(41, Client { group, ..dynamic("a") })]);
    }
    let groups = ["g", "g", "h"].map(str::to_owned).into();
    let reply = broker.call(5, DescribeGroupsRequest { groups, ..Default::default() });
    let codes = body!(DescribeGroups, reply).groups.into_iter().map(|group| group.error_code.0);
    assert_eq!(codes.collect::<Vec<_>>(), [0, -1]);
}

#[test]
fn a_fetch_that_repeats_a_partition_or_a_group_stops_at_80_mib() {
    let (mut broker, tool) = (Broker::new(), dynamic("tool"));
    let mut commit = tool.commit(-1, 5);
    commit.topics[0].partitions[0].committed_metadata = Some("m".repeat(4_096));
    broker.code(9, commit);

    let mut fetch = tool.fetch();
    fetch.topics.as_mut().unwrap()[0].partition_indexes = vec![0; 30_000];
    assert_eq!((broker.code(1, fetch.clone()), broker.code(7, fetch)), (-1, -1));
    let mut fetch = tool.fetch_of(None);
    fetch.groups = vec![fetch.groups[0].clone(); 30_000];
    let groups = body!(OffsetFetch, broker.call(8, fetch)).groups;
    assert_eq!((groups[0].error_code.0, groups[29_999].error_code.0), (0, -1));
}

#[test]
fn a_list_of_groups_stops_at_80_mib() {
    let mut broker = Broker::new();
    for number in 0..1_300 {
        let group = format!("{number:04}{}", &longest('g')[4..]).leak();
        broker.join(&Client { group, protocol_type: longest('t'), ..fixed("a") });
    }
    assert_eq!(broker.code(0, ListGroupsRequest::default()), -1);
}

#[test]
fn the_longest_names_can_be_shown_in_the_oldest_and_newest_versions() {
    let protocols = vec![longest('p')].leak();
    let a = Client { group: longest('g'), protocol_type: longest('t'), ..dynamic(longest('c')) };
    let mut broker = Broker::new();
    assert_eq!((broker.code(6, a.describe()), broker.join_code(&a)), (69, -1));
    let instance = Some(&longest('i')[..32_730]);
    let [a] = broker.form([Client { instance, ..a.offering(protocols) }]);
    for version in [0, 4, 6] {
        assert_eq!(broker.code(version, a.describe()), 0);
    }
    assert_eq!((broker.code(0, ListGroupsRequest::default()), broker.commit(&a, 5)), (0, 0));
}
