//! A step's name in links, widgets and lessons.
//!
//! It goes by time and message, not by position, so it outlives a change elsewhere in the run.

use std::fmt;
use std::str::FromStr;

use groupscope_events::Millis;
use groupscope_wire::{ApiKey, Direction};

use crate::{Analysis, Step, Trace, Weight};

/// Such as `20s`, `b JoinGroup reply 2` or `10.004s c FindCoordinator request`.
#[derive(Debug, Clone, PartialEq)]
pub struct Bookmark(Kind);

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    /// After this many steps that change something.
    Count(usize),
    Time(Millis),
    End,
    Search(Search),
}

#[derive(Debug, Clone, PartialEq)]
struct Search {
    from_ms: Millis,
    /// Empty for any.
    consumer: String,
    /// `None` for a step that is no message.
    api: Option<ApiKey>,
    direction: Option<Direction>,
    /// From 1.
    nth: usize,
}

impl Bookmark {
    /// The name of a step, or of a time between it and the next.
    pub fn of(trace: &Trace, index: usize, at_ms: Millis) -> Self {
        let Some(step) = trace.steps.get(index).filter(|step| step.at_ms == at_ms) else {
            return Self(Kind::Time(at_ms));
        };
        let name = step.client().map_or("", |client| trace.name(client));
        let mut search = Search {
            from_ms: at_ms,
            consumer: name.split_whitespace().collect::<Vec<_>>().join(" "),
            api: step.message().map(|sent| sent.api),
            direction: step.message().map(|sent| sent.direction),
            nth: 1,
        };
        let same_time = trace.steps[..=index].iter().rev().take_while(|it| it.at_ms == at_ms);
        search.nth = same_time.filter(|it| search.fits(trace, it)).count();
        Self(Kind::Search(search))
    }

    /// The step and the time, or `None` if the trace does not reach them.
    pub fn find(&self, trace: &Trace, analysis: &Analysis) -> Option<(usize, Millis)> {
        let step = match &self.0 {
            Kind::End => return Some((trace.step_at(trace.end_ms), trace.end_ms)),
            Kind::Time(at_ms) => {
                return (*at_ms <= trace.end_ms).then(|| (trace.step_at(*at_ms), *at_ms));
            }
            Kind::Count(count) => {
                let weights = analysis.weights().iter().enumerate();
                weights.filter(|(step, it)| *step == 0 || **it >= Weight::Notable).nth(*count)?.0
            }
            Kind::Search(search) => search.hits(trace).nth(search.nth - 1)?,
        };
        Some((step, trace.steps.get(step)?.at_ms))
    }

    /// How many steps fit it, whatever its number. A time or a count fits none.
    pub fn count(&self, trace: &Trace) -> usize {
        if let Kind::Search(search) = &self.0 { search.hits(trace).count() } else { 0 }
    }

    /// Whether it stands for a time, which is not always that of its step.
    pub fn is_time(&self) -> bool {
        matches!(self.0, Kind::Time(_) | Kind::End)
    }

    /// The sentence for when [`Self::find`] finds nothing in a whole trace.
    pub fn miss(&self) -> String {
        format!("the run has no step `{self}`")
    }
}

impl Search {
    fn hits<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = usize> + 'a {
        let first = trace.steps.partition_point(|step| step.at_ms < self.from_ms);
        (first..trace.steps.len()).filter(|&index| self.fits(trace, &trace.steps[index]))
    }

    fn fits(&self, trace: &Trace, step: &Step) -> bool {
        let is_named = |client| trace.name(client).split_whitespace().eq(self.consumer.split(' '));
        step.message().map(|sent| sent.api) == self.api
            && self
                .direction
                .is_none_or(|it| step.message().is_some_and(|sent| sent.direction == it))
            && (self.consumer.is_empty() || step.client().is_some_and(is_named))
    }
}

impl FromStr for Bookmark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(&text.split_whitespace().collect::<Vec<_>>()).map(Self).ok_or_else(|| {
            let text: String = text.trim().chars().take(80).collect();
            format!(
                "`{text}` names no step; write a time such as `20s`, a message such as \
                 `b JoinGroup reply 2`, a number of steps, `start` or `end`"
            )
        })
    }
}

/// It reads from both ends, so that a consumer may have any name.
fn parse(mut words: &[&str]) -> Option<Kind> {
    match words {
        ["start"] => return Some(Kind::Count(0)),
        ["end"] => return Some(Kind::End),
        [only] if only.starts_with(|it: char| it.is_ascii_digit()) => {
            return only.parse().ok().map(Kind::Count).or_else(|| time(only).map(Kind::Time));
        }
        _ => {}
    }
    let nth = words.last()?.parse::<usize>().ok().inspect(|_| _ = words.split_off_last());
    let direction = match *words.last()? {
        "request" => Some(Direction::Request),
        "reply" | "response" => Some(Direction::Response),
        _ => None,
    };
    let direction = direction.inspect(|_| _ = words.split_off_last());
    let api = match *words.split_off_last()? {
        "event" if direction.is_none() => None,
        name => Some(ApiKey::from_name(name)?),
    };
    let from_ms = words.first().and_then(|it| time(it)).inspect(|_| _ = words.split_off_first());
    let (from_ms, nth) = (from_ms.unwrap_or(0), nth.unwrap_or(1));
    let search = Search { from_ms, consumer: words.join(" "), api, direction, nth };
    (nth > 0).then_some(Kind::Search(search))
}

fn time(word: &str) -> Option<Millis> {
    let span = humantime::parse_duration(word).ok().filter(|_| word != "0")?;
    span.as_millis().try_into().ok()
}

impl fmt::Display for Bookmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = |ms: Millis| match ms % 1000 {
            0 => format!("{}s", ms / 1000),
            rest => format!("{}.{rest:03}s", ms / 1000),
        };
        let Search { from_ms, consumer, api, direction, nth } = match &self.0 {
            Kind::Count(count) => return write!(f, "{count}"),
            Kind::Time(at_ms) => return f.write_str(&seconds(*at_ms)),
            Kind::End => return f.write_str("end"),
            Kind::Search(search) => search,
        };
        let gap = if consumer.is_empty() { "" } else { " " };
        let what = api.map_or("event".to_owned(), |api| api.to_string());
        let way = match direction {
            Some(Direction::Request) => " request",
            Some(Direction::Response) => " reply",
            None => "",
        };
        write!(f, "{} {consumer}{gap}{what}{way}", seconds(*from_ms))?;
        if *nth > 1 { write!(f, " {nth}") } else { Ok(()) }
    }
}
