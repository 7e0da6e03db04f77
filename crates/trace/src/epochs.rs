//! What a KIP-848 group adds to a snapshot: its epochs, and each member's way to its target.

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, GroupState, Standing};

use crate::{ClientId, Consumer, Member, Snapshot};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    fn apply(now: &mut Snapshot, event: &ConsumerGroupEvent) {
        now.change_epochs(event);
    }
}

impl Snapshot {
    /// Whether the coordinator runs the group by KIP-848. Its `generation` is then the group epoch.
    pub fn is_kip848(&self) -> bool {
        self.target_epoch.is_some()
    }

    /// What the coordinator of a KIP-848 group knows of the member that this consumer is now.
    pub fn standing_of(&self, client: ClientId) -> Option<&Standing> {
        self.standing(self.consumers.get(&client)?.member_id.as_ref()?)
    }

    pub(crate) fn standing(&self, member_id: &str) -> Option<&Standing> {
        // No classic member has one, so that search is spared.
        self.target_epoch?;
        self.members[self.position_of(member_id)?].standing.as_ref()
    }

    /// Whether the member of a KIP-848 group has yet to reach its target.
    pub(crate) fn is_behind(&self, member: &Member) -> bool {
        member.standing.as_ref().is_some_and(|Standing { progress, target, .. }| {
            Some(progress.epoch) != self.target_epoch
                || !progress.revoking.is_empty()
                || progress.assigned != *target
        })
    }

    /// The topics that the consumer's pattern matches, as far as the coordinator has found.
    pub(crate) fn matches_of(&self, consumer: &Consumer) -> &[String] {
        if self.patterns.is_empty() {
            return &[];
        }
        let Some(own) = consumer.settings.get(Consumer::PATTERN) else { return &[] };
        // A library may rewrite the pattern before it sends it.
        let sent = consumer.member_id.as_ref().and_then(|id| self.standing(id)?.pattern.as_ref());
        self.patterns.get(sent.unwrap_or(own)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn apply_epoch_event(&mut self, event: &ConsumerGroupEvent) {
        apply(self, event);
    }

    fn change_epochs(&mut self, event: &ConsumerGroupEvent) {
        match event {
            ConsumerGroupEvent::Adopted { why, state, epoch, target_epoch, members } => {
                // The stored records do not say which assignor made the targets.
                let is_reload = *why == Adoption::Loaded && self.is_kip848();
                let assignor = self.protocol.take().filter(|_| is_reload);
                self.reset(Some(*state), *epoch);
                (self.target_epoch, self.protocol) = (Some(*target_epoch), assignor);
                for standing in members {
                    let mut member = self.member(&standing.member_id);
                    member.standing = Some(standing.clone());
                    self.members.push(member);
                }
            }
            ConsumerGroupEvent::Downgraded { generation, protocol, leader, members } => {
                let state = if members.is_empty() { GroupState::Empty } else { GroupState::Stable };
                self.load(state, *generation, protocol, leader, members);
            }
            ConsumerGroupEvent::Subscribed { member_id, topics, pattern, is_classic } => {
                if let Some(standing) = self.standing_mut(member_id) {
                    standing.topics.clone_from(topics);
                    standing.pattern.clone_from(pattern);
                    standing.is_classic = *is_classic;
                }
            }
            ConsumerGroupEvent::PatternResolved { pattern, topics } => {
                self.patterns.insert(pattern.clone(), topics.clone());
            }
            ConsumerGroupEvent::EpochRaised { epoch, .. } => self.generation = *epoch,
            ConsumerGroupEvent::TargetComputed { epoch, assignor, targets } => {
                self.target_epoch = Some(*epoch);
                self.protocol = Some(assignor.clone()).filter(|it| !it.is_empty());
                for (member_id, target) in targets {
                    if let Some(standing) = self.standing_mut(member_id) {
                        standing.target.clone_from(target);
                    }
                }
            }
            ConsumerGroupEvent::Reconciled { member_id, progress } => {
                if let Some(standing) = self.standing_mut(member_id) {
                    standing.progress.clone_from(progress);
                }
            }
            ConsumerGroupEvent::StateChanged(state) => self.state = Some(*state),
            _ => {}
        }
    }

    /// The events that lead to this KIP-848 group from nothing.
    pub(crate) fn restate_epochs(&self, target_epoch: i32) -> Vec<GroupEvent> {
        let mut events = vec![ConsumerGroupEvent::Adopted {
            why: Adoption::Loaded,
            state: self.state.unwrap_or(GroupState::Empty),
            epoch: self.generation,
            target_epoch,
            members: self.members.iter().filter_map(|member| member.standing.clone()).collect(),
        }];
        events.extend(self.protocol.clone().map(|assignor| ConsumerGroupEvent::TargetComputed {
            epoch: target_epoch,
            assignor,
            targets: Vec::new(),
        }));
        // Patterns that nobody has any more would otherwise pile up in a long recording.
        let is_used = |pattern: &String| {
            self.consumers.values().any(|it| it.settings.get(Consumer::PATTERN) == Some(pattern))
        };
        for (pattern, topics) in self.patterns.iter().filter(|(pattern, _)| is_used(pattern)) {
            let (pattern, topics) = (pattern.clone(), topics.clone());
            events.push(ConsumerGroupEvent::PatternResolved { pattern, topics });
        }
        let unloaded = self.state.is_none().then_some(GroupEvent::Unloaded);
        events.into_iter().map(GroupEvent::Consumer).chain(unloaded).collect()
    }

    fn standing_mut(&mut self, member_id: &str) -> Option<&mut Standing> {
        let position = self.position_of(member_id)?;
        self.members[position].standing.as_mut()
    }
}
