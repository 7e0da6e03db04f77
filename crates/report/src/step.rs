//! One step of a run, with its words, its frame and the state that it leaves.

use std::sync::Arc;

use groupscope_assign::Partitions;
use groupscope_sorted::SortedMap;
use groupscope_trace::{Analysis, Bookmark, Fate, Trace, Weight, narrate};
use serde::{Serialize, Serializer};

use crate::decode::{Leaf, leaves};

#[derive(Serialize)]
pub struct Document<'a> {
    index: usize,
    name: String,
    at_ms: u64,
    routine: bool,
    consumer: Option<&'a str>,
    title: String,
    narration: String,
    message: Option<Message>,
    state: Option<&'static str>,
    generation: Option<i32>,
    leader: Option<&'a str>,
    assignment: SortedMap<&'a str, Partitions>,
}

#[derive(Serialize)]
struct Message {
    api: String,
    version: i16,
    direction: &'static str,
    broker: i32,
    error_code: i16,
    error_name: Option<&'static str>,
    fate: Fate,
    #[serde(serialize_with = "as_bytes")]
    bytes: Arc<[u8]>,
    fields: Vec<Leaf>,
}

impl<'a> Document<'a> {
    /// `None` past the last step.
    pub fn new(trace: &'a Trace, analysis: &Analysis, index: usize) -> Option<Self> {
        let step = trace.steps.get(index)?;
        let mut now = analysis.before(trace, index);
        let narration = narrate(trace, index, &mut now);
        let running = now.consumers.iter().filter(|(_, consumer)| consumer.is_running());
        Some(Self {
            index,
            name: Bookmark::of(trace, index, step.at_ms).to_string(),
            at_ms: step.at_ms,
            routine: analysis.weights()[index] < Weight::Notable,
            consumer: step.client().map(|client| trace.name(client)),
            narration: narration.paragraph(),
            title: narration.title,
            message: step.message().map(|sent| Message {
                api: sent.api.to_string(),
                version: sent.version,
                direction: sent.direction.name(),
                broker: sent.broker,
                error_code: sent.error.0,
                error_name: sent.error.name().filter(|_| sent.error.is_error()),
                fate: sent.fate,
                bytes: sent.bytes.clone().unwrap_or_default(),
                fields: sent.inspect().map(|it| leaves(&it, true)).unwrap_or_default(),
            }),
            state: now.state.map(|state| state.name()),
            generation: now.state.map(|_| now.generation),
            leader: now.leader().map(|client| trace.name(client)),
            assignment: running
                .map(|(client, it)| (trace.name(*client), it.owned.clone()))
                .collect(),
        })
    }
}

fn as_bytes<S: Serializer>(bytes: &Arc<[u8]>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
