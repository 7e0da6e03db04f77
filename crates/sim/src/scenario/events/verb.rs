//! The kinds of event, and the keys that each takes.

/// The key that says what an event does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    Start,
    Stop,
    Kill,
    Stall,
    Disconnect,
    Subscribe,
    Grow,
    MoveCoordinator,
    Scale,
    Restart,
    CrashLoop,
}

impl Verb {
    pub(crate) const ALL: [Self; 11] = [
        Self::Start,
        Self::Stop,
        Self::Kill,
        Self::Stall,
        Self::Disconnect,
        Self::Subscribe,
        Self::Grow,
        Self::MoveCoordinator,
        Self::Scale,
        Self::Restart,
        Self::CrashLoop,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Kill => "kill",
            Self::Stall => "stall",
            Self::Disconnect => "disconnect",
            Self::Subscribe => "subscribe",
            Self::Grow => "grow",
            Self::MoveCoordinator => "move_coordinator",
            Self::Scale => "scale",
            Self::Restart => "restart",
            Self::CrashLoop => "crash_loop",
        }
    }

    /// The further key that the event needs, and an example of its value.
    pub(crate) fn argument(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Stall | Self::Disconnect => Some(("for", "\"20s\"")),
            Self::Subscribe => Some(("topics", "[\"orders\"]")),
            Self::Grow => Some(("partitions", "12")),
            _ => None,
        }
    }

    /// The keys of an event that takes consumer settings, apart from those.
    pub(crate) fn own_keys(self) -> &'static [&'static str] {
        match self {
            Self::Scale => &["at", "to", "batch", "how", "wait_for", "pause"],
            Self::Restart => &["at", "batch", "surge", "how", "down", "wait_for", "pause"],
            Self::CrashLoop => &["at", "times", "up", "down", "max_down", "how"],
            _ => &["at"],
        }
    }
}
