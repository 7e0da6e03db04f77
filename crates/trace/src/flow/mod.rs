//! What became of the records: who processed which, what was committed, and how far behind that is.

mod commits;
mod lag;
mod peak;
mod records;

use groupscope_events::{MemberEvent, Millis, Pace, Phase, Rate, Reading, Supply};
use groupscope_sorted::SortedMap;

use crate::{Change, ClientId, GroupId, Happening, Step, Trace};
use commits::CommitLog;
pub use commits::{Commit, CommitCounts, CommitOutcome};
pub use lag::{Lag, PartitionLag};
pub use records::{Load, NoProgress, Records};

/// The most work that one question may take. Only consumers that are loaded almost exactly to their
/// limit need this much, about 40 hours of them in all; the records then count as unknown.
const FUEL: u64 = 1 << 28;

/// A partition that was left for this long may be at a peak of its lag when it is read again.
const PAUSE_MS: Millis = 50;

/// One pass over a trace that indexes one group's reading and commits.
#[derive(Debug, Clone)]
pub struct Flow {
    group: GroupId,
    steps_read: usize,
    fuel: u64,
    shows_records: bool,
    /// Those that gain records.
    topics: SortedMap<String, Topic>,
    partitions: Vec<Partition>,
    /// In the order that they began.
    spells: Vec<Spell>,
    /// By client, its latest spell.
    latest: Vec<Option<usize>>,
    /// The last moment before each pause ended or reading changed, and the records waiting there.
    crests: Vec<(Millis, u64)>,
    log: CommitLog,
    /// Each offset that the coordinator accepted: when, for which of `partitions`, and its value.
    stored: Vec<(Millis, usize, u64)>,
}

#[derive(Debug, Clone)]
struct Topic {
    rate: Rate,
    /// By partition number, its place in [`Flow::partitions`].
    places: Vec<usize>,
    is_read: bool,
}

#[derive(Debug, Clone, Copy)]
struct Partition {
    supply: Supply,
    /// The first record that the group answers for: where it began, or 0 in a partition that was
    /// added to a topic that it was reading.
    first: Option<u64>,
    left_ms: Millis,
    /// The furthest that the spells that have ended came.
    furthest: u64,
}

/// One [`Reading`], from its report to the next or to the end of the process.
#[derive(Debug, Clone)]
struct Spell {
    client: ClientId,
    from_ms: Millis,
    /// At its start.
    pace: Pace,
    places: Vec<usize>,
    end: Option<Reach>,
}

/// The next offsets of a spell's partitions.
#[derive(Debug, Clone)]
struct Reach {
    at_ms: Millis,
    processed: Vec<u64>,
    taken: Vec<u64>,
}

impl Flow {
    pub fn new(trace: &Trace, group: GroupId) -> Self {
        Self::of_steps(trace, group, trace.steps.len())
    }

    fn of_steps(trace: &Trace, group: GroupId, count: usize) -> Self {
        let mut flow = Self {
            group,
            steps_read: 0,
            fuel: FUEL,
            shows_records: false,
            topics: SortedMap::new(),
            partitions: Vec::new(),
            spells: Vec::new(),
            latest: Vec::new(),
            crests: Vec::new(),
            log: CommitLog::default(),
            stored: Vec::new(),
        };
        flow.read_up_to(trace, count);
        flow
    }

    /// Reads the steps that have been appended. A trace that was cut back needs a new flow.
    pub fn catch_up(&mut self, trace: &Trace) {
        self.read_up_to(trace, trace.steps.len());
    }

    fn read_up_to(&mut self, trace: &Trace, count: usize) {
        self.latest.resize(trace.clients.len(), None);
        for (index, step) in trace.steps[..count].iter().enumerate().skip(self.steps_read) {
            self.read_commits(trace, index, step);
            if self.read_records(trace, step).is_none() {
                self.shows_records = false;
            }
        }
        self.steps_read = count;
    }

    /// Only the simulator's traces do. Without that, all that is asked about records is `None`.
    pub fn shows_records(&self) -> bool {
        self.shows_records
    }

    /// Whether it shows records, and some topic gains any.
    pub fn has_records(&self) -> bool {
        self.shows_records && !self.partitions.is_empty()
    }

    /// `None` if the step cannot be followed.
    fn read_records(&mut self, trace: &Trace, step: &Step) -> Option<()> {
        let at_ms = step.at_ms;
        for change in &step.changes {
            match change {
                Change::Rates(rates) if self.topics.is_empty() => {
                    self.shows_records = true;
                    for (name, &rate) in rates {
                        let topic = Topic { rate, places: Vec::new(), is_read: false };
                        self.topics.insert(name.clone(), topic);
                    }
                }
                Change::Member(client, _) if !self.includes(trace, *client) => {}
                Change::Member(client, MemberEvent::Reading(reading)) => {
                    self.end_spell(*client, at_ms)?;
                    self.begin_spell(*client, at_ms, reading)?;
                }
                Change::Member(client, MemberEvent::PhaseChanged(Phase::Closed)) => {
                    self.end_spell(*client, at_ms)?;
                }
                _ => {}
            }
        }
        match (step.happening(), step.client()) {
            (Some(Happening::Began { topics, group, .. }), _) if *group == self.group => {
                topics.iter().for_each(|(topic, &count)| self.grow(topic, count, at_ms));
            }
            (Some(Happening::TopicGrew { topic, partitions }), _) => {
                self.grow(topic, *partitions, at_ms);
            }
            (Some(Happening::Killed), Some(client)) => self.end_spell(client, at_ms)?,
            _ => {}
        }
        Some(())
    }

    fn includes(&self, trace: &Trace, client: ClientId) -> bool {
        trace.clients.get(client.0).is_some_and(|it| it.group == Some(self.group))
    }

    fn place(&self, topic: &str, partition: i32) -> Option<usize> {
        self.topics.get(topic)?.places.get(partition as usize).copied()
    }

    fn grow(&mut self, name: &str, count: i32, since_ms: Millis) {
        let Some(topic) = self.topics.get_mut(name) else { return };
        for _ in topic.places.len() as i32..count {
            topic.places.push(self.partitions.len());
            let (supply, first) = (Supply::new(topic.rate, since_ms), topic.is_read.then_some(0));
            self.partitions.push(Partition { supply, first, left_ms: since_ms, furthest: 0 });
        }
    }

    fn begin_spell(&mut self, client: ClientId, from_ms: Millis, reading: &Reading) -> Option<()> {
        let (mut places, mut has_paused, mut waiting) = (Vec::new(), false, 0u64);
        for (source, number, start) in reading.starts() {
            let place = self.place(&source.topic, number)?;
            self.topics.get_mut(&source.topic)?.is_read = true;
            let partition = &mut self.partitions[place];
            // Only a trace that was edited can disagree with itself.
            let is_sound = source.supply == partition.supply && reading.from_us / 1000 == from_ms;
            (is_sound && start <= source.supply.end_offset(from_ms)).then_some(())?;
            partition.first.get_or_insert(start);
            has_paused |= from_ms > partition.left_ms + PAUSE_MS;
            let behind = start.min(source.supply.end_offset(partition.left_ms));
            waiting = waiting.saturating_add(source.supply.end_offset(from_ms) - behind);
            places.push(place);
        }
        if !places.is_empty() {
            let is_as_before = self.latest[client.0].map(|it| &self.spells[it]).is_some_and(|it| {
                it.places == places && it.pace.reading().process_us == reading.process_us
            });
            if has_paused || !is_as_before {
                self.crests.push((from_ms.saturating_sub(1), waiting));
            }
            self.note_repeats(reading, &places, waiting);
            self.latest[client.0] = Some(self.spells.len());
            let pace = Pace::new(reading.clone());
            self.spells.push(Spell { client, from_ms, pace, places, end: None });
        }
        Some(())
    }

    fn end_spell(&mut self, client: ClientId, at_ms: Millis) -> Option<()> {
        let latest = self.latest.get(client.0).copied().flatten();
        if let Some(spell) = latest.map(|it| &mut self.spells[it]).filter(|it| it.end.is_none()) {
            let reach = spell.reach(at_ms, &mut self.fuel)?;
            for (&place, &offset) in spell.places.iter().zip(&reach.processed) {
                let partition = &mut self.partitions[place];
                (partition.left_ms, partition.furthest) = (at_ms, partition.furthest.max(offset));
            }
            spell.end = Some(reach);
        }
        Some(())
    }
}

impl Spell {
    fn reach(&self, at_ms: Millis, fuel: &mut u64) -> Option<Reach> {
        let moment = self.pace.clone().advance(at_ms, fuel)?;
        let processed = self.pace.offsets(moment.processed, at_ms);
        let taken = match moment.taken == moment.processed {
            true => processed.clone(),
            false => self.pace.offsets(moment.taken, at_ms),
        };
        Some(Reach { at_ms, processed, taken })
    }
}
