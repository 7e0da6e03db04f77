//! Work that goes on while the page keeps answering, and can be stopped.

use std::cell::Cell;
use std::rc::Rc;

use groupscope_explain::{Incident, Input, Options};
use wasm_bindgen::JsCast;
use yew::Callback;
use yew::platform::spawn_local;

use super::inputs::Origin;
use super::{inference, reading};
use crate::parts::Part;

/// Work under way. Dropping it stops the work, and nothing more is heard of it.
pub(super) struct Task(Rc<Cell<bool>>);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

pub(super) enum News<T> {
    Percent(u8),
    Done(Result<T, String>),
}

/// The work's end of a [`Task`].
pub(super) struct Worker<T> {
    is_cancelled: Rc<Cell<bool>>,
    percent: Cell<u8>,
    tell: Callback<News<T>>,
}

impl<T: 'static> Worker<T> {
    fn new(tell: Callback<News<T>>) -> (Task, Self) {
        let is_cancelled = Rc::new(Cell::new(false));
        (Task(is_cancelled.clone()), Self { is_cancelled, percent: Cell::new(0), tell })
    }

    /// Fails if the work is to stop.
    pub(super) fn report(&self, done: f64, total: f64) -> Result<(), String> {
        if self.is_cancelled.get() {
            return Err(String::new());
        }
        let percent = (done * 100.0 / total.max(1.0)) as u8;
        if self.percent.replace(percent) != percent {
            self.tell.emit(News::Percent(percent));
        }
        Ok(())
    }

    pub(super) fn finish(&self, outcome: Result<T, String>) {
        if !self.is_cancelled.get() {
            self.tell.emit(News::Done(outcome));
        }
    }
}

pub(super) fn read(
    name: &str,
    origin: Origin,
    choice: Options,
    tell: Callback<News<Input>>,
) -> Task {
    let name = name.to_owned();
    start_in(Part::Readers, tell, move |worker| reading::start(name, origin, choice, worker))
}

pub(super) fn explain(inputs: Vec<Rc<Input>>, tell: Callback<News<Incident>>) -> Task {
    start_in(Part::Inference, tell, move |worker| inference::start(inputs, worker))
}

fn start_in<T: 'static>(
    part: Part,
    tell: Callback<News<T>>,
    start: impl FnOnce(Worker<T>) + 'static,
) -> Task {
    let (task, worker) = Worker::new(tell);
    spawn_local(async move {
        match part.fetch().await {
            true => start(worker),
            false => worker.finish(Err(part.failure())),
        }
    });
    task
}

/// Fetches one of the site's own files.
pub(super) fn fetch(path: &'static str, is_text: bool, tell: Callback<News<Origin>>) -> Task {
    let (task, worker) = Worker::new(tell);
    let fetching = async move {
        let body = crate::dom::fetch(path, is_text).await?;
        Some(match body.as_string() {
            Some(text) => Origin::Box(text.into()),
            None => Origin::File(body.unchecked_into()),
        })
    };
    spawn_local(async move {
        let failure = "The example could not be loaded. Check your connection, and try again.";
        worker.finish(fetching.await.ok_or_else(|| failure.to_owned()));
    });
    task
}
