//! Every deadline of one coordinator, in order.

use groupscope_events::Millis;
use groupscope_sorted::SortedMap;

use crate::classic::ClassicTimer;
use crate::consumer::ConsumerTimer;
use crate::shard::GroupKey;

#[derive(Debug, Clone)]
pub(crate) enum Timer {
    Classic(GroupKey, ClassicTimer),
    Consumer(GroupKey, ConsumerTimer),
    /// Looks for expired offsets and dead groups in one partition.
    RetentionCheck {
        partition: i32,
    },
}

/// Held by whatever owns a timer, to move or cancel it without a search.
#[derive(Debug, Clone, Default)]
pub(crate) struct TimerSlot(Option<(Millis, u64)>);

#[derive(Debug, Clone, Default)]
pub(crate) struct Timers {
    /// By deadline, then in the order in which they were set.
    queue: SortedMap<(Millis, u64), Timer>,
    set_count: u64,
}

impl Timers {
    pub(crate) fn set(&mut self, slot: &mut TimerSlot, due_ms: Millis, timer: Timer) {
        self.cancel(slot);
        self.set_count += 1;
        let place = (due_ms, self.set_count);
        self.queue.insert(place, timer);
        slot.0 = Some(place);
    }

    pub(crate) fn cancel(&mut self, slot: &mut TimerSlot) {
        if let Some(place) = slot.0.take() {
            self.queue.remove(&place);
        }
    }

    pub(crate) fn is_running(&self, slot: &TimerSlot) -> bool {
        slot.0.is_some_and(|place| self.queue.contains_key(&place))
    }

    pub(crate) fn next_deadline_ms(&self) -> Option<Millis> {
        self.queue.first_key_value().map(|(&(due_ms, _), _)| due_ms)
    }

    pub(crate) fn pop_due(&mut self, now_ms: Millis) -> Option<Timer> {
        let first = self.queue.first_entry()?;
        (first.key().0 <= now_ms).then(|| first.remove())
    }
}
