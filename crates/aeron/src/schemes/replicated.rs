//! A model of what Aeron Cluster guarantees: one log, committed by a majority and applied by every node.
//!
//! It has none of Cluster's messages. A node that is awake holds the whole log at once, and the
//! publisher sends again whatever a lost leader had not committed.

use super::crew::Pace;
use super::{Player, messages};
use crate::record::Record;
use crate::scenario::Change;
use crate::{Millis, Scenario, Stream};

const NODES: usize = 3;
const MAJORITY: usize = 2;
/// From the publisher to the leader, to a follower, and back.
const COMMIT_MS: Millis = 2;

pub(super) struct Replicated<'a> {
    scenario: &'a Scenario,
    stream: &'a Stream,
    record: Record,
    nodes: [Node; NODES],
    lead: Lead,
    /// How many messages a majority holds.
    committed: usize,
    /// For each message that has had its effect, the node that led then.
    outputs: Vec<usize>,
}

#[derive(Default)]
struct Node {
    is_awake: bool,
    /// These two are on its disk.
    logged: usize,
    snapshot: usize,
    applied: usize,
    /// Up to here it is applying its own log for the second time.
    replays_until: usize,
    pace: Pace,
}

#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Held(usize),
    /// The followers wait for its heartbeat. It carries on if it was only paused and wakes in time.
    Silent {
        leader: Option<usize>,
        until_ms: Millis,
    },
    Election {
        until_ms: Millis,
    },
    NoMajority,
}

impl<'a> Replicated<'a> {
    pub(super) fn new(scenario: &'a Scenario, stream: &'a Stream) -> Result<Self, &'static str> {
        if !scenario.has_archive {
            return Err("Cluster keeps its log in Archive, and cannot run without it");
        } else if scenario.founders < NODES {
            return Err("it needs three workers that start at 0s, as its nodes");
        }
        let nodes = [(); NODES].map(|()| Node { is_awake: true, ..Node::default() });
        let record = Record::new(scenario.shards);
        Ok(Self {
            scenario,
            stream,
            record,
            nodes,
            lead: Lead::Held(0),
            committed: 0,
            outputs: Vec::new(),
        })
    }

    fn has_majority(&self) -> bool {
        self.nodes.iter().filter(|node| node.is_awake).count() >= MAJORITY
    }

    fn elect(&mut self, now_ms: Millis) {
        let election = Lead::Election { until_ms: now_ms + self.scenario.election_ms };
        let (lead, kind, text) = match self.lead {
            Lead::NoMajority if self.has_majority() => {
                (election, "election", "A majority is back, and holds an election.".into())
            }
            Lead::Silent { until_ms, .. } if until_ms > now_ms => return,
            Lead::NoMajority => return,
            _ if !self.has_majority() => (
                Lead::NoMajority,
                "no_majority",
                "Without a majority, nothing can be committed.".into(),
            ),
            Lead::Silent { .. } => (
                election,
                "election",
                "The followers give up on the leader, and call an election.".into(),
            ),
            Lead::Election { until_ms } if until_ms <= now_ms => {
                let awake = (0..NODES).rev().filter(|&it| self.nodes[it].is_awake);
                let winner = awake
                    .max_by_key(|&it| (self.nodes[it].logged, self.nodes[it].applied))
                    .unwrap_or(0);
                let text = format!(
                    "{} is elected, and the publisher sends what was not committed.",
                    self.scenario.workers[winner]
                );
                (Lead::Held(winner), "elected", text)
            }
            _ => return,
        };
        self.lead = lead;
        self.record.tell(now_ms, kind, text);
    }

    fn apply(&mut self, now_ms: Millis, index: usize) {
        let is_leader = self.lead == Lead::Held(index);
        let node = &mut self.nodes[index];
        let limit = if is_leader { self.committed } else { self.outputs.len().min(node.logged) };
        node.pace.tick(self.scenario.speed);
        while node.applied < limit && node.pace.spend() {
            let is_new = node.applied == self.outputs.len();
            let is_its_own_again =
                node.applied < node.replays_until && self.outputs.get(node.applied) == Some(&index);
            if is_new || (is_its_own_again && !self.scenario.deduplicates) {
                self.record.deliver(now_ms, index, node.applied as u32);
            }
            self.outputs.extend(is_new.then_some(index));
            node.applied += 1;
        }
        if now_ms.is_multiple_of(self.scenario.snapshot_interval_ms)
            && matches!(self.lead, Lead::Held(_))
        {
            node.snapshot = node.applied;
        }
    }

    fn restart(&mut self, now_ms: Millis, index: usize) {
        let node = &mut self.nodes[index];
        (node.replays_until, node.applied) = (node.replays_until.max(node.applied), node.snapshot);
        let start = if node.snapshot == 0 { "has no snapshot" } else { "loads its snapshot" };
        let its_own = self.outputs[node.snapshot..node.replays_until]
            .iter()
            .filter(|&&it| it == index)
            .count();
        let effects = match its_own {
            0 => "It led for none of them, so no effect repeats".to_owned(),
            _ if self.scenario.deduplicates => "Their effects are deduplicated".to_owned(),
            count => format!(
                "The effects that it had as the leader happen again, for {}",
                messages(count)
            ),
        };
        let replayed = messages(node.replays_until - node.snapshot);
        let text = format!(
            "{} {start}, and replays {replayed} from its log. {effects}.",
            self.scenario.workers[index]
        );
        self.record.tell(now_ms, "replay", text);
    }
}

impl Player for Replicated<'_> {
    fn change(&mut self, now_ms: Millis, worker: usize, change: Change) {
        let Some(node) = self.nodes.get_mut(worker) else {
            if change == Change::Start {
                let text = format!(
                    "{} is not one of the three nodes, and has nothing to do.",
                    self.scenario.workers[worker]
                );
                self.record.tell(now_ms, "idle", text);
            }
            return;
        };
        node.is_awake = matches!(change, Change::Start | Change::Wake);
        let silent =
            |leader| Lead::Silent { leader, until_ms: now_ms + self.scenario.leader_timeout_ms };
        self.lead = match (self.lead, change) {
            (Lead::Held(leader), Change::Stop) if leader == worker => {
                Lead::Election { until_ms: now_ms + self.scenario.election_ms }
            }
            (Lead::Held(leader), Change::Kill) if leader == worker => silent(None),
            (Lead::Held(leader), Change::Pause) if leader == worker => silent(Some(leader)),
            (Lead::Silent { leader, .. }, Change::Wake) if leader == Some(worker) => {
                Lead::Held(worker)
            }
            (lead, _) => lead,
        };
        if change == Change::Start {
            self.restart(now_ms, worker);
        }
    }

    fn tick(&mut self, now_ms: Millis) {
        self.elect(now_ms);
        let is_led = matches!(self.lead, Lead::Held(_));
        let rest = self.stream.messages[self.committed..].iter();
        self.committed += rest.take_while(|it| is_led && it.sent_ms + COMMIT_MS <= now_ms).count();
        for index in 0..NODES {
            let node = &mut self.nodes[index];
            if node.is_awake {
                node.logged = if is_led { self.committed } else { node.logged };
                self.apply(now_ms, index);
            }
        }
        self.record.watch(now_ms, if is_led { u32::MAX } else { 0 });
    }

    fn record(&mut self) -> &mut Record {
        &mut self.record
    }

    fn finish(&mut self) {
        let shards = self.scenario.shards;
        let shards_of = |worker| (0..shards).filter(|_| self.lead == Lead::Held(worker)).collect();
        self.record.assignment = (0..self.scenario.workers.len()).map(shards_of).collect();
        let frontier =
            |numbers: &Vec<u32>| numbers.partition_point(|&it| (it as usize) < self.outputs.len());
        self.record.frontiers = self.stream.shards.iter().map(frontier).collect();
    }
}
