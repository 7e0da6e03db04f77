//! Findings from what a server sees, which is frames alone.

use groupscope_observe::Limits;
use groupscope_trace::FindingKind::{self, *};
use groupscope_trace::{Analysis, Flow, GroupId, findings};

use crate::replay::Replay;
use crate::simulated::simulate;

/// `a` starts at once and `b` at 10 s, each with these keys.
fn observed(a: &str, b: &str, more: &str) -> Vec<FindingKind> {
    let simulated = simulate(&format!(
        "version = 1\nduration = '90s'\ntopics = {{ x = 1, y = 1 }}\n\
         events = [{{ at = 0, start = 'a', {a} }}, {{ at = '10s', start = 'b', {b} }}, {more}]"
    ));
    let trace = Replay::new(&simulated, Limits::default()).play_all().saved().unwrap().trace;
    assert!(trace.is_observed);
    let group = GroupId(0);
    let found = findings(&trace, &Analysis::new(&trace, group), &Flow::new(&trace, group));
    found.iter().map(|it| it.kind).collect()
}

#[test]
fn a_servers_trace_has_the_findings_that_frames_show() {
    let (even, js) = ("partition.assignment.strategy = 'roundrobin'", "client = 'kafkajs'");
    let same = "group.instance.id = 'same'";
    let same_848 = format!("{same}, group.protocol = 'consumer'");
    let hasty = format!("{even}, max.poll.interval.ms = 20000");
    let stall = "{ at = '20s', stall = 'a', for = '40s' }";
    let (js_x, js_y) = (format!("{js}, topics = ['x']"), format!("{js}, topics = ['y']"));
    let cases: [(&str, &str, &str, &[FindingKind]); 9] = [
        (even, even, "", &[]),
        (js, js, "{ at = '20s', kill = 'a' }", &[]),
        ("client = 'java'", "client = 'librdkafka'", "", &[IdleMembers]),
        (js, even, "", &[NoCommonAssignor]),
        (same, same, "", &[DuplicateInstanceId]),
        (&same_848, &same_848, "", &[DuplicateInstanceId]),
        (&hasty, even, stall, &[PollIntervalExceeded]),
        (js, js, stall, &[HeartbeatsStopped]),
        (&js_x, &js_y, "", &[UnownedPartitions]),
    ];
    let found = cases.map(|(a, b, more, _)| observed(a, b, more));
    assert_eq!(found, cases.map(|it| it.3));
}
