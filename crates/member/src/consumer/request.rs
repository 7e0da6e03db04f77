//! Which fields a request holds.

use groupscope_wire::messages::ConsumerGroupHeartbeatRequest;
use groupscope_wire::{Request, Uuid};

use super::dialect::Fields;
use super::{Dialect, News};
use crate::Member;
use crate::backoff::scramble;
use crate::classic::Stage;
use crate::config::Time;

const LEAVE_EPOCH: i32 = -1;
/// A static member's partitions wait for it until its session ends.
const PAUSE_EPOCH: i32 = -2;

impl Member {
    pub(super) fn draw_member_id(&mut self, dialect: &Dialect) {
        let high = scramble(self.membership.random);
        self.membership.random = scramble(high);
        // Java draws again if the id would start with a dash, which reads as an option.
        let bits = u128::from(high >> 1) << 64 | u128::from(self.membership.random);
        let [dash, underscore, padding] = dialect.id_digits;
        let id = Uuid(bits.to_be_bytes()).to_string();
        self.group.member_id = id.replace('-', dash).replace('_', underscore) + padding;
    }

    pub(super) fn heartbeat_request(&self, dialect: &Dialect) -> ConsumerGroupHeartbeatRequest {
        let (config, membership, fields) = (&self.config, &self.membership, dialect.fields);
        let is_joining = self.group.stage == Stage::Joining;
        let mut held = membership.held.clone().unwrap_or_default();
        let mut news = membership.unsaid;
        news.everything |= is_joining
            || fields == Fields::Changes
                && membership.held.is_none()
                && membership.pending.is_none()
            || fields == Fields::AllOrNothing && (news != News::default() || held.is_empty());

        let mut request = self.bare_heartbeat(self.group.generation.max(0));
        if fields == Fields::AllOrNothing && membership.pending.is_some() {
            // Its acknowledgement will say everything.
            return request;
        }
        if news.everything || fields == Fields::ChangesAndInstance {
            request.instance_id.clone_from(&config.instance_id);
        }
        if news.everything {
            request.rebalance_timeout_ms = config.ms(Time::MaxPoll) as i32;
            request.server_assignor = config.server_assignor(dialect).map(str::to_owned);
            if is_joining || fields != Fields::ChangesAndInstance {
                request.rack_id.clone_from(&config.rack);
            }
        }
        if news.everything || news.subscription {
            let [before, after] = dialect.pattern_frame;
            request.subscribed_topic_regex = match &config.consumer.pattern {
                // librdkafka knows a pattern by its caret, which the user may have written.
                Some(it) if before.ends_with('^') => {
                    Some([before, it.strip_prefix('^').unwrap_or(it), after].concat())
                }
                Some(it) => Some([before, it, after].concat()),
                None => (fields == Fields::Changes || membership.dropped_pattern).then(String::new),
            };
            let listed = self.preset().list(config.topics.iter());
            let mut names: Vec<_> = listed.into_iter().map(str::to_owned).collect();
            if fields == Fields::Changes {
                names.reverse();
            }
            let has_names = fields != Fields::AllOrNothing || config.consumer.pattern.is_none();
            request.subscribed_topic_names = has_names.then_some(names);
        }
        if fields == Fields::AllOrNothing && news.everything {
            // franz-go also claims the topics that it cannot name yet.
            let target = membership.target.iter().flatten();
            let unnamed = target.filter(|it| self.discovery.topic_named_by(it.topic_id).is_none());
            held.extend(unnamed.cloned());
        }
        request.topic_partitions = (news.everything || news.partitions).then_some(held);
        request
    }

    /// `unsubscribes` is false if it is going to join again.
    pub(super) fn farewell_request(
        &self,
        dialect: &Dialect,
        unsubscribes: bool,
    ) -> ConsumerGroupHeartbeatRequest {
        let config = &self.config;
        let epoch = if config.instance_id.is_some() { PAUSE_EPOCH } else { LEAVE_EPOCH };
        let mut request = self.bare_heartbeat(epoch);
        if dialect.fields != Fields::AllOrNothing {
            request.instance_id.clone_from(&config.instance_id);
        }
        if dialect.fields == Fields::ChangesAndInstance {
            request.topic_partitions = Some(Vec::new());
            if unsubscribes && config.consumer.pattern.is_some() {
                request.subscribed_topic_regex = Some(String::new());
            } else if unsubscribes {
                request.subscribed_topic_names = Some(Vec::new());
            }
        }
        request
    }

    /// Under KIP-848 the coordinator checks who asks for offsets, if it is told.
    pub(crate) fn sign(&self, request: &mut Request) {
        if let Request::OffsetFetch(fetch) = request
            && self
                .membership
                .dialect
                .map_or(self.preset().encoding.signs_offset_fetch, |it| it.signs_fetches)
        {
            for group in &mut fetch.groups {
                group.member_id = Some(self.group.member_id.clone());
                group.member_epoch = self.group.generation;
            }
        }
    }

    fn bare_heartbeat(&self, member_epoch: i32) -> ConsumerGroupHeartbeatRequest {
        let (group_id, member_id) = (self.config.group_id.clone(), self.group.member_id.clone());
        ConsumerGroupHeartbeatRequest { group_id, member_id, member_epoch, ..Default::default() }
    }
}
