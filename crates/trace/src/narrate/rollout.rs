//! Rolling restarts, scaling and crash loops.

use crate::{Readiness, RolloutStage, words};

/// The step's title, and what there is to say of it. `who` is the step's client.
pub(super) fn tell(stage: &RolloutStage, who: &str) -> (String, String) {
    let count = |number: &u32| words::count(*number as usize, "consumer");
    match stage {
        RolloutStage::Restarting { consumers, batch, surge, wait_for } => {
            let order = if *surge { "before" } else { "after" };
            let wait = match wait_for {
                Readiness::Nothing => "The rollout does not wait for the group.",
                Readiness::Assigned => "The rollout goes on only once it has an assignment.",
                Readiness::Stable => "The rollout goes on only once the group is stable with it.",
            };
            (
                format!("A rolling restart of {} begins", count(consumers)),
                format!(
                    "It takes {batch} at a time. Each new process starts {order} the old one \
                     ends. {wait}"
                ),
            )
        }
        RolloutStage::Scaling { fleet, from, to } => (
            format!("{fleet} is scaled from {from} to {}", count(to)),
            match to < from {
                true => "Those with the highest numbers end.",
                false => "Those that are missing start.",
            }
            .to_owned(),
        ),
        RolloutStage::CrashLooping { consumers, times, up_ms } => (
            format!("A crash loop of {} begins", count(consumers)),
            format!(
                "Each ends {} and is started again, with {} of life in between.",
                words::count(*times as usize, "time"),
                words::span(*up_ms)
            ),
        ),
        RolloutStage::Surging { old, shared_instance_id } => (
            format!("{who} is to replace {old}"),
            match shared_instance_id {
                None => format!("{old} still runs, so the group has an extra member for a while."),
                Some(id) => format!(
                    "{old} still runs, and both have the instance id {id}, which only one may \
                     hold. A classic group fences the old process. A KIP-848 group refuses the \
                     new one. Restart static members without a surge."
                ),
            },
        ),
        RolloutStage::Finished { took_ms, left: 0 } => {
            ("The rollout has finished".to_owned(), format!("It took {}.", words::span(*took_ms)))
        }
        RolloutStage::Finished { left, .. } => {
            ("The rollout ends".to_owned(), format!("Later events took over {}.", count(left)))
        }
    }
}
