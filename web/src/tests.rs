//! Components in a real browser, and the simulator as wasm.

use groupscope_sim::{Scenario, Simulation};
use groupscope_wire::inspect;
use wasm_bindgen_test::wasm_bindgen_test;
use yew::prelude::*;

use crate::compare::{CompareProps, Layouts, Setting};
use crate::inspector::{Frame, Inspector, InspectorProps};
use crate::place::Place;
use crate::playground::{Opening, Playground, PlaygroundProps};
use crate::test_view::View;

#[wasm_bindgen_test]
fn the_trace_hash_is_the_native_one_also_after_a_rewind() {
    let scenario = Scenario::parse(include_str!("../../tests/scenarios/every-event.toml")).unwrap();
    let native = include_str!("../../tests/scenarios/every-event.hash").trim();
    let mut simulation = Simulation::run(scenario).unwrap();
    assert_eq!(simulation.trace().hash(), native);
    simulation.rewind(45_000).unwrap();
    assert_ne!(simulation.trace().hash(), native);
    simulation.advance(usize::MAX).unwrap();
    assert_eq!(simulation.trace().hash(), native);
}

#[wasm_bindgen_test]
async fn a_field_marks_its_bytes_and_a_byte_opens_its_field() {
    let view = inspector(&first_join()).await;
    view.click("[data-path=session_timeout_ms]").await;
    assert_eq!(view.texts(".octets mark"), ["00", "00", "af", "c8"]);

    assert!(view.texts("[data-path='protocols[0].metadata.topics[0]']").is_empty());
    view.click(".octets [data-offset='96']").await;
    assert_eq!(view.texts(".field[aria-pressed=true] .value"), ["\"test-topic\""]);
    assert_eq!(view.texts(".explanation code"), ["protocols[0].metadata.topics[0]"]);
}

#[wasm_bindgen_test]
async fn a_cut_frame_shows_what_was_read_and_what_is_missing() {
    let view = inspector(&first_join()[..56]).await;
    assert_eq!(view.texts("[data-path=group_id] .value"), ["\"my-consumer-group\""]);
    assert!(view.texts(".problem").concat().contains("rebalance_timeout_ms"));
    assert_eq!(view.texts(".octets .wrong"), ["00", "04"]);
}

#[wasm_bindgen_test]
async fn two_playgrounds_keep_their_own_state() {
    let opening = || Opening::at(Place::default());
    let props = || {
        yew::props!(PlaygroundProps {
            visible: true,
            opening: opening(),
            on_standing: Callback::noop()
        })
    };
    let (one, other) =
        (View::<Playground>::mount(props()).await, View::<Playground>::mount(props()).await);
    one.click(".setup .primary").await;
    one.click(".transport [title^='Run to stable']").await;
    assert_eq!(one.texts(".member .name"), ["a", "b", "c"]);
    assert_eq!(one.texts("[aria-label='Member c'] .chip"), ["4", "5"]);
    assert_eq!(other.texts(".member .name"), ["a", "b"]);
}

#[wasm_bindgen_test]
async fn compare_marks_what_each_assignor_moves() {
    let text = "version = 1\ntopics.orders = 6\nevents = [{at=0, start='a'}, {at=0, start='b'}, {at='9s', start='c'}]";
    let scenario = Some(crate::shared::Shared(Scenario::parse(text).unwrap().into()));
    let setting = Setting::Lab { starts_on_layout: true, is_read_only: false };
    let view = View::<Layouts>::mount(CompareProps { visible: true, scenario, setting }).await;
    assert_eq!(view.texts("[aria-label=range] .marked"), ["2", "4", "5"]);
    assert_eq!(view.texts("[aria-label=sticky] .marked").len(), 2);
    view.click(".steps button").await;
    assert!(view.texts(".outcome .marked").is_empty());
}

fn first_join() -> Vec<u8> {
    let text = include_str!("../../tests/fixtures/join-capture/frames.hex");
    groupscope_import::read_paste(text, None).unwrap().frames.remove(0).bytes
}

async fn inspector(bytes: &[u8]) -> View<Inspector> {
    let frame = Frame::new(bytes.into(), inspect::request(bytes, inspect::Context::default()));
    View::mount(yew::props!(InspectorProps { frame })).await
}
