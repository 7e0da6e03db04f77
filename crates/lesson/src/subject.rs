//! A figure's run or frames, and the facts that they hold.

use std::cell::OnceCell;

use groupscope_report::run::Outcome;
use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::{Analysis, Bookmark};
use groupscope_wire::inspect::Inspection;
use serde_json::Value;

use crate::fact::Fact;
use crate::query::{Aspect, Term};
use crate::schemes::{self, Facts};
use crate::{Cue, Figure, Flaw, View};

pub use comparing::link_comparing;
pub use pasting::link_pasting;

pub(crate) type Frame = (Vec<u8>, Inspection);

pub(crate) enum Subject {
    Run(Box<Run>),
    Frames(Vec<Frame>),
    Schemes(Box<dyn Facts>),
}

pub(crate) struct Run {
    simulation: Simulation,
    analysis: Analysis,
    outcome: OnceCell<Value>,
    comparison: OnceCell<Value>,
}

mod comparing {
    use groupscope_sim::{Comparison, Scenario};

    groupscope_deferred::deferred! {
        pub fn link_comparing;

        pub(super) fn compare(scenario: &Scenario) -> serde_json::Value {
            groupscope_report::compare::document(scenario, &Comparison::run(scenario))
        }
    }
}

mod pasting {
    groupscope_deferred::deferred! {
        pub fn link_pasting;

        pub(super) fn frames(text: &str) -> Result<Vec<super::Frame>, String> {
            let paste = groupscope_import::read_paste(text, None).map_err(|it| it.to_string())?;
            Ok(paste.frames.iter().map(|it| (it.bytes.clone(), it.inspect())).collect())
        }
    }
}

impl Subject {
    pub(crate) fn of(figure: &Figure) -> Result<Self, Flaw> {
        match figure.is_paste() {
            true => pasting::frames(&figure.text)
                .map(Self::Frames)
                .map_err(|it| Flaw::new(figure.line, it)),
            false => Self::run(figure.view, &figure.text)
                .map_err(|it| Flaw::new(figure.line + it.line, cause(&it))),
        }
    }

    pub(crate) fn run(view: View, text: &str) -> Result<Self, Problem> {
        if view == View::Schemes {
            return schemes::run(text).map(Self::Schemes);
        }
        let simulation = Simulation::run(Scenario::parse(text)?)?;
        let analysis = Analysis::new(simulation.trace(), Simulation::GROUP);
        let (outcome, comparison) = Default::default();
        Ok(Self::Run(Run { simulation, analysis, outcome, comparison }.into()))
    }

    /// Whether the figure has the cue's step and field.
    pub(crate) fn check(&self, cue: &Cue) -> Result<(), String> {
        match self {
            Self::Run(run) if cue.field.is_none() => run.find(&cue.step).map(drop),
            _ => self.field(Aspect::Length, cue).map(drop),
        }
    }

    pub(crate) fn answer(&self, term: &Term) -> Result<Fact, String> {
        use Aspect::{Bytes, Length, Offset, Value};
        match (self, term) {
            (_, Term::Step(aspect @ (Value | Bytes | Offset | Length), cue)) => {
                self.field(*aspect, cue)
            }
            (Self::Schemes(schemes), _) => schemes.answer(term),
            (Self::Frames(_), _) => {
                Err("pasted frames have only value, bytes, offset and length".into())
            }
            (Self::Run(run), Term::Step(aspect, cue)) => run.at_step(*aspect, cue),
            (Self::Run(run), Term::Run(path)) => follow(run.outcome(), path),
            (Self::Run(run), Term::Compare(text)) => run.compared(text),
            (Self::Run(run), Term::Setting(key)) => {
                let scenario = run.simulation.scenario();
                let value = scenario.defaults().get(key).or_else(|| scenario.broker_setting(key));
                let value = value.ok_or_else(|| format!("the scenario has no setting `{key}`"))?;
                Ok(value.parse().map_or(Fact::Text(value), |number| Fact::number(number, key)))
            }
        }
    }

    fn frame(&self, step: &str) -> Result<Frame, String> {
        match self {
            Self::Schemes(schemes) => schemes.frame(step),
            Self::Frames(frames) => Ok(frames[Cue::frame(step, frames.len())?].clone()),
            Self::Run(run) => {
                let message = run.simulation.trace().steps[run.find(step)?.0].message();
                let frame =
                    message.and_then(|it| Some((it.bytes.as_deref()?.into(), it.inspect()?)));
                frame.ok_or_else(|| format!("`{step}` is no message"))
            }
        }
    }

    fn field(&self, aspect: Aspect, Cue { step, field }: &Cue) -> Result<Fact, String> {
        let (bytes, inspection) = self.frame(step)?;
        let (path, index) = match (field, aspect) {
            (Some(path), _) => (path, inspection.find(path)),
            (None, Aspect::Length) => return Ok(Fact::Number(bytes.len() as i64)),
            (None, _) => return Err(format!("name a field, as in `{step}, error_code`")),
        };
        let field =
            &inspection.fields[index.ok_or_else(|| format!("`{step}` has no field `{path}`"))?];
        Ok(match aspect {
            Aspect::Offset => Fact::Number(field.offset as i64),
            Aspect::Length => Fact::Number(field.length as i64),
            Aspect::Bytes => {
                let octets = bytes[field.span()].iter().map(|byte| format!("{byte:02x}"));
                Fact::Text(octets.collect::<Vec<_>>().join(" "))
            }
            _ => Fact::of_field(&field.value, path),
        })
    }
}

impl Run {
    fn find(&self, step: &str) -> Result<(usize, u64), String> {
        let bookmark: Bookmark = step.parse()?;
        bookmark.find(self.simulation.trace(), &self.analysis).ok_or_else(|| bookmark.miss())
    }

    fn outcome(&self) -> &Value {
        let outcome = || Outcome::new(&self.simulation, &self.analysis);
        self.outcome.get_or_init(|| serde_json::to_value(outcome()).unwrap_or_default())
    }

    fn at_step(&self, aspect: Aspect, cue: &Cue) -> Result<Fact, String> {
        let trace = self.simulation.trace();
        if aspect == Aspect::Count {
            return Ok(Fact::Number(cue.step.parse::<Bookmark>()?.count(trace) as i64));
        }
        let (step, at_ms) = self.find(&cue.step)?;
        let now = self.analysis.before(trace, step + 1);
        let text = |text: Option<&str>| text.map_or(Fact::Nothing, |it| Fact::Text(it.to_owned()));
        let numbers = |topics: &mut dyn Iterator<Item = &Vec<i32>>| {
            Fact::List(topics.flatten().map(|&it| Fact::Number(it.into())).collect())
        };
        Ok(match aspect {
            Aspect::Time => Fact::Millis(at_ms as i64),
            Aspect::Broker => trace.steps[step]
                .message()
                .map_or(Fact::Nothing, |it| Fact::Number(it.broker.into())),
            Aspect::State => text(now.state.map(|state| state.name())),
            Aspect::Leader => text(now.leader().map(|client| trace.name(client))),
            Aspect::Unread => numbers(&mut now.unread().values()),
            _ => {
                let name = cue.field.as_deref().unwrap_or_default();
                let found = now.consumers.iter().find(|(client, _)| trace.name(**client) == name);
                let (_, consumer) =
                    found.ok_or_else(|| format!("no consumer `{name}` has started by then"))?;
                numbers(&mut consumer.owned.values())
            }
        })
    }

    /// Such as `sticky moved`, or `kip-848 static moved`.
    fn compared(&self, text: &str) -> Result<Fact, String> {
        let (row, path) = text.rsplit_once(' ').ok_or("write `compare STRATEGY [static] KEY`")?;
        let (strategy, is_static) =
            row.strip_suffix(" static").map_or((row, false), |it| (it, true));
        let document =
            self.comparison.get_or_init(|| comparing::compare(self.simulation.scenario()));
        let mut rows = document["rows"].as_array().into_iter().flatten();
        let found = rows.find(|it| it["strategy"] == strategy && it["static"] == is_static);
        follow(found.ok_or_else(|| format!("a comparison has no row `{row}`"))?, path)
    }
}

pub(crate) fn cause(problem: &Problem) -> String {
    let help = problem.help.as_ref().map(|help| format!("; {help}"));
    format!("{}{}", problem.message, help.unwrap_or_default())
}

/// Such as `rebalances[1].cause`, `rebalances.count`, or `findings.kind` for that of each.
pub(crate) fn follow(root: &Value, path: &str) -> Result<Fact, String> {
    let (mut here, mut last) = (root.clone(), "");
    for key in path.split(['.', '[', ']']).filter(|key| !key.is_empty()) {
        let next = match (&here, key.parse::<usize>()) {
            (Value::Array(items), Ok(index)) => items.get(index).cloned(),
            (Value::Array(items), _) if key == "count" => Some(items.len().into()),
            (Value::Array(items), _) => items.iter().map(|it| it.get(key).cloned()).collect(),
            _ => here.get(key).cloned(),
        };
        (here, last) = (next.ok_or_else(|| format!("the run has no `{key}` in `{path}`"))?, key);
    }
    Ok(Fact::of_json(&here, last))
}
