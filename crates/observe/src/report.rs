//! A rebalance in a line, for a terminal.

use groupscope_trace::{Cause, RebalanceRow, words};

use crate::names::printable;

/// A rebalance that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// As the client wrote it, so it may hold anything.
    pub group: String,
    /// Under KIP-848, the group epoch.
    pub generation: i32,
    pub is_kip848: bool,
    pub cause: Cause,
    /// The names of the members, and of the one behind the cause.
    pub members: Vec<String>,
    pub trigger: Option<String>,
    /// A few sentences without control characters, which name neither group nor generation.
    pub text: String,
}

impl Report {
    pub(crate) fn new(group: &str, row: &RebalanceRow) -> Self {
        let count = words::count(row.members.len(), "member");
        let members = format!("{count} ({})", words::list(&row.members));
        let protocol = printable(row.protocol.as_deref().unwrap_or_default());
        let took = (row.completed_ms.zip(row.started_ms))
            .map(|(to_ms, from_ms)| format!(" in {}", words::span(to_ms - from_ms)));
        let outcome = match row.completed_ms {
            _ if row.members.is_empty() => "No members are left".to_owned(),
            Some(_) => format!("{members} settled on {protocol}{}", took.unwrap_or_default()),
            None if row.is_kip848 => {
                format!("{members} had not settled when the group changed again")
            }
            None => format!("{members} chose {protocol}, but got no assignment"),
        };
        let mut text = format!("{outcome}.");
        text.extend(
            row.started_ms.map(|_| format!(" The rebalance began because {}.", row.reason())),
        );
        text.extend(row.laggard().map(|name| format!(" It waited for {name}.")));
        // Names are printable, but a member that was never seen goes by its id.
        let text = text.replace(char::is_control, "\u{fffd}");
        let RebalanceRow { generation, is_kip848, cause, members, trigger, .. } = row.clone();
        Self { group: group.to_owned(), generation, is_kip848, cause, members, trigger, text }
    }
}
