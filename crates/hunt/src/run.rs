//! A finished run, as the checkers see it.

use std::collections::BTreeMap;

use groupscope_events::Millis;
use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::{Step, Trace};
use groupscope_wire::messages::{OffsetCommitRequest, OffsetFetchRequest, TopicIdPartitions};
use groupscope_wire::{ApiKey, RequestFrame, Response, Uuid};

use crate::call::Call;
use crate::replay::{Partition, group_events, is_load};

/// The last that asks about one group, and names its topics.
const FETCH_VERSION: i16 = 7;

pub(crate) struct Run<'a> {
    pub trace: &'a Trace,
    pub calls: Vec<Call<'a>>,
    pub audits: &'a [Audit],
    /// From the Metadata replies.
    topic_names: BTreeMap<Uuid, String>,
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
        if simulation.is_finished() || events.any(is_load) {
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
        let (calls, mut topic_names) = (Call::all(trace), BTreeMap::new());
        for call in calls.iter().filter(|it| it.asked.api == ApiKey::METADATA) {
            if let Some(Response::Metadata(reply)) = call.response() {
                let topics = reply.topics.into_iter();
                topic_names.extend(topics.filter_map(|it| Some((it.topic_id, it.name?))));
            }
        }
        topic_names.remove(&Uuid::default());
        Self { trace, calls, audits, topic_names }
    }

    /// Each with the request that a broker reads in it.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&'a Step, Option<&Call<'a>>)> {
        let mut calls = self.calls.iter().peekable();
        let steps = self.trace.steps.iter().enumerate();
        steps.map(move |(index, step)| (step, calls.next_if(|call| call.step == index)))
    }

    /// Later versions of a frame have the id in place of the name.
    pub(crate) fn topic<'b>(&'b self, name: &'b str, id: Uuid) -> &'b str {
        match name {
            "" => self.topic_names.get(&id).expect("a topic's id was in a Metadata reply"),
            _ => name,
        }
    }

    pub(crate) fn named(
        &self,
        topics: &[TopicIdPartitions],
    ) -> impl Iterator<Item = Partition<'_>> {
        topics.iter().flat_map(move |topic| {
            let name = self.topic_names.get(&topic.topic_id).map_or("", String::as_str);
            topic.partitions.iter().map(move |number| (name, *number))
        })
    }

    /// Topics, partitions and offsets.
    pub(crate) fn committed<'b>(
        &'b self,
        request: &'b OffsetCommitRequest,
    ) -> impl Iterator<Item = (String, i32, i64)> {
        request.topics.iter().flat_map(move |topic| {
            let name = self.topic(&topic.name, topic.topic_id);
            let partitions = topic.partitions.iter();
            partitions.map(move |it| (name.to_owned(), it.partition_index, it.committed_offset))
        })
    }

    pub(crate) fn calls_of(&self, api: ApiKey) -> impl DoubleEndedIterator<Item = &Call<'a>> {
        self.calls.iter().filter(move |call| call.asked.api == api)
    }

    pub(crate) fn sender(&self, call: &Call<'_>) -> &str {
        self.trace.name(call.asked.client)
    }
}
