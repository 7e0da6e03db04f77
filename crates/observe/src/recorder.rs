//! Routes each sight to the groups that it concerns.

use std::hash::{BuildHasher, RandomState};

use groupscope_events::{GroupEvent, Millis};
use groupscope_sorted::SortedMap;
use groupscope_trace::Happening;
use groupscope_trace::file::{self, Saved, Update};
use groupscope_wire::{ApiKey, Request, RequestFrame, ResponseFrame};

use crate::address::{Address, Claim};
use crate::connection::{Connection, Exchange, Frame};
use crate::group::{Caller, Recording, Size, Trimmer, Turn};
use crate::{Report, Sight, Surroundings};

/// Connections that closed before their reply, which the server may never get round to.
const MAX_HUNG_UP: usize = 4096;
const MAX_CROWDING: usize = 25;
const MAX_LIBRARY_CHARS: usize = 64;

/// A trace is trimmed once it has passed either of its limits. Its prelude is not counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    pub steps_per_group: usize,
    /// Of frames, events and happenings. A frame over an eighth of this is kept without its bytes.
    pub bytes_per_group: usize,
    /// One more takes the place of the quietest that has no members. If all have members, up to 25
    /// times as many share these groups' steps and bytes.
    pub groups: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps_per_group: 10_000, bytes_per_group: 4 << 20, groups: 200 }
    }
}

#[derive(Debug)]
pub struct Recorder {
    limits: Limits,
    /// A transcriber has none, so the page is built without that code.
    trimmer: Option<Trimmer>,
    pub(crate) groups: SortedMap<String, Recording>,
    connections: SortedMap<u64, Connection>,
    hung_up: SortedMap<u64, Vec<String>>,
    /// Tells this recorder's cursors from those of an earlier run.
    run: u64,
    /// How many have been begun.
    recordings: u64,
    turn: Turn,
    /// That of the last sight, if it had one.
    broker: Option<i32>,
}

impl Recorder {
    pub fn new(limits: Limits) -> Self {
        Self {
            trimmer: Some(Trimmer::new()),
            run: RandomState::new().hash_one(()),
            ..Self::untrimmed(limits)
        }
    }

    pub(crate) fn untrimmed(limits: Limits) -> Self {
        Self {
            limits,
            trimmer: None,
            groups: SortedMap::new(),
            connections: SortedMap::new(),
            hung_up: SortedMap::new(),
            run: 0,
            recordings: 0,
            turn: Turn::default(),
            broker: None,
        }
    }

    /// Begins a step. `now_ms` is Unix time, as are the deadlines in the events that follow.
    pub fn see(&mut self, now_ms: u64, around: &dyn Surroundings, sight: Sight<'_>) {
        self.see_marked(now_ms, 0, around, sight);
    }

    pub(crate) fn begin_turn(&mut self, now_ms: Millis, mark: usize) {
        self.turn =
            Turn { now_ms: self.turn.now_ms.max(now_ms), number: self.turn.number + 1, mark };
        self.broker = None;
    }

    pub(crate) fn see_marked(
        &mut self,
        now_ms: Millis,
        mark: usize,
        around: &dyn Surroundings,
        sight: Sight<'_>,
    ) {
        self.begin_turn(now_ms, mark);
        match sight {
            Sight::Request { connection, broker, frame, bytes } => {
                self.broker = Some(broker);
                self.request(around, connection, broker, frame, bytes);
            }
            Sight::Reply { connection, frame, bytes } => {
                self.reply(around, connection, frame, bytes)
            }
            Sight::Closed { connection } => self.close(connection),
            Sight::Broker(broker) => self.broker = Some(broker),
            Sight::Topic { name, partitions } => {
                for recording in self.groups.values_mut() {
                    recording.see_topic(self.turn, name, partitions);
                }
            }
            Sight::Evicted { group, member_id } if self.groups.contains_key(group) => {
                self.open(around, group).see_eviction(member_id);
            }
            Sight::Evicted { .. } => {}
            Sight::Forced { group } => self.open(around, group).see_forcing(),
            Sight::Moved { group, broker } => {
                let partition = around.offsets_partition(group);
                for recording in self.groups.values_mut() {
                    recording.see_move(self.turn, partition, broker);
                }
            }
            Sight::Held { connection, broker, frame, bytes, delay_ms } => {
                let fault = Happening::Tampered { delay_ms: Some(delay_ms), error: None };
                self.connection(connection).fault = Some(fault);
                self.request(around, connection, broker, frame, bytes);
                self.connection(connection).begin_request();
                self.connection(connection).held_since_ms = Some(self.turn.now_ms);
            }
            Sight::Failed { connection, error } => {
                let fault = Happening::Tampered { delay_ms: None, error: Some(error.0) };
                self.connection(connection).fault = Some(fault);
            }
        }
    }

    /// Adds a coordinator's events to the step just begun, and reports each rebalance that ended.
    pub fn note(
        &mut self,
        around: &dyn Surroundings,
        events: Vec<(String, GroupEvent)>,
    ) -> Vec<Report> {
        let mut by_group = SortedMap::<String, Vec<GroupEvent>>::new();
        for (group, event) in events {
            by_group.entry(group).or_default().push(event);
        }
        let mut reports = Vec::new();
        for (group, events) in by_group {
            let broker = self.broker.unwrap_or_else(|| around.coordinator(&group));
            let ended = self.open(around, &group).note(around, broker, events);
            reports.extend(ended.iter().map(|row| Report::new(&group, row)));
        }
        reports
    }

    /// The groups that have a trace, in order.
    pub fn groups(&self) -> Vec<String> {
        self.groups.keys().cloned().collect()
    }

    pub fn saved(&self, group: &str, now_ms: u64) -> Option<Saved> {
        Some(self.groups.get(group)?.saved(now_ms))
    }

    /// What has come since `cursor`, or the whole trace if the cursor is missing or no longer fits.
    pub fn update(&self, group: &str, cursor: Option<&str>, now_ms: u64) -> Option<Update> {
        Some(self.groups.get(group)?.update(self.run, cursor, now_ms))
    }

    pub fn name_of(&self, group: &str, member_id: &str) -> Option<&str> {
        self.groups.get(group)?.name_of(member_id)
    }

    fn request(
        &mut self,
        around: &dyn Surroundings,
        id: u64,
        broker: i32,
        frame: &RequestFrame,
        bytes: &[u8],
    ) {
        let request = self.frame(bytes);
        let connection = self.connections.entry(id).or_default();
        connection.begin_request();
        frame.client_id.as_deref().unwrap_or_default().clone_into(&mut connection.client_id);
        if let Request::ApiVersions(hello) = &frame.body {
            let library =
                format!("{} {}", hello.client_software_name, hello.client_software_version);
            connection.library = library.trim().chars().take(MAX_LIBRARY_CHARS).collect();
        }
        let (api, version, fault) = (frame.body.api(), frame.version, connection.fault.take());
        let sent_ms = connection.held_since_ms.take().unwrap_or(request.at_ms);
        let exchange =
            Exchange { broker, api, version, fault, request, sent_ms, reply: None, group: None };
        match Address::of(&frame.body) {
            Address::Participant(group, claim) => {
                self.deliver(around, id, group, claim, frame, exchange)
            }
            Address::Onlooker(mut groups) => {
                groups.retain(|group| self.groups.contains_key(*group));
                // A member may fetch offsets on a connection that it has not yet put its id to.
                let client_id = frame.client_id.as_deref().unwrap_or_default();
                if let (ApiKey::OFFSET_FETCH, [group]) = (api, groups.as_slice())
                    && self.groups[*group].may_be_member(id, client_id)
                {
                    let group = Some((*group).to_owned());
                    return self.connection(id).set_aside(Exchange { group, ..exchange });
                }
                for group in groups {
                    self.deliver(around, id, group, Claim::default(), frame, exchange.clone());
                }
            }
            Address::Lookup(groups) => {
                if let [group] = groups.as_slice() {
                    self.place(
                        around,
                        id,
                        Exchange { group: Some((*group).to_owned()), ..exchange },
                    );
                }
            }
            Address::Handshake => self.place(around, id, exchange),
            Address::Unrelated => {}
        }
    }

    /// Records a request that names its group, after those that led up to it.
    fn deliver(
        &mut self,
        around: &dyn Surroundings,
        id: u64,
        group: &str,
        claim: Claim<'_>,
        frame: &RequestFrame,
        exchange: Exchange,
    ) {
        let client_id = frame.client_id.as_deref().unwrap_or_default();
        let library = self.connection(id).library.clone();
        let recording = self.open(around, group);
        let claim = recording.vet(&frame.body, claim);
        let caller =
            Caller { connection: id, client_id, library: &library, claim, request: &frame.body };
        let client = recording.identify(&caller);
        let (is_alone, is_newcomer) =
            (recording.is_alone_on(id, client), !recording.is_connected(client));

        let now_ms = self.turn.now_ms;
        let needs_lookup =
            is_alone && is_newcomer && !self.connection(id).has_looked_up(group, now_ms);
        let lookup = needs_lookup.then(|| self.sole_lookup(group, client_id)).flatten();
        let mut lead_up = Vec::new();
        for own in lookup.into_iter().chain([id]) {
            let connection = self.connection(own);
            let is_shared = !is_alone || connection.groups.iter().any(|other| other != group);
            let claimed = connection.claim(group, now_ms).into_iter();
            lead_up.extend(claimed.filter(|it| !is_shared || is_alone && it.group.is_some()));
            self.enrol(own, group);
        }
        groupscope_sorted::sort_by(&mut lead_up, |a, b| a.request.at_ms.cmp(&b.request.at_ms));
        self.connection(id).awaited_by.push(group.to_owned());
        self.open(around, group).see_request(around, &caller, client, lookup, lead_up, exchange);
    }

    /// The connection on which a client with this id found the coordinator, if only one can be.
    fn sole_lookup(&self, group: &str, client_id: &str) -> Option<u64> {
        let mut candidates = self.connections.iter().filter(|(_, it)| {
            it.client_id == client_id
                && it.groups.is_empty()
                && it.has_looked_up(group, self.turn.now_ms)
        });
        candidates.next().filter(|_| candidates.next().is_none()).map(|(id, _)| *id)
    }

    /// Records a request that names no member if its connection has only one, or else keeps it.
    fn place(&mut self, around: &dyn Surroundings, id: u64, exchange: Exchange) {
        let groups = &self.connections[&id].groups;
        let sole_group = groups.first().filter(|_| groups.len() == 1);
        let group = exchange.group.as_ref().or(sole_group).filter(|group| groups.contains(*group));
        let member = group
            .and_then(|group| Some((group.clone(), self.groups.get(group)?.sole_member_on(id)?)));
        match member {
            Some((group, client)) => {
                self.open(around, &group).see_aside(id, client, exchange);
                self.connection(id).awaited_by.push(group);
            }
            None => self.connection(id).set_aside(exchange),
        }
    }

    fn reply(&mut self, around: &dyn Surroundings, id: u64, frame: &ResponseFrame, bytes: &[u8]) {
        let awaited_by = match self.connections.get_mut(&id) {
            Some(connection) => {
                connection.set_reply_aside(
                    self.turn.now_ms,
                    self.turn.mark,
                    bytes,
                    frame.body.error(),
                );
                std::mem::take(&mut connection.awaited_by)
            }
            None => self.hung_up.remove(&id).unwrap_or_default(),
        };
        let reply = self.frame(if awaited_by.is_empty() { &[] } else { bytes });
        for group in awaited_by {
            if let Some(recording) = self.groups.get_mut(&group) {
                recording.turn_to(self.turn);
                recording.see_reply(around, id, &frame.body, reply.clone());
            }
        }
    }

    fn close(&mut self, id: u64) {
        let Some(connection) = self.connections.remove(&id) else { return };
        for group in &connection.groups {
            if let Some(recording) = self.groups.get_mut(group) {
                recording.turn_to(self.turn);
                recording.see_close(id);
            }
        }
        if !connection.awaited_by.is_empty() {
            self.hung_up.insert(id, connection.awaited_by);
        }
        if self.hung_up.len() > MAX_HUNG_UP
            && let Some(oldest) = self.hung_up.first_entry()
        {
            oldest.remove();
        }
    }

    /// The group's recording, begun if need be, and ready for the present sight.
    pub(crate) fn open(&mut self, around: &dyn Surroundings, group: &str) -> &mut Recording {
        if !self.groups.contains_key(group) {
            self.make_room();
            self.recordings += 1;
            self.groups.insert(
                group.to_owned(),
                Recording::new(around, group, self.recordings, self.trimmer),
            );
        }
        let Limits { steps_per_group, bytes_per_group, groups } = self.limits;
        let sharers = self.groups.len().div_ceil(groups.max(1));
        let recording = self.groups.get_mut(group).expect("it has just been added");
        recording
            .limit_to(Size { steps: steps_per_group / sharers, bytes: bytes_per_group / sharers });
        recording.turn_to(self.turn);
        recording
    }

    fn make_room(&mut self) {
        while self.groups.len() >= self.limits.groups {
            let Some((name, least)) = self.groups.iter().min_by_key(|(_, it)| it.worth()) else {
                break;
            };
            if least.has_members() && self.groups.len() < self.limits.groups * MAX_CROWDING {
                break;
            }
            self.groups.remove(&name.clone());
        }
    }

    fn enrol(&mut self, id: u64, group: &str) {
        let groups = &mut self.connections.entry(id).or_default().groups;
        if !groups.contains(group) {
            groups.retain(|old| self.groups.contains_key(old));
            groups.insert(group.to_owned());
        }
    }

    pub(crate) fn connection(&mut self, id: u64) -> &mut Connection {
        self.connections.entry(id).or_default()
    }

    pub(crate) fn frame(&self, bytes: &[u8]) -> Frame {
        Frame::new(
            self.turn.now_ms,
            self.turn.mark,
            bytes,
            file::MAX_FRAME_BYTES.min(self.limits.bytes_per_group / 8),
        )
    }
}
