//! Tables as incidents, rehearsals, and stand-ins for names.

mod anonymise;
mod rehearse;
mod tables;

use groupscope_explain::{Incident, Input, Intake, explain, pcapng};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Analysis, Cause, GroupId, Summary, Trace};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const RUNS: [&str; 3] = ["java-eager", "java-cooperative", "java-kip848"];
const CLIENT_LOGS: [&str; 4] = ["client-a.log", "client-b.log", "client-c.log", "client-d.log"];
const TABLES: [&str; 2] = ["describe.txt", "describe-members.txt"];
const GROUP: GroupId = GroupId(0);

fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!("{ROOT}/tests/fixtures/{path}")).unwrap()
}

fn input(name: &str, bytes: &[u8]) -> Input {
    let mut intake = Intake::new(name, None, Default::default()).unwrap();
    intake.feed(bytes).unwrap();
    intake.finish().unwrap()
}

fn pasted(text: impl AsRef<[u8]>) -> Incident {
    explain(&[input("paste", text.as_ref())]).unwrap()
}

fn recorded(run: &str, files: &[&str]) -> Incident {
    let inputs = files.iter().map(|it| input(it, &fixture(&format!("recorded/{run}/{it}"))));
    explain(&inputs.collect::<Vec<_>>()).unwrap()
}

#[track_caller]
fn simulate(text: &str) -> Trace {
    let simulation = Scenario::parse(text).and_then(Simulation::run);
    simulation.unwrap_or_else(|problem| panic!("{problem:?}\n{text}")).trace().clone()
}

fn played(trace: &Trace) -> Incident {
    let mut incident = Incident::default();
    incident.trace = trace.clone();
    incident
}

/// The run as a capture of its frames shows it.
fn captured(trace: &Trace) -> Incident {
    pasted(pcapng(trace, None).unwrap())
}

fn summary(trace: &Trace, group: GroupId) -> Summary {
    Summary::new(trace, &Analysis::new(trace, group))
}

fn causes(trace: &Trace) -> Vec<Cause> {
    summary(trace, GROUP).rebalances.iter().map(|it| it.cause).collect()
}
