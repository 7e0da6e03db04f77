//! What the reader is asked to predict or to fix, and the judging of an answer.

use groupscope_sim::{Draft, Problem};
use toml_edit::{Document, Item, Table};

use crate::markup::{self, Fence};
use crate::query::{Condition, Query};
use crate::subject::{Subject, cause};
use crate::{Cue, Figure, Flaw, Node, View, schemes};

const PREDICT_KEYS: [&str; 7] = ["ask", "why", "hint", "show", "answer", "right", "choices"];
const FIX_KEYS: [&str; 7] = ["ask", "why", "hint", "show", "settings", "goals", "solution"];

#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub(crate) line: usize,
    pub ask: Vec<Node>,
    /// Shown after a wrong answer.
    pub hint: Vec<Node>,
    /// Shown after the right one.
    pub why: Vec<Node>,
    /// Where the figure goes after an answer.
    pub show: Option<Cue>,
    pub task: Task,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    /// Without choices, the answer is typed.
    Predict {
        answer: Query,
        /// What the lesson takes the answer to be. Its `why` would be wrong of any other.
        right: String,
        choices: Vec<Choice>,
    },
    Fix {
        settings: Vec<Setting>,
        goals: Vec<(String, Condition)>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub value: String,
    pub label: String,
}

/// A key that the reader may change.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// The broker's start with `broker.`.
    pub key: String,
    /// The first is the scenario's own. If there is no other, the value is typed.
    pub values: Vec<String>,
    pub solution: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub is_right: bool,
    /// What the simulation gave: for a prediction one line, and for a fix one for each goal.
    pub lines: Vec<(bool, String)>,
    /// For a fix, the scenario as the reader left it.
    pub text: Option<String>,
}

impl Question {
    pub(crate) fn parse(is_fix: bool, fence: &Fence, loose: &mut Vec<Flaw>) -> Result<Self, Flaw> {
        let line_at = |span: Option<std::ops::Range<usize>>| {
            let before = fence.text.get(..span.map_or(0, |it| it.start)).unwrap_or_default();
            fence.line + 1 + before.matches('\n').count()
        };
        let document = Document::parse(fence.text.as_str()).map_err(|error| {
            Flaw::new(line_at(error.span()), format!("not valid TOML: {}", error.message().trim()))
        })?;
        let table = document.as_table();
        let line_of = |key: &str| line_at(table.key(key).and_then(toml_edit::Key::span));
        let known = if is_fix { &FIX_KEYS[..] } else { &PREDICT_KEYS };
        if let Some((key, _)) = table.iter().find(|(key, _)| !known.contains(key)) {
            return Err(Flaw::new(
                line_of(key),
                format!("`{key}` is not one of {}", known.join(", ")),
            ));
        }
        let text = |key: &str, is_needed: bool| match table.get(key).map(Item::as_str) {
            Some(Some(text)) => Ok(text),
            None if !is_needed => Ok(""),
            _ => Err(Flaw::new(
                line_of(key),
                format!("the question needs `{key}`, as text in quotes"),
            )),
        };
        let mut prose = |key: &str, is_needed: bool| {
            let nodes = markup::parse(text(key, is_needed)?, line_of(key), loose)?;
            Ok::<_, Flaw>(nodes.into_iter().map(|(_, node)| node).collect())
        };
        let (ask, hint, why) = (prose("ask", true)?, prose("hint", false)?, prose("why", true)?);
        let mut show = Cue::parse(text("show", false)?);
        let task = if is_fix {
            fix(table).map_err(|(key, cause)| Flaw::new(line_of(key), cause))?
        } else {
            let answer = Query::parse(text("answer", true)?)
                .map_err(|it| Flaw::new(line_of("answer"), it))?;
            let choices = choices(table.get("choices")).ok_or_else(|| {
                Flaw::new(
                    line_of("choices"),
                    "`choices` is a list of values, or a table of their labels",
                )
            })?;
            show = show.or_else(|| answer.cue());
            let right =
                table.get("right").and_then(Item::as_value).and_then(scalar).ok_or_else(|| {
                    Flaw::new(fence.line, "the question needs `right`, the answer that it explains")
                })?;
            Task::Predict { answer, right, choices }
        };
        Ok(Self { line: fence.line, ask, hint, why, show, task })
    }

    /// The words of the question, by which progress remembers it.
    pub fn name(&self) -> String {
        self.ask.iter().map(Node::text).collect()
    }

    /// Whether judging it plays the scenario under every strategy.
    pub fn compares(&self) -> bool {
        match &self.task {
            Task::Predict { answer, .. } => answer.compares(),
            Task::Fix { goals, .. } => goals.iter().any(|(_, goal)| goal.compares()),
        }
    }

    /// A right answer, as [`Self::judge`] takes it.
    pub fn solution(&self) -> Vec<String> {
        match &self.task {
            Task::Fix { settings, .. } => settings.iter().map(|it| it.solution.clone()).collect(),
            Task::Predict { right, .. } => vec![right.clone()],
        }
    }

    /// For a fix, the scenario with the lesson's own solution.
    pub fn solved_text(&self, figure: &Figure) -> Option<String> {
        let Task::Fix { settings, .. } = &self.task else { return None };
        changed(figure, settings, &self.solution()).ok()
    }

    /// `given` has one answer for a prediction, and a value for each setting of a fix.
    /// The error says why that cannot be judged, such as a value that the client refuses.
    pub fn judge(&self, figure: &Figure, given: &[String]) -> Result<Verdict, String> {
        match &self.task {
            Task::Predict { answer, .. } => {
                let fact = answer.answer(&Subject::of(figure).map_err(|it| it.cause)?)?;
                let given = given.first().map_or("", String::as_str);
                let is_right = fact.is_answered_by(given);
                Ok(Verdict { is_right, lines: vec![(is_right, fact.to_string())], text: None })
            }
            Task::Fix { settings, goals } => {
                let text = changed(figure, settings, given).map_err(|it| cause(&it))?;
                let subject = Subject::run(figure.view, &text).map_err(|it| cause(&it))?;
                // A step that the reader's run lacks is a goal missed, and no error.
                let line = |(label, goal): &(String, Condition)| match goal.judge(&subject) {
                    Ok((holds, fact)) => (holds, format!("{label} (the run gives {fact})")),
                    Err(cause) => (false, format!("{label} ({cause})")),
                };
                let lines: Vec<_> = goals.iter().map(line).collect();
                Ok(Verdict { is_right: lines.iter().all(|it| it.0), lines, text: Some(text) })
            }
        }
    }
}

fn changed(figure: &Figure, settings: &[Setting], given: &[String]) -> Result<String, Problem> {
    if figure.view == View::Schemes {
        return schemes::changed(&figure.text, settings, given);
    }
    let mut draft = Draft::new(&figure.text)?;
    for (Setting { key, values, .. }, value) in settings.iter().zip(given) {
        let value = value.trim();
        match key.strip_prefix("broker.") {
            _ if value == values[0] => {}
            Some(key) => draft.set_broker(key, Some(value).filter(|it| !it.is_empty())),
            None if value.is_empty() => draft.unset(None, key),
            None => draft.set(None, key, value),
        }
    }
    Ok(draft.to_string())
}

fn scalar(value: &toml_edit::Value) -> Option<String> {
    let number = || value.as_integer().map(|it| it.to_string());
    let flag = || value.as_bool().map(|it| it.to_string());
    value.as_str().map(str::to_owned).or_else(number).or_else(flag)
}

fn scalars(item: &Item) -> Option<Vec<String>> {
    match item.as_array() {
        Some(list) => list.iter().map(scalar).collect(),
        None => Some(vec![scalar(item.as_value()?)?]),
    }
}

fn choices(item: Option<&Item>) -> Option<Vec<Choice>> {
    let Some(item) = item else { return Some(Vec::new()) };
    let choice = |value: &str, label: &str| Choice { value: value.into(), label: label.into() };
    match item.as_table_like() {
        Some(table) => table.iter().map(|(value, it)| Some(choice(value, it.as_str()?))).collect(),
        None => Some(scalars(item)?.iter().map(|it| choice(it, it)).collect()),
    }
}

/// The error has the key at fault.
fn fix(question: &Table) -> Result<Task, (&'static str, String)> {
    let table = |key: &'static str| {
        let table = question.get(key).and_then(Item::as_table_like).filter(|it| !it.is_empty());
        table.ok_or_else(|| (key, format!("a fix needs the table `[{key}]`")))
    };
    let (offered, solution) = (table("settings")?, table("solution")?);
    if let Some((key, _)) = solution.iter().find(|(key, _)| !offered.contains_key(key)) {
        return Err(("solution", format!("`{key}` is not among the settings")));
    }
    let setting = |(key, item): (&str, &Item)| {
        let values = scalars(item).filter(|it| !it.is_empty()).ok_or_else(|| {
            ("settings", format!("`{key}` needs its present value, or a list that starts with it; a key with dots goes in quotes"))
        })?;
        let solution = solution.get(key).and_then(Item::as_value).and_then(scalar);
        Ok(Setting {
            key: key.to_owned(),
            solution: solution.unwrap_or_else(|| values[0].clone()),
            values,
        })
    };
    let goal = |(label, item): (&str, &Item)| {
        let condition = Condition::parse(item.as_str().unwrap_or_default());
        Ok((label.to_owned(), condition.map_err(|cause| ("goals", cause))?))
    };
    Ok(Task::Fix {
        settings: offered.iter().map(setting).collect::<Result<_, _>>()?,
        goals: table("goals")?.iter().map(goal).collect::<Result<_, _>>()?,
    })
}
