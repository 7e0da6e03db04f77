//! The scripts for KIP-848. They need brokers that take commands, and so start their own.

use std::collections::BTreeMap;

use anyhow::Result;
use groupscope_fidelity::{Kind, pick_seeds};

use crate::kafka::{KIP_848_SETTINGS, Kafka};
use crate::runner::Runner;
use crate::script::Script;
use crate::written::{Stage, Written};
use crate::{FULL_SEEDS, QUICK_SEEDS, all_of, alone, random, retries, run_random, run_written};

const REQUIRED_OUTCOMES: [(&str, &str); 6] = [
    (
        "ConsumerGroupHeartbeat",
        "NONE INVALID_REQUEST UNSUPPORTED_ASSIGNOR GROUP_ID_NOT_FOUND UNKNOWN_MEMBER_ID \
         FENCED_MEMBER_EPOCH FENCED_INSTANCE_ID UNRELEASED_INSTANCE_ID INVALID_REGULAR_EXPRESSION",
    ),
    ("JoinGroup", "NONE parked MEMBER_ID_REQUIRED INCONSISTENT_GROUP_PROTOCOL"),
    ("SyncGroup", "NONE ILLEGAL_GENERATION"),
    ("Heartbeat", "NONE REBALANCE_IN_PROGRESS"),
    ("OffsetCommit", "NONE STALE_MEMBER_EPOCH UNSUPPORTED_VERSION"),
    ("ConsumerGroupDescribe", "NONE"),
];

/// One test, so that the written and the random scripts share a broker's start.
#[test]
fn kip_848_scripts_get_kafkas_replies() -> Result<()> {
    let _alone = alone();
    let seeds = pick_seeds(Kind::Random848, QUICK_SEEDS, FULL_SEEDS);
    let random: Vec<_> = seeds.into_iter().map(random::kip848::script).collect();
    let mut by_broker = BTreeMap::<_, Vec<Script>>::new();
    for script in Written::pick()?.on(Stage::Kip848) {
        by_broker.entry(script.broker.clone()).or_default().push(script);
    }

    let mut outcomes = Vec::new();
    let usual = by_broker.remove(&Vec::new()).unwrap_or_default();
    if !usual.is_empty() || !random.is_empty() {
        let kafka = Kafka::start_own(KIP_848_SETTINGS)?;
        outcomes.push(run_written(Runner::new(&kafka, 8), usual));
        outcomes.push(run_random(&kafka, &random, &REQUIRED_OUTCOMES));
    }
    for (more, scripts) in by_broker {
        println!("on a broker with {}", more.join(" "));
        let more = more.iter().map(String::as_str);
        let settings: Vec<_> = KIP_848_SETTINGS.iter().copied().chain(more).collect();
        let kafka = Kafka::start_own(&settings)?;
        let runner = Runner { paces: &retries::FIXED, ..Runner::new(&kafka, 8) };
        outcomes.push(run_written(runner, scripts));
    }
    all_of(outcomes)
}
