//! What a recording does only when its frames come from a capture.

use groupscope_events::{MemberEvent, Phase};
use groupscope_trace::{ClientId, Consumer, Happening, Message, Stimulus};
use groupscope_wire::consumer::{Assignment, PROTOCOL_TYPE, Subscription};
use groupscope_wire::{Request, Response, ResponseFrame};

use super::exchanges::reply_to;
use super::infer::{self, Offer};
use super::{GROUP, Recording, changes_of};
use crate::connection::Frame;
use crate::{Acquaintance, Surroundings, Transcript, names};

impl Recording {
    pub(super) fn is_transcript(&self) -> bool {
        self.trimmer.is_none()
    }

    pub(crate) fn into_transcript(self) -> Transcript {
        Transcript { trace: self.trace, marks: self.marks }
    }

    /// A frame that waited to be attributed keeps the mark that it came with.
    pub(super) fn mark_last(&mut self, mark: usize) {
        if let Some(last) = self.marks.last_mut() {
            *last = mark;
        }
    }

    pub(crate) fn see_own_move(&mut self, broker: i32) {
        self.open_happening(None, Happening::CoordinatorMoved { group: GROUP, broker });
    }

    /// What a rehearsal needs beside the settings that every recording has.
    pub(super) fn add_settings(&self, offer: &mut Offer, request: &Request) {
        let (timeout_ms, rack) = match request {
            _ if !self.is_transcript() => return,
            Request::JoinGroup(join) => {
                let first = join.protocols.first().filter(|_| join.protocol_type == PROTOCOL_TYPE);
                let subscription = first.and_then(|it| Subscription::decode(&it.metadata).ok());
                (join.rebalance_timeout_ms, subscription.and_then(|it| it.body.rack_id))
            }
            Request::ConsumerGroupHeartbeat(it) => (it.rebalance_timeout_ms, it.rack_id.clone()),
            _ => return,
        };
        if timeout_ms >= 0 {
            offer.settings.insert("max.poll.interval.ms".to_owned(), timeout_ms.to_string());
        }
        if let Some(rack) = rack.filter(|it| !it.is_empty()) {
            offer.settings.insert("client.rack".to_owned(), rack);
        }
    }

    /// A member that was met in mid-life is a consumer of at least the topics that it is given.
    pub(super) fn learn_from_assignment(&mut self, client: ClientId, reply: &Response) {
        let is_met =
            |it: &&Consumer| self.is_transcript() && !it.settings.contains_key("client.id");
        let Some(known) = self.running(client).filter(is_met) else { return };
        let given = match reply {
            Response::ConsumerGroupHeartbeat(reply) if reply.assignment.is_some() => {
                self.now().standing_of(client).map(|it| it.progress.assigned.clone())
            }
            Response::SyncGroup(reply) if !reply.error_code.is_error() => {
                let is_consumer = match &reply.protocol_type {
                    Some(kind) => kind == PROTOCOL_TYPE,
                    None => {
                        Assignment::decode(&reply.assignment).is_ok_and(|it| it.extra.is_empty())
                    }
                };
                is_consumer.then(|| infer::assigned(&reply.assignment))
            }
            _ => None,
        };
        let Some(given) = given else { return };
        let mut topics: Vec<String> = known.topics.iter().chain(given.keys()).cloned().collect();
        groupscope_sorted::sort(&mut topics);
        topics.dedup();
        if known.shows_partitions() && topics == known.topics {
            return;
        }
        let mut settings = (*known.settings).clone();
        settings.insert(Consumer::PROTOCOL_TYPE.to_owned(), PROTOCOL_TYPE.to_owned());
        let recognized = Happening::Recognized {
            member_id: known.member_id.clone(),
            earlier_ids: Vec::new(),
            library: known.library.clone(),
            topics,
            settings,
        };
        self.happen(self.now_ms, Some(client), recognized);
    }

    pub(crate) fn see_lone_reply(
        &mut self,
        around: &dyn Surroundings,
        member: &Acquaintance,
        reply: &ResponseFrame,
        frame: Frame,
    ) {
        let client = self.now().client_of(&member.member_id);
        let client = client.unwrap_or_else(|| self.meet_addressee(member));
        let (api, error) = (reply.body.api(), reply.body.error());
        self.learn_from_assignment(client, &reply.body);
        let events = self.infer_from_reply(around, client, &reply.body, error);
        let broker = around.coordinator(self.group());
        let request = Message::new(client, broker, api, reply.version, frame.at_ms);
        let reply = reply_to(&request, None, frame, error);
        self.add_step(self.now_ms, Stimulus::Message(reply), changes_of(client, events));
    }

    fn meet_addressee(&mut self, member: &Acquaintance) -> ClientId {
        let (member_id, instance_id) = (&member.member_id, member.instance_id.as_deref());
        let client =
            self.enlist(member.client_id.as_deref().unwrap_or(names::stem(member_id)), instance_id);
        self.roster.people[client.0].client_id.clone_from(&member.client_id);
        let recognized = Happening::Recognized {
            member_id: Some(member_id.to_owned()).filter(|id| !id.is_empty()),
            earlier_ids: Vec::new(),
            library: String::new(),
            topics: Vec::new(),
            settings: infer::bare_settings("", instance_id),
        };
        let joining = changes_of(client, [MemberEvent::PhaseChanged(Phase::Joining)]);
        self.add_step(
            self.now_ms,
            Stimulus::Happening(Some(client), Box::new(recognized)),
            joining,
        );
        client
    }
}
