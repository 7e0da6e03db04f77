//! Random requests, timers, store outcomes and moves. The harness checks throughout that no token
//! is answered twice and that each reply fits its version.

use std::collections::BTreeSet;

use groupscope_coordinator::{Input, StoreError};
use groupscope_events::{GroupEvent, GroupState};
use groupscope_wire::Request;
use groupscope_wire::messages::OffsetFetchRequest;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::client::{Client, TOPIC, dynamic, fixed};
use crate::harness::Broker;

/// An action, and the dice that fill in its details.
type Step = (u8, [u8; 6]);

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_history_answers_each_token_once_and_is_told_truly_by_its_events(
        steps in prop::collection::vec(any::<Step>(), 0..200),
    ) {
        let settings = [("group.max.size", "4"), ("offsets.topic.num.partitions", "1")];
        let (mut broker, mut replay) = (Broker::with(&settings), Replay::default());
        for step in steps {
            act(&mut broker, &replay, step);
            replay.follow(&mut broker);
        }
        broker.holds_writes = false;
        broker.input(Input::Timer);
        // With everyone silent, sessions and then offsets expire until nothing is left.
        broker.pass(8 * 24 * 3_600_000);
        replay.follow(&mut broker);
        prop_assert_eq!((broker.unanswered_count(), broker.deadline_ms), (0, None));
        prop_assert_eq!(replay.state, None);
    }
}

fn act(broker: &mut Broker, replay: &Replay, (action, dice): Step) {
    let client = sender(replay, dice);
    let generation = replay.generation - i32::from(dice[4] < 20) * 2;
    let request: Request = match action % 24 {
        0..=1 => client.restarted().join().into(),
        2..=6 => client.join().into(),
        7..=9 => client.sync(generation, &[&client]).into(),
        10 => client.heartbeat(generation).into(),
        11 => client.leave(&[&sender(replay, dice.map(|die| die / 3))]).into(),
        12 => client.commit(generation, 5).into(),
        13 => OffsetFetchRequest { require_stable: true, ..client.fetch() }.into(),
        14..=15 => return broker.pass(pick(dice[0], &[0, 1_000, 3_000, 3_000, 7_000, 600_000])),
        16 if dice[0] < 60 => return broker.reload(),
        16 => return broker.holds_writes ^= true,
        17 => client.delete_group().into(),
        18 => client.delete_offsets(&[(TOPIC, &[0])]).into(),
        19 => return broker.evict(&client.id),
        20 => return broker.force_rebalance(),
        _ if broker.held_writes.is_empty() => return,
        _ => {
            return broker
                .finish_write(pick(dice[0], &[Ok(()), Ok(()), Err(StoreError::NotLeader)]));
        }
    };
    let highest = *request.api().versions().unwrap().end();
    let version = if dice[5] < 128 { highest } else { i16::from(dice[5]) % (highest + 1) };
    broker.send_as(&client, version, request);
}

fn sender(replay: &Replay, dice: [u8; 6]) -> Client {
    let known: Vec<_> = replay.members.iter().chain(&replay.pending).map(String::as_str).collect();
    let id = if known.is_empty() || dice[0] < 10 { "stranger" } else { pick(dice[0], &known) };
    let owner = ["s1", "s2"].into_iter().find(|name| id.starts_with(name));
    let client = match owner.or(pick(dice[1], &[Some("s1"), Some("s2"), None, None, None, None])) {
        Some(name) => fixed(name),
        None => dynamic("d"),
    };
    let both = &["range", "sticky"][..];
    Client {
        entropy: dice[2].into(),
        session_ms: pick(dice[2], &[6_000, 10_000, 45_000]),
        rebalance_ms: pick(dice[3], &[500, 5_000, 20_000, 20_000, 400_000]),
        protocols: pick(
            dice[4],
            &[both, both, both, &["sticky", "range"], &["range"], &["sticky"], &[]],
        ),
        ..client.with_id(id)
    }
}

fn pick<T: Copy>(die: u8, choices: &[T]) -> T {
    choices[usize::from(die) % choices.len()]
}

/// The group as its events alone tell it.
#[derive(Default)]
struct Replay {
    state: Option<GroupState>,
    generation: i32,
    members: BTreeSet<String>,
    pending: BTreeSet<String>,
}

impl Replay {
    fn follow(&mut self, broker: &mut Broker) {
        broker.take_events().into_iter().for_each(|event| self.apply(event));
        let described = broker.describe();
        assert_eq!(described.group_state, self.state.unwrap_or(GroupState::Dead).name());
        assert_eq!(self.members, described.members.into_iter().map(|m| m.member_id).collect());
    }

    fn apply(&mut self, event: GroupEvent) {
        use GroupState::{CompletingRebalance, Empty, PreparingRebalance, Stable};
        match event {
            GroupEvent::Created => assert_eq!(self.state.replace(Empty), None),
            GroupEvent::MemberIdIssued { member_id } => assert!(self.pending.insert(member_id)),
            GroupEvent::PendingIdDropped { member_id } => assert!(self.pending.remove(&member_id)),
            GroupEvent::MemberAdded { member_id, .. } => {
                self.pending.remove(&member_id);
                assert!(self.members.insert(member_id));
            }
            GroupEvent::MemberReplaced { old_id, member_id, .. } => {
                assert!(self.members.remove(&old_id) && self.members.insert(member_id));
            }
            GroupEvent::MemberRemoved { member_id, .. } => assert!(self.members.remove(&member_id)),
            GroupEvent::RebalanceStarted { .. } => {
                assert_ne!(self.state.replace(PreparingRebalance), Some(PreparingRebalance));
            }
            GroupEvent::JoinCompleted { generation, protocol, leader, members, .. } => {
                let next = if members.is_empty() { Empty } else { CompletingRebalance };
                assert_eq!(self.state.replace(next), Some(PreparingRebalance));
                assert_eq!(protocol.is_none(), members.is_empty());
                assert!(leader.map_or(members.is_empty(), |leader| members.contains(&leader)));
                assert_eq!(self.members, members.into_iter().collect());
                self.generation += 1;
                assert_eq!(generation, self.generation);
            }
            GroupEvent::Stabilized { generation } => {
                assert_eq!(self.state.replace(Stable), Some(CompletingRebalance));
                assert_eq!(generation, self.generation);
            }
            GroupEvent::Loaded { state, generation, members, .. } => {
                let members = members.into_iter().map(|member| member.member_id).collect();
                *self = Self { state: Some(state), generation, members, ..Self::default() };
            }
            GroupEvent::Unloaded | GroupEvent::Deleted => *self = Self::default(),
            _ => assert!(self.state.is_some()),
        }
    }
}
