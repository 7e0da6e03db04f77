//! Steps for what a consumer says of itself, and for what a broker quotes of it.

use groupscope_events::{LeaveReason, MemberEvent, Partitions, Phase, RejoinReason};
use groupscope_logs::{Fact, Request, Software};
use groupscope_trace::{ClientId, Happening, Message, Stimulus};
use groupscope_wire::{ApiKey, ErrorCode};

use super::lines::Line;
use super::story::{Person, Story};

/// One error is often logged twice, by the client and its application or by both ends.
const ECHO_MS: i64 = 100;
/// An assignment that comes later than this may be of a generation that no line shows.
const SYNCING_MS: i64 = 2000;

impl Story<'_> {
    pub(super) fn follow_consumer(&mut self, line: &Line, process: usize) {
        match line.fact {
            Fact::PollOverdue => return self.note(
                "A warning that a poll came late is left out. A KIP-848 consumer gives it even before \
                 its first poll, and only \"poll timeout has expired\" means that it left the group.",
            ),
            Fact::CommitTooLate => self.note(
                "A commit failed because the group had gone on without its consumer. The exception \
                 does not say why: the consumer's earlier lines or the broker's log do.",
            ),
            _ => {}
        }
        let client = self.client_of_process(self.group_of(line), process);
        if line.fact == Fact::Configured {
            return self.start(line, client);
        }
        self.learn(line, client);
        if let Some(id) = &line.member {
            self.bind(line, client, id, true);
        }
        let person = &mut self.people[client.0];
        let is_back = matches!(line.fact, Fact::Joining | Fact::Joined | Fact::Holds | Fact::Took);
        if person.is_closed && !is_back {
            return;
        }
        person.is_current &= !person.is_closed;
        let event = match line.fact {
            Fact::Joining => {
                person.joining_ms = Some(line.at_ms);
                MemberEvent::PhaseChanged(Phase::Joining)
            }
            Fact::Joined if line.partitions.is_none() => {
                (person.left, person.epoch) = (None, None);
                MemberEvent::PhaseChanged(Phase::Syncing)
            }
            Fact::AtEpoch => {
                return person.epoch = line.generation.filter(|it| *it > 0).or(person.epoch);
            }
            Fact::Target => {
                return person.target = line.partitions.clone().or(person.target.take());
            }
            Fact::Joined | Fact::Holds | Fact::Took => return self.assign(line, client),
            Fact::Revoked | Fact::Lost => {
                let Some(gone) = person.release(line.partitions.as_ref()) else { return };
                if line.fact == Fact::Lost {
                    MemberEvent::Lost(gone)
                } else {
                    MemberEvent::Revoked(gone)
                }
            }
            // librdkafka counts its first metadata as a change.
            Fact::Rejoining(RejoinReason::PartitionsChanged)
                if line.writer.software == Software::Librdkafka && person.member_id.is_none() =>
            {
                return;
            }
            Fact::Rejoining(reason) => MemberEvent::Rejoining(reason),
            Fact::PollExpired => {
                // Without debug, nothing comes between one miss and the next.
                person.left.take_if(|it| it.1);
                return self.leave(line, client, LeaveReason::PollIntervalExceeded);
            }
            Fact::Leaving(reason) => return self.leave(line, client, reason),
            Fact::Refused(request) => return self.refuse(line, client, request),
            Fact::CommitWithheld { is_rebalancing } => {
                MemberEvent::CommitWithheld { is_rebalancing }
            }
            _ => return self.introduce(line, client),
        };
        self.client_step(line, client, vec![event]);
    }

    pub(super) fn note(&mut self, text: &str) {
        self.incident.caveat(text);
    }

    fn start(&mut self, line: &Line, client: ClientId) {
        let person = &mut self.people[client.0];
        *person =
            Person { process: person.process, owned: Some(Partitions::new()), ..Person::default() };
        self.learn(line, client);
        let (library, person) = (self.library(client), &mut self.people[client.0]);
        person.is_current = true;
        let settings = person.settings.clone();
        self.happen(
            line,
            Some(client),
            Happening::Started { library, topics: Vec::new(), settings },
        );
    }

    /// Takes a line's settings and topics.
    pub(super) fn learn(&mut self, line: &Line, client: ClientId) {
        let person = &mut self.people[client.0];
        let instance = line.instance.as_ref().map(|it| ("group.instance.id", it.as_str()));
        let protocol = (line.fact == Fact::AtEpoch).then_some(("group.protocol", "consumer"));
        let settings = line.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        for (key, value) in settings.chain(instance).chain(protocol) {
            if person.settings.get(key).is_none_or(|it| !it.eq_ignore_ascii_case(value)) {
                person.settings.insert(key.to_owned(), value.to_owned());
                person.is_current = false;
            }
        }
        if line.fact == Fact::Subscribed && person.topics != line.names {
            person.topics.clone_from(&line.names);
            person.is_current = false;
        }
    }

    fn assign(&mut self, line: &Line, client: ClientId) {
        let Some(listed) = &line.partitions else { return };
        let group = &self.groups[self.group_of(line).0];
        let is_fresh = line.stamp.is_some() && line.at_ms - group.formed_ms <= SYNCING_MS;
        let of_group = group.generation.filter(|_| is_fresh && !group.is_kip848);
        let person = &mut self.people[client.0];
        let whole = person.target.take().filter(|it| without(listed, it).is_empty());
        let whole = if line.fact == Fact::Took { whole } else { Some(listed.clone()) };
        // What it kept came in some earlier epoch, which an excerpt may not show.
        let is_all_new = person.owned.is_some() || whole.as_ref() == Some(listed);
        let epoch = person.epoch.filter(|_| is_all_new);
        let generation = line.generation.or(epoch).or(of_group).unwrap_or(-1);
        let owned = person.owned.take().unwrap_or_default();
        let gone = whole.as_ref().map(|it| without(&owned, it)).unwrap_or_default();
        let partitions = without(whole.as_ref().unwrap_or(listed), &owned);
        let mut kept = without(&owned, &gone);
        for (topic, numbers) in &partitions {
            let all = kept.entry(topic.clone()).or_default();
            all.extend(numbers);
            groupscope_sorted::sort(all);
        }
        (person.owned, person.left, person.released) = (Some(kept), None, Partitions::new());
        let mut events = Vec::from_iter((!gone.is_empty()).then_some(MemberEvent::Revoked(gone)));
        events.push(MemberEvent::Assigned { generation, partitions });
        events.push(MemberEvent::PhaseChanged(Phase::Stable));
        self.client_step(line, client, events);
    }

    /// Only the first word on a leave counts: what follows a missed poll reads like a clean stop.
    pub(super) fn leave(&mut self, line: &Line, client: ClientId, reason: LeaveReason) {
        let person = &mut self.people[client.0];
        if person.left.is_some() {
            return;
        }
        person.left = Some((reason, line.process.is_some()));
        if reason != LeaveReason::Closed {
            return self.client_step(line, client, vec![MemberEvent::Leaving(reason)]);
        }
        self.introduce(line, client);
        self.happen(line, Some(client), Happening::AskedToStop);
        let events = vec![MemberEvent::Leaving(reason), MemberEvent::PhaseChanged(Phase::Closed)];
        self.client_step(line, client, events);
        let person = &mut self.people[client.0];
        (person.is_closed, person.owned) = (true, Some(Partitions::new()));
    }

    pub(super) fn refuse(&mut self, line: &Line, client: ClientId, request: Request) {
        let Some(code) = line.error else { return };
        let is_exact = self.incident.is_timed();
        let last = self.people[client.0].last_refusal.replace((code, line.at_ms));
        if is_exact && last.is_some_and(|(of, at_ms)| of == code && line.at_ms - at_ms <= ECHO_MS) {
            return;
        }
        let api = match request {
            Request::Join => ApiKey::JOIN_GROUP,
            Request::Sync => ApiKey::SYNC_GROUP,
            Request::Commit => ApiKey::OFFSET_COMMIT,
            Request::ConsumerHeartbeat => ApiKey::CONSUMER_GROUP_HEARTBEAT,
            _ => ApiKey::HEARTBEAT,
        };
        self.introduce(line, client);
        let at_ms = self.time_of(line);
        let asked = Message::new(client, -1, api, -1, at_ms);
        let step = self.step(line, Stimulus::Message(asked.clone()), Vec::new());
        self.step(line, Stimulus::Message(asked.reply(step, ErrorCode(code), at_ms)), Vec::new());
    }

    /// A consumer that is gone from its group, and says nothing more, reads nothing more.
    pub(super) fn fall_silent(&mut self, line: &Line, client: ClientId) {
        let person = &mut self.people[client.0];
        let is_silent = person.process.is_some_and(|it| self.last_ms[it] < line.at_ms);
        if is_silent && let Some(gone) = person.release(None) {
            let events = vec![MemberEvent::Lost(gone), MemberEvent::PhaseChanged(Phase::Unjoined)];
            self.client_step(line, client, events);
        }
    }
}

impl Person {
    /// Gives up these partitions or all, and returns those that are news.
    fn release(&mut self, listed: Option<&Partitions>) -> Option<Partitions> {
        let gone = listed.or(self.owned.as_ref()).map(|it| without(it, &self.released))?;
        self.owned = self.owned.as_ref().map(|it| without(it, &gone));
        (!gone.is_empty()).then(|| {
            self.released = gone.clone();
            gone
        })
    }
}

fn without(all: &Partitions, some: &Partitions) -> Partitions {
    let mut rest = all.clone();
    rest.retain(|topic, numbers| {
        if let Some(some) = some.get(topic) {
            numbers.retain(|it| some.binary_search(it).is_err());
        }
        !numbers.is_empty()
    });
    rest
}
