//! Reading and explaining, a slice at a time, so that the page keeps answering.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use groupscope_explain::{Explainer, Incident, Input, Intake, Options};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Response};
use yew::Callback;
use yew::platform::spawn_local;
use yew::platform::time::sleep;

use super::inputs::Origin;

const SLICE_BYTES: f64 = 1024.0 * 1024.0;
const FRAMES_PER_SLICE: usize = 2000;
const TYPING_PAUSE: Duration = Duration::from_millis(120);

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
struct Worker<T> {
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
    fn report(&self, done: f64, total: f64) -> Result<(), String> {
        if self.is_cancelled.get() {
            return Err(String::new());
        }
        let percent = (done * 100.0 / total.max(1.0)) as u8;
        if self.percent.replace(percent) != percent {
            self.tell.emit(News::Percent(percent));
        }
        Ok(())
    }

    fn finish(&self, outcome: Result<T, String>) {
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
    let ((task, worker), name) = (Worker::new(tell), name.to_owned());
    spawn_local(async move {
        worker.finish(match origin {
            Origin::Box(text) | Origin::Kept(text) => {
                read_text(&name, &text, choice, &worker).await
            }
            Origin::File(file) => read_file(&name, &file, choice, &worker).await,
        });
    });
    task
}

pub(super) fn explain(inputs: Vec<Rc<Input>>, tell: Callback<News<Incident>>) -> Task {
    let (task, worker) = Worker::new(tell);
    spawn_local(async move { worker.finish(join(&inputs, &worker).await) });
    task
}

/// Fetches one of the site's own files.
pub(super) fn fetch(path: &'static str, is_text: bool, tell: Callback<News<Origin>>) -> Task {
    let (task, worker) = Worker::new(tell);
    let fetching = async move {
        let sent = JsFuture::from(web_sys::window()?.fetch_with_str(path));
        let response = Some(sent.await.ok()?.unchecked_into()).filter(Response::ok)?;
        let body = if is_text { response.text() } else { response.blob() };
        let body = JsFuture::from(body.ok()?).await.ok()?;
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

async fn read_text(
    name: &str,
    text: &str,
    choice: Options,
    worker: &Worker<Input>,
) -> Result<Input, String> {
    sleep(TYPING_PAUSE).await;
    worker.report(0.0, 1.0)?;
    Input::from_text(name, text, choice).map_err(sentence)
}

async fn read_file(
    name: &str,
    file: &Blob,
    choice: Options,
    worker: &Worker<Input>,
) -> Result<Input, String> {
    let (mut from, size) = (0.0, file.size());
    let mut intake = Intake::new(name, Some(size as u64), choice).map_err(sentence)?;
    while from < size {
        let to = size.min(from + SLICE_BYTES);
        let unreadable = |_| "the browser could not read it; it may be a folder, or have changed";
        let slice = file.slice_with_f64_and_f64(from, to).map_err(unreadable)?;
        let bytes = JsFuture::from(slice.array_buffer()).await.map_err(unreadable)?;
        worker.report(to, size)?;
        intake.feed(&Uint8Array::new(&bytes).to_vec()).map_err(sentence)?;
        from = to;
    }
    intake.finish().map_err(sentence)
}

async fn join(inputs: &[Rc<Input>], worker: &Worker<Incident>) -> Result<Incident, String> {
    let named = |error: groupscope_explain::Error| match &error.input {
        Some(name) => format!("{name}: {error}"),
        None => error.to_string(),
    };
    let mut explainer = Explainer::new(inputs).map_err(named)?;
    while !explainer.advance(FRAMES_PER_SLICE) {
        sleep(Duration::ZERO).await;
        let (done, total) = explainer.progress();
        worker.report(done as f64, total as f64)?;
    }
    Ok(explainer.finish())
}

fn sentence(error: groupscope_explain::Error) -> String {
    error.to_string()
}
