//! Mounts a component for a test.

use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

/// A component in an element of its own, since mounting in the body would erase the test runner.
pub(crate) struct View<C: BaseComponent> {
    root: Element,
    _app: AppHandle<C>,
}

impl<C: BaseComponent> View<C> {
    pub(crate) async fn mount(props: C::Properties) -> Self {
        let document = web_sys::window().unwrap().document().unwrap();
        let root = document.create_element("div").unwrap();
        document.body().unwrap().append_child(&root).unwrap();
        let app = yew::Renderer::<C>::with_root_and_props(root.clone(), props).render();
        TimeoutFuture::new(0).await;
        Self { root, _app: app }
    }

    pub(crate) async fn click(&self, selector: &str) {
        self.root
            .query_selector(selector)
            .unwrap()
            .expect(selector)
            .unchecked_into::<HtmlElement>()
            .click();
        TimeoutFuture::new(0).await;
    }

    pub(crate) fn texts(&self, selector: &str) -> Vec<String> {
        let nodes = self.root.query_selector_all(selector).unwrap();
        (0..nodes.length()).filter_map(|index| nodes.item(index)?.text_content()).collect()
    }
}

impl<C: BaseComponent> Drop for View<C> {
    fn drop(&mut self) {
        self.root.remove();
    }
}
