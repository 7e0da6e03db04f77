//! Adds to a capture's trace what only logs show: why a member left, why and when the broker acted
//! on a timer, and consumers' settings.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, GroupState, MemberEvent, Millis, RejoinReason, Removal,
    Trigger,
};
use groupscope_logs::{Clock, Reading};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{
    Analysis, Change, ClientId, GroupId, Happening, Step, Stimulus, Trace, words,
};

use super::clocks::{Event, Mark, Reference};
use crate::{Incident, Place};

/// A line and a frame this close together tell of the same leave.
const SAME_LEAVE_MS: i64 = 3000;
/// A frame shows a generation within this long of the broker's line, or it is another's number.
const SAME_START_MS: i64 = 1_800_000;

/// A step that is to go before the capture's step at this position.
type Addition = (usize, Step, Option<Place>);

pub(crate) fn enrich(incident: &mut Incident, texts: &[(usize, &Reading)]) {
    let began_ms = incident.began_unix_ms.unwrap_or(0) as i64;
    let marks = marks(&incident.trace, began_ms);
    let clock = if incident.began_unix_ms.is_some() { Clock::Utc } else { Clock::TimeOfDay };
    let mut reference =
        Reference::of_capture(&marks, incident.is_timed().then_some(clock), began_ms);
    let groups = incident.trace.groups.iter().map(|it| (it.as_str(), None));
    let members = marks.iter().filter_map(|it| match &it.event {
        Event::Left(id) | Event::Entered(id) => Some((it.group.as_str(), Some(id.as_str()))),
        _ => None,
    });
    let log =
        super::prepare(texts, &marks, &groups.chain(members).collect::<Vec<_>>(), &mut reference);
    let zero_ms = log.lines.first().map_or(began_ms, |it| it.at_ms);
    let logged = super::follow(&log, zero_ms, true);
    let mut merger = Merger {
        logged: &logged,
        shift_ms: zero_ms - began_ms,
        trace: &mut incident.trace,
        additions: Vec::new(),
        is_wider: false,
    };
    let mut others = Vec::new();
    for (at, name) in logged.trace.groups.iter().enumerate() {
        match merger.trace.groups.iter().position(|it| it == name) {
            Some(framed) => {
                merger.take_consumers(GroupId(at), GroupId(framed));
                merger.take_starts(GroupId(at), GroupId(framed));
            }
            None => others.push(name.as_str()),
        }
    }
    let Merger { additions, is_wider, .. } = merger;
    insert(incident, additions);
    log.notes.iter().for_each(|note| incident.caveat(note));
    if is_wider {
        let note =
            "The logs show more than the capture does. Give them without it to see the rest.";
        incident.caveat(note);
    }
    if !others.is_empty() {
        incident.notes.push(format!(
            "The logs also tell of {}, which the capture does not hold. Give them without it to see those.",
            if others.len() > 3 { words::count(others.len(), "group") } else { words::list(&others) }
        ));
    }
}

fn group_events(trace: &Trace) -> impl Iterator<Item = (usize, GroupId, &GroupEvent)> {
    trace.steps.iter().enumerate().flat_map(|(at, step)| {
        step.changes.iter().filter_map(move |change| match change {
            Change::Group(group, event) => Some((at, *group, event)),
            _ => None,
        })
    })
}

fn marks(trace: &Trace, began_ms: i64) -> Vec<Mark> {
    let mark = |(at, group, event): (usize, GroupId, &GroupEvent)| {
        let group = trace.groups.get(group.0)?.clone();
        let event = match event {
            GroupEvent::JoinCompleted { generation, .. } => {
                Event::Formed(group.clone(), *generation)
            }
            GroupEvent::MemberIdIssued { member_id } => Event::Issued(member_id.clone()),
            GroupEvent::MemberAdded { member_id, .. } => Event::Entered(member_id.clone()),
            GroupEvent::MemberRemoved { member_id, why: Removal::Left } => {
                Event::Left(member_id.clone())
            }
            GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { epoch, .. }) => {
                Event::Epoch(group.clone(), *epoch)
            }
            _ => return None,
        };
        Some(Mark { event, group, at_ms: began_ms + trace.steps[at].at_ms as i64 })
    };
    group_events(trace).filter_map(mark).collect()
}

/// How one generation or epoch came about in a trace.
struct Birth {
    /// The step with the generation or epoch before it.
    after: usize,
    start: Option<(usize, GroupEvent)>,
    step: usize,
}

fn births(trace: &Trace, of: GroupId) -> SortedMap<i32, Birth> {
    let (mut births, mut after, mut start) = (SortedMap::new(), 0, None);
    for (step, _, event) in group_events(trace).filter(|it| it.1 == of) {
        match event {
            GroupEvent::RebalanceStarted { .. } => start = start.or(Some((step, event.clone()))),
            GroupEvent::Stabilized { .. } if start.is_none() => after = step,
            GroupEvent::JoinCompleted { generation, .. } => {
                births.insert(*generation, Birth { after, start: start.take(), step });
                after = step;
            }
            GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { epoch, .. }) => {
                births.insert(*epoch, Birth { after, start: Some((step, event.clone())), step });
                after = step;
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted { .. }) => after = step,
            _ => {}
        }
    }
    births
}

fn cause_of(event: &GroupEvent) -> Option<(Trigger, &Option<String>)> {
    match event {
        GroupEvent::RebalanceStarted { trigger, member_id, .. }
        | GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { trigger, member_id, .. }) => {
            Some((*trigger, member_id))
        }
        _ => None,
    }
}

struct Merger<'a> {
    trace: &'a mut Trace,
    logged: &'a Incident,
    /// From the logs' time to the capture's.
    shift_ms: i64,
    additions: Vec<Addition>,
    /// Whether the logs have rebalances or members that the capture lacks.
    is_wider: bool,
}

impl Merger<'_> {
    fn time_of(&self, logged_step: usize) -> i64 {
        self.logged.trace.steps[logged_step].at_ms as i64 + self.shift_ms
    }

    /// Adds a step as near to its time as these positions allow.
    fn add(
        &mut self,
        logged_step: usize,
        at_ms: i64,
        (first, last): (usize, usize),
        stimulus: Stimulus,
        changes: Vec<Change>,
    ) {
        let steps = &self.trace.steps;
        let position = steps.partition_point(|it| (it.at_ms as i64) < at_ms).max(first).min(last);
        let earliest_ms = position.checked_sub(1).map_or(0, |it| steps[it].at_ms);
        let latest_ms = steps.get(position).map_or(self.trace.end_ms, |it| it.at_ms);
        let mut step =
            Step::new((at_ms.max(0) as Millis).min(latest_ms).max(earliest_ms), stimulus);
        step.changes = changes;
        self.additions.push((position, step, self.logged.place(logged_step)));
    }

    /// The broker's word on a rebalance replaces what was worked out from frames.
    fn take_starts(&mut self, logged: GroupId, group: GroupId) {
        let framed = births(self.trace, group);
        for (&generation, told) in &births(&self.logged.trace, logged) {
            let is_near = |it: &&Birth| {
                (self.trace.steps[it.step].at_ms as i64 - self.time_of(told.step)).abs()
                    < SAME_START_MS
            };
            let Some(seen) = framed.get(&generation).filter(is_near) else {
                self.is_wider |= !(0..=self.trace.end_ms as i64).contains(&self.time_of(told.step));
                continue;
            };
            let Some((told_step, start)) = &told.start else { continue };
            let Some((trigger, member_id)) = cause_of(start).filter(|it| it.0 != Trigger::Unknown)
            else {
                continue;
            };
            let is_asked = |step: usize| self.trace.steps[step].message().is_some();
            let is_timer = matches!(trigger, Trigger::MemberRemoved(why) if why != Removal::Left);
            let is_agreed = seen.start.as_ref().is_some_and(|(step, own)| {
                let names_the_same =
                    cause_of(own).is_some_and(|it| it.1 == member_id && it.0 != Trigger::Unknown);
                names_the_same && is_asked(*step) && !is_timer
            });
            let is_kip848 = |event: &GroupEvent| matches!(event, GroupEvent::Consumer(_));
            let is_alike =
                seen.start.as_ref().is_some_and(|it| is_kip848(&it.1)) == is_kip848(start);
            if is_agreed || !is_alike {
                continue;
            }
            let mut events = Vec::new();
            if let (Trigger::MemberRemoved(why), Some(id)) = (trigger, member_id) {
                events.push(GroupEvent::MemberRemoved { member_id: id.clone(), why });
            }
            let removed = events.first().and(member_id.as_ref());
            // A joining member enters the trace with its first frame, and the epoch must follow that.
            let is_movable =
                !is_kip848(start) || (trigger != Trigger::MemberAdded && seen.after < seen.step);
            for (at, step) in
                self.trace.steps.iter_mut().enumerate().take(seen.step + 1).skip(seen.after)
            {
                step.changes.retain_mut(|change| match change {
                    Change::Group(of, event) if *of == group => match event {
                        _ if seen.start.as_ref().is_some_and(|it| (it.0, &it.1) == (at, event)) => {
                            *event = start.clone();
                            !is_movable
                        }
                        _ if !is_movable => true,
                        GroupEvent::MemberRemoved { member_id, .. } => Some(&*member_id) != removed,
                        GroupEvent::Shown { generation: of, detail: Detail::StartUnknown } => {
                            *of != generation
                        }
                        _ => true,
                    },
                    _ => true,
                });
            }
            if is_movable {
                events.push(start.clone());
                let assigning = ConsumerGroupEvent::StateChanged(GroupState::Assigning);
                events.extend(is_kip848(start).then_some(GroupEvent::Consumer(assigning)));
                let changes = events.into_iter().map(|it| Change::Group(group, it)).collect();
                let stimulus = self.logged.trace.steps[*told_step].stimulus.clone();
                let last = seen.start.as_ref().map_or(seen.step, |it| it.0);
                self.add(
                    *told_step,
                    self.time_of(*told_step),
                    (seen.after + 1, last),
                    stimulus,
                    changes,
                );
            }
        }
    }

    /// For a log that gives no member id. Clients that share a client id have numbers after it.
    fn only_namesake(&self, group: GroupId, name: &str) -> Option<ClientId> {
        let clients = self.trace.clients.iter().enumerate();
        let mut namesakes = clients
            .filter(|(_, it)| it.group == Some(group) && it.name.split('#').next() == Some(name));
        namesakes.next().filter(|_| namesakes.next().is_none()).map(|it| ClientId(it.0))
    }

    fn take_consumers(&mut self, logged: GroupId, group: GroupId) {
        let analysis = Analysis::new(self.trace, group);
        let (mut leaves, mut reasons) = (SortedMap::<ClientId, Vec<i64>>::new(), SortedSet::new());
        for (at, _, event) in group_events(self.trace).filter(|it| it.1 == group) {
            if let GroupEvent::MemberRemoved { member_id, why: Removal::Left } = event
                && let Some(client) = analysis.latest().client_of(member_id)
            {
                leaves.entry(client).or_default().push(self.trace.steps[at].at_ms as i64);
            }
        }
        let (mut current, mut learnt) = (SortedMap::new(), SortedMap::new());
        let source = &self.logged.trace;
        for (at, step) in source.steps.iter().enumerate() {
            let Some(own) = step.client().filter(|it| source.clients[it.0].group == Some(logged))
            else {
                continue;
            };
            if let Some(Happening::Recognized { member_id: Some(id), library, settings, .. }) =
                step.happening()
            {
                let client = analysis.latest().client_of(id);
                current.insert(own, client);
                client.map(|it| learnt.insert(it, (library, settings)));
            }
            let is_unseen = |change: &&Change| {
                use RejoinReason::{AssignmentRefused, PartitionsChanged, SubscriptionChanged};
                matches!(
                    change,
                    Change::Member(
                        _,
                        MemberEvent::Leaving(_)
                            | MemberEvent::CommitWithheld { .. }
                            | MemberEvent::Rejoining(
                                AssignmentRefused | PartitionsChanged | SubscriptionChanged
                            )
                    )
                )
            };
            let Some(Change::Member(_, event)) = step.changes.iter().find(is_unseen) else {
                continue;
            };
            let mut at_ms = self.time_of(at);
            let is_within =
                (-SAME_LEAVE_MS..=self.trace.end_ms as i64 + SAME_LEAVE_MS).contains(&at_ms);
            let by_name = || self.only_namesake(group, source.name(own));
            let client = current.get(&own).copied().unwrap_or_else(by_name);
            let Some(client) = client.filter(|_| is_within) else {
                self.is_wider = true;
                continue;
            };
            if let MemberEvent::Leaving(_) = event {
                let mut times = leaves.get(&client).into_iter().flatten();
                let left_ms = times.find(|ms| (**ms - at_ms).abs() <= SAME_LEAVE_MS);
                at_ms = left_ms.map_or(at_ms, |ms| at_ms.min(*ms));
                left_ms.map(|ms| reasons.insert((client, *ms)));
            }
            let changes = vec![Change::Member(client, event.clone())];
            self.add(at, at_ms, (0, self.trace.steps.len()), Stimulus::Client(client), changes);
        }
        for step in &mut self.trace.steps {
            let at_ms = step.at_ms as i64;
            // The reason in the frame would count a second time.
            step.changes.retain(|change| {
                !matches!(change, Change::Member(client, MemberEvent::Leaving(_)) if reasons.contains(&(*client, at_ms)))
            });
            if let Stimulus::Happening(Some(client), happening) = &mut step.stimulus
                && let Happening::Started { library, settings, .. }
                | Happening::Recognized { library, settings, .. } = &mut **happening
                && let Some((logged_library, logged_settings)) = learnt.get(client)
            {
                if library.is_empty() {
                    library.clone_from(logged_library);
                }
                for (key, value) in *logged_settings {
                    settings.entry(key.clone()).or_insert(value.clone());
                }
            }
        }
    }
}

fn insert(incident: &mut Incident, mut additions: Vec<Addition>) {
    groupscope_sorted::sort_by(&mut additions, |a, b| (a.0, a.1.at_ms).cmp(&(b.0, b.1.at_ms)));
    let mut additions = additions.into_iter().peekable();
    let (steps, places) =
        (std::mem::take(&mut incident.trace.steps), std::mem::take(&mut incident.places));
    let mut positions = Vec::with_capacity(steps.len());
    let mut push = |step, place| {
        incident.trace.steps.push(step);
        incident.places.push(place);
        incident.places.len() - 1
    };
    for (at, (mut step, place)) in steps.into_iter().zip(places).enumerate() {
        while let Some((_, added, place)) = additions.next_if(|it| it.0 == at) {
            push(added, place);
        }
        if let Stimulus::Message(reply) = &mut step.stimulus {
            reply.request = reply.request.and_then(|it| positions.get(it).copied());
        }
        positions.push(push(step, place));
    }
    for (_, added, place) in additions {
        push(added, place);
    }
}
