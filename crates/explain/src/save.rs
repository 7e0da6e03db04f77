//! An incident's trace cut down: to one group, and to what a trace file may hold.

use groupscope_trace::file::{MAX_FILE_BYTES, MAX_IMPORTED_FRAME_BYTES, MAX_STEPS, Saved};
use groupscope_trace::{Change, ClientId, GroupId, Happening, Step, Stimulus};
use groupscope_wire::ApiKey;

use crate::{Error, Incident};

/// Roughly what a step takes in a file, apart from its frame and its changes.
const STEP_BYTES: usize = 160;
/// The rest of a file is left for the changes.
const ROOM_BYTES: usize = MAX_FILE_BYTES / 4 * 3;

impl Incident {
    /// The same incident with this group alone, as `GroupId(0)`.
    pub fn only(&self, group: GroupId) -> Self {
        let mut only = self.clone();
        let name = self.trace.groups.get(group.0);
        only.trace.groups = name.into_iter().cloned().collect();
        only.layouts.retain(|(_, layout)| self.is_about(group, layout));
        only.trace.clients.clear();
        let mut clients = Vec::new();
        for client in &self.trace.clients {
            let is_ours = client.group == Some(group);
            clients.push(is_ours.then_some(ClientId(only.trace.clients.len())));
            if is_ours {
                only.trace.clients.push(client.clone());
            }
        }
        only.trace.clients.iter_mut().for_each(|client| client.group = Some(GroupId(0)));
        only.retain_steps(&mut |_, step| renumber(step, group, &clients).is_some());
        only
    }

    /// The trace as a file can hold it. Routine exchanges are dropped from one that is too long,
    /// the oldest first, and the bytes from a frame that is too large.
    pub fn saved(&self) -> Saved {
        let mut cut = Self { trace: self.trace.clone(), ..Self::default() };
        let mut is_trimmed = false;
        for step in &mut cut.trace.steps {
            if let Stimulus::Message(message) = &mut step.stimulus {
                is_trimmed |=
                    message.bytes.take_if(|it| it.len() > MAX_IMPORTED_FRAME_BYTES).is_some();
            }
        }
        let doomed = routine_excess(&cut.trace.steps);
        is_trimmed |= doomed.contains(&true);
        cut.retain_steps(&mut |index, _| !doomed[index]);
        let mut bytes: usize = cut.trace.steps.iter().map(size).sum();
        for step in &mut cut.trace.steps {
            let freed = size(step) - STEP_BYTES;
            if let (true, Stimulus::Message(message)) = (bytes > ROOM_BYTES, &mut step.stimulus) {
                (bytes, message.bytes, is_trimmed) = (bytes - freed, None, true);
            }
        }
        Saved { trace: cut.trace, began_unix_ms: self.began_unix_ms, is_trimmed }
    }

    /// The text of a trace file, which is sure to open again.
    pub fn trace_file(&self) -> Result<String, Error> {
        if self.trace.steps.is_empty() {
            return Err(Error::new("the input holds no steps to save as a trace"));
        }
        let text = self.saved().write();
        match Saved::read(&text) {
            Ok(_) => Ok(text),
            Err(cause) => Err(Error::new(format!("a trace file cannot hold this: {cause}"))
                .with_help("save a shorter stretch of the input")),
        }
    }

    /// Keeps replies pointing at their requests, and places at their steps.
    fn retain_steps(&mut self, keep: &mut dyn FnMut(usize, &mut Step) -> bool) {
        let (steps, places) =
            (std::mem::take(&mut self.trace.steps), std::mem::take(&mut self.places));
        let mut moved_to: Vec<Option<usize>> = Vec::with_capacity(steps.len());
        for (index, mut step) in steps.into_iter().enumerate() {
            let is_kept = keep(index, &mut step);
            moved_to.push(is_kept.then_some(self.trace.steps.len()));
            if is_kept {
                if let Stimulus::Message(message) = &mut step.stimulus {
                    message.request = message.request.and_then(|it| *moved_to.get(it)?);
                }
                self.trace.steps.push(step);
                self.places.push(places.get(index).copied().flatten());
            }
        }
    }
}

/// Makes the step one of a trace that has only `group`. `None` if it has no part in that.
fn renumber(step: &mut Step, group: GroupId, clients: &[Option<ClientId>]) -> Option<()> {
    let client = |id: &mut ClientId| clients.get(id.0)?.map(|new| *id = new);
    let ours = |id: &mut GroupId| (*id == group).then(|| *id = GroupId(0));
    step.changes.retain_mut(|change| match change {
        Change::Group(id, _) => ours(id).is_some(),
        Change::Member(id, _) => client(id).is_some(),
        _ => true,
    });
    let is_ours = match &mut step.stimulus {
        Stimulus::Message(message) => client(&mut message.client),
        Stimulus::Client(id) | Stimulus::Happening(Some(id), _) => client(id),
        Stimulus::Happening(None, happening) => match &mut **happening {
            Happening::Began { group, .. }
            | Happening::Tabulated { group, .. }
            | Happening::CoordinatorMoved { group, .. } => ours(group),
            Happening::Resumed { .. } => (!step.changes.is_empty()).then_some(()),
            _ => Some(()),
        },
        _ => None,
    };
    // Someone from outside, such as an admin tool, changed the group.
    if is_ours.is_none()
        && !step.changes.is_empty()
        && !matches!(step.stimulus, Stimulus::Broker(_))
    {
        step.stimulus = Stimulus::Broker(-1);
    }
    is_ours.or((!step.changes.is_empty()).then_some(()))
}

fn size(step: &Step) -> usize {
    let frame = step.message().and_then(|message| message.bytes.as_ref());
    STEP_BYTES + frame.map_or(0, |bytes| bytes.len().div_ceil(3) * 4)
}

/// For each step, whether it must go: a request and its reply that changed nothing.
fn routine_excess(steps: &[Step]) -> Vec<bool> {
    let mut doomed = vec![false; steps.len()];
    let (mut count, mut bytes) = (steps.len(), steps.iter().map(size).sum::<usize>());
    for (index, step) in steps.iter().enumerate() {
        if count <= MAX_STEPS && bytes <= ROOM_BYTES {
            break;
        }
        let Some(reply) = step.message().filter(|it| !it.error.is_error()) else { continue };
        let forms_the_group =
            matches!(reply.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP | ApiKey::LEAVE_GROUP);
        let is_quiet = |at: &usize| steps.get(*at).is_some_and(|it| it.changes.is_empty());
        if let Some(request) = reply.request.filter(is_quiet)
            && is_quiet(&index)
            && !(forms_the_group || doomed[request])
        {
            (doomed[request], doomed[index]) = (true, true);
            (count, bytes) = (count - 2, bytes - size(step) - size(&steps[request]));
        }
    }
    doomed
}
