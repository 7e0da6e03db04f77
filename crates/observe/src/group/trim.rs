//! Keeping a trace within its limits.
//!
//! Each trim frees at least a quarter of the room, so its cost is spread over many requests.

use std::io;
use std::ops::{AddAssign, SubAssign};

use groupscope_events::GroupState;
use groupscope_trace::{Change, ClientId, Happening, Message, Snapshot, Step, Stimulus};
use groupscope_wire::{ApiKey, ErrorCode};

use super::Recording;

/// Views colour a client by its position, so positions change only once this many are unused.
const MAX_UNUSED_CLIENTS: usize = 64;
/// Of the clients that are neither members nor in a step that is kept, but may yet speak.
const MAX_SILENT_CLIENTS: usize = 1000;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Size {
    pub steps: usize,
    pub bytes: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Trimmer {
    pub(super) weigh: fn(&Step) -> Size,
    trim: fn(&mut Recording),
}

impl Trimmer {
    pub(crate) fn new() -> Self {
        Self { weigh: Size::of, trim: Recording::trim }
    }
}

impl Recording {
    pub(super) fn trim_if_full(&mut self) {
        if let Some(trimmer) = self.trimmer.filter(|_| !self.size.is_within(self.limit)) {
            (trimmer.trim)(self);
        }
    }

    fn trim(&mut self) {
        self.trims += 1;
        self.drop_routine();
        if !self.size.is_within(self.limit.eighths(6)) {
            self.drop_oldest();
        }
        self.drop_unused_clients();
        self.asked.retain(|_, asked| !(asked.is_hung_up && asked.step.is_none()));
        self.watch.reread(&self.trace);
    }

    /// The oldest go first, and the very latest stay, to show that the members are alive.
    fn drop_routine(&mut self) {
        let steps = &self.trace.steps;
        let mut is_kept = vec![true; steps.len()];
        for index in self.prelude_len..self.start_of_last(self.limit.eighths(1)) {
            if self.size.is_within(self.limit.eighths(4)) {
                break;
            }
            if let Some(request) = routine_request(steps, index) {
                for dropped in [request, index] {
                    is_kept[dropped] = false;
                    self.size -= Size::of(&steps[dropped]);
                }
            }
        }
        self.keep(Vec::new(), &is_kept);
    }

    fn drop_oldest(&mut self) {
        let (cut, then) = self.choose_cut();
        let steps = &self.trace.steps;
        let mut is_remembered = self.clients_in(&steps[cut..]);
        let running = then.consumers.iter().filter(|(_, consumer)| consumer.is_running());
        running.rev().take(MAX_SILENT_CLIENTS).for_each(|(it, _)| is_remembered[it.0] = true);
        let at_ms = steps.get(cut).or(steps.last()).map_or(self.now_ms, |step| step.at_ms);
        let prelude = then.prelude(at_ms, self.offsets_partition, &|it| is_remembered[it.0]);
        for dropped in &steps[self.prelude_len..cut] {
            self.size -= Size::of(dropped);
        }
        let is_kept: Vec<bool> = (0..steps.len()).map(|index| index >= cut).collect();
        self.prelude_len = prelude.len();
        self.keep(prelude, &is_kept);
    }

    /// The first step to keep, and the state before it. A rebalance is split only if it has to be.
    fn choose_cut(&self) -> (usize, Snapshot) {
        let steps = &self.trace.steps;
        let earliest = self.start_of_last(self.limit.eighths(4));
        let mut now = Snapshot::default();
        steps[..earliest].iter().for_each(|step| now.apply(&self.trace, step));
        let fallback = now.clone();
        for cut in earliest..self.start_of_last(self.limit.eighths(1)) {
            let is_rebalancing = matches!(
                now.state,
                Some(
                    GroupState::PreparingRebalance
                        | GroupState::CompletingRebalance
                        | GroupState::Assigning
                        | GroupState::Reconciling
                )
            );
            if !is_rebalancing && !follows_fault(steps, cut) {
                return (cut, now);
            }
            now.apply(&self.trace, &steps[cut]);
        }
        (earliest, fallback)
    }

    /// Where the latest steps begin that fit in `room`.
    fn start_of_last(&self, room: Size) -> usize {
        let mut size = Size::default();
        let latest = self.trace.steps[self.prelude_len..].iter().rev().take_while(|step| {
            size += Size::of(step);
            size.is_within(room)
        });
        self.trace.steps.len() - latest.count()
    }

    fn keep(&mut self, mut steps: Vec<Step>, is_kept: &[bool]) {
        let mut positions = Vec::with_capacity(is_kept.len());
        for (mut step, &is_kept) in std::mem::take(&mut self.trace.steps).into_iter().zip(is_kept) {
            if let Stimulus::Message(message) = &mut step.stimulus {
                message.request = message.request.and_then(|request| positions[request]);
            }
            positions.push(is_kept.then_some(steps.len()));
            steps.extend(is_kept.then_some(step));
        }
        self.trace.steps = steps;
        for asked in self.asked.values_mut() {
            asked.step = asked.step.and_then(|step| positions[step]);
        }
    }

    fn drop_unused_clients(&mut self) {
        let is_used = self.clients_in(&self.trace.steps);
        if is_used.iter().filter(|is_used| !**is_used).count() <= MAX_UNUSED_CLIENTS {
            return;
        }
        let mut positions = Vec::new();
        for (client, is_used) in std::mem::take(&mut self.trace.clients).into_iter().zip(is_used) {
            positions.push(is_used.then_some(ClientId(self.trace.clients.len())));
            self.trace.clients.extend(is_used.then_some(client));
        }
        let renumber = |client: &mut ClientId| *client = positions[client.0].unwrap_or(*client);
        for step in &mut self.trace.steps {
            if let Stimulus::Message(Message { client, .. })
            | Stimulus::Client(client)
            | Stimulus::Happening(Some(client), _) = &mut step.stimulus
            {
                renumber(client);
            }
            for change in &mut step.changes {
                if let Change::Member(client, _) = change {
                    renumber(client);
                }
            }
        }
        self.asked.values_mut().for_each(|asked| renumber(&mut asked.request.client));
        self.roster.renumber(&positions, &self.trace.clients);
    }

    /// For each client, whether it is in these steps or waits for a reply. The recorder puts a
    /// member's events only in steps of its own.
    fn clients_in(&self, steps: &[Step]) -> Vec<bool> {
        let mut is_in = vec![false; self.trace.clients.len()];
        let waiting = self.asked.values().map(|asked| asked.request.client);
        steps.iter().filter_map(Step::client).chain(waiting).for_each(|it| is_in[it.0] = true);
        is_in
    }
}

/// The request that this step answers, if the two of them changed nothing and went as usual.
fn routine_request(steps: &[Step], index: usize) -> Option<usize> {
    let reply = steps[index].message()?;
    let request = reply.request?;
    let is_usual = match (reply.api, reply.error) {
        (ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP | ApiKey::LEAVE_GROUP, _) => false,
        (ApiKey::DELETE_GROUPS | ApiKey::OFFSET_DELETE, _) => false,
        (ApiKey::HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS) => true,
        (_, error) => !error.is_error(),
    };
    let is_idle = steps[index].changes.is_empty() && steps[request].changes.is_empty();
    (is_usual && is_idle && !follows_fault(steps, request)).then_some(request)
}

fn follows_fault(steps: &[Step], index: usize) -> bool {
    matches!(steps[..index].last().and_then(Step::happening), Some(Happening::Tampered { .. }))
}

impl Size {
    /// Its frame, and its happening and changes as a file would hold them.
    pub(super) fn of(step: &Step) -> Self {
        let mut counter =
            Counter(step.message().and_then(|it| it.bytes.as_ref()).map_or(0, |it| it.len()));
        if step.happening().is_some() || !step.changes.is_empty() {
            serde_json::to_writer(&mut counter, &(step.happening(), &step.changes))
                .expect("a trace has only string keys");
        }
        Self { steps: 1, bytes: counter.0 }
    }

    fn is_within(self, limit: Self) -> bool {
        self.steps <= limit.steps && self.bytes <= limit.bytes
    }

    fn eighths(self, count: usize) -> Self {
        Self { steps: self.steps / 8 * count, bytes: self.bytes / 8 * count }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.steps += other.steps;
        self.bytes += other.bytes;
    }
}

impl SubAssign for Size {
    fn sub_assign(&mut self, other: Self) {
        self.steps -= other.steps;
        self.bytes -= other.bytes;
    }
}

struct Counter(usize);

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
