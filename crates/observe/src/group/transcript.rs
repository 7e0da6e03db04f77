//! What a recording does only when its frames come from a capture.

use groupscope_events::{MemberEvent, Phase};
use groupscope_trace::{ClientId, Consumer, Happening, Message, Stimulus};
use groupscope_wire::consumer::{Assignment, PROTOCOL_TYPE, Subscription};
use groupscope_wire::{Request, Response, ResponseFrame};

use super::exchanges::reply_to;
use super::infer::{self, Offer};
use super::{GROUP, Recording, changes_of};
use crate::connection::Frame;
use crate::{Surroundings, Transcript, names};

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

    /// An assignment shows that a member that was met in mid-life is a consumer.
    pub(super) fn learn_protocol_type(&mut self, client: ClientId, reply: &Response) {
        let is_unknown = |it: &&Consumer| {
            it.settings.get(Consumer::PROTOCOL_TYPE).is_some_and(|kind| kind.is_empty())
        };
        let Some(known) = self.running(client).filter(|_| self.is_transcript()).filter(is_unknown)
        else {
            return;
        };
        let is_consumer = match reply {
            Response::ConsumerGroupHeartbeat(reply) => reply.assignment.is_some(),
            Response::SyncGroup(reply) => match &reply.protocol_type {
                Some(kind) => kind == PROTOCOL_TYPE,
                None => Assignment::decode(&reply.assignment).is_ok_and(|it| it.extra.is_empty()),
            },
            _ => false,
        };
        if !is_consumer {
            return;
        }
        let mut settings = (*known.settings).clone();
        settings.insert(Consumer::PROTOCOL_TYPE.to_owned(), PROTOCOL_TYPE.to_owned());
        let recognized = Happening::Recognized {
            member_id: known.member_id.clone(),
            earlier_ids: Vec::new(),
            library: known.library.clone(),
            topics: known.topics.clone(),
            settings,
        };
        self.happen(self.now_ms, Some(client), recognized);
    }

    pub(crate) fn see_lone_reply(
        &mut self,
        around: &dyn Surroundings,
        member_id: &str,
        reply: &ResponseFrame,
        frame: Frame,
    ) {
        let client = self.now().client_of(member_id);
        let client = client.unwrap_or_else(|| self.meet_addressee(member_id));
        let (api, error) = (reply.body.api(), reply.body.error());
        self.learn_protocol_type(client, &reply.body);
        let events = self.infer_from_reply(around, client, &reply.body, error);
        let broker = around.coordinator(self.group());
        let request = Message::new(client, broker, api, reply.version, frame.at_ms);
        let reply = reply_to(&request, None, frame, error);
        self.add_step(self.now_ms, Stimulus::Message(reply), changes_of(client, events));
    }

    fn meet_addressee(&mut self, member_id: &str) -> ClientId {
        let client = self.enlist(names::stem(member_id), None);
        self.roster.people[client.0].client_id = None;
        let recognized = Happening::Recognized {
            member_id: Some(member_id.to_owned()).filter(|id| !id.is_empty()),
            earlier_ids: Vec::new(),
            library: String::new(),
            topics: Vec::new(),
            settings: infer::bare_settings("", None),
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
