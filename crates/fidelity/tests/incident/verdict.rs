//! Compares what `explain` makes of a recording with the story that was played.

use std::fs;
use std::path::{Path, PathBuf};

use groupscope_explain::{Input, Intake, Options, explain};
use serde_json::Value;

use crate::host::Library;
use crate::story::{Deed, Group, NAMES, STORY};

/// Reads the capture and the broker's log, each alone and then with the clients' logs.
pub(crate) fn faults(group: Group, dir: &Path) -> Vec<String> {
    let logs = group.logs(dir);
    // At its default level, librdkafka logs nothing while all is well.
    let logs: Vec<_> = logs.into_iter().filter(|log| log.metadata().unwrap().len() > 0).collect();
    let mut faults = Vec::new();
    for source in ["capture.pcap", "broker.log"] {
        for logs in [&[][..], &logs] {
            let files = [&[dir.join(source)], logs].concat();
            let with = if logs.is_empty() { "alone" } else { "with the clients' logs" };
            let title = format!("{}, from {source} {with}", group.title());
            match check(group, &files, !logs.is_empty()) {
                Ok(causes) => println!("{title}: {causes}"),
                Err(fault) => faults.push(format!("{title}: {fault}")),
            }
        }
    }
    faults
}

fn check(group: Group, files: &[PathBuf], has_logs: bool) -> Result<String, String> {
    let inputs = files.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?;
    let incident = explain(&inputs).map_err(|error| error.to_string())?;
    let id = incident.group_named(&group.id()).ok_or("the group was not found")?;
    let report = incident.report(id);
    let json = serde_json::to_value(&report).unwrap();
    let rows = json["rebalances"].as_array().unwrap();

    // Only Java says why it leaves, and only in the classic protocol.
    let gives_reasons = group.library == Library::Java && !group.is_kip848;
    let shows_the_stall = gives_reasons || has_logs;
    let falls_silent = group.library == Library::Librdkafka && group.is_kip848;
    let expected = STORY.map(|(deed, name)| match deed {
        Deed::Join => format!("member_joined {name}"),
        Deed::Kill => format!("session_expired {name}"),
        Deed::Stall if falls_silent => format!("session_expired {name}"),
        Deed::Stall if shows_the_stall => format!("poll_interval_exceeded {name}"),
        Deed::Close | Deed::Stall => format!("member_left {name}"),
    });
    // A KIP-848 member id holds no name, so a member is known by the order in which it joined.
    let name_of = |trigger: &Value| {
        let joined = rows.iter().position(|row| row["trigger"] == *trigger && !trigger.is_null());
        joined.and_then(|place| NAMES.get(place)).unwrap_or(&"?")
    };
    let told =
        |row: &Value| format!("{} {}", row["cause"].as_str().unwrap(), name_of(&row["trigger"]));
    let found: Vec<_> = rows.iter().map(told).collect();
    if found != expected {
        return Err(format!("\n  expected {expected:?}\n     found {found:?}"));
    }
    for (row, name) in rows.iter().zip(NAMES).filter(|_| !group.is_kip848) {
        if !row["trigger"].as_str().unwrap().starts_with(&format!("{name}-")) {
            return Err(format!("{} is not a member id of {name}", row["trigger"]));
        }
    }

    let findings = json["findings"].as_array().unwrap();
    if findings.iter().any(|it| it["kind"] == "poll_interval_exceeded") != shows_the_stall {
        return Err(format!(
            "the stall shows: {shows_the_stall}, but the findings are {findings:?}"
        ));
    }

    let points_to_logs = |note: &String| {
        ["log", "missed poll", "clean stop"].iter().all(|words| note.contains(words))
    };
    if report.notes.iter().any(points_to_logs) == shows_the_stall {
        let wanted = if shows_the_stall { "no note" } else { "a note" };
        return Err(format!("expected {wanted} on what a client's log tells: {:?}", report.notes));
    }
    Ok(found.join(", "))
}

fn read(file: &Path) -> Result<Input, String> {
    let (name, bytes) = (file.file_name().unwrap().to_str().unwrap(), fs::read(file).unwrap());
    let read = || {
        let mut intake = Intake::new(name, Some(bytes.len() as u64), Options::default())?;
        intake.feed(&bytes)?;
        intake.finish()
    };
    read().map_err(|error| format!("{name}: {error}"))
}
