use groupscope_aeron::{Report, Scenario, edited, is_schemes};

use crate::text;

#[track_caller]
fn check(settings: &str, events: &str, expected: &str) {
    let problem = Scenario::parse(&text(settings, events)).unwrap_err().to_string();
    assert!(problem.starts_with(expected), "{problem}");
}

#[test]
fn a_wrong_setting_is_refused_at_its_line() {
    check("[stream]\nrat = 5", "", "line 4: unknown key `stream.rat`; did you mean `stream.rate`?");
    check("rate = 5", "", "line 3: unknown key `rate`; it belongs under `[stream]`");
    check(
        "[worker]\narchive = false",
        "",
        "line 4: unknown key `worker.archive`; it belongs above the first table",
    );
    check(
        "stream = { mtu = 8224, term_length = 65536 }",
        "",
        "line 3: `stream.mtu` must be at most an eighth of a term",
    );
    check("stream.mtu = 1000", "", "line 3: `stream.mtu` must be a multiple of 32");
    check("stream.term_length = 100000", "", "line 3: `stream.term_length` must be a power of two");
    check(
        "stream.term_length = 65536\nstream.payload = [1, 8193]",
        "",
        "line 4: `stream.payload` must be a whole number from 0 to 8192; Aeron",
    );
    check("stream.payload = []", "", "line 3: `stream.payload` must be a size");
    check("stream.deal = \"hash\"", "", "line 3: `stream.deal` must be \"key\" or \"round-robin\"");
    check(
        "duration = \"5s\"",
        "5s kill a",
        "line 3: `duration` must be after the last event, at 5 s",
    );
}

#[test]
fn limits_are_stated() {
    check("duration = \"11m\"", "", "line 3: `duration` must be from 1 ms to 10 min");
    check(
        "stream.rate = 20000",
        "",
        "line 3: that is 400,000 messages in this run, and the limit is 200,000",
    );
    check("", "10m kill a", "line 8: `at` must be before 10 min");
    check("stream.shards = 33", "", "line 3: `stream.shards` must be a whole number from 1 to 32");
    let many: String = (0..10).map(|it| format!("1s start w{it};")).collect();
    check("", &many, "line 36: `w9` is over the limit of 12 workers");
    check(
        "",
        &"1s restart publisher;".repeat(200),
        "line 604: a scenario holds at most 200 events",
    );
}

#[test]
fn an_event_must_fit_the_story() {
    check("", "1s start a", "line 9: `a` is running already");
    check("", "1s kill z", "line 9: `z` is not running by then");
    check("", "1s pause a 5s; 2s kill a", "line 13: `a` is still paused by then");
    check("", "1s pause a", "line 7: this event needs a length");
    check("", "1s kill a 5s", "line 10: only `pause` takes `for`");
    check("", "1s restart a", "line 9: `restart` must be \"publisher\"");
    check("", "1s stall a", "line 9: unknown key `stall`");
}

#[test]
fn json_and_a_windows_file_read_like_clean_toml() {
    let clean = text("[stream]\nshards = 2", "1s kill a");
    let json = r#"{"version": 1, "kind": "schemes", "stream": {"shards": 2},
        "events": [{"at": "1s", "kill": "a"}, {"at": 0, "start": ["a", "b", "c"]}]}"#;
    for other in [json, &format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        assert!(is_schemes(other));
        assert_eq!(Scenario::parse(other), Ok(Scenario::parse(&clean).unwrap()));
    }
    assert!(!is_schemes("version = 1\n[topics]\nkind = 3"));
}

#[test]
fn an_edit_keeps_comments() {
    let before = text("archive = true # on\n", "");
    let after = edited(&edited(&before, "archive", "false").unwrap(), "stream.deal", "round-robin")
        .unwrap();
    assert!(after.contains("archive = false # on"), "{after}");
    assert_eq!(
        Scenario::parse(&after),
        Scenario::parse(&text("archive = false\nstream.deal = \"round-robin\"", ""))
    );
}

#[test]
fn every_example_plays_under_every_scheme() {
    let dir = concat!(env!("CARGO_MANIFEST_DIR"), "/../../static/examples/schemes");
    let texts: Vec<_> = std::fs::read_dir(dir)
        .unwrap()
        .map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap())
        .collect();
    assert_eq!(texts.len(), 6);
    for text in texts {
        let report = Report::run(Scenario::parse(&text).unwrap());
        assert!(report.plays.iter().all(|it| it.outcome.is_ok()), "{text}");
        assert_eq!(report.caveats().len(), usize::from(text.contains("pause =")), "{text}");
    }
}
