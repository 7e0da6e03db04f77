//! The trace as it is being written, and its cast: which client each process and member id is.

use groupscope_events::{GroupEvent, LeaveReason, MemberEvent, Millis, Partitions};
use groupscope_logs::{Fact, member_id_stem};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{
    Change, Client, ClientId, GroupId, Happening, Origin, Step, Stimulus, Trace,
};

use super::group::Group;
use super::lines::{Line, Log};
use crate::{Incident, Place, Spot};

/// Past this many clients, an id that only a broker names gets none unless a finding needs it.
/// A long log has a new id for every restart, and each client costs time at every later step.
const MAX_EXTRAS: usize = 1000;
const MAX_CLIENTS: usize = 4000;
const MAX_NAME_CHARS: usize = 60;

#[derive(Default)]
pub(super) struct Person {
    pub process: Option<usize>,
    pub member_id: Option<String>,
    pub topics: Vec<String>,
    pub settings: SortedMap<String, String>,
    /// Whether the trace has been told all of the above.
    pub is_current: bool,
    /// `None` until a line has shown it.
    pub owned: Option<Partitions>,
    /// What it last gave up.
    pub released: Partitions,
    pub target: Option<Partitions>,
    /// Its epoch in a KIP-848 group.
    pub epoch: Option<i32>,
    /// Why it left, and whether its own line said so. It holds until it is in the group again.
    pub left: Option<(LeaveReason, bool)>,
    pub is_closed: bool,
    pub joining_ms: Option<i64>,
    pub last_refusal: Option<(i16, i64)>,
}

pub(super) struct Story<'a> {
    pub log: &'a Log<'a>,
    pub incident: Incident,
    pub zero_ms: i64,
    pub people: Vec<Person>,
    pub groups: Vec<Group>,
    /// The lines that say who was in each classic generation, by group and generation.
    pub witnesses: SortedMap<(usize, i32), Vec<&'a Line<'a>>>,
    /// Ids that were refused after another had taken their instance id.
    pub fenced: SortedSet<&'a str>,
    /// When each process wrote its last line.
    pub last_ms: Vec<i64>,
    group_ids: SortedMap<&'a str, GroupId>,
    by_process: Vec<Option<ClientId>>,
    by_id: SortedMap<(usize, String), ClientId>,
    /// By group and client id.
    namesakes: SortedMap<(usize, String), Vec<ClientId>>,
}

impl<'a> Story<'a> {
    pub(super) fn new(log: &'a Log<'a>, zero_ms: i64) -> Self {
        let incident = Incident { trace: Trace::imported(Origin::Logs), ..Incident::default() };
        let mut story = Self {
            log,
            incident,
            zero_ms,
            people: Vec::new(),
            groups: Vec::new(),
            witnesses: SortedMap::new(),
            fenced: SortedSet::new(),
            last_ms: vec![0; log.processes.len()],
            group_ids: SortedMap::new(),
            by_process: vec![None; log.processes.len()],
            by_id: SortedMap::new(),
            namesakes: SortedMap::new(),
        };
        for line in &log.lines {
            let name = line.group_name();
            if !story.group_ids.contains_key(name) {
                story.group_ids.insert(name, GroupId(story.groups.len()));
                story.incident.trace.groups.push(name.to_owned());
                story.groups.push(Group::default());
            }
            let group = story.group_of(line);
            story.groups[group.0].foresee(line);
            if let Some(process) = line.process {
                story.last_ms[process] = line.at_ms;
            }
            if matches!(
                line.fact,
                Fact::Joined | Fact::Synced | Fact::Plan | Fact::AssignmentReceived
            ) {
                story
                    .witnesses
                    .entry((group.0, line.generation.unwrap_or(-1)))
                    .or_default()
                    .push(line);
            }
            if let (Some(82), Some(id)) = (line.error, &line.member) {
                story.fenced.insert(id);
            }
        }
        story
    }

    pub(super) fn group_of(&self, line: &Line) -> GroupId {
        self.group_ids.get(line.group_name()).copied().unwrap_or_default()
    }

    pub(super) fn time_of(&self, line: &Line) -> Millis {
        let at_ms = if self.incident.is_timed() { line.at_ms - self.zero_ms } else { 0 };
        self.incident.trace.end_ms.max(at_ms.max(0) as Millis)
    }

    /// Adds a step, and returns its position.
    pub(super) fn step(&mut self, line: &Line, stimulus: Stimulus, changes: Vec<Change>) -> usize {
        let at_ms = self.time_of(line);
        let trace = &mut self.incident.trace;
        trace.end_ms = at_ms;
        let mut step = Step::new(trace.end_ms, stimulus);
        step.changes = changes;
        trace.steps.push(step);
        self.incident.places.push(Some(Place::new(line.input, Spot::Line(line.line))));
        trace.steps.len() - 1
    }

    pub(super) fn broker_step(&mut self, line: &Line, events: Vec<GroupEvent>) -> usize {
        let broker = line.writer.name.as_ref().and_then(|it| it.parse().ok()).unwrap_or(-1);
        let group = self.group_of(line);
        let changes = events.into_iter().map(|it| Change::Group(group, it)).collect();
        self.step(line, Stimulus::Broker(broker), changes)
    }

    pub(super) fn client_step(&mut self, line: &Line, client: ClientId, events: Vec<MemberEvent>) {
        self.introduce(line, client);
        let changes = events.into_iter().map(|it| Change::Member(client, it)).collect();
        self.step(line, Stimulus::Client(client), changes);
    }

    pub(super) fn happen(
        &mut self,
        line: &Line,
        client: Option<ClientId>,
        what: Happening,
    ) -> usize {
        self.step(line, Stimulus::Happening(client, Box::new(what)), Vec::new())
    }

    pub(super) fn library(&self, client: ClientId) -> String {
        let process = self.people[client.0].process.map(|it| &self.log.processes[it]);
        process.map_or("", |it| it.software.name()).to_owned()
    }

    /// Tells the trace what has been learnt of a client.
    pub(super) fn introduce(&mut self, line: &Line, client: ClientId) {
        if !self.people[client.0].is_current {
            self.recognize(line, client, Vec::new());
        }
    }

    fn recognize(&mut self, line: &Line, client: ClientId, earlier_ids: Vec<String>) {
        let library = self.library(client);
        let person = &mut self.people[client.0];
        (person.is_current, person.is_closed) = (true, false);
        let (member_id, topics) = (person.member_id.clone(), person.topics.clone());
        let settings = person.settings.clone();
        let what = Happening::Recognized { member_id, earlier_ids, library, topics, settings };
        self.happen(line, Some(client), what);
    }

    pub(super) fn client_of_process(&mut self, group: GroupId, process: usize) -> ClientId {
        if let Some(client) = self.by_process[process] {
            return client;
        }
        let known = &self.log.processes[process];
        let client = self.enlist(group, known.name.as_deref().unwrap_or("the consumer"));
        (self.by_process[process], self.people[client.0].process) = (Some(client), Some(process));
        client
    }

    pub(super) fn known_client(&self, group: GroupId, id: &str) -> Option<ClientId> {
        self.by_id.get(&(group.0, id.to_owned())).copied()
    }

    /// The client behind a member id that a line names. The trace learns of it here if it is new.
    pub(super) fn client_of_id(&mut self, line: &Line, id: &str, role: Role) -> Option<ClientId> {
        let group = self.group_of(line);
        if let Some(client) = self.known_client(group, id) {
            return Some(client);
        }
        let name = member_id_stem(id).unwrap_or(id);
        let is_extra = |it: &ClientId| self.people[it.0].process.is_none();
        // Many processes share a client id, so one is taken to be back only if it had no namesake.
        let is_away = |it: &ClientId| {
            let last_id = self.people[it.0].member_id.as_ref();
            last_id.is_some_and(|it| self.groups[group.0].gone.contains(it))
        };
        let returned =
            match (role, self.namesakes.get(&(group.0, name.to_owned())).map(|it| &it[..])) {
                (Role::Newcomer, Some([only])) => Some(*only).filter(is_away),
                (Role::Successor(client), _) => Some(client),
                _ => None,
            };
        let is_needed = line.quoted.is_some() || line.error.is_some();
        let client = match (self.log.owners.get(id), returned.filter(is_extra)) {
            (Some(&process), _) => self.client_of_process(group, process),
            (None, Some(client)) => client,
            _ if self.people.len() >= if is_needed { MAX_CLIENTS } else { MAX_EXTRAS } => {
                return None;
            }
            _ => self.enlist(group, name),
        };
        self.bind(line, client, id, role != Role::Leaver);
        Some(client)
    }

    pub(super) fn bind(&mut self, line: &Line, client: ClientId, id: &str, is_newest: bool) {
        let group = self.group_of(line);
        let is_known = self.by_id.insert((group.0, id.to_owned()), client).is_some();
        let person = &mut self.people[client.0];
        if person.member_id.is_none() || (is_newest && !is_known) {
            person.member_id = Some(id.to_owned());
            self.recognize(line, client, Vec::new());
        } else if !is_known {
            self.recognize(line, client, vec![id.to_owned()]);
        }
    }

    fn enlist(&mut self, group: GroupId, name: &str) -> ClientId {
        let client = ClientId(self.people.len());
        let namesakes = self.namesakes.entry((group.0, name.to_owned())).or_default();
        namesakes.push(client);
        let mut name: String =
            name.chars().filter(|it| !it.is_control()).take(MAX_NAME_CHARS).collect();
        if namesakes.len() > 1 {
            name = format!("{name} ({})", namesakes.len());
        }
        self.incident.trace.clients.push(Client::new(name, Some(group)));
        self.people.push(Person::default());
        client
    }
}

/// What a line says that a member is doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Newcomer,
    /// It takes the place of this client's last id.
    Successor(ClientId),
    Member,
    Leaver,
}
