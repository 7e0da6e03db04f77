//! A scenario with every consumer put under one strategy, and what that took.

use groupscope_assign::{Assignor, ServerAssignor};
use groupscope_coordinator::BrokerConfig;
use groupscope_member::MemberConfig;
use groupscope_sorted::SortedMap;

use super::settings::{INSTANCE_ID, PROTOCOL, REMOTE_ASSIGNOR};
use super::{Action, Scenario, Settings};
use crate::Strategy;

const STRATEGY: &str = "partition.assignment.strategy";
/// Each consumer's own under the classic protocol, and the broker's under KIP-848.
const TIMEOUTS: [&str; 2] = ["session.timeout.ms", "heartbeat.interval.ms"];

struct Variation<'a> {
    base: &'a Scenario,
    strategy: Strategy,
    is_static: bool,
    changes: Vec<String>,
    /// The longest of each of [`TIMEOUTS`] that a consumer had to give up.
    timeouts_ms: [Option<u64>; 2],
    /// The protocol and assignors of the first consumer, as the scenario has them.
    first_choice: Option<(bool, Option<String>)>,
    seats: SortedMap<String, String>,
}

impl Scenario {
    /// Returns what was changed, and the scenario or else why a client or the broker refuses it.
    pub(crate) fn varied(
        &self,
        strategy: Strategy,
        is_static: bool,
    ) -> (Vec<String>, Result<Self, String>) {
        let mut variation = Variation {
            base: self,
            strategy,
            is_static,
            changes: Vec::new(),
            timeouts_ms: [None; 2],
            first_choice: None,
            seats: SortedMap::new(),
        };
        match variation.apply() {
            Ok(varied) => (variation.changes, Ok(varied)),
            Err(why) => (Vec::new(), Err(why)),
        }
    }
}

impl Variation<'_> {
    fn apply(&mut self) -> Result<Scenario, String> {
        let mut varied = self.base.clone();
        for event in &mut varied.events {
            match &mut event.action {
                Action::Start { consumer, settings } => self.vary(consumer, settings)?,
                Action::Rollout(rollout) => {
                    for turn in &mut rollout.turns {
                        let Some((name, settings)) = &mut turn.new else { continue };
                        self.seats.insert(name.clone(), turn.seat.clone());
                        self.vary(name, settings)?;
                    }
                    if rollout.pace.surge && self.is_static {
                        self.note("The surge starts each new process beside one with the same instance id.".into());
                    }
                }
                _ => {}
            }
        }
        for (key, ms) in TIMEOUTS.into_iter().zip(self.timeouts_ms) {
            if let Some(ms) = ms {
                self.move_to_broker(&mut varied, key, ms)?;
            }
        }
        varied.broker.validate().map_err(|error| error.to_string())?;
        Ok(varied)
    }

    fn vary(&mut self, name: &str, settings: &mut Settings) -> Result<(), String> {
        let was_kip848 = settings.uses_kip848();
        let choice = (was_kip848, settings.values.get(STRATEGY).cloned());
        if *self.first_choice.get_or_insert_with(|| choice.clone()) != choice {
            self.note(
                "No row plays the scenario as written, since it mixes or changes strategies and here all \
                 use one throughout. Only a run of it shows whether that change works.".into(),
            );
        }
        match self.strategy {
            Strategy::Classic(assignor) => self.make_classic(settings, assignor),
            Strategy::Kip848(assignor) => self.make_kip848(settings, assignor),
        }
        if !self.is_static {
            if settings.values.remove(INSTANCE_ID).is_some() {
                self.note(format!("`{INSTANCE_ID}` is left out."));
            }
        } else if !settings.values.contains_key(INSTANCE_ID) {
            let id = instance_id(self.seats.get(name).map_or(name, String::as_str));
            settings.values.insert(INSTANCE_ID.to_owned(), id);
            self.note(format!("A consumer without a `{INSTANCE_ID}` gets its name as one."));
        }
        let config = settings.member_config(&self.base.group, name);
        config.and_then(|config| config.validate()).map_err(|error| error.to_string())
    }

    fn make_classic(&mut self, settings: &mut Settings, assignor: Assignor) {
        for key in TIMEOUTS.into_iter().filter(|_| settings.uses_kip848()).collect::<Vec<_>>() {
            if let Some(ms) = self.base.broker_values.get(&format!("group.consumer.{key}")) {
                settings.values.insert(key.to_owned(), ms.clone());
                self.note(format!(
                    "The broker's `group.consumer.{key}` ({ms}) becomes the consumers' `{key}`."
                ));
            }
        }
        if settings.values.remove(REMOTE_ASSIGNOR).is_some() {
            self.note(format!("`{REMOTE_ASSIGNOR}` is left out."));
        }
        settings.values.remove(PROTOCOL);
        settings.values.insert(STRATEGY.to_owned(), assignor.name().to_owned());
        let is_sticky = matches!(assignor, Assignor::Sticky | Assignor::CooperativeSticky);
        if let Some(note) = settings.client().assignor_note(assignor).filter(|_| is_sticky) {
            self.note(note);
        }
    }

    fn make_kip848(&mut self, settings: &mut Settings, assignor: Option<ServerAssignor>) {
        if let Some(assignor) = assignor {
            settings.values.insert(REMOTE_ASSIGNOR.to_owned(), assignor.name().to_owned());
        }
        for (key, longest_ms) in TIMEOUTS.into_iter().zip(&mut self.timeouts_ms) {
            let given_ms = settings.values.get(key).and_then(|ms| ms.trim().parse().ok());
            *longest_ms = given_ms.max(*longest_ms);
        }
        if settings.values.contains_key(STRATEGY) {
            self.note(format!("`{STRATEGY}` is left out, since the broker assigns."));
        }
        settings.values.retain(|key, _| !MemberConfig::CLASSIC_KEYS.contains(&key.as_str()));
        settings.values.insert(PROTOCOL.to_owned(), "consumer".to_owned());
    }

    fn move_to_broker(&mut self, varied: &mut Scenario, key: &str, ms: u64) -> Result<(), String> {
        let own = format!("group.consumer.{key}");
        if self.base.broker_values.contains_key(&own) {
            self.note(format!("`{key}` is left out, and the broker's `{own}` holds."));
            return Ok(());
        }
        let set = |broker: &mut BrokerConfig, key: &str| {
            broker.set(key, &ms.to_string()).map_err(|error| error.to_string())
        };
        set(&mut varied.broker, &own)?;
        let mut also = String::new();
        for bound in ["min", "max"] {
            let bound_key = format!("group.consumer.{bound}.{key}");
            let is_beyond = |limit_ms| if bound == "min" { ms < limit_ms } else { ms > limit_ms };
            if varied.broker.get(&bound_key).is_some_and(is_beyond) {
                set(&mut varied.broker, &bound_key)?;
                also = format!(", and so must `{bound_key}`");
            }
        }
        self.note(format!("`{key}` moves to the broker: `{own}` must be {ms}{also}."));
        Ok(())
    }

    fn note(&mut self, change: String) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }
}

/// The name, with what Java refuses in an instance id spelled in hex.
fn instance_id(name: &str) -> String {
    let spell = |byte: u8| match byte {
        b'-' | b'.' if name.len() > 2 => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    name.bytes().map(spell).collect()
}
