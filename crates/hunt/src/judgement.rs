//! What the checkers make of one run.

use std::collections::BTreeMap;
use std::fmt;

use groupscope_events::Millis;
use groupscope_trace::words;

use crate::Hazard;

#[derive(Debug, Clone, Default)]
pub struct Judgement {
    /// Broken rules, each under its checker's name.
    pub violations: Vec<Finding>,
    /// Broken rules that a [`Hazard`] excuses, each under its name.
    pub hazards: Vec<Finding>,
    /// How much the checkers had to judge, which shows that they were not idle.
    pub counts: BTreeMap<&'static str, u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub name: &'static str,
    pub at_ms: Millis,
    pub message: String,
}

/// Files one checker's findings under its name.
pub(crate) struct Reporter<'a> {
    checker: &'static str,
    judgement: &'a mut Judgement,
}

impl Judgement {
    /// The first finding of that checker or hazard. With no name, the first violation.
    pub fn find(&self, name: Option<&str>) -> Option<&Finding> {
        match name {
            Some(name) => self.violations.iter().chain(&self.hazards).find(|it| it.name == name),
            None => self.violations.first(),
        }
    }

    pub(crate) fn reporter(&mut self, checker: &'static str) -> Reporter<'_> {
        Reporter { checker, judgement: self }
    }
}

impl Reporter<'_> {
    pub(crate) fn fail(&mut self, at_ms: Millis, message: String) {
        self.judgement.violations.push(Finding { name: self.checker, at_ms, message });
    }

    pub(crate) fn fail_unless(&mut self, excuse: Option<Hazard>, at_ms: Millis, message: String) {
        match excuse {
            Some(hazard) => {
                self.judgement.hazards.push(Finding { name: hazard.name(), at_ms, message })
            }
            None => self.fail(at_ms, message),
        }
    }

    pub(crate) fn count(&mut self, what: &'static str) {
        *self.judgement.counts.entry(what).or_default() += 1;
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}: {}", self.name, words::time(self.at_ms), self.message)
    }
}
