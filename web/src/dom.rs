//! The few things that need the DOM itself: reading inputs, scrolling, focus and downloads.

use gloo_timers::callback::Timeout;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{
    Blob, Element, HtmlAnchorElement, HtmlElement, HtmlInputElement, HtmlSelectElement,
    HtmlTextAreaElement, Url,
};
use yew::prelude::*;

/// The value of the input, select or text area that an event came from.
pub(crate) fn value_of(event: &Event) -> String {
    (event.target_dyn_into::<HtmlInputElement>().map(|input| input.value()))
        .or_else(|| event.target_dyn_into::<HtmlSelectElement>().map(|select| select.value()))
        .or_else(|| event.target_dyn_into::<HtmlTextAreaElement>().map(|area| area.value()))
        .unwrap_or_default()
}

/// Scrolls `container`, and never the page around it, until what matches `selector` shows.
pub(crate) fn reveal(container: &NodeRef, selector: &str) {
    const MARGIN_PX: f64 = 44.0;
    let Some(container) = container.cast::<Element>() else { return };
    let Ok(Some(target)) = container.query_selector(selector) else { return };
    let (outer, inner) = (container.get_bounding_client_rect(), target.get_bounding_client_rect());
    let margin = MARGIN_PX.min(outer.height() / 4.0);
    let above = inner.top() - margin - outer.top();
    let below = inner.bottom() + margin - outer.bottom();
    if above < 0.0 {
        container.scroll_by_with_x_and_y(0.0, above);
    } else if below > 0.0 {
        container.scroll_by_with_x_and_y(0.0, below.min(above));
    }
}

/// Scrolls the page, if it has to, until what matches `selector` shows.
pub(crate) fn show(within: &NodeRef, selector: &str) {
    let target = find(within, selector);
    if let Some(target) = target.filter(|target| target.get_bounding_client_rect().top() < 0.0) {
        target.scroll_into_view();
    }
}

/// Lets the up and down keys walk a list of sibling buttons, which is then one tab stop.
pub(crate) fn walk_with_arrows(event: KeyboardEvent) {
    let next: fn(&Element) -> Option<Element> = match event.key().as_str() {
        "ArrowDown" => Element::next_element_sibling,
        "ArrowUp" => Element::previous_element_sibling,
        _ => return,
    };
    event.prevent_default();
    let mut siblings = std::iter::successors(event.target_dyn_into::<Element>(), next).skip(1);
    let button = siblings.find(|sibling| sibling.has_attribute("data-walk"));
    if let Some(button) = button.and_then(|button| button.dyn_into::<HtmlElement>().ok()) {
        // Focus fails only on a detached element, and then there is nothing to move it to.
        let _ = button.focus();
        button.click();
    }
}

/// Whether the key belongs to the control that has the focus.
pub(crate) fn is_typing(event: &KeyboardEvent) -> bool {
    let is_field =
        |it: Element| it.matches("textarea, input:not([type=range], [type=checkbox])") == Ok(true);
    event.alt_key()
        || event.ctrl_key()
        || event.meta_key()
        || event.target_dyn_into().is_some_and(is_field)
}

/// Saves `contents` as a file.
pub(crate) fn download(name: &str, contents: &[u8]) -> Result<(), JsValue> {
    /// A browser may fetch the download's address only after it has asked where to save.
    const KEPT_MS: u32 = 60_000;
    let bytes = js_sys::Uint8Array::from(contents);
    let blob = Blob::new_with_u8_array_sequence(&js_sys::Array::of1(&bytes))?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let document = web_sys::window().and_then(|window| window.document()).ok_or(JsValue::NULL)?;
    let link: HtmlAnchorElement = document.create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    Timeout::new(KEPT_MS, move || _ = Url::revoke_object_url(&url)).forget();
    Ok(())
}

/// Starts to fetch a stylesheet at once. The future says whether it came.
#[cfg(feature = "site")]
pub(crate) fn add_styles(href: &'static str) -> impl Future<Output = bool> {
    let add = |loaded: &js_sys::Function, failed: &js_sys::Function| {
        let document = web_sys::window()?.document()?;
        let link: HtmlElement = document.create_element("link").ok()?.unchecked_into();
        link.set_attribute("rel", "stylesheet").and(link.set_attribute("href", href)).ok()?;
        link.set_onload(Some(loaded));
        link.set_onerror(Some(failed));
        document.query_selector("head").ok()??.append_child(&link).ok()
    };
    let promise = js_sys::Promise::new(&mut |loaded, failed| {
        if add(&loaded, &failed).is_none() {
            let _ = failed.call0(&JsValue::NULL);
        }
    });
    let outcome = wasm_bindgen_futures::JsFuture::from(promise);
    async { outcome.await.is_ok() }
}

/// Moves the focus to what matches `selector`, for when the control that had it is about to go.
pub(crate) fn focus(within: &NodeRef, selector: &str) {
    let target = find(within, selector);
    // It fails only on a detached element.
    let _ = target.map(|target| target.unchecked_into::<HtmlElement>().focus());
}

pub(crate) fn matches_media(query: &str) -> bool {
    web_sys::window().and_then(|it| it.match_media(query).ok()?).is_some_and(|it| it.matches())
}

/// Scrolls the page as little as it takes to show all of what matches `selector`.
#[cfg(feature = "site")]
pub(crate) fn bring_into_view(within: &NodeRef, selector: &str) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    if !matches_media("(prefers-reduced-motion: reduce)") {
        options.set_behavior(web_sys::ScrollBehavior::Smooth);
    }
    find(within, selector)
        .inspect(|it| it.scroll_into_view_with_scroll_into_view_options(&options));
}

/// Which of the two scrolls depends on the window's width.
#[cfg(feature = "site")]
pub(crate) fn scroll_to_top(container: &NodeRef) {
    container.cast::<Element>().inspect(|it| it.set_scroll_top(0));
    web_sys::window().inspect(|it| it.scroll_to_with_x_and_y(0.0, 0.0));
}

/// One of the site's own files, as a string or a blob.
#[cfg(feature = "site")]
pub(crate) async fn fetch(path: &str, is_text: bool) -> Option<JsValue> {
    use wasm_bindgen_futures::JsFuture;
    let sent = JsFuture::from(web_sys::window()?.fetch_with_str(path));
    let response = Some(sent.await.ok()?.unchecked_into()).filter(web_sys::Response::ok)?;
    let body = if is_text { response.text() } else { response.blob() };
    JsFuture::from(body.ok()?).await.ok()
}

fn find(within: &NodeRef, selector: &str) -> Option<Element> {
    within.cast::<Element>()?.query_selector(selector).ok()?
}
