//! Inputs that are odd, huge or badly matched.

use groupscope_explain::{Error, Incident, Input, Intake, Options, anonymise, explain};
use groupscope_trace::GroupId;
use groupscope_trace::file::MAX_GROUPS;
use serde_json::{Value, json};

const HEADER: &str = "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS";
const ID: &str = "app-11111111-2222-3333-4444-555555555555";

fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Input, Error> {
    let mut intake = Intake::new("input", None, Options::default())?;
    intake.feed(bytes.as_ref())?;
    intake.finish()
}

fn incident(inputs: &[impl AsRef<[u8]>]) -> Incident {
    explain(&inputs.iter().map(|it| read(it).unwrap()).collect::<Vec<_>>()).unwrap()
}

fn json_of(incident: &Incident) -> Value {
    serde_json::to_value(incident.report(incident.main_group().unwrap_or(GroupId(0)))).unwrap()
}

#[test]
fn any_two_generations_may_follow_each_other() {
    let lines = [
        "Preparing to rebalance group g with old generation #",
        "Stabilized group g generation #",
        "Group g with generation # is now empty",
        "Assignment received from leader for group g for generation #",
        "[GroupId g] Bumped group epoch to #",
        "[Consumer clientId=a, groupId=g] Successfully joined group with generation #",
    ];
    let numbers = [i32::MIN, -1, 5, i32::MAX - 1, i32::MAX].map(|it| it.to_string());
    let all = || lines.iter().flat_map(|line| numbers.iter().map(|it| line.replace('#', it)));
    for (first, second) in all().flat_map(|first| all().map(move |it| (first.clone(), it))) {
        let text = format!("{first}\n{second}\nStabilized group g generation 7\n");
        assert_eq!(json_of(&incident(&[&text]))["group"], "g", "{text}");
    }
}

#[test]
fn a_member_that_tables_show_to_go_goes_once() {
    let table = |it| format!("{HEADER}\ng m{it} /10.0.0.1 c{it} 1\n\n");
    let incident = incident(&[(0..300).map(table).collect::<String>()]);
    assert_eq!(incident.layouts.len(), 300);
    assert!(incident.trace.steps.iter().all(|step| step.changes.len() < 10));
}

#[test]
fn of_too_many_groups_the_busiest_are_followed() {
    let line =
        |group: &str, generation| format!("Stabilized group {group} generation {generation}\n");
    let mut text: String = (0..MAX_GROUPS).map(|it| line(&format!("console-{it}"), 1)).collect();
    text.extend((1..4).map(|it| line("zebra", it)));
    let incident = incident(&[text]);
    assert_eq!(incident.trace.groups.len(), MAX_GROUPS);
    let report = json_of(&incident);
    assert_eq!(report["group"], "zebra");
    assert!(report["notes"].to_string().contains("with the most lines"));
}

#[test]
fn lines_inside_an_envelope_count_towards_the_limit() {
    let text = json!({"hostname": "h", "log": "\n".repeat(2_000_002)}).to_string();
    assert!(read(text).unwrap_err().cause.contains("2000000 lines"));
}

#[test]
fn an_undated_frame_does_not_cost_a_capture_its_clock() {
    let capture = fixture("recorded/java-eager/capture.pcap");
    let alone = json_of(&incident(&[&capture]));
    let beside = json_of(&incident(&[capture, fixture("byte-forms/bytes.hex")]));
    assert_eq!(beside["rebalances"], alone["rebalances"]);
    assert!(beside["notes"].to_string().contains("without a date"));
}

#[test]
fn a_group_has_no_name_until_an_input_gives_one() {
    let log = format!(
        "Successfully joined group with generation Generation{{generationId=7, memberId='{ID}', \
         protocol='range'}}"
    );
    let nameless = incident(&[&log]);
    for report in [json_of(&nameless), json_of(&anonymise(&nameless))] {
        assert_eq!(json!([report["group"], report["groups"][0]["name"]]), json!([null, null]));
    }
    let named = json_of(&incident(&[log, format!("{HEADER}\nshop {ID} /10.0.0.1 app 1\n")]));
    assert_eq!(json!([named["group"], named["layouts"][0]["group"]]), json!(["shop", "shop"]));
}

#[test]
fn a_shared_report_keeps_its_caveats() {
    let hidden = anonymise(&incident(&[fixture("recorded/java-eager/client-a.log")]));
    let notes = hidden.notes.join(" ");
    assert!(notes.contains("consumers' logs alone") && notes.contains("taken as UTC"), "{notes}");
}

#[test]
fn a_small_sync_that_gets_an_unknown_error_is_not_put_down_to_size() {
    // SyncGroup v0 for group g, generation 1, member m, with no assignments; and error -1.
    let frames = "00000019 000e 0000 00000001 000163 000167 00000001 00016d 00000000\n\
                  0000000a 00000001 ffff 00000000";
    let report = json_of(&incident(&[frames]));
    assert_eq!(report["findings"], json!([]));
    assert!(
        report["notes"].to_string().contains("SyncGroup got -1 UNKNOWN_SERVER_ERROR"),
        "{report}"
    );
}
