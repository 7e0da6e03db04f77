//! What is due when, in virtual time.

use groupscope_coordinator::WriteId;
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::ClientId;

use super::network::{LinkId, Packet};

#[derive(Debug, Clone)]
pub(super) enum Due {
    /// The scenario's event at this index.
    Event(usize),
    Arrival(Packet),
    /// The broker is free to read the connection's next request.
    ReadNext(LinkId),
    /// The client finds out that the broker hung up.
    ConnectionLost(LinkId),
    BrokerTimer(i32),
    Stored(i32, WriteId),
    Loaded {
        broker: i32,
        election: u32,
    },
    MemberTimer(ClientId),
    PollResumes(ClientId),
    NetworkHeals(ClientId),
    /// A rollout's pause is over.
    RolloutTimer,
}

/// A place on the agenda. Within one millisecond, first come is first served.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub at_ms: Millis,
    arrival: u64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Agenda {
    slots: SortedMap<Slot, Due>,
    arrivals: u64,
}

impl Agenda {
    pub(super) fn add(&mut self, at_ms: Millis, due: Due) -> Slot {
        self.arrivals += 1;
        let slot = Slot { at_ms, arrival: self.arrivals };
        self.slots.insert(slot, due);
        slot
    }

    /// Moves the timer in `slot` to `at_ms`, or cancels it.
    pub(super) fn reset(&mut self, slot: &mut Option<Slot>, at_ms: Option<Millis>, due: Due) {
        if slot.map(|slot| slot.at_ms) == at_ms {
            return;
        }
        if let Some(old) = slot.take() {
            self.slots.remove(&old);
        }
        *slot = at_ms.map(|at_ms| self.add(at_ms, due));
    }

    pub(super) fn next_ms(&self) -> Option<Millis> {
        self.slots.first_key_value().map(|(slot, _)| slot.at_ms)
    }

    pub(super) fn pop_by(&mut self, until_ms: Millis) -> Option<(Millis, Due)> {
        let first = self.slots.first_entry().filter(|first| first.key().at_ms <= until_ms)?;
        Some((first.key().at_ms, first.remove()))
    }
}
