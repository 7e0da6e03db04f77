//! Cuts a failing script down to the steps and options that its failure needs.

use anyhow::Error;

use crate::script::{Script, Step};

/// Returns the shortest failing script that it finds, with its failure. It finds none if the
/// script passes without its expectations, which a shorter one could not keep.
pub(crate) fn shrink(
    script: &Script,
    failure_of: impl Fn(&Script) -> Option<Error>,
) -> Option<(Script, Error)> {
    // Dropping half of a pair such as `elect` and `load` would wedge the broker.
    if script
        .steps
        .iter()
        .any(|step| !matches!(step, Step::Ask(_) | Step::Expect(_) | Step::Topic(..)))
    {
        return None;
    }
    let attempt = |steps: Vec<Step>| {
        let script = Script { steps, ..script.clone() };
        // Member ids are new in each run, and a failure may depend on their order.
        let error = failure_of(&script).or_else(|| failure_of(&script))?;
        Some((script, error))
    };
    let mut best = attempt(script.steps.iter().filter_map(without_expectation).collect())?;
    loop {
        let before = best.0.clone();
        for length in [16, 8, 4, 2, 1] {
            for start in (0..best.0.steps.len()).step_by(length).rev() {
                let mut steps = best.0.steps.clone();
                steps.drain(start..steps.len().min(start + length));
                best = attempt(steps).unwrap_or(best);
            }
        }
        for place in 0..best.0.steps.len() {
            let simpler = simpler_steps(&best.0.steps[place]).into_iter().find_map(|step| {
                let mut steps = best.0.steps.clone();
                steps[place] = step;
                attempt(steps)
            });
            best = simpler.unwrap_or(best);
        }
        if best.0 == before {
            return Some(best);
        }
    }
}

fn without_expectation(step: &Step) -> Option<Step> {
    let mut step = step.clone();
    match &mut step {
        Step::Expect(_) => return None,
        Step::Ask(ask) => ask.outcome = None,
        _ => {}
    }
    Some(step)
}

fn simpler_steps(step: &Step) -> Vec<Step> {
    let Step::Ask(ask) = step else { return Vec::new() };
    let mut simpler = Vec::new();
    for key in ask.options.keys() {
        let mut ask = ask.clone();
        ask.options.remove(key);
        simpler.push(Step::Ask(ask));
    }
    let mut newest = ask.clone();
    simpler.extend(newest.version.take().map(|_| Step::Ask(newest)));
    simpler
}
