//! Bugs to plant, as find-and-replace data. `bin/plant.rs` applies them to a scratch copy.

use anyhow::{Result, ensure};

use crate::Cast;

#[derive(Debug, Clone, Copy)]
pub struct Plant {
    pub name: &'static str,
    /// The checker that must catch it.
    pub checker: &'static str,
    /// Whose seeds are searched for it.
    pub cast: Cast,
    /// From the workspace's root.
    pub file: &'static str,
    find: &'static str,
    replace: &'static str,
}

pub const PLANTS: &[Plant] = &[
    Plant {
        name: "member-joins-without-revoking",
        checker: "owners",
        cast: Cast::Classic,
        file: "crates/member/src/classic/poll_loop.rs",
        find: "Scope::Everything => true,",
        replace: "Scope::Everything => self.group.stage != Stage::Stable,",
    },
    Plant {
        name: "member-hides-what-it-owns",
        checker: "owners",
        cast: Cast::Classic,
        file: "crates/member/src/classic/join.rs",
        find: "&self.offsets.owned())",
        replace: "&Default::default())",
    },
    Plant {
        name: "member-skips-second-round",
        checker: "healing",
        cast: Cast::Classic,
        file: "crates/member/src/classic/poll_loop.rs",
        find: "self.decide_to_rejoin(turn, RejoinReason::RevokedCooperatively);",
        replace: "",
    },
    Plant {
        name: "member-keeps-unknown-id",
        checker: "healing",
        cast: Cast::Classic,
        file: "crates/member/src/classic/errors.rs",
        find: "Reaction::ResetMember => self.group.reset_member(),",
        replace: "Reaction::ResetMember => self.group.reset_generation(),",
    },
    Plant {
        name: "coordinator-ends-barrier-early",
        checker: "removals",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/rebalance.rs",
        find: "self.wait_for_joins(cx, timeout_ms);",
        replace: "self.wait_for_joins(cx, timeout_ms - 1);",
    },
    Plant {
        name: "coordinator-expires-session-early",
        checker: "removals",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/heartbeat.rs",
        find: "member.terms().session_timeout_ms",
        replace: "member.terms().session_timeout_ms - 1",
    },
    Plant {
        name: "coordinator-ignores-generation",
        checker: "fencing",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/group.rs",
        find: "if generation != self.generation {",
        replace: "if generation > self.generation {",
    },
    Plant {
        name: "coordinator-loads-older-generation",
        checker: "generations",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/stored.rs",
        find: "generation: stored.generation,",
        replace: "generation: stored.generation - 1,",
    },
    Plant {
        name: "coordinator-forgets-parked-sync",
        checker: "replies",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/rebalance.rs",
        find: "self.abandon_assignment(cx, ErrorCode::REBALANCE_IN_PROGRESS);",
        replace: "for id in self.members.ids() { self.members.get_mut(&id).unwrap().parked_sync = None; }",
    },
    Plant {
        name: "coordinator-answers-sync-twice",
        checker: "replies",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/sync.rs",
        find: "let caller = member.parked_sync.take()?;",
        replace: "let caller = member.parked_sync?;",
    },
    Plant {
        name: "coordinator-stores-part-of-commit",
        checker: "commits",
        cast: Cast::Classic,
        file: "crates/coordinator/src/offsets/commit.rs",
        find: "cx.write(&key, commit.records.clone(),",
        replace: "cx.write(&key, commit.records.iter().take(3).cloned().collect(),",
    },
    Plant {
        name: "coordinator-loses-offset-in-move",
        checker: "commits",
        cast: Cast::Classic,
        file: "crates/coordinator/src/shard.rs",
        find: "group.membership.resume(cx);",
        replace: "group.membership.resume(cx); group.offsets.remove(\"audit\", 0);",
    },
    Plant {
        name: "coordinator-fences-known-instance",
        checker: "survival",
        cast: Cast::Classic,
        file: "crates/coordinator/src/classic/join.rs",
        find: "Some(Some(old_id)) => self.replace_static_member(cx, old_id.to_owned(), join),",
        replace: "Some(Some(_)) => refuse_join(cx, join.caller, ErrorCode::FENCED_INSTANCE_ID, \"\"),",
    },
    Plant {
        name: "member-acknowledges-before-callback",
        checker: "owners",
        cast: Cast::Kip848,
        file: "crates/member/src/consumer/reconcile.rs",
        find: "self.membership.pending = Some(share);",
        replace: "self.membership.held = Some(share); self.membership.unsaid.partitions = true;",
    },
    Plant {
        name: "coordinator-grants-what-is-being-revoked",
        checker: "owners",
        cast: Cast::Kip848,
        file: "crates/coordinator/src/consumer/reconcile.rs",
        find: "if is_own || !self.group.members.is_held(topic.id, partition) {",
        replace: "if is_own || self.group.members.len() > 0 {",
    },
    Plant {
        name: "coordinator-accepts-fenced-commit",
        checker: "fencing",
        cast: Cast::Kip848,
        file: "crates/coordinator/src/consumer/offsets.rs",
        find: "if epoch < 0 && self.is_empty() {",
        replace: "if self.members.get(&request.member_id).is_none() {",
    },
    Plant {
        name: "coordinator-loses-target-in-move",
        checker: "epochs",
        cast: Cast::Kip848,
        file: "crates/coordinator/src/consumer/stored.rs",
        find: "self.members.restore(id, stored.member);",
        replace: "self.members.restore(id, Member { target: Default::default(), ..stored.member });",
    },
    Plant {
        name: "coordinator-ends-revocation-early",
        checker: "removals",
        cast: Cast::Kip848,
        file: "crates/coordinator/src/consumer/reconcile.rs",
        find: "Deadline::Revocation, timeout_ms);",
        replace: "Deadline::Revocation, timeout_ms - 1);",
    },
    Plant {
        name: "coordinator-overlooks-growth",
        checker: "healing",
        cast: Cast::Kip848,
        file: "crates/coordinator/src/consumer/subscription.rs",
        find: "if trigger.is_none() && self.have_topics_changed(cx.cluster) {",
        replace: "if trigger.is_some() && self.have_topics_changed(cx.cluster) {",
    },
    Plant {
        name: "coordinator-downgrades-too-soon",
        checker: "removals",
        cast: Cast::Mixed,
        file: "crates/coordinator/src/consumer/migration.rs",
        find: "size == self.members.classic_count()",
        replace: "size <= 2 * self.members.classic_count()",
    },
];

impl Plant {
    /// The file's text with the bug in it.
    pub fn apply(&self, source: &str) -> Result<String> {
        let Self { name, file, find, replace, .. } = self;
        let matches = source.matches(find).count();
        ensure!(
            matches == 1,
            "{name} no longer applies: {file} has `{find}` {matches} times; update crates/hunt/src/plants.rs"
        );
        Ok(source.replace(find, replace))
    }
}
