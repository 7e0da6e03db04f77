//! The facts of a figure that shows Aeron's schemes.

use groupscope_aeron::{Document, Problem, Report, Scenario};

use crate::fact::Fact;
use crate::query::Term;
use crate::subject::{Frame, follow};
use crate::{Cue, Setting};

/// Behind a trait, so that only the part that makes one has the code.
pub(crate) trait Facts {
    fn answer(&self, term: &Term) -> Result<Fact, String>;
    fn frame(&self, step: &str) -> Result<Frame, String>;
}

groupscope_deferred::deferred! {
    pub fn link_schemes;

    pub(crate) fn run(text: &str) -> Result<Box<dyn Facts>, Problem> {
        Ok(Box::new(Report::run(Scenario::parse(text)?)))
    }

    pub(crate) fn changed(text: &str, settings: &[Setting], given: &[String]) -> Result<String, Problem> {
        let mut changes = settings.iter().zip(given).filter(|(it, value)| it.values[0] != value.trim());
        changes.try_fold(text.to_owned(), |text, (it, value)| groupscope_aeron::edited(&text, &it.key, value.trim()))
    }

    /// Whether the scenario has this value for the key already.
    pub(crate) fn has(text: &str, key: &str, value: &str) -> bool {
        groupscope_aeron::edited(text, key, value).and_then(|it| Scenario::parse(&it)) == Scenario::parse(text)
    }
}

impl Facts for Report {
    fn answer(&self, term: &Term) -> Result<Fact, String> {
        let document = || serde_json::to_value(Document::new(self, false)).unwrap_or_default();
        match term {
            Term::Run(path) => {
                match path.strip_prefix("messages[").and_then(|it| it.split_once(']')) {
                    Some((number, rest)) => {
                        let message =
                            number.parse().ok().and_then(|it| Document::message(self, it));
                        let message =
                            message.ok_or_else(|| format!("the run has no message {number}"))?;
                        follow(&serde_json::to_value(message).unwrap_or_default(), rest)
                    }
                    None => follow(&document(), path),
                }
            }
            Term::Compare(text) => {
                let (name, path) = text.split_once(' ').ok_or("write `compare SCHEME KEY`")?;
                let row = self.plays.iter().position(|it| it.scheme.name() == name);
                let row = row.ok_or("a scheme is broadcast, static, coordinated or replicated")?;
                follow(&document()["schemes"][row]["outcome"], path)
            }
            Term::Setting(key) => (self.scenario.time_ms(key).map(|ms| Fact::Millis(ms.into())))
                .ok_or_else(|| format!("`{key}` is not one of the schemes' times")),
            Term::Step(..) => Err("a message has only value, bytes, offset and length".into()),
        }
    }

    fn frame(&self, step: &str) -> Result<Frame, String> {
        Ok(self.stream.inspect(Cue::message(step, self.stream.messages.len())?))
    }
}
