//! One pass that picks out of a trace what the families look at.

use groupscope_events::{GroupEvent, GroupState, MemberEvent, Millis, Phase, Rate, Reading};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::{ApiKey, Direction, Request};

use super::{Evidence, Finding};
use crate::{
    Analysis, Change, ClientId, Consumer, Fate, Flow, Happening, Member, Message, Origin,
    Rebalance, Records, RolloutStage, Snapshot, Start, Trace, words,
};

/// A state counts only once it has lasted this long.
const REST_MS: Millis = 5000;

/// Each list is in the order of the steps, and has each item's step first.
pub(super) struct Facts<'a> {
    pub trace: &'a Trace,
    pub analysis: &'a Analysis,
    pub flow: &'a Flow,
    pub records: Option<&'a Records>,
    pub end: &'a Snapshot,
    /// The replies with an error that reached a client of the group.
    pub refusals: Vec<(usize, &'a Message)>,
    /// SyncGroup requests, and the replies that brought an assignment.
    pub syncs: Vec<(usize, &'a Message)>,
    pub group_events: Vec<(usize, &'a GroupEvent)>,
    pub happenings: Vec<(usize, Option<ClientId>, &'a Happening)>,
    member_events: SortedMap<ClientId, Vec<(usize, &'a MemberEvent)>>,
    pub rates: Option<&'a SortedMap<String, Rate>>,
}

/// A group that is Stable as the trace ends, with every member alive and holding its share.
pub(super) struct Rest<'a> {
    pub members: Vec<(ClientId, &'a Consumer)>,
    /// When anything last changed.
    pub step: usize,
    pub for_ms: Millis,
    pub is_rolling_out: bool,
}

impl<'a> Facts<'a> {
    pub(super) fn new(
        trace: &'a Trace,
        analysis: &'a Analysis,
        flow: &'a Flow,
        records: Option<&'a Records>,
    ) -> Self {
        let end = analysis.latest();
        let mut facts = Self {
            trace,
            analysis,
            flow,
            records,
            end,
            refusals: Vec::new(),
            syncs: Vec::new(),
            group_events: Vec::new(),
            happenings: Vec::new(),
            member_events: SortedMap::new(),
            rates: None,
        };
        let is_ours = |client: ClientId| {
            trace.clients.get(client.0).is_some_and(|it| it.group == Some(end.group))
        };
        for (index, step) in trace.steps.iter().enumerate() {
            if step.client().is_none_or(is_ours) {
                facts.happenings.extend(step.happening().map(|it| (index, step.client(), it)));
                match step.message().filter(|it| it.fate == Fate::Delivered) {
                    Some(it) if it.error.is_error() => facts.refusals.push((index, it)),
                    Some(it) if it.api == ApiKey::SYNC_GROUP => facts.syncs.push((index, it)),
                    _ => {}
                }
            }
            for change in &step.changes {
                match change {
                    Change::Group(group, event) if *group == end.group => {
                        facts.group_events.push((index, event));
                    }
                    Change::Member(client, event) if is_ours(*client) => {
                        facts.member_events.entry(*client).or_default().push((index, event));
                    }
                    Change::Rates(rates) => facts.rates = Some(rates),
                    _ => {}
                }
            }
        }
        facts
    }

    pub(super) fn at_ms(&self, step: usize) -> Millis {
        self.trace.steps.get(step).map_or(self.trace.end_ms, |it| it.at_ms)
    }

    /// It replays up to a few thousand steps, so it is for the few steps that a finding quotes.
    pub(super) fn before(&self, step: usize) -> Snapshot {
        self.analysis.before(self.trace, step)
    }

    /// Adds a sentence that begins with the step's time.
    pub(super) fn cite(&self, finding: &mut Finding, step: usize, clause: &str) {
        let at_ms = Some(self.at_ms(step)).filter(|_| !self.trace.is_untimed);
        let text = match at_ms {
            Some(at_ms) => format!("At {}, {clause}", words::time(at_ms)),
            None => format!("At an unknown time, {clause}"),
        };
        finding.evidence.push(Evidence { text, step: Some(step), at_ms });
    }

    /// What the user gave.
    pub(super) fn source(&self) -> &'static str {
        if self.trace.origin.is_some() { "input" } else { "trace" }
    }

    /// A moment, for a table.
    pub(super) fn time(&self, at_ms: Millis) -> String {
        if self.trace.is_untimed { words::UNKNOWN.to_owned() } else { words::time(at_ms) }
    }

    /// How each generation or epoch began, in order, those that left no members included.
    pub(super) fn starts(&self) -> Vec<(i32, &'a Start)> {
        let rebalances = self.analysis.rebalances().iter();
        let mut starts: Vec<_> =
            rebalances.filter_map(|it| Some((it.generation, it.start.as_ref()?))).collect();
        starts.extend(self.analysis.emptyings().iter().map(|it| (it.0, &it.1)));
        starts.extend(self.analysis.open_rebalance().map(|it| (-1, it)));
        groupscope_sorted::sort_by(&mut starts, |a, b| a.1.step.cmp(&b.1.step));
        starts
    }

    /// Whether the trace shows every member and all that it owns as it ends.
    fn shows_everyone(&self) -> bool {
        let is_whole = |last: &Rebalance| {
            let since_ms = last.joined_ms;
            let lost_sight = |it: &(usize, Option<ClientId>, &Happening)| {
                matches!(it.2, Happening::Resumed { .. }) && self.at_ms(it.0) > since_ms
            };
            let is_heard = |it: &Member| it.client.is_some_and(|it| self.analysis.is_heard(it));
            !(last.gaps.members || self.trace.is_untimed || self.happenings.iter().any(lost_sight))
                && self.end.members.iter().all(is_heard)
        };
        match self.trace.origin {
            None => true,
            Some(Origin::Frames) => self.analysis.rebalances().last().is_some_and(is_whole),
            Some(Origin::Logs) => false,
        }
    }

    pub(super) fn name(&self, client: ClientId) -> &'a str {
        self.trace.name(client)
    }

    /// Such as `a, b and c`, with each named once.
    pub(super) fn names(&self, clients: &mut dyn Iterator<Item = ClientId>) -> String {
        let clients: SortedSet<ClientId> = clients.collect();
        words::list(&clients.iter().map(|it| self.name(*it)).collect::<Vec<_>>())
    }

    pub(super) fn request_of(&self, reply: &Message) -> Option<Request> {
        self.trace.steps.get(reply.request?)?.message()?.request_body()
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.end.consumers.keys().copied()
    }

    pub(super) fn events_of(&self, client: ClientId) -> &[(usize, &'a MemberEvent)] {
        self.member_events.get(&client).map_or(&[], Vec::as_slice)
    }

    /// The client's events from this step on.
    pub(super) fn events_from(&self, client: ClientId, step: usize) -> &[(usize, &'a MemberEvent)] {
        let events = self.events_of(client);
        &events[events.partition_point(|it| it.0 < step)..]
    }

    /// Whether the client gave up in this very step.
    pub(super) fn failed_at(&self, client: ClientId, step: usize) -> bool {
        let mut events = self.events_from(client, step).iter().take_while(|it| it.0 == step);
        events.any(|it| matches!(it.1, MemberEvent::Failed { .. }))
    }

    /// How the client last said that it reads, before this step.
    pub(super) fn reading(&self, client: ClientId, step: usize) -> Option<&'a Reading> {
        self.events_of(client).iter().rev().find_map(|&(at, event)| match event {
            MemberEvent::Reading(it) if at < step && !it.sources.is_empty() => Some(&**it),
            _ => None,
        })
    }

    pub(super) fn last_sync(&self, client: ClientId) -> Option<(usize, &'a Message)> {
        let is_it = |it: &Message| it.client == client && it.direction == Direction::Response;
        self.syncs.iter().rfind(|it| is_it(it.1)).copied()
    }

    pub(super) fn wants(&self, consumer: &Consumer, topic: &String) -> bool {
        consumer.topics.contains(topic) || self.end.matches_of(consumer).contains(topic)
    }

    pub(super) fn rest(&self) -> Option<Rest<'a>> {
        let end = self.end;
        (end.state == Some(GroupState::Stable) && self.shows_everyone()).then_some(())?;
        let mut step = self.group_events.last()?.0;
        let mut members = Vec::new();
        for member in &end.members {
            let client = member.client?;
            let it = end.consumers.get(&client)?;
            let holds_its_share = match &member.standing {
                Some(standing) => it.owned == standing.target,
                None => it.rejoining.is_none(),
            };
            let is_present = it.is_reading() && it.member_id.as_ref() == Some(&member.id);
            let is_staying = it.takes_orders() && it.phase == Phase::Stable;
            (holds_its_share && is_present && is_staying && it.shows_partitions()).then_some(())?;
            let is_news = |it: &&(usize, &MemberEvent)| !matches!(it.1, MemberEvent::Reading(_));
            step = step.max(self.events_of(client).iter().rfind(is_news).map_or(0, |it| it.0));
            members.push((client, it));
        }
        groupscope_sorted::sort_by(&mut members, |a, b| a.0.cmp(&b.0));
        // A tool that comes and goes, or a consumer that stays refused, changes nothing.
        let mut happenings = self.happenings.iter().rev().take_while(|it| it.0 > step);
        let is_news = |it: &&(usize, Option<ClientId>, &Happening)| {
            !matches!(it.2, Happening::Rollout(_) | Happening::Tabulated { .. })
                && it.1.is_none_or(|it| end.is_member(it))
        };
        let step = happenings.find(is_news).map_or(step, |it| it.0);
        let for_ms = self.trace.end_ms.saturating_sub(self.at_ms(step));
        let is_rolling_out = self.is_rolling_out();
        (for_ms >= REST_MS).then_some(Rest { members, step, for_ms, is_rolling_out })
    }

    /// Whether the last rollout still has processes to start or to end.
    fn is_rolling_out(&self) -> bool {
        let (mut starts, mut ends) = (0u32, 0u32);
        for (_, _, happening) in &self.happenings {
            match happening {
                Happening::Rollout(RolloutStage::Finished { .. }) => (starts, ends) = (0, 0),
                Happening::Rollout(RolloutStage::Restarting { consumers, .. }) => {
                    (starts, ends) = (*consumers, *consumers);
                }
                Happening::Rollout(RolloutStage::Scaling { from, to, .. }) => {
                    (starts, ends) = (to.saturating_sub(*from), from.saturating_sub(*to));
                }
                Happening::Started { .. } => starts = starts.saturating_sub(1),
                Happening::AskedToStop | Happening::Killed => ends = ends.saturating_sub(1),
                _ => {}
            }
        }
        starts > 0 || ends > 0
    }
}

/// `once`, `3 times`.
pub(super) fn times(count: usize) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
}
