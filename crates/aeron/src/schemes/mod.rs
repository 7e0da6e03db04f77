//! The schemes, each played a millisecond at a time.

mod broadcast;
mod coordinated;
mod crew;
mod replicated;
mod static_partitions;

use groupscope_trace::words;

use crate::record::Record;
use crate::scenario::{Action, Change};
use crate::{Millis, Scenario, Stream};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scheme {
    Broadcast,
    Static,
    Coordinated,
    Replicated,
}

/// One scheme under way. It starts with the founders ready.
trait Player {
    fn change(&mut self, now_ms: Millis, worker: usize, change: Change);
    fn tick(&mut self, now_ms: Millis);
    fn record(&mut self) -> &mut Record;
    /// Fills in what the record says of the end.
    fn finish(&mut self);
}

impl Scheme {
    pub const ALL: [Self; 4] = [Self::Broadcast, Self::Static, Self::Coordinated, Self::Replicated];

    pub fn name(self) -> &'static str {
        ["broadcast", "static", "coordinated", "replicated"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Broadcast", "Static partitions", "External coordinator", "Replicated log"][self as usize]
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Broadcast => "Every worker subscribes to everything, and saves nothing.",
            Self::Static => {
                "Each shard has one worker for good, which saves its position in a file."
            }
            Self::Coordinated => {
                "A Kafka group coordinator deals the shards, and stores their positions."
            }
            Self::Replicated => {
                "Three nodes apply one log, and only the leader's output counts. \
                 This is a model of Aeron Cluster's guarantees, not of its protocol."
            }
        }
    }

    /// The error says why the scenario does not suit the scheme.
    pub(crate) fn play(self, scenario: &Scenario, stream: &Stream) -> Result<Record, &'static str> {
        let mut player: Box<dyn Player> = match self {
            Self::Broadcast => Box::new(broadcast::Broadcast::new(scenario, stream)),
            Self::Static => Box::new(static_partitions::Static::new(scenario, stream)),
            Self::Coordinated => Box::new(coordinated::Coordinated::new(scenario, stream)),
            Self::Replicated => Box::new(replicated::Replicated::new(scenario, stream)?),
        };
        let mut events = scenario.events.iter().peekable();
        for now_ms in 0..scenario.duration_ms {
            while let Some(event) = events.next_if(|event| event.at_ms == now_ms) {
                let (kind, text) = announcement(scenario, event.action);
                player.record().tell(now_ms, kind, text);
                if let Action::Worker(worker, change) = event.action {
                    player.change(now_ms, worker, change);
                }
            }
            player.tick(now_ms);
        }
        player.finish();
        Ok(std::mem::take(player.record()))
    }
}

fn announcement(scenario: &Scenario, action: Action) -> (&'static str, String) {
    let Action::Worker(worker, change) = action else {
        return (
            "restart",
            "The publisher restarts. Each shard gets a new session and recording, from position 0."
                .into(),
        );
    };
    let (kind, verb) = match change {
        Change::Start => ("start", "starts"),
        Change::Stop => ("stop", "stops cleanly"),
        Change::Kill => ("kill", "is killed"),
        Change::Pause => ("pause", "freezes"),
        Change::Wake => ("wake", "wakes"),
    };
    (kind, format!("{} {verb}.", scenario.workers[worker]))
}

/// `shard 2`, or `shards 0–2, 5`.
pub(crate) fn shard_list(shards: &[usize]) -> String {
    let numbers: Vec<i32> = shards.iter().map(|&shard| shard as i32).collect();
    if let [first, second] = shards {
        return format!("shards {first} and {second}");
    }
    format!("shard{} {}", if shards.len() == 1 { "" } else { "s" }, words::ranges(&numbers))
}

/// `1 message`, or `1,200 messages`.
pub(crate) fn messages(count: usize) -> String {
    format!("{} message{}", words::figure(count as u64), if count == 1 { "" } else { "s" })
}
