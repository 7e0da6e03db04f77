//! Traces to and from the user's disk.

use gloo_timers::callback::Timeout;
use groupscope_trace::file::MAX_FILE_BYTES;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, HtmlAnchorElement, Url};

use super::reel::Reel;

/// A browser may fetch the download's address only after it has asked where to save.
const DOWNLOAD_KEPT_MS: u32 = 60_000;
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
    let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&reel.saved.write().into()))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let document = web_sys::window().and_then(|window| window.document()).ok_or(JsValue::NULL)?;
    let link: HtmlAnchorElement = document.create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(&file_name(reel.group()));
    link.click();
    Timeout::new(DOWNLOAD_KEPT_MS, move || _ = Url::revoke_object_url(&url)).forget();
    Ok(())
}

fn file_name(group: &str) -> String {
    let plain = group.chars().map(|it| if it.is_alphanumeric() || it == '_' { it } else { '-' });
    let stem: String = plain.take(MAX_NAME_CHARS).collect();
    let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty());
    format!("{}.trace.json", stem.unwrap_or("group"))
}
