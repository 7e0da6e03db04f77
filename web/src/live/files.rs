//! Traces from the user's disk.

use groupscope_trace::file::MAX_FILE_BYTES;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

pub(super) async fn read(file: &File) -> Result<String, String> {
    // The reader would refuse it too, but only once it had filled the tab's memory.
    if file.size() > MAX_FILE_BYTES as f64 {
        return Err(format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
    text.ok_or_else(|| "the browser could not read it".to_owned())
}
