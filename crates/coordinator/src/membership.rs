//! A group's members under either protocol, and what the two kinds have in common.

use groupscope_events::Removal;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::ListedGroup;

use crate::classic::ClassicGroup;
use crate::consumer::{self, ConsumerGroup};
use crate::context::Context;
use crate::offsets::Retention;
use crate::shard::GroupKey;
use crate::{BrokerConfig, GroupView, Record};

#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "every group starts as a classic one")]
pub(crate) enum Membership {
    Classic(ClassicGroup),
    Consumer(Box<ConsumerGroup>),
}

impl Membership {
    pub(crate) fn classic(&self) -> Option<&ClassicGroup> {
        if let Self::Classic(group) = self { Some(group) } else { None }
    }

    pub(crate) fn classic_mut(&mut self) -> Option<&mut ClassicGroup> {
        if let Self::Classic(group) = self { Some(group) } else { None }
    }

    pub(crate) fn key(&self) -> &GroupKey {
        match self {
            Self::Classic(group) => group.key(),
            Self::Consumer(group) => group.key(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Classic(group) => group.is_empty(),
            Self::Consumer(group) => group.is_empty(),
        }
    }

    pub(crate) fn view(&self, config: &BrokerConfig) -> GroupView {
        match self {
            Self::Classic(group) => group.view(),
            Self::Consumer(group) => group.view(config),
        }
    }

    pub(crate) fn listing(&self) -> ListedGroup {
        match self {
            Self::Classic(group) => group.listing(),
            Self::Consumer(group) => group.listing(),
        }
    }

    pub(crate) fn may_read(&self, topic: &str) -> bool {
        match self {
            Self::Classic(group) => group.may_read(topic),
            Self::Consumer(group) => group.may_read(topic),
        }
    }

    pub(crate) fn retention(&self) -> Retention {
        match self {
            Self::Classic(group) => group.retention(),
            Self::Consumer(group) => group.retention(),
        }
    }

    /// What removes an empty group from the store, apart from its offsets.
    pub(crate) fn tombstones(&self) -> Vec<Record> {
        let mut tombstones = match self {
            Self::Classic(_) => Vec::new(),
            Self::Consumer(group) => group.member_tombstones(),
        };
        tombstones.push(Record::group_tombstone(&self.key().id));
        tombstones
    }

    pub(crate) fn evict(&mut self, cx: &mut Context, member_id: String) {
        match self {
            Self::Classic(group) => group.evict(cx, &member_id),
            Self::Consumer(group) => group.remove(cx, &[member_id], Removal::Evicted),
        }
        self.settle(cx);
    }

    pub(crate) fn force_rebalance(&mut self, cx: &mut Context) {
        match self {
            Self::Classic(group) => group.force_rebalance(cx),
            Self::Consumer(group) => group.force_rebalance(cx),
        }
        self.settle(cx);
    }

    /// Starts a group that has been loaded.
    pub(crate) fn resume(&mut self, cx: &mut Context) {
        match self {
            Self::Classic(group) => group.resume(cx),
            Self::Consumer(group) => consumer::resume(group, cx),
        }
    }

    /// Stops the group's timers, and refuses whoever waits in it.
    pub(crate) fn close(&mut self, cx: &mut Context, error: ErrorCode) {
        match self {
            Self::Classic(group) => group.close(cx, error),
            Self::Consumer(group) => consumer::close(group, cx, error),
        }
    }
}
