//! What goes into a member and what comes out.

use groupscope_events::{MemberEvent, Millis, Supply};

/// A member's own name for one of its connections. It is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u32);

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// A whole reply, with its size prefix.
    Frame {
        connection: ConnectionId,
        bytes: Vec<u8>,
    },
    ConnectionLost(ConnectionId),
    /// Time has passed. It does no harm when nothing is due.
    Timer,
    /// The application stops polling.
    Stall {
        until_ms: Millis,
    },
    /// The application replaces its topics, once it is polling. With none, it leaves the group.
    Subscribe(Vec<String>),
    /// The application closes the consumer, once it is polling.
    Close,
    /// No records reach it until then. Its frames are the network's business.
    CutOff {
        until_ms: Millis,
    },
    /// Asks only for the frame of any commits that it has folded, ahead of a kill or a cut. The
    /// effects have no deadline, and the last one stands.
    Flush,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// In causal order.
    pub actions: Vec<Action>,
    /// When to pass [`Input::Timer`]. It is later than now, and replaces any earlier deadline.
    pub next_deadline_ms: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The first frame on a connection opens it.
    Send {
        connection: ConnectionId,
        broker: i32,
        frame: Vec<u8>,
    },
    Disconnect(ConnectionId),
    Event(MemberEvent),
}

/// The records in the topics.
pub trait Log {
    fn end_offset(&self, topic: &str, partition: i32, at_ms: Millis) -> i64;

    /// How the partition fills, which must agree with its end offset. Batches and processing time
    /// need this. Without it, a member that polls simply keeps up with the end.
    fn supply(&self, _topic: &str, _partition: i32) -> Option<Supply> {
        None
    }
}

/// One call into a member: its time, and the effects so far.
pub(crate) struct Turn<'a> {
    pub(crate) now_ms: Millis,
    pub(crate) log: &'a dyn Log,
    pub(crate) effects: Effects,
    changed: bool,
}

impl<'a> Turn<'a> {
    pub(crate) fn new(now_ms: Millis, log: &'a dyn Log) -> Self {
        Self { now_ms, log, effects: Effects::default(), changed: true }
    }

    /// Whether the last pass over the member changed anything. If so another pass must follow, and
    /// it works out the deadline afresh.
    pub(crate) fn needs_pass(&mut self) -> bool {
        if self.changed {
            self.effects.next_deadline_ms = None;
        }
        std::mem::take(&mut self.changed)
    }

    pub(crate) fn note_change(&mut self) {
        self.changed = true;
    }

    pub(crate) fn act(&mut self, action: Action) {
        self.note_change();
        self.effects.actions.push(action);
    }

    pub(crate) fn report(&mut self, event: MemberEvent) {
        self.act(Action::Event(event));
    }

    /// Whether that time has come. If not, the member is woken then.
    pub(crate) fn reached(&mut self, at_ms: Millis) -> bool {
        if at_ms > self.now_ms {
            let deadline = &mut self.effects.next_deadline_ms;
            *deadline = Some(deadline.map_or(at_ms, |other| other.min(at_ms)));
        }
        at_ms <= self.now_ms
    }

    /// Like [`Self::reached`], for a timer that the caller then moves or stops.
    pub(crate) fn fires(&mut self, at_ms: Millis) -> bool {
        let reached = self.reached(at_ms);
        self.changed |= reached;
        reached
    }

    pub(crate) fn after(&self, wait_ms: Millis) -> Millis {
        self.now_ms.saturating_add(wait_ms)
    }

    /// The next tick of a timer that has repeated without drift since `tick_ms`.
    pub(crate) fn next_tick(&self, tick_ms: Millis, period_ms: Millis) -> Millis {
        self.after(period_ms - self.now_ms.saturating_sub(tick_ms) % period_ms)
    }
}
