//! The scripts' text format. `docs/development.md` describes it.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use groupscope_wire::ApiKey;

use crate::topics::SHARED;

/// Each request's word, its API, and its options besides `group`.
const VERBS: [(&str, ApiKey, &str); 12] = [
    ("join", ApiKey::JOIN_GROUP, "id instance session rebalance type protocols topics owned rack"),
    ("sync", ApiKey::SYNC_GROUP, "id instance gen type protocol assign padding deal data"),
    ("heartbeat", ApiKey::HEARTBEAT, "id instance gen"),
    (
        "beat",
        ApiKey::CONSUMER_GROUP_HEARTBEAT,
        "id instance epoch rebalance topics pattern regex assignor rack owned",
    ),
    ("inspect", ApiKey::CONSUMER_GROUP_DESCRIBE, ""),
    ("leave", ApiKey::LEAVE_GROUP, "id instance with"),
    ("commit", ApiKey::OFFSET_COMMIT, "id instance gen partitions offset note"),
    ("fetch", ApiKey::OFFSET_FETCH, "partitions id epoch"),
    ("delete-offsets", ApiKey::OFFSET_DELETE, "partitions"),
    ("describe", ApiKey::DESCRIBE_GROUPS, ""),
    ("delete", ApiKey::DELETE_GROUPS, ""),
    ("find", ApiKey::FIND_COORDINATOR, ""),
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Script {
    pub(crate) name: String,
    /// `KEY=VALUE` settings, if it needs a broker that has them.
    pub(crate) broker: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    Ask(Ask),
    Wait(u64),
    /// A broker setting in milliseconds, for this script's group alone and from its start.
    Set(String, u64),
    /// Creates or grows a topic of the script's own, or deletes it for a size of 0.
    Topic(String, i32),
    /// The group's state, then its members. It keeps a script honest about what it exercises.
    Expect(Vec<String>),
    /// For the offsets partition of the named group, or else of the script's own.
    Resign(Option<String>),
    Elect,
    Load,
    ShutDown,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Ask {
    pub(crate) who: String,
    pub(crate) api: ApiKey,
    pub(crate) version: Option<i16>,
    pub(crate) options: BTreeMap<String, String>,
    /// What Kafka does at once: `parked`, or the name of an error code.
    pub(crate) outcome: Option<String>,
}

pub(crate) fn parse(text: &str) -> Result<Vec<Script>> {
    let (mut scripts, mut broker) = (Vec::new(), Vec::new());
    for (line, number) in text.lines().zip(1..) {
        parse_line(line.trim(), &mut broker, &mut scripts)
            .with_context(|| format!("line {number}"))?;
    }
    Ok(scripts)
}

fn parse_line(line: &str, broker: &mut Vec<String>, scripts: &mut Vec<Script>) -> Result<()> {
    if let Some(name) = line.strip_prefix("script ") {
        scripts.push(Script { name: name.to_owned(), broker: broker.clone(), steps: Vec::new() });
    } else if let Some(settings) = line.strip_prefix("broker ") {
        *broker = settings.split_whitespace().map(str::to_owned).collect();
    } else if !line.is_empty() && !line.starts_with('#') {
        let script = scripts.last_mut().context("a step comes before `script NAME`")?;
        for step in line.split(';') {
            script.steps.push(Step::parse(step)?);
        }
    }
    Ok(())
}

impl Script {
    pub(crate) fn is_timed(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Wait(_)))
    }

    pub(crate) fn has_beats(&self) -> bool {
        let is_beat = |ask: &Ask| ask.api == ApiKey::CONSUMER_GROUP_HEARTBEAT;
        self.steps.iter().any(|step| matches!(step, Step::Ask(ask) if is_beat(ask)))
    }

    pub(crate) fn has_patterns(&self) -> bool {
        let has_one = |ask: &Ask| ask.option("pattern").or(ask.option("regex")).is_some();
        self.steps.iter().any(|step| matches!(step, Step::Ask(ask) if has_one(ask)))
    }
}

impl Step {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["wait", ms] => Self::Wait(ms.parse().with_context(|| format!("`{ms}` is no time"))?),
            ["set", setting] => {
                let (key, ms) = setting.split_once('=').context("write `set KEY=MS`")?;
                Self::Set(key.to_owned(), ms.parse().with_context(|| format!("`{ms}` is no time"))?)
            }
            ["topic", name, size] if !SHARED.contains(&name) => Self::Topic(
                name.to_owned(),
                size.parse().with_context(|| format!("`{size}` is no size"))?,
            ),
            ["expect", ref words @ ..] => Self::Expect(words.iter().map(|&it| it.into()).collect()),
            ["resign"] => Self::Resign(None),
            ["resign", group] => Self::Resign(Some(group.to_owned())),
            ["load"] => Self::Load,
            ["shut-down"] => Self::ShutDown,
            ["elect"] => Self::Elect,
            [who, verb, ref rest @ ..] => Self::Ask(Ask::parse(who, verb, rest)?),
            _ => bail!("cannot read `{}`", text.trim()),
        })
    }
}

impl Ask {
    fn parse(who: &str, verb: &str, words: &[&str]) -> Result<Self> {
        let found = VERBS.iter().find(|(name, ..)| *name == verb);
        let &(_, api, keys) = found.with_context(|| format!("no request is called `{verb}`"))?;
        let (words, outcome) = match words {
            [words @ .., "->", outcome] => (words, Some((*outcome).to_owned())),
            _ => (words, None),
        };
        let (mut version, mut options) = (None, BTreeMap::new());
        for word in words {
            if let Some((key, value)) = word.split_once('=') {
                let is_known = key == "group" || keys.split_whitespace().any(|it| it == key);
                ensure!(is_known, "`{verb}` has no option `{key}`");
                options.insert(key.to_owned(), value.to_owned());
            } else {
                let number = word.strip_prefix('v').and_then(|number| number.parse().ok());
                version = Some(number.with_context(|| format!("cannot read `{word}`"))?);
            }
        }
        Ok(Self { who: who.to_owned(), api, version, options, outcome })
    }

    pub(crate) fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key).map(String::as_str)
    }

    pub(crate) fn list<'a>(&'a self, key: &str, default: &'a str) -> Vec<&'a str> {
        self.option(key).unwrap_or(default).split_terminator(',').collect()
    }

    pub(crate) fn number(&self, key: &str) -> Result<Option<i32>> {
        let parse = |text: &str| text.parse().with_context(|| format!("`{text}` is no number"));
        self.option(key).map(parse).transpose()
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.broker.is_empty() {
            writeln!(f, "broker {}", self.broker.join(" "))?;
        }
        writeln!(f, "script {}", self.name)?;
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ask(ask) => ask.fmt(f),
            Self::Wait(ms) => write!(f, "wait {ms}"),
            Self::Set(key, ms) => write!(f, "set {key}={ms}"),
            Self::Topic(name, size) => write!(f, "topic {name} {size}"),
            Self::Expect(words) => write!(f, "expect {}", words.join(" ")),
            Self::Resign(None) => f.write_str("resign"),
            Self::Resign(Some(group)) => write!(f, "resign {group}"),
            Self::Load => f.write_str("load"),
            Self::ShutDown => f.write_str("shut-down"),
            Self::Elect => f.write_str("elect"),
        }
    }
}

impl fmt::Display for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, ..) = VERBS.iter().find(|(_, api, _)| *api == self.api).ok_or(fmt::Error)?;
        write!(f, "{} {verb}", self.who)?;
        self.version.iter().try_for_each(|version| write!(f, " v{version}"))?;
        self.options.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))?;
        self.outcome.iter().try_for_each(|outcome| write!(f, " -> {outcome}"))
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let error = |text| format!("{:#}", parse(text).unwrap_err());
    assert_eq!(error("a join"), "line 1: a step comes before `script NAME`");
    assert_eq!(error("script s\n\na join; a jion"), "line 3: no request is called `jion`");
    assert_eq!(error("script s\na join gen=1"), "line 2: `join` has no option `gen`");
    assert_eq!(error("script s\na join 3"), "line 2: cannot read `3`");
}
