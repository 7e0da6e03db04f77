//! Captures, logs and tables, from the first byte to the report and all that can be made of it.

use groupscope_explain::{Incident, Intake, Options, anonymise, explain, pcapng, rehearse};
use groupscope_sim::Scenario;
use groupscope_trace::file::{MAX_TIME_MS, Saved};
use groupscope_trace::{GroupId, narrate};

const MAX_GROUPS: usize = 3;

pub(crate) fn incident(bytes: &[u8]) -> bool {
    let read = || {
        let mut intake = Intake::new("input", Some(bytes.len() as u64), Options::default())?;
        // An odd size, so that pieces end inside headers.
        bytes.chunks(1021).try_for_each(|piece| intake.feed(piece))?;
        explain(&[intake.finish()?])
    };
    let Ok(incident) = read() else { return false };
    assert!(incident.trace.steps.is_sorted_by_key(|step| step.at_ms), "time goes back");
    let nameless = anonymise(&incident);
    for group in (0..incident.trace.groups.len().clamp(1, MAX_GROUPS)).map(GroupId) {
        assert_eq!(
            use_up(&nameless, group),
            use_up(&incident, group),
            "rows differ once anonymised"
        );
    }
    true
}

/// Returns the number of rows.
fn use_up(incident: &Incident, group: GroupId) -> usize {
    let report = incident.report(group);
    serde_json::to_string(&report).unwrap();
    let trace = &incident.trace;
    let mut now = report.analysis.before(trace, 0);
    (0..trace.steps.len()).for_each(|step| drop(narrate(trace, step, &mut now)));
    if let Ok(rehearsal) = rehearse(incident, group) {
        Scenario::parse(&rehearsal.scenario).unwrap();
    }
    let alone = incident.only(group);
    let _ = pcapng(&alone.trace, alone.began_unix_ms);
    if !alone.trace.steps.is_empty() && trace.end_ms <= MAX_TIME_MS {
        let refusal = Saved::read(&alone.saved().write()).err().map(|it| it.to_string());
        let is_over_a_limit =
            |cause: &String| cause.contains("the limit") || cause.contains("too large");
        assert!(refusal.as_ref().is_none_or(is_over_a_limit), "{refusal:?}");
    }
    report.rows.len()
}
