//! Editing a scenario's text.

use groupscope_sim::{Draft, Scenario, Verb};

fn edit(text: &str, change: impl FnOnce(&mut Draft)) -> String {
    let mut draft = Draft::new(text).unwrap();
    change(&mut draft);
    let edited = draft.to_string();
    Scenario::parse(&edited).unwrap_or_else(|problem| panic!("{problem} in:\n{edited}"));
    edited
}

#[test]
fn scenarios_are_equal_by_meaning_and_not_by_layout() {
    let text = "version = 1\nseed = 4\nduration = '9s'\nevents = [{ at = '1s', start = 'a' }]\n\
        [topics]\nt = 2\n[broker]\ngroup.initial.rebalance.delay.ms = 500\n[consumer]\nsession.timeout.ms = 7000\n";
    let parse = |text: &str| Scenario::parse(text).unwrap();
    assert_eq!(parse(&format!("# Moved\n{}", edit(text, |_| {}))), parse(text));
    for (old, new) in [
        ("4", "5"),
        ("9s", "8s"),
        ("1s", "2s"),
        ("'a'", "'b'"),
        ("2", "3"),
        ("500", "600"),
        ("7000", "8000"),
    ] {
        assert_ne!(parse(&text.replace(old, new)), parse(text), "{old}");
    }
}

#[test]
fn comments_and_order_survive() {
    let text = "# Ours\nversion = 1\n\n[topics]\norders = 6 # busy\n\n# First\n[[events]]\nat = \"0s\"\nstart = \"a\"\n";
    let edited = edit(text, |draft| {
        draft.set_topic("orders", 8);
        draft.set(None, "session.timeout.ms", "9000");
        let stall = draft.add_event(12_030, Verb::Stall, "a");
        draft.set_length(stall, 20_000);
    });
    let expected = "# Ours\nversion = 1\n\n[topics]\norders = 8 # busy\n\n[consumer]\n\"session.timeout.ms\" = 9000\n\n\
        # First\n[[events]]\nat = \"0s\"\nstart = \"a\"\n\n[[events]]\nat = \"12.03s\"\nstall = \"a\"\nfor = \"20s\"\n";
    assert_eq!(edited, expected);
}

#[test]
fn json_and_inline_tables_become_sections() {
    let json = r#"{"version": 1, "topics": {"orders": {"partitions": 2, "rate": 5}}, "events": [{"at": "0s", "start": "a"}]}"#;
    let inline = "version = 1\ntopics = { orders = { partitions = 2, rate = 5 } }\nevents = [{ at = \"0s\", start = \"a\" }]";
    for text in [json, inline] {
        let edited = edit(text, |draft| {
            draft.set_topic("orders", 3);
            draft.add_event(5000, Verb::MoveCoordinator, "2");
        });
        let scenario = Scenario::parse(&edited).unwrap();
        let orders = scenario.topics()["orders"];
        assert_eq!(
            (orders.partitions, orders.rate, scenario.events().len()),
            (3, 5.0, 2),
            "{edited}"
        );
    }
}

#[test]
fn a_key_written_with_bare_dots_is_changed_in_place() {
    let text = "version = 1\n[topics]\naudit.log = { partitions = 1, rate = 5 }\n[consumer]\nsession.timeout.ms = 9000\n";
    let edited = edit(text, |draft| {
        draft.set(None, "session.timeout.ms", "12000");
        draft.set_topic("audit.log", 2);
    });
    assert_eq!(edited, text.replace("9000", "12000").replace("partitions = 1", "partitions = 2"));
}

#[test]
fn a_removed_topic_leaves_every_subscription() {
    let text = "version = 1\n[topics]\na = 1\nb = 1\n[consumer]\ntopics = ['a', 'b']\n[[events]]\nat = 0\nstart = 'x'\ntopics = 'a'\n";
    let scenario = Scenario::parse(&edit(text, |draft| draft.remove_topic("a"))).unwrap();
    assert_eq!(scenario.defaults().topics(), ["b"]);
}

#[test]
fn a_consumer_with_a_number_for_a_name_stays_text() {
    let edited = edit("version = 1\n[topics]\na = 1\n", |draft| {
        let start = draft.add_event(0, Verb::Start, "007");
        draft.set(Some(start), "group.instance.id", "007");
    });
    assert_eq!(edited.matches("\"007\"").count(), 2, "{edited}");
}
