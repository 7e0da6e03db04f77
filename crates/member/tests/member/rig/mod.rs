//! Runs one member in virtual time against a scripted broker, and writes down what it does.

mod broker;

use groupscope_events::{MemberEvent, Millis, Partitions};
use groupscope_member::{Action, Client, ConnectionId, Effects, Input, Log, Member, MemberConfig};
use groupscope_wire::consumer::Subscription;
use groupscope_wire::messages::{JoinGroupRequest, OffsetCommitRequest};
use groupscope_wire::{ApiKey, ErrorCode, Request, RequestFrame, ResponseFrame};

pub(crate) use broker::{Broker, peer, topic_id, written};

pub(crate) const FIND: ApiKey = ApiKey::FIND_COORDINATOR;
pub(crate) const JOIN: ApiKey = ApiKey::JOIN_GROUP;
pub(crate) const SYNC: ApiKey = ApiKey::SYNC_GROUP;
pub(crate) const HEARTBEAT: ApiKey = ApiKey::HEARTBEAT;
pub(crate) const LEAVE: ApiKey = ApiKey::LEAVE_GROUP;
pub(crate) const COMMIT: ApiKey = ApiKey::OFFSET_COMMIT;
pub(crate) const FETCH: ApiKey = ApiKey::OFFSET_FETCH;

pub(crate) const STRATEGY: &str = "partition.assignment.strategy";
pub(crate) const COOPERATIVE: (&str, &str) = (STRATEGY, "cooperative-sticky");
pub(crate) const STATIC: (&str, &str) = ("group.instance.id", "i-1");
pub(crate) const NO_COMMITS: (&str, &str) = ("enable.auto.commit", "false");
pub(crate) const SHORT_POLL: [(&str, &str); 2] =
    [("session.timeout.ms", "10000"), ("max.poll.interval.ms", "15000")];

pub(crate) struct Rig {
    pub(crate) broker: Broker,
    pub(crate) now_ms: Millis,
    /// How often the member has been woken by its timer.
    pub(crate) wakes: usize,
    /// Requests of these APIs get no reply for now, and block those behind them.
    pub(crate) parked: Vec<ApiKey>,
    member: Member,
    deadline_ms: Option<Millis>,
    requests: Vec<Sent>,
    unanswered: Vec<Sent>,
    story: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Sent {
    pub(crate) at_ms: Millis,
    pub(crate) connection: ConnectionId,
    pub(crate) broker: i32,
    pub(crate) frame: Vec<u8>,
    pub(crate) request: RequestFrame,
}

/// Every partition gains a record each second.
struct OneASecond;

impl Log for OneASecond {
    fn end_offset(&self, _: &str, _: i32, at_ms: Millis) -> i64 {
        (at_ms / 1000) as i64
    }
}

impl Rig {
    pub(crate) fn new(config: MemberConfig) -> Self {
        let (member, effects) = Member::start(0, config, vec![1, 2, 3], 7);
        let mut rig = Self {
            broker: Broker::default(),
            now_ms: 0,
            wakes: 0,
            parked: Vec::new(),
            member,
            deadline_ms: None,
            requests: Vec::new(),
            unanswered: Vec::new(),
            story: Vec::new(),
        };
        rig.absorb(effects);
        rig
    }

    pub(crate) fn stable(client: Client, settings: &[(&str, &str)]) -> Self {
        Self::new(config(client, settings)).settled()
    }

    /// Runs it to its first assignment, and starts the story there, at 100 ms.
    pub(crate) fn settled(mut self) -> Self {
        self.run_for(100);
        let story = self.story();
        assert!(story.contains("(Stable)"), "{story}");
        self
    }

    pub(crate) fn input(&mut self, input: Input) {
        let effects = self.member.handle(self.now_ms, input, &OneASecond);
        self.absorb(effects);
    }

    pub(crate) fn stall_for(&mut self, duration_ms: Millis) {
        self.input(Input::Stall { until_ms: self.now_ms + duration_ms });
    }

    /// Refuses the next request of that API.
    pub(crate) fn refuse(&mut self, api: ApiKey, code: i16) {
        self.broker.refusals.push((api, ErrorCode(code)));
    }

    /// Answers the next heartbeat with 27, and runs until the rebalance can be over.
    pub(crate) fn rebalance(&mut self) {
        self.refuse(HEARTBEAT, 27);
        self.run_for(3_000);
    }

    /// Each reply takes a millisecond.
    pub(crate) fn run_for(&mut self, duration_ms: Millis) {
        let end_ms = self.now_ms + duration_ms;
        loop {
            let next = self.next_to_answer();
            let reply_ms = next.map(|place| self.now_ms.max(self.unanswered[place].at_ms + 1));
            let due = reply_ms.into_iter().chain(self.deadline_ms).min();
            let Some(now_ms) = due.filter(|&at_ms| at_ms <= end_ms) else { break };
            self.now_ms = now_ms;
            match next.filter(|_| reply_ms == due) {
                Some(place) => self.answer(place),
                None => {
                    self.wakes += 1;
                    self.input(Input::Timer);
                }
            }
        }
        self.now_ms = end_ms;
    }

    /// What happened since the last call: requests by name, events, and phases in brackets.
    pub(crate) fn story(&mut self) -> String {
        std::mem::take(&mut self.story).join(", ")
    }

    pub(crate) fn sent(&self, api: ApiKey) -> Vec<Sent> {
        self.requests.iter().filter(|it| it.request.body.api() == api).cloned().collect()
    }

    pub(crate) fn times(&self, api: ApiKey) -> Vec<Millis> {
        self.sent(api).iter().map(|it| it.at_ms).collect()
    }

    pub(crate) fn gaps(&self, api: ApiKey) -> Vec<Millis> {
        self.times(api).windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    pub(crate) fn last(&self, api: ApiKey) -> Sent {
        self.sent(api).pop().unwrap_or_else(|| panic!("no {api} was sent"))
    }

    pub(crate) fn last_join(&self) -> JoinGroupRequest {
        let Request::JoinGroup(join) = self.last(JOIN).request.body else { unreachable!() };
        join
    }

    pub(crate) fn last_commit(&self) -> OffsetCommitRequest {
        let Request::OffsetCommit(commit) = self.last(COMMIT).request.body else { unreachable!() };
        commit
    }

    /// The one for the member's first assignor.
    pub(crate) fn last_subscription(&self) -> Subscription {
        Subscription::decode(&self.last_join().protocols[0].metadata).unwrap().body
    }

    fn next_to_answer(&self) -> Option<usize> {
        self.unanswered.iter().enumerate().position(|(place, sent)| {
            !self.parked.contains(&sent.request.body.api())
                && self.unanswered[..place].iter().all(|it| it.connection != sent.connection)
        })
    }

    fn answer(&mut self, place: usize) {
        let Sent { connection, request, .. } = self.unanswered.remove(place);
        let (version, body) = self.broker.answer(&request);
        let bytes = ResponseFrame::new(version, request.correlation_id, body).encode().unwrap();
        self.input(Input::Frame { connection, bytes });
    }

    fn absorb(&mut self, effects: Effects) {
        assert!(effects.next_deadline_ms.is_none_or(|at_ms| at_ms > self.now_ms));
        self.deadline_ms = effects.next_deadline_ms;
        for action in effects.actions {
            let line = match action {
                Action::Send { connection, broker, frame } => {
                    let request = RequestFrame::decode(&frame).unwrap();
                    let name = request.body.api().to_string();
                    let sent = Sent { at_ms: self.now_ms, connection, broker, frame, request };
                    self.requests.push(sent.clone());
                    self.unanswered.push(sent);
                    name
                }
                Action::Disconnect(connection) => {
                    self.unanswered.retain(|it| it.connection != connection);
                    "disconnect".to_owned()
                }
                Action::Event(event) => describe(&event),
                other => panic!("unexpected {other:?}"),
            };
            self.story.push(line);
        }
    }
}

fn describe(event: &MemberEvent) -> String {
    let text = match event {
        MemberEvent::PhaseChanged(phase) => format!("({phase:?})"),
        MemberEvent::CoordinatorFound { broker } => format!("found {broker}"),
        MemberEvent::CoordinatorLost(cause) => format!("lost coordinator {cause:?}"),
        MemberEvent::Rejoining(reason) => format!("rejoining {reason:?}"),
        MemberEvent::Leaving(reason) => format!("leaving {reason:?}"),
        MemberEvent::Revoked(partitions) => format!("revoked [{}]", short(partitions)),
        MemberEvent::Lost(partitions) => format!("lost [{}]", short(partitions)),
        MemberEvent::Assigned { partitions, .. } => format!("assigned [{}]", short(partitions)),
        MemberEvent::Failed { message, .. } => format!("failed: {message}"),
        other => format!("{other:?}"),
    };
    text.replace("Error { code: ", "").replace("Refused { code: ", "").replace(" }", "")
}

/// `o0 p1` stands for partition 0 of orders and partition 1 of payments.
pub(crate) fn short(partitions: &Partitions) -> String {
    let each = partitions.iter().flat_map(|(topic, numbers)| {
        numbers.iter().map(move |number| format!("{}{number}", &topic[..1]))
    });
    each.collect::<Vec<_>>().join(" ")
}

pub(crate) fn config(client: Client, settings: &[(&str, &str)]) -> MemberConfig {
    let mut config = MemberConfig::new(client, "checkout", "a", topics(&["payments", "orders"]));
    for (key, value) in settings {
        config.set(key, value).unwrap();
    }
    config
}

pub(crate) fn topics(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[track_caller]
pub(crate) fn assert_has(story: &str, part: &str) {
    assert!(story.contains(part), "{part:?} is not in {story:?}");
}

#[track_caller]
pub(crate) fn assert_lacks(story: &str, part: &str) {
    assert!(!story.contains(part), "{part:?} is in {story:?}");
}
