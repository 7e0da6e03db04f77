//! A paste or a file into an input, a slice at a time.

use std::time::Duration;

use groupscope_explain::{Input, Intake, Options};
use js_sys::Uint8Array;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;
use yew::platform::spawn_local;
use yew::platform::time::sleep;

use super::inputs::Origin;
use super::work::Worker;

const SLICE_BYTES: f64 = 1024.0 * 1024.0;
const TYPING_PAUSE: Duration = Duration::from_millis(120);

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn start(name: String, origin: Origin, choice: Options, worker: Worker<Input>) {
        spawn_local(async move {
            worker.finish(match origin {
                Origin::Box(text) | Origin::Kept(text) => read_text(&name, &text, choice, &worker).await,
                Origin::File(file) => read_file(&name, &file, choice, &worker).await,
            });
        });
    }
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

fn sentence(error: groupscope_explain::Error) -> String {
    error.to_string()
}
