//! The groupscope page.

mod app;
mod compare;
mod controls;
mod decode;
mod dom;
mod icons;
mod inspector;
mod playground;
#[cfg(all(test, target_arch = "wasm32"))]
mod tests;
mod views;

use wasm_bindgen::prelude::wasm_bindgen;

/// Draws the page inside `root`, in place of whatever is there.
#[wasm_bindgen]
pub fn mount(root: web_sys::Element) {
    yew::Renderer::<app::App>::with_root(root).render();
}
