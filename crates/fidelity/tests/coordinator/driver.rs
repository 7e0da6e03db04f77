//! Plays one script to Kafka and to our coordinator in lockstep.
//!
//! Kafka goes first, so that ours can be given the bits of each member id that it makes. Equal ids
//! give equal hash orders, and so every reply can be compared exactly.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use groupscope_coordinator::{Input, ReplyToken};
use groupscope_wire::messages::{DescribedGroup, LeaveGroupRequest, LeavingMember};
use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

use crate::cast::{self, Cast};
use crate::compare::{decode, same_reply};
use crate::exchange::Exchange;
use crate::kafka::{Connection, Kafka, poll};
use crate::ours::Ours;
use crate::script::{Ask, Script, Step};
use crate::tally::Tally;

/// While no timer is due sooner than this, it does no harm to fall behind the script's clock.
const FAR_MS: u64 = 120_000;
const UUID_LEN: usize = 36;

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

/// The run fell further behind the script's clock than its margin, so it proves nothing.
#[derive(Debug, thiserror::Error)]
#[error("Kafka is {} ms behind", .0.as_millis())]
pub(crate) struct Late(Duration);

pub(crate) struct Driver<'a> {
    kafka: &'a Kafka,
    ours: Ours,
    cast: Cast<'a>,
    group: String,
    conditions: Conditions,
    observer: Connection,
    idle: Vec<Connection>,
    open: Vec<Exchange>,
    /// When the script's clock was at 0.
    origin: Instant,
    tally: Tally,
}

impl<'a> Driver<'a> {
    pub(crate) fn play(
        kafka: &'a Kafka,
        group: String,
        script: &Script,
        conditions: Conditions,
    ) -> Result<Tally> {
        let mut driver = Self {
            kafka,
            ours: Ours::like(kafka)?,
            cast: Cast::new(&group, &kafka.topics, conditions.stretch.into()),
            group,
            conditions,
            observer: Connection::open(kafka)?,
            idle: Vec::new(),
            open: Vec::new(),
            origin: Instant::now(),
            tally: Tally { scripts: 1, ..Tally::default() },
        };
        let played = script.steps.iter().zip(1..).try_for_each(|(step, number)| {
            driver.step(step).with_context(|| format!("step {number}, `{step}`"))
        });
        played.and(driver.disband()).map(|()| driver.tally)
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        if self.ours.next_deadline_ms.is_none_or(|due_ms| due_ms > self.ours.now_ms + FAR_MS) {
            self.origin = Instant::now() - Duration::from_millis(self.ours.now_ms);
        }
        let partition = self.ours.cluster.offsets_partition(&self.group);
        match step {
            Step::Ask(ask) => return self.ask(ask),
            Step::Expect(expected) => return self.expect(expected),
            Step::Wait(ms) => self.wait(ms * u64::from(self.conditions.stretch))?,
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
                poll("the load", || Ok((self.settle()?.error_code != loading).then_some(())))?;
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
        let mut connection = self.idle.pop().map_or_else(|| Connection::open(self.kafka), Ok)?;
        connection.send(&request)?;
        let (mut early_reply, mut entropy) = (None, 0);
        if matches!(&request.body, Request::JoinGroup(join) if join.member_id.is_empty()) {
            let mut group = self.settle()?;
            early_reply = connection.reply_within(Duration::ZERO)?;
            if early_reply.is_none() && group.error_code == ErrorCode::GROUP_ID_NOT_FOUND {
                self.write_beside_group()?;
                group = self.settle()?;
            }
            let reply = early_reply.as_ref().map(|reply| decode(&request, reply)).transpose()?;
            entropy = self.take_new_id(&ask.who, group, reply)?;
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

    /// A group that has stored nothing shows its members only after a write to its partition.
    fn write_beside_group(&mut self) -> Result<()> {
        let cluster = &self.ours.cluster;
        let partition = cluster.offsets_partition(&self.group);
        let mut names = (0..).map(|number| format!("{}-{number}", self.group));
        let neighbour = names.find(|name| cluster.offsets_partition(name) == partition);
        let step = format!("neighbour commit group={}", neighbour.context("no neighbour")?);
        let Step::Ask(commit) = Step::parse(&step)? else { bail!("`{step}` is no request") };
        let commit = self.cast.request(&commit)?;
        self.observer.ask(&commit)?;
        self.ours.send(commit, 0).map(drop)
    }

    /// Returns the bits of the id that Kafka has just made, or 0 if it made none.
    fn take_new_id(
        &mut self,
        who: &str,
        group: DescribedGroup,
        reply: Option<Response>,
    ) -> Result<u128> {
        let mut ids: Vec<_> = group.members.into_iter().map(|member| member.member_id).collect();
        if let Some(Response::JoinGroup(reply)) = reply {
            ids.push(reply.member_id);
        }
        let is_new = |id: &String| id.len() > UUID_LEN && self.cast.owner_of(id).is_none();
        let Some(id) = ids.into_iter().find(is_new) else { return Ok(0) };
        let bits = u128::from_str_radix(&id[id.len() - UUID_LEN..].replace('-', ""), 16)?;
        self.cast.give_id(who, id);
        Ok(bits)
    }

    fn expect(&mut self, expected: &[String]) -> Result<()> {
        let group = self.settle()?;
        let owners = group.members.iter().map(|member| self.cast.owner_of(&member.member_id));
        let mut found: Vec<_> = owners.map(|owner| owner.unwrap_or("?")).collect();
        found.sort_by_key(|name| name.to_lowercase());
        found.insert(0, &group.group_state);
        ensure!(found == expected, "both sides agree on `{}` instead", found.join(" "));
        Ok(())
    }

    /// Compares the sides one margin before each of our deadlines and one after. The wait grows
    /// where it would end closer to a deadline than that, so no request races a timer.
    fn wait(&mut self, wait_ms: u64) -> Result<()> {
        let margin_ms = self.conditions.margin_ms.context("a wait without a margin")?;
        let mut until_ms = self.ours.now_ms + wait_ms;
        while let Some(due_ms) = self.ours.next_deadline_ms.filter(|ms| *ms < until_ms + margin_ms)
        {
            let quiet_ms = due_ms.saturating_sub(margin_ms);
            if quiet_ms >= self.ours.now_ms + margin_ms {
                self.sleep_until(quiet_ms)?;
                self.compare(None)
                    .with_context(|| format!("before the deadline at {due_ms} ms"))?;
            }
            self.ours.advance_to(due_ms)?;
            let after_ms = due_ms + margin_ms;
            until_ms = until_ms.max(after_ms);
            if self.ours.next_deadline_ms.is_none_or(|next_ms| next_ms >= after_ms + margin_ms) {
                self.sleep_until(after_ms)?;
                self.compare(None).with_context(|| format!("after the deadline at {due_ms} ms"))?;
            }
        }
        self.sleep_until(until_ms)
    }

    fn sleep_until(&mut self, ms: u64) -> Result<()> {
        thread::sleep(Duration::from_millis(ms).saturating_sub(self.origin.elapsed()));
        self.ours.advance_to(ms)
    }

    /// Compares the replies since the last call, who is still parked, the offsets and the group.
    /// Returns the outcome of the request that was just sent, unless that is parked.
    fn compare(&mut self, latest: Option<(ReplyToken, &Request)>) -> Result<Option<ErrorCode>> {
        let mut outcome = None;
        for mut exchange in std::mem::take(&mut self.open) {
            let Some(ours) = self.ours.take_reply(exchange.token) else {
                self.open.push(exchange);
                continue;
            };
            let is_latest = latest.is_some_and(|(token, _)| token == exchange.token);
            if !is_latest && exchange.is_dropped_by_kafka(&ours, latest.map(|(_, sent)| sent)) {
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
        self.compare_state()?;
        self.open.iter_mut().try_for_each(Exchange::check_parked)?;
        let lag = self.origin.elapsed().saturating_sub(Duration::from_millis(self.ours.now_ms));
        let is_on_time = self.conditions.margin_ms.is_none_or(|ms| lag.as_millis() < ms.into());
        ensure!(is_on_time, Late(lag));
        Ok(outcome)
    }

    fn compare_state(&mut self) -> Result<()> {
        let skipped = usize::from(self.open.is_empty());
        for (place, probe) in self.probes().into_iter().enumerate().skip(skipped) {
            let theirs = self.observer.ask(&probe)?;
            // The first may have overtaken a request, so its reply means nothing.
            if place > 0 {
                let token = self.ours.send(probe.clone(), 0)?;
                let ours = self.ours.take_reply(token).context("we parked a probe")?;
                same_reply(&probe, &theirs, ours).with_context(|| probe.body.api())?;
            }
        }
        Ok(())
    }

    /// Returns the group once Kafka has done all that it was asked to.
    fn settle(&mut self) -> Result<DescribedGroup> {
        let [first, second, describe] = self.probes();
        self.observer.ask(&first)?;
        self.observer.ask(&second)?;
        match decode(&describe, &self.observer.ask(&describe)?)? {
            Response::DescribeGroups(mut reply) => reply.groups.pop().context("no group"),
            other => bail!("the wrong reply: {other:?}"),
        }
    }

    /// A barrier, on a broker with one network thread and one request thread. By the first reply,
    /// Kafka has read what was sent earlier on any connection. The second request queues behind
    /// that, and waits for its writes. By the third reply, the replies that this set off are sent.
    fn probes(&self) -> [RequestFrame; 3] {
        let offsets =
            RequestFrame::new(9, 0, "probe", cast::fetch(self.group.clone(), None).into());
        let group = RequestFrame::new(6, 0, "probe", cast::describe(self.group.clone()).into());
        [offsets.clone(), offsets, group]
    }

    /// Frees the broker of parked requests and timers.
    fn disband(&mut self) -> Result<()> {
        let leaver = |id: &String| LeavingMember { member_id: id.clone(), ..Default::default() };
        let (group_id, members) = (self.group.clone(), self.cast.ids().map(leaver).collect());
        let leave = LeaveGroupRequest { group_id, members, ..Default::default() };
        self.observer.ask(&RequestFrame::new(5, 0, "probe", leave.into())).map(drop)
    }
}
