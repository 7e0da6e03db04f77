//! A scenario as data, so that its events can be dropped, and its text.

use std::collections::BTreeMap;

use groupscope_events::Millis;

/// The quiet time after the last fault. It covers a request that times out, a session that
/// expires, and a rebalance that runs to its deadline, one after the other.
pub const HEALING_MS: Millis = 50_000;
/// The longest that a close waits for its commit and its LeaveGroup.
const CLOSING_MS: Millis = 15_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    pub(crate) seed: u64,
    /// `[topics]` and `[broker]`, as text.
    pub(crate) tables: String,
    /// In time order.
    pub(crate) events: Vec<Event>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Event {
    pub at_ms: Millis,
    pub consumer: Option<&'static str>,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Action {
    /// Every start has all its settings, so that it stands when an earlier one is dropped.
    Start {
        settings: String,
        topics: Vec<&'static str>,
    },
    Stop,
    Kill,
    Stall {
        for_ms: Millis,
    },
    Disconnect {
        for_ms: Millis,
    },
    Subscribe {
        topics: Vec<&'static str>,
    },
    Grow {
        topic: &'static str,
        partitions: u32,
    },
    MoveCoordinator {
        broker: u32,
    },
}

impl Plot {
    /// The scenario: the events, and then time to heal.
    pub fn text(&self) -> String {
        self.text_until(self.last_fault_ms() + HEALING_MS)
    }

    /// Drops consumers and events until no single drop leaves a text that `still_fails`.
    pub fn shrink(mut self, still_fails: impl Fn(&str) -> bool) -> Self {
        while let Some(smaller) = self.smaller().into_iter().find(|it| still_fails(&it.text())) {
            self = smaller;
        }
        self
    }

    pub(crate) fn text_until(&self, end_ms: Millis) -> String {
        let Self { seed, tables, events } = self;
        let events: String = events.iter().map(Event::text).collect();
        format!("version = 1\nseed = {seed}\nduration = \"{end_ms}ms\"\n\n{tables}{events}")
    }

    fn smaller(&self) -> Vec<Self> {
        let keeping = |is_kept: &dyn Fn(usize, &Event) -> bool| {
            let kept = self.events.iter().enumerate().filter(|(at, it)| is_kept(*at, it));
            Self { events: kept.map(|(_, it)| it.clone()).collect(), ..self.clone() }
        };
        let mut plots = Vec::new();
        for (index, event) in self.events.iter().enumerate().rev() {
            // A start cannot go while later events name its consumer.
            if matches!(event.action, Action::Start { .. }) {
                plots.push(keeping(&|at, it| at < index || it.consumer != event.consumer));
            }
            // Nor can a stop while a restart follows it.
            if matches!(event.action, Action::Stop | Action::Kill) {
                plots.push(keeping(&|at, it| at > index || it.consumer != event.consumer));
            }
            plots.push(keeping(&|at, _| at != index));
        }
        plots
    }

    /// A close waits for a stall to end, and the consumer's later events wait for the close.
    fn last_fault_ms(&self) -> Millis {
        let mut waits = BTreeMap::<_, (Millis, Millis)>::new();
        let ends = self.events.iter().map(|event| {
            let (closed_ms, polls_ms) = waits.entry(event.consumer).or_default();
            let at_ms = event.at_ms.max(*closed_ms);
            match event.action {
                Action::Stop => *closed_ms = at_ms.max(*polls_ms) + CLOSING_MS,
                Action::Stall { for_ms } => *polls_ms = (at_ms + for_ms).max(*polls_ms),
                Action::Disconnect { for_ms } => return at_ms + for_ms,
                _ => {}
            }
            at_ms.max(*polls_ms)
        });
        ends.max().unwrap_or(0)
    }
}

impl Event {
    fn text(&self) -> String {
        let name = self.consumer.unwrap_or_default();
        let action = match &self.action {
            Action::Start { settings, topics } => {
                format!("start = {name:?}\n{settings}topics = {topics:?}")
            }
            Action::Stop => format!("stop = {name:?}"),
            Action::Kill => format!("kill = {name:?}"),
            Action::Stall { for_ms } => format!("stall = {name:?}\nfor = \"{for_ms}ms\""),
            Action::Disconnect { for_ms } => format!("disconnect = {name:?}\nfor = \"{for_ms}ms\""),
            Action::Subscribe { topics } => format!("subscribe = {name:?}\ntopics = {topics:?}"),
            Action::Grow { topic, partitions } => {
                format!("grow = {topic:?}\npartitions = {partitions}")
            }
            Action::MoveCoordinator { broker } => format!("move_coordinator = {broker}"),
        };
        format!("\n[[events]]\nat = \"{}ms\"\n{action}\n", self.at_ms)
    }
}
