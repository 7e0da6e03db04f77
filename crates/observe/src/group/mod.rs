//! One group's trace as it grows. Its times are Unix ms until it is handed out.

mod coordinator;
mod epochs;
mod exchanges;
mod feed;
pub(crate) mod infer;
mod roster;
mod topics;
mod transcript;
mod trim;

use groupscope_events::{MemberEvent, Millis};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{
    Change, ClientId, Consumer, GroupId, Happening, RebalanceRow, Snapshot, Step, Stimulus, Trace,
    Watch,
};

use crate::Surroundings;
use exchanges::Asked;
pub(crate) use roster::Caller;
use roster::Roster;
pub(crate) use trim::{Size, Trimmer};

const GROUP: GroupId = GroupId(0);

/// One sight, among all that a recorder has had.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Turn {
    pub now_ms: Millis,
    pub number: u64,
    /// Where a transcriber's caller has it.
    pub mark: usize,
}

#[derive(Debug)]
pub(crate) struct Recording {
    trace: Trace,
    /// The state after every step but an open one.
    watch: Watch,
    /// Whether the last step may yet get the coordinator's events.
    is_step_open: bool,
    /// Whether an event or the coordinator has said how the group stands.
    knows_state: bool,
    offsets_partition: i32,
    first_coordinator: i32,
    /// The most partitions that each topic has had, and their sum.
    lanes: SortedMap<String, usize>,
    lane_count: usize,
    /// The topics that have grown since the group last became Stable.
    grown: SortedSet<String>,
    roster: Roster,
    /// The unanswered request of each connection.
    asked: SortedMap<u64, Asked>,
    now_ms: Millis,
    /// Tells it from the recorder's other recordings, past ones too.
    serial: u64,
    /// The number of the last sight that touched it.
    last_sight: u64,
    /// A transcript has none.
    trimmer: Option<Trimmer>,
    /// The mark of the present sight and, in a transcript, that of each step.
    mark: usize,
    marks: Vec<usize>,
    limit: Size,
    /// Of the steps after the prelude.
    size: Size,
    prelude_len: usize,
    trims: u64,
}

impl Recording {
    pub(crate) fn new(
        around: &dyn Surroundings,
        group: &str,
        serial: u64,
        trimmer: Option<Trimmer>,
    ) -> Self {
        let mut trace = Trace::default();
        (trace.groups, trace.is_observed) = (vec![group.to_owned()], true);
        Self {
            trace,
            watch: Watch::new(GROUP),
            is_step_open: false,
            knows_state: false,
            offsets_partition: around.offsets_partition(group),
            first_coordinator: around.coordinator(group),
            lanes: SortedMap::new(),
            lane_count: 0,
            grown: SortedSet::new(),
            roster: Roster::default(),
            asked: SortedMap::new(),
            now_ms: 0,
            serial,
            last_sight: 0,
            trimmer,
            mark: 0,
            marks: Vec::new(),
            limit: Size::default(),
            size: Size::default(),
            prelude_len: 0,
            trims: 0,
        }
    }

    /// Has done with the sight before, unless this is still the same one.
    pub(crate) fn turn_to(&mut self, turn: Turn) {
        (self.now_ms, self.mark) = (turn.now_ms, turn.mark);
        if std::mem::replace(&mut self.last_sight, turn.number) != turn.number {
            self.close_step();
            self.trim_if_full();
        }
    }

    pub(crate) fn limit_to(&mut self, limit: Size) {
        self.limit = limit;
    }

    /// The least is the first to go: a group that may not even exist, then an empty one.
    pub(crate) fn worth(&self) -> impl Ord + use<> {
        (self.has_members(), self.knows_state, self.last_sight)
    }

    pub(crate) fn has_members(&self) -> bool {
        !(self.now().members.is_empty() && self.now().pending.is_empty())
    }

    pub(crate) fn name_of(&self, member_id: &str) -> Option<&str> {
        self.now().client_of(member_id).map(|client| self.trace.name(client))
    }

    fn group(&self) -> &str {
        &self.trace.groups[GROUP.0]
    }

    fn now(&self) -> &Snapshot {
        self.watch.now()
    }

    fn running(&self, client: ClientId) -> Option<&Consumer> {
        self.now().consumers.get(&client).filter(|consumer| consumer.is_running())
    }

    fn happen(&mut self, at_ms: Millis, client: Option<ClientId>, happening: Happening) {
        self.add_step(at_ms, Stimulus::Happening(client, Box::new(happening)), Vec::new());
    }

    fn add_step(&mut self, at_ms: Millis, stimulus: Stimulus, changes: Vec<Change>) -> usize {
        let index = self.open_step(at_ms, stimulus, changes);
        self.close_step();
        index
    }

    /// A step from the past goes as far back as the order of time allows.
    fn open_step(&mut self, at_ms: Millis, stimulus: Stimulus, changes: Vec<Change>) -> usize {
        self.close_step();
        if self.trace.steps.is_empty() {
            self.begin(at_ms, SortedMap::new());
        }
        let last_ms = self.trace.steps.last().map_or(0, |step| step.at_ms);
        let mut step = Step::new(at_ms.max(last_ms), stimulus);
        step.changes = changes;
        self.push_step(step);
        self.trace.steps.len() - 1
    }

    fn push_step(&mut self, step: Step) {
        self.trace.steps.push(step);
        self.marks.extend(self.is_transcript().then_some(self.mark));
        self.is_step_open = true;
    }

    /// Returns the rebalances that the step ended.
    fn close_step(&mut self) -> Vec<RebalanceRow> {
        match self.trace.steps.last().filter(|_| std::mem::take(&mut self.is_step_open)) {
            Some(step) => {
                self.size += self.trimmer.map_or_else(Size::default, |it| (it.weigh)(step));
                self.watch.apply(&self.trace, step)
            }
            None => Vec::new(),
        }
    }

    fn begin(&mut self, at_ms: Millis, topics: SortedMap<String, i32>) {
        let began = Happening::Began {
            topics,
            group: GROUP,
            offsets_partition: self.offsets_partition,
            coordinator: self.first_coordinator,
        };
        self.push_step(Step::new(at_ms, Stimulus::Happening(None, Box::new(began))));
        self.close_step();
    }
}

fn changes_of(client: ClientId, events: impl IntoIterator<Item = MemberEvent>) -> Vec<Change> {
    events.into_iter().map(|event| Change::Member(client, event)).collect()
}
