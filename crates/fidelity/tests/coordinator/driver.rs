//! Plays one script to Kafka and to our coordinator in lockstep.
//!
//! Kafka goes first, so that ours can be given each member id that it makes.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use groupscope_coordinator::{BrokerConfig, Input, ReplyToken};
use groupscope_wire::{ErrorCode, Request};

use crate::cast::Cast;
use crate::clock::Clock;
use crate::derailing::would_derail_kafka;
use crate::exchange::{Exchange, is_dropped_by_kafka};
use crate::expectation;
use crate::ids::{Discovery, IdFinder};
use crate::kafka::{Connection, Kafka, poll};
use crate::ours::Ours;
use crate::probes::Probes;
use crate::script::{Ask, Script, Step};
use crate::tally::Tally;

#[derive(Clone, Copy)]
pub(crate) struct Conditions {
    /// Multiplies the script's times.
    pub(crate) stretch: u16,
    /// In a script that waits: how far Kafka's time may be from ours.
    pub(crate) margin_ms: Option<u64>,
    /// How long Kafka has to send a reply that ours has sent.
    pub(crate) patience: Duration,
    /// Changes what ours is sent, to show that a difference is noticed.
    pub(crate) tamper: fn(&mut Request),
}

pub(crate) struct Driver<'a> {
    kafka: &'a Kafka,
    ours: Ours,
    cast: Cast,
    conditions: Conditions,
    probes: Probes,
    idle: Vec<Connection>,
    open: Vec<Exchange>,
    clock: Clock,
    has_beats: bool,
    has_patterns: bool,
    tally: Tally,
}

impl<'a> Driver<'a> {
    pub(crate) fn play(
        kafka: &'a Kafka,
        group: String,
        script: &Script,
        conditions: Conditions,
    ) -> Result<Tally> {
        let config = configure(kafka, &group, script, conditions.stretch)?;
        let mut driver = Self {
            kafka,
            ours: Ours::like(kafka, config)?,
            cast: Cast::new(&group, kafka.topics.for_new_script(), conditions.stretch.into()),
            conditions,
            probes: Probes::open(kafka, group)?,
            idle: Vec::new(),
            open: Vec::new(),
            clock: Clock::start(conditions.margin_ms),
            has_beats: script.has_beats(),
            has_patterns: script.has_patterns(),
            tally: Tally { scripts: 1, ..Tally::default() },
        };
        let played = script.steps.iter().zip(1..).try_for_each(|(step, number)| {
            driver.step(step).with_context(|| format!("step {number}, `{step}`"))
        });
        played.and(driver.clean_up()).map(|()| driver.tally)
    }

    fn clean_up(&mut self) -> Result<()> {
        self.probes.disband(&self.cast)?;
        let (topics, admin) = (&mut self.cast.topics, &mut self.probes.connection.0);
        topics.own_names().iter().try_for_each(|name| topics.resize(admin, name, 0))
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        self.clock.forgive_harmless_lag(&self.ours);
        let partition = self.ours.cluster.offsets_partition(&self.probes.group);
        match step {
            Step::Ask(ask) => return self.ask(ask),
            Step::Expect(expected) => return self.expect(expected),
            Step::Wait(ms) => self.wait(ms * u64::from(self.conditions.stretch))?,
            Step::Set(..) => return Ok(()),
            Step::Topic(name, size) => {
                let topics = &mut self.cast.topics;
                topics.resize(&mut self.probes.connection.0, name, *size)?;
                self.kafka.command("await", "metadata")?;
                self.probes.settle()?;
                self.ours.set_topic(topics.full_name(name), topics.get(name))?;
            }
            Step::Resign(group) => {
                let partition =
                    group.as_ref().map_or(partition, |it| self.ours.cluster.offsets_partition(it));
                self.kafka.command("resign", partition)?;
                self.ours.handle(Input::Resigned { partition })?;
            }
            Step::Elect => {
                self.kafka.command("elect", partition)?;
                self.ours.handle(Input::Elected { partition })?;
            }
            Step::Load => {
                self.kafka.command("load", partition)?;
                let loading = ErrorCode::COORDINATOR_LOAD_IN_PROGRESS;
                poll("the load", || {
                    Ok((self.probes.settle()?.error_code != loading).then_some(()))
                })?;
                self.ours.load(partition)?;
            }
            Step::ShutDown => {
                self.kafka.command("shut-down", partition)?;
                self.ours.handle(Input::ShutDown)?;
            }
        }
        self.compare(None).map(drop)
    }

    fn ask(&mut self, ask: &Ask) -> Result<()> {
        let request = self.cast.request(ask)?;
        if self.has_beats && would_derail_kafka(&request.body, &mut self.probes)? {
            ensure!(ask.outcome.is_none(), "this request is never sent");
            self.tally.unsent += 1;
            return Ok(());
        }
        let mut connection = self.idle.pop().map_or_else(|| Connection::open(self.kafka), Ok)?;
        connection.send(&request)?;
        let finder =
            IdFinder { probes: &mut self.probes, cast: &mut self.cast, ours: &mut self.ours };
        let Discovery { entropy, early_reply } =
            finder.discover(&ask.who, &request, &mut connection)?;
        if self.has_patterns {
            self.probes.settle()?;
            self.kafka.command("await", "patterns")?;
        }
        let mut for_ours = request.clone();
        (self.conditions.tamper)(&mut for_ours.body);
        let token = self.ours.send(for_ours, entropy)?;
        let (ask, expected, api) = (ask.clone(), ask.outcome.as_deref(), ask.api);
        let sent = request.body.clone();
        self.open.push(Exchange {
            ask,
            request,
            connection,
            token,
            early_reply,
            is_abandoned: false,
        });

        let outcome = self.compare(Some((token, &sent)))?;
        let outcome = outcome.map_or("parked", |code| code.name().unwrap_or("?"));
        self.tally.saw(api, outcome);
        ensure!(expected.is_none_or(|it| it == outcome), "both sides agree on {outcome} instead");
        Ok(())
    }

    fn expect(&mut self, expected: &[String]) -> Result<()> {
        let found = expectation::find(&mut self.probes, &self.cast)?;
        self.clock.check_on_time(&self.ours)?;
        ensure!(
            expectation::is_met(expected, &found),
            "both sides agree on `{}` instead",
            found.join(" ")
        );
        Ok(())
    }

    fn wait(&mut self, wait_ms: u64) -> Result<()> {
        let mut wait = self.clock.begin_wait(wait_ms, &self.ours)?;
        while let Some(due_ms) = self.ours.next_deadline_ms.filter(|ms| wait.reaches(*ms)) {
            let before = wait.check_before(due_ms);
            self.compare_at(before)
                .with_context(|| format!("before the deadline at {due_ms} ms"))?;
            self.ours.advance_to(due_ms)?;
            let after = wait.check_after(due_ms, self.ours.next_deadline_ms);
            self.compare_at(after).with_context(|| format!("after the deadline at {due_ms} ms"))?;
            self.tally.deadlines += 1;
            self.tally.crowded_deadlines += usize::from(before.is_none() || after.is_none());
        }
        self.clock.sleep_until(wait.until_ms, &mut self.ours)
    }

    fn compare_at(&mut self, ms: Option<u64>) -> Result<()> {
        let Some(ms) = ms else { return Ok(()) };
        self.clock.sleep_until(ms, &mut self.ours)?;
        self.compare(None).map(drop)
    }

    /// Compares the replies since the last call, who is still parked, the offsets and the group.
    /// Returns the outcome of the request that was just sent, unless that is parked.
    fn compare(&mut self, latest: Option<(ReplyToken, &Request)>) -> Result<Option<ErrorCode>> {
        // Where time matters the state comes first, since waiting for a reply would use up the
        // margin. Lateness outranks a difference, which it may have caused.
        let early_state = self.clock.is_timed().then(|| self.compare_state());
        self.clock.check_on_time(&self.ours)?;
        let outcome = self.compare_replies(latest)?;
        early_state.unwrap_or_else(|| self.compare_state())?;
        let parked = self.open.iter_mut().try_for_each(Exchange::check_parked);
        self.clock.check_on_time(&self.ours)?;
        parked.map(|()| outcome)
    }

    fn compare_state(&mut self) -> Result<()> {
        self.probes.compare(&mut self.ours, !self.open.is_empty())
    }

    fn compare_replies(
        &mut self,
        latest: Option<(ReplyToken, &Request)>,
    ) -> Result<Option<ErrorCode>> {
        let mut outcome = None;
        for mut exchange in std::mem::take(&mut self.open) {
            let Some(ours) = self.ours.take_reply(exchange.token) else {
                self.open.push(exchange);
                continue;
            };
            let is_latest = latest.is_some_and(|(token, _)| token == exchange.token);
            let (parked, sent) = (&exchange.request.body, latest.map(|(_, sent)| sent));
            if !is_latest && is_dropped_by_kafka(parked, &ours, sent, || self.probes.settle())? {
                self.tally.abandoned += 1;
                self.open.push(Exchange { is_abandoned: true, ..exchange });
                continue;
            }
            let reply = exchange.check_reply(ours, self.conditions.patience);
            let reply = reply.with_context(|| format!("the reply to `{}`", exchange.ask))?;
            self.tally.replies += 1;
            self.cast.hear(&exchange.ask.who, &reply);
            self.idle.push(exchange.connection);
            outcome = outcome.or(is_latest.then(|| reply.error()));
        }
        Ok(outcome)
    }
}

/// Gives Kafka the script's `set` steps as settings of the group. Ours has that group alone.
fn configure(kafka: &Kafka, group: &str, script: &Script, stretch: u16) -> Result<BrokerConfig> {
    let (mut config, mut words) = (kafka.config.clone(), vec![group.to_owned()]);
    for step in &script.steps {
        if let Step::Set(key, ms) = step {
            let ms = (ms * u64::from(stretch)).to_string();
            config.set(key, &ms)?;
            words.push(format!("{}={ms}", key.trim_start_matches("group.")));
        }
    }
    if words.len() > 1 {
        kafka.command("configure", words.join(" "))?;
    }
    Ok(config)
}
