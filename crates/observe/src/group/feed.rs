//! Handing the trace out, whole or from a cursor, with its times counted from its first step.

use groupscope_events::{GroupEvent, Millis};
use groupscope_trace::file::{Extent, MAX_TIME_MS, Saved, Update};
use groupscope_trace::{Change, Stimulus, Trace};

use super::Recording;

impl Recording {
    pub(crate) fn saved(&self, now_ms: Millis) -> Saved {
        self.saved_after(Extent { clients: 0, steps: 0 }, now_ms)
    }

    /// A cursor is the trace's edition, then how many clients, steps and changes in the last step
    /// it had. Within an edition the trace only grows.
    pub(crate) fn update(&self, run: u64, cursor: Option<&str>, now_ms: Millis) -> Update {
        let Trace { clients, steps, .. } = &self.trace;
        let edition = format!("{run:x}-{}-{}-", self.serial, self.trims);
        let after = cursor.and_then(|cursor| self.extent(cursor.strip_prefix(&edition)?));
        let last_changes = steps.last().map_or(0, |step| step.changes.len());
        let cursor = format!("{edition}{}-{}-{last_changes}", clients.len(), steps.len());
        let news =
            after.map_or_else(|| self.saved(now_ms), |after| self.saved_after(after, now_ms));
        Update::new(cursor, after, news)
    }

    fn extent(&self, counts: &str) -> Option<Extent> {
        let counts: Vec<usize> =
            counts.splitn(3, '-').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let &[clients, steps, changes] = counts.as_slice() else { return None };
        let has_grown = self.trace.steps.get(steps.checked_sub(1)?)?.changes.len() != changes;
        let steps = steps - usize::from(has_grown);
        (clients <= self.trace.clients.len()).then_some(Extent { clients, steps })
    }

    fn saved_after(&self, after: Extent, now_ms: Millis) -> Saved {
        let began_ms = self.trace.steps.first().map_or(now_ms, |step| step.at_ms);
        let since = |unix_ms: Millis| unix_ms.saturating_sub(began_ms).min(MAX_TIME_MS);
        let mut trace = Trace::default();
        trace.groups.clone_from(&self.trace.groups);
        trace.is_observed = true;
        trace.clients = self.trace.clients[after.clients..].to_vec();
        trace.steps = self.trace.steps[after.steps..].to_vec();
        trace.end_ms = since(self.trace.steps.last().map_or(now_ms, |step| step.at_ms.max(now_ms)));
        for step in &mut trace.steps {
            step.at_ms = since(step.at_ms);
            if let Stimulus::Message(message) = &mut step.stimulus {
                message.sent_ms = since(message.sent_ms);
            }
            for change in &mut step.changes {
                if let Change::Group(_, GroupEvent::JoinDeadlineSet { until_ms, .. }) = change {
                    *until_ms = since(*until_ms);
                }
            }
        }
        Saved { trace, began_unix_ms: Some(began_ms), is_trimmed: self.trims > 0 }
    }
}
