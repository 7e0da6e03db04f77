//! A finished run, as the checkers see it.

use groupscope_events::{GroupEvent, Millis};
use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::Trace;
use groupscope_wire::messages::OffsetFetchRequest;
use groupscope_wire::{ApiKey, RequestFrame, Response};

use crate::call::Call;
use crate::replay::group_events;

/// The last that asks about one group, and names its topics.
const FETCH_VERSION: i16 = 7;

pub(crate) struct Run<'a> {
    pub trace: &'a Trace,
    pub calls: Vec<Call<'a>>,
    pub audits: &'a [Audit],
}

/// The answer to an OffsetFetch of all the group's offsets, which is no part of the trace.
pub(crate) struct Audit {
    /// How many steps came before it.
    pub step: usize,
    pub at_ms: Millis,
    pub response: Response,
}

/// Runs a scenario, with an audit after each load and at the end.
pub(crate) fn simulate(text: &str) -> Result<(Simulation, Vec<Audit>), Problem> {
    let mut simulation = Simulation::new(Scenario::parse(text)?);
    let mut audits = Vec::new();
    while !simulation.is_finished() {
        let seen = simulation.trace().steps.len();
        simulation.advance(1)?;
        let mut events = simulation.trace().steps[seen..].iter().flat_map(group_events);
        if simulation.is_finished() || events.any(|it| matches!(it, GroupEvent::Loaded { .. })) {
            audits.push(audit(&simulation));
        }
    }
    Ok((simulation, audits))
}

fn audit(simulation: &Simulation) -> Audit {
    let group_id = simulation.scenario().group().to_owned();
    let request = OffsetFetchRequest { group_id, topics: None, ..Default::default() };
    let response = simulation.probe(RequestFrame::new(FETCH_VERSION, 0, "hunt", request.into()));
    let response = response.expect("an OffsetFetch that waits for no write is answered at once");
    let trace = simulation.trace();
    Audit { step: trace.steps.len(), at_ms: trace.end_ms, response }
}

impl<'a> Run<'a> {
    pub(crate) fn new(trace: &'a Trace, audits: &'a [Audit]) -> Self {
        Self { trace, calls: Call::all(trace), audits }
    }

    pub(crate) fn calls_of(&self, api: ApiKey) -> impl DoubleEndedIterator<Item = &Call<'a>> {
        self.calls.iter().filter(move |call| call.asked.api == api)
    }

    pub(crate) fn sender(&self, call: &Call<'_>) -> &str {
        self.trace.name(call.asked.client)
    }
}
