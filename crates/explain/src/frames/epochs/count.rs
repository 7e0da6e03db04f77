//! Numbers the rises of the group epoch.
//!
//! Each rise that a request made takes the next epoch, and a reply with a higher one shows hidden
//! rises. A rise has its number for certain once a reply shows that the group had got no further.

use groupscope_events::{Millis, Trigger};

use super::{Clue, Rise};
use crate::frames::Scene;
use crate::frames::calls::Call;
use crate::frames::eras::Doubts;

/// The default of `group.consumer.assignment.interval.ms`.
pub(super) const ASSIGNMENT_INTERVAL_MS: Millis = 1000;
/// The most rows for one jump in a member's epoch.
const MAX_SKIPPED: i32 = 32;

struct Counter<'a> {
    scene: &'a Scene<'a>,
    calls: &'a [Call],
    rises: Vec<Rise>,
    /// The epoch before the first rise.
    base: i32,
    /// The highest epoch that a reply has shown, and when one first did.
    shown: (i32, Millis),
    /// The last tick at which the targets were seen to be older than that.
    stale: Option<usize>,
    last_target: Option<usize>,
    /// How many rises are settled, and the last time that the group was known to have had no more.
    sealed: usize,
    sealed_ms: Millis,
    skipped: u64,
}

pub(super) fn count(
    scene: &Scene,
    calls: &[Call],
    clues: &[(usize, Clue)],
    base: i32,
    doubts: &mut Doubts,
) -> Vec<Rise> {
    let start_ms = clues.first().map_or(0, |it| scene.ms(it.0));
    let mut counter = Counter {
        scene,
        calls,
        rises: Vec::new(),
        base,
        shown: (base, start_ms),
        stale: None,
        last_target: None,
        sealed: 0,
        sealed_ms: 0,
        skipped: 0,
    };
    for &(tick, clue) in clues {
        match clue {
            Clue::Rise(trigger, who) => {
                if let Some(epoch) = counter.epoch().checked_add(1) {
                    counter.rises.push(Rise {
                        trigger,
                        who,
                        is_hidden: false,
                        ..counter.hidden(epoch, tick)
                    });
                }
            }
            Clue::AtLeast(epoch) => counter.reach(epoch, tick),
            Clue::Target(epoch) => counter.see_target(epoch, tick),
            Clue::Exactly(epoch) => {
                counter.reach(epoch, tick);
                counter.seal(epoch, tick, scene.ms(tick), false);
            }
        }
    }
    // Whatever follows them, hidden rises are not among the requests' if none came before.
    let open = counter.rises[counter.sealed..].iter_mut();
    open.take_while(|it| it.is_hidden).for_each(|it| it.is_numbered = true);
    doubts.skipped_generations += counter.skipped;
    counter.rises
}

impl Counter<'_> {
    fn epoch(&self) -> i32 {
        self.rises.last().map_or(self.base, |it| it.epoch)
    }

    fn hidden(&self, epoch: i32, tick: usize) -> Rise {
        Rise {
            epoch,
            tick,
            is_hidden: true,
            is_numbered: false,
            after_ms: self.sealed_ms,
            at_ms: None,
            trigger: Trigger::Unknown,
            who: None,
            missing: Vec::new(),
        }
    }

    /// A slow broker computes targets long after the request, and the interval runs from then.
    fn answered_ms(&self, tick: usize) -> Millis {
        let call = self.calls.get(self.calls.partition_point(|it| it.tick < tick));
        self.scene.ms(call.and_then(|it| it.reply).map_or(tick, |it| it.0))
    }

    /// The group is at this epoch or a higher one.
    fn reach(&mut self, epoch: i32, tick: usize) {
        if epoch > self.shown.0 {
            self.shown = (epoch, self.answered_ms(tick));
            self.stale = self.last_target;
        }
        if epoch <= self.epoch() {
            return;
        }
        // A reply comes after its own request's rise, so the hidden ones came before that.
        let own = self.rises.pop_if(|it| it.tick == tick && !it.is_hidden);
        let (next, last) = (self.epoch() + 1, epoch - i32::from(own.is_some()));
        let first = next.max(last.saturating_sub(MAX_SKIPPED - 1));
        self.skipped += u64::from(first.abs_diff(next));
        for epoch in first..=last {
            self.rises.push(self.hidden(epoch, tick));
        }
        self.rises.extend(own.map(|it| Rise { epoch, ..it }));
    }

    /// A heartbeat computes targets that are due, unless the last were computed within the interval.
    fn see_target(&mut self, epoch: i32, tick: usize) {
        self.reach(epoch, tick);
        if epoch < self.shown.0 {
            return;
        }
        self.last_target = Some(tick);
        let now_ms = self.scene.ms(tick);
        if now_ms >= self.shown.1 + ASSIGNMENT_INTERVAL_MS {
            return self.seal(epoch, tick, now_ms, true);
        }
        let since_ms = now_ms.checked_sub(ASSIGNMENT_INTERVAL_MS + 1);
        let until =
            since_ms.and_then(|ms| self.scene.schedule.after(ms).checked_sub(1)).max(self.stale);
        if let Some(until) = until {
            self.seal(epoch, until, self.scene.ms(until), false);
        }
    }

    /// The group was at no higher epoch at this tick. With `corrects`, rises that say otherwise go.
    fn seal(&mut self, epoch: i32, tick: usize, at_ms: Millis, corrects: bool) {
        let count = self.rises.partition_point(|it| it.tick <= tick);
        let reached = self.rises[..count].last().map_or(self.base, |it| it.epoch);
        if count < self.sealed || reached < epoch || reached > epoch && !corrects {
            return;
        }
        if reached > epoch {
            // Some request raised nothing after all, and no frame says which.
            while self.rises.pop_if(|it| it.epoch > epoch).is_some() {}
            self.sealed = self.sealed.min(self.rises.len());
            for rise in &mut self.rises[self.sealed..] {
                (rise.trigger, rise.who, rise.is_hidden, rise.tick) =
                    (Trigger::Unknown, None, true, tick);
            }
        } else {
            // A hidden rise may have come before any rise that was counted ahead of it.
            let open = &mut self.rises[self.sealed..count];
            let last_hidden = open.iter().rposition(|it| it.is_hidden);
            let first_visible = open.iter().position(|it| !it.is_hidden).unwrap_or(open.len());
            for (at, rise) in open.iter_mut().enumerate() {
                rise.is_numbered = at < first_visible || last_hidden.is_none_or(|last| at > last);
            }
        }
        (self.sealed, self.sealed_ms) = (count.min(self.rises.len()), self.sealed_ms.max(at_ms));
    }
}
