//! `groupscope run` on Aeron's schemes.

mod common;

use common::groupscope;

const CRASH: &str = "static/examples/schemes/crash.toml";

#[test]
fn a_run_tells_what_happened_under_each_scheme() {
    insta::assert_snapshot!(groupscope(&["run", CRASH], "").stdout);
}

#[test]
fn json_lists_messages_only_when_asked() {
    let frames = "static/examples/schemes/frames.toml";
    assert!(groupscope(&["run", frames, "--json"], "").json().get("messages").is_none());
    let listed = groupscope(&["run", frames, "--json", "--messages"], "").json();
    // As real Aeron gives them.
    assert_eq!(
        [0, 1, 2, 3].map(|it| listed["messages"][it]["position"].clone()),
        [64, 128, 224, 256]
    );
    assert_eq!(
        listed["messages"][0]["schemes"]["broadcast"]["by"],
        serde_json::json!(["a", "b", "c"])
    );
    assert_ne!(listed["messages"][41]["padding"], 0);
}

#[test]
fn each_kind_refuses_what_is_for_the_other() {
    groupscope(&["compare", CRASH], "")
        .assert_fails(1, "crash.toml:4:1: this scenario is of kind `schemes`");
    groupscope(&["run", CRASH, "--pcapng", "x"], "")
        .assert_fails(2, "--pcapng is for a consumer group's");
    groupscope(&["run", "static/examples/crash.toml", "--messages"], "")
        .assert_fails(2, "--messages is for");
    groupscope(&["run", "-"], "version = 1\nkind = \"scheme\"")
        .assert_fails(1, "2:8: `kind` must be \"schemes\"");
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let text = "version = 1\nkind = \"schemes\"\nevents = [{ at = 0, start = \"a\u{202e}\" }, { at = \"1s\", kill = \"a\u{202e}\" }]";
    let printed = groupscope(&["run", "-", "--messages"], text).stdout;
    assert!(printed.contains("a\\u{202e} is killed") && !printed.contains('\u{202e}'));
}
