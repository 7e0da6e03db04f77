//! What a ConsumerGroupHeartbeat and its reply say. One message does the work of the classic four.

use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{
    ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse, TopicIdPartitions,
};

use super::Teller;
use super::epochs::AWAY;
use super::mention::mention;
use crate::{ClientId, words};

impl Teller<'_> {
    pub(super) fn heartbeat(&mut self, client: ClientId, request: &ConsumerGroupHeartbeatRequest) {
        let who = &mention(client);
        let epoch = request.member_epoch;
        let (gist, sentence) = match epoch {
            0 => (" · join", "asks to join, which is what epoch 0 means"),
            -1 => (" · leave", "says that it is leaving, which is what epoch -1 means"),
            AWAY => (" · back soon", "says with epoch -2 that it is leaving but will be back"),
            _ => ("", "is alive, and asks what it should hold. The coordinator never speaks first"),
        };
        self.told.gist = format!("epoch {epoch}{gist}");
        self.say(format!("{who} {sentence}."));
        if epoch < 0 {
            return;
        }
        if let Some(topics) = request.subscribed_topic_names.as_ref().filter(|it| !it.is_empty()) {
            self.say(format!("It subscribes to {}.", words::list(topics)));
        }
        if let Some(pattern) = request.subscribed_topic_regex.as_ref().filter(|it| !it.is_empty()) {
            self.say(format!("It wants the topics that match {pattern}."));
        }
        if let Some(assignor) = &request.server_assignor {
            self.say(format!("It votes for the {assignor} assignor."));
        }
        if let Some(owned) = request.topic_partitions.as_ref().filter(|_| epoch > 0) {
            let owned = words::count(total(owned), "partition");
            self.told.gist = format!("epoch {epoch} · holds {owned}");
            self.say(format!("It reports that it holds {owned}."));
        }
    }

    pub(super) fn heartbeat_reply(
        &mut self,
        client: ClientId,
        reply: &ConsumerGroupHeartbeatResponse,
    ) {
        let who = &mention(client);
        let epoch = reply.member_epoch;
        self.told.gist = format!("epoch {epoch}");
        if epoch < 0 {
            return self.say(format!("The coordinator confirms that {who} has gone."));
        }
        if let Some(assignment) = &reply.assignment {
            // The frame has only topic ids, so the names come from the coordinator's side.
            let count = total(&assignment.topic_partitions);
            let named = self.now.standing_of(client).map(|it| &it.progress.assigned);
            let share = match named.filter(|it| it.values().map(Vec::len).sum::<usize>() == count) {
                Some(partitions) => words::partitions(partitions),
                None => words::count(count, "partition"),
            };
            self.told.gist = format!("epoch {epoch} · {share}");
            self.stress(format!("At epoch {epoch}, {who} may hold {share}."));
        } else {
            self.say(format!("{who} is at epoch {epoch}, and what it may hold is unchanged."));
        }
        self.say(format!(
            "The broker sets the pace, and wants a heartbeat every {}.",
            words::span(reply.heartbeat_interval_ms.max(0) as u64)
        ));
    }
}

/// The point and the detail of a refusal that only KIP-848 has.
pub(super) fn refusal(who: &str, code: ErrorCode) -> Option<(String, &'static str)> {
    let (point, detail) = match code {
        ErrorCode::FENCED_MEMBER_EPOCH => (
            "'s epoch is not the one that the coordinator has for it.",
            "It must drop all its partitions, and join again at epoch 0.",
        ),
        ErrorCode::STALE_MEMBER_EPOCH => (
            " sent an epoch that does not fit its present one.",
            "The request had no effect. It is still a member, and may try again at its new epoch.",
        ),
        ErrorCode::UNRELEASED_INSTANCE_ID => (
            "'s group.instance.id belongs to a member that has not left.",
            "Under KIP-848 the newcomer is refused, until the holder sends epoch -2 or is removed.",
        ),
        _ => return None,
    };
    Some((format!("{who}{point}"), detail))
}

fn total(topics: &[TopicIdPartitions]) -> usize {
    topics.iter().map(|topic| topic.partitions.len()).sum()
}
