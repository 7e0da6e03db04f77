//! What the user has given: the text in the box, earlier pastes, and files.

use std::rc::Rc;

use groupscope_explain::{Input, MAX_INPUTS, Options};
use web_sys::Blob;
use yew::{AttrValue, Callback};

use super::work::{self, News, Task};

#[derive(Clone)]
pub(super) enum Origin {
    /// The text that is in the box.
    Box(AttrValue),
    /// A text that has made room for another.
    Kept(AttrValue),
    /// A handle: the browser reads only the slices that are asked for.
    File(Blob),
}

pub(super) struct Entry {
    pub id: usize,
    pub name: String,
    pub origin: Origin,
    pub choice: Options,
    pub shows_choice: bool,
    /// The last outcome stays while the input is read again.
    pub outcome: Option<Result<Rc<Input>, String>>,
    /// With how far it has come, in percent.
    pub reading: Option<(Task, u8)>,
}

impl Entry {
    pub(super) fn input(&self) -> Option<&Rc<Input>> {
        self.outcome.as_ref()?.as_ref().ok()
    }

    fn is_in_the_box(&self) -> bool {
        matches!(self.origin, Origin::Box(_))
    }

    fn read(&mut self, tell: &Callback<(usize, News<Input>)>) {
        let id = self.id;
        let tell = tell.reform(move |news| (id, news));
        self.reading = Some((work::read(&self.name, self.origin.clone(), self.choice, tell), 0));
    }
}

pub(super) struct Inputs {
    pub entries: Vec<Entry>,
    /// What the box shows, which may be only blanks.
    pub text: AttrValue,
    next_id: usize,
    tell: Callback<(usize, News<Input>)>,
}

impl Inputs {
    pub(super) fn new(tell: Callback<(usize, News<Input>)>) -> Self {
        Self { entries: Vec::new(), text: AttrValue::default(), next_id: 0, tell }
    }

    pub(super) fn is_reading(&self) -> bool {
        self.entries.iter().any(|entry| entry.reading.is_some())
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries.len() >= MAX_INPUTS
    }

    /// Those that could be read.
    pub(super) fn good(&self) -> Vec<Rc<Input>> {
        self.entries.iter().filter_map(Entry::input).cloned().collect()
    }

    pub(super) fn boxed(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.is_in_the_box())
    }

    pub(super) fn set_text(&mut self, text: AttrValue) {
        self.text = text.clone();
        if text.trim().is_empty() {
            return self.entries.retain(|entry| !entry.is_in_the_box());
        }
        match self.entries.iter_mut().find(|entry| entry.is_in_the_box()) {
            Some(entry) => {
                entry.origin = Origin::Box(text);
                entry.read(&self.tell);
            }
            None => {
                let mut names = (1..).map(|nth| format!("Paste {nth}"));
                let free = names.find(|name| self.entries.iter().all(|it| it.name != *name));
                self.add(free.unwrap_or_default(), Origin::Box(text));
            }
        }
    }

    /// Empties the box, and keeps what was in it as an input.
    pub(super) fn keep_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.is_in_the_box()) {
            entry.origin = Origin::Kept(text);
        }
    }

    pub(super) fn add(&mut self, name: String, origin: Origin) {
        self.restore(name, origin, Options::default());
    }

    pub(super) fn restore(&mut self, name: String, origin: Origin, choice: Options) {
        if let Origin::Box(text) = &origin {
            self.text = text.clone();
        }
        self.next_id += 1;
        let id = self.next_id;
        let mut entry =
            Entry { id, name, origin, choice, shows_choice: false, outcome: None, reading: None };
        entry.read(&self.tell);
        self.entries.push(entry);
    }

    pub(super) fn remove(&mut self, id: usize) {
        if self.boxed().is_some_and(|entry| entry.id == id) {
            self.text = AttrValue::default();
        }
        self.entries.retain(|entry| entry.id != id);
    }

    pub(super) fn choose(&mut self, id: usize, choice: Options) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) {
            entry.choice = choice;
            entry.read(&self.tell);
        }
    }

    pub(super) fn toggle_choice(&mut self, id: usize) {
        self.entries.iter_mut().for_each(|entry| entry.shows_choice ^= entry.id == id);
    }

    pub(super) fn hear(&mut self, id: usize, news: News<Input>) {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) else { return };
        match (news, &mut entry.reading) {
            (News::Percent(new), Some((_, percent))) => *percent = new,
            (News::Percent(_), None) => {}
            (News::Done(outcome), _) => {
                (entry.outcome, entry.reading) = (Some(outcome.map(Rc::new)), None);
            }
        }
    }
}
