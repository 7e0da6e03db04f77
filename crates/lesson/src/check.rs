//! Runs a lesson, and holds all that it says against the simulator.

use crate::query::Term;
use crate::subject::Subject;
use crate::{Block, Figure, Flaw, Lesson, Node, Question, Scene, Setting, Task, View, schemes};

#[derive(Debug, Default)]
pub struct Checked {
    pub claims: usize,
    pub questions: usize,
    /// The files that must lie beside it: lessons that it links to, and images.
    pub linked: Vec<String>,
    /// In the order of their lines.
    pub flaws: Vec<Flaw>,
}

pub fn check(lesson: &Lesson) -> Checked {
    let mut checked = Checked { flaws: lesson.loose.clone(), ..Checked::default() };
    for scene in &lesson.scenes {
        match Subject::of(&scene.figure) {
            Ok(subject) => checked.scene(scene, &subject),
            Err(flaw) => checked.flaws.push(flaw),
        }
    }
    if lesson.questions().next().is_none() {
        checked
            .flaws
            .push(Flaw::new(1, "the lesson asks nothing; add `toml predict` or `toml fix`"));
    }
    checked.flaws.sort_by_key(|flaw| flaw.line);
    checked
}

impl Checked {
    fn note(&mut self, line: usize, outcome: Result<(), String>) {
        self.flaws.extend(outcome.err().map(|cause| Flaw::new(line, cause)));
    }

    fn scene(&mut self, Scene { figure, blocks }: &Scene, subject: &Subject) {
        if let Some(start) = figure.start.as_ref().filter(|_| figure.view != View::Compare) {
            self.note(figure.line, subject.check(start));
        }
        for block in blocks {
            match block {
                Block::Prose(node) => self.prose(std::slice::from_ref(node), subject),
                Block::Question(question) => {
                    self.questions += 1;
                    let outcome = self.question(question, figure, subject);
                    self.note(question.line, outcome);
                }
                Block::Figure => {}
            }
        }
    }

    fn prose(&mut self, nodes: &[Node], subject: &Subject) {
        for node in nodes {
            if let Node::Claim(claim, _) = node {
                self.claims += 1;
                self.note(claim.line, claim.check(&node.text(), subject));
            }
            self.linked.extend(match node {
                Node::Link(address, _) => {
                    address.strip_prefix("#lessons/").map(|it| format!("{it}.md"))
                }
                Node::Image(file, _) => Some(file.clone()),
                _ => None,
            });
            self.prose(node.children(), subject);
        }
    }

    fn question(
        &mut self,
        question: &Question,
        figure: &Figure,
        subject: &Subject,
    ) -> Result<(), String> {
        self.prose(&question.ask, subject);
        self.prose(&question.hint, subject);
        let solved = match &question.task {
            Task::Predict { answer, right, choices } => {
                let fact = answer.answer(subject)?;
                if !fact.is_stated_by(right) {
                    return Err(format!(
                        "the lesson takes `{right}` to be right, but the run gives {fact}"
                    ));
                }
                let stating = choices.iter().filter(|it| fact.is_stated_by(&it.value));
                if !choices.is_empty() && !stating.map(|it| &it.value).eq([right]) {
                    return Err(format!(
                        "`{right}` must be among the choices, and no other may say {fact}"
                    ));
                }
                None
            }
            Task::Fix { settings, .. } => Some(solve(question, settings, figure, subject)?),
        };
        let subject = solved.as_ref().unwrap_or(subject);
        self.prose(&question.why, subject);
        question.show.iter().try_for_each(|cue| subject.check(cue))
    }
}

/// The run with the lesson's own solution.
fn solve(
    question: &Question,
    settings: &[Setting],
    figure: &Figure,
    subject: &Subject,
) -> Result<Subject, String> {
    for Setting { key, values, solution } in settings {
        let present = subject.answer(&Term::Setting(key.trim_start_matches("broker.").to_owned()));
        if let Some(present) = present.ok().filter(|it| !it.is_stated_by(&values[0])) {
            return Err(format!("`{key}` is {present} in the scenario, not `{}`", values[0]));
        }
        if figure.view == View::Schemes && !schemes::has(&figure.text, key, &values[0]) {
            return Err(format!("`{key}` is not `{}` in the scenario", values[0]));
        }
        if values.len() > 1 && !values.contains(solution) {
            return Err(format!("`{solution}` is not among the values of `{key}`"));
        }
    }
    let judge = |value: fn(&Setting) -> &String| {
        question.judge(figure, &settings.iter().map(value).cloned().collect::<Vec<_>>())
    };
    if judge(|it| &it.values[0])?.is_right {
        return Err("the scenario meets the goals before anything is fixed".to_owned());
    }
    let verdict = judge(|it| &it.solution)?;
    if let Some((_, line)) = verdict.lines.iter().find(|(is_met, _)| !is_met) {
        return Err(format!("the solution misses a goal. {line}"));
    }
    Subject::run(figure.view, &verdict.text.unwrap_or_default()).map_err(|it| it.message)
}
