//! The scenarios that the page offers. The first is where a visitor lands, and only its text is in
//! the first load.

pub(super) const FIRST: &str = include_str!("../../../static/examples/two-consumers.toml");

macro_rules! examples {
    ($($group:literal { $($file:literal $title:literal)* })*) => {
        /// The titles, under their headings.
        pub(super) const GROUPS: &[(&str, &[&str])] = &[$(($group, &[$($title),*])),*];
        /// In the same order. Reach it only through the editing part.
        pub(super) static TEXTS: &[&str] =
            &[$($(include_str!(concat!("../../../static/examples/", $file, ".toml"))),*),*];
    };
}

examples! {
    "Basics" {
        "two-consumers" "Two consumers"
        "crash" "A crash and a clean stop"
        "cooperative" "Cooperative rebalance"
        "static-restart" "Static member restarts"
        "slow-consumer" "A slow consumer"
        "coordinator-moves" "The coordinator moves"
        "mixed-clients" "Java meets librdkafka"
    }
    "Rollouts and KIP-848" {
        "deploy" "A deploy of 40 consumers"
        "kip-848" "A first KIP-848 group"
        "to-kip-848-and-back" "To KIP-848 and back"
        "kip-848-refused" "KIP-848 is refused"
        "rolling-to-cooperative" "A rollout that cannot work"
        "two-names-for-roundrobin" "Two names for round robin"
    }
    "Who reads what" {
        "idle-under-range" "Range leaves a consumer idle"
        "uneven-load" "Even counts, uneven load"
        "shared-instance-id" "Two processes, one instance id"
        "new-topic-never-assigned" "A new topic is never assigned"
        "one-group-different-topics" "One group, different topics"
    }
    "Refused commits" {
        "commit-loses-assignment" "A commit loses the assignment"
        "one-stop-many-rebalances" "One stop, many rebalances"
        "commit-during-rebalance" "A commit crashes the consumer"
    }
    "Timeouts and loops" {
        "slow-record" "One slow record, for ever"
        "left-and-never-returned" "Left and never came back"
        "no-background-heartbeat" "No background heartbeat"
        "session-expires" "A session expires"
        "group-too-large" "Join, sync, error, repeat"
    }
}

pub(super) fn or_first(text: &str) -> &str {
    if text.is_empty() { FIRST } else { text }
}

pub(super) fn titles() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().flat_map(|(_, titles)| titles.iter().copied())
}

/// Any other text than the first has come through the editing part.
pub(super) fn title_of(text: &str) -> Option<&'static str> {
    titles().nth(if text == FIRST { 0 } else { super::editing::find_example(text)? })
}

/// The comment that heads a scenario, as one line.
pub(super) fn about(text: &str) -> String {
    let comments = text.lines().map_while(|line| line.strip_prefix('#')).take(4);
    comments.map(str::trim).collect::<Vec<_>>().join(" ")
}
