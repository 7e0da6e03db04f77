//! Each request that a broker read, with the replies that it sent.

use std::sync::Arc;

use groupscope_events::Millis;
use groupscope_trace::{Fate, Message, Trace};
use groupscope_wire::{Direction, Request, RequestFrame, Response, ResponseFrame};

pub(crate) struct Call<'a> {
    pub step: usize,
    pub at_ms: Millis,
    pub asked: &'a Message,
    /// With their steps, whether or not they reached the client.
    pub replies: Vec<(usize, &'a Message)>,
}

impl<'a> Call<'a> {
    /// In the order in which the requests were read.
    pub(crate) fn all(trace: &'a Trace) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (index, step) in trace.steps.iter().enumerate() {
            let Some(message) = step.message() else { continue };
            if message.direction == Direction::Response {
                let asked = all.binary_search_by_key(&message.request, |it| Some(it.step));
                all[asked.expect("a reply follows its request")].add_reply(index, message);
            } else if message.fate == Fate::Delivered {
                let replies = Vec::new();
                all.push(Self { step: index, at_ms: step.at_ms, asked: message, replies });
            }
        }
        all
    }

    pub(crate) fn request(&self) -> Request {
        decode_request(self.asked)
    }

    pub(crate) fn reply(&self) -> Option<&'a Message> {
        self.replies.first().map(|(_, reply)| *reply)
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.reply().is_some_and(|reply| !reply.error.is_error())
    }

    pub(crate) fn response(&self) -> Option<Response> {
        self.reply().map(decode_response)
    }

    /// A frame that a cut held back shows a second time when it arrives.
    fn add_reply(&mut self, step: usize, reply: &'a Message) {
        let was_held = |it: &Message| it.fate == Fate::Held && Arc::ptr_eq(bytes(it), bytes(reply));
        if !self.replies.iter().any(|(_, earlier)| was_held(earlier)) {
            self.replies.push((step, reply));
        }
    }
}

pub(crate) fn decode_request(message: &Message) -> Request {
    RequestFrame::decode(bytes(message)).expect("a member's frame can be read").body
}

pub(crate) fn decode_response(message: &Message) -> Response {
    let frame = ResponseFrame::decode(bytes(message), message.api, message.version);
    frame.expect("a broker's frame can be read").body
}

fn bytes(message: &Message) -> &Arc<[u8]> {
    message.bytes.as_ref().expect("the simulator keeps every frame")
}
