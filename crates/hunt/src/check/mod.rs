//! The checkers, one a file. Each reads the trace and its frames, and nothing of the simulator.

mod commits;
mod fencing;
mod generations;
mod healing;
mod last_plan;
mod owners;
mod replies;
mod survival;

use std::panic::{AssertUnwindSafe, catch_unwind};

use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::Trace;
use groupscope_wire::ApiKey;

use crate::exchange::Exchange;
use crate::{Hazard, Verdict};

type Checker = fn(&Run<'_>, &mut Verdict);

const CHECKERS: [(&str, Checker); 7] = [
    ("owners", owners::check),
    ("fencing", fencing::check),
    ("generations", generations::check),
    ("replies", replies::check),
    ("commits", commits::check),
    ("survival", survival::check),
    ("healing", healing::check),
];

/// The scenario is refused, or passes a limit.
const REFUSED: &str = "refused";
const PANIC: &str = "panic";

struct Run<'a> {
    trace: &'a Trace,
    exchanges: Vec<Exchange<'a>>,
}

/// Runs a scenario, which must end with time to heal, past every checker.
pub fn judge(text: &str) -> Verdict {
    let mut verdict = Verdict::default();
    let (name, message) = match catch_unwind(AssertUnwindSafe(|| run(text, &mut verdict))) {
        Ok(Ok(())) => return verdict,
        Ok(Err(problem)) => (REFUSED, problem.to_string()),
        Err(panic) => {
            let literal = panic.downcast_ref::<&str>().map(|text| text.to_string());
            (PANIC, literal.or(panic.downcast_ref::<String>().cloned()).unwrap_or_default())
        }
    };
    verdict.checker = name;
    verdict.fail(0, message);
    verdict
}

/// Every name that a finding can have.
pub fn names() -> Vec<&'static str> {
    let checkers = CHECKERS.iter().map(|(name, _)| *name);
    checkers.chain([REFUSED, PANIC]).chain(Hazard::ALL.map(Hazard::name)).collect()
}

fn run(text: &str, verdict: &mut Verdict) -> Result<(), Problem> {
    let simulation = Simulation::run(Scenario::parse(text)?)?;
    let trace = simulation.trace();
    let run = Run { trace, exchanges: Exchange::all(trace) };
    for (name, check) in CHECKERS {
        verdict.checker = name;
        check(&run, verdict);
    }
    Ok(())
}

impl<'a> Run<'a> {
    fn exchanges_of(&self, api: ApiKey) -> impl DoubleEndedIterator<Item = &Exchange<'a>> {
        self.exchanges.iter().filter(move |exchange| exchange.asked.api == api)
    }

    fn sender(&self, exchange: &Exchange<'_>) -> &str {
        self.trace.name(exchange.asked.client)
    }
}
