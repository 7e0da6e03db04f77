//! What is told of a KIP-848 group, by the simulator's trace and by the recorder's.

use groupscope_observe::Limits;
use groupscope_trace::{Analysis, GroupId, Process, Snapshot, Trace, Weight, narrate};
use groupscope_wire::ApiKey;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::replay::Replay;
use crate::simulated::{example, simulate, stories, story};

fn both_views(simulated: Trace) -> Vec<Trace> {
    let observed = Replay::new(&simulated, Limits::default()).play_all().saved();
    observed.map(|saved| saved.trace).into_iter().chain([simulated]).collect()
}

#[test]
fn a_migration_is_told_in_order() {
    for trace in both_views(example("migration")) {
        let analysis = Analysis::new(&trace, GroupId(0));
        assert!(analysis.latest().consumers.values().all(|it| it.process != Process::Failed));
        let story = story(&trace);
        let mut rest = story.as_str();
        for words in [
            "The group is upgraded to KIP-848, at epoch 1",
            "The group epoch rises to 2, because c joined",
            "a joins again, which is how a classic member reports what it holds",
            "because b left",
            "because b joined",
            "The coordinator has loaded the group",
            "c's place and partitions are kept",
            "The coordinator knows c already",
            "because the subscribed topics changed",
            "on every topic, and finds audit",
            "because b changed its subscription",
            "Nothing has come from c for group.consumer.session.timeout.ms",
            "the group becomes a classic one",
            "a is the leader",
        ] {
            rest = rest.split_once(words).unwrap_or_else(|| panic!("no `{words}` in {rest}")).1;
        }
    }
}

#[test]
fn a_patterns_topics_are_unread_while_their_only_reader_is_dead() {
    let text = "version = 1\nduration = '30s'\n\
        events = [{ at = '0s', start = 'a' }, { at = '20s', kill = 'a' }]\n\
        [topics]\norders = 2\naudit = 1\n\
        [consumer]\nclient = 'franz-go'\ngroup.protocol = 'consumer'\ntopics = []\npattern = 'ord.*'";
    for trace in both_views(simulate(text)) {
        let unread = Analysis::new(&trace, GroupId(0)).latest().unread();
        assert_eq!(Vec::from_iter(unread), [("orders".to_owned(), vec![0, 1])]);
    }
}

#[test]
fn heartbeats_fold_away_once_the_group_is_at_rest() {
    let text = "version = 1\nduration = '60s'\n\
        events = [{ at = '0s', start = 'a' }, { at = '7s', start = 'b' }]\n\
        [topics]\norders = 4\n[consumer]\ngroup.protocol = 'consumer'";
    for trace in both_views(simulate(text)) {
        let analysis = Analysis::new(&trace, GroupId(0));
        let &[_, at_rest] = analysis.settled_steps() else {
            panic!("{:?}", analysis.settled_steps())
        };
        let later = trace.steps.iter().zip(analysis.weights()).skip(at_rest + 1);
        let beats = later.filter(|it| {
            it.0.message().is_some_and(|it| it.api == ApiKey::CONSUMER_GROUP_HEARTBEAT)
        });
        let weights: Vec<Weight> = beats.map(|(_, weight)| *weight).collect();
        assert!(
            weights.len() > 30 && weights.iter().all(|it| *it == Weight::Routine),
            "{weights:?}"
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, cases: 24, ..Config::default() })]

    #[test]
    fn each_step_is_told_in_the_terms_of_the_groups_protocol(text in stories(any::<u16>())) {
        const CLASSIC: [&str; 4] = ["as the leader wrote", "The leader is", "vote for an assignor", "does not watch topics"];
        const KIP_848: [&str; 3] = ["The group now waits", "targets are out of date", "The group epoch rises"];
        for trace in both_views(simulate(&text)) {
            let (mut now, analysis) = (Snapshot::default(), Analysis::new(&trace, GroupId(0)));
            let mut migrated_ms = None;
            for (index, weight) in analysis.weights().iter().enumerate() {
                let was_kip848 = now.is_kip848();
                let told = narrate(&trace, index, &mut now);
                let text = told.paragraph();
                prop_assert!(*weight == Weight::Silent || !(told.title.is_empty() || text.is_empty()), "{:?}", trace.steps[index]);
                let step = &trace.steps[index];
                if was_kip848 != now.is_kip848() {
                    migrated_ms = Some(step.at_ms);
                }
                // A reply that was on its way as the group migrated is still the old protocol's.
                let is_old_reply = step.message().is_some_and(|it| it.request.is_some() && migrated_ms.is_some_and(|ms| it.sent_ms <= ms));
                let foreign = match (was_kip848, now.is_kip848()) {
                    _ if is_old_reply => &[][..],
                    (true, true) => &CLASSIC[..],
                    (_, false) => &KIP_848[..],
                    _ => &[],
                };
                // Two expiries in one step can raise the epoch and then downgrade the group.
                let latest = text.rsplit("becomes a classic one").next().unwrap();
                let checked = if was_kip848 && !now.is_kip848() { latest } else { &text };
                prop_assert!(!foreign.iter().any(|words| checked.contains(words)), "{text}");
            }
        }
    }
}
