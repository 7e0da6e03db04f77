//! What is due when, in virtual time.

use std::collections::VecDeque;

use groupscope_coordinator::WriteId;
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::ClientId;

use super::network::{LinkId, Packet};

#[derive(Debug, Clone)]
pub(super) enum Due {
    /// The scenario's event at this index.
    Event(usize),
    /// Of the first packet that is under way.
    Arrival,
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
    /// All take equally long, so these are in order already.
    packets: VecDeque<(Slot, Packet)>,
    arrivals: u64,
}

impl Agenda {
    pub(super) fn add(&mut self, at_ms: Millis, due: Due) -> Slot {
        let slot = self.new_slot(at_ms);
        self.slots.insert(slot, due);
        slot
    }

    pub(super) fn add_packet(&mut self, at_ms: Millis, packet: Packet) {
        let slot = self.new_slot(at_ms);
        self.packets.push_back((slot, packet));
    }

    pub(super) fn take_packet(&mut self) -> Packet {
        self.packets.pop_front().expect("an arrival is due").1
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
        self.next().map(|slot| slot.at_ms)
    }

    pub(super) fn pop_by(&mut self, until_ms: Millis) -> Option<(Millis, Due)> {
        let next = self.next().filter(|next| next.at_ms <= until_ms)?;
        match self.packets.front() {
            Some((slot, _)) if *slot == next => Some((next.at_ms, Due::Arrival)),
            _ => Some((next.at_ms, self.slots.first_entry()?.remove())),
        }
    }

    fn next(&self) -> Option<Slot> {
        let timer = self.slots.first_key_value().map(|(slot, _)| *slot);
        timer.into_iter().chain(self.packets.front().map(|(slot, _)| *slot)).min()
    }

    fn new_slot(&mut self, at_ms: Millis) -> Slot {
        self.arrivals += 1;
        Slot { at_ms, arrival: self.arrivals }
    }
}
