//! How each client hands records to the application, and what its auto-commit then holds.

use crate::Client;

/// The largest batch, which takes all that is waiting.
pub(super) const EVERYTHING: u32 = i32::MAX as u32;

pub(super) struct Habits {
    /// The most records that a poll takes, unless `max.poll.records` says otherwise.
    pub(super) batch: u32,
    pub(super) stores: Stored,
    /// It refuses a commit itself while it is joining, without asking the coordinator.
    pub(super) withholds_while_joining: bool,
    /// Under KIP-848 a poll only asks another thread for the timed commit. That thread reads the
    /// positions once the poll has handed out any records that were waiting.
    pub(super) commit_trails_poll: bool,
    /// The poll after a missed `max.poll.interval.ms` gives the application an error.
    pub(super) raises_missed_poll: bool,
}

/// Which records a commit covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    /// Those of the polls before the latest.
    Polled,
    /// All that were handed out, processed or not.
    Taken,
}

pub(super) fn habits(client: Client) -> Habits {
    let plain = |batch, stores| Habits {
        batch,
        stores,
        withholds_while_joining: false,
        commit_trails_poll: false,
        raises_missed_poll: false,
    };
    match client {
        Client::Java => Habits {
            withholds_while_joining: true,
            commit_trails_poll: true,
            ..plain(500, Stored::Polled)
        },
        Client::Librdkafka => Habits { raises_missed_poll: true, ..plain(1, Stored::Taken) },
        Client::Sarama => plain(1, Stored::Polled),
        Client::KafkaJs | Client::FranzGo => plain(EVERYTHING, Stored::Polled),
    }
}
