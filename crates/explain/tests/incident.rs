//! Reports and trace files, on traces whose truth the simulator knows.

use groupscope_explain::{Incident, Input, Intake, Options, explain};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::file::{MAX_IMPORTED_FRAME_BYTES, MAX_STEPS, Saved};
use groupscope_trace::{GroupId, Move, Stimulus};
use groupscope_wire::ApiKey;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/recorded/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn read(bytes: &[u8], piece_bytes: usize) -> Input {
    let mut intake = Intake::new("input", None, Options::default()).unwrap();
    bytes.chunks(piece_bytes).for_each(|piece| intake.feed(piece).unwrap());
    intake.finish().unwrap()
}

fn captured() -> Incident {
    explain(&[read(&fixture("java-eager/capture.pcap"), 1 << 16)]).unwrap()
}

fn reopened(incident: &Incident) -> Incident {
    explain(&[read(incident.trace_file().unwrap().as_bytes(), 1 << 20)]).unwrap()
}

#[test]
fn the_size_of_the_pieces_changes_nothing() {
    for name in ["java-eager/capture.pcap", "java-eager/broker.log"] {
        let traces = [5, 1 << 20].map(|size| explain(&[read(&fixture(name), size)]).unwrap().trace);
        assert!(traces[0] == traces[1] && traces[0].steps.len() > 10, "{name}");
    }
}

#[test]
fn the_moves_of_a_simulated_trace_add_up_to_its_own_count() {
    for run in ["java-eager", "java-cooperative", "java-kip848"] {
        let text = String::from_utf8(fixture(&format!("{run}/scenario.toml"))).unwrap();
        let trace = Simulation::run(Scenario::parse(&text).unwrap()).unwrap().trace().clone();
        let file = Saved { trace, ..Saved::default() }.write();
        let incident = explain(&[read(file.as_bytes(), 1 << 20)]).unwrap();
        let report = incident.report(GroupId(0));
        assert!(report.summary.totals.moved > Some(10));
        for (row, counted) in report.rows.iter().zip(&report.summary.rebalances) {
            let moved = row.moves.as_ref().map(|moves| moves.iter().map(Move::count).sum());
            assert_eq!(moved, counted.moved, "{run}, generation {}", counted.generation);
        }
    }
}

#[test]
fn one_group_of_several_keeps_its_rows_and_places() {
    let other = String::from_utf8(fixture("java-cooperative/broker.log")).unwrap();
    let logs =
        [other.replace("checkout", "billing").into_bytes(), fixture("java-eager/broker.log")];
    let incident = explain(&logs.map(|log| read(&log, 1 << 20))).unwrap();
    for group in [GroupId(0), GroupId(1)] {
        let alone = incident.only(group);
        assert!(alone.trace.steps.len() < incident.trace.steps.len());
        let rows = |report| serde_json::to_value(report).unwrap()["rebalances"].take();
        assert_eq!(rows(alone.report(GroupId(0))), rows(incident.report(group)));
        assert_eq!(reopened(&alone).trace, alone.trace);
    }
}

#[test]
fn a_long_capture_is_saved_without_its_oldest_heartbeats() {
    let mut incident = captured();
    let steps = &mut incident.trace.steps;
    let is_routine = |it: &&groupscope_trace::Step| {
        it.message().is_some_and(|it| it.api == ApiKey::HEARTBEAT && it.request.is_some())
    };
    let mut reply = steps.iter().rfind(is_routine).unwrap().clone();
    let mut request = steps[reply.message().unwrap().request.unwrap()].clone();
    (request.at_ms, reply.at_ms) = (incident.trace.end_ms, incident.trace.end_ms);
    while steps.len() <= MAX_STEPS + 1000 {
        let Stimulus::Message(message) = &mut reply.stimulus else { unreachable!() };
        message.request = Some(steps.len());
        steps.extend([request.clone(), reply.clone()]);
    }
    let saved = incident.saved();
    assert!(saved.is_trimmed && (MAX_STEPS / 2..=MAX_STEPS).contains(&saved.trace.steps.len()));
    for step in &saved.trace.steps {
        if let Some((reply, request)) = step.message().and_then(|it| Some((it, it.request?))) {
            assert_eq!(saved.trace.steps[request].message().unwrap().api, reply.api);
        }
    }
    let rows = captured().report(GroupId(0)).summary.rebalances;
    incident.trace = saved.trace;
    assert_eq!(incident.report(GroupId(0)).summary.rebalances, rows);
}

#[test]
fn a_frame_of_a_megabyte_is_saved_and_one_past_the_limit_loses_its_bytes() {
    for (size, kept) in [(1 << 20, Some(1 << 20)), (MAX_IMPORTED_FRAME_BYTES + 1, None)] {
        let mut incident = captured();
        let at = incident.trace.steps.iter().position(|step| step.message().is_some()).unwrap();
        let Stimulus::Message(message) = &mut incident.trace.steps[at].stimulus else {
            unreachable!()
        };
        message.bytes = Some(vec![0; size].into());
        let again = reopened(&incident);
        assert_eq!(
            again.trace.steps[at].message().unwrap().bytes.as_ref().map(|it| it.len()),
            kept
        );
    }
}
