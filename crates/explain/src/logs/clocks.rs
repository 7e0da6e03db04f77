//! Puts all lines on one clock, by the events that two writers both saw.

use groupscope_events::{LeaveReason, Removal};
use groupscope_logs::{Clock, Fact, member_id_stem};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::words;

use super::lines::{Line, Log};

const DAY_MS: i64 = 86_400_000;
/// Every time zone is a whole number of these from every other.
const ZONE_STEP_MS: i64 = 900_000;
const MAX_ZONE_MS: i64 = 26 * 3_600_000;
/// Clocks that differ by less than this, zones apart, are taken to agree.
const SKEW_MS: i64 = 1500;
/// Sightings of one event differ by up to this much, as a client may log it only when it polls.
const LAG_MS: i64 = 60_000;
/// Of several events, a member hears of at least one within this long: two of KIP-848's heartbeats.
const HEARING_MS: i64 = 10_000;
/// How often one event may seem to happen, as when a KIP-848 member keeps its id, and still count.
const MAX_TIMES: usize = 4;
/// Lines without a time are set this far apart, which leaves room for others between them.
const TICK_MS: i64 = 10;

/// An event that more than one writer may see.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// A classic generation of a group.
    Formed(String, i32),
    Issued(String),
    Left(String),
    /// A member learns of its epoch only with its next heartbeat.
    Epoch(String, i32),
    Entered(String),
}

#[derive(Debug, Clone)]
pub(super) struct Mark {
    pub event: Event,
    pub group: String,
    pub at_ms: i64,
}

/// The clock that the others are set by.
#[derive(Default)]
pub(super) struct Reference {
    pub kind: Option<Clock>,
    /// Some time that it showed.
    pub sample_ms: Option<i64>,
    /// What to add to its times to get UTC, if that is known.
    pub to_utc_ms: Option<i64>,
    /// When each event was, and whether a broker saw it.
    pool: SortedMap<Event, (bool, Vec<i64>)>,
}

impl Reference {
    pub(super) fn of_capture(marks: &[Mark], kind: Option<Clock>, began_ms: i64) -> Self {
        let mut reference = Self { kind, sample_ms: Some(began_ms), ..Self::default() };
        marks.iter().for_each(|it| reference.learn(it.event.clone(), it.at_ms, true));
        reference
    }

    fn learn(&mut self, event: Event, at_ms: i64, is_brokers: bool) {
        let (by_broker, times) = self.pool.entry(event).or_insert((is_brokers, Vec::new()));
        let is_new = times.iter().all(|known_ms| (known_ms - at_ms).abs() > SKEW_MS);
        if *by_broker == is_brokers && is_new && times.len() <= MAX_TIMES {
            times.push(at_ms);
        }
    }

    fn times(&self, event: &Event) -> &[i64] {
        self.pool.get(event).map(|it| &it.1[..]).filter(|it| it.len() <= MAX_TIMES).unwrap_or(&[])
    }

    /// What to add to a clock's times, if the events that it shares agree on that.
    fn shift(&self, events: &[(Event, i64)], has_dates: bool) -> Option<i64> {
        let mut votes = Vec::new();
        for (event, own_ms) in events {
            votes.extend(self.times(event).iter().map(|at_ms| (at_ms - own_ms, event)));
        }
        groupscope_sorted::sort_by(&mut votes, |a, b| a.0.cmp(&b.0));
        let is_exact = |it: &Event| !matches!(it, Event::Epoch(..) | Event::Entered(_));
        let window_ms = if votes.iter().any(|it| is_exact(it.1)) { SKEW_MS } else { LAG_MS };
        let cluster = |from: usize| {
            let length = votes[from..].partition_point(|it| it.0 <= votes[from].0 + window_ms);
            &votes[from..from + length]
        };
        let zone_of = |ms: i64| (ms + ZONE_STEP_MS / 2).div_euclid(ZONE_STEP_MS) * ZONE_STEP_MS;
        let merit = |it: &&[(i64, &Event)]| (it.len(), -(it[0].0 - zone_of(it[0].0)).abs());
        let best = (0..votes.len()).map(cluster).max_by_key(merit)?;
        let is_brokers = |it: &&(i64, &Event)| self.pool.get(it.1).is_some_and(|it| it.0);
        // A client hears of these after the broker, so the least delay is the closest to the truth.
        let is_heard = |it: &&(i64, &Event)| {
            matches!(it.1, Event::Formed(..) | Event::Issued(_)) && is_brokers(it)
        };
        let floor_ms = best.iter().rfind(is_heard).map(|it| it.0);
        let exact_ms = floor_ms.or(best.iter().rfind(|it| is_exact(it.1)).map(|it| it.0));
        let ms = exact_ms.unwrap_or(best[best.len() - 1].0);
        let zone_ms = zone_of(ms);
        let slack_ms = if exact_ms.is_some() && best.len() > 1 { SKEW_MS } else { LAG_MS };
        if (ms - zone_ms).abs() <= slack_ms && (!has_dates || zone_ms.abs() <= MAX_ZONE_MS) {
            let is_prompt = best.iter().any(|it| matches!(it.1, Event::Left(_) | Event::Issued(_)));
            let is_always_off = best.iter().filter(is_brokers).count() > 1
                && best.iter().all(|it| (it.0 - zone_ms).abs() > HEARING_MS);
            let is_skewed = if is_prompt { (ms - zone_ms).abs() > SKEW_MS } else { is_always_off };
            return Some(if is_skewed {
                ms
            } else {
                floor_ms.map_or(zone_ms, |it| it.max(zone_ms))
            });
        }
        // A group that is made anew counts its generations again, but a member id never returns.
        let names_a_member =
            best.iter().any(|it| !matches!(it.1, Event::Formed(..) | Event::Epoch(..)));
        (names_a_member || !has_dates || best.len() > 2).then_some(ms)
    }

    /// With nothing shared, a clock without a day or a year is put as near as it can be.
    fn guess_shift(&self, kind: Clock, sample_ms: i64) -> i64 {
        let apart_ms = self.sample_ms.map_or(0, |it| it - sample_ms);
        match self.kind.map(|it| it.min(kind)) {
            Some(Clock::TimeOfDay | Clock::NoYear) if Some(kind) != self.kind => {
                (apart_ms + DAY_MS / 2).div_euclid(DAY_MS) * DAY_MS
            }
            Some(_) if kind == Clock::Utc => -self.to_utc_ms.unwrap_or(0),
            _ => 0,
        }
    }
}

fn event_of(line: &Line) -> Option<Event> {
    let (group, member) = (|| line.group_name().to_owned(), || line.subjects().next().cloned());
    match line.fact {
        _ if line.removal() == Some(Removal::Left) || line.is_farewell() => {
            member().map(Event::Left)
        }
        Fact::Stabilized | Fact::Joined if line.generation.is_some() => {
            Some(Event::Formed(group(), line.generation?))
        }
        Fact::IdIssued => member().map(Event::Issued),
        Fact::EpochRaised | Fact::AtEpoch => Some(Event::Epoch(group(), line.generation?)),
        Fact::Added
        | Fact::AddedToEpochs
        | Fact::Joining
        | Fact::Joined
        | Fact::Holds
        | Fact::Took => member().map(Event::Entered),
        Fact::Preparing if line.trigger == Some(groupscope_events::Trigger::MemberAdded) => {
            member().map(Event::Entered)
        }
        _ => None,
    }
}

/// Each event that a writer saw, with the line that first says so.
fn sightings(lines: &[Line]) -> Vec<(Event, usize)> {
    let (mut found, mut last) = (Vec::new(), SortedSet::new());
    for (at, line) in lines.iter().enumerate() {
        let Some(event) = event_of(line) else { continue };
        // A KIP-848 member may leave and enter again under one id.
        match &event {
            Event::Left(id) => drop(last.remove(&Event::Entered(id.clone()))),
            Event::Entered(id) => drop(last.remove(&Event::Left(id.clone()))),
            _ => {}
        }
        if last.insert(event.clone()) {
            found.push((event, at));
        }
    }
    found
}

/// librdkafka logs a missed poll without its member id or group. It leaves in the same moment, so
/// the only leave that the broker saw at that moment, in whatever zone, is its own.
pub(super) fn match_missed_polls(log: &mut Log, captured: &[Mark]) {
    let brokers = log.lines.iter().filter(|it| it.process.is_none() && it.quote.is_none());
    let mark = |it: &Line| {
        Some(Mark { event: event_of(it)?, group: it.group.clone()?, at_ms: it.stamp?.ms })
    };
    let mut leaves: Vec<Mark> = brokers.filter_map(mark).chain(captured.iter().cloned()).collect();
    leaves.retain(|it| matches!(&it.event, Event::Left(id) if !log.owners.contains_key(id)));
    let phase = |ms: i64| ms.rem_euclid(ZONE_STEP_MS);
    groupscope_sorted::sort_by(&mut leaves, |a, b| phase(a.at_ms).cmp(&phase(b.at_ms)));
    let mut matched = 0;
    for line in log.lines.iter_mut().filter(|it| it.member.is_none()) {
        let is_miss = matches!(
            line.fact,
            Fact::PollExpired | Fact::Leaving(LeaveReason::PollIntervalExceeded)
        );
        let Some((process, stamp)) = line.process.zip(line.stamp).filter(|_| is_miss) else {
            continue;
        };
        let from_ms = stamp.ms - SKEW_MS;
        let first = leaves.partition_point(|it| phase(it.at_ms) < phase(from_ms));
        let near = leaves[first..].iter().chain(&leaves[..first]).take(256);
        let near = near.take_while(|it| phase(it.at_ms - from_ms) <= 2 * SKEW_MS);
        let client = line.writer.name.as_ref().and(log.processes[process].name.as_deref());
        let mut fits: Vec<(&String, bool)> = Vec::new();
        for Mark { event, group, at_ms } in near {
            let Event::Left(id) = event else { continue };
            let apart_ms = (at_ms - stamp.ms).abs();
            let has_dates = stamp.clock >= Clock::NoZone && *at_ms > 2 * 365 * DAY_MS;
            if line.group.as_ref().is_none_or(|it| it == group)
                && client.zip(member_id_stem(id)).is_none_or(|(own, stem)| own == stem)
                && (!has_dates || apart_ms <= MAX_ZONE_MS)
            {
                fits.push((id, apart_ms <= SKEW_MS));
            }
        }
        if fits.iter().any(|it| it.1) {
            fits.retain(|it| it.1);
        }
        // A KIP-848 id has no client id in it, and so fits any.
        let is_namesake = |it: &(&String, bool)| client.is_some() && member_id_stem(it.0) == client;
        if fits.iter().any(is_namesake) {
            fits.retain(is_namesake);
        }
        let Some(&(id, _)) = fits.first().filter(|one| fits.iter().all(|it| it.0 == one.0)) else {
            continue;
        };
        line.entry.to_mut().member = Some(id.clone());
        matched += usize::from(log.owners.insert(id.clone(), process).is_none());
    }
    if matched > 0 {
        log.notes.push(format!(
            "A consumer's log gives no member id for {}. Each was matched with the only leave that \
             the broker saw at that moment.",
            words::count(matched, "missed poll")
        ));
    }
}

/// Sets every line's time, and sorts the lines by it.
pub(super) fn align(log: &mut Log, reference: &mut Reference) {
    let kind_of = |lines: &[Line]| lines.iter().filter_map(|it| Some(it.stamp?.clock)).max();
    let mut pending: Vec<Option<&mut [Line]>> =
        log.lines.chunk_by_mut(|a, b| a.clock == b.clock).map(Some).collect();
    let rank = |it: &Option<&mut [Line]>| {
        it.as_ref().map(|it| (kind_of(it).is_some(), it[0].process.is_none(), kind_of(it)))
    };
    groupscope_sorted::sort_by(&mut pending, |a, b| rank(b).cmp(&rank(a)));
    let (mut shifted, mut lone, mut untimed) = (0, 0, 0);
    // A clock may share events only with one that comes after it, so each has two chances.
    for is_last_pass in [false, false, true] {
        for slot in &mut pending {
            let Some(lines) = slot.take() else { continue };
            let (kind, is_brokers) = (kind_of(lines), lines[0].process.is_none());
            let is_first = reference.sample_ms.is_none();
            let sightings = sightings(lines);
            read_times(lines, kind);
            if is_first {
                (reference.kind, reference.sample_ms) = (kind, Some(lines[0].at_ms));
            }
            match kind.filter(|_| reference.kind.is_some()) {
                _ if is_first => {}
                Some(kind) => {
                    let timed = |(event, at): &(Event, usize)| (event.clone(), lines[*at].at_ms);
                    let events: Vec<_> = sightings.iter().map(timed).collect();
                    let has_dates = Some(Clock::NoZone) <= reference.kind.min(Some(kind));
                    let found = reference.shift(&events, has_dates);
                    if found.is_none() && !is_last_pass && !is_brokers {
                        *slot = Some(lines);
                        continue;
                    }
                    let shift_ms = found.unwrap_or(reference.guess_shift(kind, lines[0].at_ms));
                    lines.iter_mut().for_each(|it| it.at_ms += shift_ms);
                    if kind == Clock::Utc
                        && found.is_some()
                        && reference.kind == Some(Clock::NoZone)
                    {
                        let zones = (shift_ms + ZONE_STEP_MS / 2).div_euclid(ZONE_STEP_MS);
                        reference.to_utc_ms.get_or_insert(-zones * ZONE_STEP_MS);
                    }
                    shifted += usize::from(has_dates && found.is_some_and(|ms| ms.abs() > SKEW_MS));
                    let is_sure = (Some(kind), kind) == (reference.kind, Clock::Utc);
                    lone += usize::from(found.is_none() && !is_brokers && !is_sure);
                }
                None => {
                    interleave(lines, &sightings, reference);
                    untimed += usize::from(reference.kind.is_some());
                }
            }
            if kind.is_some() || reference.kind.is_none() {
                for (event, at) in sightings {
                    reference.learn(event, lines[at].at_ms, is_brokers);
                }
            }
        }
    }
    let key = |it: &Line| (it.at_ms, it.process.is_some());
    groupscope_sorted::sort_by(&mut log.lines, |a, b| key(a).cmp(&key(b)));
    for (count, text) in [
        (
            shifted,
            "had a clock in another zone or off, which was set by the events that the inputs share.",
        ),
        (
            lone,
            "shared no event with the other inputs, so the times are as written, and may be in another zone.",
        ),
        (
            untimed,
            "had no times. Those lines are placed by the events that the inputs share, and only their order holds.",
        ),
    ] {
        log.notes.extend((count > 0).then(|| format!("{} {text}", words::count(count, "log"))));
    }
}

/// A line with no stamp, or a poorer one than its neighbours, is as old as the one before it.
fn read_times(lines: &mut [Line], kind: Option<Clock>) {
    let own = |it: &Line| it.stamp.filter(|it| Some(it.clock) == kind).map(|it| it.ms);
    let mut last_ms = lines.iter().find_map(own).unwrap_or(0);
    for line in lines {
        last_ms = own(line).unwrap_or(last_ms + if kind.is_none() { TICK_MS } else { 0 });
        line.at_ms = last_ms;
    }
}

/// Places lines whose times are of no use beside the events that they share.
fn interleave(lines: &mut [Line], sightings: &[(Event, usize)], reference: &Reference) {
    let mut pins = Vec::new();
    let mut last_ms = i64::MIN;
    for (event, at) in sightings {
        if let Some(&at_ms) = reference.times(event).iter().find(|it| **it >= last_ms) {
            let is_said_first = matches!(event, Event::Left(_)) || lines[*at].fact == Fact::Joining;
            pins.push((*at, at_ms + if is_said_first { -1 } else { 1 }));
            last_ms = at_ms;
        }
    }
    let mut at_ms = pins.first().map_or(reference.sample_ms.unwrap_or(0), |it| it.1 - 2);
    let mut pins = pins.iter().peekable();
    for (at, line) in lines.iter_mut().enumerate() {
        at_ms = pins.next_if(|it| it.0 == at).map_or(at_ms, |it| it.1.max(at_ms));
        line.at_ms = at_ms;
    }
}
