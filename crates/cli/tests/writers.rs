//! The commands for those who write pages and lessons: `lesson`, `diagram` and `site`.

#[allow(dead_code, reason = "these commands print no JSON")]
mod common;

use std::fs;

use common::{Outcome, groupscope};

const CRASH: &str = "static/examples/crash.toml";
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The example in the manual, which has one of each kind of block.
fn example() -> String {
    let manual = fs::read_to_string(format!("{ROOT}/docs/lessons.md")).unwrap();
    manual.split("````markdown\n").nth(1).unwrap().split("````").next().unwrap().to_owned()
}

fn check(text: impl AsRef<[u8]>) -> Outcome {
    groupscope(&["lesson", "-"], text)
}

#[test]
fn every_lesson_is_listed_and_holds() {
    let outcome = groupscope(&["lesson", "static/lessons/index.md"], "");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    let files = fs::read_dir(format!("{ROOT}/static/lessons")).unwrap().count();
    assert_eq!(outcome.stdout.lines().count(), files - 1, "{}", outcome.stdout);
}

#[test]
fn a_lesson_reads_alike_as_editors_save_it() {
    let text = example();
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let windows = format!("\u{feff}\n{}", text.replace('\n', "\r\n"));
    for saved in [text.clone().into_bytes(), windows.into_bytes(), utf16.collect()] {
        assert_eq!(check(saved).stdout, "<stdin>: 4 claims and 2 questions hold\n");
    }
}

#[test]
fn each_way_to_drift_from_the_simulator_is_caught_on_its_line() {
    let text = example();
    for (right, wrong, complaint) in [
        ("[45 s]", "[30 s]", "the lesson says `30 s`, but the run gives 45 s"),
        ("[45 s](<is: setting session.timeout.ms>)", "45 s", "nothing checks the number 45"),
        (
            "(<is: setting session.timeout.ms>)",
            "(is: setting session.timeout.ms)",
            "angle brackets",
        ),
        ("show: 20s b event", "show: 20s z event", "the run has no step `20s z event`"),
        ("is session_expired", "is member_left", "but the run gives session_expired"),
        ("rebalances[1].cause", "rebalances[9].cause", "the run has no `9`"),
        ("orders = 4", "orders = four", "not valid TOML"),
        ("toml sequence", "toml sequins", "`sequins` is not one of"),
        ("Two consumers", "~99 consumers", "nothing checks the number 99"),
        ("[45 s]", "[45000 hours]", "the lesson says `45000 hours`"),
        ("[ends its session]", "[ends 9 sessions]", "the lesson says `ends 9 sessions`"),
        ("Two consumers", "[Two](#nowhere) consumers", "`#nowhere` is no link"),
        ("toml predict", "predict", "write `toml predict`"),
        ("answer =", "anser =", "`anser` is not one of"),
        ("version: 1", "version: 2", "this release reads `version: 1`"),
    ] {
        let line = text.lines().position(|line| line.contains(right)).unwrap() + 1;
        let outcome = check(text.replacen(right, wrong, 1));
        outcome.assert_fails(1, &format!("<stdin>:{line}: "));
        outcome.assert_fails(1, complaint);
    }
}

#[test]
fn a_question_must_have_one_answer_that_the_simulator_gives() {
    for (right, wrong, complaint) in [
        ("\"2 and 3\" =", "\"0 and 1\" =", "`2 and 3` must be among the choices"),
        (
            "right = \"2 and 3",
            "right = \"nothing",
            "takes `nothing` to be right, but the run gives 2 and 3",
        ),
        ("= 9000", "= 30000", "the solution misses a goal"),
        ("at most 35 s", "at most 5 min", "meets the goals before anything is fixed"),
        ("at most 35 s", "at most 3m", "meets the goals before anything is fixed"),
        ("at most 35 s", "at most 35 eggs", "`35 eggs` is no number or time"),
        ("= 45000", "= 10000", "`session.timeout.ms` is 45 s in the scenario"),
    ] {
        check(example().replacen(right, wrong, 1)).assert_fails(1, complaint);
    }
}

#[test]
fn other_front_matter_is_passed_over_and_a_link_needs_its_lesson() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("mine.md");
    let text = example().replacen("---\n", "---\ntitle: Mine\n", 1);
    fs::write(&file, text + "\n[Itself](mine.md), and [another](nosuch.md).\n").unwrap();
    let outcome = groupscope(&["lesson", file.to_str().unwrap()], "");
    outcome.assert_fails(1, "there is no `nosuch.md` beside");
    outcome.assert_fails(1, "found 1 flaw");
}

#[test]
fn a_lesson_past_a_limit_is_refused() {
    check(example() + &"> ".repeat(5000)).assert_fails(1, "nested more than 32 levels");
    check(example() + &"a".repeat(300_000)).assert_fails(1, "over the limit of 256 KiB");
}

#[test]
fn a_diagram_has_the_steps_that_run_prints() {
    let printed = groupscope(&["run", CRASH], "").stdout;
    let mermaid = groupscope(&["diagram", CRASH, "--mermaid"], "").stdout;
    let svg = groupscope(&["diagram", CRASH], "").stdout;
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let dashed = svg.descendants().filter(|it| it.has_attribute("stroke-dasharray")).count();
    assert_eq!([mermaid.matches("-->>").count(), dashed], [printed.matches(" ← ").count(); 2]);

    let part = ["diagram", CRASH, "--mermaid", "--from", "b LeaveGroup request", "--to", "14s"];
    assert_eq!(
        groupscope(&part, "").stdout.lines().map(str::trim).skip(5).collect::<Vec<_>>(),
        [
            "p1->>p3: LeaveGroup",
            "Note over p3: PreparingRebalance",
            "p3-->>p1: LeaveGroup ok",
            "Note over p1: closed"
        ]
    );
}

#[test]
fn a_diagram_that_cannot_be_drawn_says_why() {
    let draw = |flags: &[&str]| groupscope(&[&["diagram", CRASH], flags].concat(), "");
    draw(&["--from", "soon"]).assert_fails(2, "`soon` names no step");
    draw(&["--to", "z JoinGroup"]).assert_fails(1, "the run has no step");
    draw(&["--from", "20s", "--to", "10s"]).assert_fails(1, "nothing happens in that part");
    groupscope(&["diagram", "static/examples/deploy.toml"], "").assert_fails(1, "limit of 300");
}

#[test]
fn site_overwrites_nothing() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("index.html"), "mine").unwrap();
    groupscope(&["site", dir.path().to_str().unwrap()], "").assert_fails(1, "is not empty");
    assert_eq!(fs::read_to_string(dir.path().join("index.html")).unwrap(), "mine");
}
