//! A trace with its analysis, and a way to find a step again after the trace is replaced.

use groupscope_events::Millis;
use groupscope_trace::file::{Applied, FileError, Saved, Update};
use groupscope_trace::{Analysis, GroupId, Happening, Step, Stimulus, Trace};

use crate::views::Source;

pub(crate) struct Reel {
    pub saved: Saved,
    analysis: Analysis,
}

/// A step, in terms that outlast positions and the trace's time 0.
pub(crate) struct Bookmark {
    unix_ms: u64,
    looks: Looks,
    /// How many steps in the same millisecond look the same and come first.
    twins: usize,
}

/// The client's name, the frame and the happening.
type Looks = (Option<String>, Option<Vec<u8>>, Option<Happening>);

impl Reel {
    /// `saved` has passed the reader's checks, so it has a group and a step.
    pub(crate) fn new(saved: Saved) -> Self {
        Self::of_group(saved, GroupId(0))
    }

    /// `saved` has that group, and a step.
    pub(crate) fn of_group(saved: Saved, group: GroupId) -> Self {
        Self { analysis: Analysis::new(&saved.trace, group), saved }
    }

    /// Fails for an update that only continues a trace.
    pub(crate) fn of_whole(update: &Update) -> Result<Self, FileError> {
        let mut saved = Saved::default();
        update.apply(&mut saved)?;
        Ok(Self::new(saved))
    }

    pub(crate) fn take(&mut self, update: &Update) -> Result<Applied, FileError> {
        let applied = update.apply(&mut self.saved)?;
        match applied {
            Applied::Appended => self.analysis.catch_up(&self.saved.trace),
            Applied::Replaced => self.analysis = Analysis::new(&self.saved.trace, GroupId(0)),
        }
        Ok(applied)
    }

    pub(crate) fn group(&self) -> &str {
        &self.trace().groups[self.analysis.latest().group.0]
    }

    pub(crate) fn unix_ms(&self, at_ms: Millis) -> u64 {
        self.saved.began_unix_ms.unwrap_or(0) + at_ms
    }

    pub(crate) fn at_ms(&self, unix_ms: u64) -> Millis {
        unix_ms.saturating_sub(self.unix_ms(0))
    }

    pub(crate) fn bookmark(&self, index: usize) -> Bookmark {
        let step = &self.trace().steps[index];
        let mut mark =
            Bookmark { unix_ms: self.unix_ms(step.at_ms), looks: self.looks(step), twins: 0 };
        mark.twins = self.look_alikes(&mark).take_while(|other| *other < index).count();
        mark
    }

    pub(crate) fn find(&self, mark: &Bookmark) -> Option<usize> {
        self.look_alikes(mark).nth(mark.twins)
    }

    fn look_alikes(&self, mark: &Bookmark) -> impl Iterator<Item = usize> {
        let steps = &self.trace().steps;
        let first = steps.partition_point(|step| self.unix_ms(step.at_ms) < mark.unix_ms);
        let end = steps.partition_point(|step| self.unix_ms(step.at_ms) <= mark.unix_ms);
        (first..end).filter(move |&index| self.looks(&steps[index]) == mark.looks)
    }

    fn looks(&self, step: &Step) -> Looks {
        let name = step.client().map(|client| self.trace().name(client).to_owned());
        match &step.stimulus {
            Stimulus::Message(message) => (name, message.bytes.as_deref().map(Vec::from), None),
            Stimulus::Happening(_, happening) => (name, None, Some(Happening::clone(happening))),
            _ => (name, None, None),
        }
    }
}

impl Source for Reel {
    fn trace(&self) -> &Trace {
        &self.saved.trace
    }

    fn analysis(&self) -> &Analysis {
        &self.analysis
    }
}
