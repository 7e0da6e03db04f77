//! The checkers, one a file. Each reads the trace and its frames, and nothing of the simulator.

mod commits;
mod consumer;
mod fencing;
mod generations;
mod healing;
mod owners;
mod removals;
mod replies;
mod survival;
#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};

use groupscope_sim::Problem;

use crate::judgement::Reporter;
use crate::run::{Run, simulate};
use crate::{Hazard, Judgement};

type Checker = fn(&Run<'_>, &mut Reporter<'_>);

/// Some have a second part, for a KIP-848 group.
const CHECKERS: [(&str, &[Checker]); 9] = [
    ("owners", &[owners::check]),
    ("removals", &[removals::check, consumer::removals::check]),
    ("fencing", &[fencing::check, consumer::fencing::check]),
    ("generations", &[generations::check]),
    ("epochs", &[consumer::epochs::check]),
    ("replies", &[replies::check]),
    ("commits", &[commits::check]),
    ("survival", &[survival::check]),
    ("healing", &[healing::check]),
];

/// The scenario is refused, or passes a limit.
pub const REFUSED: &str = "refused";
const PANIC: &str = "panic";

/// Runs a scenario, which must end with time to heal, past every checker.
pub fn judge(text: &str) -> Judgement {
    let mut judgement = Judgement::default();
    let (name, message) = match catch_unwind(AssertUnwindSafe(|| run(text, &mut judgement))) {
        Ok(Ok(())) => return judgement,
        Ok(Err(problem)) => (REFUSED, problem.to_string()),
        Err(panic) => {
            let literal = panic.downcast_ref::<&str>().map(|text| text.to_string());
            (PANIC, literal.or(panic.downcast_ref::<String>().cloned()).unwrap_or_default())
        }
    };
    judgement.reporter(name).fail(0, message);
    judgement
}

pub fn checkers() -> impl Iterator<Item = &'static str> {
    CHECKERS.iter().map(|(name, _)| *name)
}

/// Every name that a finding can have.
pub fn names() -> Vec<&'static str> {
    checkers().chain([REFUSED, PANIC]).chain(Hazard::ALL.map(Hazard::name)).collect()
}

fn run(text: &str, judgement: &mut Judgement) -> Result<(), Problem> {
    let (simulation, audits) = simulate(text)?;
    check(&Run::new(simulation.trace(), &audits), judgement);
    Ok(())
}

fn check(run: &Run<'_>, judgement: &mut Judgement) {
    for (name, parts) in CHECKERS {
        parts.iter().for_each(|check| check(run, &mut judgement.reporter(name)));
    }
}
