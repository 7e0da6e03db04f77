//! What a lesson can ask of its figure.

use crate::Cue;
use crate::fact::Fact;
use crate::markup::numbers;
use crate::subject::Subject;

/// One term, or the difference of two.
#[derive(Debug, Clone, PartialEq)]
pub struct Query(Term, Option<Term>);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Term {
    Step(Aspect, Cue),
    /// A path in the JSON of `run`.
    Run(String),
    /// A row and a path in the JSON of `compare`.
    Compare(String),
    Setting(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Aspect {
    Value,
    Bytes,
    Offset,
    Length,
    Time,
    Broker,
    Count,
    State,
    Leader,
    Unread,
    /// Its cue has a consumer in place of a field.
    Owned,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    query: Query,
    relation: &'static str,
    wanted: String,
}

/// A link that moves the figure, or says something of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub(crate) line: usize,
    kind: ClaimKind,
}

#[derive(Debug, Clone, PartialEq)]
enum ClaimKind {
    Show(Cue),
    Is(Query),
    If(Condition),
}

impl Term {
    fn parse(text: &str) -> Result<Self, String> {
        let (verb, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let aspect = match verb {
            "run" => return Ok(Self::Run(rest.to_owned())),
            "compare" => return Ok(Self::Compare(rest.to_owned())),
            "setting" => return Ok(Self::Setting(rest.to_owned())),
            "value" => Aspect::Value,
            "bytes" => Aspect::Bytes,
            "offset" => Aspect::Offset,
            "length" => Aspect::Length,
            "time" => Aspect::Time,
            "broker" => Aspect::Broker,
            "count" => Aspect::Count,
            "state" => Aspect::State,
            "leader" => Aspect::Leader,
            "unread" => Aspect::Unread,
            "owned" => Aspect::Owned,
            _ => {
                return Err(format!(
                    "a fact starts with value, bytes, offset, length, time, broker, count, state, \
                     leader, unread, owned, run, compare or setting, not `{verb}`"
                ));
            }
        };
        Ok(Self::Step(aspect, Cue::parse(rest).ok_or(format!("`{verb}` needs a step"))?))
    }
}

impl Query {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (first, second) = text.split_once(" - ").map_or((text, None), |it| (it.0, Some(it.1)));
        Ok(Self(Term::parse(first)?, second.map(Term::parse).transpose()?))
    }

    pub(crate) fn answer(&self, subject: &Subject) -> Result<Fact, String> {
        let first = subject.answer(&self.0)?;
        let Some(second) = &self.1 else { return Ok(first) };
        match (first, subject.answer(second)?) {
            (Fact::Millis(a), Fact::Millis(b)) => Ok(Fact::Millis(a.saturating_sub(b))),
            (Fact::Number(a), Fact::Number(b)) => Ok(Fact::Number(a.saturating_sub(b))),
            (a, b) => Err(format!("{b} cannot be taken from {a}")),
        }
    }

    /// Where the figure shows it.
    pub(crate) fn cue(&self) -> Option<Cue> {
        match &self.0 {
            Term::Step(Aspect::Owned, cue) => Some(Cue { step: cue.step.clone(), field: None }),
            Term::Step(aspect, cue) if *aspect != Aspect::Count => Some(cue.clone()),
            _ => None,
        }
    }

    pub(crate) fn compares(&self) -> bool {
        [Some(&self.0), self.1.as_ref()].iter().any(|it| matches!(it, Some(Term::Compare(_))))
    }
}

impl Condition {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut relations = ["is not", "is", "at most", "at least", "has"].into_iter();
        let found = relations.find_map(|it| Some((it, text.split_once(&format!(" {it} "))?)));
        let (relation, (query, wanted)) = found.ok_or_else(|| {
            format!("`{}` needs `is`, `is not`, `at most`, `at least` or `has`", text.trim())
        })?;
        Ok(Self { query: Query::parse(query)?, relation, wanted: wanted.to_owned() })
    }

    /// Whether it holds, and what was measured. The wanted value may be another fact.
    pub(crate) fn judge(&self, subject: &Subject) -> Result<(bool, Fact), String> {
        let fact = self.query.answer(subject)?;
        let wanted = &match Query::parse(&self.wanted) {
            Ok(other) if self.wanted.contains(' ') => other.answer(subject)?.to_string(),
            _ => self.wanted.clone(),
        };
        let limit = || {
            fact.read(wanted)
                .ok_or_else(|| format!("`{wanted}` is no number or time to hold against {fact}"))
        };
        let margin = || fact.amount().map(|it| Ok::<_, String>(it as f64 - limit()?.0)).transpose();
        let holds = match (self.relation, &fact) {
            ("is", _) => fact.is_stated_by(wanted),
            ("is not", _) => !fact.is_stated_by(wanted),
            ("has", Fact::List(items)) => items.iter().any(|it| it.is_stated_by(wanted)),
            ("has", _) => fact.to_string().contains(wanted),
            ("at most", _) => margin()?.is_some_and(|it| it <= 0.0),
            _ => margin()?.is_some_and(|it| it >= 0.0),
        };
        Ok((holds, fact))
    }

    pub(crate) fn compares(&self) -> bool {
        self.query.compares() || self.wanted.starts_with("compare ")
    }
}

impl Claim {
    /// `None` for an ordinary link.
    pub(crate) fn parse(target: &str, line: usize) -> Result<Option<Self>, String> {
        let kind = match target.split_once(':') {
            Some(("show", cue)) => ClaimKind::Show(Cue::parse(cue).ok_or("`show:` needs a step")?),
            Some(("is", query)) => ClaimKind::Is(Query::parse(query)?),
            Some(("if", condition)) => ClaimKind::If(Condition::parse(condition)?),
            _ => return Ok(None),
        };
        Ok(Some(Self { line, kind }))
    }

    /// Where a click on it takes the figure.
    pub fn cue(&self) -> Option<Cue> {
        match &self.kind {
            ClaimKind::Show(cue) => Some(cue.clone()),
            ClaimKind::Is(query) | ClaimKind::If(Condition { query, .. }) => query.cue(),
        }
    }

    pub(crate) fn is_checked(&self) -> bool {
        !matches!(self.kind, ClaimKind::Show(_))
    }

    /// `text` is the link's own.
    pub(crate) fn check(&self, text: &str, subject: &Subject) -> Result<(), String> {
        let (holds, fact) = match &self.kind {
            ClaimKind::Show(cue) => return subject.check(cue),
            ClaimKind::Is(query) => query.answer(subject).map(|it| (it.is_stated_by(text), it))?,
            ClaimKind::If(condition) => {
                let (holds, fact) = condition.judge(subject)?;
                // A number in its words must be the fact, or the one that the fact is held against.
                let is_backed = |at: &usize| {
                    fact.is_stated_by(&text[*at..]) || text[*at..].starts_with(&condition.wanted)
                };
                (holds && numbers(text).all(|at| is_backed(&at)), fact)
            }
        };
        if holds {
            Ok(())
        } else {
            let condition = match &self.kind {
                ClaimKind::If(it) => format!(" ({} {})", it.relation, it.wanted),
                _ => String::new(),
            };
            Err(format!("the lesson says `{text}`{condition}, but the run gives {fact}"))
        }
    }
}
