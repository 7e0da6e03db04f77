//! The reader's right answers, in the browser's local storage.

use std::rc::Rc;

use groupscope_lesson::Lesson;
use serde_json::{Value, json};

use crate::storage::Storage;

/// Its number is the format's version, so a later format leaves this one's data alone.
const KEY: &str = "groupscope.lessons.1";

/// `{LESSON: {"solved": 1, "total": 3, "answers": {QUESTION: [VALUE]}}}`
pub(super) struct Progress(Value);

/// Those of one lesson.
#[derive(Clone, PartialEq)]
pub(super) struct Answers(Rc<Value>);

impl Progress {
    pub(super) fn load() -> Self {
        Self(stored().unwrap_or_else(|| json!({})))
    }

    pub(super) fn answers(&self, name: &str) -> Answers {
        Answers(self.0[name]["answers"].clone().into())
    }

    /// How many questions were solved, and of how many. It takes no lesson, so the list fetches none.
    pub(super) fn counts(&self, name: &str) -> Option<(usize, usize)> {
        let count = |key| self.0[name][key].as_u64().map(|it| it as usize);
        count("solved").zip(count("total"))
    }

    pub(super) fn of_lesson(&self, name: &str, lesson: &Lesson) -> (usize, usize) {
        self.answers(name).counts(lesson)
    }

    pub(super) fn solve(
        &mut self,
        name: &str,
        lesson: &Lesson,
        question: String,
        answer: Vec<String>,
    ) {
        self.change(|all| {
            let mut answers = all[name]["answers"].as_object().cloned().unwrap_or_default();
            answers.insert(question, answer.into());
            let (solved, total) = Answers(Rc::new(answers.clone().into())).counts(lesson);
            all[name] = json!({ "solved": solved, "total": total, "answers": answers });
        });
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.change(|all| _ = all.as_object_mut().map(|all| all.remove(name)));
    }

    /// Another tab may have stored more. Without storage, progress lasts as long as the page.
    fn change(&mut self, change: impl FnOnce(&mut Value)) {
        self.0 = stored().unwrap_or_else(|| self.0.take());
        change(&mut self.0);
        Storage::Local.set(KEY, &self.0.to_string());
    }
}

impl Answers {
    pub(super) fn get(&self, question: &str) -> Option<Vec<String>> {
        self.0[question].as_array()?.iter().map(|it| it.as_str().map(str::to_owned)).collect()
    }

    fn counts(&self, lesson: &Lesson) -> (usize, usize) {
        let solved = lesson.questions().filter(|it| self.get(&it.name()).is_some());
        (solved.count(), lesson.questions().count())
    }
}

fn stored() -> Option<Value> {
    serde_json::from_str(&Storage::Local.get(KEY)?).ok().filter(Value::is_object)
}
