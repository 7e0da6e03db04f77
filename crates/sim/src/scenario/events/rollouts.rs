//! `restart`, `scale` and `crash_loop`: whom they take, in what order, and with what settings.

use groupscope_document::{Field, Value, quote};
use groupscope_trace::{Readiness, RolloutStage, words};

use super::{MAX_CONSUMERS, MAX_REPLACEMENTS, Story, Written};
use crate::scenario::settings::Overrides;
use crate::scenario::{Pace, Problem, Replacement, Rollout, Verb};

const MAX_ROLLOUTS: usize = 200;

/// The consumers that one name is scaled to: `w-1`, `w-2` and so on.
pub(super) struct Fleet {
    /// What a consumer starts with when the fleet grows.
    overrides: Overrides,
    /// The highest number that it has had.
    size: usize,
}

impl Story<'_> {
    pub(super) fn rollout(&mut self, event: &Written<'_>) -> Result<Rollout, Problem> {
        let mut pace = read_pace(event)?;
        let mut warnings = Vec::new();
        let mut changes = Overrides::default();
        self.change(&mut changes, event, &mut warnings)?;
        let (opening, turns) = match event.verb {
            Verb::Scale => self.scale(event)?,
            Verb::Restart => self.restart(event, &pace)?,
            _ => self.crash_loop(event, &mut pace)?,
        };
        if turns.is_empty() {
            warnings.push(event.subject.place.problem("this event has no consumer to act on"));
        } else if turns.iter().any(|turn| turn.seat != turns[0].seat) {
            warnings.extend(changes.shared_instance_id());
        }
        self.warnings.append(&mut warnings);
        self.rollouts += 1;
        self.replacements += turns.len();
        self.check_size(event, 0)?;
        Ok(Rollout { verb: event.verb, opening, turns, pace })
    }

    fn check_size(&self, event: &Written<'_>, more: usize) -> Result<(), Problem> {
        if self.rollouts <= MAX_ROLLOUTS && self.replacements + more <= MAX_REPLACEMENTS {
            return Ok(());
        }
        Err(event.subject.place.problem(match self.rollouts > MAX_ROLLOUTS {
            true => format!("a scenario holds at most {MAX_ROLLOUTS} rollouts"),
            false => {
                format!("rollouts may start or end at most {MAX_REPLACEMENTS} processes in all")
            }
        }))
    }

    fn scale(&mut self, event: &Written<'_>) -> Result<(RolloutStage, Vec<Replacement>), Problem> {
        let name = event.subject.name()?;
        let to = event.needed("to", "6")?.integer(0..=MAX_CONSUMERS as i64)? as usize;
        let mut fleet = (self.fleets.remove(&name))
            .unwrap_or_else(|| Fleet { overrides: self.defaults.clone(), size: 0 });
        self.change(&mut fleet.overrides, event, &mut Vec::new())?;
        fleet.size = fleet.size.max(to);
        let (mut turns, mut from) = (Vec::new(), 0);
        for number in (to + 1..=fleet.size).rev().chain(1..=to) {
            let seat = format!("{name}-{number}");
            let holder = self.holder(&seat);
            let life = self.consumers.get_mut(&holder).filter(|life| life.ended_ms.is_none());
            from += u32::from(life.is_some());
            match life {
                Some(life) if number > to => {
                    life.ended_ms = Some(event.at_ms);
                    turns.push(Replacement { seat, old: Some(holder), new: None });
                }
                None if number <= to => {
                    let settings = self.admit(&holder, &seat, fleet.overrides.clone(), event)?;
                    turns.push(Replacement { seat, old: None, new: Some((holder, settings)) });
                }
                _ => {}
            }
        }
        self.fleets.insert(name.clone(), fleet);
        Ok((RolloutStage::Scaling { fleet: name, from, to: to as u32 }, turns))
    }

    fn restart(
        &mut self,
        event: &Written<'_>,
        pace: &Pace,
    ) -> Result<(RolloutStage, Vec<Replacement>), Problem> {
        let turns = self.replace(event, pace.surge)?;
        let opening = RolloutStage::Restarting {
            consumers: turns.len() as u32,
            batch: pace.batch.min(turns.len()) as u32,
            surge: pace.surge,
            wait_for: pace.wait_for,
        };
        Ok((opening, turns))
    }

    fn crash_loop(
        &mut self,
        event: &Written<'_>,
        pace: &mut Pace,
    ) -> Result<(RolloutStage, Vec<Replacement>), Problem> {
        let times = event.needed("times", "5")?.integer(1..=MAX_REPLACEMENTS as i64)? as usize;
        pace.pause_ms = event.needed("up", "\"10s\"")?.duration_ms()?;
        let once = self.replace(event, false)?;
        self.check_size(event, once.len() * times)?;
        pace.batch = once.len().max(1);
        let (consumers, up_ms) = (once.len() as u32, pace.pause_ms);
        let turns = once.iter().cycle().take(once.len() * times).cloned().collect();
        Ok((RolloutStage::CrashLooping { consumers, times: times as u32, up_ms }, turns))
    }

    /// Gives each consumer that the event names a new process.
    fn replace(&mut self, event: &Written<'_>, surge: bool) -> Result<Vec<Replacement>, Problem> {
        let mut turns = Vec::new();
        for old in self.select(event)? {
            let life = &self.consumers[&old];
            let (seat, mut overrides) = (life.seat.clone(), life.overrides.clone());
            self.change(&mut overrides, event, &mut Vec::new())?;
            let mut new = old.clone();
            let mut number = 1;
            while surge && self.consumers.contains_key(&new) {
                number += 1;
                new = format!("{seat}.{number}");
            }
            let settings = self.admit(&new, &seat, overrides, event)?;
            turns.push(Replacement { seat, old: Some(old), new: Some((new, settings)) });
        }
        Ok(turns)
    }

    /// The running consumers that the event names. A fleet that it names takes its settings too.
    fn select(&mut self, event: &Written<'_>) -> Result<Vec<String>, Problem> {
        let items = match &event.subject.node.value {
            Value::List(items) => items.as_slice(),
            _ => std::slice::from_ref(event.subject.node),
        };
        let (mut chosen, mut seen) = (Vec::new(), groupscope_sorted::SortedSet::new());
        for item in items {
            let name = event.subject.with(item).name()?;
            if !seen.insert(name.clone()) {
                continue;
            }
            let mut seats = Vec::new();
            let mut fleets = std::mem::take(&mut self.fleets);
            if let Some(life) = self.consumers.get(&name) {
                seats.push(life.seat.clone());
                if let Some(ended_ms) = self.consumers[&self.holder(&life.seat)].ended_ms {
                    return Err(super::already_ended(item.place, &name, ended_ms));
                }
            } else if let Some(fleet) = fleets.get_mut(&name) {
                seats.extend((1..=fleet.size).map(|number| format!("{name}-{number}")));
                self.change(&mut fleet.overrides, event, &mut Vec::new())?;
            } else if name == "*" {
                seats.clone_from(&self.seats);
                for (_, fleet) in fleets.iter_mut() {
                    self.change(&mut fleet.overrides, event, &mut Vec::new())?;
                }
            } else {
                let known = fleets.keys().chain(self.consumers.keys()).map(String::as_str);
                let (name_shown, at) = (quote(&name), words::span(event.at_ms));
                let message = format!("no consumer or fleet {name_shown} has started by {at}");
                return Err(item
                    .place
                    .problem(message)
                    .suggesting(&name, &known.collect::<Vec<_>>()));
            }
            self.fleets = fleets;
            for holder in seats.iter().map(|seat| self.holder(seat)) {
                let is_running =
                    self.consumers.get(&holder).is_some_and(|it| it.ended_ms.is_none());
                if is_running && !chosen.contains(&holder) {
                    chosen.push(holder);
                }
            }
        }
        Ok(chosen)
    }
}

fn read_pace(event: &Written<'_>) -> Result<Pace, Problem> {
    let is_restart = event.verb == Verb::Restart;
    let mut pace = Pace {
        batch: if is_restart { 1 } else { MAX_REPLACEMENTS },
        surge: false,
        kills: event.verb == Verb::CrashLoop,
        wait_for: if is_restart { Readiness::Stable } else { Readiness::Nothing },
        down_ms: 0,
        max_down_ms: 0,
        pause_ms: 0,
    };
    for field in event.rest.iter().filter(|field| event.verb.own_keys().contains(&&*field.key)) {
        match field.key.as_str() {
            "batch" => pace.batch = field.integer(1..=MAX_CONSUMERS as i64)? as usize,
            "surge" => {
                let how_many = |it: Problem| it.with_help("`batch` says how many at a time");
                pace.surge = field.flag().map_err(how_many)?;
            }
            "how" => pace.kills = choose(field, &["stop", "kill"])? == 1,
            "wait_for" => {
                let chosen = choose(field, &["stable", "assigned", "nothing"])?;
                pace.wait_for =
                    [Readiness::Stable, Readiness::Assigned, Readiness::Nothing][chosen];
            }
            "down" => pace.down_ms = field.duration_ms()?,
            "max_down" => pace.max_down_ms = field.duration_ms()?,
            "pause" => pace.pause_ms = field.duration_ms()?,
            _ => {}
        }
    }
    match (event.get("down"), event.get("max_down")) {
        (Some(down), _) if pace.surge && pace.down_ms > 0 => Err((down.place)
            .problem("with `surge`, the new process starts first, so there is no time `down`")),
        (_, Some(limit)) if pace.down_ms == 0 || pace.max_down_ms < pace.down_ms => {
            Err(limit.expected("at least `down`, which must be above 0"))
        }
        _ => Ok(pace),
    }
}

fn choose(field: &Field<'_>, names: &[&str]) -> Result<usize, Problem> {
    let given = field.scalar().unwrap_or_default();
    let chosen = names.iter().position(|name| *name == given);
    chosen.ok_or_else(|| field.expected(&format!("one of `{}`", names.join("`, `"))))
}
