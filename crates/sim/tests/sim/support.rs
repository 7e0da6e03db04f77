use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Analysis, Cause, Summary};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub(crate) struct Run {
    pub simulation: Simulation,
    pub analysis: Analysis,
    pub summary: Summary,
}

#[track_caller]
pub(crate) fn run(text: &str) -> Run {
    let simulation = Simulation::run(Scenario::parse(text).unwrap()).unwrap();
    let analysis = Analysis::new(simulation.trace(), Simulation::GROUP);
    Run { summary: simulation.summary(&analysis), simulation, analysis }
}

/// Six partitions, a 10 s session and a 15 s poll limit. Each event is the inside of an inline table.
pub(crate) fn scenario(duration: &str, consumer: &str, events: &[impl AsRef<str>]) -> String {
    let events: Vec<String> =
        events.iter().map(|event| format!("{{ {} }},\n", event.as_ref())).collect();
    format!(
        "version = 1\nduration = '{duration}'\ngroup = 'checkout'\nevents = [\n{}]\n\
         [topics]\norders = 6\n\
         [consumer]\nsession.timeout.ms = 10000\nmax.poll.interval.ms = 15000\n{consumer}\n",
        events.concat()
    )
}

/// `a` and `b` form generation 1 at 6 s, and then the events follow.
#[track_caller]
pub(crate) fn two_consumers(duration: &str, consumer: &str, events: &[&str]) -> Run {
    let events = [&["at = '0s', start = 'a'", "at = '1s', start = 'b'"], events].concat();
    run(&scenario(duration, consumer, &events))
}

impl Run {
    /// The cause and trigger of each rebalance after the first.
    pub(crate) fn causes(&self) -> Vec<(Cause, &str)> {
        let later = self.summary.rebalances.iter().skip(1);
        later.map(|row| (row.cause, row.trigger.as_deref().unwrap_or("-"))).collect()
    }

    pub(crate) fn error_codes(&self, consumer: &str) -> Vec<i16> {
        self.summary
            .errors
            .iter()
            .filter(|row| row.consumer == consumer)
            .map(|row| row.code)
            .collect()
    }

    /// As in `a: orders 0–2 | b: nothing`.
    pub(crate) fn owners(&self) -> String {
        let owners = self.summary.assignment.iter();
        let owners = owners.map(|(name, owned)| {
            format!("{name}: {}", groupscope_trace::words::all_partitions(owned))
        });
        owners.collect::<Vec<_>>().join(" | ")
    }
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// A `[consumer]` table and events within the first minute, with faults that end by 90 s.
pub(crate) fn stories() -> impl Strategy<Value = (String, Vec<String>)> {
    let strategy = prop::sample::select(&["range", "roundrobin", "cooperative-sticky"]);
    let step = (0..4usize, 0..8u8, prop_oneof![0..12u64, 0..5000u64], 0..30_000u64);
    (strategy, 0..400u64, any::<u8>(), prop::collection::vec(step, 1..12)).prop_map(
        |(strategy, revoke_ms, traits, steps)| {
            let (mut at_ms, mut running, mut partitions) = (0, [false; 4], 6);
            let events = steps.into_iter().map(|(who, verb, gap_ms, for_ms)| {
                at_ms += gap_ms;
                let name = ["a", "b", "c", "d"][who];
                let was_running = std::mem::replace(&mut running[who], true);
                let action = match verb {
                    _ if !was_running => {
                        let client = if traits >> who & 1 == 1 { "librdkafka" } else { "java" };
                        let id = if traits >> (who + 4) & 1 == 1 { name } else { "" };
                        format!("start = '{name}', client = '{client}', group.instance.id = '{id}'")
                    }
                    0 | 1 => {
                        running[who] = false;
                        format!("{} = '{name}'", ["stop", "kill"][usize::from(verb)])
                    }
                    2 => format!(
                        "subscribe = '{name}', topics = {}",
                        ["['orders']", "['orders', 'audit']"][for_ms as usize % 2]
                    ),
                    3 => format!("stall = '{name}', for = '{for_ms}ms'"),
                    4 | 5 => format!("disconnect = '{name}', for = '{for_ms}ms'"),
                    6 => format!("move_coordinator = {}", for_ms % 3 + 1),
                    _ => {
                        partitions += 1;
                        format!("grow = 'orders', partitions = {partitions}")
                    }
                };
                format!("at = '{at_ms}ms', {action}")
            });
            let consumer = format!(
                "partition.assignment.strategy = '{strategy}'\nrevoke_time = '{revoke_ms}ms'\n\
             metadata.max.age.ms = 20000\ntopic.metadata.refresh.interval.ms = 20000\n\
             api_versions.JoinGroup = {}\n[topics.audit]\npartitions = 2",
                revoke_ms % 5 + 5
            );
            (consumer, events.collect())
        },
    )
}
