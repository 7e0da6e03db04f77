//! Recording frames that were captured elsewhere, whole and with the place of each step.

use groupscope_events::{GroupEvent, Millis, Partitions};
use groupscope_trace::Trace;
use groupscope_wire::ResponseFrame;

use crate::{Limits, Recorder, Sight, Surroundings};

/// A [`Recorder`] that trims nothing. Its caller works out the coordinator's events, and gives each
/// sight a mark, which the steps that come of it keep.
#[derive(Debug)]
pub struct Transcriber(Recorder);

/// One group's trace, with a mark for each step.
#[derive(Debug)]
pub struct Transcript {
    pub trace: Trace,
    pub marks: Vec<usize>,
}

/// A member that is met in mid-life. `None` is what is not known of it.
#[derive(Debug, Clone, Default)]
pub struct Acquaintance {
    pub member_id: String,
    pub instance_id: Option<String>,
    pub client_id: Option<String>,
    /// Empty if it is not known.
    pub protocol_type: String,
    pub topics: Option<Vec<String>>,
    pub held: Option<Partitions>,
}

impl Default for Transcriber {
    fn default() -> Self {
        let unlimited = usize::MAX;
        let limits =
            Limits { steps_per_group: unlimited, bytes_per_group: unlimited, groups: unlimited };
        Self(Recorder::untrimmed(limits))
    }
}

impl Transcriber {
    pub fn see(&mut self, at_ms: Millis, mark: usize, around: &dyn Surroundings, sight: Sight<'_>) {
        self.0.see_marked(at_ms, mark, around, sight);
    }

    /// The connection's next request has waited behind an earlier one since this time.
    pub fn see_queue(&mut self, connection: u64, since_ms: Millis) {
        self.0.connection(connection).held_since_ms = Some(since_ms);
    }

    /// Adds events to the step of the request just seen, or else to a step of the broker's.
    pub fn note(&mut self, around: &dyn Surroundings, group: &str, events: Vec<GroupEvent>) {
        let broker = around.coordinator(group);
        self.0.open(around, group).note(around, broker, events);
    }

    /// Takes a group up in mid-life, as `loaded` restates it.
    pub fn resume(
        &mut self,
        around: &dyn Surroundings,
        group: &str,
        loaded: GroupEvent,
        members: &[Acquaintance],
    ) {
        self.0.open(around, group).resume(around, loaded, members);
    }

    /// This group alone has moved to the broker that `around` now names.
    pub fn see_move(&mut self, around: &dyn Surroundings, group: &str) {
        self.0.open(around, group).see_own_move(around.coordinator(group));
    }

    /// A reply whose request was not captured. Its member id is empty if it shows none.
    pub fn see_lone_reply(
        &mut self,
        around: &dyn Surroundings,
        group: &str,
        member: &Acquaintance,
        frame: &ResponseFrame,
        bytes: &[u8],
    ) {
        let reply = self.0.frame(bytes);
        self.0.open(around, group).see_lone_reply(around, member, frame, reply);
    }

    /// In the order of the groups' names.
    pub fn finish(self) -> Vec<Transcript> {
        self.0.groups.into_values().map(|recording| recording.into_transcript()).collect()
    }
}
