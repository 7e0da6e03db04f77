//! Inputs into an incident, a slice at a time.

use std::rc::Rc;
use std::time::Duration;

use groupscope_explain::{Explainer, Incident, Input};
use yew::platform::spawn_local;
use yew::platform::time::sleep;

use super::work::Worker;

const FRAMES_PER_SLICE: usize = 2000;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn start(inputs: Vec<Rc<Input>>, worker: Worker<Incident>) {
        spawn_local(async move { worker.finish(join(&inputs, &worker).await) });
    }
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
