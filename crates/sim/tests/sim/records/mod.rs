//! Records: batches, commit modes, and what each rebalance or fault costs.

mod cases;
mod faults;
mod oracle;
mod pace;
mod sigkill;

use groupscope_trace::Records;

use crate::support::{Run, run};

/// Each event is the inside of an inline table.
#[track_caller]
fn play(duration: &str, topics: &str, consumer: &str, events: &[&str]) -> Run {
    let events: String = events.iter().map(|event| format!("{{ {event} }},\n")).collect();
    run(&format!(
        "version = 1\nduration = '{duration}'\nevents = [\n{events}]\n[topics]\n{topics}\n[consumer]\n{consumer}\n"
    ))
}

impl Run {
    fn records(&self) -> &Records {
        self.summary.records.as_ref().unwrap()
    }
}
