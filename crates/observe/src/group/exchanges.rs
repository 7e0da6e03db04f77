//! Requests, replies and closed connections as steps.

use groupscope_events::{MemberEvent, Millis, Phase, RejoinReason};
use groupscope_trace::{Change, ClientId, Consumer, Fate, Happening, Message, Stimulus};
use groupscope_wire::{ErrorCode, Request, Response};

use super::infer::{self, Offer};
use super::{Caller, Recording, changes_of, epochs};
use crate::Surroundings;
use crate::address::{error_for, is_join};
use crate::connection::{Exchange, Frame};

/// A request that has no reply yet.
#[derive(Debug)]
pub(super) struct Asked {
    /// Without its bytes.
    pub request: Message,
    /// `None` once it has been trimmed away.
    pub step: Option<usize>,
    /// The id that it carried, if it was a member's own request.
    member_id: Option<String>,
    pub is_hung_up: bool,
}

impl Recording {
    /// `lookup` is another connection of the same client, and `lead_up` what it sent beforehand.
    pub(crate) fn see_request(
        &mut self,
        around: &dyn Surroundings,
        caller: &Caller<'_>,
        client: ClientId,
        lookup: Option<u64>,
        lead_up: Vec<Exchange>,
        exchange: Exchange,
    ) {
        let since_ms = lead_up.first().map_or(self.now_ms, |first| first.request.at_ms);
        let mut offer = match caller.request {
            Request::JoinGroup(join) => {
                Some(Offer::read(join, caller, self.now().protocol.as_deref()))
            }
            Request::ConsumerGroupHeartbeat(beat) => self.offer_in(beat, caller, client),
            _ => None,
        };
        if let Some(offer) = &mut offer {
            self.add_settings(offer, caller.request);
            self.notice_topics(around, since_ms, offer.topics.iter());
        }
        let is_own = self.is_own_request(caller, client);
        let has_resubscribed = is_own && self.greet(since_ms, caller, client, offer.as_ref());
        // An earlier life's connection says nothing of whether the present one is there.
        if is_own || self.running(client).is_none() || caller.claim.member_id.is_empty() {
            for connection in lookup.into_iter().chain([caller.connection]) {
                self.roster.seat(connection, client);
            }
        }
        if is_own {
            self.roster.people[client.0].line = Some(caller.connection);
        }
        for earlier in lead_up {
            self.add_exchange(client, earlier);
        }
        let evident = match has_resubscribed {
            true => Some(RejoinReason::SubscriptionChanged),
            false => self
                .rejoins_for_growth(client, caller.request)
                .then_some(RejoinReason::PartitionsChanged),
        };
        let events = match (self.running(client).filter(|_| is_own), caller.request, &offer) {
            (Some(consumer), Request::ConsumerGroupHeartbeat(beat), _) => {
                epochs::from_heartbeat(consumer, beat.member_epoch)
            }
            (Some(consumer), _, Some(offer)) => infer::from_join(consumer, offer, evident),
            (Some(consumer), Request::LeaveGroup(leave), _) => infer::from_leave(consumer, leave),
            _ => Vec::new(),
        };
        let member_id = is_own.then(|| caller.claim.member_id.to_owned());
        self.ask(caller.connection, client, exchange, member_id, changes_of(client, events));
    }

    /// A request that names no group, from a member's connection.
    pub(crate) fn see_aside(&mut self, connection: u64, client: ClientId, exchange: Exchange) {
        self.ask(connection, client, exchange, None, Vec::new());
    }

    pub(crate) fn see_reply(
        &mut self,
        around: &dyn Surroundings,
        connection: u64,
        body: &Response,
        frame: Frame,
    ) {
        let Some(asked) = self.asked.remove(&connection) else { return };
        self.learn_state(around);
        let (client, error) = (asked.request.client, error_for(body, self.group()));
        if let Response::Metadata(metadata) = body {
            self.see_metadata(client, metadata);
        }
        self.learn_from_assignment(client, body);
        let mut reply = reply_to(&asked.request, asked.step, frame, error);
        let present_id = self.running(client).map(|it| it.member_id.as_deref());
        let is_heard = self.roster.is_seated(connection, client)
            && (asked.member_id.as_deref().zip(present_id))
                .is_some_and(|(id, now)| id.is_empty() || Some(id) == now);
        let events =
            if is_heard { self.infer_from_reply(around, client, body, error) } else { Vec::new() };
        if asked.is_hung_up {
            reply.fate = Fate::Dropped;
        }
        self.add_step(self.now_ms, Stimulus::Message(reply), changes_of(client, events));
    }

    pub(crate) fn see_close(&mut self, connection: u64) {
        if let Some(asked) = self.asked.get_mut(&connection) {
            asked.is_hung_up = true;
        }
        for client in self.roster.vacate(connection) {
            if self.is_on_the_line(client) || self.running(client).is_none() {
                continue;
            }
            let is_moving = self.knows_state && self.now().state.is_none();
            if !(is_moving || self.now().is_member(client)) {
                self.bid_farewell(client);
            } else if !(self.is_connected(client) || self.roster.people[client.0].is_redirected) {
                self.happen(self.now_ms, Some(client), Happening::Disconnected);
            }
        }
    }

    /// Its process may live on under a new name, so its other connections no longer count as its own.
    pub(super) fn bid_farewell(&mut self, client: ClientId) {
        self.roster.unseat(client);
        let closed = changes_of(client, [MemberEvent::PhaseChanged(Phase::Closed)]);
        self.add_step(self.now_ms, Stimulus::Client(client), closed);
    }

    /// Whether the client sent this as the member that it is now, or is about to be.
    fn is_own_request(&self, caller: &Caller<'_>, client: ClientId) -> bool {
        let member_id = caller.claim.member_id;
        let person = &self.roster.people[client.0];
        match self.running(client) {
            _ if person.is_tool => false,
            _ if member_id.is_empty() => is_join(caller.request),
            Some(consumer) if consumer.member_id.as_deref() == Some(member_id) => true,
            _ if matches!(caller.request, Request::LeaveGroup(_)) => false,
            Some(_) => self.now().client_of(member_id).is_none() && !self.now().is_member(client),
            None => true,
        }
    }

    /// Brings what the trace says of a member up to date. Returns whether its topics have changed.
    fn greet(
        &mut self,
        at_ms: Millis,
        caller: &Caller<'_>,
        client: ClientId,
        offer: Option<&Offer>,
    ) -> bool {
        let member_id = Some(caller.claim.member_id).filter(|id| !id.is_empty());
        let person = &mut self.roster.people[client.0];
        person.client_id.get_or_insert_with(|| caller.client_id.to_owned());
        person.has_heard_of_rebalance &= offer.is_none();
        let is_restart = member_id.is_none()
            && person.instance_id.is_some()
            && !self.roster.is_seated(caller.connection, client);
        let known = self.running(client).filter(|_| !is_restart);
        if let (None, None, Some(offer)) = (known, member_id, offer) {
            let (topics, settings) = (offer.topics.clone(), offer.settings.clone());
            let started =
                Happening::Started { library: caller.library.to_owned(), topics, settings };
            self.roster.unseat(client);
            self.happen(at_ms, Some(client), started);
            return false;
        }
        let is_back = known.is_some_and(|it| it.disconnected);
        let is_described = known.is_some_and(|it| {
            member_id.is_none_or(|id| it.member_id.as_deref() == Some(id))
                && offer.is_none_or(|offer| offer.settings == *it.settings)
        });
        let new_topics = offer
            .map(|it| &it.topics)
            .filter(|topics| known.is_some_and(|it| it.topics != **topics));
        if is_back {
            self.happen(at_ms, Some(client), Happening::Reconnected);
        }
        match (is_described, new_topics) {
            (false, _) => self.recognize(at_ms, caller, client, offer),
            (true, Some(topics)) => {
                self.happen(at_ms, Some(client), Happening::Subscribed { topics: topics.clone() });
            }
            (true, None) => {}
        }
        is_described && new_topics.is_some()
    }

    fn recognize(
        &mut self,
        at_ms: Millis,
        caller: &Caller<'_>,
        client: ClientId,
        offer: Option<&Offer>,
    ) {
        let before: Option<&Consumer> = self.now().consumers.get(&client);
        let (topics, settings) = match (offer, before) {
            (Some(offer), _) => (offer.topics.clone(), offer.settings.clone()),
            (None, Some(before)) => (before.topics.clone(), (*before.settings).clone()),
            (None, None) if matches!(caller.request, Request::ConsumerGroupHeartbeat(_)) => {
                (Vec::new(), epochs::bare_settings(caller.claim.instance_id))
            }
            (None, None) => (Vec::new(), infer::bare_settings("", caller.claim.instance_id)),
        };
        let claimed_id = Some(caller.claim.member_id.to_owned()).filter(|id| !id.is_empty());
        let recognized = Happening::Recognized {
            member_id: claimed_id.or_else(|| before?.member_id.clone()),
            earlier_ids: Vec::new(),
            library: caller.library.to_owned(),
            topics,
            settings,
        };
        // One that has been seen to go is an outsider, whatever it thinks.
        let phase = if before.is_some() { Phase::Unjoined } else { Phase::Stable };
        let events = self.running(client).is_none().then_some(MemberEvent::PhaseChanged(phase));
        let stimulus = Stimulus::Happening(Some(client), Box::new(recognized));
        self.add_step(at_ms, stimulus, changes_of(client, events));
    }

    fn ask(
        &mut self,
        connection: u64,
        client: ClientId,
        exchange: Exchange,
        member_id: Option<String>,
        changes: Vec<Change>,
    ) {
        let (request, step) = self.open_request(client, exchange, changes);
        if request.fate != Fate::Held {
            let asked = Asked { request, step: Some(step), member_id, is_hung_up: false };
            self.asked.insert(connection, asked);
        }
    }

    fn add_exchange(&mut self, client: ClientId, mut exchange: Exchange) {
        let reply = exchange.reply.take();
        let (request, step) = self.open_request(client, exchange, Vec::new());
        if let Some((frame, error)) = reply {
            let (mark, reply) = (frame.mark, reply_to(&request, Some(step), frame, error));
            self.add_step(reply.sent_ms, Stimulus::Message(reply), Vec::new());
            self.mark_last(mark);
        }
    }

    fn open_request(
        &mut self,
        client: ClientId,
        exchange: Exchange,
        changes: Vec<Change>,
    ) -> (Message, usize) {
        let fate = if exchange.is_held() { Fate::Held } else { Fate::Delivered };
        let Exchange {
            broker,
            api,
            version,
            fault,
            sent_ms,
            request: Frame { at_ms, mark, bytes },
            ..
        } = exchange;
        if let Some(fault) = fault {
            self.happen(at_ms, Some(client), fault);
        }
        let mut bare = Message::new(client, broker, api, version, sent_ms);
        bare.fate = fate;
        let mut request = bare.clone();
        request.bytes = bytes;
        let step = self.open_step(at_ms, Stimulus::Message(request), changes);
        self.mark_last(mark);
        (bare, step)
    }
}

pub(super) fn reply_to(
    request: &Message,
    step: Option<usize>,
    frame: Frame,
    error: ErrorCode,
) -> Message {
    let mut reply = request.reply(0, error, frame.at_ms);
    (reply.request, reply.bytes) = (step, frame.bytes);
    reply
}
