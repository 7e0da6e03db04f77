//! Whether a run's consumers and its group are well.

use groupscope_events::{GroupState, MemberEvent};
use groupscope_trace::{
    Analysis, Change, ClientId, Consumer, Happening, Process, RolloutStage, words,
};
use groupscope_wire::ErrorCode;

use crate::Simulation;

/// The processes that gave up, in order.
#[derive(Default)]
struct Deaths {
    /// Fenced by the process that a surge started in their place, which is how that ends.
    superseded: Vec<ClientId>,
    failed: Vec<ClientId>,
}

impl Simulation {
    fn deaths(&self) -> Deaths {
        let (trace, mut deaths, mut replaced) = (self.trace(), Deaths::default(), Vec::new());
        for step in &trace.steps {
            if let Some(Happening::Rollout(RolloutStage::Surging { old, .. })) = step.happening() {
                replaced.push(old.as_str());
            }
            for change in &step.changes {
                let Change::Member(client, MemberEvent::Failed { code, .. }) = change else {
                    continue;
                };
                let is_fenced = *code == Some(ErrorCode::FENCED_INSTANCE_ID.0);
                match is_fenced && replaced.contains(&trace.name(*client)) {
                    true => deaths.superseded.push(*client),
                    false => deaths.failed.push(*client),
                }
            }
        }
        deaths
    }

    /// One name for each process that gave up at any time, or that the group refuses at the end.
    pub(crate) fn failures(&self, analysis: &Analysis) -> Vec<&str> {
        let consumers = analysis.latest().consumers.iter();
        let refused = consumers.filter(|(_, it)| it.is_running() && it.trouble.is_some());
        let clients = self.deaths().failed.into_iter().chain(refused.map(|(client, _)| *client));
        clients.map(|client| self.trace().name(client)).collect()
    }

    /// The consumers that end failed or refused, and the first one's cause.
    pub(crate) fn casualties(&self, analysis: &Analysis) -> Option<String> {
        let superseded = self.deaths().superseded;
        let troubled = analysis.latest().consumers.iter().filter_map(|(client, consumer)| {
            let is_over = matches!(consumer.process, Process::Killed | Process::Stopped);
            let cause = consumer.trouble.as_deref().filter(|_| !is_over)?;
            (!superseded.contains(client)).then(|| (self.trace().name(*client), cause))
        });
        let (names, causes): (Vec<&str>, Vec<&str>) = troubled.unzip();
        Some(format!("{} failed or stayed out: {}", words::list(&names), causes.first()?))
    }

    /// Why the group is not at rest with every consumer in it and every partition read, if it is not.
    pub(crate) fn unrest(&self, analysis: &Analysis) -> Option<String> {
        let end = analysis.latest();
        let unread = end.unread();
        let is_outside = |client: ClientId, consumer: &Consumer| {
            let has_no_part = !end.is_member(client) || consumer.status() == "outside";
            consumer.takes_orders() && consumer.trouble.is_none() && has_no_part
        };
        let outside = end.consumers.iter().filter(|(client, it)| is_outside(**client, it));
        let outside: Vec<&str> = outside.map(|(client, _)| self.trace().name(*client)).collect();
        Some(match end.state {
            None => "there is no group".to_owned(),
            Some(GroupState::Stable) if !self.is_at_rest() => "a member is rejoining".into(),
            Some(GroupState::Stable) if !unread.is_empty() => {
                format!("nobody reads {}", words::partitions(&unread))
            }
            Some(GroupState::Stable) if outside.is_empty() => return None,
            Some(GroupState::Stable) => format!("the group is without {}", words::list(&outside)),
            Some(state) => format!("the group is {}", state.name()),
        })
    }
}
