//! The refusals that a simulated member takes differently. docs/clients.md gives the reasons.

use crate::transcript::{Line, Transcript};

/// The whole of a difference. Everything else in its case must be equal.
pub(crate) enum Known {
    /// What the real and the simulated member each do between parting and meeting again.
    Detours(String, String),
    /// Lines with this title differ, and the real client's threads decide how many it has and where.
    Racing(&'static str),
}

const GIVES_UP: &str = "an error for the application";
/// As real librdkafka does after an OffsetFetch that it repeats.
const CARRIES_ON: &str = concat!(
    "OffsetFetch v9; Heartbeat v3; at rest, having committed ",
    r#"{"orders:0": (2, 0), "orders:1": (2, 0), "parcels:0": (2, 0), "parcels:1": (2, 0)}; "#,
    r#"Revoked {"orders:0", "orders:1", "parcels:0", "parcels:1"}; OffsetCommit v9; LeaveGroup v1"#,
);

impl Known {
    pub(crate) fn of(case: &str) -> Option<Self> {
        let Some(case) = case.strip_prefix("librdkafka ") else { return Self::in_file(case) };
        Some(match case {
            "Cooperative JoinGroup 25" => Self::Racing("JoinGroup v5: MEMBER_ID_REQUIRED"),
            "Eager SyncGroup 14" | "Cooperative SyncGroup 14" => {
                Self::Detours("".into(), "JoinGroup v5".into())
            }
            "Eager OffsetFetch 15" | "Eager OffsetFetch 16" => {
                Self::Detours(GIVES_UP.into(), format!("FindCoordinator v2; {CARRIES_ON}"))
            }
            "Eager OffsetFetch 30" => Self::Detours(GIVES_UP.into(), CARRIES_ON.into()),
            _ => return None,
        })
    }

    fn in_file(case: &str) -> Option<Self> {
        let mut entries = include_str!("known.txt").split("\n\n");
        let sides =
            entries.find_map(|entry| entry.strip_prefix(case)?.strip_prefix("\n  real:"))?;
        let (theirs, ours) = sides.split_once("\n  simulated:").unwrap();
        let joined = |side: &str| side.trim().replace("\n    ", " ");
        Some(Self::Detours(joined(theirs), joined(ours)))
    }

    pub(crate) fn is_all_between(&self, real: &Transcript, simulated: &Transcript) -> bool {
        match self {
            Self::Detours(theirs, ours) => {
                real.detours(simulated) == [theirs.as_str(), ours.as_str()]
            }
            Self::Racing(title) => {
                let is_other = |line: &&Line| line.title != *title;
                real.lines.iter().filter(is_other).eq(simulated.lines.iter().filter(is_other))
            }
        }
    }
}

#[test]
fn a_listed_difference_excuses_nothing_after_it() {
    let transcript = |titles: &str| Transcript {
        lines: titles.split(' ').map(|it| Line::bare(it.into())).collect(),
        ..Transcript::default()
    };
    let real = transcript("sync rest leave");
    for known in [Known::Detours("".into(), "join".into()), Known::Racing("join")] {
        assert!(known.is_all_between(&real, &transcript("sync join rest leave")));
        for wrong in ["sync join", "sync join rest", "sync join lost rest leave", "join rest leave"]
        {
            assert!(!known.is_all_between(&real, &transcript(wrong)), "{wrong}");
        }
    }
}
