//! Racks in layouts and measures. `java_answers.tsv` has the assignors' answers for them.

use groupscope_assign::json::read_layouts;
use groupscope_assign::{Assignor, Layout, LayoutError, Measures, compare};

use crate::reading::refuses;
use crate::{group, show};

/// Each partition's only replica is where the assignors would not put it by themselves.
const CROSSED: &str = r#"{"topics": {"x": 4},
 "replica_racks": {"x": [["west"], ["east", null], ["west", "west"], ["east"]]},
 "members": [{"id": "a", "topics": ["x"], "rack": "east"},
             {"id": "b", "topics": ["x"], "rack": "west"}]}"#;

fn crossed() -> Layout {
    read_layouts(CROSSED).unwrap().remove(0)
}

fn locality(assignor: Assignor, layout: &Layout) -> Option<String> {
    Some(Measures::of(layout, &assignor.assign(layout)).rack_locality?.to_string())
}

#[test]
fn all_but_roundrobin_follow_the_racks() {
    for &assignor in Assignor::ALL {
        let expected = match assignor {
            Assignor::RoundRobin => ("a: x0 x2 | b: x1 x3", "0 of 4"),
            _ => ("a: x1 x3 | b: x0 x2", "4 of 4"),
        };
        let shown = show(&assignor.assign(&crossed()));
        assert_eq!((&*shown, &*locality(assignor, &crossed()).unwrap()), expected, "{assignor}");
    }
    let why = compare::layout(&crossed()).why;
    assert!(why.contains("4 of 4 under range and 4 under sticky"), "{why}");
}

#[test]
fn locality_needs_replica_racks_and_an_owner_with_a_rack() {
    let mut layout = crossed();
    layout.members[0].rack = None;
    assert_eq!(locality(Assignor::Sticky, &layout).unwrap(), "2 of 4");
    layout.replica_racks.clear();
    assert_eq!(locality(Assignor::Sticky, &layout), None);
}

#[test]
fn a_partition_without_a_known_replica_is_neither_local_nor_remote() {
    let mut layout = crossed();
    layout.topics.insert("y".into(), 3);
    layout.members[0].topics.extend(["y".to_owned()]);
    layout.replica_racks.get_mut("x").unwrap()[0].clear();
    let counts = Measures::of(&layout, &Assignor::Range.assign(&layout)).rack_locality.unwrap();
    assert_eq!((counts.to_string().as_str(), counts.assigned), ("3 of 3", 7));
}

#[test]
fn racks_that_fit_no_topic_are_refused() {
    let refuses_racks = |marked: &str, cause| {
        refuses(
            &format!(r#"{{"replica_racks": {marked}, "topics": {{"x": 2}}, "members": []}}"#),
            cause,
        );
    };
    refuses_racks(r#"{^"y": []}"#, r#""y", which is not one of the layout's topics"#);
    refuses_racks(r#"{^"x": [["a"]]}"#, "for each partition: expected 2, found 1");
    refuses_racks(
        r#"{"x": [^"a", "b"]}"#,
        r#"a list for one partition's replica racks, found "a""#,
    );
    refuses_racks(r#"{"x": [["a"], [^2]]}"#, "expected a string for a rack, found 2");
    refuses_racks(r#"{"x": ^{"0": ["a"]}}"#, "expected a list");
    refuses_racks("^[]", "expected an object");
    refuses(r#"{^"replicaRacks": {}}"#, r#"did you mean "replica_racks"?"#);

    let mut layout = crossed();
    layout.topics.insert("x".into(), 5);
    assert!(matches!(layout.check(), Err(LayoutError::RackListCount { count: 5, listed: 4, .. })));
}

#[test]
fn a_large_group_with_a_rack_for_each_member_is_all_local() {
    let ids: Vec<String> = (0..2_000).map(|it| it.to_string()).collect();
    let mut layout = group(&[("x", 20_000)], &ids.iter().map(String::as_str).collect::<Vec<_>>());
    layout.members.iter_mut().for_each(|member| member.rack = Some(member.id.clone()));
    let racks = ids.iter().rev().cycle().take(20_000).map(|id| vec![id.clone()]);
    layout.replica_racks.insert("x".into(), racks.collect());
    for assignor in [Assignor::Range, Assignor::Sticky] {
        assert_eq!(locality(assignor, &layout).unwrap(), "20000 of 20000");
    }
}
