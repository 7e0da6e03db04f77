//! Public reports of groups that went wrong, as examples, and their remedies. The figures are the
//! reports' own, or the real clients': see docs/field-cases.md.

use std::fs;

use groupscope_events::{MemberEvent, Millis};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Cause, Change, Commit, CommitOutcome, ErrorRow, Flow, Records};
use groupscope_wire::ErrorCode;

use crate::support::{Run, run};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../static/examples");
const FIXED: (&str, &str) = ("stale_commit_bug = true", "stale_commit_bug = false");
const SURVIVES: (&str, &str) = ("on_error = \"die\"", "on_error = \"continue\"");

/// An example without its expectations, with each of these replacements and then `more`.
#[track_caller]
fn text(name: &str, edits: &[(&str, &str)], more: &str) -> String {
    let whole = fs::read_to_string(format!("{EXAMPLES}/{name}.toml")).unwrap();
    let mut text = whole.split("[expect]").next().unwrap().to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "{name} has no {old}");
        text = text.replace(old, new);
    }
    text + more
}

#[track_caller]
fn play(name: &str, edits: &[(&str, &str)]) -> Run {
    run(&text(name, edits, ""))
}

#[track_caller]
fn play_with(name: &str, setting: &str) -> Run {
    play(name, &[("[consumer]", &format!("[consumer]\n{setting}"))])
}

/// `keys` are separated by semicolons.
fn event(at: &str, keys: &str) -> String {
    format!("\n[[events]]\nat = '{at}'\n{}\n", keys.replace("; ", "\n"))
}

impl Run {
    fn counts(&self) -> Vec<usize> {
        self.summary.assignment.values().map(|it| it.values().map(Vec::len).sum()).collect()
    }

    /// Without MEMBER_ID_REQUIRED, which is part of every first join.
    fn refusals(&self) -> Vec<&ErrorRow> {
        self.summary.errors.iter().filter(|row| row.code != 79).collect()
    }

    fn codes(&self, name: &str) -> Vec<i16> {
        self.refusals().iter().filter(|row| row.consumer == name).map(|row| row.code).collect()
    }

    fn tally(&self) -> &Records {
        self.summary.records.as_ref().unwrap()
    }

    fn commits_that(&self, is_wanted: fn(CommitOutcome) -> bool) -> Vec<Commit> {
        let flow = Flow::new(self.simulation.trace(), Simulation::GROUP);
        flow.commits().iter().filter(|it| is_wanted(it.outcome)).copied().collect()
    }

    fn reports(&self) -> impl Iterator<Item = (Millis, &str, &MemberEvent)> {
        let trace = self.simulation.trace();
        trace.steps.iter().flat_map(move |step| {
            step.changes.iter().filter_map(move |change| match change {
                Change::Member(who, event) => Some((step.at_ms, trace.name(*who), event)),
                _ => None,
            })
        })
    }

    /// Who gave up how many partitions after that time, and whether they were lost.
    fn releases_after(&self, from_ms: Millis) -> Vec<(&str, usize, bool)> {
        let releases = self.reports().filter(|it| it.0 > from_ms).filter_map(|(_, who, event)| {
            let (MemberEvent::Revoked(gone) | MemberEvent::Lost(gone)) = event else { return None };
            Some((who, gone.values().map(Vec::len).sum(), matches!(event, MemberEvent::Lost(_))))
        });
        releases.collect()
    }

    fn causes_after(&self, from_ms: Millis) -> Vec<Cause> {
        let later = self.summary.rebalances.iter().filter(|row| row.started_ms > Some(from_ms));
        later.map(|row| row.cause).collect()
    }

    fn last_assignor(&self) -> &str {
        self.summary.rebalances.last().unwrap().protocol.as_deref().unwrap()
    }

    fn unread_count(&self) -> usize {
        self.analysis.latest().unread().values().map(Vec::len).sum()
    }

    fn status(&self, name: &str) -> &str {
        let mut consumers = self.analysis.latest().consumers.iter();
        consumers.find(|(who, _)| self.simulation.trace().name(**who) == name).unwrap().1.status()
    }
}

#[test]
fn every_example_meets_its_expectations_and_every_report_is_in_the_manual() {
    let manual = include_str!("../../../../docs/field-cases.md");
    let mut reports = 0;
    for path in fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !name.ends_with(".toml") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(Scenario::parse(&text).unwrap().warnings(), [], "{name}");
        let run = run(&text);
        let judgements = run.simulation.judge(&run.analysis);
        for judgement in &judgements {
            assert!(judgement.passed, "{name}: {}", judgement.sentence());
        }
        if let Some(link) = text.lines().find_map(|line| line.strip_prefix("# Reported in ")) {
            assert!(!judgements.is_empty(), "{name}");
            assert!(manual.lines().any(|row| row.contains(name) && row.contains(link)), "{name}");
            reports += 1;
        }
    }
    assert_eq!(reports, 16);
}

#[test]
fn range_leaves_a_consumer_idle_and_roundrobin_does_not() {
    let name = "idle-under-range";
    assert_eq!(play(name, &[]).counts(), [2, 0]);
    assert_eq!(run(&text(name, &[], &event("10s", "start = 'c'"))).counts(), [2, 0, 0]);
    let takeover = run(&text(name, &[], &event("10s", "stop = 'a'")));
    assert_eq!(takeover.owners(), "b: orders 0; payments 0");
    assert_eq!(play_with(name, "partition.assignment.strategy = 'roundrobin'").counts(), [1, 1]);
}

#[test]
fn sticky_evens_the_counts_and_range_the_load() {
    let loads = |run: &Run| {
        let mut rates: Vec<_> = run.tally().loads.iter().map(|it| it.rate.0).collect();
        rates.sort();
        rates.iter().map(|millionths| millionths / 1_000_000).collect::<Vec<_>>()
    };
    let sticky = play("uneven-load", &[]);
    assert_eq!((sticky.counts(), loads(&sticky)), (vec![2; 4], vec![2, 11, 11, 20]));
    let range = play("uneven-load", &[("\"cooperative-sticky\"", "'range'")]);
    assert_eq!(loads(&range), [11; 4]);
}

#[test]
fn a_stale_commit_loses_everything_before_librdkafka_2_10_and_only_itself_since() {
    let [old, new] = [&[][..], &[FIXED]].map(|edits| play("commit-loses-assignment", edits));
    for run in [&old, &new] {
        let first = run.commits_that(|it| matches!(it, CommitOutcome::Refused(_)))[0];
        let refusal = CommitOutcome::Refused(ErrorCode::ILLEGAL_GENERATION);
        assert_eq!((first.sent, first.held, first.outcome), (Some(1), Some(2), refusal));
        assert_eq!(run.counts(), [4, 4, 4]);
    }
    // The callbacks of the real 2.8.0 and 2.16.0.
    assert_eq!(old.releases_after(0)[..2], [("a", 12, true), ("a", 6, true)]);
    let mut revoked = new.releases_after(0);
    revoked[1..].sort();
    assert_eq!(revoked, [("a", 6, false), ("a", 2, false), ("b", 2, false)]);
    let two_rounds = [Cause::MemberJoined, Cause::CooperativeSecondRound];
    assert_eq!(new.causes_after(5000), [two_rounds, two_rounds].concat());
    assert!(old.causes_after(29_000).len() > 2);
    let cures = |run: &Run| {
        let changes = run.summary.findings.iter().flat_map(|it| &it.changes);
        changes.map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!((cures(&old), cures(&new)), (vec![FIXED.1.to_owned()], vec![]));
}

#[test]
fn one_stop_takes_one_rebalance_unless_stale_commits_start_more() {
    let name = "one-stop-many-rebalances";
    let new = play(name, &[FIXED]);
    assert_eq!(new.causes_after(40_000), [Cause::MemberLeft]);
    assert_eq!(new.summary.rebalances.last().unwrap().moved, Some(1));
    assert_eq!(new.releases_after(40_500), []);

    // The real 2.8.0 also took three, and lost one survivor's partition and then the other's two.
    let old = play(name, &[]);
    let again = Cause::MemberRejoined;
    assert_eq!(old.causes_after(40_000), [Cause::MemberLeft, again, again]);
    let lost: Vec<_> = old.releases_after(40_500).iter().map(|it| (it.1, it.2)).collect();
    assert_eq!((lost, old.unread_count()), (vec![(1, true), (2, true)], 0));
}

#[test]
fn javas_commit_fails_only_in_a_cooperative_rebalance_and_can_be_retried() {
    let name = "commit-during-rebalance";
    let withheld = |run: &Run| run.commits_that(|it| it == CommitOutcome::Withheld).len();
    let fatal = play(name, &[]);
    assert_eq!((fatal.status("a"), withheld(&fatal)), ("failed", 1));

    let retried = play(name, &[SURVIVES]);
    assert_eq!((retried.counts(), retried.tally().lost), (vec![1, 1], 0));
    assert!(withheld(&retried) > 0 && retried.releases_after(0) == [("a", 1, false)]);

    let eager = play(name, &[("\"cooperative-sticky\"", "'sticky'")]);
    assert_eq!((eager.counts(), withheld(&eager)), (vec![1, 1], 0));
}

#[test]
fn librdkafka_cannot_roll_to_cooperative_and_must_stop_first() {
    let name = "rolling-to-cooperative";
    let stuck = play(name, &[]);
    assert!(stuck.codes("w-1.2").contains(&23));
    assert_eq!((stuck.status("w-1.2"), stuck.last_assignor()), ("refused", "range"));

    let both = text(name, &[("\"cooperative-sticky\"", "'cooperative-sticky,range'")], "");
    assert!(Scenario::parse(&both).unwrap_err().to_string().contains("stop every member"));

    let together = play(name, &[("surge = true", "batch = 3\ndown = '1s'")]);
    assert_eq!((together.counts(), together.last_assignor()), (vec![2; 3], "cooperative-sticky"));
    assert_eq!(together.refusals().len(), 0);
}

#[test]
fn java_takes_two_bounces_and_is_eager_until_the_second() {
    let edits = [
        ("\"librdkafka\"", "'java'"),
        ("\"40s\"", "'150s'"),
        ("surge = true", ""),
        ("\"cooperative-sticky\"", "'cooperative-sticky,range'"),
    ];
    let fourth = event("120s", "start = 'x'; partition.assignment.strategy = 'cooperative-sticky'");
    let second =
        event("60s", "restart = 'w'; partition.assignment.strategy = 'cooperative-sticky'");
    // Six partitions over four members: one has to move.
    for (more, revoked) in [(fourth.clone(), 6), (second + &fourth, 1)] {
        let run = run(&text("rolling-to-cooperative", &edits, &more));
        assert_eq!((run.last_assignor(), run.unread_count()), ("cooperative-sticky", 0));
        assert!(run.refusals().iter().all(|row| row.code != 23));
        assert_eq!(run.releases_after(120_000).iter().map(|it| it.1).sum::<usize>(), revoked);
    }
}

#[test]
fn the_other_round_robin_is_refused_until_the_group_is_drained() {
    let name = "two-names-for-roundrobin";
    let mixed = play(name, &[]);
    assert!(mixed.codes("new").contains(&23));
    assert_eq!((mixed.counts(), mixed.last_assignor()), (vec![0, 2, 2, 2], "RoundRobinAssigner"));
    let drained = run(&text(name, &[], &event("25s", "scale = 'old'; to = 0")));
    assert_eq!(
        (drained.owners().as_str(), drained.last_assignor()),
        ("new: orders 0–5", "roundrobin")
    );
}

#[test]
fn a_slow_record_comes_back_until_the_limit_exceeds_the_work() {
    let accepted = |run: &Run| run.commits_that(|it| it == CommitOutcome::Accepted).len();
    let looping = play("slow-record", &[]);
    // The record arrives at 500 s.
    let left = looping.reports().find(|it| matches!(it.2, MemberEvent::Leaving(_))).unwrap();
    assert_eq!((left.0 / 1000 - 500, left.1), (300, "a"));
    assert_eq!(looping.commits_that(|_| true)[0].at_ms / 1000 - 500, 420);
    assert_eq!(
        looping.causes()[..2],
        [(Cause::PollIntervalExceeded, "a"), (Cause::MemberJoined, "a")]
    );
    let records = looping.tally();
    assert_eq!((accepted(&looping), records.processed - records.duplicates), (0, 1));
    assert!(records.no_progress.as_ref().unwrap().redeliveries >= 3);

    assert_eq!(accepted(&play("slow-record", &[("300000", "419000")])), 0);
    let patient = play("slow-record", &[("300000", "421000")]);
    assert_eq!((accepted(&patient), patient.causes()), (2, vec![]));
    assert!(patient.tally().no_progress.is_none());
}

#[test]
fn a_consumer_that_missed_its_poll_rejoins_at_the_next_unless_it_gives_up() {
    let name = "left-and-never-returned";
    let gone = play(name, &[]);
    let left = gone.reports().find(|it| matches!(it.2, MemberEvent::Leaving(_))).unwrap();
    assert_eq!((left.0 / 1000 - 10, gone.status("a"), gone.unread_count()), (300, "failed", 3));
    let back = play(name, &[SURVIVES]);
    let rejoined_s = back.summary.rebalances[1].started_ms.unwrap() / 1000;
    assert_eq!((rejoined_s, back.counts()), (10 + 360, vec![3]));
}

#[test]
fn kafkajs_is_evicted_in_a_long_batch_unless_its_handler_heartbeats() {
    let name = "no-background-heartbeat";
    // Twenty records arrive at 50 s, and take 40 s. The last heartbeat is up to 3 s before them.
    let members_at = |end| play(name, &[("\"3m\"", end)]).analysis.latest().members.len();
    assert_eq!((members_at("'77s'"), members_at("'80s'")), (1, 0));
    let silent = play(name, &[]);
    let first = silent.refusals()[0];
    assert_eq!((first.at_ms / 1000, first.name), (90, Some("UNKNOWN_MEMBER_ID")));

    let java = play(name, &[("\"kafkajs\"", "'java'\nsession.timeout.ms = 30000")]);
    for sound in [play_with(name, "heartbeat_in_handler = true"), java] {
        assert_eq!((sound.causes(), sound.refusals().len()), (vec![], 0));
        assert_eq!(sound.tally().duplicates, 0);
    }
}

#[test]
fn an_expired_session_is_one_rebalance_of_9_8_seconds() {
    let run = play("session-expires", &[]);
    assert_eq!(run.causes(), [(Cause::SessionExpired, "c")]);
    let [before, after] = &run.summary.rebalances[..] else { unreachable!() };
    let (formed_ms, dropped_ms) = (before.joined_ms.unwrap(), after.started_ms.unwrap());
    assert_eq!((dropped_ms - formed_ms) / 1000, 95);
    assert_eq!((after.joined_ms.unwrap() - dropped_ms + 50) / 100, 98);
}

#[test]
fn a_group_too_large_to_store_loops_until_the_limit_is_raised() {
    let looping = play("group-too-large", &[]);
    assert!(looping.causes().len() > 5);
    assert!(looping.causes().iter().all(|it| it.0 == Cause::StoreFailed));
    let first = looping.refusals()[0];
    assert_eq!((first.api.as_str(), first.code, looping.unread_count()), ("SyncGroup", -1, 120));
    let roomy = play("group-too-large", &[("= 1000", "= 1048588")]);
    assert_eq!((roomy.causes(), roomy.counts()), (vec![], vec![30; 4]));
}

#[test]
fn a_shared_instance_id_fences_the_older_and_under_kip_848_refuses_the_newer() {
    let name = "shared-instance-id";
    let classic = play(name, &[]);
    assert_eq!((classic.counts(), classic.codes("a")[0]), (vec![0, 2], 82));
    assert_eq!((classic.status("a"), classic.codes("b")), ("refused", vec![]));

    let reversed = play_with(name, "group.protocol = 'consumer'");
    assert_eq!(reversed.summary.assignment["a"]["orders"], [0, 1]);
    assert_eq!((reversed.codes("a"), reversed.codes("b")[0]), (vec![], 111));

    let restarts = event("22s", "start = 'a'") + &event("30s", "start = 'b'");
    let restarts = event("21s", "kill = 'a'") + &event("29s", "kill = 'b'") + &restarts;
    let in_turn = run(&text(name, &[("\"franz-go\"", "'java'")], &restarts));
    let fenced = in_turn.refusals().into_iter().filter(|row| row.code == 82);
    assert_eq!(fenced.map(|row| row.consumer.as_str()).collect::<Vec<_>>(), ["a", "b", "a"]);

    let apart = play(name, &[("\"pod-0\"", "'{name}'")]);
    assert_eq!(apart.counts(), [1, 1]);
}

#[test]
fn a_topic_that_static_members_add_waits_for_any_rebalance() {
    let name = "new-topic-never-assigned";
    let quiet = play(name, &[]);
    assert_eq!((quiet.causes(), quiet.counts()), (vec![], vec![2; 3]));
    assert_eq!(quiet.analysis.latest().unread()["payments"].len(), 6);
    let forced = run(&text(name, &[], &event("40s", "scale = 'w'; to = 4")));
    assert_eq!((forced.causes().len(), forced.unread_count()), (1, 0));
}

#[test]
fn a_kafkajs_leader_deals_only_its_own_topics() {
    let name = "one-group-different-topics";
    assert_eq!(play(name, &[]).unread_count(), 3);
    // When the leader happens to deal its topic to itself.
    assert_eq!(play(name, &[("start = \"a\"", "start = 'z'")]).unread_count(), 2);
    let java = play(name, &[("\"kafkajs\"", "'java'")]);
    assert_eq!(java.owners(), "a: orders 0 | b: payments 0 | c: refunds 0");
}

#[test]
fn kip_848_needs_the_feature_and_none_of_the_classic_settings() {
    let name = "kip-848-refused";
    let off = play(name, &[]);
    assert_eq!((off.codes("a"), off.status("a")), (vec![35], "failed"));
    assert_eq!(play(name, &[("version\" = 0", "version\" = 1")]).counts(), [3]);
    for (key, value) in [
        ("session.timeout.ms", "45000"),
        ("heartbeat.interval.ms", "3000"),
        ("partition.assignment.strategy", "'range'"),
    ] {
        let text = text(name, &[("[consumer]", &format!("[consumer]\n{key} = {value}"))], "");
        assert!(Scenario::parse(&text).unwrap_err().to_string().contains(key), "{key}");
    }
}

#[test]
fn a_live_upgrade_is_refused_by_the_policy_or_for_user_data() {
    let name = "to-kip-848-and-back";
    let midway = ("\"90s\"", "'54s'");
    let upgraded = play(name, &[midway]);
    assert!(upgraded.analysis.latest().is_kip848() && upgraded.counts() == [2; 3]);
    assert!(!play(name, &[]).analysis.latest().is_kip848());

    let policy = "[broker]\ngroup.consumer.migration.policy = 'downgrade'\n[consumer]";
    // From its second generation on, librdkafka's cooperative-sticky puts user data in assignments.
    for obstacle in [("[consumer]", policy), ("\"java\"", "'librdkafka'")] {
        let refused = play(name, &[midway, obstacle]);
        assert!(refused.codes("w-1").contains(&69), "{obstacle:?}");
        assert!(!refused.analysis.latest().is_kip848() && refused.unread_count() == 0);
    }
}
