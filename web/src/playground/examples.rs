//! The scenarios that the page offers. The first is where a visitor lands.

pub(super) struct Example {
    pub title: &'static str,
    pub text: &'static str,
}

macro_rules! examples {
    ($($file:literal $title:literal)*) => {
        pub(super) const ALL: &[Example] = &[$(Example {
            title: $title,
            text: include_str!(concat!("../../../static/examples/", $file, ".toml")),
        }),*];
    };
}

examples! {
    "two-consumers" "Two consumers"
    "crash" "A crash and a clean stop"
    "cooperative" "Cooperative rebalance"
    "static-restart" "Static member restarts"
    "slow-consumer" "A slow consumer"
    "coordinator-moves" "The coordinator moves"
    "mixed-clients" "Java meets librdkafka"
}

pub(super) fn title_of(text: &str) -> Option<&'static str> {
    ALL.iter().find(|example| example.text == text).map(|example| example.title)
}

/// The comment that heads a scenario, as one line.
pub(super) fn about(text: &str) -> String {
    let comments = text.lines().map_while(|line| line.strip_prefix('#')).take(4);
    comments.map(str::trim).collect::<Vec<_>>().join(" ")
}
