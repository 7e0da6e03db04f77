//! groupscope's own coordinator, behind a network that takes a millisecond.

use std::collections::VecDeque;

use groupscope_coordinator::{
    BrokerAddress, BrokerConfig, Cluster, Coordinator, Input, ReplyToken,
};
use groupscope_events::{GroupEvent, Removal};
use groupscope_wire::{Request, RequestFrame, Response, Uuid};

use super::requests::{GROUP, TOPIC, version};

const NODE_ID: i32 = 1;

pub(super) struct Broker {
    coordinator: Coordinator,
    cluster: Cluster,
    inbox: VecDeque<Input>,
    deadline_ms: Option<u64>,
    requests: u64,
}

#[derive(Default)]
pub(super) struct News {
    pub replies: Vec<(ReplyToken, Response)>,
    /// The ids of members whose sessions ran out.
    pub expired: Vec<String>,
    /// Until when a group that was empty waits for more members.
    pub delayed_until_ms: Option<u64>,
}

impl Broker {
    pub(super) fn new(shards: usize) -> Self {
        let mut config = BrokerConfig::default();
        config.set("group.min.session.timeout.ms", "1").expect("Kafka has this setting");
        let address = BrokerAddress { node_id: NODE_ID, host: String::new(), port: 0 };
        let mut cluster = Cluster::new(vec![address], &config);
        cluster.set_topic(TOPIC, Uuid([1; 16]), shards as i32);
        let partition = cluster.offsets_partition(GROUP);
        let inbox =
            [Input::Elected { partition }, Input::Loaded { partition, records: Vec::new() }].into();
        Self {
            coordinator: Coordinator::new(NODE_ID, config),
            cluster,
            inbox,
            deadline_ms: None,
            requests: 0,
        }
    }

    /// The coordinator gets it at the next tick.
    pub(super) fn send(&mut self, client_id: &str, request: Request) -> ReplyToken {
        self.requests += 1;
        let token = ReplyToken(self.requests);
        let frame = RequestFrame::new(version(&request), 0, client_id, request);
        let entropy = u128::from(self.requests);
        self.inbox.push_back(Input::Request { token, frame, client_host: String::new(), entropy });
        token
    }

    pub(super) fn tick(&mut self, now_ms: u64) -> News {
        if self.deadline_ms.is_some_and(|at_ms| at_ms <= now_ms) {
            self.inbox.push_back(Input::Timer);
        }
        let mut news = News::default();
        while let Some(input) = self.inbox.pop_front() {
            let effects = self.coordinator.handle(now_ms, &self.cluster, input);
            self.deadline_ms = effects.next_deadline_ms;
            self.inbox.extend(effects.writes.iter().map(|write| Input::Stored(write.id)));
            news.replies.extend(effects.replies.into_iter().map(|it| (it.token, it.body)));
            for (_, event) in effects.events {
                match event {
                    GroupEvent::MemberRemoved { member_id, why: Removal::SessionExpired } => {
                        news.expired.push(member_id);
                    }
                    GroupEvent::JoinDeadlineSet { until_ms, initial_delay: true } => {
                        news.delayed_until_ms = Some(until_ms);
                    }
                    _ => {}
                }
            }
        }
        news
    }
}
