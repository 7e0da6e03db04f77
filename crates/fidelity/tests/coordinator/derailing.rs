//! The requests that are not sent, because they leave Kafka's tables at odds with each other.
//! docs/coordinator.md lists both as differences.

use anyhow::Result;
use groupscope_wire::Request;

use crate::probes::Probes;

pub(crate) fn would_derail_kafka(request: &Request, probes: &mut Probes) -> Result<bool> {
    Ok(match request {
        // Kafka refuses it as we do, but drops the empty group from memory and leaves it in the log.
        Request::JoinGroup(join) if !join.member_id.is_empty() => {
            probes.inspect()?.group_state == "Empty"
        }
        // A successor that brings another member's id. Kafka still counts that member's target as taken.
        Request::ConsumerGroupHeartbeat(beat)
            if beat.member_epoch == 0 && beat.instance_id.is_some() =>
        {
            let members = probes.inspect()?.members;
            let holder = members.iter().find(|it| it.instance_id == beat.instance_id);
            holder.is_some_and(|it| {
                it.member_id != beat.member_id && (it.member_epoch == -2 || it.member_type == 0)
            }) && members.iter().any(|it| it.member_id == beat.member_id)
        }
        _ => false,
    })
}
