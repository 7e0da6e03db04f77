//! Traces to and from the user's disk.

use groupscope_trace::file::MAX_FILE_BYTES;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use super::reel::Reel;
use crate::dom;

const MAX_NAME_CHARS: usize = 60;

pub(super) async fn read(file: &File) -> Result<String, String> {
    // The reader would refuse it too, but only once it had filled the tab's memory.
    if file.size() > MAX_FILE_BYTES as f64 {
        return Err(format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
    text.ok_or_else(|| "the browser could not read it".to_owned())
}

pub(super) fn save(reel: &Reel) -> Result<(), JsValue> {
    dom::download(&file_name(reel.group()), &reel.saved.write())
}

fn file_name(group: &str) -> String {
    let plain = group.chars().map(|it| if it.is_alphanumeric() || it == '_' { it } else { '-' });
    let stem: String = plain.take(MAX_NAME_CHARS).collect();
    let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty());
    format!("{}.trace.json", stem.unwrap_or("group"))
}
