//! Views of a trace. They know nothing of what produced it.

mod details;
mod findings;
#[cfg(feature = "site")]
mod flow;
mod group_bar;
mod members;
mod rebalances;
mod sequence;
mod source;
mod timeline;
mod totals;

use std::cell::{Ref, RefCell};
use std::rc::Rc;

pub(crate) use details::Details;
pub(crate) use findings::findings;
#[cfg(feature = "site")]
pub(crate) use flow::{Commits, FlowRows};
pub(crate) use group_bar::GroupBar;
use groupscope_trace::{ClientId, Snapshot, Trace};
pub(crate) use members::Members;
pub(crate) use rebalances::Rebalances;
pub(crate) use sequence::Sequence;
pub(crate) use source::{Cursor, Source};
pub(crate) use timeline::Timeline;
#[cfg(all(test, target_arch = "wasm32", feature = "live"))]
pub(crate) use timeline::TimelineProps;
pub(crate) use totals::totals;
use yew::prelude::*;

use crate::controls::colour;

/// A handle on a trace that may grow or fork. The revision tells views when to draw again.
#[derive(Clone)]
pub(crate) struct Recording {
    source: Rc<RefCell<dyn Source>>,
    revision: u64,
}

impl Recording {
    pub(crate) fn new(source: Rc<RefCell<dyn Source>>, revision: u64) -> Self {
        Self { source, revision }
    }

    pub(crate) fn read(&self) -> Ref<'_, dyn Source> {
        self.source.borrow()
    }
}

impl PartialEq for Recording {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.source, &other.source) && self.revision == other.revision
    }
}

/// A step of a recording, with the state just after it.
#[derive(Clone)]
pub(crate) struct Moment {
    pub recording: Recording,
    pub step: usize,
    pub now: Rc<Snapshot>,
}

impl Moment {
    pub(crate) fn new(recording: Recording, step: usize) -> Self {
        let source = recording.read();
        let now = source.analysis().before(source.trace(), step + 1).into();
        drop(source);
        Self { recording, step, now }
    }

    pub(crate) fn name(&self, client: ClientId) -> String {
        self.recording.read().trace().name(client).to_owned()
    }
}

impl PartialEq for Moment {
    fn eq(&self, other: &Self) -> bool {
        self.recording == other.recording && self.step == other.step
    }
}

/// A consumer's name in its colour.
fn name_tag(trace: &Trace, client: ClientId) -> Html {
    html! { <b class={classes!("who", colour(client.0))}>{trace.name(client)}</b> }
}
