//! Shows the frames and the inferred events to a transcriber, which follows the clients.

use groupscope_import::Paste;
use groupscope_observe::{GroupView, Sight, Surroundings, Transcriber, Transcript};
use groupscope_sorted::SortedSet;
use groupscope_wire::RequestFrame;

use super::cluster::{Cluster, UNKNOWN_BROKER};
use super::reader::Reader;
use super::schedule::{Fate, Kind, Schedule};
use super::script::{Act, Cue};
use super::{decode, moves};

/// It takes the number of partitions of the offsets topic, which no client asks for.
const UNKNOWN_PARTITION: i32 = -1;

#[derive(Default)]
pub(super) struct Replay {
    transcriber: Transcriber,
    /// Each with its group. Like `growths`, they are in reverse once the replay has begun.
    pub cues: Vec<(usize, Cue)>,
    growths: Vec<(usize, String, i32)>,
    /// By group.
    coordinators: Vec<i32>,
    /// The frames of the requests that the transcriber awaits a reply to.
    asked: SortedSet<usize>,
}

/// All that has been learnt from the frames.
pub(super) struct Source<'a> {
    pub paste: &'a Paste,
    pub schedule: &'a Schedule,
    pub cluster: &'a mut Cluster,
    pub reader: &'a Reader,
}

struct Around<'a> {
    source: &'a Source<'a>,
    coordinators: &'a [i32],
    tick: usize,
}

impl Surroundings for Around<'_> {
    fn topics(&self) -> Vec<(String, i32)> {
        self.source.cluster.sizes(self.tick)
    }

    fn offsets_partition(&self, _: &str) -> i32 {
        UNKNOWN_PARTITION
    }

    fn coordinator(&self, group: &str) -> i32 {
        self.source.reader.positions.get(group).map_or(UNKNOWN_BROKER, |at| self.coordinators[*at])
    }

    fn group(&self, _: &str) -> Option<GroupView> {
        None
    }
}

impl Replay {
    pub(super) fn begin(&mut self, source: &Source) {
        groupscope_sorted::sort_by(&mut self.cues, |a, b| {
            (a.1.slot, a.1.at_ms).cmp(&(b.1.slot, b.1.at_ms))
        });
        self.cues.reverse();
        self.growths = source.cluster.growths();
        self.growths.reverse();
        for group in &source.reader.groups {
            let first = group.calls.iter().find(|it| moves::is_served(it));
            self.coordinators.push(first.map_or(UNKNOWN_BROKER, |it| it.endpoint.1));
        }
    }

    pub(super) fn play(&mut self, source: &mut Source, tick: usize) {
        self.cue(source, tick, 2 * tick);
        let passage = source.schedule.passages[tick];
        let (pasted, connection) = (&source.paste.frames[passage.frame], passage.connection);
        let is_request = matches!(passage.kind, Kind::Request { .. });
        let broker = if is_request { source.cluster.endpoint(pasted).1 } else { UNKNOWN_BROKER };
        let (around, bytes) =
            (&Around { source, coordinators: &self.coordinators, tick }, &pasted.bytes);
        let see = |transcriber: &mut Transcriber, sight: Sight<'_>| {
            transcriber.see(passage.at_ms, passage.frame, around, sight);
        };
        while let Some((_, name, partitions)) = self.growths.pop_if(|it| it.0 <= tick) {
            see(&mut self.transcriber, Sight::Topic { name: &name, partitions });
        }
        match passage.kind {
            Kind::Request { sent_ms, fate } => {
                let is_followed = |it: &RequestFrame| source.reader.follows(&it.body);
                if let Some(frame) = &decode::request(pasted).filter(is_followed) {
                    self.transcriber.see_queue(connection, sent_ms);
                    see(&mut self.transcriber, Sight::Request { connection, broker, frame, bytes });
                    self.asked.extend((fate == Fate::Answered).then_some(passage.frame));
                }
            }
            Kind::Reply { request: Some(request) } if self.asked.remove(&request) => {
                if let Some(frame) = &decode::reply(pasted) {
                    see(&mut self.transcriber, Sight::Reply { connection, frame, bytes });
                }
            }
            Kind::Reply { .. } => {
                if let Some(&(group, who)) = source.reader.addressees.get(&tick)
                    && let Some(frame) = &decode::reply(pasted)
                {
                    let group = &source.reader.groups[group];
                    see(&mut self.transcriber, Sight::Broker(broker));
                    let member = &group.acquaintance(who, None, None);
                    self.transcriber.see_lone_reply(around, &group.name, member, frame, bytes);
                }
            }
            Kind::Closing => see(&mut self.transcriber, Sight::Closed { connection }),
        }
        self.cue(source, tick, 2 * tick + 1);
    }

    pub(super) fn finish(mut self, source: &Source) -> Vec<Transcript> {
        self.cue(source, source.schedule.passages.len(), usize::MAX);
        self.transcriber.finish()
    }

    fn cue(&mut self, source: &Source, tick: usize, up_to_slot: usize) {
        while let Some((group, cue)) = self.cues.pop_if(|it| it.1.slot <= up_to_slot) {
            if let Act::Move(broker) = cue.act {
                self.coordinators[group] = broker;
            }
            let around = &Around { source, coordinators: &self.coordinators, tick };
            if cue.slot % 2 == 0 {
                let passages = &source.schedule.passages;
                let frame = passages.get(cue.evidence).or(passages.last()).map_or(0, |it| it.frame);
                self.transcriber.see(
                    cue.at_ms,
                    frame,
                    around,
                    Sight::Broker(self.coordinators[group]),
                );
            }
            let name = &source.reader.groups[group].name;
            match cue.act {
                Act::Events(events) => self.transcriber.note(around, name, events),
                Act::Resume(loaded, members) => {
                    self.transcriber.resume(around, name, loaded, &members)
                }
                Act::Move(_) => self.transcriber.see_move(around, name),
            }
        }
    }
}
