//! A follower that applies every update holds what the recorder would save.

use groupscope_coordinator::Input;
use groupscope_observe::{Limits, Recorder, Sight};
use groupscope_trace::file::{Applied, Saved, Update};
use groupscope_trace::{Analysis, GroupId};

use crate::bounds::limits;
use crate::replay::Replay;
use crate::server::{Client, GROUP, with_two_members};
use crate::simulated::example;

#[derive(Default)]
struct Follower {
    saved: Saved,
    cursor: Option<String>,
    last_len: usize,
}

impl Follower {
    #[track_caller]
    fn poll(&mut self, recorder: &Recorder, group: &str, now_ms: u64) -> Option<Applied> {
        let text = recorder.update(group, self.cursor.as_deref(), now_ms)?.write();
        let update = Update::read(&text).unwrap();
        let applied = update.apply(&mut self.saved).unwrap();
        (self.cursor, self.last_len) = (Some(update.cursor), text.len());
        assert_eq!(Some(&self.saved), recorder.saved(group, now_ms).as_ref());
        Some(applied)
    }
}

#[test]
fn a_follower_keeps_up_through_trims_at_any_pace() {
    let trace = example("every-event");
    for (pace, limits, is_trimmed) in [
        (1, Limits::default(), false),
        (1, limits(60, usize::MAX, 1), true),
        (37, limits(60, usize::MAX, 1), true),
    ] {
        let (mut replay, mut follower) = (Replay::new(&trace, limits), Follower::default());
        let (mut analysis, mut replacements) =
            (Analysis::new(&follower.saved.trace, GroupId(0)), 0);
        for index in 0..trace.steps.len() {
            replay.play(index);
            if index % pace > 0 {
                continue;
            }
            if follower.poll(&replay.recorder, &trace.groups[0], replay.unix_ms())
                == Some(Applied::Replaced)
            {
                analysis = Analysis::new(&follower.saved.trace, GroupId(0));
                replacements += 1;
            }
            analysis.catch_up(&follower.saved.trace);
        }
        let afresh = Analysis::new(&follower.saved.trace, GroupId(0));
        assert_eq!((analysis.latest(), analysis.weights()), (afresh.latest(), afresh.weights()));
        assert_eq!(replacements > 1, is_trimmed);
        assert!(replacements < trace.steps.len() / 15, "{replacements}");
    }
}

#[test]
fn changes_to_a_step_that_was_already_sent_arrive_without_the_whole_trace() {
    let ((mut server, _), mut follower) =
        (with_two_members(Limits::default()), Follower::default());
    server.see(Sight::Forced { group: GROUP });
    follower.poll(&server.recorder, GROUP, server.now_ms);
    let whole_len = follower.last_len;
    server.handle(Input::ForceRebalance { group: GROUP.to_owned() });
    assert_eq!(follower.poll(&server.recorder, GROUP, server.now_ms), Some(Applied::Replaced));
    assert!(follower.last_len < whole_len / 10);
    assert_eq!(follower.poll(&server.recorder, GROUP, server.now_ms + 5), Some(Applied::Appended));
}

#[test]
fn a_cursor_from_elsewhere_brings_the_whole_trace() {
    let (earlier_run, _) = with_two_members(Limits::default());
    let (mut server, _) = with_two_members(Limits::default());
    server.rebalance(&mut [Client { group: "audit".to_owned(), ..Client::new(5, "c") }]);
    let cursor_of = |recorder: &Recorder, group| recorder.update(group, None, 0).unwrap().cursor;
    let own = cursor_of(&server.recorder, GROUP);
    let edition = own.rsplitn(4, '-').last().unwrap();
    let forged = ["0-0-0", "9-1-0", "0-99999-0", "1-1", "1-1-1-1", "-1--1"]
        .map(|it| format!("{edition}-{it}"));
    let foreign = [
        cursor_of(&earlier_run.recorder, GROUP),
        cursor_of(&server.recorder, "audit"),
        String::new(),
    ];
    for cursor in forged.into_iter().chain(foreign) {
        let mut follower = Follower { cursor: Some(cursor), ..Follower::default() };
        assert_eq!(follower.poll(&server.recorder, GROUP, server.now_ms), Some(Applied::Replaced));
    }
}

#[test]
fn an_update_for_another_trace_is_refused_and_changes_nothing() {
    let (mut server, [a, _]) = with_two_members(Limits::default());
    let mut behind = server.recorder.saved(GROUP, server.now_ms).unwrap();
    server.send(&a, a.heartbeat());
    let cursor = server.recorder.update(GROUP, None, server.now_ms).unwrap().cursor;
    let before = behind.clone();
    let error =
        server.recorder.update(GROUP, Some(&cursor), server.now_ms).unwrap().apply(&mut behind);
    assert_eq!(error.unwrap_err().to_string(), "after: the update continues another trace");
    assert_eq!(behind, before);
}
