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
